"""Progress on standard error: a bar in a terminal, and a few plain lines anywhere else."""

import sys
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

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

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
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
