"""Dice that are put in place, and what `score` says of them."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

import dicesim
from tests.batch.runs.results import ORIENTATION, POSITION, write
from tests.core.units import MM
from tests.scenes import part, table


class Poses(NamedTuple):
    position: np.ndarray
    orientation: np.ndarray


def lying(*places_mm, turn=(1, 0, 0, 0)):
    """Unless they are turned, they lie flat with their highest face up."""
    return Poses(np.array(places_mm) * MM, np.tile(np.array(turn, float), (len(places_mm), 1)))


def score(board, dice, **more):
    """`dice` are `Poses`, or an engine's rests. `more` are other columns, with one cell or one for each."""
    count, cells = len(dice.position), np.hstack([dice.position / MM, dice.orientation]).T.tolist()
    columns = dict(zip(POSITION + ORIENTATION, cells, strict=True))
    if not isinstance(dice, Poses):
        columns["status"] = np.array(["settled", "off_table", "timed_out"])[dice.status]
    columns |= {name: np.broadcast_to(cell, count) for name, cell in more.items()}
    with TemporaryDirectory() as folder:
        return dicesim.score(board, write(Path(folder, "rests.csv"), columns))


def scores(board, dice, **more):
    """The columns. The dice may be anywhere, even in the air."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* hover over ", dicesim.DicesimWarning)
        return SimpleNamespace(**score(board, dice, **more).columns)


def multipliers(board, dice):
    """None for a die that is on no zone."""
    found = scores(board, dice)
    return [
        times if zone else None for zone, times in zip(found.zone, found.multiplier.tolist(), strict=True)
    ]


def random_board(random):
    """Overlapping steps, prints, holes and walls, crowded so that most dice are near some rim."""
    parts = [part("p0", rect=[150, 150], at=[0, 1000], thickness=2, multiplier=1)]
    for index in range(1, 9):
        size = int(random.integers(6, 30))
        shapes = [
            {"rect": [2 * size, int(random.integers(4, 40))]},
            {"radius": size},
            {"radius": size + 12, "inner_radius": size, "angles": [0, int(random.integers(90, 361))]},
            {"polygon": [[0, 0], [45, 0], [45, 15], [size, 15], [size, 45], [0, 45]]},
        ]
        keys = shapes[random.integers(4)] | {
            "at": (random.integers(-45, 45, 2) + np.array([0, 1000])).tolist(),
            "rotate": int(random.integers(360)),
            "thickness": [0, 0, 0.5, 2, 3, 6][random.integers(6)],
        }
        parts.append(part(f"p{index}", on="p0", **keys, **({"multiplier": index} if index % 4 else {})))
    return table("".join(parts), friction=0.5, restitution=0.2)
