"""Boards and games under other conditions, and tuning for all of them."""

import json
import shutil
from pathlib import Path

import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.design.robustness import conditions_for
from dicesim.design.robustness_report import verdict_lines
from dicesim.model import read_board
from dicesim.throwing import HANDS, AimConstraints
from dicesim.throwing.aim_search import ADAPTING, adapt_aim
from dicesim.throwing.hands import hand_named
from tests.core.units import MM

# Dice slide on print, so where they stop depends on the table's friction and little else.
SLIDE = """\
format = 1
name = "Slide"
[params]
depth = { value = 30, min = 30, max = 150, step = 10 }
[launch]
size = [40, 40]
gap = 5
thickness = 0
material = "wood"
[hands.steady]
heading = 1
speed = 0.03
placing = 0
[[parts]]
name = "strip"
rect = [200, "depth"]
at = [0, "45 + depth / 5"]
thickness = 0
multiplier = 1
[goals]
share.strip = [0.9, 1]
"""
FIXED = SLIDE + "aim = [0, 50]\nspeed = 0.62\n"
pytestmark = pytest.mark.usefixtures("quick_aims")


def test_the_conditions_span_the_manuals_ranges_and_change_what_they_say():
    board = dicesim.load_board(3, {"materials.card.friction": 0.45, "hands.me.speed": 0.9})
    varied = {str(condition): condition.applied_to(board) for condition in conditions_for([board])}
    assert (len(varied), varied["as in the file"]) == (19, board)
    grips = [hand_named("me", varied[f"fingertip's grip: {change}"]).grip for change in ("halved", "doubled")]
    assert grips == [0.5, 2]
    assert varied["wood's restitution: 0.7"].table.material[1:] == (0.3, 0.7)
    assert {each.material.friction for each in varied["card's friction: 0.55"].parts} == {0.55}
    assert varied["table's surface: felt"].table.material.name == "felt"
    worse = varied["hands' errors: a third larger"]
    assert hand_named("expert", worse).errors == pytest.approx(HANDS["expert"].scaled(4 / 3).errors)
    assert hand_named("me", worse).speed == 1
    thick = varied["card's thickness: a tenth thicker"]
    heights = [[each.highest for each in (*one.parts, one.launch_zone)] for one in (thick, board)]
    assert heights[0] == pytest.approx([1.1 * each for each in heights[1]])


def test_an_adapted_aim_keeps_its_line_and_finds_the_speed_that_friction_needs():
    known = dicesim.Aim("flick", (0, 0.05), 0.62, 0, (0, -0.02))
    board = read_board(SLIDE, params={"materials.wood.friction": 0.4, "depth": 30})
    aim = adapt_aim(
        board, hand_named("steady", board), AimConstraints(push=0), known, ADAPTING._replace(throws=20)
    )
    assert (aim.style, aim.target[0], aim.start) == ("flick", 0, known.start)
    old, new = ((each.speed**2 / (2 * 0.4 * 9.81) + each.start[1]) / MM for each in (known, aim))
    assert old < 36 < new < 66  # the strip's two sides


def test_a_goal_that_fails_with_a_fixed_throw_holds_when_the_hand_adapts(dicesim_cli, tmp_path):
    with pytest.warns(DicesimWarning, match="the hand does not adapt"):
        fixed = dicesim.robustness(read_board(FIXED), throws=200, seed=1)
    found = fixed.ranges["share of strip"]
    assert (fixed.holds, found.as_given.value > 0.95, found.least.value < 0.1) == (False, True, True)
    assert found.moved_most_by in ("wood's friction", "table's surface")
    assert fixed.measured["wood's restitution: 0.7"]["share of strip"].value > 0.95
    assert verdict_lines(fixed)[-1].endswith("Widen the goal.")

    (tmp_path / "slide.toml").write_text(SLIDE + "push = 0\n")
    done = dicesim_cli(
        "robustness", "slide.toml", "--throws", 1000, "--seed", 1, "--json", "--out", "page.html"
    )
    adapted = json.loads(done.stdout)
    assert (adapted["holds"], adapted["verdicts"]) == (True, {"share of strip": "reached"})
    assert len(adapted["conditions"]) == len(fixed.measured)
    assert "Adapting the aims" in done.stderr
    assert "Every goal holds in every condition" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_game_is_played_in_each_condition_by_the_hand_that_is_given(easy, tmp_path, dicesim_cli):
    (tmp_path / "easy.toml").write_text(easy.read_text())
    (tmp_path / "game.toml").write_text(
        'format = 1\nboards = ["easy.toml"]\n[rules]\nrounds = 1\ndice = 1\n[goals]\nrounds = [3, 4]\n'
        'players = "steady+blind,steady+blind"'
    )
    (tmp_path / "ann.toml").write_text("format = 1\n[hands.ann]\nspeed = 0.2\n")
    found = dicesim.robustness(tmp_path / "game.toml", games=20, seed=1, hand=tmp_path / "ann.toml")
    assert (found.game.goal_players, found.verdicts) == (("ann+blind",) * 2, {"rounds": "NOT reached"})
    assert (found.ranges["rounds"].moved_most_by, "mean points" in found.ranges) == (None, False)
    advice = verdict_lines(found)[-1]
    assert advice.startswith("It misses a goal even as in the file.")
    assert advice.endswith("game.toml --robust --out robust.toml`.")
    assert dicesim_cli("robustness").returncode == 2


def test_a_robust_search_goes_on_to_values_that_hold_in_every_condition(tmp_path):
    how = {"throws": 200, "games": 0, "seed": 1, "workers": 1}
    board, out = read_board(FIXED), tmp_path / "tuned.toml"
    assert dicesim.tune(board, out, **how).params == {"depth": 30}
    with pytest.raises(InputError, match="its robust setting differs"):
        dicesim.tune(board, out, robust=True, resume=True, overwrite=True, **how)
    tuning = dicesim.tune(board, out, robust=True, overwrite=True, **how)
    assert (tuning.params["depth"] >= 50, tuning.reached, tuning.robustness.holds) == (True, True, True)
    dicesim.report(tuning, tmp_path / "tuned.html")
    assert "reached in every condition" in (tmp_path / "tuned.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:.*another version of dicesim began")
def test_a_robust_study_of_format_2_resumes(tmp_path):
    stored = Path(__file__).parents[1] / "stored"
    shutil.copy(stored / "study-2-robust.sqlite", tmp_path / "t.sqlite")
    how = {"robust": True, "resume": True, "candidates": 2, "throws": 100, "games": 0}
    tuning = dicesim.tune(stored / "board-1.toml", tmp_path / "t.toml", **how)
    assert (tuning.seed, len(tuning.candidates) >= 2, tuning.robustness is None) == (7, True, False)
