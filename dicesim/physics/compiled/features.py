"""The nearest points of a die's core and a point or a segment. All is in the die's own frame.

A feature is a corner, an edge or a face. Each has a number, which goes into the key of its contacts.
"""

from typing import NamedTuple

from dicesim.physics.compiled.gaps import NEVER
from dicesim.physics.compiled.jit import compiled, inlined
from dicesim.physics.compiled.lanes import Lanes, at_least, at_most, first_lane, greatest
from dicesim.physics.compiled.scene import Edge, EdgeBlock, Shape
from dicesim.physics.compiled.vectors import Vector, Vectors, clamped, cross, dot, dots, length

# How far a push may lean out of the directions in which an edge or a corner is outermost, in radians.
# Some slack gives a face that is nearly flat on something all of its contacts at once.
_SUPPORT_SLACK = 0.03
# Segments are parallel if the square of the sine between them is less.
_PARALLEL = 1e-8
# As a share of the die's radius, a little over the rounding of a lane.
_ROUNDING = 1e-6
FEATURE_BITS = 20


class Nearest(NamedTuple):
    point: Vector  # on the core
    normal: Vector  # from the other thing toward the core
    distance: float  # negative if they have crossed
    feature: int
    share: float  # how far along the segment its own nearest point is, from 0 to 1


@compiled
def corner_feature(corner: int) -> int:
    return 3 * corner


@compiled
def edge_feature(edge: int) -> int:
    return 3 * edge + 1


@compiled
def face_feature(face: int) -> int:
    return 3 * face + 2


@compiled
def feature_at(shape: Shape, edge: int, share: float) -> int:
    """An edge, or the corner at either end."""
    if 0 < share < 1:
        return edge_feature(edge)
    return corner_feature(shape.edges[edge].end_corner if share else shape.edges[edge].start_corner)


@compiled
def extent(shape: Shape, direction: Vector) -> float:
    """How far the core reaches along a unit vector."""
    farthest = 0.0
    for block in shape.corner_blocks:
        farthest = max(farthest, greatest(dots(block.points, direction)))
    return farthest


@compiled
def is_outermost(shape: Shape, point: Vector, direction: Vector) -> bool:
    return extent(shape, direction) - dot(point, direction) <= _SUPPORT_SLACK * shape.core_radius


@compiled
def outermost_face(shape: Shape, point: Vector) -> tuple[int, float]:
    """The face whose plane a point is farthest beyond, and how far. Inside the core, that is negative."""
    face, beyond = 0, -NEVER
    for block in shape.face_blocks:
        heights = dots(block.normals, point) - block.depths
        highest = greatest(heights)
        if highest > beyond:
            face, beyond = block.first + first_lane(~(heights < highest)), highest
    return face, beyond


@compiled
def nearest_on_face(shape: Shape, point: Vector) -> Nearest:
    """The distance is `NEVER` if an edge or a corner is nearer than any face."""
    index, _ = outermost_face(shape, point)
    face = shape.faces[index]
    distance = dot(face.normal, point) - face.depth
    foot = point - face.normal * distance
    if outermost_face(shape, foot)[1] > _ROUNDING * shape.core_radius:
        distance = NEVER
    return Nearest(foot, -face.normal, distance, face_feature(index), 0.0)


@inlined
def squared_distances(block: EdgeBlock, start: Vector, along: Vector) -> tuple[Lanes, Lanes, Lanes]:
    """From each edge to a segment, with how far along each of the two they come nearest."""
    edges, squared = block.alongs, dot(along, along)
    apart = Vectors(block.starts.x - start.x, block.starts.y - start.y, block.starts.z - start.z)
    alike, on_segment = dots(edges, along), dots(apart, along)
    on_edge = edges.x * apart.x + edges.y * apart.y + edges.z * apart.z
    both = block.squared_lengths * squared
    skew = at_least(both - alike * alike, both * _ROUNDING)
    share = at_most(at_least((alike * on_segment - on_edge * squared) / skew, 0.0), 1.0)
    other = at_most(at_least((alike * share + on_segment) * (1 / squared), 0.0), 1.0)
    share = at_most(at_least((alike * other - on_edge) / block.squared_lengths, 0.0), 1.0)
    x = apart.x + edges.x * share - other * along.x
    y = apart.y + edges.y * share - other * along.y
    z = apart.z + edges.z * share - other * along.z
    return x * x + y * y + z * z, share, other


@compiled
def nearest_on_edge(
    shape: Shape, index: int, start: Vector, along: Vector, share: float, other: float
) -> Nearest:
    """The shares from `squared_distances` serve, unless neither is at an end."""
    edge = shape.edges[index]
    if 0 < share < 1 and 0 < other < 1:
        share, other = _nearest_shares(edge, start, along)
    point = edge.start + edge.along * share
    apart, square = point - start - along * other, cross(edge.along, along)
    if 0 < share < 1 and 0 < other < 1 and dot(square, square) > _PARALLEL * _squared_lengths(edge, along):
        normal = square * ((-1 if dot(square, point) > 0 else 1) / length(square))
        distance = dot(apart, normal)
        if distance < 0 and not _passes_beneath(shape, point - apart, start, along):
            normal, distance = -normal, -distance  # it passes beside the edge, not beneath it
        return Nearest(point, normal, distance, edge_feature(index), other)
    distance = length(apart)
    normal = apart * (1 / distance) if distance else point * (-1 / length(point))
    return Nearest(point, normal, distance, feature_at(shape, index, share), other)


@compiled
def _passes_beneath(shape: Shape, nearest: Vector, start: Vector, along: Vector) -> bool:
    """Whether a segment goes through the core, given its `nearest` point to an edge that it is behind."""
    if outermost_face(shape, nearest)[1] <= _ROUNDING * shape.core_radius:
        return True
    if not shape.has_acute_edges:
        return False
    # Behind an acute edge, that point can be out through the far face.
    enters, leaves = 0.0, 1.0
    for face in shape.faces:
        beyond, rate = dot(face.normal, start) - face.depth, dot(face.normal, along)
        if rate < 0:
            enters = max(enters, -beyond / rate)
        elif rate > 0:
            leaves = min(leaves, -beyond / rate)
        elif beyond > 0:
            return False
    return enters < leaves


@compiled
def _squared_lengths(edge: Edge, along: Vector) -> float:
    return dot(edge.along, edge.along) * dot(along, along)


@inlined
def _nearest_shares(edge: Edge, start: Vector, along: Vector) -> tuple[float, float]:
    """How far along the edge, and along the segment, they come nearest."""
    apart, squared, alike = edge.start - start, dot(along, along), dot(edge.along, along)
    on_edge, on_segment = dot(edge.along, apart), dot(along, apart)
    both = _squared_lengths(edge, along)
    skew = max(both - alike * alike, _PARALLEL * both)
    share = clamped((alike * on_segment - on_edge * squared) / skew, 0.0, 1.0)
    other = (alike * share + on_segment) / squared
    if 0 <= other <= 1:
        return share, other
    other = clamped(other, 0.0, 1.0)
    return clamped((alike * other - on_edge) / dot(edge.along, edge.along), 0.0, 1.0), other
