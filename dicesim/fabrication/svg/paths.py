"""Every kind of shape as path data, and path data as straight lines."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import svg.path

from dicesim.core.arrays import Floats
from dicesim.fabrication.svg.styles import Style
from dicesim.fabrication.svg.values import NUMBER

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")

_NUMBER, _FLAG = rf"\s*,?\s*({NUMBER})", r"\s*,?\s*([01])"
_ARGUMENTS = {
    **{
        letter: re.compile(_NUMBER * count)
        for letter, count in zip("ZHVMLTSQC", (0, 1, 1, 2, 2, 2, 4, 4, 6), strict=True)
    },
    "A": re.compile(_NUMBER * 3 + _FLAG * 2 + _NUMBER * 2),
}
_COMMAND = re.compile(r"\s*,?\s*([MZLHVCSQTAmzlhvcsqta])")
_MOST_CHORDS = 2000  # to one curve

Segment = svg.path.PathSegment


class Line(NamedTuple):
    """One subpath."""

    points: Floats  # (n, 2). If it is closed, the last is the first again
    closed: bool


def path_data(element: Element, style: Style, viewport: tuple[float, float]) -> str:
    """It is empty for a shape that has no size."""
    across, down = viewport

    def length(name: str) -> float:
        whole = across if "x" in name or name == "width" else diagonal_of(viewport) if name == "r" else down
        return 0.0 if style[name] is None else float(style[name].of(whole))

    def radii() -> tuple[float, float]:
        """One that is left out is the same as the other."""
        return length("ry" if style["rx"] is None else "rx"), length("rx" if style["ry"] is None else "ry")

    match element.tag:
        case "rect":
            return _rect(length("x"), length("y"), length("width"), length("height"), *radii())
        case "circle":
            return _ellipse(length("cx"), length("cy"), length("r"), length("r"))
        case "ellipse":
            return _ellipse(length("cx"), length("cy"), *radii())
        case "line":
            return f"M{length('x1')} {length('y1')}L{length('x2')} {length('y2')}"
        case "polyline" | "polygon":
            return _polyline(element.get("points", ""), element.tag == "polygon")
    return str(style["d"])


def diagonal_of(viewport: tuple[float, float]) -> float:
    """What a percentage refers to, if it runs neither across nor down."""
    return math.hypot(*viewport) / math.sqrt(2)


def _rect(x: float, y: float, width: float, height: float, rx: float, ry: float) -> str:
    if not (width and height):
        return ""
    right, bottom, rx, ry = x + width, y + height, min(rx, width / 2), min(ry, height / 2)
    if not (rx and ry):
        return f"M{x} {y}H{right}V{bottom}H{x}Z"
    arc = f"A{rx} {ry} 0 0 1"
    return (
        f"M{x + rx} {y}H{right - rx}{arc} {right} {y + ry}V{bottom - ry}{arc} {right - rx} {bottom}"
        f"H{x + rx}{arc} {x} {bottom - ry}V{y + ry}{arc} {x + rx} {y}Z"
    )


def _ellipse(x: float, y: float, rx: float, ry: float) -> str:
    ends = ((x, y + ry), (x - rx, y), (x, y - ry), (x + rx, y))
    arcs = "".join(f"A{rx} {ry} 0 0 1 {end_x} {end_y}" for end_x, end_y in ends)
    return f"M{x + rx} {y}{arcs}Z" if rx and ry else ""


def _polyline(points: str, closed: bool) -> str:
    """A number without a partner is dropped. Other faults are left in, to be found as path data."""
    words = re.findall(rf"{NUMBER}|[^\s,]", points)
    good = list(itertools.takewhile(re.compile(NUMBER).fullmatch, words))
    data = "M" + " ".join(good[: len(good) // 2 * 2]) + "Z" * closed if len(good) > 1 else ""
    return data + "?" * (len(good) < len(words))


def read_commands(data: str, most: int) -> tuple[list[str], bool]:
    """Up to `most` commands, and whether they are all of it. A browser draws up to the first fault."""
    commands: list[str] = []
    position, letter = 0, ""
    while len(commands) < most:
        if named := _COMMAND.match(data, position):
            letter = named[1]
        elif letter in ("", "Z", "z"):
            break
        given = _ARGUMENTS[letter.upper()].match(data, named.end() if named else position)
        if not given or not (commands or letter in "Mm"):
            break
        numbers = list(given.groups())
        if not all(abs(float(number)) < 1e38 for number in numbers):  # a browser's floats end there
            break
        if letter in "Aa":
            numbers[:2] = (radius.lstrip("-") for radius in numbers[:2])
        commands.append(letter + " ".join(numbers))
        position, letter = given.end(), {"M": "L", "m": "l"}.get(letter, letter)
    return commands, not data[position:].strip(" \t\r\n,")


def segments_of(commands: list[str]) -> list[Segment]:
    return list(svg.path.parse_path("".join(commands)))


def flattened(segments: list[Segment], tolerance: float) -> Iterator[Line]:
    """No chord strays further than `tolerance` from its curve."""
    points: list[complex] = []
    for segment in segments:
        if isinstance(segment, svg.path.Move):
            if len(points) > 1:
                yield _line(points, closed=False)
            points = [segment.end]
            continue
        count = _chords(segment, tolerance)
        points += [*(segment.point(step / count) for step in range(1, count)), segment.end]
        if isinstance(segment, svg.path.Close):
            yield _line(points, closed=True)
            points = [segment.end]
    if len(points) > 1:
        yield _line(points, closed=False)


def count_points(segments: list[Segment], tolerance: float) -> int:
    """How many `flattened` would give."""
    return sum(_chords(segment, tolerance) for segment in segments)


def _line(points: list[complex], closed: bool) -> Line:
    distinct = [point for point, _ in itertools.groupby(points)]
    return Line(np.array(distinct, dtype=complex).view(float).reshape(-1, 2), closed)


def _chords(segment: Segment, tolerance: float) -> int:
    """A chord strays by at most an eighth of the curve's greatest second derivative along it."""
    if isinstance(segment, svg.path.CubicBezier):
        a, b, c, d = segment.start, segment.control1, segment.control2, segment.end
        bend = 6 * max(abs(a - 2 * b + c), abs(b - 2 * c + d))
    elif isinstance(segment, svg.path.QuadraticBezier):
        bend = 2 * abs(segment.start - 2 * segment.control + segment.end)
    elif isinstance(segment, svg.path.Arc) and hasattr(segment, "delta"):  # or else it is a straight line
        radius = max(segment.radius.real, segment.radius.imag) * segment.radius_scale
        # Even the smallest circle keeps 16 sides, by which it is still known for one.
        bend = math.radians(segment.delta) ** 2 * max(radius, 50 * tolerance)
    else:
        return 1
    return math.ceil(min(_MOST_CHORDS, math.sqrt(bend / tolerance / 8)))
