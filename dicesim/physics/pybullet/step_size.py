"""Sizing the next stretch of steps from how fast the dice are moving."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from dicesim.core.units import GRAVITY, MM
from dicesim.dice import Die
from dicesim.physics.accuracy import Accuracy
from dicesim.physics.constants import SAMPLE_TIME, USUAL_RADIUS
from dicesim.physics.pybullet.client import MOST_PUSH, State

# Python looks at the dice between stretches, so a stretch is short in both time and distance.
_STRETCH_TIME, _STRETCH_TRAVEL = SAMPLE_TIME, 10 * MM

# Bullet pushes a sunk die out by giving it speed, which adds up to this share to the restitution. So the
# share is tiny while dice move, and grows only as they slow, adding no more than `_PUSH_SPEED`.
_LEAST_PUSH = 0.005
_PUSH_SPEED = 2 * MM
# Below this nothing bounces, so the push can be at its strongest.
_CALM_SPEED = 0.03
# With fewer, dice that lean on things creep.
_RESTING_ITERATIONS = 50

# An uneven box gains angular momentum by (unevenness)² / 2 for each radian² that it turns in one step.
_UNEVEN_CAUTION = 12


class StepPlan(NamedTuple):
    """One stretch."""

    step: float
    steps: int  # a power of two
    push_out: float
    iterations: int
    travel: float  # no die's centre can move further in the whole stretch

    @property
    def is_fast(self) -> bool:
        """Whether `push_out` is too weak to keep dice from sinking."""
        return self.push_out < MOST_PUSH


class StepSizer:
    """Paces one kind of die at one accuracy."""

    def __init__(self, die: Die, accuracy: Accuracy) -> None:
        least, most = min(die.inertia), max(die.inertia)
        unevenness = (most - least) / (most + least)
        self._radius = die.radius
        self._gyration = math.sqrt(most / die.mass)
        self._spin_arm = max(die.radius, _UNEVEN_CAUTION * unevenness**2 * min(die.radius, USUAL_RADIUS))
        self._travel = accuracy.travel * min(1, die.radius / USUAL_RADIUS)
        self._accuracy = accuracy
        self.flies = accuracy.flies and unevenness == 0

    def plan(self, states: Iterable[State]) -> StepPlan:
        fall = GRAVITY * _STRETCH_TIME
        fastest = sizing_speed = attainable = 0.0
        for _, _, (vx, vy, vz), spin in states:
            speed, turning = math.hypot(vx, vy, vz), math.hypot(*spin)
            fastest = max(fastest, speed, turning * self._radius)
            sizing_speed = max(sizing_speed, speed, math.hypot(vx, vy, vz - fall), turning * self._spin_arm)
            # A bounce can turn all of a die's spin into speed, but no more.
            attainable = max(attainable, math.hypot(speed, turning * self._gyration) + fall)
        is_fast = fastest > _CALM_SPEED
        rate = max((2 if is_fast else 1) * self._accuracy.min_rate, sizing_speed / self._travel)
        steps = rate * min(_STRETCH_TIME, _STRETCH_TRAVEL / sizing_speed)
        count = 1 << max(0, int(math.log2(steps) + 1e-9))
        push_out = max(_LEAST_PUSH, _PUSH_SPEED / fastest) if is_fast else MOST_PUSH
        iterations = self._accuracy.iterations if is_fast else _RESTING_ITERATIONS
        return StepPlan(1 / rate, count, push_out, iterations, attainable * count / rate)
