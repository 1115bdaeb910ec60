"""The user's cache. It only saves time: whatever is missing or damaged there is made again."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from dicesim.core.errors import InputError
from dicesim.core.files import atomic


def cache_folder() -> Path:
    return Path(os.environ.get("DICESIM_CACHE") or platformdirs.user_cache_dir("dicesim"))


def keep(path: Path, entry: bytes, most: int) -> None:
    """Only the newest `most` of its kind stay. A full or read-only disk loses only this entry."""
    with suppress(InputError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path, overwrite=True) as scratch:
            scratch.write_bytes(entry)
        for old in sorted(path.parent.glob(f"*{path.suffix}"), key=lambda each: -each.stat().st_mtime)[most:]:
            old.unlink()
