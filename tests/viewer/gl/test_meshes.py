"""The triangles that are drawn: their shapes, their finishes, and the lines that smooth their edges."""

import numpy as np
import pytest
import trimesh

from dicesim import load_board
from dicesim.model import read_board
from dicesim.model.dice import d6, d12
from dicesim.viewer.gl.mesh_shapes import COLUMNS, Finish, box_mesh, edges_of
from dicesim.viewer.gl.meshes import board_meshes, die_mesh
from tests.core.units import MM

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


@pytest.mark.parametrize("die", [d12(), d12(18 * MM, 0), d6()], ids=["d12", "sharp", "d6"])
def test_a_dies_mesh_is_the_shape_that_collides(die):
    corners = die_mesh(die)[:, :3].reshape(-1, 3, 3)
    assert trimesh.triangles.mass_properties(corners, density=1190).mass == pytest.approx(die.mass, rel=1e-3)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_boards_mesh_has_the_volume_of_its_parts(number):
    board = load_board(number)
    solid = [part for part in (board.launch_zone, *board.parts) if not part.printed]
    volume = sum(part.outline.area * part.top.at(np.array(part.outline.centroid.coords))[0] for part in solid)
    printed = sum(part.outline.area * part.top.height for part in board.parts if part.printed)
    a, b, c = board_meshes(board).parts[:, :3].reshape(-1, 3, 3).transpose(1, 0, 2)
    under_tops = np.sum(np.cross(b - a, c - a)[:, 2] / 2 * (a + b + c)[:, 2] / 3)
    assert under_tops == pytest.approx(volume + printed, rel=0.01)


def test_boards_that_play_alike_keep_their_own_lettering_and_colours():
    plain = load_board(1)
    painted = read_board(plain.source.replace("[goals]", 'color = "#ff0000"\n[goals]'))
    assert plain == painted
    first, second = board_meshes(plain), board_meshes(painted)
    assert len(first.letters) == len(second.letters) == 4 * 6
    assert [(mesh.parts[:, 6:9] == (1, 0, 0)).all(axis=1).any() for mesh in (first, second)] == [False, True]
