"""Tables and launches that the benchmarks and the tests share."""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from dicesim.board import Board, read_board
from dicesim.core import rotations
from dicesim.core.arrays import Floats, Launches, Rests
from dicesim.dice import Die, face_up
from dicesim.execution import map_chunks
from dicesim.physics import NORMAL, Accuracy, world_for


def table(
    parts: str = "",
    *,
    friction: float | None = None,
    restitution: float | None = None,
    die: Die | None = None,
) -> Board:
    """A table too large to fall off. A given friction or restitution holds for every material."""
    values = {"friction": friction, "restitution": restitution}
    lines = "".join(f"{key} = {value}\n" for key, value in values.items() if value is not None)
    materials = "".join(f"[materials.{name}]\n{lines}" for name in ("wood", "card", "die"))
    board = read_board(f'format = 1\n[table]\nsize = ["20 m", "20 m"]\n{materials}{parts}')
    return replace(board, die=die) if die else board


def part(name: str, **keys: object) -> str:
    """One [[parts]] entry. Python's lists and numbers read as TOML's, and so do its quoted strings."""
    entries = {"name": name, **keys}
    return "[[parts]]\n" + "".join(f"{key} = {value!r}\n" for key, value in entries.items())


def launches(
    position: ArrayLike,
    orientation: ArrayLike = (1, 0, 0, 0),
    velocity: ArrayLike = (0, 0, 0),
    spin: ArrayLike = (0, 0, 0),
) -> Launches:
    """Any of the four may be one row, which then holds for every die."""
    columns = [
        np.atleast_2d(np.array(column, dtype=float)) for column in (position, orientation, velocity, spin)
    ]
    count = max(map(len, columns))
    return Launches(*(np.broadcast_to(column, (count, column.shape[1])).copy() for column in columns))


def level(heading: Floats) -> Floats:
    """Unit vectors (n, 3) at each heading, clockwise from straight ahead."""
    return np.column_stack([np.sin(heading), np.cos(heading), np.zeros(len(heading))])


def any_orientation(random: np.random.Generator, count: int) -> Floats:
    return rotations.unit(random.standard_normal((count, 4)))


def any_face_up(die: Die, random: np.random.Generator, count: int) -> Floats:
    return face_up(die, random.integers(1, len(die.normals) + 1, count), random.uniform(0, math.tau, count))


def tumbles(
    count: int, speed: float, seed: int, start: tuple[float, float] = (0, 5), spread: float = 0.0
) -> Launches:
    """Dice let go 20 to 40 mm up, in any orientation, with 15 rad/s of spin about each axis."""
    random = np.random.default_rng(seed)
    position = np.column_stack([np.tile(start, (count, 1)), random.uniform(0.02, 0.04, count)])
    velocity = speed * level(random.uniform(-spread, spread, count))
    return launches(position, any_orientation(random, count), velocity, random.normal(0, 15, (count, 3)))


def mirrored(thrown: Launches) -> Launches:
    """As seen in a mirror at x = 0. The d12 and every box are their own mirror images in that plane."""
    return Launches(
        thrown.position * (-1, 1, 1),
        thrown.orientation * (1, 1, -1, -1),
        thrown.velocity * (-1, 1, 1),
        thrown.spin * (1, -1, -1),
    )


def turned(thrown: Launches, angle: float) -> Launches:
    """Each die turned about the upright through its own start."""
    turn = rotations.about(np.array([0.0, 0.0, 1.0]), angle)
    matrix = rotations.matrices(turn)
    orientation = rotations.compose(turn, thrown.orientation)
    return Launches(thrown.position, orientation, thrown.velocity @ matrix.T, thrown.spin @ matrix.T)


def distances(thrown: Launches, rests: Rests) -> Floats:
    return np.linalg.norm((rests.position - thrown.position)[:, :2], axis=1)


def throw_all(board: Board, thrown: Launches, accuracy: Accuracy = NORMAL) -> tuple[Rests, float]:
    """Each die alone, on all cores. Also gives the processor time that it took."""
    chunks = [thrown.take(slice(start, start + 100)) for start in range(0, len(thrown), 100)]
    rests, seconds = zip(*map_chunks(partial(_timed_throw, board, accuracy), chunks), strict=True)
    return Rests.join(rests), sum(seconds)


def _timed_throw(board: Board, accuracy: Accuracy, thrown: Launches) -> tuple[Rests, float]:
    world = world_for(board, accuracy)
    start = time.process_time()
    return world.throw(thrown), time.process_time() - start


# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss / 1000)
"""


def run_command(*arguments: object, status: int = 0) -> tuple[float, float]:
    """A dicesim command's seconds on the clock, and the peak megabytes of its largest process, on Linux."""
    command = [sys.executable, "-m", "dicesim", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, "-c", _METER, *command], cwd=folder)
    ended, seconds, megabytes = map(float, printed.split())
    if ended != status:
        raise subprocess.CalledProcessError(int(ended), command)
    return seconds, megabytes


def run_checks(description: str | None, checks: Sequence[Callable[[float], bool]]) -> None:
    """The command line of a benchmark that is a list of checks, each of which says whether it passed."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of throws")
    parser.add_argument("--only", choices=[check.__name__ for check in checks])
    arguments = parser.parse_args()
    chosen = [check for check in checks if arguments.only in (None, check.__name__)]
    failed = [check.__name__ for check in chosen if not check(arguments.scale)]
    print(f"OUTSIDE the bounds: {', '.join(failed)}" if failed else "All within their bounds.")
    sys.exit(bool(failed))


NOTHING = launches((0, 0, 0)).take([])

# A walled pit 60 mm square, in which dice pile up and wedge.
PIT_CENTRE = (0.0, 1.0)
PIT = part("floor", rect=[200, 200], at=[0, 1000], thickness=2, multiplier=1) + part(
    "walls",
    rect=[80, 80],
    at=[0, 1000],
    on="floor",
    thickness=50,
    holes=[[[-30, -30], [30, -30], [30, 30], [-30, 30]]],
)


def drops(count: int, seed: int, centre: tuple[float, float], within: float, height: float) -> Launches:
    """Tumbling dice let fall from `height`, `within` that distance of `centre` along each axis."""
    random = np.random.default_rng(seed)
    position = np.column_stack([centre + random.uniform(-within, within, (count, 2)), np.full(count, height)])
    velocity = random.normal(0, 0.05, (count, 3))
    return launches(position, any_orientation(random, count), velocity, random.normal(0, 10, (count, 3)))


# Places for one die to wedge in, each about the point (0, 1000 mm).
TRAPS = {
    "corner": part(
        "walls", polygon=[[0, 0], [-25, -100], [-60, 30], [60, 30], [25, -100]], at=[0, 1000], thickness=40
    ),
    "slot": part(
        "rails",
        rect=[100, 200],
        at=[0, 1000],
        thickness=20,
        holes=[[[-9.5, -90], [9.5, -90], [9.5, 90], [-9.5, 90]]],
    ),
    "tight hole": part("plate", radius=80, inner_radius=10.5, at=[0, 1000], thickness=20),
    "pegs": part("peg", radius=3, at=[-44, 956], thickness=15) + "repeat = {count=[5,5], step=[22,22]}\n",
}


def wedging(trap: str, count: int, seed: int) -> Launches:
    """Throws that end in one of `TRAPS`."""
    if trap == "corner":
        return tumbles(count, 1.0, seed, start=(0, 0.9), spread=0.1)
    return drops(count, seed, (0, 1), 0.003, 0.034)


def lopsided(side: int) -> str:
    """Parts that turn dice to the left; with a `side` of -1, their mirror image."""
    fence = part("fence", rect=[8, 400], at=[30 * side, 1100], rotate=30 * side, thickness=30)
    return fence + part("pad", radius=50, at=[-70 * side, 1120], thickness=2, multiplier=2)
