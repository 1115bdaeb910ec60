"""A binary glTF 2.0 file: lists of JSON objects, and one buffer for their arrays and pictures.

trimesh writes no animations, and the glTF packages leave the packing of the buffer to their user.
"""

import io
import json
import struct
from collections import defaultdict
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from dicesim.core.version import VERSION

Json = dict[str, Any]

# The format names these by OpenGL's numbers.
VERTICES, INDICES = 34962, 34963
_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_LINEAR, _MIPMAPS, _CLAMP, _REPEAT = 9729, 9987, 33071, 10497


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
        view = self.add(
            "bufferViews", buffer=0, byteOffset=len(self._buffer), byteLength=len(content), **fields
        )
        self._buffer += _padded(content, b"\0")
        return view


def _padded(content: bytes, filler: bytes) -> bytes:
    return content + filler * (-len(content) % 4)
