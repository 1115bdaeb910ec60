"""What a drawing shows on its parts besides flat colours: text, gradients, pictures and decoration."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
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
_CAPTION = 14 * MM  # from its middle to its edge


class Look(NamedTuple):
    picture: Image.Image  # it fills the bounds of all the shapes
    has_caption: list[bool]  # for each shape, whether there is a number on it, or text in its middle
    flat_colors: list[str | None]  # for each shape, the code of its colour if it shows just one, and opaque


def may_have_a_look(document: Document) -> bool:
    return any(element.tag in _MORE_THAN_FLAT for element in document.lines)


def look_of(
    document: Document, labels: Labels, page: Page, to_metres: Floats, outlines: Sequence[shapely.Polygon]
) -> Look | None:
    """None if each of the `outlines`, from the back to the front, shows just one colour."""

    def is_wanted(element: Element) -> bool:
        try:
            return not labels.own(element)[0].ignored
        except InputError:  # only a part's name has to make sense
            return True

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
    shapes, colors_inside = seen[is_inside], colors[is_inside].astype(np.int16)
    one_color = np.zeros((len(outlines), 4), np.int16)
    one_color[shapes] = colors_inside
    varied = set(np.unique(shapes[np.abs(colors_inside - one_color[shapes]).max(axis=1) > _VISIBLE]))
    if not varied:
        return None
    flat_colors = [
        f"#{red:02x}{green:02x}{blue:02x}" if alpha == 255 and index not in varied else None
        for index, (red, green, blue, alpha) in enumerate(one_color.tolist())
    ]
    is_text, is_number = ((colors != np.asarray(each.convert("RGBa"))).any(axis=2) for each in others)
    middles = [outline.centroid.buffer(min(_CAPTION, outline.area**0.5 / 5)) for outline in outlines]
    is_in_the_way = is_text & (_seen_shapes(middles, bounds, picture.size) == seen)
    has_caption = np.isin(np.arange(len(outlines)), seen[is_number | is_in_the_way]).tolist()
    return Look(picture, has_caption, flat_colors)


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
