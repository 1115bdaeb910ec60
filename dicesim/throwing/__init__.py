"""Throwing: hands that turn an aim into launches, and the search for a good aim."""

from dicesim.board.parts import Style
from dicesim.throwing.aim import find_aim
from dicesim.throwing.hands import HANDS, Aim, AimConstraints, Hand
from dicesim.throwing.launches import Aims, launch, launch_each

__all__ = ["HANDS", "Aim", "AimConstraints", "Aims", "Hand", "Style", "find_aim", "launch", "launch_each"]
