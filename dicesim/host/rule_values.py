"""Finding the rules of a class by its annotations, and reading their values from a [rules] table."""

import copy
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from dicesim.board.toml.fields import BoardError, NotWholeError, advice_for, as_list, as_switch, evaluate
from dicesim.core.errors import InputError, folded_key, printable, quoted, suggestion
from dicesim.host.rules import Rules

NONE = "none"  # TOML has no such value
_MUTABLE = (list, dict, set, deque)


class RuleValues(SimpleNamespace):
    """An attribute for each rule. It needs none of the game's code."""

    def __init__(self, /, **values: Any) -> None:
        frozen = {name: tuple(each) for name, each in values.items() if isinstance(each, list)}
        super().__init__(**values | frozen)

    def as_json(self) -> dict[str, Any]:
        return {name: list(each) if isinstance(each, tuple) else each for name, each in vars(self).items()}

    def differences(self, usual: "RuleValues") -> str:
        """Such as "dice 4, target 120"."""
        changed = (
            f"{name} {str(value).lower() if isinstance(value, bool) else value}"
            for name, value in self.as_json().items()
            if (name, value) not in usual.as_json().items() and value is not None and "\n" not in str(value)
        )
        return printable(", ".join(changed))


def rule_types(rules: type[Rules]) -> dict[str, Any]:
    """Of its annotated values, those that a file can give."""
    return {
        name: hint
        for name, hint in get_type_hints(rules, include_extras=True).items()
        if hasattr(rules, name) and not hasattr(Rules, name) and name[0] != "_" and _can_be_read(hint)
    }


def usual_values(rules: type[Rules]) -> RuleValues:
    return RuleValues(**{name: getattr(rules, name) for name in rule_types(rules)})


def read_values(rules: type[Rules], table: Mapping[str, Any], params: Mapping[str, float]) -> RuleValues:
    types, given = rule_types(rules), dict[str, Any]()
    names = {folded_key(name): name for name in types}
    for typed, value in table.items():
        if (name := names.get(folded_key(typed))) is None:
            if folded_key(typed) == "name":
                continue
            annotate = f"Annotate it in {rules.__name__}, as in dice: int = 3."
            fix = advice_for(typed, types) if types else annotate
            raise BoardError(f"there is no such key. {fix}", "rules", typed)
        if name in given:
            raise BoardError("it is given twice. Remove one.", "rules", typed)
        try:
            given[name] = _read(types[name], value, params)
        except InputError as error:
            raise BoardError(str(error), "rules", typed) from error
    if len(chosen := [name for name in rules.one_of if given.get(name) is not None]) > 1:
        raise BoardError(f"a game has {chosen[0]} or {chosen[1]}, not both. Keep one.", "rules", chosen[1])
    left_out = dict.fromkeys(rules.one_of if chosen else ())
    return RuleValues(**vars(usual_values(rules)) | left_out | given)


def read_stored(rules: type[Rules], stored: RuleValues) -> RuleValues:
    """The file may have been edited, and the class may have gained or lost a rule since."""
    known = {name: value for name, value in stored.as_json().items() if name in rule_types(rules)}
    usual = usual_values(rules).as_json()
    changed = {name: NONE if each is None else each for name, each in known.items() if each != usual[name]}
    try:
        return read_values(rules, changed, {})
    except BoardError as error:
        raise InputError(f"its rule {quoted(error.place[-1])} cannot be used: {error}") from None


def instance(rules: type[Rules], values: RuleValues) -> Any:
    """For one game. Hundreds are played at once, so it shares no list, dict or set with its class."""
    made = rules.__new__(rules)
    shared = {name: value for base in rules.__mro__[-2::-1] for name, value in vars(base).items()}
    mutable = (name for name, each in shared.items() if isinstance(each, _MUTABLE) and name[:2] != "__")
    own = {name: copy.deepcopy(shared[name]) for name in mutable}
    given = {
        name: list(value) if isinstance(own.get(name), list) and value is not None else value
        for name, value in vars(values).items()
    }
    vars(made).update(own | given)
    made.__init__()  # type: ignore[misc]
    vars(made).update(given)  # a dataclass's own __init__ puts the defaults back
    return made


def _can_be_read(hint: Any) -> bool:
    origin, arguments = get_origin(hint), [each for each in get_args(hint) if each not in (..., NoneType)]
    if origin is Annotated:
        return _can_be_read(arguments[0])
    if origin in (Union, UnionType):
        return all(map(_can_be_read, arguments))
    if origin in (tuple, list):
        return all(_can_be_read(each) and get_origin(each) not in (tuple, list) for each in arguments)
    return origin is Literal or hint in (bool, int, float, str)


def _read(hint: Any, value: Any, params: Mapping[str, float]) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        found = _read(arguments[0], value, params)
        for allowed in arguments[1:]:
            if isinstance(allowed, range) and found is not None and found not in allowed:
                raise InputError(f"{found} is out of range. Give from {allowed[0]} to {allowed[-1]:,}.")
        return found
    if origin in (Union, UnionType):
        if NoneType in arguments and str(value).strip().lower() == NONE:
            return None
        *others, last = (each for each in arguments if each is not NoneType)
        for each in others:
            with suppress(InputError):
                return _read(each, value, params)
        return _read(last, value, params)
    if origin in (tuple, list):
        items = as_list(value)
        assert isinstance(items, list)
        kinds = arguments[:1] * len(items) if origin is list or ... in arguments else arguments
        if len(kinds) != len(items):
            raise InputError(f"it has {len(items)} values. Give {len(kinds)}.")
        return tuple(_read(kind, item, params) for kind, item in zip(kinds, items, strict=True))
    if origin is Literal:
        known = {folded_key(str(each)): each for each in arguments}
        word = str(value) if isinstance(arguments[0], str) else f"{evaluate(value, params):g}"
        if folded_key(word) not in known:
            raise InputError(f"there is no choice {quoted(word)}. {suggestion(word, map(str, arguments))}")
        return known[folded_key(word)]
    return _read_plain(hint, value, params)


def _read_plain(kind: type, value: Any, params: Mapping[str, float]) -> Any:
    if kind is str:
        if isinstance(value, list | dict):
            raise InputError("it is not text. Put it in quotes.")
        return f"{value:g}" if isinstance(value, float) else str(value)
    if kind is bool:
        return as_switch(value, params)
    number = evaluate(value, params)
    if kind is int and abs(number - round(number)) > 1e-9:
        raise NotWholeError(f"{number:g} is not a whole number. Round it.")
    return round(number) if kind is int else number
