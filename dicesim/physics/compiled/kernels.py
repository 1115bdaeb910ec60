"""The engine as machine code: compiled once, and then read from the user's cache.

numba's own cache will not do. It reads only a folder that it can write, notices a change to only one source
file, and runs damaged code unchecked. So what it would store is kept here, in one file with a checksum.
"""

import hashlib
import inspect
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator
from enum import EnumMeta
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from dicesim.core.cache import cache_folder, keep
from dicesim.core.collector import collector_paused
from dicesim.core.progress import notify
from dicesim.physics.compiled import background, entry
from dicesim.physics.compiled.extensions import KERNEL_OPTIONS

_ONE_AT_A_TIME = threading.Lock()
# Other versions of dicesim, and other machines, may share the cache.
_VERSIONS_KEPT = 8
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel() -> Callable[[int], None]:
    """The function that runs the `Simulation` at an address. Other threads go on while it does."""
    with _ONE_AT_A_TIME:
        function: Callable[[int], None] = _load().entry_point
        return function


def is_compiling() -> bool:
    """Whether `kernel` would have to wait for the background process, which this starts if need be."""
    return not _load.cache_info().currsize and _stored() is None and background.is_at_work()


def fill_cache() -> None:
    """The work of the background process. Its patience outlasts those who only look at the lock."""
    if _stored():  # it may outlive its command, so it leaves a whole cache untouched
        return
    with background.sole_compiler(patience=2):
        if _stored() is None:
            _compile()


def engine_file() -> Path:
    return background.engine_folder() / f"{_key()}.bin"


@cache
def _key() -> str:
    """A fingerprint of all that decides the machine code."""
    processor = cpu_target.target_context.codegen().magic_tuple()  # with its features, as numba will use them
    tools = sys.version, numba.__version__, llvmlite.__version__
    settings = KERNEL_OPTIONS, numba.config.BOUNDSCHECK, numba.config.OPT
    described = repr((processor, tools, settings, *_compiled_from(entry, set())))
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def _compiled_from(module: ModuleType, seen: set[ModuleType]) -> Iterator[object]:
    """Its source, the values of its constants wherever they are from, and the same for code it imports."""
    seen.add(module)
    yield Path(inspect.getfile(module)).read_bytes()
    for name, value in vars(module).items():
        if name.startswith("__"):
            continue
        if isinstance(value, EnumMeta):
            yield name, dict(value.__members__)
        elif isinstance(value, int | float | str | tuple | np.generic | np.ndarray):
            yield name, value.tolist() if isinstance(value, np.ndarray) else value
        elif callable(value) or inspect.ismodule(value):
            home = inspect.getmodule(value)
            if home and home not in seen and home.__name__.startswith("dicesim."):
                yield from _compiled_from(home, seen)


@cache
def _load() -> Any:
    while is_compiling():
        notify("Compiling the numba engine. This takes under a minute, and is done only once.")
        time.sleep(0.1)
    if stored := _stored():
        with global_compiler_lock:
            cpu_target.target_context.refresh()
            return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(stored))
    if background.can_write():
        notify("Compiling the numba engine here, as that failed in the background. It takes under a minute.")
    else:
        notify(f"Compiling the numba engine. It cannot be kept, as {cache_folder()} cannot be written.")
    return _compile()


def _stored() -> bytes | None:
    try:
        whole = engine_file().read_bytes()
    except OSError:
        return None
    checksum, code = whole[:_CHECKSUM_BYTES], whole[_CHECKSUM_BYTES:]
    return code if checksum == _checksum(code) else None


def _checksum(code: bytes) -> bytes:
    """With the key, so that a file under another's name does not pass."""
    return hashlib.sha256(_key().encode() + code).digest()


def _compile() -> Any:
    """It is also kept, if it can be."""
    with collector_paused():  # it would take a fifth of the time
        [compiled] = numba.njit((numba.int64,), **KERNEL_OPTIONS)(entry.run).overloads.values()
    code = serialize.dumps(compiled._reduce())
    keep(engine_file(), _checksum(code) + code, _VERSIONS_KEPT)
    return compiled
