"""Dice: their shapes, their mass, and reading their faces."""

from dicesim.dice.faces import face_up, read_faces
from dicesim.dice.shapes import Die, box, d6, d12

__all__ = ["Die", "box", "d6", "d12", "face_up", "read_faces"]
