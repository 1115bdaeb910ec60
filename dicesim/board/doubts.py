"""Things that a board file may say, but that its author is unlikely to mean."""

from collections.abc import Iterator

from dicesim.board.model import Board
from dicesim.board.zones import zones_of
from dicesim.core.errors import quoted


def doubts(board: Board) -> Iterator[str]:
    showing = {board.parts[zone.part].name for zone in zones_of(board)}
    for name in dict.fromkeys(
        p.name for p in board.parts if p.multiplier is not None and p.name not in showing
    ):
        yield f"part {quoted(name)} is wholly covered, so it can never score. Did you leave out its `on`?"
    table = board.table.outline.buffer(1e-9)
    if over := next((part for part in board.parts if not table.covers(part.outline)), None):
        yield f"part {quoted(over.name)} is over the table's edge. Check the units, or enlarge [table]."
