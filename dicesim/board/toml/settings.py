"""Setting any value of a file by its dotted key, such as table.material or parts.bull.radius."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import numpy as np

from dicesim.board.toml.fields import BoardError, KeyPath
from dicesim.core.errors import folded_key, quoted, suggestion
from dicesim.core.parsing import Setting, Settings

# For each table that can be set, whether a name comes between it and the key.
_HAS_NAMES = {
    **dict.fromkeys(("rules", "die", "table", "launch", "goals"), False),
    **dict.fromkeys(("materials", "hands", "parts", "goals.share"), True),
}
# Setting one takes the other out of the file.
_REPLACES = {"die.sides": "die.mesh", "die.mesh": "die.sides"}


def is_dotted(name: str) -> bool:
    return "." in name


def key_in(table: Mapping[str, Any], name: str) -> str:
    """`name` as the table spells it, if it has it."""
    return next((key for key in table if folded_key(key) == folded_key(name)), name)


def normalized(settings: Settings) -> dict[str, Setting]:
    """With one spelling for each key, and values that can be stored."""
    found = {}
    for typed, value in settings.items():
        first, *rest = map(str.strip, str(typed).removeprefix("params.").split("."))
        if rest:
            first, rest[-1] = folded_key(first), rest[-1] if rest[0] == "share" else folded_key(rest[-1])
        found[".".join([first, *rest])] = _plain(value)
    return found


def merged(old: Settings, new: Settings) -> dict[str, Setting]:
    new = normalized(new)
    return {**{name: value for name, value in old.items() if _REPLACES.get(name) not in new}, **new}


def apply_settings(tables: MutableMapping[str, Any], settings: Settings) -> dict[KeyPath, str]:
    """Write the dotted ones into a parsed file, be it tomllib's or tomlkit's. Gives the place of each."""
    places = {}
    for name, value in settings.items():
        if is_dotted(name):
            table, place = _table_for(tables, name)
            table[key_in(table, str(place[-1]))] = value
            if (other := _REPLACES.get(name)) and other not in settings:
                table.pop(key_in(table, other.partition(".")[2]), None)
            places[place] = name
    return places


def _plain(value: Any) -> Setting:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value if isinstance(value, bool | int | float) else str(value)


def _table_for(tables: MutableMapping[str, Any], name: str) -> tuple[MutableMapping[str, Any], KeyPath]:
    """It is added if the file lacks it."""
    *path, key = name.split(".")
    if path[0] not in _HAS_NAMES:
        raise BoardError(f"it has no table {quoted(path[0])} to set. {suggestion(path[0], _HAS_NAMES)}")
    if path[0] == "parts" and len(path) > 1:
        return _part_table(tables, ".".join(path[1:]), key)
    if path != ["goals", "share"] and len(path) != 1 + _HAS_NAMES[path[0]]:
        form = f"{path[0]}.NAME.KEY" if _HAS_NAMES[path[0]] else f"{path[0]}.KEY"
        raise BoardError(f"{quoted(name)} cannot be set. Write {form}.")
    table = tables
    for depth, step in enumerate(path, start=1):
        table.setdefault(key_in(table, step), {})
        if not isinstance(table := table[key_in(table, step)], MutableMapping):
            raise BoardError("it is not a table. Give it as key = value pairs.", *path[:depth])
    return table, (*map(folded_key, path), key)


def _part_table(tables: Mapping[str, Any], name: str, key: str) -> tuple[MutableMapping[str, Any], KeyPath]:
    parts = tables.get(key_in(tables, "parts"))
    names = [
        str(part.get(key_in(part, "name"))).strip() if isinstance(part, Mapping) else ""
        for part in (parts if isinstance(parts, list) else ())
    ]
    if not parts or not name or name not in names:
        raise BoardError(f"it has no part {quoted(name)} to set. {suggestion(name, filter(None, names))}")
    return parts[names.index(name)], ("parts", names.index(name), key)
