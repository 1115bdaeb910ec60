"""Battlefields in TOML files, where the map is typed as a picture."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from dicesim.core.errors import InputError, folded_key, is_printable, printable, quoted, suggestion
from dicesim.core.files import PathLike, parse_toml, read_text, reading, shipped
from dicesim.core.stored import check_format
from dicesim.games.diceland.battlefield import Battlefield, Hex, Terrain, check_size
from dicesim.model.board_file.document import line_of

FORMAT = 1
MAX_BYTES = 100_000

_KEYS = ("format", "name", "map")
_LETTERS = {terrain.value: terrain for terrain in Terrain} | {"P": Terrain.PLAINS}
LEGEND = ", ".join(f"{terrain.value} {terrain.name.lower()}" for terrain in Terrain)


def shipped_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("boards").glob("diceland/*.toml"))}


def load_scenario(scenario: PathLike) -> Battlefield:
    """The battlefield in a file, or in one of ours by its name."""
    ours, path = shipped_scenarios(), Path(scenario)
    with reading(path):
        is_theirs = path.is_file()
    if not is_theirs:
        if (name := str(scenario).strip().lower()) not in ours:
            raise InputError(f"{scenario}: there is no such file or scenario. {suggestion(name, ours)}")
        path = ours[name]
    text = read_text(path, MAX_BYTES)

    def fault(key: str, message: object) -> InputError:
        line = line_of(text, (key,))
        return InputError(f"{path}{f', line {line}' if line else ''}: {message}")

    given = parse_toml(text, str(path))
    document = {folded_key(key): value for key, value in given.items()}
    if "format" not in document:
        raise fault("format", f"it has no format. Begin the file with: format = {FORMAT}")
    try:
        check_format(document["format"], FORMAT)
    except InputError as error:
        raise fault("format", error) from None
    for key in given:
        if folded_key(key) not in _KEYS:
            is_of_a_board = folded_key(key) in ("parts", "params", "units")
            hint = "This looks like a board." if is_of_a_board else suggestion(key, _KEYS)
            raise fault(key, f"a scenario has no key {quoted(key)}. {hint}")
        if len(given) > len(document) and given[key] is not document[folded_key(key)]:
            raise fault(key, f"{quoted(key)} is given twice. Remove one.")
    name, picture = document.get("name", printable(path.stem)[:100]), document.get("map")
    if not (isinstance(name, str) and 0 < len(name) <= 100 and is_printable(name)):
        raise fault("name", "the name cannot be used. Give 1 to 100 printable characters, in quotes.")
    if not isinstance(picture, str):
        raise fault("map", 'it has no map. Type one between """ and """, with a row of tiles on each line.')
    start = line_of(text, ("map",)) or 1
    # TOML drops a line break that comes straight after the opening quotes.
    first_line = start + bool(re.search(r"""("{3}|'{3})$""", text.split("\n")[start - 1]))
    return read_map(name, picture.split("\n"), str(path), first_line)


@lru_cache(maxsize=16)
def named_map(picture: str, name: str) -> Battlefield:
    """The rule `map`: a picture, or the name of one of our scenarios. It never names a file."""
    if path := shipped_scenarios().get(picture.strip().lower()):
        return load_scenario(path)
    return read_map(name or "Battlefield", picture.split("\n"), "the map")


def read_map(name: str, rows: Sequence[str], origin: str, first_line: int = 1) -> Battlefield:
    """Tiles in a row are two columns apart, and each row is set off by one from the last."""
    terrain: dict[Hex, Terrain] = {}
    places: dict[Hex, str] = {}
    parity = None
    for row, text in enumerate(rows):
        for column, letter in enumerate(text.rstrip()):
            if letter in " \xa0":
                continue
            place = f"{origin}, line {first_line + row}, column {column + 1}"
            if letter.upper() not in _LETTERS:
                fix = "Use spaces, as a tab has no fixed width." if letter == "\t" else f"Use: {LEGEND}."
                raise InputError(f"{place}: {quoted(letter)} is not a terrain. {fix}")
            parity = (column - row) % 2 if parity is None else parity
            if (column - row) % 2 != parity:
                fix = "Put one space between tiles, and indent each row one space more or less than the last."
                raise InputError(f"{place}: this tile is off the hex grid. {fix}")
            tile = (column - row - parity) // 2, row
            terrain[tile], places[tile] = _LETTERS[letter.upper()], place
    try:
        check_size(len(terrain))
    except InputError as error:
        raise InputError(f"{origin}, line {first_line}: {error}") from None
    field = Battlefield(name, terrain)
    if apart := field.cut_off():
        place = places[field.hexes[apart[0]]]
        raise InputError(f"{place}: this tile is cut off from the rest. Join it to them.")
    return field


def as_rules(field: Battlefield) -> dict[str, int | str]:
    return {"tiles": len(field), "map": "\n".join(map_of(field)), "map_name": field.name}


def map_of(field: Battlefield) -> list[str]:
    """The inverse of `read_map`."""
    rows = [""] * (field.cells[-1][0] + 1)
    for (row, column), terrain in zip(field.cells, field.terrain, strict=True):
        rows[row] = rows[row].ljust(column) + terrain.value
    return rows
