"""Drawing a piece of a kit, with any pen. Lengths are in metres, and y runs up."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal, Protocol

import numpy as np
import shapely
from PIL import Image

from dicesim.board import palette
from dicesim.board.palette import Color
from dicesim.board.parts import Outline
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.kit.faces import Face, shape_key
from dicesim.fabrication.kit.sharing import KitPiece
from dicesim.fabrication.right_to_left import set_apart

BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
HAIRLINE = 0.1 * MM
_MARK = 5 * MM
_MOST_CORNERS = 8

Align = Literal["start", "middle", "end"]


class Pen(Protocol):
    def transformed(self, matrix: Floats) -> AbstractContextManager[None]: ...

    def clipped(self, outline: Outline) -> AbstractContextManager[None]: ...

    def fill(self, outline: Outline, color: Color) -> None: ...

    def stroke(
        self, lines: shapely.Geometry, width: float, color: Color = BLACK, dash: float = 0
    ) -> None: ...

    def text(
        self, x: float, y: float, size: float, text: str, color: Color = BLACK, align: Align = "start"
    ) -> None: ...

    def image(self, image: Image.Image, bounds: Sequence[float]) -> None: ...


def paint_face(pen: Pen, face: Face, most_pixels: int = 3000) -> None:
    """In the x and y of its shape."""
    with pen.transformed(face.to_shape):
        for number, piece in enumerate(face.painted):
            pen.fill(piece.outline, piece.color)
            if piece.artwork:
                with pen.clipped(piece.outline):
                    pen.image(
                        piece.artwork.within(piece.outline, piece.color, most_pixels), piece.outline.bounds
                    )
            elif number:
                pen.stroke(piece.outline, HAIRLINE)
        for piece in face.painted:
            if piece.caption:
                pen.text(*piece.caption, set_apart(piece.part.caption), piece.ink, "middle")


def paint_piece(pen: Pen, piece: KitPiece, is_printed: bool) -> None:
    """All but the line to cut on."""
    if not (piece.face and is_printed):
        pen.fill(piece.shape, plain_color(piece))
        return
    ink, places = piece.face.painted[0].ink, piece.places
    with pen.clipped(piece.shape):
        paint_face(pen, piece.face)
        for face in filter(None, (use.face for use in piece.uses)):
            with pen.transformed(face.to_shape):
                for line in face.lines:
                    pen.stroke(line, 3 * HAIRLINE, ink)
        showing = {use.board for use in piece.uses if use.cut.face}
        if len({frozenset(map(shape_key, places.get(board, ()))) for board in showing}) == 1:
            for place in {shape_key(each): each for each in next(iter(places.values()), ())}.values():
                pen.stroke(place, 4 * HAIRLINE, WHITE)
                pen.stroke(place, 2 * HAIRLINE, BLACK, dash=1.2 * MM)
        else:
            _mark_corners(pen, places, ink)


def plain_color(piece: KitPiece) -> Color:
    part = piece.cut.of.part
    return palette.rgb(part.color or palette.CARD) if piece.cut.form == "wall" else palette.rgb("#efe7d6")


def _mark_corners(pen: Pen, places: dict[int, list[shapely.Polygon]], ink: Color) -> None:
    """Whole outlines would be in the way on the other boards. Each mark has the numbers of its boards."""
    marks: dict[tuple[float, ...], tuple[shapely.LineString, Floats, list[str]]] = {}
    for board, outlines in places.items():
        for outline in outlines:
            ring = shapely.orient_polygons(outline.simplify(0.01 * MM)).exterior
            corners = shapely.get_coordinates(ring)[:-1]
            if len(corners) > _MOST_CORNERS:
                corners = corners[[*corners.argmin(axis=0), *corners.argmax(axis=0)]]
            for along in shapely.line_locate_point(ring, shapely.points(corners)).tolist():
                reach = min(_MARK, ring.length / 12)
                line = shapely.LineString(
                    [ring.interpolate((along + step * reach) % ring.length) for step in (-1, -0.5, 0, 0.5, 1)]
                )
                before, _, corner, _, after = shapely.get_coordinates(line)
                inward = np.array([before[1] - after[1], after[0] - before[0]])
                spot = corner + 3 * MM * inward / (np.linalg.norm(inward) or 1)
                numbers = marks.setdefault(tuple(spot.round(3).tolist()), (line, spot, []))[2]
                numbers += [str(board + 1)] * (str(board + 1) not in numbers)
    for line, (x, y), numbers in marks.values():
        pen.stroke(line, 2 * HAIRLINE, ink)
        pen.text(x, y - 0.8 * MM, 2.2 * MM, ",".join(numbers), ink, "middle")


def lines_of(geometry: shapely.Geometry) -> list[tuple[Floats, bool]]:
    """The points of each ring or line, and whether it closes. A ring's first point is not repeated."""
    parts = shapely.get_parts(geometry)
    rings = [(shapely.get_coordinates(ring)[:-1], True) for ring in shapely.get_rings(parts)]
    return rings + [
        (shapely.get_coordinates(each), False) for each in parts if each.geom_type == "LineString"
    ]
