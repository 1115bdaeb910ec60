"""What a zone that is seldom or never hit can do to mean points."""

from collections import Counter

import numpy as np

from dicesim.board import Board
from dicesim.board.zones import ZoneKey, distinct_zones
from dicesim.core.arrays import Ints
from dicesim.core.errors import quoted
from dicesim.scoring.scores import points_for
from dicesim.stats import Limits

# A zone is rare while it has fewer hits than this, and less than this share of the throws.
_FEW_HITS, _SMALL_SHARE = 10, 0.05
# It is high if its stake is more than this many times the mean of the lower zones that dice scored on.
_HIGH = 10


def points_limits(board: Board) -> Limits:
    """Of one throw. What may not have come up yet is an average face on the best zone, or on the worst.

    The mean may be near either of those, so the other may be as far from it as the two are apart.
    """
    points = np.array([_points_by_face(board, zone) for zone in (*distinct_zones(board), ZoneKey("", 0))])
    gain, loss = (float(side.clip(min=0).mean(axis=1).max()) for side in (points, -points))
    return Limits(int(points.min()), int(points.max()), unseen=gain + loss)


def rare_zone_warnings(board: Board, hits: Counter[ZoneKey], squares: float) -> list[str]:
    """Names the highest rare zone, if there is one, that leaves more doubt than all the throws' spread does.

    `hits` has every throw. `squares` is the points' sum of squared deviations.
    """
    few = min(_FEW_HITS, _SMALL_SHARE * hits.total())
    stakes = {zone: _stake(board, zone) for zone in (*distinct_zones(board), *hits)}
    for zone in sorted(distinct_zones(board), key=lambda each: -stakes[each]):
        most = int(np.abs(_points_by_face(board, zone)).max())
        if hits[zone] >= few or (hits[zone] + 1) * most**2 <= squares:
            continue
        lower = {each: count for each, count in hits.items() if 0 < stakes[each] < stakes[zone]}
        lower = lower or {ZoneKey("", 1): 1}
        usual = sum(_stake(board, each) * count for each, count in lower.items()) / sum(lower.values())
        if stakes[zone] > _HIGH * usual:
            fault = f"the rare zone {quoted(zone.name)} ({zone.scoring}) of {board.name} rules mean points"
            size = "is worth" if zone.mean_points(board.die) >= 0 else "costs"
            cause = f"it {size} a lot, and was hit fewer than {_FEW_HITS} times"
            return [f"{fault}: {cause}. The interval is wide to allow for that. More throws will narrow it."]
    return []


def _points_by_face(board: Board, zone: ZoneKey) -> Ints:
    return np.asarray(points_for(np.array(board.die.values), zone.multiplier, False, zone.bonus))


def _stake(board: Board, zone: ZoneKey) -> int:
    """How much is won or lost there, over all the faces."""
    return int(np.abs(_points_by_face(board, zone)).sum())
