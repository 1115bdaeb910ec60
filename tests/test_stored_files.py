"""What a release stored opens whole. Nothing here simulates a stored throw again: the physics may differ."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import optuna
import pyarrow.csv
import pyarrow.parquet
import pytest

import dicesim
from dicesim.batch import checkpoints
from dicesim.batch.tables.files import read_settings
from dicesim.host.driver import events_of
from dicesim.host.setup import Setup

STORED = Path(__file__).parent / "stored"
RELEASE = STORED / "0.2.0"
NOT_KEPT = ("kind", "format", "dicesim", "fingerprint", "digests", "events")


def samples(*patterns):
    paths = sorted(path for pattern in patterns for path in STORED.rglob(pattern))
    return pytest.mark.parametrize("path", paths, ids=[str(path.relative_to(STORED)) for path in paths])


def as_much_as(stored, opened):
    """`opened`, without the keys that were added since."""
    if isinstance(stored, dict):
        return {key: as_much_as(value, opened[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [as_much_as(*pair) for pair in zip(stored, opened, strict=True)]
    return opened


def assert_keeps_every_key(text, model):
    stored = {key: value for key, value in json.loads(text).items() if key not in NOT_KEPT}
    opened = json.loads(model.document())
    if opened.get("scene"):  # Diceland's own settings have become its rules
        rules = opened["rules"]
        field = {"name": rules["map_name"], "map": rules["map"].split("\n")} if rules["map"] else None
        opened |= rules | {"battlefield": field, "scenario": field}
    assert as_much_as(stored, opened) == stored


def csv_cells(path):
    as_text = pyarrow.csv.ConvertOptions(column_types={"too_close": pyarrow.string()})
    return pyarrow.csv.read_csv(path, convert_options=as_text)


@pytest.mark.filterwarnings("error::dicesim.DicesimWarning")
@samples("run-*.csv", "run-*.parquet", "*match-*.csv", "*match-*.parquet")
def test_a_table_opens_with_every_cell_and_setting_and_can_be_saved_again(path, tmp_path):
    load = dicesim.load_match if "match" in path.name else dicesim.load_run
    cells = pyarrow.parquet.read_table(path) if path.suffix == ".parquet" else csv_cells(path)
    load(path).save(tmp_path / path.name)
    for result in (load(path), load(tmp_path / path.name)):
        assert result.settings.change == ""
        assert_keeps_every_key(read_settings(path), result.settings)
        for name, column in cells.to_pydict().items():
            assert result.columns[name].tolist() == ["" if cell is None else cell for cell in column]


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("run-1.csv", [14, 8, 5, 6, 12]),
        ("run-1.parquet", [14, 8, 5, 6, 12]),
        ("run-1-mesh.csv", [5, 5, 5, 13, 13]),  # without the file of its mesh
        ("0.2.0/run-pybullet.csv", [12, 0, 21, 36]),
        ("0.2.0/run-numba.parquet", [6, 6, 12, 18]),
        ("0.2.0/run-scored.csv", [20, 0, 35, 60]),
        ("0.2.0/run-from.parquet", [12, 24, 21, 18]),
        ("0.2.0/run-ruler.csv", [12, 29, 0, 9]),
    ],
)
def test_a_run_scores_as_it_did(name, points):
    run = dicesim.load_run(STORED / name)
    assert run.summary().mean_points.value == pytest.approx(np.mean(points))
    assert dicesim.score(run.board, STORED / name).columns["points"].tolist() == points


def test_matches_have_the_figures_that_they_had():
    names = ("match-1.parquet", "match-2.csv", "0.2.0/match-pybullet.csv", "0.2.0/match-numba.parquet")
    first, second, third, fourth = (dicesim.load_match(STORED / name).summary() for name in names)
    assert (first.rounds.value, second.margin.value, third.margin.value) == (1.5, 4, 38.5)
    assert (third.seconds_per_throw, fourth.minutes.value) == (10, 0.75)
    for name in ("diceland-match-numba.parquet", "diceland-match-random.csv"):
        summary = dicesim.load_match(RELEASE / name).summary()
        assert (summary.wins, "attacks" in summary.measures, "rounds" in summary.measures) == (
            [2, 0],
            True,
            False,
        )


@samples("game-*.json", "diceland-[!m]*.json")
def test_a_saved_game_opens_with_every_event(path):
    game = dicesim.load_game(path)
    assert_keeps_every_key(path.read_text(encoding="utf-8"), game)
    assert game.is_finished == ("unfinished" not in path.name)
    stored, opened = (
        json.loads(text)["events"] for text in (path.read_text(encoding="utf-8"), game.document())
    )
    if "action" in stored[0]:
        assert game.actions == [step["action"] for step in stored]
        thrown = [{"event": "roll", **each} for step in stored for each in step.get("handfuls", [])]
        assert [event for event in opened if event.get("paths")] == thrown
        return
    # An old order of play is now a caption, and a reroll an answer. What followed from the rules has gone.
    left = iter(opened)
    for event in stored:
        kind = {"order": "say", "declined": "answer"}.get(event["event"], event["event"])
        new = next(each for each in left if each["event"] == kind and as_in(event, each))
        assert set(event) - set(new) <= {"extra", "verdict", "may_reroll", "reason", "seat", "die", "order"}
    assert list(left) == []


def as_in(stored, opened):
    shared = {key: value for key, value in stored.items() if key in opened and key != "event"}
    return as_much_as(shared, opened) == shared


def test_a_game_file_and_its_game_and_match_have_the_same_rules_and_board():
    file = dicesim.load_game_file(STORED / "game-file-1.toml")
    game, match = dicesim.load_game(STORED / "game-2.json"), dicesim.load_match(STORED / "match-2.csv")
    assert file.rules == game.rules == match.settings.rules
    assert file.boards[0] == game.boards[0].board == match.boards[0]
    assert (game.totals, game.boards[0].board.die.values) == ([20, 3], (0, 1, 1, 2, 5, -1))


def test_a_game_that_names_no_rules_is_of_dice_attack():
    game = dicesim.load_game(STORED / "game-1.json")
    assert (game.game, game.rules) == ("Dice Attack!", dicesim.load_game_file().rules)
    assert (game.totals, game.winners) == ([380, 200], [0])


@samples("game-unfinished-*.json")
def test_an_unfinished_game_goes_on_with_its_dice_where_they_were(path, quick_aims):
    saved = dicesim.load_game(path)
    throws = [event for event in saved.events if event.event == "throw"]
    lying = {die.id: die.position_mm for throw in throws for die in (*throw.moved, throw.rest)}
    setup = Setup.after(saved)
    events = list(events_of(setup, lambda game, turn: turn.options[0] if turn.options else turn.usual_aim))
    starts = {each.id: each.samples[0][1:4] for each in next(e for e in events if e.event == "throw").paths}
    assert len(lying) == 2
    for die, position in lying.items():
        assert starts[die] == pytest.approx(position, abs=0.001)
    whole = setup.saved_game(events)
    assert (whole.is_finished, whole.engine) == (True, saved.engine)


def test_an_unfinished_game_of_diceland_goes_on_with_the_armies_that_were_rolled():
    saved = dicesim.load_game(RELEASE / "diceland-unfinished-pybullet.json")
    setup = Setup.after(saved)
    later = setup.saved_game(list(events_of(setup, lambda game, turn: turn.options[0])))
    assert (later.actions[:1], later.engine, later.is_finished) == (saved.actions, "pybullet", True)


def test_a_batch_that_another_version_began_is_not_resumed_and_loses_nothing(tmp_path, monkeypatch):
    folder = shutil.copytree(RELEASE / "stopped.csv.unfinished", tmp_path / "stopped.csv.unfinished")
    monkeypatch.setattr(checkpoints, "VERSION", "9.0")
    with pytest.raises(dicesim.InputError, match=r'dicesim "0\.2\.0" began it\. Use that version'):
        dicesim.match_diceland(
            4, "strong,random", tiles=8, nodes=5, out=tmp_path / "stopped.csv", resume=True
        )
    assert len(list(folder.iterdir())) == 2


def test_a_search_from_another_version_goes_on_from_its_best_values_but_not_their_scores(tmp_path):
    study = shutil.copy(RELEASE / "study.sqlite", tmp_path / "t.sqlite")

    def old_costs():
        trials = optuna.load_study(study_name="dicesim", storage=f"sqlite:///{study}").trials
        return [trial.value for trial in trials]

    def resumed(candidates):
        sizes = {"candidates": candidates, "throws": 150, "games": 0}
        return dicesim.tune(
            RELEASE / "tunable.toml", tmp_path / "t.toml", resume=True, overwrite=True, **sizes
        )

    before = old_costs()
    with pytest.warns(dicesim.DicesimWarning, match="Its best candidates are tried first"):
        tuning = resumed(3)
    assert (tuning.seed, sorted(each.values["times"] for each in tuning.candidates)) == (1, [3, 5, 6])
    assert {each.throws for each in tuning.candidates} <= {15, 45, 150}  # the old ones had 10 or 100
    dicesim.report(tuning, tmp_path / "t.html")
    with warnings.catch_warnings(action="error", category=dicesim.DicesimWarning):
        assert resumed(4).candidates[:3] == tuning.candidates
    assert (old_costs(), len(before)) == (before, 5)


def test_boards_that_were_made_tuned_or_imported_open():
    new, tuned, imported = (dicesim.load_board(RELEASE / f"{n}.toml") for n in ("new", "tuned", "imported"))
    assert [problem for problem in dicesim.check_board(new) if problem.fatal] == []
    assert tuned == dicesim.load_board(RELEASE / "tunable.toml", {"times": 6})
    assert [(part.name, part.multiplier) for part in imported.parts] == [("stone", 2), ("lawn", 3)]


def test_sheets_import_to_their_boards(tmp_path):
    def imported(path):
        return dicesim.import_board(path, tmp_path / "board.toml", overwrite=True)

    assert imported(RELEASE / "sheet.svg") == dicesim.load_board(RELEASE / "imported.toml")
    assert imported(RELEASE / "kit.svg") == dicesim.load_board(RELEASE / "tunable.toml")
    parts = imported(STORED / "sheet-2-kit.svg").parts
    assert [(part.name, part.highest) for part in parts] == [("field", 0.002), ("wall", 0.022)]


def test_a_measured_mesh_opens_as_the_same_die_from_each_kind_of_file(tmp_path):
    with pytest.warns(dicesim.DicesimWarning, match="does not carry the file of its die's mesh"):
        kit = dicesim.import_board(STORED / "sheet-3-kit.svg", tmp_path / "kit.toml")
    run, match = dicesim.load_run(STORED / "run-2-mesh.csv"), dicesim.load_match(STORED / "match-3.parquet")
    assert (
        kit.die
        == run.board.die
        == match.boards[0].die
        == dicesim.load_game(STORED / "game-3.json").boards[0].board.die
    )
    assert "6 sides, 16 mm between faces" in kit.die_description
    assert "off the middle, most nearly toward face 1." in kit.die_description


def test_a_run_at_a_mesh_opens_with_its_triangles_and_is_scored_alike():
    run = dicesim.load_run(STORED / "run-2-tower.csv")
    [tube] = (part for part in run.board.parts if part.mesh)
    assert (len(tube.mesh.faces), round(tube.highest, 6)) == (76, 0.12)
    assert (run.summary().stuck.count, run.settings.thrower.face_up) == (6, 2)
    assert dicesim.score(run.board, run).columns["stuck_in"].tolist() == run.columns["stuck_in"].tolist()


def test_a_sheet_with_records_leaves_its_board_file_as_it_was(tmp_path):
    out = Path(shutil.copy(STORED / "sheet-1.toml", tmp_path))
    dicesim.import_board(STORED / "sheet-3.svg", out, update=True)
    assert out.read_bytes() == (STORED / "sheet-1.toml").read_bytes()


def test_hand_files_open():
    old, fitted = (
        dicesim.throw(1, 1, hand=path, aim=(0, 0.1), speed=1.5, engine="numba").board
        for path in (STORED / "hand-1.toml", RELEASE / "hand.toml")
    )
    assert (old.hands["me"].speed, old.table.material.friction) == (0.12, 0.35)
    assert fitted.hands["hand"].speed == 0.259


def test_figures_of_another_version_never_pass_for_those_of_this_one(tmp_path):
    old = dicesim.load_run(RELEASE / "run-numba.parquet")
    old.save(tmp_path / "copy.csv")
    (lawn := tmp_path / "lawn.toml").write_text(old.board.source)
    recounted = dicesim.score(dicesim.load_board(lawn, {"die.sides": 6, "times": 5}), old)
    match = dicesim.load_match(RELEASE / "match-numba.parquet")
    for result in (old, dicesim.load_run(tmp_path / "copy.csv"), recounted, match):
        assert result.description()[0].endswith(", by dicesim 0.2.0")

    again = dicesim.score(dicesim.load_board(lawn, {"die.sides": 6, "table.material": "felt"}), old)
    assert again.description() == ["4 dice on Lawn (--set die.sides=6 --set table.material=felt)"]
    with pytest.warns(dicesim.DicesimWarning, match=f"0.2.0 made the first and {dicesim.__version__} the"):
        dicesim.compare(old, again)
