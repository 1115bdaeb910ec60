"""Many games of Diceland between two bots, who change seats each game. There is one row for each game."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from dicesim import stats
from dicesim.batch.runner import Batch, BatchRunner, check_game_count
from dicesim.core.errors import folded_key, quoted, suggestion
from dicesim.core.files import PathLike, dump_document, load_document
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import game_seed
from dicesim.core.stored import Stored, Word
from dicesim.games.diceland import rules
from dicesim.games.diceland.actions import Attack
from dicesim.games.diceland.record import StoredField
from dicesim.games.diceland.rules import Ending
from dicesim.games.diceland.search import NODES
from dicesim.games.diceland.setup import DEFAULT_PLAYERS, Setup
from dicesim.games.seats import Seat
from dicesim.physics import Engine, Physics
from dicesim.runs.run import CAMPAIGN_KIND, BatchSize, engine_note
from dicesim.stats import Estimate, Share
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import check_table_output, read_table, settings_path, write_table

FORMAT = 1


class DicelandMatchSettings(Stored):
    seed: int
    asked: BatchSize
    seats: Annotated[list[Seat], Field(min_length=2, max_length=2)]
    tiles: int
    scenario: StoredField | None
    terrain: bool
    dice: Word
    engine: Engine | None = Field(  # None for random dice
        default_factory=lambda given: "pybullet" if given.get("dice") == "physics" else None
    )
    nodes: int

    def document(self) -> str:
        return dump_document(CAMPAIGN_KIND, FORMAT, self.model_dump(mode="json"), indent=2)


@dataclass(frozen=True)
class DicelandSummary:
    games: int
    wins: list[int]  # in the order of the players
    win_shares: list[Share]
    first_turn_wins: Share  # games won by whoever had the first turn
    endings: dict[str, Share]
    attacks: Estimate  # in a game


@dataclass(frozen=True, eq=False)
class DicelandMatch:
    """`columns` maps the names in docs/diceland.md to arrays."""

    columns: Table
    settings: DicelandMatchSettings

    def __repr__(self) -> str:
        return f"<DicelandMatch of {len(self)} games>"

    def __len__(self) -> int:
        return columns.row_count(self.columns)

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def engine(self) -> Engine | None:
        return self.settings.engine

    def description(self) -> list[str]:
        settings, games = self.settings, f"{len(self)} {'game' if len(self) == 1 else 'games'}"
        ground = (
            settings.scenario.name if settings.scenario else f"random battlefields of {settings.tiles} tiles"
        )
        basic = "" if settings.terrain else " with no terrain"
        return [
            f"{games} on {ground}{basic}; {settings.dice} dice; seed {self.seed}{engine_note(self.engine)}"
        ]

    def summary(self) -> DicelandSummary:
        table, games = self.columns, len(self)
        wins, endings = np.bincount(table["winner"], minlength=2).tolist(), Counter(table["ending"].tolist())
        return DicelandSummary(
            games=games,
            wins=wins,
            win_shares=[stats.share(count, games) for count in wins],
            first_turn_wins=stats.share(int(np.sum(table["winner"] == table["first_turn"])), games),
            endings={ending.value: stats.share(endings[ending.value], games) for ending in Ending},
            attacks=stats.mean(table["attacks"]),
        )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .csv, with its settings beside it, or a .parquet file."""
        check_table_output(Path(path), overwrite)
        write_table(Path(path), [self.columns], self.settings.document())


def match_diceland(
    n: int,
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    *,
    tiles: int | None = None,
    scenario: PathLike | None = None,
    terrain: bool = True,
    dice: str = "random",
    nodes: int = NODES,
    seed: int | None = None,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> DicelandMatch:
    """Play `n` games of Diceland between two bots. Without a scenario, each has its own battlefield."""
    check_game_count(n)
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        setup = Setup.of(players, tiles, scenario, terrain, dice, nodes, runner.seed(seed), engine)
        setup.check_bots_only()
        settings = DicelandMatchSettings(
            seed=setup.seed,
            asked=BatchSize(count=n),
            seats=list(setup.seats),
            tiles=setup.tiles,
            scenario=StoredField.of(setup.scenario) if setup.scenario else None,
            terrain=terrain,
            dice=setup.dice,
            engine=setup.engine,
            nodes=nodes,
        )
        is_slow = setup.dice == "physics" or any(seat.kind == "strong" for seat in setup.seats)
        batch = Batch("Playing", n, 2 if is_slow else 250, partial(_play, setup), settings.document())
        if finished := runner.finished_file(batch):
            return load_diceland_match(finished)
        if setup.engine:
            Physics(setup.engine).prepare()
        table = columns.joined(list(runner.tables(batch)))
        runner.write(table)
    return DicelandMatch(table, settings)


def _play(setup: Setup, games: range) -> Table:
    rows = []
    for number in games:
        swapped, attacks = number % 2, 0
        own = replace(setup, seats=setup.seats[:: 1 - 2 * swapped], seed=game_seed(setup.seed, number))
        for step in own.steps():
            attacks += type(step.action) is Attack
        game = step.after
        winner, ending = rules.result(game)
        soldiers = (game.strength(player ^ swapped)[0] for player in (0, 1))
        first = game.opening.moved_first ^ swapped
        rows.append((number, own.seed, first, winner ^ swapped, ending.value, attacks, *soldiers))
    cells = zip(columns.CAMPAIGN_TYPES.items(), zip(*rows, strict=True), strict=True)
    return {name: np.array(column, dtype=int if kind is int else object) for (name, kind), column in cells}


def load_diceland_match(path: PathLike) -> DicelandMatch:
    raw, text = read_table(Path(path))
    origin = settings_path(Path(path))
    settings = DicelandMatchSettings.from_document(
        load_document(text or "", origin, CAMPAIGN_KIND, FORMAT), origin
    )
    table = replace(raw, types=columns.CAMPAIGN_TYPES).typed(columns.CAMPAIGN_TYPES)
    for name in ("winner", "first_turn"):
        if (odd := ~np.isin(table[name], (0, 1))).any():
            raise raw.fault(int(odd.argmax()), f"{name} is not one of the players. Give 0 or 1.")
    endings = {folded_key(ending.value): ending.value for ending in Ending}
    for row, typed in enumerate(table["ending"]):
        if folded_key(typed) not in endings:
            raise raw.fault(row, f"ending is {quoted(typed)}. {suggestion(typed, endings.values())}")
        table["ending"][row] = endings[folded_key(typed)]
    return DicelandMatch(table, settings)
