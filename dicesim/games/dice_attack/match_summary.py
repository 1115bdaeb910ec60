"""What a table of whole games says about the game."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim import stats
from dicesim.board import Board
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.match_rows import COLUMNS_OF_GAMES
from dicesim.games.dice_attack.rules import LAST_BOARD
from dicesim.games.seats import Seat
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
    boards: list[BoardUse]
    rerolls: Estimate
    knock_offs: Estimate
    comebacks: Share  # games won by a player who was behind as the last round began


class MatchCounts:
    """Taken a table of whole games at a time, so that no row need be kept."""

    def __init__(self, seats: Sequence[Seat]) -> None:
        self.games: list[GameSummary] = []
        self._hands = [seat.kind for seat in seats]
        self._boards = [ThrowCounts() for _ in range(LAST_BOARD)]

    def add(self, table: Table) -> None:
        needed = {name: table[name] for name in COLUMNS_OF_GAMES if name != "hand"}
        order = np.argsort(table["game"], kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(table["game"][order])) + 1):
            self.games.append(_game_summary(rows_of(needed, rows), len(self._hands)))
        for number, counts in enumerate(self._boards, start=1):
            counts.add(rows_of(table, table["board"] == number))

    def samples(self, name: str) -> NDArray[Any]:
        """One of `GameSummary`'s fields, for every game."""
        return np.array([getattr(game, name) for game in self.games])

    def summary(self, boards: Sequence[Board]) -> MatchSummary:
        winner, rounds, first_round = map(self.samples, ("winner", "rounds", "first_round"))
        hands, seats = np.array(self._hands), range(len(self._hands))

        def share(chosen: NDArray[Any]) -> Share:
            return stats.share(int(chosen.sum()), len(self.games))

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
                    stats.estimate(first_round[:, place]), share(self.samples("first_round_winner") == place)
                )
                for place in seats
            ],
            first_less_last=stats.mean(first_round[:, 0] - first_round[:, -1]),
            rounds=stats.estimate(rounds),
            median_rounds=float(np.median(rounds)),
            games_by_rounds=dict(sorted(Counter(rounds.tolist()).items())),
            boards=[
                BoardUse(board.name, share(played), counts.summary(board) if counts.throws else None)
                for board, played, counts in zip(boards, self.samples("boards").T, self._boards, strict=True)
            ],
            rerolls=stats.estimate(self.samples("rerolls")),
            knock_offs=stats.estimate(self.samples("knock_offs")),
            comebacks=share(self.samples("comeback")),
        )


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
