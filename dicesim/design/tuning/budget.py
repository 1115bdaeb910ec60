"""Sharing out the time that a tuning is given, between the original, the search and the check."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from dicesim.core.errors import InputError
from dicesim.core.progress import Progress

# The original may take this share of the time. The winner's check takes about as long again.
_FOR_THE_ORIGINAL = 0.4
# Unless their number is given, its games are doubled only while they would then take under this share.
_FOR_A_SAMPLE = 1 / 6
# The check is kept the greater of these multiples of the original's time, and of its throws' and games'. The
# second is for an original whose aims were known already, as the winner's will not be.
_OF_ORIGINAL, _OF_SAMPLING = 1.25, 2
_SAMPLING = ("Throwing", "Playing")
# The least and the most that are kept, as shares of what the original left.
_KEPT = (0.1, 0.8)
# A task's pace is timed after this many results, when the workers are warm, for as many more and this long.
_TIMING_RESULTS, _TIMING_SECONDS = 3, 3


class OutOfTimeError(Exception):
    """Ends the work that was reporting its progress. It is no `InputError`, which would blame a candidate."""


class TooLittleTimeError(InputError):
    """There is no time for a search."""

    def __init__(self, needed: float) -> None:
        """What is `needed` is known only of the work so far."""
        minutes = math.ceil(1.5 * needed / 60)
        fix = f"Raise `seconds=` to {minutes} min or more, or lower `throws=` or `search_games=`."
        super().__init__(f"the time is too short to measure the original, search, and check a winner. {fix}")


class Budget:
    """It keeps time by the progress of the work, and stops that before a chunk that would end too late."""

    def __init__(self, seconds: float) -> None:
        self._began = self._heard = monotonic()
        self._end = self._limit = self._began + seconds
        self._phase = "original"
        self._phase_began = self._for_check = self._sampling = 0.0
        self._longest_chunk = self._dearest = 0.0
        self._results: list[tuple[float, int]] = []  # of the task under way: when, and how much was done

    def watched(self, progress: Progress) -> Progress:
        def watch(task: str, done: int, total: int) -> None:
            progress(task, done, total)
            self._hear(task, done, total)

        return watch

    @contextmanager
    def for_the_original(self) -> Iterator[None]:
        """Gives up as soon as the pace shows that it would take too long."""
        began = self._heard = self._phase_began = monotonic()
        self._limit = began + _FOR_THE_ORIGINAL * (self._end - began)
        try:
            self._allow(began)
            yield
        except OutOfTimeError as error:
            [ends_at] = error.args
            raise TooLittleTimeError(began - self._began + (ends_at - began) / _FOR_THE_ORIGINAL) from None

    def has_time_to_double(self, samples: int) -> bool:
        """The original's games so far, where judging a candidate takes so many `samples` of them."""
        return 2 * samples * self._sampling < _FOR_A_SAMPLE * (self._end - self._began)

    def keep_as_long_for_the_check(self) -> None:
        """As the original has taken so far, with some to spare."""
        spent = monotonic() - self._phase_began
        self._for_check = max(_OF_ORIGINAL * spent, _OF_SAMPLING * self._sampling)

    @contextmanager
    def for_the_search(self) -> Iterator[None]:
        """Whatever is under way when its time ends is left undone."""
        self._phase, self._phase_began = "search", monotonic()
        with suppress(OutOfTimeError):
            yield
        self._phase, self._limit = "check", self._end

    @contextmanager
    def timing(self, candidates: float) -> Iterator[None]:
        """Some work, which is as much as aiming or sampling that many candidates in full."""
        began = monotonic()
        yield
        if candidates:
            self._dearest = max(self._dearest, (monotonic() - began) / candidates)

    @property
    def share_searched(self) -> float:
        """From 1, the search should begin no more than it takes to finish its leading candidate."""
        if self._phase == "original":
            return 0
        whole = self._search_end() - self._phase_began
        return (monotonic() - self._phase_began) / max(whole - 2 * self._dearest, whole / 2, 1e-9)

    def has_time_for(self, candidates: float) -> bool:
        """Whether the search has, for as much work as judging so many."""
        return monotonic() + candidates * self._dearest < self._search_end()

    def _search_end(self) -> float:
        """The winner may be dearer to check than the original."""
        least, most = (share * (self._end - self._phase_began) for share in _KEPT)
        # A chunk that the search leaves under way holds up its worker.
        kept = max(self._for_check, least, 2 * self._dearest) + self._longest_chunk
        return self._end - min(kept, most)

    def _hear(self, task: str, done: int, total: int) -> None:
        now = monotonic()
        chunk, self._heard = now - self._heard, now
        if done:
            self._longest_chunk = max(self._longest_chunk, chunk)
            self._sampling += chunk * (task in _SAMPLING)
            self._results.append((now, done))
        else:
            self._results = []
        if self._phase == "search":
            self._limit = self._search_end()
        if done < total:
            self._allow(now + (self._time_to(total) if self._phase == "original" else self._longest_chunk))

    def _time_to(self, total: int) -> float:
        """What the task under way still needs, or 0 if it is too soon to tell."""
        if len(self._results) < 2 * _TIMING_RESULTS:
            return 0
        (then, before), (now, done) = self._results[_TIMING_RESULTS - 1], self._results[-1]
        return (now - then) * (total - done) / (done - before) if now - then >= _TIMING_SECONDS else 0

    def _allow(self, until: float) -> None:
        if until >= self._limit:
            raise OutOfTimeError(until)
