"""The search for the aim with which a hand does best, by trial throws on the compiled engine.

Single throws of every sort find where anything scores. Then rounds of trials, each of many throws at one
aim, close in on the best, guided by a model of them all. Last, the model's highest peaks are raced,
and the winner is polished and raced against its old self. A toss or a drop is then moved to suit a handful
too, if that costs a single die nothing.

A throw's *prize* is what the zone that it ends on is worth. A hard throw for a large prize scores little
until it is just right, so each way, which is a prize and a kind of throw, keeps a share of the throws until
its best aim has had time to show.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from dicesim.core.arrays import Bools, Floats, Ints, Rests, Status
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, generator
from dicesim.core.units import MM
from dicesim.core.workers import thread_count
from dicesim.model import Board
from dicesim.model.dice.shapes import has_alike_faces
from dicesim.physics import Physics
from dicesim.scoring.scores import has_one_ranking, points_for, score_rests
from dicesim.throwing.aim_space import AXES, BEARING, LOG_SPEED, MIRROR, PUSH, START_X, AimSpace
from dicesim.throwing.hands import Aim, AimConstraints, Hand
from dicesim.throwing.launches import Aims, launch_each

# --- What noisy trials say about the aims between and around them: a Gaussian process.

# The mean score is taken to be a broad trend and finer detail. Each has a width, in those of the space, and
# a size, as a share of a good aim's score.
_SCALES = ((2.2, 0.5), (1.0, 0.1))
# Each style also has a level of its own. Without one, scores would seem to fall toward the edges.
_LEVEL = 1.0
# A fit tries each width this many times wider or narrower, on at most so many trials.
_FIT_STEP, _FIT_TRIALS = 1.5, 400


class AimModel:
    """Trials are added a round at a time. Each is a point (6,), and the mean value of some throws there."""

    def __init__(self, widths: Floats, is_symmetric: bool) -> None:
        self._widths, self._is_symmetric = widths, is_symmetric
        self.points, self._values = np.empty((0, len(widths))), np.empty(0)
        self._noises = np.empty(0)
        self.means, self.errors, self._weights = np.empty(0), np.empty(0), np.empty(0)

    def add(self, points: Floats, values: Floats, refit: bool = False) -> None:
        """`values` (trials, throws). Then `means` and `errors` are what is known at each of `points`."""
        self.points = np.vstack([self.points, points])
        self._values = np.append(self._values, values.mean(axis=1))
        noise = values.var(axis=1, ddof=1).mean() / values.shape[1]
        self._noises = np.append(self._noises, np.full(len(points), noise))

        # Where losses outweigh gains, they give the size of what the model must follow.
        bad, good = np.quantile(self._values, (0.2, 0.8)).tolist()
        good = max(good, -bad, float(self._values.mean()), 1e-6)
        noises = self._noises / good**2 + 1e-4
        if refit:
            self._fit(*(each[-_FIT_TRIALS:] for each in (self.points, self._values / good, noises)))
        inverse = np.linalg.inv(self._covariance(self.points, self.points, self._widths) + np.diag(noises))
        self._weights = inverse @ self._values
        self.means = self._values - noises * self._weights
        self.errors = good * np.sqrt(np.maximum(noises - noises**2 * inverse.diagonal(), 0))

    def mean_at(self, points: Floats) -> Floats:
        return self._covariance(points, self.points, self._widths) @ self._weights

    def distances(self, points: Floats) -> Floats:
        """(n, trials), in widths, to the nearer of a trial and its mirror image."""
        nearest = np.sqrt(self._squared_distances(points, self.points, self._widths).min(axis=0).clip(min=0))
        return np.where(points[:, :1] == self.points[:, 0], nearest, np.inf)

    def _fit(self, points: Floats, values: Floats, noises: Floats) -> None:
        """Step each width toward that with which these trials are likeliest."""

        def surprise(widths: Floats) -> float:
            root = np.linalg.cholesky(self._covariance(points, points, widths) + np.diag(noises))
            misses = linalg.solve_triangular(root, values, lower=True)
            return float(misses @ misses / 2 + np.log(root.diagonal()).sum())

        least = surprise(self._widths)
        for axis in np.eye(len(self._widths))[1:]:
            for widths in (self._widths * _FIT_STEP**axis, self._widths / _FIT_STEP**axis):
                if (found := surprise(widths)) < least - 1:
                    least, self._widths = found, widths
                    break

    def _covariance(self, points: Floats, others: Floats, widths: Floats) -> Floats:
        """(points, others)."""
        apart = self._squared_distances(points, others, widths)
        total = sum(size**2 * np.exp(apart * (-0.5 / width**2)).mean(axis=0) for width, size in _SCALES)
        same_style: Floats = (total + _LEVEL**2) * (points[:, :1] == others[:, 0])
        return same_style

    def _squared_distances(self, points: Floats, others: Floats, widths: Floats) -> Floats:
        """(sides, points, others), whatever their styles."""
        sides = np.array([points, points * MIRROR] if self._is_symmetric else [points])
        scaled, trials = sides[..., 1:] / widths[1:], others[:, 1:] / widths[1:]
        lengths = np.sum(scaled**2, axis=2)[..., None] + np.sum(trials**2, axis=1)
        apart: Floats = lengths - 2 * scaled @ trials.T
        return apart


# --- The search.


class Effort(NamedTuple):
    """Counts, never times, bound the search, so that every machine finds the same aim."""

    single_throws: int  # in each round of them
    rounds: int
    trials: int  # in a round
    throws: int  # in a trial, if one throw's value strays by as much as its mean
    single_rounds: int = 2
    finalists: int = 1
    last_rounds: int = 0  # around the winner of their race


FULL = Effort(1800, 12, 44, 52, single_rounds=5, finalists=4, last_rounds=4)
QUICK = Effort(600, 3, 36, 10)
ADAPTING = Effort(0, 4, 40, 60)

# A trial strays this many widths from the aim that it follows up, from the first round to the last. Trials
# on the slopes of a peak tell more of where it is than those on its top.
_STRAY = (0.9, 0.5)
# Likewise in adapting an aim, where the first round must reach the speed that another surface needs.
_ADAPTING_STRAY = (1.3, 0.7)
_ADAPTED = AXES[LOG_SPEED] | AXES[PUSH]
# An aim is followed up by what it may be worth, this many standard errors above its mean...
_OPTIMISM = 1.5
# ...and one that is this share short of the best, from the first round to the last, a third as often.
_PATIENCE = (0.06, 0.012)
# Likewise for a way, by its best aim.
_PATIENCE_WITH_A_WAY = (0.8, 0.01)
# Trials grow with the noise of their values, less than in proportion, within these multiples of the usual.
_THROWS_RANGE = (1.0, 3.5)
# Finalists are this many widths apart, and within this share of the best.
_APART, _IN_REACH = 2.0, 0.1
# The most that go on from each heat of their race. None does that trails by this many standard errors.
_GOING_ON, _BEATEN = (5, 4, 3, 2, 2, 1), 1.5
# A start that is this far to the side of another makes a throw of its own.
_ASIDE = 20 * MM
# On a symmetric board, an aim down the middle is preferred if it has this share of the best's value.
_AS_GOOD = 0.99
# The dice in the handful that a toss or a drop should also suit.
_HANDFUL = 8
# A die has reached a target if its centre stops within this and its radius of it.
REACH = 40 * MM


def search_aim(
    board: Board,
    hand: Hand,
    constraints: AimConstraints,
    effort: Effort = FULL,
    progress: Progress = silent,
    seed: int = 0,
) -> Aim | None:
    """None if no throw scored, or stopped near the target."""
    task, steps = f"Finding the aim for {board.name}", effort.single_rounds + effort.rounds + 1
    progress(task, step := 0, steps)
    search = _Search(board, hand, constraints, seed, lambda: progress(task, max(step - 1, 0), steps))
    points = search.space.sample(effort.single_throws, search.random)
    for step in range(1, effort.single_rounds + 1):
        if step < effort.single_rounds:
            fresh = search.space.sample(effort.single_throws // 3, search.random)
            points = np.vstack([search.scout(points, effort.single_throws - len(fresh)), fresh])
        else:
            points = search.scout(points, 2 * effort.trials)

    model, throws = AimModel(search.space.widths, search.space.is_symmetric), effort.throws
    prizes = np.empty(0)
    for step, share in enumerate(np.linspace(0, 1, effort.rounds), start=effort.single_rounds + 1):
        values, won, _ = search.throw_at(points, throws)
        model.add(points, values, refit=step % 2 == 0)
        prizes = np.append(prizes, _chief_prizes(won))
        hopes = model.means + _OPTIMISM * model.errors
        odds = _odds_of_trials(hopes, prizes, search.ways(model.points, prizes), share)
        points = search.near(model.points, odds, effort.trials, float(np.interp(share, (0, 1), _STRAY)))
        noisiness = values.var(axis=1).mean() / max(model.means.max(), 1e-9) ** 2
        throws = round(effort.throws * np.clip(noisiness**0.7, *_THROWS_RANGE))
    best = search.race(search.finalists(model, effort.finalists), effort.trials * throws)
    if effort.last_rounds:
        # The model can be wrong about a flat top, so what it finds must beat the winner.
        polished = search.polished(model, best, effort._replace(throws=throws))
        best = search.race(np.array([polished, best]), effort.trials * throws)
        if search.space.aim(best).style in ("toss", "drop") and not constraints.target:
            best = search.for_handfuls_too(best, effort._replace(rounds=effort.last_rounds))
    progress(task, steps, steps)
    return search.space.aim(best) if search.has_succeeded else None


def adapt_aim(
    board: Board,
    hand: Hand,
    constraints: AimConstraints,
    known: Aim,
    effort: Effort,
    pulse: Callable[[], None] = lambda: None,
) -> Aim:
    """The best speed and push along the line of a `known` aim, which suits a board that is much the same.

    A new search could end at quite another throw that scores as well, and so hide what the change did.
    """
    if known.style == "drop":  # it has neither
        return known
    search = _Search(board, hand, constraints, 0, pulse)
    (space := search.space).pivot_on(np.array([known.target]), np.ones(1))
    return space.aim(search.adapted(space.point(known), _ADAPTED, effort))


class _Trials(NamedTuple):
    values: Floats  # (points, throws)
    prizes: Floats  # likewise
    stops: Floats  # (points * throws, 2)


class _Search:
    """One hand's throws at one board, with fresh random numbers for each batch.

    It calls `pulse` many times a second, which may stop it by raising.
    """

    def __init__(
        self, board: Board, hand: Hand, constraints: AimConstraints, seed: int, pulse: Callable[[], None]
    ) -> None:
        self._pulse = pulse
        self._board, self._hand, self._constraints, self._seed = board, hand, constraints, seed
        self.space, self.random = AimSpace(board, hand, constraints), generator(seed, Stream.AIM_SEARCH, 0)
        self._world = Physics.of(accuracy="fast").new_world(board)
        self._thrown, self.has_succeeded = 0, False
        self._handful = 1  # each throw is of one die from so many, and the others are left out

    def throw_at(self, points: Floats, throws: int, same_errors: bool = False) -> _Trials:
        """With `same_errors`, the hand errs alike at each point, so that less luck comes between them."""
        aims = self.space.aims(np.repeat(points, throws, axis=0))
        indices = self._thrown + np.arange(len(aims)) % (throws if same_errors else len(aims))
        # The compiled engine lets other threads run, and threads start in no time.
        threads = thread_count()
        with ThreadPoolExecutor(threads) as pool:
            chunks, thrown = np.array_split(np.arange(len(aims)), 4 * threads), []
            for each in pool.map(partial(self._throw, aims, indices), chunks):
                thrown.append(each)
                self._pulse()
        rests = Rests.join(thrown)
        self._thrown += len(aims)
        if self._constraints.target:
            miss = np.linalg.norm(rests.position[:, :2] - self._constraints.target, axis=1)
            is_near = (miss <= REACH + self._board.die.radius) & (rests.status != Status.OFF_TABLE)
            values, prizes = 1 / (1 + (miss / (100 * MM)) ** 2), np.ones(len(miss))
            self.has_succeeded |= bool(is_near.any())
        else:
            values, prizes = _values_and_prizes(self._board, rests)
            self.has_succeeded |= bool(values.max() > 0)
        return _Trials(values.reshape(-1, throws), prizes.reshape(-1, throws), rests.position[:, :2])

    def _throw(self, aims: Aims, indices: Ints, rows: Ints) -> Rests:
        own, count = indices[rows], self._handful
        launches = launch_each(self._board, aims.take(rows), self._hand, self._seed, own.tolist(), count)
        return self._world.throw_each(launches.take(count * np.arange(len(own)) + own % count))

    def scout(self, points: Floats, count: int) -> Floats:
        """Throw once at each of `points`, and give `count` new ones around those that gained."""
        values, prizes, stops = self.throw_at(points, 1)
        if not (gains := values[:, 0].clip(min=0) ** 2).any():
            return self.space.sample(count, self.random)
        if not self._constraints.target:
            self.space.pivot_on(stops, gains)
        # Half go by how much each gained, and half are shared evenly among the ways.
        ways = self.ways(points, prizes[:, 0])
        evenly = gains / np.bincount(ways, gains).clip(min=1e-300)[ways]
        return self.near(points, gains / gains.sum() + evenly / evenly.sum(), count, 0.5)

    def ways(self, points: Floats, prizes: Floats) -> Ints:
        """A number for each, which is the same if the prize and the kind of throw are."""
        pairs = np.column_stack([prizes, self.space.kinds(points)])
        return np.unique(pairs, axis=0, return_inverse=True)[1].ravel()

    def near(self, points: Floats, odds: Floats, count: int, stray: float | Floats) -> Floats:
        """New points, each about `stray` widths from one that is drawn by its odds."""
        chosen = points[self.random.choice(len(points), count, p=odds / odds.sum())]
        steps = self.random.normal(0, stray, chosen.shape) * self.space.widths
        return self.space.clipped(chosen + steps)

    def try_around(self, model: AimModel, peak: Floats, stray: Floats, effort: Effort) -> None:
        """Add a round of trials to the model."""
        points = self.near(peak[None], np.ones(1), effort.trials, stray)
        model.add(points, self.throw_at(points, effort.throws).values)

    def peak(self, model: AimModel, start: Floats, is_free: Bools | bool = True) -> Floats:
        """The model's (6,), climbed to from a point."""
        peak = start
        for stray in (0.3, 0.2, 0.1, 0.05):
            around = np.vstack([peak, self.near(peak[None], np.ones(1), 100, np.where(is_free, stray, 0.0))])
            peak = around[model.mean_at(around).argmax()]
        return peak

    def straightened(self, model: AimModel, peak: Floats) -> Floats:
        middle: Floats = peak * (MIRROR > 0) if self.space.is_symmetric else peak
        straight, slanted = model.mean_at(np.array([middle, peak]))
        return middle if straight >= min(_AS_GOOD * slanted, slanted / _AS_GOOD) else peak

    def finalists(self, model: AimModel, count: int) -> Floats:
        """(n, 6): up to `count` unlike peaks that are most surely good, and the best from other starts."""
        sure, peaks = model.means - model.errors, list[Floats]()
        is_left = sure >= sure.max() - _IN_REACH * abs(sure.max())
        while is_left.any() and len(peaks) < count:
            trial = np.where(is_left, sure, -np.inf).argmax()
            peaks.append(self.straightened(model, self.peak(model, model.points[trial])))
            is_left &= model.distances(np.array([model.points[trial], peaks[-1]])).min(axis=0) > _APART
        others = [other for peak in peaks if count > 1 for other in self.from_other_starts(model, peak)]
        others.sort(key=lambda other: -model.mean_at(other[None])[0])
        return np.array(peaks + others[: count - 1])

    def from_other_starts(self, model: AimModel, peak: Floats) -> list[Floats]:
        """The same throw from the middle and from each side. The model is too smooth to tell."""
        near_side = np.copysign(np.inf, peak[START_X])
        starts = [[0], [near_side]] if self.space.is_symmetric else [[0], [near_side], [-near_side]]
        moved = self.space.clipped(np.where(AXES[START_X], starts, peak))
        return [self.peak(model, each, ~AXES[START_X]) for each in moved if abs(each - peak).max() > _ASIDE]

    def race(self, points: Floats, throws: int) -> Floats:
        """The best of `points`, by heats of `throws` apiece."""
        values = np.empty((len(points), 0))
        for runners in _GOING_ON:
            if len(points) == 1:
                break
            values = np.hstack([values, self.throw_at(points, throws, same_errors=True).values])
            behind = values[values.mean(axis=1).argmax()] - values
            gaps, errors = behind.mean(axis=1), behind.std(axis=1) / np.sqrt(values.shape[1])
            going_on = [each for each in np.argsort(gaps) if gaps[each] <= _BEATEN * errors[each]][:runners]
            points, values = points[going_on], values[going_on]
        winner: Floats = points[0]
        return winner

    def adapted(self, peak: Floats, is_free: Bools, effort: Effort) -> Floats:
        """The best near a point that was best in other conditions."""
        model = AimModel(self.space.widths, is_symmetric=False)
        for stray in np.geomspace(*_ADAPTING_STRAY, effort.rounds):
            self.try_around(model, peak, stray * is_free, effort)
            peak = self.peak(model, model.points[(model.means - model.errors).argmax()], is_free)
        return peak

    def for_handfuls_too(self, best: Floats, effort: Effort) -> Floats:
        """Many aims may put one die in a bowl every time, and only those in their midst a whole handful."""
        self._handful = _HANDFUL
        roomy = self.adapted(best, _ADAPTED | AXES[BEARING], effort)
        self._handful = 1
        new, old = self.throw_at(
            np.array([roomy, best]), effort.trials * effort.throws, same_errors=True
        ).values
        loss = np.mean(old - new) + _BEATEN * np.std(old - new) / np.sqrt(len(old))
        return roomy if loss <= (1 - _AS_GOOD) * abs(old.mean()) else best

    def polished(self, model: AimModel, peak: Floats, effort: Effort) -> Floats:
        """After more trials around it. The race has chosen its start, and whether it is down the middle."""
        is_straight = self.space.is_symmetric and (peak * MIRROR == peak).all()
        is_free = _ADAPTED if is_straight else _ADAPTED | AXES[BEARING]
        peaks = [peak]
        for _ in range(effort.last_rounds):
            self.try_around(model, peak, np.where(is_free, _STRAY[-1], 0.0), effort)
            peaks.append(peak := self.peak(model, peak, is_free))
        # On a flat top each of them wanders with its round's luck.
        middle: Floats = np.where(is_free, np.mean(peaks, axis=0), peak)
        return middle


def _chief_prizes(prizes: Floats) -> Floats:
    """Of each trial's (trials, throws), the one that made it the most points."""
    sizes = np.unique(prizes)
    chief: Floats = sizes[np.argmax([size * (prizes == size).sum(axis=1) for size in sizes], axis=0)]
    return chief


def _odds_of_trials(hopes: Floats, prizes: Floats, ways: Ints, share: float) -> Floats:
    """Of following up each, when `share` of the rounds are over. `hopes` are what they may be worth."""
    odds, scale = np.zeros(len(hopes)), max(abs(hopes.max()), 1e-9)
    first, last = _PATIENCE_WITH_A_WAY
    for is_own in ways == np.unique(ways)[:, None]:
        own, prize = hopes[is_own], prizes[is_own][0]
        within = np.exp((own - own.max()) / scale / np.interp(share, (0, 1), _PATIENCE))
        # One that is less than another aim already makes has nothing left to show.
        patience = first * (last / first) ** share if prize > hopes.max() else last
        odds[is_own] = within / within.sum() * np.exp((own.max() - hopes.max()) / scale / patience)
    return odds


def _values_and_prizes(board: Board, rests: Rests) -> tuple[Floats, Floats]:
    """Of each throw (n,), in units of the mean size of a face's value."""
    scores, faces = score_rests(board, rests), np.array(board.die.values)
    unit = np.abs(faces).mean() or 1
    prizes = points_for(faces.mean(), scores.multiplier, rests.foul & board.fouls, scores.bonus) / unit
    # The face is luck, so the prize says as much with less noise, if faces are alike and decide no zone.
    return prizes if has_alike_faces(board.die) and has_one_ranking(board) else scores.points / unit, prizes
