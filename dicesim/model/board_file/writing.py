"""Writing a board file, or changing its parts or values and leaving all else as its author wrote it.

Lines are spliced, as tomlkit gathers parts that stand apart, and drops the comments after a removed one.
"""

import os
import re
import textwrap
import tomllib
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import ExitStack, contextmanager
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit

from dicesim.core.errors import InputError, folded_key
from dicesim.core.files import (
    atomic,
    encoding_of,
    is_file,
    named_file,
    numbered_names,
    parse_toml,
    read_bytes,
    read_text,
    reading,
    writing,
)
from dicesim.core.units import Settings
from dicesim.model.board_file.document import (
    HAS_NAMES,
    KEY,
    Document,
    Span,
    apply_settings,
    folded_place,
    is_dotted,
    key_in,
    keys_in_header,
    mesh_key,
    normalized,
    spans_of,
)
from dicesim.model.board_file.fields import KeyPath, is_image_name
from dicesim.model.board_file.reading import MAX_BYTES, image_key, is_shipped
from dicesim.model.mesh_files import buffer_files

Keys = Mapping[str, Any]
_Splice = tuple[int, int, str]
_Copy = tuple[Path, Path, bytes]  # a file, where its copy belongs, and what that holds

_PART: KeyPath = ("parts", 0)
# The rest of a part's last line, and any comments after it that do not head the next table.
_TAIL = re.compile(r".*\n(?:(?:[ \t]*#.*\n)+(?=[ \t]*\n|\Z))?")
_COMMA = re.compile(r"(?:\s|#.*\n)*(,[ \t]*)")

# That of the file, if it has one, and that to which it goes.
Folders = tuple[Path | None, Path]


def toml_table(name: str | None, keys: Mapping[str, Any]) -> str:
    """Keys whose value is None are left out."""
    lines = [f"[{name}]"] if name else []
    given = {key: value for key, value in keys.items() if value is not None}
    lines += [f"{_toml_key(key)} = {_wrapped_value(key, value)}" for key, value in given.items()]
    return "\n".join(lines) + "\n"


def _wrapped_value(key: str, value: Any) -> str:
    """A long outline is broken between the entries of its lists."""
    line = toml_value(value)
    if key not in ("polygon", "holes"):
        return line
    joined = line.replace(" ", "\0").replace("],\0[", "], [").replace("},\0", "}, ")
    wrapper = textwrap.TextWrapper(110, break_long_words=False, break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = " " * len(f"{key} = "), "    "
    return wrapper.fill(joined).lstrip().replace("\0", " ")


def _toml_key(key: str) -> str:
    return tomlkit.key(key).as_string()


def _dotted(keys: KeyPath) -> str:
    return ".".join(_toml_key(str(key)) for key in keys)


def toml_value(value: Any) -> str:
    """Lists and tables are joined here, as tomlkit takes many times as long over a polygon."""
    if isinstance(value, dict):
        pairs = (f"{_toml_key(key)} = {toml_value(each)}" for key, each in value.items() if each is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return tomlkit.item(int(value) if isinstance(value, float) and value.is_integer() else value).as_string()


def with_parts(text: str, changed: Mapping[int, Keys | None], added: Sequence[tuple[int, Keys]] = ()) -> str:
    """Parts go by their index, and one that is added goes before that index. None removes a part or a key.

    Here and below, the text ends in a newline.
    """
    spans = spans_of(text)
    entries = [span for place, span in spans.items() if place[:1] == ("parts",) and len(place) == 2]
    is_inline = ("parts",) in spans and spans["parts",].value is not None
    return _spliced(text, list((_in_a_list if is_inline else _in_tables)(text, entries, changed, added)))


def _in_tables(
    text: str, entries: list[Span], changed: Mapping[int, Keys | None], added: Sequence[tuple[int, Keys]]
) -> Iterator[_Splice]:
    for index, keys in changed.items():
        start, end = _whole_lines(text, entries[index])
        if keys is not None:
            yield start, end, _with_keys(text[start:end], keys)
        elif any(place[0] != "parts" for place in spans_of(text[start:end])):
            problem = "another table stands between a part and a table of its own"
            raise InputError(f"{problem}. Put those together.")
        else:
            yield start - text.endswith("\n\n", 0, start), end, ""
    for index, keys in added:
        if entries and not index:
            at = _whole_lines(text, entries[0])[0]
            yield at, at, toml_table("[parts]", keys) + "\n"
        else:
            tail = _TAIL.match(text, entries[index - 1].end) if entries else None
            at = tail.end() if tail else len(text)
            yield at, at, "\n" + toml_table("[parts]", keys)


def _in_a_list(
    text: str, entries: list[Span], changed: Mapping[int, Keys | None], added: Sequence[tuple[int, Keys]]
) -> Iterator[_Splice]:
    before, after = "parts = [", "]\n"
    for index, keys in changed.items():
        start, _, end = entries[index]
        if keys is not None:
            yield start, end, _with_keys(before + text[start:end] + after, keys)[len(before) : -len(after)]
            continue
        yield start, end, ""
        if comma := _COMMA.match(text, end):
            yield *comma.span(1), ""
    is_followed = entries and changed.get(len(entries) - 1, {}) is not None and len(entries) in dict(added)
    if is_followed and not _COMMA.match(text, end := entries[-1].end):
        yield end, end, ","
    for index, keys in added:
        at = entries[index].start if index < len(entries) else spans_of(text)["parts",].end - 1
        yield at, at, f"{toml_value(dict(keys))},\n"


def with_comments(text: str, comments: Mapping[int, Sequence[str]]) -> str:
    """Whole lines, below the parts with these indices."""
    ends = ((_whole_lines(text, spans_of(text)["parts", i])[1], lines) for i, lines in comments.items())
    return _spliced(text, [(end, end, "".join(f"{line}\n" for line in lines)) for end, lines in ends])


def with_key_renamed(text: str, place: KeyPath, name: str) -> str:
    span = spans_of(text).get(folded_place(place))
    if not (span and (key := re.search(rf"({KEY})\s*=\s*$", text[span.start : span.value]))):
        return text
    return _spliced(text, [(span.start + key.start(1), span.start + key.end(1), _toml_key(name))])


def saved_like(original: bytes, text: str) -> bytes:
    """In the encoding of the file that it came from. Each line that is still there ends as it did."""
    encoding = encoding_of(original)
    old = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", original.decode(encoding))
    new = text.split("\n")[:-1]
    bare = [line.rstrip("\r\n") for line in old]
    ends = [line[len(words) :] for line, words in zip(old, bare, strict=True)]
    new_ends = [ends[0] or "\n"] * len(new)
    for was, now, count in SequenceMatcher(None, bare, new).get_matching_blocks():
        new_ends[now : now + count] = (end or new_ends[0] for end in ends[was : was + count])
    new_ends[-1] *= bool(ends[-1])
    # A letter that Windows text lacks becomes an escape, which TOML reads as that letter.
    return "".join(map(str.__add__, new, new_ends)).encode(encoding, "backslashreplace")


def _with_keys(text: str, keys: Keys) -> str:
    """In a file of just that part, which is quick to scan again after each key."""
    for key, value in keys.items():
        text = with_value(text, (*_PART, key), value)
    return text


def with_value(text: str, place: KeyPath, value: Any) -> str:
    """At any place in the file. None removes what is there."""
    at, depth = folded_place(place), max(len(place), 3)
    if value is not None and (span := spans_of(text, depth).get(at)) and span.value is not None:
        return _spliced(text, _replacing(text, at, value))
    while at in spans_of(text, depth):
        text = _without_a_line_of(text, at)
    return text if value is None else _with_a_new_key(text, _as_spelt(text, place), value)


def _with_a_new_key(text: str, keys: KeyPath, value: Any) -> str:
    """It goes last in the nearest table that is written out, or else in a new one at the end."""
    spans, place = spans_of(text, max(len(keys), 3)), folded_place(keys)

    def assignment(count: int) -> str:
        return f"{_dotted(keys[count:])} = {_wrapped_value(str(keys[-1]), value)}"

    is_dotted_at_the_top = False
    for count in range(len(place) - 1, 0, -1):
        if not (span := spans.get(place[:count])):
            continue
        if span.value is not None:
            at = len(text[: span.end - 1].rstrip())
            return _spliced(text, [(at, at, f"{',' * (at > span.value + 1)} {assignment(count)}")])
        if (in_header := keys_in_header(text, span)) == sum(isinstance(key, str) for key in place[:count]):
            return _with_a_line(text, spans, span.start, assignment(count))
        is_dotted_at_the_top = not in_header
    if len(place) == 1 or is_dotted_at_the_top:
        return _with_a_line(text, spans, -1, assignment(0))
    count = 2 if HAS_NAMES.get(str(place[0])) and len(place) > 2 else 1
    return f"{text}\n[{_dotted(keys[:count])}]\n{assignment(count)}\n"


def _with_a_line(text: str, spans: Mapping[KeyPath, Span], header: int, line: str) -> str:
    """After the last key under the header that starts there."""
    later = (span.start for span in spans.values() if span.start > header and keys_in_header(text, span))
    limit = min(later, default=len(text))
    own = (span for span in spans.values() if span.value is not None and header < span.start < limit)
    start, _, end = max(own, key=lambda span: span.end, default=Span(header, None, header))
    indent, end = text[text.rfind("\n", 0, start) + 1 : start], text.index("\n", end)
    return _spliced(text, [(end, end, f"\n{indent}{line}")])


def _as_spelt(text: str, place: KeyPath) -> KeyPath:
    """As far as the file has those keys. Gives the rest as they are."""
    found: Any = parse_toml(text, "the file")
    for count, key in enumerate(place[:-1]):
        spelt = key if isinstance(key, int) else key_in(found, key)
        if isinstance(found, dict) and spelt not in found:
            break
        found, place = found[spelt], (*place[:count], spelt, *place[count + 1 :])
    return place


def with_param_values(text: str, values: Mapping[str, float]) -> str:
    """One that is outside its range or its choices widens them, so that the file still reads."""
    read = Document(text, "the file", {})
    for name, value in values.items():
        was, written, place = read.header.params[name], read.section("params")[name], ("params", name)
        if value == was.value:
            continue
        text = with_value(text, (*place, "value") if isinstance(written, dict) else place, value)
        if was.choices and value not in was.choices:
            text = with_value(text, (*place, "choices"), [*written[key_in(written, "choices")], value])
        if was.min is not None and was.max is not None and not was.min <= value <= was.max:
            text = with_value(text, (*place, "min" if value < was.min else "max"), value)
    return text


def _replacing(text: str, place: KeyPath, value: Any) -> list[_Splice]:
    """Of a list that keeps its length, only the entries that differ."""
    _, start, end = spans_of(text, max(len(place), 3))[place]
    assert start is not None
    old = tomllib.loads(f"v = {text[start:end]}")["v"]
    if isinstance(old, list) and isinstance(value, list) and len(old) == len(value):
        return [each for index, new in enumerate(value) for each in _replacing(text, (*place, index), new)]
    is_same = old == value and isinstance(old, bool) == isinstance(value, bool)
    return [] if is_same else [(start, end, _wrapped_value(str(place[-1]), value))]


def _without_a_line_of(text: str, place: KeyPath) -> str:
    """A key may have several, if it is a table. A comment on the line is kept."""
    spans = spans_of(text)
    inside = (at for at in spans if at[: len(place)] == place)
    first = min(inside, key=lambda at: (spans[at].value is None, len(at)))
    start, _, end = spans[first]
    if any(spans[first[:count]].value is not None for count in range(1, len(first))):
        if comma := _COMMA.match(text, end):
            return text[:start] + text[comma.end() :]
        return text[:start].rstrip().removesuffix(",") + text[end:]
    end = text.index("]", start) + 1 + (text[start + 1] == "[") if text[start] == "[" else end
    rest = text[end:].lstrip(" \t")
    return text[:start].rstrip(" \t") + rest[1:] if rest[0] == "\n" else text[:start] + rest


def _whole_lines(text: str, span: Span) -> tuple[int, int]:
    return text.rfind("\n", 0, span.start) + 1, text.index("\n", span.end) + 1


def _spliced(text: str, splices: Sequence[_Splice]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def with_settings(source: str, settings: Settings, folders: Folders | None = None) -> str:
    """A param that was set outside its range or choices widens them, so that the file still reads.

    It names no file outside its folder. If it goes to another of `folders`, its files are copied there.
    """
    write_copies(files_to_copy(source, settings, folders) if folders else {})
    document = _with_values(source, settings)
    for table, key, _ in _file_names(document):
        if (name := _local(table[key])) != table[key]:
            table[key] = name
    return tomlkit.dumps(document)


def files_to_copy(source: str, settings: Settings, folders: Folders) -> dict[Path, bytes]:
    """What the new folder lacks, by where it belongs. It is an error if another file is in the way."""
    return _lacking(_copies(source, settings, *folders))


def write_copies(files: Mapping[Path, bytes]) -> None:
    for path, data in files.items():
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path, overwrite=False) as scratch:
            scratch.write_bytes(data)


@contextmanager
def mesh_in(folder: Path, original: Path) -> Iterator[str]:
    """Its name in `folder`. One from elsewhere is copied there, and taken away again if the block fails."""
    real, home = (Path(os.path.realpath(each)) for each in (original, folder))
    if real.is_relative_to(home):
        yield real.relative_to(home).as_posix()
        return
    data, names = read_bytes(original), numbered_names(folder / original.name)
    not_links = (each for each in names if not each.is_symlink())
    path = next(
        each for each in not_links if not each.exists() or (is_file(each) and read_bytes(each) == data)
    )
    write_copies(lacking := _lacking(_with_its_buffers(original, path)))
    with ExitStack() as on_failure:
        for each in lacking:
            on_failure.callback(each.unlink)
        yield path.name
        on_failure.pop_all()


def _lacking(copies: Iterable[_Copy]) -> dict[Path, bytes]:
    lacking: dict[Path, bytes] = {}
    for original, path, data in copies:
        with reading(path):
            there = path.read_bytes() if path.exists() else lacking.setdefault(path, data)
            if there != data and not (path.exists() and path.samefile(original)):
                problem = f"is in the way of a copy of {original}, which the new file needs"
                raise InputError(f"{path}: {problem}. Move it, or write to another folder.")
    return lacking


def _copies(source: str, settings: Settings, old: Path | None, new: Path) -> Iterator[_Copy]:
    """Of each file that `source` needs."""
    given = {folded_key(name) if name.startswith("dice.") else name for name in normalized(settings)}
    for table, key, setting in _file_names(_with_values(source, settings)):
        name = str(table[key]).strip()
        if setting == "boards" and is_shipped(name, old or new):
            continue
        path = named_file(new, _local(name))
        if old is None:  # it may be a stored board, whose word opens nothing
            if not is_file(path):
                raise InputError(f"{path}: there is no such file, and the new one names it. Put it there.")
            continue
        original = Path(name) if setting in given else named_file(old, name)
        if not is_file(original):  # a board opens without an image
            continue
        if setting == "boards":
            text = read_text(original, MAX_BYTES)
            yield original, path, with_settings(text, {}).encode()
            yield from _copies(text, {}, original.parent, path.parent)
            continue
        yield from _with_its_buffers(original, path)


def _with_its_buffers(original: Path, path: Path) -> Iterator[_Copy]:
    with reading(original):
        yield original, path, original.read_bytes()
        for each in buffer_files(original).values():
            buffer = named_file(original.parent, each)
            yield buffer, named_file(path.parent, each), buffer.read_bytes()


def _file_names(document: MutableMapping[str, Any]) -> Iterator[tuple[Any, str | int, str]]:
    """Each table or list that names a file, the key or index of the name, and the setting that it is."""
    die, dice, boards, parts = (
        document.get(key_in(document, name), {}) for name in ("die", "dice", "boards", "parts")
    )
    for name, kind in {"die": die, **{f"dice.{folded_key(name)}": dice[name] for name in dice}}.items():
        if (key := key_in(kind, "mesh")) in kind:
            yield kind, key, f"{name}.mesh"
        for index, symbol in enumerate(symbols := kind.get(key_in(kind, "symbols"), ())):
            if is_image_name(str(symbol)):
                yield symbols, index, f"{name}.symbols"
    for part in parts:
        if (key := key_in(part, "mesh")) in part:
            yield part, key, mesh_key(str(part[key_in(part, "name")]).strip())
        if (key := key_in(part, "image")) in part:
            table, key = (part, key) if isinstance(part[key], str) else (part[key], key_in(part[key], "file"))
            yield table, key, image_key(str(part[key_in(part, "name")]).strip())
    yield from ((boards, index, "boards") for index, name in enumerate(boards) if isinstance(name, str))


def _local(name: str) -> str:
    """The same if it stays in its folder, and otherwise its last part."""
    path = Path(name)
    return path.name if path.anchor or ".." in path.parts else name


def _with_values(source: str, settings: Settings) -> tomlkit.TOMLDocument:
    read = Document(source, "the file", settings)
    values = {name: read.context.params[name] for name in read.settings if not is_dotted(name)}
    document = tomlkit.parse(with_param_values(source, values))
    apply_settings(document, read.settings)
    return document
