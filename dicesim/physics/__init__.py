"""Rigid-body physics: launches go in and rests come out, through either of two engines."""

from dicesim.physics.constants import ACCURACIES, FAST, NORMAL, Accuracy
from dicesim.physics.engines import ENGINES, Engine, Physics, compile_in_background, is_installed
from dicesim.physics.world import DieStates, TossResult, World

__all__ = [
    "ACCURACIES",
    "ENGINES",
    "FAST",
    "NORMAL",
    "Accuracy",
    "DieStates",
    "Engine",
    "Physics",
    "TossResult",
    "World",
    "compile_in_background",
    "is_installed",
]
