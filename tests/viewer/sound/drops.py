"""Dice that bounce at known times, and finding the onsets in a sound."""

import math

import numpy as np

from dicesim.core.arrays import Track
from dicesim.model.dice import d6
from dicesim.viewer.playback.clips import Annotations, Clip
from dicesim.viewer.playback.frame import Scoreboard
from dicesim.viewer.sound.clicks import SAMPLE_RATE
from tests.core.units import GRAVITY
from tests.scenes import table

NOTES = Annotations(Scoreboard("Drop"))
TABLE = table(die=d6())


def clip_of(tracks, lead=0.0, hold=0.0):
    return Clip(0, tuple(("red", track) for track in tracks), NOTES, NOTES, lead, hold, thrown=0)


def bounces(height, restitution, count):
    """The times and impulses of a die that bounces straight up."""
    speeds = math.sqrt(2 * GRAVITY * height) * restitution ** np.arange(count)
    return (2 * speeds.cumsum() - speeds[0]) / GRAVITY, speeds * (1 + restitution)


def dropped(height=0.1, restitution=0.6, count=4):
    """In closed form, with every bounce between two samples. It ends just before the next bounce."""
    landings, impulses = bounces(height, restitution, count + 1)
    times = np.arange(0, landings[-1], 1 / 240)
    z = height - GRAVITY * times**2 / 2 + np.maximum(times[:, None] - landings, 0) @ impulses
    position = np.outer(z + TABLE.die.inradius, (0, 0, 1)) + np.array([0, 5, 0])
    return Track(times, position, np.tile((1.0, 0, 0, 0), (len(times), 1)))


DROP = clip_of([dropped()], lead=0.5, hold=0.4)
DROP_TIMES = DROP.lead + bounces(0.1, 0.6, 4)[0]


def onsets(samples):
    """In seconds: where it grows loud after 10 ms of quiet."""
    loud = np.flatnonzero(np.abs(samples) > 0.02)
    return loud[np.diff(loud, prepend=-SAMPLE_RATE) > SAMPLE_RATE // 100] / SAMPLE_RATE
