"""How often each kind of 95% interval that dicesim prints holds the true value.

A batch of 40,000 throws or 1,000 games stands for the truth. Each case draws 1,000 small batches from it at
random, and passes them through the code that users run. A figure then has a sampling error of up to ±1.5
points, or twice that with a quarter of the draws.

*Means* and *Shares* are the lowest coverage of any kind of mean or share, at any of the sizes. Very small
batches have more, often over 99%. *Worst measure* is the lowest for any single figure, such as one face, so
luck pulls it down. *Warned* is the greatest share of batches that warned of a rare zone.

Bound: every kind holds the truth in at least 93% of the batches, and no single measure is clearly under that.
A warning excuses no miss, and a board with no rare zone must give none.
"""

import itertools
import math
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import dicesim
from benchmarks.resampling import (
    FIXED,
    NUMBA,
    THROWS,
    Random,
    draw_games,
    drawn_match,
    drawn_run,
    rare_run,
    scores_of,
    spot_board,
    whole_diceland,
    whole_match,
    whole_run,
    whole_spot_run,
)
from benchmarks.tools import row
from dicesim import Board, DicelandMatch, Match, Run
from dicesim.batch.result import BatchResult
from dicesim.batch.runs import throws
from dicesim.batch.runs.rows import score_columns
from dicesim.batch.runs.summary import ENDINGS, RunSummary, points_limits
from dicesim.batch.runs.throws import LaunchPlan
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table
from dicesim.core import stats
from dicesim.core.arrays import Rests
from dicesim.core.stats import Change, Estimate, changes
from dicesim.design import goals, measuring
from dicesim.reports.charts import binned_means

TRIALS = 1000  # with these, a coverage of 93% is three standard errors under one of 95%
LEAST_COVERAGE, MOST_FALSE_ALARMS = 0.93, 0.07
# A multiplier, and the share of throws that hit it.
RARE_ZONES = ((10, 0.02), (50, 0.002), (100, 0.001))

# The kinds of estimate that are shares. The others are means.
SHARES = {"zones", "faces", "endings", "shares", "shares of games", "differences of shares"}

# Estimates by their kind, and by their name within it.
Estimates = dict[tuple[str, object], Estimate]


class Coverage(NamedTuple):
    title: str
    size: str
    kinds: dict[str, float]  # the mean coverage of each kind's measures
    worst: float  # of any one measure
    warned: float  # the share of trials
    met: bool


def measure(
    title: str,
    size: object,
    truth: Estimates,
    trial: Callable[[Random], Estimates],
    trials: float,
    has_no_rare_zone: bool = True,
) -> Coverage:
    """It is a miss if a kind is under the bound, or if one measure is under it by more than chance."""
    random, held, warned = np.random.default_rng(1), defaultdict(list), []
    for _ in range(math.ceil(trials)):
        with warnings.catch_warnings(record=True, action="always", category=dicesim.DicesimWarning) as caught:
            found = trial(random)
        warned.append(bool(caught))
        for key, each in found.items():
            if each.low is not None:
                held[key].append(each.low - 1e-9 <= truth[key].value <= each.high + 1e-9)
    met, kinds, lowest = not (has_no_rare_zone and any(warned)), {}, 1.0
    for kind in dict.fromkeys(kind for kind, _ in held):
        shares = [stats.estimate(np.array(each)) for key, each in held.items() if key[0] == kind]
        kinds[kind], worst = (
            np.mean([each.value for each in shares]),
            min(shares, key=lambda each: each.value),
        )
        met &= kinds[kind] >= LEAST_COVERAGE and worst.high >= LEAST_COVERAGE
        lowest = min(lowest, worst.value)
    return Coverage(title, str(size), kinds, lowest, np.mean(warned), met)


def all_pass(sizes: str, cases: Iterable[Coverage]) -> bool:
    """Prints a row for each title, with the lowest coverage at any of its sizes."""
    passed = True
    row("Case", sizes, "Means", "Shares", "Worst measure", "Warned")
    for title, group in itertools.groupby(cases, key=lambda each: each.title):
        _, counts, kinds, worst, warned, met = zip(*group, strict=True)
        means, shares = (
            [value for each in kinds for kind, value in each.items() if (kind in SHARES) == is_share]
            for is_share in (False, True)
        )
        cells = (f"{min(each):.1%}" if each else "" for each in (means, shares, worst))
        passed &= row(title, ", ".join(counts), *cells, f"{max(warned):.0%}", met=all(met))
    return passed


def of_throws(summary: RunSummary, board: int = 0) -> Estimates:
    return {
        ("mean points", board): summary.mean_points,
        **{("zones", (board, zone.label)): zone.share for zone in summary.zones},
        **{("faces", (board, face)): share for face, share in summary.faces.items()},
        **{("endings", (board, name)): getattr(summary, name) for name in ENDINGS},
    }


def of_match(match: Match) -> Estimates:
    summary = match.summary()
    shares = [
        *summary.wins,
        *summary.wins_by_hand.values(),
        summary.ties,
        summary.extra_rounds,
        summary.comebacks,
    ]
    shares += [place.wins for place in summary.places] + [use.played for use in summary.boards]
    points = [*(place.points for place in summary.places), summary.first_less_last]
    found = {("shares of games", number): each for number, each in enumerate(shares)}
    found |= {("points in round 1", number): each for number, each in enumerate(points)}
    found |= {
        ("counts in a game", name): getattr(summary, name) for name in ("rounds", "rerolls", "knock_offs")
    }
    for use in summary.distinct_boards:
        found |= of_throws(use.throws, use.number) if use.throws else {}
    return found


def of_diceland(match: DicelandMatch) -> Estimates:
    summary = match.summary()
    shares = [*summary.win_shares, summary.first_turn_wins, *summary.endings.values()]
    found = {("shares of games", number): each for number, each in enumerate(shares)}
    return found | {("counts in a game", "attacks"): summary.attacks}


def of_changes(compared: Iterable[Change]) -> Estimates:
    found = {}
    for change in compared:
        kind = "shares" if isinstance(change.first, stats.Share) else "means"
        found[f"differences of {kind}", change.measure] = change.difference
        found |= {(kind, (change.measure, side)): getattr(change, side) for side in ("first", "second")}
    return found


def runs(scale: float) -> bool:
    """The summary of `throw`. A case such as *x50 at 0.2%* has a zone with that multiplier, which that share
    of throws hit.
    """
    cases = [(f"Board {board}", whole_run(board), (100, 1000), True) for board in (1, 2, 3)]
    cases += [("Board 1", whole_run(1), (2, 5, 20), True)]
    cases += [("Board 3, novice", whole_run(3, "novice"), (5, 20, 100, 1000), True)]
    cases += [
        (f"x{times} at {rate:.1%}", rare_run(times, rate), (100, 300, 1000, 5000), times <= 10)
        for times, rate in RARE_ZONES
    ]

    def check(title: str, run: Run, count: int, is_ordinary: bool) -> Coverage:
        def trial(random: Random) -> Estimates:
            return of_throws(drawn_run(run, random.integers(THROWS, size=count)).summary())

        return measure(title, count, of_throws(run.summary()), trial, TRIALS * scale, is_ordinary)

    return all_pass(
        "Throws", (check(title, run, count, plain) for title, run, counts, plain in cases for count in counts)
    )


def until(scale: float) -> bool:
    """`throw --until`, which stops once its margin is small enough. It runs as usual, but its throws are
    drawn.
    """

    def check(title: str, run: Run, margin: float, is_ordinary: bool) -> Coverage:
        def trial(random: Random) -> Estimates:
            def chunk(_: LaunchPlan, indices: range) -> Table:
                return scores_of(run, random.integers(THROWS, size=len(indices)))

            with mock.patch.object(throws, "_throw_planned", chunk):
                found = dicesim.throw(run.board, until=margin, workers=1, keep_rows=False, **FIXED, **NUMBA)
            return of_throws(found.summary())

        return measure(title, margin, of_throws(run.summary()), trial, TRIALS * scale, is_ordinary)

    cases = [("Board 3", whole_run(3), 0.7, True)]
    cases += [
        (f"x{times} at {rate:.1%}", rare_run(times, rate), margin, times <= 10)
        for times, rate in RARE_ZONES
        for margin in (1, 0.5)
    ]
    return all_pass("Margins", (check(*case) for case in cases))


def chart_bars(scale: float) -> bool:
    """The bars of the chart of mean points against speed. The other charts draw the intervals of the
    summaries.
    """
    run = dicesim.throw(3, THROWS, aim=(0, 0.25), speed=(1.5, 3), **NUMBA)
    speeds, points = np.round(run.columns["speed_m_s"] * 4) / 4, run.columns["points"]

    def bars(rows: np.ndarray) -> Estimates:
        means = binned_means(speeds[rows], points[rows], points_limits(run.board))
        return {("mean points at a speed", speed): each for speed, each in means}

    def check(count: int) -> Coverage:
        title, truth = "Board 3, at 7 speeds", bars(np.arange(THROWS))
        return measure(
            title, count, truth, lambda random: bars(random.integers(THROWS, size=count)), TRIALS * scale
        )

    return all_pass("Throws", [check(100), check(1000)])


def match_cases() -> Iterator[tuple[str, Match, tuple[int, ...], bool]]:
    yield "Three experts on board 2", whole_match("expert,expert,expert", (2,)), (2, 5, 20, 100), True
    yield "The default match", whole_match("steady,steady,steady", (1, 2, 3)), (2, 5, 20, 100), True
    rare = whole_match("steady,steady", (spot_board(100, 10),))
    yield f"Two players, x100 at {np.mean(rare.columns['zone'] == 'spot'):.2%}", rare, (5, 20), False


def matches(scale: float) -> bool:
    """The summary of `match`, between blind bots."""

    def check(title: str, match: Match, count: int, is_ordinary: bool) -> Coverage:
        def trial(random: Random) -> Estimates:
            return of_match(drawn_match(match, draw_games(random, count)))

        return measure(title, count, of_match(match), trial, TRIALS * scale, is_ordinary)

    return all_pass(
        "Games",
        (check(title, match, n, plain) for title, match, counts, plain in match_cases() for n in counts),
    )


def fairness(scale: float) -> bool:
    """False alarms from a match's test of fairness, for three experts on Terraces. Each game's faces are
    renumbered at random, so the die is fair and a game's dice stay related.

    Bound: p is under 0.05 in at most 7% of matches.
    """
    match, random, passed = whole_match("expert,expert,expert", (2,)), np.random.default_rng(1), True
    row("Games", "Matches with p < 0.05")
    for count in (3, 20):
        alarms = []
        for _ in range(math.ceil(TRIALS * scale)):
            table = drawn_match(match, draw_games(random, count)).columns
            shifted = (table["face"] + random.integers(12, size=count)[table["game"]]) % 12 + 1
            table["face"] = np.where(table["face"] > 0, shifted, 0)
            p = Match.of(table, match.settings).summary().distinct_boards[0].throws.fairness_p
            alarms += [] if p is None else [p < 0.05]
        found = stats.estimate(np.array(alarms))
        passed &= row(count, found.formatted(".1%"), met=found.value <= MOST_FALSE_ALARMS)
    return passed


def diceland(scale: float) -> bool:
    """The summary of `diceland match`, between even and uneven players."""

    def check(players: str, count: int) -> Coverage:
        def trial(random: Random) -> Estimates:
            return of_diceland(drawn_match(whole_diceland(players), draw_games(random, count)))

        title = players.replace(",", " against ")
        return measure(title, count, of_diceland(whole_diceland(players)), trial, TRIALS * scale)

    return all_pass(
        "Games", (check(players, n) for players in ("greedy,greedy", "greedy,random") for n in (3, 20, 100))
    )


def comparisons(scale: float) -> bool:
    """The differences between two runs or matches, and the figures of each side.

    A word, such as a way to end, has no row unless it comes up. It then counts with the intervals of a share
    of no games, as a zone that was never hit does. Otherwise only the batches that overstate a rare word
    would be counted.
    """

    def check(title: str, pair: tuple[BatchResult, BatchResult], count: int, paired: bool) -> Coverage:
        def trial(random: Random) -> Estimates:
            if isinstance(pair[0], Run):
                drawn, picks = drawn_run, random.integers(THROWS, size=(2, count))
            else:
                drawn, picks = drawn_match, [draw_games(random, count) for _ in pair]
            other = 0 if paired else 1
            found = dicesim.compare(
                drawn(pair[0], picks[0], seed=0), drawn(pair[1], picks[other], seed=other)
            )
            assert found.paired == paired
            return unseen | of_changes(found.changes)

        whole = dicesim.compare(*pair).changes
        never = {each.measure: np.zeros(count, bool) for each in whole if ": " in each.measure}
        truth, unseen = of_changes(whole), of_changes(changes(never, never, paired))
        title = f"{title}, {'paired' if paired else 'not paired'}"
        return measure(title, count, truth, trial, TRIALS * scale, has_no_rare_zone="x100" not in title)

    wider = dicesim.score(
        dicesim.load_board(1, {"ring": dicesim.load_board(1).ranges["ring"].value + 1}), whole_run(1)
    )
    games = tuple(match for _, match, *_ in match_cases())
    cases = [
        ("Throws, a ring 1 mm wider", (whole_run(1), wider), (20, 100, 1000)),
        ("Throws, boards 2 and 3", (whole_run(2), whole_run(3)), (20, 1000)),
        ("Throws, a spot of x1 and x100", (rare_run(1, 0.001), rare_run(100, 0.001)), (1000, 5000)),
        ("Games, experts and steady players", games[:2], (5, 20)),
        ("Diceland games", (whole_diceland("greedy,greedy"), whole_diceland("greedy,random")), (5, 100)),
    ]
    found = (
        check(title, pair, n, paired)
        for title, pair, counts in cases
        for paired in (True, False)
        for n in counts
    )
    return all_pass("Throws or games", found)


def sweeps(scale: float) -> bool:
    """The measures of one value of `tune --sweep`, which are also those of a candidate in a search."""

    def check(title: str, board: Board, hands: dict[str, Run], count: int) -> Coverage:
        def measured(rows: np.ndarray) -> Estimates:
            tables = {hand: scores_of(run, rows) for hand, run in hands.items()}
            found = goals.throw_samples(board, tables).estimates()
            return {("shares" if goals.is_share(name) else name, name): each for name, each in found.items()}

        title, truth = f"A sweep of {title}", measured(np.arange(THROWS))
        return measure(
            title, count, truth, lambda random: measured(random.integers(THROWS, size=count)), TRIALS * scale
        )

    keep, rare = whole_run(3).board, rare_run(100, 0.001)
    with_gap = replace(keep, goals=keep.goals.model_copy(update={"skill_gap": (5, 10)}))
    cases = [
        ("board 3", with_gap, {hand: whole_run(3, hand) for hand in ("steady", "expert", "novice")}),
        ("x100 at 0.1%", rare.board, {"steady": rare}),
    ]
    return all_pass("Throws", (check(*case, count) for case in cases for count in (100, 2000)))


def tuning(scale: float) -> bool:
    """The final check of `tune`, with drawn throws. Its goal is out of reach, so the luckiest candidate wins.
    Each draw is a whole search, so there are only 250.
    """
    run = whole_spot_run()
    rests = columns.rests_in(run.columns, run.board)
    board = spot_board(10, 20, "[goals]\naim = [0, 150]\nspeed = 1.55\nmean_points = 100\n")

    def drawn(chunk: tuple[LaunchPlan, range]) -> Rests:
        plan, indices = chunk
        random = np.random.default_rng([plan.options.seed, indices.start])
        return rests.take(random.integers(THROWS, size=len(indices)))

    @cache
    def truth(tuned: Board) -> Estimates:
        before, after = (
            goals.throw_samples(each, {"steady": score_columns(each, rests)}).measures
            for each in (board, tuned)
        )
        return of_changes(changes(before, after, paired=True))

    def trial(random: Random) -> Estimates:
        """Each winner has a truth of its own, so its estimates are given less that truth."""
        budget = {
            "candidates": 9,
            "throws": 100,
            "games": 0,
            "workers": 1,
            "seed": int(random.integers(2**31)),
        }
        with tempfile.TemporaryDirectory() as folder, mock.patch.object(measuring, "_throw", drawn):
            found = dicesim.tune(board, Path(folder) / "tuned.toml", **budget)
        true = truth(found.board)
        return {
            key: Estimate(*(end - true[key].value for end in (each.value, each.low, each.high)))
            for key, each in of_changes(found.changes).items()
        }

    zeros = dict.fromkeys(truth(board), Estimate(0, None, None))
    return all_pass("Throws", [measure("The luckiest of 9", 100, zeros, trial, TRIALS * scale / 4)])


CHECKS = [runs, until, chart_bars, matches, fairness, diceland, comparisons, sweeps, tuning]
