"""Words for kits, plans and rules: a board's launch zones and dice, and the letters of a key."""

import itertools
import string
from collections.abc import Iterator, Sequence

from dicesim.core.units import MM, length_text
from dicesim.fabrication.right_to_left import set_apart
from dicesim.model import Board, LaunchZone
from dicesim.model.dice import Die
from dicesim.model.launch_zones import USUAL_LAUNCH


def zone_title(zone: LaunchZone) -> str:
    """With what is printed on it, unless that only says what it is."""
    return "launch zone" + f" {zone.label or zone.name}" * bool(zone.label or zone.name != USUAL_LAUNCH)


def how_to_throw(zone: LaunchZone) -> str:
    """A sentence that says what `throwing/launches.py` simulates."""
    height = length_text(zone.height)
    ways = {
        "flick": "flick a die that rests on the zone",
        "roll": "roll a die across the zone",
        "toss": f"toss a die in an arc, letting go {height} above the zone",
        "drop": f"drop a die from {height} above the place that you aim at",
    }
    return f"{', or '.join(ways[style] for style in zone.styles).capitalize()}."


def has_usual_throws(board: Board) -> bool:
    return all(set(zone.styles) == {"flick", "roll"} for zone in board.launch_zones)


def shape_text(die: Die) -> str:
    size = f"{length_text(die.size)} {'high' if die.reads_down else 'between faces'}"
    if die.sides == 2:
        size += f" and {2 * die.radius / MM:.0f} mm across"
    return f"{die.sides} sides, {size}, about {float(f'{1000 * die.mass:.2g}'):g} g"


def dice_lines(boards: Sequence[Board]) -> list[str]:
    """A sentence or two for each kind, unless every board has one plain kind."""
    if not any(board.other_dice or board.die.symbols for board in boards):
        return []
    if all(board.dice == boards[0].dice for board in boards):
        return [_die_line(die, die.name) for die in boards[0].dice]
    return [_die_line(die, f"{die.name} of {board.name}") for board in boards for die in board.dice]


def _die_line(die: Die, name: str) -> str:
    faces = [f'"{set_apart(symbol)}"' if symbol else "nothing" for symbol in die.symbols]
    shown = f" Faces 1 to {die.sides} show {', '.join(faces)}." if faces else ""
    if len(set(faces)) == 1:
        shown = f" Every face shows {faces[0]}."
    if die.given_values:
        shown += f" Its faces are worth {', '.join(map(str, die.values))}."
    return f"{set_apart(name[0].upper() + name[1:])}: {shape_text(die)}.{shown}"


# --- Letters that stand for things in a picture, as in its key.


def letter_labels(left_out: str) -> Iterator[str]:
    """a to z, then aa, ab and so on, without the letters `left_out`."""
    letters = [letter for letter in string.ascii_lowercase if letter not in left_out]
    for length in itertools.count(1):
        yield from map("".join, itertools.product(letters, repeat=length))
