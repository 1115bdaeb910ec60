"""Whether the search for an aim finds the best, and so gives boards that play alike the same points.

    python benchmarks/aims.py [--scale 1]

Keep's twins differ by 0.03 mm in their gap. Each hand's aim on each is measured beside that of a search with
eight times the throws and another seed. Exits with 1 if the twins differ by 3%, or an aim falls 3% short.
"""

import numpy as np
import scenes
from scenes import NUMBA

from dicesim import stats
from dicesim.board import Board, load_board, read_board
from dicesim.core.arrays import Floats
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, Aim, AimConstraints, Hand, find_aim, launch
from dicesim.throwing.aim_search import FULL, Effort, search_aim

LARGE = Effort(4 * FULL.single_throws, 14, 80, 4 * FULL.throws)
# Enough to measure each mean to about 1%, at 95%.
THROWS = {"novice": 300_000, "steady": 120_000, "expert": 70_000}


def _values(board: Board, aim: Aim, hand: Hand, count: int) -> Floats:
    """Points, with the luck of the face taken out."""
    rests, _ = scenes.throw_all(board, launch(board, aim, hand, 1, range(count)), NUMBA)
    return 6.5 * score_rests(board, rests).multiplier * ~rests.foul


def twins(scale: float) -> bool:
    boards = [read_board(f"{load_board(3).source}\n[launch]\ngap = {gap}\n") for gap in (304.79, 304.82)]
    passed = True
    print("| Hand | Mean points | The second twin less the first | Each less the large search's |")
    for name, hand in HANDS.items():
        count = int(THROWS[name] * scale)
        found = [_values(board, find_aim(board, hand), hand, count) for board in boards]
        best = _values(boards[0], search_aim(boards[0], hand, AimConstraints(), LARGE, seed=1), hand, count)
        pairs = [(found[1], found[0]), (found[0], best), (found[1], best)]
        apart, *short = (stats.mean((a - b) / b.mean() * 100) for a, b in pairs)
        cells = [f"{each.value:+.1f} ± {each.margin:.1f}%" for each in (apart, *short)]
        print(f"| {name} | {np.mean(found):.2f} | {cells[0]} | {cells[1]}; {cells[2]} |", flush=True)
        passed &= abs(apart.value) < 3 and all(each.value > -3 for each in short)
    return passed


if __name__ == "__main__":
    scenes.run_checks(__doc__, [twins])
