"""The heat map of where dice stop."""

import numpy as np
from PIL import Image

from dicesim.board import Board
from dicesim.board.towers import is_covered
from dicesim.core.arrays import Floats, Rests, Status
from dicesim.core.units import MM
from dicesim.playback.frame import HeatMap

_SIDE = 192
# From few dice to many: clear, yellow, red and a dark purple, which darken for any eyes.
_STOPS = np.array([(255, 230, 90, 0), (255, 200, 60, 130), (240, 90, 40, 180), (130, 10, 70, 205)])


def heat_colors(shares: Floats) -> Floats:
    """Red, green, blue and opacity (..., 4) up to 255, for shares of the greatest density."""
    level = shares**0.75 * (len(_STOPS) - 1)
    return np.stack([np.interp(level, np.arange(len(_STOPS)), channel) for channel in _STOPS.T], axis=-1)


def heat_of(board: Board, rests: Rests) -> HeatMap:
    """It is blurred less the more dice there are. Those under a bridge are kept apart from those on it."""
    from scipy.ndimage import gaussian_filter

    places = rests.position[rests.status != Status.OFF_TABLE]
    covered = is_covered(board, places)
    layers = [places] if board.is_all_prisms else [places[~covered], places[covered]]
    left, near, right, far = board.bounds(margin=0.25).tolist()
    counts = [
        np.histogram2d(y, x, _SIDE, [(near, far), (left, right)])[0] for x, y, _ in map(np.transpose, layers)
    ]
    cell = np.array([far - near, right - left]) / _SIDE
    blur = 0.075 * min(right - left, far - near) * max(len(places), 1) ** -0.25
    density = np.array([gaussian_filter(each, blur / cell, mode="constant") for each in counts])
    pixels = heat_colors(density / (density.max() or 1))
    # It fades out at its edges, which are then drawn out over the rest of the table.
    inward = np.minimum(np.arange(_SIDE), np.arange(_SIDE)[::-1]).clip(0, 12) / 12
    pixels[..., 3] *= np.outer(inward, inward)
    peak = float(density.max() / len(rests) * (10 * MM) ** 2 / cell.prod())
    picture, *beneath = map(Image.fromarray, pixels.astype(np.uint8))
    return HeatMap(picture, (left, near, right, far), peak, *beneath)
