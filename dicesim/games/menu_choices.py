"""What a game offers on the window's screen for a new game."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dicesim.core.errors import InputError, folded_key, printable
from dicesim.core.files import parse_toml, read_text

Flags = Mapping[str, Any]

_LARGEST_FILE, _MOST_FILES = 1_000_000, 50


class MenuChoices(NamedTuple):
    """Each choice has the words that the menu shows, and the flags of `watch` that it stands for."""

    games: Mapping[str, Flags]
    place_name: str  # such as "Boards" or "Map"
    places: Mapping[str, Flags]
    bots: tuple[str, ...]  # the first is the usual opponent
    most_players: int


def own_files() -> Iterator[tuple[str, Path, set[str]]]:
    """The TOML files in the current folder, each with its name for a menu and its top keys."""
    for path in sorted(Path().glob("*.toml"))[:_MOST_FILES]:
        with suppress(InputError):
            if path.is_file():
                yield printable(path.name), path, set(map(folded_key, _top_keys(path)))


def _top_keys(path: Path) -> Iterable[str]:
    """If it is not valid TOML they are guessed, so that it is offered, and starting it shows its error."""
    text = read_text(path, _LARGEST_FILE)
    try:
        return parse_toml(text, str(path))
    except InputError:
        return re.findall(r"(?m)^[ \t\[]*(\w+)", text)
