"""What players choose and dice show, and its words, such as "attack b3+b4 c2". Tiles go by their numbers."""

import re
from dataclasses import dataclass

from dicesim.core.errors import InputError, quoted, suggestion
from dicesim.games.diceland.battlefield import Battlefield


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


EXAMPLES = {
    "place": "place 6 b2",
    "attack": "attack b2 c2, or attack b2+b3 c2",
    "choose": "choose b2 4",
    "move": "move b2 b3",
    "stay": "stay",
    "heal": "heal b2",
}


def as_words(field: Battlefield, action: Action) -> str:
    names = field.names
    match action:
        case Armies(faces):
            return f"armies {' '.join(''.join(map(str, each)) for each in faces)}"
        case Place(value, tile):
            return f"place {value} {names[tile]}"
        case Attack(attackers, target):
            return f"attack {'+'.join(names[tile] for tile in attackers)} {names[target]}"
        case Roll(faces):
            return f"roll {' '.join(map(str, faces))}"
        case Choose(attacker, roll):
            return f"choose {names[attacker]} {roll}"
        case Move(start, end):
            return f"move {names[start]} {names[end]}"
        case Heal(tile):
            return f"heal {names[tile]}"
    return "stay"


def from_words(field: Battlefield, text: str) -> Action:
    """It checks the words alone. Whether the action is legal is for the rules."""
    verb, *words = re.findall(r"[^\s+,]+", text.lower()) or [""]
    numbers = [word for word in words if re.fullmatch(r"[0-9]{1,20}", word)]
    tiles = [_tile(field, word) for word in words if word not in numbers]
    match verb, tiles, numbers:
        case "armies", [], [first, second]:
            return Armies((tuple(map(int, first)), tuple(map(int, second))))
        case "place", [tile], [value]:
            return Place(int(value), tile)
        case "attack", [*attackers, target], [] if attackers:
            return Attack(tuple(sorted(attackers)), target)
        case "roll", [], [_, *_]:
            return Roll(tuple(map(int, numbers)))
        case "choose", [tile], [roll]:
            return Choose(tile, int(roll))
        case "move", [start, end], []:
            return Move(start, end)
        case "stay", [], []:
            return Stay()
        case "heal", [tile], []:
            return Heal(tile)
    fix = f"Write it like: {EXAMPLES[verb]}." if verb in EXAMPLES else suggestion(verb, EXAMPLES)
    raise InputError(f"{quoted(text)} is not an action. {fix}")


def _tile(field: Battlefield, name: str) -> int:
    if name not in field.names:
        fix = f"They run from {field.names[0]} to {field.names[-1]}."
        raise InputError(f"there is no tile {quoted(name)}. {fix}")
    return field.names.index(name)
