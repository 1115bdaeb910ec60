"""What every engine offers: the table, the launch zone and one board, with dice to throw on them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from dicesim.board import Board
from dicesim.core.arrays import Floats, Launches, Rests, Track
from dicesim.physics.constants import TIME_LIMIT


@dataclass(frozen=True, eq=False)
class Toss:
    """What became of dice that were on the table together: first those that lay there, then those thrown."""

    rests: Rests
    seconds: float
    samples: tuple[tuple[Floats, Launches], ...]  # for each die, times (t,) and its states, if recorded

    @property
    def tracks(self) -> list[Track]:
        return [Track(times, states.position, states.orientation) for times, states in self.samples]


class World(ABC):
    """Results depend on the arguments of each call alone, and never on what was thrown before."""

    board: Board

    @abstractmethod
    def throw_each(self, launches: Launches) -> Rests:
        """Throw each die alone on an empty table."""

    @abstractmethod
    def throw_together(
        self,
        launches: Launches,
        lying: Rests | None = None,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> Toss:
        """Throw dice all at once, among others `lying` on the table.

        Every die is simulated for `at_least` seconds, even at rest. After `at_most`, it has timed out.
        """

    @abstractmethod
    def pick_up(self, lying: Rests, index: int, *, record: bool = False) -> Toss:
        """Take one die away, and let any that leant on it fall."""

    @abstractmethod
    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        """How deep (n,) a die at each pose would be inside the table or anything on it."""
