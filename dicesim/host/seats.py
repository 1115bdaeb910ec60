"""Who sits at the table: each player's kind, name and colour."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

from dicesim.core.errors import InputError, as_typed, is_printable, look_up, quoted
from dicesim.core.stored import Stored
from dicesim.model.palette import PLAYER_COLORS

PERSON = "you"

_LONGEST_NAME = 40
_CODE = "^#[0-9a-f]{6}$"


class Seat(Stored):
    kind: Annotated[str, Field(pattern=r"^[\w +-]{1,80}$")]
    name: Annotated[str, Field(pattern=r"^[^\p{Cc}]{1,40}$")]
    color: Annotated[str, Field(pattern=_CODE)]

    @property
    def label(self) -> str:
        return f"{self.name} ({self.kind})"


def name_on_scoreboard(seats: Sequence[Seat], number: int) -> str:
    """The only person at the table is told which they are."""
    people = [index for index, seat in enumerate(seats) if seat.kind == PERSON]
    return seats[number].name + " (you)" * (people == [number])


def parse_seats(players: str | Sequence[str], kinds: Mapping[str, str]) -> tuple[Seat, ...]:
    """Seats from players written KIND[:NAME[:COLOUR]], in a list or with commas between.

    `kinds` gives the spelling to store for each that may be typed, in lower case.
    """
    specs = players.split(",") if isinstance(players, str) else players
    if len(specs) > len(PLAYER_COLORS):
        raise InputError(f"{len(specs)} players are too many. Name fewer.")
    fields = [_fields(as_typed(spec)) for spec in specs]
    chosen = [_color(color) if color else None for _, _, color in fields]
    spare = (code for code in PLAYER_COLORS.values() if code not in chosen)
    color_names = {code: name.capitalize() for name, code in PLAYER_COLORS.items()}

    seats: list[Seat] = []
    for (kind, name, _), color in zip(fields, chosen, strict=True):
        color = color or next(spare)
        name = name or color_names.get(color, f"Player {len(seats) + 1}")
        if any(color == seat.color or name == seat.name for seat in seats):
            raise InputError(f"{quoted(name)} has another player's name or colour. Give each their own.")
        if (kind := re.sub(r" *\+ *", "+", kind)).lower().startswith(f"{PERSON}+"):
            raise InputError(
                f"{quoted(kind)} gives a bot to a person. Write {PERSON}, or a hand before the +."
            )
        kind = look_up("kind of player", kind, kinds)
        seats.append(Seat(kind=kind, name=name, color=color))
    return tuple(seats)


def _fields(spec: str) -> tuple[str, str, str]:
    kind, name, color, *extra = (*(field.strip() for field in spec.split(":")), "", "")
    if any(extra) or not is_printable(name) or len(name) > _LONGEST_NAME:
        form = f"KIND[:NAME[:COLOUR]], with a name of up to {_LONGEST_NAME} characters"
        raise InputError(f"{quoted(spec)} is not a player. Write {form}.")
    return kind, name, color


def _color(text: str) -> str:
    return text.lower() if re.match(_CODE, text.lower()) else look_up("colour", text, PLAYER_COLORS)
