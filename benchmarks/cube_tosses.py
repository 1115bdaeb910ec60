"""Recorded tosses of a real cube, and how far the simulation drifts from them.

DAIRLab's ContactNets project tracked a 105 mm cube as it was tossed on a table. Each toss is simulated from
its first frame alone. Errors are averaged over a toss's frames, and then over the tosses.

The data are not in this repository. Give `--data` a folder with `cube_tosses.csv`. Its columns are `toss`,
`frame`, `x y z`, `qw qx qy qz`, `vx vy vz` in the world's frame and `wx wy wz` in the body's, in SI units.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from benchmarks.tools import map_chunks, row
from dicesim.core import rotations, stats
from dicesim.core.arrays import Floats, Launches
from dicesim.core.errors import InputError
from dicesim.core.files import read_text
from dicesim.core.units import GRAVITY, MM
from dicesim.model.dice import box
from dicesim.physics import Physics
from tests import scenes

FILE = "cube_tosses.csv"
WIDTH, MASS, INERTIA = 0.1048, 0.37, 8.1e-4
FRAME_RATE = 148
# The tracker puts the resting cube's centre 1.2 mm below half its width, so that is the size it collides at.
RESTING_HEIGHT = 0.0512
COLUMNS = ("toss", "frame", "x", "y", "z", "qw", "qx", "qy", "qz", "vx", "vy", "vz", "wx", "wy", "wz")
# The published errors for Bullet, of which the fit works on whichever it is further from.
PUBLISHED = np.array([14.9, 16.5])
# Clear of the launch zone.
ORIGIN = np.array([0.0, 5.0, 0.0])


class Contact(NamedTuple):
    friction: float
    restitution: float
    edge_radius_mm: float


# From a fit to DAIRLab's 174 tosses.
FITTED = Contact(0.185, 0.224, 6.257)

_LEAST, _MOST = np.array([0.05, 0.0, 0.0]), np.array([0.45, 0.6, 14.0])
_FIT_ROUNDS, _FIT_CANDIDATES = 5, 32
_ERRORS = "Position error, in % of the width", "Rotation error, in degrees"


@dataclass(frozen=True)
class RecordedToss:
    times: Floats
    position: Floats
    orientation: Floats
    launch: Launches


def read_tosses(path: Path) -> list[RecordedToss]:
    lines = read_text(path).strip().split("\n")
    header = [name.strip().lower() for name in lines[0].split(",")]
    if missing := [name for name in COLUMNS if name not in header]:
        raise InputError(f'{path}: there is no column "{missing[0]}". Give all of: {", ".join(COLUMNS)}.')
    try:
        rows = np.loadtxt(
            lines[1:] or ["?"], delimiter=",", usecols=[header.index(n) for n in COLUMNS], ndmin=2
        )
        np.asarray_chkfinite(rows)
    except ValueError as error:
        raise InputError(f"{path}: {error} Give a number in every cell.") from None

    tosses = []
    for number in np.unique(rows[:, 0]):
        frames = rows[rows[:, 0] == number]
        frames = frames[np.argsort(frames[:, 1])]
        position, orientation = frames[:, 2:5] + ORIGIN, frames[:, 5:9]
        # The file's velocity is a backward difference, so half a frame out of date.
        velocity = frames[0, 9:12] - (0, 0, GRAVITY / FRAME_RATE / 2)
        spin = rotations.matrices(orientation[0]) @ frames[0, 12:15]
        launch = scenes.launches(position[0], orientation[0], velocity, spin)
        tosses.append(RecordedToss((frames[:, 1] - frames[0, 1]) / FRAME_RATE, position, orientation, launch))
    return tosses


def errors(physics: Physics, tosses: list[RecordedToss], contact: Contact) -> Floats:
    """(tosses, 2): the position error in percent of the cube's width, and the rotation error in degrees."""
    size = 2 * RESTING_HEIGHT
    cube = box((size, size, size), contact.edge_radius_mm * MM, mass=MASS, inertia=(INERTIA,) * 3)
    world = physics.new_world(
        scenes.table(friction=contact.friction, restitution=contact.restitution, die=cube)
    )
    found = []
    for toss in tosses:
        position, orientation = (
            world.throw_together(toss.launch, record=True, at_most=toss.times[-1]).tracks[0].at(toss.times)
        )
        apart = np.linalg.norm(position - toss.position, axis=1) / WIDTH * 100
        found.append((apart.mean(), np.degrees(scenes.angle_between(orientation, toss.orientation)).mean()))
    return np.array(found)


def best_contact(physics: Physics, tosses: list[RecordedToss]) -> Floats:
    """Close in on the middle of the best quarter of a spread of candidates. The single best would be luck."""
    centre, span = (_LEAST + _MOST) / 2, _MOST - _LEAST
    sampler = qmc.Sobol(3, seed=0)
    for _ in range(_FIT_ROUNDS):
        candidates = np.clip(centre + span * (sampler.random(_FIT_CANDIDATES) - 0.5), _LEAST, _MOST)
        found = map_chunks(partial(errors, physics, tosses), [Contact(*row) for row in candidates.tolist()])
        cost = [np.max(each.mean(axis=0) / PUBLISHED) for each in found]
        centre = candidates[np.argsort(cost)[: _FIT_CANDIDATES // 4]].mean(axis=0)
        span = span * (0.4, 0.7, 0.7)  # friction is by far the best determined
    return centre


def fit(data: Path, physics: Physics) -> None:
    """Friction, restitution and edge radius are fitted on half of the tosses, and the errors are measured on
    the other half. Then the halves are swapped. The radius is an effective value, and not the cube's real
    shape: the tracked corners dip about 3 mm lower during a bounce than at rest.

    For comparison, Bullet's errors are 14.9% and 16.5°, as quoted from Acosta, Yang and Posa (2022).
    """
    tosses, left_out = read_tosses(data / FILE), []
    if len(tosses) < 2:
        raise InputError("fitting needs at least two tosses, so that some can be left out.")
    physics.prepare()
    row("Fitted on", "Friction", "Restitution", "Edge radius, in mm")
    for half in (0, 1):
        contact = Contact(*best_contact(physics, tosses[half::2]).round(3).tolist())
        row(f"Half {half + 1}", *contact)
        left_out.append(errors(physics, tosses[1 - half :: 2], contact))
    print()
    row("Tosses", *_ERRORS)
    row(f"{len(tosses)}, each left out of its fit", *_means(np.vstack(left_out), ".1f"))


def replay(data: Path) -> None:
    """Both engines replay every toss, with a friction of 0.185, a restitution of 0.224 and an edge radius of
    6.3 mm. Those values were fitted to the same tosses, so this compares the engines and is not an
    independent test.
    """
    tosses = read_tosses(data / FILE)
    ours, theirs = (errors(physics, tosses, FITTED) for physics in (scenes.NUMBA, scenes.PYBULLET))
    row("Engine", *_ERRORS)
    row("numba", *_means(ours, ".1f"))
    row("PyBullet", *_means(theirs, ".1f"))
    row("Difference", *_means(ours - theirs, "+.1f"))


def _means(found: Floats, form: str) -> list[str]:
    return [stats.mean(column).formatted(form) for column in found.T]


CHECKS = [fit, replay]
