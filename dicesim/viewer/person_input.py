"""A person's answer to the game, by mouse or keys: a throw, a button or a click on the table."""

import math
from collections.abc import Callable, Mapping, Set
from dataclasses import replace

import numpy as np
import shapely

from dicesim.core.arrays import MAX_SPEED, Floats
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.launch_zones import Style
from dicesim.model.towers import towers_of
from dicesim.throwing import Aim
from dicesim.throwing.hands import USUAL_SPEED
from dicesim.throwing.launches import MAX_PUSH, HandThrow, clear_aim, usual_start
from dicesim.throwing.starts import clear_starts, heights_beneath, start_bounds
from dicesim.viewer.playback import layout
from dicesim.viewer.playback.camera import Camera, ScreenPoint
from dicesim.viewer.playback.clips import (
    AimQuestion,
    ButtonQuestion,
    ClickQuestion,
    LikelyStops,
    Question,
    Timeline,
    TrialAim,
)
from dicesim.viewer.playback.frame import Arrow, Frame, Gauge, PosedDie

# --- A throw as a person lines it up, by mouse or keys.

Keys = list[tuple[str, str]]  # for the help, each with what it does

# As shares of the window's height. A shorter pull only places the die, and so is the way to back out.
_LEAST_PULL, _FULL_PULL = 0.02, 0.24
# The second is for a die that may have to strike hard.
_LEAST_SPEED, _HARD_FLICK = 0.05, 3.0
# For each second that a key is held.
_TURN_RATE, _SPEED_RATE, _MOVE_RATE, _PUSH_RATE = math.radians(12), 0.6, 90 * MM, 6 * MM


class Aiming:
    """It starts from the person's `last` throw of this `sort`, or else from the advice.

    A die in the hand is moved about the launch zone, or for a drop about the table. One that lies is picked.
    """

    def __init__(self, board: Board, question: AimQuestion, last: Mapping[object, Aim]) -> None:
        held = max(
            (board.dice[kind] for kind in question.kinds), key=lambda die: die.radius, default=board.die
        )
        self.board, self.name, self._question = (
            board.using(held.name, question.viewpoint.launch),
            question.name,
            question,
        )
        self.sort = self.name, self.board, len(question.kinds) > 1
        aim = question.advice if question.choices else last.get(self.sort, question.advice)
        self._kinds, self._zone = board.dice, self.board.launch_zone
        self._facing = self._zone.angle if question.viewpoint.angle is None else question.viewpoint.angle
        self._middle = board.middle
        self._advised = question.advice.speed or USUAL_SPEED
        self._top_speed = min(MAX_SPEED, max(1.8 * self._advised, _HARD_FLICK * bool(question.choices)))
        self._style, self._speed, self._push = aim.style, aim.speed or self._advised, aim.push
        self._grip: ScreenPoint | None = None
        self._picked, self._heading = 0, -self._facing
        self._shown: tuple[Aim, tuple[PosedDie, ...]] | None = None
        if question.choices:
            places = np.array([die.position[:2] for die in question.choices])
            self._pick(int(np.linalg.norm(places - (aim.start or places[0]), axis=1).argmin()))
        else:
            self._start = np.array(aim.target if aim.style == "drop" else aim.start or self._usual_start)
            self._move_to(self._start)
        if aim.style != "drop":
            self._heading = math.atan2(*(aim.target - self._start))

    @property
    def aim(self) -> Aim:
        start = float(self._start[0]), float(self._start[1])
        if self._style == "drop":
            return Aim("drop", start)
        limit = MAX_PUSH * self.board.die.inradius
        push = min(max(self._push, -limit), limit) if self._style == "flick" else 0.0
        return Aim(self._style, self._along(self._aim_distance), self._speed, push, start)

    def dice(self) -> tuple[PosedDie, ...]:
        """Those in the hand, as it will let them go. But the error of a drop is not given away."""
        question, aim = self._question, self.aim
        if not question.choices and (self._shown is None or self._shown[0] != aim):
            hand = question.hand.scaled(0) if aim.style == "drop" else question.hand
            throw = HandThrow(aim, hand, question.randoms, len(question.kinds), question.lying)
            held = HandThrow.launches(self.board, [throw])
            poses = zip(held.position, held.orientation, question.kinds, strict=True)
            self._shown = aim, tuple(PosedDie(question.color, *pose) for pose in poses)
        return self._shown[1] if self._shown else ()

    def decorate(self, frame: Frame) -> Frame:
        if self._question.choices:
            how = "drag back from a die and let go, or use Tab, the arrows and Enter"
            frame = replace(frame, arrows=(Arrow((*self._along(0), self._level)),), label=None)
        elif self._style == "drop":
            how = "drag the die over the board and let go, or use W A S D and Enter"
        else:
            how = "drag back from the launch zone and let go, or use the arrows and Enter"
        return replace(
            frame, dice=(*frame.dice, *self.dice()), gauge=self.gauge(), caption=f"{self.name}, {how}."
        )

    def gauge(self) -> Gauge:
        if self._style == "drop":
            held = self.dice()[0].position.tolist()  # a dotted line leads down from it
            floor = (
                self._level if self.board.is_all_prisms else heights_beneath(self.board, self._start[None])[0]
            )
            return Gauge((*self._along(0), held[2]), (*self._along(0), float(floor)), 0, 0, "")
        degrees = round(math.degrees(math.remainder(self._heading + self._facing, math.tau)), 1)
        way = f"{abs(degrees):.1f}° {'left' if degrees < 0 else 'right'}" if degrees else "straight"
        text = f"{self._style.capitalize()} at {self._speed:.2f} m/s, {way}"
        if push := round(self.aim.push / MM, 1):
            text += f", struck {abs(push):.1f} mm {'low' if push < 0 else 'high'}"
        strength, clear = self._speed / self._top_speed, 3 * self.board.die.radius
        length = self._aim_distance * (0.1 + 1.6 * strength)
        start, end = ((*self._along(each), self._level) for each in (clear, max(length, 1.5 * clear)))
        return Gauge(start, end, strength, self._advised / self._top_speed, text)

    def keys(self) -> Keys:
        if self._question.choices:
            moving = [("Drag from a die", "Pull back, and let go"), ("Tab", "Pick the next die")]
        elif self._style == "drop":
            moving = [("Drag on the table", "Hold the die there, and let go"), ("W  A  S  D", "Move the die")]
        else:
            moving = [
                ("Drag on the launch zone", "Place the die, pull back, and let go"),
                ("W  A  S  D", "Move the die"),
            ]
        return [
            moving[0],
            *[("Arrows", "Aim and strength")] * (self._style != "drop"),
            moving[1],
            *[("Q  E", "Strike lower, higher")] * (self._style == "flick"),
            *[("T", f"{self._next_style.capitalize()} instead")] * (self._next_style != self._style),
            ("M", "Show or hide where such throws stop"),
            ("Enter", "Throw"),
        ]

    def grip(self, camera: Camera, place: ScreenPoint) -> bool:
        """Take hold of what is under the pointer. Says whether there was anything."""
        has_gripped = (
            self._grip_a_die(camera, place) if self._question.choices else self._hold_at(camera, place)
        )
        self._grip = place if has_gripped else None
        return has_gripped

    def pull(self, camera: Camera, place: ScreenPoint) -> bool:
        """Aim straight away from the pointer, as with a catapult. Says whether that is enough to throw.

        A drag toward the board is a swipe, which sends the die about as far as the pointer.
        """
        if self._grip is None:
            return False
        if self._style == "drop":
            return self._hold_at(camera, place)
        pulled = np.subtract(place, self._grip)
        length = math.hypot(pulled[0] * camera.aspect, pulled[1])
        # A short way along the pull, since its far end may point at the sky.
        x, y = self._grip + pulled * 0.01
        here, behind = (camera.pick(spot, self._level) for spot in (self._grip, (x, y)))
        if length < _LEAST_PULL or here is None or behind is None:
            return False
        self._heading = math.atan2(*(here - behind))
        speed = self._top_speed * length / _FULL_PULL
        if not self._question.choices and math.cos(self._heading + self._facing) < 0:
            self._heading = math.atan2(*(behind - here))
            end = camera.pick(place, self._level)
            usual = max(math.dist(self._question.advice.start or self._usual_start, self._middle), MM)
            # A die slides as far as the square of its speed.
            reach = math.inf if end is None else math.dist(end, here) / usual
            speed = self._advised * math.sqrt(reach)
        self._speed = min(max(speed, _LEAST_SPEED), self._top_speed)
        return True

    def let_go(self) -> bool:
        """Says whether the die was being pulled back."""
        grip, self._grip = self._grip, None
        return grip is not None

    def change_style(self) -> None:
        if (style := self._next_style) == self._style:
            return
        was_a_drop, self._style = self._style == "drop", style
        if style == "drop":
            self._move_to(self._middle)
        else:
            (x, _), (middle, y) = self._zone.in_own_axes(np.array([self._start, self._usual_start])).tolist()
            self._move_to(self._zone.on_board((middle if was_a_drop else x, y)))

    def pick_next(self) -> None:
        """It keeps the way that the last one was aimed."""
        if self._question.choices:
            self._pick((self._picked + 1) % len(self._question.choices))

    def hold(self, keys: Set[str], seconds: float) -> None:
        def way(less: str, more: str) -> float:
            return ((more in keys) - (less in keys)) * seconds

        limit, is_lying = MAX_PUSH * self.board.die.inradius, bool(self._question.choices)
        self._heading += _TURN_RATE * (3 if is_lying else 1) * way("LEFT", "RIGHT")  # it may go any way
        self._speed = min(max(self._speed + _SPEED_RATE * way("DOWN", "UP"), _LEAST_SPEED), self._top_speed)
        self._push = min(max(self._push + _PUSH_RATE * way("Q", "E"), -limit), limit)
        if not is_lying and (step := _MOVE_RATE * np.array([way("A", "D"), way("S", "W")])).any():
            old, moved = self._start, self._within_reach(self._start + self._zone.on_board(step))
            self._move_to(moved)
            if not np.array_equal(self._start, moved):  # it stops at what is in its way
                self._start = old

    @property
    def _next_style(self) -> Style:
        styles = self._question.styles
        return styles[(styles.index(self._style) + 1) % len(styles)]

    @property
    def _usual_start(self) -> tuple[float, float]:
        return usual_start(self.board, self._style)

    @property
    def _aim_distance(self) -> float:
        """From the die to the middle of the board, or at least some way."""
        return max(math.dist(self._start, self._middle), 0.15)

    @property
    def _level(self) -> float:
        if self._question.choices:
            return float(self._question.choices[self._picked].position[2]) - self.board.die.inradius
        return self._zone.top.height

    def _along(self, distance: float) -> tuple[float, float]:
        x, y = self._start.tolist()
        return x + distance * math.sin(self._heading), y + distance * math.cos(self._heading)

    def _pick(self, index: int) -> None:
        die = self._question.choices[index]
        self._picked, self._start = index, die.position[:2]
        self.board = self.board.using(self._kinds[die.kind].name)

    def _grip_a_die(self, camera: Camera, place: ScreenPoint) -> bool:
        choices = self._question.choices
        points = [camera.pick(place, float(die.position[2])) for die in choices]
        radii = [
            math.inf if point is None else math.dist(point, die.position[:2]) / self._kinds[die.kind].radius
            for point, die in zip(points, choices, strict=True)
        ]
        if min(radii) > 2:
            return False
        self._pick(radii.index(min(radii)))
        return True

    def _hold_at(self, camera: Camera, place: ScreenPoint) -> bool:
        """Put the hand over what is under the pointer, if it may be there or close by."""
        if self._style == "drop" and (mouth := self._over_a_tower(camera, place)) is not None:
            self._move_to(mouth)
            return True
        heights = [self._level + self.board.die.inradius]
        if self._style == "toss":  # the die itself is seen well above its zone
            heights.append(self._level + self._zone.height)
        for point in (camera.pick(place, height) for height in heights):
            if point is None:
                continue
            start = self._within_reach(point)
            start = start if self._style == "drop" else clear_starts(self.board, start[None], self._style)[0]
            if np.linalg.norm(start - point) <= 3 * self.board.die.radius:
                self._move_to(start)
                return True
        return False

    def _over_a_tower(self, camera: Camera, place: ScreenPoint) -> Floats | None:
        """The place in a tower's mouth that is under the pointer, or under a die that is held there."""
        for tower in towers_of(self.board):
            for height in tower.height, tower.height + self._zone.height + self.board.die.radius:
                point = camera.pick(place, height)
                if point is not None and tower.shaft.intersects(shapely.Point(point)):
                    return point
        return None

    def _move_to(self, point: Floats) -> None:
        """As the game will move it, so that the die leaves from where it is shown. With no room, it stays."""
        old, self._start = self._start, point
        try:
            aim = clear_aim(self.board, self.aim, len(self._question.kinds), self._question.lying)
            self._start = np.array(aim.target if aim.style == "drop" else aim.start or point)
        except InputError:
            self._start = old

    def _within_reach(self, point: Floats) -> Floats:
        """The nearest point of the launch zone, or for a drop, of the table."""
        if self._style == "drop":
            table = np.reshape(self.board.table.outline.bounds, (2, 2))
            kept: Floats = np.clip(point, table[0] + MM, table[1] - MM)
            return kept
        least, greatest = start_bounds(self.board)
        return self._zone.on_board(np.clip(self._zone.in_own_axes(point), least, greatest))


# --- Any answer, as the game asks for it.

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
