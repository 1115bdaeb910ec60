"""All that can happen in a game: what players choose, and what dice show. Tiles go by their numbers."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Armies:
    """The dice that each seat has rolled."""

    faces: tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True, slots=True)
class Place:
    value: int
    tile: int


@dataclass(frozen=True, slots=True)
class Attack:
    attackers: tuple[int, ...]  # two for a combined attack, in rising order
    target: int


@dataclass(frozen=True, slots=True)
class Roll:
    """One die for each attacker."""

    faces: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Choose:
    """The soldier and the roll that decide a combined attack."""

    attacker: int
    roll: int


@dataclass(frozen=True, slots=True)
class Move:
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Stay:
    """The move is declined."""


@dataclass(frozen=True, slots=True)
class Heal:
    tile: int


Action = Armies | Place | Attack | Roll | Choose | Move | Stay | Heal
