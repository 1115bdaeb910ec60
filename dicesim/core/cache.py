"""The user's cache. It only saves time: whatever is missing or damaged there is made again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("DICESIM_CACHE") or platformdirs.user_cache_dir("dicesim"))
