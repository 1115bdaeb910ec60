"""All that one picture shows, the heat map included."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from dicesim.core.arrays import Floats, Rests, Status
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.towers import is_covered
from dicesim.model.zones import ZoneKey
from dicesim.viewer.playback.camera import Camera, ScreenPoint
from dicesim.viewer.playback.layout import Menu

# The zones that are lit, each by its name, its multiplier, and its bonus if it has one.
LitZones = tuple[tuple[str, int] | ZoneKey, ...]
Point = tuple[float, float, float]


class Standing(NamedTuple):
    name: str
    color: str
    total: float
    dice_left: int
    to_play: bool
    tally: str = ""  # how this round added to the total
    round_points: float | None = None  # as the dice lie, until they are added to the total


class Scoreboard(NamedTuple):
    """The scoreboard, with the players in their order of play."""

    title: str
    subtitle: str = ""
    standings: tuple[Standing, ...] = ()
    goals: tuple[str, ...] = ()  # what the totals lead to
    milestones: tuple[float, ...] = ()  # the totals to mark on each player's bar, which ends at the last


class Label(NamedTuple):
    """A bubble over one of the frame's dice."""

    die: int
    text: str
    note: str = ""


class Badge(NamedTuple):
    """A small tag beside one of the frame's dice, while it is at rest."""

    die: int
    face: str
    points: str


class Arrow(NamedTuple):
    """From a die that is singled out. With no end yet, the die is only ringed."""

    start: Point
    end: Point | None = None


class LegendRow(NamedTuple):
    color: str
    name: str
    meaning: str


class Tooltip(NamedTuple):
    title: str
    text: str


class Legend(NamedTuple):
    """What the things on the table mean. A tooltip shows while the pointer is within `reach` of its place."""

    rows: tuple[LegendRow, ...]
    tooltips: tuple[tuple[Point, Tooltip], ...]
    reach: float


class Gauge(NamedTuple):
    """The throw that a person is lining up."""

    start: Point
    end: Point
    strength: float  # from 0 to 1
    advised: float  # 0 for a drop, which has no strength to show
    text: str


class HeatMap(NamedTuple):
    """A picture that is laid over everything level, with its first row nearest the thrower."""

    picture: Image.Image
    bounds: tuple[float, float, float, float]  # left, near, right and far
    peak: float  # the share of the dice that stop in a square centimetre, where it is darkest
    beneath: Image.Image | None = None  # the same for what a raised part or a mesh is over


class ShareList(NamedTuple):
    title: str
    subtitle: str
    rows: tuple[tuple[str, float | None], ...]  # one with no share is words alone


class PosedDie(NamedTuple):
    color: str
    position: Floats  # (3,)
    orientation: Floats  # (4,)
    kind: int = 0  # an index into the board's dice


@dataclass(frozen=True)
class Frame:
    board: Board
    camera: Camera
    dice: tuple[PosedDie, ...] = ()
    assembled: float = 1.0  # how much of the board has been put together
    lit: LitZones = ()
    scoreboard: Scoreboard | None = None
    label: Label | None = None
    caption: str = ""
    status: str = ""
    gauge: Gauge | None = None
    buttons: tuple[str, ...] = ()
    picked_button: int | None = None  # if there is one, the others are dark
    keys: tuple[tuple[str, str], ...] = ()  # each with what it does
    heat: HeatMap | None = None
    is_sketch: bool = False  # its board is being dragged about, and is lit in haste
    sees_inside: bool = False  # the near walls of a tower are glass, and a hidden die shows faintly
    shares: ShareList | None = None
    notice: str = ""  # of something wrong
    badges: tuple[Badge, ...] = ()
    arrows: tuple[Arrow, ...] = ()
    likely_stops: Floats | None = None  # (n, 3)
    legend: tuple[LegendRow, ...] = ()
    log: tuple[str, ...] = ()  # of the last few moves
    tooltip: tuple[ScreenPoint, Tooltip] | None = None
    corner_buttons: tuple[tuple[str, str], ...] = ()  # from the right, each with its key
    menu: Menu | None = None
    region: tuple[float, float, float, float] = (0, 0, 1, 1)  # of the window: left, bottom, right and top


# --- The heat map of where dice stop.

_SIDE = 192
# From few dice to many: clear, yellow, red and a dark purple, which darken for any eyes.
_STOPS = np.array([(255, 230, 90, 0), (255, 200, 60, 130), (240, 90, 40, 180), (130, 10, 70, 205)])


def heat_colors(shares: Floats) -> Floats:
    """Red, green, blue and opacity (..., 4) up to 255, for shares of the greatest density."""
    level = shares**0.75 * (len(_STOPS) - 1)
    return np.stack([np.interp(level, np.arange(len(_STOPS)), channel) for channel in _STOPS.T], axis=-1)


def heat_of(board: Board, rests: Rests) -> HeatMap:
    """It is blurred less the more dice there are. Those under a bridge are kept apart from those on it."""
    from scipy.ndimage import gaussian_filter

    places = rests.position[rests.status != Status.OFF_TABLE]
    covered = is_covered(board, places)
    layers = [places] if board.is_all_prisms else [places[~covered], places[covered]]
    left, near, right, far = board.bounds(margin=0.25).tolist()
    counts = [
        np.histogram2d(y, x, _SIDE, [(near, far), (left, right)])[0] for x, y, _ in map(np.transpose, layers)
    ]
    cell = np.array([far - near, right - left]) / _SIDE
    blur = 0.075 * min(right - left, far - near) * max(len(places), 1) ** -0.25
    density = np.array([gaussian_filter(each, blur / cell, mode="constant") for each in counts])
    pixels = heat_colors(density / (density.max() or 1))
    # It fades out at its edges, which are then drawn out over the rest of the table.
    inward = np.minimum(np.arange(_SIDE), np.arange(_SIDE)[::-1]).clip(0, 12) / 12
    pixels[..., 3] *= np.outer(inward, inward)
    peak = float(density.max() / len(rests) * (10 * MM) ** 2 / cell.prod())
    picture, *beneath = map(Image.fromarray, pixels.astype(np.uint8))
    return HeatMap(picture, (left, near, right, far), peak, *beneath)
