"""Replay recorded tosses of a real cube through dicesim's physics, and measure how far the two drift apart.

    python benchmarks/cube_tosses.py FILE.csv [--fit] [--engine numba]

The tosses are DAIRLab's, from the ContactNets project. FILE has the columns toss, frame, x y z, qw qx qy qz,
vx vy vz (world frame) and wx wy wz (body frame), in SI units. Each toss is simulated from its first frame
alone. Errors are averaged over a toss's frames and then over tosses. The last line printed is JSON.

A report, with no bound.
"""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scenes
from scenes import map_chunks
from scipy.stats import qmc

from dicesim.core import rotations, stats
from dicesim.core.arrays import Floats, Launches
from dicesim.core.errors import InputError
from dicesim.core.files import read_text
from dicesim.core.units import GRAVITY, MM
from dicesim.model.dice import box
from dicesim.physics import Physics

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


# What --fit prints for DAIRLab's 174 tosses.
FITTED = Contact(0.185, 0.224, 6.257)

_LEAST, _MOST = np.array([0.05, 0.0, 0.0]), np.array([0.45, 0.6, 14.0])
_FIT_ROUNDS, _FIT_CANDIDATES = 5, 32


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


def fit(physics: Physics, tosses: list[RecordedToss]) -> Floats:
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


def cross_validate(physics: Physics, tosses: list[RecordedToss]) -> tuple[Contact, Floats]:
    """Fit on every other toss and measure on the rest, both ways round."""
    if len(tosses) < 2:
        raise InputError("fitting needs at least two tosses, so that some can be left out.")
    fits, left_out = [], []
    for half in (0, 1):
        fits.append(fit(physics, tosses[half::2]))
        print(f"Fitted on half {half + 1}: {_rounded(fits[-1])}")
        left_out.append(errors(physics, tosses[1 - half :: 2], _rounded(fits[-1])))
    return _rounded(np.mean(fits, axis=0)), np.vstack(left_out)


def _rounded(values: Floats) -> Contact:
    return Contact(*values.round(3).tolist())


def main() -> None:
    parser = scenes.command_line(__doc__, with_engine=True)
    parser.add_argument("file", type=Path)
    parser.add_argument("--fit", action="store_true", help="fit the contact, and measure on tosses left out")
    arguments = parser.parse_args()
    try:
        tosses, physics = read_tosses(arguments.file), Physics(arguments.engine)
        physics.prepare()
        contact, found = (
            cross_validate(physics, tosses) if arguments.fit else (FITTED, errors(physics, tosses, FITTED))
        )
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")

    print(f"{len(tosses)} tosses, {'each left out of its fit' if arguments.fit else f'with {contact}'}")
    position, rotation = (stats.mean(column) for column in found.T)
    print(f"Position error: {position.formatted('.1f')} % of the width")
    print(f"Rotation error: {rotation.formatted('.1f')} degrees")
    if physics != scenes.PYBULLET and not arguments.fit:
        changes = [stats.mean(column) for column in (found - errors(scenes.PYBULLET, tosses, FITTED)).T]
        print(
            f"Less PyBullet's: {changes[0].formatted('+.1f')} %, and {changes[1].formatted('+.1f')} degrees"
        )
    result = {"position_percent": round(position.value, 2), "rotation_degrees": round(rotation.value, 2)}
    print(json.dumps({**result, "tosses": len(tosses), "left_out": arguments.fit, **contact._asdict()}))


if __name__ == "__main__":
    main()
