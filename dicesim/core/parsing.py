"""Numbers and settings as they are typed on a command line."""

from dicesim.core.errors import InputError, as_typed, quoted


def parse_params(settings: list[str] | None) -> dict[str, float]:
    params = {}
    for setting in settings or []:
        name, _, value = as_typed(setting).partition("=")
        params[name.strip()] = parse_number(
            value, f"--set {quoted(setting)} cannot be read. Write NAME=NUMBER."
        )
    return params


def parse_number(text: str, fault: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise InputError(fault) from None
    if not abs(number) < float("inf"):
        raise InputError(fault)
    return number
