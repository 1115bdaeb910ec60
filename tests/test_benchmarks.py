"""The benchmarks, on data whose right answer is known."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks import bots, cube_tosses, page, printed_dice
from benchmarks.__main__ import main
from benchmarks.tools import row
from dicesim.core.stats import Estimate
from tests.scenes import NUMBA

HEADER = "toss,frame,x,y,z,qw,qx,qy,qz,vx,vy,vz,wx,wy,wz"


@pytest.mark.parametrize("slip", [0, 0.01048])
def test_a_cube_in_free_flight_is_replayed_with_only_the_error_put_in(tmp_path, slip):
    frames = np.arange(40)
    time, spin = frames[:, None] / 148, np.array([3.0, -1, 4])
    position = (0.1, 0.2, 2) + time * (1, -0.5, 0.3) - time**2 * (0, 0, 9.81 / 2)
    position[20:, 0] += slip
    turn = Rotation.from_rotvec((0.4, 1, -2)) * Rotation.from_rotvec(time * spin)
    backward_difference = (1, -0.5, 0.3) - (time - 0.5 / 148) * (0, 0, 9.81)
    columns = [
        0 * frames,
        frames,
        position,
        turn.as_quat(scalar_first=True),
        backward_difference,
        np.tile(spin, (40, 1)),
    ]
    path = tmp_path / "tosses.csv"
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=HEADER, comments="")
    [(position, rotation)] = cube_tosses.errors(NUMBA, cube_tosses.read_tosses(path), cube_tosses.FITTED)
    assert position == pytest.approx(slip / 0.1048 * 100 / 2, abs=0.05)
    assert rotation < 0.05


def test_the_page_is_what_the_stored_results_and_the_docstrings_give():
    assert page.PAGE.read_text("utf-8") == page.text(), "Run `python -m benchmarks --write`."


@pytest.mark.parametrize("name", page.NAMES)
def test_every_stored_result_is_of_a_check_that_exists(name):
    assert set(page.stored(name)) <= {check.__name__ for check in page.benchmark(name).CHECKS}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The only benchmark, with results and a page of its own."""

    def good():
        """Always holds."""
        return np.True_

    def bad(scale):
        row("Throws", "Error")
        return row(100 * scale, "3%", met=False)

    def figures():
        print("It takes 2 s.")

    module = SimpleNamespace(__doc__="A toy.", CHECKS=[good, bad, figures], TIMED=[figures])
    monkeypatch.setattr(page, "NAMES", ["toy"])
    monkeypatch.setattr(page, "benchmark", lambda _: module)
    monkeypatch.setattr(page, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(page, "PAGE", tmp_path / "results.md")


@pytest.mark.usefixtures("toy")
def test_a_miss_fails_the_benchmark_and_a_report_is_never_said_to_pass(tmp_path, capsys):
    assert main(["toy"]) == 1
    assert re.findall(r"toy \w+: (.*)", capsys.readouterr().out) == ["met", "MISSED", "a report"]
    assert [main(["toy", "--only", check]) for check in ("good", "figures")] == [0, 0]
    assert not any(tmp_path.iterdir())


@pytest.mark.usefixtures("toy")
def test_writing_one_check_keeps_the_others_and_the_page_lists_a_miss():
    main(["toy", "--only", "bad", "--scale", "0.5", "--write"])
    main(["toy", "--only", "figures", "--scale", "0.5", "--write"])
    text = page.PAGE.read_text("utf-8")
    assert re.findall(r"(?m)^- \[(.*)", text) == ["toy: bad](#toy-bad)"]
    assert "Always holds.\n\nThis has not been measured." in text
    assert (
        "| Throws | Error |\n|---|---|\n| 50.0 | 3% **missed** |\n\nResult: **MISSED**, at scale 0.5." in text
    )
    assert text.endswith("It takes 2 s.\n\nResult: **a report**.\n")
    assert [each.machine for each in page.stored("toy").values()] == ["", page.this_machine()]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name a benchmark"),
        ("speed --only slow", "Use one of: pybullet"),
        ("speed --scale 0", "more than 0"),
        ("pitfalls --engine pybullet --write", "numba's figures"),
        ("cube_tosses", "needs --data"),
    ],
)
def test_a_wrong_command_is_refused(words, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words.split())
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("share", "passes"), [(Estimate(0.5, 0.38, 0.62), False), (Estimate(0.9, 0.85, 0.95), True)]
)
def test_looking_must_be_shown_to_help(share, passes, monkeypatch):
    monkeypatch.setattr(bots, "against_blind", lambda *_: share)
    assert [bots.ledge(1), bots.dice_attack(1), bots.rich_boards(1)] == [passes] * 3


def test_a_file_of_another_layout_is_refused(tmp_path, capsys):
    (tmp_path / "cube_tosses.csv").write_text(HEADER.replace("qw", "w"))
    with pytest.raises(SystemExit, match="2"):
        main(["cube_tosses", "--data", str(tmp_path)])
    assert 'no column "qw"' in capsys.readouterr().err


def test_a_printed_cube_is_found_to_fit_even_counts_and_to_miss_others(tmp_path):
    corners, faces = tmp_path / "printed_dice_corners.csv", tmp_path / "printed_dice_faces.csv"
    rows = {corners: ["die,x_mm,y_mm,z_mm"], faces: ["die,outcomes,pooled_count,down_x,down_y,down_z"]}
    for name, ends in (("even", 100), ("loaded", 300)):
        rows[corners] += [f"{name},{x},{y},{z}" for x in (0, 16) for y in (0, 16) for z in (0, 16)]
        for x, y, z in np.vstack([np.eye(3), -np.eye(3)]):
            rows[faces].append(f"{name},{f'end,{ends}' if z else 'side,200'},{x},{y},{z}")
    for path, lines in rows.items():
        path.write_text("\n".join(lines))
    misses = [
        "no fit" in printed_dice.verdict(die, counts)
        for die in printed_dice.read_dice(tmp_path).values()
        for counts in (
            printed_dice.rolled(NUMBA, die, 200, printed_dice.Rolling()),
            printed_dice.toppled(die, 200),
        )
    ]
    assert misses == [False, False, True, True]
