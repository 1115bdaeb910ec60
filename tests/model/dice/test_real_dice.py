"""Meshes as dice are really made: bevelled, rounded, engraved, and not always closed."""

import json

import numpy as np
import pytest
import trimesh

from dicesim import check_board
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.model import read_board
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.dice import STANDARD_DICE, d4, d6, d20
from dicesim.model.dice.convex import hull_of
from dicesim.model.dice.meshes import measure
from dicesim.model.dice.shapes import ACRYLIC
from tests.scenes import ODD_SHAPES, prism

TURN = trimesh.transformations.compose_matrix(angles=(1, 2, 3), translate=(70, -20, 5))
BALL = trimesh.creation.icosphere(3)


def hull(corners):
    return trimesh.convex.convex_hull(np.reshape(corners, (-1, 3)))


def block(size, at=(0, 0, 0)):
    return trimesh.creation.box(size).apply_translation(at)


def sharp(die):
    return hull(die.core / MM)


def chamfered(die):
    faces = [die.core[is_on] / MM for is_on in die.is_on_face.T]
    return hull(np.vstack([0.85 * face + 0.15 * face.mean(axis=0) for face in faces]))


def numerals(die, top):
    """A bar on each face, from 0.6 mm under it to `top` above."""
    bar = block((1, 3, top + 0.6), (0, 0, die.inradius / MM + (top - 0.6) / 2))
    return [bar.copy().apply_transform(trimesh.geometry.align_vectors((0, 0, 1), n)) for n in die.normals]


def domed(die):
    ball = BALL.subdivide()
    rises = (ball.vertices @ die.normals.T).clip(0) / (die.inradius / MM)
    return trimesh.Trimesh(ball.vertices / np.linalg.norm(rises, 5 * die.sides, axis=1)[:, None], ball.faces)


def rough(die):
    mesh = chamfered(die).subdivide().subdivide().subdivide()
    return trimesh.Trimesh(
        mesh.vertices + np.random.default_rng(1).normal(0, 0.02, mesh.vertices.shape), mesh.faces
    )


FINISHES = {
    "chamfered": chamfered,
    "engraved": lambda die: trimesh.boolean.difference(
        [chamfered(die), trimesh.util.concatenate(numerals(die, 1))]
    ),
    "embossed": lambda die: trimesh.util.concatenate([sharp(die), *numerals(die, 0.4)]),
    "cut by a ball": lambda die: sharp(die).intersection(
        BALL.copy().apply_scale((0.6 * die.radius + 0.4 * die.inradius) / MM)
    ),
    "domed": domed,
    "rough": rough,
}
CUBE, PIP = block((16, 16, 16)), block((4, 4, 2), (0, 0, 7))
PIPPED = CUBE.difference(PIP)
PIP_OFFSET = 32 * 7 / (16**3 - 32)  # mm


@pytest.fixture
def board_of(tmp_path):
    def read(mesh, **keys):
        mesh.export(tmp_path / "die.stl")
        keys = {"mesh": tmp_path / "die.stl", **keys}
        return read_board("format = 1", params={f"die.{key}": value for key, value in keys.items()})

    return read


@pytest.mark.parametrize("finish", FINISHES)
@pytest.mark.parametrize("sides", STANDARD_DICE)
def test_a_die_has_its_own_sides_however_it_is_finished(board_of, sides, finish):
    standard = STANDARD_DICE[sides](18 * MM, 0)
    die = board_of(FINISHES[finish](standard).apply_transform(TURN)).die
    assert (die.sides, die.reads_down) == (sides, standard.reads_down)
    assert die.depths[:sides] == pytest.approx(standard.depths, abs=0.5 * MM)


@pytest.mark.parametrize("standard", [d4(18 * MM, 0.8 * MM), d6(16 * MM, 3 * MM), d20(20 * MM, 1.5 * MM)])
def test_the_rounding_is_measured_and_scales_with_the_die_unless_it_is_given(board_of, standard):
    mesh = hull(standard.surface[0] / MM).apply_transform(TURN)
    die = board_of(mesh).die
    # The mesh's strips cut a little inside the true curve.
    assert (die.edge_radius, die.size) == pytest.approx((standard.edge_radius, standard.size), rel=0.03)
    assert die.inertia == pytest.approx(standard.inertia, rel=1e-3)
    small, large = (board_of(mesh, size=size).die.edge_radius for size in (10, 30))
    assert large == pytest.approx(3 * small)
    assert board_of(mesh, edge_radius=0.2).die.edge_radius == 0.2 * MM


def test_the_mass_is_that_of_the_true_solid(board_of):
    solid = PIPPED.difference(block((3, 3, 3), (7, 4, 2)))
    die = board_of(solid.copy().apply_transform(TURN), density=8).die
    assert die.mass == pytest.approx(8000 * solid.volume * MM**3, rel=1e-5)
    assert sorted(die.inertia) == pytest.approx(8000 * solid.principal_inertia_components * MM**5, rel=1e-4)
    assert np.sort(die.depths / MM) == pytest.approx(
        np.sort(8 + np.r_[solid.center_mass, -solid.center_mass]), 1e-5
    )


def flipped(mesh, rows):
    faces = mesh.faces.copy()
    faces[rows] = faces[rows, ::-1]
    return trimesh.Trimesh(mesh.vertices, faces)


FINE = PIPPED.subdivide().subdivide()
HOLLOW = flipped(block((4, 4, 2), (0, 0, 3.5)), slice(None))


@pytest.mark.parametrize(
    ("mesh", "offset"),
    [
        (PIPPED, PIP_OFFSET),
        (flipped(PIPPED, slice(None)), PIP_OFFSET),
        (flipped(FINE, [3]), PIP_OFFSET),
        (trimesh.Trimesh(FINE.vertices, FINE.faces[1:]), PIP_OFFSET),
        (PIPPED + trimesh.Trimesh([(0, 0, -8), (3, 0, -8), (0, 3, -8)], [(0, 1, 2)]), PIP_OFFSET),
        (PIPPED + block((5, 5, 5), (3, 0, 0)), PIP_OFFSET),
        (PIPPED + block((5, 5, 3), (0, 0, 6.5)), 0),
        (CUBE + HOLLOW, PIP_OFFSET / 2),
    ],
    ids=["closed", "inside out", "one flipped", "gap", "decal", "overlap", "inlay", "hollow"],
)
def test_a_faulty_surface_still_gives_the_centre_of_mass(board_of, mesh, offset):
    assert board_of(mesh).die.depths / MM == pytest.approx([8 - offset, 8, 8, 8, 8, 8 + offset], abs=1e-4)


def test_what_was_measured_is_told(board_of):
    assert board_of(PIPPED).die_description == (
        "6 sides, 16 mm between faces, edge radius 0.5 mm, 4.84 g. "
        "Its centre of mass is 0.055 mm off the middle, most nearly toward face 1."
    )
    assert "12 mm between faces" in board_of(trimesh.creation.box((12, 12, 30))).die_description


def test_a_surface_with_no_inside_is_weighed_as_its_hull_and_the_check_says_so(board_of):
    board = board_of(trimesh.Trimesh(PIPPED.vertices, np.vstack([PIPPED.faces, PIPPED.faces[:, ::-1]])))
    assert board.die.mass == pytest.approx(ACRYLIC * (16 * MM) ** 3)
    assert "open mesh" in [fault.kind for fault in check_board(board)]
    assert "no clear solid" in board.die_description


CRYSTAL = np.vstack([prism(6, 7, 20), (0, 0, -7), (0, 0, 27)])
LONG = hull(prism(6, 7, 60) - (0, 0, 30))


@pytest.mark.parametrize(
    ("mesh", "sides"),
    [
        (hull(CRYSTAL[:, None] + 0.6 * BALL.vertices), 6),
        (LONG.intersection(BALL.copy().apply_scale((8, 8, 18))), 6),
        (hull(block((8, 8, 30)).vertices[:, None] + 0.8 * BALL.vertices), 6),
        (hull(block((20, 20, 5)).vertices[:, None] + 0.8 * BALL.vertices), 6),
        (hull(ODD_SHAPES["chisel"][:, None] + 0.3 * BALL.vertices), 5),
        (sharp(d4(18 * MM, 0)).intersection(hull(-2.3 * d4(18 * MM, 0).core / MM)), 4),
        (CUBE.difference(trimesh.boolean.union([block(np.roll((13, 13, 20), n)) for n in range(3)])), 6),
    ],
    ids=["crystal", "barrel", "brick", "slab", "chisel", "truncated d4", "cage"],
)
def test_other_kinds_keep_their_sides_and_their_length(board_of, mesh, sides):
    die = board_of(mesh).die
    assert die.sides == sides
    assert die.radius / MM == pytest.approx(
        np.linalg.norm(mesh.vertices - mesh.center_mass, axis=1).max(), rel=0.1
    )


@pytest.mark.parametrize("rim", [6, 32, 200])
def test_a_coin_has_two_sides_and_its_size_is_its_diameter(board_of, rim):
    coin = hull(prism(rim, 12, 2)).apply_transform(TURN)
    die = board_of(coin, size=12).die
    assert (die.sides, die.reads_down, die.size) == (2, False, pytest.approx(1 * MM, rel=1e-3))
    assert (die.footing[2:] < 0).all()


def test_a_sharp_solid_keeps_even_its_small_faces():
    random = np.random.default_rng(1)
    clouds = [random.normal(0, 8, (count, 3)) for count in range(5, 35)]
    clipped = CUBE.intersection(hull([(40, 0, -20), (0, 40, -20), (-30, -30, 80), (-90, -90, -90)]))
    for corners in (*clouds, clipped.vertices, prism(5, 12, 5), ODD_SHAPES["rod"], ODD_SHAPES["cone"]):
        assert np.array_equal(measure(hull(corners).triangles, 1), hull_of(hull(corners).vertices).corners)


def test_a_stored_board_has_the_same_die_without_the_file(board_of, tmp_path):
    board = board_of(FINISHES["engraved"](d20(18 * MM, 0)).apply_transform(TURN), size=21)
    (tmp_path / "die.stl").unlink()
    stored = json.loads(EmbeddedBoard.of(board).model_dump_json())
    assert EmbeddedBoard.from_document(stored, "run").board.die == board.die
    stored["mesh_corners_m"]["normals"] = [(0, 0, 1)] * 20
    with pytest.raises(InputError, match="run: is damaged"):
        EmbeddedBoard.from_document(stored, "run")


def test_a_bevelled_die_that_was_stored_by_its_corners_keeps_its_numbered_bevels():
    corners = (chamfered(d6(16 * MM, 0)).vertices * MM).tolist()
    stored = EmbeddedBoard(
        name="old", source="format = 1\ndie.mesh = 'a.stl'", params={}, mesh_corners_m=corners
    )
    assert stored.board.die.sides == 26
