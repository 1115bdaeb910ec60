"""What commands print: their streams, their progress, the flags that messages name, and a batch's result."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TextIO, cast

import typer

from dicesim.core.errors import DicesimError

if TYPE_CHECKING:
    import rich.progress

    from dicesim.batch.result import BatchResult
    from dicesim.batch.runs.real_rolls import Rolls


def prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, encoding="utf-8"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)  # names may be in any script
    sys.stderr = cast(TextIO, _OptionalStream(sys.stderr))


def discard_output(stream: TextIO) -> None:
    """After a failed write. Python would otherwise try again as it exits, and print that it had failed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _OptionalStream:
    """Progress that cannot be shown is no reason to stop the work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            discard_output(self._stream)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_LINES = 4


class ProgressDisplay:
    """Shows one task at a time. A bar goes away when its task is done, leaving the screen to the results."""

    def __init__(self) -> None:
        self.on_start: Callable[[], None] | None = None  # called before the first progress is shown
        self.has_started = False
        self._bar: rich.progress.Progress | None = None
        self._task: str | None = None  # that is under way
        self._lines = 0

    def __call__(self, task: str, done: int, total: int) -> None:
        self.has_started = True
        if on_start := self.on_start:
            self.on_start = None
            on_start()
        is_new, self._task = task != self._task, task if done < total else None
        if not sys.stderr.isatty():
            if is_new or _LINES * done // total > self._lines:
                print(f"{task}: {done} of {total}", file=sys.stderr)
                self._lines = _LINES * done // total
            return
        if is_new:
            self._stop()
        self._bar = self._bar or _start_bar(task, total)
        # Set directly, as `update` would forget the speed each time that a guessed total changed.
        self._bar.tasks[0].total = total
        self._bar.update(self._bar.task_ids[0], completed=done)
        if done >= total:
            self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _start_bar(task: str, total: int) -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(task, total=total)
    bar.start()
    return bar


GroupZones = Annotated[
    bool, typer.Option("--group-zones", help="Give one row to all zones with the same multiplier and bonus.")
]


@contextmanager
def batch_progress(out: Path | None) -> Iterator[ProgressDisplay]:
    """If the batch is broken off, it says how to go on."""
    from dicesim.batch.checkpoints import checkpoint_folder

    progress = ProgressDisplay()
    try:
        with progress:
            yield progress
    except (KeyboardInterrupt, DicesimError):
        if out and progress.has_started and checkpoint_folder(out).is_dir():
            kept = f"What was finished is kept in {checkpoint_folder(out)}."
            print(f"Stopped. {kept} To go on, give the command that began it with --resume.", file=sys.stderr)
        raise


def print_written(*paths: Path) -> None:
    for path in paths:
        print(f"Wrote {path}", file=sys.stderr)


def print_json(document: object) -> None:
    """It may hold dataclasses."""
    print(json.dumps(document, indent=2, default=asdict))


def print_result(as_json: bool, document: object, blocks: Iterable[str]) -> None:
    if as_json:
        print_json(document)
    else:
        print(*blocks, sep="\n\n")


def print_summary(
    result: "BatchResult | Rolls",
    out: Path | None,
    as_json: bool,
    group_zones: bool = False,
    more: tuple[str, dict[str, Any]] = ("", {}),
) -> None:
    """`more` follows the summary: as text, or as keys of its JSON."""
    if out:
        print_written(out)
    if as_json:
        print_json(result.json_settings() | asdict(result.summary()) | more[1])
    else:
        blocks = ["\n".join(result.description()), *result.summary_blocks(group_zones)]
        print(*blocks, *filter(None, more[:1]), sep="\n\n")
