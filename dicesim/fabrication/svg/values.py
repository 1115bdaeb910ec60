"""The values of SVG's attributes and styles. Each reader raises ValueError for text that it cannot read."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

import tinycss2
import tinycss2.color4

NUMBER = r"(?>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"

PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "q": 101.6, "pt": 72, "pc": 6}
# An ex and a ch depend on the font. CSS allows half an em where that is not known.
_EMS = {"em": 1.0, "ex": 0.5, "ch": 0.5}
_LENGTH = re.compile(rf"({NUMBER})(|px|%|rem|{'|'.join([*PER_INCH, *_EMS])})", re.I)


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


def tokens_of(text: str) -> list[Any]:
    tokens = tinycss2.parse_component_value_list(text, skip_comments=True)
    return [token for token in tokens if token.type != "whitespace"]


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
