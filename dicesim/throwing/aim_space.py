"""The aims that the constraints leave open, as points that a search can move among.

A point's coordinates are chosen so that a change in one needs little change in the others: moving the start
keeps the target, and scales the speed for the new distance.
"""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.outlines import rect
from dicesim.board.parts import Outline, Style
from dicesim.board.zones import scoring_zones
from dicesim.core.arrays import MAX_SPEED, Bools, Floats, Ints
from dicesim.core.units import MM
from dicesim.physics import Physics
from dicesim.throwing.hands import HANDS, Aim, AimConstraints, Hand
from dicesim.throwing.launches import Aims, launch, usual_start
from dicesim.throwing.starts import clear_start, clear_starts, start_bounds

ROLL, BEARING, LOG_SPEED, PUSH, START_X, START_Y = range(6)
AXES = np.eye(6, dtype=bool)  # a mask for each of those
MIRROR = np.array([1, -1, 1, 1, -1, 1])

# As shares of the way to a face. A higher push sends the die anywhere.
_PUSHES = (-0.65, 0.45)
# A flick slides if it is struck within about this share of the centre, and otherwise tumbles. Results change
# fastest there, so the push's coordinate is stretched there, as far as a hand can tell the difference.
_SLIDING_PUSH = 0.04
_PILOT_THROWS = 50
_LEAST_SPEED = 0.02


class AimSpace:
    """Points are (n, 6). ROLL is 1 or 0, and BEARING is of the target, from the middle of the launch zone."""

    def __init__(self, board: Board, hand: Hand, constraints: AimConstraints) -> None:
        self._board, self._constraints = board, constraints
        self._origin = np.array(constraints.start or usual_start(board, "flick"))
        self._marks = _marks(board, constraints)
        self._distance = max(float(np.linalg.norm(self._marks.mean(axis=0) - self._origin)), board.die.radius)
        self._push_unit = math.hypot(_SLIDING_PUSH * board.die.inradius, 2.5 * hand.placing)
        given = constraints.style if constraints.push is None else "flick"
        styles = [given] if given else board.launch_zone.styles
        self._bounds = {style == "roll": self._range(style) for style in styles}
        # About how far each coordinate must move to change what the hand scores. Styles are never alike.
        bearing = math.hypot(hand.heading, 2.5 * board.die.radius / self._distance)
        start = self._distance * math.hypot(hand.speed, 0.12)
        self.widths = np.array([0, bearing, math.hypot(hand.speed, 0.07), 0.55, start, start])
        # Then each trial tells as much about its mirror image.
        self.is_symmetric = constraints.target is None and not self._origin[0] and _is_symmetric(board)

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """Anywhere, but most often a flick, from the front and down the middle, as most best aims are."""
        may_be_either = len(self._bounds) > 1
        is_roll = random.random(count) < 0.25 if may_be_either else np.full(count, True in self._bounds)
        low, high = self._ends(is_roll)
        shares = random.random((count, 6))
        shares[:, [BEARING, START_X]] = random.triangular(0, 0.5, 1, (count, 2))
        shares[~is_roll, START_Y] **= 0.4
        points: Floats = low + shares * (high - low)
        return points

    def pivot_on(self, places: Floats, weights: Floats) -> None:
        """Put targets as far off as most of `places` (n, 2), so that a moved start still leads to them."""
        distances = np.linalg.norm(places - self._origin, axis=1)
        middle = np.quantile(distances, 0.5, weights=weights, method="inverted_cdf")
        self._distance = max(float(middle), self._board.die.radius)

    def kinds(self, points: Floats) -> Ints:
        """Of throw: a flick with backspin, one that slides, one with topspin, or a roll."""
        edge = self.widths[PUSH]
        return np.where(points[:, ROLL] > 0.5, 3, np.digitize(points[:, PUSH], (-edge, edge)))

    def clipped(self, points: Floats) -> Floats:
        return np.clip(points, *self._ends(points[:, ROLL] > 0.5))

    def aims(self, points: Floats) -> Aims:
        """A start that has a part in its way is moved to the nearest that has not."""
        constraints, count = self._constraints, len(points)
        start = clear_starts(self._board, points[:, [START_X, START_Y]])
        toward = np.column_stack([np.sin(points[:, BEARING]), np.cos(points[:, BEARING])])
        target = self._origin + self._distance * toward
        if constraints.target:
            target = np.full((count, 2), constraints.target)
        reach = np.linalg.norm(target - start, axis=1) / self._distance
        speed = (np.exp(points[:, LOG_SPEED]) * np.sqrt(reach)).clip(_LEAST_SPEED, MAX_SPEED)
        if constraints.speed:
            speed = np.full(count, constraints.speed)
        return Aims(
            np.where(points[:, ROLL] > 0.5, "roll", "flick"),
            target,
            speed,
            self._push_unit * np.sinh(points[:, PUSH]),
            start,
        )

    def aim(self, point: Floats) -> Aim:
        """In numbers round enough to type."""
        aims, constraints = self.aims(point[None]), self._constraints
        return Aim(
            aims.style[0].item(),
            constraints.target or _in_whole_mm(aims.target[0]),
            constraints.speed or round(float(aims.speed[0]), 2),
            round(float(aims.push[0]), 4) + 0.0 if constraints.push is None else constraints.push,
            constraints.start or clear_start(self._board, _in_whole_mm(aims.start[0])),
        )

    def point(self, aim: Aim) -> Floats:
        """The inverse of `aim`. Of a target at another distance, only the bearing is kept."""
        start = np.array(aim.start or usual_start(self._board, aim.style))
        right, ahead = np.subtract(aim.target, self._origin)
        reach = max(float(np.linalg.norm(aim.target - start)), self._board.die.radius)
        speed = aim.speed * math.sqrt(self._distance / reach)
        push = math.asinh(aim.push / self._push_unit)
        return np.array([aim.style == "roll", math.atan2(right, ahead), math.log(speed), push, *start])

    def _ends(self, is_roll: Bools) -> tuple[Floats, Floats]:
        """The least and greatest point (n, 6) in each one's style."""
        either = next(iter(self._bounds.values()))
        bounds = np.array([self._bounds.get(roll, either) for roll in (False, True)])[is_roll.astype(int)]
        return bounds[:, 0], bounds[:, 1]

    def _range(self, style: Style) -> Floats:
        """(2, 6)."""
        board, constraints, offsets = self._board, self._constraints, self._marks - self._origin
        distances = np.linalg.norm(offsets, axis=1)
        if not constraints.target:
            offsets = np.vstack([offsets, _banks(board, self._marks[:, 1].mean()) - self._origin])
        bearings = np.arctan2(offsets[:, 0], offsets[:, 1])
        speeds = np.ones(2)
        if not constraints.speed:
            # Steps, ramps and backstops can reward more speed than a bare table would need.
            reach = np.array([0.75 * distances.min(), 2 * distances.max()])
            speeds = np.clip(np.sqrt(reach / _carry(board, style)), _LEAST_SPEED, MAX_SPEED)
        roll, push = float(style == "roll"), constraints.push
        pushes = np.array(_PUSHES) * board.die.inradius if push is None else np.full(2, push)
        stretched = np.arcsinh(pushes * (1 - roll) / self._push_unit)
        starts = np.full((2, 2), constraints.start) if constraints.start else start_bounds(board)
        widest = bearings.min(), bearings.max()
        return np.column_stack([(roll, roll), widest, np.log(speeds), stretched, starts])


def _in_whole_mm(point: Floats) -> tuple[float, float]:
    return round(point[0] / MM) / 1000, round(point[1] / MM) / 1000


def _marks(board: Board, constraints: AimConstraints) -> Floats:
    """Points (n, 2) that bound where the die should end."""
    if constraints.target:
        return np.array([constraints.target])
    left, near, right, far = shapely.total_bounds([zone.outline for zone in scoring_zones(board)])
    return np.array([(x, y) for x in (left, (left + right) / 2, right) for y in (near, far)])


def _banks(board: Board, y: float) -> Floats:
    """Points (n, 2) as far to each side as any solid part, since a throw may have to glance off one."""
    sides = [x for part in board.parts if not part.printed for x in part.outline.bounds[::2]]
    return np.column_stack([sides, np.full(len(sides), y)])


def _carry(board: Board, style: Style) -> float:
    """Distance over speed squared, measured on this table without the board or any edge."""
    bare = replace(board, parts=(), table=replace(board.table, outline=rect(100, 100)))
    hand = replace(HANDS["expert"], heading=0, speed=0)
    launches = launch(bare, Aim(style, (0, 10), 1.2), hand, 0, range(_PILOT_THROWS))
    rests = Physics.of(accuracy="fast").new_world(bare).throw_each(launches)
    return float(np.median(np.linalg.norm(rests.position - launches.position, axis=1))) / 1.2**2


def _is_symmetric(board: Board) -> bool:
    alike: dict[object, list[Outline]] = defaultdict(list)
    for part in board.parts:
        alike[part.top, part.printed, part.surface, part.multiplier, part.bonus].append(part.outline)
    shapes = [shapely.union_all(outlines) for outlines in alike.values()]
    level_across = all(abs(part.top.slope_x) < 1e-9 for part in board.parts)
    return level_across and all(
        (shape ^ shapely.transform(shape, lambda points: points * (-1, 1))).area < 1e-3 * shape.area
        for shape in shapes
    )
