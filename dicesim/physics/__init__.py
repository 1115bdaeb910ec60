"""Rigid-body physics: launches go in and rests come out. Nothing outside knows which engine runs it."""

from dicesim.physics.accuracy import ACCURACIES, FAST, NORMAL, Accuracy
from dicesim.physics.world import Toss, World, world_for

__all__ = ["ACCURACIES", "FAST", "NORMAL", "Accuracy", "Toss", "World", "world_for"]
