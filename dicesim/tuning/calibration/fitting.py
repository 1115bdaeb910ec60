"""Finding every guess that could have given the real stops, by the method of synthetic likelihood.

Guesses are points in the unit cube. Rounds of trials close in on those whose summaries are near the real
one. A regression then gives the mean summary of any guess, and its errors give their scatter.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dicesim.core.arrays import Floats

# From guesses (n, unknowns) to those that were tried, which may be rounded, and their summaries.
Trials = Callable[[Floats], tuple[Floats, Floats]]

# The first rounds follow up the trials that came nearest. The others follow the regression.
_ROUGH_ROUNDS, _REGRESSION_ROUNDS = 2, 4
ROUNDS = _ROUGH_ROUNDS + _REGRESSION_ROUNDS
_FOLLOWED_UP = 0.12
# Trials spread as if the stops were this many times fewer, so that they surround the answer.
_WIDENING = 2.5
_ROUNDS_LEARNT_FROM = 3
_BUMPS = 120
_HINT_SPREAD = 0.25
_PENALTIES = np.geomspace(1e-3, 1e3, 13)
_WALKERS, _STEPS = 600, 200


class Fit(NamedTuple):
    guesses: Floats  # (n, unknowns), each as likely as any other
    misfit: float  # the least chi-square of any guess
    errors: Floats  # of that guess, in standard deviations, for each number of the summary


class Problem(NamedTuple):
    trials: Trials
    hints: Callable[[Floats], Floats]  # (n, any): further coordinates of guesses, that help the regression
    real: Floats  # the summary of the real stops
    least_errors: Floats  # no number of a summary is trusted beyond these


def fit(problem: Problem, shape: tuple[int, int], random: np.random.Generator) -> Fit:
    """`shape` is of the guesses in a round."""
    guesses, rounds = random.random(shape), list[Floats]()
    for number in range(1, ROUNDS + 1):
        rows = np.hstack(problem.trials(guesses))
        rounds.append(rows[np.isfinite(rows).all(axis=1)])
        if number <= _ROUGH_ROUNDS:
            nearest = _nearest(np.vstack(rounds), problem.real, round(_FOLLOWED_UP * shape[0]))
            guesses = _around(nearest, shape[0], random)
            continue
        recent = np.vstack(rounds[max(number - _ROUNDS_LEARNT_FROM, _ROUGH_ROUNDS) :])
        model = _Regression(recent, problem, random)
        sample = _sample(model, _WIDENING if number < ROUNDS else 1, random)
        guesses = sample[random.choice(len(sample), shape[0], replace=False)]
    misfits = model.misfit(sample)
    return Fit(sample, float(misfits.min()), model.errors(sample[[misfits.argmin()]])[0])


def _nearest(trials: Floats, real: Floats, count: int) -> Floats:
    """A row of `trials` is a guess and then its summary."""
    guesses, summaries = np.hsplit(trials, [-len(real)])
    scales = np.maximum(np.median(np.abs(summaries - real), axis=0), summaries.std(axis=0) / 4 + 1e-9)
    nearest: Floats = guesses[np.linalg.norm((summaries - real) / scales, axis=1).argsort()[:count]]
    return nearest


def _around(guesses: Floats, count: int, random: np.random.Generator) -> Floats:
    steps = random.multivariate_normal(
        np.zeros(guesses.shape[1]), np.atleast_2d(np.cov(guesses.T)) / 3, count
    )
    moved: Floats = 1 - np.abs(1 - np.abs(random.choice(guesses, count) + steps))  # reflected at the sides
    return moved.clip(0, 1)


class _Regression:
    """A quadratic, and smooth bumps for what that cannot follow."""

    def __init__(self, trials: Floats, problem: Problem, random: np.random.Generator) -> None:
        _, self._hints, real, least_errors = problem
        guesses, summaries = np.hsplit(trials, [-len(real)])
        self.guesses, self._real = guesses, real
        coordinates = np.hstack([guesses, self._hints(guesses)])
        self._middle, self._spread = coordinates.mean(axis=0), coordinates.std(axis=0) + 1e-3
        self._spread[guesses.shape[1] :] = _HINT_SPREAD
        self._bumps = self._scaled(random.choice(guesses, min(_BUMPS, len(guesses) // 4), replace=False))
        self._mean = summaries.mean(axis=0)
        self._weights, residuals = _ridge(self._terms(guesses), summaries - self._mean)
        # The scatter is that of the guesses that are expected to come nearest.
        astray = np.linalg.norm(
            (self._predicted(guesses) - real) / (residuals.std(axis=0) + least_errors), axis=1
        )
        near = residuals[astray <= np.median(astray)]
        covariance = near.T @ near / len(near)
        covariance += np.diag(np.maximum(least_errors**2 - covariance.diagonal(), 0))
        self._deviations = np.sqrt(covariance.diagonal())
        self._whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T

    def errors(self, guesses: Floats) -> Floats:
        errors: Floats = (self._real - self._predicted(guesses)) / self._deviations
        return errors

    def misfit(self, guesses: Floats) -> Floats:
        """Chi-square (n,)."""
        squares: Floats = np.sum(((self._real - self._predicted(guesses)) @ self._whitening) ** 2, axis=1)
        return squares

    def _predicted(self, guesses: Floats) -> Floats:
        predicted: Floats = self._terms(guesses) @ self._weights + self._mean
        return predicted

    def _scaled(self, guesses: Floats) -> Floats:
        scaled: Floats = (np.hstack([guesses, self._hints(guesses)]) - self._middle) / self._spread
        return scaled

    def _terms(self, guesses: Floats) -> Floats:
        scaled = self._scaled(guesses)
        first, second = np.triu_indices(scaled.shape[1])
        bumps = np.exp(-cdist(scaled, self._bumps, "sqeuclidean") / guesses.shape[1])
        # The larger a term, the less the penalty holds it back.
        return np.column_stack(
            [np.full(len(scaled), 100), 10 * scaled, scaled[:, first] * scaled[:, second] / 3, bumps]
        )


def _ridge(terms: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The weights, and each row's error when it is left out. Each target takes its best penalty."""
    left, sizes, right = np.linalg.svd(terms, full_matrices=False)
    projected, kept = left.T @ targets, sizes**2 / (sizes**2 + _PENALTIES[:, None])
    errors = np.array(
        [(targets - (left * each) @ projected) / (1 - left**2 @ each)[:, None] for each in kept]
    )
    best = np.sum(errors**2, axis=1).argmin(axis=0)
    weights = right.T @ (sizes[:, None] / (sizes[:, None] ** 2 + _PENALTIES[best]) * projected)
    return weights, errors[best, :, np.arange(len(best))].T


def _sample(model: _Regression, widening: float, random: np.random.Generator) -> Floats:
    """By differential evolution: each walker tries a step that is the gap between two others."""
    # With nothing that fits, the walkers must not crowd together as if something did.
    misfits = model.misfit(model.guesses)
    widening *= max(1.0, float(misfits.min()) / 20)
    walkers = random.choice(model.guesses[misfits.argsort()[: len(misfits) // 2]], _WALKERS)
    misfits, kept = model.misfit(walkers), []
    for step in range(_STEPS):
        gaps = np.subtract(*walkers[random.integers(_WALKERS, size=(2, _WALKERS))])
        tried = (
            walkers + gaps * 0.1 ** random.uniform(0, 1.3, (_WALKERS, 1)) + random.normal(0, 1e-4, gaps.shape)
        )
        new = np.where((np.abs(tried - 0.5) <= 0.5).all(axis=1), model.misfit(tried), np.inf)
        is_taken = np.log(1 - random.random(_WALKERS)) < (misfits - new) / 2 / widening
        walkers, misfits = np.where(is_taken[:, None], tried, walkers), np.where(is_taken, new, misfits)
        if step >= _STEPS // 2 and step % 10 == 0:
            kept.append(walkers)
    return np.vstack(kept)
