"""Boards are keys to worlds, zones and aims, so those that play differently must be unequal."""

from dataclasses import replace

import pytest

from dicesim.model.dice import box, d6, d12
from dicesim.model.solids import solids_digest
from dicesim.throwing import HANDS, AimConstraints
from dicesim.throwing.aim import entry_path
from dicesim.throwing.aim_search import FULL
from tests.core import rotations
from tests.scenes import NUMBA, part, table

CUBE = (0.016,) * 3
SHEARED = replace(d6(), normals=rotations.unit(d6().normals + 0.2 * d6().normals[:, [1, 2, 0]]))
MAT = part("mat", radius=50, thickness=0, material="felt")
SPOT = part("spot", radius=20, thickness=0)


def aim_entry(board):
    return entry_path(board, HANDS["steady"], AimConstraints(), FULL)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (table(die=d6()), table(die=SHEARED)),
        (table(die=d12()), table(die=replace(d12(), normals=d12().normals[::-1]))),
        (table(die=box(CUBE, mass=0.004)), table(die=box(CUBE, mass=0.04))),
        (table(die=box(CUBE)), table(die=box(CUBE, inertia=(1e-7, 2e-7, 2e-7)))),
        (table(MAT + SPOT), table(MAT + SPOT + 'material = "wood"')),
    ],
    ids=["shape", "numbering", "mass", "inertia", "a material that is named"],
)
def test_boards_that_play_differently_share_nothing(one, other):
    assert one != other
    assert solids_digest(one) != solids_digest(other)
    assert aim_entry(one) != aim_entry(other)
    assert NUMBA.world(one) is not NUMBA.world(other)


def test_dice_that_are_made_alike_give_equal_boards():
    one, other = table(die=box((0.01, 0.02, 0.03))), table(die=box((0.01, 0.02, 0.03)))
    assert (one.die, hash(one.die), one, hash(one)) == (other.die, hash(other.die), other, hash(other))
