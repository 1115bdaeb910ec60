"""The base of each game's match: many whole games between bots, stored as a table."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from dicesim.batch.result import (
    BatchResult,
    BatchSettings,
    BatchSize,
    Keep,
    no_match_settings,
    warn_of_change,
)
from dicesim.batch.runner import BatchRunner, Job
from dicesim.core.errors import GivenUpError, InputError
from dicesim.core.files import PathLike
from dicesim.core.progress import silent
from dicesim.games.driver import GameLoop, play_together
from dicesim.games.seats import Seat
from dicesim.games.setup import GameSetup
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import settings_path
from dicesim.tables.places import RowPlaces
from dicesim.tables.reader import TableFile, whole

MAX_GAMES = 1_000_000


class GameRows(ABC):
    """Turns one game's events into its rows, as they happen."""

    def __init__(self, number: int, setup: Any) -> None:
        self.number, self.setup = number, setup
        self.rows: list[Sequence[Any]] = []  # each with a cell for each of the match's `COLUMNS`

    @abstractmethod
    def add(self, event: Any) -> None: ...


class MatchSettings(BatchSettings):
    """Its `KIND` ends in " match". It has the fields `seed`, `engine`, `seats` and `asked`."""

    if TYPE_CHECKING:
        seats: list[Seat]
        asked: BatchSize

    @classmethod
    @abstractmethod
    def of(cls, setup: Any, asked: BatchSize) -> Self: ...


@dataclass(frozen=True, eq=False, repr=False)
class GameMatch(BatchResult):
    """Its `COLUMNS` begin with `columns.GAME_TYPES`."""

    SETTINGS: ClassVar[type[MatchSettings]]
    ROWS: ClassVar[type[GameRows]]
    REQUIRED: ClassVar[Collection[str]]  # the columns without which a file is refused

    settings: MatchSettings

    @classmethod
    def play(cls, runner: BatchRunner, setup: GameSetup, games: int, keep_rows: bool = True) -> Self:
        if not 1 <= games <= MAX_GAMES:
            raise InputError(f"cannot play {games} games. Ask for 1 to {MAX_GAMES:,}.")
        setup.check_bots_only()
        work = partial(cls.play_chunk, setup.prepared(runner.progress))
        job = Job("Playing", games, setup.games_in_a_chunk, work, setup.physics)
        return runner.run(job, cls.empty(cls.SETTINGS.of(setup, BatchSize(count=games))), keep_rows)

    @classmethod
    def play_chunk(cls, setup: GameSetup, numbers: range) -> Table:
        games = [cls.ROWS(number, setup.for_game(number)) for number in numbers]
        for index, event in play_together([_as_far_as_it_goes(game.setup) for game in games], setup.physics):
            games[index].add(event)
        return columns.from_rows(cls.COLUMNS, [row for game in games for row in game.rows])

    @classmethod
    def load(cls, path: PathLike, keep: Keep = "everything") -> Self:
        file = TableFile(Path(path))
        if file.settings_text is None:
            raise no_match_settings(path)
        settings = cls.SETTINGS.from_text(file.settings_text, settings_path(file.path))
        places, table = whole(file.blocks(cls.REQUIRED, types=cls.COLUMNS))
        if file.has_digests and not file.change:
            return cls.of(table, settings)
        order = np.lexsort(
            [table[name] for name in ("throw", "game") if name in table and name in cls.COLUMNS]
        )
        table = columns.rows_of(table, order)
        mended = cls.check_games(places.rows(order), table, settings)
        games, played = len(np.unique(table["game"])), settings.asked.count
        if change := file.change or mended or (games != played and f"it has {games:,} games, not {played:,}"):
            warn_of_change(file.path, change)
            settings = settings.model_copy(update={"change": change})
        return cls.of(table, settings)

    @classmethod
    @abstractmethod
    def check_games(cls, places: RowPlaces, table: Table, settings: Any) -> str:
        """Refuse sorted rows unless they make whole games. It says what it had to mend, if anything."""

    def __len__(self) -> int:
        return len(set(self.columns["game"].tolist()))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} games>"

    def games_text(self) -> str:
        return "1 game" if len(self) == 1 else f"{len(self)} games"

    def json_settings(self) -> dict[str, Any]:
        """Every setting that is a plain value, and the players."""
        fields = self.settings.model_dump(exclude={"change"})
        plain = {name: value for name, value in fields.items() if not isinstance(value, dict | list)}
        return plain | {"players": fields["seats"]} | self.settings.json_origin()


def _as_far_as_it_goes(setup: GameSetup) -> GameLoop:
    """A game that is given up keeps its rows, which show that it has no end."""
    with suppress(GivenUpError):
        yield from setup.loop(None, silent)


def broken_game(places: RowPlaces, game: int) -> InputError:
    fix = "Keep or remove each game whole, restore the file, or play the match again with its seed."
    return InputError(f"{places.path}: rows of game {game} were removed or added. {fix}")
