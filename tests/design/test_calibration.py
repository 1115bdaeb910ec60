"""Fitting a hand, and using its file. benchmarks/calibration.py measures how often the intervals hold."""

import json
import math

import numpy as np
import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.design.calibration import calibrate, fitting
from dicesim.throwing.hands import hand_named

HAND = "format = 1\n[hands.ann]\nheading = 5\nspeed = 0.2\n[materials.wood]\nfriction = 0.35\n"
SHORT = {"aim": (0, 0.07), "speed": 0.7, "push": -0.003, "engine": "numba", "seed": 1}


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setattr(calibrate, "_TRIALS_IN_A_ROUND", 160)
    monkeypatch.setattr(calibrate, "_SURFACES", 5)
    monkeypatch.setattr(calibrate, "_FITTED_STOPS", 500)
    monkeypatch.setattr(fitting, "_WALKERS", 200)


@pytest.fixture
def no_picture(monkeypatch):
    monkeypatch.setattr(calibrate, "_FITTED_STOPS", 100)
    monkeypatch.setattr(calibrate, "stops_over_fitted", lambda *_: None)
    monkeypatch.setattr(calibrate, "write_picture", lambda *_: None)


def write_stops(path, x, y):
    path.write_text(
        "x_cm,y_cm\n" + "".join(f"{a / 10:.1f},{b / 10:.1f}\n" for a, b in zip(x, y, strict=True))
    )
    return path


def stops_of(board, path, count, **errors):
    board = dicesim.load_board(board, {f"hands.hidden.{name}": size for name, size in errors.items()})
    thrown = dicesim.throw(board, count, hand="hidden", **SHORT).columns
    return write_stops(path, thrown["x_mm"], thrown["y_mm"])


def test_the_fit_finds_what_a_simple_model_can_tell_and_leaves_the_rest_open():
    random = np.random.default_rng(1)

    def trials(guesses):
        return guesses, np.column_stack([guesses[:, 0] ** 2, guesses[:, 1] + guesses[:, 2]]) + random.normal(
            0, 0.02, (len(guesses), 2)
        )

    problem = fitting.Problem(trials, lambda guesses: guesses[:, :0], np.array([0.25, 1]), np.full(2, 1e-4))
    found = fitting.fit(problem, (400, 3), random)
    assert np.quantile(found.guesses[:, 0], (0.05, 0.95)) == pytest.approx([0.467, 0.533], abs=0.008)
    assert np.quantile(found.guesses[:, 1], (0.05, 0.95)) == pytest.approx([0.05, 0.95], abs=0.05)
    assert found.guesses[:, 1:].sum(axis=1).std() == pytest.approx(0.02, rel=0.2)


def test_a_hidden_hand_is_found_and_its_file_and_picture_are_written(easy, tmp_path, dicesim_cli):
    stops = stops_of(easy, tmp_path / "stops.csv", 80, heading=12, speed=0.2, placing=0.5)
    done = dicesim_cli(
        "calibrate",
        stops,
        "--board",
        easy,
        "--aim",
        "0,70",
        "--push",
        -3,
        "--out",
        "Zoë.toml",
        "--seed",
        1,
        "--json",
    )
    found = json.loads(done.stdout)
    assert (found["is_good"], found["warnings"], found["flicks"], (tmp_path / "Zoë.png").exists()) == (
        True,
        [],
        80,
        True,
    )
    for name, truth in {"heading": math.radians(12), "speed": 0.2, "mean_speed": 0.7}.items():
        assert found["values"][name]["low"] < truth < found["values"][name]["high"]
    assert (found["values"]["speed"]["is_told"], found["values"]["placing"]["is_told"]) == (True, False)
    hand = hand_named("zoë", dicesim.throw(easy, 1, hand=tmp_path / "Zoë.toml", **SHORT).board)
    assert hand.errors[:3] == pytest.approx(
        [found["values"][name]["value"] for name in ("heading", "speed", "placing")], rel=0.01
    )


@pytest.mark.parametrize(
    ("style", "speed", "fitted"), [("toss", 0.7, ["heading", "speed", "veer"]), ("drop", None, ["heading"])]
)
def test_other_throws_from_another_side_are_fitted_too(
    style, speed, fitted, easy, tmp_path, monkeypatch, no_picture
):
    monkeypatch.setattr(calibrate, "_TRIALS_IN_A_ROUND", 40)
    side = {
        "launches.east.at": [260, 70],
        "launches.east.rotate": 90,
        "launch.height": 20,
        "rules.fouls": False,
    }
    board = dicesim.load_board(easy, side | {"hands.hidden.heading": 12, "hands.hidden.speed": 0.2})
    how = {"launch": "east", "style": style, "speed": speed, "seed": 1}
    thrown = dicesim.throw(board, 50, hand="hidden", aim=(0, 0.07), **how).columns
    stops = write_stops(tmp_path / "stops.csv", thrown["x_mm"], thrown["y_mm"])
    found = dicesim.calibrate(stops, board, (0, 0.07), tmp_path / "me.toml", **how)
    assert (list(found.values), found.is_good) == (fitted, True)
    assert found.values["heading"].low < math.radians(12) < found.values["heading"].high


def test_stops_that_no_hand_would_make_are_said_to_have_no_good_fit(easy, tmp_path, monkeypatch):
    monkeypatch.setattr(calibrate, "_TRIALS_IN_A_ROUND", 80)
    random = np.random.default_rng(1)
    stops = write_stops(tmp_path / "two.csv", random.normal(0, 3, 60), random.normal([20, 130] * 30, 3))
    with pytest.warns(DicesimWarning, match="no simulated hand stops dice like these"):
        found = dicesim.calibrate(stops, easy, (0, 0.07), tmp_path / "me.toml", seed=1)
    assert not found.is_good
    with pytest.warns(DicesimWarning, match="me.toml: no fit to its stops was good"):
        dicesim.throw(easy, 1, hand=tmp_path / "me.toml", **SHORT)


def test_stops_that_were_measured_from_the_mark_and_a_surface_that_they_cannot_tell_are_doubted(
    easy, tmp_path, monkeypatch, no_picture
):
    monkeypatch.setattr(calibrate, "_TRIALS_IN_A_ROUND", 80)
    thrown = dicesim.throw(easy, 50, **SHORT).columns
    stops = write_stops(tmp_path / "s.csv", thrown["x_mm"], thrown["y_mm"] - np.median(thrown["y_mm"]))
    with pytest.warns(DicesimWarning, match="70 mm from the mark"):
        dicesim.calibrate(stops, easy, (0, 0.07), tmp_path / "me.toml", surface=True, seed=1)
    table = dicesim.throw(easy, 1, hand=tmp_path / "me.toml", **SHORT).board.table
    assert table.material == dicesim.load_board(easy).table.material


def test_the_surface_is_fitted_if_asked_and_goes_with_the_hand(easy, tmp_path, monkeypatch, no_picture):
    monkeypatch.setattr(calibrate, "_TRIALS_IN_A_ROUND", 100)
    stops = stops_of(
        dicesim.load_board(easy, {"materials.wood.friction": 0.12}), tmp_path / "s.csv", 50, speed=0.09
    )
    found = dicesim.calibrate(
        stops, easy, (0, 0.07), tmp_path / "me.toml", speed=0.7, push=-0.003, surface=True, seed=1
    )
    table = dicesim.throw(easy, 1, hand=tmp_path / "me.toml", **SHORT).board.table
    assert table.material.friction == pytest.approx(found.values["friction"].value, rel=0.01)
    assert found.values["friction"].value < 0.25


@pytest.mark.parametrize(
    ("count", "change", "words"),
    [
        (19, {}, "19 stops are too few"),
        (50, {"out": "me.json"}, "End its name in .toml"),
        (50, {"start": (0, 0.3)}, "thrown from the launch zone"),
        (50, {"aim": (0, 5)}, "the mark is not on the table"),
        (50, {"aim": (0, -0.055)}, "the mark is where the die starts"),
    ],
)
def test_a_calibration_that_cannot_work_is_refused(easy, tmp_path, count, change, words):
    stops = write_stops(tmp_path / "stops.csv", range(count), range(count))
    with pytest.raises(InputError, match=words):
        dicesim.calibrate(
            **{"stops": stops, "board": easy, "aim": (0, 0.07), "out": tmp_path / "me.toml"} | change
        )


def test_a_hand_is_never_named_as_one_of_ours(tmp_path):
    names = [
        calibrate.hand_name_for(tmp_path / f"{stem}.toml") for stem in ("Steady", "you", "Ann (left).v2", "+")
    ]
    assert names == ["my-steady", "my-you", "ann-left-v2", "me"]


def test_a_hand_file_plays_and_its_games_need_it_no_more(easy, tmp_path, dicesim_cli, quick_aims):
    (tmp_path / "a hand.toml").write_text(HAND)
    players = ["--players", "a hand.toml:Ann,steady", "--boards", easy, "--engine", "numba", "--seed", 1]
    assert "Ann (ann)" in dicesim_cli("play", *players, "--save", "game.json").stdout
    assert dicesim_cli("match", *players, "-n", 2, "--out", "match.csv").returncode == 0
    (tmp_path / "a hand.toml").unlink()
    for board in (
        dicesim.load_game(tmp_path / "game.json").boards[0].board,
        dicesim.load_match(tmp_path / "match.csv").boards[0],
    ):
        assert (hand_named("ann", board).speed, board.table.material.friction) == (0.2, 0.35)


def test_what_is_set_by_hand_goes_before_a_hand_file(easy, tmp_path):
    (tmp_path / "ann.toml").write_text(HAND)
    board = dicesim.load_board(easy, {"materials.wood.friction": 0.5})
    assert dicesim.throw(board, 1, hand=tmp_path / "ann.toml", **SHORT).board.table.material.friction == 0.5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HAND.replace("0.2", "7"), "bo.toml, line 4"),
        (HAND + "[hands.cy]\nspeed = 0.1", "describes one hand"),
        ("format = 1\n[[parts]]", "only .hands. and .materials."),
        (HAND.replace("= 5", "= 6"), 'another hand file has a hand named "ann"'),
    ],
)
def test_a_faulty_hand_file_is_refused(easy, tmp_path, text, words):
    (tmp_path / "ann.toml").write_text(HAND)
    (tmp_path / "bo.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        dicesim.play([tmp_path / "ann.toml", f"{tmp_path / 'bo.toml'}+tactics"], easy)
