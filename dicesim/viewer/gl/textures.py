"""Our font, and the pictures that go on surfaces. Those are made here, so there are no images to ship."""

import math
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from dicesim.core.arrays import Floats
from dicesim.core.files import shipped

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
