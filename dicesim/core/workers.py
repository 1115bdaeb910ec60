"""Running chunks of work here, in worker processes, or on a dask cluster, with the same results."""

import itertools
import multiprocessing
import os
import pickle
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol, TypeVar

import loky
from loky.backend import reduction

from dicesim.core.errors import DicesimError, InputError, quoted, warn
from dicesim.core.files import unwritable
from dicesim.core.version import VERSION

Key = TypeVar("Key")
Chunk = TypeVar("Chunk")
Output = TypeVar("Output")

_MAX_WORKERS = 1024
# A worker that is killed is replaced. One that dies this often in a row is being killed by the work itself.
_MOST_DEATHS = 3
# Workers already fill the cores, so threads inside numpy would only fight them.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky replaces a worker that grows by this much. Its own limit is less than a few PyBullet worlds take.
_ROOMY = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e9"}
# Or a new process would take a copy.py in the working folder for Python's own.
_SAFE_PATH = {"PYTHONSAFEPATH": "1"}
_ENVIRONMENT_LOCK = threading.Lock()
# Beyond this many, the Python between their turns sets the pace.
_MOST_THREADS = 8
_CONNECT_SECONDS = 10


def _core_count() -> int:
    """The cores that this process may use."""
    return int(loky.cpu_count())


def thread_count() -> int:
    """For work that one process spreads over threads. In a worker, the other workers have the cores."""
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else min(_core_count(), _MOST_THREADS)


@contextmanager
def safe_path() -> Iterator[None]:
    """For while loky starts a process. It starts trackers too, which get no environment but ours."""
    with _ENVIRONMENT_LOCK, ExitStack() as undo:
        for name in _SAFE_PATH.keys() - os.environ.keys():
            os.environ[name] = _SAFE_PATH[name]
            undo.callback(os.environ.pop, name)
        yield


class _Backend(Protocol):
    def room(self) -> int:
        """How many chunks it takes at a time to keep every worker busy."""

    def submit(self, work: Callable[[Any], Output], chunk: Any) -> Future[Output]: ...

    def close(self) -> None:
        """Stop all work. A later `submit` starts afresh."""


class Workers:
    """`count` processes, all cores by default, or those of a dask `scheduler`. They start when first used."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        self._backend: _Backend
        if count is not None and not 1 <= count <= _MAX_WORKERS:
            raise InputError(f"cannot run on {count} workers. Use from 1 to {_MAX_WORKERS}.")
        if scheduler is None:
            count = count or _core_count()
            self._backend = _InProcess() if count == 1 else Processes(count)
        elif count is not None:
            raise InputError("a scheduler brings its own workers. Give `scheduler=` or `workers=`, not both.")
        else:
            self._backend = _Cluster(scheduler)

    def close(self) -> None:
        """Stop whatever is still running."""
        self._backend.close()

    def each(
        self, work: Callable[[Chunk], Output], chunks: Iterable[tuple[Key, Chunk]]
    ) -> Iterator[tuple[Key, Output]]:
        """Each chunk's key and result, as soon as it is done. Chunks are drawn only as there is room."""
        waiting, deaths = iter(chunks), 0
        backend, first = self._backend, list(itertools.islice(waiting, 2))
        if len(first) < 2 and isinstance(backend, Processes) and not backend.is_running:
            backend = _InProcess()  # one chunk is done sooner than processes start
        waiting = itertools.chain(first, waiting)
        running: dict[Future[Output], tuple[Key, Chunk]] = {}
        while True:
            for item in itertools.islice(waiting, max(0, backend.room() - len(running))):
                running[backend.submit(work, item[1])] = item
            if not running:
                return
            # Waking now and then lets in Ctrl-C on Windows, and workers that have joined a cluster.
            done = wait(running, timeout=1, return_when=FIRST_COMPLETED).done
            whole = [each for each in running if each in done and not _lost_its_worker(each)]
            for future in whole:
                deaths = 0
                yield running.pop(future)[0], future.result()
            if len(whole) < len(done):
                if (deaths := deaths + 1) == _MOST_DEATHS:
                    raise DicesimError("worker processes keep dying. Use fewer, in case memory is short.")
                backend.close()
                running = {backend.submit(work, item[1]): item for item in running.values()}


def _lost_its_worker(future: Future[Any]) -> bool:
    return isinstance(future.exception(), BrokenExecutor)


class _InProcess:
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
    """They never outlive this one. Unlike multiprocessing's, they neither fork nor run its script again."""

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
            with safe_path():
                self._pool = self._new_pool()
                return self.submit(work, chunk)  # which starts the workers
        future: Future[Output] = Future()
        try:
            future = self._pool.submit(_work_by_file, work, chunk, self._folder)
        except BrokenExecutor as error:  # a worker has died since the last result
            future.set_exception(error)
        return future

    def close(self) -> None:
        self._pool = None
        self._cleanup.close()

    def _new_pool(self) -> loky.ProcessPoolExecutor:
        lifeline, _ = map(self._cleanup.enter_context, multiprocessing.Pipe(duplex=False))
        self._folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dicesim-"))
        env = _ONE_THREAD | _ROOMY | _SAFE_PATH  # for those that loky replaces later, too
        pool = loky.ProcessPoolExecutor(
            self._count, initializer=_follow_parent, initargs=(lifeline, self._folder), env=env
        )
        self._cleanup.callback(pool.shutdown, kill_workers=True)
        return pool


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


class _Cluster:
    """The workers of a dask scheduler, which hands a dead worker's chunks to the others."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            fix = "In dicesim's folder, run: pip install '.[dask]'"
            raise InputError(f"a scheduler needs dask. {fix}") from None
        self._distributed: Any = distributed
        self._address = address
        self._client: Any = None
        if not self._threads():
            warning = f"the scheduler at {address} has no workers yet. Waiting for one."
            warn(warning)

    def room(self) -> int:
        return 2 * max(1, self._threads())

    def submit(self, work: Callable[[Any], Output], chunk: Any) -> Future[Output]:
        future: Future[Output] = Future()

        def pass_on(remote: Any) -> None:
            try:
                future.set_result(remote.result())
            except DicesimError as error:
                future.set_exception(error)
            except BaseException as error:  # dask's own errors come in many kinds
                reason = f"{type(error).__name__}: {quoted(error)}"
                fix = f"Check that it is running, and that its workers have dicesim {VERSION}."
                future.set_exception(DicesimError(f"the cluster failed ({reason}). {fix}"))

        # Wrapped, since dask would look inside a bare chunk for tasks of its own.
        remote = self._connected().submit(_run_job, _Job(work, chunk), pure=False)
        remote.add_done_callback(pass_on)
        return future

    def close(self) -> None:
        if client := self._client:
            self._client = None
            client.close()

    def _threads(self) -> int:
        client = self._connected()
        try:
            return sum(client.nthreads().values())
        except (OSError, RuntimeError, AttributeError):  # which one depends on how far the client has closed
            raise DicesimError(f"the scheduler at {self._address} has gone. Start it again.") from None

    def _connected(self) -> Any:
        if self._client is None:
            try:
                if not self._address.strip():
                    raise ValueError("dask would start a cluster of its own")
                self._client = self._distributed.Client(
                    self._address, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError, TypeError):
                fix = "Start one with `dask scheduler`, and give its address, such as tcp://HOST:8786."
                raise InputError(f"no scheduler answers at {quoted(self._address)}. {fix}") from None
        return self._client


class _Job:
    def __init__(self, work: Callable[[Any], Any], chunk: Any) -> None:
        self.work, self.chunk, self.version = work, chunk, VERSION


def _run_job(job: _Job) -> Any:
    if job.version != VERSION:
        raise DicesimError(f"a worker has dicesim {VERSION}, not {job.version}. Install the same on each.")
    return job.work(job.chunk)
