"""A world in PyBullet. It runs dice until they rest: by hops where flight is free, and elsewhere by steps.

A resting die costs the engine more than a moving one, so it is kept out of the engine until a moving die
comes near. That also means that a die which nothing hits stays exactly where it was.

Contacts are looked at on each impact and after each stretch, so a very light graze can go unnoticed.
"""

import itertools
import math
import threading

import numpy as np

from dicesim.core.arrays import Floats, Ints, Launches, Status, Touch
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.solids import Solid
from dicesim.physics.constants import (
    BOUNCE_THRESHOLD,
    BRAKE_RATE,
    FOOTING,
    MOST_EXACT_DICE,
    MOST_IMPACTS,
    SAMPLE_TIME,
    TIME_LIMIT,
    TOP_SPIN,
    TOP_TIME,
    WEDGE_COSINE,
    Accuracy,
)
from dicesim.physics.pybullet.client import SEATED, Client, State
from dicesim.physics.pybullet.moving_die import MovingDie, TouchDetector, wake_neighbours
from dicesim.physics.pybullet.steps import (
    Hop,
    States,
    StepPlan,
    StepSizer,
    arrivals,
    flown,
    next_hop,
    strike,
    take_steps,
)
from dicesim.physics.pybullet.terrain import Floors
from dicesim.physics.world import DieStates, TossResult, World

# Threads share worlds, and all worlds share some of PyBullet's settings. PyBullet holds Python's own lock as
# it works, so taking turns costs nothing.
_ONE_AT_A_TIME = threading.Lock()

# With less room than these, a hop is not worth working out: among dice, and over open floor.
_LEAST_ROOM, _OPEN_ROOM = 1 * MM, 4 * MM
# Ever shorter hops would never end, so after a few of them steps take over.
_SHORT_HOP, _SHORT_HOPS = 0.001, 3
# Shallower edges are lost in the depth at which contacts rest. Such a die rolls on, so it too must be braked.
_SHALLOW_EDGE = math.radians(30)


class PyBulletWorld(World):
    """Each holds 50 MB. Threads take turns, a toss at a time."""

    def __init__(self, board: Board, accuracy: Accuracy) -> None:
        super().__init__(board)
        with _ONE_AT_A_TIME:
            self.client = Client(board)
        self.floors, self.accuracy = Floors(self.client.solids), accuracy
        self.touch_detector = TouchDetector(board, self.things)

    def simulate(
        self,
        dice: DieStates,
        counts: Ints,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        self._checked(dice.kind)
        every, seconds = [], 0.0
        for start, end in itertools.pairwise([0, *np.cumsum(counts).tolist()]):
            every += (together := self._moving_dice(dice, slice(start, end)))
            motion = _Motion(self, together, record)
            with _ONE_AT_A_TIME:
                motion.run(at_least, at_most)
            seconds = max(seconds, motion.time)
        rests = self._rests(
            dice,
            np.array([each.state.position for each in every]).reshape(-1, 3),
            np.array([each.state.orientation for each in every]).reshape(-1, 4),
            np.array([each.status for each in every], dtype=np.int64),
            np.flatnonzero([each.has_moved for each in every]),
            (tuple(each.met) for each in every if each.has_moved),
        )
        return TossResult(rests, seconds, tuple(map(_samples, every)) if record else ())

    def _overlaps(self, position: Floats, orientation: Floats, kind: Ints) -> Floats:
        depths = []
        for die in zip(position.tolist(), orientation.tolist(), kind.tolist(), strict=True):
            with _ONE_AT_A_TIME:
                depths.append(self.client.overlap_at(*die))
        return np.array(depths)

    def _moving_dice(self, dice: DieStates, rows: slice) -> list[MovingDie]:
        """Those of one toss."""
        motions = dice.position, dice.orientation, dice.velocity, dice.spin
        columns = *motions, dice.kind, dice.status, dice.is_thrown, dice.at_rest, dice.first_touch
        heaviest = max((self.board.dice[kind].mass for kind in dice.kind[rows]), default=0)
        found = []
        for *motion, kind, status, is_thrown, at_rest, touch in zip(
            *(each[rows].tolist() for each in columns), strict=True
        ):
            die, state, is_watched = self.board.dice[kind], State(*motion), touch == Touch.NEITHER
            found.append(
                MovingDie(
                    die, kind, die.mass / heaviest, state, Status(status), is_thrown, at_rest, is_watched
                )
            )
        return found


def _samples(moving_die: MovingDie) -> tuple[Floats, Launches]:
    times, states = zip(*moving_die.samples, strict=True)
    return np.array(times), Launches(*map(np.array, zip(*states, strict=True)))


def _adjoin(one: MovingDie, other: MovingDie) -> bool:
    """Whether they may have touched at the start."""
    return math.dist(one.start.position, other.start.position) < one.die.radius + other.die.radius


class _Motion:
    """One toss, from release until every die is at rest or gone."""

    def __init__(self, world: PyBulletWorld, dice: list[MovingDie], record: bool) -> None:
        kinds = {moving_die.kind: moving_die.die for moving_die in dice}
        self._client, self._floors, self._touch_detector = world.client, world.floors, world.touch_detector
        self._step_sizer = StepSizer(kinds, world.accuracy)
        self._dice = [moving_die for moving_die in dice if moving_die.status != Status.OFF_TABLE]
        self._record = record
        self._has_shallow_edges = {kind: die.edge_turns.min() < _SHALLOW_EDGE for kind, die in kinds.items()}
        self._impacts = 0  # in a row, with no time between them
        self._awake: dict[int, MovingDie] = {}
        self.time = 0.0

    def run(self, at_least: float, at_most: float) -> None:
        """For the first `at_least` seconds no die is taken to be at rest."""
        every = self._dice[:]
        for moving_die in every:
            moving_die.at_rest &= not at_least
        first = self._near([moving_die for moving_die in every if not moving_die.at_rest], 0.0)
        self._note_supports(first, first)
        self._release([moving_die for moving_die in self._dice if any(moving_die.state.velocity)])
        while (moving := [each for each in self._dice if not each.at_rest]) and self.time < at_most:
            if not (len(moving) == 1 and self._hop(moving[0], at_most - self.time)):
                plan = self._step_sizer.plan(moving)
                if len(self._dice) > 1 or not self._awake:
                    self._wake_only(self._near(moving, plan.travel))
                self._step(plan, may_rest=self.time >= at_least)
        for moving_die in moving:
            moving_die.status = Status.TIMED_OUT
            self._sample(moving_die, self.time, moving_die.state)
        self._wake_only(moving)
        if knocked := [each for each in every if each.has_moved and each not in first]:
            self._note_supports(knocked, [each for each in every if any(_adjoin(each, it) for it in knocked)])

    def _note_supports(self, dice: list[MovingDie], among: list[MovingDie]) -> None:
        """Before all else, each has met what it rested on at the start. This leaves the engine empty."""
        self._client.clear()
        bodies = {moving_die: self._client.add_die(moving_die.start, moving_die.kind) for moving_die in among}
        self._client.find_overlaps()
        for moving_die in dice:
            later, moving_die.met = moving_die.met, []
            self._touch_detector.note(moving_die, self._client.supports(bodies[moving_die]), moving_die.start)
            moving_die.met = list(dict.fromkeys(moving_die.met + later))
            # A die that is flicked where it lies may be gone before one that leant on it has begun to fall.
            moving_die.at_rest &= not self._client.is_against_die(bodies[moving_die])
        self._client.clear()

    def _release(self, thrown: list[MovingDie]) -> None:
        """A flick can drive a whole face into the floor, and Bullet misses corners that barely touch."""
        if thrown:
            self._wake_only(thrown)
            pressed = {
                body: state._replace(position=np.subtract(state.position, (0, 0, 2 * SEATED)).tolist())
                for body, state in self._states().items()
            }
            self._strike(pressed)

    def _near(self, some: list[MovingDie], travel: float) -> list[MovingDie]:
        """Some dice, and all that they could reach by that `travel`, directly or through others."""
        near, far = list(some), [moving_die for moving_die in self._dice if moving_die not in some]
        for moving_die in near:  # the list grows as it is walked
            for other in far[:]:
                reach = moving_die.die.radius + other.die.radius + travel
                if math.dist(moving_die.state.position, other.state.position) < reach:
                    far.remove(other)
                    near.append(other)
        return near

    def _wake_only(self, needed: list[MovingDie]) -> None:
        kept = set(needed)
        for body, moving_die in list(self._awake.items()):
            if moving_die not in kept:
                moving_die.stop()
                self._take_out(body)
        for moving_die in needed:
            if moving_die.body is None:
                moving_die.body = self._client.add_die(moving_die.state, moving_die.kind, moving_die.weight)
                self._awake[moving_die.body] = moving_die

    def _take_out(self, body: int) -> None:
        moving_die = self._awake.pop(body)
        moving_die.body = None
        self._client.remove_die(body)
        self._sample(moving_die, self.time, moving_die.state)

    def _next_hop(self, moving_die: MovingDie, at_most: float) -> tuple[Hop, Solid] | None:
        """How far the one moving die can fly unwatched, and the open floor that it may land on."""
        (x, y, _), _, (vx, vy, _), _ = moving_die.state
        floor, clearance = self._floors.under(x, y)
        if not floor or clearance <= moving_die.die.radius + _OPEN_ROOM:
            return None
        for other in self._dice:
            if other is not moving_die:
                clearance = min(clearance, math.dist((x, y), other.state.position[:2]) - other.die.radius)
        if (room := clearance - moving_die.die.radius) < _LEAST_ROOM:
            return None
        at_most = min(at_most, room / (math.hypot(vx, vy) or 1e-9))
        hop = next_hop(self._client.shapes[moving_die.kind], moving_die.state, floor.part.top.height, at_most)
        return hop and (hop, floor)

    def _hop(self, moving_die: MovingDie, at_most: float) -> bool:
        """Fly the one moving die toward its next bounce, if it is in the air with nothing near."""
        may_fly = self._step_sizer.flies[moving_die.kind] and not moving_die.grounded
        if not may_fly or not (found := self._next_hop(moving_die, at_most)):
            return False
        (hop, floor), start, client = found, moving_die.state, self._client
        if moving_die.body is None or len(self._awake) > 1:
            self._wake_only([moving_die])
        [body] = self._awake
        for sample in range(math.ceil(hop.seconds / SAMPLE_TIME) if self._record else 0):
            self._sample(moving_die, self.time + sample * SAMPLE_TIME, flown(start, sample * SAMPLE_TIME))
        moving_die.state, moving_die.has_flown = flown(start, hop.seconds), not hop.lands
        if hop.lands:
            client.set_floor(body, floor)
            self._strike(self._states())
        self.time += hop.seconds
        moving_die.set_moving(self.time)
        moving_die.short_hops = moving_die.short_hops + 1 if hop.seconds < _SHORT_HOP else 0
        moving_die.grounded = moving_die.short_hops >= _SHORT_HOPS
        return True

    def _step(self, plan: StepPlan, may_rest: bool) -> None:
        """Take one stretch, or as much of it as comes before an impact."""
        # In a crowd, impacts are left to Bullet, so only looking after every step would see them.
        client = self._client
        is_watched = is_crowd = len(self._awake) > MOST_EXACT_DICE
        for body, moving_die in self._awake.items():
            position = moving_die.state.position
            floor, clearance = self._floors.under(*position[:2])
            moving_die.floor = floor if clearance > FOOTING + plan.travel else None
            client.set_floor(body, floor if clearance > moving_die.die.radius + plan.travel else None)
            client.bring_meshes(body, position, moving_die.die.radius + plan.travel)
            if moving_die.has_flown:
                client.place(body, moving_die.state)
                moving_die.has_flown = False
            self._sample(moving_die, self.time, moving_die.state)
            if moving_die.is_watched and not is_watched:
                is_watched = self._touch_detector.could_touch(position, moving_die.die.radius + plan.travel)
        client.set_anchors(not plan.is_fast)
        # A touch can last a single step, so a die is looked at after each while the order matters most.
        # Later it is looked at after each impact and each stretch, which misses only the faintest graze.
        watch = self._watch if is_watched else None
        finds_impacts = self._impacts < MOST_IMPACTS and not is_crowd
        earlier = self._states()
        seconds, states, impacts = take_steps(client, earlier, plan, watch, finds_impacts)
        self.time += seconds
        self._impacts = self._impacts + 1 if impacts and seconds < plan.step else 0
        for body, state in states.items():
            self._awake[body].state, self._awake[body].grounded = state, True
        if impacts:
            # A blow reaches only the dice that touch, and to strike the others too would take long.
            bodies = {body for each in impacts for body in (each.body, each.other_body)}
            struck = self._near([each for each in self._dice if each.body in bodies], 0.0)
            self._strike({body: states[body] for body, each in self._awake.items() if each in struck})
        else:
            self._watch(is_posed=True)
            if plan.is_fast:
                self._lift(earlier)
        self._observe(seconds, may_rest)

    def _states(self) -> States:
        return {body: moving_die.state for body, moving_die in self._awake.items()}

    def _strike(self, states: States) -> None:
        """Give the dice the motion that they would have after an impact in `states`."""
        for body, state in strike(self._client, self._awake, states, self._watch).items():
            moving_die = self._awake[body]
            moving_die.state, moving_die.grounded = state._replace(position=moving_die.state.position), False
        for body, moving_die in self._awake.items():
            self._client.place(body, moving_die.state)

    def _lift(self, earlier: States) -> None:
        """Move dice out of what they have sunk into, with no push. An impact is left for the next stretch."""
        self._client.find_overlaps()
        is_impact = bool(arrivals(self._client, self._states(), BOUNCE_THRESHOLD))
        for body, moving_die in self._awake.items():
            depth, way_out = self._client.deepest_overlap(body)
            moving_die.grounded = depth > 0
            if depth > SEATED and not is_impact:
                moving_die.lift(depth - SEATED, way_out, earlier[body])
                self._client.place(body, moving_die.state)

    def _watch(self, is_posed: bool = False) -> None:
        """Note what the last step touched. `is_posed` says that each die's state is up to date."""
        detector = self._touch_detector
        for body, moving_die in self._awake.items():
            if not ((floor := self._client.only_floor(body)) and detector.has_met(moving_die, floor)):
                detector.note(moving_die, self._client.contacts(body), moving_die.state if is_posed else None)

    def _observe(self, seconds: float, may_rest: bool) -> None:
        for body, moving_die in list(self._awake.items()):
            if self.time > TOP_TIME and abs(moving_die.state.spin[2]) > TOP_SPIN:
                self._client.brake_spin(body)
            is_stuck = self.time > TOP_TIME and self._is_wedged(body)
            if is_stuck or (self.time > TOP_TIME and self._may_rock(body)):
                moving_die.slow_spin(BRAKE_RATE * (self.time - TOP_TIME) * seconds)
                self._client.place(body, moving_die.state)
            if moving_die.state.position[2] < -2 * moving_die.die.radius:
                moving_die.status = Status.OFF_TABLE
                self._dice.remove(moving_die)
                self._take_out(body)
            elif moving_die.is_struck() or (moving_die.has_strayed() and not is_stuck):
                if moving_die.at_rest:
                    wake_neighbours(self._dice, moving_die, self.time)
                moving_die.set_moving(self.time)
            elif may_rest:
                moving_die.note_stillness(self.time, alone=len(self._awake) == 1)

    def _may_rock(self, body: int) -> bool:
        """For ever: on shallow edges, or cradled by other dice."""
        return self._has_shallow_edges[self._awake[body].kind] or self._client.is_against_die(body)

    def _is_wedged(self, body: int) -> bool:
        normals = [contact.normal for contact in self._client.contacts(body) if contact.solid]
        return any(np.dot(*pair) < WEDGE_COSINE for pair in itertools.combinations(normals, 2))

    def _sample(self, moving_die: MovingDie, time: float, state: State) -> None:
        if self._record and time > moving_die.samples[-1][0]:
            moving_die.samples.append((time, state))
