"""What noisy trials say about the aims between and around them: a Gaussian process."""

import numpy as np
from scipy import linalg

from dicesim.core.arrays import Floats
from dicesim.throwing.aim_space import MIRROR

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
