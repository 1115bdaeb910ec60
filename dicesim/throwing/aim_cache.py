"""Keeping found aims between runs. A missing or damaged entry is only searched for again."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dicesim.board import Board
from dicesim.core.cache import cache_folder, source_digest
from dicesim.core.errors import InputError
from dicesim.core.output_files import write_text
from dicesim.throwing.aim_search import Effort
from dicesim.throwing.hands import Aim, AimConstraints, Hand

_MOST_ENTRIES = 2000
# This layer and all below it.
_SOURCES = ("core", "dice", "board", "physics", "scoring", "throwing")
# Those whose arithmetic can change the last bits of a throw, and so where a search ends.
_LIBRARIES = ("numba", "numpy", "scipy", "shapely", "trimesh")


def entry_path(
    board: Board, hand: Hand, constraints: AimConstraints, effort: Effort, near: Aim | None = None
) -> Path:
    key = [
        _code_digest(),
        board.digest,
        [float(trait) for trait in astuple(hand)[1:]],  # not its name, and 25 is 25.0
        repr((constraints, effort, near)),
    ]
    return cache_folder() / "aims" / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.json"


def cached_aim(path: Path, search: Callable[[], Aim | None]) -> Aim | None:
    """What `search` gave before, or gives now. That it found nothing is kept too."""
    with suppress(OSError, ValueError, TypeError, InputError):
        fields = json.loads(path.read_bytes())
        return None if fields is None else aim_from_json(fields)
    aim = search()
    _save(path, astuple(aim) if aim else None)
    return aim


def aim_from_json(fields: list[Any]) -> Aim:
    style, target, speed, push, start = fields
    return Aim(style, tuple(target), speed, push, tuple(start))


def _save(path: Path, fields: tuple[Any, ...] | None) -> None:
    with suppress(InputError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(fields), overwrite=True)
        # Tuning searches hundreds of boards that are never seen again.
        if len(entries := list(path.parent.glob("*.json"))) > _MOST_ENTRIES:
            for old in sorted(entries, key=lambda each: each.stat().st_mtime)[: _MOST_ENTRIES // 4]:
                old.unlink()


@cache  # looking up a library's version reads files
def _code_digest() -> str:
    return source_digest(_SOURCES, " ".join(map(version, _LIBRARIES)))
