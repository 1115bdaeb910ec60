"""Whether a die sits on a zone, worked out slowly and by another road than the classifier's.

Every triangle of the zone is taken in turn. The die's core less the triangle is a convex set, and the point
of it nearest the origin gives the gap and the normal. That needs the core to stand clear, so rounded edges.
"""

import functools
import math

import numpy as np
import shapely
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

from dicesim.model.outlines import triangles
from dicesim.model.solids import solids_of
from dicesim.model.zones import zones_of


def shortest_way(corners, triangle):
    """The shortest vector from the triangle to the hull of `corners`."""
    differences = (corners[:, None] - triangle).reshape(-1, 3) * 1000
    weights, _ = nnls(np.vstack([differences.T, np.ones(len(differences))]), [0, 0, 0, 1])
    return weights @ differences / weights.sum() / 1000


@functools.lru_cache(1)
def triangles_of(board):
    return [(zone, np.array(list(triangles(zone.outline)))) for zone in zones_of(board)]


def lower_bearings(board, corners, height, tolerance):
    """The areas that bear the die, wherever a whole face of it is on one level under `height`."""
    tops = [solid for solid in solids_of(board) if solid.part.top.height < height - 1e-9]
    for level in {solid.part.top.height for solid in tops}:
        feet = np.abs(corners[:, 2] - board.die.edge_radius - level) <= tolerance
        if (feet[:, None] >= board.die.is_on_face).all(axis=0).any():
            sole = shapely.MultiPoint(corners[feet, :2]).convex_hull
            bearing = (
                shapely.union_all([each.outline for each in tops if each.part.top.height == level]) & sole
            )
            yield bearing.convex_hull


def sits_on(board, position, orientation, tolerance=0.1e-3, cone=45):
    """The zones that hold one die. All the board's tops must be level."""
    die = board.die
    corners = Rotation.from_quat(orientation, scalar_first=True).apply(die.core) + position
    held = []
    for zone, flats in triangles_of(board):
        nearest = np.clip(position[:2], flats.min(axis=1), flats.max(axis=1))
        for flat in flats[(np.abs(nearest - position[:2]) <= 2 * die.radius).all(axis=1)]:
            way = shortest_way(corners, np.column_stack([flat, np.full(3, zone.height)]))
            distance = np.linalg.norm(way)
            if distance - die.edge_radius <= tolerance and way[2] >= distance * math.cos(math.radians(cone)):
                bearings = lower_bearings(board, corners, zone.height, tolerance)
                if not any(shapely.intersects_xy(bearing, *position[:2]) for bearing in bearings):
                    held.append(zone)
                break
    return held


def highest(zones):
    return max((zone.multiplier for zone in zones), default=None)
