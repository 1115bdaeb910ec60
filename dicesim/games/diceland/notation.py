"""Actions as words, such as "attack b3+b4 c2". People type them, and saved games store them."""

import re

from dicesim.core.errors import InputError, quoted, suggestion
from dicesim.games.diceland.actions import Action, Armies, Attack, Choose, Heal, Move, Place, Roll, Stay
from dicesim.games.diceland.battlefield import Battlefield

EXAMPLES = {
    "place": "place 6 b2",
    "attack": "attack b2 c2, or attack b2+b3 c2",
    "choose": "choose b2 4",
    "move": "move b2 b3",
    "stay": "stay",
    "heal": "heal b2",
}


def write(field: Battlefield, action: Action) -> str:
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


def read(field: Battlefield, text: str) -> Action:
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
        raise InputError(
            f"there is no tile {quoted(name)}. They run from {field.names[0]} to {field.names[-1]}."
        )
    return field.names.index(name)
