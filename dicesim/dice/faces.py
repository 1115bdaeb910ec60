"""A die's faces: which one counts in an orientation, and which numerals are printed where.

A die that is read from above has a numeral on each face. One that is read by the face that is down has each
result on the faces that then point most nearly up, where it stands upright. So a d4 has three on a face.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints, in_blocks
from dicesim.core.rotations import unit
from dicesim.dice.shapes import Die

# A flat die settles within 0.2°; a d12 with one edge up on half a millimetre of card leans by 2.3° or more.
COCKED_ANGLE = math.radians(2)

UP = np.array([0.0, 0.0, 1.0])

# As a share of the die's radius. A mesh file's rounding is far less.
_ALIKE = 2e-4

# A face is passed over if its room is under this share of the most on any face that is seen from above.
_LEAST_ROOM = 0.4


def read_faces(die: Die, orientation: Floats) -> tuple[Ints, Bools]:
    """The face (n,) that counts for each orientation (n, 4), and whether the die is cocked (n,).

    That is the uppermost face, or the lowest of a die that is read by the face that is down.
    """
    w, x, y, z = orientation.T
    up = np.column_stack([2 * (x * z - w * y), 2 * (y * z + w * x), w * w + z * z - x * x - y * y])
    top = in_blocks(lambda some: (some @ die.ups.T).argmax(axis=1), up)
    upness = np.einsum("ni,ni->n", up, die.ups.take(top, axis=0)) / (w * w + x * x + y * y + z * z)
    return top + 1, upness < math.cos(COCKED_ANGLE)


def face_up(die: Die, face: Ints, yaw: Floats) -> Floats:
    """Orientations (n, 4) that lay the die flat to read `face` (n,), turned by `yaw` (n,) radians."""
    normal = die.ups[face - 1]
    axis = np.cross(normal, UP)
    axis[~axis.any(axis=1)] = (1, 0, 0)  # already up or down: any level axis serves
    tilt = rotations.about(rotations.unit(axis), np.arccos(normal[:, 2].clip(-1, 1)))
    return rotations.compose(rotations.about(UP, yaw), tilt)


def numeral_up(die: Die, face: int) -> Floats:
    """The way (3,) that the top of a face's numeral points, in the die's frame. Faces count from 0."""
    rim = face_corners(die, face)
    distances = np.linalg.norm(rim, axis=1)
    is_farthest = distances > 0.999 * distances.max()
    if len(rim) == 4 and is_farthest.all():  # a square or a rectangle stands on a side
        return rotations.unit(rim[0] + rim[1 if rim[0] @ rim[1] > -0.999 * distances[0] ** 2 else 2])
    return rotations.unit(rim[is_farthest.argmax()])


def face_corners(die: Die, face: int) -> Floats:
    """A face's corners, from its middle."""
    rim: Floats = die.core[die.is_on_face[:, face]]
    rim -= rim.mean(axis=0)
    return rim


@lru_cache(maxsize=16)
def has_alike_faces(die: Die) -> bool:
    """Whether its corners stand at the same heights, whichever numbered face it lies on."""
    heights = np.sort(die.core @ die.ups.T, axis=0)
    return bool(np.ptp(heights, axis=1).max() < _ALIKE * die.radius)


class Numeral(NamedTuple):
    """One printed numeral, in the die's frame. No two overlap."""

    face: int  # the result that it stands for, from 1. It shows `die.values[face - 1]`
    on: int  # the row of `die.normals` that it is printed on
    centre: Floats  # (3,), on the die's surface
    up: Floats  # (3,), the way that its top points
    size: float  # the diameter of the circle about `centre` that it may fill


class FlatFace(NamedTuple):
    axes: Floats  # (2, 3): right and up, seen from outside
    outline: shapely.Polygon  # along those axes


@lru_cache(maxsize=16)
def numerals_of(die: Die) -> tuple[Numeral, ...]:
    faces = [flat_face(die, row) for row in range(len(die.normals))]
    if die.reads_down:
        rooms = np.array([_roomiest(face.outline)[1] for face in faces])
        is_shown = np.array([_top_faces(die, up, rooms) for up in die.ups])
    else:
        is_shown = np.eye(die.sides, len(faces))
    return tuple(
        numeral
        for row, face in enumerate(faces)
        if is_shown[:, row].any()
        for numeral in _lay_out(die, row, face, np.flatnonzero(is_shown[:, row]))
    )


def flat_face(die: Die, row: int) -> FlatFace:
    up = numeral_up(die, row)
    axes = np.array([np.cross(up, die.normals[row]), up])
    return FlatFace(axes, shapely.multipoints(die.core[die.is_on_face[:, row]] @ axes.T).convex_hull)


def _top_faces(die: Die, up: Floats, rooms: Floats) -> Floats:
    """(faces,): 1 for each that is nearest to level, of those with room for a numeral, and otherwise 0."""
    tilts = np.arccos((die.normals @ up).clip(-1, 1))
    tilts[rooms < _LEAST_ROOM * rooms[tilts < math.pi / 2 - 1e-6].max()] = math.pi
    is_top: Floats = (tilts < tilts.min() + COCKED_ANGLE).astype(float)
    return is_top


def _lay_out(die: Die, row: int, face: FlatFace, results: Ints) -> Iterator[Numeral]:
    """Results that share a face get equal sectors of it, each as near its own uphill side as can be."""
    uphill = die.ups[results] @ face.axes.T
    uphill[np.linalg.norm(uphill, axis=1) < math.sin(COCKED_ANGLE)] = (0, 1)
    angles = np.arctan2(uphill[:, 1], uphill[:, 0])
    share = math.tau / len(results)
    middles = share * np.argsort(np.argsort(angles))
    middles += np.angle(np.exp(1j * (angles - middles)).sum())
    hub = _roomiest(face.outline)[0]
    for result, up, middle in zip(results.tolist(), unit(uphill), middles, strict=True):
        room = face.outline
        if len(results) > 1:
            arc = middle + share * np.linspace(-0.5, 0.5, 5)
            rim = hub + 4 * die.radius * np.column_stack([np.cos(arc), np.sin(arc)])
            room &= shapely.Polygon([hub, *rim])
        centre, radius = _roomiest(room)
        position = centre @ face.axes + die.depths[row] * die.normals[row]
        yield Numeral(result + 1, row, position, up @ face.axes, 2 * radius)


def _roomiest(outline: shapely.Polygon) -> tuple[Floats, float]:
    """The centre and radius of a circle inside it. The centroid is preferred, as a rectangle has many."""
    largest = shapely.maximum_inscribed_circle(outline, outline.length / 10_000)
    if (radius := outline.exterior.distance(outline.centroid)) > 0.99 * largest.length:
        return shapely.get_coordinates(outline.centroid)[0], radius
    return shapely.get_coordinates(largest)[0], largest.length
