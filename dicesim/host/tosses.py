"""What games ask of the physics, answered in one call: throws, and placing or flicking a lying die."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol

import numpy as np
import shapely

from dicesim.batch.tables import columns
from dicesim.core import defaults
from dicesim.core.arrays import Bools, Ints, Launches, Rests, Track, distinct, members
from dicesim.core.collector import collector_paused
from dicesim.core.errors import quoted
from dicesim.core.units import MM
from dicesim.host.table import Die, MisuseError, Table, as_ruled
from dicesim.model import Board
from dicesim.model.dice import face_up
from dicesim.model.zones import Zone, zones_of
from dicesim.physics import FAST, DieStates, Physics, World
from dicesim.physics.constants import TIME_LIMIT
from dicesim.scoring.scores import RestingDie, resting_dice, rests_of
from dicesim.throwing import Aim, flick_toward
from dicesim.throwing.starts import Point, part_beneath

# Whichever engine referees a game, bots try their throws with this.
TRIALS = Physics(defaults.ENGINE, FAST)
# No trial is followed for longer. A die that still moves is spinning or rocking where it will stay.
_LONGEST_TRIAL = 3.0
_NOWHERE = (math.inf,) * 3


class Throw(Protocol):
    """Dice that leave a hand together, such as a `HandThrow`."""

    @property
    def dice(self) -> int:
        """How many."""

    @classmethod
    def launches(cls, board: Board, throws: Sequence[Any]) -> Launches:
        """For many throws of this kind, in their order. Those of each must not depend on the others."""


class TossRequest(NamedTuple):
    """Make a `throw` among the dice `lying` on a board, or let them settle once some have been `removed`."""

    board: Board
    throw: Throw | None
    lying: Sequence[RestingDie] = ()
    removed: Sequence[RestingDie] = ()
    hand_on: Board | None = None  # with the launch zone and the die of the throw in use, if not `board`
    kinds: Sequence[int] = ()  # of the dice that are thrown, unless all are the board's first


class TossReply(NamedTuple):
    dice: list[RestingDie]  # those that lay there, the very same objects if undisturbed; then those thrown
    launches: list[list[float]]  # for each that was thrown, the values of `columns.LAUNCH`
    tracks: list[Track]  # for each of `dice`, if paths are recorded


@collector_paused()
def make_tosses(
    world: World, requests: Sequence[TossRequest], record: bool, at_most: float = TIME_LIMIT
) -> list[TossReply]:
    """A call costs over 1 ms, so give it hundreds. They are quickest if they share dice, aims and hands."""
    # Not the world's board, which plays alike but may have another name.
    board, numbers = requests[0].board, np.arange(len(requests))
    lying, lying_counts = _lying(board, requests)
    launches, thrown_in = _launches(board, requests)

    # The engine takes the dice toss by toss.
    toss_of = np.concatenate([np.repeat(numbers, lying_counts), thrown_in])
    order, counts = np.argsort(toss_of, kind="stable"), np.bincount(toss_of, minlength=len(requests))
    states = DieStates.join([lying, DieStates.thrown(launches)]).take(order)
    result = world.simulate(states, counts, record=record, at_most=at_most)

    # Most dice have not moved, and need not be scored again.
    changed = np.flatnonzero(states.is_thrown | _differ(states, result.rests))
    owners, firsts, tracks = toss_of[order[changed]], np.cumsum(counts) - counts, result.tracks
    replies = [
        TossReply([*request.lying], [], tracks[first : first + count])
        for request, first, count in zip(requests, firsts.tolist(), counts.tolist(), strict=True)
    ]
    after = resting_dice(board, result.rests.take(changed))
    for toss, place, die in zip(owners.tolist(), (changed - firsts[owners]).tolist(), after, strict=True):
        replies[toss].dice[place : place + 1] = (die,)  # one that was thrown goes on the end
    for toss, values in zip(thrown_in.tolist(), columns.launch_values(launches).tolist(), strict=True):
        replies[toss].launches.append(values)
    return replies


def _lying(board: Board, requests: Sequence[TossRequest]) -> tuple[DieStates, Ints]:
    """With how many each request has. A bot's trials share one list, which is read only once."""
    lists, which = distinct([request.lying for request in requests])
    sizes = np.array([len(each) for each in lists])
    _, rows = members(np.append(0, np.cumsum(sizes)), which)
    lying = DieStates.lying(rests_of([die for each in lists for die in each])).take(rows)
    if any(request.removed for request in requests):
        removed = np.reshape([place for request in requests for place in _nearest_removed(request)], (-1, 3))
        lying = lying.woken_near(removed / 1000, max(die.radius for die in board.dice))
    return lying, sizes[which]


def make_trials(requests: Sequence[TossRequest]) -> list[TossReply]:
    return make_tosses(TRIALS.world(requests[0].board), requests, record=False, at_most=_LONGEST_TRIAL)


def _nearest_removed(request: TossRequest) -> list[tuple[float, float, float]]:
    """For each die that lies there."""
    if not (places := [die.position_mm for die in request.removed]):
        return [_NOWHERE] * len(request.lying)
    return [min(places, key=partial(math.dist, die.position_mm)) for die in request.lying]


def _launches(board: Board, requests: Sequence[TossRequest]) -> tuple[Launches, Ints]:
    """With the index of each one's request."""
    alike: dict[tuple[type[Throw], Board], dict[int, Throw]] = {}
    last = None
    for number, (_, throw, _, _, hand_on, _) in enumerate(requests):
        if throw is not None:
            if (key := (type(throw), hand_on or board)) != last:  # a board is slow to hash
                throws, last = alike.setdefault(key, {}), key
            throws[number] = throw
    parts = [way.launches(on, list(throws.values())) for (way, on), throws in alike.items()]
    numbers = [number for throws in alike.values() for number in throws]
    counts = [throw.dice for throws in alike.values() for throw in throws.values()]
    kinds = [
        kind for at, count in zip(numbers, counts, strict=True) for kind in requests[at].kinds or [0] * count
    ]
    launches = replace(Launches.join(parts or [Launches.none()]), kind=np.array(kinds, dtype=np.int64))
    return launches, np.repeat(np.array(numbers, dtype=np.int64), counts)


def _differ(before: DieStates, after: Rests) -> Bools:
    differ: Bools = (before.status != after.status) | (before.first_touch != after.first_touch)
    differ |= (before.position != after.position).any(axis=1)
    differ |= (before.orientation != after.orientation).any(axis=1)
    return differ


# --- Dice that no hand throws: putting one down, and a blind bot's flick of one where it lies.


class Placing(NamedTuple):
    """A die that is put down, and let go at rest."""

    launch: Launches

    @property
    def dice(self) -> int:
        return 1

    @classmethod
    def launches(cls, board: Board, throws: Sequence["Placing"]) -> Launches:
        return Launches.join([each.launch for each in throws])


def placing(world: World, board: Board, lying: Sequence[Die], kind: int, face: int, at: Point) -> Placing:
    """It refuses a place that is off the table, or that a part or one of the dice `lying` there has taken."""
    launch = _put_down(world, board, kind, face, at)
    radius = board.dice[kind].radius
    for die in lying:
        if math.dist(place_of(die.rest), at) >= radius + board.dice[die.rest.kind].radius:
            continue
        if world.overlapping(
            DieStates.join([DieStates.lying(rests_of([die.rest])), DieStates.thrown(launch)])
        ):
            where = f"{die}, which is at {die.x_mm:z.0f},{die.y_mm:z.0f}"
            raise MisuseError(f"{_a_die_at(at)} would be inside {where}. Place them further apart.")
    return Placing(launch)


@lru_cache(maxsize=1024)  # every game of a match is set up alike
def _put_down(world: World, board: Board, kind: int, face: int, at: Point) -> Launches:
    die, point, part = board.dice[kind], shapely.Point(at), part_beneath(board, at)
    if not board.table.outline.contains(point):
        left, near, right, far = (f"{length / MM:g}" for length in board.table.outline.bounds)
        table = f"x from {left} to {right} mm, and y from {near} to {far}"
        raise MisuseError(f"{_a_die_at(at)} would be off the table. Give {table}.")
    orientation, still = face_up(die, np.array([face]), np.zeros(1)), np.zeros((1, 3))
    level = float(part.top.at(np.array([at]))[0])
    height = level + die.depths[die.undersides[face - 1]]
    if not part.top.is_level:
        [height] = world.rest_heights(np.array([at]), orientation, kind)
    launch = Launches(np.array([[*at, height]]), orientation, still, still, np.array([kind]))
    # A wall or a peg is narrower than a die, and is not meant to carry one.
    is_narrow = not (part.printed or part.zone) and part.outline.buffer(-die.inradius).is_empty
    if is_narrow or world.buried(launch)[0]:
        higher = [each for each in (*board.parts, *board.launch_zones) if each.highest > level]
        name = (part if is_narrow else min(higher, key=lambda each: each.outline.distance(point))).name
        raise MisuseError(f"{_a_die_at(at)} would be inside part {quoted(name)}. Place it clear of that.")
    return launch.as_stored()


@lru_cache(maxsize=1024)
def placed(board: Board, kind: int, face: int, at: Point) -> RestingDie:
    """As it would lie, with no other die there."""
    world = TRIALS.world(board)
    [rest] = resting_dice(board, world.throw_each(_put_down(world, board, kind, face, at)))
    return as_ruled(board, rest, is_from_a_hand=False)


def _a_die_at(at: Point) -> str:
    return f"a die placed at {at[0] / MM:g},{at[1] / MM:g}"


def nearest_choice(choices: Sequence[Die], aim: Aim) -> Die:
    """The die that an aim is for: that nearest its start, or the first if it has none."""
    start = aim.start or place_of(choices[0].rest)
    return min(choices, key=lambda die: math.dist(place_of(die.rest), start))


def usual_flick(table: Table, seat: int, choices: Sequence[Die]) -> Aim:
    """A die toward the best zone. Once all are on that, the nearest pair of one of them and a rival's die."""
    board = table.board
    best, target = _best_place(board)
    astray = [die for die in choices if best and die.zone != best.name]
    rivals = [die for die in table.dice if die.owner != seat and die not in choices]
    rivals = [die for die in rivals if not best or die.zone]
    if rivals and len(astray) < len(choices):
        pairs = ((die, rival) for die in choices if die not in astray for rival in rivals)
        die, rival = min(pairs, key=lambda pair: math.dist(*(place_of(each.rest) for each in pair)))
        return flick_toward(board.using(die.kind), place_of(die.rest), place_of(rival.rest), stop=False)
    die = (astray or choices)[0]
    return flick_toward(board.using(die.kind), place_of(die.rest), target)


@lru_cache(maxsize=16)
def _best_place(board: Board) -> tuple[Zone | None, Point]:
    """The zone that scores most and a point well inside it, or else the middle of the board."""
    zones = [zone for zone in zones_of(board) if zone.key.scores_on_average(board.die)]
    if best := max(zones, key=lambda zone: zone.key.mean_points(board.die), default=None):
        x, y = shapely.maximum_inscribed_circle(best.outline, MM).coords[0]
    else:
        x, y = board.middle.tolist()
    return best, (x, y)


def place_of(rest: RestingDie) -> Point:
    return rest.position_mm[0] * MM, rest.position_mm[1] * MM


def room_taken(board: Board, dice: Sequence[RestingDie]) -> list[tuple[float, float, float, float]]:
    """The centre and the radius of each."""
    return [(*place_of(die), die.position_mm[2] * MM, board.dice[die.kind].radius) for die in dice]
