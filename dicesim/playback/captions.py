"""What became of a die, in a sentence."""

from collections.abc import Sequence

import shapely

from dicesim.board import Board
from dicesim.core.units import MM
from dicesim.scoring.scores import RestingDie


def rest_sentence(subject: str, board: Board, rest: RestingDie) -> str:
    """Such as "Red's die shows 12 on the ring, and scores 24 points." for the subject "Red's die"."""
    if rest.status == "off_table":
        return f"{subject} falls off the table."
    if rest.foul:
        return f"{subject} is a foul, as it touched the board before the launch zone."
    if rest.is_trapped:
        return f"{subject} is trapped in the {rest.zone}, and scores nothing."
    if rest.zone:
        points = f"{'loses' if rest.points < 0 else 'scores'} {points_in_words(abs(rest.points))}"
        return f"{subject} shows {rest.value} on the {rest.zone}, and {points}."
    return f"{subject} {_miss(board, rest)}."


def number_text(number: float, sign: str = "") -> str:
    """With up to two decimals. Adding 0 turns -0 into 0."""
    return f"{round(number, 2) + 0:{sign}.2f}".rstrip("0").rstrip(".")


def points_in_words(points: float) -> str:
    return f"{number_text(points, ',')} point{'s' * (abs(points) != 1)}"


def listed(names: Sequence[str]) -> str:
    """Such as "Red, Blue and Yellow"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _miss(board: Board, rest: RestingDie) -> str:
    if rest.on_launch_zone:
        return "stops on the launch zone"
    left, near, right, far = shapely.total_bounds([part.outline for part in board.parts] or None)
    x, y, _ = (length * MM for length in rest.position_mm)
    misses = {
        "stops short of the board": y < near,
        "overshoots the board": y > far,
        "goes wide on the left": x < left,
        "goes wide on the right": x > right,
    }
    return next((words for words, holds in misses.items() if holds), "stops on no zone")
