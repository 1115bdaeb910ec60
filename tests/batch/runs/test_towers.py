"""Whether a tower mixes its dice, and where they stick."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import dicesim
from dicesim import Aim, load_board
from dicesim.throwing import clear_aim
from tests.batch.runs.results import START, START_ORIENTATION, stacked
from tests.core import rotations
from tests.model.loading import board_from

# It lets a die fall 60 mm on to a dead floor.
TUBE = """
format = 1
die = { sides = 6 }
launch = { styles = ["drop"], height = 20 }
materials.felt.restitution = 0
parts = [
    { name = "floor", radius = 50, at = [0, 50], thickness = 2, material = "felt", multiplier = 1 },
    { name = "tube", radius = 50, inner_radius = 48, at = [0, 50], z = 2, thickness = 42 },
]
"""


def our_tower(*more, **settings):
    source = load_board("tower").source + "".join(f"[[parts]]\n{keys}\n" for keys in more)
    return board_from(source, params=settings)


def test_our_tower_mixes_and_a_bare_tube_does_not():
    ours = dicesim.throw("tower", 3000, face_up=6, seed=1, workers=1)
    starts = stacked(ours.columns, START_ORIENTATION)
    # The 6 faces along the die's own z axis.
    assert set((rotations.matrices(starts)[:, 2] @ np.hstack([np.eye(3), -np.eye(3)])).argmax(axis=1)) == {2}
    assert len(np.unique(starts.round(2), axis=0)) > 100
    mixing = ours.summary().mixing
    assert (mixing.memory.low, mixing.face_up) == (0, 6)
    assert mixing.memory.high < 0.05
    assert mixing.same_face.low < 1 / 6 < mixing.same_face.high
    assert "No clear dependence" in ours.summary_blocks()[-1]
    tube = dicesim.throw(board_from(TUBE), 300, face_up=2, seed=1, workers=1, hand="expert")
    assert tube.summary().mixing.memory.value == pytest.approx(5 / 6, abs=0.03)
    assert "still depends" in tube.summary_blocks()[-1]
    assert "same face up" in [change.measure for change in dicesim.compare(ours, tube).changes]


@pytest.mark.parametrize(
    "decoration",
    [
        'name = "flag"\nradius = 1.5\nat = [36, 207]\nz = 200\nthickness = 120',
        'name = "turret"\nradius = 19\ninner_radius = 17\nat = [57, 171]\nz = 200\nthickness = 60',
    ],
    ids=["flag", "turret"],
)
def test_a_drop_goes_into_the_mouth_of_a_tower_whatever_stands_higher(decoration, tmp_path, dicesim_cli):
    (tmp_path / "mine.toml").write_text(our_tower(decoration).source)
    told = re.search(
        r"Its mouth.* at (\S+),(\S+), and (\S+) mm high", dicesim_cli("board", "check", "mine.toml").stdout
    )
    x, y, height = map(int, told.groups())
    assert (x, y) == pytest.approx((0, 171), abs=3.5)
    assert height == pytest.approx(1000 * load_board("tower").parts[2].highest, abs=2.5)


def test_a_tower_with_no_way_in_is_not_tested_by_dropping_dice_into_its_tray():
    roofed = our_tower('name = "roof"\nrect = [90, 90]\nat = [0, 171]\nz = 280\nthickness = 2')
    with pytest.raises(dicesim.InputError, match="has no mouth"):
        dicesim.throw(roofed, 1, face_up=1)


def test_no_hand_misses_the_mouth_of_a_tower_but_a_cup_can_be_missed():
    run = dicesim.throw("tower", 60, count=7, hand="novice", style="drop", seed=1, workers=1)
    x, y, z = stacked(run.columns, START).T
    assert max(np.abs(x).max(), np.abs(y - 171).max()) < 35 - 12.5
    assert z.min() > 1000 * run.board.parts[2].highest + 20
    assert run.summary().escaped.value < 0.02
    assert clear_aim(run.board, Aim("drop", (0, 0.06)), 1, ()).target == (0, 0.171)
    cup = board_from(TUBE.replace("thickness = 42", "thickness = 90"))
    assert (
        dicesim.throw(cup, 200, hand="novice", aim=(0, 0.05), seed=1, workers=1).summary().escaped.count > 10
    )
    assert clear_aim(cup, Aim("drop", (0, 0.2)), 1, ()).target == (0, 0.2)


@pytest.mark.parametrize(
    "settings", [{"parts.front.z": 12}, {"parts.chute.thickness": [2, 14]}], ids=["shut", "flat"]
)
def test_dice_that_stay_in_the_foot_of_a_tower_are_stuck(settings):
    tower = our_tower(**settings)
    rows = dicesim.throw(replace(tower, parts=tower.parts[:5]), 200, seed=1, workers=1).columns
    is_inside = rows["y_mm"] > 146
    assert is_inside.sum() > 20
    assert (rows["stuck_in"][is_inside] != "").all()
    assert (rows["stuck_in"][rows["y_mm"] < 125] == "").all()


def test_stuck_dice_are_counted_placed_stored_and_left_out_of_the_mixing(dicesim_cli, tmp_path):
    jam = ("--board", "tower", "--set", "reach=50", "--set", "die.size=16")
    told = json.loads(
        dicesim_cli(
            "throw", *jam, "--face-up", 1, "-n", 200, "--seed", 1, "--out", "jams.csv", "--json"
        ).stdout
    )
    rows = dicesim.load_run(tmp_path / "jams.csv").columns
    is_high = (rows["z_mm"] > 60) & (rows["status"] != "off_table")
    assert ((rows["stuck_in"] != "") == is_high).all()
    assert (
        told["stuck"]["count"]
        == is_high.sum()
        == sum(each["share"]["count"] for each in told["stuck_places"])
        > 50
    )
    assert told["mixing"]["dice"] == np.sum(~is_high & (rows["face"] > 0))
    assert 136 < told["stuck_places"][0]["y_mm"] < 206
    assert told["escaped"]["count"] == np.sum((rows["zone"] == "") & ~is_high)
    wider = json.loads(dicesim_cli("score", "jams.csv", *jam, "--set", "reach=34", "--json").stdout)
    assert (wider["stuck"]["count"] < 5, wider["mixing"]["face_up"]) == (True, 1)
    assert "Stuck in" in dicesim_cli("report", "jams.csv").stdout


def test_a_column_of_the_users_own_makes_way(tmp_path):
    (path := tmp_path / "own.csv").write_text("x_mm,y_mm,z_mm,qw,qx,qy,qz,stuck_in\n0,60,10,1,0,0,0,honey\n")
    with pytest.warns(dicesim.DicesimWarning, match="given_stuck_in"):
        rows = dicesim.score("tower", path).columns
    assert (rows["given_stuck_in"][0], rows["stuck_in"][0], rows["zone"][0]) == ("honey", "", "tray")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"face_up": 7}, "from 1 to 6"),
        ({"face_up": 0}, "from 1 to 6"),
        ({"face_up": 1, "style": "flick"}, "random face"),
    ],
)
def test_a_face_that_cannot_be_up_is_refused(arguments, message):
    with pytest.raises(dicesim.InputError, match=message):
        dicesim.throw("tower", 1, **arguments)


def test_a_towers_goals_are_measured_by_single_throws_without_fouls():
    free, jammed = dicesim.sweep(
        "tower", "reach", values=[40, 50], throws=300, seed=1, workers=1
    ).measured.values()
    assert free["stuck rate"].high < 0.02 < 0.2 < jammed["stuck rate"].low
    assert free["mean points"].value == pytest.approx(3.5, abs=0.3)
    assert free["face memory"].low == 0
