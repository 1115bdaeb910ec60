"""Whether a die first touches the launch zone or the board, which decides fouls."""

import numpy as np
import shapely

from dicesim.board import Board, Part
from dicesim.board.outlines import prepared_copies
from dicesim.board.solids import mats_of
from dicesim.core.arrays import Touch
from dicesim.core.rotations import matrices
from dicesim.physics.constants import SET_DOWN
from dicesim.physics.pybullet.client import Contact, State, Vector


class FirstTouchDetector:
    """Judges first touches on one board."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._mats, self._zone = prepared_copies([mats_of(board), board.launch_zone.outline])
        self._boxes = [_box(parts) for parts in ((board.launch_zone,), board.parts) if parts]

    def at_release(self, state: State) -> Touch:
        """A die that starts out resting on the launch zone has touched it."""
        die, zone = self._board.die, self._board.launch_zone
        if state.position[2] > zone.top.height + die.radius + SET_DOWN:
            return Touch.NEITHER
        corners = die.core @ matrices(np.array(state.orientation)).T + state.position
        feet = corners[np.abs(corners[:, 2] - die.edge_radius - zone.top.height) <= SET_DOWN]
        return Touch.LAUNCH_ZONE if shapely.intersects_xy(self._zone, feet[:, :2]).any() else Touch.NEITHER

    def could_touch(self, position: Vector, travel: float) -> bool:
        """Whether a die could reach the launch zone or the board by moving `travel`."""
        (x, y, z), reach = position, self._board.die.radius + travel
        return any(
            left - reach <= x <= right + reach and near - reach <= y <= far + reach and z <= top + reach
            for left, near, right, far, top in self._boxes
        )

    def first_touch(self, contacts: list[Contact]) -> Touch:
        """What one step's contacts touch. A die that meets both at once has the benefit of the doubt."""
        touched = {contact.solid.touch for contact in contacts if contact.solid}
        if Touch.LAUNCH_ZONE in touched:
            return Touch.LAUNCH_ZONE
        if Touch.BOARD in touched:
            return Touch.BOARD
        if touched and not self._mats.is_empty:
            footprint = shapely.multipoints([contact.point[:2] for contact in contacts if contact.solid])
            if self._mats.intersects(footprint.convex_hull):
                return Touch.BOARD
        return Touch.NEITHER


def _box(parts: tuple[Part, ...]) -> tuple[float, float, float, float, float]:
    """The left, near, right, far and top bounds of some parts."""
    left, near, right, far = shapely.total_bounds([part.outline for part in parts]).tolist()
    return left, near, right, far, max(part.highest for part in parts)
