"""Solids as the convex hulls that Bullet needs."""

from collections.abc import Iterator

import numpy as np
import shapely

from dicesim.board import Top
from dicesim.board.outlines import convex_pieces
from dicesim.board.solids import Solid
from dicesim.core.arrays import Floats
from dicesim.core.rotations import unit
from dicesim.core.units import MM

# Solids reach this far into the table, so that the shortest way out of a thin one is never downward.
ROOT = 25 * MM
# A die rides a few microns deep, and would trip on a seam between level tops, so a seam is eased a little.
# A true rim is not, as dice would then topple off it too soon.
_EASE_DROP, _EASE_RUN = 0.015 * MM, 0.5 * MM
_FLUSH = 0.02 * MM


def prisms(solids: list[Solid], widest_seam: float) -> Iterator[tuple[Solid, Floats]]:
    """Each convex piece of each solid, as points (n, 3) whose hull it is."""
    outlines = shapely.STRtree([solid.outline for solid in solids])
    for solid in solids:
        for rim in convex_pieces(solid.outline):
            sides, top = np.stack([rim, np.roll(rim, -1, axis=0)], axis=1), solid.part.top
            outward = unit(sides[:, 1] - sides[:, 0])[:, None, ::-1] * (1, -1)  # a rim runs anticlockwise
            beyond = sides + _EASE_RUN * outward
            strips = np.hstack([sides + _FLUSH * outward, sides[:, ::-1] + widest_seam * outward])
            pairs = outlines.query(shapely.polygons(strips), "intersects").T.tolist()
            beside = [(side, solids[other].part.top) for side, other in pairs]
            feet = [side for side, other in beside if _is_foot(top, other, sides[side], beyond[side])]
            seams = [side for side, other in beside if side not in feet and _is_seam(top, other, sides[side])]
            # A ramp runs on under the floor, so that a die meets its slope and never its edge.
            buried = beyond[feet].reshape(-1, 2)
            yield solid, np.vstack([_prism(rim, sides[seams], top), np.c_[buried, top.at(buried)]])


def _is_foot(top: Top, other: Top, side: Floats, beyond: Floats) -> bool:
    """Whether `top` meets `other` all along a side, and would then pass under it."""
    rises, further = (other.at(points) - top.at(points) for points in (side, beyond))
    return bool(np.abs(rises).max() < _FLUSH and further.min() > _EASE_DROP)


def _is_seam(top: Top, other: Top, side: Floats) -> bool:
    """Whether the two are level anywhere along a side."""
    rises = other.at(side) - top.at(side)
    return bool(rises.min() < _FLUSH and rises.max() > -_FLUSH)


def _prism(rim: Floats, seams: Floats, top: Top) -> Floats:
    eased = shapely.buffer(shapely.linestrings(seams), _EASE_RUN, cap_style="square")
    plateau = shapely.get_coordinates(shapely.Polygon(rim) - shapely.union_all(eased))
    if not len(plateau):  # too narrow to ease
        plateau = rim
    layers = [(plateau, top.at(plateau)), (rim, top.at(rim) - _EASE_DROP), (rim, np.full(len(rim), -ROOT))]
    return np.vstack([np.column_stack(layer) for layer in layers])
