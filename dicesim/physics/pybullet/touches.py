"""Telling from a die's contacts what it has met."""

import numpy as np
import shapely

from dicesim.board import Board, Part
from dicesim.board.solids import regions_of
from dicesim.core.rotations import matrices
from dicesim.dice import Die
from dicesim.physics.constants import SET_DOWN
from dicesim.physics.pybullet.client import Contact, State, Vector
from dicesim.physics.pybullet.moving_die import MovingDie
from dicesim.physics.pybullet.terrain import Floors
from dicesim.physics.things import Things


class TouchDetector:
    """For one board."""

    def __init__(self, board: Board, things: Things) -> None:
        self._things, self._regions = things, regions_of(board)
        self._outlines = shapely.STRtree([region.outline for region in self._regions])
        self._floors = Floors(self._regions)
        groups = (*((zone,) for zone in board.launch_zones), board.parts)
        self._boxes = [_box(parts) for parts in groups if parts]

    def could_touch(self, position: Vector, reach: float) -> bool:
        """Whether a launch zone or the board may be within `reach`."""
        x, y, z = position
        return any(
            left - reach <= x <= right + reach and near - reach <= y <= far + reach and z <= top + reach
            for left, near, right, far, top in self._boxes
        )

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
            met.update(self._regions_under(moving_die.die, feet, state))
        if new := met.difference(moving_die.met):
            moving_die.met += sorted(new)
            moving_die.is_watched &= not things.first_touch(new)

    def _regions_under(self, die: Die, feet: list[Vector], state: State | None) -> list[int]:
        """At its contacts with the table, or along the edge or the face between them."""
        region, clearance = self._floors.under(*feet[0])
        if region and clearance > 2 * die.radius:
            return [self._things.numbers[region.thing]]
        if state:
            corners = die.core @ matrices(np.array(state.orientation)).T + state.position
            feet = feet + corners[corners[:, 2] - die.edge_radius <= SET_DOWN, :2].tolist()
        found = self._outlines.query(shapely.multipoints(feet).convex_hull, "intersects")
        return [self._things.numbers[self._regions[index].thing] for index in found]


def _box(parts: tuple[Part, ...]) -> tuple[float, float, float, float, float]:
    """The left, near, right, far and top bounds of some parts."""
    left, near, right, far = shapely.total_bounds([part.outline for part in parts]).tolist()
    return left, near, right, far, max(part.highest for part in parts)
