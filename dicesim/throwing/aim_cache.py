"""Keeping found aims between runs. A missing or damaged entry is only searched for again."""

import hashlib
import json
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dicesim.board import Board
from dicesim.core.cache import cache_folder, source_digest
from dicesim.core.documents import check_document, dump_document, parse_document
from dicesim.core.errors import InputError
from dicesim.core.files import read_text
from dicesim.core.output_files import write_text
from dicesim.throwing.aim_search import Effort
from dicesim.throwing.hands import Aim, AimConstraints, Hand

_KIND, _FORMAT = "dicesim aim", 1
_MOST_ENTRIES = 2000
# This layer and all below it.
_SOURCES = ("core", "dice", "board", "physics", "scoring", "throwing")
# Those whose arithmetic can change the last bits of a throw, and so where a search ends.
_LIBRARIES = ("numba", "numpy", "scipy", "shapely", "trimesh")


def entry_path(
    board: Board, hand: Hand, constraints: AimConstraints, effort: Effort, near: Aim | None = None
) -> Path:
    key = [
        source_digest(_SOURCES, _library_versions()),
        board.digest,
        [float(trait) for trait in astuple(hand)[1:]],  # not its name, and 25 is 25.0
        repr((constraints, effort, near)),
    ]
    return cache_folder() / "aims" / f"{_checksum(key)[:32]}.json"


def load_aim(path: Path) -> Aim | None:
    with suppress(InputError, KeyError):
        document = parse_document(read_text(path), path, _KIND)
        check_document(document, path, _KIND, _FORMAT)
        if document["checksum"] == _checksum(document["aim"]):
            return aim_from_json(document["aim"])
    return None


def aim_from_json(fields: list[Any]) -> Aim:
    style, target, speed, push, start = fields
    return Aim(style, tuple(target), speed, push, tuple(start))


def save_aim(path: Path, aim: Aim) -> None:
    body = {"checksum": _checksum(astuple(aim)), "aim": astuple(aim)}
    with suppress(InputError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, dump_document(_KIND, _FORMAT, body), overwrite=True)
        # Tuning searches hundreds of boards that are never seen again.
        if len(entries := list(path.parent.glob("*.json"))) > _MOST_ENTRIES:
            for old in sorted(entries, key=lambda each: each.stat().st_mtime)[: _MOST_ENTRIES // 4]:
                old.unlink()


@cache
def _library_versions() -> str:
    return " ".join(map(version, _LIBRARIES))


def _checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
