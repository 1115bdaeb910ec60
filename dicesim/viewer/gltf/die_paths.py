"""Following each die from clip to clip. Clips do not name their dice, so a die is known by where it lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dicesim.board import Board
from dicesim.core import rotations
from dicesim.core.arrays import Track
from dicesim.core.units import MM
from dicesim.dice import Die
from dicesim.viewer.gltf.span import TimedClip

# A saved game rounds its paths, so one does not begin exactly where the last ended.
_SAME_PLACE, _SAME_TURN = 0.01 * MM, math.cos(math.radians(0.1) / 2)


@dataclass
class DiePath:
    """One die, from when it appears until it is picked up. A die that is thrown again has a new path."""

    die: Die
    color: str
    appears: float
    vanishes: float = math.inf
    pieces: list[Track] = field(default_factory=list)  # in the file's time

    @property
    def track(self) -> Track:
        columns = zip(*((each.times, each.position, each.orientation) for each in self.pieces), strict=True)
        return Track(*map(np.concatenate, columns))

    def leads_to(self, die: Die, color: str, track: Track) -> bool:
        last = self.pieces[-1]
        return bool(
            color == self.color
            and math.dist(last.position[-1], track.position[0]) < _SAME_PLACE
            and abs(rotations.unit(last.orientation[-1]) @ rotations.unit(track.orientation[0])) > _SAME_TURN
            and die == self.die
        )


def die_paths(span: Sequence[TimedClip], boards: Sequence[Board]) -> list[DiePath]:
    paths: list[DiePath] = []
    lying: list[DiePath] = []
    for start, clip in span:
        die, unclaimed, lying = boards[clip.board].die, lying, []
        for color, track in clip.dice:
            found = next((n for n, each in enumerate(unclaimed) if each.leads_to(die, color, track)), None)
            if found is None:
                paths.append(DiePath(die, color, start))
            path = paths[-1] if found is None else unclaimed.pop(found)
            times = start + clip.lead + track.times
            path.pieces.append(Track(times, track.position, track.orientation))
            lying.append(path)
            # One that has fallen off the table would hang in the air where its recording ends.
            if track.position[-1, 2] < 0:
                path.vanishes = min(path.vanishes, float(times[-1]) if len(times) > 1 else start)
        for path in unclaimed:
            path.vanishes = min(path.vanishes, start)
    return [path for path in paths if path.vanishes > max(path.appears, 0)]
