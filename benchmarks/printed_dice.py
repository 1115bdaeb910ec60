"""Four odd 3D-printed dice, rolled against their real counts.

    python benchmarks/printed_dice.py CORNERS.csv FACES.csv [--throws 3000] [--engine numba] [--explain DIE]

The dice and the counts are from Baktash, Sharp, Zhou, Crane and Jacobson, "Putting Rigid Bodies to Rest"
(2025), and are not in this repository. CORNERS.csv has die, x_mm, y_mm and z_mm. FACES.csv has a row for each
face that a die rests on: die, outcomes, pooled_count, and the normal down_x, down_y and down_z. Faces with
the same outcomes share one count.

Nothing is fitted: the dice are tumbled on the default wood, by both engines unless one is named. --explain
changes one assumption at a time for one die, and then searches for a way of rolling that fits it.

A report, with no bound: nobody recorded how the real dice were thrown, and the odds depend on that.
"""

import csv
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scenes
from scipy.stats import chi2_contingency

from dicesim.core import rotations
from dicesim.core.arrays import Ints
from dicesim.core.units import MM
from dicesim.model.dice import Die, read_faces
from dicesim.model.dice.convex import ConvexShape, convex_die, convex_shape
from dicesim.physics import ENGINES, Physics

SEED = 1
# Below this p, counts differ by more than sampling error.
MISSED = 0.01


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


def read_dice(corners_file: Path, faces_file: Path) -> dict[str, PrintedDie]:
    corners = _rows(corners_file, ["die", "x_mm", "y_mm", "z_mm"])
    faces = _rows(faces_file, ["die", "outcomes", "pooled_count", "down_x", "down_y", "down_z"])
    dice = {}
    for name in dict.fromkeys(row[0] for row in corners):
        shape = convex_shape(np.array([row[1:] for row in corners if row[0] == name], dtype=float) * MM)
        if not (own := [row for row in faces if row[0] == name]):
            raise ValueError(f"{faces_file} has no faces of {name}")
        counts = {row[1]: int(row[2]) for row in own}
        alike = (
            shape.normals[: shape.sides] @ rotations.unit(np.array([row[3:] for row in own], dtype=float)).T
        )
        if len(own) != shape.sides or alike.max(axis=1).min() < math.cos(math.radians(2)):
            raise ValueError(f"{name} rests on {shape.sides} faces, which are not those of {faces_file}")
        outcome_of = [list(counts).index(own[row][1]) for row in alike.argmax(axis=1)]
        dice[name] = PrintedDie(shape, list(counts), np.array(list(counts.values())), np.array(outcome_of))
    return dice


def _rows(path: Path, columns: list[str]) -> list[list[str]]:
    with path.open(encoding="utf-8") as file:
        reader = csv.DictReader(file)
        if missing := [name for name in columns if name not in (reader.fieldnames or ())]:
            raise ValueError(f'{path} has no column "{missing[0]}"')
        return [[row[name] for name in columns] for row in reader]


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


def print_heading(name: str, printed: PrintedDie) -> None:
    print(f"\n| {name} | {' | '.join(each.replace('|', ' or ') for each in printed.outcomes)} | Misfit |")
    print(f"| Real, {printed.counts.sum():,} rolls | {_shares(printed.counts)} | |")


def print_row(label: str, printed: PrintedDie, counts: Ints) -> None:
    chi_square, p = misfit(printed, counts)
    verdict = f"chi-square {chi_square:.1f}, p = {p:.2g}{', MISSED' if p < MISSED else ''}"
    print(f"| {label} | {_shares(counts)} | {verdict} |", flush=True)


def _shares(counts: Ints) -> str:
    return " | ".join(f"{share:.3f}" for share in counts / counts.sum())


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


def changes_of_die(rolling: Rolling) -> Iterator[tuple[str, Rolling]]:
    yield "The die as given", rolling
    yield "Edge radius 1.5 mm", rolling._replace(edge_radius=1.5 * MM)
    yield "Hollow", rolling._replace(hollow=True)
    for axis, shift in itertools.product(range(3), (-0.5, 0.5)):
        off_centre = tuple(shift * MM * np.eye(3)[axis])
        yield f"Centre of mass {shift:+} mm in {'xyz'[axis]}", rolling._replace(off_centre=off_centre)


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


def print_changes(
    roll: Callable[[Rolling], Ints], printed: PrintedDie, changes: Iterable[tuple[str, Rolling]]
) -> None:
    """And then the first of them, with its faces labelled in whichever way fits best."""
    labels, rollings = zip(*changes, strict=True)
    found = scenes.map_chunks(roll, rollings)
    for label, counts in zip(labels, found, strict=True):
        print_row(label, printed, counts)
    # Only outcomes with equally many faces could have been mistaken for each other.
    faces = np.bincount(printed.outcome_of)
    orders = [
        [*each] for each in itertools.permutations(range(len(faces))) if (faces[[*each]] == faces).all()
    ]
    order = min(orders, key=lambda each: misfit(printed, found[0][each]))
    labelling = ", ".join(printed.outcomes[each].replace("|", " or ") for each in order)
    print_row(f"Labelled to fit best: {labelling}", printed, found[0][order])


def explain(engines: Sequence[str], name: str, dice: dict[str, PrintedDie], throws: int, tries: int) -> None:
    """The last of `engines` searches. The way of rolling that suits this die is then tried on the others."""
    (physics := Physics(engines[-1])).prepare()
    printed, roll = dice[name], partial(rolled, physics, dice[name], throws)
    print_heading(name, printed)
    print_changes(roll, printed, [*changes_of_throw(), *changes_of_die(Rolling())])

    random = np.random.default_rng(SEED)
    rollings = [any_rolling(random) for _ in range(tries)]
    chi_squares, ps = np.transpose([misfit(printed, each) for each in scenes.map_chunks(roll, rollings)])
    print(f"\nOf {tries} ways of rolling, {np.sum(ps >= MISSED)} fit. The best five:")
    for index in np.argsort(chi_squares)[:5]:
        print(f"chi-square {chi_squares[index]:.1f}: {describe(rollings[index])}")
    best = rollings[chi_squares.argmin()]
    print("\nThe best, with fresh throws:")
    for other, die in dice.items():
        print_heading(other, die)
        for engine in engines:
            print_row(engine, die, rolled(Physics(engine), die, throws, best, SEED + 1))
    print_heading(name, printed)
    print_changes(partial(roll, seed=SEED + 2), printed, changes_of_die(best))


def main() -> None:
    parser = scenes.command_line(__doc__)
    parser.add_argument("corners", type=Path)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--throws", type=int, default=3000, help="for each row")
    parser.add_argument("--engine", choices=ENGINES)
    parser.add_argument("--explain", metavar="DIE", help="look for why this die is missed")
    parser.add_argument("--tries", type=int, default=150, help="the ways of rolling that --explain draws")
    arguments = parser.parse_args()
    try:
        dice = read_dice(arguments.corners, arguments.faces)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    engines = [arguments.engine] if arguments.engine else ["pybullet", "numba"]
    if arguments.explain:
        if arguments.explain not in dice:
            parser.error(f"there is no such die. Use one of: {', '.join(dice)}")
        explain(engines, arguments.explain, dice, arguments.throws, arguments.tries)
        return
    for name, printed in dice.items():
        print_heading(name, printed)
        for engine in engines:
            print_row(engine, printed, rolled(Physics(engine), printed, arguments.throws, Rolling()))
        print_row("With no momentum", printed, toppled(printed, arguments.throws))


if __name__ == "__main__":
    main()
