"""What a thrower intends, and how far a real hand strays from it."""

import math
from dataclasses import dataclass, replace

from dicesim.core.arrays import MAX_SPEED
from dicesim.core.errors import InputError, look_up, quoted
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.launch_zones import STYLES, Style

MAX_SCATTER = 10
USUAL_SPEED = 1.5  # offered to a person for want of advice, which a drop does not give


@dataclass(frozen=True)
class Aim:
    """A throw as it is meant."""

    style: Style
    target: tuple[float, float]  # the die sets out toward this point, or is dropped over it
    speed: float = 0.0  # a drop has none, nor any push or start
    push: float = 0.0  # how far above the die's centre a flick strikes it
    start: tuple[float, float] | None = None  # where on the launch zone, if not the style's usual place

    def __post_init__(self) -> None:
        object.__setattr__(self, "style", look_up("style", self.style, STYLES))
        try:
            # A bot may give lists, which cannot be keys.
            object.__setattr__(self, "target", tuple(self.target))
            object.__setattr__(self, "start", None if self.start is None else tuple(self.start))
            if self.style == "drop":
                for name, nothing in (("speed", 0.0), ("push", 0.0), ("start", None)):
                    object.__setattr__(self, name, nothing)
            else:
                check_speed(self.speed)
            check_lengths(*self.target, self.push)
        except TypeError:
            fix = "Give (x, y) for its target and start, and a number for its speed and push."
            raise InputError(f"an aim has a value of the wrong type. {fix}") from None


@dataclass(frozen=True)
class AimConstraints:
    """What is already decided about a throw. The rest is for the hand to find."""

    style: Style | None = None
    target: tuple[float, float] | None = None
    speed: float | None = None
    push: float | None = None
    start: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.style is not None:
            object.__setattr__(self, "style", look_up("style", self.style, STYLES))
        given = [name for name in ("speed", "push", "start") if getattr(self, name) is not None]
        if self.style == "drop" and given:
            raise InputError(
                f"a drop is let go at rest over its aim, so it has no {given[0]}. "
                f"Leave out the {given[0]}, or use another style."
            )
        if self.speed is not None:
            check_speed(self.speed)
        check_lengths(*(self.target or ()), self.push or 0)
        if self.push is not None and self.style not in (None, "flick"):
            raise InputError("only a flick has a push. Leave out the push, or flick.")

    def styles(self, board: Board) -> tuple[Style, ...]:
        """Those that are left open: the one that is given, or else those of the board's launch zone."""
        board.check_launch_zone()
        if self.style or self.push is not None:
            return (self.style or "flick",)
        styles = board.launch_zone.styles
        if self.speed or self.start:
            styles = tuple(style for style in styles if style != "drop")
        if not styles:
            raise InputError(
                f"dice are only dropped from the launch zone {quoted(board.launch_zone.name)}, and a drop "
                "has no speed or start. Leave those out, or give another style."
            )
        return styles


def check_lengths(*lengths: float) -> None:
    if not all(abs(length) <= 100 for length in lengths):
        raise InputError("the aim is not a point near the table. Check its numbers and units.")


def check_speed(speed: float) -> float:
    if not 0 < speed <= MAX_SPEED:
        raise InputError(f"a speed of {speed:g} m/s is out of range. Give one above 0, up to {MAX_SPEED:g}.")
    return speed


@dataclass(frozen=True)
class Hand:
    """Standard deviations of a thrower's errors. They are assumptions, not measurements of people."""

    name: str
    heading: float  # radians. It is also the error in a toss's rise, and in the reach for a drop
    speed: float  # as a share of the speed
    placing: float  # of the fingertip on a flicked die, and of the height of a release
    spin: float  # rad/s about each axis, in a roll or a toss
    grip: float = 1.0  # not an error, but the friction of the fingertip on a flicked die

    @property
    def errors(self) -> tuple[float, float, float, float]:
        return self.heading, self.speed, self.placing, self.spin

    def scaled(self, scatter: float) -> "Hand":
        """This hand with `scatter` times its errors: 0 throws exactly as aimed."""
        if not 0 <= scatter <= MAX_SCATTER:
            raise InputError(f"a scatter of {scatter:g} is out of range. Give one from 0 to {MAX_SCATTER}.")
        heading, speed, placing, spin = (scatter * error for error in self.errors)
        return replace(self, heading=heading, speed=speed, placing=placing, spin=spin)


# A board file knows their names too, as `STOCK_HANDS`.
HANDS = {
    hand.name: hand
    for hand in (
        Hand("novice", math.radians(8), 0.22, 2.2 * MM, 25),
        Hand("steady", math.radians(3), 0.09, 1.0 * MM, 15),
        Hand("expert", math.radians(1), 0.03, 0.4 * MM, 8),
    )
}


def hand_named(name: str, board: Board) -> Hand:
    """One of ours, or of the board's [hands]. What those leave out is from ours of that name, or steady."""
    own = {
        name: replace(HANDS.get(name, HANDS["steady"]), name=name, **spec.model_dump(exclude_none=True))
        for name, spec in board.hands.items()
    }
    return look_up("hand", name, HANDS | own)
