"""The throws that are worth a trial."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.zones import Zone, scoring_zones
from dicesim.core.arrays import MAX_SPEED, Floats
from dicesim.games.tactics.practice import Practice
from dicesim.scoring.scores import points_for
from dicesim.throwing import Aim, AimConstraints, Hand, find_aim
from dicesim.throwing.aim import NoAimError
from dicesim.throwing.aim_search import QUICK
from dicesim.throwing.launches import usual_start
from dicesim.throwing.starts import Point, part_in_the_way, start_bounds

_ZONES = 3
# Multiples of the speed that would just reach a die.
_STRIKE_SPEEDS = (1.2, 3.2)
# That a strike has the usual throw's push; or none, and slides; or a low one, and has backspin.
_PUSH_ODDS = (0.45, 0.4, 0.15)
_LOW_PUSH = -0.4
_NUDGE_SPEED = 0.1


@lru_cache(maxsize=64)
def zone_aims(board: Board, hand: Hand) -> tuple[Aim, ...]:
    """Throws that stop on the zones where a die can score most, however seldom it does."""

    def most(zone: Zone) -> int:
        return max(points_for(value, zone.multiplier, False, zone.bonus) for value in board.die.values)

    zones = sorted(scoring_zones(board), key=lambda zone: (-most(zone), -zone.outline.area))[:_ZONES]
    aims = []
    for zone in zones:
        middle = _point(shapely.get_coordinates(zone.outline.point_on_surface())[0])
        with suppress(NoAimError):
            aims.append(find_aim(board, hand, AimConstraints(target=middle), effort=QUICK))
    return tuple(aims)


def strike(board: Board, usual: Practice, die: Floats, random: np.random.Generator) -> Aim:
    """A flick through the die that lies at `die` (2,)."""
    start = _start(board, usual.aim, random)
    reaching = usual.aim.speed * math.sqrt(math.dist(start, die) / max(usual.distance, board.die.radius))
    speed = reaching * math.exp(random.uniform(*np.log(_STRIKE_SPEEDS)))
    push = random.choice([usual.aim.push, 0, _LOW_PUSH * board.die.inradius], p=_PUSH_ODDS)
    return _aim(replace(usual.aim, style="flick"), die, speed, push, start)


def variation(board: Board, aim: Aim, random: np.random.Generator) -> Aim:
    """Much the same throw, a little to one side, or from another start."""
    start = _start(board, aim, random)
    target = aim.target + random.normal(0, 1.5 * board.die.radius) * np.array([1, 0])
    further = math.dist(start, target) / max(math.dist(start_of(board, aim), aim.target), board.die.radius)
    return _aim(
        aim, target, aim.speed * math.sqrt(further) * math.exp(random.normal(0, 0.06)), aim.push, start
    )


def nudge(aim: Aim) -> Aim:
    """The surest way to miss: the die hardly leaves its start."""
    return replace(aim, speed=_NUDGE_SPEED)


def is_clear(board: Board, aim: Aim, lying: Sequence[Point]) -> bool:
    """Whether the die can start where it is meant to."""
    start = start_of(board, aim)
    return not part_in_the_way(board, start) and all(
        math.dist(start, die) >= 2 * board.die.radius for die in lying
    )


def start_of(board: Board, aim: Aim) -> Point:
    return aim.start or usual_start(board, aim.style)


def _start(board: Board, aim: Aim, random: np.random.Generator) -> Point:
    """That of `aim` half of the time, and otherwise anywhere to its left or right."""
    x, y = start_of(board, aim)
    return (x, y) if random.random() < 0.5 else (round(random.uniform(*start_bounds(board)[:, 0]), 3), y)


def _aim(like: Aim, target: Floats, speed: float, push: float, start: Point) -> Aim:
    """In numbers round enough to type."""
    speed = min(max(round(speed, 2), 0.01), MAX_SPEED)
    return Aim(like.style, _point(target), speed, round(float(push), 4) + 0.0, start)


def _point(place: Floats) -> Point:
    x, y = (np.round(place, 3) + 0.0).tolist()
    return x, y
