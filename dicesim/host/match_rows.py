"""Playing some games of a match, and turning them into its rows: one for each die that was thrown."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from dicesim.core.arrays import to_mm
from dicesim.core.errors import RulesError
from dicesim.core.units import MM
from dicesim.host.driver import play_together
from dicesim.host.game import Game, Standing
from dicesim.host.match_columns import COLUMNS, MISTAKE, OF_A_GAME, OF_A_THROW, outcome
from dicesim.host.rule_values import instance
from dicesim.host.setup import Setup
from dicesim.tables import columns
from dicesim.tables.columns import Table

# The one row of a game that threw nothing.
_NO_THROW = tuple(
    {"throw": -1, "seat": -1, "status": "settled", "qw": 1}.get(name, "" if kind is str else 0)
    for name, kind in OF_A_THROW.items()
)

_touched_cell = lru_cache(maxsize=1024)(columns.touched_cell)


def play_chunk(setup: Setup, numbers: range) -> Table:
    """A game that a mistake in the user's code stopped has one row, with that in the column `MISTAKE`."""
    games = play_together([setup.for_game(number) for number in numbers])
    certain = instance(setup.code.rules, setup.rules).fixed_measures()
    throws, cells, counts = list[Sequence[Any]](), list[dict[str, Any]](), []
    for number, game in zip(numbers, games, strict=True):
        if game.mistake and not isinstance(game.mistake, RulesError):
            raise game.mistake
        players = [(seat + setup.shift(number)) % len(setup.seats) for seat in range(len(setup.seats))]
        rows = [] if game.mistake else list(_throw_rows(game, players))
        throws += rows or [_NO_THROW]
        counts.append(len(rows) or 1)
        cells.append({"game": number, "game_seed": game.setup.seed} | _game_cells(game, players))
        if "rounds" in certain and game.winners is not None:
            cells[-1]["rounds"] = certain["rounds"]
    names = dict.fromkeys([*columns.GAME_TYPES, *OF_A_GAME, *(name for each in cells for name in each)])
    table = {name: np.repeat(_column(name, [each.get(name) for each in cells]), counts) for name in names}
    table["totals"][np.diff(table["game"], append=-1) == 0] = ""
    of_throws = columns.from_rows(OF_A_THROW, throws) if setup.boards else {}
    return {name: table.pop(name) for name in columns.GAME_TYPES} | of_throws | table


def _throw_rows(game: Game, players: Sequence[int]) -> Iterator[Sequence[Any]]:
    """Each die of each throw as it first came to rest, and as it was when it was taken or the game ended."""
    places: dict[int, dict[int, int]] = {}
    rerolled = {id(throw.again) for throw in game.throws}
    last_throws = {id(die): index for index, throw in enumerate(game.throws) for die in throw.dice}
    for index, throw in enumerate(game.throws):
        seat, dice, first, round_, board, again, knocked_off, aim, launch_zone, launches = throw
        order, hand = places.setdefault(round_, {}), game.setup.seats[seat].kind
        for die, rest, launch in zip(dice, first, launches, strict=True):
            final, is_last = die.rest, last_throws[id(die)] == index and id(die) not in rerolled
            yield (
                *(round_, board, order.setdefault(seat, len(order)), players[seat], hand),
                *(die.number, again is not None, knocked_off * (die is dice[0])),
                *(final.points * (is_last and not final.on_launch_zone), index),
                *(aim.style, *_point_in_mm(aim.target), aim.speed, round(aim.push / MM, 6), *launch),
                *(*rest.position_mm, *rest.orientation, rest.status, rest.foul),
                *(rest.face, rest.cocked, rest.zone, rest.multiplier, rest.points, rest.value, rest.bonus),
                *(final.value, final.zone, *final.position_mm[:2]),
                *(die.kind, launch_zone, die._kind.symbol(rest.face), _touched_cell(rest.touched)),
            )


def _game_cells(game: Game, players: Sequence[int]) -> dict[str, Any]:
    """`players` has the number of whoever sat in each seat."""
    seats = [players.index(player) for player in range(len(players))]
    totals: Sequence[Sequence[float]]
    orders: Sequence[Sequence[int]]
    totals, orders = zip(*game.standings or [Standing([0] * len(seats), seats)], strict=True)
    if players[0]:  # they have changed seats
        totals = [[*each[seats[0] :], *each[: seats[0]]] for each in totals]
        orders = [[players[seat] for seat in order] for order in orders]
    winners = None if game.winners is None else sorted(players[seat] for seat in game.winners)
    cells = outcome(totals, orders, winners, low_may_win=game.setup.code.is_own)
    cells |= {"first_turn": players[game.first or 0], "throws": len(game.throws), "given_up": game.given_up}
    if game.mistake:
        return cells | {MISTAKE: str(game.mistake)}
    for name, value in game.table.recorded.items():
        if isinstance(value, list):
            cells |= {f"{name}_{player}": value[seat] for player, seat in enumerate(seats)}
        else:
            cells[name] = value
    return cells


def _column(name: str, cells: Sequence[Any]) -> Any:
    """A game that did not record a measure has NaN for it, or no word."""
    if name == MISTAKE or COLUMNS.get(name) is str or any(isinstance(cell, str) for cell in cells):
        return np.array(["" if cell is None else str(cell) for cell in cells], dtype=object)
    return np.array([math.nan if cell is None else cell for cell in cells], dtype=COLUMNS.get(name))


@lru_cache(maxsize=64)
def _point_in_mm(point: tuple[float, float]) -> Any:
    return tuple(to_mm(np.array(point, dtype=float)).tolist())
