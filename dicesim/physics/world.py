"""What every engine offers: the table, the launch zone and one board, with dice to throw on them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Bools, Floats, Ints, Launches, Rests, Rows, Track
from dicesim.dice import Die
from dicesim.physics.constants import DEEPEST_START, TIME_LIMIT

# Contacts are found between cores that do not meet, so even a sharp die is padded, by this share of its size.
_LEAST_PADDING = 0.01
# With less than this share of its radius, the tip of a d4 now and then goes through a wall.
_LEAST_ACUTE_PADDING = 0.02
_RIGHT_ANGLE = np.radians(90.1)


def has_acute_edges(die: Die) -> bool:
    return bool(die.edge_turns.max() > _RIGHT_ANGLE)


def with_padding(die: Die) -> Die:
    """The shape with which a die collides. Its mass and inertia are still the die's own."""
    least = _LEAST_ACUTE_PADDING * die.radius if has_acute_edges(die) else _LEAST_PADDING * die.inradius
    return replace(die, edge_radius=least) if die.edge_radius < least else die


@dataclass(frozen=True, eq=False)
class DieStates(Rows):
    """Dice as a toss begins, whether they are being thrown or already lie on the table."""

    position: Floats  # (n, 3)
    orientation: Floats  # (n, 4)
    velocity: Floats  # (n, 3)
    spin: Floats  # (n, 3)
    status: Ints  # (n,) of Status
    first_touch: Ints  # (n,) of Touch; the engine works it out for a thrown die
    is_thrown: Bools  # (n,)
    at_rest: Bools  # (n,); such a die is not simulated until something strikes it

    @classmethod
    def thrown(cls, launches: Launches) -> Self:
        zeros, every = np.zeros(len(launches), np.int64), np.ones(len(launches), bool)
        position, orientation = launches.position, launches.orientation
        return cls(position, orientation, launches.velocity, launches.spin, zeros, zeros, every, ~every)

    @classmethod
    def lying(cls, rests: Rests) -> Self:
        still, every = np.zeros((len(rests), 3)), np.ones(len(rests), bool)
        position, orientation = rests.position, rests.orientation
        return cls(position, orientation, still, still, rests.status, rests.first_touch, ~every, every)

    def woken_near(self, removed: Floats, die_radius: float) -> Self:
        """Any die that may have leant on one taken from `removed` (3,) or (n, 3) is left to fall."""
        is_clear = np.linalg.norm(self.position - removed, axis=1) >= 2 * die_radius
        return replace(self, at_rest=self.at_rest & is_clear)


@dataclass(frozen=True, eq=False)
class TossResult:
    """What became of some dice, in the order in which they were given."""

    rests: Rests
    seconds: float  # until the last had stopped
    samples: tuple[tuple[Floats, Launches], ...]  # for each die, times (t,) and its states, if recorded

    @property
    def tracks(self) -> list[Track]:
        return [Track(times, states.position, states.orientation) for times, states in self.samples]


class World(ABC):
    """A toss depends on its own dice alone: never on other tosses, in any call or on any thread."""

    board: Board

    @abstractmethod
    def simulate(
        self,
        dice: DieStates,
        counts: Ints,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        """Make separate tosses, each with the next `counts[i]` of the dice on the table together.

        Every die is simulated for `at_least` seconds, even at rest. After `at_most`, it has timed out.
        """

    @abstractmethod
    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        """How deep (n,) a die at each pose would be inside the table or anything on it.

        No solid has a bottom, so a die that is under one is deep inside it.
        """

    def buried(self, launches: Launches) -> Bools:
        """Which dice (n,) would be released inside or under a solid."""
        return self.overlaps(launches.position, launches.orientation) > DEEPEST_START

    def throw_each(self, launches: Launches) -> Rests:
        """Throw each die alone on an empty table."""
        return self.simulate(DieStates.thrown(launches), np.ones(len(launches), np.int64)).rests

    def throw_together(
        self,
        launches: Launches,
        lying: Rests | None = None,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        """Throw dice all at once, among others `lying` on the table, which come first in the result."""
        dice = DieStates.join([DieStates.lying(lying or Rests.none()), DieStates.thrown(launches)])
        return self.simulate(dice, np.array([len(dice)]), record=record, at_least=at_least, at_most=at_most)
