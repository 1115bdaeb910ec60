"""The search for tosses and drops, and from launch zones anywhere."""

import math
import warnings
from dataclasses import replace

import numpy as np
import pytest

import dicesim
from dicesim import Aim, DicesimWarning, InputError
from dicesim.throwing import HANDS, AimConstraints, find_aim
from dicesim.throwing import aim as finding
from dicesim.throwing.aim_search import ADAPTING, QUICK, Effort
from dicesim.throwing.aim_space import first_alike, is_mirrored
from tests.batch.runs.results import stacked
from tests.model.loading import board_from
from tests.scenes import part
from tests.throwing.outcomes import thrown

EXPERT, BRIEF = HANDS["expert"], Effort(200, 2, 20, 6)


def bowl(launch_keys, at=(0, 0), more="", name="Bowl"):
    """A wall that no flick or roll gets over."""
    text = f"format = 1\n[table]\nat = [0, 0]\nsize = [1400, 1400]\n[launch]\n{launch_keys}\n{more}\n"
    text += part("wall", radius=85, inner_radius=80, at=list(at), thickness=60)
    text += part("floor", radius=80, at=list(at), thickness=0, material="felt", multiplier=1)
    return board_from(text, name=name)


def seat(name, degrees, keys=""):
    x, y = 400 * math.sin(math.radians(degrees)), -400 * math.cos(math.radians(degrees))
    return f"[launches.{name}]\nat = [{x}, {y}]\nrotate = {degrees}\n{keys}\n"


def share_in_bowl(board, aim):
    return thrown(board, aim, 60)["multiplier"].mean()


@pytest.mark.parametrize(
    ("styles", "given", "found"),
    [('"flick,toss"', None, "toss"), ('"roll,drop"', None, "drop"), ('"flick"', "toss", "toss")],
)
def test_a_toss_or_a_drop_is_found_into_a_bowl_from_a_turned_launch_zone(styles, given, found):
    board = replace(bowl(f"at = [400, 300]\nrotate = 110\nstyles = {styles}", at=(-60, 90)), fouls=False)
    aim = find_aim(board, EXPERT, AimConstraints(given), effort=BRIEF)
    assert aim.style == found
    assert share_in_bowl(board, aim) > 0.8
    adapted = find_aim(board, EXPERT, AimConstraints(given), effort=ADAPTING._replace(throws=2), near=aim)
    assert (adapted.style, adapted.start) == (aim.style, aim.start)
    assert adapted.target == pytest.approx(aim.target, abs=0.0015)


def test_given_a_target_a_drop_is_made_over_it_and_a_toss_is_as_hard_as_stops_nearest():
    text = (
        'format = 1\n[die]\nsides = 6\n[table]\nmaterial = "felt"\n[launch]\nat = [-300, 200]\nrotate = -90'
    )
    board, target = replace(board_from(text), fouls=False), (0.2, 0.3)
    assert find_aim(board, EXPERT, AimConstraints("drop", target)) == Aim("drop", target)
    aim = find_aim(board, EXPERT, AimConstraints("toss", target), effort=QUICK)
    soft, found, hard = (
        np.median(
            stacked(thrown(board, replace(aim, speed=share * aim.speed), 1000), ("x_mm", "y_mm")), axis=0
        )
        / 1000
        for share in (0.8, 1, 1.25)
    )
    assert math.dist(found, target) < min(0.06, math.dist(soft, target), math.dist(hard, target))


@pytest.mark.parametrize("style", ["toss", "drop"])
def test_a_style_that_scores_only_by_fouls_is_aimed_as_if_it_might_with_one_warning(style):
    board = bowl("at = [0, -500]", name=f"Strict {style}")
    with pytest.warns(DicesimWarning, match=f"every {style} .* is a foul .* rules.fouls=false"):
        aim = find_aim(board, EXPERT, AimConstraints(style), effort=BRIEF)
    with warnings.catch_warnings(action="error"):
        assert find_aim(board, EXPERT, AimConstraints(style), effort=BRIEF) == aim
    assert share_in_bowl(board, aim) > 0.8


def test_our_toss_into_the_arena_suits_a_handful():
    assert dicesim.throw("arena", 15, count=8, hand="expert", seed=1).columns["multiplier"].mean() > 0.93


def test_a_launch_zone_for_drops_alone_has_no_speed_to_give():
    with pytest.raises(InputError, match="a drop has no speed"):
        dicesim.throw(bowl('styles = "drop"'), 1, speed=1)


ROUND = bowl(
    'at = [0, -400]\nstyles = "flick,toss"',
    more=seat("east", 90) + seat("slant", 200) + seat("high", 270, "height = 150"),
)


def test_seats_from_which_the_board_looks_alike_get_the_same_aim():
    board = replace(ROUND, fouls=False)
    aim, east, slant = (
        find_aim(board.using(launch=name), EXPERT, effort=BRIEF) for name in ("launch", "east", "slant")
    )
    (x, y), (start_x, start_y) = aim.target, aim.start
    assert east == Aim(aim.style, (-y, x), aim.speed, aim.push, (-start_y, start_x))
    assert slant.speed == aim.speed
    assert share_in_bowl(board.using(launch="slant"), slant) > 0.8
    assert first_alike(high := board.using(launch="high")) is high


def test_a_part_to_one_side_spoils_both_symmetries():
    east = ROUND.using(launch="east")
    post = part("post", radius=5, at=[0, 40], thickness=20)
    lopsided = board_from(ROUND.source + post)
    assert (is_mirrored(east), is_mirrored(lopsided)) == (True, True)
    assert not is_mirrored(lopsided.using(launch="east"))
    assert first_alike(lopsided.using(launch="east")).launch_zone.name == "east"


def test_shipped_aims_cover_every_seat_and_kind(monkeypatch, tmp_path):
    (path := tmp_path / "ours.toml").write_text(ROUND.source + "[dice.king]\nsize = 25\n")
    board = finding._board(path)

    def search(board, hand, constraints):
        return Aim("toss", (0, board.die.size), 10 * board.launch_zone.height)

    monkeypatch.setattr(finding, "search_aim", search)
    entry = finding.searched_entry(board)
    assert len(entry) == 2 + 2 * 2 * len(HANDS)
    monkeypatch.setattr(finding, "search_aim", None)
    monkeypatch.setattr(finding, "_entries", lambda: {"ours": entry})
    monkeypatch.setattr(finding, "_files", lambda: {"ours": path})
    aim = find_aim(board.using("king").using(launch="east"), EXPERT)
    assert aim == Aim("toss", (-0.025, 0), 1)
    assert find_aim(board.using(launch="high"), EXPERT).speed == 1.5
