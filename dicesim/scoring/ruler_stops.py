"""Which zone a die is on, when all that is known is roughly where its centre is, and its face.

It may be turned any way, and may lean on a rim. So each die is also tried with the least and the greatest
reach that it could have, at each place that the ruler could have meant.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.parts import SAME_LEVEL
from dicesim.board.soles import soles_of
from dicesim.board.solids import solids_of
from dicesim.board.zones import ZoneKey, zones_of
from dicesim.core.arrays import Floats, Ints
from dicesim.core.errors import InputError
from dicesim.scoring.scores import face_values, points_for

NO_ZONE = ZoneKey("", 0)
_AROUND = np.array([(math.cos(turn), math.sin(turn)) for turn in np.arange(8) * math.tau / 8])


class Call(NamedTuple):
    zone: ZoneKey  # the likeliest
    others: tuple[ZoneKey, ...]  # that it could be on instead


def heights_under(board: Board, places: Floats) -> Floats:
    """Of the highest top at each of `places` (n, 2). It is 0 beside the table."""
    if not board.is_all_prisms:
        problem = f"{board.name} has a mesh or a raised part, so x and y do not tell where a die lies"
        raise InputError(f"{problem}. Give whole poses, with z_mm and qw, qx, qy, qz.")
    solids, heights = solids_of(board), np.zeros(len(places))
    nearby = shapely.STRtree([each.outline for each in solids])
    under, found = nearby.query(shapely.points(places), "intersects")
    tops = np.array([solid.part.top for solid in solids])[found]
    np.maximum.at(heights, under, tops[:, 0] + np.sum(tops[:, 1:] * places[under], axis=1))
    return heights


def call_zones(board: Board, stops: Floats, faces: Ints, error: float) -> list[Call]:
    """For each of `stops` (n, 2), which may be out by `error`."""
    values, soles = face_values(board, faces), soles_of(board.die)
    least, greatest = min(sole.inner for sole in soles), max(sole.outer for sole in soles)
    likeliest = _best_zones(board, stops, values, (least + greatest) / 2, leans=False)
    possible = [
        _best_zones(board, stops + error * offset, values, reach, leans)
        for offset in (np.zeros(2), *_AROUND)
        for reach, leans in ((least, False), (greatest, True))
    ]
    return [
        Call(zone, tuple(dict.fromkeys(other for other in others if other != zone)))
        for zone, *others in zip(likeliest, *possible, strict=True)
    ]


def _best_zones(board: Board, centres: Floats, values: Ints, reach: float, leans: bool) -> list[ZoneKey]:
    """Of those within `reach` of each centre, and not below what it is over."""
    zones, die, best = zones_of(board), board.die, [NO_ZONE] * len(centres)
    points, floors = shapely.points(centres), heights_under(board, centres)
    near = shapely.STRtree([zone.outline for zone in zones]).query(points, "dwithin", die.radius)
    merits: dict[int, tuple[int, int, float]] = {}
    for row, zone in ((row, zones[index]) for row, index in near.T.tolist()):
        rise, distance = zone.top.at(centres[[row]])[0] - floors[row], zone.outline.distance(points[row])
        # A die that leans on a step touches it further out than its sole reaches.
        is_held = distance <= reach + leans * min(max(rise, 0), die.radius - reach)
        merit = points_for(int(values[row]), zone.multiplier, False, zone.bonus), zone.multiplier, -distance
        if is_held and -SAME_LEVEL < rise < die.inradius and merit > merits.get(row, (-math.inf,)):
            merits[row], best[row] = merit, zone.key
    return best
