"""Meshes as dice are really made: bevelled, rounded, engraved, and not always closed."""

import numpy as np
import pytest
import trimesh

from dicesim import InputError, check_board
from dicesim.model.dice import STANDARD_DICE, d4, d6, d20
from tests.core.units import MM
from tests.model.loading import stored_copy, with_mesh_die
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


@pytest.mark.parametrize("finish", FINISHES)
@pytest.mark.parametrize("sides", STANDARD_DICE)
def test_a_die_has_its_own_sides_however_it_is_finished(sides, finish):
    standard = STANDARD_DICE[sides](18 * MM, 0)
    die = with_mesh_die(FINISHES[finish](standard).apply_transform(TURN)).die
    assert (die.sides, die.reads_down) == (sides, standard.reads_down)
    assert die.depths[:sides] == pytest.approx(standard.depths, abs=0.5 * MM)


@pytest.mark.parametrize("standard", [d4(18 * MM, 0.8 * MM), d6(16 * MM, 3 * MM), d20(20 * MM, 1.5 * MM)])
def test_the_rounding_is_measured_and_scales_with_the_die_unless_it_is_given(standard):
    mesh = hull(standard.surface[0] / MM).apply_transform(TURN)
    die = with_mesh_die(mesh).die
    # The mesh's strips cut a little inside the true curve.
    assert (die.edge_radius, die.size) == pytest.approx((standard.edge_radius, standard.size), rel=0.03)
    assert die.inertia == pytest.approx(standard.inertia, rel=1e-3)
    small, large = (with_mesh_die(mesh, size=size).die.edge_radius for size in (10, 30))
    assert large == pytest.approx(3 * small)
    assert with_mesh_die(mesh, edge_radius=0.2).die.edge_radius == 0.2 * MM


def test_the_mass_is_that_of_the_true_solid():
    solid = PIPPED.difference(block((3, 3, 3), (7, 4, 2)))
    die = with_mesh_die(solid.copy().apply_transform(TURN), density=8).die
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
def test_a_faulty_surface_still_gives_the_centre_of_mass(mesh, offset):
    assert with_mesh_die(mesh).die.depths / MM == pytest.approx(
        [8 - offset, 8, 8, 8, 8, 8 + offset], abs=1e-4
    )


def test_what_was_measured_is_told():
    assert with_mesh_die(PIPPED).die_description == (
        "6 sides, 16 mm between faces, edge radius 0.5 mm, 4.84 g. "
        "Its centre of mass is 0.055 mm off the middle, most nearly toward face 1."
    )
    assert "12 mm between faces" in with_mesh_die(trimesh.creation.box((12, 12, 30))).die_description


def test_a_surface_with_no_inside_is_weighed_as_its_hull_and_the_check_says_so():
    board = with_mesh_die(trimesh.Trimesh(PIPPED.vertices, np.vstack([PIPPED.faces, PIPPED.faces[:, ::-1]])))
    assert board.die.mass == pytest.approx(1190 * (16 * MM) ** 3)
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
def test_other_kinds_keep_their_sides_and_their_length(mesh, sides):
    die = with_mesh_die(mesh).die
    assert die.sides == sides
    assert die.radius / MM == pytest.approx(
        np.linalg.norm(mesh.vertices - mesh.center_mass, axis=1).max(), rel=0.1
    )


@pytest.mark.parametrize("rim", [6, 32, 200])
def test_a_coin_has_two_sides_and_its_size_is_its_diameter(rim):
    coin = hull(prism(rim, 12, 2)).apply_transform(TURN)
    die = with_mesh_die(coin, size=12).die
    assert (die.sides, die.reads_down, die.size) == (2, False, pytest.approx(1 * MM, rel=1e-3))
    assert (die.footing[2:] < 0).all()


def test_a_stored_board_has_the_same_die_without_the_file():
    board = with_mesh_die(FINISHES["engraved"](d20(18 * MM, 0)).apply_transform(TURN), size=21)
    assert stored_copy(board).die == board.die
    with pytest.raises(InputError, match=r"run\.csv\.json: is damaged"):
        stored_copy(board, mesh_corners_m=lambda mesh: mesh | {"normals": [(0, 0, 1)] * 20})


def test_a_bevelled_die_that_was_stored_by_its_corners_keeps_its_numbered_bevels():
    corners = (chamfered(d6(16 * MM, 0)).vertices * MM).tolist()
    assert stored_copy(1, source="format = 1\ndie.mesh = 'a.stl'", mesh_corners_m=corners).die.sides == 26
