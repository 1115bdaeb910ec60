"""The best aim for a hand on a board."""

from dataclasses import replace

from dicesim.board import Board
from dicesim.core.errors import InputError, quoted
from dicesim.core.progress import Progress, silent
from dicesim.core.units import MM
from dicesim.throwing.aim_cache import cached_aim, entry_path
from dicesim.throwing.aim_search import FULL, REACH, Effort, adapt_aim, search_aim
from dicesim.throwing.hands import Aim, AimConstraints, Hand
from dicesim.throwing.launches import usual_start
from dicesim.throwing.shipped_aims import shipped_aim
from dicesim.throwing.starts import check_start


class NoAimError(InputError):
    """The search found no throw that scores, or that stops near its target."""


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

    def search() -> Aim | None:
        if near:
            return adapt_aim(board, hand, constraints, near, effort)
        return search_aim(board, hand, constraints, effort, progress)

    if aim := cached_aim(entry_path(board, hand, constraints, effort, near), search):
        return aim
    raise NoAimError(f"{board.name}: {_fault(board, hand, constraints)}")


def _fault(board: Board, hand: Hand, constraints: AimConstraints) -> str:
    tried = f"no throw that the search tried with the hand {quoted(hand.name)}"
    if constraints.target:
        x, y = (each / MM for each in constraints.target)
        fault = f"{tried} stopped within {(REACH + board.die.radius) / MM:.0f} mm of {x:g},{y:g}"
        fix = "Aim at a place that a die can reach, or give a speed too."
    else:
        fault = f"{tried} scored"
        fix = "Bring a zone nearer, widen it or clear the way to it."
    if replace(constraints, target=None) != AimConstraints():
        fix += " Or leave out the style, speed, push or start that you gave."
    return f"{fault}. {fix}"
