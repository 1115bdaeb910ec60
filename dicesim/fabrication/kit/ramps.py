"""A ramp is a sloping sheet, on props that stand on edge beneath it."""

import math
from dataclasses import replace

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.kit.cuts import Cut, Face, standing_on
from dicesim.fabrication.pieces import Piece
from dicesim.fabrication.svg.transforms import apply_to_area

_WIDEST_SPAN = 60 * MM  # between props
_PLACES_TRIED = 41
# A prop that is smaller than this share of the largest is of little use.
_SHORTEST_SHARE = 0.45
# Nothing smaller can be cut.
_SHORTEST_PROP, _LOWEST_PROP = 5 * MM, 1 * MM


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
