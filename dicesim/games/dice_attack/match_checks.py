"""Refusing a stored match whose rows are not those of whole games."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Bools, Ints
from dicesim.games.dice_attack import rules
from dicesim.games.match import changed_match
from dicesim.runs.block_counts import COUNTED
from dicesim.runs.row_checks import PoseCheck, with_checked_scores
from dicesim.tables.columns import Table, rows_of
from dicesim.tables.places import RowPlaces

_MOST_ROUNDS = 100_000


def check_rows(places: RowPlaces, table: Table, seats: int, boards: Sequence[Board]) -> None:
    """Zones get back the names that their boards give."""
    PoseCheck().add(places, table)
    limits = {
        "round": (1, _MOST_ROUNDS),
        "board": (1, rules.LAST_BOARD),
        "seat": (0, seats - 1),
        "place": (0, seats - 1),
    }
    for name, (low, high) in limits.items():
        message = f"{name} is out of range. Give one from {low} to {high}."
        places.refuse((table[name] < low) | (table[name] > high), message)
    scores = {name: table[name] for name in COUNTED if name in table}
    for number, board in enumerate(boards, start=1):
        rows = table["board"] == number
        on_board = replace(places, numbers=places.numbers[rows])
        table["zone"][rows] = with_checked_scores(on_board, rows_of(scores, rows), board)["zone"]


def check_whole_games(path: Path, table: Table, seats: int) -> None:
    """For a file that has no fingerprint. Its rows are in their order."""
    games, firsts, game = np.unique(table["game"], return_index=True, return_inverse=True)
    rounds = np.maximum.reduceat(table["round"], firsts)

    def have_reached_target(tallied: Ints) -> Bools:
        totals = np.zeros((len(games), seats), dtype=np.int64)
        np.add.at(totals, (game, table["seat"]), tallied)
        return np.array(list(map(rules.has_reached_target, totals.tolist())))

    # Only those who are tied throw in an extra round.
    has_extra_round = have_reached_target(table["tallied"] * (table["round"] < rounds[game]))
    turns = np.bincount(game, ~table["is_reroll"]) / rules.DICE_EACH
    is_whole = np.where(has_extra_round, turns % 1 == 0, turns == rounds * seats)
    is_whole &= have_reached_target(table["tallied"])
    if "throw" in table:
        is_whole[game[table["throw"] != np.arange(len(game)) - firsts[game]]] = False
    if not is_whole.all():
        raise changed_match(path, f"rows of game {games[is_whole.argmin()]} were removed or added")
