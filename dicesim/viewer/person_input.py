"""The question that the game has put to a person, and their way to its answer by mouse or keys."""

from collections.abc import Callable, Set
from dataclasses import replace

from dicesim.board import Board
from dicesim.playback import layout
from dicesim.playback.camera import Camera, ScreenPoint
from dicesim.playback.clips import (
    AimQuestion,
    ClickQuestion,
    LikelyStops,
    Question,
    RerollQuestion,
    TrialAim,
)
from dicesim.playback.frame import Frame, PosedDie
from dicesim.playback.timeline import Timeline
from dicesim.throwing import Aim
from dicesim.viewer import key_lists
from dicesim.viewer.aiming import Aiming

REROLL_BUTTONS = ("Reroll  (Y)", "Leave it  (N)")
ENTER_KEYS = ("ENTER", "RETURN", "NUM_ENTER")
_HOW_TO_THROW = "drag back from the launch zone and let go, or use the arrows and Enter"


class PersonInput:
    """A question waits until everything before it has been watched.

    `answer` takes the person's answer, and `try_aim` an aim whose likely stops are wanted.
    """

    def __init__(
        self, timeline: Timeline, answer: Callable[[object], None], try_aim: Callable[[TrialAim], None]
    ) -> None:
        self._timeline, self._send, self._try_aim = timeline, answer, try_aim
        self._open: Aiming | RerollQuestion | ClickQuestion | None = None
        self._last_aims: dict[tuple[str, Board], Aim] = {}
        self._tried: Aim | None = None
        self._stops: LikelyStops | None = None
        self._awaits_stops = False
        self._released: PosedDie | None = None  # shown until the clip of its throw arrives

    @property
    def aiming(self) -> Aiming | None:
        return self._open if isinstance(self._open, Aiming) and self._timeline.at_end else None

    @property
    def clicking(self) -> ClickQuestion | None:
        return self._open if isinstance(self._open, ClickQuestion) and self._timeline.at_end else None

    @property
    def asks_reroll(self) -> bool:
        line = self._timeline
        return (
            isinstance(self._open, RerollQuestion)
            and not line.clips_ahead
            and line.time >= line.clip.stops_at
        )

    @property
    def is_asked(self) -> bool:
        return bool(self.aiming or self.clicking or self.asks_reroll)

    @property
    def holds_a_die(self) -> bool:
        return bool(self.aiming or self._released)

    def ask(self, question: Question, board: Board) -> None:
        if isinstance(question, LikelyStops):
            self._stops, self._awaits_stops = question, False
            if question.places is None:
                self._tried = None  # so they are asked for again
        elif isinstance(question, AimQuestion):
            self._open = Aiming(board, question, self._last_aims.get((question.name, board)))
            self._tried = self._stops = None
        else:
            self._open = question

    def decorate(self, frame: Frame, shows_stops: bool) -> Frame:
        if not self._timeline.at_end:
            self._released = None
        if self._released:
            return replace(frame, dice=(*frame.dice, self._released))
        if aiming := self.aiming:
            if shows_stops:
                self._ask_for_stops(aiming.aim)
            return replace(
                frame,
                dice=(*frame.dice, aiming.die()),
                gauge=aiming.gauge(),
                caption=f"{aiming.name}, {_HOW_TO_THROW}.",
                likely_stops=self._stops.places if self._stops and shows_stops else None,
            )
        if self.clicking:
            return self.clicking.decorate(frame)
        return replace(frame, buttons=REROLL_BUTTONS) if self.asks_reroll else frame

    def keys(self) -> key_lists.Keys:
        if self.aiming:
            return key_lists.throwing(self.aiming.aim.style)
        return self.clicking.keys() if self.clicking else key_lists.REROLL * self.asks_reroll

    def key_down(self, name: str) -> bool:
        """This, and each method below that gives a bool, says whether it had a use for the input."""
        if self.asks_reroll and name in ("Y", "N", *ENTER_KEYS):
            self._answer(name != "N")
        elif self.aiming and name in ENTER_KEYS:
            self._throw(self.aiming)
        elif self.aiming and name == "T":
            self.aiming.change_style()
        elif self.clicking and name in ENTER_KEYS and (action := self.clicking.default()):
            self._answer(action)
        else:
            return False
        return True

    def hold(self, keys: Set[str], seconds: float) -> bool:
        if self.aiming:
            self.aiming.hold(keys, seconds)
        return bool(self.aiming)

    def cancel(self) -> bool:
        if isinstance(self._open, Aiming):
            return self._open.let_go()
        return isinstance(self._open, ClickQuestion) and self._open.cancel()

    def press(self, camera: Camera, place: ScreenPoint) -> bool:
        if self.aiming:
            return self.aiming.grip(camera, place)
        if self.clicking:
            if not isinstance(clicked := self.clicking.click(camera, place), bool):
                self._answer(clicked)
            return clicked is not False
        button = layout.button_at(place, len(REROLL_BUTTONS), camera.aspect) if self.asks_reroll else None
        if button is not None:
            self._answer(button == 0)
        return button is not None

    def drag(self, camera: Camera, place: ScreenPoint) -> None:
        if self.aiming:
            self.aiming.pull(camera, place)

    def release(self, camera: Camera, place: ScreenPoint) -> None:
        if self.aiming and self.aiming.pull(camera, place):
            self._throw(self.aiming)
        elif isinstance(self._open, Aiming):
            self._open.let_go()

    def _ask_for_stops(self, aim: Aim) -> None:
        """One request at a time, so that a throw never queues behind several."""
        if aim != self._tried and not self._awaits_stops:
            self._tried, self._awaits_stops = aim, True
            self._try_aim(TrialAim(aim))

    def _throw(self, aiming: Aiming) -> None:
        self._last_aims[aiming.name, aiming.board], self._released = aiming.aim, aiming.die()
        self._answer(aiming.aim)

    def _answer(self, reply: object) -> None:
        self._open = None
        self._send(reply)
