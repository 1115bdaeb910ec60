"""A looking bot's answer to each turn of one game."""

from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any, Protocol

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats
from dicesim.host.looking.chances import Chances
from dicesim.host.looking.effort import Effort
from dicesim.host.looking.forks import Fork, Future, Horizon, Journal, Outcome
from dicesim.host.looking.intents import intent
from dicesim.host.looking.outlook import Outlook
from dicesim.host.looking.plans import Plan, flicks, throws, variations
from dicesim.host.looking.racing import belief, raced
from dicesim.host.looking.stock import RANDOMS, Stock, spread_randoms, stock_of
from dicesim.host.setup import Setup
from dicesim.host.table import Die, Holding, Table
from dicesim.host.watchdog import RULES_SECONDS, Watchdog
from dicesim.throwing import Aim, Hand

_MOST_IMAGINED = 40  # throws in a fork


class Seated(Protocol):
    """The players of a game."""

    setup: Setup
    table: Table

    def hand_of(self, seat: int, board: Board) -> Hand: ...
    def usual_aim(self, seat: int, holding: Holding, board: Board) -> Aim: ...
    def cleared(self, aim: Aim, holding: Holding, lying: Sequence[Die]) -> Aim: ...
    def outcomes(self, seat: int, holding: Holding, tries: Sequence[tuple[Aim, Floats]]) -> list[Outcome]: ...


class Advice:
    """It depends only on the game's seed and on what has happened, and knows nothing of the throw to come."""

    def __init__(self, players: Seated, journal: Journal, watchdog: Watchdog) -> None:
        self._players, self._setup, self._journal, self._watchdog = players, players.setup, journal, watchdog
        self._stocks: dict[tuple[Board, int, str | None, int, bool], Stock] = {}

    def option(self, seat: int, options: Sequence[Any], effort: Effort) -> Any:
        return options[self._outlook(seat)[0].best_option(len(options), effort.heats)]

    def aim(self, seat: int, holding: Holding, effort: Effort) -> tuple[Aim, str]:
        """With words for what it is trying, unless it is the usual aim."""
        players, table, count = self._players, self._players.table, len(holding.kinds)
        (outlook, seed), usual = self._outlook(seat), players.usual_aim(seat, holding, table.board)
        if holding.choices:
            plans = flicks(outlook, table.board, usual, table.dice, holding.choices, effort.leaders)
        else:
            stock = self._stock_of(table.board, seat, holding, holding.kinds[0])
            outlook.begin_throw(stock, count, effort.futures)
            plans = throws(outlook, stock, usual, table.dice, count, effort)

        random = np.random.default_rng(seed)
        shift = random.random(RANDOMS)

        def try_each(entrants: list[Plan]) -> None:
            """All meet the same errors of the hand, which makes them easier to tell apart."""
            trials = [range(len(plan.tried), len(plan.tried) + effort.trials) for plan in entrants]
            aims = [players.cleared(plan.aim, holding, table.dice) for plan in entrants]
            tries = [(aim, spread_randoms(own, shift)) for aim, own in zip(aims, trials, strict=True)]
            outcomes = iter(players.outcomes(seat, holding, tries))
            for plan, own in zip(entrants, trials, strict=True):
                plan.tried += [outlook.after(next(outcomes), trial) for trial in own]

        best = raced(plans, try_each, effort.entrants, effort.least)
        if effort.variations and best.tried and not holding.choices:
            plans += variations(stock, best, belief(best)[0], effort.variations, random)
            best = raced(plans, try_each, effort.entrants, effort.least)
        if best is plans[0]:
            return usual, ""
        return best.aim, intent(outlook, best, plans[0], seat, table.names, self._setup.code.uses_points)

    def _outlook(self, seat: int) -> tuple[Outlook, int]:
        """With a seed for this turn."""
        seed = Random(f"{self._setup.seed} {self._journal.count}").getrandbits(48)
        return Outlook(self._setup.code, seat, seed, self._fork, self._chances, self._stock_of), seed

    def _fork(self, future: Future, move: Outcome | int, horizon: Horizon) -> Fork:
        self._watchdog.allow(RULES_SECONDS)
        return Fork(self._setup, future, _MOST_IMAGINED, self._journal, move, horizon)

    def _stock_of(self, board: Board, seat: int, holding: Holding, kind: int) -> Stock:
        if (
            stock := self._stocks.get(key := (board, seat, holding.launch, kind, len(holding.kinds) > 1))
        ) is None:
            hand, usual = self._players.hand_of(seat, board), self._players.usual_aim(seat, holding, board)
            with self._watchdog.paused():
                by_touch = self._setup.code.reads("touched")
                stock = self._stocks[key] = stock_of(board, kind, holding.launch, hand, usual, by_touch)
        return stock

    @cached_property
    def _chances(self) -> Chances:
        setup, seats = self._setup, self._players.table.players
        key = setup.boards, tuple(self._players.hand_of(seat, setup.boards[0]) for seat in seats)
        if key not in setup.chances:
            with setup.code.keeping_to_itself():
                setup.chances[key] = Chances(setup, self._practice)
        chances: Chances = setup.chances[key]
        return chances

    def _practice(self, number: int, games: int) -> Future:
        self._watchdog.allow(RULES_SECONDS)
        return Future(self._stock_of, number, games, number)
