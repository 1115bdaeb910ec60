"""Transforms, as SVG's attribute and CSS spell them, and the one that fits a viewBox into a viewport."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
import shapely
import shapely.affinity

from dicesim.core.arrays import Floats
from dicesim.fabrication.svg import values
from dicesim.fabrication.svg.values import Length

_DEGREES_PER = {"deg": 1.0, "grad": 0.9, "rad": 180 / math.pi, "turn": 360.0}
_IN_ATTRIBUTES = {
    "matrix": (6,),
    "translate": (1, 2),
    "scale": (1, 2),
    "rotate": (1, 3),
    "skewX": (1,),
    "skewY": (1,),
}
_SIDES = {"left": 0, "top": 0, "center": 50, "right": 100, "bottom": 100}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def polygon(self) -> shapely.Polygon:
        return shapely.box(self.x, self.y, self.x + self.width, self.y + self.height)

    @property
    def from_unit_square(self) -> Floats:
        return matrix(self.width, 0, 0, self.height, self.x, self.y)


class Step(NamedTuple):
    """One function of a transform. Its shift is kept as lengths, since they may be percentages."""

    linear: tuple[float, float, float, float] = (1, 0, 0, 1)
    x: Length = Length(0)
    y: Length = Length(0)

    def within(self, box: Box) -> Floats:
        a, b, c, d = self.linear
        return matrix(a, b, c, d, self.x.of(box.width), self.y.of(box.height))


def matrix(a: float = 1, b: float = 0, c: float = 0, d: float = 1, e: float = 0, f: float = 0) -> Floats:
    """(3, 3), from the numbers of SVG's matrix()."""
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], dtype=float)


def translation(x: float, y: float) -> Floats:
    return matrix(e=x, f=y)


def inverse(transform: Floats) -> Floats:
    return np.asarray(np.linalg.inv(transform), dtype=float)


def apply(transform: Floats, points: Floats) -> Floats:
    """`points` is (n, 2)."""
    return points @ transform[:2, :2].T + transform[:2, 2]


def apply_to_area(transform: Floats, area: shapely.Geometry) -> shapely.Geometry:
    moved = shapely.transform(area, lambda points: apply(transform, points))
    return moved if moved.is_valid else shapely.make_valid(moved, method="structure", keep_collapsed=False)


def stretch_of(transform: Floats) -> float:
    """The most that it lengthens any line. It is 0 if it flattens the plane, when nothing is drawn."""
    (a, c), (b, d) = transform[:2, :2].tolist()
    return (math.hypot(a + d, b - c) + math.hypot(a - d, b + c)) / 2 if a * d != b * c else 0.0


def fitted(view_box: Box, viewport: Box, aspect: str) -> Floats:
    """`aspect` is the value of preserveAspectRatio."""
    scales, shares = np.divide(viewport[2:], view_box[2:]), np.array([0.5, 0.5])
    if aligned := re.search(r"x(Min|Mid|Max)Y(Min|Mid|Max)", aspect):
        shares = np.array([("Min", "Mid", "Max").index(side) / 2 for side in aligned.groups()])
    if "none" not in aspect:
        scales[:] = scales.max() if "slice" in aspect else scales.min()
    x, y = viewport[:2] + shares * (viewport[2:] - scales * view_box[2:]) - scales * view_box[:2]
    return matrix(scales[0], 0, 0, scales[1], x, y)


def view_box(text: str) -> Box:
    sides = values.numbers(text)
    if len(sides) != 4 or min(sides[2:]) < 0:
        raise ValueError(text)
    return Box(*sides)


def from_attribute(text: str) -> tuple[Step, ...]:
    function = r"(\w+)\s*\(([^()]*)\)"
    if text != "none" and re.sub(rf"{function}|[\s,]", "", text):
        raise ValueError(text)
    steps = []
    for name, inside in re.findall(function, text):
        given = values.numbers(inside)
        if len(given) not in _IN_ATTRIBUTES.get(name, ()):
            raise ValueError(text)
        if name == "rotate" and len(given) == 3:
            angle, x, y = given
            steps += [_step("translate", [x, y]), _step(name, [angle]), _step("translate", [-x, -y])]
        else:
            steps.append(_step(name.lower(), given))
    return tuple(steps)


def from_css(text: str) -> tuple[Step, ...]:
    """Unlike the attribute, it needs a unit on each length and angle."""
    steps = []
    for token in [] if text.lower() == "none" else values.tokens_of(text):
        if token.type != "function":
            raise ValueError(text)
        given = [each for each in token.arguments if each.type not in ("whitespace", "literal")]
        if token.lower_name.startswith("translate"):
            steps.append(_step(token.lower_name, [_css_length(each) for each in given]))
        elif token.lower_name.startswith(("rotate", "skew")):
            steps.append(_step(token.lower_name, [_css_degrees(each) for each in given]))
        else:
            factors = [values.length(each.serialize()) for each in given]
            steps.append(_step(token.lower_name, [factor.of(1) for factor in factors]))
    return tuple(steps)


def origin(text: str) -> tuple[Length, Length]:
    words = [*text.lower().split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        raise ValueError(text)
    x, y = (Length(_SIDES[word], "%") if word in _SIDES else values.length(word) for word in words)
    return x, y


def _css_length(token: Any) -> Length:
    if token.type == "number" and token.value:
        raise ValueError(token)
    return values.length(token.serialize())


def _css_degrees(token: Any) -> float:
    if token.type == "dimension" and token.lower_unit in _DEGREES_PER:
        return values.number(token.representation) * _DEGREES_PER[token.lower_unit]
    if token.type == "number" and not token.value:
        return 0.0
    raise ValueError(token)


def _step(name: str, given: list[Any]) -> Step:
    def shift(x: float | Length, y: float | Length) -> Step:
        return Step((1, 0, 0, 1), *(each if isinstance(each, Length) else Length(each) for each in (x, y)))

    def skew(x: float, y: float) -> Step:
        return Step((1, math.tan(math.radians(y)), math.tan(math.radians(x)), 1))

    match name, given:
        case "matrix", [a, b, c, d, e, f]:
            return Step((a, b, c, d), Length(e), Length(f))
        case ("translate", [x, y]) | ("translate3d", [x, y, _]):
            return shift(x, y)
        case "translate" | "translatex", [x]:
            return shift(x, 0)
        case "translatey", [y]:
            return shift(0, y)
        case "scale", [x] | [x, _]:
            return Step((x, 0, 0, given[-1]))
        case "scalex", [x]:
            return Step((x, 0, 0, 1))
        case "scaley", [y]:
            return Step((1, 0, 0, y))
        case "rotate" | "rotatez", [angle]:
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            return Step((cos, sin, -sin, cos))
        case "skew", [x, y]:
            return skew(x, y)
        case "skew" | "skewx", [x]:
            return skew(x, 0)
        case "skewy", [y]:
            return skew(0, y)
    raise ValueError(name)
