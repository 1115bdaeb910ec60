"""A match: many whole games of Dice Attack! between bots, stored as one row for each throw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from dicesim.batch.runner import Batch, BatchRunner, check_game_count
from dicesim.board import Board, BoardLike
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike, dump_document, load_document
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import game_seed
from dicesim.core.stored import Stored, Word
from dicesim.games.dice_attack.loop import DEFAULT_BOARDS, DEFAULT_PLAYERS, Loop, Setup
from dicesim.games.dice_attack.match_rows import rows_of_game
from dicesim.games.dice_attack.match_summary import MatchCounts, MatchSummary
from dicesim.games.dice_attack.players import Bot
from dicesim.games.dice_attack.rules import LAST_BOARD, MAX_PLAYERS, MIN_PLAYERS
from dicesim.games.diceland.match import DicelandMatch, load_diceland_match
from dicesim.games.seats import Seat
from dicesim.physics import Engine
from dicesim.runs.row_checks import check_games, check_rests
from dicesim.runs.run import (
    CAMPAIGN_KIND,
    MATCH_KIND,
    BatchSize,
    engine_note,
    kept_rows,
    table_kind,
)
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import check_table_output, read_table, settings_path, write_table

FORMAT = 1


class MatchSettings(Stored):
    seed: int
    accuracy: Word
    engine: Engine = "pybullet"
    asked: BatchSize
    seats: Annotated[list[Seat], Field(min_length=MIN_PLAYERS, max_length=MAX_PLAYERS)]
    boards: Annotated[list[EmbeddedBoard], Field(min_length=LAST_BOARD, max_length=LAST_BOARD)]

    def document(self) -> str:
        return dump_document(MATCH_KIND, FORMAT, self.model_dump(mode="json"), indent=2)


@dataclass(frozen=True, eq=False)
class Match:
    """Games and their throws. `columns` maps the names in docs/batches.md to arrays."""

    columns: Table
    settings: MatchSettings
    counts: MatchCounts

    def __repr__(self) -> str:
        return f"<Match of {len(self)} games>"

    def __len__(self) -> int:
        return len(self.counts.games)

    @property
    def boards(self) -> list[Board]:
        return [embedded.board for embedded in self.settings.boards]

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def engine(self) -> Engine:
        return self.settings.engine

    def description(self) -> list[str]:
        hands = ", ".join(seat.kind for seat in self.settings.seats)
        games = f"{len(self)} {'game' if len(self) == 1 else 'games'}"
        return [f"{games} between {hands}; seed {self.seed}{engine_note(self.engine)}"]

    def summary(self) -> MatchSummary:
        return self.counts.summary(self.boards)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .csv, with its settings beside it, or a .parquet file."""
        check_table_output(Path(path), overwrite)
        write_table(Path(path), [kept_rows(self.columns)], self.settings.document())


def match(
    n: int,
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    boards: Sequence[BoardLike] = DEFAULT_BOARDS,
    *,
    seed: int | None = None,
    accuracy: str = "normal",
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
    check_game_count(n)
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        setup = Setup.of(players, boards, runner.seed(seed), accuracy, engine)
        settings = MatchSettings(
            seed=setup.seed,
            accuracy=setup.physics.accuracy.name,
            engine=setup.physics.engine,
            asked=BatchSize(count=n),
            seats=list(setup.seats),
            boards=[EmbeddedBoard.of(board) for board in setup.boards],
        )
        bot = Bot.prepared(setup.seats, setup.boards, progress)
        batch = Batch("Playing", n, 1, partial(play_games, setup, bot), settings.document())
        if finished := runner.finished_file(batch):
            return _load_own(finished)
        setup.physics.prepare()
        counts, kept = MatchCounts(setup.seats), []
        for table in runner.tables(batch):
            counts.add(table)
            kept += [table] * keep_rows
        runner.write()
    return Match(columns.joined(kept) if kept else {}, settings, counts)


def play_games(setup: Setup, bot: Bot, games: range) -> Table:
    """The rows of some of a match's games."""
    tables = []
    for game in games:
        own = replace(setup, seed=game_seed(setup.seed, game))
        tables.append(rows_of_game(game, own, Loop(own, bot)))
    return columns.joined(tables)


def load_match(path: PathLike) -> Match | DicelandMatch:
    """Open a stored match of either game."""
    if table_kind(path) == CAMPAIGN_KIND:
        return load_diceland_match(path)
    return _load_own(path)


def _load_own(path: PathLike) -> Match:
    raw, text = read_table(Path(path))
    origin = settings_path(Path(path))
    if text is None:
        raise InputError(f"{path}: has no settings. Keep the file that `match` wrote beside it.")
    settings = MatchSettings.from_document(load_document(text, origin, MATCH_KIND, FORMAT), origin)
    raw = replace(raw, types=columns.MATCH_TYPES | columns.TYPES)
    table = raw.typed((*columns.MATCH_TYPES, *columns.POSE, *columns.SCORE))
    check_rests(raw, table)
    check_games(raw, table, len(settings.seats))
    counts = MatchCounts(settings.seats)
    counts.add(table)
    return Match(table, settings, counts)
