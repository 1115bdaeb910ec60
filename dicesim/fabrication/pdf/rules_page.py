"""The rules of the game on one page, with a plan of each board and what its zones score."""

import math

import numpy as np
import shapely

from dicesim.board.labels import label_spot
from dicesim.board.outlines import rect, tidy
from dicesim.board.zones import zones_of
from dicesim.core.units import MM
from dicesim.fabrication.kit.contents import Kit, RuleSheet
from dicesim.fabrication.kit.drawing import HAIRLINE, WHITE, paint_face
from dicesim.fabrication.kit.faces import Face
from dicesim.fabrication.pdf.instructions import INSET, boxes, draw_title
from dicesim.fabrication.pdf.pen import LEADING, POINT, PdfPen, fitted, width_of, wrapped
from dicesim.fabrication.pdf.views import Box
from dicesim.fabrication.right_to_left import set_apart

_HEADINGS = 32 * MM
_SIZES = (10.5, 10, 9.5, 9, 8.5, 8)
_LEAST_FOR_BOARDS = 85 * MM


def draw_rules(pen: PdfPen, kit: Kit, rules: RuleSheet) -> None:
    y, width = (
        draw_title(pen, f"{set_apart(kit.name)}{'' if kit.name.endswith('!') else ':'} Rules"),
        pen.width - 2 * INSET - _HEADINGS,
    )

    def height(size: float) -> float:
        return sum(len(wrapped(text, size, width)) + 0.6 for _, text in rules.sections) * LEADING * size

    room = pen.height + y - _LEAST_FOR_BOARDS
    size = next((each * POINT for each in _SIZES if height(each * POINT) <= room), _SIZES[-1] * POINT)
    for heading, text in rules.sections:
        pen.text(INSET, y - size, size, heading, is_bold=True)
        y = pen.paragraph(INSET + _HEADINGS, y, size, width, text) - 0.6 * LEADING * size
    count = len(kit.boards)
    places = boxes(
        (INSET, -pen.height, pen.width - INSET, y - 3 * MM),
        count,
        count if count <= 4 else math.ceil(count / 2),
    )
    for number, box in enumerate(places):
        _draw_board(pen, kit, rules, number, box)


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
    pieces = sorted(kit.boards[number].pieces, key=lambda each: (each.part.highest, each.part.printed))
    board = kit.boards[number].board
    rooms = {board.parts[zone.part]: zone.outline for zone in zones_of(board)}
    left, near, right, far = shapely.total_bounds([each.outline for each in pieces]).tolist()
    scale = min((box[2] - box[0]) / (right - left), (box[3] - box[1]) / (far - near))
    with pen.transformed(
        np.array([[scale, 0, box[0] - scale * left], [0, scale, box[3] - scale * far], [0, 0, 1]])
    ):
        for piece in pieces:
            paint_face(pen, Face([piece]), most_pixels=900)
            if not (piece.part.printed and piece.artwork):
                pen.stroke(piece.outline, HAIRLINE * (1 if piece.part.printed else 2) / scale)
        # A picture may stand in place of a caption, and not say what its zone scores.
        for piece in (
            each for each in pieces if each.part.scoring and each.artwork and not each.part.caption
        ):
            room, size = tidy(rooms.get(piece.part, piece.outline) & piece.outline), 7 * POINT / scale
            (x, y), _ = label_spot(room or piece.outline, size)
            pen.fill(rect(width_of(piece.part.scoring, size) + size / 2, 1.2 * size, x, y), WHITE)
            pen.text(x, y - 0.36 * size, size, piece.part.scoring, align="middle")
    return box[0], box[3] - scale * (far - near), box[0] + scale * (right - left), box[3]
