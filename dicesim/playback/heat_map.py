"""Where dice have stopped, as a picture to lay over the table."""

import numpy as np
from PIL import Image

from dicesim.core.arrays import Floats
from dicesim.playback.frame import HeatMap

_SIDE = 192
# From few dice to many: clear, yellow, red and a dark purple, which darken for any eyes.
_STOPS = np.array([(255, 230, 90, 0), (255, 200, 60, 150), (240, 90, 40, 205), (130, 10, 70, 230)])


def heat_of(stopped: Floats, bounds: Floats) -> HeatMap:
    """From places (n, 2) within `bounds`, blurred less the more of them there are."""
    from scipy.ndimage import gaussian_filter

    left, near, right, far = bounds.tolist()
    counts = np.histogram2d(stopped[:, 1], stopped[:, 0], _SIDE, [(near, far), (left, right)])[0]
    blur = 0.075 * min(right - left, far - near) * max(len(stopped), 1) ** -0.25
    density = gaussian_filter(counts, blur * _SIDE / np.array([far - near, right - left]), mode="constant")
    level = (density / (density.max() or 1)) ** 0.75 * (len(_STOPS) - 1)
    pixels = np.dstack([np.interp(level, np.arange(len(_STOPS)), channel) for channel in _STOPS.T])
    # It fades out at its edges, which are then drawn out over the rest of the table.
    inward = np.minimum(np.arange(_SIDE), np.arange(_SIDE)[::-1]).clip(0, 12) / 12
    pixels[..., 3] *= np.outer(inward, inward)
    return HeatMap(Image.fromarray(pixels.astype(np.uint8)), (left, near, right, far))
