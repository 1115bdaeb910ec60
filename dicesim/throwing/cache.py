"""Keeping surveys between runs. The cache only saves time: a missing or damaged entry is made again."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.core.files import dump_document, load_document, read_text, write_text
from dicesim.throwing.hands import Wish
from dicesim.throwing.survey import Trials

_KIND, _FORMAT = "dicesim survey", 1
_MOST_ENTRIES = 500


def cache_folder() -> Path:
    return Path(os.environ.get("DICESIM_CACHE") or platformdirs.user_cache_dir("dicesim"))


def recall(board: Board, wish: Wish) -> Trials | None:
    path = _path(board, wish)
    with suppress(InputError, KeyError):
        document = load_document(read_text(path), path, _KIND, _FORMAT)
        if document["checksum"] == _checksum(document["trials"]):
            rows = np.array(document["trials"])
            return Trials(rows[:, :-1], rows[:, -1])
    return None


def remember(board: Board, wish: Wish, trials: Trials) -> None:
    rows, path = np.column_stack([trials.aims, trials.worth]).tolist(), _path(board, wish)
    with suppress(InputError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, dump_document(_KIND, _FORMAT, {"checksum": _checksum(rows), "trials": rows}))
        # Tuning surveys hundreds of boards that are never seen again.
        for old in sorted(path.parent.glob("*.json"), key=lambda each: -each.stat().st_mtime)[_MOST_ENTRIES:]:
            old.unlink()


def _path(board: Board, wish: Wish) -> Path:
    return cache_folder() / "aims" / f"{_checksum([_code(), board.digest, repr(wish)])[:32]}.json"


def _checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@cache
def _code() -> str:
    """A fingerprint of the code that a survey runs, so that a stale one is never used, even in a checkout."""
    package, digest = Path(__file__).parents[1], hashlib.sha256(np.__version__.encode())
    for layer in ("core", "dice", "board", "physics", "scoring", "throwing"):
        for source in sorted((package / layer).glob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()
