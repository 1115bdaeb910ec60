"""One game of a match, from its rows. The rules say who won."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dicesim.core.errors import InputError
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.match_rows import COLUMNS_OF_GAMES
from dicesim.games.dice_attack.rules import GameState
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.tables.columns import Table, rows_of

# A few games may be given up by bad luck. More than this share are the fault of the game.
_MOST_UNFINISHED = 0.1


class GameSummary(NamedTuple):
    winner: int  # a seat; -1 after a tie, or if it is unfinished
    unfinished: bool  # it was given up, and its other fields are as it then stood
    rounds: int  # a fixed number leaves out the round that breaks a tie
    boards: tuple[bool, ...]  # whether each was played
    first_round: tuple[int, ...]  # points, by place in the order of play
    first_round_winner: int  # the winner's place in the first round; -1 if there is none
    throws: int
    rerolls: int
    knock_offs: int
    comeback: bool
    extra_round: bool
    margin: int  # over the best of the others in the last round
    lead_changes: int
    totals: tuple[tuple[int, ...], ...]  # after each round, by place at the finish


def unfinished_text(games: Sequence[GameSummary]) -> str:
    count = sum(game.unfinished for game in games)
    return f"{count:,} of {len(games):,} games had to be given up, as nobody came nearer the target"


def check_games_end(games: Sequence[GameSummary]) -> None:
    """For those who judge a game by its figures, which mean little if it often has no end."""
    if sum(game.unfinished for game in games) > _MOST_UNFINISHED * len(games):
        fix = "Make its zones easier to reach, ease its penalties, or play a fixed number of rounds."
        raise InputError(f"the game may never end: {unfinished_text(games)}. {fix}")


def games_in(table: Table) -> Iterator[Table]:
    """The rows of each, with the columns that are about the game."""
    needed = {name: table[name] for name in COLUMNS_OF_GAMES if name != "hand"}
    order = np.argsort(table["game"], kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(table["game"][order])) + 1):
        yield rows_of(needed, rows)


def replayed(game: Table, seats: int, ruleset: Ruleset) -> list[GameState]:
    """The game as each round began, in the order that was played, and then as the last round left it."""
    rounds = int(game["round"].max())
    scores = np.zeros((rounds, seats), dtype=np.int64)
    np.add.at(scores, (game["round"] - 1, game["seat"]), game["tallied"])
    seat_at = np.full((rounds, seats), -1)
    seat_at[game["round"] - 1, game["place"]] = game["seat"]
    states = [rules.new_game(seats, ruleset)]
    for points, order in zip(scores.tolist(), seat_at.tolist(), strict=True):
        if ranks := tuple((seat,) for seat in order if seat >= 0):
            states[-1] = states[-1]._replace(ranks=ranks)
        states.append(rules.after_round(states[-1], points))
    return states


def game_summary(game: Table, seats: int, ruleset: Ruleset) -> GameSummary:
    states, first = replayed(game, seats, ruleset), game["round"] == 1
    *_, last_round, end = states
    winner = end.winners[0] if len(end.winners) == 1 else -1
    finish = sorted(range(seats), key=lambda seat: (seat not in last_round.order, -end.totals[seat]))
    by_place = np.bincount(game["place"][first], game["tallied"][first], minlength=seats)
    leads = (rules.leaders(after.totals, before.order) for before, after in pairwise(states))
    return GameSummary(
        winner=winner,
        unfinished=not end.winners,
        rounds=ruleset.rounds or len(states) - 1,
        boards=tuple(number in game["board"] for number in range(1, ruleset.stages + 1)),
        first_round=tuple(by_place.astype(int).tolist()),
        first_round_winner=states[0].order.index(winner) if winner in states[0].order else -1,
        throws=len(first),
        rerolls=int(game["is_reroll"].sum()),
        knock_offs=int(game["knocked_off"].sum()),
        comeback=winner >= 0 and winner not in rules.leaders(last_round.totals, last_round.order),
        extra_round=last_round.extra_round,
        margin=end.totals[finish[0]] - end.totals[finish[1]],
        lead_changes=sum(old != new for old, new in pairwise(lead for lead in leads if len(lead) == 1)),
        totals=tuple(tuple(state.totals[seat] for seat in finish) for state in states[1:]),
    )
