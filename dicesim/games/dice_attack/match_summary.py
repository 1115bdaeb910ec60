"""What a table of whole games says about the game."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim import stats
from dicesim.board import Board
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.distinct_boards import distinct_boards
from dicesim.games.dice_attack.match_rows import COLUMNS_OF_GAMES
from dicesim.games.dice_attack.rules import LAST_BOARD
from dicesim.games.seats import Seat
from dicesim.runs.rare_zones import points_limits
from dicesim.runs.summary import RunSummary, ThrowCounts
from dicesim.stats import Estimate, Share
from dicesim.tables.columns import Table, rows_of


class GameSummary(NamedTuple):
    """One game."""

    winner: int  # a seat; -1 after a tie
    rounds: int
    boards: tuple[bool, ...]  # whether each was played
    first_round: tuple[int, ...]  # points, by place in the order of play
    first_round_winner: int  # the winner's place in the first round; -1 after a tie
    rerolls: int
    knock_offs: int
    comeback: bool
    extra_round: bool


@dataclass(frozen=True)
class FirstRoundPlace:
    """How those fared who threw in one place in the first round, which a roll-off decides."""

    points: Estimate  # in that round
    wins: Share


@dataclass(frozen=True)
class BoardUse:
    number: int  # the first, if it stands for several
    name: str
    played: Share
    throws: RunSummary | None  # None if it was never played


@dataclass(frozen=True)
class MatchSummary:
    """Shares are of games, and means are for a game. A tie is nobody's win."""

    games: int
    wins: list[Share]  # by seat
    wins_by_hand: dict[str, Share]  # of all the seats with that hand together
    ties: Share
    extra_rounds: Share
    places: list[FirstRoundPlace]
    first_less_last: Estimate  # points in the first round
    rounds: Estimate
    median_rounds: float
    games_by_rounds: dict[int, int]
    boards: list[BoardUse]  # always three, one for each stage of the game
    distinct_boards: list[BoardUse]  # with the stages that use the same board taken together
    rerolls: Estimate
    knock_offs: Estimate
    comebacks: Share  # games won by a player who was behind as the last round began
    warnings: list[str]  # about the intervals


class MatchCounts:
    """Taken a table of whole games at a time, so that no row need be kept."""

    def __init__(self, seats: Sequence[Seat], boards: Sequence[Board]) -> None:
        self.games: list[GameSummary] = []
        self._hands = [seat.kind for seat in seats]
        self._boards, self._distinct = boards, list(distinct_boards(boards).values())
        self._stages = [(number,) for number in range(1, LAST_BOARD + 1)]
        self._throws = {numbers: ThrowCounts() for numbers in (*self._stages, *self._distinct)}

    def add(self, table: Table) -> None:
        needed = {name: table[name] for name in COLUMNS_OF_GAMES if name != "hand"}
        order = np.argsort(table["game"], kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(table["game"][order])) + 1):
            self.games.append(_game_summary(rows_of(needed, rows), len(self._hands)))
        for numbers, counts in self._throws.items():
            counts.add(rows_of(table, np.isin(table["board"], numbers)))

    def samples(self, name: str) -> NDArray[Any]:
        """One of `GameSummary`'s fields, for every game."""
        return np.array([getattr(game, name) for game in self.games])

    def played(self, numbers: Sequence[int]) -> NDArray[Any]:
        """Whether each game used any of these boards."""
        return np.array([any(game.boards[number - 1] for number in numbers) for game in self.games])

    def summary(self) -> MatchSummary:
        winner, rounds, first_round = map(self.samples, ("winner", "rounds", "first_round"))
        hands, seats = np.array(self._hands), range(len(self._hands))

        def share(chosen: NDArray[Any]) -> Share:
            return stats.share(int(chosen.sum()), len(self.games))

        uses = {numbers: self._board_use(numbers) for numbers in self._throws}
        distinct = [uses[numbers] for numbers in self._distinct]
        in_a_round = points_limits(self._boards[0])._replace(most=math.inf)
        return MatchSummary(
            games=len(self.games),
            wins=[share(winner == seat) for seat in seats],
            wins_by_hand={
                hand: share(np.isin(winner, np.flatnonzero(hands == hand))) for hand in self._hands
            },
            ties=share(winner < 0),
            extra_rounds=share(self.samples("extra_round")),
            places=[
                FirstRoundPlace(
                    stats.estimate(first_round[:, place], in_a_round),
                    share(self.samples("first_round_winner") == place),
                )
                for place in seats
            ],
            first_less_last=stats.estimate(
                first_round[:, 0] - first_round[:, -1], in_a_round.less(in_a_round)
            ),
            rounds=stats.estimate(rounds),
            median_rounds=float(np.median(rounds)),
            games_by_rounds=dict(sorted(Counter(rounds.tolist()).items())),
            boards=[uses[numbers] for numbers in self._stages],
            distinct_boards=distinct,
            rerolls=stats.estimate(self.samples("rerolls")),
            knock_offs=stats.estimate(self.samples("knock_offs")),
            comebacks=share(self.samples("comeback")),
            warnings=[warning for use in distinct if use.throws for warning in use.throws.warnings],
        )

    def _board_use(self, numbers: tuple[int, ...]) -> BoardUse:
        board, counts = self._boards[numbers[0] - 1], self._throws[numbers]
        played = stats.share(int(self.played(numbers).sum()), len(self.games))
        return BoardUse(numbers[0], board.name, played, counts.summary(board) if counts.throws else None)


def _game_summary(game: Table, seats: int) -> GameSummary:
    rounds, first = int(game["round"].max()), game["round"] == 1
    scores = np.zeros((rounds + 1, seats), dtype=np.int64)
    np.add.at(scores, (game["round"], game["seat"]), game["tallied"])
    *_, before, final = scores.cumsum(axis=0).tolist()
    winners = rules.leaders(final)
    winner = winners[0] if len(winners) == 1 else -1
    places = dict(zip(game["seat"][first].tolist(), game["place"][first].tolist(), strict=True))
    by_place = np.bincount(game["place"][first], game["tallied"][first], minlength=seats)
    return GameSummary(
        winner=winner,
        rounds=rounds,
        boards=tuple(number in game["board"] for number in range(1, LAST_BOARD + 1)),
        first_round=tuple(by_place.astype(int).tolist()),
        first_round_winner=places.get(winner, -1),
        rerolls=int(game["is_reroll"].sum()),
        knock_offs=int(game["knocked_off"].sum()),
        comeback=winner >= 0 and winner not in rules.leaders(before),
        extra_round=rules.has_reached_target(before),
    )
