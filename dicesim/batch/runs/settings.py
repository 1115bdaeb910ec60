"""The settings that are stored with a run."""

import shlex

from dicesim.batch.result import BatchSettings, BatchSize
from dicesim.core.stored import Stored, Word
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.dice.shapes import USUAL_KIND
from dicesim.model.launch_zones import USUAL_LAUNCH
from dicesim.physics import Engine


class HandSettings(Stored):
    """The hand and the aim behind a run's throws."""

    hand: Word
    scatter: float
    style: Word
    aim_mm: tuple[float, float]
    speed_m_s: tuple[float, float]  # the least and the greatest
    push_mm: float
    aim_spread_mm: tuple[float, float] = (0, 0)  # how far either side of `aim_mm` each throw's own may be
    start_mm: tuple[float, float] | None = None  # None for the style's usual place
    count: int = 1  # of the dice in each throw
    face_up: int | None = None  # None if each die was turned at random

    def flags(self) -> str:
        """The options that repeat it."""
        x, y = (
            _span(mid - half, mid + half) for mid, half in zip(self.aim_mm, self.aim_spread_mm, strict=True)
        )
        flags = f"--hand {self.hand} --style {self.style} --aim {x},{y}"
        if self.style != "drop":
            flags += f" --speed {_span(*self.speed_m_s)}"
        if self.style == "flick":
            flags += f" --push {self.push_mm:g}"
        if self.start_mm:
            flags += f" --start {self.start_mm[0]:g},{self.start_mm[1]:g}"
        if self.count > 1:
            flags += f" --count {self.count}"
        if self.face_up:
            flags += f" --face-up {self.face_up}"
        return flags if self.scatter == 1 else f"{flags} --scatter {self.scatter:g}"


def _span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g}:{high:g}"


# The settings that would make the same launches again, as they are when that cannot be claimed.
UNKNOWN_LAUNCHES = dict.fromkeys(("seed", "thrower", "asked"))


class RunSettings(BatchSettings):
    KIND = "dicesim run"
    FORMAT = 2

    board: EmbeddedBoard  # that the dice were scored on
    thrown_on: EmbeddedBoard | None = None  # if that was another
    accuracy: Word | None = None  # None unless dicesim threw them
    engine: Engine | None = None  # likewise
    seed: int | None = None
    thrower: HandSettings | None = None  # None unless a hand threw them
    asked: BatchSize | None = None

    def flags(self) -> str:
        """The options that choose its kind of die and its launch zone, and that repeat its throw."""
        board = self.board.board
        used = (("die", board.die.name, USUAL_KIND), ("launch", board.launch_zone.name, USUAL_LAUNCH))
        flags = [f"--{flag} {shlex.quote(name)}" for flag, name, usual in used if name != usual]
        return " ".join([*flags, self.thrower.flags()] if self.thrower else flags)
