"""Stopping a user's code that would never come back, as in `while True: pass`.

Counting its lines would slow every game. So the first such loop is caught by the clock, and only from then on
are lines counted, which stops each of the others far sooner.
"""

import ctypes
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self

RULES_SECONDS, BOT_SECONDS = 5, 30  # of the processor's time, so a debugger may wait
_LINES_A_SECOND, _TICK = 40_000, 0.25


class Stuck(BaseException):
    """Not an Exception, so that the user's code does not catch it by accident."""


class Watchdog:
    """For the code in `files`, in the thread that enters it."""

    def __init__(self, files: Collection[str]) -> None:
        self._files, self._closed = files, threading.Event()
        self._step: list[int] | None = None  # the seconds allowed. Each step is a new list
        self._has_fired, self._lines_left, self._old_tracer = False, 0, sys.gettrace()

    def __enter__(self) -> Self:
        if self._files:
            threading.Thread(target=self._watch, args=[threading.get_ident()], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.allow(0)
        self._closed.set()

    def allow(self, seconds: int) -> None:
        """From now until the next call. With 0, nothing is watched."""
        self._step = [seconds] if seconds else None
        if self._has_fired:
            self._lines_left = seconds * _LINES_A_SECOND
            sys.settrace(self._count if seconds else self._old_tracer)
            frame = sys._getframe().f_back
            while frame:  # those that are under way already
                frame.f_trace = self._count if frame.f_code.co_filename in self._files else frame.f_trace
                frame = frame.f_back

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For work of our own that the user's code has asked for. What it has used so far is forgotten."""
        seconds = self._step[0] if self._step else 0
        self.allow(0)
        try:
            yield
        finally:
            self.allow(seconds)

    def _count(self, frame: FrameType, *_: Any) -> Any:
        if frame.f_code.co_filename not in self._files:
            return None
        self._lines_left -= 1
        if self._lines_left < 0 and self._step:
            raise Stuck
        return self._count

    def _watch(self, thread: int) -> None:
        seen, since = None, 0.0
        while not self._closed.wait(_TICK):
            if (step := self._step) is not seen:
                seen, since = step, time.process_time()
            elif step and time.process_time() - since > step[0] and step is self._step:
                self._has_fired = True
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stuck))
