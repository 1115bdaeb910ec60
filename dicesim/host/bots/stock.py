"""The throws that a bot considers, and how they end on an empty board, or with one die in their way.

All games share what is found here. It depends on no game's seed, nor on what was asked for before.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import MAX_SPEED, Floats
from dicesim.core.errors import InputError
from dicesim.host.table import Holding, MisuseError, as_ruled
from dicesim.host.tosses import TossRequest, make_trials, place_of, placed, room_taken
from dicesim.model import Board
from dicesim.model.zones import zones_of
from dicesim.scoring.scores import RestingDie
from dicesim.throwing import Aim, Hand, check_aim, clear_aim
from dicesim.throwing.launches import HandThrow, usual_start
from dicesim.throwing.starts import Point, start_bounds

# Every throw gets a few trials. Those that lead get many more, afresh, as the best of many was lucky.
ROUGH, FINE = range(24), range(24, 312)
ROUGH_STRIKES, FINE_STRIKES = range(8), range(8, 48)

_SPEEDS = (0.7, 0.8, 0.9, 1.1, 1.2, 1.4)
_RICH_ZONES = 3
# The surest way to miss: the die hardly leaves its start.
NUDGE_SPEED = 0.1
# Multiples of the speed that would just reach a die.
_STRIKE_SPEEDS = {
    "flick": (1.15, 1.5, 2.1, 3.1),
    "roll": (1.15, 1.5, 2.1, 3.1),
    "toss": (1, 1.1, 1.25),
    "drop": (1,),
}
# Dice that lie in one square of this many radii share their trials.
_CELL = 2.5

# Each column of `spread_randoms` goes round by the root of another prime.
_STRIDES = np.sqrt([17, 19, 5, 2, 3, 7, 11, 13, 23, 29, 31, 37, 41, 43]) % 1
RANDOMS = len(_STRIDES)


def spread_randoms(trials: range, shift: Floats | float = 0.5) -> Floats:
    """As `throw_randoms` gives, but so evenly spread that a few throws show the whole range of a hand."""
    randoms: Floats = (np.array(trials)[:, None] * _STRIDES + shift) % 1
    return randoms.clip(1e-6, 1 - 1e-6)


def quantile(ranked: Sequence[RestingDie], number: int, count: int) -> RestingDie:
    """One of so many that are evenly spaced."""
    return ranked[int((number + 0.5) / count * len(ranked))]


def ending(rest: RestingDie, by_touch: bool) -> Hashable:
    """Dice with the same ending are taken to be worth the same, but for their faces."""
    touched = rest.touched[:1] if by_touch else ()
    return rest.zone, rest.foul, rest.on_launch_zone, rest.status == "off_table", touched


class Struck(NamedTuple):
    """What became of a die that lay in the way."""

    multiplier: int
    bonus: int
    is_on_zone: bool
    is_turned: bool

    @classmethod
    def of(cls, before: RestingDie, after: RestingDie) -> "Struck":
        return cls(after.multiplier, after.bonus, bool(after.zone), after.face != before.face)


class Odds(NamedTuple):
    """How a throw ends."""

    endings: list[tuple[Hashable, RestingDie, float]]  # each with an example, and its share
    trials: int
    struck: Sequence[tuple[Struck, float]]


class Cell(NamedTuple):
    """A square of the board, with a die in its middle that stands for any that lies there."""

    die: RestingDie
    strikes: list[tuple[Aim, Odds]]
    struck: list[tuple[Struck, float]]  # by any of them


class Stock:
    """Of one hand, with the die and the launch zone of a `holding`. `usual` is its best aim."""

    def __init__(self, board: Board, holding: Holding, hand: Hand, usual: Aim, by_touch: bool) -> None:
        self._whole, self._holding, self.hand, self._by_touch = board, holding, hand, by_touch
        self.board = holding.on(board)
        self.usual = clear_aim(self.board, usual, 1, ())
        self.start = self.usual.start or usual_start(self.board, usual.style)
        self._odds: dict[Hashable, Odds] = {}
        self._stops = [dice[-1] for dice in self._thrown([self.usual], FINE)]
        self._cells: dict[RestingDie, Cell] = {}
        self.plain = self._counted([[stop] for stop in self._stops], None)
        distances = sorted(math.dist(self.start, place_of(stop)) for stop in self._stops)
        self._distance = max(distances[len(distances) // 2], self.board.die.radius)

    @cached_property
    def typical(self) -> list[RestingDie]:
        """Where the usual throw stops, from the worst to the best."""
        return sorted(self._stops, key=lambda stop: (stop.points, stop.multiplier, stop.zone, stop.value))

    @cached_property
    def middling(self) -> RestingDie:
        """The one of those that is nearest to scoring their mean."""
        mean = sum(stop.points for stop in self._stops) / len(self._stops)
        return min(self.typical, key=lambda stop: (not stop.zone, abs(stop.points - mean)))

    @cached_property
    def by_face(self) -> list[RestingDie]:
        """Those that are on the table, from the lowest value."""
        on_table = [stop for stop in self._stops if stop.face] or self._stops
        return sorted(on_table, key=lambda stop: (stop.value, stop.face))

    @cached_property
    def middling_face(self) -> RestingDie:
        mean = sum(stop.value for stop in self.by_face) / len(self.by_face)
        return min(self.by_face, key=lambda stop: abs(stop.value - mean))

    @cached_property
    def commonest(self) -> tuple[Hashable, RestingDie]:
        """Of the usual throw's endings, and on a zone if any is."""
        return max(self.plain.endings, key=lambda each: (bool(each[1].zone), each[2]))[:2]

    @cached_property
    def others(self) -> list[tuple[Aim, Odds]]:
        """Throws for an empty board, besides the usual one."""
        usual, board = self.usual, self.board
        across = board.launch_zone.on_board((2.5 * board.die.radius, 0))
        aims = [self.toward(rounded(usual.target + side * across)) for side in (-2, -1, 1, 2)]
        zones = sorted(zones_of(board), key=lambda zone: -zone.key.mean_points(board.die))
        for zone in [*zones[:_RICH_ZONES], *sorted(zones, key=lambda zone: -zone.outline.area)[:1]]:
            place = zone.outline.point_on_surface().coords[0]
            aims += [self.toward(place, speed) for speed in (0.9, 1, 1.15)]
        if usual.style != "drop":
            aims += [_aim(usual, usual.target, usual.speed * speed, self.start) for speed in _SPEEDS]
            aims.append(replace(usual, speed=NUDGE_SPEED))
        aims = [aim for aim in dict.fromkeys(aims) if aim != usual and self.allows(aim)]
        return list(zip(aims, self.odds(aims, ROUGH), strict=True))

    @cached_property
    def lanes(self) -> list[Aim]:
        """For when a die is in the way: the usual throw from each side of the launch zone, and a miss."""
        aims = [self.toward(self.usual.target, 1, self.start_at(side)) for side in self._sides]
        aims += [replace(self.usual, speed=NUDGE_SPEED)] * (self.usual.style != "drop")
        return [aim for aim in aims if aim != self.usual and self.allows(aim)]

    def toward(self, place: Sequence[float], speed: float = 1, start: Point | None = None) -> Aim:
        """The usual throw, with that multiple of the speed that would take it to a `place`."""
        start = start or self.start
        speed *= self.usual.speed * math.sqrt(math.dist(start, place) / self._distance)
        return _aim(self.usual, place, speed, start)

    def moved(self, aim: Aim, target: Point, start: Point, speed: float = 1) -> Aim:
        """On another line, with that multiple of the speed that makes up for its length."""
        lines = (start, target), (aim.start or self.start, aim.target)
        new, old = (max(math.dist(*line), self.board.die.radius) for line in lines)
        return _aim(
            aim, target, aim.speed * speed * (1 if aim.style == "drop" else math.sqrt(new / old)), start
        )

    def start_at(self, across: float) -> Point:
        """As far forward as the usual start, and as near to a line of the launch zone as it can be."""
        zone, (left, right) = self.board.launch_zone, self._sides
        return rounded(zone.on_board((min(max(across, left), right), zone.in_own_axes(self.start)[1])))

    @cached_property
    def _sides(self) -> list[float]:
        return list(start_bounds(self.board)[:, 0].tolist())

    def strikes(self, place: Point) -> list[Aim]:
        """Throws through a die that lies there: from the usual start, and from straight behind it."""
        usual, board = self.usual, self.board
        behind = self.start_at(board.launch_zone.in_own_axes(place)[0])
        aims = [self.toward(place, speed) for speed in _STRIKE_SPEEDS[usual.style]]
        # With no push a die slides, and so runs truer.
        aims += [
            replace(self.toward(place, speed, behind), push=0.0) for speed in _STRIKE_SPEEDS[usual.style]
        ]
        return [aim for aim in dict.fromkeys(aims) if self.allows(aim)]

    def cell(self, rest: RestingDie) -> Cell | None:
        """Where a die lies, unless the middle of even a small square is on another zone."""
        for size in (whole := _CELL * self.board.die.radius, whole / 3, whole / 9):
            x, y = ((each // size + 0.5) * size for each in place_of(rest))
            if (die := _stand_in(self._whole, rest.kind, (x, y))) and die.zone == rest.zone:
                if die not in self._cells:
                    self._cells[die] = self._cell_of(die, self.strikes((x, y)))
                return self._cells[die]
        return None

    def _cell_of(self, die: RestingDie, aims: Sequence[Aim]) -> Cell:
        strikes, struck = self.odds(aims, ROUGH_STRIKES, die), defaultdict[Struck, float](float)
        for after, share in (each for odds in strikes for each in odds.struck):
            struck[after] += share / len(aims)
        return Cell(die, list(zip(aims, strikes, strict=True)), [*struck.items()])

    def allows(self, aim: Aim) -> bool:
        try:
            check_aim(self.board, aim)
        except InputError:
            return False
        return True

    def odds(self, aims: Sequence[Aim], trials: range, die: RestingDie | None = None) -> list[Odds]:
        """Of each throw, with a `die` on the board or none."""
        place = die and (die.kind, die.position_mm)
        if missing := [aim for aim in aims if (aim, trials, place) not in self._odds]:
            tosses = list(self._thrown(missing, trials, [die] if die else []))
            for aim, first in zip(missing, range(0, len(tosses), len(trials)), strict=True):
                self._odds[aim, trials, place] = self._counted(tosses[first : first + len(trials)], die)
        return [self._odds[aim, trials, place] for aim in aims]

    def _thrown(
        self, aims: Sequence[Aim], trials: range, lying: Sequence[RestingDie] = ()
    ) -> Iterator[list[RestingDie]]:
        randoms, board = list(spread_randoms(trials)), self._whole
        room = room_taken(board, lying)
        aims = [clear_aim(self.board, aim, 1, room) for aim in aims]
        throws = (HandThrow(aim, self.hand, each, 1, room) for aim in aims for each in randoms)
        requests = [TossRequest(board, throw, lying, (), self.board, self._holding.kinds) for throw in throws]
        return ([*reply.dice[:-1], as_ruled(board, reply.dice[-1])] for reply in make_trials(requests))

    def _counted(self, tosses: Sequence[Sequence[RestingDie]], die: RestingDie | None) -> Odds:
        alike: dict[Hashable, list[RestingDie]] = {}
        for *_, stop in tosses:
            alike.setdefault(ending(stop, self._by_touch), []).append(stop)
        endings = [(key, stops[0], len(stops) / len(tosses)) for key, stops in alike.items()]
        struck = Counter(Struck.of(die, dice[0]) for dice in tosses if die and dice[0] is not die)
        return Odds(endings, len(tosses), [(key, count / len(tosses)) for key, count in struck.items()])


@lru_cache(maxsize=48)
def stock_of(board: Board, kind: int, launch: str | None, hand: Hand, usual: Aim, by_touch: bool) -> Stock:
    return Stock(board, Holding((kind,), launch), hand, usual, by_touch)


@lru_cache(maxsize=4096)
def _stand_in(board: Board, kind: int, place: Point) -> RestingDie | None:
    with suppress(MisuseError):  # a part is in the way
        return placed(board, kind, int(board.dice[kind].steady_faces[0]), place)
    return None


def _aim(like: Aim, target: Sequence[float], speed: float, start: Point) -> Aim:
    """In numbers round enough to type."""
    return Aim(like.style, rounded(target), min(max(round(speed, 2), 0.01), MAX_SPEED), like.push, start)


def rounded(place: Sequence[float] | Floats) -> Point:
    return round(float(place[0]), 3) + 0.0, round(float(place[1]), 3) + 0.0
