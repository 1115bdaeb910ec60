"""What a drawing shows on its parts besides flat colours: text, gradients, pictures and decoration.

That goes into image files, of which each part shows its own share.
"""

import io
import math
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, printable
from dicesim.core.files import is_file, numbered_names, reading
from dicesim.core.units import METRES_PER, MM
from dicesim.fabrication.svg import transforms
from dicesim.fabrication.svg.document import Document
from dicesim.fabrication.svg.names import Labels
from dicesim.fabrication.svg.paint_to_parts import DrawnShape, Named
from dicesim.fabrication.svg.painting import CONTAINERS, Painted
from dicesim.fabrication.svg.paths import SHAPES
from dicesim.fabrication.svg.renderer import pictures_of
from dicesim.fabrication.svg.styles import Page
from dicesim.fabrication.svg.transforms import Box
from dicesim.model.board_file.written_part import WrittenPart
from dicesim.model.outlines import extremes_of, polygons
from dicesim.model.parts import Outline

PIXEL, MOST_PIXELS = METRES_PER["in"] / 200, 4096
_MORE_THAN_FLAT = {"text", "image", "linearGradient", "radialGradient", "pattern"}
_DRAWN = {*SHAPES, "text", "image"}
# This many pixels inside an outline, its own edge no longer shows.
_EDGE = 3
# Of 255. Rounding changes a flat colour by less.
_VISIBLE = 4
_MOST_LAYERS = 4
_CAPTION = 14 * MM  # from its middle to its edge

# Two pictures are compared in squares of this size. Drawing one again changes a few by up to so much, of 255.
_SQUARE, _RESAMPLING = 1 * MM, 12


class Look(NamedTuple):
    pictures: list[Image.Image]  # each fills the bounds of all the shapes
    picture_numbers: list[int | None]  # for each shape, an index of those, or None if it is plain
    has_caption: list[bool]  # for each shape, whether there is a number on it, or text in its middle


def may_have_a_look(document: Document, shapes: Sequence[Named]) -> bool:
    """Whether it is worth drawing, to see."""

    def is_flat(painted: Painted) -> bool:
        node = painted.node
        opacities = [node.style["fill-opacity"], *(each.style["opacity"] for each in node.lineage)]
        is_opaque = min(*opacities, painted.fill.alpha if painted.fill else 1) == 1
        has_a_border = painted.stroke_width > 2 * _EDGE * PIXEL
        return is_opaque and not (has_a_border or painted.problems)

    has_more = any(element.tag in _MORE_THAN_FLAT for element in document.lines)
    return has_more or not all(is_flat(shape.painted) for shape in shapes)


def look_of(
    labels: Labels, page: Page, scale: float, shapes: Sequence[DrawnShape], captions: Container[Element]
) -> Look | None:
    """None if each of the `shapes`, from the back to the front, shows just its own colour.

    `captions` are numbers that have been turned to outlines.
    """

    def is_wanted(element: Element) -> bool:
        try:
            return not labels.own(element)[0].ignored
        except InputError:  # only a part's name has to make sense
            return True

    document, outlines = labels.document, [shape.outline for shape in shapes]
    bounds = shapely.total_bounds(outlines)
    on_the_page = transforms.apply_to_area(transforms.inverse(page.to_metres(scale)), shapely.box(*bounds))
    left, top, right, bottom = on_the_page.bounds
    pixels = min(MOST_PIXELS, round(np.max(bounds[2:] - bounds[:2]) / PIXEL) + 16)

    def without(pattern: str) -> Callable[[Element], bool]:
        return lambda each: (
            is_wanted(each)
            and each not in captions
            and not ((words := _words_of(each)) is not None and re.search(pattern, words))
        )

    view, filters = Box(left, top, right - left, bottom - top), [is_wanted, without(""), without(r"\d")]
    picture, *others = pictures_of(document, page, view, pixels, filters)

    seen = _seen_shapes(outlines, bounds, picture.size)
    colors, is_inside = np.asarray(picture.convert("RGBa")), seen >= 0
    indices, colors_inside = seen[is_inside], colors[is_inside].astype(np.int16)
    one_color = np.zeros((len(outlines), 4), np.int16)
    one_color[indices] = colors_inside
    varied = set(np.unique(indices[np.abs(colors_inside - one_color[indices]).max(axis=1) > _VISIBLE]))
    codes = [f"#{bytes(color).hex()}" for color in one_color.tolist()]
    # A shape that is black or clear has no colour of its own, and gets the usual one.
    usual = (("#00000000", f"{shape.color or '#000000'}ff") for shape in shapes)
    if not varied and all(code in its for code, its in zip(codes, usual, strict=True)):
        return None
    is_plain = [n not in varied and codes[n] == f"{shape.color}ff" for n, shape in enumerate(shapes)]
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

    order = {element: index for index, element in enumerate(document.lines)}

    def up_to(layer: int, last: float = math.inf) -> Callable[[Element], bool]:
        def is_late(each: Element) -> bool:
            is_art = each not in lowest and each.tag in _DRAWN and order[each] > last
            return is_art and all(outer.tag in CONTAINERS for outer in document.lineage(each)[:-1])

        return lambda each: is_wanted(each) and lowest.get(each, 0) <= layer and not is_late(each)

    # Where they hide it, it also leaves out what is drawn after them, such as their captions.
    beneath = []
    for layer in range(max(layers)):
        above = [shape for shape, its in zip(shapes, layers, strict=True) if its > layer]
        filters = [up_to(layer, min(order[shape.element] for shape in above)), up_to(layer)]
        hidden, showing = pictures_of(document, page, view, pixels, filters)
        cover = _mask([shape.outline for shape in above], bounds, picture.size, margin=0)
        beneath.append(Image.composite(hidden, showing, cover))

    # Notes and scraps that lie between the parts are no part of the board, and must not travel with it.
    pictures = []
    for number, whole in enumerate([*beneath, picture]):
        own = [outline for outline, its in zip(outlines, numbers, strict=True) if its == number]
        mask = _mask(own, bounds, whole.size, _EDGE)
        pictures.append(Image.composite(whole, Image.new("RGBA", whole.size), mask))
    return Look(pictures, numbers, has_caption)


def _words_of(element: Element) -> str | None:
    """Inkscape keeps those of text that it has turned to outlines."""
    if element.tag == "text":
        return "".join(element.itertext())
    return element.get("aria-label") if element.get("id", "").startswith("text") else None


def _mask(outlines: Sequence[Outline], bounds: Floats, size: tuple[int, int], margin: int) -> Image.Image:
    mask = Image.new("1", size)
    for outline in outlines:
        _fill(mask, _in_pixels(outline, bounds, size).buffer(margin), 1)
    return mask


def _in_pixels(outline: shapely.Polygon, bounds: Floats, size: tuple[int, int]) -> shapely.Polygon:
    scale = np.array(size) / (bounds[2:] - bounds[:2])
    return shapely.transform(outline, lambda points: (points - bounds[[0, 3]]) * scale * (1, -1))


def _layers(outlines: Sequence[shapely.Polygon], is_plain: Sequence[bool]) -> list[int]:
    """For each shape, how many that need a picture are piled up beneath it."""
    nearby, layers = shapely.STRtree(outlines), list[int]()
    for index, outline in enumerate(outlines):
        inner = outline.buffer(-PIXEL)  # neighbours that only touch share a layer
        beneath = (each for each in nearby.query(inner, "intersects") if each < index and not is_plain[each])
        layers.append(min(max((layers[each] + 1 for each in beneath), default=0), _MOST_LAYERS - 1))
    return layers


def _seen_shapes(outlines: Sequence[Outline], bounds: Floats, size: tuple[int, int]) -> NDArray[np.int32]:
    """For each pixel, the index of the shape that it is well inside, or -1."""
    seen = Image.new("I", size, -1)
    for index, outline in enumerate(outlines):
        in_pixels = _in_pixels(outline, bounds, size)
        _fill(seen, in_pixels.buffer(_EDGE), -1)
        _fill(seen, in_pixels.buffer(-_EDGE), index)
    return np.asarray(seen)


def _fill(image: Image.Image, outline: Outline, value: int) -> None:
    for area in polygons(outline):
        left, top, right, bottom = map(round, area.bounds)
        mask = Image.new("1", (right - left + 1, bottom - top + 1))
        for number, ring in enumerate(shapely.get_rings(area)):
            corners = shapely.get_coordinates(ring) - (left, top)
            ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), int(not number))
        image.paste(value, (left, top), mask)


@dataclass(frozen=True, eq=False)
class Picture:
    """As one part shows it."""

    path: Path
    contents: bytes
    size: Floats
    offset: Floats  # of its middle, from that of the part's bounds
    has_caption: bool = False  # the drawing's own words serve as one

    def keys_for(self, part: WrittenPart) -> dict[str, Any]:
        size, at = part.in_units([self.size, self.offset + part.own_middle])
        label = {"label": ""} if self.has_caption and part.spec.is_zone and part.spec.label is None else {}
        return label | {"image": {"file": self.path.name, "size": size, "at": at}}

    def looks_like(self, other: "Picture", outline: Outline) -> bool:
        """Inside the outline of their part."""
        bounds = extremes_of(outline)
        span = np.ptp(bounds, axis=0)
        across, along = np.clip(span / _SQUARE, 8, 1000).astype(int).tolist()
        x, y = np.meshgrid((np.arange(across) + 0.5) / across, 1 - (np.arange(along) + 0.5) / along)
        inner = outline.buffer(-2 * max(span / (across, along)))
        is_inside = shapely.contains_xy(inner, bounds[0, 0] + x * span[0], bounds[0, 1] + y * span[1])
        ours, theirs = (each._sampled(span, (across, along))[is_inside] for each in (self, other))
        differences = np.abs(ours - theirs).max(axis=1)
        return not len(differences) or bool(differences.max() <= _RESAMPLING and differences.mean() < 1)

    def _sampled(self, span: Floats, squares: tuple[int, int]) -> Floats:
        with Image.open(io.BytesIO(self.contents)) as image:
            shares = 0.5 + (np.outer((-0.5, 0.5), span) - self.offset * (1, -1)) / self.size
            left, top, right, bottom = (shares.clip(0, 1) * image.size).ravel().tolist()
            box = left, top, right, bottom
            return np.asarray(image.convert("RGBa").resize(squares, Image.Resampling.BILINEAR, box), float)


def picture_files(
    look: Look, outlines: Sequence[Outline], out: Path, overwrite: bool
) -> list[Picture | None]:
    """For each shape. Their files go beside `out`, where no other picture's name is taken unasked."""
    names, files = numbered_names(out.with_name(f"{printable(out.stem).strip()}-image.png")), {}
    for number in sorted({number for number in look.picture_numbers if number is not None}):
        look.pictures[number].save(file := io.BytesIO(), "PNG")
        contents = file.getvalue()
        with reading(out.parent):
            plain = (name for name in names if not name.is_symlink() and (is_file(name) or not name.exists()))
            free = (name for name in plain if overwrite or not name.exists() or name.read_bytes() == contents)
            files[number] = next(free), contents
    whole = shapely.total_bounds(outlines).reshape(2, 2)
    offsets = whole.mean(axis=0) - shapely.bounds(outlines).reshape(-1, 2, 2).mean(axis=1)
    return [
        None if number is None else Picture(*files[number], np.ptp(whole, axis=0), offset, has_caption)
        for number, offset, has_caption in zip(look.picture_numbers, offsets, look.has_caption, strict=True)
    ]
