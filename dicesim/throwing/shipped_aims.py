"""The aims of our hands at our boards, found beforehand. `python .ci/aims.py` rewrites their file."""

import hashlib
import json
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path
from typing import Any

from dicesim.board import Board
from dicesim.board.toml.document import Document
from dicesim.board.toml.reading import load_quietly, shipped_boards, shipped_games
from dicesim.core.files import read_text, shipped
from dicesim.throwing.aim_cache import aim_from_json
from dicesim.throwing.aim_search import search_aim
from dicesim.throwing.hands import HANDS, Aim, AimConstraints, Hand

FILE = shipped("boards") / "aims.json"


def shipped_aim(board: Board, hand: Hand) -> Aim | None:
    """If they play just as one of our boards and one of our hands do, whatever their names.

    Our board is read here to be compared, as the last bits of an outline may differ between machines.
    """
    kind = next((name for name, ours in HANDS.items() if replace(ours, name=hand.name) == hand), None)
    for name, entry in _entries().items():
        if kind in entry and entry["parts"] == len(board.parts):
            ours = _board(_files()[name])
            if ours == board and entry["text"] == _checksum(ours):
                return aim_from_json(entry[kind])
    return None


def our_boards() -> dict[str, Board]:
    """All but the games that draw no board of their own."""
    return {
        name: _board(path)
        for name, path in _files().items()
        if Document(read_text(path), name, {}).section("parts")
    }


def searched_entry(board: Board) -> dict[str, Any]:
    """What the file should hold for one of our boards."""
    aims = {name: search_aim(board, hand, AimConstraints()) for name, hand in HANDS.items()}
    found = {name: astuple(aim) for name, aim in aims.items() if aim}
    return {"text": _checksum(board), "parts": len(board.parts), **found}


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return {name: entry for name, entry in json.loads(read_text(FILE)).items() if name in _files()}


@cache
def _files() -> dict[str, Path]:
    return shipped_boards() | shipped_games()


@cache
def _board(path: Path) -> Board:
    return load_quietly(path, {})


def _checksum(board: Board) -> str:
    """Of its text, so that an edit to one of our own files is noticed."""
    return hashlib.sha256(board.source.encode()).hexdigest()[:16]
