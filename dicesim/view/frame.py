"""All that one picture shows."""

from dataclasses import dataclass
from typing import NamedTuple

from dicesim.board import Board
from dicesim.core.arrays import Floats
from dicesim.view.camera import Camera


class Standing(NamedTuple):
    name: str
    color: str
    total: int
    dice_left: int
    to_play: bool
    tally: str = ""  # how this round added to the total


class Panel(NamedTuple):
    """The scoreboard, with the players in their order of play."""

    title: str
    subtitle: str = ""
    standings: tuple[Standing, ...] = ()


class Label(NamedTuple):
    """A bubble over one of the frame's dice."""

    die: int
    text: str
    note: str = ""


class Gauge(NamedTuple):
    """The throw that a person is lining up."""

    start: tuple[float, float, float]
    end: tuple[float, float, float]
    strength: float  # from 0 to 1
    advised: float
    text: str


class PosedDie(NamedTuple):
    color: str
    position: Floats  # (3,)
    orientation: Floats  # (4,)


@dataclass(frozen=True)
class Frame:
    board: Board
    camera: Camera
    dice: tuple[PosedDie, ...] = ()
    assembled: float = 1.0  # how much of the board has been put together
    lit: tuple[str, int] | None = None  # a zone's name and multiplier
    panel: Panel | None = None
    label: Label | None = None
    caption: str = ""
    status: str = ""
    gauge: Gauge | None = None
    buttons: tuple[str, ...] = ()
    keys: tuple[tuple[str, str], ...] = ()  # each with what it does
