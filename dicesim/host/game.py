"""One game under way. Its rules run in a greenlet, which pauses whenever the game needs something.

So the rules are plain functions, and yet hundreds of games can wait together for one call to the engine.
"""

import math
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from random import Random
from typing import Any, NamedTuple, NoReturn

import numpy as np
from greenlet import GreenletExit, getcurrent, greenlet

from dicesim.board import Board
from dicesim.core import defaults
from dicesim.core.arrays import Touch, to_mm
from dicesim.core.errors import InputError, printable, quoted
from dicesim.core.progress import Progress, silent
from dicesim.core.stored import StoredPath
from dicesim.core.units import MM
from dicesim.host import events
from dicesim.host.events import DieId, DiePath, Event, Number, StoredRest
from dicesim.host.past import Past, StrayedError
from dicesim.host.rule_values import instance
from dicesim.host.rules import Bot, Rules, Trial, Turn
from dicesim.host.setup import Setup, usual_aim
from dicesim.host.table import Die, MisuseError, Option, Table, numbers_for
from dicesim.host.tosses import Throw, TossReply, TossRequest, make_tosses
from dicesim.host.watchdog import BOT_SECONDS, RULES_SECONDS, Stuck, Watchdog
from dicesim.physics import FAST, Physics
from dicesim.scoring.scores import RestingDie
from dicesim.throwing import Aim, Hand
from dicesim.throwing.launches import HandThrow, check_push, throw_randoms, usual_start
from dicesim.throwing.starts import check_start, clear_start

# Enough to tumble well, and to stop short of the board.
_ROLL_OFF_SPEED = 0.9
_MOST_IDLE, _MOST_DICE, _MOST_ROLLS, _MOST_TRIALS = 10_000, 100, 2000, 100_000
_LONGEST_TEXT = 300


class Throwing(NamedTuple):
    """A throw that was made. Its `die` shows how it ended."""

    die: Die
    first: RestingDie
    round: int
    board: int
    is_reroll: bool
    knocked_off: int
    aim: Aim
    launch: Sequence[float]


class Standing(NamedTuple):
    """As the setting up or a round left it."""

    totals: list[Number]
    order: list[int]


class _Over(BaseException):
    """Unwinds the rules. It is no Exception, so that they do not catch it by accident."""


class Game:
    """`resume` runs it until it needs a toss or a person. If it `records`, it stops at each event too."""

    def __init__(
        self, setup: Setup, watchdog: Watchdog, progress: Progress = silent, records: bool = False
    ) -> None:
        self.setup, self._watchdog, self._progress, self._records = setup, watchdog, progress, records
        self.table = Table(self, [seat.name for seat in setup.seats], setup.seed)
        self.rules: Any = None
        self.boards: Sequence[Board] = setup.boards
        self.round, self.board_index, self.is_deciding = 0, 0, False
        self.lying: list[Die] = []
        self.throws: list[Throwing] = []
        self.standings: list[Standing] = []
        self.first: int | None = None  # the seat that began
        self.held, self.randoms = 0, np.zeros(0)  # the number of the die that is being aimed, and its luck
        # How it ended: one of these is set.
        self.winners: Sequence[int] | None = None
        self.given_up = ""
        self.mistake: BaseException | None = None

        self._greenlet, self._past = greenlet(self._run), Past(setup.earlier)
        self._bots: list[Bot | None] = []
        self._hands: dict[int, Hand] = {}
        self._aims: dict[int, Aim] = {}
        self._randoms: dict[int, Random] = {}
        self._numbers, self._idle, self._rolls, self._is_over = [0] * len(setup.seats), 0, 0, False
        self._cleared: list[Die] = []
        self._told_round: tuple[int, int] | None = None
        self._told_score: events.Score | None = None

    def resume(self, answer: object = None) -> Event | TossRequest | Turn | None:
        """None once it is over."""
        waiting: Event | TossRequest | Turn | None = self._greenlet.switch(answer)
        return waiting

    def close(self) -> None:
        """A paused greenlet would never be collected."""
        self._is_over = True
        if self._greenlet:
            self._greenlet.throw()

    def _run(self, _: object) -> None:
        try:
            with suppress(_Over):
                self._play()
            self._watchdog.allow(0)
            if self.winners is not None:
                self._finish(self.winners)
        except Stuck as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [
                f" in {each.name} of {each.filename}"
                for each in frames
                if each.filename in self.setup.code.files
            ]
            self.given_up = printable(f"a loop{own[-1] if own else ''} never ended")
        except StrayedError as error:
            self.mistake = error
        except (Exception, SystemExit) as error:
            self.winners, self.mistake = None, self.setup.code.blamed(error, self._how_to_repeat())
        finally:
            self._watchdog.allow(0)

    def _play(self) -> None:
        self._watchdog.allow(RULES_SECONDS)
        self.rules = rules = instance(self.setup.code.rules, self.setup.rules)
        self._bots = [bot() if bot else None for bot in map(self.setup.bot_of, self.setup.seats)]
        rules.start(self.table)
        while not self._is_over:
            self._end_round()
            if self.round >= rules.longest:
                self.give_up(f"it was not over after {rules.longest:,} rounds")
            self.round, self._numbers = self.round + 1, [0] * len(self._bots)
            self._idle = self._rolls = 0
            for die in self.lying:
                self._numbers[die.owner] = max(self._numbers[die.owner], die.number + 1)
            self._watchdog.allow(RULES_SECONDS)
            rules.round(self.table)

    def _end_round(self) -> None:
        table, method = self.table, self.rules.round if self.round else self.rules.start
        totals = numbers_for(table.totals, len(self._bots), "after it, table.totals", method)
        self.standings.append(Standing(totals, table._checked_order()))
        if not (self._records and self.round):
            return
        self._tell_round()
        stored = self._past.recall(events.Tallied, lambda tally: tally.round == self.round)
        if stored and stored.totals != totals:
            raise self._past.strayed()
        if not (stored or self._past.answers):
            scores = [now - then for now, then in zip(totals, self.standings[-2].totals, strict=True)]
            dice, board = _stored(self.lying or self._cleared), self.board_index + 1
            self._pause(
                events.Tallied(round=self.round, board=board, dice=dice, scores=scores, totals=totals)
            )
            self._told_score = None

    def _finish(self, winners: Sequence[int]) -> None:
        self._end_round()
        if self._past.answers:
            raise self._past.strayed()
        if self._records and not self._past.recall(events.GameOver, lambda _: True):
            if not self.round:
                self._tell_score()
            self._pause(events.GameOver(winners=list(winners), recorded=self.table.recorded))

    def _how_to_repeat(self) -> str:
        when = f"in round {self.round}" if self.round else "at the start"
        flags = f"--seed {self.setup.seed} --players {','.join(seat.kind for seat in self.setup.seats)}"
        flags += f" --engine {self.setup.engine}" * (self.setup.engine not in (None, defaults.ENGINE))
        return f"It happened {when}. To repeat it, give `dicesim play` the same game and {flags}"

    def _pause(self, waiting: Event | TossRequest | Turn | None) -> Any:
        self._watchdog.allow(0)
        answer = getcurrent().parent.switch(waiting)
        self._watchdog.allow(RULES_SECONDS)
        return answer

    def _act(self) -> None:
        """Whatever the rules do begins here."""
        if self._is_over:  # they have caught the end with a bare except, and might do so for ever
            with suppress(GreenletExit):
                self._finish(self.winners) if self.winners is not None else None
                self._pause(None)
            raise _Over
        if self.is_deciding:
            raise MisuseError("only the rules can act on the table. A bot, or scores, may only look at it.")
        self._idle += 1
        if self._idle > _MOST_IDLE:
            self._idle = 0
            self.give_up(f"its rules went round {_MOST_IDLE:,} times without a throw")

    # What the table asks for.

    @property
    def board(self) -> Board:
        return self.setup.boards[self.board_index]

    def throw(self, seat: int, again: Die | None = None) -> Die:
        self._act()
        if len(self.throws) >= self.rules.longest:
            self.give_up(f"it was not over after {self.rules.longest:,} throws")
        if len(self.lying) >= _MOST_DICE:
            self.give_up(f"{_MOST_DICE} dice lay on the table, and none was taken")
        if self._records:
            self._tell_score()
        lying, self.randoms, self._idle, self._cleared = self.lying, next(self._throw_randoms), 0, []
        number = self.held = again.number if again else self._numbers[seat]
        self._numbers[seat] = max(self._numbers[seat], number + 1)
        self.first = seat if self.first is None else self.first
        if self._past.left and (
            stored := self._past.answer(events.Thrown, partial(_is_throw_of, seat, lying))
        ):
            self._recall_rests(stored.moved)
            return self._landed(seat, number, stored.rest.resting_die)

        turn = Turn(self, seat)
        aim = self._clear_of_dice(self._aim_for(turn), lying)
        throw = HandThrow(aim, self.hand_of(seat), self.randoms)
        reply: TossReply = self._pause(TossRequest(self.board, throw, [die.rest for die in lying]))
        ids, (moved, knocked_off) = _ids(lying) if self._records else [], self._bring_up_to_date(reply)
        die = self._landed(seat, number, reply.dice[-1])
        how = again is not None, knocked_off, aim, reply.launches[0]
        self.throws.append(Throwing(die, die.rest, self.round, self.board_index + 1, *how))
        if self._records:
            thrown = events.Thrown(
                is_reroll=again is not None,
                release=_release(aim, reply.launches[0]),
                rest=_stored([die])[0],
                moved=_stored(moved),
                paths=_paths([*ids, (seat, number)], reply),
                intent=_one_line(turn.intent),
                scores=self._scores(),
            )
            self._pause(thrown)
        return die

    def roll(self, seat: int) -> int:
        """Gently, and away from the other dice. If every face is worth the same, their numbers count."""
        speed, face, board = _ROLL_OFF_SPEED, 0, self.board
        self._act()
        while not face:
            if (rolls := self._rolls + 1) > _MOST_ROLLS:
                self.give_up(f"a roll-off on {board.name} is tied every time")
            if self._records:
                self._tell_score()
            randoms, self._rolls = next(self._throw_randoms), rolls
            if stored := self._past.answer(events.RolledOff, lambda roll: roll.rest.seat == seat):
                rest = stored.rest.resting_die
            else:
                aim = self._clear_of_dice(Aim("roll", (0, 1), speed), [])
                reply = self._pause(TossRequest(board, HandThrow(aim, self.hand_of(seat), randoms)))
                [rest] = reply.dice
                if self._records:
                    self._pause(
                        events.RolledOff(
                            rest=StoredRest.of((seat, 0), rest), paths=_paths([(seat, 0)], reply)
                        )
                    )
            speed, face = max(speed / 2, 0.05), rest.face
        return roll_off_value(board, rest)

    def take(self, dice: Sequence[Die]) -> None:
        self._act()
        if not (taken := [die for die in self.lying if die in dice]):
            return
        if self._records:
            self._tell_round()
        self.lying = lying = [die for die in self.lying if die not in taken]
        self._cleared, ids = taken, _ids(taken)
        if self._past.left and (
            stored := self._past.recall(events.PickedUp, lambda e: [d.id for d in e.dice] == ids)
        ):
            self._recall_rests(stored.moved)
            return
        if self._past.answers:
            return
        moved, paths, reach = list[Die](), list[DiePath](), 2 * self.board.die.radius / MM
        if any(
            math.dist(die.rest.position_mm, each.rest.position_mm) <= reach for die in lying for each in taken
        ):
            rests, removed = ([die.rest for die in each] for each in (lying, taken))
            reply = self._pause(TossRequest(self.board, None, rests, removed))
            paths, (moved, _) = _paths(_ids(lying), reply), self._bring_up_to_date(reply)
        if self._records:
            gone = [events.OfDie(seat=seat, die=number) for seat, number in ids]
            self._pause(events.PickedUp(dice=gone, moved=_stored(moved), paths=paths))

    def ask(self, seat: int, question: str, options: Sequence[Option], is_forced: bool = False) -> Option:
        self._act()
        if not self._records:
            return options[0] if is_forced else self._choice(Turn(self, seat, question, options))
        self._tell_score()
        texts, question = self.option_texts(options), _one_line(question)
        if stored := self._past.answer(events.Answered, lambda answered: answered.seat in (seat, None)):
            is_by_text = texts.count(stored.answer) == 1
            if not is_by_text and stored.option not in range(len(options)):
                raise self._past.strayed()
            return options[texts.index(stored.answer) if is_by_text else stored.option or 0]
        choice = options[0] if is_forced else self._choice(Turn(self, seat, question, options))
        index = _index_in(options, choice)
        self._pause(events.Answered(seat=seat, question=question, answer=texts[index], option=index))
        return choice

    def say(self, text: str) -> None:
        self._act()
        if self._records and (text := _one_line(text)):
            self._tell_score()
            self._tell(events.Said(text=text))

    def use_board(self, index: int) -> None:
        self._act()
        if (index := min(index, len(self.setup.boards) - 1)) != self.board_index:
            if self.setup.boards[index] != self.board:
                self.take(self.lying)
                self._cleared = []
            self.board_index, self._hands, self._aims = index, {}, {}

    def end(self, winners: Sequence[int]) -> NoReturn:
        self._act()
        self.winners, self._is_over = winners, True
        raise _Over

    def give_up(self, reason: str) -> NoReturn:
        self._act()
        self.given_up, self._is_over = _one_line(reason).rstrip(".") or "its rules gave up", True
        raise _Over

    def handful(self, seat: int, board: Board | None, dice: Throw | list[int]) -> Sequence[int]:
        """For a game whose dice only give numbers: a throw, or else faces that were drawn at random."""
        self._idle, tracks = 0, []
        if self._past.left and (
            stored := self._past.answer(events.Rolled, lambda roll: roll.seat in (seat, None))
        ):
            return stored.faces
        if isinstance(dice, list):
            faces = dice
        else:
            assert board
            rests, _, tracks = self._pause(TossRequest(board, dice))
            faces = [rest.face if rest.status == "settled" and not rest.cocked else 0 for rest in rests]
        if self._records:
            self._pause(events.Rolled(seat=seat, faces=faces, paths=list(map(StoredPath.along, tracks))))
        return faces

    # The dice.

    @cached_property
    def _throw_randoms(self) -> Any:
        return throw_randoms(self.setup.seed)

    def _clear_of_dice(self, aim: Aim, lying: Sequence[Die]) -> Aim:
        """With the hand moved aside if a part or a die is in its way."""
        start = aim.start or usual_start(self.board, aim.style)
        try:
            clear = clear_start(self.board, start, [(die.x_mm * MM, die.y_mm * MM) for die in lying])
        except InputError:
            if not lying or self.is_deciding:
                raise
            self.give_up("the dice that were left on the launch zone left no room to throw")
        return aim if clear == start else replace(aim, start=clear)

    def _landed(self, seat: int, number: int, rest: RestingDie) -> Die:
        die = Die(seat, number, self._as_ruled(rest), self.table.names[seat])
        if not die.off_table:
            self.lying = [*self.lying, die]
        return die

    def _as_ruled(self, rest: RestingDie) -> RestingDie:
        return rest._replace(first_touch=Touch.LAUNCH_ZONE) if rest.foul and not self.board.fouls else rest

    def _bring_up_to_date(self, reply: TossReply) -> tuple[list[Die], int]:
        """The dice that moved, and how many of them have stopped scoring."""
        moved, knocked_off = [], 0
        for die, rest in zip(self.lying, reply.dice, strict=False):
            if rest is not die.rest:
                points, die.rest = die.points, self._as_ruled(rest)
                knocked_off += points > 0 >= die.points
                moved.append(die)
        if moved:
            self.lying = [die for die in self.lying if not die.off_table]
        return moved, knocked_off

    def _recall_rests(self, moved: Sequence[StoredRest]) -> None:
        rests = {each.id: each.resting_die for each in moved}
        for die in self.lying:
            die.rest = rests.get((die.owner, die.number), die.rest)
        self.lying = [die for die in self.lying if not die.off_table]

    # The players.

    def _aim_for(self, turn: Turn) -> Aim:
        if (bot := self._bots[turn.player]) is None:
            aim: Aim = self._pause(turn)
            return aim
        if type(bot).aim is Bot.aim:
            return self.usual_aim(turn.player)
        return self._checked_aim(self._decision(bot.aim, turn), bot.aim)

    def _checked_aim(self, aim: object, function: object = None) -> Aim:
        if not isinstance(aim, Aim):
            raise MisuseError(
                f"{quoted(aim)} is not an aim. Give a dicesim.Aim, or turn.usual_aim.", function
            )
        try:
            check_push(self.board, aim.push)
            if aim.start:
                check_start(self.board, aim.start)
        except InputError as error:
            raise MisuseError(str(error), function) from None
        return aim

    def _choice(self, turn: Turn) -> Any:
        options, bot = turn.options, self._bots[turn.player]
        if bot is None:
            return self._pause(turn)
        if not self._is_users:
            return bot.choose(turn)
        turn.options = list(options)  # its own, to sort or shuffle
        choice = self._decision(bot.choose, turn)
        try:
            return options[_index_in(options, choice)]
        except ValueError:
            fault = f"it chose {choice!r:.60}, which is not one of the options, {options!r:.200}."
            raise MisuseError(fault, bot.choose) from None

    @cached_property
    def _is_users(self) -> bool:
        return bool(self.setup.code.classes)

    def _decision(self, decide: Callable[[Any], Any], given: object, seconds: int = BOT_SECONDS) -> Any:
        self._watchdog.allow(seconds * (getattr(decide, "__module__", "")[:8] != "dicesim."))
        self.is_deciding = True
        decision = decide(given)
        self.is_deciding = False
        self._watchdog.allow(RULES_SECONDS)
        return decision

    def hand_of(self, seat: int) -> Hand:
        if seat not in self._hands:
            self._hands[seat] = self.setup.hand_of(self.setup.seats[seat], self.board)
        return self._hands[seat]

    def random_of(self, seat: int) -> Random:
        if seat not in self._randoms:
            self._randoms[seat] = Random(4 * self.setup.seed + 2 + seat)
        return self._randoms[seat]

    def usual_aim(self, seat: int) -> Aim:
        if seat not in self._aims:
            key = self.board, self.hand_of(seat)
            with self._watchdog.paused():
                self._aims[seat] = self.setup.aims.get(key) or usual_aim(*key, self._progress)
        return self._aims[seat]

    def trials(self, seat: int, aims: Sequence[Aim], n: int) -> list[list[Trial]]:
        """Every aim meets the same errors, which makes them easier to tell apart."""
        if (
            isinstance(aims, Aim)
            or not isinstance(n, int)
            or not 1 <= n * len(aims := list(aims)) <= _MOST_TRIALS
        ):
            raise MisuseError(
                f"trials takes a list of aims and a count, for 1 to {_MOST_TRIALS:,} throws in all."
            )
        source, hand, lying = (
            throw_randoms(self.random_of(seat).getrandbits(62)),
            self.hand_of(seat),
            self.lying,
        )
        randoms, rests = [next(source) for _ in range(n)], [die.rest for die in lying]
        cleared = [self._clear_of_dice(self._checked_aim(aim), lying) for aim in aims]
        requests = [
            TossRequest(self.board, HandThrow(aim, hand, each), rests) for aim in cleared for each in randoms
        ]
        with self._watchdog.paused():
            replies = make_tosses(Physics(defaults.ENGINE, FAST).world(self.board), requests, record=False)
        ids, found = [*_ids(lying), (seat, self.held)], []
        for reply in replies:
            dice = [
                Die(*each, self._as_ruled(rest), self.table.names[each[0]])
                for each, rest in zip(ids, reply.dice, strict=True)
            ]
            found.append(Trial(dice[-1], [die for die in dice if not die.off_table]))
        return [found[start : start + n] for start in range(0, len(found), n)]

    def option_texts(self, options: Sequence[object]) -> list[str]:
        write = _option_text if self.setup.boards else self.rules.option_text
        return [_one_line(write(option)) for option in options]

    # Telling what happens.

    def _tell(self, event: events.RoundBegun | events.Said) -> None:
        if not (self._past.recall(type(event), event.__eq__) or self._past.answers):
            self._pause(event)

    def _tell_round(self) -> None:
        """Only when something happens in it, by when the rules have chosen its board."""
        if (now := (self.round, self.board_index + 1)) != self._told_round:
            self._told_round = now
            self._tell(events.RoundBegun(round=now[0], board=now[1]))

    def _tell_score(self) -> None:
        self._tell_round()
        if self._past.answers or not self.setup.boards:
            return
        table, count = self.table, len(self._bots)
        left = numbers_for(table.dice_left, count, "table.dice_left")
        notes = [table.notes] if isinstance(table.notes, str) else table.notes
        score = events.Score(
            totals=table._checked_totals(),
            scores=self._scores(),
            order=table._checked_order(),
            dice_left=[min(max(int(each), 0), events.MOST_DOTS) for each in left],
            notes=[_one_line(note) for note in notes][:4],
            milestones=sorted(numbers_for(list(table.milestones), len(table.milestones), "table.milestones")),
        )
        if score != self._told_score:
            self._told_score = score
            self._pause(score)

    def _scores(self) -> list[Number] | None:
        """Not in `start`, which may not have set all that they need."""
        if type(self.rules).scores is Rules.scores or not self.round:
            return None
        scores = self._decision(self.rules.scores, self.table, RULES_SECONDS)
        return numbers_for(scores, len(self._bots), "what it returns", self.rules.scores)


def roll_off_value(board: Board, rest: RestingDie | StoredRest) -> int:
    return rest.value if len(set(board.die.values)) > 1 else rest.face


def _is_throw_of(seat: int, lying: Sequence[Die], thrown: events.Thrown) -> bool:
    return thrown.rest.seat == seat and [path.id for path in thrown.paths[:-1]] == _ids(lying)


def _index_in(options: Sequence[object], choice: object) -> int:
    """Of that very object if it is there, as 1 equals True."""
    same = [index for index, option in enumerate(options) if option is choice]
    return same[0] if same else options.index(choice)


def _ids(dice: Sequence[Die]) -> list[DieId]:
    return [(die.owner, die.number) for die in dice]


def _stored(dice: Sequence[Die]) -> list[StoredRest]:
    return [StoredRest.of((die.owner, die.number), die.rest) for die in dice]


def _paths(ids: Sequence[DieId], reply: TossReply) -> list[DiePath]:
    """None unless they were recorded."""
    return [
        DiePath.along(path, seat=seat, die=die) for (seat, die), path in zip(ids, reply.tracks, strict=False)
    ]


def _release(aim: Aim, launch: Any) -> events.Release:
    return events.Release(
        style=aim.style,
        aim_mm=to_mm(np.array(aim.target, dtype=float)).tolist(),
        speed_m_s=aim.speed,
        push_mm=round(aim.push / MM, 6),
        position_mm=launch[:3],
        orientation=launch[3:7],
        velocity_m_s=launch[7:10],
        spin_rad_s=launch[10:],
    )


def _option_text(option: object) -> str:
    return {True: "Yes", False: "No"}[option] if isinstance(option, bool) else str(option)


def _one_line(text: object) -> str:
    return printable(" ".join(str(text).split())[:_LONGEST_TEXT])
