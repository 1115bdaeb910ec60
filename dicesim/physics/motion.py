"""Running dice until they rest.

A resting die costs the engine more than a moving one, so it is kept out of the engine until a moving die
comes near. That also means that a die which nothing hits stays exactly where it was.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dicesim.board.solids import Solid
from dicesim.core.arrays import Status, Touch
from dicesim.core.units import GRAVITY, MM
from dicesim.dice import Die, read_faces
from dicesim.physics.bullet import Engine, State
from dicesim.physics.floors import Floors
from dicesim.physics.pace import Pace, Pacer
from dicesim.physics.touches import Referee

# A die is at rest once no point of it has strayed this far for long enough. Speed would be a worse test:
# a wedged die jitters without going anywhere.
STILL_DISTANCE = 0.02 * MM
# A tilted die may be balanced on an edge and about to fall, so it is watched for longer.
STILL_TIME_FLAT, STILL_TIME_TILTED = 0.06, 0.3
# Energy, as the height to which it could lift the die.
_SPENT_HEIGHT = 0.005 * MM
# Above any jitter. It marks a die that was hit too lately to have strayed yet.
_STRUCK_SPEED = 0.03

# On a point of contact nothing slows a die that spins like a top. One still at it by this time is braked.
_TOP_TIME, _TOP_SPIN = 3.0, 20.0

SAMPLE_TIME = 1 / 240
# A die is left this deep when lifted, so that its contacts stay active.
_SEATED = 0.005 * MM
_ZERO = (0.0, 0.0, 0.0)


class Rig(NamedTuple):
    """All that one board's tosses share."""

    die: Die
    engine: Engine
    floors: Floors
    pacer: Pacer
    referee: Referee


@dataclass(eq=False)
class Mover:
    """One die during one toss."""

    state: State
    first_touch: Touch
    status: Status = Status.SETTLED
    at_rest: bool = False
    body: int | None = None  # None while it is out of the engine
    floor: Solid | None = None  # the open floor that it is over
    samples: list[tuple[float, State]] = field(default_factory=list)
    anchor: State = field(init=False)  # where it has been, within STILL_DISTANCE...
    anchored_at: float = 0.0  # ...since this time

    def __post_init__(self) -> None:
        self.anchor = self.state


class Motion:
    """One toss, from release until every die is at rest or gone."""

    def __init__(self, rig: Rig, dice: list[Mover], record: bool) -> None:
        self._die, self._engine, self._floors, self._pacer, self._referee = rig
        self._dice, self._record = dice, record
        self._awake: dict[int, Mover] = {}
        self.time = 0.0

    def run(self, at_least: float, at_most: float) -> None:
        """For the first `at_least` seconds no die is taken to be at rest."""
        self._engine.clear()
        on_table = [mover for mover in self._dice if mover.status != Status.OFF_TABLE]
        for mover in self._dice:
            mover.samples.append((0.0, mover.state))
            mover.at_rest &= not at_least
        moving = [mover for mover in on_table if not mover.at_rest]
        while moving and self.time < at_most:
            pace = self._pacer.pace([mover.state for mover in moving])
            if len(on_table) > 1 or not self._awake:
                self._wake_only(self._near(moving, on_table, pace.travel))
            self._advance(pace)
            self._observe(pace, may_rest=self.time >= at_least)
            on_table = [mover for mover in on_table if mover.status != Status.OFF_TABLE]
            moving = [mover for mover in self._awake.values() if not mover.at_rest]
        for mover in moving:
            mover.status = Status.TIMED_OUT
        self._rest([mover for mover in self._awake.values() if mover.at_rest])

    def _near(self, moving: list[Mover], on_table: list[Mover], travel: float) -> list[Mover]:
        """The moving dice, and all that they could reach in the next stretch, directly or through others."""
        reach = 2 * self._die.radius + travel
        near, far = list(moving), [mover for mover in on_table if mover.at_rest]
        for mover in near:  # the list grows as it is walked
            for other in far[:]:
                if math.dist(mover.state.position, other.state.position) < reach:
                    far.remove(other)
                    near.append(other)
        return near

    def _wake_only(self, needed: list[Mover]) -> None:
        idle = [mover for mover in self._awake.values() if mover not in needed]
        self._rest(idle)
        for mover in idle:
            self._take_out(mover)
        for mover in needed:
            if mover.body is None:
                mover.body = self._engine.add_die(mover.state)
                self._awake[mover.body] = mover

    def _rest(self, movers: list[Mover]) -> None:
        for mover in movers:
            start = mover.samples[0][1]
            position, orientation, _, _ = mover.state if self._apart(mover.state, start) else start
            mover.state = State(position, orientation, _ZERO, _ZERO)
            self._sample(mover, self.time, mover.state)

    def _take_out(self, mover: Mover) -> None:
        assert mover.body is not None
        self._engine.remove_die(mover.body)
        del self._awake[mover.body]
        mover.body = None

    def _advance(self, pace: Pace) -> None:
        """Take one stretch. However it is divided for watching or recording, the steps are the same."""
        engine, awake = self._engine, self._awake
        for body, mover in awake.items():
            x, y, _ = mover.state.position
            mover.floor = self._floors.under(x, y, self._die.radius + pace.travel)
            engine.set_floor(body, mover.floor)
        watched = [
            body
            for body, mover in awake.items()
            if mover.first_touch == Touch.NEITHER
            and self._referee.could_touch(mover.state.position, pace.travel)
        ]
        per_sample = pace.steps
        while self._record and per_sample > 1 and per_sample * pace.step > SAMPLE_TIME:
            per_sample //= 2
        # A touch can last a single step, so a die that may foul is looked at after each.
        per_call = 1 if watched else per_sample
        engine.set_steps(pace.step, per_call, pace.push_out, pace.iterations)
        if self._record:
            for mover in awake.values():
                self._sample(mover, self.time, mover.state)
        for done in range(per_call, pace.steps + 1, per_call):
            engine.advance()
            for body in watched:
                if awake[body].first_touch == Touch.NEITHER and (contacts := engine.contacts(body)):
                    awake[body].first_touch = self._referee.judge(contacts)
            if done < pace.steps and done % per_sample == 0:
                for body, mover in awake.items():
                    self._sample(mover, self.time + done * pace.step, engine.state(body))
        self.time += pace.steps * pace.step

    def _observe(self, pace: Pace, may_rest: bool) -> None:
        if pace.is_brisk:
            self._engine.find_overlaps()
        for body, mover in list(self._awake.items()):
            mover.state = self._engine.state(body)
            if pace.is_brisk:
                self._lift(body, mover)
            if self.time > _TOP_TIME and abs(mover.state.spin[2]) > _TOP_SPIN:
                self._engine.brake_spin(body)
            if mover.state.position[2] < -2 * self._die.radius:
                mover.status = Status.OFF_TABLE
                self._sample(mover, self.time, mover.state)
                self._take_out(mover)
            else:
                self._judge_rest(mover, may_rest)

    def _judge_rest(self, mover: Mover, may_rest: bool) -> None:
        if math.hypot(*mover.state.velocity) > _STRUCK_SPEED or self._apart(mover.state, mover.anchor):
            if mover.at_rest:
                stir(self._dice, mover.anchor, self._die, self.time)
            mover.anchor, mover.anchored_at = mover.state, self.time
            mover.at_rest, mover.status = False, Status.SETTLED
        elif not mover.at_rest:
            mover.at_rest = may_rest and (self._is_spent(mover) or self._has_been_still(mover))
        elif self.time - mover.anchored_at > STILL_TIME_TILTED:
            # Dice in a pile creep. If that added up, they would take turns at moving for ever.
            mover.anchor, mover.anchored_at = mover.state, self.time

    def _lift(self, body: int, mover: Mover) -> None:
        """Move a die out of what it has sunk into, without giving it any speed."""
        depth, (dx, dy, dz) = self._engine.deepest_overlap(body)
        if depth > _SEATED:
            (x, y, z), lift = mover.state.position, depth - _SEATED
            mover.state = State((x + lift * dx, y + lift * dy, z + lift * dz), *mover.state[1:])
            self._engine.place(body, mover.state)

    def _apart(self, now: State, then: State) -> bool:
        """Whether any point of a die could be more than STILL_DISTANCE from where it was."""
        shift = math.dist(now.position, then.position)
        if shift > STILL_DISTANCE:
            return True
        cosine = sum(a * b for a, b in zip(now.orientation, then.orientation, strict=True))
        cosine /= math.hypot(*now.orientation) * math.hypot(*then.orientation)
        return shift + 2 * math.acos(min(1, abs(cosine))) * self._die.radius > STILL_DISTANCE

    def _is_spent(self, mover: Mover) -> bool:
        """Whether a lone die on open floor lies flat, with too little energy left to go anywhere."""
        if mover.floor is None or len(self._awake) > 1:
            return False
        (_, _, z), _, velocity, spin = mover.state
        speed = math.hypot(*velocity) + math.hypot(*spin) * self._die.radius
        raised = z - mover.floor.part.top.height - self._die.depths.min()
        return bool(
            raised > -3 * _SEATED and max(raised + _SEATED, 0) + speed**2 / (2 * GRAVITY) < _SPENT_HEIGHT
        )

    def _has_been_still(self, mover: Mover) -> bool:
        waited = self.time - mover.anchored_at
        if not STILL_TIME_FLAT <= waited < STILL_TIME_TILTED:
            return waited >= STILL_TIME_TILTED
        return not read_faces(self._die, np.array([mover.state.orientation]))[1][0]

    def _sample(self, mover: Mover, time: float, state: State) -> None:
        if self._record and time > mover.samples[-1][0]:
            mover.samples.append((time, state))


def stir(dice: list[Mover], gone: State, die: Die, time: float) -> None:
    """Any resting die that may have leant on the one now gone must prove again that it is still."""
    for mover in dice:
        if mover.at_rest and math.dist(mover.state.position, gone.position) < 2 * die.radius:
            mover.at_rest, mover.anchored_at = False, time
