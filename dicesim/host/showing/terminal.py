"""A game in the terminal: following its events, putting them into lines, and asking a person what to do."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TextIO

from dicesim.core.errors import DicesimError, InputError, quoted
from dicesim.core.progress import Progress
from dicesim.core.units import MM
from dicesim.host import events
from dicesim.host.events import NOBODY, DieId, Event, Number, StoredRest
from dicesim.host.game import roll_off_value
from dicesim.host.rulebook import board_numbers
from dicesim.host.saved_games import StoredCode
from dicesim.host.seats import Seat
from dicesim.model import Board
from dicesim.model.launch_zones import STYLES
from dicesim.model.parts import scoring_text
from dicesim.model.zones import zones_of
from dicesim.scoring.scores import face_text
from dicesim.throwing import Aim
from dicesim.throwing.hands import USUAL_SPEED
from dicesim.viewer.playback.captions import VERBS, listed, number_text, points_in_words

WITH_POINTS = StoredCode(name="")


class Standings:
    def __init__(self, seats: Sequence[Seat], boards: Sequence[Board], code: StoredCode) -> None:
        self._names = [seat.name for seat in seats]
        self.has_points, self._totals_are = code.uses_points, code.totals_are
        self._boards, self._numbers = boards, board_numbers(boards)
        self.round, self.board_index, self.is_tallied, self.is_over = 0, 0, False, False
        self.totals: Sequence[Number] = [0] * len(seats)
        self.scores: Sequence[Number] | None = None
        self.order, self.dice_left = list(range(len(seats))), [0] * len(seats)
        self._told_left = self.dice_left.copy()  # the rules count a die only once its rerolls are over
        self.notes: tuple[str, ...] = ()
        self.milestones: tuple[Number, ...] = ()
        self.rests: dict[DieId, StoredRest] = {}  # of each die, as it lies or last lay
        self.lying: set[DieId] = set()
        self.tallies: list[tuple[events.Tallied, list[int]]] = []  # each with the seats that played
        self._thrown: set[DieId] = set()  # in this round

    @property
    def board(self) -> Board:
        return self._boards[self.board_index]

    @property
    def board_number(self) -> int:
        return self._numbers[self.board_index]

    @property
    def board_title(self) -> str:
        return f"Board {self.board_number}, " * (len(set(self._numbers)) > 1) + self.board.name

    @property
    def round_name(self) -> str:
        return f"Round {self.round}" if self.round else "Setting up"

    @property
    def all_seats(self) -> list[int]:
        """Those who are out of the game come last."""
        others = set(range(len(self._names))) - set(self.order)
        return [*self.order, *sorted(others, key=lambda seat: (-self.totals[seat], seat))]

    def add(self, event: Event) -> None:
        match event:
            case events.RoundBegun():
                if event.round != self.round:
                    self._thrown, self.dice_left = set(), self._told_left.copy()
                self.round, self.board_index, self.is_tallied = event.round, event.board - 1, False
            case events.Score():
                self.totals, self.scores, self.order = event.totals, event.scores, list(event.order)
                self.notes, self.milestones = tuple(event.notes), tuple(event.milestones)
                if event.dice_left != self._told_left:
                    self._told_left, self.dice_left = list(event.dice_left), list(event.dice_left)
            case events.Thrown(seat=seat, thrown=thrown):
                self.scores, is_new = event.scores, not event.is_reroll and event.flicked_by is None
                self.dice_left[seat] = max(0, self.dice_left[seat] - is_new * len(thrown))
                self._thrown.update(die.id for die in thrown)
                self._move([*event.moved, *thrown])
            case events.Placed():
                self._move([*event.moved, event.rest])
            case events.PickedUp():
                self.lying -= {die.id for die in event.dice}
                self._move(event.moved)
            case events.Tallied():
                others = [seat for seat, gain in enumerate(event.scores) if gain and seat not in self.order]
                self.tallies.append((event, [*self.order, *others]))
                self.totals, self.scores, self.is_tallied = event.totals, None, True
            case events.GameOver(winners=winners):
                self.is_over, self.order = True, list(dict.fromkeys([*winners, *self.order]))
                self.order.sort(key=lambda seat: (seat not in winners, -self.totals[seat]))

    def _move(self, rests: Sequence[StoredRest]) -> None:
        for rest in rests:
            self.rests[rest.id] = rest
            (self.lying.discard if rest.status == "off_table" else self.lying.add)(rest.id)

    def name_of(self, die: StoredRest) -> str:
        """Such as "Red's die", "Red's king" or "the jack"."""
        owner = "the" if die.seat == NOBODY else f"{self._names[die.seat]}'s"
        return f"{owner} {self.board.dice[die.kind].name}"

    def total_in_words(self, total: float) -> str:
        return points_in_words(total, self._totals_are)

    def sum_of(self, seat: int) -> str:
        """What the last round gave: "11 x 2 + foul + 0 = 22" if the dice account for it, or else "+22"."""
        tally, _ = self.tallies[-1]
        own = {die.id: die for die in tally.dice if die.seat == seat}
        if not (own and self.has_points) or sum(die.points for die in own.values()) != tally.scores[seat]:
            return number_text(tally.scores[seat], "+")
        dice = sorted({*own, *(die for die in self._thrown if die[0] == seat)})
        return f"{' + '.join(_term(own[die]) if die in own else '0' for die in dice)} = {tally.scores[seat]}"

    def result(self, winners: Sequence[int]) -> tuple[str, str]:
        """Who won, and with how many points if that is worth saying."""
        if not winners:
            return "Nobody wins", ""
        names = listed([self._names[seat] for seat in winners])
        totals = {self.totals[seat] for seat in winners}
        points = self.total_in_words(*totals) if len(totals) == 1 and any(self.totals) else ""
        return f"{names} {'wins' if len(winners) == 1 else 'share the win'}", points


def _term(die: StoredRest) -> str:
    if not die.zone or die.foul:
        return "foul" if die.zone else "0"
    if not die.bonus:
        return f"{die.value} x {die.multiplier}"
    sign = "+" if die.bonus > 0 else "-"
    return f"({die.value} x {die.multiplier} {sign} {abs(die.bonus)})" if die.multiplier else str(die.bonus)


class Commentator:
    def __init__(
        self, seats: Sequence[Seat], boards: Sequence[Board], code: StoredCode = WITH_POINTS
    ) -> None:
        self._names, self._now = [seat.name for seat in seats], Standings(seats, boards, code)

    def lines(self, event: Event) -> list[str]:
        now = self._now
        before = dict(now.rests) if isinstance(event, events.Thrown | events.PickedUp) else {}
        last_round = now.round
        now.add(event)
        match event:
            case events.RoundBegun():
                board = f"board {now.board_number}, {now.board.name}"
                is_new = event.round != last_round or not event.round
                return ["", f"{now.round_name}, on {board}" if is_new else f"The game moves on to {board}"]
            case events.RolledOff(rest=rest):
                result = roll_off_value(now.board, rest) if rest.face else "off the table, and goes again"
                return [f"  Roll-off: {self._names[rest.seat]} rolls {result}"]
            case events.Thrown():
                verb = "rerolls" if event.is_reroll else VERBS[event.release.style]
                name = self._padded(event.seat)
                plan = [f"  {name} tries {event.intent}"] if event.intent else []
                throws = [f"  {name} {verb:<7} {self._told(die, event.seat)}" for die in event.thrown]
                return [*plan, *throws, *self._changes(before, event.moved, "knocks {}: now {}")]
            case events.Placed(rest=rest):
                return [f"  Placed: {self.whereabouts(rest.id)}"]
            case events.PickedUp():
                return self._changes(before, event.moved, "{} shifts: now {}")
            case events.Answered(seat=int(seat)):
                return [f"    {event.question} {self._names[seat]}: {event.answer}"]
            case events.Said(text=text):
                return [f"  {text}"]
            case events.Tallied():
                sums = {seat: now.sum_of(seat) for seat in now.order}
                width = max(map(len, sums.values()), default=0)
                return ["  Tally:"] + [
                    f"    {self._padded(seat)} {each:>{width}}   total {number_text(now.totals[seat])}"
                    for seat, each in sums.items()
                ]
            case events.GameOver(winners=winners):
                headline, points = now.result(winners)
                return ["", f"{headline}{points and f' with {points}'}."]
        return []

    def whereabouts(self, die: DieId) -> str:
        """Such as "Red's king 1, showing 4 at (0, 150)"."""
        rest = self._now.rests[die]
        face, (x, y, _) = (
            face_text(self._now.board.dice[rest.kind], rest.resting_die),
            map(round, rest.position_mm),
        )
        return f"{self._now.name_of(rest)} {rest.die + 1}, showing {face} at ({x}, {y})"

    def _changes(self, before: dict[DieId, StoredRest], moved: list[StoredRest], wording: str) -> list[str]:
        """A nudge that changes nothing about a die's score goes untold."""

        def score(die: StoredRest | None) -> object:
            return die and die.zone and (die.value, die.zone, die.foul)

        changed = [die for die in moved if score(die) != score(before.get(die.id))]
        named = ((f"{self._now.name_of(die)} {die.die + 1}", self._described(die)) for die in changed)
        return [f"    {wording.format(*each)}" for each in named]

    def _told(self, die: StoredRest, thrower: int) -> str:
        name = self._now.board.dice[die.kind].name if die.seat == thrower else self._now.name_of(die)
        return f"{name} {die.die + 1}: {self._described(die)}"

    def _described(self, die: StoredRest) -> str:
        rest, kind = die.resting_die, self._now.board.dice[die.kind]
        if not self._now.has_points:
            return rest.describe(face_text(kind, rest))
        return f"{face_text(kind, rest)}, " * bool(kind.symbols and rest.face) + rest.describe()

    def _padded(self, seat: int) -> str:
        return self._names[seat].ljust(max(map(len, self._names)))


# --- Showing a game in the terminal, and asking a person what to do.


class Terminal(NamedTuple):
    screen: TextIO
    progress: Progress

    def say(self, *lines: str) -> None:
        for line in lines:
            print(line, file=self.screen)

    def ask(self, question: str, options: Sequence[str] = ()) -> str:
        """The answer, in lower case. Quitting, or the end of the input, ends the game."""
        print(f"  {question}: ", end="", file=self.screen, flush=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):  # nothing has echoed the end of the line
            self.say("")
        answer = line.strip().lower()
        if not line:
            raise DicesimError("the input ended before the game did.")
        if answer in ("q", "quit") and answer not in options:
            raise DicesimError("the game was left unfinished.")
        return answer

    def ask_aim(self, question: str, board: Board, offered: Aim, check: Callable[[Aim], None]) -> Aim:
        shown = f"{offered.style} {offered.target[0] / MM:z.0f},{offered.target[1] / MM:z.0f}"
        shown += f" {offered.speed:.3g}" * (offered.style != "drop")
        wanted = "aim" if offered.style == "drop" else "aim and strength"
        while True:
            if (answer := self.ask(f"{question}: {wanted} [{shown}]")) in ("?", "h", "help"):
                self.explain(board)
                continue
            try:
                check(aim := _parse_throw(answer, offered))
                return aim
            except InputError as error:
                self.say(f"  Not thrown: {error}")

    def explain(self, board: Board) -> None:
        self.say(f"  The zones of {board.name}:")
        for zone in zones_of(board):
            left, near, right, far = (round(length / MM) for length in zone.outline.bounds)
            scoring = scoring_text(zone.multiplier, zone.bonus)
            self.say(f"    {zone.name} {scoring}: X {left} to {right}, Y {near} to {far}")
        for part in board.launch_zones if board.other_launch_zones or board.launch_zone.angle else ():
            x, y = (round(length / MM) for length in part.outline.centroid.coords[0])
            self.say(f"    The launch zone {quoted(part.name)} is at {x},{y}")
        self.say("  Type X,Y to aim at, in the board's mm, then the strength in m/s: 0,150 1.6")
        styles = [quoted(style) for style in board.launch_zone.styles]
        self.say(
            "  A strength alone keeps the aim"
            + f", and {' or '.join(styles)} changes the style" * bool(styles[1:])
            + "."
        )
        self.say(*["  A drop has no strength."] * ("drop" in board.launch_zone.styles))
        self.say("  Enter takes the throw shown; q quits.")

    def ask_option(self, question: str, texts: Sequence[str]) -> int:
        """It is typed whole, by its first letters or by its key. Enter takes the first."""
        words = [text.lower() for text in texts]
        # Numbers as keys would be confused with options that are numbers.
        has_numbers = any(word[:1].isdigit() for word in words)
        is_brief = len(set(words)) == len(words) and len("".join(words)) < 40
        keys = [] if is_brief else [f"{'#' * has_numbers}{number}" for number in range(1, len(texts) + 1)]
        offered = f"{keys[0]} to {keys[-1]}" if keys else "/".join(texts)
        self.say(*(f"    {key:>3}. {text}" for key, text in zip(keys, texts, strict=False)))
        while True:
            answer = self.ask(f"{question} [{offered}]", words)
            begun = [index for index, word in enumerate(words) if word.startswith(answer)]
            if answer in keys or answer in words:
                return (keys if answer in keys else words).index(answer)
            if not answer or (len(begun) == 1 and not answer[0].isdigit()):
                return begun[0]
            self.say("  Type one of those. Enter takes the first, and q quits.")


def _parse_throw(text: str, offered: Aim) -> Aim:
    """`offered`, changed by any of a style, X,Y and a strength."""
    aim, numbers = offered, []
    for word in re.findall(r"[^\s,]+", text):
        if word in STYLES:
            aim = aim if word == aim.style else Aim(STYLES[word], aim.target, aim.speed or USUAL_SPEED)
            continue
        try:
            numbers.append(float(word))
        except ValueError:
            raise InputError(f"{quoted(word)} is not a number, or a style such as {offered.style}.") from None
    match numbers:
        case []:
            return aim
        case [x, y] if aim.style == "drop":
            return replace(aim, target=(x * MM, y * MM))
        case _ if aim.style == "drop":
            raise InputError("a drop has no strength. Give only X,Y, such as 0,150.")
        case [speed]:
            return replace(aim, speed=speed)
        case [x, y, speed]:
            return replace(aim, target=(x * MM, y * MM), speed=speed)
    raise InputError("give X,Y and a strength, such as 0,150 1.6, or a strength alone.")
