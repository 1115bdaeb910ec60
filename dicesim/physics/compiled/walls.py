"""Which stretches of the solids' rims are walls. A flush or buried one is not, so nothing trips on it."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from dicesim.board.outlines import Rims, prepared_copies
from dicesim.board.parts import SAME_LEVEL
from dicesim.core.arrays import Bools, Floats
from dicesim.core.units import MM

# What lies beyond a rim is judged this far out, so a narrower crack counts as a seam.
_OUTSIDE = 0.005 * MM


def find_walls(rims: Rims, outlines: NDArray[Any], tops: Floats) -> tuple[Rims, Bools, Floats]:
    """The rims cut wherever their neighbours change, which are walls (n,), and the way down each (n, 3)."""
    rims = _cut(rims)
    outward = rims.outward
    outside = rims.at(0.5) + _OUTSIDE * outward
    outlines = prepared_copies(outlines)
    rim, neighbour = shapely.STRtree(outlines).query(shapely.points(outside))
    is_there = shapely.intersects_xy(outlines[neighbour], outside[rim]) & (neighbour != rims.outline[rim])
    rim, neighbour = rim[is_there], neighbour[is_there]

    def rises(offset: float) -> Floats:
        """(2, pairs): how far the neighbour's top is above the solid's own plane, at each end."""
        ends = np.stack([rims.start[rim], rims.end[rim]]) + offset * outward[rim]
        difference = tops[neighbour] - tops[rims.outline[rim]]
        heights: Floats = difference[:, 0] + np.sum(difference[:, 1:] * ends, axis=2)
        return heights

    is_wall = np.ones(len(rims), dtype=bool)
    is_wall[rim[(rises(_OUTSIDE) > -SAME_LEVEL).all(axis=0)]] = False
    # Where a slope falls away from the very rim, as at the head of a ramp, that is the way down.
    down, is_crest = np.tile((0.0, 0.0, -1.0), (len(rims), 1)), (np.abs(rises(0)) < SAME_LEVEL).all(axis=0)
    rim, slopes = rim[is_crest], tops[neighbour[is_crest], 1:]
    down[rim] = np.column_stack([outward[rim], np.sum(slopes * outward[rim], axis=1)])
    return rims, is_wall, down


def _cut(rims: Rims) -> Rims:
    shift = _OUTSIDE * rims.outward
    lines = shapely.linestrings(np.stack([rims.start, rims.end], axis=1))
    beside = shapely.linestrings(np.stack([rims.start + shift, rims.end + shift], axis=1))
    rim, other = shapely.STRtree(lines).query(beside, "intersects")
    along, across = (rims.end - rims.start)[rim], rims.outward[other]
    with np.errstate(divide="ignore", invalid="ignore"):  # parallel lines cut nowhere
        shares = np.sum((rims.start[other] - (rims.start + shift)[rim]) * across, axis=1)
        shares /= np.sum(along * across, axis=1)
        is_cut = np.minimum(shares, 1 - shares) * np.linalg.norm(along, axis=1) > 2 * _OUTSIDE
    rim = np.concatenate([np.arange(len(rims)), rim[is_cut]])
    shares = np.concatenate([np.zeros(len(rims)), shares[is_cut]])
    order = np.lexsort((shares, rim))
    rim, starts = rim[order], rims.take(rim[order]).at(shares[order])
    # Two solids that meet cut a third at one place.
    is_apart = np.linalg.norm(np.diff(starts, axis=0), axis=1) > _OUTSIDE
    is_new = np.append(True, (np.diff(rim) > 0) | is_apart)
    pieces = Rims(starts, starts, rims.outline[rim], rims.ring[rim]).take(is_new)
    return Rims(pieces.start, pieces.start[pieces.following], pieces.outline, pieces.ring)
