"""What a table of whole games says about the game."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim import stats
from dicesim.board import Board
from dicesim.games.dice_attack.distinct_boards import distinct_boards
from dicesim.games.dice_attack.game_summary import GameSummary, game_summary, games_in, unfinished_text
from dicesim.games.dice_attack.measure_limits import limits_by_rules
from dicesim.games.dice_attack.round_scores import RoundCounts, RoundScores
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.seats import Seat
from dicesim.runs.rare_zones import points_limits
from dicesim.runs.summary import RunSummary, ThrowCounts
from dicesim.stats import Estimate, Limits, Share
from dicesim.tables.columns import Table, rows_of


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
    """Shares are of games, and means are for a game. A tie is nobody's win, nor is an unfinished game."""

    games: int
    wins: list[Share]  # by seat
    wins_by_hand: dict[str, Share]  # of all the seats with that hand together
    ties: Share
    unfinished: Share  # given up. The other figures count them as they then stood
    extra_rounds: Share
    places: list[FirstRoundPlace]
    first_less_last: Estimate  # points in the first round
    rounds: Estimate
    median_rounds: float
    games_by_rounds: dict[int, int]
    boards: list[BoardUse]  # one for each stage of the game
    distinct_boards: list[BoardUse]  # with the stages that use the same board taken together
    rerolls: Estimate
    knock_offs: Estimate
    comebacks: Share  # games won by a player who was behind as the last round began
    warnings: list[str]  # about unfinished games, and the intervals
    margin: Estimate  # of the winner over the next player; 0 in a tie
    lead_changes: Estimate  # from one sole leader to another, judged after each round
    throws: Estimate  # with rerolls, and without roll-offs
    minutes: Estimate
    seconds_per_throw: float
    scores_by_round: list[RoundScores]


class MatchCounts:
    """Taken a table of whole games at a time, so that no row need be kept."""

    def __init__(self, seats: Sequence[Seat], boards: Sequence[Board], ruleset: Ruleset) -> None:
        self.games: list[GameSummary] = []
        self._ruleset, self._rounds = ruleset, RoundCounts(len(seats))
        self._hands = [seat.kind for seat in seats]
        self._boards, self._distinct = boards, list(distinct_boards(boards).values())
        self._stages = [(number,) for number in range(1, ruleset.stages + 1)]
        self._throws = {numbers: ThrowCounts() for numbers in (*self._stages, *self._distinct)}

    def add(self, table: Table) -> None:
        for rows in games_in(table):
            game = game_summary(rows, len(self._hands), self._ruleset)
            self._rounds.add(game.totals)
            self.games.append(game._replace(totals=()))
        for numbers, counts in self._throws.items():
            counts.add(rows_of(table, np.isin(table["board"], numbers)))

    def samples(self, name: str) -> NDArray[Any]:
        """One of `GameSummary`'s fields, for every game."""
        return np.array([getattr(game, name) for game in self.games])

    def played(self, numbers: Sequence[int]) -> NDArray[Any]:
        """Whether each game used any of these boards."""
        return np.array([any(game.boards[number - 1] for number in numbers) for game in self.games])

    @property
    def ties(self) -> NDArray[Any]:
        return np.array([game.winner < 0 and not game.unfinished for game in self.games])

    def warnings(self) -> list[str]:
        if not any(game.unfinished for game in self.games):
            return []
        return [f"{unfinished_text(self.games)}. The figures count them as they then stood."]

    @property
    def margin_limits(self) -> Limits:
        return self._throw_limits()._replace(least=0)

    def _throw_limits(self) -> Limits:
        every = list(map(points_limits, self._boards))
        return Limits(min(each.least for each in every), math.inf, max(each.unseen for each in every))

    def summary(self, seconds_per_throw: float) -> MatchSummary:
        winner, rounds, first_round = map(self.samples, ("winner", "rounds", "first_round"))
        hands, seats = np.array(self._hands), range(len(self._hands))

        def share(chosen: NDArray[Any]) -> Share:
            return stats.share(int(chosen.sum()), len(self.games))

        uses = {numbers: self._board_use(numbers) for numbers in self._throws}
        distinct = [uses[numbers] for numbers in self._distinct]
        first = points_limits(self._boards[0])
        in_a_round = first._replace(least=first.least * self._ruleset.dice, most=math.inf)
        throws, known = stats.estimate(self.samples("throws")), limits_by_rules(self._ruleset)
        comebacks = share(self.samples("comeback"))
        return MatchSummary(
            games=len(self.games),
            wins=[share(winner == seat) for seat in seats],
            wins_by_hand={
                hand: share(np.isin(winner, np.flatnonzero(hands == hand))) for hand in self._hands
            },
            ties=share(self.ties),
            unfinished=share(self.samples("unfinished")),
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
            rounds=stats.estimate(rounds, known["rounds"]),
            median_rounds=float(np.median(rounds)),
            games_by_rounds=dict(sorted(Counter(rounds.tolist()).items())),
            boards=[uses[numbers] for numbers in self._stages],
            distinct_boards=distinct,
            rerolls=stats.estimate(self.samples("rerolls"), known["rerolls"]),
            knock_offs=stats.estimate(self.samples("knock_offs")),
            comebacks=Share(0.0, 0.0, 0.0, 0) if known["comeback"].is_fixed else comebacks,
            warnings=self.warnings()
            + [each for use in distinct if use.throws for each in use.throws.warnings],
            margin=stats.estimate(self.samples("margin"), self.margin_limits),
            lead_changes=stats.estimate(self.samples("lead_changes"), known["lead_changes"]),
            throws=throws,
            minutes=throws.times(seconds_per_throw / 60),
            seconds_per_throw=seconds_per_throw,
            scores_by_round=self._rounds.summary(self._throw_limits()),
        )

    def _board_use(self, numbers: tuple[int, ...]) -> BoardUse:
        board, counts = self._boards[numbers[0] - 1], self._throws[numbers]
        played = stats.share(int(self.played(numbers).sum()), len(self.games))
        return BoardUse(numbers[0], board.name, played, counts.summary(board) if counts.throws else None)
