"""The search for the aim with which a hand does best, by trial throws on the compiled engine.

Single throws of every kind find where anything scores. Then rounds of trials, each of many throws at one
aim, close in on the best, guided by a model of them all.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Bools, Floats, Ints, Rests
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, generator
from dicesim.core.units import MM
from dicesim.execution.local import thread_count
from dicesim.physics import Physics
from dicesim.scoring.even_dice import has_alike_faces
from dicesim.scoring.points import points_for
from dicesim.scoring.scores import has_one_ranking, score_rests
from dicesim.throwing.aim_model import AimModel
from dicesim.throwing.aim_space import BEARING, LOG_SPEED, MIRROR, PUSH, START_X, AimSpace
from dicesim.throwing.hands import Aim, AimConstraints, Hand
from dicesim.throwing.launches import Aims, launch_each


class Effort(NamedTuple):
    """Counts, never times, bound the search, so that every machine finds the same aim."""

    single_throws: int  # in each of two rounds
    rounds: int
    trials: int  # in a round
    throws: int  # in a trial, if one throw's value strays by as much as its mean


FULL = Effort(2000, 10, 50, 40)
QUICK = Effort(600, 3, 36, 10)
ADAPTING = Effort(0, 4, 40, 60)

# A trial strays this many widths from the aim that it follows up, from the first round to the last. Trials
# on the slopes of a peak tell more of where it is than those on its top.
_STRAY = (0.9, 0.65)
# Likewise in adapting an aim, where the first round must reach the speed that another surface needs.
_ADAPTING_STRAY = (1.3, 0.7)
_ADAPTED = np.isin(np.arange(6), [LOG_SPEED, PUSH])
# An aim is followed up by what it may be worth, this many standard errors above its mean...
_OPTIMISM = 1.5
# ...and one that is this share short of the best, from the first round to the last, a third as often.
_PATIENCE = (0.08, 0.02)
# Trials grow with the noise of their values, less than in proportion, within these multiples of the usual.
_THROWS_RANGE = (1.0, 3.5)
# On a symmetric board, an aim down the middle is preferred if it has this share of the best's value.
_AS_GOOD = 0.97
# Single throws within about this many widths of each other tell of the same aim.
_NEIGHBOURHOOD = 1.5
_SIDEWAYS = [BEARING, START_X]


def search_aim(
    board: Board,
    hand: Hand,
    constraints: AimConstraints,
    effort: Effort = FULL,
    progress: Progress = silent,
    seed: int = 0,
) -> Aim:
    task, steps = f"Finding the aim for {board.name}", effort.rounds + 2
    progress(task, 0, steps)
    search = _Search(board, hand, constraints, seed)
    points = search.space.sample(effort.single_throws, search.random)
    for step, count in enumerate((effort.single_throws, 2 * effort.trials), start=1):
        values = search.throw_at(points, 1)[:, 0]
        if (values > 0).any():
            points = search.near(points, search.promise(points, values), count, 0.5)
        else:
            points = search.space.sample(count, search.random)
        progress(task, step, steps)

    model, throws = AimModel(search.space.widths, search.space.is_symmetric), effort.throws
    for step, share in enumerate(np.linspace(0, 1, effort.rounds), start=3):
        values = search.throw_at(points, throws)
        model.add(points, values)
        upper_bounds = model.means + _OPTIMISM * model.errors
        patience = np.interp(share, (0, 1), _PATIENCE) * max(abs(upper_bounds.max()), 1e-9)
        odds = np.exp((upper_bounds - upper_bounds.max()) / patience)
        points = search.near(model.points, odds, effort.trials, float(np.interp(share, (0, 1), _STRAY)))
        if share > 0.3 and not search.best(model)[_SIDEWAYS].any():
            points[:, _SIDEWAYS] = 0  # nothing more is to be learnt off the middle
        noisiness = values.var(axis=1).mean() / max(model.means.max(), 1e-9) ** 2
        throws = round(effort.throws * np.clip(noisiness**0.7, *_THROWS_RANGE))
        progress(task, step, steps)
    return search.space.aim(search.best(model))


def adapt_aim(
    board: Board,
    hand: Hand,
    constraints: AimConstraints,
    known: Aim,
    effort: Effort = ADAPTING,
    seed: int = 0,
) -> Aim:
    """The best speed and push along the line of a `known` aim, which suits a board that is much the same.

    A new search could end at quite another throw that scores as well, and so hide what the change did.
    """
    search = _Search(board, hand, constraints, seed)
    space, peak = search.space, search.space.point(known)
    model = AimModel(space.widths, is_symmetric=False)
    for stray in np.geomspace(*_ADAPTING_STRAY, effort.rounds):
        points = search.near(peak[None], np.ones(1), effort.trials, stray * _ADAPTED)
        model.add(points, search.throw_at(points, effort.throws))
        peak = search.peak(model, _ADAPTED)
    return space.aim(peak)


class _Search:
    """One hand's throws at one board, each with random numbers of its own."""

    def __init__(self, board: Board, hand: Hand, constraints: AimConstraints, seed: int) -> None:
        self._board, self._hand, self._constraints, self._seed, self._thrown = (
            board,
            hand,
            constraints,
            seed,
            0,
        )
        self.space, self.random = AimSpace(board, hand, constraints), generator(seed, Stream.AIM_SEARCH, 0)
        self._world = Physics.of(accuracy="fast").new_world(board)

    def throw_at(self, points: Floats, throws: int) -> Floats:
        """The value (points, throws) of each throw."""
        aims = self.space.aims(np.repeat(points, throws, axis=0))
        # The compiled engine lets other threads run, and threads start in no time.
        threads = thread_count()
        with ThreadPoolExecutor(threads) as pool:
            chunks = np.array_split(np.arange(len(aims)), 4 * threads)
            rests = Rests.join(list(pool.map(partial(self._throw, aims), chunks)))
        self._thrown += len(aims)
        if self._constraints.target:
            miss = np.linalg.norm(rests.position[:, :2] - self._constraints.target, axis=1)
            values = 1 / (1 + (miss / (100 * MM)) ** 2)
        else:
            values = _expected_points(self._board, rests)
        return np.reshape(values, (-1, throws)).astype(np.float64)

    def _throw(self, aims: Aims, rows: Ints) -> Rests:
        indices = (self._thrown + rows).tolist()
        launches = launch_each(self._board, aims.take(rows), self._hand, self._seed, indices)
        return self._world.throw_each(launches)

    def promise(self, points: Floats, values: Floats) -> Floats:
        """The odds (n,) of following up each single throw, of which some gained."""
        gains: Floats = values.clip(min=0) ** 2
        if values.min() >= 0:
            return gains
        # A great gain may be luck among losses, so half of the odds go by what the throws around each made.
        scaled = points[:, 1:] / self.space.widths[1:]
        lengths = np.sum(scaled**2, axis=1)
        apart = lengths[:, None] + lengths - 2 * scaled @ scaled.T
        weights = np.exp(-apart / (2 * _NEIGHBOURHOOD**2)) * (points[:, :1] == points[:, 0])
        around = (values > 0) * (weights @ values / weights.sum(axis=1)).clip(min=0)
        return np.asarray(gains / gains.sum() + around / (around.sum() or 1))

    def near(self, points: Floats, odds: Floats, count: int, stray: float | Floats) -> Floats:
        """New points, each about `stray` widths from one that is drawn by its odds."""
        chosen = points[self.random.choice(len(points), count, p=odds / odds.sum())]
        steps = self.random.normal(0, stray, chosen.shape) * self.space.widths
        return self.space.clipped(chosen + steps)

    def peak(self, model: AimModel, is_free: Bools | bool = True) -> Floats:
        """The model's (6,), climbed to from the trial that is most surely good."""
        peak: Floats = model.points[(model.means - model.errors).argmax()]
        for stray in (0.3, 0.2, 0.1, 0.05):
            around = np.vstack([peak, self.near(peak[None], np.ones(1), 100, np.where(is_free, stray, 0.0))])
            peak = around[model.mean_at(around).argmax()]
        return peak

    def best(self, model: AimModel) -> Floats:
        peak = self.peak(model)
        if not self.space.is_symmetric:
            return peak
        middle: Floats = peak * (MIRROR > 0)
        straight, slanted = model.mean_at(np.array([middle, peak]))
        return middle if straight >= min(_AS_GOOD * slanted, slanted / _AS_GOOD) else peak


def _expected_points(board: Board, rests: Rests) -> Floats:
    """Of each throw (n,), in units of the mean size of a face's value."""
    scores, faces = score_rests(board, rests), np.array(board.die.values)
    # The face is luck, so the mean says as much with less noise, if faces are alike and decide no zone.
    value = faces.mean() if has_alike_faces(board.die) and has_one_ranking(board) else scores.value
    points = points_for(value, scores.multiplier, rests.foul, scores.bonus)
    return np.asarray(points / (np.abs(faces).mean() or 1))
