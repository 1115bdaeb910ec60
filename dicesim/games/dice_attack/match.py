"""A match: many whole games of Dice Attack! between bots, stored as one row for each throw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from dicesim.batch.comparison import Measures
from dicesim.batch.result import BatchSize, engine_note, kept_rows
from dicesim.batch.runner import BatchRunner
from dicesim.board import Board, BoardLike
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core import defaults
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.stored import Word
from dicesim.games.dice_attack import match_checks, text_tables
from dicesim.games.dice_attack.commands import DEFAULT_BOARDS, DEFAULT_PLAYERS
from dicesim.games.dice_attack.distinct_boards import distinct_boards
from dicesim.games.dice_attack.match_rows import COLUMNS_OF_GAMES, ThrowRows
from dicesim.games.dice_attack.match_summary import MatchCounts, MatchSummary
from dicesim.games.dice_attack.rules import LAST_BOARD, MAX_PLAYERS, MIN_PLAYERS
from dicesim.games.dice_attack.setup import Setup
from dicesim.games.match import GameMatch, MatchSettings
from dicesim.games.seats import Seat
from dicesim.physics import Engine
from dicesim.stats import warn_of
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces


class DiceAttackMatchSettings(MatchSettings):
    KIND = "dicesim match"

    seed: int
    accuracy: Word
    engine: Engine = "pybullet"
    asked: BatchSize
    seats: Annotated[list[Seat], Field(min_length=MIN_PLAYERS, max_length=MAX_PLAYERS)]
    boards: Annotated[list[EmbeddedBoard], Field(min_length=LAST_BOARD, max_length=LAST_BOARD)]

    @classmethod
    def of(cls, setup: Setup, asked: BatchSize) -> Self:
        return cls(asked=asked, **setup.stored_fields())


@dataclass(frozen=True, eq=False, repr=False)
class Match(GameMatch):
    """Games and their throws. `columns` maps the names in docs/batches.md to arrays."""

    SETTINGS, COLUMNS, ROWS = DiceAttackMatchSettings, COLUMNS_OF_GAMES | columns.TYPES, ThrowRows
    REQUIRED = (*COLUMNS_OF_GAMES, *columns.POSE, *columns.SCORE)

    settings: DiceAttackMatchSettings
    counts: MatchCounts = field()

    @classmethod
    def empty(cls, settings: DiceAttackMatchSettings) -> Self:
        return cls({}, settings, MatchCounts(settings.seats, [each.board for each in settings.boards]))

    @classmethod
    def check_rows(cls, places: RowPlaces, table: Table, settings: DiceAttackMatchSettings) -> None:
        match_checks.check_rows(places, table, len(settings.seats), [each.board for each in settings.boards])

    @classmethod
    def check_whole_games(cls, path: Path, table: Table, settings: DiceAttackMatchSettings) -> None:
        match_checks.check_whole_games(path, table, len(settings.seats))

    def __len__(self) -> int:
        return len(self.counts.games)

    @property
    def boards(self) -> list[Board]:
        return [embedded.board for embedded in self.settings.boards]

    def description(self) -> list[str]:
        hands = ", ".join(seat.kind for seat in self.settings.seats)
        return [f"{self.games_text()} between {hands}; seed {self.seed}{engine_note(self.engine)}"]

    def summary(self) -> MatchSummary:
        summary = self.counts.summary()
        warn_of(summary.warnings)
        return summary

    def summary_blocks(self) -> list[str]:
        return text_tables.summary_blocks(self.summary(), self.settings.seats)

    def measures(self, other: Self) -> Measures:
        samples = self.counts.samples
        return {
            "rounds a game": samples("rounds"),
            **{f"won by seat {seat}": samples("winner") == seat for seat in range(len(self.settings.seats))},
            "ties": samples("winner") < 0,
            **{
                f"board {first} played": self.counts.played(numbers)
                for first, numbers in distinct_boards(self.boards).items()
            },
            "rerolls a game": samples("rerolls"),
            "knock-offs a game": samples("knock_offs"),
            "comebacks": samples("comeback"),
        }

    def landings(self) -> dict[str, tuple[Board, Table]]:
        table = kept_rows(self.columns)
        return {
            f"Board {first}": (self.boards[first - 1], columns.rows_of(table, rows))
            for first, numbers in distinct_boards(self.boards).items()
            if (rows := np.isin(table["board"], numbers)).any()
        }


def match(
    n: int,
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    boards: BoardLike | Sequence[BoardLike] = DEFAULT_BOARDS,
    *,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    keep_rows: bool = True,
    progress: Progress = silent,
) -> Match:
    """Play `n` games between bots. Each is the game that `play` gives with its `game_seed`."""
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        return Match.play(
            runner, Setup.of(players, boards, runner.seed(seed), accuracy, engine), n, keep_rows
        )
