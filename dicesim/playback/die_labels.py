"""The label and the badge of a die that has stopped: what it scores, or why it does not."""

import shapely

from dicesim.board import Board
from dicesim.board.zones import Zone, zones_of
from dicesim.core import rotations
from dicesim.core.arrays import Track
from dicesim.playback.frame import Badge, Label, LitZones
from dicesim.scoring.contacts import TOUCH_TOLERANCE
from dicesim.scoring.scores import RestingDie, points_for


def label_for(board: Board, index: int, rest: RestingDie, track: Track) -> Label:
    text, notes = rest.points_text(), []
    if rest.status == "off_table":
        notes.append("off the table")
    elif not rest.foul and (zone := _near_miss(board, rest, track)):
        if rest.zone:
            notes.append(f"touching only: {zone.key.scoring}")
        else:
            text = "touching only"
    if rest.is_trapped:
        notes.append("trap")
    notes += rest.oddities()
    return Label(index, text, ", ".join(notes))


def badge_for(index: int, rest: RestingDie) -> Badge:
    """A die that scores nothing has a word for why, as "1 0" would be read as ten."""
    why_not = "foul" if rest.foul else "trap" if rest.is_trapped else "" if rest.zone else "miss"
    return Badge(index, str(rest.value), why_not or f"{rest.points:+}")


def lit_by(rest: RestingDie) -> LitZones:
    return (rest.zone_key,) if rest.zone and not rest.foul else ()


def _near_miss(board: Board, rest: RestingDie, track: Track) -> Zone | None:
    """The best zone that the die touches or overhangs, seen from above, if that is better than its own."""

    def points_on(zone: Zone) -> int:
        return points_for(rest.value, zone.multiplier, False, zone.bonus)

    corners = board.die.core @ rotations.matrices(track.orientation[-1]).T + track.position[-1]
    silhouette = shapely.multipoints(corners[:, :2]).convex_hull
    reach = board.die.edge_radius + TOUCH_TOLERANCE
    better = (zone for zone in zones_of(board) if not rest.zone or points_on(zone) > rest.points)
    return max(
        (zone for zone in better if zone.outline.dwithin(silhouette, reach)), key=points_on, default=None
    )
