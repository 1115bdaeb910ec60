"""What a game asks of the physics, and answering many such requests with one call to the engine."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from dicesim.board import Board
from dicesim.core import defaults
from dicesim.core.arrays import Bools, Ints, Launches, Rests, Track, distinct, members
from dicesim.core.collector import collector_paused
from dicesim.physics import FAST, DieStates, Physics, World
from dicesim.physics.constants import TIME_LIMIT
from dicesim.scoring.scores import RestingDie, resting_dice, rests_of
from dicesim.tables import columns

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
