"""What a drawing shows on its parts besides flat colours: text, gradients, pictures and decoration."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from dicesim.board.outlines import polygons
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.units import METRES_PER, MM
from dicesim.fabrication.svg import transforms
from dicesim.fabrication.svg.document import Document
from dicesim.fabrication.svg.labels import Labels
from dicesim.fabrication.svg.page import Page
from dicesim.fabrication.svg.pictures import pictures_of
from dicesim.fabrication.svg.transforms import Box

PIXEL, MOST_PIXELS = METRES_PER["in"] / 200, 4096
_MORE_THAN_FLAT = {"text", "image", "linearGradient", "radialGradient", "pattern"}
# This many pixels inside an outline, its own edge no longer shows.
_EDGE = 3
# Of 255. Rounding changes a flat colour by less.
_VISIBLE = 4
_MOST_LAYERS = 4
_CAPTION = 14 * MM  # from its middle to its edge


class Look(NamedTuple):
    pictures: list[Image.Image]  # each fills the bounds of all the shapes
    picture_numbers: list[int | None]  # for each shape, an index of those, or None if it is plain
    has_caption: list[bool]  # for each shape, whether there is a number on it, or text in its middle


class Shape(Protocol):
    @property
    def outline(self) -> shapely.Polygon: ...

    @property
    def color(self) -> str | None: ...

    @property
    def element(self) -> Element: ...


def may_have_a_look(document: Document) -> bool:
    return any(element.tag in _MORE_THAN_FLAT for element in document.lines)


def look_of(
    document: Document, labels: Labels, page: Page, to_metres: Floats, shapes: Sequence[Shape]
) -> Look | None:
    """None if each of the `shapes`, from the back to the front, shows just one colour."""

    def is_wanted(element: Element) -> bool:
        try:
            return not labels.own(element)[0].ignored
        except InputError:  # only a part's name has to make sense
            return True

    outlines = [shape.outline for shape in shapes]
    bounds = shapely.total_bounds(outlines)
    left, top, right, bottom = transforms.apply_to_area(
        transforms.inverse(to_metres), shapely.box(*bounds)
    ).bounds
    pixels = min(MOST_PIXELS, round(np.max(bounds[2:] - bounds[:2]) / PIXEL) + 16)

    def without(pattern: str) -> Callable[[Element], bool]:
        return lambda each: (
            is_wanted(each) and not (each.tag == "text" and re.search(pattern, "".join(each.itertext())))
        )

    view, filters = Box(left, top, right - left, bottom - top), [is_wanted, without(""), without(r"\d")]
    picture, *others = pictures_of(document, page, view, pixels, filters)

    seen = _seen_shapes(outlines, bounds, picture.size)
    colors, is_inside = np.asarray(picture.convert("RGBa")), seen >= 0
    indices, colors_inside = seen[is_inside], colors[is_inside].astype(np.int16)
    one_color = np.zeros((len(outlines), 4), np.int16)
    one_color[indices] = colors_inside
    varied = set(np.unique(indices[np.abs(colors_inside - one_color[indices]).max(axis=1) > _VISIBLE]))
    if not varied:
        return None
    is_plain = [
        alpha == 255 and index not in varied and shapes[index].color == f"#{red:02x}{green:02x}{blue:02x}"
        for index, (red, green, blue, alpha) in enumerate(one_color.tolist())
    ]
    is_text, is_number = ((colors != np.asarray(each.convert("RGBa"))).any(axis=2) for each in others)
    middles = [outline.centroid.buffer(min(_CAPTION, outline.area**0.5 / 5)) for outline in outlines]
    is_in_the_way = is_text & (_seen_shapes(middles, bounds, picture.size) == seen)
    has_caption = np.isin(np.arange(len(outlines)), seen[is_number | is_in_the_way]).tolist()

    # A part's picture leaves out the parts on it, or it would still show them once they have shrunk or moved.
    layers = _layers(outlines, is_plain)
    numbers = [None if plain else layer for plain, layer in zip(is_plain, layers, strict=True)]
    lowest: dict[Element, int] = {}
    for shape, layer in zip(shapes, layers, strict=True):
        lowest[shape.element] = min(layer, lowest.get(shape.element, layer))

    def up_to(layer: int) -> Callable[[Element], bool]:
        return lambda each: is_wanted(each) and lowest.get(each, 0) <= layer

    covered = [up_to(layer) for layer in range(max(layers))]
    beneath = pictures_of(document, page, view, pixels, covered) if covered else []
    return Look([*beneath, picture], numbers, has_caption)


def _layers(outlines: Sequence[shapely.Polygon], is_plain: Sequence[bool]) -> list[int]:
    """For each shape, how many that need a picture are piled up beneath it."""
    nearby, layers = shapely.STRtree(outlines), list[int]()
    for index, outline in enumerate(outlines):
        inner = outline.buffer(-PIXEL)  # neighbours that only touch share a layer
        beneath = (each for each in nearby.query(inner, "intersects") if each < index and not is_plain[each])
        layers.append(min(max((layers[each] + 1 for each in beneath), default=0), _MOST_LAYERS - 1))
    return layers


def _seen_shapes(
    outlines: Sequence[shapely.Polygon], bounds: Floats, size: tuple[int, int]
) -> NDArray[np.int32]:
    """For each pixel, the index of the shape that it is well inside, or -1."""
    scale = np.array(size) / (bounds[2:] - bounds[:2])
    seen = Image.new("I", size, -1)
    for index, outline in enumerate(outlines):
        in_pixels = shapely.transform(outline, lambda points: (points - bounds[[0, 3]]) * scale * (1, -1))
        for value, margin in ((-1, _EDGE), (index, -_EDGE)):
            for area in polygons(in_pixels.buffer(margin)):
                _fill(seen, area, value)
    return np.asarray(seen)


def _fill(image: Image.Image, area: shapely.Polygon, value: int) -> None:
    left, top, right, bottom = map(round, area.bounds)
    mask = Image.new("1", (right - left + 1, bottom - top + 1))
    for number, ring in enumerate(shapely.get_rings(area)):
        ImageDraw.Draw(mask).polygon(
            (shapely.get_coordinates(ring) - (left, top)).ravel().tolist(), int(not number)
        )
    image.paste(value, (left, top), mask)
