"""How often square-section blocks land on a square face, against Budden's counts for real steel ones.

    python benchmarks/cuboids.py [--throws 2500] [--fit] [--plot assets/cuboids.png]

The counts are from F. Budden (1980), as reprinted in Mathematical Gazette note 97.16. The side of 15 mm and
the way of rolling are our assumptions. Exits with 1 if the root mean square difference is over 0.03.
"""

import argparse
import itertools
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scenes

from dicesim import stats
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.dice import box, read_faces
from dicesim.execution import map_chunks
from dicesim.physics import World

SIDE = 15 * MM
# Length over side, the share that landed on a square face, and the number of rolls.
BUDDEN = np.array(
    [
        (0.47, 0.916, 332),
        (0.63, 0.738, 840),
        (0.75, 0.548, 799),
        (0.81, 0.496, 740),
        (0.93, 0.399, 516),
        (0.97, 0.385, 530),
        (1.16, 0.148, 1011),
        (1.23, 0.154, 532),
        (1.44, 0.052, 654),
        (1.55, 0.040, 606),
        (1.60, 0.017, 702),
        (1.71, 0.031, 609),
        (1.87, 0.009, 680),
        (2.12, 0.007, 275),
        (2.65, 0.006, 503),
    ]
)
# What --fit finds: friction and restitution.
FITTED = (0.3, 0.35)
_FRICTIONS, _RESTITUTIONS = (0.15, 0.8), (0.1, 0.55)
_QUADRATIC = [0, 1, 2, 3, 4, 6]  # the terms of degree 2 or less
_SEED = 1


def square_share(contact: tuple[float, float], throws: int, seed: int, ratio: float) -> float:
    block = box((SIDE, SIDE, SIDE * ratio))
    rolled = scenes.tumbles(throws, 1.0, seed=1000 * seed + round(100 * ratio))
    # A long block would start inside the table if its centre were as low as a die's.
    rolled = replace(rolled, position=rolled.position + np.array([0, 0, block.radius - 11 * MM]))
    rests = World(scenes.table(friction=contact[0], restitution=contact[1], die=block)).throw(rolled)
    return float(np.isin(read_faces(block, rests.orientation)[0], (1, 6)).mean())


def shares(contact: tuple[float, float], throws: int, seed: int) -> Floats:
    return np.array(list(map_chunks(partial(square_share, contact, throws, seed), BUDDEN[:, 0].tolist())))


def misfit(found: Floats) -> float:
    return float(np.sqrt(np.mean((found - BUDDEN[:, 1]) ** 2)))


def fit(throws: int) -> tuple[float, float]:
    """The best point of a smooth surface through a coarse grid, since the best of the grid would be luck.

    It uses other throws than those that the result is measured on.
    """

    def powers(contacts: Floats) -> Floats:
        return np.polynomial.polynomial.polyvander2d(np.log(contacts[:, 0]), contacts[:, 1], (2, 2))[
            :, _QUADRATIC
        ]

    coarse = np.array(list(itertools.product(np.geomspace(*_FRICTIONS, 4), np.linspace(*_RESTITUTIONS, 4))))
    found = [shares((f, r), throws, _SEED + 1 + index) for index, (f, r) in enumerate(coarse.tolist())]
    surface = np.linalg.lstsq(powers(coarse), np.array(found))[0]
    fine = np.array(list(itertools.product(np.linspace(*_FRICTIONS, 66), np.linspace(*_RESTITUTIONS, 46))))
    friction, restitution = fine[np.argmin([misfit(row) for row in powers(fine) @ surface])].round(2).tolist()
    return friction, restitution


def plot(found: Floats, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    ratio, share, rolls = BUDDEN.T
    counted = [stats.share(round(each * count), int(count)) for each, count in zip(share, rolls, strict=True)]
    spread = np.abs(np.array([(each.low, each.high) for each in counted]).T - share)
    figure = Figure(figsize=(6.4, 3.8), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.errorbar(
        ratio, share, spread, fmt="o", ms=4, color="#222222", label="Budden's counts, with 95% intervals"
    )
    axes.plot(ratio, found, ".-", color="#d55e00", label="dicesim")
    axes.set(xlabel="Length / side", ylabel="Share that land on a square face", ylim=(-0.02, 1))
    axes.set_title(title, fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--throws", type=int, default=2500, help="for each shape")
    parser.add_argument("--fit", action="store_true", help="search for the friction and restitution first")
    parser.add_argument("--plot", type=Path, metavar="PNG")
    arguments = parser.parse_args()
    contact = fit(arguments.throws // 5) if arguments.fit else FITTED
    found = shares(contact, arguments.throws, _SEED)
    print("Length/side  Budden  dicesim")
    for (ratio, share, _), ours in zip(BUDDEN, found, strict=True):
        print(f"{ratio:11.2f} {share:7.3f} {ours:8.3f}")
    result = (
        f"Friction {contact[0]}, restitution {contact[1]}: root mean square difference {misfit(found):.3f}"
    )
    print(result)
    if arguments.plot:
        plot(found, result, arguments.plot)
    sys.exit(misfit(found) > 0.03)


if __name__ == "__main__":
    main()
