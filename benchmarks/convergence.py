"""Each accuracy against short fixed steps, on the same launches: distances, and zone shares.

    python benchmarks/convergence.py [--throws 8000] [--only distances|zones] [--engine pybullet]

The fixed runs take steps alone, with no flight in closed form. At high speeds even 7680 Hz has not converged,
so wherever the default is over 2% from it, 30720 Hz decides which is wrong.
A check: it exits with 1 if the default is then over 2% from that too, over 2% from 7680 Hz in either style,
or out by over sampling error plus a point in any share.
"""

import math
import sys

import numpy as np
import scenes

from dicesim.core.arrays import Floats, Launches
from dicesim.model import load_board
from dicesim.model.zones import zones_of
from dicesim.physics import ACCURACIES, NORMAL, Accuracy, Engine, Physics
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, Aim, find_aim, launch

REFERENCE = Accuracy("7680 Hz", travel=math.inf, min_rate=7680, flies=False)
LIMIT = Accuracy("30720 Hz", travel=math.inf, min_rate=30720, flies=False)
SPEEDS = (0.5, 1.0, 2.0, 3.0)
HAND = HANDS["steady"]
Z_95 = 1.96


def margin(differences: Floats) -> float:
    """Half the 95% interval of the mean of paired differences."""
    return Z_95 * float(differences.std(ddof=1)) / math.sqrt(len(differences))


def distances(throws: int, engine: Engine) -> bool:
    board, passed = scenes.table(), True
    print(f"Mean distance on a bare table: difference from {REFERENCE.name} in %, with its 95% margin")
    print(f"| Throw | {REFERENCE.name} | " + " | ".join(ACCURACIES) + " |")
    for style in ("flick", "roll"):
        pooled = []
        for seed, speed in enumerate(SPEEDS):
            thrown = launch(board, Aim(style, (0, 1), speed), HAND, seed, range(throws // len(SPEEDS)))
            found = {
                each: _distances(thrown, Physics(engine, each)) for each in (REFERENCE, *ACCURACIES.values())
            }
            errors = {each: _percent(found[each], found[REFERENCE]) for each in ACCURACIES.values()}
            _row(f"{style}, {speed:g} m/s", f"{found[REFERENCE].mean() * 1000:.0f} mm", [*errors.values()])
            pooled.append(errors)
            if abs(errors[NORMAL].mean()) > 2:
                limit = _distances(thrown, Physics(engine, LIMIT))
                against = [_percent(found[each], limit) for each in ACCURACIES.values()]
                _row(f"the same, against {LIMIT.name}", f"{limit.mean() * 1000:.0f} mm", against)
                passed &= abs(_percent(found[NORMAL], limit).mean()) <= 2
        overall = {each: np.concatenate([errors[each] for errors in pooled]) for each in ACCURACIES.values()}
        _row(f"{style}, all", "", [*overall.values()])
        passed &= abs(overall[NORMAL].mean()) <= 2
    return passed


def _distances(thrown: Launches, physics: Physics) -> Floats:
    return scenes.distances(thrown, scenes.throw_all(scenes.table(), thrown, physics)[0])


def _percent(ours: Floats, base: Floats) -> Floats:
    return (ours - base) / base.mean() * 100


def zones(throws: int, engine: Engine) -> bool:
    passed = True
    for number in (1, 2, 3):
        board = load_board(number)
        thrown = launch(board, find_aim(board, HAND), HAND, number, range(throws))
        names = [*dict.fromkeys(zone.name for zone in zones_of(board)), ""]
        landed, seconds = {}, {}
        for accuracy in (REFERENCE, *ACCURACIES.values()):
            rests, seconds[accuracy] = scenes.throw_all(board, thrown, Physics(engine, accuracy))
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
    parser = scenes.command_line(__doc__, with_engine=True)
    parser.add_argument(
        "--throws", type=int, default=8000, help="for each accuracy, in each style or on each board"
    )
    parser.add_argument("--only", choices=["distances", "zones"])
    arguments = parser.parse_args()
    checks = [check for check in (distances, zones) if arguments.only in (None, check.__name__)]
    passed = [check(arguments.throws, arguments.engine) for check in checks]
    print("\nThe default accuracy is " + ("within" if all(passed) else "OUTSIDE") + " its bounds.")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
