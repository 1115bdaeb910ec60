"""One die during one toss: what it has met, and when it has come to rest."""

import math
from dataclasses import dataclass, field

import numpy as np
import shapely

from dicesim.core.arrays import Status
from dicesim.core.rotations import matrices
from dicesim.core.units import GRAVITY, MM
from dicesim.model import Board, Part
from dicesim.model.dice import Die, read_faces
from dicesim.model.solids import Solid, regions_of
from dicesim.physics.constants import (
    SET_DOWN,
    STILL_DISTANCE,
    STILL_TIME_FLAT,
    STILL_TIME_TILTED,
    STRUCK_SPEED,
)
from dicesim.physics.pybullet.client import SEATED, STILL, Contact, State, Vector
from dicesim.physics.world import Things

# Energy, as the height to which it could lift the die.
_SPENT_HEIGHT = 0.005 * MM


@dataclass(eq=False)
class MovingDie:
    die: Die
    kind: int
    weight: float  # as a share of that of the heaviest die in the toss
    state: State
    status: Status
    is_thrown: bool
    at_rest: bool
    is_watched: bool  # after every step, since it has yet to touch a launch zone or a part
    met: list[int] = field(default_factory=list)
    body: int | None = None  # None while it is out of the engine
    floor: Solid | None = None  # the level solid that its centre is well over
    grounded: bool = False  # known to be touching something
    has_flown: bool = False  # on from where the engine has it
    short_hops: int = 0  # in a row
    samples: list[tuple[float, State]] = field(init=False)
    anchor: State = field(init=False)  # where it has been, within STILL_DISTANCE...
    anchored_at: float = 0.0  # ...since this time

    def __post_init__(self) -> None:
        self.anchor, self.samples = self.state, [(0.0, self.state)]

    @property
    def start(self) -> State:
        return self.samples[0][1]

    @property
    def has_moved(self) -> bool:
        return self.is_thrown or self.state[:2] != self.start[:2]

    def is_struck(self) -> bool:
        return math.hypot(*self.state.velocity) > STRUCK_SPEED

    def has_strayed(self) -> bool:
        return self._is_away_from(self.anchor)

    def slow_spin(self, loss: float) -> None:
        """Take up to `loss` rad/s from its spin."""
        spin = self.state.spin
        share = 1 - loss / max(math.hypot(*spin), loss)
        self.state = self.state._replace(spin=[share * each for each in spin])

    def lift(self, distance: float, way_out: Vector, earlier: State) -> None:
        """It pays for any energy that it gains over what it had `earlier`, or a coin would roll for ever."""
        position = [each + distance * way for each, way in zip(self.state.position, way_out, strict=True)]
        energy = kinetic_energy(self.die, self.state)
        gained = energy - kinetic_energy(self.die, earlier) + GRAVITY * (position[2] - earlier.position[2])
        cost = max(min(gained, GRAVITY * distance * way_out[2]), 0.0)
        share = math.sqrt(1 - cost / energy) if energy > cost else 0.0
        self.state = slowed(self.state._replace(position=position), share)

    def set_moving(self, time: float) -> None:
        self.anchor, self.anchored_at = self.state, time
        self.at_rest, self.status = False, Status.SETTLED

    def note_stillness(self, time: float, alone: bool) -> None:
        """The die has not strayed. Decide whether it has been so for long enough."""
        waited = time - self.anchored_at
        if not self.at_rest:
            orientation = self.state.orientation
            flat = waited >= STILL_TIME_FLAT and not read_faces(self.die, np.array([orientation]))[1][0]
            self.at_rest = flat or waited >= STILL_TIME_TILTED or (alone and self._is_spent())
        elif waited > STILL_TIME_TILTED:
            # Dice in a pile creep. If that added up, they would take turns at moving for ever.
            self.anchor, self.anchored_at = self.state, time

    def stop(self) -> None:
        """A die that was only disturbed goes back to exactly where it lay."""
        position, orientation, _, _ = self.state if self._is_away_from(self.start) else self.start
        self.state = State(position, orientation, STILL, STILL)

    def _is_away_from(self, then: State) -> bool:
        now = self.state
        shift = math.dist(now.position, then.position)
        if shift > STILL_DISTANCE:
            return True
        cosine = sum(a * b for a, b in zip(now.orientation, then.orientation, strict=True))
        cosine /= math.hypot(*now.orientation) * math.hypot(*then.orientation)
        return shift + 2 * math.acos(min(1, abs(cosine))) * self.die.radius > STILL_DISTANCE

    def _is_spent(self) -> bool:
        """Whether it lies flat on its floor, with too little energy left to go anywhere."""
        if self.floor is None:
            return False
        (_, _, z), _, velocity, spin = self.state
        speed = math.hypot(*velocity) + math.hypot(*spin) * self.die.radius
        raised = z - (self.floor.part.top.height + self.die.inradius)
        return raised > -2 * SEATED and max(raised, 0) + speed**2 / (2 * GRAVITY) < _SPENT_HEIGHT


def kinetic_energy(die: Die, state: State) -> float:
    """For each kilogram."""
    is_even = min(die.inertia) == max(die.inertia)
    spin = state.spin if is_even else np.sum(matrices(np.array(state.orientation)).T * state.spin, axis=1)
    turning = sum(moment * each * each for moment, each in zip(die.inertia, spin, strict=True))
    return float(math.hypot(*state.velocity) ** 2 + turning / die.mass) / 2


def slowed(state: State, share: float) -> State:
    return state._replace(velocity=[share * v for v in state.velocity], spin=[share * w for w in state.spin])


def wake_neighbours(dice: list[MovingDie], gone: MovingDie, time: float) -> None:
    """Any resting die that may have leant on the one now gone must prove again that it is still."""
    for moving_die in dice:
        is_near = (
            math.dist(moving_die.state.position, gone.anchor.position)
            < moving_die.die.radius + gone.die.radius
        )
        if moving_die.at_rest and is_near:
            moving_die.at_rest, moving_die.anchored_at = False, time


# --- Telling from a die's contacts what it has met.

# Of the grid on which the table's regions are looked up.
_CELL = 8 * MM


class TouchDetector:
    """For one board."""

    def __init__(self, board: Board, things: Things) -> None:
        regions = regions_of(board)
        self._things, self._regions = things, [things.numbers[region.thing] for region in regions]
        self._outlines = shapely.STRtree([region.outline for region in regions])
        self._reach = 2 * max(die.radius for die in board.dice) + _CELL
        self._cells: dict[tuple[int, int], set[int]] = {}  # the regions within that reach of each
        groups = (*((zone,) for zone in board.launch_zones), board.parts)
        self._boxes = [_box(parts) for parts in groups if parts]

    def could_touch(self, position: Vector, reach: float) -> bool:
        """Whether a launch zone or the board may be within `reach`."""
        x, y, z = position
        return any(
            left - reach <= x <= right + reach and near - reach <= y <= far + reach and z <= top + reach
            for left, near, right, far, top in self._boxes
        )

    def has_met(self, moving_die: MovingDie, solid: Solid) -> bool:
        """Whether touching it could add nothing."""
        thing = self._things.numbers[solid.thing]
        return thing in moving_die.met and not (self._regions and thing == self._things.table)

    def note(self, moving_die: MovingDie, contacts: list[Contact], state: State | None = None) -> None:
        """Add to what it has met. The contacts are of one instant.

        Bullet knows only one corner of a sliding face at a time. With the die's `state`, they all count.
        """
        things = self._things
        met, feet = set(), []
        for solid, kind, point, _ in contacts:
            thing = things.numbers[solid.thing] if solid else things.kinds[kind]
            if solid and thing == things.table and self._regions:
                feet.append(point[:2])
            else:
                met.add(thing)
        if feet:
            met.update(self._regions_under(moving_die, feet, state))
        if new := met.difference(moving_die.met):
            moving_die.met += sorted(new)
            moving_die.is_watched &= not things.first_touch(new)

    def _regions_under(self, moving_die: MovingDie, feet: list[Vector], state: State | None) -> set[int]:
        """At its contacts with the table, or along the edge or the face between them."""
        cell = round(feet[0][0] / _CELL), round(feet[0][1] / _CELL)
        if (nearby := self._cells.get(cell)) is None:
            found = self._outlines.query(shapely.points(np.array(cell) * _CELL), "dwithin", self._reach)
            nearby = self._cells[cell] = {self._regions[index] for index in found}
        if len(nearby) == 1 or nearby.issubset(moving_die.met):
            return nearby
        if state:
            corners = moving_die.die.core @ matrices(np.array(state.orientation)).T + state.position
            feet = feet + corners[corners[:, 2] - moving_die.die.edge_radius <= SET_DOWN, :2].tolist()
        found = self._outlines.query(shapely.multipoints(feet).convex_hull, "intersects")
        return {self._regions[index] for index in found}


def _box(parts: tuple[Part, ...]) -> tuple[float, float, float, float, float]:
    """The left, near, right, far and top bounds of some parts."""
    left, near, right, far = shapely.total_bounds([part.outline for part in parts]).tolist()
    return left, near, right, far, max(part.highest for part in parts)
