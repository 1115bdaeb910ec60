"""Whether `calibrate` finds hidden hands, from stops that the other engine made.

The hands range from better than our `expert` to worse than our `novice`. Each flicks 100 dice at Meadow's
bull in PyBullet, and the stops are rounded to 5 mm. `heading`, `speed` and `placing` are the scatter of a
hand's direction, speed and fingertip.

Bound: the 90% intervals do not hold the truth clearly less often than they say, for any value or for all
together. That is judged by a binomial test, at p = 0.01.
"""

import math
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

import dicesim
from benchmarks.tools import row
from dicesim.core.units import MM
from dicesim.throwing.launches import usual_start

MARK, FLICKS, RULER_MM = (0.0, 0.125), 100, 5
HANDS, SURFACES = 20, 10
# From better than our expert to worse than our novice. Each error is drawn apart from the others.
SIZES = {
    "heading": (math.radians(0.7), math.radians(10)),
    "speed": (0.02, 0.28),
    "placing": (0.3 * MM, 2.8 * MM),
}


def hidden_hand(number: int, with_surface: bool) -> tuple[dict[str, float], dict[str, float]]:
    """Its true values, and the settings that give a board that hand."""
    random = np.random.default_rng([2026, number, with_surface])
    truth = {name: math.exp(random.uniform(*np.log(ends))) for name, ends in SIZES.items()}
    truth |= {"mean_push": random.uniform(-4.5, 3) * MM, "veer": math.radians(random.normal(0, 2))}
    settings = {
        "hands.hidden.heading": math.degrees(truth["heading"]),
        "hands.hidden.speed": truth["speed"],
        "hands.hidden.placing": truth["placing"] / MM,
    }
    if with_surface:
        truth |= {"friction": random.uniform(0.2, 0.6), "restitution": random.uniform(0.2, 0.7)}
        settings |= {f"materials.wood.{name}": truth[name] for name in ("friction", "restitution")}
    # People judge the length as well as they can, and a little wrongly.
    board, how = (
        dicesim.load_board(1, settings),
        {"hand": "hidden", "push": truth["mean_push"], "seed": number},
    )
    aimed = dicesim.throw(board, 1, aim=MARK, start=usual_start(board, "flick"), engine="numba", **how)
    return truth | {"mean_speed": aimed.columns["speed_m_s"][0] * random.uniform(0.97, 1.03)}, settings


def write_stops(path: Path, truth: dict[str, float], settings: dict[str, float], seed: int) -> None:
    board = dicesim.load_board(1, settings)
    x, y = usual_start(board, "flick")
    aim = x + math.sin(truth["veer"]), y + math.cos(truth["veer"])
    how = {"aim": aim, "speed": truth["mean_speed"], "push": truth["mean_push"], "engine": "pybullet"}
    thrown = dicesim.throw(board, FLICKS, hand="hidden", seed=seed, **how).columns
    rows = [
        "off,off"
        if status == "off_table"
        else ",".join(str(round(each / RULER_MM) * RULER_MM) for each in stop)
        for status, *stop in zip(thrown["status"], thrown["x_mm"], thrown["y_mm"], strict=True)
    ]
    path.write_text("\n".join(["x_mm,y_mm", *rows]) + "\n")


def fitted(number: int, folder: Path, with_surface: bool) -> tuple[dicesim.Calibration, dict, dict]:
    truth, settings = hidden_hand(number, with_surface)
    write_stops(folder / "stops.csv", truth, settings, 1000 + number)
    found = dicesim.calibrate(
        folder / "stops.csv", 1, MARK, folder / "me.toml", surface=with_surface, seed=number, overwrite=True
    )
    return found, truth, settings


def cover_the_truth(fits: list[tuple[dicesim.Calibration, dict]]) -> bool:
    def is_enough(held: list[bool]) -> bool:
        return binomtest(sum(held), len(held), 0.9, "less").pvalue > 0.01

    passed, every = True, []
    row("Value", "Intervals that held the truth", "Known well")
    for name in fits[0][0].values:
        held = [
            bool(found.values[name].low <= truth[name] <= found.values[name].high) for found, truth in fits
        ]
        told = sum(found.values[name].is_told for found, _ in fits)
        passed &= row(f"`{name}`", f"{sum(held)} of {len(fits)}", told, met=is_enough(held))
        every += held
    passed &= row("All", f"{sum(every)} of {len(every)}", "", met=is_enough(every))
    print(f"Of the {len(fits)} fits, {sum(found.is_good for found, _ in fits)} were called good.")
    return passed


def shares_on_terraces(settings: dict, count: int, **how: object) -> np.ndarray:
    """With the hand's own best aim."""
    zones = dicesim.throw(dicesim.load_board(2, settings), count, seed=7, **how).columns["zone"]
    return np.array([np.mean(zones == name) for name in ("", "field", "ditch", "terrace", "summit", "coin")])


def _no_warnings() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=dicesim.DicesimWarning)


def hands(scale: float) -> bool:
    """There are 20 hands. Each fitted hand then predicts its zone shares on Terraces, and these are compared
    with 2,000 throws of the hidden hand in PyBullet.

    A further bound: on average, the fitted hands predict better than `steady` does.
    """
    fits, errors = [], []
    steady = shares_on_terraces({}, 20_000, engine="numba")
    with tempfile.TemporaryDirectory() as folder, _no_warnings():
        for number in range(math.ceil(HANDS * scale)):
            found, truth, settings = fitted(number, Path(folder), with_surface=False)
            real = shares_on_terraces(settings, 2000, hand="hidden", engine="pybullet")
            predicted = shares_on_terraces({}, 20_000, hand=Path(folder) / "me.toml", engine="numba")
            fits.append((found, truth))
            errors.append([np.abs(each - real).sum() / 2 for each in (predicted, steady)])
    ours, stock = np.array(errors).T
    passed = cover_the_truth(fits)
    print(
        f"The fitted hand puts {ours.mean():.1%} of throws on the wrong zone, against {stock.mean():.1%} for "
        f"`steady`. It is the nearer of the two for {(ours < stock).sum()} of the {len(ours)}."
    )
    return passed and ours.mean() < stock.mean()


def surfaces(scale: float) -> bool:
    """There are 10 more hands. The table's friction and restitution are hidden too, and fitted with
    `--surface`.
    """
    with tempfile.TemporaryDirectory() as folder, _no_warnings():
        numbers = range(math.ceil(SURFACES * scale))
        return cover_the_truth([fitted(number, Path(folder), with_surface=True)[:2] for number in numbers])


CHECKS = [hands, surfaces]
