"""What surfaces are made of, and the friction and restitution of each."""

from typing import NamedTuple


class Material(NamedTuple):
    """How a die slides and bounces on a surface."""

    name: str
    friction: float
    restitution: float


# Assumptions, from the middle of the ranges that are usual for hard plastic on each. See docs/physics.md.
MATERIALS = {
    material.name: material
    for material in (
        Material("wood", 0.3, 0.55),
        Material("card", 0.4, 0.4),
        Material("felt", 0.5, 0.3),
        Material("die", 0.3, 0.6),
    )
}
# The least and greatest that are usual.
USUAL_RANGES = {
    "wood": {"friction": (0.2, 0.4), "restitution": (0.5, 0.7)},
    "card": {"friction": (0.3, 0.5), "restitution": (0.3, 0.5)},
    "felt": {"friction": (0.4, 0.6), "restitution": (0.2, 0.4)},
}
