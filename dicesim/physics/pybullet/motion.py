"""Running dice until they rest: by hops where flight is free, and by stretches of steps everywhere else.

A resting die costs the engine more than a moving one, so it is kept out of the engine until a moving die
comes near. That also means that a die which nothing hits stays exactly where it was.
"""

import math
from typing import NamedTuple

from dicesim.board.solids import Solid
from dicesim.core.arrays import Status, Touch
from dicesim.core.units import MM
from dicesim.dice import Die
from dicesim.physics.constants import FOOTING, SAMPLE_TIME, TOP_SPIN, TOP_TIME
from dicesim.physics.pybullet.client import SEATED, Client, State
from dicesim.physics.pybullet.flight import Hop, flown, next_hop
from dicesim.physics.pybullet.floors import Floors
from dicesim.physics.pybullet.moving_die import Mover, stir
from dicesim.physics.pybullet.step_size import Pace, Pacer
from dicesim.physics.pybullet.touches import Referee

# With less room than these, a hop is not worth working out: among dice, and over open floor.
_LEAST_ROOM, _OPEN_ROOM = 1 * MM, 4 * MM
# Ever shorter hops would never end, so after a few of them steps take over.
_SHORT_HOP, _SHORT_HOPS = 0.001, 3


class Rig(NamedTuple):
    """All that one board's tosses share."""

    die: Die
    client: Client
    floors: Floors
    pacer: Pacer
    referee: Referee


class Motion:
    """One toss, from release until every die is at rest or gone."""

    def __init__(self, rig: Rig, dice: list[Mover], record: bool) -> None:
        self._die, self._client, self._floors, self._pacer, self._referee = rig
        self._dice = [mover for mover in dice if mover.status != Status.OFF_TABLE]
        self._record = record
        self._awake: dict[int, Mover] = {}
        self.time = 0.0

    def run(self, at_least: float, at_most: float) -> None:
        """For the first `at_least` seconds no die is taken to be at rest."""
        self._client.clear()
        for mover in self._dice:
            mover.at_rest &= not at_least
        while (moving := [mover for mover in self._dice if not mover.at_rest]) and self.time < at_most:
            if not (len(moving) == 1 and self._hop(moving[0], at_most - self.time)):
                pace = self._pacer.pace([mover.state for mover in moving], self.time)
                if len(self._dice) > 1 or not self._awake:
                    self._wake_only(self._near(moving, pace.travel))
                self._step(pace)
                self._observe(pace, may_rest=self.time >= at_least)
        for mover in moving:
            mover.status = Status.TIMED_OUT
            self._sample(mover, self.time, mover.state)
        self._wake_only(moving)

    def _near(self, moving: list[Mover], travel: float) -> list[Mover]:
        """The moving dice, and all that they could reach in the next stretch, directly or through others."""
        reach = 2 * self._die.radius + travel
        near, far = list(moving), [mover for mover in self._dice if mover.at_rest]
        for mover in near:  # the list grows as it is walked
            for other in far[:]:
                if math.dist(mover.state.position, other.state.position) < reach:
                    far.remove(other)
                    near.append(other)
        return near

    def _wake_only(self, needed: list[Mover]) -> None:
        for body, mover in list(self._awake.items()):
            if mover not in needed:
                mover.stop()
                self._take_out(body)
        for mover in needed:
            if mover.body is None:
                mover.body = self._client.add_die(mover.state)
                self._awake[mover.body] = mover

    def _take_out(self, body: int) -> None:
        mover = self._awake.pop(body)
        mover.body = None
        self._client.remove_die(body)
        self._sample(mover, self.time, mover.state)

    def _next_hop(self, mover: Mover, at_most: float) -> tuple[Hop, Solid | None] | None:
        """How far the one moving die can fly unwatched, and the open floor that it may land on."""
        (x, y, z), _, (vx, vy, _), _ = mover.state
        floor, clearance = self._floors.under(x, y)
        if floor and clearance > self._die.radius + _OPEN_ROOM:
            height = floor.part.top.height
        else:  # near a rim, it can fly only while it is above everything
            floor, (height, clearance) = None, self._floors.ceiling(x, y)
            if z - height < self._die.inradius:
                return None
        for other in self._dice:
            if other is not mover:
                clearance = min(clearance, math.dist((x, y), other.state.position[:2]) - self._die.radius)
        if (room := clearance - self._die.radius) < _LEAST_ROOM:
            return None
        at_most = min(at_most, room / (math.hypot(vx, vy) or 1e-9))
        hop = next_hop(self._die, mover.state, height, at_most, from_above=floor is None)
        if hop is None or floor:
            return hop and (hop, floor)
        return (Hop(hop.seconds, lands=False), None) if hop.seconds > _SHORT_HOP else None

    def _hop(self, mover: Mover, at_most: float) -> bool:
        """Fly the one moving die toward its next bounce, if it is in the air with nothing near."""
        if mover.grounded or not self._pacer.flies or not (found := self._next_hop(mover, at_most)):
            return False
        (hop, floor), start, client = found, mover.state, self._client
        if mover.body is None or len(self._awake) > 1:
            self._wake_only([mover])
        [body] = self._awake
        for sample in range(math.ceil(hop.seconds / SAMPLE_TIME) if self._record else 0):
            self._sample(mover, self.time + sample * SAMPLE_TIME, flown(start, sample * SAMPLE_TIME))
        mover.state, mover.has_flown = flown(start, hop.seconds), not hop.lands
        if hop.lands:
            client.set_floor(body, floor)
            client.place(body, mover.state)
            client.strike()
            mover.state = client.state(body)
            self._watch(body)
        self.time += hop.seconds
        mover.set_moving(self.time)
        mover.short_hops = mover.short_hops + 1 if hop.seconds < _SHORT_HOP else 0
        mover.grounded = mover.short_hops >= _SHORT_HOPS
        return True

    def _step(self, pace: Pace) -> None:
        """Take one stretch. However it is divided for watching or recording, the steps are the same."""
        client, awake, watched = self._client, self._awake, []
        for body, mover in awake.items():
            floor, clearance = self._floors.under(*mover.state.position[:2])
            mover.floor = floor if clearance > FOOTING + pace.travel else None
            client.set_floor(body, floor if clearance > self._die.radius + pace.travel else None)
            if mover.has_flown:
                client.place(body, mover.state)
                mover.has_flown = False
            self._sample(mover, self.time, mover.state)
            if mover.first_touch == Touch.NEITHER and self._referee.could_touch(
                mover.state.position, pace.travel
            ):
                watched.append(body)
        per_sample = pace.steps
        while self._record and per_sample > 1 and per_sample * pace.step > SAMPLE_TIME:
            per_sample //= 2
        # A touch can last a single step, so a die that may foul is looked at after each.
        per_call = 1 if watched else per_sample
        client.set_steps(pace.step, per_call, pace.push_out, pace.iterations)
        for done in range(per_call, pace.steps + 1, per_call):
            client.advance()
            for body in watched:
                self._watch(body)
            if done < pace.steps and done % per_sample == 0:
                for body, mover in awake.items():
                    self._sample(mover, self.time + done * pace.step, client.state(body))
        self.time += pace.steps * pace.step

    def _watch(self, body: int) -> None:
        mover = self._awake[body]
        if mover.first_touch == Touch.NEITHER and (contacts := self._client.contacts(body)):
            mover.first_touch = self._referee.judge(contacts)

    def _observe(self, pace: Pace, may_rest: bool) -> None:
        if pace.is_brisk:
            self._client.find_overlaps()
        for body, mover in list(self._awake.items()):
            mover.state = self._client.state(body)
            mover.grounded = self._lift(body, mover) if pace.is_brisk else True
            if self.time > TOP_TIME and abs(mover.state.spin[2]) > TOP_SPIN:
                self._client.brake_spin(body)
            if mover.state.position[2] < -2 * self._die.radius:
                mover.status = Status.OFF_TABLE
                self._dice.remove(mover)
                self._take_out(body)
            elif mover.has_strayed():
                if mover.at_rest:
                    stir(self._dice, mover.anchor, self.time)
                mover.set_moving(self.time)
            elif may_rest:
                mover.note_stillness(self.time, alone=len(self._awake) == 1)

    def _lift(self, body: int, mover: Mover) -> bool:
        """Move a die out of what it has sunk into, without giving it any speed. Says if it touches at all."""
        depth, (dx, dy, dz) = self._client.deepest_overlap(body)
        if depth > SEATED:
            (x, y, z), lift = mover.state.position, depth - SEATED
            mover.state = State((x + lift * dx, y + lift * dy, z + lift * dz), *mover.state[1:])
            self._client.place(body, mover.state)
        return depth > 0

    def _sample(self, mover: Mover, time: float, state: State) -> None:
        if self._record and time > mover.samples[-1][0]:
            mover.samples.append((time, state))
