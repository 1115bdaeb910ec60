"""A board or game file, parsed, with any settings laid over it. Its faults are told by line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dicesim.board.toml.arithmetic import evaluate
from dicesim.board.toml.fields import BoardError, Context, KeyPath
from dicesim.board.toml.line_numbers import describe, line_of
from dicesim.board.toml.schema import FORMAT, Header
from dicesim.board.toml.settings import apply_settings, is_dotted, key_in, normalized
from dicesim.core.documents import check_format
from dicesim.core.errors import InputError, folded_key, quoted, suggestion
from dicesim.core.files import parse_toml
from dicesim.core.named_files import named_file
from dicesim.core.parsing import Setting, Settings, setting_text
from dicesim.dice.measuring import DieMesh
from dicesim.dice.meshes import read_mesh

_FIXES = {
    "missing": "it is missing. Add it.",
    "string_type": "it is not text. Put it in quotes.",
    "list_type": "it is not a list. Use [a, b, ...], or [[double brackets]] around a table's name.",
    "dict_type": "it is not a table. Give it as key = value pairs.",
    "too_short": "it is empty. Give it a value.",
    "too_long": "it has too many values. Give one or two.",
}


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

    def die_mesh(self, name: str, folder: Path) -> DieMesh:
        """A file that a setting names is the user's own, and may be anywhere."""
        try:
            path = Path(name) if "die.mesh" in self.settings else named_file(folder, name)
            return read_mesh(path, self.header.units)
        except InputError as error:
            raise BoardError(str(error), "die", "mesh") from None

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
        keys = tuple(folded_key(step) if isinstance(step, str) else step for step in place)
        near = {at: name for at, name in self._set_at.items() if at[:-1] == keys[: len(at) - 1]}
        exact = [name for at, name in near.items() if at == keys[: len(at)]]
        line = None if exact else line_of(self.text, place)
        given = " and ".join(setting_text(name, self.settings[name])[:80] for name in exact or near.values())
        return self.origin + (f", line {line}" if line else "") + (given and f", with {given}")


def _check_version(tables: dict[str, Any]) -> None:
    """It comes first, since a newer file's other keys would only mislead."""
    if (version := tables.get(key_in(tables, "format"))) is None:
        raise BoardError(f"it has no format. Begin the file with: format = {FORMAT}, above any [table].")
    try:
        check_format(version, FORMAT)
    except InputError as error:
        raise BoardError(str(error), "format") from None


def _first_fault(error: ValidationError) -> BoardError:
    detail = error.errors()[0]
    if cause := detail.get("ctx", {}).get("error"):
        return BoardError(str(cause), *detail["loc"], *getattr(cause, "place", ()))
    return BoardError(_FIXES.get(detail["type"], f"{detail['msg']}."), *detail["loc"])
