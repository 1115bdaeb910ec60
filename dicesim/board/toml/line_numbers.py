"""Where things are in a board file. tomllib keeps no positions, so the text is scanned again."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from dicesim.board.toml.fields import KeyPath
from dicesim.core.errors import folded_key, quoted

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
