"""Each die is drawn with the value that the reader reports."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy import ndimage

from dicesim.core import rotations
from dicesim.model.dice import d4, d6, d8, d10, d12, d20, face_up, read_faces
from dicesim.viewer.gl.textures import is_underlined
from dicesim.viewer.playback.camera import FIELD_OF_VIEW, Camera
from dicesim.viewer.playback.frame import Frame, PosedDie
from tests.core.units import MM
from tests.scenes import table
from tests.viewer.numerals import BRICK, read

SIDE = 112


def ink_seen(canvas, board, orientation, target, width, pitch=math.pi / 2, yaw=0):
    """In a circle of this width, about a target that is measured from the die's centre."""
    centre = np.array([0, -0.25, 0.05])
    distance = width / 2 / math.tan(FIELD_OF_VIEW / 2)
    camera = Camera(tuple(centre + target), distance, pitch, yaw, aspect=1)
    picture = canvas.paint(Frame(board, camera, (PosedDie("#000000", centre, orientation),)))
    return (np.asarray(picture.convert("L")) > 110) & (
        np.hypot(*np.indices((SIDE, SIDE)) - SIDE / 2) < SIDE / 2
    )


def lying_on_each_face(die):
    orientations = face_up(die, np.arange(1, die.sides + 1), np.arange(die.sides) * 0.7)
    return zip(orientations, read_faces(die, orientations)[0], strict=True)


@pytest.mark.parametrize(
    "die",
    [
        d8(),
        d10(),
        d12(),
        d20(),
        replace(d6(), given_values=(0, -2, 25, 6, -6, 100)),
        replace(BRICK, given_values=(7, 7, -1, 9, 12, 3)),
    ],
    ids=["d8", "d10", "d12", "d20", "values", "mesh"],
)
def test_the_top_face_shows_its_value_unmirrored(canvas, die):
    board = replace(table(), die=die)
    for orientation, face in lying_on_each_face(die):
        corners = die.core @ rotations.matrices(orientation).T
        top = corners[corners[:, 2] > corners[:, 2].max() - 1e-6]
        circle = shapely.maximum_inscribed_circle(shapely.multipoints(top[:, :2]).convex_hull, 1e-5)
        middle = np.array([*circle.coords[0], top[0, 2] + die.edge_radius])
        middle[:2] *= die.sides != 6  # a rectangle has many such circles
        ink = ink_seen(canvas, board, orientation, middle, 1.94 * circle.length)
        assert read(ink, die.values)[:2] == (die.values[face - 1], False)


def test_an_ordinary_d6_has_as_many_pips_as_its_value(canvas):
    board = replace(table(), die=d6())
    for orientation, face in lying_on_each_face(d6()):
        ink = ink_seen(canvas, board, orientation, np.array([0, 0, 8 * MM]), 15 * MM)
        assert (
            ndimage.label(ndimage.binary_opening(ink, iterations=2))[1] == face
        )  # without the edges' glints


@pytest.mark.parametrize("die", [d4(), replace(d4(), given_values=(-1, 6, 9, 12))], ids=["plain", "values"])
def test_a_d4_shows_its_value_upright_at_the_top_of_each_side(canvas, die):
    board = replace(table(), die=die)
    for orientation, face in lying_on_each_face(die):
        turn = rotations.matrices(orientation)
        tip = max(die.core @ turn.T, key=lambda corner: corner[2])
        for normal in np.delete(die.normals, face - 1, axis=0) @ turn.T:
            middle = normal * (die.depths[0] - die.edge_radius)
            target = normal * die.depths[0] + 0.32 * (tip - middle)
            view = math.asin(normal[2]), math.atan2(-normal[0], -normal[1])
            value, mirrored, degrees = read(
                ink_seen(canvas, board, orientation, target, 7 * MM, *view), die.values
            )
            assert (value, mirrored) == (die.values[face - 1], False)
            assert abs(degrees) < 10


def test_only_values_that_could_be_misread_are_underlined():
    assert [value for value in range(1, 21) if is_underlined(value, range(1, 21))] == [6, 9]
    values = (-9, 10, 16, 18, 69, 91)
    assert [value for value in values if is_underlined(value, values)] == [-9, 16, 91]
