"""Running a batch in chunks: on any workers, in order, and with every finished chunk kept."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from dicesim.batch.checkpoints import CheckpointStore, unresumable
from dicesim.batch.result import BatchResult
from dicesim.batch.tables.columns import GrowingTable, Table
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import choose_seed
from dicesim.core.workers import Workers
from dicesim.physics import Physics

Output = TypeVar("Output")
Result = TypeVar("Result", bound=BatchResult)


def never() -> bool:
    return False


@dataclass(frozen=True)
class Job(Generic[Output]):
    """`count` throws, games or other items. What `work` gives for each must depend on its index alone."""

    task: str  # as progress names it
    count: int
    chunk_size: int
    work: Callable[[Any], Output]  # it must pickle
    physics: Physics | None  # whose engine is compiled once, before workers start
    given: Callable[[range], Any] = lambda chunk: chunk  # what `work` is sent for a chunk
    needed: Callable[[], int] | None = None  # how many it now looks like taking, if it may stop early

    def total(self) -> int:
        return min(self.needed(), self.count) if self.needed else self.count

    def chunks(self, saved: Iterable[range]) -> list[range]:
        """Those that are `saved` already, with new ones to fill the gaps."""
        stops = {chunk.start: chunk.stop for chunk in saved if chunk.start < chunk.stop <= self.count}
        barriers, chunks, start = [*sorted(stops), self.count], [], 0
        while start < self.count:
            stop = stops.get(start) or min(start + self.chunk_size, barriers[bisect_right(barriers, start)])
            chunks.append(range(start, stop))
            start = stop
        return chunks


class BatchRunner:
    """Where batches run, and where one is written. Making it checks both, before any work is spent."""

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        out: PathLike | None = None,
        resume: bool = False,
        overwrite: bool = False,
        progress: Progress = silent,
    ) -> None:
        if resume and out is None:
            raise InputError("only a batch that is written to a file can be resumed. Give its `out=`.")
        self._workers, self.progress = Workers(workers, scheduler), progress
        self.written: Path | None = None
        self._store = None if out is None else CheckpointStore(Path(out), resume, overwrite)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._store:
            self._store.close()
        self._workers.close()

    def reporting_to(self, progress: Progress) -> Self:
        """A runner with the same workers."""
        other = copy.copy(self)
        other.progress = progress
        return other

    def seed(self, given: int | None) -> int:
        """The seed given, or else that of the batch being resumed, or else a fresh one."""
        return choose_seed(self._store.seed if given is None and self._store else given)

    def run(
        self,
        job: Job[Table],
        empty: Result,
        keep_rows: bool = True,
        complete: Callable[[Table], Table] | None = None,
    ) -> Result:
        """Fill an `empty` result with the job's rows, and write it. `complete` may add columns at the end."""
        if store := self._store:
            store.open(empty.settings.document())
            if store.is_finished:
                return _finished(empty, store.out, keep_rows)
        chunks, kept = [], GrowingTable()
        for chunk, table in self._outputs(job, store):
            chunks.append(chunk)
            if empty.counts is not None:
                empty.counts.add(table)
            if keep_rows or empty.counts is None:
                kept.add(table)
        result = empty.counted()
        rows = complete(kept.columns) if complete else kept.columns and result.as_stored(kept.columns)
        if store:
            self._workers.close()
            tables = [rows] if complete else map(result.as_stored, store.tables(chunks))
            if result.settings.change and not len(result):
                store.remove()
            else:
                settings = result.settings
                self.written = store.finish(tables, result.types, settings.document(), bool(settings.change))
        return replace(result, columns=rows)

    def outputs(
        self,
        task: str,
        work: Callable[[Any], Output],
        chunks: Sequence[Any],
        physics: Physics | None,
        must_stop: Callable[[], bool] = never,
        size: int = 1,
    ) -> list[Output]:
        """What `work` gives for each chunk, until it `must_stop`. Progress counts a chunk as `size`."""
        job = Job(task, len(chunks) * size, size, work, physics, lambda chunk: chunks[chunk.start // size])
        job = replace(job, needed=lambda: 0 if must_stop() else job.count)
        return [output for _, output in self._outputs(job, None)] if chunks else []

    def _outputs(self, job: Job[Any], store: CheckpointStore | None) -> Iterator[tuple[range, Any]]:
        """In order. A chunk that finishes ahead of its turn is saved at once."""
        saved = set(store.saved_chunks() if store else ())
        chunks, early = job.chunks(saved), {}
        if job.physics:
            job.physics.prepare()
        arriving = self._made(job, store, (chunk for chunk in chunks if chunk not in saved))
        self.progress(job.task, 0, job.total())
        for chunk in chunks:
            if store and chunk in saved:
                early[chunk] = store.get(chunk) or dict(self._made(job, store, [chunk]))[chunk]
            while chunk not in early:
                early.update([next(arriving)])
            yield chunk, early.pop(chunk)
            self.progress(job.task, chunk.stop, max(chunk.stop, job.total()))
            if chunk.stop >= job.total():
                return

    def _made(
        self, job: Job[Any], store: CheckpointStore | None, chunks: Iterable[range]
    ) -> Iterator[tuple[range, Any]]:
        for chunk, output in self._workers.each(job.work, ((each, job.given(each)) for each in chunks)):
            if store:
                store.put(chunk, output)
            yield chunk, output


def _finished(empty: Result, out: Path, keep_rows: bool) -> Result:
    result = empty.load(out, "everything" if keep_rows else "nothing")
    if result.settings.change:
        raise unresumable(out, result.settings.change)
    return result
