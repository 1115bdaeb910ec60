"""The errors that dicesim raises on purpose. Each reads as one line: the place, the fault, the fix.

An error or a warning names an argument as `out=`, `overwrite=True` or `engine="numba"`, with the backticks.
The command line prints its flag instead.
"""

import difflib
import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")


class DicesimError(Exception):
    """The base of all our errors."""


class InputError(DicesimError, ValueError):
    """A file, option or argument that cannot be used."""


class RulesError(InputError):
    """A mistake in the user's Python. If it stopped a match, `finished` has the games that ended."""

    finished: Any = None


class GivenUpError(InputError):
    """One game has gone so long without progress that it is left unfinished. That may be mere bad luck."""


class IllegalMoveError(DicesimError):
    """A well-formed action that the rules do not allow now."""


class DicesimWarning(UserWarning):
    """Input that was accepted, but may not be what was meant."""


def warn(text: str) -> None:
    """A `DicesimWarning`, which points at the nearest line of the user's own code."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("dicesim."):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, DicesimWarning, stacklevel=level)


def or_raise(result: T | InputError) -> T:
    """For what a worker sends back, which is its error if one failure must not stop the others."""
    if isinstance(result, InputError):
        raise result
    return result


def os_reason(error: OSError) -> str:
    """The system's own words, on one line."""
    return os.strerror(error.errno) if error.errno else printable(" ".join(str(error).split())[:200])


def quoted(value: object) -> str:
    """A user's text made safe and short enough for a one-line message."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value)[:200])
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def is_printable(text: str) -> bool:
    """Free of anything that could steer a terminal. Joiners are part of some scripts, and of emoji."""
    return all(c.isprintable() or c in "\xa0\u200c\u200d" for c in text)


def as_typed(argument: str) -> str:
    """Without a UTF-8 locale, Python hands over the bytes of an accented argument undecoded."""
    with suppress(UnicodeError):
        return argument.encode(errors="surrogateescape").decode()
    return argument


def printable(text: str) -> str:
    """With a question mark for anything that could steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if is_printable(c) else "?" for c in as_typed(text))


@lru_cache(maxsize=1024)
def folded_key(key: str) -> str:
    """A key or a column's name as we spell it, however it was typed."""
    return re.sub(r"[\s_-]+", "_", key.strip().lower()).replace("colour", "color")


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    by_folded = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(word[:100].casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    names = list(dict.fromkeys(known))
    if match := closest(word, names):
        return f'Did you mean "{match}"?'
    if not names:
        return "None is defined."
    return f"Use one of: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"


def look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    """The entry that a user named, in any letter case."""
    try:
        return known[str(name).strip().lower()]
    except KeyError:
        raise InputError(f"there is no {kind} {quoted(name)}. {suggestion(str(name), known)}") from None


# Any other flag is its argument's name, with hyphens.
_FLAGS = {"overwrite": "--force", "params": "--set", "seconds": "--minutes", "values": "--sweep NAME=V,V"}
_ARGUMENT = re.compile(r'`([a-z_]+)=(?:True|"?(\w+)"?)?`')


def with_flags(message: object) -> str:
    """For the terminal and the window, with each of the library's arguments as its flag."""

    def flag(found: re.Match[str]) -> str:
        name = _FLAGS.get(found[1], f"--{found[1].replace('_', '-')}")
        return f"{name} {found[2]}" if found[2] else name

    return _ARGUMENT.sub(flag, str(message))
