"""A match: many whole games between bots, stored as one row for each throw."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field

from dicesim.batch.comparison import THROWS_A_GAME, MeasureLimits, Measures
from dicesim.batch.result import BatchSize, kept_rows
from dicesim.batch.runner import BatchRunner
from dicesim.board import Board, BoardLike
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core import defaults
from dicesim.core.files import PathLike
from dicesim.core.parsing import setting_text
from dicesim.core.progress import Progress, silent
from dicesim.core.stored import Word
from dicesim.games.dice_attack import match_checks, text_tables
from dicesim.games.dice_attack.commands import DEFAULT_GAME, DEFAULT_PLAYERS, SECONDS_PER_THROW
from dicesim.games.dice_attack.distinct_boards import distinct_boards
from dicesim.games.dice_attack.game_file import GameLike
from dicesim.games.dice_attack.match_rows import COLUMNS_OF_GAMES, ThrowRows
from dicesim.games.dice_attack.match_summary import MatchCounts, MatchSummary
from dicesim.games.dice_attack.measure_limits import limits_by_rules
from dicesim.games.dice_attack.rules import MAX_PLAYERS, MIN_PLAYERS
from dicesim.games.dice_attack.ruleset import DICE_ATTACK, DICE_ATTACK_NAME
from dicesim.games.dice_attack.setup import Setup, check_seconds_per_throw, game_title
from dicesim.games.dice_attack.stored_setup import StoredSetup
from dicesim.games.match import GameMatch, MatchSettings
from dicesim.games.seats import Seat
from dicesim.physics import Engine
from dicesim.stats import warn_of
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces


class DiceAttackMatchSettings(StoredSetup, MatchSettings):
    KIND = "dicesim match"
    FORMAT = 3

    seed: int
    accuracy: Word
    engine: Engine
    asked: BatchSize
    seats: Annotated[list[Seat], Field(min_length=MIN_PLAYERS, max_length=MAX_PLAYERS)]
    boards: list[EmbeddedBoard]
    seconds_per_throw: Annotated[float, AfterValidator(check_seconds_per_throw)]

    @classmethod
    def of(cls, setup: Setup, asked: BatchSize) -> Self:
        return cls(asked=asked, seconds_per_throw=setup.seconds_per_throw, **setup.stored_fields())


@dataclass(frozen=True, eq=False, repr=False)
class Match(GameMatch):
    """Games and their throws. `columns` maps the names in docs/batches.md to arrays."""

    SETTINGS, COLUMNS, ROWS = DiceAttackMatchSettings, COLUMNS_OF_GAMES | columns.TYPES, ThrowRows
    REQUIRED = (*COLUMNS_OF_GAMES, *columns.POSE, *columns.SCORE, "foul")

    settings: DiceAttackMatchSettings
    counts: MatchCounts = field()

    @classmethod
    def empty(cls, settings: DiceAttackMatchSettings) -> Self:
        return cls(
            {},
            settings,
            MatchCounts(settings.seats, [each.board for each in settings.boards], settings.rules),
        )

    @classmethod
    def check_games(cls, places: RowPlaces, table: Table, settings: DiceAttackMatchSettings) -> str:
        boards = [each.board for each in settings.boards]
        match_checks.check_whole_games(places, table, len(settings.seats), len(boards), settings.rules)
        return "its scores were changed" if match_checks.mend_scores(places, table, boards) else ""

    def __len__(self) -> int:
        return len(self.counts.games)

    @property
    def boards(self) -> list[Board]:
        return [embedded.board for embedded in self.settings.boards]

    def description(self) -> list[str]:
        settings = self.settings
        hands = ", ".join(seat.kind for seat in settings.seats)
        lines = [f"{self.games_text()} between {hands}{settings.origin('; ')}"]
        if (settings.game, settings.rules) != (DICE_ATTACK_NAME, DICE_ATTACK):
            lines.append(f"The game: {game_title(settings.game, settings.rules)}")
        if changed := {name: value for board in settings.boards for name, value in board.params.items()}:
            lines.append(f"On its boards: {', '.join(setting_text(*each) for each in changed.items())}")
        return lines

    def json_settings(self) -> dict[str, Any]:
        settings = super().json_settings() | {"rules": self.settings.rules_json()}
        del settings["seconds_per_throw"]  # the summary has it
        return settings

    @property
    def seconds_per_throw(self) -> float:
        return self.settings.seconds_per_throw

    def timed(self, seconds_per_throw: float) -> Self:
        update = {"seconds_per_throw": check_seconds_per_throw(seconds_per_throw)}
        return replace(self, settings=self.settings.model_copy(update=update))

    def summary(self) -> MatchSummary:
        summary = self.counts.summary(self.seconds_per_throw)
        warn_of(summary.warnings)
        return summary

    def summary_blocks(self, group_zones: bool = False) -> list[str]:
        return text_tables.summary_blocks(self.summary(), self.settings.seats, group_zones)

    def measures(self, other: Self) -> Measures:
        samples = self.counts.samples
        return {
            "rounds a game": samples("rounds"),
            **{f"won by seat {seat}": samples("winner") == seat for seat in range(len(self.settings.seats))},
            "ties": self.counts.ties,
            "unfinished": samples("unfinished"),
            **{
                f"board {first} played": self.counts.played(numbers)
                for first, numbers in distinct_boards(self.boards).items()
            },
            "rerolls a game": samples("rerolls"),
            "knock-offs a game": samples("knock_offs"),
            "comebacks": samples("comeback"),
            "won by the first to throw": samples("first_round_winner") == 0,
            "winning margin": samples("margin"),
            "lead changes a game": samples("lead_changes"),
            THROWS_A_GAME: samples("throws"),
        }

    def measure_limits(self) -> MeasureLimits:
        known = limits_by_rules(self.settings.rules)
        return {
            "winning margin": self.counts.margin_limits,
            "rounds a game": known["rounds"],
            "rerolls a game": known["rerolls"],
            "comebacks": known["comeback"],
            "lead changes a game": known["lead_changes"],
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
    boards: BoardLike | Sequence[BoardLike] | None = None,
    *,
    game: GameLike = DEFAULT_GAME,
    seconds_per_throw: float = SECONDS_PER_THROW,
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
        setup = Setup.of(players, boards, runner.seed(seed), accuracy, engine, game, seconds_per_throw)
        return Match.play(runner, setup, n, keep_rows)
