"""Giving a board file the parts of a changed drawing, and keeping what its author has added."""

import warnings
from collections.abc import Container, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import tomlkit

from dicesim.board import Board
from dicesim.board.toml.document import Document
from dicesim.board.toml.param_uses import words_in
from dicesim.board.toml.reading import MAX_BYTES, read_board
from dicesim.board.toml.settings import key_in
from dicesim.board.toml.writing import toml_table
from dicesim.core.errors import DicesimWarning, InputError, folded_key, quoted
from dicesim.core.files import read_text
from dicesim.core.units import MM

_SHAPE_KEYS = ("rect", "radius", "inner_radius", "angles", "polygon", "holes")


def updated(path: Path, parts: list[dict[str, Any]]) -> Board:
    """The board of the file with these parts in place of its own. Nothing is written."""
    old = Document(read_text(path, MAX_BYTES), str(path), {})
    if old.header.units != MM:
        raise InputError(f"{path}: it cannot be updated, as its units are not mm. Import to another file.")
    read_board(old.text, str(path), path=path)  # so that a fault of its own is told by its line
    params, old_parts = old.header.params, old.section("parts") or ()
    kept = {part[key_in(part, "name")]: _kept_keys(part, params) for part in old_parts}
    blocks = []
    for keys in parts:
        own = kept.get(keys["name"], {})
        fitting = {key: own[key] for key in own if key in keys or key not in _SHAPE_KEYS}
        blocks.append(toml_table("[parts]", keys | fitting))
    document = tomlkit.parse(old.text)
    key = key_in(document, "parts")
    ending = _last_comments(document[key].as_string()) if old_parts else ""
    document[key] = tomlkit.parse("\n".join(blocks) + ending)["parts"]
    try:
        board = read_board(tomlkit.dumps(document), "with the new parts", name=path.stem, path=path)
    except InputError as error:
        _, _, fault = str(error).partition(": ")  # its line is in a text that will not be written
        raise InputError(f"{path}: it is unchanged, as the new drawing does not fit it: {fault}") from None
    if gone := [quoted(name) for name in kept if all(name != keys["name"] for keys in parts)]:
        doubt = f"{path}: these parts are not in the drawing, and are removed: {', '.join(gone)}."
        warnings.warn(doubt, DicesimWarning, stacklevel=3)
    return board


def _kept_keys(part: Mapping[str, Any], params: Container[str]) -> dict[str, Any]:
    """Its scale, and whatever uses a param."""
    return {
        folded_key(key): value
        for key, value in part.items()
        if folded_key(key) == "scale" or any(word in params for word in words_in({key: value}))
    }


def _last_comments(parts: str) -> str:
    """With the blank lines around them. They head the next table, but tomlkit counts them with the parts."""
    lines = parts.splitlines(keepends=True)
    return "".join(reversed([*takewhile(lambda line: line.strip()[:1] in ("", "#"), reversed(lines))]))
