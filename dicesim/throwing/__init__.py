"""Throwing: hands that turn an aim into launches, and the search for a good aim."""

from dicesim.model.launch_zones import Style
from dicesim.throwing.aim import find_aim, flick_toward
from dicesim.throwing.hands import HANDS, Aim, AimConstraints, Hand
from dicesim.throwing.launches import Aims, HandThrow, LyingFlick, check_aim, clear_aim, launch, launch_each

__all__ = [
    "HANDS",
    "Aim",
    "AimConstraints",
    "Aims",
    "Hand",
    "HandThrow",
    "LyingFlick",
    "Style",
    "check_aim",
    "clear_aim",
    "find_aim",
    "flick_toward",
    "launch",
    "launch_each",
]
