"""The base of each game's match: many whole games between bots, stored as a table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from dicesim.batch.result import BatchResult, BatchSettings, BatchSize, no_match_settings
from dicesim.batch.runner import BatchRunner, Job
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.core.progress import silent
from dicesim.games.driver import play_together
from dicesim.games.seats import Seat
from dicesim.games.setup import GameSetup
from dicesim.tables import columns
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import Table
from dicesim.tables.files import read_table, settings_path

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

    @classmethod
    @abstractmethod
    def of(cls, setup: Any, asked: BatchSize) -> Self: ...


@dataclass(frozen=True, eq=False, repr=False)
class GameMatch(BatchResult):
    SETTINGS: ClassVar[type[MatchSettings]]
    COLUMNS: ClassVar[Mapping[str, type]]  # they begin with `columns.GAME_TYPES`
    ROWS: ClassVar[type[GameRows]]

    settings: MatchSettings

    @classmethod
    def play(cls, runner: BatchRunner, setup: GameSetup, games: int, keep_rows: bool = True) -> Self:
        if not 1 <= games <= MAX_GAMES:
            raise InputError(f"cannot play {games} games. Ask for 1 to {MAX_GAMES:,}.")
        setup.check_bots_only()
        work = partial(cls._play_chunk, setup.prepared(runner.progress))
        job = Job("Playing", games, setup.games_in_a_chunk, work, setup.physics)
        return runner.run(job, cls.empty(cls.SETTINGS.of(setup, BatchSize(count=games))), keep_rows)

    @classmethod
    def _play_chunk(cls, setup: GameSetup, numbers: range) -> Table:
        games = [cls.ROWS(number, setup.for_game(number)) for number in numbers]
        for index, event in play_together([game.setup.loop(None, silent) for game in games], setup.physics):
            games[index].add(event)
        return columns.from_rows(cls.COLUMNS, [row for game in games for row in game.rows])

    @classmethod
    def load(cls, path: PathLike) -> Self:
        raw, text = read_table(Path(path))
        if text is None:
            raise no_match_settings(path)
        settings = cls.SETTINGS.from_text(text, settings_path(Path(path)))
        return cls.of(cls.checked_rows(replace(raw, types=cls.COLUMNS), settings), settings)

    @classmethod
    def checked_rows(cls, raw: RawTable, settings: Any) -> Table:
        """The rows of a stored match, which may have been edited."""
        return raw.typed(cls.COLUMNS)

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
