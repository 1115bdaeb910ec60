"""Whether each game of the gallery gives the same figures on both engines.

Two `steady+blind` bots play 3,000 games on numba, and 150 on PyBullet. So few games show only large
differences in who wins. Each difference is numba's mean less PyBullet's. The last four rows are about a
game's dice. A measure that never varies is left out.

Bound: each difference is within three standard errors, plus 2% of the figure.
"""

import math

import numpy as np

import dicesim
from benchmarks.tools import row
from dicesim.core.arrays import Floats
from dicesim.host.matches.columns import last_rows

ON_NUMBA, ON_PYBULLET = 3000, 150
PLAYERS = "steady+blind,steady+blind"  # those that look would try their throws on numba alone


def arena(scale: float) -> bool:
    return _agrees("arena", scale)


def house(scale: float) -> bool:
    return _agrees("house", scale)


def bounce(scale: float) -> bool:
    return _agrees("bounce", scale)


def siege(scale: float) -> bool:
    return _agrees("siege", scale)


def _agrees(game: str, scale: float) -> bool:
    ours = _figures(dicesim.match(int(ON_NUMBA * scale), PLAYERS, game=game, seed=1))
    theirs = dicesim.match(int(ON_PYBULLET * scale), PLAYERS, game=game, seed=2, engine="pybullet")
    passed = []
    row("Mean for a game", "numba", "PyBullet", "Difference")
    for name, other in _figures(theirs).items():
        own = ours[name]
        error = math.hypot(*(each.std(ddof=1) / math.sqrt(len(each)) for each in (own, other)))
        difference = own.mean() - other.mean()
        passed.append(abs(difference) <= 3 * error + 0.02 * abs(own.mean()))
        if error or not passed[-1]:
            cells = f"{own.mean():.3g}", f"{other.mean():.3g}", f"{difference:+.2g} ± {1.96 * error:.2g}"
            row(name.replace("_", " "), *cells, met=passed[-1])
    return all(passed)


def _figures(match: dicesim.Match) -> dict[str, Floats]:
    """The match's measures, and some of its dice, which are many and so differ less by luck."""
    table = match.columns
    first = np.append(0, last_rows(table)[:-1] + 1)
    start, end = (np.array([table[f"{at}{axis}_mm"] for axis in "xy"]) for at in ("start_", ""))
    of_a_die = {
        "share on a zone": table["zone"] != "",
        "share that met another die": np.array([" > die" in each for each in table["touched"]]),
        "share that met the table first": np.array([each.startswith("table") for each in table["touched"]]),
        "travel, mm": np.hypot(*(end - start)),
    }
    dice = np.diff(first, append=len(table["game"]))
    means = {name: np.add.reduceat(each.astype(float), first) / dice for name, each in of_a_die.items()}
    return {name: each.astype(float) for name, each in match.counts.measures.items()} | means


CHECKS = [arena, house, bounce, siege]
