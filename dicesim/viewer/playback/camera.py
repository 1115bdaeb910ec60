"""A camera that orbits a point. Places on the screen run from 0 to 1, rightward and upward.

So nothing here depends on pixels, whatever the window's size or the screen's density.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from dicesim.core.arrays import Floats

FIELD_OF_VIEW = math.radians(32)
_PITCHES = (math.radians(4), math.radians(90))
_DISTANCES = (0.06, 60.0)

ScreenPoint = tuple[float, float]


def look(yaw: float, pitch: float) -> Floats:
    """Rows (3, 3): right, up and backward, for one who faces `yaw` clockwise from ahead and `pitch` down."""
    right = np.array([math.cos(yaw), -math.sin(yaw), 0])
    back = np.array([-math.sin(yaw) * math.cos(pitch), -math.cos(yaw) * math.cos(pitch), math.sin(pitch)])
    return np.array([right, np.cross(back, right), back])


@dataclass(frozen=True)
class Camera:
    target: tuple[float, float, float]
    distance: float
    pitch: float
    yaw: float = 0.0
    aspect: float = 16 / 9
    field_of_view: float = FIELD_OF_VIEW

    @property
    def spread(self) -> float:
        """The height of what is seen, over its distance."""
        return 2 * math.tan(self.field_of_view / 2)

    @cached_property
    def axes(self) -> Floats:
        return look(self.yaw, self.pitch)

    @cached_property
    def eye(self) -> Floats:
        eye: Floats = self.target + self.distance * self.axes[2]
        return eye

    @cached_property
    def matrix(self) -> Floats:
        """(4, 4), from the world to OpenGL's clip space."""
        near, far = self.distance / 12, self.distance * 12 + 2
        zoom, depth = 2 / self.spread, (far + near) / (near - far)
        view = np.column_stack([self.axes, -self.axes @ self.eye])
        matrix = np.array([zoom / self.aspect * view[0], zoom * view[1], depth * view[2], -view[2]])
        matrix[2, 3] += 2 * far * near / (near - far)
        return matrix

    def project(self, points: Floats) -> Floats:
        """The places (n, 2) of points (n, 3). Those behind the camera are NaN."""
        clip = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        return clip[:, :2] / np.where(clip[:, 3:] > 0, clip[:, 3:], np.nan) / 2 + 0.5

    def pick(self, place: ScreenPoint, height: float) -> Floats | None:
        """The x and y (2,) seen at `place` on the level plane at `height`, unless that is sky."""
        across, up = (place[0] - 0.5) * self.spread * self.aspect, (place[1] - 0.5) * self.spread
        ray = np.array([across, up, -1]) @ self.axes
        if ray[2] * (height - self.eye[2]) <= 0:
            return None
        point: Floats = (self.eye + ray * (height - self.eye[2]) / ray[2])[:2]
        return point

    def nearest(self, place: ScreenPoint, points: Floats, height: float, within: float) -> int | None:
        """Which of `points` (n, 2) is nearest to what is seen at `place` at that height, if near enough."""
        if (point := self.pick(place, height)) is None:
            return None
        distances = np.linalg.norm(points - point, axis=1)
        return int(distances.argmin()) if distances.min() < within else None

    def framing(self, points: Floats, margin: float) -> Self:
        """Centred on `points` (n, 3), and just far enough back that they fill the screen but for `margin`."""
        camera = replace(self, target=tuple((points.min(axis=0) + points.max(axis=0)) / 2))
        slope = self.spread / 2 * (1 - 2 * margin) * np.array([self.aspect, 1])
        for _ in range(4):  # perspective puts the middle of the picture off the middle of the points
            seen = (points - camera.target) @ self.axes.T
            camera = replace(camera, distance=float((seen[:, 2:] + np.abs(seen[:, :2]) / slope).max()))
            places = camera.project(points)
            middle = camera.pick(tuple((places.min(axis=0) + places.max(axis=0)) / 2), camera.target[2])
            camera = (
                camera if middle is None else replace(camera, target=(middle[0], middle[1], camera.target[2]))
            )
        return camera

    def orbited(self, across: float, up: float) -> Self:
        pitch = min(max(self.pitch - math.pi * up, _PITCHES[0]), _PITCHES[1])
        return replace(self, yaw=math.remainder(self.yaw + math.tau * across, math.tau), pitch=pitch)

    def panned(self, across: float, up: float) -> Self:
        """The table follows the pointer."""
        span = self.distance * self.spread
        right, ahead, _ = look(self.yaw, math.pi / 2)
        shift = span * (across * self.aspect * right + up / max(math.sin(self.pitch), 0.3) * ahead)
        return replace(self, target=tuple(self.target - shift))

    def zoomed(self, notches: float) -> Self:
        return replace(self, distance=min(max(self.distance * 0.88**notches, _DISTANCES[0]), _DISTANCES[1]))

    def toward(self, goal: Self, share: float) -> Self:
        mine, theirs = (
            np.array([*c.target, c.distance * c.spread, c.pitch, c.yaw, c.field_of_view])
            for c in (self, goal)
        )
        mine[5] = goal.yaw + math.remainder(self.yaw - goal.yaw, math.tau)  # the short way round
        if np.abs(theirs - mine).max() < 1e-4:
            return goal
        x, y, z, span, pitch, yaw, field_of_view = (mine + share * (theirs - mine)).tolist()
        camera = replace(goal, target=(x, y, z), pitch=pitch, yaw=yaw, field_of_view=field_of_view)
        return replace(camera, distance=span / camera.spread)
