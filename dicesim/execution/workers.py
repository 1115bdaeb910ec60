"""The one seam between work and wherever it runs."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, Protocol, Self, TypeVar

from dicesim.core.errors import DicesimError, InputError
from dicesim.execution.local import InProcess, Processes, core_count

Key = TypeVar("Key")
Chunk = TypeVar("Chunk")
Output = TypeVar("Output")

MAX_WORKERS = 1024
# A worker that is killed is replaced. One that dies this often in a row is being killed by the work itself.
_MOST_DEATHS = 3


class Backend(Protocol):
    def room(self) -> int:
        """How many chunks it takes at a time to keep every worker busy."""

    def submit(self, work: Callable[[Any], Output], chunk: Any) -> Future[Output]: ...

    def close(self) -> None:
        """Stop all work. A later `submit` starts afresh."""


class Workers:
    """`count` processes, all cores by default, or those of a dask `scheduler`. They start when first used."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        self._backend: Backend
        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise InputError(f"cannot run on {count} workers. Use from 1 to {MAX_WORKERS}.")
        if scheduler is None:
            count = count or core_count()
            self._backend = InProcess() if count == 1 else Processes(count)
        elif count is not None:
            raise InputError("a scheduler brings its own workers. Give `scheduler=` or `workers=`, not both.")
        else:
            from dicesim.execution.cluster import Cluster

            self._backend = Cluster(scheduler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
            backend = InProcess()  # one chunk is done sooner than processes start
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
