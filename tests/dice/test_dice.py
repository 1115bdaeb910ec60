import math

import numpy as np
import pytest

from benchmarks.scenes import platonic
from dicesim.core import rotations
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.dice import box, d6, d12, face_up, read_faces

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


@pytest.mark.parametrize("die", [d12(), d6()])
@pytest.mark.parametrize(("tilt", "cocked"), [(0, False), (1.5, False), (2.5, True), (25, True)])
def test_the_uppermost_face_is_read_and_a_tilt_is_reported(die, tilt, cocked):
    faces = np.arange(1, len(die.normals) + 1)
    lean = rotations.about(np.array([0.6, 0.8, 0]), math.radians(tilt))
    orientation = rotations.compose(lean, face_up(die, faces, faces * 1.7))
    for scaled in (orientation, -3 * orientation):
        read, reported = read_faces(die, scaled)
        assert read.tolist() == faces.tolist()
        assert (reported == cocked).all()


@pytest.mark.parametrize(("sides", "corners", "edges"), [(4, 4, 6), (8, 6, 12), (20, 12, 30)])
def test_a_corner_is_counted_once_however_many_faces_meet_there(sides, corners, edges):
    die = platonic(sides)
    assert (len(die.core), len(die.edges)) == (corners, edges)
    assert np.ptp(np.linalg.norm(np.subtract(*die.core[die.edges.T]), axis=1)) < 1e-12
