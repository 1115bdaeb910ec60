"""A match: many games of Diceland between two bots, who change seats each game. Each game is one row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from dicesim import stats
from dicesim.batch.comparison import Measures
from dicesim.batch.result import BatchSize
from dicesim.batch.runner import BatchRunner
from dicesim.core.errors import folded_key, quoted, suggestion
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.stored import Word
from dicesim.games.diceland import rules
from dicesim.games.diceland.actions import Attack
from dicesim.games.diceland.commands import DEFAULT_NODES, DEFAULT_PLAYERS, DICE_IN_A_MATCH
from dicesim.games.diceland.loop import Step
from dicesim.games.diceland.record import StoredField
from dicesim.games.diceland.rules import Ending, Phase
from dicesim.games.diceland.setup import Setup
from dicesim.games.match import GameMatch, GameRows, MatchSettings, broken_game
from dicesim.games.seats import Seat
from dicesim.physics import Engine
from dicesim.reports.text_tables import TextTable, shares_table, table_text
from dicesim.stats import Estimate, Share
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces

# Players count from 0, in the order in which they were named.
_COLUMNS: dict[str, type] = {
    **columns.GAME_TYPES,
    **dict.fromkeys(("first_turn", "winner"), int),
    "ending": str,
    **dict.fromkeys(("attacks", "soldiers_0", "soldiers_1"), int),
}


class DicelandMatchSettings(MatchSettings):
    KIND = "Diceland match"
    FORMAT = 2

    seed: int
    asked: BatchSize
    seats: Annotated[list[Seat], Field(min_length=2, max_length=2)]
    tiles: int
    scenario: StoredField | None
    terrain: bool
    dice: Word
    engine: Engine | None  # None for random dice
    nodes: int

    @classmethod
    def of(cls, setup: Setup, asked: BatchSize) -> Self:
        return cls(
            seed=setup.seed,
            asked=asked,
            seats=list(setup.seats),
            tiles=setup.tiles,
            scenario=StoredField.of(setup.scenario) if setup.scenario else None,
            terrain=setup.terrain,
            dice="physics" if setup.physics else "random",
            engine=setup.engine,
            nodes=setup.nodes,
        )


class _GameRow(GameRows):
    _attacks = 0

    def add(self, event: Step) -> None:
        self._attacks += type(event.action) is Attack
        if (game := event.after).phase == Phase.OVER:
            (winner, ending), swapped = rules.result(game), self.number % 2
            players = game.opening.moved_first ^ swapped, winner ^ swapped
            soldiers = (game.strength(player ^ swapped)[0] for player in (0, 1))
            self.rows.append((self.number, self.setup.seed, *players, ending.value, self._attacks, *soldiers))


@dataclass(frozen=True)
class DicelandSummary:
    games: int
    wins: list[int]  # in the order of the players
    win_shares: list[Share]
    first_turn_wins: Share  # games won by whoever had the first turn
    endings: dict[str, Share]
    attacks: Estimate  # in a game


@dataclass(frozen=True, eq=False, repr=False)
class DicelandMatch(GameMatch):
    """Games of Diceland. `columns` maps the names in docs/diceland.md to arrays."""

    SETTINGS, COLUMNS, ROWS, REQUIRED = DicelandMatchSettings, _COLUMNS, _GameRow, _COLUMNS

    settings: DicelandMatchSettings

    @classmethod
    def check_games(cls, places: RowPlaces, table: Table, settings: DicelandMatchSettings) -> str:
        for name in ("winner", "first_turn"):
            places.refuse(~np.isin(table[name], (0, 1)), f"{name} is not one of the players. Give 0 or 1.")
        endings = {folded_key(ending.value): ending.value for ending in Ending}
        for row, typed in enumerate(table["ending"]):
            if folded_key(typed) not in endings:
                raise places.fault(row, f"ending is {quoted(typed)}. {suggestion(typed, endings.values())}")
            table["ending"][row] = endings[folded_key(typed)]
        if len(twice := np.flatnonzero(np.diff(table["game"]) == 0)):
            raise broken_game(places, table["game"][twice[0]])
        return ""

    def description(self) -> list[str]:
        settings, games = self.settings, self.games_text()
        ground = (
            settings.scenario.name if settings.scenario else f"random battlefields of {settings.tiles} tiles"
        )
        basic = "" if settings.terrain else " with no terrain"
        return [f"{games} on {ground}{basic}; {settings.dice} dice{settings.origin('; ')}"]

    def summary(self) -> DicelandSummary:
        table, games = self.columns, len(self)
        wins, endings = np.bincount(table["winner"], minlength=2).tolist(), Counter(table["ending"].tolist())
        return DicelandSummary(
            games=games,
            wins=wins,
            win_shares=[stats.share(count, games) for count in wins],
            first_turn_wins=stats.share(int(np.sum(table["winner"] == table["first_turn"])), games),
            endings={ending.value: stats.share(endings[ending.value], games) for ending in Ending},
            attacks=stats.estimate(table["attacks"]),
        )

    def wins(self) -> list[tuple[str, Share]]:
        summary, players = self.summary(), (seat.label for seat in self.settings.seats)
        by_player = zip(players, summary.win_shares, strict=True)
        return [*by_player, ("whoever had the first turn", summary.first_turn_wins)]

    def text_tables(self) -> list[TextTable]:
        return [shares_table("Wins", self.wins()), shares_table("Won by", self.summary().endings.items())]

    def summary_blocks(self, group_zones: bool = False) -> list[str]:
        attacks = self.summary().attacks.formatted(".1f")
        return [*map(table_text, self.text_tables()), f"Attacks in a game: {attacks}"]

    def json_settings(self) -> dict[str, Any]:
        return {name: value for name, value in super().json_settings().items() if name != "scenario"}

    def measures(self, other: Self) -> Measures:
        table = self.columns
        return {
            "won by player 0": table["winner"] == 0,
            "won by the first turn": table["winner"] == table["first_turn"],
            "attacks a game": table["attacks"],
        }


def match_diceland(
    n: int,
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    *,
    tiles: int | None = None,
    scenario: PathLike | None = None,
    terrain: bool = True,
    dice: str = DICE_IN_A_MATCH,
    nodes: int = DEFAULT_NODES,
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
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        setup = Setup.of(players, tiles, scenario, terrain, dice, nodes, runner.seed(seed), engine)
        return DicelandMatch.play(runner, setup, n)
