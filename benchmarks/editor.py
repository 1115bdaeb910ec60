"""How soon the odds follow an edit, in the real window.

It needs a display. These figures are from a software renderer, with `xvfb-run -a python -m benchmarks
editor`.
"""

import math
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial

import dicesim
from benchmarks.tools import row
from dicesim.editor.editor import Editor
from dicesim.editor.open_file import OpenFile
from dicesim.editor.studio import Studio
from dicesim.editor.values import with_params
from dicesim.viewer import application
from dicesim.viewer.playback.frame import Frame

# The param that makes each kind of change, its first value, and the seconds that first odds may take.
_CHANGES = {"printed": ("ring", 60, 0.3), "solid": ("bull", 21, 1.0)}
_LONGEST_FRAME = 0.2


class Timed(Studio):
    """A step of the script is taken in each frame, once the one before is on the screen."""

    def __init__(self, edits: int) -> None:
        super().__init__(file=OpenFile("1"))
        self.times: dict[str, list[float]] = {}
        self._script, self._last = self._edit_it(edits), 0.0

    def advance(self, seconds: float, aspect: float) -> Frame:
        if self.times:
            self._note("frame", self._last)
        self._last = time.perf_counter()
        if next(self._script, "over"):
            self.quit()
        return super().advance(seconds, aspect)

    def _note(self, name: str, since: float) -> None:
        self.times.setdefault(name, []).append(time.perf_counter() - since)

    def _edit_it(self, edits: int) -> Iterator[None]:
        editor: Editor = self.editor

        def until(holds: Callable[..., bool]) -> Iterator[None]:
            while not ((odds := editor.odds.now) and odds.subject == editor.subject and holds(odds)):
                yield

        yield from until(lambda odds: odds.is_final)
        for kind, (param, first, _) in _CHANGES.items():
            for count in range(edits):
                began = time.perf_counter()
                editor.apply(partial(with_params, values={param: first + count * 10 / edits}))
                yield from until(lambda odds: odds.measured)
                self._note(kind, began)
                # Most edits break in on the search for an aim, each at another stage of it.
                if count % 4:
                    while time.perf_counter() < began + 0.35 * count % 3:
                        yield
                else:
                    yield from until(lambda odds: odds.has_best_aim)
                    self._note("best aim", began)


def live_odds(scale: float) -> bool:
    """Meadow is edited 32 times, starting with an empty cache. Most edits break in on the search for an aim.
    Each wait is from the edit until the odds are on the screen.

    Bound: the first odds take at most 0.3 s after a change of print, and 1 s after a change of a solid part.
    No frame takes over 0.2 s.
    """
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(DICESIM_SAVES=folder, DICESIM_CACHE=f"{folder}/cache")  # so that no aim is known
        dicesim.throw(1, 10, seed=1, workers=1)
        began = time.perf_counter()
        dicesim.throw(dicesim.load_board(1, {"ring": 99}), 2000, seed=1, workers=1)
        afresh = time.perf_counter() - began
        application.run(timed := Timed(max(4, round(16 * scale))), (1280, 720), has_widgets=True)
    waits = {
        "printed": ("The first odds, after a change of print", _CHANGES["printed"][2]),
        "solid": ("The first odds, after a change of a solid part", _CHANGES["solid"][2]),
        "best aim": ("Odds with the best aim", math.inf),
        "frame": ("A frame", _LONGEST_FRAME),
    }
    passed = True
    row("Wait", "Median", "Longest")
    for name, (label, most) in waits.items():
        median, longest = statistics.median(timed.times[name]), max(timed.times[name])
        passed &= row(label, f"{median:.3f} s", f"{longest:.3f} s", met=longest <= most)
    print(f"For comparison, `throw` takes {afresh:.1f} s on a changed board, with its search for an aim.")
    return passed


CHECKS = TIMED = [live_odds]
