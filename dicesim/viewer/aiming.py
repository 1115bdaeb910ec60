"""A person lining up a throw, with the mouse or the keys."""

import math
from collections.abc import Set

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import MAX_SPEED, Floats
from dicesim.core.units import MM
from dicesim.playback.camera import Camera, ScreenPoint
from dicesim.playback.clips import AimQuestion
from dicesim.playback.frame import Gauge, PosedDie
from dicesim.throwing import Aim
from dicesim.throwing.launches import MAX_PUSH, usual_start
from dicesim.throwing.starts import clear_start, clear_starts, start_bounds

# As shares of the window's height. A shorter pull only places the die, and so is the way to back out.
LEAST_PULL, FULL_PULL = 0.02, 0.24
_LEAST_SPEED = 0.05
# For each second that a key is held. A tap counts as `TAP` seconds.
_TURN_RATE, _SPEED_RATE, _MOVE_RATE, _PUSH_RATE = math.radians(12), 0.6, 90 * MM, 6 * MM
TAP = 0.04


class Aiming:
    """It starts from `last`, the person's previous throw on this board, or else from the advice."""

    def __init__(self, board: Board, question: AimQuestion, last: Aim | None) -> None:
        aim = last or question.advice
        self.board, self.name, self._question, self._advised = (
            board,
            question.name,
            question,
            question.advice.speed,
        )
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
        start, end = (
            self._along(3 * self.board.die.radius),
            self._along(self._aim_distance * (0.1 + 1.6 * strength)),
        )
        return Gauge(
            (*start, self._level), (*end, self._level), strength, self._advised / self._top_speed, text
        )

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
        if length < LEAST_PULL or here is None or behind is None:
            return False
        self._heading = math.atan2(*(here - behind))
        self._speed = max(_LEAST_SPEED, self._top_speed * min(1, length / FULL_PULL))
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
