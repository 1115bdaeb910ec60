"""The players of one game: putting turns to them, checking what they answer, and what a turn offers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

from dicesim.board import Board
from dicesim.core import defaults
from dicesim.core.errors import InputError, quoted
from dicesim.core.progress import Progress
from dicesim.core.units import MM
from dicesim.host.recorder import ids_of, one_line
from dicesim.host.rules import Bot, Trial, Turn
from dicesim.host.setup import Setup, usual_aim
from dicesim.host.table import Die, MisuseError, Option, Table, as_ruled
from dicesim.host.tosses import TossRequest, make_tosses
from dicesim.host.watchdog import BOT_SECONDS, RULES_SECONDS, Watchdog
from dicesim.physics import FAST, Physics
from dicesim.throwing import Aim, Hand
from dicesim.throwing.launches import HandThrow, check_push, throw_randoms, usual_start
from dicesim.throwing.starts import check_start, clear_start

_MOST_TRIALS = 100_000


class NoRoomError(InputError):
    """The dice that lie on the launch zone leave no room for another."""


class Players:
    """`ask_person` waits for the answer of whoever has a seat of the kind "you"."""

    def __init__(
        self,
        setup: Setup,
        table: Table,
        watchdog: Watchdog,
        progress: Progress,
        ask_person: Callable[[Turn], Any],
    ) -> None:
        self.setup, self.table, self._watchdog, self._progress = setup, table, watchdog, progress
        self._ask_person, self._is_checked = ask_person, bool(setup.code.file or setup.code.given)
        self.rules: Any = None
        self.held = 0  # the number of the die that is being thrown
        self._bots: list[Bot | None] = []
        self._hands: dict[tuple[int, Board], Hand] = {}
        self._aims: dict[tuple[int, Board], Aim] = {}
        self._randoms: dict[int, Random] = {}

    def sit_down(self, rules: Any) -> None:
        self.rules = rules
        self._bots = [bot() if bot else None for bot in map(self.setup.bot_of, self.setup.seats)]

    def aim(self, turn: Turn) -> Aim:
        if (bot := self._bots[turn.player]) is None:
            aim = self._ask_person(turn)
        elif (method := type(bot).aim) is Bot.aim:
            aim = self.usual_aim(turn.player)
        else:
            aim = self._checked(self.looking(method, bot, turn), method)
        return self.clear_of(aim, self.table.dice)

    def choice(self, seat: int, question: str, options: Sequence[Option]) -> Option:
        choice: Option
        if (bot := self._bots[seat]) is None:
            choice = self._ask_person(Turn(self, seat, question, options))
        elif not self._is_checked:
            choice = bot.choose(Turn(self, seat, question, options))
        else:  # it gets a list of its own, to sort or shuffle
            choice = self.looking(method := type(bot).choose, bot, Turn(self, seat, question, list(options)))
            try:
                choice = options[index_in(options, choice)]
            except ValueError:
                fault = f"it chose {choice!r:.60}, which is not one of the options, {options!r:.200}."
                raise MisuseError(fault, method) from None
        return choice

    def looking(self, method: Callable[..., Any], *arguments: object, seconds: int = BOT_SECONDS) -> Any:
        """What a method returns that may look at the table, and not act on it."""
        self._watchdog.allow(0 if method.__module__.startswith("dicesim.") else seconds)
        self.table._is_shown = True
        result = method(*arguments)
        self.table._is_shown = False
        self._watchdog.allow(RULES_SECONDS)
        return result

    def option_texts(self, options: Sequence[object]) -> list[str]:
        write = _option_text if self.setup.boards else self.rules.option_text
        return [one_line(write(option)) for option in options]

    def clear_of(self, aim: Aim, lying: Sequence[Die]) -> Aim:
        """With the hand moved aside if a part or a die is in its way."""
        board = self.table.board
        start = aim.start or usual_start(board, aim.style)
        try:
            clear = clear_start(board, start, [(die.x_mm * MM, die.y_mm * MM) for die in lying])
        except InputError as error:
            raise (NoRoomError if lying else InputError)(str(error)) from None
        return aim if clear == start else replace(aim, start=clear)

    def _checked(self, aim: object, method: object = None) -> Aim:
        if not isinstance(aim, Aim):
            raise MisuseError(f"{quoted(aim)} is not an aim. Give a dicesim.Aim, or turn.usual_aim.", method)
        try:
            check_push(self.table.board, aim.push)
            if aim.start:
                check_start(self.table.board, aim.start)
        except InputError as error:
            raise MisuseError(str(error), method) from None
        return aim

    # What a turn offers.

    def hand_of(self, seat: int) -> Hand:
        if (hand := self._hands.get(key := (seat, self.table.board))) is None:
            hand = self._hands[key] = self.setup.hand_of(self.setup.seats[seat], key[1])
        return hand

    def random_of(self, seat: int) -> Random:
        if (random := self._randoms.get(seat)) is None:
            random = self._randoms[seat] = Random(4 * self.setup.seed + 2 + seat)
        return random

    def usual_aim(self, seat: int) -> Aim:
        if (aim := self._aims.get(key := (seat, self.table.board))) is None:
            known = key[1], self.hand_of(seat)
            with self._watchdog.paused():
                aim = self._aims[key] = self.setup.aims.get(known) or usual_aim(*known, self._progress)
        return aim

    def trials(self, seat: int, aims: Sequence[Aim], n: int) -> list[list[Trial]]:
        """Every aim meets the same errors, which makes them easier to tell apart."""
        aims = [] if isinstance(aims, Aim) else list(aims)
        if not (isinstance(n, int) and 1 <= n * len(aims) <= _MOST_TRIALS):
            raise MisuseError(f"give trials a list of aims and a count, for 1 to {_MOST_TRIALS:,} throws.")
        board, hand, lying = self.table.board, self.hand_of(seat), self.table.dice
        randoms = list(islice(throw_randoms(self.random_of(seat).getrandbits(62)), n))
        aims, rests = [self.clear_of(self._checked(aim), lying) for aim in aims], [die.rest for die in lying]
        requests = [TossRequest(board, HandThrow(aim, hand, each), rests) for aim in aims for each in randoms]
        ids, names, found = [*ids_of(lying), (seat, self.held)], self.table.names, []
        with self._watchdog.paused():
            for reply in make_tosses(Physics(defaults.ENGINE, FAST).world(board), requests, record=False):
                pairs = zip(ids, reply.dice, strict=True)
                dice = [Die(*each, as_ruled(board, rest), names[each[0]]) for each, rest in pairs]
                found.append(Trial(dice[-1], [die for die in dice if not die.off_table]))
        return [found[start : start + n] for start in range(0, len(found), n)]


def index_in(options: Sequence[object], choice: object) -> int:
    """Of that very object if it is there, as 1 equals True."""
    same = [index for index, option in enumerate(options) if option is choice]
    return same[0] if same else options.index(choice)


def _option_text(option: object) -> str:
    return {True: "Yes", False: "No"}[option] if isinstance(option, bool) else str(option)
