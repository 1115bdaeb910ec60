"""Each surface gets the finish of its material, and the lines that smooth its edges."""

import numpy as np
import pytest

from dicesim.core.units import MM
from dicesim.model import read_board
from dicesim.viewer.gl.mesh_shapes import COLUMNS, Finish, box_mesh, edges_of
from dicesim.viewer.gl.meshes import board_meshes

BOARD = """
format = 1
parts = [
    { name = "card", rect = [50, 50], at = [-100, 50], thickness = 2 },
    { name = "wall", rect = [50, 4], at = [-100, 150], thickness = 30 },
    { name = "block", rect = [50, 50], at = [0, 50], thickness = 5, material = "wood" },
    { name = "mat", rect = [50, 50], at = [100, 50], thickness = 2, material = "felt" },
    { name = "spot", radius = 10, at = [100, 50], on = "mat", thickness = 0, multiplier = 2 },
]
"""


@pytest.mark.parametrize(
    ("middle", "top", "sides"),
    [
        ((-100, 50), Finish.CARD, Finish.CUT_EDGE),
        ((-100, 150), Finish.CARD, Finish.CARD),
        ((0, 50), Finish.WOOD, Finish.WOOD),
        ((100, 50), Finish.FELT, Finish.FELT),
    ],
    ids=["card", "card on edge", "wood", "print on felt"],
)
def test_a_part_has_the_finish_of_its_material(middle, top, sides):
    mesh = board_meshes(read_board(BOARD)).parts
    part = mesh[np.abs(mesh[:, :2] / MM - middle).max(axis=1) < 26]
    finishes, is_top = part[:, COLUMNS["tags"]][:, 3], part[:, COLUMNS["normal"]][:, 2] > 0
    assert (set(finishes[is_top]), set(finishes[~is_top])) == ({top}, {sides})


def test_a_box_has_twelve_edges_and_no_diagonals():
    lines = edges_of(box_mesh((0, 0, 0), (0.01, 0.02, 0.03), (1, 1, 1)))
    lengths = np.linalg.norm(lines[::2, COLUMNS["tangent"]], axis=1)
    assert sorted(lengths) == pytest.approx([0.01] * 4 + [0.02] * 4 + [0.03] * 4)
