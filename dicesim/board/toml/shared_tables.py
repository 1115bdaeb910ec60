"""The tables that a game file or a hand file lays over a board."""

from collections.abc import Iterator, Mapping
from typing import Any

from dicesim.board.toml.arithmetic import evaluate
from dicesim.board.toml.document import Document
from dicesim.core.errors import folded_key
from dicesim.core.parsing import Setting
from dicesim.core.units import MM

_SHARED = ("die", "table", "launch", "materials", "hands")
# Their other keys are plain numbers.
_LENGTHS = ("size", "edge_radius", "thickness", "gap", "placing")
_WORDS = ("material", "mesh")


def shared_settings(document: Document) -> dict[str, Setting]:
    """The file's tables as settings for a board, which has params and units of its own."""
    unit, params = document.context.unit, document.context.params

    def value_of(key: str, written: Any) -> Setting:
        if isinstance(written, list):
            return [value_of(key, each) for each in written]
        if key in _LENGTHS:
            return f"{evaluate(written, params, unit) * unit / MM:.12g} mm"
        return str(written) if key in _WORDS else evaluate(written, params)

    def settings(prefix: str, table: Mapping[str, Any]) -> Iterator[tuple[str, Setting]]:
        for key, written in table.items():
            if isinstance(written, dict):
                yield from settings(f"{prefix}.{key}", written)
            else:
                yield f"{prefix}.{key}", value_of(folded_key(key), written)

    return dict(each for name in _SHARED for each in settings(name, document.section(name) or {}))
