"""Diceland's bots and dice, and whether larger battlefields favour the stronger player.

The bots swap seats after every game, and each game has a new random battlefield.
"""

import itertools
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import dicesim
from benchmarks.tools import map_chunks, row
from dicesim.core import stats
from dicesim.games.diceland.game import TrayThrow, tray
from dicesim.games.diceland.results import diceland_file
from dicesim.host.driver import events_of
from dicesim.host.setup import Setup
from dicesim.host.tosses import TossRequest, make_tosses
from dicesim.physics import Physics
from dicesim.reports.charts import FAINT, SERIES, error_bars, new_chart, percent, styled, write_picture
from tests import scenes

SIZES = (8, 12, 18, 24, 36)
# Each pair, its games at each size, and the share that the first must win on 36 tiles.
PAIRS = {"strong,greedy": (200, 0.7), "greedy,random": (2000, 0.9)}
PLOT = Path(__file__).parents[1] / "assets" / "diceland-claim.png"


@styled()
def claim(scale: float, draw: bool) -> bool:
    """The publisher says that chance matters, but that the stronger player wins more reliably on a larger
    battlefield. At each size, `strong` plays 200 games against `greedy`, and `greedy` plays 2,000 against
    `random`.

    Bound: on 36 tiles, `strong` wins at least 70% and `greedy` at least 90%.

    ![The stronger bot's share of wins rises with the number of tiles](../assets/diceland-claim.png)
    """
    (figure, axes), passed = new_chart(6.4, 3.6), True
    row("Games won by the stronger bot", *(f"{tiles} tiles" for tiles in SIZES))
    for color, (players, (games, least)) in zip(SERIES, PAIRS.items(), strict=True):
        matches = (
            dicesim.match_diceland(int(games * scale), players, tiles=tiles, seed=tiles) for tiles in SIZES
        )
        shares = [match.summary().win_shares[0] for match in matches]
        label = players.replace(",", " against ")
        passed &= row(label, *(share.formatted(".1%") for share in shares), met=shares[-1].value >= least)
        axes.errorbar(SIZES, *error_bars(shares), fmt="o-", capsize=3, color=color, label=label)
    axes.axhline(0.5, color=FAINT, ls=":")
    axes.set(xlabel="Tiles", ylabel="Games won by the stronger bot", xticks=SIZES, ylim=(0.45, 1.01))
    axes.yaxis.set_major_formatter(percent)
    axes.legend(loc="center right")
    if draw:
        write_picture(PLOT, figure, overwrite=True)
    return passed


def first(scale: float) -> None:
    """The share of games won by the player with the first turn, between two bots of one kind. There are 2,000
    games at each size, or 200 for `strong`. The first turn has a cost, because it goes to the player who left
    higher dice off the battlefield.
    """
    row("Both players", *(f"{tiles} tiles" for tiles in SIZES))
    for bot, games, sizes in (("random", 2000, SIZES), ("greedy", 2000, SIZES), ("strong", 200, SIZES[:2])):
        matches = (
            dicesim.match_diceland(int(games * scale), [bot] * 2, tiles=tiles, seed=tiles) for tiles in sizes
        )
        shares = [match.summary().first_turn_wins.formatted(".1%") for match in matches]
        row(bot, *shares, *[""] * (len(SIZES) - len(sizes)))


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
    """Chi-square tests of 30,000 dice, thrown in pairs as in combat. One that is cocked or does not settle is
    thrown again.

    Bound: each p is over 0.01.
    """
    row("Engine", "p for faces", "p for pairs", "Thrown again")
    return _is_fair(scenes.NUMBA, scale) & _is_fair(scenes.PYBULLET, scale)


def _is_fair(physics: Physics, scale: float) -> bool:
    physics.prepare()
    faces, again = zip(*map_chunks(partial(_faces, physics), range(int(150 * scale))), strict=True)
    pairs = np.concatenate(faces).reshape(-1, 2) - 1
    counts, joint = np.bincount(pairs.ravel()), np.bincount(pairs @ (6, 1), minlength=36)
    of_faces, of_pairs = stats.fairness(counts), stats.fairness(joint)
    cells = f"{of_faces:.3f}", f"{of_pairs:.3f}", f"{sum(again) / (counts.sum() + sum(again)):.1%}"
    return row(physics.engine, *cells, met=min(of_faces, of_pairs) > 0.01)


def dice(scale: float) -> bool:
    """`greedy` plays `random` on 8 tiles, in 10,000 games with random numbers and 300 with thrown dice.

    Bound: no measure differs by more than sampling error.
    """
    drawn, thrown = (
        dicesim.match_diceland(int(games * scale), "greedy,random", tiles=8, dice=kind, seed=1)
        for kind, games in (("random", 10_000), ("physics", 300))
    )
    changes = dicesim.compare(drawn, thrown).changes
    row("Measure", "Random numbers", "Thrown dice")
    for each in changes:
        both = (estimate.formatted(each.form) for estimate in (each.first, each.second))
        row(each.measure, *both, met=not each.is_clear)
    return not any(change.is_clear for change in changes)


def speed(scale: float) -> bool:
    """Processor time on one core, with random numbers for dice.

    Bound: at least 500 games a second, and every decision in under 0.5 s.
    """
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
    row("Measure", "Result")
    row("Games a second between `random` bots, on 18 tiles", f"{rate:,.0f}")
    row("A decision of `strong` on 36 tiles, on average", f"{np.mean(seconds):.3f} s")
    row("The longest such decision", f"{max(seconds):.3f} s")
    return rate >= 500 and max(seconds) < 0.5


TIMED = [speed]
CHECKS = [claim, first, fairness, dice, *TIMED]
