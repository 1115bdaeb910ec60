"""Our font, and the pictures on surfaces and on dice. Those are made here, so there are no images to ship."""

import math
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, warn
from dicesim.core.files import file_stamp, shipped
from dicesim.fabrication.artwork import read_image
from dicesim.model.dice import Die, numerals_of
from dicesim.model.dice.shapes import numeral_up

_PLANKS = 4
_OAK = (150, 103, 64)
_WOOD_SIZE, _FINISH_SIZE = 1024, 512
_LONGEST_NAME = 16  # of a character, that is shown in its place

Singles = NDArray[np.float32]


@lru_cache(maxsize=64)
def font(size: int, bold: bool = True) -> ImageFont.FreeTypeFont:
    path = shipped("assets") / "fonts" / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    return ImageFont.truetype(path, max(size, 1))


def lacking(text: str, bold: bool) -> list[str]:
    """Its characters that the font would draw as a box, as it does one that Unicode will never assign."""
    face = font(24, bold)
    return [each for each in text if bytes(face.getmask(each)) == bytes(face.getmask("\uffff"))]


def spelt_out(text: str) -> tuple[str, bool]:
    """With a name or number for each character that our fonts lack, and whether the bold one can show it."""
    if not lacking(text, bold=True):
        return text, True
    for each in lacking(text, bold=False):
        name = unicodedata.name(each, "")
        text = text.replace(each, f" {name} " if 0 < len(name) <= _LONGEST_NAME else f" U+{ord(each):04X} ")
    text = " ".join(text.split())
    return text, not lacking(text, bold=True)


def _noise(random: np.random.Generator, size: int, across: int, down: int) -> Singles:
    """A smooth square that tiles, of mean 0 and deviation 1, from so many random values each way."""
    values = np.pad(random.standard_normal((down, across), dtype=np.float32), 2, mode="wrap")
    unpadded = 2, 2, across + 2, down + 2
    field = np.asarray(Image.fromarray(values).resize((size, size), Image.Resampling.BICUBIC, unpadded))
    return np.asarray((field - field.mean()) / field.std())


@cache
def wood() -> Image.Image:
    """Oak planks that run up the picture. It tiles both ways."""
    random, size = np.random.default_rng(7), _WOOD_SIZE
    x = np.arange(size, dtype=np.float32) / size
    plank = (x * _PLANKS).astype(int)
    # A plank is a slice through the rings of a trunk, which show as arches where it passes nearest the heart.
    aside = x * _PLANKS % 1 - random.uniform(0.2, 0.8, _PLANKS).astype(np.float32)[plank]
    depth = 0.3 + 0.06 * _noise(random, size, 5, 3)
    rings = 24 * np.sqrt(aside**2 + depth**2) + 0.16 * _noise(random, size, 40, 12)
    rings += 0.04 * _noise(random, size, 300, 70)
    rings -= np.floor(rings)
    late = np.minimum(rings * rings * rings, 7 * (1 - rings))
    pores = np.maximum(_noise(random, size, 900, 90), 0)
    streaks, patches = 0.018 * _noise(random, size, 260, 8), 0.03 * _noise(random, size, 26, 3)
    grain = late * (0.14 + 0.05 * pores) + 0.018 * pores + streaks + patches
    shade = 1 - grain + random.uniform(-0.05, 0.05, _PLANKS).astype(np.float32)[plank]
    # Each plank is cut from another length of the tree.
    for index in range(_PLANKS):
        shade[:, plank == index] = np.roll(shade[:, plank == index], random.integers(size), axis=0)
    shade[:, :: size // _PLANKS] *= 0.55
    shade[:, 1 :: size // _PLANKS] *= 1.06
    picture = Image.fromarray((shade * 200).clip(0, 255).astype(np.uint8))
    tones = np.array(_OAK) * (np.arange(256)[:, None] / 200) ** np.array([1.0, 1.2, 1.4])
    picture.putpalette(tones.clip(0, 255).astype(np.uint8).tobytes())
    return picture.convert("RGB")


@cache
def finishes() -> Image.Image:
    """Wood's grain, card's fibre, felt's pile and the plies of cut card, as four channels about mid grey.

    It tiles both ways, and grain and plies run up it.
    """
    random = np.random.default_rng(11)

    def waves(*layers: tuple[float, int, int]) -> Singles:
        return np.asarray(sum(share * _noise(random, _FINISH_SIZE, *counts) for share, *counts in layers))

    rings = np.linspace(0, 40, _FINISH_SIZE, endpoint=False) + waves((0.8, 9, 2), (0.04, 70, 14))
    late = np.minimum((rings % 1) ** 2, 3 * (1 - rings % 1))
    grain = 0.2 - late * 1.1 + waves((0.2, 300, 14), (0.16, 30, 3))
    pulp = waves((0.16, 300, 300), (0.1, 110, 90), (0.06, 36, 30), (0.04, 9, 9))
    card = pulp + 0.75 * _fibres(random, 2400, 12)
    pile = waves((0.24, 380, 380), (0.18, 150, 150), (0.1, 50, 50), (0.06, 10, 10))
    felt = pile + 0.55 * _fibres(random, 4000, 8)
    plies = waves((0.36, 150, 6), (0.22, 400, 130))
    return Image.fromarray((128 + 100 * np.dstack([grain, card, felt, plies])).clip(0, 255).astype(np.uint8))


def _fibres(random: np.random.Generator, count: int, length: int) -> Floats:
    """Short curved hairs, pale and dark, on a square that tiles."""
    steps = np.linspace(-0.5, 0.5, length)
    heading = random.uniform(0, math.tau, (count, 1)) + random.normal(0, 1.2, (count, 1)) * steps
    strides = np.array([np.sin(heading), np.cos(heading)]) * random.uniform(0.3, 1, (count, 1))
    places = random.uniform(0, _FINISH_SIZE, (2, count, 1)) + strides.cumsum(axis=2)
    rows, columns = places.astype(int) % _FINISH_SIZE
    field = np.zeros((_FINISH_SIZE, _FINISH_SIZE))
    field[rows, columns] = random.uniform(-1, 1, (count, 1))
    return field


def lettering(texts: Sequence[str]) -> tuple[Image.Image, dict[str, tuple[float, float, float, float]]]:
    """Texts as ink on one sheet, with each one's left, top, right and bottom in pixels."""
    unique = list(dict.fromkeys(texts))
    size = 128 if len(unique) <= 64 else 48 if len(unique) <= 400 else 16
    height, boxes, x, y = round(size * 1.3), {}, 0, 0
    for text in unique:
        width = min(4096, math.ceil(font(size).getlength(text)) + size // 3)
        x, y = (x, y) if x + width <= 4096 else (0, y + height)
        boxes[text] = (float(x), float(y), float(x + width), float(y + height))
        x += width
    image = Image.new("L", (4096 if y else max(x, 1), min(y + height, 8192)))
    for text, (left, top, right, bottom) in boxes.items():
        middle = (left + right) / 2, (top + bottom) / 2
        ImageDraw.Draw(image).text(middle, text, 255, font(size), anchor="mm")
    return image, boxes


# --- What is printed on a die: numerals, pips or symbols, on one sheet with a square cell for each face.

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
# Likewise: how much of it a symbol fills, the largest type of one, and the rim around a picture in colour.
_FILL, _SYMBOL_TYPE_SIZE, _RIM = 0.92, 1.2, 0.035
_FINE_TYPE = 200  # pixels. Text is drawn at this size, and then scaled to fit
# Out of 255. A JPEG's greys have a trace of colour, and its plain ground a trace of ink.
_TRACE = 40


class _Symbol(NamedTuple):
    text: str
    path: Path | None
    stamp: tuple[int, ...]  # of that file

    @property
    def is_number(self) -> bool:
        return not self.path and self.text.isdecimal() and self.text == str(int(self.text))


@dataclass(frozen=True, eq=False)
class FaceSheet:
    ink: Image.Image  # which is dark or pale, whichever shows on the die
    paint: Image.Image | None  # pictures in colour, with alpha, which lie over the ink
    numeral_size: float  # as a share of the sheet's side

    @cached_property
    def engraving(self) -> Image.Image:
        """The ink in red. Green and blue are the slope of the cut along u and v, about mid grey."""
        ink = self.ink.reduce(math.ceil(self.ink.width / _LARGEST_ENGRAVING))
        blur = max(1, _CUT_WIDTH * self.numeral_size * ink.width)
        depth = ink.filter(ImageFilter.GaussianBlur(blur))
        slopes = (
            ImageChops.subtract(
                ImageChops.offset(depth, -x, -y), ImageChops.offset(depth, x, y), 1.7 / blur, 128
            )
            for x, y in ((1, 0), (0, 1))
        )
        return Image.merge("RGB", (ink, *slopes))


def sheet_places(die: Die, row: int, points: Floats) -> Floats:
    """Where points (..., 3) on a face are on the sheet (..., 2), from 0 to 1, rightward and downward."""
    columns, up = _columns(die), numeral_up(die, row)
    axes = np.column_stack([np.cross(up, die.normals[row]), -up])
    rim = die.core[die.is_on_face[:, row]] @ axes
    middle, width = (rim.min(axis=0) + rim.max(axis=0)) / 2, _CELL_MARGIN * np.ptp(rim, axis=0).max()
    places: Floats = ((points @ axes - middle) / width + 0.5 + (row % columns, row // columns)) / columns
    return places


def face_sheet(die: Die) -> FaceSheet:
    """Each result's symbol or value, wherever the die has a numeral for it. An ordinary d6 has pips."""
    # Dice are equal whatever their images, and a file may have been edited.
    paths = die.images or [None] * len(die.symbols)
    stamps = [file_stamp(path) if path else () for path in paths]
    return _face_sheet(die, tuple(map(_Symbol, die.symbols, paths, stamps)))


@lru_cache(maxsize=16)
def _face_sheet(die: Die, symbols: tuple[_Symbol, ...]) -> FaceSheet:
    side = _columns(die) * min(_LARGEST_CELL, _LARGEST_SHEET // _columns(die))
    ink, paint, sizes = Image.new("L", (side, side)), Image.new("RGBA", (side, side)), []
    values = [int(each.text) for each in symbols if each.is_number] if symbols else die.values
    for numeral in numerals_of(die):
        ends = np.array([numeral.centre, numeral.centre + numeral.size * numeral.up])
        centre, above = sheet_places(die, numeral.on, ends) * side
        across, down = above - centre
        sizes.append(size := max(1, round(math.hypot(across, down))))
        if not symbols:
            has_pips = die.values == tuple(range(1, len(_PIPS) + 1)) and not die.reads_down
            value = die.values[numeral.face - 1]
            upright = _pips(value, size) if has_pips else _number(value, values, size)
        elif (symbol := symbols[numeral.face - 1]).is_number:
            upright = _number(int(symbol.text), values, size)
        else:
            upright = _fitted(*_mark(symbol), size)
        turned = upright.rotate(math.degrees(math.atan2(-across, -down)), Image.Resampling.BICUBIC)
        corner = round(centre[0] - size / 2), round(centre[1] - size / 2)
        if turned.mode == "RGBA":
            paint.alpha_composite(turned, corner)
            turned = _widened(turned.getchannel("A"), _RIM * size)
        ink.paste(255, corner, turned)
    return FaceSheet(ink, paint if paint.getbbox() else None, sizes[0] / side)


def is_underlined(value: int, values: Collection[int]) -> bool:
    """A 6 or a 9 always is, and so is any value that reads as another of the die's when upside down."""
    digits = str(value)
    turned = digits[::-1].translate(_UPSIDE_DOWN) if set(digits) <= set("01689") else digits
    return abs(value) in (6, 9) or (turned != digits and turned in map(str, values))


def _columns(die: Die) -> int:
    return math.ceil(math.sqrt(len(die.normals)))


def _pips(value: int, side: int) -> Image.Image:
    draw = ImageDraw.Draw(image := Image.new("L", (side, side)))
    for across, down in _PIPS[value - 1]:
        draw.circle(((0.5 + 0.27 * across) * side, (0.5 + 0.27 * down) * side), 0.105 * side, 255)
    return image


def _number(value: int, values: Collection[int], side: int) -> Image.Image:
    """Upright, within the circle that fills a square picture."""
    draw = ImageDraw.Draw(image := Image.new("L", (side, side)))
    # These lengths are in type sizes.
    text, digit_height, gap, line = str(value), 0.73, 0.11, 0.11
    width = font(100).getlength(text) / 100 - 0.1
    height = digit_height + (gap + line) * (underlined := is_underlined(value, values))
    size = side * min(_TYPE_SIZE, _DIAGONAL / math.hypot(width, height))
    baseline = side / 2 + size * (digit_height - height / 2)
    draw.text((side / 2, baseline), text, 255, font(round(size)), anchor="ms")
    if underlined:
        left, top = (side - width * size) / 2, baseline + gap * size
        draw.rounded_rectangle((left, top, side - left, top + line * size), line * size / 3, 255)
    return image


@lru_cache(maxsize=128)  # so each warning is given once, however many kinds have the symbol
def _mark(symbol: _Symbol) -> tuple[Image.Image, float]:
    """A symbol as ink or in colour, and the radius about its middle that is to fill a face."""
    text, path, _ = symbol
    if path:
        try:
            return _cropped(_as_ink_if_grey(read_image(path)))
        except InputError as error:
            warn(f"a die shows a name in place of its image: {error}")
    shown, bold = spelt_out(text)
    if shown != text:
        warn(f"our font lacks {' '.join(lacking(text, False))}, so a die shows {shown}. Use an image for it.")
    wrappings = {
        "\n".join(textwrap.wrap(shown, width, break_long_words=False)) for width in range(1, len(shown) + 2)
    }
    ink, radius = min(
        (_cropped(_written(each, bold)) for each in sorted(wrappings)), key=lambda each: each[1]
    )
    return ink, max(radius, _FILL * _FINE_TYPE / _SYMBOL_TYPE_SIZE / 2)


def _written(text: str, bold: bool) -> Image.Image:
    face, lines = font(_FINE_TYPE, bold), text.split("\n")
    width = round(max(map(face.getlength, lines))) + _FINE_TYPE
    image = Image.new("L", (width, (len(lines) + 1) * _FINE_TYPE))
    ImageDraw.Draw(image).text((width / 2, image.height / 2), text, 255, face, "mm", align="center")
    return image


def _as_ink_if_grey(picture: Image.Image) -> Image.Image:
    """One with no colour is ink wherever it differs from its ground, and so shows on a die of any colour."""
    picture = picture.reduce(math.ceil(max(picture.size) / _LARGEST_ENGRAVING))
    pixels = np.asarray(picture, dtype=np.float32)
    grey, opacity = pixels[..., :3].mean(axis=2), pixels[..., 3] / 255
    if (np.ptp(pixels[..., :3], axis=2) * opacity).max() > _TRACE:
        return picture
    if opacity.min() > 0.5:
        is_pale_on_dark = np.median(np.hstack([grey[0], grey[-1], grey[:, 0], grey[:, -1]])) < 128
    else:
        is_pale_on_dark = ((255 - grey) * opacity).max() < 128
    ink = (grey if is_pale_on_dark else 255 - grey) * opacity
    if np.ptp(ink) < _TRACE:
        return picture
    return ImageOps.autocontrast(Image.fromarray(ink.astype(np.uint8)))


def _cropped(mark: Image.Image) -> tuple[Image.Image, float]:
    """To what shows of it, with the distance from its middle to the farthest of that."""
    shows = np.asarray(mark.split()[-1]) > _TRACE
    if not shows.any():
        return Image.new("L", (1, 1)), 1
    rows, columns = np.nonzero(shows)
    left, top, right, bottom = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    radius = np.hypot(columns + 0.5 - (left + right) / 2, rows + 0.5 - (top + bottom) / 2).max()
    return mark.crop((left, top, right, bottom)), float(radius) + 0.5


def _fitted(mark: Image.Image, radius: float, side: int) -> Image.Image:
    """Within the circle that fills a square picture."""
    scale = (_FILL - _RIM * (mark.mode == "RGBA")) * side / 2 / radius
    width, height = (max(1, round(scale * length)) for length in mark.size)
    image = Image.new(mark.mode, (side, side))
    image.paste(
        mark.resize((width, height), Image.Resampling.LANCZOS), ((side - width) // 2, (side - height) // 2)
    )
    return image


def _widened(shape: Image.Image, by: float) -> Image.Image:
    return shape.filter(ImageFilter.GaussianBlur(by / 1.5)).point(lambda level: 12 * level - 80)
