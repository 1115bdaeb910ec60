"""Pointing out the quicker engine to someone who is about to wait."""

import time
from collections.abc import Callable

from dicesim.cli.progress import ProgressDisplay
from dicesim.core.notices import notify

_SLOW_SECONDS = 30
# The pace is timed from the first result, when the workers have started, and for at least this long.
_TIMING_SECONDS = 1.5
_BATCH_TASKS = ("Throwing", "Playing")


def suggest_numba(progress: ProgressDisplay, engine: str | None) -> None:
    """If `engine`, as it was given, means PyBullet."""
    from dicesim.physics import is_installed

    if is_installed("pybullet") and (engine is None or engine.strip().lower() == "pybullet"):
        progress.on_count = SlowBatchHint()


class SlowBatchHint:
    """Follows the progress of a PyBullet batch."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._first: tuple[float, int] | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        if task not in _BATCH_TASKS or not 0 < done < total:
            return
        began, before = self._first = self._first or (self._clock(), done)
        seconds = self._clock() - began
        if seconds >= _TIMING_SECONDS and seconds * (total - before) > _SLOW_SECONDS * (done - before):
            notify("This will take a while in PyBullet. With --engine numba it is much quicker.")
