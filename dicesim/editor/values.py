"""Changing the values of a file as its author would: params move, expressions stay, and units are kept."""

import math
import re
import tomllib
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from itertools import count
from keyword import kwlist
from typing import Any

import numpy as np

from dicesim.core.errors import InputError, quoted
from dicesim.core.units import METRES_PER, MM
from dicesim.editor.draft import Draft
from dicesim.model.board_file.fields import KeyPath, evaluate
from dicesim.model.board_file.writing import toml_value, with_param_values
from dicesim.model.board_file.written_part import as_written, with_term

_LENGTHS = {
    *("at", "z", "rect", "radius", "inner_radius", "polygon", "thickness"),
    *("step", "size", "gap", "height"),
}
_WORDS = {"name", "on", "zone", "label", "color", "material"}
_COUNTS = {"multiplier", "bonus", "count"}
_NUMBER = r"\s*([-+]?\d*[.,]?\d+)\s*"
_MEASURE = re.compile(rf"{_NUMBER}({'|'.join(METRES_PER)})\s*", re.I)
_NAME = re.compile(r"\s*(-?)\s*([^\W\d]\w*)\s*")

# By how much each is to change: a number, or one for each entry of a pair. Lengths are in metres.
Shifts = Mapping[KeyPath, Any]


def in_units(draft: Draft, metres: Any) -> Any:
    """Those of the file, to about a thousandth of a millimetre."""
    return as_written(np.divide(metres, unit := draft.document.context.unit), unit)


def _key_of(place: KeyPath) -> str:
    return next(key for key in reversed(place) if isinstance(key, str))


def unit_of(draft: Draft, place: KeyPath) -> float | None:
    is_length = _key_of(place) in _LENGTHS and place[0] != "rules"
    return draft.document.context.unit if is_length else None


def number_in(draft: Draft, place: KeyPath, written: Any) -> float:
    """In the file's units."""
    return evaluate(written, draft.document.context.params, unit_of(draft, place))


def written_or_usual(draft: Draft, place: KeyPath) -> Any:
    """What a file leaves out, as it would be written. It is None for what has no such value."""
    if (written := draft.written(place)) is not None:
        return written
    if isinstance(index := place[-1], int):
        whole = written_or_usual(draft, place[:-1])
        return whole[index] if isinstance(whole, list) else whole
    key, zone = index, draft.spec.launch
    if place[0] == "launches" and key not in ("at", "gap", "rotate", "label"):
        return written_or_usual(draft, ("launch", key))
    if place[0] == "launch" and key in ("size", "gap", "thickness", "height"):
        return in_units(draft, getattr(zone, key))
    if place[0] == "rules":
        return draft.game.rules.as_json().get(key)
    if place[0] == "die":
        return draft.spec.die.sides if key == "sides" else in_units(draft, draft.spec.die.size)
    return {"at": [0, 0], "step": [0, 0], "rotate": 0, "scale": 1}.get(key)


def with_entry(draft: Draft, place: KeyPath, value: Any) -> Draft:
    """`place` may be one of a pair that the file leaves out, or gives as a single value."""
    if isinstance(index := place[-1], int) and value is None:
        raise InputError("That field cannot be empty. Type a number.")
    if isinstance(index, int) and not isinstance(draft.written(place[:-1]), list):
        pair = [written_or_usual(draft, (*place[:-1], each)) for each in (0, 1)]
        pair[index] = value
        return draft.with_value(place[:-1], pair)
    return draft.with_value(place, value)


def shifted(draft: Draft, shifts: Shifts, moves_params: bool = True) -> Draft:
    """A value that is a param moves that param. Any other expression gets a term added."""
    wanted = {}
    for place, shift in _each(shifts):
        if as_written(change := shift / ((unit := unit_of(draft, place)) or 1), unit):
            wanted[place] = number_in(draft, place, written_or_usual(draft, place)) + change
    params: dict[str, float] = {}
    for place, number in wanted.items() if moves_params else ():
        if found := _param_in(draft, written_or_usual(draft, place)):
            params.setdefault(found[2], as_written(-number if found[1] else number, unit_of(draft, place)))
    draft = with_params(draft, params)
    for place, number in wanted.items():
        old, unit = written_or_usual(draft, place), unit_of(draft, place)
        if not (moves_params and _param_in(draft, old)):
            new = _following(old, number, number_in(draft, place, old), unit)
            draft = with_entry(draft, place, unlinked(draft, new))
    return draft


def _each(shifts: Shifts) -> Iterator[tuple[KeyPath, float]]:
    for place, shift in shifts.items():
        if np.ndim(shift):
            yield from (((*place, index), float(each)) for index, each in enumerate(shift))
        else:
            yield place, float(shift)


def _param_in(draft: Draft, written: Any) -> re.Match[str] | None:
    found = _NAME.fullmatch(written) if isinstance(written, str) else None
    return found if found and found[2] in draft.document.context.params else None


def _following(old: Any, wanted: float, now: float, unit: float | None) -> Any:
    if not isinstance(old, str) or re.fullmatch(_NUMBER, old):
        return as_written(wanted, unit)
    if unit and (measure := _MEASURE.fullmatch(old)):
        own = METRES_PER[measure[2].lower()]
        return f"{toml_value(as_written(wanted * unit / own, own))} {measure[2]}"
    return with_term(old, as_written(wanted - now, unit))


def unlinked(draft: Draft, written: Any) -> Any:
    """It still follows a param, but dragging it no longer moves that."""
    return f"{written} + 0" if _param_in(draft, written) else written


def negated(written: Any) -> Any:
    if not isinstance(written, str):
        return 0 - written
    text = written.strip()
    if _NAME.fullmatch(text) or _MEASURE.fullmatch(text) or re.fullmatch(_NUMBER, text):
        return text[1:].strip() if text[0] == "-" else f"-{text.lstrip('+')}"
    inner = re.fullmatch(r"-\(([^()]*)\)", text)
    return inner[1] if inner else f"-({text})"


def with_params(draft: Draft, values: Mapping[str, float]) -> Draft:
    """One with choices takes the nearest."""
    params = draft.document.header.params
    near = {n: min(params[n].choices or [v], key=lambda each: abs(each - v)) for n, v in values.items()}
    return draft.with_text(with_param_values(draft.text, near)) if near else draft


def on_a_step(value: float, low: float, high: float, step: float | None) -> float:
    """With no `step`, a slider has 20 to 200 round ones."""
    if not step:
        return round(value, -math.floor(math.log10((high - low or 1) / 20)))
    return round(low + step * min(round((value - low) / step), (high - low + 1e-9) // step), 9)


def with_range_end(draft: Draft, name: str, key: str, text: str) -> Draft:
    """`key` is min or max. With nothing typed, it has no range. Its value is brought into a new one."""
    place, param = ("params", name), draft.document.header.params[name]
    if not text.strip():
        return draft.with_value(place, param.value)
    low, high = (param.value if end is None else end for end in (param.min, param.max))
    end = as_written(evaluate(text, {}, unit := draft.document.context.unit), unit)
    # An end that passes the other takes that along.
    if key == "min":
        low, high = end, high if end <= high else round(end + high - low, 9)
    else:
        low, high = low if end >= low else round(end - high + low, 9), end
    keys = {"value": min(max(param.value, low), high), "min": low, "max": high}
    if not isinstance(draft.written(place), dict):
        return draft.with_value(place, keys)
    for each, number in keys.items():
        draft = draft.with_value((*place, each), number)
    return draft


def as_text(written: Any) -> str:
    """For a field."""
    return "" if written is None else written if isinstance(written, str) else toml_value(written)


def from_text(place: KeyPath, text: str) -> Any:
    """What a person has typed in a field. Nothing removes the key."""
    if not (text := text.strip()) or _key_of(place) in _WORDS:
        return text or None
    if _key_of(place) == "count" and (grid := re.fullmatch(r"(\d+)\s*(?:[xX,\u00d7]|by)\s*(\d+)", text)):
        return [int(grid[1]), int(grid[2])]
    with suppress(ValueError):
        [value] = tomllib.loads(f"v = {text}").values()
        if isinstance(value, int | float | str | list) and "#" not in text:
            return value
    return text


def made_a_param(draft: Draft, place: KeyPath, name: str) -> Draft:
    """The number at `place` becomes a param that may vary about it, for a slider and for tuning."""
    old, unit = written_or_usual(draft, place), unit_of(draft, place)
    if not can_become_a_param(old):
        raise InputError(f"{quoted(old)} is not a plain number. Type one first.")
    value = as_written(number_in(draft, place, old), unit)
    is_whole = _key_of(place) in _COUNTS or (place[0] == "rules" and isinstance(old, int))
    reach = 50 * MM / unit if unit and _key_of(place) == "at" else abs(value) / 2 or 10
    step = max(10.0 ** math.floor(math.log10(reach / 5)), float(is_whole))
    ends = math.ceil((value - reach) / step), math.ceil((value + 2 * reach) / step)
    low, high = (round(end * step, 9) for end in ends)
    word = re.sub(r"^[\W\d]+|\W+", "_", name).strip("_").lower()
    name = free_name(word if word.isidentifier() else "value", [*draft.document.context.params, *kwlist], "_")
    param = {"value": value, "min": min(low, value), "max": high, "step": step}
    return with_entry(draft.with_value(("params", name), param), place, name)


def can_become_a_param(written: Any) -> bool:
    return type(written) in (int, float) or (isinstance(written, str) and bool(_MEASURE.fullmatch(written)))


def free_name(name: str, taken: Container[str], space: str = " ") -> str:
    stem = re.sub(rf"{space}\d+$", "", name)
    return name if name not in taken else next(n for i in count(2) if (n := f"{stem}{space}{i}") not in taken)


def goal_text(low: float, high: float, is_share: bool) -> str:
    ends = (f"{end * (100 if is_share else 1):.6g}" for end in dict.fromkeys((low, high)))
    return " to ".join(ends) + "%" * is_share


def with_face_up(draft: Draft, face: int | None) -> Draft:
    """With none, there is no memory of it to have a goal for."""
    draft = draft.with_value(("goals", "face_up"), face)
    return draft if face else draft.with_value(("goals", "face_memory"), None)


def with_goal(draft: Draft, place: KeyPath, text: str, is_share: bool) -> Draft:
    """From "7 to 9", "7-9" or "8". A share is typed in per cent."""
    if not text.strip():
        return draft.with_value(place, None)
    if not (found := re.fullmatch(rf"{_NUMBER}%?(?:\s*(?:to|[-\u2013]|\.\.){_NUMBER}%?)?\s*", text, re.I)):
        example = "15 to 35%" if is_share else "7 to 9"
        raise InputError(f"{quoted(text)} is not a goal. Type a number, or a range such as {example}.")
    ends = sorted(round(evaluate(each, {}) / (100 if is_share else 1), 9) for each in found.groups() if each)
    if is_share and not 0 <= ends[0] <= ends[-1] <= 1:
        raise InputError(f"{quoted(text)} is out of range. Give a share from 0 to 100%.")
    return draft.with_value(place, ends if ends[1:] else ends[0])
