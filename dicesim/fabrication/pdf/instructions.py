"""The first pages of a kit: what it makes, the list of its pieces, and the numbered steps."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core.units import MM
from dicesim.fabrication.kit.contents import Kit, material_text, size_text
from dicesim.fabrication.kit.drawing import HAIRLINE, WHITE
from dicesim.fabrication.kit.sharing import KitPiece
from dicesim.fabrication.kit.steps import Step
from dicesim.fabrication.pdf.pen import GREY, LEADING, POINT, PdfPen, fitted, wrapped
from dicesim.fabrication.pdf.views import Box, draw_view
from dicesim.fabrication.right_to_left import set_apart

INSET = 6 * MM  # text keeps further from the edge than pieces do
TITLE, HEADING, TEXT = 22 * POINT, 12 * POINT, 9.5 * POINT
_RULE = (0.85, 0.86, 0.88)
_ROW = 5.6 * MM
_LEAST_PICTURE = 55 * MM
_STEPS_ON_A_PAGE = 6

# It draws one page.
Drawer = Callable[[], None]


def draw_title(pen: PdfPen, title: str, size: float = TITLE) -> float:
    """Gives the y under it."""
    pen.text(INSET, -4 * MM - size, size, fitted(title, size, pen.width - 2 * INSET, True), is_bold=True)
    return -8 * MM - size


class PieceList:
    """Its pages can be counted before those of the pieces are numbered."""

    def __init__(self, pen: PdfPen, kit: Kit, needs: str) -> None:
        self._pen, self._kit, self._advice = pen, kit, list(_advice(kit, needs))
        lines = sum(len(wrapped(each, TEXT, pen.width - 2 * INSET)) + 0.5 for each in self._advice)
        self._words_height = lines * LEADING * TEXT + 42 * MM  # with the title and two headings
        first = max(0, int((pen.height - self._words_height - _LEAST_PICTURE) / _ROW) - 1)
        later = int((pen.height - 20 * MM) / _ROW) - 1
        # A list that needs a second page moves there whole, or that page would be nearly blank.
        count, pieces = math.ceil(len(kit.pieces) / later), list(kit.pieces)
        runs = [[pieces[index] for index in each] for each in np.array_split(np.arange(len(pieces)), count)]
        self._runs = [pieces] if len(pieces) <= first else [[], *runs]

    def __len__(self) -> int:
        return len(self._runs)

    def pages(self, numbers: Mapping[KitPiece, Sequence[int]]) -> list[Drawer]:
        first, *others = self._runs
        return [
            partial(self._first_page, first, numbers),
            *(partial(self._later_page, each, numbers) for each in others),
        ]

    def _first_page(self, pieces: Sequence[KitPiece], numbers: Mapping[KitPiece, Sequence[int]]) -> None:
        pen, kit, y = self._pen, self._kit, draw_title(self._pen, set_apart(self._kit.name))
        height = min(
            pen.height - self._words_height - _ROW * (len(pieces) + 1),
            (130 if len(kit.boards) == 1 else 70) * MM,
        )
        columns = min(len(kit.boards), 3) if len(kit.boards) != 4 else 2
        for number, box in enumerate(
            boxes((INSET, y - height, pen.width - INSET, y), len(kit.boards), columns)
        ):
            left, near, right, far = box
            cuts, has_name = kit.boards[number].own_cuts, len(kit.boards) > 1
            draw_view(pen, (left, near + 6 * MM * has_name, right, far), cuts, [], {})
            if has_name:
                name = fitted(set_apart(kit.title_of(number)), TEXT, right - left)
                pen.text((left + right) / 2, near + 1 * MM, TEXT, name, align="middle")
        y = self._heading("Before you start", y - height)
        for paragraph in self._advice:
            y = pen.paragraph(INSET, y, TEXT, pen.width - 2 * INSET, paragraph) - 0.5 * LEADING * TEXT
        if pieces:
            self._table(self._heading("List of parts", y), pieces, numbers)

    def _later_page(self, pieces: Sequence[KitPiece], numbers: Mapping[KitPiece, Sequence[int]]) -> None:
        self._table(self._heading("List of parts", 0), pieces, numbers)

    def _heading(self, text: str, y: float) -> float:
        self._pen.text(INSET, y - 8 * MM, HEADING, text, is_bold=True)
        return y - 11 * MM

    def _table(self, y: float, pieces: Sequence[KitPiece], numbers: Mapping[KitPiece, Sequence[int]]) -> None:
        pen, has_boards = self._pen, len(self._kit.boards) > 1
        header = ("", "Piece", "Cut", "From", "Size, mm", "Pages", "Boards" * has_boards)
        shares = np.array([5, 28, 6, 17, 17, 14, 11 * has_boards])
        edges = INSET + np.cumsum([0, *shares]) / shares.sum() * (pen.width - 2 * INSET)
        rows = [
            (
                piece.label,
                set_apart(piece.name),
                str(piece.count),
                material_text(piece),
                size_text(piece),
                _numbers_text(numbers.get(piece, ())),
                _numbers_text([use.board + 1 for use in piece.uses]) * has_boards,
            )
            for piece in pieces
        ]
        for row in (header, *rows):
            y -= _ROW
            for column, (cell, left, right) in enumerate(zip(row, edges, edges[1:], strict=False)):
                is_bold = row is header or not column
                if cell:
                    pen.text(
                        left,
                        y + 1.7 * MM,
                        9 * POINT,
                        fitted(cell, 9 * POINT, right - left - MM, is_bold),
                        is_bold=is_bold,
                    )
            pen.stroke(shapely.LineString([(edges[0], y), (edges[-1], y)]), 2 * HAIRLINE, _RULE)


def _numbers_text(numbers: Sequence[int]) -> str:
    ordered = sorted(set(numbers))
    if len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1:
        return f"{ordered[0]} to {ordered[-1]}"
    return ", ".join(map(str, ordered))


def _advice(kit: Kit, needs: str) -> Iterator[str]:
    felt = "thin felt, " * any(cut.needs_felt for board in kit.boards for cut in board.cuts)
    yield f"You need the materials in the list, {felt}a craft knife, a steel ruler, glue and tape. {needs}"
    yield (
        "Print at actual size, on one side, and check the 100 mm bar under the pieces. A large piece is in "
        "tiles, each with its caption at the top. Trim a tile's top and left sides, and lay it over the "
        "last, up to the dotted line. Glue each print to its material, and cut on the solid line. If the "
        "list asks for more of a piece than are printed, cut the rest plain, with the first as a pattern."
    )
    if len(kit.boards) > 1:
        yield (
            "The boards share pieces, so fix those with removable tape. Small corner marks show where "
            "pieces go, each with the number of its board."
        )
    if any(marks.dashed for marks in kit.marks.values()):
        yield "Dashed lines mark where other pieces go, each with its letter and any number of layers."
    if any(piece.cut.material not in ("card", "paper", "dowel") and piece.face for piece in kit.pieces):
        yield "Dice must land on felt or wood itself, so use that print as a pattern, and copy its markings."
    if kit.doubts:
        yield f"This card cannot make every part exactly: {'; '.join(kit.doubts)}."


def boxes(whole: Box, count: int, columns: int, gap: float = 5 * MM) -> list[Box]:
    """In rows from the top left."""
    left, near, right, far = whole
    columns = max(1, min(columns, count))
    width, height = (right - left + gap) / columns, (far - near + gap) / math.ceil(count / columns)
    corners = ((left + index % columns * width, far - index // columns * height) for index in range(count))
    return [(x, y - height + gap, x + width - gap, y) for x, y in corners]


class _Panel(NamedTuple):
    board: int
    number: int
    step: Step


def step_pages(pen: PdfPen, kit: Kit) -> list[Drawer]:
    """Each board's steps are spread evenly over as few pages as hold them."""
    pages: list[Drawer] = []
    for board, steps in enumerate(kit.steps):
        panels = [_Panel(board, number, step) for number, step in enumerate(steps, start=1)]
        most = _STEPS_ON_A_PAGE + 2 * (len(panels) % _STEPS_ON_A_PAGE in (1, 2))
        for each in np.array_split(np.arange(len(panels)), math.ceil(len(panels) / most)):
            pages.append(partial(_draw_steps, pen, kit, [panels[index] for index in each]))
    return pages


def _draw_steps(pen: PdfPen, kit: Kit, panels: Sequence[_Panel]) -> None:
    top = draw_title(pen, f"Assembly: {set_apart(kit.title_of(panels[0].board))}", 16 * POINT)
    places = boxes((INSET, -pen.height, pen.width - INSET, top), len(panels), 1 if len(panels) <= 3 else 2)
    for (board, number, step), (left, near, right, far) in zip(panels, places, strict=True):
        pen.stroke(shapely.box(left, near, right, far), 2 * HAIRLINE, _RULE)
        pen.fill(shapely.box(left, far - 8 * MM, left + 8 * MM, far), GREY)
        pen.text(left + 4 * MM, far - 5.6 * MM, HEADING, str(number), WHITE, "middle", is_bold=True)
        title = fitted(step.title, 10.5 * POINT, right - left - 13 * MM, is_bold=True)
        pen.text(left + 11 * MM, far - 5.4 * MM, 10.5 * POINT, title, is_bold=True)
        size, width = 8.5 * POINT, right - left - 6 * MM
        words_top = near + 2 * MM + len(wrapped(step.words, size, width)) * LEADING * size
        pen.paragraph(left + 3 * MM, words_top, size, width, step.words)
        earlier = (cut for each in kit.steps[board][: number - 1] for cut in each.cuts)
        built = [cut for cut in earlier if cut.of not in kit.boards[board].setting_out]
        box = left + 2 * MM, words_top + 1 * MM, right - 2 * MM, far - 8 * MM
        draw_view(pen, box, built, step.cuts, kit.labels)
