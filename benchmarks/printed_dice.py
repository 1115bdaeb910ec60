"""Four uneven 3D-printed dice, against the counts of their real rolls.

The dice and the counts are from Baktash, Sharp, Zhou, Crane and Jacobson, "Putting Rigid Bodies to Rest"
(2025). They do not say how the dice were rolled, or on what, and the odds depend on that. So nothing here has
a bound. Which face is which outcome is model-labelled, from the faces' sizes.

Each misfit is a chi-square, with its p, for 3,000 throws against the real counts. A p under 0.01 is *no fit*.

The data are not in this repository. Give `--data` a folder with two files. `printed_dice_corners.csv` has
`die`, `x_mm`, `y_mm` and `z_mm`. `printed_dice_faces.csv` has a row for each face that a die rests on: `die`,
`outcomes`, `pooled_count`, and the normal `down_x`, `down_y` and `down_z`. Faces with the same outcomes share
one count.
"""

import csv
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import chi2_contingency

from benchmarks.tools import map_chunks, row
from dicesim.core import rotations
from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError
from dicesim.core.files import read_text
from dicesim.core.units import MM
from dicesim.model.dice import Die, read_faces
from dicesim.model.dice.convex import ConvexShape, convex_die, convex_shape
from dicesim.physics import Physics
from tests import scenes
from tests.scenes import NUMBA, PYBULLET

SEED = 1
# Below this p, counts differ by more than sampling error.
LEAST_P = 0.01
THROWS, TRIES = 3000, 150
WORST_FITTED = "2d6"


@dataclass(frozen=True, eq=False)
class PrintedDie:
    shape: ConvexShape
    outcomes: list[str]
    counts: Ints  # (outcomes,)
    outcome_of: Ints  # (sides,)


class Rolling(NamedTuple):
    """All that the data leave unsaid."""

    friction: float = 0.3
    restitution: float = 0.55
    speed: float = 1.0
    height: float = 20 * MM  # on average, beyond the die's own radius
    spin: float = 15.0  # the spread about each axis
    edge_radius: float = 0.2 * MM  # half the usual nozzle
    hollow: bool = False  # all its mass is in its skin, which is the limit of a sparse infill
    off_centre: tuple[float, float, float] = (0, 0, 0)  # where its centre of mass has moved to


def read_dice(data: Path) -> dict[str, PrintedDie]:
    corners_file, faces_file = data / "printed_dice_corners.csv", data / "printed_dice_faces.csv"
    corners = _rows(corners_file, ["die", "x_mm", "y_mm", "z_mm"])
    faces = _rows(faces_file, ["die", "outcomes", "pooled_count", "down_x", "down_y", "down_z"])
    dice = {}
    for name in dict.fromkeys(line[0] for line in corners):
        shape = convex_shape(np.array([line[1:] for line in corners if line[0] == name], dtype=float) * MM)
        if not (own := [line for line in faces if line[0] == name]):
            raise InputError(f"{faces_file} has no faces of {name}")
        counts = {line[1]: int(line[2]) for line in own}
        alike = (
            shape.normals[: shape.sides] @ rotations.unit(np.array([line[3:] for line in own], dtype=float)).T
        )
        if len(own) != shape.sides or alike.max(axis=1).min() < math.cos(math.radians(2)):
            raise InputError(f"{name} rests on {shape.sides} faces, which are not those of {faces_file}")
        outcome_of = [list(counts).index(own[line][1]) for line in alike.argmax(axis=1)]
        dice[name] = PrintedDie(shape, list(counts), np.array(list(counts.values())), np.array(outcome_of))
    return dice


def _rows(path: Path, columns: list[str]) -> list[list[str]]:
    reader = csv.DictReader(read_text(path).splitlines())
    if missing := [name for name in columns if name not in (reader.fieldnames or ())]:
        raise InputError(f'{path} has no column "{missing[0]}"')
    return [[line[name] for name in columns] for line in reader]


def die_for(printed: PrintedDie, rolling: Rolling) -> Die:
    die = convex_die(printed.shape, rolling.edge_radius)
    shift = np.linalg.lstsq(
        die.normals[: die.sides], printed.shape.normals[: die.sides] @ rolling.off_centre
    )[0]
    inertia = die.inertia
    if rolling.hollow:
        # The skin's products of inertia about the solid's own axes are left out.
        mesh = die.mesh()
        shift += np.average(mesh.triangles_center, axis=0, weights=mesh.area_faces)
        # The middles of a triangle's sides integrate a square exactly.
        middles = (mesh.triangles + np.roll(mesh.triangles, 1, axis=1)) / 2 - shift
        squares = np.average((middles**2).mean(axis=1), axis=0, weights=mesh.area_faces)
        inertia = tuple(die.mass * (squares.sum() - squares))
    return replace(die, depths=die.depths - die.normals @ shift, given_mass=die.mass, given_inertia=inertia)


def rolled(physics: Physics, printed: PrintedDie, throws: int, rolling: Rolling, seed: int = SEED) -> Ints:
    """The count of each outcome."""
    die, random = die_for(printed, rolling), np.random.default_rng(seed)
    heights = die.radius + rolling.height * random.uniform(0.5, 1.5, throws)
    thrown = scenes.launches(
        np.column_stack([np.zeros(throws), np.full(throws, 5), heights]),
        scenes.any_orientation(random, throws),
        (0, rolling.speed, 0),
        random.normal(0, rolling.spin, (throws, 3)),
    )
    board = scenes.table(friction=rolling.friction, restitution=rolling.restitution, die=die)
    rests = physics.new_world(board).throw_each(thrown)
    lowest = read_faces(replace(die, reads_down=True), rests.orientation)[0]
    return np.bincount(printed.outcome_of[lowest - 1], minlength=len(printed.outcomes))


def toppled(printed: PrintedDie, throws: int) -> Ints:
    """The counts with no momentum at all: from any orientation, the centre sinks by the steepest way."""
    die = convex_die(printed.shape, 0)
    down = rotations.unit(np.random.default_rng(SEED).standard_normal((throws, 3)))
    for step in np.geomspace(0.02, 0.002, 1500):
        foot = die.core[(down @ die.core.T).argmax(axis=1)]
        down = rotations.unit(
            down - step * rotations.unit(foot - down * np.sum(foot * down, axis=1)[:, None])
        )
    lowest = (down @ die.normals[: die.sides].T).argmax(axis=1)
    return np.bincount(printed.outcome_of[lowest], minlength=len(printed.outcomes))


def misfit(printed: PrintedDie, counts: Ints) -> tuple[float, float]:
    """Chi-square and its p, allowing for the sampling error of both sets of counts."""
    test = chi2_contingency([printed.counts, counts], correction=False)
    return float(test.statistic), float(test.pvalue)


def verdict(printed: PrintedDie, counts: Ints) -> str:
    chi_square, p = misfit(printed, counts)
    return f"{chi_square:.1f}, p = {p:.2g}{', no fit' if p < LEAST_P else ''}"


def changes_of_throw() -> Iterator[tuple[str, Rolling]]:
    yield "Nothing changed", Rolling()
    for friction in (0.1, 0.6, 1.0):
        yield f"Friction {friction}", Rolling(friction=friction)
    for restitution in (0.0, 0.3, 0.8):
        yield f"Restitution {restitution}", Rolling(restitution=restitution)
    for speed in (0.0, 0.3, 2.0):
        yield f"Speed {speed} m/s", Rolling(speed=speed)
    yield "From 200 mm", Rolling(height=200 * MM)
    yield "No spin", Rolling(spin=0)
    yield "Spin of 60 rad/s", Rolling(spin=60)
    yield "Let go just above the table", Rolling(speed=0, height=1 * MM, spin=0)
    yield "The same, with no bounce", Rolling(restitution=0, speed=0, height=1 * MM, spin=0)


def changes_of_die() -> Iterator[tuple[str, Rolling]]:
    yield "Edge radius 1.5 mm", Rolling(edge_radius=1.5 * MM)
    yield "Hollow", Rolling(hollow=True)
    for axis, shift in itertools.product(range(3), (-0.5, 0.5)):
        off_centre = tuple(shift * MM * np.eye(3)[axis])
        yield f"Centre of mass {shift:+} mm in {'xyz'[axis]}", Rolling(off_centre=off_centre)


def any_rolling(random: np.random.Generator) -> Rolling:
    return Rolling(
        friction=round(math.exp(random.uniform(math.log(0.1), 0)), 2),
        restitution=round(random.uniform(0, 0.8), 2),
        speed=round(1.5 * random.random() ** 2, 2),
        height=round(math.exp(random.uniform(0, math.log(200)))) * MM,
        spin=round(40 * random.random() ** 2),
    )


def describe(rolling: Rolling) -> str:
    throw = f"{rolling.speed} m/s from {rolling.height / MM:g} mm, spin {rolling.spin:g}"
    return f"{throw}, friction {rolling.friction}, restitution {rolling.restitution}"


def _relabelled(printed: PrintedDie, counts: Ints) -> Ints:
    """In whichever way fits best. Only outcomes with equally many faces could be mistaken for each other."""
    faces = np.bincount(printed.outcome_of)
    orders = [
        [*each] for each in itertools.permutations(range(len(faces))) if (faces[[*each]] == faces).all()
    ]
    return counts[min(orders, key=lambda each: misfit(printed, counts[each]))]


def _on_both_engines(printed: PrintedDie, throws: int, rolling: Rolling, seed: int = SEED) -> list[str]:
    NUMBA.prepare()
    roll = partial(rolled, printed=printed, throws=throws, rolling=rolling, seed=seed)
    return [verdict(printed, counts) for counts in map_chunks(roll, [PYBULLET, NUMBA])]


def tumbled(data: Path, scale: float) -> None:
    """Nothing is fitted: each die is tumbled at 1 m/s on the default wood. Where that does not fit, the
    simulated die stops too seldom on its small faces. The last column uses no engine: from any orientation,
    the die's centre sinks by the steepest way.
    """
    dice, throws = read_dice(data), math.ceil(THROWS * scale)
    row("Die", "Real rolls", "PyBullet", "numba", "With no momentum")
    for name, printed in dice.items():
        cells = *_on_both_engines(printed, throws, Rolling()), verdict(printed, toppled(printed, throws))
        row(name, f"{printed.counts.sum():,}", *cells)


def changes(data: Path, scale: float, physics: Physics) -> None:
    """One assumption is changed at a time, for the 2d6: first about the throw, and then about the die. No
    change to the die explains the misfit. A die that tumbles to a stop has the energy to leave a small face,
    and one that is let go gently does not.
    """
    printed = _worst_fitted(read_dice(data))
    physics.prepare()
    labels, rollings = zip(*changes_of_throw(), *changes_of_die(), strict=True)
    found = map_chunks(partial(rolled, physics, printed, math.ceil(THROWS * scale)), rollings)
    row("Change", "Misfit")
    for label, counts in zip(labels, found, strict=True):
        row(label, verdict(printed, counts))
    row("Faces labelled to fit best", verdict(printed, _relabelled(printed, found[0])))


def search(data: Path, scale: float, physics: Physics) -> None:
    """The 2d6 is rolled in 150 random ways. The best is then tried on all four dice, though the other three
    had no part in choosing it. Spin is in rad/s.

    The likely cause of the misfit is that the real dice were thrown gently. This is not proof, as quite
    different ways of rolling fit too, such as a fast slide on a slippery surface. For a designer, it means
    that the odds of an uneven die depend on how it is thrown.
    """
    dice, throws, random = read_dice(data), math.ceil(THROWS * scale), np.random.default_rng(SEED)
    printed, rollings = _worst_fitted(dice), [any_rolling(random) for _ in range(TRIES)]
    physics.prepare()
    found = map_chunks(partial(rolled, physics, printed, throws), rollings)
    chi_squares, ps = np.transpose([misfit(printed, each) for each in found])
    row(f"The best ways, of the {np.sum(ps >= LEAST_P)} in {TRIES} that fit", "Misfit")
    for index in np.argsort(chi_squares)[:5]:
        row(describe(rollings[index]), verdict(printed, found[index]))
    print()
    row("The best way, with fresh throws", "PyBullet", "numba")
    for name, die in dice.items():
        row(name, *_on_both_engines(die, throws, rollings[chi_squares.argmin()], SEED + 1))


def _worst_fitted(dice: dict[str, PrintedDie]) -> PrintedDie:
    if WORST_FITTED not in dice:
        raise InputError(f'the data have no die called "{WORST_FITTED}".')
    return dice[WORST_FITTED]


CHECKS = [tumbled, changes, search]
