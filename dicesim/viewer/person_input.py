"""A person's answer to the game, by mouse or keys: a throw, a button or a click on the table."""

import math
from collections.abc import Callable, Set
from dataclasses import replace

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import MAX_SPEED, Floats
from dicesim.core.units import MM
from dicesim.playback import layout
from dicesim.playback.camera import Camera, ScreenPoint
from dicesim.playback.clips import AimQuestion, ButtonQuestion, ClickQuestion, LikelyStops, Question, TrialAim
from dicesim.playback.frame import Frame, Gauge, PosedDie
from dicesim.playback.timeline import Timeline
from dicesim.throwing import Aim
from dicesim.throwing.launches import MAX_PUSH, usual_start
from dicesim.throwing.starts import clear_start, clear_starts, start_bounds

Keys = list[tuple[str, str]]  # for the help, each with what it does

# As shares of the window's height. A shorter pull only places the die, and so is the way to back out.
_LEAST_PULL, _FULL_PULL = 0.02, 0.24
_LEAST_SPEED = 0.05
# For each second that a key is held. A tap counts as `TAP` seconds.
_TURN_RATE, _SPEED_RATE, _MOVE_RATE, _PUSH_RATE = math.radians(12), 0.6, 90 * MM, 6 * MM
TAP = 0.04

_YES_OR_NO, _MORE = {"Y": "Yes", "N": "No"}, "More..."
ENTER_KEYS = ("ENTER", "RETURN", "NUM_ENTER")
_HOW_TO_THROW = "drag back from the launch zone and let go, or use the arrows and Enter"


class Aiming:
    """It starts from `last`, the person's previous throw on this board, or else from the advice."""

    def __init__(self, board: Board, question: AimQuestion, last: Aim | None) -> None:
        aim = last or question.advice
        self.board, self.name, self._question = board, question.name, question
        self._advised = question.advice.speed
        self._top_speed = min(MAX_SPEED, 1.8 * self._advised)
        self._style, self._speed, self._push = aim.style, aim.speed, aim.push
        self._start = self._cleared(aim.start or usual_start(board, aim.style))
        self._heading = math.atan2(*(aim.target - self._start))
        self._grip: ScreenPoint | None = None

    @property
    def aim(self) -> Aim:
        x, y = self._along(self._aim_distance)
        push = self._push if self._style == "flick" else 0.0
        return Aim(self._style, (x, y), self._speed, push, (float(self._start[0]), float(self._start[1])))

    def die(self) -> PosedDie:
        height, orientation = self._question.poses[self._style]
        return PosedDie(self._question.color, np.array([*self._start, height]), orientation)

    def gauge(self) -> Gauge:
        degrees, push = round(math.degrees(self._heading), 1), round(self.aim.push / MM, 1)
        way = f"{abs(degrees):.1f}° {'left' if degrees < 0 else 'right'}" if degrees else "straight"
        text = f"{self._style.capitalize()} at {self._speed:.2f} m/s, {way}"
        if push:
            text += f", struck {abs(push):.1f} mm {'low' if push < 0 else 'high'}"
        strength = self._speed / self._top_speed
        start = (*self._along(3 * self.board.die.radius), self._level)
        end = (*self._along(self._aim_distance * (0.1 + 1.6 * strength)), self._level)
        return Gauge(start, end, strength, self._advised / self._top_speed, text)

    def grip(self, camera: Camera, place: ScreenPoint) -> bool:
        """Put the die under the pointer, if that is on the launch zone, or beside any part that is there."""
        point = camera.pick(place, self._level + self.board.die.inradius)
        if point is None:
            return False
        [start] = clear_starts(self.board, self._kept_on_zone(point)[None])
        if np.linalg.norm(start - point) > 3 * self.board.die.radius:
            return False
        self._start, self._grip = self._cleared(tuple(start)), place
        return True

    def pull(self, camera: Camera, place: ScreenPoint) -> bool:
        """Aim straight away from the pointer, as with a catapult. Says whether that is enough to throw."""
        if self._grip is None:
            return False
        pulled = np.subtract(place, self._grip)
        length = math.hypot(pulled[0] * camera.aspect, pulled[1])
        # A short way along the pull, since its far end may point at the sky.
        x, y = self._grip + pulled * 0.01
        here, behind = (camera.pick(spot, self._level) for spot in (self._grip, (x, y)))
        if length < _LEAST_PULL or here is None or behind is None:
            return False
        self._heading = math.atan2(*(here - behind))
        self._speed = max(_LEAST_SPEED, self._top_speed * min(1, length / _FULL_PULL))
        return True

    def let_go(self) -> bool:
        """Says whether the die was being pulled back."""
        grip, self._grip = self._grip, None
        return grip is not None

    def change_style(self) -> None:
        self._style = "roll" if self._style == "flick" else "flick"
        _, y = usual_start(self.board, self._style)
        self._start = self._cleared((self._start[0], y))

    def hold(self, keys: Set[str], seconds: float) -> None:
        def way(less: str, more: str) -> float:
            return ((more in keys) - (less in keys)) * seconds

        limit = MAX_PUSH * self.board.die.inradius
        self._heading += _TURN_RATE * way("LEFT", "RIGHT")
        self._speed = min(max(self._speed + _SPEED_RATE * way("DOWN", "UP"), _LEAST_SPEED), self._top_speed)
        self._push = min(max(self._push + _PUSH_RATE * way("Q", "E"), -limit), limit)
        moved = self._kept_on_zone(self._start + _MOVE_RATE * np.array([way("A", "D"), way("S", "W")]))
        if np.array_equal(self._cleared(tuple(moved)), moved):
            self._start = moved

    @property
    def _aim_distance(self) -> float:
        """From the die to a little way into the board."""
        return 0.15 - float(self._start[1])

    @property
    def _level(self) -> float:
        return self.board.launch_zone.top.height

    def _along(self, distance: float) -> tuple[float, float]:
        x, y = self._start.tolist()
        return x + distance * math.sin(self._heading), y + distance * math.cos(self._heading)

    def _cleared(self, start: tuple[float, float]) -> Floats:
        """As the game will move it, so that the die leaves from where it is shown."""
        return np.array(clear_start(self.board, start, self._question.lying))

    def _kept_on_zone(self, point: Floats) -> Floats:
        least, greatest = start_bounds(self.board)
        kept: Floats = np.clip(point, least, greatest)
        return kept


class PersonInput:
    """A question waits until everything before it has been watched.

    `answer` takes the person's answer, and `try_aim` an aim whose likely stops are wanted.
    """

    def __init__(
        self, timeline: Timeline, answer: Callable[[object], None], try_aim: Callable[[TrialAim], None]
    ) -> None:
        self._timeline, self._send, self._try_aim = timeline, answer, try_aim
        self._open: Aiming | ButtonQuestion | ClickQuestion | None = None
        self._last_aims: dict[tuple[str, Board], Aim] = {}
        self._tried: Aim | None = None
        self._stops: LikelyStops | None = None
        self._awaits_stops, self._picked = False, 0  # the button that Enter would press
        self._released: PosedDie | None = None  # shown until the clip of its throw arrives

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
            self._open, self._picked = question, 0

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
            is_flick = self.aiming.aim.style == "flick"
            return [
                ("Drag on the launch zone", "Place the die, pull back, and let go"),
                ("Arrows", "Aim and strength"),
                ("W  A  S  D", "Move the die"),
                *([("Q  E", "Strike lower, higher")] if is_flick else []),
                ("T", "Roll instead" if is_flick else "Flick instead"),
                ("M", "Show or hide where such throws stop"),
                ("Enter", "Throw"),
            ]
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
        self._last_aims[aiming.name, aiming.board], self._released = aiming.aim, aiming.die()
        self._answer(aiming.aim)

    def _answer(self, reply: object) -> None:
        self._open = None
        self._send(reply)
