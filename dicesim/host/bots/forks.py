"""Forking a game: how it would go on, had the turn that is waiting come out in some way.

Paused rules cannot be copied. So a fork takes a copy that was made as the round began, and runs the rules
again with all that has happened since. After the turn it imagines the throws, with no physics.
"""

import io
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from random import Random
from typing import Any, Literal, NamedTuple, NoReturn

from greenlet import getcurrent, greenlet

from dicesim.host.bots.stock import Stock, quantile
from dicesim.host.code import IMAGINING, Stuck
from dicesim.host.rules import Rules, instance
from dicesim.host.setup import Setup
from dicesim.host.table import Die, Holding, Option, Table, index_in
from dicesim.host.tosses import placed
from dicesim.model import Board
from dicesim.model.dice import Die as Kind
from dicesim.scoring.scores import RestingDie

StockOf = Callable[[Board, int, Holding, int], Stock]  # by board, seat, and the kind of die
Horizon = Literal["turn", "round", "game"]  # to the end of which a move is followed

# Each fork goes through all of these, so a longer round is not looked into.
_MOST_STEPS = 400
_MOST_IDLE = 200  # calls without a throw
_ORDERS = 251  # in which futures take their turns at a good throw
_NOTED = ("throw", "place", "roll", "take", "ask", "use_board")
_SHARED = (Board, Kind, RestingDie)


class _Step(NamedTuple):
    """What came of one call to the table. Dice go by their places in the journal's list."""

    call: str
    answer: Any
    new: list[dict[str, Any]]  # the attributes of each die that it added to that list
    moved: list[tuple[int, RestingDie]]
    lying: list[int] | None  # if that changed


class Journal:
    """It stands between a table and its game, and notes what a fork needs."""

    def __init__(self, game: Any) -> None:
        self._game, self.steps, self.count = game, list[_Step](), 0
        self.copy, self.shared, self.began = b"", list[object](), (0, 0)
        self._places: dict[int, int] = {}
        self._dice: list[Die] = []

    def __getattr__(self, name: str) -> Any:
        return partial(self._noted, name) if name in _NOTED else getattr(self._game, name)

    def begin_round(self, rules: Rules, table: Table) -> None:
        """If the rules keep what cannot be copied, such as a lambda, forks begin from an earlier point."""
        game, file, shared = self._game, io.BytesIO(), [rules, table, self]

        class Pickler(pickle.Pickler):
            def persistent_id(self, thing: object) -> int | None:
                if isinstance(thing, _SHARED):
                    shared.append(thing)
                    return len(shared) - 1
                return 0 if thing is rules else 1 if thing is table else 2 if thing is shared[2] else None

        with suppress(pickle.PicklingError, TypeError, AttributeError, RecursionError):
            Pickler(file).dump((vars(rules), vars(table), game.lying))
            self.copy, self.shared, self.began = file.getvalue(), shared[3:], (game.round, game.board_index)
            self.steps, self._dice = [], list(game.lying)
            self._places = {id(die): place for place, die in enumerate(game.lying)}

    def place_of(self, die: Die) -> int:
        return self._places[id(die)]

    @property
    def can_fork(self) -> bool:
        return len(self.steps) <= _MOST_STEPS

    def _noted(self, call: str, *arguments: Any, **named: Any) -> Any:
        game, places, new = self._game, self._places, []
        before = [(die, die.rest) for die in game.lying]
        answer = noted = getattr(game, call)(*arguments, **named)
        if call in ("throw", "place"):
            noted = []
            for die in answer if call == "throw" else [answer]:
                if id(die) not in places:
                    places[id(die)] = len(self._dice)
                    self._dice.append(die)
                    new.append(vars(die).copy())
                noted.append(places[id(die)])
        elif call == "ask":
            noted = index_in(arguments[2], answer)
        moved = [(places[id(die)], die.rest) for die, rest in before if die.rest is not rest]
        is_same = not new and len(before) == len(game.lying)
        lying = None if is_same else [places[id(die)] for die in game.lying]
        self.steps.append(_Step(call, noted, new, moved, lying))
        self.count += 1
        return answer


class Outcome(NamedTuple):
    """How a throw came out."""

    thrown: Sequence[RestingDie]  # none, if a die was flicked where it lay
    moved: Sequence[tuple[Die, RestingDie]] = ()  # of the real table's dice. One that was flicked is first


class Future(NamedTuple):
    """One of `futures`, which between them have each throw to come at its best, at its worst and between."""

    stock_of: StockOf
    number: int
    futures: int
    seed: int  # of the game's own random numbers too
    seat: int | None = None  # whose future it is
    habit: int = 0  # the index of the option that they choose. The others choose the first

    def stop(self, board: Board, seat: int, holding: Holding, kind: int, imagined: int) -> RestingDie:
        """Of a die, after so many have been `imagined`."""
        stock = self.stock_of(board, seat, holding, kind)
        if self.futures == 1:
            return stock.middling
        order = _shuffled(self.futures, (self.seed - self.number + imagined) % _ORDERS)
        return quantile(stock.typical, order[self.number], self.futures)


@cache
def _shuffled(count: int, seed: int) -> list[int]:
    return Random(seed).sample(range(count), count)


class _Unpickler(pickle.Unpickler):
    shared: list[object]

    def persistent_load(self, index: int) -> object:
        return self.shared[index]


class _Stop(BaseException):
    """Unwinds the rules. It is no Exception, so that they do not catch it by accident."""


class Fork:
    """It is the game behind a table of its own. `move` is an outcome, or the index of an option.

    It ends at its `horizon`, or once `most` throws are imagined. With no journal it is a whole game, with
    options chosen at random. `watch` sees each turn.
    """

    lying: list[Die]
    _dice: list[Die]

    def __init__(
        self,
        setup: Setup,
        future: Future,
        most: int,
        journal: Journal | None = None,
        move: Outcome | int | None = None,
        horizon: Horizon = "game",
        watch: Callable[["Fork"], None] | None = None,
    ) -> None:
        self.boards, self._setup, self._future, self._most = setup.boards, setup, future, most
        self._journal, self._move, self._horizon, self._watch = journal, move, horizon, watch
        self._steps = iter(journal.steps if journal else ())
        self.round, index = journal.began if journal else (0, 0)
        self.board, self.rounds_done = self.boards[index], self.round
        self.throws = 0  # in this round
        self.acting: int | None = None  # whose turn it is, unless a round has just ended
        self.imagined = self._idle = 0
        self.own_throws = 0  # that are imagined, by the player whose future it is
        self.was_asked = False  # after the move
        self.winners: Sequence[int] | None = None
        self.scores: Sequence[float] = ()  # there are none if the rules went wrong
        self._is_over = self._has_random = False
        self._rules, self._table = setup.code.rules.__new__(setup.code.rules), Table.__new__(Table)
        greenlet(self._run).switch()

    def _run(self) -> None:
        """A mistake in a game that is only imagined is left for a real one to show."""
        kind = self._setup.code.rules
        IMAGINING.set(True)  # for this greenlet alone
        with suppress(_Stop, Stuck, Exception, SystemExit):
            self._set_out(kind)
            with suppress(Exception):  # one ending that fails must not blind a bot to the others
                while self._move is not None or self._horizon == "game":
                    self.round, self.throws = self.round + 1, 0
                    kind.round(self._rules, self._table)
                    self.rounds_done, self.throws = self.round, 0
                    self._idle += 1
                    self._turn()
            self._stop()
        del self._table, self._rules  # which leaves no cycle to collect

    def _set_out(self, kind: type[Rules]) -> None:
        if (journal := self._journal) and journal.copy:
            reader = _Unpickler(io.BytesIO(journal.copy))
            reader.shared = [self._rules, self._table, self, *journal.shared]
            self._rules.__dict__, self._table.__dict__, self.lying = reader.load()
            self._dice = self.lying.copy()
        else:
            self.lying, self._dice, self._rules = list[Die](), [], instance(kind, self._setup.rules)
            seed = self._setup.seed if journal else self._future.seed
            self._table = Table(self, [seat.name for seat in self._setup.seats], seed)
            kind.start(self._rules, self._table)

    @property
    def is_lucky(self) -> bool:
        """Whether another future might have ended otherwise."""
        return bool(self.imagined) or self._has_random

    def look(self) -> Sequence[float]:
        """The scores as things stand."""
        table = self._table
        scores = self._setup.code.rules.scores(self._rules, table) if self.round else table.totals
        return list(map(float, scores))

    def _stop(self) -> NoReturn:
        if self._is_over:  # the rules have caught it with a bare except, and might do so for ever
            getcurrent().parent.switch()
        self._is_over, self._has_random = True, "_random" in vars(self._table)
        if self._move is None:
            self.scores = self.look() if self.winners is None else list(map(float, self._table.totals))
        raise _Stop

    def _recalled(self, call: str) -> _Step | None:
        """What really happened, until the journal runs out."""
        if (step := next(self._steps, None)) is None:
            self._idle += 1
            if self._is_over or self._idle > _MOST_IDLE:
                self._stop()
            return None
        if step.call != call:
            self._stop()
        dice = self._dice
        for attributes in step.new:
            dice.append(die := Die.__new__(Die))
            die.__dict__ = attributes.copy()
        for place, rest in step.moved:
            dice[place].rest = rest
        if step.lying is not None:
            self.lying = [dice[place] for place in step.lying]
        return step

    def _taken_move(self) -> Any:
        """From here on, the game's own random numbers are not the real ones."""
        move, self._move, table = self._move, None, self._table
        table._seed = self._future.seed
        if "_random" in vars(table):
            table._random.seed(table._seed)
        return move

    def _turn(self, seat: int | None = None) -> None:
        self.acting = seat
        if self._watch:
            self._watch(self)
        is_others = self._horizon == "turn" and seat not in (None, self._future.seat)
        if is_others or self.imagined >= self._most or self._idle > _MOST_IDLE:
            self._stop()

    def _added(self, seat: int, rest: RestingDie, again: Die | None = None) -> Die:
        numbers = [die.number for die in self._dice if die.id[0] == seat]
        die = Die((seat, again.number if again else max(numbers, default=-1) + 1), rest, self._table)
        self._dice.append(die)
        if rest.status != "off_table":
            self.lying = [*self.lying, die]
        return die

    # What the table asks for.

    def throw(self, seat: int, holding: Holding, again: Die | None = None) -> list[Die]:
        if step := self._recalled("throw"):
            self.throws += 1
            return [self._dice[place] for place in step.answer]
        if self._move is None:
            self._turn(seat)
            self.own_throws += seat == self._future.seat
            kinds, first = holding.kinds, self.imagined
            thrown = [
                self._future.stop(self.board, seat, holding, kind, first + number)
                for number, kind in enumerate(kinds)
            ]
            self.imagined, self._idle, dice = first + (len(kinds) or 1), 0, list(holding.choices[:1])
        else:
            assert self._journal
            (thrown, moved), dice = self._taken_move(), []
            for real, rest in moved:
                dice.append(die := self._dice[self._journal.place_of(real)])
                die.rest = rest
            if moved:
                self.lying = [die for die in self.lying if die.rest.status != "off_table"]
        self.throws += 1
        if holding.choices:  # a flick that is imagined leaves its die where it is
            return dice[:1]
        dice = [self._added(seat, rest, again) for rest in thrown]
        for die in dice:
            die._launch = holding.launch
        return dice

    def place(self, seat: int, kind: int, face: int, at: tuple[float, float]) -> Die:
        if step := self._recalled("place"):
            return self._dice[int(step.answer[0])]
        return self._added(seat, placed(self.board, kind, face, at))

    def roll(self, seat: int) -> int:
        if step := self._recalled("roll"):
            return int(step.answer)
        return self._table.random.randrange(1000)

    def take(self, dice: Sequence[Die]) -> None:
        if not self._recalled("take") and dice:
            self.lying = [die for die in self.lying if die not in dice]

    def ask(self, seat: int, question: str, options: Sequence[Option], is_forced: bool) -> Option:
        if step := self._recalled("ask"):
            return options[int(step.answer)]
        if self._move is not None:
            return options[int(self._taken_move())]
        if not is_forced:
            self._turn(seat)
            self.was_asked |= seat == self._future.seat
        if self._watch:
            return self._table.random.choice(options)
        return options[self._future.habit * (seat == self._future.seat)]

    def say(self, text: str) -> None:
        if self._is_over:
            self._stop()

    def use_board(self, index: int) -> None:
        board = self.boards[min(index, len(self.boards) - 1)]
        if not self._recalled("use_board") and board != self.board:
            self.lying = []
        self.board = board

    def end(self, winners: Sequence[int]) -> NoReturn:
        if not self._is_over:
            self.winners = winners
        self._stop()

    def give_up(self, reason: str) -> NoReturn:
        self._stop()
