"""Units, and numbers as they are typed. Python code uses SI; files and commands name their units."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dicesim.core.errors import InputError, as_typed, printable, quoted

MM = 0.001
METRES_PER = {"mm": MM, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048}

GRAVITY = 9.81


def length_text(metres: float) -> str:
    """Such as "304.8 mm"."""
    return f"{round(metres / MM, 2):zg} mm"


# --- Numbers and settings, from a command line.

# A param's number, or whatever a dotted key may have in a file.
Setting = float | bool | str | list[Any]
Settings = Mapping[str, Setting]

_LISTS = ("faces", "symbols", "board_changes")


def parse_params(settings: list[str] | None) -> dict[str, Setting]:
    params: dict[str, Setting] = {}
    for setting in settings or []:
        name, _, value = (each.strip() for each in as_typed(setting).partition("="))
        if "." not in name:
            params[name] = parse_number(value, f"--set {quoted(setting)} cannot be read. Write NAME=NUMBER.")
        elif value:
            params[name] = _file_value(name, value)
        else:
            raise InputError(f"--set {quoted(setting)} has no value. Write KEY=VALUE, such as die.sides=6.")
    return params


def _file_value(name: str, text: str) -> Setting:
    """As in TOML, but text needs no quotes, and a list no brackets."""
    is_decimal = re.fullmatch(r"[^,\[]*\d,\d[^,]*", text) and not name.endswith(_LISTS)
    if is_decimal:
        fix = "Write a decimal with a point, or a pair in [brackets]."
        raise InputError(f"the comma in --set {quoted(f'{name}={text}')} could mean two things. {fix}")
    for spelling in (text, f"[{text}]"):
        with suppress(ValueError, RecursionError):
            if isinstance(value := tomllib.loads(f"value = {spelling}")["value"], int | float | str | list):
                return value
    return text


def setting_text(name: str, value: Setting) -> str:
    """As it would be typed."""

    def typed(value: Setting) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(typed, value))}]"
        if isinstance(value, float):
            return f"{value:g}"
        return str(value).lower() if isinstance(value, bool) else re.sub(r"(?<=\d) mm$", "mm", str(value))

    return printable(f"{name}={typed(value)}")


def parse_length(text: str, flag: str) -> float:
    """Such as 2mm, 0,2 cm or 1/16in, as metres. A bare number is of millimetres."""
    fault = f"{flag} {quoted(text)} cannot be read. Write a length, such as 2mm or 1/16in."
    typed = text.lower().replace(",", ".").replace('"', "in")
    if not (found := re.fullmatch(rf"([^/]+?)(?:/([1-9]\d{{0,2}}))?\s*({'|'.join(METRES_PER)})?\s*", typed)):
        raise InputError(fault)
    return parse_number(found[1], fault) / int(found[2] or 1) * METRES_PER[found[3] or "mm"]


def parse_number(text: str, fault: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise InputError(fault) from None
    if not abs(number) < float("inf"):
        raise InputError(fault)
    return number
