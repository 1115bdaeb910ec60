"""A person's answer to the game, by mouse or keys: a throw, a button or a click on the table."""

from collections.abc import Callable, Set
from dataclasses import replace

from dicesim.board import Board
from dicesim.playback import layout
from dicesim.playback.camera import Camera, ScreenPoint
from dicesim.playback.clips import AimQuestion, ButtonQuestion, ClickQuestion, LikelyStops, Question, TrialAim
from dicesim.playback.frame import Frame, PosedDie
from dicesim.playback.timeline import Timeline
from dicesim.throwing import Aim
from dicesim.viewer.aiming import Aiming, Keys

TAP = 0.04  # seconds that a tap of a key counts as
_YES_OR_NO, _MORE = {"Y": "Yes", "N": "No"}, "More..."
ENTER_KEYS = ("ENTER", "RETURN", "NUM_ENTER")


class PersonInput:
    """A question waits until everything before it has been watched.

    `answer` takes the person's answer, and `try_aim` an aim whose likely stops are wanted.
    """

    def __init__(
        self, timeline: Timeline, answer: Callable[[object], None], try_aim: Callable[[TrialAim], None]
    ) -> None:
        self._timeline, self._send, self._try_aim = timeline, answer, try_aim
        self._open: Aiming | ButtonQuestion | ClickQuestion | None = None
        self._last_aims: dict[object, Aim] = {}
        self._tried: Aim | None = None
        self._stops: LikelyStops | None = None
        self._awaits_stops, self._picked = False, 0  # the button that Enter would press
        self._released: tuple[PosedDie, ...] | None = None  # shown until the clip of its throw arrives

    @property
    def aiming(self) -> Aiming | None:
        return self._open if isinstance(self._open, Aiming) and self._timeline.at_end else None

    @property
    def clicking(self) -> ClickQuestion | None:
        return self._open if isinstance(self._open, ClickQuestion) and self._timeline.at_end else None

    @property
    def choosing(self) -> ButtonQuestion | None:
        return self._open if isinstance(self._open, ButtonQuestion) and self._timeline.at_end else None

    @property
    def is_asked(self) -> bool:
        return bool(self.aiming or self.clicking or self.choosing)

    @property
    def holds_a_die(self) -> bool:
        return bool(self.aiming) or self._released is not None

    def ask(self, question: Question, board: Board) -> None:
        if isinstance(question, LikelyStops):
            self._stops, self._awaits_stops = question, False
            if question.places is None:
                self._tried = None  # so they are asked for again
        elif isinstance(question, AimQuestion):
            self._open = Aiming(board, question, self._last_aims)
            self._tried = self._stops = None
        else:
            self._open, self._picked = question, 0

    def decorate(self, frame: Frame, shows_stops: bool) -> Frame:
        if not self._timeline.at_end:
            self._released = None
        if self._released is not None:
            return replace(frame, dice=(*frame.dice, *self._released))
        if aiming := self.aiming:
            if shows_stops:
                self._ask_for_stops(aiming.aim)
            stops = self._stops.places if self._stops and shows_stops else None
            return replace(aiming.decorate(frame), likely_stops=stops)
        if self.clicking:
            return self.clicking.decorate(frame)
        if question := self.choosing:
            shown = self._shown(question)
            texts = tuple(_MORE if index is None else question.buttons[index] for index in shown)
            picked = shown.index(self._picked)
            return replace(frame, caption=question.caption, buttons=texts, picked_button=picked)
        return frame

    def _shown(self, question: ButtonQuestion) -> list[int | None]:
        """The buttons on the page that has the picked one. None turns the page."""
        if (count := len(question.buttons)) <= layout.MOST_BUTTONS:
            return list(range(count))
        first = self._picked - self._picked % (size := layout.MOST_BUTTONS - 1)
        return [*range(first, min(first + size, count)), None]

    def keys(self) -> Keys:
        if self.aiming:
            return self.aiming.keys()
        if self.choosing:
            yes_or_no = [("Y  N", "Yes, no")] if {*self.choosing.buttons} == {*_YES_OR_NO.values()} else []
            return [("Up  Down", "Pick an answer"), ("Enter", "Give it"), *yes_or_no]
        return self.clicking.keys() if self.clicking else []

    def key_down(self, name: str) -> bool:
        """This, and each method below that gives a bool, says whether it had a use for the input."""
        if self.choosing and name in ENTER_KEYS:
            self._answer(self._picked)
        elif self.choosing and _YES_OR_NO.get(name) in self.choosing.buttons:
            self._answer(self.choosing.buttons.index(_YES_OR_NO[name]))
        elif self.choosing and name in ("UP", "DOWN", "TAB"):
            self._picked = (self._picked + (-1 if name == "UP" else 1)) % len(self.choosing.buttons)
        elif self.aiming and name in ENTER_KEYS:
            self._throw(self.aiming)
        elif self.aiming and name == "T":
            self.aiming.change_style()
        elif self.aiming and name == "TAB":
            self.aiming.pick_next()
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
        shown = self._shown(self.choosing) if self.choosing else []
        if not self.choosing or (button := layout.button_at(place, len(shown), camera.aspect)) is None:
            return False
        if (index := shown[button]) is None:
            self._picked = ((shown[-2] or 0) + 1) % len(self.choosing.buttons)
        else:
            self._answer(index)
        return True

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
        self._last_aims[aiming.sort], self._released = aiming.aim, aiming.dice()
        self._answer(aiming.aim)

    def _answer(self, reply: object) -> None:
        self._open = None
        self._send(reply)
