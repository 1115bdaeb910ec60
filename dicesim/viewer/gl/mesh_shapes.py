"""The columns of a mesh, the shapes that meshes are made of, and the lines along their edges.

A mesh is an array with three rows to a triangle or two to a line, and the columns that `LAYOUT` names.
Smoothing only the pixels on those lines is far cheaper than multisampling.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from dicesim.core import rotations
from dicesim.core.arrays import Floats, Ints
from dicesim.model.dice import Die
from dicesim.model.outlines import rims_of, triangles
from dicesim.model.palette import Color
from dicesim.model.parts import Outline, Top
from dicesim.viewer.playback.camera import Camera

# `tags` are the part's turn in the assembly, its zone's number, whether it is striped as a trap, and its
# `Finish`. `grain` is a place on the surface in metres, across its grain and along it. `tangent` is the way
# that u grows on a die. On a bevel it leads from the inner side to the edge, and on a line to the other end.
LAYOUT = {"position": 3, "normal": 3, "color": 3, "uv": 2, "tags": 4, "grain": 2, "tangent": 3}
_ENDS = np.cumsum(list(LAYOUT.values())).tolist()
COLUMNS = {name: slice(end - width, end) for (name, width), end in zip(LAYOUT.items(), _ENDS, strict=True)}
EMPTY = np.empty((0, _ENDS[-1]))

_FIXED = -9.0  # a turn so early that it is never seen falling

# A sine: of half the widest angle between neighbouring normals of a die's surface, which is a d4's.
_EDGE_ON = 0.3

# Any numbers will do whose sums with a mesh's columns are unlikely to be equal by chance.
_WEIGHTS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23])


class Finish(IntEnum):
    """The fine detail of a surface. The first four are the channels of `textures.finishes`."""

    WOOD = 0
    CARD = 1
    FELT = 2
    CUT_EDGE = 3
    SMOOTH = 4


class Tags(NamedTuple):
    turn: float = _FIXED
    zone: int = 0
    is_trap: bool = False
    finish: Finish = Finish.SMOOTH


def mesh_of(
    position: Floats,
    normal: ArrayLike,
    color: ArrayLike,
    uv: ArrayLike,
    tags: ArrayLike,
    grain: ArrayLike = 0,
    tangent: ArrayLike = 0,
) -> Floats:
    mesh = np.empty((len(position), EMPTY.shape[1]))
    given = position, normal, color, uv, tags, grain, tangent
    for columns, values in zip(COLUMNS.values(), given, strict=True):
        mesh[:, columns] = values
    return mesh


def quads(first: Floats, second: Floats, third: Floats, fourth: Floats) -> Floats:
    """Two triangles (6 n, k) for each of n rows of four corners (n, k) that run anticlockwise."""
    return np.stack([first, second, third, first, third, fourth], axis=1).reshape(-1, first.shape[1])


def top_mesh(outline: Outline, top: Top, color: Color, tags: Tags) -> Floats:
    """Its grain runs the longer way."""
    flat = triangles(outline).reshape(-1, 2)
    normal = rotations.unit(np.array([-top.slope_x, -top.slope_y, 1]))
    left, near, right, far = outline.bounds
    grain = flat[:, ::-1] if right - left > far - near else flat
    return mesh_of(np.column_stack([flat, top.at(flat)]), normal, color, (0, 0), tags, grain)


class Strip(NamedTuple):
    """A wall or a bevel that runs all around an outline."""

    outline: Outline
    top: Top
    size: float  # the height of a wall's foot, or the greatest width of a bevel
    color: Color
    tags: Tags


class _Sides(NamedTuple):
    """The straight sides of many strips, one to a row. They are worked on together for speed."""

    starts: Floats
    ends: Floats
    inward: Floats  # (n, 3)
    following: Ints  # the row of the next side around its ring
    tops: Floats
    sizes: Floats  # (n, 1)
    colors: Floats
    tags: Floats

    @classmethod
    def of(cls, strips: Sequence[Strip]) -> Self:
        outlines, *traits = zip(*strips, strict=True)
        rims = rims_of(outlines)
        inward = rotations.unit((rims.end - rims.start) @ np.array([(0, 1, 0), (-1, 0, 0)]))
        columns = (np.array(each, dtype=float).reshape(len(strips), -1)[rims.outline] for each in traits)
        return cls(rims.start, rims.end, inward, rims.following, *columns)

    def on_top(self, points: Floats) -> Floats:
        return np.column_stack([points, self.tops[:, 0] + (self.tops[:, 1:] * points).sum(axis=1)])


def wall_mesh(strips: Sequence[Strip]) -> Floats:
    """The grain runs around each outline."""
    if not strips:
        return EMPTY
    sides = _Sides.of(strips)
    lengths = np.hypot(*(sides.ends - sides.starts).T)
    # Counted afresh at each ring, to stay small enough for single precision.
    around = lengths.cumsum() - lengths
    around -= np.maximum.accumulate(around * np.roll(sides.following <= np.arange(len(around)), 1))
    corners = quads(
        np.column_stack([sides.starts, sides.sizes, around]),
        np.column_stack([sides.ends, sides.sizes, around + lengths]),
        np.column_stack([sides.on_top(sides.ends), around + lengths]),
        np.column_stack([sides.on_top(sides.starts), around]),
    )
    normal, color, tags = (each.repeat(6, axis=0) for each in (-sides.inward, sides.colors, sides.tags))
    return mesh_of(corners[:, :3], normal, color, 0, tags, corners[:, 2:])


def bevel_mesh(strips: Sequence[Strip]) -> Floats:
    """Level bands just inside the outlines, which take the light as if they sloped outward.

    Their u is 0 at the outline, and grows to 1.
    """
    if not strips:
        return EMPTY
    sides = _Sides.of(strips)
    both = sides.inward + sides.inward[sides.following]
    # Mitred, but cut short at a sharp corner.
    last = 2 * sides.sizes * both / np.maximum((both * both).sum(axis=1, keepdims=True), 1)
    first, none = last[np.argsort(sides.following)], np.zeros_like(last)
    starts, ends = sides.on_top(sides.starts), sides.on_top(sides.ends)
    tangent = -quads(none, none, last, first)
    position = quads(starts, ends, ends, starts) - tangent
    tilted, is_inner = (0, 0, 0.8) - 0.6 * sides.inward, tangent.any(axis=1, keepdims=True)
    normal, color, tags = (each.repeat(6, axis=0) for each in (tilted, sides.colors, sides.tags))
    return mesh_of(position, normal, color, is_inner, tags, position[:, :2], tangent)


def underside_of(top: Floats, height: float) -> Floats:
    under = top[::-1].copy()
    under[:, 2], under[:, COLUMNS["normal"]] = height, (0, 0, -1)
    return under


def box_mesh(low: ArrayLike, high: ArrayLike, color: Color) -> Floats:
    """Between two opposite corners."""
    (left, near, bottom), (right, far, height) = np.asarray(low), np.asarray(high)
    outline = shapely.box(left, near, right, far)
    top = top_mesh(outline, Top(height), color, Tags())
    walls = wall_mesh([Strip(outline, Top(height), bottom, color, Tags())])
    return np.vstack([top, underside_of(top, bottom), walls])


def edges_of(mesh: Floats) -> Floats:
    """The sides of its triangles, but for those between two of one normal and colour."""
    following = np.arange(len(mesh)).reshape(-1, 3)[:, [1, 2, 0]].ravel()
    corners = np.sin(1e4 * (mesh[:, :9] * _WEIGHTS).sum(axis=1))
    _, first, counts = np.unique(corners + corners[following], return_index=True, return_counts=True)
    starts = first[counts == 1]
    # Two faces meet at most edges, which need only one line.
    places = np.sin(1e4 * (mesh[:, :3] * _WEIGHTS[:3]).sum(axis=1))
    starts = starts[np.unique(places[starts] + places[following[starts]], return_index=True)[1]]
    lines = lines_between(mesh[starts, :3], mesh[following[starts], :3])
    lines[:, COLUMNS["tags"]] = mesh[starts, COLUMNS["tags"]].repeat(2, axis=0)
    return lines


def silhouettes(die: Die, positions: Floats, turns: Floats, camera: Camera) -> Floats:
    """Around dice with `turns` (n, 3, 3). Each faces the camera, just in front of its die."""
    surface, outward = die.surface
    centres = (positions - camera.eye) @ camera.axes.T
    is_ahead = centres[:, 2] < -die.radius
    centres, turns = centres[is_ahead], camera.axes @ turns[is_ahead]
    # Hulls are slow, so they get only the points at which the surface is seen nearly edge on.
    facing = np.einsum("ni,nij->nj", centres, turns) @ outward.T + np.sum(surface * outward, axis=1)
    dice, near_rim = np.nonzero(np.abs(facing) < _EDGE_ON * np.linalg.norm(centres, axis=1, keepdims=True))
    if not len(dice):
        return EMPTY
    seen = np.einsum("nij,nj->ni", turns[dice], surface[near_rim]) + centres[dice]
    hulls = shapely.convex_hull(shapely.linestrings(seen[:, :2] / seen[:, 2:], indices=dice))
    slopes, dice = shapely.get_coordinates(hulls, return_index=True)
    nearest = centres[dice, 2:] + die.radius
    points = (np.column_stack([slopes, np.ones(len(slopes))]) * nearest) @ camera.axes + camera.eye
    is_joined = dice[:-1] == dice[1:]
    return lines_between(points[:-1][is_joined], points[1:][is_joined])


def lines_between(starts: Floats, ends: Floats) -> Floats:
    both = np.stack([starts, ends], axis=1)
    return mesh_of(both.reshape(-1, 3), 0, 0, 0, Tags(), tangent=(both[:, ::-1] - both).reshape(-1, 3))
