"""The impacts of a clip: when a die struck something, how hard, and what it struck."""

from typing import NamedTuple

import numpy as np

from dicesim.board import Board, Material
from dicesim.core import rotations
from dicesim.core.arrays import Floats, Ints, Track
from dicesim.playback.clips import Clip
from dicesim.viewer.sound.impulses import Impulses, impulses_on
from dicesim.viewer.sound.struck import Poses, is_pushed_by, surfaces_struck

# Two dice's tracks place one collision within this many seconds of each other.
_SAME_COLLISION = 0.005
_NO_DIE = -1


class Impact(NamedTuple):
    time: float  # within the clip
    impulse: float  # per unit of the die's mass, in m/s
    material: Material  # of what was struck


def impacts_in(clip: Clip, board: Board) -> list[Impact]:
    """In the order of time. A collision of two dice is one impact."""
    tracks = [track for _, track in clip.dice]
    highest_on_floor = board.launch_zone.top.height + board.die.radius
    found = {
        die: impulses_on(track, starts_on_floor=track.position[0, 2] < highest_on_floor)
        for die, track in enumerate(tracks)
        if len(track.times) > 1
    }
    dice = np.array([die for die, each in found.items() for _ in range(len(each))])
    if not len(dice):
        return []
    impulses, rows = Impulses.join(list(found.values())), np.arange(len(dice))
    sizes, directions = np.linalg.norm(impulses.vectors, axis=1), rotations.unit(impulses.vectors)
    positions, orientations = everyone = _poses_at(tracks, impulses.times)
    others = _other_dice(board, everyone, dice, directions)
    surfaces = surfaces_struck(board, (positions[rows, dice], orientations[rows, dice]), directions)
    return sorted(
        Impact(
            clip.lead + float(impulses.times[row]),
            float(sizes[row]),
            surfaces[row] if others[row] == _NO_DIE else board.die_material,
        )
        for row in np.delete(rows, _repeats(impulses.times, sizes, dice, others))
    )


def _poses_at(tracks: list[Track], times: Floats) -> Poses:
    """Positions (times, dice, 3) and orientations (times, dice, 4)."""
    positions, orientations = np.empty((len(times), len(tracks), 3)), np.empty((len(times), len(tracks), 4))
    for die, track in enumerate(tracks):
        positions[:, die], orientations[:, die] = track.at(times) if len(track.times) > 1 else track.end
    return positions, orientations


def _other_dice(board: Board, everyone: Poses, dice: Ints, directions: Floats) -> Ints:
    """For each impulse, the die that gave it, or else `_NO_DIE`."""
    (positions, orientations), every_row = everyone, np.arange(len(dice))
    distances = np.linalg.norm(positions - positions[every_row, dice][:, None], axis=2)
    distances[every_row, dice] = np.inf
    rows, near = np.nonzero(distances < 2 * board.die.radius)
    own = positions[rows, dice[rows]], orientations[rows, dice[rows]]
    is_pushed = is_pushed_by(
        board.die, own, (positions[rows, near], orientations[rows, near]), directions[rows]
    )
    others = np.full(len(dice), _NO_DIE)
    others[rows[is_pushed]] = near[is_pushed]
    return others


def _repeats(times: Floats, sizes: Floats, dice: Ints, others: Ints) -> Ints:
    """The rows that are the weaker half of a collision which shows in both dice's tracks."""
    rows = np.flatnonzero(others != _NO_DIE)
    rows = rows[np.argsort(sizes[rows])]
    is_pair = (dice[rows, None] == others[rows]) & (others[rows, None] == dice[rows])
    is_pair &= np.abs(times[rows, None] - times[rows]) < _SAME_COLLISION
    repeats: Ints = rows[np.triu(is_pair).any(axis=1)]
    return repeats
