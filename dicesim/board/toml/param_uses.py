"""Which params the values in a file use."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from dicesim.core.errors import folded_key
from dicesim.core.files import parse_toml

# Their values are never arithmetic, though one may be spelt as a param is.
_TEXT_KEYS = {
    *("name", "on", "zone", "label", "color", "material", "file", "mesh"),
    *("hand", "players", "style", "order", "units", "boards", "params"),
}


@lru_cache(maxsize=8)
def words_in_file(text: str) -> frozenset[str]:
    return frozenset(words_in(parse_toml(text, "the file")))


def words_in(value: Any) -> Iterator[str]:
    """Those of its arithmetic."""
    if isinstance(value, str):
        yield from re.findall(r"\w+", value)
    elif isinstance(value, Mapping):
        for key, each in value.items():
            if folded_key(key) not in _TEXT_KEYS:
                yield from words_in(each)
    elif isinstance(value, list):
        for each in value:
            yield from words_in(each)
