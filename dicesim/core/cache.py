"""The user's cache. It only saves time: whatever is missing or damaged there is made again."""

import hashlib
import os
from functools import cache
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("DICESIM_CACHE") or platformdirs.user_cache_dir("dicesim"))


@cache
def source_digest(folders: tuple[str, ...], libraries: str) -> str:
    """A fingerprint of the code that made an entry, so that a stale one is never used, even in a checkout.

    `folders` are within the package, and count with all that is under them. `libraries` are their versions.
    """
    package, digest = Path(__file__).parents[1], hashlib.sha256(libraries.encode())
    for folder in folders:
        sources = sorted((package / folder).rglob("*.py"))
        if not sources:
            raise FileNotFoundError(f"dicesim has no folder {folder}")
        for source in sources:
            digest.update(source.read_bytes())
    return digest.hexdigest()
