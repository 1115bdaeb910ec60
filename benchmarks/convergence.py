"""Each accuracy against a fixed 7680 Hz step, on the same launches: distances, and zone shares.

    python benchmarks/convergence.py [--throws 8000] [--only distances|zones]

Exits with 1 if the default accuracy is out by over 2% in distance, or by more than sampling error plus one
point in any share.
"""

import argparse
import math
import sys

import numpy as np
import scenes

from dicesim.board import load_board
from dicesim.board.zones import zones_of
from dicesim.core.arrays import Floats
from dicesim.physics import ACCURACIES, NORMAL, Accuracy
from dicesim.scoring import score_rests
from dicesim.throwing import HANDS, Aim, find_aim, launch
from dicesim.throwing.hands import STYLES

REFERENCE = Accuracy("7680 Hz", travel=math.inf, min_rate=7680)
SPEEDS = (0.5, 1.0, 2.0, 3.0)
HAND = HANDS["steady"]
Z_95 = 1.96


def margin(differences: Floats) -> float:
    """Half the 95% interval of the mean of paired differences."""
    return Z_95 * float(differences.std(ddof=1)) / math.sqrt(len(differences))


def distances(throws: int) -> bool:
    board, passed = scenes.table(), True
    print("Mean distance on a bare table: error in %, with its 95% margin")
    print(f"| Throw | {REFERENCE.name} | " + " | ".join(ACCURACIES) + " |")
    for style in STYLES.values():
        pooled: dict[Accuracy, list[Floats]] = {accuracy: [] for accuracy in ACCURACIES.values()}
        for seed, speed in enumerate(SPEEDS):
            thrown = launch(board, Aim(style, (0, 1), speed), HAND, seed, range(throws // len(SPEEDS)))
            reference = scenes.distances(thrown, scenes.throw_all(board, thrown, REFERENCE)[0])
            for accuracy, errors in pooled.items():
                found = scenes.distances(thrown, scenes.throw_all(board, thrown, accuracy)[0])
                errors.append((found - reference) / reference.mean() * 100)
            passed &= abs(pooled[NORMAL][-1].mean()) <= 2
            _row(
                f"{style}, {speed:g} m/s",
                f"{reference.mean() * 1000:.0f} mm",
                [e[-1] for e in pooled.values()],
            )
        _row(f"{style}, all", "", [np.concatenate(errors) for errors in pooled.values()])
    return passed


def zones(throws: int) -> bool:
    passed = True
    for number in (1, 2, 3):
        board = load_board(number)
        thrown = launch(board, find_aim(board, HAND), HAND, number, range(throws))
        names = [*dict.fromkeys(zone.name for zone in zones_of(board)), ""]
        landed, seconds = {}, {}
        for accuracy in (REFERENCE, *ACCURACIES.values()):
            rests, seconds[accuracy] = scenes.throw_all(board, thrown, accuracy)
            scores = score_rests(board, rests)
            landed[accuracy] = 100.0 * np.array([*(scores.zone == name for name in names), scores.cocked])

        print(f"\nShares on {board.name}: error in points, with its 95% margin")
        print(f"| Zone | {REFERENCE.name} | " + " | ".join(ACCURACIES) + " |")
        for row, name in enumerate([*names[:-1], "missed", "cocked"]):
            errors = {
                accuracy: landed[accuracy][row] - landed[REFERENCE][row] for accuracy in ACCURACIES.values()
            }
            passed &= abs(errors[NORMAL].mean()) <= margin(errors[NORMAL]) + 1
            _row(name, f"{landed[REFERENCE][row].mean():.1f}%", list(errors.values()))
        print(
            "| Speed | 1x | "
            + " | ".join(f"{seconds[REFERENCE] / seconds[a]:.1f}x" for a in ACCURACIES.values())
            + " |"
        )
    return passed


def _row(label: str, reference: str, errors: list[Floats]) -> None:
    cells = " | ".join(f"{each.mean():+.1f} ± {margin(each):.1f}" for each in errors)
    print(f"| {label} | {reference} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--throws", type=int, default=8000, help="for each accuracy, in each style or on each board"
    )
    parser.add_argument("--only", choices=["distances", "zones"])
    arguments = parser.parse_args()
    checks = [check for check in (distances, zones) if arguments.only in (None, check.__name__)]
    passed = [check(arguments.throws) for check in checks]
    print("\nThe default accuracy is " + ("within" if all(passed) else "OUTSIDE") + " its bounds.")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
