"""Hebrew and Arabic among our English words, and for a PDF, which sets letters strictly from the left."""

import unicodedata

from arabic_reshaper import ArabicReshaper
from bidi.algorithm import get_display

_LEFT_MARK, _FROM_THE_LEFT, _FROM_THE_RIGHT, _END = "\u200e", "\u202a", "\u202b", "\u202c"
_RIGHT_TO_LEFT = ("R", "AL")
# The font has the joined form of each letter, but not the ligature for this whole word.
_RESHAPER = ArabicReshaper({"delete_harakat": False, "ARABIC LIGATURE ALLAH": False})


def set_apart(name: str) -> str:
    """With invisible marks that keep it in its own direction, and the numbers around it in theirs."""
    directions = [each for each in map(unicodedata.bidirectional, name) if each in ("L", *_RIGHT_TO_LEFT)]
    if all(each == "L" for each in directions):
        return name
    start = _FROM_THE_LEFT if directions[0] == "L" else _FROM_THE_RIGHT
    return f"{_LEFT_MARK}{start}{name}{_END}{_LEFT_MARK}"


def as_printed(line: str) -> str:
    """Its letters from left to right, and each Arabic one in the form that joins its neighbours."""
    if not any(unicodedata.bidirectional(letter) in (*_RIGHT_TO_LEFT, "AN", "PDF") for letter in line):
        return line
    return str(get_display(_RESHAPER.reshape(line), base_dir="L")).replace(_LEFT_MARK, "")
