"""How soon the odds follow an edit of Meadow, in the real window and at its own pace.

    xvfb-run -a python benchmarks/editor.py [--scale 1]

A check: exits with 1 if a figure is outside its bound. The bounds are on the clock, so run it on a machine
that is otherwise idle.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import scenes

import dicesim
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
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DICESIM_SAVES=folder, DICESIM_CACHE=f"{folder}/cache")  # so that no aim is known
        os.chdir(folder)
        dicesim.throw(1, 10, seed=1, workers=1)
        began = time.perf_counter()
        dicesim.throw(dicesim.load_board(1, {"ring": 99}), 2000, seed=1, workers=1)
        afresh = time.perf_counter() - began
        application.run(timed := Timed(max(4, round(16 * scale))), (1280, 720), has_widgets=True)
        os.chdir(Path(__file__).parent)
    print(f"`throw` of a changed board, with its search for an aim: {afresh:.1f} s")
    for name, times in timed.times.items():
        median, most = statistics.median(times), max(times)
        print(f"{name}: {median:.3f} s, and at most {most:.3f} s; {median / afresh:.3f} of `throw`")
    bounds = {kind: most for kind, (*_, most) in _CHANGES.items()} | {"frame": _LONGEST_FRAME}
    return all(max(timed.times[name]) <= most for name, most in bounds.items())


if __name__ == "__main__":
    scenes.run_checks(__doc__, [live_odds])
