"""A board or game file with new values, and everything else as its author wrote it."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from dicesim.board.toml.document import Document
from dicesim.board.toml.reading import MAX_BYTES, image_key, is_shipped
from dicesim.board.toml.settings import apply_settings, is_dotted, key_in, normalized
from dicesim.core.errors import InputError
from dicesim.core.files import is_file, read_text, reading
from dicesim.core.named_files import named_file
from dicesim.core.output_files import atomic, writing
from dicesim.core.parsing import Settings
from dicesim.dice.meshes import buffer_files

# That of the file, if it has one, and that to which it goes.
Folders = tuple[Path | None, Path]


def with_settings(source: str, settings: Settings, folders: Folders | None = None) -> str:
    """A param that was set outside its range or choices widens them, so that the file still reads.

    It names no file outside its folder. If it goes to another of `folders`, its files are copied there.
    """
    for path, data in (files_to_copy(source, settings, folders) if folders else {}).items():
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path, overwrite=False) as scratch:
            scratch.write_bytes(data)
    document = _with_values(source, settings)
    for table, key, _ in _file_names(document):
        if (name := _local(table[key])) != table[key]:
            table[key] = name
    return tomlkit.dumps(document)


def files_to_copy(source: str, settings: Settings, folders: Folders) -> dict[Path, bytes]:
    """What the new folder lacks, by where it belongs. It is an error if another file is in the way."""
    lacking: dict[Path, bytes] = {}
    for original, path, data in _copies(source, settings, *folders):
        with reading(path):
            there = path.read_bytes() if path.exists() else lacking.setdefault(path, data)
            if there != data and not (path.exists() and path.samefile(original)):
                problem = f"is in the way of a copy of {original}, which the new file needs"
                raise InputError(f"{path}: {problem}. Move it, or write to another folder.")
    return lacking


def _copies(
    source: str, settings: Settings, old: Path | None, new: Path
) -> Iterator[tuple[Path, Path, bytes]]:
    """Each file that `source` needs, where its copy belongs, and what that holds."""
    for table, key, setting in _file_names(_with_values(source, settings)):
        name = str(table[key]).strip()
        if setting == "boards" and is_shipped(name, old or new):
            continue
        path = named_file(new, _local(name))
        if old is None:  # it may be a stored board, whose word opens nothing
            if not is_file(path):
                raise InputError(f"{path}: there is no such file, and the new one names it. Put it there.")
            continue
        original = Path(name) if setting in normalized(settings) else named_file(old, name)
        if not is_file(original):  # a board opens without an image
            continue
        if setting == "boards":
            text = read_text(original, MAX_BYTES)
            yield original, path, with_settings(text, {}).encode()
            yield from _copies(text, {}, original.parent, path.parent)
            continue
        with reading(original):
            yield original, path, original.read_bytes()
            for each in buffer_files(original).values():
                buffer = named_file(original.parent, each)
                yield buffer, named_file(path.parent, each), buffer.read_bytes()


def _file_names(document: MutableMapping[str, Any]) -> Iterator[tuple[Any, str | int, str]]:
    """Each table or list that names a file, the key or index of the name, and the setting that it is."""
    die, boards, parts = (document.get(key_in(document, name), {}) for name in ("die", "boards", "parts"))
    if (key := key_in(die, "mesh")) in die:
        yield die, key, "die.mesh"
    for part in parts:
        if (key := key_in(part, "image")) in part:
            table, key = (part, key) if isinstance(part[key], str) else (part[key], key_in(part[key], "file"))
            yield table, key, image_key(str(part[key_in(part, "name")]).strip())
    yield from ((boards, index, "boards") for index, name in enumerate(boards) if isinstance(name, str))


def _local(name: str) -> str:
    """The same if it stays in its folder, and otherwise its last part."""
    path = Path(name)
    return path.name if path.anchor or ".." in path.parts else name


def _with_values(source: str, settings: Settings) -> tomlkit.TOMLDocument:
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
    return document
