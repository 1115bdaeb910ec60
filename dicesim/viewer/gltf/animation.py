"""The nodes of a file, and the one animation that moves, shows and hides them."""

import math
from collections.abc import Sequence

import numpy as np

from dicesim.core import rotations
from dicesim.core.arrays import Floats, Track
from dicesim.viewer.gltf import axes
from dicesim.viewer.gltf.document import Document, Json

# When something appears, and when it vanishes.
Interval = tuple[float, float]
ALWAYS = ((0.0, math.inf),)


class Animation:
    """A node's own pose is that of the last frame, which a viewer shows if it plays no animations."""

    def __init__(self, document: Document, seconds: float) -> None:
        self._document, self._seconds = document, seconds
        self._channels: list[Json] = []
        self._samplers: list[Json] = []

    def add_node(
        self, contents: Json, shown: Sequence[Interval] = ALWAYS, track: Track | None = None
    ) -> None:
        """glTF cannot hide a node, so it is scaled to nothing whenever it is not `shown`."""
        keys = {"scale": self._scale_keys(shown)}
        if track:
            times, position, orientation = _from_time_zero(track)
            keys["translation"] = _needed(times, axes.vectors(position))
            keys["rotation"] = _needed(times, axes.quaternions(_continuous(orientation)))
        pose = {path: values[-1].tolist() for path, (_, values) in keys.items()}
        node = self._document.add("nodes", **contents, **pose)
        for path, (times, values) in keys.items():
            # An animation ends with its last key, so the first channel is kept even if nothing changes.
            if (values != values[0]).any() or not self._channels:
                self._add_channel(node, path, times, values)

    def finish(self, name: str) -> None:
        self._document.add("animations", name=name, channels=self._channels, samplers=self._samplers)

    def _scale_keys(self, shown: Sequence[Interval]) -> tuple[Floats, Floats]:
        appears, vanishes = np.array(shown).T
        times = np.unique(np.clip([0, *appears, *vanishes, self._seconds], 0, self._seconds))
        is_shown = ((appears <= times[:, None]) & (times[:, None] < vanishes)).any(axis=1)
        return _rising(times, np.outer(is_shown, np.ones(3)))

    def _add_channel(self, node: int, path: str, times: Floats, values: Floats) -> None:
        self._channels.append({"sampler": len(self._samplers), "target": {"node": node, "path": path}})
        self._samplers.append(
            {
                "input": self._document.add_array(times),
                "output": self._document.add_array(values),
                "interpolation": "STEP" if path == "scale" else "LINEAR",
            }
        )


def _from_time_zero(track: Track) -> tuple[Floats, Floats, Floats]:
    position, orientation = track.at(np.zeros(1))
    later = track.times > 0
    return (
        np.append(0.0, track.times[later]),
        np.vstack([position, track.position[later]]),
        np.vstack([orientation, track.orientation[later]]),
    )


def _continuous(orientation: Floats) -> Floats:
    """Of length 1, and each with the sign nearer the last, or a viewer might turn the long way round."""
    flips = np.sum(orientation[1:] * orientation[:-1], axis=1) < 0
    signs = np.cumprod(np.append(1.0, np.where(flips, -1.0, 1.0)))
    return rotations.unit(orientation * signs[:, None])


def _rising(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Of keys whose times are the same in 32 bits, the last."""
    is_last = np.append(np.diff(times.astype(np.float32)) > 0, True)
    return times[is_last], values[is_last]


def _needed(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Without the keys in the middle of a standstill."""
    times, values = _rising(times, values)
    changes = np.diff(values.astype(np.float32), axis=0).any(axis=1)
    is_needed = np.append(True, changes) | np.append(changes, False)
    return times[is_needed], values[is_needed]
