"""The events of a game that is played alone: telling the new ones, and recalling those of a saved game.

A saved game is taken up by running its rules again, with every answer and every rest read from the file.
Nothing is simulated, so it goes on from the saved table whatever the engine now does.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from dicesim.core.arrays import Track, to_mm
from dicesim.core.errors import InputError, printable
from dicesim.core.units import MM
from dicesim.host import events
from dicesim.host.events import DieId, DiePath, Event, Number, StoredRest
from dicesim.host.table import Die, Table, numbers_for
from dicesim.throwing import Aim

Kind = TypeVar("Kind", bound=Event)

# The rules cannot go on without these. Any other event may be reworded or left out.
_ANSWERS = (events.Thrown, events.Placed, events.RolledOff, events.Rolled, events.Answered)
_LONGEST_TEXT, _MOST_NOTES = 300, 4


class StrayedError(InputError):
    """The rules do not lead where the saved game went."""


class Recorder:
    """`send` hands a new event to whoever is watching."""

    def __init__(self, earlier: Sequence[Event], send: Callable[[Event], object]) -> None:
        self._past, self._count, self.send = deque(earlier), len(earlier), send
        self._answers = sum(isinstance(event, _ANSWERS) for event in earlier)
        self._round: tuple[int, int] | None = None
        self._score: events.Score | None = None
        self._is_stale = False  # a throw or a tally has changed the scoreboard since

    @property
    def is_recalling(self) -> bool:
        return self._answers > 0

    def recall(self, kind: type[Kind], fits: Callable[[Kind], bool]) -> Kind | None:
        """The first such event before the next answer, if there is one."""
        for index, event in enumerate(self._past):
            if isinstance(event, kind) and fits(event):
                for _ in range(index + 1):
                    self._past.popleft()
                return event
            if isinstance(event, _ANSWERS):
                break
        return None

    def answer(self, kind: type[Kind], fits: Callable[[Kind], bool]) -> Kind | None:
        """None once the saved game is over, and it is for the players and the dice again."""
        if not self._answers:
            self._past.clear()
            return None
        if (event := self.recall(kind, fits)) is None:
            raise self.strayed()
        self._answers -= 1
        return event

    def strayed(self) -> StrayedError:
        fault = f"its event {self._count - len(self._past) + 1} does not follow from the rules"
        causes = "They may have changed, or may not replay the same."
        return StrayedError(f"the game cannot be taken up, as {fault}. {causes}")

    def tell(self, event: Event) -> None:
        """Unless the saved game has it already."""
        if not (self.recall(type(event), event.__eq__) or self._answers):
            self.send(event)

    def tell_round(self, number: int, board: int) -> None:
        """It is told only when something happens in it, by when the rules have chosen its board."""
        if (number, board) != self._round:
            self._round, self._is_stale = (number, board), True
            self.tell(events.RoundBegun(round=number, board=board))

    def tell_score(self, table: Table, scores: Callable[[], list[Number] | None]) -> None:
        if self._answers:
            return
        left = numbers_for(table.dice_left, len(table.players), "table.dice_left")
        marks = list(table.milestones)
        score = events.Score(
            totals=table._checked_totals(),
            scores=scores(),
            order=table._checked_order(),
            dice_left=[min(max(int(each), 0), events.MOST_DOTS) for each in left],
            notes=_notes_on(table),
            milestones=sorted(numbers_for(marks, len(marks), "table.milestones")),
        )
        if self._is_stale or score != self._score:
            self._score, self._is_stale = score, False
            self.tell(score)

    def forget_score(self) -> None:
        self._is_stale = True

    def tell_tally(self, tally: events.Tallied, table: Table) -> None:
        """It shows the latest notes, but still has a line for each player who began the round."""
        stored = self.recall(events.Tallied, lambda each: each.round == tally.round)
        if stored and stored.totals != tally.totals:
            raise self.strayed()
        if not (stored or self._answers):
            if self._score and self._score.notes != (notes := _notes_on(table)):
                self.send(self._score.model_copy(update={"notes": notes}))
            self.send(tally)
        self.forget_score()


def _notes_on(table: Table) -> list[str]:
    return list(map(one_line, [table.notes] if isinstance(table.notes, str) else table.notes))[:_MOST_NOTES]


def ids_of(dice: Sequence[Die]) -> list[DieId]:
    return [die.id for die in dice]


def rests_of(dice: Sequence[Die]) -> list[StoredRest]:
    return [StoredRest.of(die.id, die.rest) for die in dice]


def paths_of(dice: Sequence[Die], tracks: Sequence[Track]) -> list[DiePath]:
    pairs = zip(dice, tracks, strict=True)
    return [DiePath.along(track, seat=die.id[0], die=die.number) for die, track in pairs]


def release_of(aim: Aim, launch: Any) -> events.Release:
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


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split())[:_LONGEST_TEXT])
