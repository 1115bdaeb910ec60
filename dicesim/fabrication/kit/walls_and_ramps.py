"""Walls and ramps, which are built from sheets that stand on edge, and not from layers.

A tall thin wall is cut as its face: in straight lengths, or bent round a curve. A ramp is a sloping sheet
on props.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.kit.cuts import Cut, Face, Stock, standing_on
from dicesim.fabrication.pieces import Piece
from dicesim.fabrication.svg.transforms import apply_to_area
from dicesim.model.outlines import polygons, rims_of, tidy
from dicesim.model.parts import Outline

# A wall is at least this many times as tall as it is thick.
_TALLNESS = 2
_MOST_SIDES = 600
# Its width is tried at these shares of the way along a side, since another wall may branch off at any one.
_PROBES = (0.5, 0.27, 0.77, 0.09, 0.93)
# The lengths of a wall may leave this share of it unmade, as at joints that are not square.
_UNMADE = 0.08
# The corners of a curve turn by less than this, and card bends no tighter than so many times its thickness.
_SHARPEST, _TIGHTEST = np.radians(25), 4
_PLAY = 0.01 * MM

_WIDEST_SPAN = 60 * MM  # between props
_PLACES_TRIED = 41
# A prop that is smaller than this share of the largest is of little use.
_SHORTEST_SHARE = 0.45
# Nothing smaller can be cut.
_SHORTEST_PROP, _LOWEST_PROP = 5 * MM, 1 * MM


class Run(NamedTuple):
    """A length of wall, to the left of its `side`."""

    side: shapely.LineString
    width: float

    @property
    def area(self) -> Outline:
        if self.side.is_closed:
            whole = shapely.Polygon(self.side)
            return tidy(whole - whole.buffer(-self.width, join_style="mitre"))
        return self.side.buffer(self.width, single_sided=True, join_style="mitre")


def wall_runs(piece: Piece, stock: Stock) -> list[Run]:
    """None unless it is such a wall."""
    outline, height = shapely.orient_polygons(piece.outline.simplify(_PLAY)), piece.thickness[1]
    widest = height / _TALLNESS + _PLAY
    if height <= stock.thickness or 2 * outline.area / outline.length > widest:
        return []
    for find in (_curved_run, _straight_runs):
        runs = find(outline, stock)
        if runs and max(run.width for run in runs) <= widest:
            made = shapely.union_all([shapely.make_valid(run.area) for run in runs])
            if (outline ^ made).area <= _UNMADE * outline.area:
                return runs
    return []


def wall_cuts(piece: Piece, runs: list[Run], base: float, material: str, stock: Stock) -> list[Cut]:
    """Its layers are side by side, about the middle of each run."""
    cuts, height = [], piece.thickness[1]
    for side, width in runs:
        count, thickness = stock.layers(width, material)
        for layer in range(count):
            front = (width - count * thickness) / 2 + layer * thickness
            start, end = shapely.get_coordinates(side)[:2]
            along = rotations.unit(end - start)
            to_board = standing_on(start + front * _left_of(along), along, base)
            bend = _beside(side, front + thickness / 2) if len(side.coords) > 2 else None
            face = shapely.box(0, 0, (bend or side).length, height)
            cuts.append(Cut(piece, "wall", face, material, thickness, to_board, bend=bend, layer=layer))
    return cuts


def _left_of(direction: Floats) -> Floats:
    return np.array([-direction[1], direction[0]])


def _beside(line: shapely.LineString, distance: float) -> shapely.LineString:
    """To its left."""
    if not line.is_closed:
        return max(shapely.get_parts(line.offset_curve(distance, join_style="mitre")), key=shapely.length)
    inner = shapely.Polygon(line).buffer(-distance, join_style="mitre")
    return shapely.LineString(max(polygons(inner), key=shapely.area, default=shapely.Polygon(line)).exterior)


def _straight_runs(outline: shapely.Polygon, _: Stock) -> list[Run]:
    """Along its longest side first, so that each later length butts against an earlier."""
    runs, left = list[Run](), outline
    rims = rims_of([outline])
    sides = sorted(zip(rims.start, rims.end, strict=True), key=lambda side: -round(math.dist(*side), 6))
    for start, end in sides[:_MOST_SIDES]:
        if left and (run := _run_along(left, start, end)) and (not runs or _is_worth_cutting(run, runs[0])):
            runs.append(run)
            left = tidy(left - run.area.buffer(_PLAY / 10, join_style="mitre"))
    return runs


def _is_worth_cutting(run: Run, first: Run) -> bool:
    """Or else it is a scrap, such as a slanted joint leaves."""
    return bool(run.width > first.width / 4 and run.side.length > 1.5 * run.width)


def _run_along(area: Outline, start: Floats, end: Floats) -> Run | None:
    """The longest rectangle of `area` on the line of this side, as wide as the area is where it is least."""
    along, reach = rotations.unit(end - start), area.length
    own = shapely.transform(area, lambda points: (points - start) @ np.array([along, _left_of(along)]).T)

    def width_at(x: float) -> float:
        across = shapely.get_parts(own & shapely.LineString([(x, _PLAY), (x, reach)]))
        return next((each.bounds[3] for each in across if each and each.bounds[1] < 2 * _PLAY), 0.0)

    widths = {x: width_at(x) for x in np.multiply(_PROBES, math.dist(start, end)).tolist()}
    if not (usable := [x for x, width in widths.items() if width > 10 * _PLAY]):
        return None
    x = min(usable, key=lambda x: round(widths[x], 4))
    blocks = shapely.bounds(polygons(shapely.box(-reach, 2 * _PLAY, reach, widths[x] - 2 * _PLAY) - own))
    low, high = blocks[blocks[:, 0] < x, 2].max(), blocks[blocks[:, 2] > x, 0].min()
    side = shapely.LineString([start + low * along, start + high * along])
    return Run(side, widths[x]) if low < high else None


def _curved_run(outline: shapely.Polygon, stock: Stock) -> list[Run]:
    """A smooth ring, or a smooth strip with two square ends."""
    corners = shapely.get_coordinates(outline.exterior)[:-1]
    steps = np.roll(corners, -1, axis=0) - corners
    headings = np.arctan2(steps[:, 1], steps[:, 0])
    turns = np.abs((headings - np.roll(headings, 1) + np.pi) % (2 * np.pi) - np.pi)
    sharp = np.flatnonzero(turns > _SHARPEST)
    if len(outline.interiors) == 1 and not len(sharp):
        side, width = shapely.LineString(outline.exterior), 2 * outline.area / outline.length
    elif not outline.interiors and len(sharp) == 4 and len(corners) > 4:
        ends = zip(sharp, [*sharp[1:], sharp[0] + len(corners)], strict=True)
        sides = [shapely.LineString(corners[np.arange(a, b + 1) % len(corners)]) for a, b in ends]
        *_, other, side = sorted(sides, key=shapely.length)
        width = 2 * outline.area / (side.length + other.length)
    else:
        return []
    bending = turns[turns <= _SHARPEST].sum() / (1 if outline.interiors else 2)
    is_gentle = side.length > _TIGHTEST * max(stock.thickness, width / 2) * bending
    return [Run(side, width)] if is_gentle and len(side.coords) > 2 else []


def bevel_of(piece: Piece, thickness: float) -> float:
    """How far back from its low edge the sheet's underside must be cut away, to lie on what is beneath."""
    angle = math.atan(math.hypot(*piece.part.top[1:]))
    return max(0.0, (thickness - piece.thickness[0] / math.cos(angle)) / math.tan(angle))


def ramp_cuts(piece: Piece, face: Face, base: float, material: str, thickness: float) -> list[Cut]:
    """Its props, and then its slope, whose front is the ramp's own top."""
    ramp = _Ramp(piece, base, material, thickness)
    back = ramp.back_props()
    return [*ramp.side_props(has_a_back=bool(back)), *back, ramp.slope(face)]


class _Ramp:
    """Its plan is the ramp from above, with x across it and y uphill from its low edge."""

    def __init__(self, piece: Piece, base: float, material: str, thickness: float) -> None:
        self._piece, self._base, self._thickness = piece, base, thickness
        self._material, self._low = material, piece.thickness[0]
        self._rise = math.hypot(*piece.part.top[1:])
        self._uphill = np.array(piece.part.top[1:]) / self._rise
        self._across = np.array([self._uphill[1], -self._uphill[0]])
        self._foot = float((shapely.get_coordinates(piece.outline) @ self._uphill).min())
        self._to_plan = np.array([[*self._across, 0], [*self._uphill, -self._foot], [0, 0, 1]])
        self._plan = apply_to_area(self._to_plan, piece.outline)
        # The height of the sheet's underside over the low edge, were the table not in the way.
        self._underside = self._low - thickness * math.hypot(1, self._rise)

    def slope(self, face: Face) -> Cut:
        cos, sin = np.array([1, self._rise]) / math.hypot(1, self._rise)
        to_shape, uphill = np.diag([1, 1 / cos, 1]) @ self._to_plan, self._uphill
        axes = [(*self._across, 0, 0), (*cos * uphill, sin, 0), (*-sin * uphill, cos, 0)]
        to_board = np.array([*axes, (*self._foot * uphill, self._base + self._low, 1)]).T
        sheet, face = apply_to_area(to_shape, self._piece.outline), replace(face, to_shape=to_shape)
        return Cut(self._piece, "slope", sheet, self._material, self._thickness, to_board, face)

    def back_props(self) -> list[Cut]:
        """They close its high end, so that no die gets under it."""
        y = self._plan.bounds[3] - self._thickness
        height = self._underside + self._rise * y
        return [
            self._prop(shapely.box(left, 0, right, height), (0, y), self._across)
            for left, right in _stretches(self._plan, y + self._thickness / 2)
            if right - left >= _SHORTEST_PROP and height >= _LOWEST_PROP
        ]

    def side_props(self, has_a_back: bool) -> list[Cut]:
        """They are spread over the width in which a prop is of use, which is less if the ramp narrows."""
        left, _, right, _ = self._plan.bounds
        tried = np.linspace(left, right - self._thickness, _PLACES_TRIED).tolist()
        sizes = np.array([sum(each.area for each in self._side_shapes(x, has_a_back)) for x in tried]) ** 0.5
        useful = np.compress(sizes >= _SHORTEST_SHARE * sizes.max(), tried)
        span = float(np.ptp(useful))
        count = 1 + math.ceil(span / _WIDEST_SPAN - 1e-6)
        places = np.linspace(useful[0], useful[-1], count) if span > 2 * self._thickness else [useful.mean()]
        return [
            self._prop(shape, (x + self._thickness, 0), self._uphill)
            for x in places
            for shape in self._side_shapes(x, has_a_back)
        ]

    def _side_shapes(self, x: float, has_a_back: bool) -> list[shapely.Polygon]:
        """Of the props whose left side is at `x`."""
        sideways, shapes = shapely.transform(self._plan, lambda points: points[:, ::-1]), []
        far = self._plan.bounds[3] - self._thickness * has_a_back
        for start, end in _stretches(sideways, x + self._thickness / 2):
            ends = max(start, -self._underside / self._rise), min(end, far)
            (start, first), (end, last) = ((y, max(0, self._underside + self._rise * y)) for y in ends)
            if end - start >= _SHORTEST_PROP and last >= _LOWEST_PROP:
                corners = [(start, 0), (end, 0), (end, last), (start, round(first, 9))]
                shapes.append(shapely.MultiPoint(corners).convex_hull)
        return shapes

    def _prop(self, shape: shapely.Polygon, place: tuple[float, float], along: Floats) -> Cut:
        start = place[0] * self._across + (place[1] + self._foot) * self._uphill
        to_board = standing_on(start, along, self._base)
        return Cut(self._piece, "prop", shape, self._material, self._thickness, to_board)


def _stretches(plan: shapely.Polygon, y: float) -> list[tuple[float, float]]:
    """From which x to which the plan is over that y."""
    left, _, right, _ = plan.bounds
    crossings = shapely.get_parts(plan & shapely.LineString([(left - 1, y), (right + 1, y)]))
    return [(each.bounds[0], each.bounds[2]) for each in crossings if each.length]
