"""The process that compiles the engine for the cache. Starting it needs nothing that is slow to import.

It is apart from whoever starts it, so that neither a new game nor Ctrl-C loses the work. It ends by itself.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Thread

from dicesim.core.cache import cache_folder

_PROGRAM = "from dicesim.physics.compiled.kernels import fill_cache; fill_cache()"


def engine_folder() -> Path:
    return cache_folder() / "engine"


def can_write() -> bool:
    with suppress(OSError):
        engine_folder().mkdir(parents=True, exist_ok=True)
    return os.access(engine_folder(), os.W_OK)


@contextmanager
def sole_compiler(patience: float) -> Iterator[None]:
    """Raises TimeoutError if another process is compiling. The system unlocks it if that one dies."""
    from filelock import FileLock

    with FileLock(engine_folder() / "compiling.lock", timeout=patience):
        yield


def is_at_work() -> bool:
    """Whether any process is compiling. If none is, one is started, though only once."""
    try:
        with sole_compiler(patience=0):
            pass
    except OSError as error:
        return isinstance(error, TimeoutError)
    return (watcher := start()) is not None and watcher.is_alive()


@cache
def start() -> Thread | None:
    """Gives a thread that ends when the process does. There is neither if nothing could be kept."""
    if not can_write():
        return None
    try:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        return None
    (watcher := Thread(target=process.wait, daemon=True)).start()
    return watcher
