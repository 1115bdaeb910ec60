"""Which solids of a board hold which, where some are raised, and so the order in which they are built."""

from collections.abc import Sequence

import shapely

from dicesim.fabrication.kit.cuts import CLOSE_ENOUGH, Stock
from dicesim.fabrication.kit.walls_and_ramps import wall_runs
from dicesim.fabrication.pieces import Piece


def joints_of(solids: Sequence[Piece], stock: Stock) -> dict[Piece, list[Piece]]:
    """Each, in the order of assembly, with the earlier ones that it touches. They come from the bottom up.

    A raised piece waits for something to hold it. A raised wall comes late, as it may close a tower.
    """
    nearby, order = shapely.STRtree([each.outline for each in solids]), dict[Piece, list[Piece]]()
    near = {each: sorted(nearby.query(each.outline, "dwithin", CLOSE_ENOUGH)) for each in solids}
    touching = {each: [solids[at] for at in near[each] if _touch(each, solids[at])] for each in solids}

    def lateness(piece: Piece) -> tuple[bool, bool]:
        part = piece.part
        return part.is_raised, part.is_raised and part.is_level and bool(wall_runs(piece, stock))

    def is_held(piece: Piece) -> bool:
        if piece.on or not piece.part.is_raised:
            return piece.on is None or piece.on in order
        return any(each in order for each in touching[piece])

    waiting = sorted(solids, key=lateness)
    while waiting:
        piece = next(filter(is_held, waiting), None) or min(waiting, key=lambda each: each.part.base)
        waiting.remove(piece)
        order[piece] = [each for each in touching[piece] if each in order]
    return order


def _touch(one: Piece, other: Piece) -> bool:
    """A mesh is taken to fill its outline, up to its highest point."""
    if not (shared := one.outline.buffer(2 * CLOSE_ENOUGH) & other.outline):
        return False
    top = min(each.part.top.highest_in(shared) for each in (one, other))
    return top > max(one.part.base, other.part.base) - CLOSE_ENOUGH
