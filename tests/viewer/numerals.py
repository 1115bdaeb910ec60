"""Reading the number in a picture of a die's face."""

import math
from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from dicesim.model.dice.convex import convex_die, convex_shape
from dicesim.viewer.gl.textures import font
from tests.core.units import MM

TURNS = 120
BRICK = convex_die(
    convex_shape(np.array([(x, y, z) for x in (0, 14) for y in (0, 17) for z in (0, 21)]) * MM), 0.5 * MM
)


def in_rings(ink):
    """(rings, turns), about the ink's middle and scaled to its spread, to leave only shape and turn."""
    ink = ndimage.gaussian_filter(np.asarray(ink, dtype=float), 1)
    centre = np.array(ndimage.center_of_mass(ink))[:, None, None]
    spread = math.sqrt(np.sum(ink * np.sum((np.indices(ink.shape) - centre) ** 2, axis=0)) / ink.sum())
    radius, angle = np.linspace(0.05, 2.2, 24)[:, None], np.arange(TURNS) * math.tau / TURNS
    places = centre + spread * radius * np.array([np.sin(angle), np.cos(angle)])[:, None]
    rings = ndimage.map_coordinates(ink, places, order=1) * np.sqrt(radius)
    return rings / np.linalg.norm(rings)


@cache
def written(value, mirrored):
    """Drawn afresh, not taken from the product's sheet."""
    image = Image.new("L", (120, 120))
    ImageDraw.Draw(image).text((60, 70), str(value), 255, font(50), anchor="ms")
    if abs(value) in (6, 9):
        half = font(50).getlength(str(value)) / 2 - 3
        ImageDraw.Draw(image).rectangle((60 - half, 75, 60 + half, 80), 255)
    return in_rings(np.asarray(image)[:, :: -1 if mirrored else 1])


def read(ink, values):
    """The likeliest of `values`, whether it is mirrored, and by how many degrees it is turned."""
    candidates = [(value, mirrored) for value in sorted(set(values)) for mirrored in (False, True)]
    spectra = np.fft.rfft([written(*each) for each in candidates]).conj() * np.fft.rfft(in_rings(ink))
    likeness = np.fft.irfft(spectra.sum(axis=1))
    best, turn = np.unravel_index(likeness.argmax(), likeness.shape)
    assert likeness.max() > 0.9
    value, mirrored = candidates[best]
    return value, mirrored and value not in (0, 8), math.remainder(turn * 360 / TURNS, 360)
