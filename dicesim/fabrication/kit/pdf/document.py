"""A whole kit as one PDF: the list of parts, the steps, the rules, the pieces, and any stickers."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from reportlab.lib import pagesizes

from dicesim.core import defaults
from dicesim.core.errors import InputError, quoted, warn
from dicesim.core.units import MM
from dicesim.fabrication.kit.contents import Kit, KitPiece, RuleSheet, material_text, size_text
from dicesim.fabrication.kit.cuts import Face
from dicesim.fabrication.kit.drawing import HAIRLINE, WHITE, paint_face
from dicesim.fabrication.kit.pdf.pen import FOOT, GREY, LEADING, POINT, PdfPen, fitted, width_of, wrapped
from dicesim.fabrication.kit.pdf.piece_pages import (
    StickerPage,
    draw_pieces,
    draw_scale_bar,
    draw_stickers,
    pages_of,
    sticker_pages,
)
from dicesim.fabrication.kit.pdf.views import Box, draw_mesh, draw_view
from dicesim.fabrication.kit.setting_out import arrow_on
from dicesim.fabrication.mesh_pictures import picture_from_above
from dicesim.fabrication.pieces import drawing_order, launch_piece, overheads_of, zones_laid_out
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.transforms import matrix, rotation, translation
from dicesim.fabrication.words import shape_text
from dicesim.model import LaunchZone, palette
from dicesim.model.outlines import label_spot, rect, tidy
from dicesim.model.zones import zones_of

PAPERS = {name: getattr(pagesizes, name.upper()) for name in defaults.PAPERS}

_INSET = 6 * MM  # text keeps further from the edge than pieces do
TITLE, HEADING, TEXT = 22 * POINT, 12 * POINT, 9.5 * POINT
_RULE = (0.85, 0.86, 0.88)
_ROW = 5.6 * MM
_LEAST_PICTURE = 55 * MM
_STEPS_ON_A_PAGE = 6
# Of the rules: the column for headings, the sizes of type to try, and the height that the plans need.
_HEADINGS = 32 * MM
_SIZES = (10.5, 10, 9.5, 9, 8.5, 8)
_LEAST_FOR_BOARDS = 85 * MM
_UNDER_A_TITLE = 8 * MM  # from the top of the page, besides the title's own size
_ABOVE_STICKERS = 32 * MM

# It draws one page.
_Drawer = Callable[[], None]
_RuleLine = tuple[float, str, str]  # the y of its top, its heading, and its words


def write_pdf(path: Path, kit: Kit, rules: RuleSheet | None, paper: tuple[float, float]) -> None:
    pen = PdfPen(path, paper, kit.name)
    try:
        sheets = pages_of(kit.to_cut, (pen.width, pen.height))
    except InputError as error:
        raise InputError(f"{kit.name}: {error}") from None
    listing = _PieceList(pen, kit, rules.needs if rules else "")
    middle = _step_pages(pen, kit) + (_rule_pages(pen, kit, rules) if rules else [])
    numbers = defaultdict[KitPiece, list[int]](list)
    for number, tiles in enumerate(sheets, start=len(listing) + len(middle) + 1):
        for tile, _ in tiles:
            numbers[tile.piece].append(number)
    pages = listing.pages(numbers) + middle
    pages += [partial(draw_pieces, pen, kit, tiles) for tiles in sheets]
    room = pen.width - 2 * _INSET, pen.height - _ABOVE_STICKERS
    stickers = sticker_pages([each.board for each in kit.boards], room)
    pages += [partial(_draw_stickers, pen, page) for page in stickers]
    for draw in pages:
        with pen.page() as number:
            draw()
            foot = f"{fitted(set_apart(kit.name), 7.5 * POINT, 45 * MM)}, page {number} of {len(pages)}"
            pen.text(pen.width, -pen.height - FOOT + 1 * MM, 7.5 * POINT, foot, GREY, "end")
    pen.save()
    if pen.lacking:
        lacking = quoted("".join(sorted(pen.lacking)))
        warning = f"the PDF's font has no {lacking}, which will be boxes. An .svg uses your own fonts."
        warn(warning)


def _draw_title(pen: PdfPen, title: str, size: float = TITLE) -> float:
    """Gives the y under it."""
    pen.text(_INSET, -4 * MM - size, size, fitted(title, size, pen.width - 2 * _INSET, True), is_bold=True)
    return -_UNDER_A_TITLE - size


def _draw_stickers(pen: PdfPen, page: StickerPage) -> None:
    die, count = page.die, "one die" if page.dice == 1 else f"{page.dice} dice"
    top = _draw_title(pen, f"Stickers: {set_apart(die.name)}", 16 * POINT)
    face = "has that number"
    if die.reads_down:
        face = "is down when the die reads that number, turned so that like symbols meet"
    words = (
        f"For {count} with {shape_text(die)}. Print at actual size on adhesive paper, as often as you need. "
        f"Each sticker has a number above it, and goes on the face that {face}."
    )
    pen.paragraph(_INSET, top, TEXT, pen.width - 2 * _INSET, words)
    with pen.transformed(translation(_INSET, -_ABOVE_STICKERS)):
        draw_stickers(pen, page)
    draw_scale_bar(pen)


class _PieceList:
    """Its pages can be counted before those of the pieces are numbered."""

    def __init__(self, pen: PdfPen, kit: Kit, needs: str) -> None:
        self._pen, self._kit, self._advice = pen, kit, list(_advice(kit, needs))
        lines = sum(len(wrapped(each, TEXT, pen.width - 2 * _INSET)) + 0.5 for each in self._advice)
        self._words_height = lines * LEADING * TEXT + 42 * MM  # with the title and two headings
        first = max(0, int((pen.height - self._words_height - _LEAST_PICTURE) / _ROW) - 1)
        later = int((pen.height - 20 * MM) / _ROW) - 1
        # A list that needs a second page moves there whole, or that page would be nearly blank.
        count, pieces = math.ceil(len(kit.pieces) / later), list(kit.pieces)
        runs = [[pieces[index] for index in each] for each in np.array_split(np.arange(len(pieces)), count)]
        self._runs = [pieces] if len(pieces) <= first else [[], *runs]

    def __len__(self) -> int:
        return len(self._runs)

    def pages(self, numbers: Mapping[KitPiece, Sequence[int]]) -> list[_Drawer]:
        first, *others = self._runs
        later = (partial(self._table, 0, each, numbers) for each in others)
        return [partial(self._first_page, first, numbers), *later]

    def _first_page(self, pieces: Sequence[KitPiece], numbers: Mapping[KitPiece, Sequence[int]]) -> None:
        pen, kit, y = self._pen, self._kit, _draw_title(self._pen, set_apart(self._kit.name))
        room = pen.height - self._words_height - _ROW * (len(pieces) + 1)
        height = min(room, (130 if len(kit.boards) == 1 else 70) * MM)
        columns = min(len(kit.boards), 3) if len(kit.boards) != 4 else 2
        places = _boxes((_INSET, y - height, pen.width - _INSET, y), len(kit.boards), columns)
        for number, (left, near, right, far) in enumerate(places):
            cuts, has_name = kit.boards[number].own_cuts, len(kit.boards) > 1
            box = left, near + 6 * MM * has_name, right, far
            draw_view(pen, box, cuts, [], {}, kit.boards[number].board.is_all_prisms)
            if has_name:
                name = fitted(set_apart(kit.title_of(number)), TEXT, right - left)
                pen.text((left + right) / 2, near + 1 * MM, TEXT, name, align="middle")
        y = self._heading("Before you start", y - height)
        for paragraph in self._advice:
            y = pen.paragraph(_INSET, y, TEXT, pen.width - 2 * _INSET, paragraph) - 0.5 * LEADING * TEXT
        if pieces:
            self._table(y, pieces, numbers)

    def _heading(self, text: str, y: float) -> float:
        self._pen.text(_INSET, y - 8 * MM, HEADING, text, is_bold=True)
        return y - 11 * MM

    def _table(self, y: float, pieces: Sequence[KitPiece], numbers: Mapping[KitPiece, Sequence[int]]) -> None:
        pen, has_boards, y = self._pen, len(self._kit.boards) > 1, self._heading("List of parts", y)
        header = ("", "Piece", "Cut", "From", "Size, mm", "Pages", "Boards" * has_boards)
        shares = np.array([5, 28, 6, 17, 17, 14, 11 * has_boards])
        edges = _INSET + np.cumsum([0, *shares]) / shares.sum() * (pen.width - 2 * _INSET)
        rows = [
            (
                piece.label,
                set_apart(piece.name),
                str(piece.count),
                material_text(piece),
                size_text(piece),
                "3D print" if piece.cut.form == "mesh" else _numbers_text(numbers.get(piece, ())),
                _numbers_text([use.board + 1 for use in piece.uses]) * has_boards,
            )
            for piece in pieces
        ]
        for row in (header, *rows):
            y -= _ROW
            for column, (cell, left, right) in enumerate(zip(row, edges, edges[1:], strict=False)):
                is_bold = row is header or not column
                if cell:
                    text = fitted(cell, 9 * POINT, right - left - MM, is_bold)
                    pen.text(left, y + 1.7 * MM, 9 * POINT, text, is_bold=is_bold)
            pen.stroke(shapely.LineString([(edges[0], y), (edges[-1], y)]), 2 * HAIRLINE, _RULE)


def _numbers_text(numbers: Sequence[int]) -> str:
    ordered = sorted(set(numbers))
    if len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1:
        return f"{ordered[0]} to {ordered[-1]}"
    return ", ".join(map(str, ordered))


def _advice(kit: Kit, needs: str) -> Iterator[str]:
    felt = "thin felt, " * any(cut.needs_felt for board in kit.boards for cut in board.cuts)
    yield f"You need the materials in the list, {felt}a craft knife, a steel ruler, glue and tape. {needs}"
    yield from kit.to_print
    yield from kit.dice
    if kit.has_stickers:
        yield "Stickers for the symbols are at the end."
    yield (
        "Print at actual size, on one side, and check the 100 mm bar under the pieces. A large piece is in "
        "tiles. Hold each with its caption at the top, trim its top and left sides, and lay it over the "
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


def _boxes(whole: Box, count: int, columns: int, gap: float = 5 * MM) -> list[Box]:
    """In rows from the top left."""
    left, near, right, far = whole
    columns = max(1, min(columns, count))
    width, height = (right - left + gap) / columns, (far - near + gap) / math.ceil(count / columns)
    corners = ((left + index % columns * width, far - index // columns * height) for index in range(count))
    return [(x, y - height + gap, x + width - gap, y) for x, y in corners]


def _step_pages(pen: PdfPen, kit: Kit) -> list[_Drawer]:
    """Each board's steps are spread evenly over as few pages as hold them."""
    pages: list[_Drawer] = []
    for board, steps in enumerate(kit.steps):
        most = _STEPS_ON_A_PAGE + 2 * (len(steps) % _STEPS_ON_A_PAGE in (1, 2))
        for indices in np.array_split(np.arange(len(steps)), math.ceil(len(steps) / most)):
            pages.append(partial(_draw_steps, pen, kit, board, indices.tolist()))
    return pages


def _draw_steps(pen: PdfPen, kit: Kit, board: int, indices: Sequence[int]) -> None:
    top = _draw_title(pen, f"Assembly: {set_apart(kit.title_of(board))}", 16 * POINT)
    whole = _INSET, -pen.height, pen.width - _INSET, top
    places = _boxes(whole, len(indices), 1 if len(indices) <= 3 else 2)
    for index, (left, near, right, far) in zip(indices, places, strict=True):
        step = kit.steps[board][index]
        pen.stroke(shapely.box(left, near, right, far), 2 * HAIRLINE, _RULE)
        pen.fill(shapely.box(left, far - 8 * MM, left + 8 * MM, far), GREY)
        pen.text(left + 4 * MM, far - 5.6 * MM, HEADING, str(index + 1), WHITE, "middle", is_bold=True)
        title = fitted(step.title, 10.5 * POINT, right - left - 13 * MM, is_bold=True)
        pen.text(left + 11 * MM, far - 5.4 * MM, 10.5 * POINT, title, is_bold=True)
        size, width = 8.5 * POINT, right - left - 6 * MM
        words_top = near + 2 * MM + len(wrapped(step.words, size, width)) * LEADING * size
        pen.paragraph(left + 3 * MM, words_top, size, width, step.words)
        earlier = (cut for each in kit.steps[board][:index] for cut in each.cuts)
        built = [cut for cut in earlier if cut.of not in kit.boards[board].setting_out.tools]
        box = left + 2 * MM, words_top + 1 * MM, right - 2 * MM, far - 8 * MM
        draw_view(pen, box, built, step.cuts, kit.labels, kit.boards[board].board.is_all_prisms)


def _rule_pages(pen: PdfPen, kit: Kit, rules: RuleSheet) -> list[_Drawer]:
    """The type shrinks if that keeps the rules and the plans of the boards on one page."""
    layouts = {size * POINT: _rule_lines(pen, rules, size * POINT) for size in _SIZES}
    size = next((size for size, (pages, _) in layouts.items() if len(pages) == 1), max(layouts))
    pages, end = layouts[size]
    title = f"{set_apart(kit.name)}{'' if kit.name.endswith('!') else ':'} Rules"

    def draw(index: int) -> None:
        _draw_title(pen, title + ", continued" * bool(index))
        for top, heading, words in pages[index]:
            if heading:
                pen.text(_INSET, top - size, size, heading, is_bold=True)
            if words:
                pen.text(_INSET + _HEADINGS, top - size, size, words)
        if index == len(pages) - 1:
            count, whole = len(kit.boards), (_INSET, -pen.height, pen.width - _INSET, end - 3 * MM)
            for number, box in enumerate(_boxes(whole, count, count if count <= 4 else math.ceil(count / 2))):
                _draw_board(pen, kit, rules, number, box)

    return [partial(draw, index) for index in range(len(pages))]


def _rule_lines(pen: PdfPen, rules: RuleSheet, size: float) -> tuple[list[list[_RuleLine]], float]:
    """Those of each page, and the y on the last from which the plans have their room."""
    width, y = pen.width - 2 * _INSET, (top := -_UNDER_A_TITLE - TITLE)
    pages: list[list[_RuleLine]] = [[]]
    for heading, text in rules.sections:
        lines = [("", each) for each in wrapped(text, size, width - _HEADINGS, keeps_all=True)]
        if width_of(f"{heading} ", size, is_bold=True) <= _HEADINGS:
            lines[0] = heading, lines[0][1]
        else:  # it goes above its paragraph
            lines[:0] = [(each, "") for each in wrapped(heading, size, width, is_bold=True, keeps_all=True)]
        for own_heading, words in lines:
            # A heading is never the last line of a page.
            if y - LEADING * size * (1 if words else 2) < -pen.height:
                pages.append([])
                y = top
            pages[-1].append((y, own_heading, words))
            y -= LEADING * size
        y -= 0.6 * LEADING * size
    return (pages, y) if pen.height + y >= _LEAST_FOR_BOARDS else ([*pages, []], top)


def _draw_board(pen: PdfPen, kit: Kit, rules: RuleSheet, number: int, box: Box) -> None:
    """Its zones are beside its plan if there is room, and otherwise under it."""
    left, near, right, far = box
    size, zones = (10 if len(kit.boards) == 1 else 8.5) * POINT, list(rules.zones[number])
    title = fitted(set_apart(kit.title_of(number)), size, right - left, is_bold=True)
    pen.text(left, far - size, size, title, is_bold=True)
    far -= 2 * LEADING * size
    is_beside = right - left > 1.2 * (far - near)
    most = max(1, int((far - near) * (1 if is_beside else 0.5) / (LEADING * size)))
    if len(zones) > most:
        zones[most - 1 :] = [(f"and {len(zones) - most + 1} more", "as marked")]
    if is_beside:
        x = _draw_plan(pen, kit, number, (left, near, left + 0.6 * (right - left), far))[2] + 8 * MM
        y, right = far, min(right, x + 75 * MM)
    else:
        lines = max(min(len(each), most) for each in rules.zones)
        above = left, near + (lines + 1) * LEADING * size, right, far
        x, y = left, _draw_plan(pen, kit, number, above)[1] - 3 * MM
    for name, points in zones:
        pen.text(x, y - size, size, fitted(set_apart(name), size, 0.55 * (right - x)))
        pen.text(x + 0.57 * (right - x), y - size, size, fitted(points, size, 0.43 * (right - x)))
        y -= LEADING * size


def _draw_plan(pen: PdfPen, kit: Kit, number: int, box: Box) -> Box:
    """At the top left of `box`. Gives the box that it fills."""
    pieces = sorted(kit.boards[number].pieces, key=lambda each: drawing_order(each.part))
    board = kit.boards[number].board
    rooms = {board.parts[zone.part]: zone.outline for zone in zones_of(board)}
    zones, overheads = zones_laid_out(board), {board.parts[n]: at for n, at in overheads_of(board).items()}
    outlines = [each.outline for each in pieces] + [each.outline for each in zones]
    left, near, right, far = shapely.total_bounds(outlines).tolist()
    scale = min((box[2] - box[0]) / (right - left), (box[3] - box[1]) / (far - near))
    with pen.transformed(matrix(scale, 0, 0, scale, box[0] - scale * left, box[3] - scale * far)):
        for piece in pieces:
            if mesh := piece.part.mesh:
                picture = picture_from_above(mesh, max(right - left, far - near))
                with pen.clipped(piece.outline - overheads.get(piece.part, shapely.Polygon())):
                    draw_mesh(pen, picture, piece.color, HAIRLINE / scale)
                if piece.caption:
                    pen.text(*piece.caption, set_apart(piece.part.caption), piece.ink, "middle")
                continue
            paint_face(pen, Face([piece]), most_pixels=900)
            if not (piece.part.printed and piece.artwork):
                pen.stroke(piece.outline, HAIRLINE * (1 if piece.part.printed else 2) / scale)
        for zone in zones:
            _draw_launch_zone(pen, zone, scale)
        # A picture may stand in place of a caption, and not say what its zone scores.
        for piece in (p for p in pieces if p.part.scoring and p.artwork and not p.part.caption):
            room, size = tidy(rooms.get(piece.part, piece.outline) & piece.outline), 7 * POINT / scale
            (x, y), _ = label_spot(room or piece.outline, size)
            pen.fill(rect(width_of(piece.part.scoring, size) + size / 2, 1.2 * size, x, y), WHITE)
            pen.text(x, y - 0.36 * size, size, piece.part.scoring, align="middle")
    return box[0], box[3] - scale * (far - near), box[0] + scale * (right - left), box[3]


def _draw_launch_zone(pen: PdfPen, zone: LaunchZone, scale: float) -> None:
    """In a plan, where its own caption would be too small to read."""
    (left, back, right, front), color = zone.bounds, launch_piece(zone).color
    caption, ink = set_apart(zone.caption), palette.ink_on(color)
    size = min(TEXT / scale, (front - back) / 3, 0.9 * (right - left) / max(1, width_of(caption, 1)))
    pen.fill(zone.outline, color)
    pen.stroke(zone.outline, 2 * HAIRLINE / scale)
    with pen.transformed(rotation(zone.angle)):
        pen.stroke(arrow_on(zone), 2 * HAIRLINE / scale, ink)
        pen.text(zone.centre_line, (back + front) / 2 - 0.36 * size, size, caption, ink, "middle")
