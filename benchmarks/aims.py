"""Whether the search for an aim settles on the best kind of throw, on boards that hide it.

Each board has 20 *twins*, whose dice differ by 0.001 mm. They play alike, but their searches go different
ways. The figures are an `expert`'s mean points with the aim that each twin found, with the luck of the face
taken out. The scale multiplies the number of twins, and fewer make the bound easier to meet.

Bound: the worst twin falls at most 4% short of the best.
"""

import math
from collections.abc import Callable

import numpy as np

from benchmarks.tools import row, throw_all
from dicesim.core.arrays import Floats
from dicesim.model import Board, read_board
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, Aim, find_aim, launch
from tests.scenes import NUMBA, part

TWINS, BOUND = 20, 0.04
EXPERT = HANDS["expert"]
# The standard error, as a share, to which the best and the worst twin are each measured.
ERROR = 0.005
# Any twin that is within this many standard errors of being the best or the worst is measured further.
DOUBT = 2
THROWS_AT_A_TIME = 3000


def _row(count: int, step: float) -> str:
    return f"repeat = {{ count = {count}, step = [{step}, 0] }}\n"


BOARDS = {
    "cups": (
        "A long run to small cups behind pegs.",
        part("run", rect=[240, 520], at=[0, 260], thickness=0, multiplier=1)
        + part("peg", radius=3, at=[-100, 330], thickness=15)
        + _row(5, 50)
        + part("rim", radius=25, inner_radius=23, at=[-70, 440], thickness=3)
        + _row(3, 70)
        + part("cup", radius=23, at=[-70, 440], thickness=0, material="felt", multiplier=[6, 4, 6])
        + _row(3, 70)
        + part("back", rect=[240, 4], at=[0, 480], thickness=30, material="felt"),
    ),
    "spot": (
        "A small rich zone beside a broad poor one.",
        part("field", rect=[260, 300], at=[-40, 150], thickness=0, multiplier=2)
        + part("spot", radius=14, at=[160, 120], thickness=0, material="felt", multiplier=8),
    ),
    "bank": (
        "A bank shot around a screen, which has an easy zone in front of it.",
        part("screen", rect=[260, 6], at=[-20, 60], thickness=80)
        + part("bank", rect=[6, 160], at=[170, 160], rotate=35, thickness=60, material="wood")
        + part("yard", rect=[120, 160], at=[40, 240], thickness=0, material="felt", multiplier=3)
        + part("porch", rect=[120, 40], at=[0, 35], thickness=0, multiplier=1),
    ),
    "jump": (
        "A jump from a narrow ramp to a shelf, beside an easy lawn.",
        part("ramp", rect=[44, 70], at=[-80, 35], thickness=[0, 18])
        + part("shelf", rect=[90, 110], at=[-85, 175], thickness=12, material="felt", multiplier=4)
        + part("stop", rect=[90, 4], at=[-85, 228], on="shelf", thickness=25, material="felt")
        + part("lawn", rect=[180, 260], at=[70, 130], thickness=0, multiplier=2),
    ),
    "bog": (
        "Three zones among penalties. Neither the largest nor the richest is the best.",
        part("bog", rect=[300, 300], at=[0, 150], thickness=0, multiplier=-2)
        + part("lane", rect=[50, 220], at=[-80, 150], rotate=10, thickness=0, multiplier=2)
        + part("isle", radius=40, at=[70, 80], thickness=0, material="felt", multiplier=3)
        + part("lure", radius=12, at=[0, 220], thickness=0, multiplier=12),
    ),
    "toss": (
        "A toss over a wall into a bowl, which is beside a lawn, from a turned launch zone.",
        part("wall", radius=75, inner_radius=70, at=[-90, 120], thickness=50)
        + part("bowl", radius=70, at=[-90, 120], thickness=0, material="felt", multiplier=3)
        + part("lawn", rect=[240, 400], at=[130, 150], thickness=0, material="felt", multiplier=1)
        + '[launch]\nat = [100, -250]\nrotate = 20\nstyles = ["toss"]\n',
    ),
    "drop": (
        "A drop into the richer and smaller of two cups, on a tray.",
        part("tray", rect=[400, 300], at=[0, 150], thickness=0, material="felt", multiplier=1)
        + part("wide rim", radius=64, inner_radius=60, at=[-90, 150], thickness=30)
        + part("wide cup", radius=60, at=[-90, 150], thickness=0, material="felt", multiplier=2)
        + part("small rim", radius=24, inner_radius=20, at=[130, 230], thickness=30)
        + part("small cup", radius=20, at=[130, 230], thickness=0, material="felt", multiplier=4)
        + '[launch]\nstyles = ["drop"]\n',
    ),
}


def twin(name: str, number: int) -> Board:
    return read_board(f"format = 1\n{BOARDS[name][1]}", params={"die.size": 18 + number / 1000}, name=name)


def _more_points(board: Board, aim: Aim, points: Floats) -> Floats:
    """`points`, and those of the next throws, with the luck of the face taken out."""
    thrown = launch(board, aim, EXPERT, 1, range(len(points), len(points) + THROWS_AT_A_TIME))
    rests, _ = throw_all(board, thrown, NUMBA)
    multipliers = score_rests(board, rests).multiplier * ~(rests.foul & board.fouls)
    return np.append(points, np.mean(board.die.values) * multipliers)


def twins_agree(name: str, count: int) -> bool:
    boards = [twin(name, number) for number in range(count)]
    aims = [find_aim(board, EXPERT) for board in boards]
    points, unsure = [np.empty(0)] * len(boards), np.arange(len(boards))
    while len(unsure):
        for each in unsure:
            points[each] = _more_points(boards[each], aims[each], points[each])
        means, errors = np.array([(each.mean(), each.std() / math.sqrt(len(each))) for each in points]).T
        could_be_an_end = (means + DOUBT * errors >= means.max()) | (means - DOUBT * errors <= means.min())
        unsure = np.flatnonzero(could_be_an_end & (errors > ERROR * abs(means.max())))
    worst, best = means.min(), means.max()
    short, error = 1 - worst / best, math.hypot(errors[means.argmin()], errors[means.argmax()]) / best
    row("Twins", "Worst twin", "Median", "Best twin", "Shortfall")
    cells = (f"{each:.2f}" for each in (worst, np.median(means), best))
    return row(count, *cells, f"{short:.1%} ± {2 * error:.1%}", met=short <= BOUND)


def check_of(name: str) -> Callable[[float], bool]:
    def check(scale: float) -> bool:
        return twins_agree(name, max(2, round(TWINS * scale)))

    check.__name__, check.__doc__ = name, BOARDS[name][0]
    return check


CHECKS = [check_of(name) for name in BOARDS]
