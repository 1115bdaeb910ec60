"""Dice: their shapes, their mass, and reading their faces."""

from dicesim.model.dice.shapes import (
    STANDARD_DICE,
    Die,
    Numeral,
    box,
    d4,
    d6,
    d8,
    d10,
    d12,
    d20,
    face_up,
    numerals_of,
    read_faces,
)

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
