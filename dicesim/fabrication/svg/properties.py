"""The properties that decide where a shape is, and whether it shows."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dicesim.fabrication.svg import transforms, values
from dicesim.fabrication.svg.values import Color, Length, keyword

_FONT_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}
_FILL_RULE = keyword("nonzero", "evenodd")


class Property(NamedTuple):
    read: Callable[[str], Any]
    initial: Any
    inherited: bool = False


def _font_size(text: str) -> Length:
    named = {name: f"{pixels}px" for name, pixels in _FONT_SIZES.items()}
    named |= {"xx-large": "32px", "larger": "1.2em", "smaller": "0.8333em"}
    found = values.size(named.get(text.lower(), text))
    return Length(found.number / 100, "em") if found.unit == "%" else found


def _as_transform(function: str) -> Callable[[str], Any]:
    """`rotate: 5deg` is short for `transform: rotate(5deg)`."""
    return lambda text: () if text.lower() == "none" else transforms.from_css(f"{function}({text})")


def _path_data(text: str) -> str:
    if text.lower() == "none":
        return ""
    if not (found := re.fullmatch(r"""path\(\s*["'](.*)["']\s*\)""", text, re.I | re.S)):
        raise ValueError(text)
    return found[1]


def _is_set(text: str) -> bool:
    return text.lower() != "none"


# Those that any element may have, as an attribute or in CSS.
PRESENTATION = {
    "font-size": Property(_font_size, Length(16), inherited=True),
    "color": Property(values.color, Color(0, 0, 0), inherited=True),
    "display": Property(str.lower, "inline"),
    "visibility": Property(keyword("visible", "hidden", "collapse"), "visible", inherited=True),
    "opacity": Property(values.opacity, 1.0),
    "overflow": Property(keyword("visible", "auto", "hidden", "scroll", "clip"), "hidden"),
    "fill": Property(values.paint, Color(0, 0, 0), inherited=True),
    "fill-opacity": Property(values.opacity, 1.0, inherited=True),
    "fill-rule": Property(_FILL_RULE, "nonzero", inherited=True),
    "stroke": Property(values.paint, None, inherited=True),
    "stroke-opacity": Property(values.opacity, 1.0, inherited=True),
    "stroke-width": Property(values.size, Length(1), inherited=True),
    "stroke-linecap": Property(keyword("butt", "round", "square"), "butt", inherited=True),
    "stroke-linejoin": Property(keyword("miter", "round", "bevel"), "miter", inherited=True),
    "stroke-miterlimit": Property(values.miter_limit, 4.0, inherited=True),
    "stroke-dasharray": Property(values.dashes, (), inherited=True),
    "stroke-dashoffset": Property(values.length, Length(0), inherited=True),
    "vector-effect": Property(keyword("none", "non-scaling-stroke"), "none"),
    "stop-color": Property(values.color, Color(0, 0, 0)),
    "stop-opacity": Property(values.opacity, 1.0),
    "clip-path": Property(values.link, None),
    "clip-rule": Property(_FILL_RULE, "nonzero", inherited=True),
    "mask": Property(values.link, None),
    "mask-type": Property(keyword("luminance", "alpha"), "luminance"),
    "filter": Property(_is_set, False),
    "marker-start": Property(_is_set, False, inherited=True),
    "marker-mid": Property(_is_set, False, inherited=True),
    "marker-end": Property(_is_set, False, inherited=True),
    "pathLength": Property(values.number, 0.0),
    "transform": Property(transforms.from_css, ()),
    "transform-origin": Property(transforms.origin, None),
}
# Those that are never attributes.
CSS_ONLY = {
    "transform-box": Property(
        keyword("view-box", "fill-box", "content-box", "stroke-box", "border-box"), "view-box"
    ),
    "offset-path": Property(_is_set, False),
    **{name: Property(_as_transform(name), ()) for name in ("translate", "rotate", "scale")},
}
GEOMETRY = {
    **dict.fromkeys(("x", "y", "cx", "cy", "x1", "y1", "x2", "y2"), Property(values.length, Length(0))),
    **dict.fromkeys(("width", "height", "r", "rx", "ry"), Property(values.size_or_auto, None)),
    "d": Property(_path_data, ""),
    "viewBox": Property(transforms.view_box, None),
}
PROPERTIES = PRESENTATION | CSS_ONLY | GEOMETRY

_PREFIXED = ("transform", "transform-origin", "clip-path", "mask", "filter", "opacity")
SHORTHANDS = {
    "marker": ("marker-start", "marker-mid", "marker-end"),
    "offset": ("offset-path",),
    **dict.fromkeys(("mask-image", "-webkit-mask-image"), ("mask",)),
    **{f"-webkit-{name}": (name,) for name in _PREFIXED},
}
# Where an attribute is spelled differently from the property.
ATTRIBUTE_READERS: dict[str, Callable[[str], Any]] = {
    "transform": transforms.from_attribute,
    "d": str,
    # A page of "300 mm" would otherwise lose its real size.
    **dict.fromkeys(("width", "height"), lambda text: values.size_or_auto(re.sub(r" (?=[a-z])", "", text))),
}

_PLACE = ("x", "y", "width", "height")
# The geometry that each element takes from CSS or attributes, and that which it takes only from attributes.
STYLED_GEOMETRY = {
    "rect": (*_PLACE, "rx", "ry"),
    "circle": ("cx", "cy", "r"),
    "ellipse": ("cx", "cy", "rx", "ry"),
    "path": ("d",),
    "use": _PLACE,
}
PLAIN_GEOMETRY = {
    "line": ("x1", "y1", "x2", "y2"),
    "mask": _PLACE,
    "svg": (*_PLACE, "viewBox"),
    "symbol": (*_PLACE, "viewBox"),
}
