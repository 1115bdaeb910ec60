"""Diceland's bots, its dice, and its publisher's claim that larger battlefields favour the stronger player.

    python benchmarks/diceland.py [--scale 1] [--only NAME]

A check: exits with 1 if a figure is outside its bound. `claim` plots its result in assets/diceland-claim.png.
`first`, on the worth of the first turn, is only a report.
"""

import itertools
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scenes
from scenes import map_chunks

import dicesim
from dicesim.core import stats
from dicesim.games.diceland.game import TrayThrow, tray
from dicesim.games.diceland.results import diceland_file
from dicesim.host.driver import events_of
from dicesim.host.setup import Setup
from dicesim.host.tosses import TossRequest, make_tosses
from dicesim.physics import Physics
from dicesim.reports.charts import FAINT, SERIES, error_bars, new_chart, percent, styled, write_picture

SIZES = (8, 12, 18, 24, 36)
# Each pair, its games at each size, and the share that the first must win on 36 tiles.
PAIRS = {"strong,greedy": (200, 0.7), "greedy,random": (2000, 0.9)}
PLOT = Path(__file__).parents[1] / "assets" / "diceland-claim.png"


@styled()
def claim(scale: float) -> bool:
    (figure, axes), passed = new_chart(6.4, 3.6), True
    for color, (players, (games, least)) in zip(SERIES, PAIRS.items(), strict=True):
        matches = (
            dicesim.match_diceland(int(games * scale), players, tiles=tiles, seed=tiles) for tiles in SIZES
        )
        shares = [match.summary().win_shares[0] for match in matches]
        label = players.replace(",", " against ")
        print(f"| {label} | {' | '.join(share.formatted('.1%') for share in shares)} |", flush=True)
        axes.errorbar(SIZES, *error_bars(shares), fmt="o-", capsize=3, color=color, label=label)
        passed &= shares[-1].value >= least
    axes.axhline(0.5, color=FAINT, ls=":")
    axes.set(xlabel="Tiles", ylabel="Games won by the stronger bot", xticks=SIZES, ylim=(0.45, 1.01))
    axes.yaxis.set_major_formatter(percent)
    axes.legend(loc="center right")
    write_picture(PLOT, figure, overwrite=True)
    return passed


def first(scale: float) -> None:
    for bot, games, sizes in (("random", 2000, SIZES), ("greedy", 2000, SIZES), ("strong", 200, SIZES[:2])):
        matches = (
            dicesim.match_diceland(int(games * scale), [bot] * 2, tiles=tiles, seed=tiles) for tiles in sizes
        )
        print(
            f"| {bot} | {' | '.join(m.summary().first_turn_wins.formatted('.1%') for m in matches)} |",
            flush=True,
        )


def _faces(physics: Physics, seed: int) -> tuple[tuple[int, ...], int]:
    """Thrown as in combat, two at a time. Also gives how many had to be thrown again."""
    faces, again, numbers = [], 0, itertools.count()
    while left := min(2 - len(faces) % 2, 200 - len(faces)):
        request = TossRequest(tray(), TrayThrow.of(left, seed, next(numbers)))
        [(dice, _, _)] = make_tosses(physics.world(tray()), [request], record=False)
        read = [die.face for die in dice if die.status == "settled" and not die.cocked]
        faces, again = faces + read, again + left - len(read)
    return tuple(faces), again


def fairness(scale: float) -> bool:
    return _is_fair(scenes.NUMBA, scale) & _is_fair(scenes.PYBULLET, scale)


def _is_fair(physics: Physics, scale: float) -> bool:
    physics.prepare()
    faces, again = zip(*map_chunks(partial(_faces, physics), range(int(150 * scale))), strict=True)
    pairs = np.concatenate(faces).reshape(-1, 2) - 1
    counts, joint = np.bincount(pairs.ravel()), np.bincount(pairs @ (6, 1), minlength=36)
    of_faces, of_pairs = stats.fairness(counts), stats.fairness(joint)
    print(f"{physics.engine}: p = {of_faces:.3f} for faces, and {of_pairs:.3f} for pairs")
    print(f"Thrown again: {sum(again) / (counts.sum() + sum(again)):.1%}")
    return min(of_faces, of_pairs) > 0.01


def dice(scale: float) -> bool:
    """Thrown dice must give the same games as random numbers."""
    drawn, thrown = (
        dicesim.match_diceland(int(games * scale), "greedy,random", tiles=8, dice=kind, seed=1)
        for kind, games in (("random", 10_000), ("physics", 300))
    )
    changes = dicesim.compare(drawn, thrown).changes
    for each in changes:
        both = (estimate.formatted(each.form) for estimate in (each.first, each.second))
        print("{}: random {}, physics {}".format(each.measure, *both))
    return not any(change.is_clear for change in changes)


def speed(scale: float) -> bool:
    games, start = int(3000 * scale), time.process_time()
    dicesim.match_diceland(games, "random,random", tiles=18, seed=1, workers=1)
    rate = games / (time.process_time() - start)
    setup, seconds = Setup.of(diceland_file(36, dice="random"), "strong,strong", seed=0), []
    for seed in range(2):
        start = time.process_time()
        for event in events_of(replace(setup, seed=seed)):
            if event.event == "answer":
                seconds.append(time.process_time() - start)
            start = time.process_time()
    print(f"Random games on 18 tiles: {rate:.0f} a second on one core")
    print(f"A strong decision on 36 tiles: {np.mean(seconds):.3f} s, and {max(seconds):.3f} at most")
    return rate >= 500 and max(seconds) < 0.5


if __name__ == "__main__":
    scenes.run_checks(__doc__, [speed, fairness, dice, claim], reports=[first])
