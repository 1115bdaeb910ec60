"""The players of one game: putting turns to them, checking what they answer, and what a turn offers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

import numpy as np

from dicesim.core import defaults
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.core.progress import Progress
from dicesim.core.units import MM
from dicesim.host.bots.advice import Advice
from dicesim.host.bots.forks import Journal, Outcome
from dicesim.host.bots.outlook import ForkError
from dicesim.host.bots.plans import HARDEST, USUAL
from dicesim.host.code import BOT_SECONDS, RULES_SECONDS, Watchdog
from dicesim.host.recorder import one_line
from dicesim.host.rules import Blind, Bot, Trial, Turn
from dicesim.host.setup import Setup, Thrower, usual_aim
from dicesim.host.table import ONE_DIE, Die, Holding, MisuseError, Option, Table, as_ruled, index_in
from dicesim.host.tosses import (
    TRIALS,
    TossRequest,
    make_tosses,
    nearest_choice,
    place_of,
    room_taken,
    usual_flick,
)
from dicesim.model import Board
from dicesim.model.launch_zones import Style
from dicesim.physics import Physics
from dicesim.throwing import Aim, Hand
from dicesim.throwing.launches import HandThrow, LyingFlick, check_aim, check_push, clear_aim, throw_randoms

_MOST_TRIALS = 100_000
_LEAST_LIKELY_THROWS = 4
# No die is followed for longer, so that one that spins on cannot hold up a person's throw.
_LONGEST = 4.0


class NoRoomError(InputError):
    """The dice that lie on the launch zone leave no room for another."""


class Players:
    """`pause` waits for some trials, or for the answer of whoever has a seat of the kind "you"."""

    def __init__(
        self,
        setup: Setup,
        table: Table,
        journal: Journal | None,
        watchdog: Watchdog,
        progress: Progress,
        pause: Callable[[Turn | list[TossRequest]], Any],
    ) -> None:
        self.setup, self.table, self._watchdog, self._progress = setup, table, watchdog, progress
        self._journal, self._pause = journal, pause  # there is no journal unless a bot looks
        self._is_checked = bool(setup.code.file or setup.code.given)
        self.rules: Any = None
        self.held = 0  # the number of the die that is being thrown
        self._bots: list[Bot | None] = []
        self._hands: dict[tuple[int, Board], Hand] = {}
        self._aims: dict[tuple[int, Board, bool], Aim] = {}
        self.advice: Advice | None = None
        self._randoms: dict[int, Random] = {}

    def sit_down(self, rules: Any) -> None:
        self.rules = rules
        self._bots = [bot() if bot else None for bot in map(self.setup.bot_of, self.setup.seats)]

    def aim(self, turn: Turn) -> Aim:
        if (bot := self._bots[turn.player]) is None:
            aim = self._pause(turn)
        elif (method := type(bot).aim) in (Bot.aim, Blind.aim):
            aim = method(bot, turn)
        else:
            aim = self._checked(self.looking(method, bot, turn), turn._holding, method)
            if aim != turn._advised[0] and turn.intent == turn._advised[1]:
                turn.intent = ""
        return self.cleared(aim, turn._holding, self.table.dice)

    def choice(self, seat: int, question: str, options: Sequence[Option]) -> Option:
        choice: Option
        if (bot := self._bots[seat]) is None:
            choice = self._pause(Turn(self, seat, question, options))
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

    def cleared(self, aim: Aim, holding: Holding, lying: Sequence[Die]) -> Aim:
        """With the hand moved aside if anything is in its way, or on to the die that it is to flick."""
        if holding.choices:
            return replace(aim, start=place_of(nearest_choice(holding.choices, aim).rest))
        board = self.table.board
        room = room_taken(board, [die.rest for die in lying])
        try:
            return clear_aim(holding.on(board), aim, len(holding.kinds), room)
        except InputError as error:
            raise (NoRoomError if lying else InputError)(str(error)) from None

    def request(
        self, seat: int, holding: Holding, aim: Aim, randoms: Floats
    ) -> tuple[TossRequest, list[Die]]:
        """For an aim that is `cleared`. The dice are those that lie still as it begins."""
        board, hand, lying = self.table.board, self.hand_of(seat), self.table.dice
        if die := holding.choices and nearest_choice(holding.choices, aim):
            lying.remove(die)
        rests = [each.rest for each in lying]
        throw: HandThrow | LyingFlick
        if die:
            position, orientation = np.multiply(die.rest.position_mm, MM), np.array(die.rest.orientation)
            holding, throw = Holding((die.rest.kind,)), LyingFlick(aim, hand, randoms, position, orientation)
        else:
            throw = HandThrow(aim, hand, randoms, len(holding.kinds), room_taken(board, rests))
        return TossRequest(board, throw, rests, (), holding.on(board), holding.kinds), lying

    def check(self, aim: Aim, holding: Holding) -> None:
        """Refuse a throw that the board or the rules do not allow."""
        board = self.table.board
        if holding.choices:
            if aim.style != "flick":
                raise InputError(f"a die that lies on the table is flicked. Give no {aim.style}.")
            check_push(board.using(nearest_choice(holding.choices, aim).kind), aim.push)
            return
        if aim.style not in (styles := (board := holding.on(board)).launch_zone.styles):
            allowed = f"{quoted(board.launch_zone.name)} allows only {' or '.join(styles)}"
            raise InputError(f"the launch zone {allowed}. Give no {aim.style}, or add it to its styles.")
        check_aim(board, aim, len(holding.kinds))

    def _checked(self, aim: object, holding: Holding, method: object = None) -> Aim:
        if not isinstance(aim, Aim):
            raise MisuseError(f"{quoted(aim)} is not an aim. Give a dicesim.Aim, or turn.usual_aim.", method)
        try:
            self.check(aim, holding)
        except InputError as error:
            raise MisuseError(str(error), method) from None
        return aim

    # What a turn offers.

    def hand_of(self, seat: int, board: Board | None = None) -> Hand:
        if (hand := self._hands.get(key := (seat, board or self.table.board))) is None:
            hand = self._hands[key] = self.setup.hand_of(self.setup.seats[seat], key[1])
        return hand

    def random_of(self, seat: int) -> Random:
        if (random := self._randoms.get(seat)) is None:
            random = self._randoms[seat] = Random(4 * self.setup.seed + 2 + seat)
        return random

    def usual_aim(self, seat: int, holding: Holding = ONE_DIE, board: Board | None = None) -> Aim:
        if holding.choices:
            return usual_flick(self.table, seat, holding.choices)
        hand = self.hand_of(seat, board := board or self.table.board)
        board, is_handful = holding.on(board), len(holding.kinds) > 1
        if (aim := self._aims.get(key := (seat, board, is_handful))) is None:
            aim = self._best_of(thrower := Thrower(board, hand))
            if is_handful and aim.style == "flick":
                aim = self._best_of(thrower._replace(style=styles_for(board, holding)[0]))
            self._aims[key] = aim
        return aim

    def _best_of(self, thrower: Thrower) -> Aim:
        setup = self.setup
        if (aim := setup.aims.get(thrower) or setup.later_aims.get(thrower)) is None:
            with self._watchdog.paused():
                aim = setup.later_aims[thrower] = usual_aim(thrower, self._progress, setup.effort)
        return aim

    def best_aim(self, turn: Turn, hardest: bool) -> Aim:
        if advice := self._advice():
            with suppress(ForkError, NoRoomError):  # the real throw will tell if there is no room
                aim, turn.intent = turn._advised = advice.aim(
                    turn.player, turn._holding, HARDEST if hardest else USUAL
                )
                return aim
        return turn.usual_aim

    def best_option(self, turn: Turn, hardest: bool) -> Any:
        if advice := self._advice():
            with suppress(ForkError):
                return advice.option(turn.player, turn._options, HARDEST if hardest else USUAL)
        return turn._options[0]

    def _advice(self) -> Advice | None:
        if not (self._journal and self._journal.can_fork) or (
            self.setup.is_hurried and TRIALS.is_compiling()
        ):
            return None
        self.advice = self.advice or Advice(self, self._journal, self._watchdog)
        return self.advice

    def outcomes(self, seat: int, holding: Holding, tries: Sequence[tuple[Aim, Floats]]) -> list[Outcome]:
        """Of each aim in turn, which is `cleared`, with each row of its random numbers."""
        board, found, requests, stills = self.table.board, [], [], []
        for aim, randoms in tries:
            request, still = self.request(seat, holding, aim, randoms[0])
            throw: Any = request.throw
            requests += [request._replace(throw=throw._replace(randoms=row)) for row in randoms]
            stills += [(still, nearest_choice(holding.choices, aim) if holding.choices else None)] * len(
                randoms
            )
        for (still, flicked), reply in zip(stills, self._pause(requests), strict=True):
            pairs = zip(still, reply.dice, strict=False)
            moved = [(die, as_ruled(board, rest)) for die, rest in pairs if rest is not die.rest]
            thrown = [as_ruled(board, rest) for rest in reply.dice[len(still) :]]
            if flicked:  # it stays as fair or as foul as it was
                moved.insert(0, (flicked, thrown.pop()._replace(first_touch=flicked.rest.first_touch)))
            found.append(Outcome(thrown, moved))
        return found

    def trials(self, seat: int, holding: Holding, aims: Sequence[Aim], n: int) -> list[list[Trial]]:
        """Every aim meets the same errors, which makes them easier to tell apart."""
        aims = [] if isinstance(aims, Aim) else list(aims)
        if not (isinstance(n, int) and 1 <= n * len(aims) <= _MOST_TRIALS):
            raise MisuseError(f"give trials a list of aims and a count, for 1 to {_MOST_TRIALS:,} throws.")
        table, found = self.table, list[Trial]()
        aims = [self.cleared(self._checked(aim, holding), holding, table.dice) for aim in aims]
        randoms = np.array(list(islice(throw_randoms(self.random_of(seat).getrandbits(62)), n)))
        for outcome in self.outcomes(seat, holding, [(aim, randoms) for aim in aims]):
            rests = dict(outcome.moved)
            dice = {die: Die(die.id, rests.get(die, die.rest), table) for die in table.dice}
            numbered = enumerate(outcome.thrown, self.held)
            thrown = [Die((seat, number), rest, table) for number, rest in numbered] or [
                dice.pop(next(iter(rests)))
            ]
            found.append(
                Trial(thrown[0], [die for die in (*dice.values(), *thrown) if not die.off_table], thrown)
            )
        self._watchdog.allow(BOT_SECONDS)
        return [found[start : start + n] for start in range(0, len(found), n)]

    def likely_stops(self, seat: int, holding: Holding, aim: Aim) -> Floats | None:
        """The places (n, 3) under the dice of such throws, or None until the engine is compiled."""
        if (physics := Physics.of()).is_compiling():
            return None
        board, aim = self.table.board, self.cleared(aim, holding, self.table.dice)
        # Not the game's seed, so they tell nothing of the throw to come, and they move with the aim alone.
        count = max(defaults.LIKELY_STOPS // max(len(holding.kinds), 1), _LEAST_LIKELY_THROWS)
        requests = [self.request(seat, holding, aim, each)[0] for each in islice(throw_randoms(0), count)]
        replies = make_tosses(physics.world(board), requests, record=False, at_most=_LONGEST)
        stops = [
            np.multiply(die.position_mm, MM) - (0, 0, board.dice[die.kind].inradius)
            for reply in replies
            for die in reply.dice[-len(reply.launches) :]
            if die.status != "off_table"
        ]
        return np.reshape(stops, (-1, 3))


def styles_for(board: Board, holding: Holding) -> tuple[Style, ...]:
    """Those in which it may be thrown."""
    if holding.choices:
        return ("flick",)
    styles = holding.on(board).launch_zone.styles
    return tuple(style for style in styles if style != "flick" or len(holding.kinds) == 1)


def _option_text(option: object) -> str:
    return {True: "Yes", False: "No"}[option] if isinstance(option, bool) else str(option)
