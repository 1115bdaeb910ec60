"""The best aim for a hand on a board."""

from dicesim.board import Board
from dicesim.core.progress import Progress, silent
from dicesim.throwing.cache import recall, remember
from dicesim.throwing.hands import Aim, Hand, Wish
from dicesim.throwing.survey import aim_from, survey


def find_aim(board: Board, hand: Hand, wish: Wish | None = None, progress: Progress = silent) -> Aim:
    """Fill in what `wish` leaves open, so as to stop at its target if it has one, or else to score most."""
    wish = wish or Wish()
    if wish.target and wish.speed:
        return Aim(wish.style or "flick", wish.target, wish.speed, wish.push or 0.0)
    trials = recall(board, wish)
    if trials is None:
        trials = survey(board, wish, progress)
        remember(board, wish, trials)
    return aim_from(board, wish, trials.best(hand))
