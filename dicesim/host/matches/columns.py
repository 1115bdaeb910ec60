"""The columns of a match, and the measures that every game has."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table

# They come before the usual columns of a throw.
OF_A_TURN: dict[str, type] = {
    **dict.fromkeys(("round", "board", "place", "seat"), int),
    "hand": str,
    "die": int,
    "is_reroll": bool,
    "knocked_off": int,
    "tallied": int,
}
FINAL: dict[str, type] = {"final_value": int, "final_zone": str, "final_x_mm": float, "final_y_mm": float}
# These are the same in each row of a game, but for `totals`, which only its last row has.
OF_A_GAME: dict[str, type] = {
    "winner": int,
    "winners": str,
    "first_turn": int,
    **dict.fromkeys(("rounds", "throws", "lead_changes"), int),
    "margin": float,
    "comeback": bool,
    "unfinished": bool,
    "given_up": str,
    "totals": str,
}
OF_A_THROW = OF_A_TURN | columns.TYPES | FINAL | columns.NAME_TYPES
COLUMNS = columns.GAME_TYPES | OF_A_THROW | OF_A_GAME
MISTAKE = "mistake"  # a column that no finished match has

# By the name that `match --json` and [goals] give them.
MEASURES = (
    *("rounds", "margin", "comebacks", "first_player_wins", "unfinished"),
    *("lead_changes", "ties", "losses", "top_score", "throws", "rerolls", "knock_offs"),
)
_RECORDED_TYPES: dict[str, type] = {"bool": bool, "int": int, "float": float, "str": str}


def types_of(recorded: Mapping[str, str], has_throws: bool) -> dict[str, type]:
    ours = COLUMNS if has_throws else columns.GAME_TYPES | OF_A_GAME
    return ours | {name: _RECORDED_TYPES[kind] for name, kind in recorded.items()}


def outcome(
    totals: Sequence[Sequence[float]],
    orders: Sequence[Sequence[int]],
    winners: Sequence[int] | None,
    low_may_win: bool = False,
) -> dict[str, Any]:
    """From the totals at the start and after each round, and who was then in.

    If `low_may_win`, and the winners end with the lowest totals, leads are counted downward.
    """
    cell = as_cell(totals)
    if low_may_win and _is_won_low(totals[-1], orders[-1], winners or ()):
        totals = [[-total for total in each] for each in totals]

    def leaders(scores: Sequence[float], players: Sequence[int]) -> list[int]:
        best = max(map(scores.__getitem__, players), default=0)
        return [player for player in players if scores[player] == best]

    winner, last, rounds = winners[0] if winners and len(winners) == 1 else -1, totals[-1], len(totals) - 1
    # Those who have dropped out count only if nobody else is left.
    rivals = [each for each in orders[-1] if each != winner] or [p for p in range(len(last)) if p != winner]
    if winners is None:  # as it then stood
        first, second, *_ = [*sorted((last[each] for each in rivals), reverse=True), math.inf]
        margin = max(first - second, 0)
    else:
        margin = last[winner] - max(last[each] for each in rivals) if winner >= 0 and rivals else 0
    leads = (each for each in map(leaders, totals[1:], orders[1:]) if len(each) == 1)
    return {
        "winner": winner,
        "winners": as_cell(list(winners or ())),
        "rounds": rounds,
        "lead_changes": sum(old != new for old, new in pairwise(leads)),
        "margin": margin,
        "comeback": winner >= 0 and rounds > 0 and winner not in leaders(totals[-2], orders[-2]),
        "unfinished": winners is None,
        "totals": cell,
    }


def _is_won_low(last: Sequence[float], order: Sequence[int], winners: Sequence[int]) -> bool:
    losers = [last[each] for each in order if each not in winners]
    return bool(winners and losers) and max(last[each] for each in winners) < min(losers)


def as_cell(numbers: object) -> str:
    """Such as [[0 0] [12 5]], which no spreadsheet takes for a number or splits at a comma."""
    return json.dumps(numbers, separators=(" ", ""))


def from_cell(cell: str) -> Any:
    return json.loads(cell.replace(" ", ","))


def last_rows(table: Table) -> NDArray[Any]:
    """The index of each game's last row."""
    return np.flatnonzero(np.diff(table["game"], append=-1))


def filled(table: Table, recorded: Mapping[str, str], count: int) -> Table:
    """With a column of the right type for each measure, though these games may not have recorded it."""
    whole = {name: table[name] for name in table if name not in recorded}
    for name, kind in recorded.items():
        column = table.get(name, np.full(count, math.nan))
        whole[name] = columns.mapped(column, columns.cell_text) if kind == "str" else column.astype(kind)
    return whole
