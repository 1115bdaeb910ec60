"""The table as a game's rules see it. It checks what they ask for, and the game behind it does the work."""

import math
import re
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from functools import cached_property
from numbers import Integral, Real
from random import Random
from typing import Any, NamedTuple, NoReturn, Protocol, TypeVar

import numpy as np

from dicesim.core.arrays import Touch
from dicesim.core.errors import InputError, folded_key, quoted, suggestion
from dicesim.core.units import MM
from dicesim.host.events import NOBODY, DieId
from dicesim.host.matches.columns import COLUMNS, MISTAKE
from dicesim.model import Board
from dicesim.model.dice import Die as Kind
from dicesim.model.dice.shapes import USUAL_KIND
from dicesim.scoring.scores import RestingDie, face_text
from dicesim.scoring.stuck import where_stuck
from dicesim.throwing.handfuls import MAX_HANDFUL

Option = TypeVar("Option")
Recorded = bool | int | float | str

MOST_OPTIONS, _MOST_RECORDED = 1000, 100
_LARGEST, _LISTS = 10**15, (list, tuple, np.ndarray)
_OF_SINGLE_THROWS = (
    "mean_points",
    "share",
    "miss_rate",
    "skill_gap",
    "stuck_rate",
    "escape_rate",
    "face_memory",
    "face_up",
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
    """A die that was thrown or placed. It keeps up with whatever happens to it, until it is taken."""

    def __init__(self, die: DieId, rest: RestingDie, table: "Table") -> None:
        self.id, self.rest = die, rest
        self.owner: Any = None if die[0] == NOBODY else die[0]  # a player, or None for a die of nobody's
        self.number = die[1]  # among its owner's dice in this round, from 0
        self._board, self._kind, self._names = table.board, table.board.dice[rest.kind], table.names
        self._launch: str | None = None  # that it was thrown from

    @property
    def kind(self) -> str:
        """The name of its table in the board's file: "die", or NAME of [dice.NAME]."""
        return self._kind.name

    @property
    def symbol(self) -> str:
        """On the face that it shows, or "" if there is none."""
        return self._kind.symbol(self.rest.face)

    @property
    def touched(self) -> tuple[str, ...]:
        """The names of what it met the last time that it moved, in the order in which it first met them."""
        return self.rest.touched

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
    def stuck_in(self) -> str:
        """The name of the part of a tower that has caught it, or "" if there is none."""
        return where_stuck(self._board, self.rest)

    @property
    def foul(self) -> bool:
        """It touched the board before any launch zone, in a game that has the rule `fouls`."""
        return self.rest.foul

    @property
    def off_table(self) -> bool:
        return self.rest.status == "off_table"

    @property
    def on_launch_zone(self) -> bool:
        return self.rest.on_launch_zone

    def __hash__(self) -> int:
        """Not by its address, so that a set of dice has the same order each time."""
        return hash(self.id)

    def __repr__(self) -> str:
        owner = "the" if self.owner is None else f"{self._names[self.owner]}'s"
        kind = f"{self.kind} showing " * (self.kind != USUAL_KIND)
        return f"{owner} {kind}{face_text(self._kind, self.rest)}" + (self.zone and f" on {self.zone}")


class Holding(NamedTuple):
    """What a player is to throw: some dice from a launch zone, or else one of `choices` where it lies."""

    kinds: tuple[int, ...] = (0,)  # as indices into the board's dice
    launch: str | None = None
    choices: tuple[Die, ...] = ()

    def on(self, board: Board) -> Board:
        """With its launch zone in use, and the largest of its dice, for which a handful is spaced."""
        if self.kinds in ((), (0,)) and self.launch is None:
            return board
        largest = max((board.dice[kind] for kind in self.kinds), key=lambda die: die.radius)
        return board.using(largest.name, self.launch)


ONE_DIE = Holding()


def as_ruled(board: Board, rest: RestingDie, is_from_a_hand: bool = True) -> RestingDie:
    """Only a die that was thrown from a launch zone can be a foul, and only in a game with that rule."""
    is_fair = not is_from_a_hand or (rest.foul and not board.fouls)
    return rest._replace(first_touch=Touch.LAUNCH_ZONE) if is_fair else rest


class Referee(Protocol):
    """The game behind a table."""

    round: int
    lying: list[Die]
    boards: tuple[Board, ...]

    @property
    def board(self) -> Board: ...
    def throw(self, seat: int, holding: Holding, again: Die | None = None) -> list[Die]: ...
    def place(self, seat: int, kind: int, face: int, at: tuple[float, float]) -> Die: ...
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
        """Those that lie on the table, in the order in which they came to it."""
        return self._game.lying.copy()

    @property
    def board(self) -> Board:
        return self._game.board

    @property
    def boards(self) -> Sequence[Board]:
        return self._game.boards

    @property
    def launches(self) -> list[str]:
        """The names of the board's launch zones, in the order of its file."""
        return [zone.name for zone in self.board.launch_zones]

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

    def players_from(self, first: int) -> list[int]:
        """Those in `order`, round the table from the seat `first`, which may be past the last."""
        return sorted(self._checked_order(), key=lambda player: (player - first) % len(self.players))

    def throw(
        self, player: int, count: int = 1, die: str | Sequence[str] | None = None, launch: str | None = None
    ) -> list[Die]:
        """The player aims, and throws so many dice at once. It returns them at rest.

        `die` is their kind, or a list with the kind of each. The other dice are brought up to date.
        """
        if count == 1 and die is None and launch is None and self.board.launch_zones:
            return self._game.throw(self._player(player), ONE_DIE)
        if isinstance(die, _LISTS) and count not in (1, len(die)):
            raise MisuseError(f"there are {len(die)} kinds for {_told(count)} dice. Give one for each.")
        count = len(die) if isinstance(die, _LISTS) else count
        if not isinstance(count, Integral) or not 1 <= count <= MAX_HANDFUL:
            raise MisuseError(f"{_told(count)} dice cannot be thrown at once. Give 1 to {MAX_HANDFUL}.")
        kinds = tuple(map(self._kind, die)) if isinstance(die, _LISTS) else (self._kind(die),) * count
        zone = self._using(launch=launch).launch_zone
        if not zone.styles:
            raise MisuseError(f"{self.board.name} has no launch zone {quoted(zone.name)} to throw from.")
        if count > 1 and zone.styles == ("flick",):
            fix = 'Add "roll", "toss" or "drop" to its styles.'
            raise MisuseError(f"a handful cannot be flicked, and {quoted(zone.name)} allows no more. {fix}")
        return self._game.throw(self._player(player), Holding(kinds, zone.name))

    def flick(self, player: int, dice: Die | Iterable[Die]) -> Die:
        """The player picks one of these dice, and flicks it where it lies. It returns that die."""
        listed = list(dice) if isinstance(dice, Iterable) else [dice]
        if not listed:
            raise MisuseError("there is no die to flick. Give at least one.")
        for die in listed:
            if die not in self._game.lying:
                raise MisuseError(f"{_told(die)} cannot be flicked, as it is not a die on the table.")
        holding = Holding((), choices=tuple(dict.fromkeys(listed)))
        return self._game.throw(self._player(player), holding)[0]

    def place(
        self,
        x_mm: float,
        y_mm: float,
        owner: int | None = None,
        die: str | None = None,
        value: int | str | None = None,
    ) -> Die:
        """Put down a die of the kind `die`, and return it. It shows a `value` or a symbol, or any face."""
        if not abs(x := _number(x_mm)) + abs(y := _number(y_mm)) < _LARGEST:
            raise MisuseError(f"{_told((x_mm, y_mm))} is not a place. Give two numbers, in millimetres.")
        seat, kind = NOBODY if owner is None else self._player(owner), self._kind(die)
        faces = _faces_showing(self.board.dice[kind], value)
        face = faces[0] if len(faces) == 1 else self.random.choice(faces)
        return self._game.place(seat, kind, face, (x * MM, y * MM))

    def reroll(self, die: Die) -> Die:
        """Its owner picks the die up and throws it again, from where they did. It returns a new `Die`."""
        self.take(die)
        if die.owner is None or not self.board.launch_zones:
            raise MisuseError(f"{die} cannot be rerolled, as that takes an owner and a launch zone.")
        holding = Holding((self._kind(die.kind),), die._launch)
        return self._game.throw(die.owner, holding, again=die)[0]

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
        """The option that the player chooses. A blind bot chooses the first."""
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

    def _using(self, die: str | None = None, launch: str | None = None) -> Board:
        try:
            return self.board.using(
                None if die is None else str(die), None if launch is None else str(launch)
            )
        except InputError as error:
            raise MisuseError(str(error)) from None

    def _kind(self, name: Any) -> int:
        return [die.name for die in self.board.dice].index(self._using(die=name).die.name)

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


def index_in(options: Sequence[object], choice: object) -> int:
    """Of that very object if it is there, as 1 equals True."""
    same = [index for index, option in enumerate(options) if option is choice]
    return same[0] if same else options.index(choice)


def _faces_showing(die: Kind, value: object) -> list[int]:
    """From 1, of those that it can lie on."""
    shown = die.symbols if isinstance(value, str) else die.values
    steady: list[int] = die.steady_faces.tolist()
    if faces := [face for face in steady if value is None or list(shown[face - 1 : face]) == [value]]:
        return faces
    fix = suggestion(str(value), map(str, dict.fromkeys(shown or die.values)))
    raise MisuseError(f"no face of {quoted(die.name)} shows {_told(value)}. {fix}")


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
