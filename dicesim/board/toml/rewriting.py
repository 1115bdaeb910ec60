"""A board file with new values for its params, and everything else as its author wrote it."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from dicesim.board.model import Board
from dicesim.core.errors import folded_key


def with_params(board: Board, values: Mapping[str, float]) -> str:
    """A value that was set outside its range or choices widens them, so that the file still reads."""
    document = tomlkit.parse(board.source)
    for name, value in values.items():
        params, was = document[_key(document, "params")], board.ranges[name]
        if value == was.value:
            continue
        number = int(value) if value == int(value) else value
        entry = params[name]
        if not isinstance(entry, dict):
            params[name] = number
            continue
        entry[_key(entry, "value")] = number
        if was.choices and value not in was.choices:
            entry[_key(entry, "choices")].append(number)
        if was.min is not None and was.max is not None and not was.min <= value <= was.max:
            entry[_key(entry, "min" if value < was.min else "max")] = number
    return tomlkit.dumps(document)


def _key(table: Mapping[str, Any], name: str) -> str:
    return next(key for key in table if folded_key(key) == name)
