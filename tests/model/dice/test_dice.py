import math

import numpy as np
import pytest

from dicesim import InputError
from dicesim.model.dice import STANDARD_DICE, box, d4, d6, d8, d10, d12, d20, face_up, numerals_of, read_faces
from tests.core import rotations
from tests.core.units import MM
from tests.scenes import ODD_SHAPES, mesh_die

GOLDEN = (1 + math.sqrt(5)) / 2


def test_a_sharp_d12_has_the_mass_and_inertia_of_a_dodecahedron():
    die = d12(18 * MM, 0)
    edge = 18 * MM / math.sqrt((25 + 11 * math.sqrt(5)) / 10)
    assert (len(die.core), len(die.edges)) == (20, 30)
    assert np.linalg.norm(np.subtract(*die.core[die.edges.T]), axis=1) == pytest.approx(edge)
    assert die.mass == pytest.approx(1190 * (15 + 7 * math.sqrt(5)) / 4 * edge**3)
    assert die.inertia == pytest.approx([(39 * GOLDEN + 28) / 150 * die.mass * edge**2] * 3)


def test_a_rounded_d12_keeps_its_size_and_has_steiners_volume():
    die, core, r = d12(), d12(17 * MM, 0), 0.5 * MM
    edges = np.linalg.norm(np.subtract(*core.core[core.edges.T]), axis=1).sum()
    volume = (
        core.mesh().volume + core.mesh().area * r + edges * math.atan(2) / 2 * r**2 + 4 / 3 * math.pi * r**3
    )
    assert (die.mesh().vertices @ die.normals.T).max(axis=0) == pytest.approx(9 * MM)
    assert die.mass == pytest.approx(1190 * volume, rel=1e-4)


def test_the_d12_is_numbered_like_a_chessex_die():
    normals = d12().normals
    assert normals[11] == pytest.approx([0, 0, 1])
    assert normals == pytest.approx(-normals[::-1])
    bearings = [math.degrees(math.atan2(*normals[face - 1, :2])) % 360 for face in (8, 7, 9, 11, 3)]
    assert bearings == pytest.approx([0, 72, 144, 216, 288])
    assert (normals[[7, 6, 8, 10, 2], 2] > 0).all()


def test_the_d6_has_six_up_and_one_two_three_anticlockwise():
    normals = d6().normals
    assert normals[5] == pytest.approx([0, 0, 1])
    assert normals == pytest.approx(-normals[::-1])
    assert np.linalg.det(normals[:3]) == pytest.approx(1)


def test_a_box_takes_its_inertia_from_its_shape_unless_given_one():
    solid = box((0.01, 0.02, 0.03), mass=0.5)
    assert solid.inertia == pytest.approx(0.5 / 12 * np.array([13e-4, 10e-4, 5e-4]))
    assert box((0.01, 0.02, 0.03), mass=0.5, inertia=(1, 2, 3)).inertia == (1, 2, 3)


@pytest.mark.parametrize(
    "make", [lambda: box((1, 0, 1)), lambda: box((1, 1, 1), mass=0), lambda: d12(0.01, 0.005)]
)
def test_impossible_dice_are_refused(make):
    with pytest.raises(InputError):
        make()


@pytest.mark.parametrize("die", [d4(), d6(), d8(), d10(), d12(), d20(), mesh_die(ODD_SHAPES["chisel"])])
@pytest.mark.parametrize(("tilt", "cocked"), [(0, False), (1.5, False), (2.5, True), (18, True)])
def test_the_face_is_read_and_a_tilt_is_reported(die, tilt, cocked):
    faces = np.arange(1, die.sides + 1)
    lean = rotations.about(np.array([0.6, 0.8, 0]), math.radians(tilt))
    orientation = rotations.compose(lean, face_up(die, faces, faces * 1.7))
    for scaled in (orientation, -3 * orientation):
        read, reported = read_faces(die, scaled)
        assert read.tolist() == faces.tolist()
        assert (reported == cocked).all()


@pytest.mark.parametrize(
    ("sides", "corners", "edges"),
    [(4, 4, 6), (6, 8, 12), (8, 6, 12), (10, 12, 20), (12, 20, 30), (20, 12, 30)],
)
def test_a_standard_die_has_its_size_and_all_its_faces_alike(sides, corners, edges):
    die = STANDARD_DICE[sides](20 * MM, 1 * MM)
    assert (die.sides, len(die.core), len(die.edges)) == (sides, corners, edges)
    assert np.ptp(die.core @ die.normals.T, axis=0) + 2 * MM == pytest.approx([20 * MM] * sides)
    seen_from_each = np.sort(die.normals @ die.normals.T)
    assert np.ptp(seen_from_each, axis=0).max() < 1e-12
    assert np.abs(die.mesh().center_mass).max() < 1e-4 * MM


@pytest.mark.parametrize(
    ("make", "volume", "inertia"),
    [(d4, 2**0.5 / 12, 1 / 20), (d8, 2**0.5 / 3, 1 / 10), (d20, 5 * GOLDEN**2 / 6, GOLDEN**2 / 10)],
)
def test_sharp_dice_have_the_mass_and_inertia_of_their_solids(make, volume, inertia):
    die = make(18 * MM, 0)
    edge = np.linalg.norm(np.subtract(*die.core[die.edges[0]]))
    assert die.mass == pytest.approx(1190 * volume * edge**3)
    assert die.inertia == pytest.approx([inertia * die.mass * edge**2] * 3)


def test_a_d10_does_not_turn_alike_about_every_axis():
    die = d10(18 * MM, 0)
    points = np.random.default_rng(1).uniform(-die.radius, die.radius, (200_000, 3))
    squares = (points[(points @ die.normals.T < 9 * MM).all(axis=1)] ** 2).mean(axis=0)
    assert np.divide(die.inertia, die.mass) == pytest.approx(squares.sum() - squares, rel=0.01)
    assert die.inertia[2] > 1.1 * die.inertia[0]


def neighbours(die, face):
    shared = die.is_on_face[die.is_on_face[:, face - 1]].sum(axis=0)
    return (np.flatnonzero(shared == 2) + 1).tolist()


def test_the_d8_d10_and_d20_are_numbered_as_usual():
    for die in (d8(), d20()):
        assert die.normals == pytest.approx(-die.normals[::-1])
    for die in (d8(), d10()):
        assert (die.normals[1::2, 2] > 0).all()
    assert [(face + (under + 1)) % 10 for face, under in enumerate(d10().undersides, 1)] == [9] * 10
    assert neighbours(d10(), 10) == [3, 4, 7, 8]
    found = [neighbours(d20(), face) for face in (20, 1, 2, 3, 4)]
    assert found == [[2, 8, 14], [7, 13, 19], [12, 18, 20], [16, 17, 19], [11, 14, 18]]


def test_a_d4_is_read_by_the_face_that_is_down():
    turns = np.random.default_rng(2).normal(size=(50, 4))
    lowest = (rotations.matrices(turns)[:, 2] @ d4().normals.T).argmin(axis=1)
    assert read_faces(d4(), turns)[0].tolist() == (lowest + 1).tolist()


def test_a_d4s_result_stands_upright_at_the_top_of_three_faces():
    numerals = numerals_of(d4())
    assert len(numerals) == 12
    for face, turn in enumerate(rotations.matrices(face_up(d4(), np.arange(1, 5), np.ones(4))), 1):
        highest = sorted(numerals, key=lambda numeral: -turn[2] @ numeral.centre)[:3]
        assert [numeral.face for numeral in highest] == [face] * 3
        assert [turn[2] @ numeral.up for numeral in highest] == pytest.approx([math.sqrt(8 / 9)] * 3)


@pytest.mark.parametrize("name", ["d4", "d10", "d20", "skew tetrahedron", "chisel", "rod"])
def test_each_result_has_a_numeral_that_is_seen_from_above_and_has_its_own_room(name):
    die = mesh_die(ODD_SHAPES[name]) if name in ODD_SHAPES else STANDARD_DICE[int(name[1:])]()
    numerals = numerals_of(die)
    assert {numeral.face for numeral in numerals} == set(range(1, die.sides + 1))
    for one in numerals:
        normal = die.normals[one.on]
        assert (normal @ die.ups[one.face - 1] > 0.1, one.size > 2 * MM) == (True, True)
        turns = np.linspace(0, math.tau, 40)[:, None]
        circle = one.centre + one.size / 2 * (
            np.cos(turns) * one.up + np.sin(turns) * np.cross(one.up, normal)
        )
        beyond = circle @ die.normals.T - die.depths
        assert (np.abs(beyond[:, one.on]).max() < 1e-9, beyond.max() < 1e-9) == (True, True)
        for other in numerals:
            if other is not one and other.on == one.on:
                assert math.dist(one.centre, other.centre) > 0.999 * (one.size + other.size) / 2
