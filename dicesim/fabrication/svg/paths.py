"""Every kind of shape as path data, that as straight lines, and the areas that those fill or stroke."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
import svg.path

from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.svg.properties import NUMBER
from dicesim.fabrication.svg.styles import Style
from dicesim.model.outlines import tidy
from dicesim.model.parts import Outline

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")

_NUMBER, _FLAG = rf"\s*,?\s*({NUMBER})", r"\s*,?\s*([01])"
_COUNTS = {"Z": 0, "H": 1, "V": 1, "M": 2, "L": 2, "T": 2, "S": 4, "Q": 4, "C": 6}
_ARGUMENTS = {letter: re.compile(_NUMBER * count) for letter, count in _COUNTS.items()}
_ARGUMENTS["A"] = re.compile(_NUMBER * 3 + _FLAG * 2 + _NUMBER * 2)
_COMMAND = re.compile(r"\s*,?\s*([MZLHVCSQTAmzlhvcsqta])")
_MOST_CHORDS = 2000  # to one curve

Segment = svg.path.PathSegment

MAX_CROSSINGS, MAX_DASHES = 10_000, 2000
# Ends that are nearer than this are meant to meet. CAD programs round each line's ends by themselves.
GAP = 0.1 * MM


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


class TooIntricateError(Exception):
    """Its message is the end of a sentence about a shape."""


class Pen(NamedTuple):
    width: float
    cap: str
    join: str
    miter_limit: float
    dashes: tuple[float, ...]
    dash_offset: float


def filled(lines: Sequence[Floats], even_odd: bool) -> Outline:
    """The lines, closed, cut the plane into faces. How often they wind around a face says if it is filled."""
    rings = [each if (each[0] == each[-1]).all() else np.vstack([each, each[:1]]) for each in lines]
    rings = [ring for ring in rings if len(ring) > 3]
    if not rings:
        return shapely.MultiPolygon()
    if len(rings) == 1 and shapely.LineString(rings[0]).is_simple:
        return tidy(shapely.Polygon(rings[0]))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(_noded(rings))))
    windings = _windings(shapely.get_coordinates(shapely.point_on_surface(faces)), _sides(rings))
    return tidy(shapely.union_all(faces[(windings % 2 if even_odd else windings) != 0]))


def enclosed(lines: Sequence[Floats]) -> tuple[Outline, list[bool]]:
    """What the lines enclose, where one loop in another is a hole, and which of them are its edges."""
    distinct, index = np.unique(np.vstack([points[[0, -1]] for points in lines]), axis=0, return_inverse=True)
    spots = shapely.points(distinct)
    each, near = shapely.STRtree(spots).query(spots, "dwithin", GAP)
    meeting = np.arange(len(distinct))
    np.minimum.at(meeting, each, near)
    met = distinct[meeting[meeting]][index.ravel()].reshape(-1, 2, 2)
    joined = [np.vstack([first, each[1:-1], last]) for each, (first, last) in zip(lines, met, strict=True)]
    noded = _noded(joined)
    rims = shapely.boundary(shapely.get_parts(shapely.polygonize(shapely.get_parts(noded))))
    middles = [shapely.LineString(points).interpolate(0.5, normalized=True) for points in joined]
    on_a_rim = set(shapely.STRtree(rims).query(middles, "dwithin", GAP)[0].tolist())
    return tidy(shapely.build_area(noded)), [index in on_a_rim for index in range(len(lines))]


def stroked(lines: Sequence[Line], pen: Pen, tolerance: float) -> shapely.Geometry:
    lines = [Line(_without_repeats(points, tolerance / 1000), closed) for points, closed in lines]
    if sum(pen.dashes) > 0:
        lines = [dash for line in lines for dash in _dashes(line, pen)]
    _check_crossings([line.points for line in lines if len(line.points) > 1])
    radius = pen.width / 2
    chords = min(200, max(4, math.ceil(math.pi / 4 * math.sqrt(radius / tolerance / 2))))
    join = "round" if pen.join == "round" else "bevel"
    areas = []
    for points, closed in lines:
        cap = "flat" if pen.cap == "butt" or (closed and len(points) > 1) else pen.cap
        if len(points) == 1:
            areas.append(shapely.Point(points[0]).buffer(radius, chords, cap_style=cap))
            continue
        # GEOS would join the ends of an open loop, and can leave a false hole in a small closed one.
        # So a loop is drawn as two runs that overlap.
        runs = [points]
        if (points[0] == points[-1]).all():
            runs = [points[:-1], np.vstack([points[-3:], points[1:2]]) if closed else points[-3:]]
        for run in map(shapely.LineString, runs):
            areas.append(run.buffer(radius, chords, cap_style=cap, join_style=join))
        if pen.join == "miter":
            areas += _miters(np.vstack([points, points[1:2]]) if closed else points, pen, tolerance)
    return shapely.union_all(areas).simplify(tolerance / 100)


def _without_repeats(points: Floats, tolerance: float) -> Floats:
    """A side that is only an error of rounding could point anywhere, and so would a corner's tip."""
    is_last_there = np.append(np.linalg.norm(np.diff(points, axis=0), axis=1) > tolerance, True)
    kept: Floats = points[is_last_there]
    kept[0] = points[0]
    return kept


def _sides(lines: Sequence[Floats]) -> Floats:
    """(n, 2, 2): the two ends of each straight side."""
    return np.concatenate([np.stack([points[:-1], points[1:]], axis=1) for points in lines])


def _noded(lines: Sequence[Floats]) -> shapely.Geometry:
    """Cut wherever they cross."""
    _check_crossings(lines)
    return shapely.union_all([shapely.LineString(points) for points in lines])


def _check_crossings(lines: Sequence[Floats]) -> None:
    """A few thousand sides can cross millions of times, so they are counted a few at a time."""
    if sum(map(len, lines)) ** 2 / 2 < MAX_CROSSINGS or shapely.MultiLineString(list(lines)).is_simple:
        return
    sides = shapely.linestrings(_sides(lines))
    nearby, crossings, start = shapely.STRtree(sides), 0, 0
    while start < len(sides):
        end = min(2 * start + 1, start + 100)
        crossings += nearby.query(sides[start:end], "crosses").shape[1]
        start = end
        if crossings > 2 * MAX_CROSSINGS:  # each is found from both of its sides
            raise TooIntricateError(f"crosses itself over {MAX_CROSSINGS} times")


def _windings(points: Floats, sides: Floats) -> Floats:
    """For each of `points` (n, 2), the sides that pass to its right going up, less those going down."""
    order = np.argsort(points[:, 1])
    x, y = points[order].T
    firsts, lasts = np.searchsorted(y, np.sort(sides[:, :, 1], axis=1).T)
    windings = np.zeros(len(points))
    for side in np.flatnonzero(firsts < lasts):
        ((ax, ay), (bx, by)), level = sides[side].tolist(), slice(firsts[side], lasts[side])
        is_right = ax + (y[level] - ay) * (bx - ax) / (by - ay) > x[level]
        windings[order[level]] += is_right * math.copysign(1, by - ay)
    return windings


def _miters(points: Floats, pen: Pen, tolerance: float) -> list[shapely.Polygon]:
    """The tip of each corner. GEOS would shorten one that is over the limit, where SVG leaves it off."""
    headings = np.diff(points[:, 0] + 1j * points[:, 1])
    headings /= np.abs(headings)
    turns, radius = np.angle(headings[1:] / headings[:-1]), pen.width / 2
    reaches = 1 / np.cos(turns / 2)
    tips = []
    for corner in np.flatnonzero((reaches <= pen.miter_limit) & ((reaches - 1) * radius > tolerance / 2)):
        outwards = headings[corner] * radius * -1j * np.sign(turns[corner])
        spread = np.exp(1j * turns[corner] * np.array([0, 0, 0.5, 1]))
        kite = outwards * np.array([0, 1, reaches[corner], 1]) * spread
        tips.append(shapely.Polygon(points[corner + 1] + np.column_stack([kite.real, kite.imag])))
    return tips


def _dashes(line: Line, pen: Pen) -> list[Line]:
    points, pattern = line.points, pen.dashes * (1 + len(pen.dashes) % 2)
    along = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    period = sum(pattern)
    if along[-1] / period * len(pattern) / 2 > MAX_DASHES:
        raise TooIntricateError(f"has over {MAX_DASHES} dashes")
    repeats = math.ceil(along[-1] / period) + 1
    marks = np.cumsum([-(pen.dash_offset % period), *pattern * repeats])[:-1]
    dashes = []
    for start, end in marks.reshape(-1, 2):
        if (end > 0 or start == 0) and start < along[-1]:
            stops = np.unique([max(start, 0), *along[(start < along) & (along < end)], min(end, along[-1])])
            dashes.append(np.column_stack([np.interp(stops, along, axis) for axis in points.T]))
    if line.closed and dashes and (dashes[0][0] == dashes[-1][-1]).all():  # one dash runs over the join
        if len(dashes) == 1:
            return [Line(dashes[0], closed=True)]
        dashes[0] = np.vstack([dashes.pop(), dashes[0][1:]])
    return [Line(dash, closed=False) for dash in dashes]
