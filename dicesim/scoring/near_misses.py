"""Why a die that looks to be on a zone is not."""

import shapely

from dicesim.board import Board
from dicesim.board.zones import Zone, zones_of
from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.scoring.contacts import TOUCH_TOLERANCE


def near_miss(board: Board, position: Floats, orientation: Floats, multiplier: int) -> Zone | None:
    """The best zone above `multiplier` that one die touches or overhangs, as seen from above."""
    corners = board.die.core @ rotations.matrices(orientation).T + position
    silhouette = shapely.multipoints(corners[:, :2]).convex_hull
    reach = board.die.edge_radius + TOUCH_TOLERANCE
    near = [z for z in zones_of(board) if z.multiplier > multiplier and z.outline.dwithin(silhouette, reach)]
    return max(near, key=lambda zone: zone.multiplier, default=None)
