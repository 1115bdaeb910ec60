"""Carrying out a batch in chunks: on any workers, in order, and with every finished chunk kept."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dicesim.batch.checkpoints import CheckpointStore
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress
from dicesim.core.seeds import choose_seed
from dicesim.execution import Workers
from dicesim.tables.columns import Table

MAX_GAMES = 1_000_000


def check_game_count(n: int) -> None:
    if not 1 <= n <= MAX_GAMES:
        raise InputError(f"cannot play {n} games. Ask for 1 to {MAX_GAMES:,}.")


@dataclass(frozen=True)
class Batch:
    """`count` throws or games, `size` to a chunk. A chunk's rows must depend on its indices alone."""

    task: str
    count: int
    size: int
    work: Callable[[Any], Table]
    settings: str  # the document that is stored with the rows
    given: Callable[[range], Any] = lambda indices: indices  # what `work` is sent for a chunk
    needed: Callable[[], int] | None = None  # how many it now looks like taking, if it may stop early

    def indices(self, number: int) -> range:
        return range(number * self.size, min((number + 1) * self.size, self.count))


class BatchRunner:
    """Where a batch runs and where it is written. Making one checks both, before any work is spent."""

    def __init__(
        self,
        workers: int | None,
        scheduler: str | None,
        out: PathLike | None,
        resume: bool,
        overwrite: bool,
        progress: Progress,
    ) -> None:
        if resume and out is None:
            raise InputError("only a batch that is written to a file can be resumed. Give its --out (out=).")
        self._store = None if out is None else CheckpointStore(Path(out), resume, overwrite)
        self._workers, self._progress = Workers(workers, scheduler), progress
        self._chunks_done = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.close()

    def seed(self, given: int | None) -> int:
        """The seed given, or else that of the batch being resumed, or else a fresh one."""
        return choose_seed(self._store.seed if given is None and self._store else given)

    def finished_file(self, batch: Batch) -> Path | None:
        """Begin the batch, or resume it. Gives its file if nothing is left to do."""
        if self._store is None:
            return None
        self._store.open(batch.settings)
        return self._store.out if self._store.is_finished else None

    def tables(self, batch: Batch) -> Iterator[Table]:
        """Each chunk's rows, in order. One that finishes early is shelved at once."""
        store, numbers = self._store, range(math.ceil(batch.count / batch.size))
        early: dict[int, Table] = {}
        missing = (number for number in numbers if not (store and store.get(number)))
        arriving = self._workers.each(batch.work, ((n, batch.given(batch.indices(n))) for n in missing))
        self._progress(batch.task, 0, batch.needed() if batch.needed else batch.count)
        for number in numbers:
            while not (table := early.pop(number, None) or (store and store.get(number))):
                if not (arrival := next(arriving, None)):
                    raise InputError("a finished chunk has gone from the disk. Make it again by --resume.")
                arrived, rows = arrival
                early[arrived] = rows
                if store:
                    store.put(arrived, rows)
            yield table
            self._chunks_done, done = number + 1, batch.indices(number).stop
            needed = min(batch.needed(), batch.count) if batch.needed else batch.count
            self._progress(batch.task, done, max(done, needed))
            if done >= needed:
                break
        self._workers.close()

    def write(self, whole: Table | None = None) -> None:
        """Make the output from the chunks that `tables` gave, or else from `whole`."""
        if store := self._store:
            store.finish(iter([whole]) if whole else store.chunks(self._chunks_done))
