"""A binary glTF 2.0 file: its JSON objects, one buffer for their arrays and pictures, and one animation.

trimesh writes no animations, and the glTF packages leave the packing of the buffer to their user.
"""

import io
import json
import math
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dicesim.core import rotations
from dicesim.core.arrays import Floats, Track
from dicesim.core.version import VERSION

Json = dict[str, Any]

# The format names these by OpenGL's numbers.
VERTICES, INDICES = 34962, 34963
_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_LINEAR, _MIPMAPS, _CLAMP, _REPEAT = 9729, 9987, 33071, 10497

# When something appears, and when it vanishes.
Interval = tuple[float, float]
_ALWAYS = ((0.0, math.inf),)


class Document:
    """Each method that adds something returns the index by which other objects refer to it."""

    def __init__(self) -> None:
        self._lists = defaultdict[str, list[Json]](list)
        self._buffer = bytearray()

    def add(self, kind: str, **fields: Any) -> int:
        """`kind` is the name of one of the format's lists, such as "nodes"."""
        self._lists[kind].append(fields)
        return len(self._lists[kind]) - 1

    def add_array(self, values: NDArray[Any], target: int | None = None) -> int:
        """Scalars (n,) or vectors (n, k). Floats are stored in 32 bits."""
        values = values.astype("<f4") if values.dtype.kind == "f" else values
        rows = values.reshape(len(values), -1)
        return self.add(
            "accessors",
            bufferView=self._add_bytes(values.tobytes(), **{"target": target} if target else {}),
            componentType=_COMPONENT_TYPES[values.dtype.str],
            type="SCALAR" if values.ndim == 1 else f"VEC{rows.shape[1]}",
            count=len(rows),
            min=rows.min(axis=0).tolist(),
            max=rows.max(axis=0).tolist(),
        )

    def add_texture(self, picture: Image.Image, tiles: bool = False) -> int:
        """A picture in full colour is stored as a JPEG, and any other as a PNG."""
        encoded, kind = io.BytesIO(), "jpeg" if picture.mode == "RGB" else "png"
        picture.save(encoded, kind, quality=90, subsampling=0)
        image = self.add("images", bufferView=self._add_bytes(encoded.getvalue()), mimeType=f"image/{kind}")
        wrap = _REPEAT if tiles else _CLAMP
        sampler = self.add("samplers", magFilter=_LINEAR, minFilter=_MIPMAPS, wrapS=wrap, wrapT=wrap)
        return self.add("textures", source=image, sampler=sampler)

    def to_bytes(self) -> bytes:
        """With one scene, which holds every node."""
        whole = {
            "asset": {"version": "2.0", "generator": f"dicesim {VERSION}"},
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self._lists["nodes"])))}],
            "buffers": [{"byteLength": len(self._buffer)}],
            **self._lists,
        }
        text = _padded(json.dumps(whole, separators=(",", ":"), allow_nan=False).encode(), b" ")
        chunks = b"".join(
            struct.pack("<I4s", len(content), kind) + content
            for kind, content in ((b"JSON", text), (b"BIN\0", bytes(self._buffer)))
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def _add_bytes(self, content: bytes, **fields: int) -> int:
        place = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(content)}
        self._buffer += _padded(content, b"\0")
        return self.add("bufferViews", **place, **fields)


def _padded(content: bytes, filler: bytes) -> bytes:
    return content + filler * (-len(content) % 4)


class Animation:
    """A node's own pose is that of the last frame, which a viewer shows if it plays no animations."""

    def __init__(self, document: Document, seconds: float) -> None:
        self._document, self._seconds = document, seconds
        self._channels: list[Json] = []
        self._samplers: list[Json] = []

    def add_node(
        self, contents: Json, shown: Sequence[Interval] = _ALWAYS, track: Track | None = None
    ) -> None:
        """glTF cannot hide a node, so it is scaled to nothing whenever it is not `shown`."""
        keys = {"scale": self._scale_keys(shown)}
        if track:
            times, position, orientation = _from_time_zero(track)
            keys["translation"] = _needed(times, y_up(position))
            keys["rotation"] = _needed(times, _y_up_quaternions(_continuous(orientation)))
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
        arrays = {"input": self._document.add_array(times), "output": self._document.add_array(values)}
        self._samplers.append(arrays | {"interpolation": "STEP" if path == "scale" else "LINEAR"})


def _from_time_zero(track: Track) -> tuple[Floats, Floats, Floats]:
    start, turn = track.at(np.zeros(1))
    later = track.times > 0
    times = np.append(0.0, track.times[later])
    return times, np.vstack([start, track.position[later]]), np.vstack([turn, track.orientation[later]])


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


def y_up(given: Floats) -> Floats:
    """Positions or directions (..., 3), from the board's frame to glTF's. The thrower looks along -z."""
    turned: Floats = given[..., [0, 2, 1]] * (1, 1, -1)
    return turned


def _y_up_quaternions(given: Floats) -> Floats:
    """(..., 4), from the order w, x, y, z to glTF's x, y, z, w."""
    turned: Floats = given[..., [1, 3, 2, 0]] * (1, 1, -1, 1)
    return turned
