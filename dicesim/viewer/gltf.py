"""Animated glTF files, of playback that ends at rest. They share the window's meshes, but need no OpenGL."""

import io
import json
import math
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dicesim.core import rotations
from dicesim.core.arrays import Floats, Track
from dicesim.core.errors import InputError, warn
from dicesim.core.files import atomic
from dicesim.core.progress import Progress
from dicesim.core.units import MM
from dicesim.core.version import VERSION
from dicesim.model import Board, palette
from dicesim.model.dice import Die
from dicesim.model.palette import Color
from dicesim.viewer.cameras import CameraController, camera_goal
from dicesim.viewer.capture import OfflineSink
from dicesim.viewer.gl import meshes, textures
from dicesim.viewer.gl.mesh_shapes import COLUMNS, Tags
from dicesim.viewer.gl.textures import FaceSheet, face_sheet
from dicesim.viewer.playback.camera import FIELD_OF_VIEW
from dicesim.viewer.playback.clips import BoardAnalysis, Clip, ClipSource

# --- A binary glTF 2.0 file: its JSON objects, one buffer for their arrays and pictures, and one animation.
# trimesh writes no animations, and the glTF packages leave the packing of the buffer to their user.

Json = dict[str, Any]

# The format names these by OpenGL's numbers.
_VERTICES, _INDICES = 34962, 34963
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


# --- From a clip source to a .glb file: the dice and the camera.

# A clip with less than this left to play counts as over.
_LEAST_SECONDS = 1e-3

# A saved game rounds its paths, so one does not begin exactly where the last ended.
_SAME_PLACE, _SAME_TURN = 0.01 * MM, math.cos(math.radians(0.1) / 2)

_KEYS_A_SECOND = 30
_RIGHT, _, _UP = np.eye(3)


class _TimedClip(NamedTuple):
    start: float  # in the file's time, so the first clip's may be negative
    clip: Clip

    @property
    def end(self) -> float:
        return self.start + self.clip.duration

    @property
    def stops_at(self) -> float:
        return self.start + self.clip.stops_at


def _collect_span(
    source: ClipSource, at: float, seconds: float | None, progress: Progress
) -> tuple[list[_TimedClip], BoardAnalysis]:
    """From `at`, or from the first die after it. It lasts at least `seconds`, or else to a poster frame."""
    sink = _SpanSink(at, seconds, progress)
    sink.collect(source)
    span = sink.span
    if not span:
        played = sum(clip.duration for clip in sink.clips)
        raise InputError(f"there are no dice to show after {at:g} s, as the playback ends at {played:.1f} s.")
    if seconds is None and not span[-1].clip.is_poster:
        # The pauses after the last motion are for words, which the file does not have.
        while len(span) > 1 and not (span[-1].clip.dice and span[-1].clip.stops_at):
            span.pop()
    return span, sink.analysis


class _SpanSink(OfflineSink):
    def __init__(self, at: float, seconds: float | None, progress: Progress) -> None:
        super().__init__(seconds, progress)
        self.span: list[_TimedClip] = []
        self._next_start = -at

    def take(self, clip: Clip) -> bool:
        timed = _TimedClip(self._next_start, clip)
        if not (self.span or (clip.dice and timed.end > _LEAST_SECONDS)):
            self._next_start = min(timed.end, 0.0)
            return False
        if not clip.duration:
            return False
        self.span.append(timed)
        self._next_start = timed.end
        if self._wanted is None:
            return clip.is_poster and timed.stops_at >= 0
        # A roll of several dice is read in the clip after it, once none is cocked.
        return timed.end >= self._wanted and bool(clip.dice) and not clip.can_replay


@dataclass
class _DiePath:
    """One die, from when it appears until it is picked up. A die that is thrown again has a new path."""

    die: Die
    color: str
    appears: float
    vanishes: float = math.inf
    pieces: list[Track] = field(default_factory=list)  # in the file's time

    @property
    def track(self) -> Track:
        columns = zip(*((each.times, each.position, each.orientation) for each in self.pieces), strict=True)
        return Track(*map(np.concatenate, columns))

    def leads_to(self, die: Die, color: str, track: Track) -> bool:
        last = self.pieces[-1]
        return bool(
            color == self.color
            and math.dist(last.position[-1], track.position[0]) < _SAME_PLACE
            and abs(rotations.unit(last.orientation[-1]) @ rotations.unit(track.orientation[0])) > _SAME_TURN
            and (die, die.images) == (self.die, self.die.images)
        )


def _die_paths(span: Sequence[_TimedClip], boards: Sequence[Board]) -> list[_DiePath]:
    """Clips do not name their dice, so a die is known by where it lies."""
    paths: list[_DiePath] = []
    lying: list[_DiePath] = []
    for start, clip in span:
        unclaimed, lying = lying, []
        for index, (color, track) in enumerate(clip.dice):
            die = boards[clip.board].dice[clip.kind_of(index)]
            found = next((n for n, each in enumerate(unclaimed) if each.leads_to(die, color, track)), None)
            if found is None:
                paths.append(_DiePath(die, color, start))
            path = paths[-1] if found is None else unclaimed.pop(found)
            times = start + clip.lead + track.times
            path.pieces.append(Track(times, track.position, track.orientation))
            lying.append(path)
            # One that has fallen off the table would hang in the air where its recording ends.
            if track.position[-1, 2] < 0:
                path.vanishes = min(path.vanishes, float(times[-1]) if len(times) > 1 else start)
        for path in unclaimed:
            path.vanishes = min(path.vanishes, start)
    return [path for path in paths if path.vanishes > max(path.appears, 0)]


def _camera_path(
    name: str, aspect: float, span: Sequence[_TimedClip], boards: Sequence[Board]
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


def record_gltf(
    source: ClipSource,
    path: Path,
    aspect: float,
    camera: str,
    at: float,
    seconds: float | None,
    progress: Progress,
    overwrite: bool,
) -> None:
    """At least `seconds` from `at`, or else up to the next poster frame. `aspect` is the camera's."""
    span, analysis = _collect_span(source, at, seconds, progress)
    if analysis.heat:
        warn(f"{path}: a .glb has no heat map. Leave out --heat.")
    content = _document(span, source.boards, camera, aspect).to_bytes()
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)


def _document(span: Sequence[_TimedClip], boards: Sequence[Board], camera: str, aspect: float) -> Document:
    document = Document()
    models, animation = Models(document), Animation(document, span[-1].end)
    for board, shown in _times_on_the_table(span, boards).items():
        animation.add_node({"name": f"Board {board.name}", "mesh": models.board(board)}, shown)
    for number, path in enumerate(_die_paths(span, boards), 1):
        contents = {"name": f"Die {number}", "mesh": models.die(path.die, path.color)}
        animation.add_node(contents, [(path.appears, path.vanishes)], path.track)
    lens, track = _camera_path(camera, aspect, span, boards)
    index = document.add("cameras", name=camera, type="perspective", perspective=lens)
    animation.add_node({"name": "Camera", "camera": index}, track=track)
    animation.finish("Throws")
    return document


def _times_on_the_table(span: Sequence[_TimedClip], boards: Sequence[Board]) -> dict[Board, list[Interval]]:
    changes = [each for n, each in enumerate(span) if not n or each.clip.board != span[n - 1].clip.board]
    ends = [*(each.start for each in changes[1:]), math.inf]
    shown: dict[Board, list[Interval]] = {}
    for (start, clip), end in zip(changes, ends, strict=True):
        shown.setdefault(boards[clip.board], []).append((start, end))
    return shown


# --- The table, the board and the dice as glTF meshes, with pictures in place of the window's shaders.

_IS_TRAP = COLUMNS["tags"].start + Tags._fields.index("is_trap")
_INK_OPACITY = 0.85
_LARGEST_ARTWORK = 2048  # pixels

# Roughness, from 0 for a mirror to 1 for chalk.
_PLASTIC, _WOOD, _CARD = 0.35, 0.65, 0.9

_STRIPES_A_METRE = 55
_STRIPE_LIGHTNESS = 0.07


class Models:
    """Adds meshes to a document and returns their indices. What they share is stored once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._wood = cache(lambda: document.add_texture(textures.wood(), tiles=True))
        self._die, self._die_shape = cache(self._new_die), cache(self._new_die_shape)

    def board(self, board: Board) -> int:
        """With its table."""
        built = meshes.board_meshes(board)
        parts = *self._parts(built.parts, False), *self._parts(built.shell.triangles, True)
        primitives = [*self._table(board), *parts, *self._artwork(built), *self._letters(built)]
        return self._document.add("meshes", name=board.name, primitives=primitives)

    def die(self, die: Die, color: str) -> int:
        return self._die(die, face_sheet(die), color)

    def _new_die(self, die: Die, sheet: FaceSheet, color: str) -> int:
        shape, body, name = self._die_shape(die), palette.rgb(color), die.name.capitalize()
        picture = _two_toned(sheet.ink, body, palette.ink_on(body))
        if sheet.paint:
            picture = Image.alpha_composite(picture.convert("RGBA"), sheet.paint).convert("RGB")
        primitive = shape | self._material(name, _PLASTIC, texture=self._document.add_texture(picture))
        return self._document.add("meshes", name=name, primitives=[primitive])

    def _new_die_shape(self, die: Die) -> Json:
        mesh = meshes.die_mesh(die)
        return self._shape(mesh, mesh[:, COLUMNS["uv"]])

    def _table(self, board: Board) -> Iterator[Json]:
        is_wood = board.table.material.name == "wood"
        roughness, texture = (_WOOD, self._wood()) if is_wood else (_CARD, None)
        for color, mesh in _by_color(meshes.table_mesh(board)):
            # It has no underside, and would vanish when seen from below.
            material = self._material("Table", roughness, color, texture, double_sided=True)
            yield self._shape(mesh, mesh[:, COLUMNS["uv"]] if is_wood else None) | material

    def _parts(self, parts: Floats, double_sided: bool) -> Iterator[Json]:
        for color, mesh in _by_color(parts[parts[:, _IS_TRAP] == 0]):
            yield self._shape(mesh) | self._material("Part", _CARD, color, double_sided=double_sided)
        for color, mesh in _by_color(parts[parts[:, _IS_TRAP] != 0]):
            texture = self._document.add_texture(_stripe_picture(color), tiles=True)
            material = self._material("Trap", _CARD, texture=texture, double_sided=double_sided)
            uv = mesh[:, COLUMNS["position"]] @ [[1, 0], [1, 0], [0, 0]] * _STRIPES_A_METRE
            yield self._shape(mesh, uv) | material

    def _artwork(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        for top, artwork in built.pictured:
            left, near, right, far = artwork.shown.bounds
            for color, mesh in _by_color(top):
                uv = (mesh[:, :2] - (left, far)) / (right - left, near - far)
                texture = self._document.add_texture(artwork.within(artwork.shown, color, _LARGEST_ARTWORK))
                material = self._material("Artwork", _CARD, texture=texture)
                yield self._shape(mesh, uv) | material

    def _letters(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        if len(built.letters):
            white = Image.new("L", built.sheet.size, 255)  # and clear where there is no ink
            texture = self._document.add_texture(Image.merge("LA", (white, built.sheet)))
            for color, mesh in _by_color(built.letters):
                material = self._material("Letters", _CARD, color, texture, _INK_OPACITY)
                yield self._shape(mesh, mesh[:, COLUMNS["uv"]]) | material

    def _material(
        self,
        name: str,
        roughness: float,
        color: Color = (1.0, 1.0, 1.0),
        texture: int | None = None,
        opacity: float = 1.0,
        double_sided: bool = False,
    ) -> Json:
        """`color` is in sRGB, and tints the texture, whose alpha counts only if `opacity` is under 1."""
        surface: Json = {
            "baseColorFactor": [*map(_linear, color), opacity],
            "metallicFactor": 0,
            "roughnessFactor": roughness,
        }
        if texture is not None:
            surface["baseColorTexture"] = {"index": texture}
        look = {"alphaMode": "BLEND" if opacity < 1 else "OPAQUE", "doubleSided": double_sided}
        return {"material": self._document.add("materials", name=name, pbrMetallicRoughness=surface, **look)}

    def _shape(self, mesh: Floats, uv: Floats | None = None) -> Json:
        """A primitive but for its material, with each distinct vertex stored once."""
        columns = {
            "POSITION": y_up(mesh[:, COLUMNS["position"]]),
            "NORMAL": y_up(mesh[:, COLUMNS["normal"]]),
            **({} if uv is None else {"TEXCOORD_0": uv}),
        }
        corners = np.hstack(list(columns.values()))
        _, distinct, indices = np.unique(corners, axis=0, return_index=True, return_inverse=True)
        index_type = "<u2" if len(distinct) < 2**16 else "<u4"
        add = self._document.add_array
        return {
            "attributes": {name: add(values[distinct], _VERTICES) for name, values in columns.items()},
            "indices": add(indices.ravel().astype(index_type), _INDICES),
        }


def _by_color(mesh: Floats) -> Iterator[tuple[Color, Floats]]:
    """Each gets a material, since some viewers ignore the colours of vertices."""
    colors = mesh[:, COLUMNS["color"]]
    for red, green, blue in np.unique(colors, axis=0).tolist():
        yield (red, green, blue), mesh[(colors == (red, green, blue)).all(axis=1)]


def _stripe_picture(color: Color) -> Image.Image:
    """One stripe and one gap, from left to right."""
    red, green, blue = (min(1.0, channel + _STRIPE_LIGHTNESS) for channel in color)
    stripe = Image.new("L", (32, 1))
    stripe.paste(255, (0, 0, 16, 1))
    return _two_toned(stripe, color, (red, green, blue))


def _two_toned(ink: Image.Image, ground: Color, inked: Color) -> Image.Image:
    """With a palette, which makes a far smaller file than full colour."""
    picture = ink.copy()
    picture.putpalette(np.round(255 * np.linspace(ground, inked, 256)).astype(np.uint8).tobytes())
    return picture


def _linear(channel: float) -> float:
    """glTF's pictures are in sRGB, but its other colours are linear."""
    return round(channel / 12.92 if channel <= 0.04045 else float(((channel + 0.055) / 1.055) ** 2.4), 6)
