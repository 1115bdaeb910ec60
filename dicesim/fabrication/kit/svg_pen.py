"""A pen that writes the print of an SVG sheet, in millimetres. All that shows is below a y of 0.

A machine takes any stroke for a line to follow, and tells its jobs apart by colour. So this pen only fills,
and never in a colour like that of a cut or a score.
"""

import base64
import io
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import shapely
from PIL import Image

from dicesim.board import palette
from dicesim.board.palette import Color
from dicesim.board.parts import Outline
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.kit.drawing import BLACK, Align, lines_of
from dicesim.fabrication.svg.document import CUT_LINE

SCORE_LINE = CUT_LINE | {"stroke": "#0000ff"}
# The darker colour that print gets in place of one that is too near to a line's.
_STAND_INS = {CUT_LINE["stroke"]: "#a00000", SCORE_LINE["stroke"]: "#0000a0"}
_TO_PAGE = np.diag([1 / MM, -1 / MM, 1])


def path_text(geometry: shapely.Geometry) -> str:
    return " ".join(
        "M" + " ".join(f"{x / MM:z.4f},{-y / MM:z.4f}" for x, y in points.tolist()) + "Z" * is_closed
        for points, is_closed in lines_of(geometry)
    )


class SvgPen:
    def __init__(self, parent: Element) -> None:
        self._parent, self._names = parent, itertools.count(1)

    def add(self, tag: str, attributes: Mapping[str, str]) -> Element:
        return SubElement(self._parent, tag, dict(attributes))

    @contextmanager
    def _grouped(self, attributes: Mapping[str, str]) -> Iterator[None]:
        outer, self._parent = self._parent, self.add("g", attributes)
        yield
        self._parent = outer

    @contextmanager
    def transformed(self, matrix: Floats) -> Iterator[None]:
        numbers = (_TO_PAGE @ matrix @ np.linalg.inv(_TO_PAGE))[:2].T.ravel()
        with self._grouped({"transform": f"matrix({' '.join(f'{each:z.9g}' for each in numbers.round(9))})"}):
            yield

    @contextmanager
    def clipped(self, outline: Outline) -> Iterator[None]:
        name = f"clip{next(self._names)}"
        SubElement(
            self.add("clipPath", {"id": name}), "path", {"d": path_text(outline), "clip-rule": "evenodd"}
        )
        with self._grouped({"clip-path": f"url(#{name})"}):
            yield

    def fill(self, outline: Outline, color: Color) -> None:
        code = palette.code(color)
        for line, stand_in in _STAND_INS.items():
            if math.dist(color, palette.rgb(line)) < math.dist(palette.rgb(stand_in), palette.rgb(line)):
                code = stand_in
        self.add("path", {"d": path_text(outline), "fill": code, "fill-rule": "evenodd"})

    def stroke(self, lines: shapely.Geometry, width: float, color: Color = BLACK) -> None:
        edges = lines.boundary if lines.area else lines
        self.fill(edges.buffer(width / 2, cap_style="flat", join_style="mitre"), color)

    def text(
        self, x: float, y: float, size: float, text: str, color: Color = BLACK, align: Align = "start"
    ) -> None:
        place = {"x": f"{x / MM:z.2f}", "y": f"{-y / MM:z.2f}", "text-anchor": align}
        look = {
            "font-size": f"{size / MM:.2f}",
            "font-family": "DejaVu Sans, sans-serif",
            "fill": palette.code(color),
        }
        self.add("text", place | look).text = text

    def image(self, image: Image.Image, bounds: Sequence[float]) -> None:
        file, (left, near, right, far) = io.BytesIO(), (each / MM for each in bounds)
        image.save(file, "JPEG", quality=90)
        box = {"x": left, "y": -far, "width": right - left, "height": far - near}
        link = {"href": f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"}
        self.add(
            "image",
            {name: f"{each:z.4f}" for name, each in box.items()} | {"preserveAspectRatio": "none"} | link,
        )
