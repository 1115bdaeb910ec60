"""The base of each game's match: many whole games between bots, stored as a table."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from dicesim.batch.result import BatchResult, BatchSettings, BatchSize, Keep, no_match_settings
from dicesim.batch.runner import BatchRunner, Job
from dicesim.core.errors import DicesimWarning, GivenUpError, InputError
from dicesim.core.files import PathLike
from dicesim.core.progress import silent
from dicesim.games.driver import GameLoop, play_together
from dicesim.games.seats import Seat
from dicesim.games.setup import GameSetup
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import settings_path
from dicesim.tables.fingerprints import Differences
from dicesim.tables.places import RowPlaces
from dicesim.tables.reader import read_header, whole
from dicesim.tables.stored_table import StoredTable

MAX_GAMES = 1_000_000
# No statistic is taken from these columns, nor from any of decimals.
_NOT_COUNTED = ("game_seed", "hand", "style")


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
        stored = StoredTable(Path(path), cls.COLUMNS)
        if stored.settings_text is None:
            read_header(stored.path)  # a missing or unreadable file is the greater fault
            raise no_match_settings(path)
        settings = cls.SETTINGS.from_text(stored.settings_text, settings_path(stored.path))
        places, table = whole(stored.blocks(cls.REQUIRED))
        cls.check_rows(places, table, settings)
        stored.restore_order(table, was_in_order=True)
        if stored.differences is None:  # there is no fingerprint
            _check_game_numbers(stored.path, table, settings.asked.count)
            cls.check_whole_games(stored.path, table, settings)
            return cls.of(table, settings)
        change = _harmless_change(stored.path, stored.differences, cls.COLUMNS)
        return replace(cls.of(table, settings), change=change)

    @classmethod
    @abstractmethod
    def check_rows(cls, places: RowPlaces, table: Table, settings: Any) -> None:
        """Refuse a stored row that no game could have made. Words get back their own spelling."""

    @classmethod
    @abstractmethod
    def check_whole_games(cls, path: Path, table: Table, settings: Any) -> None:
        """Refuse stored rows, which are in their order, if a game has lost or gained any."""

    def __len__(self) -> int:
        return len(set(self.columns["game"].tolist()))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} games>"

    def games_text(self) -> str:
        return "1 game" if len(self) == 1 else f"{len(self)} games"

    def json_settings(self) -> dict[str, Any]:
        """Every setting that is a plain value, and the players."""
        fields = self.settings.model_dump()
        plain = {name: value for name, value in fields.items() if not isinstance(value, dict | list)}
        return plain | {"players": fields["seats"]}


def _as_far_as_it_goes(setup: GameSetup) -> GameLoop:
    """A game that is given up keeps its rows, which show that it has no end."""
    with suppress(GivenUpError):
        yield from setup.loop(None, silent)


def _check_game_numbers(path: Path, table: Table, games: int) -> None:
    found = np.unique(table["game"])
    if len(found) != games or not np.array_equal(found, np.arange(games)):
        raise changed_match(path, f"its {len(found):,} games are not the {games:,} that were played")


def _harmless_change(path: Path, differences: Differences, types: Mapping[str, type]) -> str:
    """How the file differs from what was stored. It is refused if that could make a statistic false."""
    counted = [name for name, kind in types.items() if kind is not float and name not in _NOT_COUNTED]
    if differences.affect(counted):
        raise changed_match(path, differences.text())
    if differences:
        warnings.warn(f"{path}: {differences.text()}.", DicesimWarning, stacklevel=4)
    return differences.text()


def changed_match(path: Path, change: str) -> InputError:
    fix = "Restore it, or play the match again with its seed."
    return InputError(f"{path}: {change}, so its statistics would be false. {fix}")
