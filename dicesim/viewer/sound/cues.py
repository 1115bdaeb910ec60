"""Which impacts are passed in playing some spans of clips, and when."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dicesim.board import Board
from dicesim.playback.clips import Clip
from dicesim.playback.timeline import Span
from dicesim.viewer.sound.impacts import Impact, impacts_in

# Enough for rewinding to and fro. A film or an endless source may have thousands.
_KEPT_CLIPS = 32


class Cue(NamedTuple):
    seconds: float  # of the clips' own time, since the first span began
    impact: Impact


class CueFinder:
    """It keeps the impacts of the latest clips, so that they are not found again for every frame."""

    def __init__(self) -> None:
        # A clip cannot be hashed. Keeping it here stops another from taking its id.
        self._found: dict[int, tuple[Clip, list[Impact]]] = {}

    def cues(self, spans: Iterable[Span], boards: Sequence[Board]) -> Iterator[Cue]:
        """In the order in which they are passed."""
        elapsed = 0.0
        for span in spans:
            early, late = sorted((span.start, span.end))
            passed = [each for each in self._impacts(span.clip, boards) if early < each.time <= late]
            yield from sorted(Cue(elapsed + abs(each.time - span.start), each) for each in passed)
            elapsed += span.seconds

    def _impacts(self, clip: Clip, boards: Sequence[Board]) -> list[Impact]:
        if id(clip) not in self._found:
            if len(self._found) == _KEPT_CLIPS:
                del self._found[next(iter(self._found))]
            self._found[id(clip)] = clip, impacts_in(clip, boards[clip.board])
        return self._found[id(clip)][1]
