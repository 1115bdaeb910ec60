"""One game under way. Its rules run in a greenlet, which pauses whenever the game needs something.

So the rules are plain functions, and yet hundreds of games can wait together for one call to the engine.
"""

import math
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
from greenlet import getcurrent, greenlet

from dicesim.core.arrays import Floats
from dicesim.core.errors import printable
from dicesim.core.progress import Progress, silent
from dicesim.core.stored import StoredPath
from dicesim.core.units import MM
from dicesim.host import events
from dicesim.host.bots.forks import Journal
from dicesim.host.code import RULES_SECONDS, Stuck, Watchdog
from dicesim.host.events import DieId, Event, Number, StoredRest
from dicesim.host.players import NoRoomError, Players
from dicesim.host.recorder import Recorder, StrayedError, ids_of, one_line, paths_of, release_of, rests_of
from dicesim.host.rules import Rules, Turn, instance
from dicesim.host.setup import Setup
from dicesim.host.table import (
    ONE_DIE,
    Die,
    Holding,
    MisuseError,
    Option,
    Table,
    as_ruled,
    index_in,
    numbers_for,
)
from dicesim.host.tosses import Throw, TossReply, TossRequest, nearest_choice, placing
from dicesim.model import Board
from dicesim.scoring.scores import RestingDie
from dicesim.throwing import Aim
from dicesim.throwing.launches import HandThrow, throw_randoms

# Enough to tumble well, and to stop short of the board.
_ROLL_OFF_SPEED = 0.9
_MOST_IDLE, _MOST_DICE, _MOST_ROLLS = 10_000, 100, 2000


# A list is of a bot's trials.
Waiting = Event | TossRequest | list[TossRequest] | Turn


class Throwing(NamedTuple):
    """A throw that was made. Its `dice` show how it ended."""

    seat: int
    dice: list[Die]
    first: list[RestingDie]
    round: int
    board: int
    again: Die | None  # that it took the place of
    knocked_off: int
    aim: Aim
    launch_zone: str  # "" for a die that was flicked where it lay
    launches: Sequence[Sequence[float]]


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
        self.setup, self.boards, self._watchdog = setup, setup.boards, watchdog
        self._journal = Journal(self) if setup.has_looking_bots else None
        self.table = Table(self._journal or self, [seat.name for seat in setup.seats], setup.seed)
        self.players = Players(setup, self.table, self._journal, watchdog, progress, self._pause)
        self.round, self.board_index = 0, 0
        self.lying: list[Die] = []
        self.throws: list[Throwing] = []
        self.standings: list[Standing] = []
        self.first: int | None = None  # the seat that began
        self.randoms: Floats = np.zeros(0)  # of the throw that is being aimed
        # How it ended: one of these is set.
        self.winners: Sequence[int] | None = None
        self.given_up = ""
        self.mistake: BaseException | None = None

        self._greenlet = greenlet(self._run)
        self._recorder = Recorder(setup.earlier, self._pause) if records else None
        self._kind = setup.code.rules  # its methods are called through it, as `self.scores` may be a list
        self._numbers: Counter[int] = Counter()  # of each seat's next die
        self._idle = self._rolls = 0
        self._is_over = self._is_finished = False
        self._cleared: list[Die] = []

    def resume(self, answer: object = None) -> Waiting | None:
        """None once it is over."""
        waiting: Waiting | None = self._greenlet.switch(answer)
        return waiting

    def close(self) -> None:
        """Keep only how it went. A paused greenlet would never be collected, and cycles only slowly."""
        self._is_over = self._is_finished = True
        if self._greenlet:
            self._greenlet.throw()
        if not self._greenlet:  # or else the rules have caught that too, and may yet use these
            if players := vars(self).pop("players", None):
                players.advice = None
            self._journal = None
            vars(self.table).pop("_game", None)

    def _run(self, _: object) -> None:
        try:
            with suppress(_Over):
                self._play()
            self._finish()
        except Stuck as error:
            frames, files = traceback.extract_tb(error.__traceback__), self.setup.code.files
            own = [f" in {each.name}() of {each.filename}" for each in frames if each.filename in files]
            self.given_up = printable(f"a loop{own[-1] if own else ''} never ended")
        except StrayedError as error:
            self.mistake = error
        except (Exception, SystemExit) as error:
            self.winners, self.mistake = None, self.setup.code.blamed(error, self._how_to_repeat())
        finally:
            self._watchdog.allow(0)

    def _play(self) -> None:
        self._watchdog.allow(RULES_SECONDS)
        self.players.sit_down(rules := instance(self._kind, self.setup.rules))
        self._kind.start(rules, self.table)
        while not self._is_over:
            self._end_round()
            if self.round >= self._kind.give_up_after:
                self.give_up(f"it was not over after {self.round:,} rounds")
            if self._journal:
                self._journal.begin_round(rules, self.table)
            self.round += 1
            self._idle = self._rolls = 0
            self._numbers.clear()
            for seat, number in ids_of(self.lying):
                self._numbers[seat] = max(self._numbers[seat], number + 1)
            self._watchdog.allow(RULES_SECONDS)
            self._kind.round(rules, self.table)

    def _end_round(self) -> None:
        method = self._kind.round if self.round else self._kind.start
        totals = numbers_for(self.table.totals, len(self.setup.seats), "after it, table.totals", method)
        self.standings.append(Standing(totals, self.table._checked_order()))
        if self._recorder and self.round:
            self._recorder.tell_round(self.round, board := self.board_index + 1)
            gains = [now - then for now, then in zip(totals, self.standings[-2].totals, strict=True)]
            dice = rests_of(self.lying or self._cleared)
            tally = events.Tallied(round=self.round, board=board, dice=dice, scores=gains, totals=totals)
            self._recorder.tell_tally(tally, self.table)

    def _finish(self) -> None:
        if self._is_finished:
            return
        self._is_finished = True
        if len(self.standings) == self.round:
            self._end_round()
        if self._recorder and self._recorder.is_recalling:
            raise self._recorder.strayed()
        if self._recorder and self.winners is not None:
            if not self.round:
                self._tell_score()
            self._recorder.tell(events.GameOver(winners=list(self.winners), recorded=self.table.recorded))

    def _how_to_repeat(self) -> str:
        when = f"in round {self.round}" if self.round else "at the start"
        how = f"`seed={self.setup.seed}` `players=` {','.join(seat.kind for seat in self.setup.seats)}"
        how += ' `engine="pybullet"`' if self.setup.engine == "pybullet" else ""
        return f"It happened {when}. To repeat it, `play` the same game with {how}"

    def _pause(self, waiting: Waiting | None) -> Any:
        self._watchdog.allow(0)
        answer = getcurrent().parent.switch(waiting)
        self._watchdog.allow(RULES_SECONDS)
        return answer

    def _act(self) -> None:
        """Whatever the rules do begins here."""
        self._idle += 1
        if self._is_over:  # they have caught the end with a bare except, and might do so for ever
            self._finish()
            self._pause(None)
        if self.table._is_shown:
            raise MisuseError("only the rules can act on the table. A bot, or scores, may only look at it.")
        if self._idle > _MOST_IDLE:
            self._idle = 0
            self.give_up(f"its rules went round {_MOST_IDLE:,} times without a throw")

    def _tell_score(self) -> None:
        if self._recorder:
            self._recorder.tell_round(self.round, self.board_index + 1)
            if self.boards:
                self._recorder.tell_score(self.table, self._scores)

    def _scores(self) -> list[Number] | None:
        """Not in `start`, which may not have set all that they need."""
        if (method := self._kind.scores) is Rules.scores or not self.round:
            return None
        scores = self.players.looking(method, self.players.rules, self.table, seconds=RULES_SECONDS)
        return numbers_for(scores, len(self.setup.seats), "what it returns", method)

    # What the table asks for.

    @property
    def board(self) -> Board:
        return self.boards[self.board_index]

    def throw(self, seat: int, holding: Holding, again: Die | None = None) -> list[Die]:
        self._act()
        if len(self.throws) >= self._kind.give_up_after:
            self.give_up(f"it was not over after {len(self.throws):,} throws")
        self._make_room(len(holding.kinds))
        self._tell_score()
        recorder, players = self._recorder, self.players
        self.randoms, self._idle = next(self._throw_randoms), 0
        players.held = again.number if again and again.id not in ids_of(self.lying) else self._numbers[seat]
        new = [(seat, players.held + number) for number in range(len(holding.kinds))]
        self._numbers[seat] = max(self._numbers[seat], players.held + len(new))
        self.first = seat if self.first is None else self.first
        if recorder:
            recorder.forget_score()
            if stored := recorder.answer(events.Thrown, partial(self._is_the_throw, seat, holding, new)):
                self._recall_rests(stored.moved + stored.thrown * (not new))
                flicked = [die for die in holding.choices if die.id == stored.rest.id]
                return flicked or [self._landed(d.id, d.resting_die, holding.launch) for d in stored.thrown]

        try:
            aim = players.aim(turn := Turn(players, seat, holding=holding))
        except NoRoomError:
            self.give_up("the dice that were left on the launch zone left no room to throw")
        request, still = players.request(seat, holding, aim, self.randoms)
        reply: TossReply = self._pause(request)
        moved, knocked_off = self._bring_up_to_date(still, reply.dice)
        rests = reply.dice[len(still) :]
        if new:
            dice = [self._landed(die, rest, holding.launch) for die, rest in zip(new, rests, strict=True)]
        else:  # it stays as fair or as foul as it was
            dice = [nearest_choice(holding.choices, aim)]
            self._bring_up_to_date(dice, [rests[0]._replace(first_touch=dice[0].rest.first_touch)])
        first, zone = [die.rest for die in dice], turn.launch * bool(new)
        when = self.round, self.board_index + 1
        self.throws.append(Throwing(seat, dice, first, *when, again, knocked_off, aim, zone, reply.launches))
        if recorder:
            rest, *others = rests_of(dice)
            thrown = events.Thrown(
                is_reroll=again is not None,
                release=release_of(aim, reply.launches[0]),
                rest=rest,
                others=others,
                moved=rests_of(moved),
                paths=paths_of([*still, *dice], reply.tracks),
                intent=one_line(turn.intent),
                scores=self._scores(),
                launch=turn.launch,
                flicked_by=None if new else seat,
            )
            recorder.send(thrown)
        return dice

    def _is_the_throw(self, seat: int, holding: Holding, new: list[DieId], stored: events.Thrown) -> bool:
        """Whether a saved throw is the one that the rules now ask for."""
        if stored.seat != seat or {path.id for path in stored.paths} != {*ids_of(self.lying), *new}:
            return False
        if not new:
            return stored.rest.id in ids_of(holding.choices)
        kinds, zone = tuple(die.kind for die in stored.thrown), holding.on(self.board).launch_zone
        return (kinds, stored.launch) == (holding.kinds, zone.name)

    def place(self, seat: int, kind: int, face: int, at: tuple[float, float]) -> Die:
        self._act()
        self._make_room(1)
        recorder, lying, die_id = self._recorder, self.lying, (seat, self._numbers[seat])
        self._numbers[seat] += 1
        if recorder:
            recorder.tell_round(self.round, self.board_index + 1)
            if stored := recorder.answer(
                events.Placed, lambda it: (it.rest.id, it.rest.kind) == (die_id, kind)
            ):
                self._recall_rests(stored.moved)
                return self._landed(die_id, stored.rest.resting_die)
        assert self.setup.physics
        with self._watchdog.paused():
            put = placing(self.setup.physics.world(self.board), self.board, lying, kind, face, at)
        reply = self._pause(TossRequest(self.board, put, [die.rest for die in lying], kinds=(kind,)))
        moved, _ = self._bring_up_to_date(lying, reply.dice)
        die = self._landed(die_id, as_ruled(self.board, reply.dice[-1], is_from_a_hand=False))
        if recorder:
            recorder.send(events.Placed(rest=rests_of([die])[0], moved=rests_of(moved)))
        return die

    def _make_room(self, count: int) -> None:
        self._cleared = []
        if len(self.lying) + count > _MOST_DICE:
            self.give_up(f"{len(self.lying)} dice lay on the table, which holds {_MOST_DICE}")

    def roll(self, seat: int) -> int:
        """Gently, and away from the other dice."""
        speed, face, recorder = _ROLL_OFF_SPEED, 0, self._recorder
        self._act()
        while not face:
            if self._rolls >= _MOST_ROLLS:
                self.give_up(f"a roll-off on {self.board.name} is tied every time. Give the die other values")
            self._tell_score()
            randoms, self._rolls = next(self._throw_randoms), self._rolls + 1
            if stored := recorder and recorder.answer(events.RolledOff, lambda roll: roll.rest.seat == seat):
                rest = stored.rest.resting_die
            else:
                aim = self.players.cleared(_roll_off_aim(self.board, speed), ONE_DIE, [])
                throw = HandThrow(aim, self.players.hand_of(seat), randoms)
                [rest], _, tracks = self._pause(TossRequest(self.board, throw))
                if recorder:
                    dice = [Die((seat, 0), rest, self.table)]
                    recorder.send(events.RolledOff(rest=rests_of(dice)[0], paths=paths_of(dice, tracks)))
            speed, face = max(speed / 2, 0.05), rest.face
        return roll_off_value(self.board, rest)

    def take(self, dice: Sequence[Die]) -> None:
        self._act()
        if taken := [die for die in self.lying if die in dice]:
            if self._recorder:
                self._recorder.tell_round(self.round, self.board_index + 1)
            self._take(taken)

    def _take(self, taken: list[Die]) -> None:
        lying, recorder = [die for die in self.lying if die not in taken], self._recorder
        self.lying, self._cleared, ids = lying, taken, ids_of(taken)
        if recorder:
            stored = recorder.recall(events.PickedUp, lambda each: [die.id for die in each.dice] == ids)
            if stored or recorder.is_recalling:
                self._recall_rests(stored.moved if stored else [])
                return
        rests, removed = [die.rest for die in lying], [die.rest for die in taken]
        moved, tracks, reach = list[Die](), [], 2 * max(die.radius for die in self.board.dice) / MM
        if any(math.dist(one.position_mm, other.position_mm) <= reach for one in rests for other in removed):
            reply = self._pause(TossRequest(self.board, None, rests, removed))
            (moved, _), tracks = self._bring_up_to_date(lying, reply.dice), reply.tracks
        if recorder:
            gone = [events.OfDie(seat=seat, die=number) for seat, number in ids]
            paths = paths_of(lying, tracks) if tracks else []
            recorder.send(events.PickedUp(dice=gone, moved=rests_of(moved), paths=paths))

    def ask(self, seat: int, question: str, options: Sequence[Option], is_forced: bool = False) -> Option:
        self._act()
        if not (recorder := self._recorder):
            return options[0] if is_forced else self.players.choice(seat, question, options)
        self._tell_score()
        texts, question = self.players.option_texts(options), one_line(question)
        if stored := recorder.answer(events.Answered, lambda answered: answered.seat in (seat, None)):
            index = texts.index(stored.answer) if texts.count(stored.answer) == 1 else stored.option
            if index is None or index not in range(len(options)):
                raise recorder.strayed()
            return options[index]
        index = 0 if is_forced else index_in(options, self.players.choice(seat, question, options))
        recorder.send(events.Answered(seat=seat, question=question, answer=texts[index], option=index))
        return options[index]

    def say(self, text: str) -> None:
        self._act()
        if self._recorder and (text := one_line(text)):
            self._tell_score()
            self._recorder.tell(events.Said(text=text))

    def use_board(self, index: int) -> None:
        self._act()
        if self.boards[index := min(index, len(self.boards) - 1)] != self.board:
            if self.lying:
                self._take(self.lying)  # which does not begin a round on the old board
            self._cleared = []
        self.board_index = index

    def end(self, winners: Sequence[int]) -> NoReturn:
        self._act()
        self.winners, self._is_over = winners, True
        raise _Over

    def give_up(self, reason: str) -> NoReturn:
        self._act()
        self.given_up, self._is_over = one_line(reason).rstrip(".") or "its rules gave up", True
        raise _Over

    def handful(self, seat: int, dice: tuple[Board, Throw] | list[int]) -> Sequence[int]:
        """For a game whose dice only give numbers: a throw, or else faces that were drawn at random."""
        self._idle, recorder, tracks = 0, self._recorder, []
        if stored := recorder and recorder.answer(events.Rolled, lambda roll: roll.seat in (seat, None)):
            return stored.faces
        if isinstance(dice, tuple):
            rests, _, tracks = self._pause(TossRequest(*dice))
            dice = [rest.face if rest.status == "settled" and not rest.cocked else 0 for rest in rests]
        if recorder:
            recorder.send(events.Rolled(seat=seat, faces=dice, paths=list(map(StoredPath.along, tracks))))
        return dice

    # Keeping up with the dice.

    @cached_property
    def _throw_randoms(self) -> Iterator[Floats]:
        return throw_randoms(self.setup.seed)

    def _landed(self, die_id: DieId, rest: RestingDie, launch: str | None = None) -> Die:
        die = Die(die_id, as_ruled(self.board, rest), self.table)
        die._launch = launch
        if not die.off_table:
            self.lying = [*self.lying, die]
        return die

    def _bring_up_to_date(self, dice: Sequence[Die], rests: Sequence[RestingDie]) -> tuple[list[Die], int]:
        """Those that moved, and how many of them have stopped scoring."""
        moved, knocked_off = [], 0
        for die, rest in zip(dice, rests, strict=False):
            if rest is not die.rest:
                points, die.rest = die.points, as_ruled(self.board, rest)
                knocked_off += points > 0 >= die.points
                moved.append(die)
        if moved:
            self.lying = [die for die in self.lying if not die.off_table]
        return moved, knocked_off

    def _recall_rests(self, moved: Sequence[StoredRest]) -> None:
        rests = {each.id: each.resting_die for each in moved}
        self._bring_up_to_date(self.lying, [rests.get(die.id, die.rest) for die in self.lying])


def _roll_off_aim(board: Board, speed: float) -> Aim:
    """Straight ahead from the launch zone. With none, the die is dropped on the middle of the table."""
    if not board.launch_zone.styles:
        return Aim("drop", board.table.outline.centroid.coords[0])
    zone = board.launch_zone
    return Aim("roll", tuple(zone.on_board((zone.centre_line, zone.bounds[3] + 1)).tolist()), speed)


def roll_off_value(board: Board, rest: RestingDie | StoredRest) -> int:
    """If every face is worth the same, their numbers draw the lots."""
    return rest.value if len(set(board.die.values)) > 1 else rest.face
