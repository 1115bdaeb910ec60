"""Work on this machine: in this process, or in processes that never outlive it."""

import multiprocessing
import os
import pickle
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import loky
from loky.backend import reduction

from dicesim.core.files import unwritable

Output = TypeVar("Output")

# Workers already fill the cores, so threads inside numpy would only fight them.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky replaces a worker that grows by this much. Its own limit is less than a few PyBullet worlds take.
_ROOMY = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e9"}
# Or a worker would take a copy.py in the working folder for Python's own.
_SAFE_PATH = {"PYTHONSAFEPATH": "1"}
# Beyond this many, the Python between their turns sets the pace.
_MOST_THREADS = 8


def core_count() -> int:
    """The cores that this process may use."""
    return int(loky.cpu_count())


def thread_count() -> int:
    """For work that one process spreads over threads. In a worker, the other workers have the cores."""
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else min(core_count(), _MOST_THREADS)


class InProcess:
    """Does each chunk as it is handed in."""

    def room(self) -> int:
        return 1

    def submit(self, work: Callable[[Any], Output], chunk: Any) -> Future[Output]:
        future: Future[Output] = Future()
        future.set_result(work(chunk))
        return future

    def close(self) -> None:
        """There is nothing to stop."""


class Processes:
    """Unlike multiprocessing's, loky's workers neither fork nor run the caller's script again."""

    def __init__(self, count: int) -> None:
        self._count, self._cleanup, self._folder = count, ExitStack(), ""
        self._pool: loky.ProcessPoolExecutor | None = None

    @property
    def is_running(self) -> bool:
        return self._pool is not None

    def room(self) -> int:
        return 2 * self._count

    def submit(self, work: Callable[[Any], Output], chunk: Any) -> Future[Output]:
        if self._pool is None:
            lifeline, _ = map(self._cleanup.enter_context, multiprocessing.Pipe(duplex=False))
            self._folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dicesim-"))
            self._pool = loky.ProcessPoolExecutor(
                self._count,
                initializer=_follow_parent,
                initargs=(lifeline, self._folder),
                env=_ONE_THREAD | _ROOMY | _SAFE_PATH,
            )
            self._cleanup.callback(self._pool.shutdown, kill_workers=True)
        future: Future[Output] = Future()
        try:
            future = self._pool.submit(_work_by_file, work, chunk, self._folder)
        except BrokenExecutor as error:  # a worker has died since the last result
            future.set_exception(error)
        return future

    def close(self) -> None:
        self._pool = None
        self._cleanup.close()


def _work_by_file(work: Callable[[Any], Any], chunk: Any, folder: str) -> Any:
    """loky would wait for ever for the rest of a long result, if its worker were killed while sending it."""
    result = work(chunk)
    try:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            reduction.dump(result, file)  # unlike pickle, it takes a script's own classes
    except OSError as error:
        raise unwritable(Path(folder), error) from None
    return _ResultFile(Path(file.name))


@dataclass
class _ResultFile:
    """It arrives in the parent as the result that the file holds."""

    path: Path

    def __reduce__(self) -> tuple[Callable[[Path], Any], tuple[Path]]:
        return _take_result, (self.path,)


def _take_result(path: Path) -> Any:
    result = pickle.loads(path.read_bytes())
    path.unlink()
    return result


def _follow_parent(lifeline: Connection, folder: str) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit when it does, however it dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
