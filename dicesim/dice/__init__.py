"""Dice: their shapes, their mass, and reading their faces."""

from dicesim.dice.faces import Numeral, face_up, numerals_of, read_faces
from dicesim.dice.shapes import STANDARD_DICE, Die, box, d4, d6, d8, d10, d12, d20

__all__ = [
    "STANDARD_DICE",
    "Die",
    "Numeral",
    "box",
    "d4",
    "d6",
    "d8",
    "d10",
    "d12",
    "d20",
    "face_up",
    "numerals_of",
    "read_faces",
]
