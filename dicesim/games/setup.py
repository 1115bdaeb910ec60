"""The base of each game's setup."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from dicesim.batch.result import engine_note
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import game_seed
from dicesim.games.driver import GameLoop, play_together
from dicesim.games.saved_game import SavedGame
from dicesim.games.seats import PERSON, Seat
from dicesim.physics import Engine, Physics


@dataclass(frozen=True)
class GameSetup(ABC):
    """All that decides a game, but for what people choose. It must pickle, as it is sent to workers."""

    BOTS: ClassVar[tuple[str, ...]]  # the kinds of player besides "you"

    seats: tuple[Seat, ...]
    seed: int
    physics: Physics | None  # None if no die is thrown
    # The events of a saved game that is taken up. The loop goes on from them, and does not yield them again.
    earlier: tuple[Any, ...] = field(default=(), kw_only=True, compare=False, repr=False)

    @abstractmethod
    def game_name(self) -> str: ...

    @abstractmethod
    def title(self) -> str:
        """The game and its players, as the terminal begins with them."""

    @abstractmethod
    def loop(self, person: Any, progress: Progress) -> GameLoop:
        """One game. `person` answers for every seat of the kind "you"."""

    @abstractmethod
    def saved_game(self, events: Sequence[Any]) -> SavedGame: ...

    @property
    def names(self) -> list[str]:
        return [seat.name for seat in self.seats]

    @property
    def engine(self) -> Engine | None:
        return self.physics.engine if self.physics else None

    @property
    def has_people(self) -> bool:
        return any(seat.kind == PERSON for seat in self.seats)

    @property
    def seed_text(self) -> str:
        return f"Seed {self.seed}{engine_note(self.engine)}"

    @property
    def games_in_a_chunk(self) -> int:
        """A few seconds' worth. They are played together, which spreads the cost of each engine call."""
        if self.engine == "pybullet":
            return 1
        return 50 if self.physics and self.physics.accuracy.name == "fine" else 250

    def check_bots_only(self) -> None:
        if self.has_people:
            bots = " or ".join(filter(None, [", ".join(self.BOTS[:-1]), self.BOTS[-1]]))
            raise InputError(f'only bots can play here. Replace "{PERSON}" with {bots}.')

    def prepared(self, progress: Progress) -> Self:
        """With whatever the games of a match share worked out, before it is sent to workers."""
        return self

    def for_watching(self) -> Self:
        """On the engine for a fresh game."""
        return replace(self, physics=self.physics and self.physics.for_watching())

    def for_game(self, number: int) -> Self:
        """The setup of one game of a match, or of a rematch."""
        return replace(self, seed=game_seed(self.seed, number), earlier=())

    def events(self, person: Any = None, progress: Progress = silent, record: bool = False) -> Iterator[Any]:
        """Play one game. With `record`, its events hold the dice's paths."""
        if person is None:
            self.check_bots_only()
        return (event for _, event in play_together([self.loop(person, progress)], self.physics, record))
