"""Who sits at the table: each player's kind, name and colour."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from dicesim.core.errors import InputError, as_typed, is_printable, look_up, quoted
from dicesim.core.stored import Stored, Word

PERSON = "you"

# Okabe and Ito's palette, whose colours stay apart for colour-blind eyes.
COLORS = {
    "red": "#d55e00",
    "blue": "#0072b2",
    "yellow": "#f0e442",
    "green": "#009e73",
    "pink": "#cc79a7",
    "sky": "#56b4e9",
    "orange": "#e69f00",
    "black": "#222222",
    "white": "#f5f5f5",
}
_CODE = "^#[0-9a-f]{6}$"


class Seat(Stored):
    kind: Word
    name: Annotated[str, Field(pattern=r"^[^\p{Cc}]{1,40}$")]
    color: Annotated[str, Field(pattern=_CODE)]


def parse_seats(players: str | Sequence[str], kinds: Iterable[str]) -> tuple[Seat, ...]:
    """Seats from players written KIND[:NAME[:COLOUR]], in a list or with commas between."""
    specs = players.split(",") if isinstance(players, str) else players
    if len(specs) > len(COLORS):
        raise InputError(f"{len(specs)} players are too many. Name fewer.")
    known = {kind: kind for kind in kinds}
    fields = [_fields(as_typed(spec)) for spec in specs]
    chosen = [_color(color) if color else None for _, _, color in fields]
    spare = (code for code in COLORS.values() if code not in chosen)
    color_names = {code: name.capitalize() for name, code in COLORS.items()}

    seats: list[Seat] = []
    for (kind, name, _), color in zip(fields, chosen, strict=True):
        color = color or next(spare)
        name = name or color_names.get(color, f"Player {len(seats) + 1}")
        if any(color == seat.color or name == seat.name for seat in seats):
            raise InputError(f"{quoted(name)} has another player's name or colour. Give each their own.")
        seats.append(Seat(kind=look_up("kind of player", kind, known), name=name, color=color))
    return tuple(seats)


def _fields(spec: str) -> tuple[str, str, str]:
    kind, name, color, *extra = (*(field.strip() for field in spec.split(":")), "", "")
    if any(extra) or not is_printable(name) or len(name) > 40:
        raise InputError(f"{quoted(spec)} is not a player. Write KIND[:NAME[:COLOUR]], with a short name.")
    return kind, name, color


def _color(text: str) -> str:
    return text.lower() if re.match(_CODE, text.lower()) else look_up("colour", text, COLORS)
