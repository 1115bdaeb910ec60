"""The best aim for a hand on a board."""

from dicesim.board import Board
from dicesim.core.progress import Progress, silent
from dicesim.throwing.aim_cache import entry_path, load_aim, save_aim
from dicesim.throwing.aim_search import FULL, Effort, adapt_aim, search_aim
from dicesim.throwing.hands import Aim, AimConstraints, Hand
from dicesim.throwing.launches import usual_start
from dicesim.throwing.shipped_aims import shipped_aim
from dicesim.throwing.starts import check_start


def find_aim(
    board: Board,
    hand: Hand,
    constraints: AimConstraints | None = None,
    progress: Progress = silent,
    effort: Effort = FULL,
    near: Aim | None = None,
) -> Aim:
    """Fill in what `constraints` leave open: to stop at their target if they have one, or to score most.

    `near` is the aim that suits a board or a hand that is much the same. Only its speed and push then change.
    Our hands' aims at our boards are shipped, and take no effort.
    """
    constraints = constraints or AimConstraints()
    if constraints.target and constraints.speed:
        style = constraints.style or "flick"
        check_start(board, constraints.start or usual_start(board, style))
        return Aim(style, constraints.target, constraints.speed, constraints.push or 0.0, constraints.start)
    if constraints.start:
        check_start(board, constraints.start)
    if constraints == AimConstraints() and not near and (aim := shipped_aim(board, hand)):
        return aim
    path = entry_path(board, hand, constraints, effort, near)
    if (aim := load_aim(path)) is None:
        if near:
            aim = adapt_aim(board, hand, constraints, near, effort)
        else:
            aim = search_aim(board, hand, constraints, effort, progress)
        save_aim(path, aim)
    return aim
