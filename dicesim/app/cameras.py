"""The named cameras, and the one in use, which glides toward its mark and yields to the mouse."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.core.arrays import Floats
from dicesim.view.camera import Camera

CAMERAS = ("follow", "thrower", "above", "side")

# Pitch, yaw, margin, and how much of the way back to the far side of the launch zone is in the picture.
_SHOTS = {
    "follow": (42, 0, 0.11, 0),
    "thrower": (29, 0, 0.06, 0.72),
    "above": (90, 0, 0.1, 0),
    "side": (33, -36, 0.045, 0.12),
    "aiming": (36, 0, 0.07, 1.04),
}
_GLIDE_TIME = 0.16
# Following looks this far along the recorded path, which makes up for the glide's lag.
LOOK_AHEAD = 0.2
_FOLLOW_DISTANCE = 40  # die radii


@lru_cache(maxsize=32)
def fixed_shot(name: str, board: Board, aspect: float) -> Camera:
    """With no die to follow, that camera looks the board over."""
    pitch, yaw, margin, approach = _SHOTS[name]
    parts = board.parts or (board.launch_zone,)
    flats = [shapely.get_coordinates(part.outline.convex_hull) for part in parts]
    points = [np.column_stack([flat, part.top.at(flat)]) for flat, part in zip(flats, parts, strict=True)]
    left, back, right, _ = board.launch_zone.outline.bounds
    points.append(np.array([(left, approach * back, 0), (right, approach * back, 0)])[: 2 * bool(approach)])
    camera = Camera((0, 0, 0), 1, math.radians(pitch), math.radians(yaw), aspect)
    return camera.framing(np.vstack(points), margin)


def shot(name: str, board: Board, aspect: float, die: Floats | None) -> Camera:
    if name != "follow" or die is None:
        return fixed_shot(name, board, aspect)
    x, y, z = die.tolist()
    # Hops are left out, or the whole picture would shake with them.
    height = board.die.radius if z < 0.08 else z - 0.08 + board.die.radius
    distance = _FOLLOW_DISTANCE * board.die.radius * max(1, 1.3 / aspect)
    return Camera((x, y + 0.015, height), distance, math.radians(36), math.radians(-14), aspect)


class Rig:
    def __init__(self, name: str) -> None:
        self.name = name
        self.camera: Camera | None = None
        self._turned = self._panned = False

    def choose(self, name: str) -> None:
        self.name, self._turned, self._panned = name, False, False

    def glide(self, mark: Camera, seconds: float) -> Camera:
        """What the user has set by hand is kept until a camera is chosen again."""
        now = self.camera or mark
        if self._turned:
            mark = replace(mark, distance=now.distance, pitch=now.pitch, yaw=now.yaw)
        if self._panned:
            mark = replace(now, aspect=mark.aspect)
        self.camera = now.toward(mark, 1 - math.exp(-seconds / _GLIDE_TIME))
        return self.camera

    def orbit(self, across: float, up: float) -> None:
        self.camera, self._turned = self.camera and self.camera.orbited(across, up), True

    def zoom(self, notches: float) -> None:
        self.camera, self._turned = self.camera and self.camera.zoomed(notches), True

    def pan(self, across: float, up: float) -> None:
        self.camera, self._panned = self.camera and self.camera.panned(across, up), True
