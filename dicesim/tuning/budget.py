"""Sharing out the time that a tuning is given, between the original, the search and the check."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from dicesim.core.errors import InputError
from dicesim.core.progress import Progress

# The original may take this share of the time. The winner's check takes about as long again.
_FOR_THE_ORIGINAL = 0.4
# The check is kept the greater of these multiples of the original's time, and of its throws' and games'. The
# second is for an original whose aims were known already, as the winner's will not be.
_OF_ORIGINAL, _OF_SAMPLING = 1.25, 2
_SAMPLING = ("Throwing", "Playing")
# The least and the most that are kept, as shares of what the original left.
_KEPT = (0.1, 0.8)
# A task's pace is taken from its first result, when the workers have started, and over at least this long.
_TIMING_SECONDS = 3


class OutOfTimeError(Exception):
    """Ends the work that was reporting its progress. It is no `InputError`, which would blame a candidate."""


class TooLittleTimeError(InputError):
    """There is no time for a search."""

    def __init__(self, needed: float) -> None:
        """What is `needed` is known only of the work so far."""
        fix = f"Try --minutes {math.ceil(1.5 * needed / 60)} or more, or fewer --throws or --search-games."
        super().__init__(f"the time is too short to measure the original, search, and check a winner. {fix}")


class Budget:
    """It keeps time by the progress of the work, and stops that before a chunk that would end too late."""

    def __init__(self, seconds: float) -> None:
        self._began = self._heard = self._task_began = monotonic()
        self._end = self._limit = self._began + seconds
        self._phase = "original"
        self._searching_from = self._for_check = self._sampling = 0.0
        self._longest_chunk = self._longest_task = 0.0
        self._first_result: tuple[float, int] | None = None

    def watched(self, progress: Progress) -> Progress:
        def watch(task: str, done: int, total: int) -> None:
            progress(task, done, total)
            self._hear(task, done, total)

        return watch

    @contextmanager
    def for_the_original(self) -> Iterator[None]:
        """Gives up as soon as the pace shows that it would take too long."""
        began = self._heard = monotonic()
        self._limit = began + _FOR_THE_ORIGINAL * (self._end - began)
        try:
            self._allow(began)
            yield
        except OutOfTimeError as error:
            raise TooLittleTimeError(
                began - self._began + (error.args[0] - began) / _FOR_THE_ORIGINAL
            ) from None
        self._searching_from, self._longest_task = monotonic(), 0
        self._for_check = max(_OF_ORIGINAL * (self._searching_from - began), _OF_SAMPLING * self._sampling)

    @contextmanager
    def for_the_search(self) -> Iterator[None]:
        """Whatever is under way when its time ends is left undone."""
        self._phase = "search"
        with suppress(OutOfTimeError):
            yield
        self._phase, self._limit = "check", self._end

    @property
    def share_searched(self) -> float:
        """From 1, the search should begin no more than it takes to finish its leading candidate."""
        if self._phase == "original":
            return 0
        whole = self._search_end() - self._searching_from
        return (monotonic() - self._searching_from) / max(whole - 2 * self._longest_task, whole / 2, 1e-9)

    def _search_end(self) -> float:
        """The search's tasks show what a candidate costs that is dearer than the original."""
        least, most = (share * (self._end - self._searching_from) for share in _KEPT)
        return self._end - min(max(self._for_check, least, 2 * self._longest_task), most)

    def _hear(self, task: str, done: int, total: int) -> None:
        now = monotonic()
        chunk, self._heard = now - self._heard, now
        if done:
            self._longest_chunk = max(self._longest_chunk, chunk)
            self._longest_task = max(self._longest_task, now - self._task_began)
            self._sampling += chunk * (task in _SAMPLING)
            self._first_result = self._first_result or (now, done)
        else:
            self._task_began, self._first_result = now, None
        if self._phase == "search":
            self._limit = self._search_end()
        if done >= total:
            return
        if self._phase != "original":
            self._allow(now + self._longest_chunk)
        elif self._first_result and (timed := now - self._first_result[0]) >= _TIMING_SECONDS:
            self._allow(now + timed * (total - done) / (done - self._first_result[1]))
        else:
            self._allow(now)

    def _allow(self, until: float) -> None:
        if until >= self._limit:
            raise OutOfTimeError(until)
