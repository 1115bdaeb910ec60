"""All that the viewer is given: clips and their timeline, questions for a person, and games for its menus."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from dicesim.core.arrays import Floats, Track
from dicesim.model import Board
from dicesim.model.launch_zones import Style
from dicesim.throwing import Aim, Hand
from dicesim.viewer.playback.camera import Camera, ScreenPoint
from dicesim.viewer.playback.frame import (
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
from dicesim.viewer.playback.layout import ScoreTable

# Seconds to find the die before it is thrown, and to read its label afterwards.
LEAD, HOLD = 0.6, 1.3
_ASSEMBLY = 2.0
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
        return min(1.0, time / _ASSEMBLY) if self.assembles else 1.0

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
    return Clip(board, (), notes, notes, lead=_ASSEMBLY, hold=0.3, assembles=True)


# --- The clips so far, and the moment in them that is on the screen.

SPEEDS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0, 2.0, 4.0)
# An endless source forgets its oldest clips, beyond about this many. A long game has fewer.
_KEPT = 600
# Far more than one frame plays. Older ones are forgotten if nothing takes them.
_KEPT_SPANS = 64


class Span(NamedTuple):
    """A stretch of one clip. If it is played backward, it ends before it starts."""

    clip: Clip
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return abs(self.end - self.start)


class Timeline:
    def __init__(self, first: Clip) -> None:
        self._clips, self._index = [first], 0
        self.time = 0.0  # within the clip
        self.speed, self.paused = 1.0, False
        self._played: deque[Span] = deque(maxlen=_KEPT_SPANS)

    @property
    def clip(self) -> Clip:
        return self._clips[self._index]

    @property
    def clips_ahead(self) -> int:
        return len(self._clips) - 1 - self._index

    @property
    def at_end(self) -> bool:
        return not self.clips_ahead and self.time >= self.clip.duration

    @property
    def seconds_left(self) -> float:
        return sum(clip.duration for clip in self._clips[self._index :]) - self.time

    def append(self, clip: Clip) -> None:
        self._clips.append(clip)
        if len(self._clips) > _KEPT and self._index > _KEPT // 2:
            del self._clips[0]
            self._index -= 1

    def restart(self, first: Clip) -> None:
        """Forget every clip. If it is paused, `first` is shown as it ends."""
        self._clips, self._index, self.time = [first], 0, first.duration * self.paused
        self._played.clear()

    def play(self, seconds: float) -> None:
        if not self.paused:
            # Slow motion is for the dice. The pauses around them need not drag.
            in_motion = self.clip.lead <= self.time < self.clip.stops_at
            if self.speed < 1 and self.time < self.clip.lead:
                seconds = min(seconds, self.clip.lead - self.time)
            self.seek(seconds * (self.speed if in_motion else max(self.speed, 1)))

    def seek(self, seconds: float) -> None:
        """Forward or back, as far as there are clips."""
        index, time = self._index, self.time
        self._move(seconds)
        self._played.extend(self._spans_between(index, time, self._index, self.time))

    def take_played(self) -> list[Span]:
        """What has been played, sought or stepped through since the last call. Jumps are left out."""
        played = list(self._played)
        self._played.clear()
        return played

    def spans_ahead(self) -> list[Span]:
        """From this moment to the end of the last clip."""
        return self._spans_between(self._index, self.time, len(self._clips) - 1, self._clips[-1].duration)

    def step(self, seconds: float) -> None:
        self.paused = True
        self.seek(seconds)

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]

    def replay(self) -> None:
        """From the start of the last die to have been let go."""
        latest = self._index if self.time > self.clip.lead else self._index - 1
        throws = [n for n, clip in enumerate(self._clips[: latest + 1]) if clip.is_throw]
        if throws:
            self._index, self.time, self.paused = throws[-1], 0.0, False

    def skip(self) -> None:
        """To this clip's result, or from there to the next clip."""
        if self.time < self.clip.stops_at:
            self.time = self.clip.stops_at
        else:
            self._move(self.clip.duration - self.time + 1e-9)

    def _move(self, seconds: float) -> None:
        self.time += seconds
        while self.time < 0 and self._index:
            self._index -= 1
            self.time += self.clip.duration
        while self.time >= self.clip.duration and self.clips_ahead:
            self.time -= self.clip.duration
            self._index += 1
        self.time = min(max(self.time, 0.0), self.clip.duration)

    def _spans_between(self, first: int, start: float, last: int, end: float) -> list[Span]:
        way, spans = 1 if last >= first else -1, []
        for index in range(first, last + way, way):
            clip = self._clips[index]
            entered, left = (0.0, clip.duration)[::way]
            spans.append(Span(clip, start if index == first else entered, end if index == last else left))
        return [span for span in spans if span.seconds]


# --- What the window's menus need of the games, which the viewer does not know.


class RuleSection(NamedTuple):
    heading: str
    text: str


class GameOption(NamedTuple):
    """One thing to choose for a new game."""

    name: str
    values: tuple[str, ...]
    value: str
    color: str = ""


class ShownGame(Protocol):
    """A game in the window, either as it is played or as a replay. Any method may raise a `DicesimError`."""

    @property
    def source(self) -> ClipSource: ...

    @property
    def camera(self) -> str:
        """The one that suits it."""

    @property
    def title(self) -> str: ...

    @property
    def chosen(self) -> Mapping[str, str]:
        """The options that a new game starts with, to be of the same kind."""

    @property
    def is_replay(self) -> bool: ...

    @property
    def is_unfinished_replay(self) -> bool: ...

    @property
    def has_people(self) -> bool: ...

    @property
    def is_always_saved(self) -> bool:
        """Whether the user has named a file for it, so that it is saved even if only bots play."""

    def rules(self) -> Sequence[RuleSection]: ...

    def rematch(self) -> "ShownGame": ...

    def with_a_person(self) -> "ShownGame":
        """A new game like this one, with a person in the first seat."""

    def taken_up(self) -> "ShownGame":
        """This replay, played on from its end."""

    def save(self, events: Sequence[object]) -> Path:
        """With the events that its source has sent so far. Gives the file that it went to."""


class GameLibrary(Protocol):
    def options(self, chosen: Mapping[str, str]) -> Sequence[GameOption]:
        """For a new game. The first is the game. The rest depend on what is `chosen` so far, by name."""

    def new_game(self, chosen: Mapping[str, str]) -> ShownGame: ...

    def saved_games(self) -> Sequence[Path]:
        """The latest first."""

    def describe(self, path: Path) -> str:
        """A line on a saved game, or on why it cannot be read."""

    def open_game(self, path: Path) -> ShownGame:
        """To be played on, or replayed if it is finished."""
