"""All that is in a kit, whichever kind of file it goes into."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dicesim.board import Board
from dicesim.core.errors import DicesimWarning
from dicesim.core.units import MM, length_text
from dicesim.fabrication.kit.cuts import PAPER, Cut
from dicesim.fabrication.kit.cutting import CutBoard, cut_board, diameter_of
from dicesim.fabrication.kit.marks import Marks, marks_of, marks_on
from dicesim.fabrication.kit.sharing import KitPiece, kit_pieces
from dicesim.fabrication.kit.steps import Step, steps_of
from dicesim.fabrication.kit.stock import Stock

_MOST_DOUBTS = 4


class RuleSheet(NamedTuple):
    """A game's rules in words. The game's own folder writes them."""

    needs: str  # besides the kit
    sections: Sequence[tuple[str, str]]  # each with its heading
    zones: Sequence[
        Sequence[tuple[str, str]]
    ]  # for each board of the kit, each zone's name and what it scores


@dataclass(frozen=True)
class Kit:
    name: str
    boards: Sequence[CutBoard]
    pieces: Sequence[KitPiece]
    labels: dict[Cut, str]
    marks: dict[KitPiece, Marks]
    steps: Sequence[Sequence[Step]]  # for each board
    doubts: Sequence[str]  # about parts that the stock cannot make

    @property
    def to_cut(self) -> list[KitPiece]:
        return [piece for piece in self.pieces if piece.cut.form != "dowel"]

    def title_of(self, board: int) -> str:
        name = self.boards[board].board.name
        return f"Board {board + 1}, {name}" if len(self.boards) > 1 else name


def kit_of(name: str, boards: Sequence[Board], thickness: float | None) -> Kit:
    stock = Stock.of(thickness, boards)
    cut = [cut_board(board, stock) for board in boards]
    pieces = kit_pieces(cut)
    labels = {use.cut: piece.label for piece in pieces for use in piece.uses}
    doubts = list(dict.fromkeys(doubt for each in cut for doubt in each.doubts.values()))
    if doubts:
        if len(doubts) > _MOST_DOUBTS:
            doubts[_MOST_DOUBTS:] = [f"and so on for {len(doubts) - _MOST_DOUBTS} more"]
        fix = "That changes how dice bounce. Give another stock, or change the board to suit it."
        warning = f"{name}: in layers of {length_text(stock.thickness)}, {'; '.join(doubts)}. {fix}"
        warnings.warn(warning, DicesimWarning, stacklevel=3)
    marks, steps = marks_of(labels), [steps_of(each, labels, len(cut) > 1) for each in cut]
    return Kit(name, cut, pieces, labels, {each: marks_on(each, marks) for each in pieces}, steps, doubts)


def material_text(piece: KitPiece) -> str:
    cut = piece.cut
    if cut.form == "dowel":
        return f"{length_text(diameter_of(cut.shape))} dowel"
    if cut.thickness:
        return f"{length_text(cut.thickness)} {cut.material}"
    return cut.material if cut.material == PAPER else f"thin {cut.material}"


def size_text(piece: KitPiece) -> str:
    """In millimetres."""
    if piece.cut.form == "dowel":
        return f"{round(piece.cut.thickness / MM, 1):g} long"
    width, depth = (round(side / MM, 1) for side in piece.shape.bounds[2:])
    is_round = (
        abs(width - depth) < 0.2
        and abs(piece.shape.convex_hull.area / piece.shape.envelope.area - 0.78) < 0.02
    )
    return f"{width:g} across" if is_round else f"{width:g} \u00d7 {depth:g}"
