"""A hand file, such as `calibrate` writes: one [hands.NAME] table, and perhaps [materials].

Its tables become settings of a board, so a stored run or game needs the file no more.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from dicesim.core.errors import InputError, quoted, warn
from dicesim.core.files import PathLike, read_text
from dicesim.core.units import Setting, Settings
from dicesim.model.board import Board
from dicesim.model.board_file.document import Document, shared_settings
from dicesim.model.board_file.fields import BoardError
from dicesim.model.board_file.reading import MAX_BYTES, with_params
from dicesim.model.board_file.schema import HandName, HandSpec, Header, MaterialSpec

_OF_BOARDS = ("parts", "boards", "rules", "goals", "launch", "table", "die")


class _HandFileHeader(Header):
    good_fit: bool = True


class _HandFileSpec(_HandFileHeader):
    hands: dict[HandName, HandSpec] = Field(default_factory=dict)
    materials: dict[str, MaterialSpec] = Field(default_factory=dict)


class HandFile(NamedTuple):
    name: str  # of its hand
    settings: dict[str, Setting]


def read_hand_file(path: Path) -> HandFile:
    document = Document(read_text(path, MAX_BYTES), str(path), {}, _HandFileHeader)
    with document.blaming():
        if other := next((name for name in _OF_BOARDS if document.section(name) is not None), None):
            raise BoardError("a hand file has only [hands] and [materials]. Is it the right file?", other)
        spec = _HandFileSpec.model_validate(document.tables, context=document.context)
        if len(spec.hands) != 1 or not next(iter(spec.hands.values())).model_fields_set:
            raise BoardError("a hand file describes one hand. Give one table of values, such as [hands.me].")
    if not spec.good_fit:
        doubt = f"{path}: no fit to its stops was good. Calibrate again, or remove its good_fit line."
        warn(doubt)
    return HandFile(next(iter(spec.hands)), shared_settings(document))


def hand_settings(hands: Iterable[str | PathLike], already_set: Settings) -> tuple[list[str], Settings]:
    """The name of each hand, and the settings of those that are files. What is `already_set` stays."""
    names, settings, files = [], dict[str, Setting](), dict[str, HandFile]()
    for hand in hands:
        if not str(hand).strip().lower().endswith(".toml"):
            names.append(str(hand))
            continue
        file = read_hand_file(Path(str(hand).strip()))
        if files.setdefault(file.name, file) != file:
            fix = f"Rename [hands.{file.name}] in one of them."
            raise InputError(f"{hand}: another hand file has a hand named {quoted(file.name)}. {fix}")
        if any(settings.get(key, value) != value for key, value in file.settings.items()):
            doubt = f"{hand}: its [materials] differ from those of an earlier hand file, which are used."
            warn(doubt)
        names.append(file.name)
        settings = file.settings | settings
    return names, {key: value for key, value in settings.items() if key not in already_set}


def with_hand_files(
    boards: Sequence[Board], hands: Iterable[str | PathLike]
) -> tuple[list[Board], list[str]]:
    """Boards that know each of the hands, and the names by which they know them."""
    names, settings = hand_settings(hands, {})
    unset = ({key: value for key, value in settings.items() if key not in board.params} for board in boards)
    return list(map(with_params, boards, unset)), names
