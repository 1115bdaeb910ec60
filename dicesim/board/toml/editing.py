"""Changing some parts of a board file, and leaving every other character as its author wrote it.

tomlkit cannot: it gathers [[parts]] that stand apart, and drops the comments that follow a removed one.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from dicesim.board.toml.fields import KeyPath
from dicesim.board.toml.line_numbers import KEY, Span, spans_of
from dicesim.board.toml.writing import toml_key, toml_table, toml_value, wrapped_value
from dicesim.core.errors import InputError, folded_key
from dicesim.core.files import encoding_of

Keys = Mapping[str, Any]
_Splice = tuple[int, int, str]

_PART: KeyPath = ("parts", 0)
# The rest of a part's last line, and any comments after it that do not head the next table.
_TAIL = re.compile(r".*\n(?:(?:[ \t]*#.*\n)+(?=[ \t]*\n|\Z))?")
_COMMA = re.compile(r"(?:\s|#.*\n)*(,[ \t]*)")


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
            raise InputError(
                "another table stands between a part and a table of its own. Put those together."
            )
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
    span = spans_of(text).get(tuple(folded_key(str(key)) for key in place))
    if not (span and (key := re.search(rf"({KEY})\s*=\s*$", text[span.start : span.value]))):
        return text
    return _spliced(text, [(span.start + key.start(1), span.start + key.end(1), toml_key(name))])


def saved_like(original: bytes, text: str) -> bytes:
    """In the encoding of the file that it came from. Each line that is still there ends as it did."""
    encoding = encoding_of(original)
    old, new = (
        re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", original.decode(encoding)),
        text.split("\n")[:-1],
    )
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
        text = _with_key(text, key, value)
    return text


def _with_key(text: str, key: str, value: Any) -> str:
    place = (*_PART, key)
    if value is not None and (span := spans_of(text).get(place)) and span.value is not None:
        return _spliced(text, _replacing(text, place, value))
    while place in spans_of(text):
        text = _without_a_line_of(text, place)
    if value is None:
        return text
    spans = spans_of(text)
    own = (span for at, span in spans.items() if at[:-1] == _PART and text[span.start] != "[")
    start, _, end = max(own, key=lambda span: span.end)
    assignment = f"{key} = {wrapped_value(key, value)}"
    if spans[_PART].value is not None:
        return _spliced(text, [(end, end, f", {assignment}")])
    indent, end = text[text.rfind("\n", 0, start) + 1 : start], text.index("\n", end)
    return _spliced(text, [(end, end, f"\n{indent}{assignment}")])


def _replacing(text: str, place: KeyPath, value: Any) -> list[_Splice]:
    """Of a list that keeps its length, only the entries that differ."""
    _, start, end = spans_of(text)[place]
    assert start is not None
    old = tomllib.loads(f"v = {text[start:end]}")["v"]
    if isinstance(old, list) and isinstance(value, list) and len(old) == len(value):
        return [each for index, new in enumerate(value) for each in _replacing(text, (*place, index), new)]
    return [] if old == value else [(start, end, wrapped_value(str(place[-1]), value))]


def _without_a_line_of(text: str, place: KeyPath) -> str:
    """A key may have several, if it is a table. A comment on the line is kept."""
    spans = spans_of(text)
    inside = (at for at in spans if at[: len(place)] == place)
    start, _, end = spans[min(inside, key=lambda at: (spans[at].value is None, len(at)))]
    if spans[_PART].value is not None:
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
