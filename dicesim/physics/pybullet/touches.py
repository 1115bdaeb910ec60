"""Telling from a die's contacts what it has met."""

import numpy as np
import shapely

from dicesim.board import Board, Part
from dicesim.board.solids import Solid, regions_of
from dicesim.core.rotations import matrices
from dicesim.core.units import MM
from dicesim.physics.constants import SET_DOWN
from dicesim.physics.pybullet.client import Contact, State, Vector
from dicesim.physics.pybullet.moving_die import MovingDie
from dicesim.physics.things import Things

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
