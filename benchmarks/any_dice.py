"""Whether every kind of die is fair, and is thrown soundly and alike by both engines.

There are fifteen dice: the six standard ones, a sharp d4, a 5 mm d4, five odd meshes, a thin coin and a
hollow d6. Each p is from a chi-square test, and a very small one shows a real difference. A table has about
twenty tests, so chance alone takes one under the bound of 0.001 once in fifty runs.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
import trimesh
from scipy.stats import chi2_contingency, chisquare

from benchmarks.tools import map_chunks, row, throw_all
from dicesim.core import stats
from dicesim.core.arrays import Ints, Rests, Status
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.board_file.die_spec import DieSpec
from dicesim.model.dice import STANDARD_DICE, Die, d4, read_faces
from dicesim.model.dice.meshes import measure
from dicesim.physics import Physics
from tests import scenes
from tests.scenes import NUMBA, PYBULLET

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
    """Whether all faces of a standard die are equally likely, in a `novice`'s rolls and flicks on a bare
    table. Each die gets 6,000 throws in PyBullet and 120,000 in numba.

    Bound: every p is at least 0.001.
    """
    passed = True
    row("Die", "PyBullet: p for rolls, flicks", "numba: p for rolls, flicks")
    for name, die in standard_dice().items():
        board, ps = scenes.table(die=die), []
        for physics, throws in ((PYBULLET, 6000), (NUMBA, 120_000)):
            thrown = scenes.varied_throws(board, int(throws * scale), seed=die.sides, fastest=1.5)
            rests = throw_all(board, thrown, physics)[0]
            ps.append([chisquare(face_counts(die, rests.take(slice(odd, None, 2)))).pvalue for odd in (0, 1)])
        passed &= row(
            name, *(f"{rolls:.3f}, {flicks:.3f}" for rolls, flicks in ps), met=np.min(ps) >= LEAST_P
        )
    return passed


def agreement(scale: float) -> bool:
    """Both engines make the same 1,200 throws at a cluttered board, or 300 for a die with over 20 faces. The
    difference is numba's travel less PyBullet's.

    Bound: travel within sampling error plus 2%, a p of at least 0.001, and no die timed out.
    """
    passed = True
    row("Die", "Difference in travel", "p, that faces are alike", "Cocked: PyBullet, numba", "Timed out")
    for name, die in all_dice().items():
        board = replace(scenes.random_board(3), die=die)
        thrown = scenes.varied_throws(
            board, int((300 if len(die.normals) > 20 else 1200) * scale), 1, fastest=2.0
        )
        both = [throw_all(board, thrown, physics)[0] for physics in (PYBULLET, NUMBA)]
        before, after = (scenes.distances(thrown, rests) for rests in both)
        change = stats.mean((after - before) / before.mean() * 100)
        both = [rests.take(rests.status != Status.OFF_TABLE) for rests in both]
        counts = np.array([face_counts(die, rests) for rests in both])
        p = chi2_contingency(counts[:, counts.any(axis=0)]).pvalue
        cocked = ", ".join(f"{read_faces(die, rests.orientation)[1].mean():.1%}" for rests in both)
        late = sum(int(np.sum(rests.status == Status.TIMED_OUT)) for rests in both)
        met = abs(change.value) <= change.margin + 2 and p >= LEAST_P and not late
        passed &= row(name, f"{change.value:+.1f} ± {change.margin:.1f}%", f"{p:.3f}", cocked, late, met=met)
    return passed


def faults(scale: float) -> bool:
    """Each die is thrown alone at cluttered boards, and dropped into a pit until nine lie there. A fault is a
    die that goes through the table, rests sunk by over 0.1 mm, or times out.

    Bound: no faults.
    """
    passed = True
    row("Engine", "Throws of each die alone", "Dice of each kind in a pit", "Faults")
    for physics, throws, piles in ((PYBULLET, 100, 3), (NUMBA, 4000, 40)):
        physics.prepare()
        throws, piles, found = math.ceil(throws * scale), math.ceil(piles * scale), []
        for name, die in all_dice().items():
            alone = sum(map_chunks(partial(_faults_alone, physics, die, throws), range(3)))
            piled = sum(map_chunks(partial(_faults_piled, physics, die), range(piles)))
            if alone or piled:
                found.append(f"{name}: {alone} alone and {piled} in a pit")
        passed &= row(physics.engine, f"{3 * throws:,}", 9 * piles, "; ".join(found) or "None", met=not found)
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


CHECKS = [fairness, agreement, faults]
