"""Finding the sudden changes of a die's velocity, from its track alone."""

from dataclasses import dataclass

import numpy as np

from dicesim.core.arrays import Floats, Rows, Track
from dicesim.core.units import GRAVITY
from dicesim.physics.constants import SAMPLE_TIME

# In m/s. A weaker impulse cannot be told from the forces on a die that slides or rolls.
LEAST_IMPULSE = 0.08
# A saved game rounds positions to a micron, so samples closer than this would give noisy velocities.
_LEAST_INTERVAL = 0.0015
# With room for the rounding of a saved game's times.
_LONGEST_INTERVAL = 1.01 * SAMPLE_TIME


@dataclass(frozen=True, eq=False)
class Impulses(Rows):
    """Each is per unit of the die's mass, so it is the change in the velocity of its centre."""

    times: Floats  # (n,)
    vectors: Floats  # (n, 3)


def impulses_on(track: Track, starts_on_floor: bool) -> Impulses:
    # The last sample is left out, as a track may jump there to where a file says that the die stopped.
    kept = _spaced_samples(track.times[:-1])
    if len(kept) < 3 or _is_animation(track):
        return Impulses(np.empty(0), np.empty((0, 3)))
    times, intervals = track.times[kept], np.diff(track.times[kept])
    velocities = np.diff(track.position[kept], axis=0) / intervals[:, None]

    # No throw is aimed upward. A die that rises from the floor at once was spun against it by the flick.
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
    is_impact = sudden[peaks] + is_shared * sudden[partners] + weights[peaks] / 2 >= LEAST_IMPULSE
    return Impulses(moments, vectors).take(is_impact)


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
