"""What is printed on a die: one sheet of ink, with a square cell for each face."""

import math
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from dicesim.core.arrays import Floats
from dicesim.dice import Die, Numeral, numerals_of
from dicesim.dice.faces import numeral_up
from dicesim.viewer.gl.textures import font

_LARGEST_SHEET, _LARGEST_CELL = 2048, 384  # pixels
_LARGEST_ENGRAVING = 1024
_CUT_WIDTH = 0.016  # of the sloping side of a cut, as a share of the numeral's size
# A cell is this much wider than its face, or ink would show on the next face when seen from afar.
_CELL_MARGIN = 1.06
# As shares of the circle that a numeral may fill: its largest type size, and the diagonal of its ink.
_TYPE_SIZE, _DIAGONAL = 0.68, 0.88
_UPSIDE_DOWN = str.maketrans("69", "96")
_TWO, _FOUR = [(-1, 1), (1, -1)], [(-1, -1), (-1, 1), (1, -1), (1, 1)]
_PIPS = ([(0, 0)], _TWO, [*_TWO, (0, 0)], _FOUR, [*_FOUR, (0, 0)], [*_FOUR, (-1, 0), (1, 0)])


def sheet_places(die: Die, row: int, points: Floats) -> Floats:
    """Where points (..., 3) on a face are on the sheet (..., 2), from 0 to 1, rightward and downward."""
    columns, up = _columns(die), numeral_up(die, row)
    axes = np.column_stack([np.cross(up, die.normals[row]), -up])
    rim = die.core[die.is_on_face[:, row]] @ axes
    middle, width = (rim.min(axis=0) + rim.max(axis=0)) / 2, _CELL_MARGIN * np.ptp(rim, axis=0).max()
    places: Floats = ((points @ axes - middle) / width + 0.5 + (row % columns, row // columns)) / columns
    return places


@lru_cache(maxsize=4)
def face_sheet(die: Die) -> Image.Image:
    """Each result's value, wherever the die has a numeral for it. An ordinary d6 has pips."""
    side = _columns(die) * min(_LARGEST_CELL, _LARGEST_SHEET // _columns(die))
    sheet = Image.new("L", (side, side))
    for numeral in numerals_of(die):
        ends = np.array([numeral.centre, numeral.centre + numeral.size * numeral.up])
        centre, above = sheet_places(die, numeral.on, ends) * side
        across, down = above - centre
        ink = _ink(die, numeral, max(1, round(math.hypot(across, down))))
        ink = ink.rotate(math.degrees(math.atan2(-across, -down)), Image.Resampling.BICUBIC)
        sheet.paste(255, (round(centre[0] - ink.width / 2), round(centre[1] - ink.height / 2)), ink)
    return sheet


@lru_cache(maxsize=4)
def engraving(die: Die) -> Image.Image:
    """The `face_sheet` in red. Green and blue are the slope of the cut along u and v, about mid grey."""
    sheet, numeral = face_sheet(die), numerals_of(die)[0]
    ink = sheet.reduce(math.ceil(sheet.width / _LARGEST_ENGRAVING))
    centre, above = sheet_places(
        die, numeral.on, np.array([numeral.centre, numeral.centre + numeral.size * numeral.up])
    )
    blur = max(1, _CUT_WIDTH * math.dist(centre, above) * ink.width)
    depth = ink.filter(ImageFilter.GaussianBlur(blur))
    slopes = (
        ImageChops.subtract(ImageChops.offset(depth, -x, -y), ImageChops.offset(depth, x, y), 1.7 / blur, 128)
        for x, y in ((1, 0), (0, 1))
    )
    return Image.merge("RGB", (ink, *slopes))


def is_underlined(value: int, values: Collection[int]) -> bool:
    """A 6 or a 9 always is, and so is any value that reads as another of the die's when upside down."""
    digits = str(value)
    turned = digits[::-1].translate(_UPSIDE_DOWN) if set(digits) <= set("01689") else digits
    return abs(value) in (6, 9) or (turned != digits and turned in map(str, values))


def _columns(die: Die) -> int:
    return math.ceil(math.sqrt(len(die.normals)))


def _ink(die: Die, numeral: Numeral, side: int) -> Image.Image:
    """Upright, within the circle that fills a square picture."""
    image, value = Image.new("L", (side, side)), die.values[numeral.face - 1]
    draw = ImageDraw.Draw(image)
    if die.values == tuple(range(1, len(_PIPS) + 1)) and not die.reads_down:
        for across, down in _PIPS[value - 1]:
            draw.circle(((0.5 + 0.27 * across) * side, (0.5 + 0.27 * down) * side), 0.105 * side, 255)
        return image
    # These lengths are in type sizes.
    text, digit_height, gap, line = str(value), 0.73, 0.11, 0.11
    width = font(100).getlength(text) / 100 - 0.1
    height = digit_height + (gap + line) * (underlined := is_underlined(value, die.values))
    size = side * min(_TYPE_SIZE, _DIAGONAL / math.hypot(width, height))
    baseline = side / 2 + size * (digit_height - height / 2)
    draw.text((side / 2, baseline), text, 255, font(round(size)), anchor="ms")
    if underlined:
        left, top = (side - width * size) / 2, baseline + gap * size
        draw.rounded_rectangle((left, top, side - left, top + line * size), line * size / 3, 255)
    return image
