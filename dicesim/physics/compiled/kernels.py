"""The engine's entry points: compiled once, and then read from the user's cache."""

import gc
import hashlib
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite.binding
import numba

from dicesim.core.cache import cache_folder, source_digest
from dicesim.core.notices import notify
from dicesim.physics.compiled.jit import OPTIONS
from dicesim.physics.compiled.overlaps import deepest_overlap
from dicesim.physics.compiled.state import Simulation
from dicesim.physics.compiled.structs import reader_of
from dicesim.physics.compiled.toss import run_toss

_simulation_at = reader_of(Simulation)
_ONE_AT_A_TIME = threading.Lock()
# Other versions of dicesim may share the cache.
_VERSIONS_KEPT = 8
_CHECKSUM = "checksum"


def _run(address: int) -> None:
    """Measure overlaps if there is a list for them, and make every toss."""
    sim = _simulation_at(address)
    for index in range(sim.depths.count):
        sim.depths[index] = deepest_overlap(sim, sim.rows[index])
    for toss in sim.tosses:
        run_toss(sim, toss)


def kernel() -> Callable[[int], None]:
    """The function that runs the `Simulation` at an address. Other threads go on while it does."""
    with _ONE_AT_A_TIME:
        return _load()


def engine_folder() -> Path:
    """numba would notice a change to this file alone, so the folder is named for all that is compiled."""
    return cache_folder() / "engine" / source_digest(("core", "dice", "physics"), _platform())[:16]


@cache
def _load() -> Callable[[int], None]:
    folder = engine_folder()
    if _is_whole(folder):
        return _compile(folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    except OSError:
        notify(f"Compiling the numba engine. It cannot be kept, as {cache_folder()} cannot be written.")
        return _compile(None)
    notify("Compiling the numba engine. This takes under a minute, and is done only once.")
    try:
        function = _compile(scratch)
        with suppress(OSError):  # the disk is full, or another process got there first
            _keep(scratch, folder)
        return function
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _checksum(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.nb?")))).hexdigest()


def _is_whole(folder: Path) -> bool:
    """numba does not check what it loads, and damaged machine code crashes the process."""
    with suppress(OSError):
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder).encode()
    return False


def _keep(scratch: Path, folder: Path) -> None:
    """Other processes see the folder whole, or not at all."""
    if any(scratch.rglob("*.nbc")) and not _is_whole(folder):
        (scratch / _CHECKSUM).write_bytes(_checksum(scratch).encode())
        shutil.rmtree(folder, ignore_errors=True)
        scratch.rename(folder)
    for old in sorted(folder.parent.iterdir(), key=lambda each: -each.stat().st_mtime)[_VERSIONS_KEPT:]:
        shutil.rmtree(old)


def _platform() -> str:
    """All else for which numba would compile anew, so that it never does so without our notice."""
    processor = llvmlite.binding.get_host_cpu_name()
    return f"{numba.__version__} {numba.config.BOUNDSCHECK} {sys.version} {processor} {__file__}"


def _compile(folder: Path | None) -> Callable[[int], None]:
    """Or load it, if it is in `folder` already."""
    # The setting is read when a function is decorated, so the caller's own use of numba is left alone.
    config = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
    try:
        function = numba.njit(cache=bool(folder), nogil=True, no_cfunc_wrapper=True, **OPTIONS)(_run)
    finally:
        config.CACHE_DIR = usual
    was_collecting = gc.isenabled()
    gc.disable()  # it would take a fifth of the time, and find little
    try:
        function.compile((numba.int64,))
    except OSError:  # a full disk loses only the copy in the cache
        if not function.signatures:
            raise
    finally:
        if was_collecting:
            gc.enable()
    entry: Callable[[int], None] = function
    return entry
