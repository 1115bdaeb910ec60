"""A board or game file, parsed, with any settings laid over it. Its faults are told by line.

A setting is a param by its name, or any other value by its dotted key, such as parts.bull.radius.
"""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pydantic import ValidationError

from dicesim.core.errors import InputError, folded_key, quoted, suggestion
from dicesim.core.files import named_file, parse_toml
from dicesim.core.stored import check_format
from dicesim.core.units import MM, Setting, Settings, setting_text
from dicesim.model.board_file.die_spec import Images
from dicesim.model.board_file.fields import BoardError, Context, KeyPath, evaluate, faults_at, is_image_name
from dicesim.model.board_file.part_shapes import read_part_mesh
from dicesim.model.board_file.schema import FORMAT, BoardSpec, Header, PartSpec
from dicesim.model.dice.meshes import DieMesh, read_mesh
from dicesim.model.dice.shapes import USUAL_KIND
from dicesim.model.meshes import Mesh

_FIXES = {
    "missing": "it is missing. Add it.",
    "string_type": "it is not text. Put it in quotes.",
    "list_type": "it is not a list. Use [a, b, ...], or [[double brackets]] around a table's name.",
    "dict_type": "it is not a table. Give it as key = value pairs.",
    "too_short": "it is empty. Give it a value.",
    "too_long": "it has too many values. Give one or two.",
}

# For each table that can be set, whether a name comes between it and the key.
HAS_NAMES = {
    **dict.fromkeys(("rules", "die", "table", "launch", "goals"), False),
    **dict.fromkeys(("dice", "launches", "materials", "hands", "parts", "goals.share"), True),
}
# In these tables, setting one key takes the other out of the file.
_OF_A_DIE, _OF_A_LAUNCH_ZONE = {"sides": "mesh", "mesh": "sides"}, {"at": "gap", "gap": "at"}
_REPLACES = {
    **dict.fromkeys(("die", "dice"), _OF_A_DIE),
    **dict.fromkeys(("launch", "launches"), _OF_A_LAUNCH_ZONE),
    "parts": {"z": "on", "on": "z"},
}

_SHARED = ("die", "dice", "table", "launch", "launches", "materials", "hands")
# Their other keys are plain numbers.
_LENGTHS = ("size", "edge_radius", "thickness", "gap", "at", "height", "placing")
_WORDS = ("material", "mesh", "styles", "symbols", "label", "color")


T = TypeVar("T")


class NamedFiles(NamedTuple):
    """What was read of each kind of die's mesh, where its symbols' images are, and each part's mesh."""

    meshes: Mapping[str, DieMesh] = {}
    images: Mapping[str, Images] = {}
    parts: Mapping[str, Mesh] = {}

    def where(self, holds: Callable[[str, str], bool]) -> "NamedFiles":
        """Those of dice that it holds for, given the kind and the key that names the files."""
        return NamedFiles(
            {kind: mesh for kind, mesh in self.meshes.items() if holds(kind, "mesh")},
            {kind: images for kind, images in self.images.items() if holds(kind, "symbols")},
        )


NO_FILES = NamedFiles()


class Document:
    """`origin` is the file to blame. `settings` are params by their name, and others by a dotted key."""

    def __init__(self, text: str, origin: str, settings: Settings, top: type[Header] = Header) -> None:
        self.text, self.origin = text, origin
        self.tables = parse_toml(text, origin)
        self.settings: dict[str, Setting] = normalized(settings)
        self._set_at: dict[KeyPath, str] = {}
        with self.blaming():
            _check_version(self.tables)
            self.header = header = top.model_validate(self.tables)
            values = {name: param.value for name, param in header.params.items()}
            for name, value in self.settings.items():
                if is_dotted(name):
                    continue
                if name not in values:
                    raise BoardError(f"it has no param {quoted(name)} to set. {suggestion(name, values)}")
                self.settings[name] = values[name] = evaluate(str(value), {}, header.units)
            self._set_at = apply_settings(self.tables, self.settings)
        self.context = Context(header.units, values, self.section("rules") is not None)

    def section(self, name: str) -> Any:
        """As it is written, or None."""
        return self.tables.get(key_in(self.tables, name))

    def named_files(
        self, spec: BoardSpec, path: Path | None, known: NamedFiles, opens_files: bool = True
    ) -> NamedFiles:
        """What is not `known` is found beside `path`. A file that a setting names may be anywhere.

        A kind that names no files of its own has those of the usual kind.
        """

        def found(name: str, is_a_setting: bool) -> Path:
            return Path(name) if is_a_setting else named_file(path.parent if path else Path(), name)

        def mesh_of(kind: str, name: str) -> DieMesh:
            is_own = is_set(self.settings, kind, "mesh")
            return read_mesh(found(name, is_own), self.header.units) if opens_files else ()

        def part_mesh(index: int, part: str, name: str) -> Mesh:
            with faults_at("parts", index, "mesh"):
                if part in known.parts:
                    return known.parts[part]
                if not opens_files:
                    raise InputError("its triangles are missing. Restore the file, or make it again.")
                return read_part_mesh(found(name, mesh_key(part) in self.settings))

        def images_of(kind: str, symbols: list[str]) -> Images:
            if not ((is_own := is_set(self.settings, kind, "symbols")) and opens_files) and not path:
                return ()
            images = tuple(found(each, is_own) if is_image_name(each) else None for each in symbols)
            return images if any(images) else ()

        def of_each_kind(key: str, known: Mapping[str, T], find: Callable[[str, Any], T]) -> dict[str, T]:
            each: dict[str, T] = {}
            for kind, (place, die) in spec.every_die.items():
                if (written := getattr(die, key)) is None:
                    continue
                if kind != USUAL_KIND and key not in map(folded_key, self.section("dice")[place[1]]):
                    each[kind] = each[USUAL_KIND]
                else:
                    with faults_at(*place, key):
                        each[kind] = known[kind] if kind in known else find(kind, written)
            return each

        meshes = of_each_kind("mesh", known.meshes, mesh_of)
        parts = {
            part.name: part_mesh(index, part.name, part.mesh)
            for index, part in enumerate(spec.parts or ())
            if isinstance(part, PartSpec) and part.mesh is not None  # a game's are read as a board's
        }
        return NamedFiles(meshes, of_each_kind("symbols", known.images, images_of), parts)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Turns a fault at some key into an error that names the file and the line, or the setting."""
        try:
            yield
            return
        except ValidationError as error:
            fault, cause = _first_fault(error), error.errors()[0].get("ctx", {}).get("error")
        except BoardError as error:
            fault, cause = error, error.__cause__
        subject = describe(self.tables, fault.place)
        raise InputError(f"{self._source_of(fault.place)}{subject and f': {subject}'}: {fault}") from cause

    def _source_of(self, place: KeyPath) -> str:
        """A setting in the same table may be the cause, even of a fault on a line of the file."""
        keys = folded_place(place)
        near = {at: name for at, name in self._set_at.items() if at[:-1] == keys[: len(at) - 1]}
        exact = [name for at, name in near.items() if at == keys[: len(at)]]
        line = None if exact else line_of(self.text, place)
        given = " and ".join(setting_text(name, self.settings[name])[:80] for name in exact or near.values())
        return self.origin + (f", line {line}" if line else "") + (given and f", with {given}")


def _check_version(tables: dict[str, Any]) -> None:
    """It comes first, since a newer file's other keys would only mislead."""
    if (version := tables.get(key_in(tables, "format"))) is None:
        raise BoardError(f"it has no format. Begin the file with: format = {FORMAT}, above any [table].")
    with faults_at("format"):
        check_format(version, FORMAT)


def _first_fault(error: ValidationError) -> BoardError:
    detail = error.errors()[0]
    if cause := detail.get("ctx", {}).get("error"):
        return BoardError(str(cause), *detail["loc"], *getattr(cause, "place", ()))
    return BoardError(_FIXES.get(detail["type"], f"{detail['msg']}."), *detail["loc"])


def is_dotted(name: str) -> bool:
    return "." in name


def key_in(table: Mapping[str, Any], name: str) -> str:
    """`name` as the table spells it, if it has it. One that is spelt just so comes first."""
    if name in table:
        return name
    return next((key for key in table if folded_key(key) == folded_key(name)), name)


def normalized(settings: Settings) -> dict[str, Setting]:
    """With one spelling for each key, and values that can be stored."""
    found = {}
    for typed, value in settings.items():
        first, *rest = map(str.strip, str(typed).removeprefix("params.").split("."))
        if rest:
            first, rest[-1] = folded_key(first), rest[-1] if rest[0] == "share" else folded_key(rest[-1])
        if first in ("dice", "launches"):
            rest = [each.lower() for each in rest]
        is_words = isinstance(value, str) and rest[-1:] in (["symbols"], ["styles"])
        found[".".join([first, *rest])] = _words_of(str(value)) if is_words else _plain(value)
    return found


def _words_of(text: str) -> Setting:
    """A list that was typed without its quotes, or whose quotes a shell has taken."""
    words = text.strip().removeprefix("[").removesuffix("]").split(",")
    return [word.strip().strip("\"'") for word in words]


def _replaced_by(name: str) -> str | None:
    table, _, key = name.rpartition(".")
    other = _REPLACES.get(table.partition(".")[0], {}).get(key)
    return other and f"{table}.{other}"


def is_set(settings: Settings, kind: str, key: str) -> bool:
    """Whether they give this key to that kind of die itself."""
    name = f"die.{key}" if kind == USUAL_KIND else f"dice.{kind}.{key}"
    return folded_key(name) in map(folded_key, settings)


def mesh_key(part_name: str) -> str:
    return f"parts.{part_name}.mesh"


def merged(old: Settings, new: Settings) -> dict[str, Setting]:
    new = normalized(new)
    return {**{name: value for name, value in old.items() if _replaced_by(name) not in new}, **new}


def apply_settings(tables: MutableMapping[str, Any], settings: Settings) -> dict[KeyPath, str]:
    """Write the dotted ones into a parsed file, be it tomllib's or tomlkit's. Gives the place of each."""
    places = {}
    for name, value in settings.items():
        if is_dotted(name):
            table, place = _table_for(tables, name)
            table[key_in(table, str(place[-1]))] = value
            if (other := _replaced_by(name)) and other not in settings:
                table.pop(key_in(table, other.rpartition(".")[2]), None)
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
    if path[0] not in HAS_NAMES:
        raise BoardError(f"it has no table {quoted(path[0])} to set. {suggestion(path[0], HAS_NAMES)}")
    if path[0] == "parts" and len(path) > 1:
        return _part_table(tables, ".".join(path[1:]), key)
    if path[:-1] != ["goals"] and len(path) != 1 + HAS_NAMES[path[0]]:
        form = f"{path[0]}.NAME.KEY" if HAS_NAMES[path[0]] else f"{path[0]}.KEY"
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


def shared_settings(document: Document) -> dict[str, Setting]:
    """The file's tables as settings for a board, which has params and units of its own."""
    unit, params = document.context.unit, document.context.params

    def value_of(key: str, written: Any) -> Setting:
        if isinstance(written, list):
            return [value_of(key, each) for each in written]
        if key in _LENGTHS:
            return f"{evaluate(written, params, unit) * unit / MM:.12g} mm"
        return _plain(written) if key in _WORDS else evaluate(written, params)

    def settings(prefix: str, table: Mapping[str, Any]) -> Iterator[tuple[str, Setting]]:
        for key, written in table.items():
            if written == {} and prefix == "dice":
                raise BoardError("it is empty. Give it a key, such as size.", prefix, key)
            if isinstance(written, dict):
                yield from settings(f"{prefix}.{key}", written)
            else:
                yield f"{prefix}.{key}", value_of(folded_key(key), written)

    return dict(each for name in _SHARED for each in settings(name, document.section(name) or {}))


# --- Where things are in a board file. tomllib keeps no positions, so the text is scanned again.

_STRING = r""""(?:[^"\\]|\\.)*"|'[^']*'"""
KEY = rf"(?:[\w-]+|{_STRING})"
_DOTTED = rf"{KEY}(?:\s*\.\s*{KEY})*"
_HEADER = re.compile(rf"(\[\[?)\s*({_DOTTED})\s*\]\]?")
_ASSIGNMENT = re.compile(rf"({_DOTTED})\s*=\s*")
_ANY_STRING = rf""""{{3}}(?:[^\\]|\\.)*?"{{3,5}}|'{{3}}.*?'{{3,5}}|{_STRING}"""
_SCALAR = re.compile(rf"{_ANY_STRING}|[^,\]}}#\n]*[^,\]}}#\s]", re.S)
_CORNERS = re.compile(r"""\[(?:\s*+\[[^][{"'#]*+\]\s*+,?)*+\s*\]""")
_OF_NAMES = (("params",), ("goals", "share"))
_GAP = re.compile(r"(?:[\s,]+|#.*)*")


class Span(NamedTuple):
    """Offsets in the text."""

    start: int  # of its key or its header, if it has one
    value: int | None  # None for a table that is made by a header, or by dotted keys
    end: int


def without_comments(text: str) -> str:
    return re.sub(rf"(?sm)({_ANY_STRING})|^[ \t]*#[^\n]*\n|[ \t]?#[^\n]*", r"\1", text)


@lru_cache(maxsize=8)
def spans_of(text: str, depth: float = math.inf) -> Mapping[KeyPath, Span]:
    """Every table, key and entry of a list in a valid TOML text. Keys are folded.

    Corners that lie deeper than `depth` keys are passed over, as there may be a great many.
    """
    spans: dict[KeyPath, Span] = {}

    def skip(at: int) -> int:
        return gap.end() if (gap := _GAP.match(text, at)) else at

    def note(place: KeyPath, span: Span) -> int:
        is_in_a_list = span.start == span.value  # which is noted itself, and may be very long
        for holder in () if is_in_a_list else (place[:count] for count in range(1, len(place))):
            spans[holder] = Span(*spans.get(holder, (span.start, None))[:2], span.end)
        spans[place] = span
        return span.end

    def read(place: KeyPath, start: int, has_key: bool) -> int:
        at = start
        if has_key and (assignment := _ASSIGNMENT.match(text, start)):
            place, at = folded_place(place + _keys(assignment[1])), assignment.end()
        if text[at] not in "[{":
            scalar = _SCALAR.match(text, at)
            return note(place, Span(start, at, scalar.end() if scalar else len(text)))
        if len(place) >= depth and (corners := _CORNERS.match(text, at)):
            return note(place, Span(start, at, corners.end()))
        inner, index, is_table = note(place, Span(start, at, at + 1)), 0, text[at] == "{"
        while text[inner := skip(inner)] not in "]}":
            inner, index = read(place if is_table else (*place, index), inner, is_table), index + 1
        return note(place, Span(start, at, inner + 1))

    seen: Counter[KeyPath] = Counter()  # the entries so far of each [[array]]
    table: KeyPath = ()
    at = 0
    while (at := skip(at)) < len(text):
        if not (header := _HEADER.match(text, at)):
            at = read(table, at, has_key=True)
            continue
        table, keys = (), folded_place(_keys(header[2]))
        for count, key in enumerate(keys, start=1):
            table += (key,)
            if count == len(keys) and header[1] == "[[":
                seen[table] += 1
            if seen[table]:
                table += (seen[table] - 1,)
        at = note(table, Span(at, None, header.end()))
    return spans


def folded_place(place: KeyPath) -> KeyPath:
    """The names of params and of zones keep their spelling, as r and R are two."""
    folded: KeyPath = ()
    for key in place:
        folded += (key if isinstance(key, int) or folded in _OF_NAMES else folded_key(key),)
    return folded


def line_of(text: str, place: KeyPath) -> int | None:
    """The line that sets `place`, or else the nearest table or key that holds it."""
    spans, wanted = spans_of(text, len(place)), folded_place(place)
    holders = (spans[wanted[:n]] for n in range(len(wanted), 0, -1) if wanted[:n] in spans)
    return next((text.count("\n", 0, span.start) + 1 for span in holders), None)


def keys_in_header(text: str, span: Span) -> int:
    """Of the [header] at which a span starts. It is 0 if there is none."""
    header = _HEADER.match(text, span.start) if span.value is None else None
    return len(_keys(header[2])) if header else 0


def describe(document: dict[str, Any], place: KeyPath) -> str:
    """A place in the author's words, such as: part "bull", radius."""
    words: list[str] = []
    match place:
        case ("parts", int(index), *rest):
            name = _entry(_entry(document, "parts")[index], "name")
            words.append(f"part {quoted(name) if isinstance(name, str) else index + 1}")
            place = tuple(rest)
    if keys := [quoted(step)[1:-1] for step in place if isinstance(step, str) and step != "[key]"]:
        words.append(".".join(keys))
    return ", ".join(words)


def _keys(dotted: str) -> KeyPath:
    keys = re.findall(KEY, dotted)
    return tuple(tomllib.loads(f"k={key}")["k"] if key[0] in "\"'" else key for key in keys)


def _entry(table: object, key: str) -> Any:
    entries = table.items() if isinstance(table, dict) else ()
    return next((value for typed, value in entries if folded_key(typed) == key), None)
