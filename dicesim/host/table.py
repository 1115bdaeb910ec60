"""The table as a game's rules see it. It checks what they ask for, and the game behind it does the work."""

import math
import re
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from functools import cached_property
from numbers import Integral, Real
from random import Random
from typing import Any, NoReturn, Protocol, TypeVar

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Touch
from dicesim.core.errors import folded_key, quoted
from dicesim.host.match_columns import COLUMNS, MISTAKE
from dicesim.scoring.scores import RestingDie

Option = TypeVar("Option")
Recorded = bool | int | float | str

MOST_OPTIONS, _MOST_RECORDED = 1000, 100
_LARGEST, _LISTS = 10**15, (list, tuple, np.ndarray)
_OF_SINGLE_THROWS = (
    "mean_points",
    "share",
    "miss_rate",
    "skill_gap",
    "ties",
    "losses",
    "aim",
    "speed",
    "push",
    "start",
    "players",
)


class MisuseError(Exception):
    """The rules or a bot asked for what cannot be. `function` is to blame, if it has returned already."""

    def __init__(self, message: str, function: object = None) -> None:
        super().__init__(message)
        self.function = function


class Die:
    """A die that was thrown. It keeps up with whatever happens to it, until it is taken."""

    def __init__(self, owner: int, number: int, rest: RestingDie, owner_name: str) -> None:
        self.owner = owner
        self.number = number  # among its owner's dice in this round, from 0
        self.rest, self._owner_name = rest, owner_name

    @property
    def value(self) -> int:
        """Of the face that it shows. It is 0 off the table."""
        return self.rest.value

    @property
    def zone(self) -> str:
        """The name of the zone that it sits on, or "" if there is none."""
        return self.rest.zone

    @property
    def multiplier(self) -> int:
        return self.rest.multiplier

    @property
    def bonus(self) -> int:
        return self.rest.bonus

    @property
    def points(self) -> int:
        """Its value times its zone's multiplier, plus any bonus. A foul has none."""
        return self.rest.points

    @property
    def x_mm(self) -> float:
        """To the right of the board's centre line."""
        return self.rest.position_mm[0]

    @property
    def y_mm(self) -> float:
        """Beyond the board's front edge."""
        return self.rest.position_mm[1]

    @property
    def cocked(self) -> bool:
        return self.rest.cocked

    @property
    def foul(self) -> bool:
        """It touched the board before the launch zone."""
        return self.rest.foul

    @property
    def off_table(self) -> bool:
        return self.rest.status == "off_table"

    @property
    def on_launch_zone(self) -> bool:
        return self.rest.on_launch_zone

    def __hash__(self) -> int:
        """Not by its address, so that a set of dice has the same order each time."""
        return hash((self.owner, self.number))

    def __repr__(self) -> str:
        return f"{self._owner_name}'s {self.value}" + (self.zone and f" on {self.zone}")


def as_ruled(board: Board, rest: RestingDie) -> RestingDie:
    return rest._replace(first_touch=Touch.LAUNCH_ZONE) if rest.foul and not board.fouls else rest


class Referee(Protocol):
    """The game behind a table."""

    round: int
    lying: list[Die]
    boards: tuple[Board, ...]

    @property
    def board(self) -> Board: ...
    def throw(self, seat: int, again: Die | None = None) -> Die: ...
    def roll(self, seat: int) -> int: ...
    def take(self, dice: Sequence[Die]) -> None: ...
    def ask(self, seat: int, question: str, options: Sequence[Option], is_forced: bool) -> Option: ...
    def say(self, text: str) -> None: ...
    def use_board(self, index: int) -> None: ...
    def end(self, winners: Sequence[int]) -> NoReturn: ...
    def give_up(self, reason: str) -> NoReturn: ...


class Table:
    """Players are numbered from 0, by their seats."""

    def __init__(self, game: Referee, names: Sequence[str], seed: int) -> None:
        self._game, self._seed, self._everyone = game, seed, list(range(len(names)))
        self._is_shown = False  # to a bot or to `scores`, which may only look
        self.names: tuple[str, ...] = tuple(names)
        self.players: range = range(len(names))
        self.totals: list[Any] = [0] * len(names)  # a number for each player
        self.recorded: dict[str, Recorded | list[Recorded]] = {}
        # The rules may set these for the scoreboard.
        self.order: list[int] = list(self.players)  # those who are still in the game
        self.dice_left: list[int] = [0] * len(names)
        self.notes: Sequence[str] = ()
        self.milestones: Sequence[float] = ()

    @property
    def round(self) -> int:
        """From 1. It is 0 in `start`."""
        return self._game.round

    @property
    def dice(self) -> list[Die]:
        """Those that lie on the table, in the order in which they were thrown."""
        return self._game.lying.copy()

    @property
    def board(self) -> Board:
        return self._game.board

    @property
    def boards(self) -> Sequence[Board]:
        return self._game.boards

    @property
    def leaders(self) -> list[int]:
        """Those in `order` who have the highest total."""
        totals, order = self._checked_totals(), self._checked_order()
        best = max((totals[player] for player in order), default=0)
        return [player for player in sorted(order) if totals[player] == best]

    @property
    def random(self) -> Random:
        """The game's own random numbers. Any others would make it differ each time that it is replayed."""
        if self._is_shown:
            raise MisuseError("table.random is for the rules. A bot has turn.random.")
        return self._random

    @cached_property
    def _random(self) -> Random:
        return Random(4 * self._seed + 1)

    def throw(self, player: int, count: int = 1) -> list[Die]:
        """The player aims and throws. It returns the dice at rest, and brings the others up to date."""
        if count != 1:
            raise MisuseError("only one die can be thrown at a time. Call throw for each.")
        return [self._game.throw(self._player(player))]

    def reroll(self, die: Die) -> Die:
        """Its owner picks the die up and throws it again. It is returned as a new `Die`."""
        self.take(die)
        return self._game.throw(die.owner, again=die)

    def roll_off(self, players: Iterable[int]) -> list[int]:
        """These players from the highest roll to the lowest. Equals roll again. The rolls score nothing."""
        seats = self._players(players, "roll_off")
        if len(seats) < 2:
            return seats
        rolls = {seat: self._game.roll(seat) for seat in seats}
        while len(set(rolls.values())) == 1:
            rolls = {seat: self._game.roll(seat) for seat in seats}
        values = sorted(set(rolls.values()), reverse=True)
        return [each for value in values for each in self.roll_off(s for s in seats if rolls[s] == value)]

    def take(self, *dice: Die) -> None:
        """Pick up these dice, and let the rest settle. One that is not on the table is passed over."""
        for die in dice:
            if not isinstance(die, Die):
                raise MisuseError(f"{_told(die)} is not a die. For a list of dice, write take(*dice).")
        self._game.take(dice)

    def ask(self, player: int, question: str, options: Iterable[Option]) -> Option:
        """The option that the player chooses. The usual bot chooses the first."""
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise MisuseError(f"{_told(options)} is not a list of options. Give one such as [True, False].")
        listed = sorted(options, key=str) if isinstance(options, AbstractSet) else list(options)
        if not 1 <= len(listed) <= MOST_OPTIONS:
            raise MisuseError(f"there are {len(listed)} options. Give from 1 to {MOST_OPTIONS:,}.")
        return self._game.ask(self._player(player), str(question), listed, len(listed) == 1)

    def say(self, text: str) -> None:
        """A caption in the window, or a line in the terminal."""
        self._game.say(str(text))

    def record(self, name: str, value: Recorded | Sequence[Recorded]) -> None:
        """A measure of this game: a number, True or False, a word, or a list with one for each player."""
        if not (isinstance(name, str) and re.fullmatch(r"[^\W\d_]([\w -]{0,38}\w)?", name)):
            raise MisuseError(f"{_told(name)} cannot name a measure. Use up to 40 letters, digits and _.")
        if name not in self.recorded:
            if folded_key(name) in (*COLUMNS, MISTAKE, "expert_wins", *_OF_SINGLE_THROWS):
                raise MisuseError(f"dicesim has its own {quoted(name)}. Record yours under another name.")
            if folded_key(name) in map(folded_key, self.recorded):
                raise MisuseError(f"{quoted(name)} is recorded with another spelling too. Use one.")
        if isinstance(value, list | tuple) and len(value) == len(self.players):
            self.recorded[name] = list(map(_plain, value))
        else:
            self.recorded[name] = _plain(value)
        if len(self.recorded) > _MOST_RECORDED:
            raise MisuseError(f"over {_MOST_RECORDED} measures are recorded. Use fewer names.")

    def use_board(self, index: int) -> None:
        """Go to one of the game's boards, from 0. The last repeats. A change of board clears the table."""
        if not isinstance(index, Integral) or index < 0:
            raise MisuseError(f"{_told(index)} is not a board's index. Give a whole number from 0.")
        self._game.use_board(int(index))

    def end(self, winners: Iterable[int] | None = None) -> NoReturn:
        """End the game. By default the `leaders` win, and `[]` is a loss for all."""
        self._game.end(self.leaders if winners is None else sorted(self._players(winners, "end")))

    def give_up(self, reason: str) -> NoReturn:
        """Leave a game that is getting nowhere. A match counts it as unfinished."""
        self._game.give_up(str(reason))

    def _player(self, player: object) -> int:
        if type(player) is int and player in self.players:
            return player
        if isinstance(player, bool) or not isinstance(player, Integral) or int(player) not in self.players:
            raise MisuseError(f"{_told(player)} is not a player. They are 0 to {len(self.players) - 1}.")
        return int(player)

    def _players(self, players: object, method: str) -> list[int]:
        if not isinstance(players, Iterable):
            raise MisuseError(f"{_told(players)} is not a list of players. Write, say, {method}([0]).")
        return list(dict.fromkeys(map(self._player, players)))

    def _checked_totals(self) -> list[int | float]:
        return numbers_for(self.totals, len(self.players), "table.totals")

    def _checked_order(self) -> list[int]:
        if self.order == self._everyone:
            return self._everyone
        return self._players(self.order, "table.order = list")


def numbers_for(given: object, count: int, what: str, function: object = None) -> list[int | float]:
    """As plain numbers, if there is one for each of so many players."""
    if isinstance(given, _LISTS) and len(given) == count:
        numbers = [each if type(each) is int else _number(each) for each in given]
        if sum(map(abs, numbers)) < _LARGEST:
            return numbers
    raise MisuseError(f"{what} is {_told(given)}. It must be a list with a number for each player.", function)


def _number(value: object) -> int | float:
    """NaN if it is none."""
    if not isinstance(value, Real):
        return math.nan
    return int(value) if isinstance(value, Integral) else float(value)


def _plain(value: object) -> Recorded:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str) and value.isprintable() and len(value) <= 100:
        return value.strip()
    if not abs(number := _number(value)) < _LARGEST:
        raise MisuseError(f"{_told(value)} cannot be recorded. Give a number, True or False, or a word.")
    return number


def _told(value: object) -> str:
    return quoted(value) if isinstance(value, str) else quoted(repr(value))[1:-1]
