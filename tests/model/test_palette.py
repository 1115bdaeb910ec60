"""The players' colours match their names, and stay apart for colour-blind eyes."""

import colorsys

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from dicesim.model.palette import PLAYER_COLORS, rgb

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def as_lab(colors, vision):
    linear = np.clip(np.array(colors) ** 2.2 @ np.transpose(vision), 0, 1)
    x, y, z = np.cbrt(linear @ TO_XYZ.T / TO_XYZ.sum(axis=1)).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
def test_the_seats_stay_apart(vision):
    seen = as_lab([rgb(color) for color in PLAYER_COLORS.values()], VISION[vision])
    assert pdist(seen[:6]).min() > 20, "the six that are given out first"
    assert pdist(seen).min() > 15


@pytest.mark.parametrize(
    ("name", "hue"), [("red", 0), ("orange", 30), ("yellow", 55), ("green", 150), ("blue", 225)]
)
def test_a_colour_has_the_hue_of_its_name(name, hue):
    degrees = 360 * colorsys.rgb_to_hsv(*rgb(PLAYER_COLORS[name]))[0]
    assert abs((degrees - hue + 180) % 360 - 180) < (20 if name == "green" else 6)
