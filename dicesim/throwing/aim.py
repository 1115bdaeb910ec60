"""The best aim for a hand on a board."""

from dicesim.board import Board
from dicesim.core.progress import Progress, silent
from dicesim.throwing.aim_cache import entry_path, recall, remember
from dicesim.throwing.aim_search import FULL, Effort, search_aim
from dicesim.throwing.hands import Aim, Hand, Wish


def find_aim(
    board: Board, hand: Hand, wish: Wish | None = None, progress: Progress = silent, effort: Effort = FULL
) -> Aim:
    """Fill in what `wish` leaves open, so as to stop at its target if it has one, or else to score most."""
    wish = wish or Wish()
    if wish.target and wish.speed:
        return Aim(wish.style or "flick", wish.target, wish.speed, wish.push or 0.0, wish.start)
    path = entry_path(board, hand, wish, effort)
    if (aim := recall(path)) is None:
        aim = search_aim(board, hand, wish, effort, progress)
        remember(path, aim)
    return aim
