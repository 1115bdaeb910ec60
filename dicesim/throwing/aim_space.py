"""The aims that the constraints and the board's symmetry leave open, as points for a search to move among.

A point's coordinates are chosen so that a change in one needs little change in the others: moving the start
keeps the target, and scales the speed for the new distance. All are as seen from the launch zone.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike

from dicesim.core.arrays import MAX_SPEED, Floats, Ints
from dicesim.core.units import GRAVITY, MM
from dicesim.model import Board
from dicesim.model.launch_zones import STYLES, LaunchZone, Style
from dicesim.model.outlines import rect
from dicesim.model.parts import Outline, Part
from dicesim.model.zones import Zone, scoring_zones, zones_of
from dicesim.physics import Physics
from dicesim.throwing.hands import HANDS, Aim, AimConstraints, Hand
from dicesim.throwing.launches import DROP_REACH, Aims, launch, usual_start
from dicesim.throwing.starts import Point, clear_start, clear_starts, start_bounds

STYLE, BEARING, LOG_SPEED, PUSH, START_X, _START_Y = range(6)
AXES = np.eye(6, dtype=bool)  # a mask for each of those
MIRROR = np.array([1, -1, 1, 1, -1, 1])

_STYLES = np.array(list(STYLES))
_FLICK, _ROLL, _TOSS, _DROP = range(4)
# A drop has only a place. Its x and y, scaled, are kept as the bearing and the speed, which do the like.
_PLACE = [BEARING, LOG_SPEED]

# As shares of the way to a face. A higher push sends the die anywhere.
_PUSHES = (-0.65, 0.45)
# A flick slides if it is struck within about this share of the centre, and otherwise tumbles. Results change
# fastest there, so the push's coordinate is stretched there, as far as a hand can tell the difference.
_SLIDING_PUSH = 0.04
_PILOT_THROWS = 50
_LEAST_SPEED = 0.02


class AimSpace:
    """Points are (n, 6). STYLE counts from 0, and BEARING is of the target, from the usual start."""

    def __init__(self, board: Board, hand: Hand, constraints: AimConstraints) -> None:
        self._board, self._zone, self._constraints = board, board.launch_zone, constraints
        self._origin = _seen_from(self._zone, constraints.start or usual_start(board, "flick"))
        self._marks = _marks(board, constraints)
        self._distance = max(float(np.linalg.norm(self._marks.mean(axis=0) - self._origin)), board.die.radius)
        self._push_unit = math.hypot(_SLIDING_PUSH * board.die.inradius, 2.5 * hand.placing)
        # About how far each coordinate must move to change what the hand scores. Styles are never alike.
        bearing = math.hypot(hand.heading, 2.5 * board.die.radius / self._distance)
        start = self._distance * math.hypot(hand.speed, 0.12)
        self.widths = np.array([0, bearing, math.hypot(hand.speed, 0.07), 0.55, start, start])
        self._place_units = (
            math.hypot(DROP_REACH * hand.heading, 2.5 * board.die.radius) / self.widths[_PLACE]
        )
        ranges: dict[str, Floats] = {style: self._range(style) for style in constraints.styles(board)}
        self._styles = np.flatnonzero([style in ranges for style in STYLES])[::-1]
        self._bounds = np.array([ranges.get(style, next(iter(ranges.values()))) for style in STYLES])
        # Then each trial tells as much about its mirror image.
        self.is_symmetric = constraints.target is None and abs(self._origin[0]) < 1e-9 and is_mirrored(board)

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """Anywhere, but most often a flick, from the front and down the middle, as most best aims are."""
        odds = np.cumsum(np.where(self._styles == _FLICK, 3, 1))
        drawn = random.random(count) if len(odds) > 1 else np.zeros(count)
        style = self._styles[np.searchsorted(odds / odds[-1], drawn, side="right")]
        low, high = self._bounds[style].swapaxes(0, 1)
        shares = random.random((count, 6))
        central = np.ix_(style != _DROP, [BEARING, START_X])
        shares[central] = random.triangular(0, 0.5, 1, shares[central].shape)
        shares[style != _ROLL, _START_Y] **= 0.4
        points: Floats = low + shares * (high - low)
        return points

    def pivot_on(self, places: Floats, weights: Floats) -> None:
        """Put targets as far off as most of `places` (n, 2), so that a moved start still leads to them."""
        distances = np.linalg.norm(_seen_from(self._zone, places) - self._origin, axis=1)
        middle = np.quantile(distances, 0.5, weights=weights, method="inverted_cdf")
        self._distance = max(float(middle), self._board.die.radius)

    def kinds(self, points: Floats) -> Ints:
        """Of throw: a flick with backspin, one that slides, one with topspin, or each other style."""
        edge, style = self.widths[PUSH], _styles_of(points)
        return np.where(style == _FLICK, np.digitize(points[:, PUSH], (-edge, edge)), 2 + style)

    def clipped(self, points: Floats) -> Floats:
        bounds = self._bounds[_styles_of(points)]
        return np.clip(points, bounds[:, 0], bounds[:, 1])

    def aims(self, points: Floats) -> Aims:
        """A start that has a part in its way is moved to the nearest that has not."""
        board, constraints, count, style = self._board, self._constraints, len(points), _styles_of(points)
        start = _placed_from(self._zone, points[:, [START_X, _START_Y]])
        for each in set(style.tolist()) - {_DROP}:
            start[style == each] = clear_starts(board, start[style == each], _STYLES[each])
        toward = np.column_stack([np.sin(points[:, BEARING]), np.cos(points[:, BEARING])])
        target = _placed_from(self._zone, self._origin + self._distance * toward)
        places = _placed_from(self._zone, points[style == _DROP][:, _PLACE] * self._place_units)
        table = np.reshape(board.table.outline.bounds, (2, 2))
        target[style == _DROP] = places.clip(table[0] + MM, table[1] - MM)
        if constraints.target:
            target = np.full((count, 2), constraints.target)
        reach = np.linalg.norm(target - start, axis=1) / self._distance
        speed = (np.exp(points[:, LOG_SPEED]) * np.sqrt(reach)).clip(_LEAST_SPEED, MAX_SPEED)
        if constraints.speed:
            speed = np.full(count, constraints.speed)
        return Aims(_STYLES[style], target, speed, self._push_unit * np.sinh(points[:, PUSH]), start)

    def aim(self, point: Floats) -> Aim:
        """In numbers round enough to type."""
        aims, constraints = self.aims(point[None]), self._constraints
        style, target = STYLES[aims.style[0]], constraints.target or _in_whole_mm(aims.target[0])
        if style == "drop":
            return Aim(style, target)
        return Aim(
            style,
            target,
            constraints.speed or round(float(aims.speed[0]), 2),
            round(float(aims.push[0]), 4) + 0.0 if constraints.push is None else constraints.push,
            constraints.start or clear_start(self._board, _in_whole_mm(aims.start[0]), style=style),
        )

    def point(self, aim: Aim) -> Floats:
        """The inverse of `aim`, but for a drop. Of a target at another distance, the bearing is kept."""
        start, target = _seen_from(self._zone, [aim.start or usual_start(self._board, aim.style), aim.target])
        right, ahead = target - self._origin
        reach = max(float(np.linalg.norm(target - start)), self._board.die.radius)
        speed = aim.speed * math.sqrt(self._distance / reach)
        style, push = list(STYLES).index(aim.style), math.asinh(aim.push / self._push_unit)
        return np.array([style, math.atan2(right, ahead), math.log(speed), push, *start])

    def _range(self, style: Style) -> Floats:
        """The least and greatest point (2, 6)."""
        board, constraints, offsets = self._board, self._constraints, self._marks - self._origin
        bounds = np.zeros((2, 6))
        bounds[:, STYLE] = list(STYLES).index(style)
        if style == "drop":
            # Over any part, since a ramp or a funnel may lead to a zone.
            if not constraints.target:
                bounds[:, _PLACE] = _extent(board, board.parts) / self._place_units
            return bounds
        distances = np.linalg.norm(offsets, axis=1)
        if not constraints.target:
            offsets = np.vstack([offsets, _banks(board, self._marks[:, 1].mean()) - self._origin])
        bearings = np.arctan2(offsets[:, 0], offsets[:, 1])
        bounds[:, BEARING] = bearings.min(), bearings.max()
        if not constraints.speed:
            bounds[:, LOG_SPEED] = np.log(_speeds(board, style, distances).clip(_LEAST_SPEED, MAX_SPEED))
        if style == "flick":
            pushes = np.array(_PUSHES) * board.die.inradius if constraints.push is None else constraints.push
            bounds[:, PUSH] = np.arcsinh(pushes / self._push_unit)
        on_zone = _seen_from(self._zone, self._zone.on_board(start_bounds(board)))
        bounds[:, [START_X, _START_Y]] = self._origin if constraints.start else on_zone
        return bounds


def _styles_of(points: Floats) -> Ints:
    return np.rint(points[:, STYLE]).astype(np.int64)


def _in_whole_mm(point: Floats) -> tuple[float, float]:
    return round(point[0] / MM) / 1000, round(point[1] / MM) / 1000


def _extent(board: Board, shapes: Sequence[Part | Zone]) -> Floats:
    """Their least and greatest corner (2, 2)."""
    corners = _seen_from(board.launch_zone, shapely.get_coordinates([shape.outline for shape in shapes]))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _marks(board: Board, constraints: AimConstraints) -> Floats:
    """Points (n, 2) that bound where the die should end."""
    if constraints.target:
        return _seen_from(board.launch_zone, [constraints.target])
    (left, near), (right, far) = _extent(board, scoring_zones(board))
    return np.array([(x, y) for x in (left, (left + right) / 2, right) for y in (near, far)])


def _banks(board: Board, y: float) -> Floats:
    """Points (n, 2) as far to each side as any solid part, since a throw may have to glance off one."""
    solids = [part for part in board.parts if not part.printed]
    sides = _extent(board, solids)[:, 0] if solids else np.empty(0)
    return np.column_stack([sides, np.full(len(sides), y)])


def _speeds(board: Board, style: Style, distances: Floats) -> Floats:
    """The least and greatest (2,) worth trying, for marks at these distances."""
    # Steps, ramps and backstops can reward more speed than a bare table would need.
    reach = np.array([0.75 * distances.min(), 2 * distances.max()])
    speeds: Floats = np.sqrt(reach / _carry(board, style))
    if style == "toss":
        # A slow one carries further than its speed suggests, and one over a wall must fly all the way.
        return np.array([speeds[0] / 2, max(speeds[1], math.sqrt(GRAVITY * reach[1]))])
    return speeds


def _carry(board: Board, style: Style) -> float:
    """Distance over speed squared, measured on this table without the board or any edge."""
    bare = replace(board, parts=(), other_launch_zones=(), table=replace(board.table, outline=rect(100, 100)))
    hand = replace(HANDS["expert"], heading=0, speed=0)
    x, y = usual_start(bare, style) + board.launch_zone.on_board((0, 10))
    launches = launch(bare, Aim(style, (x, y), 1.2), hand, 0, range(_PILOT_THROWS))
    rests = Physics.of(accuracy="fast").new_world(bare).throw_each(launches)
    return float(np.median(np.linalg.norm(rests.position - launches.position, axis=1))) / 1.2**2


# --- A board as it looks from its launch zone: the same to left and right, or the same as from another zone.

# Outlines this close are the same, though their circles have corners in other places.
SAME_PLACE = 0.2 * MM


def _seen_from(zone: LaunchZone, points: ArrayLike) -> Floats:
    """Points (..., 2) in the zone's own axes, with x from its centre line."""
    return zone.in_own_axes(points) - (zone.centre_line, 0)


def _placed_from(zone: LaunchZone, points: ArrayLike) -> Floats:
    """The inverse of `_seen_from`."""
    return zone.on_board(np.add(points, (zone.centre_line, 0)))


def is_mirrored(board: Board) -> bool:
    """In the centre line of its launch zone."""
    zone, parts = board.launch_zone, _parts_in_play(board)
    shapes = _joined(
        ((part.top, part.printed, part.surface, part.multiplier, part.bonus), part.outline) for part in parts
    )
    seen = [shapely.transform(shape, lambda points: _seen_from(zone, points)) for shape in shapes.values()]
    level_across = all(abs(zone.in_own_axes(part.top[1:])[0]) < 1e-9 for part in parts)
    return level_across and all(
        (shape ^ shapely.transform(shape, lambda points: points * (-1, 1))).area < 1e-3 * shape.area
        for shape in seen
    )


def first_alike(board: Board) -> Board:
    """With the first launch zone in use from which it looks as it does from its own."""
    return board.using(launch=_first_alike(board)) if board.other_launch_zones else board


@lru_cache(maxsize=64)
def _first_alike(board: Board) -> str:
    own = _view(board)
    for zone in board.launch_zones[: board.launch_zones.index(board.launch_zone)]:
        other = _view(board.using(launch=zone.name))
        if own.keys() == other.keys() and all(_are_alike(own[key], other[key]) for key in own):
            return zone.name
    return board.launch_zone.name


def moved_point(point: Point, source: LaunchZone, zone: LaunchZone) -> Point:
    """The place that is to `zone` as `point` is to `source`."""
    seen = np.add(_seen_from(source, point), (0, zone.bounds[1] - source.bounds[1]))
    x, y = (np.round(_placed_from(zone, seen), 6) + 0.0).tolist()
    return x, y


def moved_aim(aim: Aim, source: LaunchZone, board: Board) -> Aim:
    """The same throw from the board's launch zone as `aim` is from `source`."""
    zone = board.launch_zone
    start = aim.start and clear_start(board, moved_point(aim.start, source, zone), style=aim.style)
    return replace(aim, target=moved_point(aim.target, source, zone), start=start)


def _parts_in_play(board: Board) -> list[Part]:
    """Its parts, and any other launch zone that lies among them or on the way to them."""
    if not board.other_launch_zones:
        return list(board.parts)
    field = shapely.GeometryCollection([part.outline for part in (board.launch_zone, *board.parts)])
    inside = field.convex_hull.buffer(-SAME_PLACE)
    return [*board.parts, *(zone for zone in board.other_launch_zones if zone.outline.intersects(inside))]


def _view(board: Board) -> dict[object, Outline]:
    """Where each sort of surface is, from the middle of the back of the launch zone. Names do not count."""
    zone = board.launch_zone
    origin = _placed_from(zone, [(0, zone.bounds[1])])

    def traits(part: Part) -> object:
        plane = np.round([*part.top.at(origin), *zone.in_own_axes(part.top[1:])], 5).tolist()
        return *plane, part.printed, part.surface

    def seen(points: Floats) -> Floats:
        return zone.in_own_axes(points - origin)

    shapes = [
        ((traits(zone), zone.styles, zone.height), zone.outline),
        *((traits(part), part.outline) for part in _parts_in_play(board) if part.surface),
        *(((each.multiplier, each.bonus), each.outline) for each in zones_of(board)),
    ]
    return {key: shapely.transform(shape, seen) for key, shape in _joined(shapes).items()}


def _joined(shapes: Iterable[tuple[object, Outline]]) -> dict[object, Outline]:
    """One for each key."""
    alike = defaultdict(list)
    for key, outline in shapes:
        alike[key].append(outline)
    return {key: shapely.union_all(outlines) for key, outlines in alike.items()}


def _are_alike(one: Outline, other: Outline) -> bool:
    return bool(one.buffer(SAME_PLACE).covers(other) and other.buffer(SAME_PLACE).covers(one))
