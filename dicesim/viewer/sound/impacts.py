"""The impacts of a clip: when a die struck something, how hard, and what it struck.

An impact is a change of velocity beyond what gravity explains. So only tracks are needed, and every saved
game has sound.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints, Rows, Track
from dicesim.core.units import GRAVITY, MM
from dicesim.model import Board, Material, Part
from dicesim.model.dice import Die
from dicesim.model.meshes import relief_of
from dicesim.model.parts import SAME_LEVEL
from dicesim.physics.constants import SAMPLE_TIME
from dicesim.viewer.playback.clips import Clip

# In m/s. A weaker impulse cannot be told from the forces on a die that slides or rolls.
_LEAST_IMPULSE = 0.08
# A saved game rounds positions to a micron, so samples closer than this would give noisy velocities.
_LEAST_INTERVAL = 0.0015
# With room for the rounding of a saved game's times.
_LONGEST_INTERVAL = 1.01 * SAMPLE_TIME

# Two dice's tracks place one collision within this many seconds of each other.
_SAME_COLLISION = 0.005
_NO_DIE = -1

# A pose between two samples is a little off, so things this close count as touching.
_TOUCHING = 1 * MM
# Friction turns an impulse away from the contact's normal, but seldom to a smaller cosine than this.
_LEAST_COSINE = 0.6
# A part this far above the floor is a step. Beside one, a die this far above the floor has struck the step.
_LEAST_STEP = 0.25 * MM

# The mass times the volume of a die whose clicks have the usual pitch: our d12, or our d6.
_USUAL_BULK = 4.8e-3 * 4.05e-6


@dataclass(frozen=True, eq=False)
class _Bodies(Rows):
    """Dice of any kinds, each in a pose. One with fewer corners or faces than another has some twice."""

    position: Floats  # (n, 3)
    corners: Floats  # (n, corners, 3), of the core, from its position
    normals: Floats  # (n, faces, 3)
    edge_radius: Floats  # (n,)
    radius: Floats  # (n,)

    @property
    def lowest(self) -> Floats:
        """(n, 3): the lowest point of each."""
        points: Floats = (
            self.position + self.corners[np.arange(len(self)), self.corners[..., 2].argmin(axis=1)]
        )
        points[:, 2] -= self.edge_radius
        return points


def _bodies(board: Board, kinds: Ints, positions: Floats, orientations: Floats) -> _Bodies:
    def turned(each_kind: list[Floats]) -> Floats:
        most = max(map(len, each_kind))
        padded = np.array([np.resize(vectors, (most, 3)) for vectors in each_kind])
        return np.asarray(padded[kinds] @ rotations.matrices(orientations).mT)

    corners, normals = turned([die.core for die in board.dice]), turned([die.normals for die in board.dice])
    edge_radius, radius = np.array([(die.edge_radius, die.radius) for die in board.dice])[kinds].T
    return _Bodies(positions, corners, normals, edge_radius, radius)


@dataclass(frozen=True, eq=False)
class _Impulses(Rows):
    """Each is per unit of the die's mass, so it is the change in the velocity of its centre."""

    times: Floats  # (n,)
    vectors: Floats  # (n, 3)


def _impulses_on(track: Track, starts_on_floor: bool) -> _Impulses:
    """The sudden changes of a die's velocity."""
    # The last sample is left out, as a track may jump there to where a file says that the die stopped.
    kept = _spaced_samples(track.times[:-1])
    if len(kept) < 3 or _is_animation(track):
        return _Impulses(np.empty(0), np.empty((0, 3)))
    times, intervals = track.times[kept], np.diff(track.times[kept])
    velocities = np.diff(track.position[kept], axis=0) / intervals[:, None]

    # A toss is aimed upward, but no flick is. A die that rises from the floor at once was spun against it.
    at_release = np.minimum(velocities[0], (np.inf, np.inf, 0 if starts_on_floor else np.inf))

    # What contacts gave the die around each sample. A longer interval is one in which it lay still.
    moving = np.minimum(intervals, _LONGEST_INTERVAL + _LEAST_INTERVAL)
    weights = GRAVITY * (np.r_[0, moving[:-1]] + moving) / 2
    given = np.diff(velocities, axis=0, prepend=[at_release])
    given[:, 2] += weights
    # Holding the die up is no impact.
    sizes = np.linalg.norm(given, axis=1)
    sudden = np.maximum(sizes - weights, 0)

    # An impact between two samples is shared between them, each by how near it is.
    padded = np.pad(sudden, 1)
    peaks = np.flatnonzero((sudden > padded[:-2]) & (sudden >= padded[2:]))
    partners = np.clip(peaks + np.where(padded[peaks] > padded[peaks + 2], -1, 1), 0, len(sudden) - 1)
    is_shared = (partners != peaks) & (sudden[partners] > 0)
    is_shared &= np.sum(given[peaks] * given[partners], axis=1) > 0
    vectors = given[peaks] + is_shared[:, None] * given[partners]
    shares = is_shared * sizes[partners] / (sizes[peaks] + sizes[partners])
    moments = times[peaks] + shares * (times[partners] - times[peaks])
    is_impact = sudden[peaks] + is_shared * sudden[partners] + weights[peaks] / 2 >= _LEAST_IMPULSE
    return _Impulses(moments, vectors).take(is_impact)


def _through(track: Track, impulses: _Impulses) -> Track:
    """With a sample at each impulse. A line between two others cuts its corner, by millimetres in a drop."""
    later = np.searchsorted(track.times, impulses.times, side="right")
    since, until = impulses.times - track.times[later - 1], track.times[later] - impulses.times
    position, orientation = track.at(impulses.times)
    position -= impulses.vectors * (since * until / (since + until))[:, None]
    columns = (track.times, impulses.times), (track.position, position), (track.orientation, orientation)
    return Track(*(np.insert(old, later[since > 0], new[since > 0], axis=0) for old, new in columns))


def _is_animation(track: Track) -> bool:
    """A die that a game moves by hand has far fewer samples than either engine records."""
    return bool(np.diff(track.times).min() > _LONGEST_INTERVAL)


def _spaced_samples(times: Floats) -> list[int]:
    kept, earliest = [], -np.inf
    for index, time in enumerate(times.tolist()):
        if time >= earliest:
            kept.append(index)
            earliest = time + _LEAST_INTERVAL
    return kept


class Impact(NamedTuple):
    time: float  # within the clip
    impulse: float  # per unit of the die's mass, in m/s
    material: Material  # of what was struck
    octaves: float = 0.0  # by which its dice are higher in pitch than the usual one


def impacts_in(clip: Clip, board: Board) -> list[Impact]:
    """In the order of time. A collision of two dice is one impact."""
    tracks = [track for _, track in clip.dice]
    if all(len(track.times) == 1 for track in tracks):
        return []
    kinds = np.array([clip.kind_of(die) for die in range(len(tracks))])
    on_floor = _is_on_floor(
        board, _bodies(board, kinds, *(each[0] for each in _poses_at(tracks, np.zeros(1))))
    )
    found = {
        die: _impulses_on(track, on_floor[die]) for die, track in enumerate(tracks) if len(track.times) > 1
    }
    dice = np.array([die for die, each in found.items() for _ in range(len(each))])
    if not len(dice):
        return []
    impulses, rows = _Impulses.join(list(found.values())), np.arange(len(dice))
    sizes, directions = np.linalg.norm(impulses.vectors, axis=1), rotations.unit(impulses.vectors)
    tracks = [_through(track, found[die]) if found.get(die) else track for die, track in enumerate(tracks)]
    positions, orientations = _poses_at(tracks, impulses.times)
    bodies = _bodies(board, kinds[dice], positions[rows, dice], orientations[rows, dice])

    reach = bodies.radius[:, None] + [board.dice[kind].radius for kind in kinds]
    is_near = np.linalg.norm(positions - bodies.position[:, None], axis=2) < reach
    is_near[rows, dice] = False
    pairs, near = np.nonzero(is_near)
    neighbours = _bodies(board, kinds[near], positions[pairs, near], orientations[pairs, near])
    is_pushed = _is_pushed_by(bodies.take(pairs), neighbours, directions[pairs])
    others = np.full(len(dice), _NO_DIE)
    others[pairs[is_pushed]] = near[is_pushed]

    surfaces = _surfaces_struck(board, bodies, directions)
    octaves = np.array([_octaves(die) for die in board.dice])[kinds]
    octaves = np.where(others == _NO_DIE, octaves[dice], (octaves[dice] + octaves[others]) / 2)
    return sorted(
        Impact(
            clip.lead + float(impulses.times[row]),
            float(sizes[row]),
            surfaces[row] if others[row] == _NO_DIE else board.die_material,
            float(octaves[row]),
        )
        for row in np.delete(rows, _repeats(impulses.times, sizes, dice, others))
    )


@lru_cache(maxsize=32)
def _octaves(die: Die) -> float:
    """Twice the size is an octave lower. Half of that is for its mass, so a dense die is lower too."""
    from scipy.spatial import ConvexHull

    volume = ConvexHull(die.surface[0]).volume  # `die.mass` would stall the window while trimesh loads
    return math.log2(_USUAL_BULK / (volume * (die.given_mass or die.density * volume))) / 6


def _poses_at(tracks: list[Track], times: Floats) -> tuple[Floats, Floats]:
    """Positions (times, dice, 3) and orientations (times, dice, 4)."""
    positions, orientations = np.empty((len(times), len(tracks), 3)), np.empty((len(times), len(tracks), 4))
    for die, track in enumerate(tracks):
        positions[:, die], orientations[:, die] = track.at(times) if len(track.times) > 1 else track.end
    return positions, orientations


def _repeats(times: Floats, sizes: Floats, dice: Ints, others: Ints) -> Ints:
    """The rows that are the weaker half of a collision which shows in both dice's tracks."""
    rows = np.flatnonzero(others != _NO_DIE)
    rows = rows[np.argsort(sizes[rows])]
    is_pair = (dice[rows, None] == others[rows]) & (others[rows, None] == dice[rows])
    is_pair &= np.abs(times[rows, None] - times[rows]) < _SAME_COLLISION
    repeats: Ints = rows[np.triu(is_pair).any(axis=1)]
    return repeats


def _is_pushed_by(dice: _Bodies, others: _Bodies, directions: Floats) -> Bools:
    """Whether each die touches the other die of its row, and its impulse (n, 3) points away from that."""
    # The widest gap along any of these axes is nearly the distance between the two.
    axes = np.hstack([-dice.normals, others.normals, directions[:, None]])
    near_side = (axes @ dice.corners.mT).min(axis=2) - dice.edge_radius[:, None]
    far_side = (axes @ others.corners.mT).max(axis=2) + others.edge_radius[:, None]
    gaps = np.sum(axes * (dice.position - others.position)[:, None], axis=2) + near_side - far_side
    widest = gaps.max(axis=1, keepdims=True)
    is_along = np.sum(axes * directions[:, None], axis=2) > _LEAST_COSINE
    is_pushed: Bools = (widest[:, 0] < _TOUCHING) & (is_along & (gaps > widest - _TOUCHING)).any(axis=1)
    return is_pushed


def _is_on_floor(board: Board, dice: _Bodies) -> Bools:
    lowest = dice.lowest
    _, under = _heights_at(lowest, _surfaces_near(board, lowest, 0))
    return np.asarray(lowest[:, 2] < under.max(axis=1) + _TOUCHING)


def _surfaces_struck(board: Board, dice: _Bodies, directions: Floats) -> list[Material]:
    """The floor under each die's lowest corner if that explains the impulse, or else the nearest step."""
    reach, lowest = dice.radius + _TOUCHING, dice.lowest
    parts = _surfaces_near(board, dice.position, reach.max())
    heights, under = _heights_at(lowest, parts)
    floors = under.argmax(axis=1)
    is_mesh = np.array([bool(part.mesh) for part in parts])
    above_floor = np.where(is_mesh, under, heights)[np.arange(len(dice)), floors] + _LEAST_STEP
    is_on_floor = (lowest[:, 2] < above_floor) & (directions[:, 2] > _LEAST_COSINE)

    is_step = heights > np.maximum(above_floor, lowest[:, 2] - _TOUCHING)[:, None]
    is_step &= (
        np.array([0 if part.is_prism else part.base for part in parts])
        < (dice.position[:, 2] + reach)[:, None]
    )
    distances = np.where(is_step, _distances(parts, dice.position, reach.max()), np.inf)
    is_near_step = distances.min(axis=1) < reach
    struck = np.where(is_near_step & ~is_on_floor, distances.argmin(axis=1), floors)
    return [parts[index].material for index in struck]


def _heights_at(points: Floats, parts: list[Part]) -> tuple[Floats, Floats]:
    """(points, parts): those of each part's plane, and the same with -inf where a point is not over it."""
    tops = np.array([part.top for part in parts])
    # Of two parts at one level, the later is printed on the earlier.
    heights = tops[:, 0] + points[:, :2] @ tops[:, 1:].T + SAME_LEVEL * np.arange(len(parts))
    under = np.where(_distances(parts, points, 0) == 0, heights, -np.inf)
    for column, part in enumerate(parts):
        if part.mesh:
            under[:, column] = relief_of(part.mesh).at(points[:, :2])
        if not part.is_prism:  # what is overhead is no floor
            underside = under[:, column] - _TOUCHING if part.mesh else part.base
            under[points[:, 2] + _TOUCHING < underside, column] = -np.inf
    return heights, under


def _surfaces_near(board: Board, points: Floats, reach: float) -> list[Part]:
    """Roughly, with the table first. A map of Diceland has hundreds of parts, and few are by the tray."""
    parts = [part for part in (*board.parts, *board.launch_zones) if part.has_own_material]
    bounds = shapely.bounds([part.outline for part in parts]).reshape(-1, 4)
    low, high = points[:, :2].min(axis=0) - reach, points[:, :2].max(axis=0) + reach
    return [board.table, *compress(parts, ((bounds[:, :2] <= high) & (bounds[:, 2:] >= low)).all(axis=1))]


def _distances(parts: list[Part], points: Floats, reach: float) -> Floats:
    """From above, (points, parts). Those plainly beyond `reach` are left as infinity, which is quicker."""
    outlines = np.array([part.outline for part in parts])
    bounds, flat = shapely.bounds(outlines), points[:, None, :2]
    is_near = ((flat >= bounds[:, :2] - reach) & (flat <= bounds[:, 2:] + reach)).all(axis=2)
    rows, columns = np.nonzero(is_near)
    distances = np.full(is_near.shape, np.inf)
    distances[rows, columns] = shapely.distance(outlines[columns], shapely.points(points[rows, :2]))
    return distances
