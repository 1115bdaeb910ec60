"""Whether every kind of die is fair, and is thrown soundly and alike by both engines.

    python benchmarks/any_dice.py [--scale 1] [--only NAME]

A check: exits with 1 if a figure is outside its bound. Margins are at 95%.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import scenes
import shapely
import trimesh
from scenes import NUMBA, PYBULLET, map_chunks
from scipy.stats import chi2_contingency, chisquare

from dicesim.core import stats
from dicesim.core.arrays import Ints, Rests, Status
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.board_file.die_spec import DieSpec
from dicesim.model.dice import STANDARD_DICE, Die, d4, read_faces
from dicesim.model.dice.meshes import measure
from dicesim.physics import Physics

# Each table has about twenty tests, so chance alone fails one of them once in fifty runs.
LEAST_P = 0.001
# Scoring allows a die to be this far from what it sits on.
SUNK = 0.1 * MM


def standard_dice() -> dict[str, Die]:
    return {f"d{sides}": make(18 * MM, 0.5 * MM) for sides, make in STANDARD_DICE.items()}


def measured_dice() -> dict[str, Die]:
    """From meshes in millimetres, as if they came from files."""
    hollow = trimesh.creation.box((12, 12, 6)).apply_translation((0, 0, 4))
    meshes = {
        "thin coin": trimesh.creation.cylinder(12, 1, 64),
        "hollow d6": trimesh.creation.box((16, 16, 16)).difference(hollow),
    }
    return {name: DieSpec().die(measure(np.array(mesh.triangles), MM)) for name, mesh in meshes.items()}


def all_dice() -> dict[str, Die]:
    extremes = {"sharp d4": d4(18 * MM, 0), "5 mm d4": d4(5 * MM, 0.2 * MM)}
    odd = {name: scenes.mesh_die(each) for name, each in scenes.ODD_SHAPES.items()}
    return standard_dice() | extremes | odd | measured_dice()


def face_counts(die: Die, rests: Rests) -> Ints:
    return np.bincount(read_faces(die, rests.orientation)[0] - 1, minlength=die.sides)


def fairness(scale: float) -> bool:
    """Chi-square tests that all faces are equally likely, on a novice's rolls and flicks."""
    passed = True
    print("| Die | Engine | Throws | p, for rolls | p, for flicks |")
    for name, die in standard_dice().items():
        for physics, throws in ((PYBULLET, 6000), (NUMBA, 120_000)):
            board = scenes.table(die=die)
            thrown = scenes.varied_throws(board, int(throws * scale), seed=die.sides, fastest=1.5)
            rests = scenes.throw_all(board, thrown, physics)[0]
            ps = [chisquare(face_counts(die, rests.take(slice(first, None, 2)))).pvalue for first in (0, 1)]
            print(f"| {name} | {physics.engine} | {len(thrown):,} | {ps[0]:.3f} | {ps[1]:.3f} |", flush=True)
            passed &= min(ps) >= LEAST_P
    return passed


def agreement(scale: float) -> bool:
    """On a cluttered board, mean distance within sampling error plus 2%, and faces alike."""
    passed = True
    print("| Die | numba's distance less PyBullet's | p, that faces are alike | Cocked: PyBullet, numba |")
    for name, die in all_dice().items():
        board = replace(scenes.random_board(3), die=die)
        thrown = scenes.varied_throws(
            board, int((300 if len(die.normals) > 20 else 1200) * scale), 1, fastest=2.0
        )
        both = [scenes.throw_all(board, thrown, physics)[0] for physics in (PYBULLET, NUMBA)]
        before, after = (scenes.distances(thrown, rests) for rests in both)
        change = stats.mean((after - before) / before.mean() * 100)
        both = [rests.take(rests.status != Status.OFF_TABLE) for rests in both]
        counts = np.array([face_counts(die, rests) for rests in both])
        p = chi2_contingency(counts[:, counts.any(axis=0)]).pvalue
        cocked = ", ".join(f"{read_faces(die, rests.orientation)[1].mean():.1%}" for rests in both)
        late = sum(int(np.sum(rests.status == Status.TIMED_OUT)) for rests in both)
        row = f"| {name} | {change.value:+.1f} ± {change.margin:.1f}% | {p:.3f} | {cocked} |"
        print(row + (f" {late} TIMED OUT" if late else ""), flush=True)
        passed &= abs(change.value) <= change.margin + 2 and p >= LEAST_P and not late
    return passed


def faults(scale: float) -> bool:
    """No die goes through the table, rests sunk or times out, alone or nine in a pit."""
    passed = True
    print("| Die | Engine | Alone: throws, faults | In a pit: dice, faults |")
    for name, die in all_dice().items():
        for physics, throws, piles in ((PYBULLET, 100, 3), (NUMBA, 4000, 40)):
            physics.prepare()
            throws, piles = math.ceil(throws * scale), math.ceil(piles * scale)
            alone = sum(map_chunks(partial(_faults_alone, physics, die, throws), range(3)))
            piled = sum(map_chunks(partial(_faults_piled, physics, die), range(piles)))
            print(
                f"| {name} | {physics.engine} | {3 * throws:,}, {alone} | {9 * piles}, {piled} |", flush=True
            )
            passed &= not alone + piled
    return passed


def _faults_alone(physics: Physics, die: Die, throws: int, seed: int) -> int:
    board = replace(scenes.random_board(seed), die=die)
    return _faults(board, physics.world(board).throw_each(scenes.varied_throws(board, throws, seed)))


def _faults_piled(physics: Physics, die: Die, seed: int) -> int:
    board, rests = scenes.table(scenes.PIT, die=die), Rests.none()
    for index in range(9):
        dropped = scenes.drops(1, 9 * seed + index, scenes.PIT_CENTRE, 0.003, 0.09)
        rests = physics.world(board).throw_together(dropped, rests).rests
    return _faults(board, rests)


def _faults(board: Board, rests: Rests) -> int:
    is_off = rests.status == Status.OFF_TABLE
    through = is_off & shapely.contains_xy(board.table.outline, rests.position[:, :2])
    depths = NUMBA.world(board).overlaps(rests.position[~is_off], rests.orientation[~is_off])
    return int(through.sum() + np.sum(depths > SUNK) + np.sum(rests.status == Status.TIMED_OUT))


if __name__ == "__main__":
    scenes.run_checks(__doc__, [fairness, agreement, faults])
