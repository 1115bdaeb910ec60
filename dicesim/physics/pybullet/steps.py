"""Moving the dice on: by stretches of steps that stop at the very instant of an impact, or by free flight.

Bullet finds an impact only in the step after it, when the die has sunk in and swung on. It then knows just
one of the points that touch. Both change the bounce, most of all at a rim. So a stretch of steps that meets
an impact is taken back.
"""

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.core.units import GRAVITY, MM
from dicesim.model.dice import Die
from dicesim.physics.constants import (
    BOUNCE_THRESHOLD,
    IMPACT_ITERATIONS,
    IMPACT_SPEED,
    SAMPLE_TIME,
    USUAL_RADIUS,
    Accuracy,
)
from dicesim.physics.pybullet.client import MOST_PUSH, SEATED, STILL, Client, Contact, State, Vector
from dicesim.physics.pybullet.moving_die import MovingDie, kinetic_energy, slowed

# Of each body in the engine.
States = dict[int, State]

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

# A push that changes a die's velocity by this much more than lasting contact would is an impact.
_JOLT, _LASTING_FORCE = 0.015, 1.5 * GRAVITY
# An impact is resolved at about this depth, and no more than twice as deep.
_DEPTH = 2 * SEATED
_MOST_TRIES = 8
# Turns, in radians, that bring each corner of a face or an edge foremost. Bullet remembers a point until it
# has moved over twice as far as these take it.
_TILT = 1.7e-3
_TILTS = [[each * _TILT / math.sqrt(3) for each in (x, y, x * y)] for x in (-1, 1) for y in (-1, 1)]
# That Bullet keeps between two bodies.
_MOST_POINTS = 4
# A point has bounced too little if it is this much too slow.
_SHORT_SPEED = 0.002


class Arrival(NamedTuple):
    """A point that is sinking in."""

    body: int
    other_body: int
    depth: float
    speed: float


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
    """Paces the dice of one toss, in steps that suit the smallest."""

    def __init__(self, kinds: Mapping[int, Die], accuracy: Accuracy) -> None:
        self._arms = {kind: _arms(die) for kind, die in kinds.items()}
        self._travel = accuracy.travel * min([1, *(die.radius / USUAL_RADIUS for die in kinds.values())])
        self._accuracy = accuracy
        self.flies = {
            kind: accuracy.flies and min(die.inertia) == max(die.inertia) for kind, die in kinds.items()
        }

    def plan(self, dice: Iterable[MovingDie]) -> StepPlan:
        fall = GRAVITY * _STRETCH_TIME
        fastest = sizing_speed = attainable = 0.0
        for moving_die in dice:
            (_, _, (vx, vy, vz), spin), (radius, gyration, spin_arm) = (
                moving_die.state,
                self._arms[moving_die.kind],
            )
            speed, turning = math.hypot(vx, vy, vz), math.hypot(*spin)
            fastest = max(fastest, speed, turning * radius)
            sizing_speed = max(sizing_speed, speed, math.hypot(vx, vy, vz - fall), turning * spin_arm)
            # A bounce can turn all of a die's spin into speed, but no more.
            attainable = max(attainable, math.hypot(speed, turning * gyration) + fall)
        is_fast = fastest > _CALM_SPEED
        rate = max((2 if is_fast else 1) * self._accuracy.min_rate, sizing_speed / self._travel)
        steps = rate * min(_STRETCH_TIME, _STRETCH_TRAVEL / sizing_speed)
        count = 1 << max(0, int(math.log2(steps) + 1e-9))
        push_out = max(_LEAST_PUSH, _PUSH_SPEED / fastest) if is_fast else MOST_PUSH
        iterations = self._accuracy.iterations if is_fast else _RESTING_ITERATIONS
        return StepPlan(1 / rate, count, push_out, iterations, attainable * count / rate)


def _arms(die: Die) -> tuple[float, float, float]:
    """Its radius, its greatest radius of gyration, and the length by which its spin sizes a step."""
    least, most = min(die.inertia), max(die.inertia)
    unevenness = (most - least) / (most + least)
    spin_arm = max(die.radius, _UNEVEN_CAUTION * unevenness**2 * min(die.radius, USUAL_RADIUS))
    return die.radius, math.sqrt(most / die.mass), spin_arm


def take_steps(
    client: Client, states: States, plan: StepPlan, watch: Callable[[], None] | None, finds_impacts: bool
) -> tuple[float, States, list[Arrival]]:
    """The time taken, the dice after it, and any impacts that they are at. `watch` sees every step."""
    seconds, finds_impacts = plan.steps * plan.step, finds_impacts and plan.is_fast
    if not watch:
        after = _advanced(client, states, plan, plan.steps)
        if not finds_impacts or not _is_jolted(states, after, seconds):
            return seconds, after, []
        client.forget_contacts()
        _place(client, states)
    for done in range(plan.steps):
        after = _advanced(client, states, plan, 1)
        if finds_impacts and _is_jolted(states, after, plan.step) and (sinking := arrivals(client, states)):
            ago, states = _back_to_impact(client, states, sinking, plan.step)
            return max(done * plan.step - ago, 0.0), states, sinking
        if watch:
            watch()
        states = after
    return seconds, states, []


def strike(
    client: Client, dice: Mapping[int, MovingDie], states: States, watch: Callable[[], None]
) -> States:
    """Resolve the impacts of this instant, at all the points that touch. The caller places the dice.

    `watch` is called while Bullet still knows which points pushed.
    """
    client.set_anchors(False)
    client.forget_contacts()
    for first in range(len(_TILTS)):
        _look(client, states, itertools.islice(itertools.cycle(_TILTS), first, None))
    # Last, so that it is kept, the corner that is closing fastest.
    _look(client, states, (_tilt_along(state.spin) for state in states.values()))
    after = _bounced(client, states)
    watch()
    points = Counter(body for overlap in client.overlaps() for body in overlap[:2])
    if any(points[body] >= _MOST_POINTS for body in states):
        after = _with_every_corner(client, states, after)
    # With high friction, Newton's law can give back more energy than it got.
    had, has = _kinetic_energy(dice, states), _kinetic_energy(dice, after)
    if has > had:
        after = {body: slowed(state, math.sqrt(had / has)) for body, state in after.items()}
    return after


def _kinetic_energy(dice: Mapping[int, MovingDie], states: States) -> float:
    return sum(kinetic_energy(dice[body].die, state) * dice[body].weight for body, state in states.items())


def _with_every_corner(client: Client, states: States, after: States) -> States:
    """Bullet may not keep all the corners of a face. Try one that bounced too little with those that push."""
    for _ in range(_MOST_TRIES):
        short, pushes = _less_the_bounce(client, states, after), [client.contacts(body) for body in states]
        client.forget_contacts()
        _look(client, states, map(_tilt_of_face, short.values(), pushes))
        if not arrivals(client, short, _SHORT_SPEED):
            break
        for one_each in itertools.zip_longest(*pushes):
            _look(client, states, map(_tilt_toward, states.values(), one_each))
        after = _bounced(client, states)
    return after


def _bounced(client: Client, states: States) -> States:
    """At the points that Bullet has noted."""
    _place(client, states)
    instant = StepPlan(step=1e-7, steps=1, push_out=0.0, iterations=IMPACT_ITERATIONS, travel=0.0)
    return _advanced(client, states, instant, 1)


def _less_the_bounce(client: Client, before: States, after: States) -> States:
    """Motion in which a point still closes if it left more slowly than restitution asks."""
    speeds = zip(_closing(client, before), _closing(client, after), strict=True)
    least = min((-now.speed / was.speed for was, now in speeds if was.speed > BOUNCE_THRESHOLD), default=0.0)

    def less(motion: Vector, earlier: Vector) -> Vector:
        return [now + max(least, 0.0) * was for now, was in zip(motion, earlier, strict=True)]

    return {
        body: now._replace(velocity=less(now.velocity, was.velocity), spin=less(now.spin, was.spin))
        for (body, was), now in zip(before.items(), after.values(), strict=True)
    }


def _look(client: Client, states: States, tilts: Iterator[Vector]) -> None:
    """Have Bullet note the point at which each die would touch if it were turned by the next tilt."""
    for body, state in states.items():
        client.pose(body, flown(state._replace(velocity=STILL, spin=next(tilts)), 1, gravity=0))
    client.find_overlaps()


def _tilt_along(spin: Vector) -> Vector:
    return [each * _TILT / (math.hypot(*spin) or 1) for each in spin]


def _tilt_of_face(state: State, pushes: list[Contact]) -> Vector:
    """Along the part of the spin that tips the face. Bullet's hulls are too rough for a tilt any less."""
    normal = np.array(pushes[0].normal if pushes else STILL)
    return _tilt_along(state.spin - normal * np.dot(normal, state.spin))


def _tilt_toward(state: State, push: Contact | None) -> Vector:
    if push is None:
        return STILL
    (a, b, c), (x, y, z) = push.normal, map(operator.sub, push.point, state.position)
    return _tilt_along([b * z - c * y, c * x - a * z, a * y - b * x])


def _advanced(client: Client, states: States, plan: StepPlan, steps: int) -> States:
    client.set_steps(plan.step, steps, plan.push_out, plan.iterations)
    client.advance()
    return {body: client.state(body) for body in states}


def _place(client: Client, states: States) -> None:
    for body, state in states.items():
        client.place(body, state)


def _is_jolted(before: States, after: States, seconds: float) -> bool:
    for body, (_, _, (x, y, z), _) in before.items():
        if math.dist((x, y, z - GRAVITY * seconds), after[body].velocity) > _JOLT + _LASTING_FORCE * seconds:
            return True
    return False


def _back_to_impact(
    client: Client, sunk: States, sinking: list[Arrival], step: float
) -> tuple[float, States]:
    """How long ago an impact began, within the step that led to `sunk`, and the dice then."""
    least, most, ago, states, found = 0.0, step, 0.0, sunk, sunk
    for _ in range(_MOST_TRIES):
        if sinking:
            least, found = ago, states
            if max(each.depth for each in sinking) < 2 * _DEPTH:
                break
            ago += max((each.depth - _DEPTH) / each.speed for each in sinking)
        else:
            most = ago
        if not least < ago < most:
            ago = (least + most) / 2
        states = {body: flown(state, -ago, gravity=0) for body, state in sunk.items()}
        client.forget_contacts()
        for body, state in states.items():
            client.pose(body, state)
        client.find_overlaps()
        sinking = arrivals(client, states)
    return least, found


def arrivals(client: Client, states: States, least: float = IMPACT_SPEED) -> list[Arrival]:
    """Of the overlaps that were last found."""
    return [each for each in _closing(client, states) if each.speed > least]


def _closing(client: Client, states: States) -> list[Arrival]:
    return [
        Arrival(
            first, second, depth, _speed_along(states.get(second), *at) - _speed_along(states.get(first), *at)
        )
        for first, second, *at, depth in client.overlaps()
    ]


def _speed_along(state: State | None, point: Vector, normal: Vector) -> float:
    """Of a point of a die, or of a solid if there is no `state`."""
    if state is None:
        return 0.0
    (cx, cy, cz), _, (vx, vy, vz), (a, b, c) = state
    (x, y, z), (nx, ny, nz) = (point[0] - cx, point[1] - cy, point[2] - cz), normal
    return nx * (vx + b * z - c * y) + ny * (vy + c * x - a * z) + nz * (vz + a * y - b * x)


# --- Free flight in closed form, for a die that turns alike about every axis.
# Flying straight to the moment of impact is exact, and takes a third off the time of a throw. The turns are
# written out in plain floats, as numpy costs more than the sums for a single die.

# The path is searched at moments this far apart, between which a corner can dip 4 microns unseen.
_SEARCH_TIME, _SEARCH_TURN = 0.001, 0.05
_MOMENTS = 64
# Slower than this, a spin has no axis to speak of.
_LEAST_SPIN = 1e-6
# A landing is this deep, as a share of the die's radius, since Bullet rounds a hull's corners to a grid.
_LANDING_DEPTH = 5e-4


class Hop(NamedTuple):
    seconds: float
    lands: bool  # or else the die is still in the air


def next_hop(die: Die, state: State, floor: float, at_most: float) -> Hop | None:
    """How long a die stays clear of a level floor. None if it is on the floor now, and not leaving it."""
    (_, _, z), (w, i, j, k), (_, _, rising), (sx, sy, sz) = state
    turning = math.hypot(sx, sy, sz)
    if turning < _LEAST_SPIN:
        sx, sy, sz, turning = 0.0, 0.0, _LEAST_SPIN, _LEAST_SPIN
    # "Up" (u) and the axis of spin (a), as the die sees them.
    scale = 2 / (w * w + i * i + j * j + k * k)
    ux, uy, uz = scale * (i * k - w * j), scale * (j * k + w * i), 1 - scale * (i * i + j * j)
    tx, ty, tz = scale * (sy * k - sz * j), scale * (sz * i - sx * k), scale * (sx * j - sy * i)
    ax = (sx + w * tx + ty * k - tz * j) / turning
    ay = (sy + w * ty + tz * i - tx * k) / turning
    az = (sz + w * tz + tx * j - ty * i) / turning
    # The one circles the other: a fixed part, a cosine and a sine.
    along = sz / turning
    fx, fy, fz = ax * along, ay * along, az * along
    halvings = max(0, math.ceil(math.log2(_SEARCH_TURN / (turning * _SEARCH_TIME))))
    interval = _SEARCH_TURN / 2**halvings / turning
    clear = z - floor - die.edge_radius + _LANDING_DEPTH * die.radius
    terms = (
        (fx, fy, fz, clear),
        (ux - fx, uy - fy, uz - fz, 0.0),
        (uy * az - uz * ay, uz * ax - ux * az, ux * ay - uy * ax, 0.0),
        (0.0, 0.0, 0.0, rising * interval),
        (0.0, 0.0, 0.0, -GRAVITY / 2 * interval * interval),
    )
    # Both products are too small for BLAS to share among threads, which could change their last bits.
    heights = _waves(halvings).dot(np.dot(terms, _corners(die)))

    moment, corner = divmod(int((heights[1:] < 0).argmax()), len(die.core))
    if heights[moment + 1, corner] >= 0:
        return Hop(min(at_most, (_MOMENTS - 1) * interval), lands=False)
    ends = zip(*heights[moment : moment + 2].tolist(), strict=True)
    share = min([before / (before - after) if before > 0 else 0.0 for before, after in ends if after < 0])
    seconds = (moment + share) * interval
    return Hop(min(seconds, at_most), lands=seconds <= at_most) if seconds else None


@cache
def _waves(halvings: int) -> Floats:
    """(moments, 5): how each row of a hop's terms changes with time."""
    moments = np.arange(float(_MOMENTS))
    angles = moments * _SEARCH_TURN / 2**halvings
    return np.column_stack([np.ones(_MOMENTS), np.cos(angles), np.sin(angles), moments, moments**2])


@lru_cache(maxsize=16)
def _corners(die: Die) -> Floats:
    """(4, corners): x, y, z and 1."""
    return np.vstack([die.core.T, np.ones(len(die.core))])


def flown(state: State, seconds: float, gravity: float = GRAVITY) -> State:
    (x, y, z), (w, i, j, k), (vx, vy, vz), spin = state
    turning = math.hypot(*spin)
    a, sine = math.cos(turning * seconds / 2), math.sin(turning * seconds / 2) / (turning or 1)
    b, c, d = spin[0] * sine, spin[1] * sine, spin[2] * sine
    orientation = (
        a * w - b * i - c * j - d * k,
        a * i + b * w + c * k - d * j,
        a * j - b * k + c * w + d * i,
        a * k + b * j - c * i + d * w,
    )
    fall = gravity * seconds
    position = (x + vx * seconds, y + vy * seconds, z + (vz - fall / 2) * seconds)
    return State(position, orientation, (vx, vy, vz - fall), spin)
