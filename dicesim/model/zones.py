"""A zone is the part of a scoring part's top that nothing lies on, or the whole of a scoring mesh."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core.arguments import checked
from dicesim.core.errors import InputError
from dicesim.model.board import Board
from dicesim.model.dice import Die
from dicesim.model.meshes import Mesh, relief_of
from dicesim.model.outlines import tidy
from dicesim.model.parts import SAME_LEVEL, Outline, Part, Top, scoring_text


class ZoneKey(NamedTuple):
    """What tells zones apart in results. Surfaces with the same key count as one zone."""

    name: str
    multiplier: int
    bonus: int = 0

    @property
    def scoring(self) -> str:
        return scoring_text(self.multiplier, self.bonus)

    @property
    def is_trap(self) -> bool:
        return self.multiplier == self.bonus == 0

    def mean_points(self, die: Die) -> float:
        """Over the die's faces, each taken once."""
        return sum(die.values) * self.multiplier / len(die.values) + self.bonus

    def scores_on_average(self, die: Die) -> bool:
        return self.mean_points(die) > 0


@dataclass(frozen=True)
class Zone:
    """One scoring surface. Several may share a name."""

    name: str
    multiplier: int
    top: Top
    outline: Outline
    part: int  # an index into the board's parts, since equal boards share their zones but not their colours
    bonus: int = 0
    mesh: Mesh | None = None

    @property
    def is_level(self) -> bool:
        return self.top.is_level and not self.mesh

    @property
    def height(self) -> float:
        """Of its highest point."""
        return self.top.height if self.top.is_level else self.top.highest_in(self.outline)

    @property
    def key(self) -> ZoneKey:
        return ZoneKey(self.name, self.multiplier, self.bonus)


@lru_cache(maxsize=16)
def zones_of(board: Board) -> tuple[Zone, ...]:
    """In the order of the board's parts. A part that is wholly hidden has none."""
    covers = [*board.parts, *board.launch_zones]
    # Print without a multiplier is decoration, and covers nothing.
    decoration = {index for index, part in enumerate(board.parts) if part.printed and part.multiplier is None}
    nearby = shapely.STRtree([part.outline for part in covers])

    zones = []
    for index, part in enumerate(covers):
        if part.multiplier is None:
            continue
        others = sorted(set(nearby.query(part.outline).tolist()) - decoration - {index})
        hidden = [_hidden_by(covers[other], part, later=other > index) for other in others]
        visible = tidy(part.outline - shapely.union_all(hidden)) if any(hidden) else part.outline
        if not visible.is_empty:
            zones.append(Zone(part.zone, part.multiplier, part.top, visible, index, part.bonus, part.mesh))
    return tuple(zones)


def scoring_zones(board: Board) -> list[Zone]:
    """Those worth aiming at, as a die gains there on average. A game, or a search for an aim, needs one."""
    zones = [zone for zone in zones_of(board) if zone.key.scores_on_average(board.die)]
    if not zones:
        raise InputError(f"the board {board.name} has no zone that scores. {how_to_score(board)}")
    return zones


@checked
def most_points(board: Board) -> int:
    """The most that one die can score on it."""
    values, zones = (min(board.die.values), max(board.die.values)), zones_of(board)
    return max((value * zone.multiplier + zone.bonus for zone in zones for value in values), default=0)


def how_to_score(board: Board) -> str:
    """Advice for a board that has no zone that scores."""
    if all(zone.key.is_trap for zone in zones_of(board)):
        return "Give a visible part a multiplier."
    return "Give a visible part a multiplier or a bonus with which the die's average face scores over 0."


def _hidden_by(cover: Part, part: Part, later: bool) -> Outline | None:
    """Where `cover` lies on the top of `part`, or goes through it."""
    if cover.mesh or part.mesh:
        return None
    if cover.printed and part.top.is_level_at(cover.top.height):
        return cover.outline if later or not part.printed else None
    return None if cover.printed and not part.is_level else outline_on(cover, part)


def outline_over(cover: Part, part: Part) -> Outline:
    """Where the top of `cover` is higher than the plane of the top of `part`. Either may slope."""
    return outline_above(replace(cover, top=Top(*np.subtract(cover.top, part.top).tolist())), 0)


def outline_on(cover: Part, part: Part) -> Outline:
    """The same, less where there is a gap between them."""
    over = outline_over(cover, part)
    return over if cover.is_prism else tidy(over & outline_above(part, cover.base - 2 * SAME_LEVEL))


def outline_above(part: Part, height: float) -> Outline:
    """Where a part stands higher than `height`."""
    if part.mesh:
        return tidy(relief_of(part.mesh).above(height))
    corners = shapely.get_coordinates(part.outline)
    slope = np.array([part.top.slope_x, part.top.slope_y])
    rise = part.top.at(corners) - height
    if rise.min() > -SAME_LEVEL or rise.max() < SAME_LEVEL:
        return part.outline if rise.max() >= SAME_LEVEL else shapely.Polygon()
    level = corners[0] - slope * rise[0] / (slope @ slope)
    uphill = slope / np.linalg.norm(slope) * part.outline.envelope.length
    across = uphill[::-1] * (1, -1)
    half_plane = shapely.Polygon(level + np.array([across, across + uphill, uphill - across, -across]))
    return tidy(part.outline & half_plane)


def distinct_zones(board: Board) -> list[ZoneKey]:
    """Each name, multiplier and bonus that a die can score by."""
    return list(dict.fromkeys(zone.key for zone in zones_of(board)))
