"""Checking the types of the arguments that the library is given, by their annotations."""

import inspect
import os
import reprlib
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from dicesim.core.errors import InputError, printable

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_WORDS: dict[object, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a pair of numbers",
    Mapping: "a dictionary whose keys are text",
    os.PathLike: "a path",
}


class _MisfitError(Exception):
    pass


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a public function. An argument of the wrong type raises `InputError`, before any work is done.

    It is as lenient as a caller would expect: 1e5 is a whole number, and a list or an array is a pair.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def with_checks(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        given = signature.bind(*arguments, **named)
        for name, value in given.arguments.items():
            try:
                given.arguments[name] = _fitted(value, wanted := signature.parameters[name].annotation)
            except _MisfitError:
                raise InputError(f"`{name}=` cannot be {_shown(value)}. Give {_described(wanted)}.") from None
        return function(*given.args, **given.kwargs)

    return with_checks


def _fitted(value: Any, wanted: Any) -> Any:
    """The value as the annotation has it."""
    if wanted is inspect.Parameter.empty or isinstance(wanted, str):  # a class that is not imported yet
        return value
    kind, parts = _kind(wanted), get_args(wanted)
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if kind in (Union, UnionType):
        for part in parts:
            with suppress(_MisfitError):
                return _fitted(value, part)
    elif kind is bool:
        if isinstance(value, int) and value in (0, 1):
            return bool(value)
    elif kind in (int, float):
        if _is_number(value) and (kind is float or value % 1 == 0):
            return value if isinstance(value, int) else kind(value)
    elif kind in (tuple, Sequence):
        # A set has no order, so the same seed would not give the same result.
        if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set | frozenset):
            items = list(value)
            if kind is Sequence:
                return [_fitted(item, parts[0]) for item in items]
            if len(items) == len(parts):
                return tuple(map(_fitted, items, parts))
    elif kind is Callable:
        with suppress(TypeError):
            with suppress(ValueError):  # some of Python's own have no signature
                inspect.signature(value).bind(*parts[0])
            return value
    elif kind is type:
        if isinstance(value, type) and issubclass(value, parts[0]):
            return value
    elif isinstance(value, kind) and (kind is not Mapping or all(isinstance(key, str) for key in value)):
        return value
    raise _MisfitError


def _is_number(value: object) -> bool:
    if isinstance(value, int):
        return not isinstance(value, bool) and abs(value) <= sys.float_info.max
    return isinstance(value, Real)


def _kind(wanted: Any) -> Any:
    """A word from a fixed few is only text here. Whoever looks it up can suggest the right one."""
    return str if get_origin(wanted) is Literal else get_origin(wanted) or wanted


def _shown(value: object) -> str:
    if type(value).__module__.startswith("dicesim."):
        return f"this {type(value).__name__}"
    return printable(reprlib.repr(value))


def _described(wanted: Any) -> str:
    choices = get_args(wanted) if _kind(wanted) in (Union, UnionType) else [wanted]
    *others, last = dict.fromkeys(_words(each) for each in choices if each is not NoneType)
    return f"{', '.join(others)} or {last}" if others else last


def _words(wanted: Any) -> str:
    kind, parts = _kind(wanted), get_args(wanted)
    if kind is type:
        return f"a subclass of {parts[0].__name__}"
    if kind is Callable:
        return f"a function of {len(parts[0])} arguments"
    if kind is Sequence:
        return f"a list in which each is {_described(parts[0])}"
    return _WORDS.get(kind) or f"a {kind.__name__}"
