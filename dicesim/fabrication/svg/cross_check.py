"""A second opinion: the renderer draws the file and our reading of it, and the two pictures are compared."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from dicesim.core.arrays import Floats
from dicesim.fabrication.svg import properties, transforms
from dicesim.fabrication.svg.document import SVG, href_of
from dicesim.fabrication.svg.painting import CONTAINERS, NOT_SHAPES, Painted, resolved
from dicesim.fabrication.svg.paths import SHAPES, TooIntricateError
from dicesim.fabrication.svg.properties import CSS_ONLY, GEOMETRY, PROPERTIES
from dicesim.fabrication.svg.renderer import render
from dicesim.fabrication.svg.styles import Declaration, Page, Styles, units_per_inch
from dicesim.fabrication.svg.transforms import Box
from dicesim.model.parts import Outline

PIXELS = 600  # along the longer side
# A difference counts if it fills a square this many pixels wide. Edges always differ by a pixel.
_PATCH = 3
_NEWER_VALUE = re.compile(r"var\(|non-scaling-stroke|\d(q|rem|ch)\b|^(initial|unset|revert)", re.I)
_NEWER_SELECTOR = re.compile(r"[:~]|[$^*]=")
_NEWER_IN_CSS = {*GEOMETRY, "transform"}
_PAGE_SIZE = {("width", "svg"), ("height", "svg")}  # which the coded copy states for itself
_NO_PAINT = "fill:none !important;stroke:none !important"

_KEPT_ELEMENTS = {*SHAPES, *CONTAINERS, "defs", "symbol", "clipPath", "mask"}
_KEPT_PROPERTIES = {
    name for name in PROPERTIES if name not in CSS_ONLY and not name.startswith(("filter", "marker", "color"))
}
_DROPPED_ATTRIBUTES = PROPERTIES.keys() - _KEPT_PROPERTIES
_DROPPED_ATTRIBUTES |= {"href", "marker", "shape-rendering", "requiredFeatures"}
_OPACITIES = ("opacity", "fill-opacity", "stroke-opacity")


def misread(
    styles: Styles, page: Page, scale: float, painted: Sequence[Painted], parts: Sequence[Painted]
) -> list[list[Element]]:
    """The lineage of each shape that shows differently. Of all that is `painted`, only the `parts` matter."""
    document = styles.document
    shapes = [element for element in document.lines if element.tag in SHAPES]
    codes = {element: code for code, element in enumerate(shapes, start=1)}
    of_parts = {part.node.element: part for part in reversed(parts)}
    shown = [each for each in painted if each.node.element in of_parts and each.node.element in codes]
    extra = {element: _own_style(styles, element, code) for element, code in codes.items()}
    extra |= {each.node.element: _NO_PAINT for each in painted if each.node.element not in of_parts}

    to_pixels = transforms.inverse(page.to_metres(scale))
    view = Box(0, 0, page.width, page.height) if page.has_size else _bounds(shown, to_pixels)
    size = {"width": f"{view.width}", "height": f"{view.height}"}
    frame = size | ({} if page.has_size else {"viewBox": " ".join(map(str, view))})
    extra[document.root] = "".join(f"{name}:{side};" for name, side in size.items())
    zoom = PIXELS / max(view[2:])
    drawings = [_coded_copy(styles, extra, frame), _flat(shown, codes, to_pixels, view, zoom)]
    options = {"shape_rendering": "crisp_edges", "skip_system_fonts": True}
    theirs, ours = map(_codes_in, render(drawings, zoom, units_per_inch(document), options))

    # Where the two differ, the shape in front is the one that is missing from the other picture.
    depths = {codes[each.node.element]: depth for depth, each in enumerate(shown)} | {0: -1}
    differing = _patches(theirs != ours)
    pairs = np.unique(np.column_stack([theirs[differing], ours[differing]]), axis=0).tolist()
    blamed = {max(pair, key=lambda code: depths.get(code, len(shown))) for pair in pairs}
    doubted = []
    for element in (shapes[code - 1] for code in sorted(blamed) if 0 < code <= len(shapes)):
        part = of_parts.get(element)
        lineage = part.node.elements if part else document.lineage(element)
        if not any(_is_beyond_the_renderer(styles, each) for each in lineage):
            doubted.append(lineage)
    return doubted


def _own_style(styles: Styles, element: Element, code: int) -> str:
    """In a mask, what counts is whether a shape is light or dark."""
    lineage = styles.document.lineage(element)
    if not any(each.tag == "mask" for each in lineage):
        return f"color:#{code:06x}"
    style = styles.in_place(element)
    is_dark = (style["fill"] or style["stroke"] or (0, 0, 0))[:3] == (0, 0, 0)
    is_alpha = any(styles.in_place(each)["mask-type"] == "alpha" for each in lineage)
    return "color:black" if is_dark and not is_alpha else "color:white"


def _is_beyond_the_renderer(styles: Styles, element: Element) -> bool:
    """Whether it uses CSS that browsers know and resvg does not, when a difference says nothing."""
    declared, style = styles.declared(element), styles.in_place(element)
    stated = [each for each in (*declared.attributes, *declared.css) if each.name != "d"]
    is_moved = any(each.name in ("transform", "x", "y") and each.value not in ("0", "0px") for each in stated)
    return (
        any(name in _NEWER_IN_CSS and (name, element.tag) not in _PAGE_SIZE for name, _, _ in declared.css)
        or any(_NEWER_VALUE.search(each.value) for each in stated)
        or any(_NEWER_SELECTOR.search(rule.selector) for rule in declared.rules)
        or (is_moved and (element.tag == "symbol" or element is styles.document.root))
        or not style["color"].alpha  # which the coded copy overwrites
    )


def _bounds(shown: Sequence[Painted], to_pixels: Floats) -> Box:
    """With a margin."""
    points = transforms.apply(to_pixels, np.vstack([line.points for each in shown for line in each.lines]))
    margin = 0.1 * np.ptp(points, axis=0).max() + 1
    return Box(*(points.min(axis=0) - margin).tolist(), *(np.ptp(points, axis=0) + 2 * margin).tolist())


def _flat(
    shown: Sequence[Painted], codes: dict[Element, int], to_pixels: Floats, view: Box, zoom: float
) -> str:
    """Our reading, as bare polygons. A stroke that is under a pixel wide is not worth making into one."""
    pixel = 1 / transforms.stretch_of(to_pixels)

    def data(lines: Any) -> str:
        runs = (transforms.apply(to_pixels, shapely.get_coordinates(line)).ravel().tolist() for line in lines)
        return "".join(f"M{' '.join(map(str, run))}" for run in runs if run)

    paths = []
    for shape in shown:
        color, width = f"#{codes[shape.node.element]:06x}", shape.stroke_width / pixel
        with suppress(TooIntricateError):
            if shape.fill:
                paths.append(f'<path fill="{color}" d="{data(_rings(shape.clipped(shape.inside)))}"/>')
            if width * zoom > 1:
                paths.append(f'<path fill="{color}" d="{data(_rings(shape.clipped(shape.stroke_area)))}"/>')
            elif width:
                lines = [shapely.LineString(points) for points, _ in shape.lines if len(points) > 1]
                if shape.clip is not None:
                    lines = shapely.get_parts(shapely.intersection(lines, shape.clip))
                paths.append(f'<path fill="none" stroke="{color}" stroke-width="{width}" d="{data(lines)}"/>')
    frame = f'width="{view.width}" height="{view.height}" viewBox="{" ".join(map(str, view))}"'
    return f'<svg xmlns="{SVG}" {frame} fill-rule="evenodd">{"".join(paths)}</svg>'


def _rings(area: Outline) -> Any:
    return shapely.get_rings(shapely.get_parts(area))


def _codes_in(picture: Image.Image) -> NDArray[np.int32]:
    """0 where there is no shape."""
    red, green, blue, alpha = np.moveaxis(np.asarray(picture, np.int32), 2, 0)
    return np.where(alpha > 127, red << 16 | green << 8 | blue, 0)


def _patches(differs: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The middle of each square of pixels that all differ."""
    squares = sliding_window_view(np.pad(differs, _PATCH // 2), (_PATCH, _PATCH))
    return np.asarray(squares.all(axis=(2, 3)))


def _coded_copy(styles: Styles, extra_styles: Mapping[Element, str], page: Mapping[str, str]) -> str:
    """A copy for the renderer, with each shape in a colour of its own, and nothing that names a file.

    Whatever paint can be seen becomes the shape's `color`, which `extra_styles` must give it.

    Only values are rewritten. Which styles apply, and where each shape lands, is left to the renderer.
    """

    def copy_of(element: Element) -> Element:
        if element.tag in NOT_SHAPES:  # it is kept as nothing, since a <switch> may choose it
            conditions = ("systemLanguage", "requiredExtensions")
            return Element("g", {key: value for key, value in element.items() if key in conditions})
        if element.tag not in _KEPT_ELEMENTS:  # and this since selectors may count it
            return Element("desc")
        copy = Element(element.tag)
        for name, text in element.items():
            if re.fullmatch(r"[\w-]+", name) and name not in _DROPPED_ATTRIBUTES:
                copy.set(name, _coded(styles, name, text))
        if element.tag == "use" and href_of(element).startswith("#"):
            copy.set("href", href_of(element))
        own = _css(styles, styles.declarations_in(element.get("style", "")))
        copy.set("style", own + extra_styles.get(element, ""))
        copy.extend(map(copy_of, element))
        return copy

    root = copy_of(styles.document.root)
    root.attrib |= {"xmlns": SVG, "fill": root.get("fill", "currentColor"), **page}
    certain = (rule for rule in styles.rules if not rule.condition)
    rules = (f"{rule.selector}{{{_css(styles, rule.declarations)}}}" for rule in certain)
    SubElement(root, "style").text = "\n".join(rules)
    return tostring(root, encoding="unicode")


def _css(styles: Styles, declarations: Iterable[Declaration]) -> str:
    return "".join(
        f"{name}:{_coded(styles, name, text)}{' !important' * important};"
        for name, text, important in declarations
        if name in _KEPT_PROPERTIES and text
    )


def _coded(styles: Styles, name: str, text: str) -> str:
    with suppress(ValueError):
        if name in _OPACITIES:
            return "1" if properties.opacity(text.strip()) else "0"
        if name in ("fill", "stroke"):
            paint = resolved(properties.paint(text.strip()), styles)
            if isinstance(paint, str):
                return text
            return "currentColor" if paint and paint.alpha else "none"
    return text.lower() if name in ("display", "visibility") else text
