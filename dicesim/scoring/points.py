"""What a die scores. The classifier calls this with arrays, and the rules with plain numbers."""

from typing import Any, TypeVar

Points = TypeVar("Points")


def points_for(face: Any, multiplier: Points, foul: Any) -> Points:
    """The top face times the zone's multiplier, or 0 for a foul."""
    points: Points = face * multiplier * (1 - foul)
    return points
