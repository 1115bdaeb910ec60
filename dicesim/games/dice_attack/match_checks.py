"""Checking the rows of a stored match that may have been changed."""

from collections.abc import Sequence

import numpy as np

from dicesim.board import Board
from dicesim.games.dice_attack.game_summary import games_in, replayed
from dicesim.games.dice_attack.rules import reason_to_give_up
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.match import broken_game
from dicesim.runs.row_scores import check_poses, impossible_scores, with_scores
from dicesim.tables.columns import WHOLE_SCORE, Table, rows_of
from dicesim.tables.places import RowPlaces

_MOST_ROUNDS = 100_000


def check_whole_games(places: RowPlaces, table: Table, seats: int, boards: int, ruleset: Ruleset) -> None:
    """The rows are in their order."""
    limits = {
        "round": (1, _MOST_ROUNDS),
        "board": (1, boards),
        "seat": (0, seats - 1),
        "place": (0, seats - 1),
    }
    for name, (low, high) in limits.items():
        message = f"{name} is out of range. Give one from {low} to {high}."
        places.refuse((table[name] < low) | (table[name] > high), message)
    first = 0
    for game in games_in(table):
        *rounds, end = states = replayed(game, seats, ruleset)
        count = len(game["game"])
        # Only those who are tied throw in an extra round.
        turns = [ruleset.dice * (len(each.order) if each.extra_round else seats) for each in rounds]
        if (
            not (end.winners or reason_to_give_up(states))
            or any(each.winners for each in rounds)
            or np.bincount(game["round"] - 1, ~game["is_reroll"]).tolist() != turns
            or ("throw" in table and table["throw"][first : first + count].tolist() != list(range(count)))
        ):
            raise broken_game(places, game["game"][0])
        first += count


def mend_scores(places: RowPlaces, table: Table, boards: Sequence[Board]) -> bool:
    """Score afresh any throw whose score is impossible. The others may have rested on dice, and so stand."""
    check_poses(places, table)
    has_mended = False
    for number, board in enumerate(boards, start=1):
        rows = np.flatnonzero(table["board"] == number)
        if len(rows := rows[impossible_scores(board, rows_of(table, rows))]):
            scored, has_mended = with_scores(board, rows_of(table, rows)), True
            for name in WHOLE_SCORE:
                table[name][rows] = scored[name]
    return has_mended
