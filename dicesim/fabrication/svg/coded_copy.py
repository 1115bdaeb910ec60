"""A copy of a drawing for the renderer: each shape in a colour of its own, and nothing that names a file.

Only values are rewritten. Which styles apply, and where each shape lands, is left to the renderer.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from xml.etree.ElementTree import Element, SubElement, tostring

from dicesim.fabrication.svg import values
from dicesim.fabrication.svg.colors import resolved
from dicesim.fabrication.svg.document import SVG, href_of
from dicesim.fabrication.svg.paths import SHAPES
from dicesim.fabrication.svg.properties import CSS_ONLY, PROPERTIES
from dicesim.fabrication.svg.style_sheets import Declaration
from dicesim.fabrication.svg.styles import Styles
from dicesim.fabrication.svg.tree import CONTAINERS, NOT_SHAPES

_KEPT_ELEMENTS = {*SHAPES, *CONTAINERS, "defs", "symbol", "clipPath", "mask"}
_KEPT_PROPERTIES = {
    name for name in PROPERTIES if name not in CSS_ONLY and not name.startswith(("filter", "marker", "color"))
}
_DROPPED_ATTRIBUTES = {
    *PROPERTIES.keys() - _KEPT_PROPERTIES,
    "href",
    "marker",
    "shape-rendering",
    "requiredFeatures",
}
_OPACITIES = ("opacity", "fill-opacity", "stroke-opacity")


def coded_copy(styles: Styles, extra_styles: Mapping[Element, str], page: Mapping[str, str]) -> str:
    """Whatever paint can be seen becomes the shape's `color`, which `extra_styles` must give it."""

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
    rules = (
        f"{rule.selector}{{{_css(styles, rule.declarations)}}}" for rule in styles.rules if not rule.condition
    )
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
            return "1" if values.opacity(text.strip()) else "0"
        if name in ("fill", "stroke"):
            paint = resolved(values.paint(text.strip()), styles)
            if isinstance(paint, str):
                return text
            return "currentColor" if paint and paint.alpha else "none"
    return text.lower() if name in ("display", "visibility") else text
