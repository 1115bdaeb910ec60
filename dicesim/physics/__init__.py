"""Rigid-body physics: launches go in and rests come out, through either of two engines."""

from dicesim.physics.accuracy import ACCURACIES, FAST, NORMAL, Accuracy
from dicesim.physics.engines import ENGINES, Engine, Physics, is_installed
from dicesim.physics.world import Toss, World

__all__ = [
    "ACCURACIES",
    "ENGINES",
    "FAST",
    "NORMAL",
    "Accuracy",
    "Engine",
    "Physics",
    "Toss",
    "World",
    "is_installed",
]
