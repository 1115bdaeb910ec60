"""Mapping chunks of work over worker processes. Results come in order, whatever the worker count."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from dicesim.core.errors import DicesimError, InputError

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

# Workers already fill the cores, so threads inside numpy would only fight them.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def worker_count(workers: int | None) -> int:
    """The count asked for, checked, or else one for each core that this process may use."""
    import loky

    if workers is not None and not 1 <= workers <= 1024:
        raise InputError(f"cannot run on {workers} workers. Use from 1 to 1024.")
    return workers or int(loky.cpu_count())


def map_chunks(
    work: Callable[[Chunk], Result], chunks: Sequence[Chunk], workers: int | None = None
) -> Iterator[Result]:
    """`work` applied to each chunk. Both must pickle."""
    # Unlike multiprocessing's, loky's workers neither fork nor run the caller's script again.
    import loky

    workers = min(worker_count(workers), len(chunks))
    if workers <= 1:
        yield from map(work, chunks)
        return
    lifeline, held = multiprocessing.Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_follow_parent, initargs=(lifeline,), env=_ONE_THREAD
    )
    finished = False
    try:
        futures = [pool.submit(work, chunk) for chunk in chunks][::-1]
        while futures:
            yield futures.pop().result()
        finished = True
    except loky.BrokenProcessPool:
        raise DicesimError("a worker process died. Try again, or use fewer workers.") from None
    finally:
        pool.shutdown(kill_workers=not finished)
        held.close()
        lifeline.close()


def _follow_parent(lifeline: Connection) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit when it does, however it dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
