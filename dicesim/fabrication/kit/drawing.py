"""Drawing a piece of a kit, with any pen. Lengths are in metres, and y runs up."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal, Protocol

import shapely
from PIL import Image

from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.kit.contents import KitPiece, Marks
from dicesim.fabrication.kit.cuts import Face
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.transforms import apply_to_area, inverse
from dicesim.model import palette
from dicesim.model.outlines import rect, tidy
from dicesim.model.palette import Color
from dicesim.model.parts import Outline

BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
HAIRLINE = 0.1 * MM

Align = Literal["start", "middle", "end"]


class Pen(Protocol):
    def transformed(self, matrix: Floats) -> AbstractContextManager[None]: ...

    def clipped(self, outline: Outline) -> AbstractContextManager[None]: ...

    def fill(self, outline: Outline, color: Color) -> None: ...

    def stroke(self, lines: shapely.Geometry, width: float, color: Color = BLACK) -> None: ...

    def text(
        self, x: float, y: float, size: float, text: str, color: Color = BLACK, align: Align = "start"
    ) -> None: ...

    def image(self, image: Image.Image, bounds: Sequence[float]) -> None: ...


def paint_face(pen: Pen, face: Face, most_pixels: int = 3000, window: Outline | None = None) -> None:
    """In the x and y of its shape. Whatever is outside the `window` may be left out."""
    window = window and apply_to_area(inverse(face.to_shape), window)
    with pen.transformed(face.to_shape):
        for number, piece in enumerate(face.painted):
            if not (area := tidy(piece.outline & window) if window else piece.outline):
                continue
            pen.fill(piece.outline, piece.color)
            if piece.artwork:
                with pen.clipped(piece.outline):
                    pen.image(piece.artwork.within(area, piece.color, most_pixels), area.bounds)
            elif number:
                pen.stroke(piece.outline, HAIRLINE)
        for piece in face.painted:
            if piece.caption:
                pen.text(*piece.caption, set_apart(piece.part.caption), piece.ink, "middle")


def paint_piece(pen: Pen, piece: KitPiece, window: Outline | None = None) -> None:
    """Without its marks, or the line to cut on."""
    if piece.face:
        with pen.clipped(piece.shape):
            paint_face(pen, piece.face, window=window)
    else:
        pen.fill(piece.shape, plain_color(piece))


def paint_words(pen: Pen, piece: KitPiece, marks: Marks) -> None:
    with pen.clipped(piece.shape):
        for x, y, size, text in marks.words:
            # What goes there hides it, so it may have a ground of its own.
            if marks.dashed:
                pen.fill(rect(0.75 * size * len(text), size, x, y), WHITE)
            pen.text(x, y - 0.36 * size, size, text, BLACK if marks.dashed else ink_of(piece), "middle")


def ink_of(piece: KitPiece) -> Color:
    return piece.face.painted[0].ink if piece.face else BLACK


def plain_color(piece: KitPiece) -> Color:
    part = piece.cut.of.part
    return palette.rgb(part.color or palette.CARD) if piece.cut.form == "wall" else palette.rgb("#efe7d6")


def lines_of(geometry: shapely.Geometry) -> list[tuple[Floats, bool]]:
    """The points of each ring or line, and whether it closes. A ring's first point is not repeated."""
    parts = shapely.get_parts(geometry)
    rings = [(shapely.get_coordinates(ring)[:-1], True) for ring in shapely.get_rings(parts)]
    lines = [(shapely.get_coordinates(each), False) for each in parts if each.geom_type == "LineString"]
    return rings + lines
