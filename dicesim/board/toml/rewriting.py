"""A board or game file with new values, and everything else as its author wrote it."""

import os
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from dicesim.board.toml.document import Document
from dicesim.board.toml.reading import is_shipped
from dicesim.board.toml.settings import apply_settings, is_dotted, key_in
from dicesim.core.parsing import Settings


def with_settings(source: str, settings: Settings, folders: tuple[Path, Path] | None = None) -> str:
    """A param that was set outside its range or choices widens them, so that the file still reads.

    If the file goes from one of `folders` to the other, the files that it names are still found.
    """
    document, read = tomlkit.parse(source), Document(source, "the file", settings)
    for name in filter(lambda name: not is_dotted(name), read.settings):
        params, was = document[key_in(document, "params")], read.header.params[name]
        if (value := read.context.params[name]) == was.value:
            continue
        number = int(value) if value == int(value) else value
        entry = params[name]
        if not isinstance(entry, dict):
            params[name] = number
            continue
        entry[key_in(entry, "value")] = number
        if was.choices and value not in was.choices:
            entry[key_in(entry, "choices")].append(number)
        if was.min is not None and was.max is not None and not was.min <= value <= was.max:
            entry[key_in(entry, "min" if value < was.min else "max")] = number
    apply_settings(document, read.settings)
    if folders:
        _move_paths(document, *folders, read.settings)
    return tomlkit.dumps(document)


def _move_paths(document: MutableMapping[str, Any], old: Path, new: Path, settings: Settings) -> None:
    """A file that one of the `settings` names was in the current folder."""
    die, boards = (document.get(key_in(document, name), {}) for name in ("die", "boards"))
    if (key := key_in(die, "mesh")) in die:
        die[key] = _moved(die[key], Path() if "die.mesh" in settings else old, new)
    for part in document.get(key_in(document, "parts"), ()):
        if (key := key_in(part, "image")) in part:
            folder = Path() if f"parts.{part[key_in(part, 'name')]}.image" in settings else old
            table, key = (part, key) if isinstance(part[key], str) else (part[key], key_in(part[key], "file"))
            table[key] = _moved(table[key], folder, new)
    for index, name in enumerate(boards):
        if not is_shipped(name, old):
            boards[index] = _moved(name, old, new)


def _moved(name: str, old: Path, new: Path) -> str:
    if Path(name).is_absolute() or old.resolve() == new.resolve():
        return name
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(old.resolve() / name, new.resolve())).as_posix()
    return (old / name).resolve().as_posix()
