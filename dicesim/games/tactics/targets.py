"""Which of the dice on the table are worth striking."""

import numpy as np

from dicesim.board import Board
from dicesim.board.zones import distinct_zones
from dicesim.core.arrays import Bools, Floats, Ints
from dicesim.games.tactics.chances import Chances

# Points count too, this much beside the chance of winning, as it may take two dice at once to change that.
_WEIGHT_OF_POINTS = 0.2


def target_shares(board: Board, places: Floats, points: Ints, is_own: Bools, chances: Chances) -> Floats:
    """The share (n,) of the strikes that each die at `places` (n, 2) deserves. All are 0 if none does.

    It goes by the gain if the die came to score nothing, or what it might on the best or the worst zone.
    """
    means = [0, *(zone.mean_points(board.die) for zone in distinct_zones(board))]
    # Most dice that are struck do not reach the best zone.
    hoped = np.where(is_own, max(round(max(means) / 2), 1), round(min(means) / 2))
    tables = np.where(np.eye(len(points), dtype=bool), hoped, points)
    chance = chances.with_usual_throw(np.vstack([points, tables]))
    gains = np.array([chance[1:] - chance[0], np.where(is_own, hoped - points, points - hoped)]).clip(0)
    # A die is struck away from the thrower, so one beside or beyond the board cannot come back.
    left, _, right, far = board.bounds(0) + np.array([-1, 0, 1, 1]) * board.die.radius
    gains *= (left <= places[:, 0]) & (places[:, 0] <= right) & (places[:, 1] <= far)
    shares = (1, _WEIGHT_OF_POINTS) @ (gains / np.maximum(gains.sum(axis=1, keepdims=True), 1e-9))
    normalised: Floats = shares / (shares.sum() or 1)
    return normalised
