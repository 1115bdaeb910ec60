"""The error of each `--accuracy`, against very short time steps.

The reference simulates the same launches with fixed steps at 7680 Hz, and no flight in closed form. Only
`normal`, the default, has bounds.
"""

import math
from collections.abc import Iterable

import numpy as np

from benchmarks.tools import race, row, steady_throws, throw_all
from dicesim.core.arrays import Floats, Launches
from dicesim.model import load_board
from dicesim.model.zones import zones_of
from dicesim.physics import ACCURACIES, NORMAL, Accuracy, Physics
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, Aim, find_aim, launch
from tests import scenes

REFERENCE = Accuracy("7680 Hz", travel=math.inf, min_rate=7680, flies=False)
LIMIT = Accuracy("30720 Hz", travel=math.inf, min_rate=30720, flies=False)
SPEEDS = (0.5, 1.0, 2.0, 3.0)
HAND = HANDS["steady"]
Z_95 = 1.96


def margin(differences: Floats) -> float:
    """Half the 95% interval of the mean of paired differences."""
    return Z_95 * float(differences.std(ddof=1)) / math.sqrt(len(differences))


def distances(scale: float, physics: Physics) -> bool:
    """The error in mean travel, as a percentage, for 8,000 flicks and 8,000 rolls on a bare table. At high
    speeds even 7680 Hz has not converged, so wherever `normal` is over 2% from it, 30720 Hz decides which is
    wrong.

    Bound: within 2% of 7680 Hz for each style as a whole, and within 2% of one reference or the other at each
    speed.
    """
    board, engine, throws, passed = scenes.table(), physics.engine, int(8000 * scale), True
    row("Throw", f"Mean distance at {REFERENCE.name}", *(f"`{name}`" for name in ACCURACIES))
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
                met = abs(_percent(found[NORMAL], limit).mean()) <= 2
                passed &= _row(
                    f"the same, against {LIMIT.name}", f"{limit.mean() * 1000:.0f} mm", against, met
                )
        overall = {each: np.concatenate([errors[each] for errors in pooled]) for each in ACCURACIES.values()}
        passed &= _row(f"{style}, all", "", overall.values(), abs(overall[NORMAL].mean()) <= 2)
    return passed


def _distances(thrown: Launches, physics: Physics) -> Floats:
    return scenes.distances(thrown, throw_all(scenes.table(), thrown, physics)[0])


def _percent(ours: Floats, base: Floats) -> Floats:
    return (ours - base) / base.mean() * 100


def zones(scale: float, physics: Physics) -> bool:
    """The error in each share, in points, for 8,000 `steady` throws at each board.

    Bound: sampling error plus 1 point.
    """
    engine, throws, passed = physics.engine, int(8000 * scale), True
    row("Share", f"At {REFERENCE.name}", *(f"`{name}`" for name in ACCURACIES))
    for number in (1, 2, 3):
        board = load_board(number)
        thrown = launch(board, find_aim(board, HAND), HAND, number, range(throws))
        names = [*dict.fromkeys(zone.name for zone in zones_of(board)), ""]
        landed = {}
        for accuracy in (REFERENCE, *ACCURACIES.values()):
            rests, _ = throw_all(board, thrown, Physics(engine, accuracy))
            scores = score_rests(board, rests)
            landed[accuracy] = 100.0 * np.array([*(scores.zone == name for name in names), scores.cocked])

        for index, name in enumerate([*names[:-1], "missed", "cocked"]):
            errors = {each: landed[each][index] - landed[REFERENCE][index] for each in ACCURACIES.values()}
            met = abs(errors[NORMAL].mean()) <= margin(errors[NORMAL]) + 1
            passed &= _row(
                f"{board.name}, {name}", f"{landed[REFERENCE][index].mean():.1f}%", errors.values(), met
            )
    return passed


def cost(scale: float, physics: Physics) -> None:
    """The time for a throw, relative to `normal`. The accuracies take turns on 3,000 throws at each board."""
    row("Board", *(f"`{name}`" for name in ACCURACIES))
    for board in map(load_board, (1, 2, 3)):
        throwers = [Physics(physics.engine, each).new_world(board).throw_each for each in ACCURACIES.values()]
        times = race(steady_throws(board, math.ceil(3000 * scale)), throwers, turn=100)
        row(board.name, *(f"{each / times[[*ACCURACIES.values()].index(NORMAL)]:.2f}x" for each in times))


def _row(label: str, reference: str, errors: Iterable[Floats], met: bool = True) -> bool:
    return row(label, reference, *(f"{each.mean():+.1f} ± {margin(each):.1f}" for each in errors), met=met)


TIMED = [cost]
CHECKS = [distances, zones, *TIMED]
