"""The window's camera as a glTF camera, and the path that it takes."""

import math
from collections.abc import Sequence

import numpy as np

from dicesim.board import Board
from dicesim.core import rotations
from dicesim.core.arrays import Track
from dicesim.playback.camera import FIELD_OF_VIEW
from dicesim.viewer.frames import camera_goal
from dicesim.viewer.gltf.document import Json
from dicesim.viewer.gltf.span import TimedClip
from dicesim.viewer.named_cameras import CameraController

_KEYS_A_SECOND = 30
_RIGHT, _, _UP = np.eye(3)


def camera_path(
    name: str, aspect: float, span: Sequence[TimedClip], boards: Sequence[Board]
) -> tuple[Json, Track]:
    """Its lens, and its path. When it is not turned, it looks level and straight ahead."""
    times = np.linspace(0, span[-1].end, 1 + math.ceil(span[-1].end * _KEYS_A_SECOND))
    playing = np.searchsorted([each.start for each in span], times, side="right") - 1
    controller, cameras = CameraController(name), []
    for time, index in zip(times.tolist(), playing.tolist(), strict=True):
        start, clip = span[index]
        goal = camera_goal(name, boards[clip.board], aspect, clip, time - start)
        cameras.append(controller.glide(goal, times[1]))
    yaw, pitch, distance = np.array([(each.yaw, each.pitch, each.distance) for each in cameras]).T
    orientation = rotations.compose(rotations.about(_UP, -yaw), rotations.about(_RIGHT, -pitch))
    # With the near plane any closer, print would flicker on the card under it.
    near, far = distance.min() / 12, distance.max() * 12 + 2
    lens = {"yfov": FIELD_OF_VIEW, "aspectRatio": aspect, "znear": near, "zfar": far}
    return lens, Track(times, np.array([each.eye for each in cameras]), orientation)
