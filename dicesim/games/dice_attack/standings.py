"""The score of a game so far, as the window shows it during play and at the end."""

from collections import Counter
from collections.abc import Sequence

from dicesim.board import Board
from dicesim.games.dice_attack import record
from dicesim.games.dice_attack.commentary import terms
from dicesim.games.dice_attack.distinct_boards import first_numbers
from dicesim.games.dice_attack.record import Event, StoredRest
from dicesim.games.dice_attack.rules import DieId
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.seats import PERSON, Seat
from dicesim.playback.frame import Scoreboard, Standing
from dicesim.playback.menu import ScoreRow, ScoreTable


class Standings:
    """Follows a game's events."""

    def __init__(self, seats: Sequence[Seat], boards: Sequence[Board], rules: Ruleset) -> None:
        self._seats, self._boards, self._rules = seats, boards, rules
        self._numbers = first_numbers(boards)
        self._people = [index for index, seat in enumerate(seats) if seat.kind == PERSON]
        self._tallies: list[tuple[record.Tallied, list[int]]] = []  # each with the seats that played
        self._is_scored = self._is_extra = self._is_over = False
        self._thrown: Counter[int] = Counter()
        self.round_name, self.board = "", 0
        self.order, self.totals = list(range(len(seats))), [0] * len(seats)
        self.dice: dict[DieId, StoredRest] = {}

    @property
    def all_are_thrown(self) -> bool:
        return self._thrown.total() == self._rules.dice * len(self.order)

    def add(self, event: Event) -> None:
        match event:
            case record.RoundBegun():
                self.round_name = "The extra round" if event.extra else f"Round {event.round}"
                self.board, self.dice, self._thrown = event.board - 1, {}, Counter()
                self._is_scored, self._is_extra = False, event.extra
            case record.OrderSet():
                self.order = list(event.order)
            case record.Thrown():
                self.dice |= {die.id: die for die in (*event.moved, event.rest)}
                self._thrown[event.rest.seat] = event.rest.die + 1
            case record.PickedUp():
                self.dice.pop(event.id, None)
                self.dice |= {die.id: die for die in event.moved}
                if event.reason == "reroll":
                    self._thrown[event.seat] = event.die
            case record.Tallied():
                self._tallies.append((event, list(self.order)))
                self.totals, self._is_scored = event.totals, True
            case record.GameOver():
                self._is_over = True
                self.order.sort(key=lambda seat: (seat not in event.winners, -self.totals[seat]))

    def scoreboard(self, *to_play: int) -> Scoreboard:
        rounds = self._rules.rounds
        title = self.round_name + (f" of {rounds}" if rounds and not self._is_extra else "")
        board = self._boards[self.board].name
        if len(set(self._numbers)) > 1:
            board = f"Board {self._numbers[self.board]}, {board}"
        standings = tuple(self._standing(seat, seat in to_play) for seat in self._all_seats())
        if self._is_over:
            return Scoreboard("Game over", board, standings, (), self._milestones())
        return Scoreboard(title, board, standings, self._goals(), self._milestones())

    def table(self) -> ScoreTable:
        rows = (
            ScoreRow(
                self._seats[seat].name,
                self._seats[seat].color,
                tuple(str(tally.scores[seat]) if seat in played else "" for tally, played in self._tallies),
                str(self.totals[seat]),
            )
            for seat in self._all_seats()
        )
        numbers = tuple(str(tally.round) for tally, _ in self._tallies)
        return ScoreTable(ScoreRow("Round", "", numbers, "Total"), tuple(rows))

    def _all_seats(self) -> list[int]:
        """Those who sit out the extra round come last."""
        others = set(range(len(self._seats))) - set(self.order)
        return [*self.order, *sorted(others, key=lambda seat: (-self.totals[seat], seat))]

    def _standing(self, seat: int, to_play: bool) -> Standing:
        name = self._seats[seat].name + (" (you)" if self._people == [seat] else "")
        standing = Standing(name, self._seats[seat].color, self.totals[seat], 0, to_play)
        if seat not in self.order:
            return standing
        if self._is_scored:
            tally, _ = self._tallies[-1]
            sum_ = " + ".join(terms(tally, seat, self._rules.dice))
            return standing._replace(tally=f"{sum_} = {tally.scores[seat]}")
        points = sum(die.points for die in self.dice.values() if die.seat == seat)
        return standing._replace(dice_left=self._rules.dice - self._thrown[seat], round_points=points)

    def _changes(self) -> list[tuple[int, int]]:
        """Each total that brings another board, and that board's index."""
        changes, target = enumerate(self._rules.board_changes, 1), self._rules.target
        return [
            (total, index)
            for index, total in changes
            if self._numbers[index] != self._numbers[index - 1] and (target is None or total < target)
        ]

    def _milestones(self) -> tuple[int, ...]:
        return (*(total for total, _ in self._changes()), *filter(None, [self._rules.target]))

    def _goals(self) -> tuple[str, ...]:
        if self._is_extra:
            return ("The highest total wins",)
        target = self._rules.target
        coming = [
            f"Over {total:,} brings {self._boards[index].name}"
            for total, index in self._changes()
            if index > self.board
        ]
        return (f"Playing to {target:,}" if target else "The highest total wins", *coming[:1])
