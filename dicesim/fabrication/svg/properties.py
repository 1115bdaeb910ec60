"""The properties that decide where a shape is and whether it shows, and how their values are spelt.

Each reader raises ValueError for text that it cannot read.
"""

import functools
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import tinycss2.color4

from dicesim.core.arrays import Floats
from dicesim.fabrication.svg.transforms import Box, matrix, rotation, translation

NUMBER = r"(?>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"

PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "q": 101.6, "pt": 72, "pc": 6}
# An ex and a ch depend on the font. CSS allows half an em where that is not known.
_EMS = {"em": 1.0, "ex": 0.5, "ch": 0.5}
_LENGTH = re.compile(rf"({NUMBER})(|px|%|rem|{'|'.join([*PER_INCH, *_EMS])})", re.I)

_SIDES = {"left": 0, "top": 0, "center": 50, "right": 100, "bottom": 100}

_FONT_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}


class BrowserOnlyError(ValueError):
    """The text is CSS that a browser draws, and that neither resvg nor we do."""


class Units(NamedTuple):
    """How many user units there are to each of these."""

    inch: float
    em: float
    rem: float


class Length(NamedTuple):
    number: float
    unit: str = ""

    def in_user_units(self, units: Units) -> "Length":
        """A percentage stays one, as it depends on where it is used."""
        if self.unit in PER_INCH:
            return Length(self.number * units.inch / PER_INCH[self.unit])
        if self.unit in _EMS:
            return Length(self.number * units.em * _EMS[self.unit])
        return Length(self.number * units.rem) if self.unit == "rem" else self

    def of(self, whole: float) -> float:
        return self.number * whole / 100 if self.unit == "%" else self.number


class Color(NamedTuple):
    """Each channel is from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float = 1.0

    @property
    def code(self) -> str:
        return "#" + bytes(round(255 * channel) for channel in self[:3]).hex()


class Link(NamedTuple):
    """A url(). As a paint, it may have another to fall back on."""

    url: str
    fallback: "Color | str | None" = None


CURRENT_COLOR = "currentcolor"
Paint = Color | Link | str | None


def number(text: str) -> float:
    if not re.fullmatch(NUMBER, text) or not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)


def numbers(text: str) -> list[float]:
    if re.sub(rf"{NUMBER}|[\s,]", "", text):
        raise ValueError(text)
    return [number(each) for each in re.findall(NUMBER, text)]


def length(text: str) -> Length:
    if not (found := _LENGTH.fullmatch(text)):
        raise ValueError(text)
    return Length(number(found[1]), found[2].lower().replace("px", ""))


def size(text: str) -> Length:
    if (found := length(text)).number < 0:
        raise ValueError(text)
    return found


def size_or_auto(text: str) -> Length | None:
    return None if text.lower() == "auto" else size(text)


def dashes(text: str) -> tuple[Length, ...]:
    return () if text.lower() == "none" else tuple(map(size, text.replace(",", " ").split()))


def opacity(text: str) -> float:
    return min(1.0, max(0.0, number(text[:-1]) / 100 if text.endswith("%") else number(text)))


def miter_limit(text: str) -> float:
    if (limit := number(text)) < 1:
        raise ValueError(text)
    return limit


def keyword(*known: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in known:
            raise ValueError(text)
        return text.lower()

    return read


def color(text: str) -> Color | str:
    """An ICC colour after it is passed over, as that only refines it for print."""
    found = tinycss2.color4.parse_color(re.sub(r"\s(icc-color|device-cmyk)\(.*", "", text))
    if found is None:
        raise ValueError(text)
    if isinstance(found, str):
        return CURRENT_COLOR
    try:
        channels = found.to("srgb").coordinates
    except NotImplementedError:  # a wide-gamut colour, which is painted all the same
        channels = (0, 0, 0)
    red, green, blue = (min(1.0, max(0.0, channel or 0.0)) for channel in channels)
    return Color(red, green, blue, found.alpha)


def link(text: str) -> Link | None:
    if text.lower() == "none":
        return None
    if not (found := re.fullmatch(r"""url\(\s*["']?(.*?)["']?\s*\)""", text, re.I)):
        raise ValueError(text)
    return Link(unquote(found[1]))


def paint(text: str) -> Paint:
    if text.lower() in ("none", "context-fill", "context-stroke"):
        return None if text.lower() == "none" else text.lower()
    if not (found := re.fullmatch(r"(url\(.*?\))\s*(.*)", text, re.I | re.S)):
        return color(text)
    server = link(found[1])
    return server and server._replace(fallback=None if found[2].lower() in ("", "none") else color(found[2]))


def view_box(text: str) -> Box:
    sides = numbers(text)
    if len(sides) != 4 or min(sides[2:]) < 0:
        raise ValueError(text)
    return Box(*sides)


def transform(text: str) -> Floats | None:
    """(3, 3), as the attribute spells it."""
    function = r"(\w+)\s*\(([^()]*)\)"
    if text != "none" and re.sub(rf"{function}|[\s,]", "", text):
        raise ValueError(text)
    steps = [step for name, inside in re.findall(function, text) for step in _steps(name, numbers(inside))]
    return functools.reduce(np.matmul, steps) if steps else None


def _steps(name: str, given: list[float]) -> list[Floats]:
    match name, given:
        case "matrix", [_, _, _, _, _, _]:
            return [matrix(*given)]
        case "translate", [_] | [_, _]:
            return [matrix(1, 0, 0, 1, *given)]
        case "scale", [x] | [x, _]:
            return [matrix(a=x, d=given[-1])]
        case "rotate", [degrees]:
            return [rotation(math.radians(degrees))]
        case "rotate", [degrees, x, y]:
            return [translation(x, y), rotation(math.radians(degrees)), translation(-x, -y)]
        case "skewX", [degrees]:
            return [matrix(c=math.tan(math.radians(degrees)))]
        case "skewY", [degrees]:
            return [matrix(b=math.tan(math.radians(degrees)))]
    raise ValueError(name)


def _css_transform(text: str) -> Floats | None:
    """Only the functions that CSS spells as the attribute does. The others need units."""
    if re.search("translate|rotate|skew|scale[xyz3]|%", text.lower()):
        raise BrowserOnlyError(text)
    return transform(text.lower())


def _unused(text: str) -> None:
    if text.lower() not in ("none", "view-box"):
        raise BrowserOnlyError(text)


def origin(text: str) -> tuple[Length, Length]:
    words = [*text.lower().split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        raise ValueError(text)
    x, y = (Length(_SIDES[word], "%") if word in _SIDES else length(word) for word in words)
    return x, y


_FILL_RULE = keyword("nonzero", "evenodd")


class Property(NamedTuple):
    read: Callable[[str], Any]
    initial: Any
    inherited: bool = False


def _font_size(text: str) -> Length:
    named = {name: f"{pixels}px" for name, pixels in _FONT_SIZES.items()}
    named |= {"xx-large": "32px", "larger": "1.2em", "smaller": "0.8333em"}
    found = size(named.get(text.lower(), text))
    return Length(found.number / 100, "em") if found.unit == "%" else found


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
    "color": Property(color, Color(0, 0, 0), inherited=True),
    "display": Property(str.lower, "inline"),
    "visibility": Property(keyword("visible", "hidden", "collapse"), "visible", inherited=True),
    "opacity": Property(opacity, 1.0),
    "overflow": Property(keyword("visible", "auto", "hidden", "scroll", "clip"), "hidden"),
    "fill": Property(paint, Color(0, 0, 0), inherited=True),
    "fill-opacity": Property(opacity, 1.0, inherited=True),
    "fill-rule": Property(_FILL_RULE, "nonzero", inherited=True),
    "stroke": Property(paint, None, inherited=True),
    "stroke-opacity": Property(opacity, 1.0, inherited=True),
    "stroke-width": Property(size, Length(1), inherited=True),
    "stroke-linecap": Property(keyword("butt", "round", "square"), "butt", inherited=True),
    "stroke-linejoin": Property(keyword("miter", "round", "bevel"), "miter", inherited=True),
    "stroke-miterlimit": Property(miter_limit, 4.0, inherited=True),
    "stroke-dasharray": Property(dashes, (), inherited=True),
    "stroke-dashoffset": Property(length, Length(0), inherited=True),
    "vector-effect": Property(keyword("none", "non-scaling-stroke"), "none"),
    "stop-color": Property(color, Color(0, 0, 0)),
    "stop-opacity": Property(opacity, 1.0),
    "clip-path": Property(link, None),
    "clip-rule": Property(_FILL_RULE, "nonzero", inherited=True),
    "mask": Property(link, None),
    "mask-type": Property(keyword("luminance", "alpha"), "luminance"),
    "filter": Property(_is_set, False),
    "marker-start": Property(_is_set, False, inherited=True),
    "marker-mid": Property(_is_set, False, inherited=True),
    "marker-end": Property(_is_set, False, inherited=True),
    "pathLength": Property(number, 0.0),
    "transform": Property(_css_transform, None),
    "transform-origin": Property(origin, None),
}
# Those that are never attributes, and are known only so that they can be refused.
NESTED_RULE = "a nested rule"
CSS_ONLY = dict.fromkeys(
    ("translate", "rotate", "scale", "transform-box", "offset-path", NESTED_RULE), Property(_unused, None)
)
GEOMETRY = {
    **dict.fromkeys(("x", "y", "cx", "cy", "x1", "y1", "x2", "y2"), Property(length, Length(0))),
    **dict.fromkeys(("width", "height", "r", "rx", "ry"), Property(size_or_auto, None)),
    "d": Property(_path_data, ""),
    "viewBox": Property(view_box, None),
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
    "transform": transform,
    "d": str,
    # A page of "300 mm" would otherwise lose its real size.
    **dict.fromkeys(("width", "height"), lambda text: size_or_auto(re.sub(r" (?=[a-z])", "", text))),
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
