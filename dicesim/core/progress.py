"""Telling whoever watches how work goes: progress, and notices that are neither results nor faults."""

import sys
import threading
from collections.abc import Callable

# Called with what is being done, the count finished and the count in all.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """Show no progress."""


# Each is also given every notice. The window uses one, since its terminal may be out of sight.
listeners: list[Callable[[str], object]] = []
_told: set[str] = set()
_ONE_AT_A_TIME = threading.Lock()


def notify(text: str) -> None:
    """On standard error, once in each process."""
    with _ONE_AT_A_TIME:
        if text in _told:
            return
        _told.add(text)
        if sys.stderr:
            print(text, file=sys.stderr, flush=True)
        for listener in listeners:
            listener(text)
