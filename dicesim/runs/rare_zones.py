"""What a zone that is seldom or never hit can do to mean points."""

from collections import Counter

from dicesim.board import Board
from dicesim.board.zones import zone_keys
from dicesim.core.errors import quoted
from dicesim.scoring.points import points_for
from dicesim.stats import Limits

# A zone is rare while it has fewer hits than this, and less than this share of the throws.
_FEW_HITS, _SMALL_SHARE = 10, 0.05
# It is high if its multiplier is more than this many times the mean of the lower zones that dice scored on.
_HIGH = 10


def points_limits(board: Board) -> Limits:
    """Of one throw. What may not have come up yet is a hit on the highest zone, with an average face."""
    highest = max((multiplier for _, multiplier in zone_keys(board)), default=0)
    most = _most_points(board, highest)
    return Limits(0, most, unseen=(highest + most) / 2)


def rare_zone_warnings(board: Board, hits: Counter[tuple[str, int]], squares: float) -> list[str]:
    """Names the highest rare zone, if there is one, that leaves more doubt than all the throws' spread does.

    `hits` has every throw, by zone and multiplier. `squares` is the points' sum of squared deviations.
    """
    few = min(_FEW_HITS, _SMALL_SHARE * hits.total())
    for zone, multiplier in sorted(zone_keys(board), key=lambda key: -key[1]):
        count = hits[zone, multiplier]
        could_rule = (count + 1) * _most_points(board, multiplier) ** 2 > squares
        if count < few and could_rule and multiplier > _HIGH * _mean_multiplier_below(multiplier, hits):
            fault = f"the rare zone {quoted(zone)} (x{multiplier}) of {board.name} rules mean points"
            cause = f"it is worth a lot, and was hit fewer than {_FEW_HITS} times"
            return [f"{fault}: {cause}. The interval is wide to allow for that. More throws will narrow it."]
    return []


def _most_points(board: Board, multiplier: int) -> int:
    return points_for(len(board.die.normals), multiplier, foul=False)


def _mean_multiplier_below(limit: int, hits: Counter[tuple[str, int]]) -> float:
    lower = [(multiplier, count) for (_, multiplier), count in hits.items() if 0 < multiplier < limit]
    return sum(each * count for each, count in lower) / sum(count for _, count in lower) if lower else 1
