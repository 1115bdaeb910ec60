"""What a clip source sends to the viewer: clips to play, and questions for a person."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from dicesim.board import Board
from dicesim.board.parts import Style
from dicesim.core.arrays import Floats, Track
from dicesim.playback.camera import Camera, ScreenPoint
from dicesim.playback.frame import (
    Arrow,
    Badge,
    Frame,
    HeatMap,
    Label,
    Legend,
    LitZones,
    PosedDie,
    Scoreboard,
    ShareList,
)
from dicesim.playback.layout import ScoreTable
from dicesim.throwing import Aim, Hand

# Seconds to find the die before it is thrown, and to read its label afterwards.
LEAD, HOLD = 0.6, 1.3
ASSEMBLY = 2.0
_LONGEST_RECAP = 5  # clips


class Annotations(NamedTuple):
    """The words and the light that go with the dice."""

    scoreboard: Scoreboard
    caption: str = ""
    label: Label | None = None
    lit: LitZones = ()
    badges: tuple[Badge, ...] = ()
    arrows: tuple[Arrow, ...] = ()
    log: tuple[str, ...] = ()


class GameResult(NamedTuple):
    """What the screen at the end of a game shows."""

    winner: str  # such as "Red wins"
    reason: str
    scores: ScoreTable


class Viewpoint(NamedTuple):
    """Where a player sits: behind a launch zone, or else at a side of the board."""

    launch: str | None = None  # by default, the board's own
    angle: float | None = None  # anticlockwise, for one who flicks dice where they lie


USUAL_VIEWPOINT = Viewpoint()


@dataclass(frozen=True, eq=False)
class Clip:
    """A pause of `lead`, the dice's motion, and a pause of `hold` with the result."""

    board: int  # an index into the source's boards
    dice: tuple[tuple[str, Track], ...]  # each with its colour
    during: Annotations
    after: Annotations
    lead: float = 0.0
    hold: float = 0.0
    thrown: int | None = None  # an index into `dice`
    can_replay: bool = False  # as a throw, though no one die is followed
    assembles: bool = False  # the board is put together during the lead
    is_poster: bool = False  # its end is the poster frame, which a screenshot shows by default
    is_by_person: bool = False  # who has just let the die go, so the view that they aimed from is kept
    result: GameResult | None = None  # if the game ends with it
    is_handful: bool = False  # of which the die that is `thrown` is only the first
    kinds: tuple[int, ...] = ()  # of `dice`, as indices into the board's; by default all are its first
    viewpoint: Viewpoint = USUAL_VIEWPOINT

    @cached_property
    def stops_at(self) -> float:
        return self.lead + max((float(track.times[-1]) for _, track in self.dice), default=0.0)

    @property
    def duration(self) -> float:
        return self.stops_at + self.hold

    @property
    def is_throw(self) -> bool:
        return self.thrown is not None or self.can_replay

    def kind_of(self, index: int) -> int:
        return self.kinds[index] if self.kinds else 0

    def notes_at(self, time: float) -> Annotations:
        return self.after if time >= self.stops_at else self.during

    def dice_at(self, time: float) -> tuple[PosedDie, ...]:
        moment, posed = np.array([time - self.lead]), []
        for index, (color, track) in enumerate(self.dice):
            position, orientation = track.at(moment) if moment[0] < track.times[-1] else track.end
            posed.append(PosedDie(color, position[0], orientation[0], self.kind_of(index)))
        return tuple(posed)

    def assembled_at(self, time: float) -> float:
        return min(1.0, time / ASSEMBLY) if self.assembles else 1.0

    def ending(self) -> "Clip":
        """Only how it ends, held for long enough to read."""
        dice = tuple((color, track.lying()) for color, track in self.dice)
        still = Clip(self.board, dice, self.after, self.after, hold=HOLD, result=self.result)
        return replace(still, kinds=self.kinds, viewpoint=self.viewpoint)


class AimQuestion(NamedTuple):
    """Answered with an Aim, or with a `TrialAim` as often as the person likes before that."""

    name: str
    color: str
    advice: Aim
    hand: Hand
    randoms: Floats  # of the throw, which decide how its dice are held
    styles: tuple[Style, ...] = ("flick", "roll")
    kinds: tuple[int, ...] = (0,)  # of the dice in the hand
    viewpoint: Viewpoint = USUAL_VIEWPOINT
    lying: tuple[tuple[float, float, float, float], ...] = ()  # the centre and the radius of each other die
    choices: tuple[PosedDie, ...] = ()  # those of which one is to be flicked where it lies, if any


class TrialAim(NamedTuple):
    """An aim that a person is only thinking of. `LikelyStops` comes back."""

    aim: Aim


class LikelyStops(NamedTuple):
    """Answered as the `AimQuestion` before it is."""

    places: Floats | None  # (n, 3), or None if they cannot be had yet


class ButtonQuestion(NamedTuple):
    """Answered with the index of one of its buttons."""

    caption: str
    buttons: tuple[str, ...]


class ClickQuestion(ABC):
    """A turn that a person makes by clicking on the table. The game defines it, and the viewer runs it."""

    @abstractmethod
    def decorate(self, frame: Frame) -> Frame:
        """With the prompt, the buttons, and whatever has been picked so far."""

    @abstractmethod
    def click(self, camera: Camera, place: ScreenPoint) -> object:
        """The answer, once it is whole; or else a bool, for whether the click was on anything."""

    @abstractmethod
    def default(self) -> object:
        """The answer that Enter gives, or None."""

    @abstractmethod
    def cancel(self) -> bool:
        """Forget what has been picked. Says whether anything had been."""

    @abstractmethod
    def keys(self) -> list[tuple[str, str]]:
        """The keys and clicks that apply now, each with what it does."""


Question = AimQuestion | LikelyStops | ButtonQuestion | ClickQuestion


class NewBoard(NamedTuple):
    """The source's one board has changed, and every clip before `opening` is out of date."""

    board: Board
    opening: Clip


class BoardAnalysis(NamedTuple):
    """What is known of the board so far. It is shown at once, over whichever clip is playing."""

    heat: HeatMap | None = None
    shares: ShareList | None = None
    notice: str = ""
    legend: Legend | None = None


class Played(NamedTuple):
    """An event of a live game, sent before its clips so that the window can save the game at any moment."""

    event: object


Update = NewBoard | BoardAnalysis | Played


class ClipSink(Protocol):
    """Where a clip source sends what it makes."""

    def add_clip(self, clip: Clip) -> None: ...

    def is_busy(self) -> bool:
        """Whether `add_clip` would have to wait."""

    def send_update(self, message: Update) -> None: ...

    def ask(self, question: Question) -> Any:
        """Wait for a person's answer."""

    def progress(self, task: str, done: int, total: int) -> None: ...


class ClipSource(Protocol):
    """A game, a run or a board, as clips. It must pickle, as it runs in another process."""

    @property
    def boards(self) -> tuple[Board, ...]: ...

    def produce_clips(self, sink: ClipSink) -> None: ...


def ask_for_aim(sink: ClipSink, question: AimQuestion, likely_stops: Callable[[Aim], Floats | None]) -> Aim:
    """Until the person throws, each aim that they try is answered with its likely stops."""
    reply: Aim | TrialAim = sink.ask(question)
    while isinstance(reply, TrialAim):
        reply = sink.ask(LikelyStops(likely_stops(reply.aim)))
    return reply


def recap(clips: Sequence[Clip]) -> Sequence[Clip]:
    """What opens a game that is taken up: its last throw again and all since, if that was not long ago."""
    recent = clips[-_LONGEST_RECAP:]
    throws = [index for index, clip in enumerate(recent) if clip.is_throw]
    return recent[throws[-1] :] if throws else [clip.ending() for clip in clips[-1:]]


def assembly(board: int, notes: Annotations) -> Clip:
    return Clip(board, (), notes, notes, lead=ASSEMBLY, hold=0.3, assembles=True)
