"""Meshes and raised parts: seams, thin walls, agreement and speed."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.tools import map_chunks, row, steady_throws, throw_all
from dicesim.core import rotations, stats
from dicesim.core.arrays import MAX_SPEED, Floats, Launches, Status
from dicesim.core.units import MM
from dicesim.model import Board, load_board
from dicesim.model.dice import d4, d6, d12, d20, read_faces
from dicesim.physics import DieStates, Physics
from dicesim.scoring.scores import score_rests
from tests import scenes
from tests.scenes import NUMBA, PYBULLET

CENTRE = np.array([0.0, 1.0])
DICE = d12(), d6(16 * MM), d6(16 * MM, 0), d4(), d20()
# As height.
MOST_GAIN = 0.1 * MM


def seams(scale: float) -> bool:
    """A d6 slides 200 times at 1 m/s, across a flat mesh of 800 triangles and across a slab. It trips if it
    ends on another face.

    Bound: every slide is within 0.5% of that on the slab, and none trips.
    """
    across = np.linspace(-300, 300, 21)
    floor = scenes.grid_triangles(np.dstack([*np.meshgrid(across, across), np.zeros((21, 21))]))
    return _slides_as_on_a_slab("800 triangles", scenes.with_mesh(floor, z=19.97), scale)


def tiles(scale: float) -> bool:
    """The same, with the same bound, across 400 raised tiles that are flush.

    PyBullet's error is not peculiar to raised parts: it has it across ordinary tiles too.
    """
    tile = scenes.part("tile", rect=[30, 30], at=[-285, 715], z=18, thickness=2)
    floor = scenes.table(f"{tile}repeat = {{ count = [20, 20], step = [30, 30] }}")
    return _slides_as_on_a_slab("400 raised tiles", floor, scale)


def _slides_as_on_a_slab(floor: str, board: Board, scale: float) -> bool:
    slab = scenes.table(scenes.part("slab", rect=[600, 600], at=[0, 1000], thickness=20))
    boards = {"slab": slab, floor: board}
    random, count, die, passed = np.random.default_rng(1), math.ceil(200 * scale), d6(16 * MM), True
    position = np.column_stack([CENTRE + random.uniform(-0.1, 0.1, (count, 2)), np.full(count, 0.028)])
    velocity = scenes.level(random.uniform(0, math.tau, count))
    thrown = scenes.launches(position, scenes.any_face_up(die, random, count), velocity)
    row("Engine", "Floor", "Mean slide", "Greatest difference from the slab", "Dice that tripped")
    for physics in (NUMBA, PYBULLET):
        rests = {
            name: physics.world(replace(each, die=die)).throw_each(thrown) for name, each in boards.items()
        }
        for name, rest in rests.items():
            travel = scenes.distances(thrown, rest)
            change = np.abs(travel / scenes.distances(thrown, rests["slab"]) - 1).max()
            tripped = np.sum(read_faces(die, rest.orientation)[0] != read_faces(die, thrown.orientation)[0])
            cells = f"{travel.mean() / MM:.1f} mm", f"{change:.2%}", f"{tripped} of {count}"
            passed &= row(physics.engine, name, *cells, met=change < 0.005 and not tripped)
    return passed


def _cages() -> Iterator[tuple[str, Board, Floats]]:
    """Closed, with walls 1 mm thick or none. Each comes with the bounds (2, 3) that no die may leave."""

    def plate(
        name: str, z: float, thickness: object = 1, depth: float = 72, y: float = 1000, **more: object
    ) -> str:
        return scenes.part(name, rect=[72, depth], at=[0, y], z=z, thickness=thickness, **more)

    shaft = plate("shaft", 19, 201, holes=[[[-35, -35], [35, -35], [35, 35], [-35, 35]]])
    baffles = plate("ramp", 60, [30, 1], 40, 984) + plate("shelf", 110, 1, 30, 1021)
    tower = scenes.table(shaft + baffles + plate("foot", 18) + plate("lid", 220))
    inside = np.array([(-35, 965, 19), (35, 1035, 220)]) * MM
    yield "a tower of parts", tower, inside
    yield "that tower as a mesh", scenes.as_one_mesh(tower), inside
    for name, count, wall in (("a ball 1 mm thick", 20_000, 1), ("a ball with no thickness", 2000, 0)):
        ball = scenes.with_mesh(scenes.round_bowl(count, wall, sweep=180 if wall else 179), z=30)
        yield f"{name}, of {count:,} triangles", ball, np.array([(-110, 890, 30), (110, 1110, 252)]) * MM


def walls(scale: float) -> bool:
    """A million dice of five kinds are thrown at up to 10 m/s inside closed cages, whose walls are 1 mm thick
    or have no thickness. A gain of energy is any rise along a recorded path, given as a height.

    Bound: no die escapes, rests sunk by over 0.05 mm, or gains over 0.1 mm.
    """
    passed = True
    row("Cage", "Throws", "Escaped", "Sunk", "Gained energy", "Greatest gain", "Timed out")
    for name, board, bounds in _cages():
        chunks = list(itertools.product(range(math.ceil(50 * scale)), range(len(DICE))))
        found = np.array(map_chunks(partial(_rattled, board, bounds), chunks))
        escaped, sunk, gained, timed_out = found[:, :4].sum(axis=0).astype(int)
        greatest = f"{found[:, 4].max() / MM:.3f} mm"
        cells = f"{1000 * len(chunks):,}", escaped, sunk, gained, greatest, timed_out
        passed &= row(name, *cells, met=not (escaped or sunk or gained))
    return passed


def _rattled(board: Board, bounds: Floats, chunk: tuple[int, int]) -> list[float]:
    die, random, count = DICE[chunk[1]], np.random.default_rng(chunk), 1000
    world = NUMBA.world(replace(board, die=die))
    position = np.append(CENTRE, 0.17) + random.uniform(-0.015, 0.015, (count, 3))
    velocity = rotations.unit(random.normal(size=(count, 3))) * random.uniform(0, MAX_SPEED, (count, 1))
    spin = random.normal(0, 60, (count, 3))
    thrown = DieStates.thrown(
        scenes.launches(position, scenes.any_orientation(random, count), velocity, spin)
    )
    escaped, gains, rests = 0, [], []
    for rows in np.arange(count).reshape(-1, 10):
        result = world.simulate(thrown.take(rows), np.ones(len(rows), np.int64), record=True)
        rests.append(result.rests)
        for _, states in result.samples:
            gains.append(scenes.energy_gained(die, states))
            escaped += bool(((states.position < bounds[0]) | (states.position > bounds[1])).any())
    ended = type(rests[0]).join(rests)
    sunk = np.sum(world.overlaps(ended.position, ended.orientation) > 0.05 * MM)
    return [
        escaped,
        sunk,
        np.sum(np.array(gains) > MOST_GAIN),
        np.sum(ended.status == Status.TIMED_OUT),
        max(gains),
    ]


def agreement(scale: float) -> bool:
    """The same dice are dropped through our tower, as parts and as one mesh, and thrown into Arena's bowl.
    The first row has 40,000 throws on numba. The others are numba's figures less PyBullet's, from 8,000
    throws in the tower and 1,500 in the bowl. The shares are of dice that missed, were cocked or timed out.

    Bound: travel within 1.5%, and each share within sampling error plus 1.5 points.
    """
    tower = load_board("tower")
    mesh, bowl = scenes.as_one_mesh(tower, "tray"), load_board("arena")
    drops = partial(scenes.drops, seed=1, centre=(0, 0.171), within=0.01, height=0.27)
    few, many = math.ceil(8000 * scale), math.ceil(40_000 * scale)
    tosses = steady_throws(bowl, math.ceil(1500 * scale))
    row("Change", "Travel", "The share that differs most, in points")
    return all(
        [
            _agree("The tower, from parts to a mesh", drops(many), (tower, NUMBA), (mesh, NUMBA)),
            _agree("The tower of parts, from PyBullet", drops(few), (tower, PYBULLET), (tower, NUMBA)),
            _agree("The tower as a mesh, from PyBullet", drops(few), (mesh, PYBULLET), (mesh, NUMBA)),
            _agree("Arena's bowl, from PyBullet", tosses, (bowl, PYBULLET), (bowl, NUMBA)),
        ]
    )


def _agree(name: str, thrown: Launches, *sides: tuple[Board, Physics]) -> bool:
    def measures(board: Board, physics: Physics) -> Floats:
        rests = throw_all(board, thrown, physics)[0]
        scores = score_rests(board, rests)
        shares = 100 * np.array([scores.zone == "", scores.cocked, rests.status == Status.TIMED_OUT])
        return np.vstack([scenes.distances(thrown, rests), shares])

    before, after = itertools.starmap(measures, sides)
    travel, *changes = map(stats.mean, after - before)
    travel, shares = (
        travel.times(100 / before[0].mean()),
        dict(zip(("missed", "cocked", "timed out"), changes, strict=True)),
    )
    most, worst = max(shares.items(), key=lambda item: abs(item[1].value))
    met = abs(travel.value) <= 1.5 and all(abs(each.value) <= each.margin + 1.5 for each in changes)
    return row(name, f"{travel.with_margin('.1f')}%", f"{most} {worst.with_margin('.1f')}", met=met)


def speed(scale: float) -> bool:
    """A d12 is dropped into a round bowl 2,000 times, and scored. It takes nearly twice as many flights,
    impacts and steps as a die at Meadow, and each must search a tree of triangles.

    Bound: with scoring, 20,000 triangles cost at most 10x as much as Meadow, though the aim is 3x. Ten times
    the triangles cost at most twice as much.
    """
    count, meadow = math.ceil(2000 * scale), load_board(1)
    thrown = scenes.drops(count, 1, (0, 1), within=0.06, height=0.12)
    thrown = replace(thrown, velocity=thrown.velocity * (10, 10, 1))
    cases = {0: (meadow, steady_throws(meadow, count))}
    cases |= {size: (scenes.with_mesh(scenes.round_bowl(size)), thrown) for size in (2000, 20_000, 200_000)}
    seconds = np.min([[_cost(*case) for case in cases.values()] for _ in range(3)], axis=0) / count
    row("Board", "A throw", "Relative to Meadow", "The same, with scoring")
    for size, (throw, scoring) in zip(cases, seconds, strict=True):
        whole = (throw + scoring) / seconds[0].sum()
        ratios = f"{throw / seconds[0, 0]:.1f}x", f"{whole:.1f}x"
        row(f"A bowl of {size:,} triangles" if size else "Meadow", f"{1000 * throw:.3f} ms", *ratios)
    costs = seconds.sum(axis=1)
    return bool(costs[2] <= 10 * costs[0] and (costs[2:] <= 2 * costs[1:-1]).all())


def domes(scale: float) -> None:
    """A surface that curves outward has ridges all under a die, so on a dome the cost does grow with the
    triangles. PyBullet's cost grows with them on any curve.
    """
    NUMBA.prepare()
    thrown = scenes.drops(math.ceil(200 * scale), 1, (0, 1), within=0.03, height=0.08)
    row("Triangles", "A throw")
    for size in (2000, 20_000):
        dome = scenes.with_mesh(scenes.round_bowl(size, wall=0) * (1, 1, -0.25))
        row(f"{size:,}", f"{1000 * _cost(dome, thrown)[0] / len(thrown):.2f} ms")


def _cost(board: Board, thrown: Launches) -> tuple[float, float]:
    world, start = NUMBA.world(board), time.process_time()
    rests, middle = world.throw_each(thrown), time.process_time()
    score_rests(board, rests)
    return middle - start, time.process_time() - middle


TIMED = [speed, domes]
CHECKS = [seams, tiles, walls, agreement, *TIMED]
