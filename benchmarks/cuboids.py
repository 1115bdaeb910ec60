"""How often square-section blocks land on a square face, against counts for real steel ones.

F. Budden (1980) rolled blocks of 15 lengths. His counts are taken from their reprint in the Mathematical
Gazette, note 97.16.
"""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tools import map_chunks, row
from dicesim.core import stats
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.model.dice import box, read_faces
from dicesim.physics import Physics
from tests import scenes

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
# The best of about 40 pairs tried. The fit changes little over a wide range, so it does not pin them down.
FRICTION, RESTITUTION = 0.45, 0.22
# A block is rolled, not just thrown: at 1 m/s, with about two thirds of the spin of rolling without slipping.
TOPSPIN = 60.0
SEED = 1
PLOT = Path(__file__).parents[1] / "assets" / "cuboids.png"


def square_share(
    physics: Physics, contact: tuple[float, float], throws: int, seed: int, ratio: float
) -> float:
    block = box((SIDE, SIDE, SIDE * ratio))
    rolled = scenes.tumbles(throws, 1.0, seed=1000 * seed + round(100 * ratio))
    # A long block would start inside the table if its centre were as low as a die's.
    rolled = replace(rolled, position=rolled.position + np.array([0, 0, block.radius - 11 * MM]))
    rolled = replace(rolled, spin=rolled.spin - np.array([TOPSPIN, 0, 0]))
    rests = physics.new_world(
        scenes.table(friction=contact[0], restitution=contact[1], die=block)
    ).throw_each(rolled)
    return float(np.isin(read_faces(block, rests.orientation)[0], (1, 6)).mean())


def shares(physics: Physics, contact: tuple[float, float], throws: int, seed: int) -> Floats:
    physics.prepare()
    return np.array(map_chunks(partial(square_share, physics, contact, throws, seed), BUDDEN[:, 0].tolist()))


def misfit(found: Floats) -> float:
    return float(np.sqrt(np.mean((found - BUDDEN[:, 1]) ** 2)))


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


def square_faces(scale: float, physics: Physics, draw: bool) -> bool:
    """Each length is rolled 2,500 times, with a friction of 0.45 and a restitution of 0.22. Those were fitted
    to these same counts, so this is not an independent test. The side of 15 mm and the way of rolling are our
    assumptions.

    Bound: the root mean square difference in the shares is at most 0.03.

    ![Budden's counts and dicesim's shares, against the length of the block](../assets/cuboids.png)
    """
    found = shares(physics, (FRICTION, RESTITUTION), math.ceil(2500 * scale), SEED)
    row("Length / side", "Budden", "dicesim")
    for (ratio, share, _), ours in zip(BUDDEN, found, strict=True):
        row(f"{ratio:.2f}", f"{share:.3f}", f"{ours:.3f}")
    result = f"root mean square difference is {misfit(found):.3f}"
    print(f"The {result}.")
    if draw:
        plot(found, f"Friction {FRICTION}, restitution {RESTITUTION}: the {result}", PLOT)
    return misfit(found) <= 0.03


CHECKS = [square_faces]
