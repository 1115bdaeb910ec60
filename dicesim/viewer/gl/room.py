"""The room around the table, and the table's legs. Its light is painted into one soft picture."""

import math
from functools import cache

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from dicesim.core.arrays import Floats
from dicesim.model import palette
from dicesim.model.parts import TABLE_THICKNESS
from dicesim.viewer.gl.mesh_shapes import COLUMNS, Tags, box_mesh, mesh_of, quads
from dicesim.viewer.playback.camera import Camera

# In metres. A table that is longer than `_LONGEST_TABLE` gets a room that is larger in proportion.
_WIDTH, _HEIGHT, _TABLE_HEIGHT, _LONGEST_TABLE = 5.2, 2.6, 0.74, 2.0
_LEG, _APRON, _OVERHANG = 0.06, 0.08, 0.04
_FRAME_COLOR = "#6e482b"
# The picture has the floor in its top half. Below are two walls, each of which is used twice.
_SIDE = 768
_WALL = _SIDE // 2
_PER_METRE = _SIDE / _WIDTH
_SPINES = ("#a8433a", "#d9a441", "#3f7f8c", "#e4d8bd", "#39507e", "#6d8a4a", "#7c4a6b", "#c8702f")

_Bounds = tuple[float, float, float, float]  # left, near, right and far


def _scale(table: _Bounds) -> float:
    left, near, right, far = table
    return max(1, (right - left) / _LONGEST_TABLE, (far - near) / _LONGEST_TABLE)


def floor_height(table: _Bounds) -> float:
    return -_TABLE_HEIGHT * _scale(table)


def room_mesh(table: _Bounds) -> Floats:
    """Around a table with these bounds. The walls face inward, so none hides it from outside."""
    left, near, right, far = table
    scale, floor = _scale(table), floor_height(table)
    # Each corner is x, y, z, u and v.
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    ground = np.column_stack([square * _WIDTH / 2, np.zeros(4), 0.5 + square * 0.499]) * (1, 1, 1, 1, 0.5)
    faces = [ground]
    for side in range(4):
        start, end = square[[(side + 1) % 4, side]] * _WIDTH / 2
        top = 0.752 - 0.25 * (side % 2 == 0)
        lower = [(*start, 0, 0, top + 0.246), (*end, 0, 1, top + 0.246)]
        faces.append(np.array([*lower, (*end, _HEIGHT, 1, top), (*start, _HEIGHT, 0, top)]))
    corners = quads(*np.swapaxes(faces, 0, 1))
    position = corners[:, :3] * scale + ((left + right) / 2, (near + far) / 2, floor)
    room = mesh_of(position, (0, 0, 1), (1, 1, 1), corners[:, 3:], Tags())
    return np.vstack([room, _table_frame(table, floor)])


def shows_room(camera: Camera, table: _Bounds) -> bool:
    """False if the table fills the picture."""
    corners = (camera.pick((x, y), 0) for x in (0, 1) for y in (0, 1))
    return any(seen is None or (seen < table[:2]).any() or (seen > table[2:]).any() for seen in corners)


def _table_frame(table: _Bounds, floor: float) -> Floats:
    """Its u is negative, which stands for plain colour."""
    low, high = np.array(table[:2]), np.array(table[2:])
    shrink = min(1, *(high - low) / 0.5)
    low, high, leg = low + _OVERHANG * shrink, high - _OVERHANG * shrink, _LEG * shrink
    color, top = palette.rgb(_FRAME_COLOR), -TABLE_THICKNESS
    legs = [
        box_mesh((x, y, floor), (x + leg, y + leg, top), color)
        for x in (low[0], high[0] - leg)
        for y in (low[1], high[1] - leg)
    ]
    frame = np.vstack([*legs, box_mesh((*low + leg / 6, top - _APRON), (*high - leg / 6, top), color)])
    frame = frame[frame[:, COLUMNS["normal"]][:, 2] == 0]
    frame[:, COLUMNS["color"]] *= 0.7 + frame[:, COLUMNS["normal"]] @ [[-0.2], [-0.08], [0]]
    frame[:, COLUMNS["uv"]] = -1
    return np.asarray(frame)


@cache
def room_picture() -> Image.Image:
    random = np.random.default_rng(3)
    picture = Image.new("RGB", (_SIDE, 2 * _SIDE))
    picture.paste(_floor(random), (0, 0))
    picture.paste(_wall_with_shelves(random), (0, _SIDE))
    picture.paste(_wall_with_window(), (0, _SIDE + _WALL))
    # Out of focus, as the camera is focused on the table.
    return picture.filter(ImageFilter.BoxBlur(1))


class _Painter:
    """Paints in metres, from the middle of a picture's bottom edge."""

    def __init__(self, height: int, color: str) -> None:
        self._image = Image.new("RGB", (_SIDE, height), color)
        self._draw = ImageDraw.Draw(self._image)

    def _pixel(self, x: float, y: float) -> tuple[float, float]:
        return _SIDE / 2 + x * _PER_METRE, self._image.height - y * _PER_METRE

    def box(self, x: float, y: float, width: float, height: float, color: str, shade: float = 1) -> None:
        """`x` is of its middle, and `y` of its bottom."""
        fill = tuple(round(255 * channel * shade) for channel in palette.rgb(color))
        self._draw.rectangle((self._pixel(x - width / 2, y + height), self._pixel(x + width / 2, y)), fill)

    def polygon(self, corners: list[tuple[float, float]], color: str) -> None:
        self._draw.polygon([self._pixel(*corner) for corner in corners], color)

    def lit(self, least: float, *lamps: tuple[float, float, float]) -> Image.Image:
        """The picture under lamps that each have an x, a y and a reach."""
        y, x = np.mgrid[self._image.height / _PER_METRE : 0 : 48j, -_WIDTH / 2 : _WIDTH / 2 : 48j]
        glow = np.sum([np.exp(-((x - a) ** 2 + (y - b) ** 2) / reach**2) for a, b, reach in lamps], axis=0)
        corners = 1 - 0.35 * np.exp((np.abs(x) - _WIDTH / 2) / 0.3)
        light = (least + (1 - least) * glow[..., None] * (1, 0.9, 0.72)) * corners[..., None]
        soft = Image.fromarray((255 * light.clip(0, 1)).astype(np.uint8))
        return ImageChops.multiply(self._image, soft.resize(self._image.size, Image.Resampling.BILINEAR))


def _floor(random: np.random.Generator) -> Image.Image:
    """Boards, and a rug under the table."""
    floor, middle = _Painter(_SIDE, "#2e2018"), _WIDTH / 2
    for x in np.arange(-middle, middle + 0.1, 0.13).tolist():
        for y in (np.arange(-1.3, _WIDTH, 1.3) + random.uniform(0, 1.3)).tolist():
            floor.box(x, y, 0.115, 1.285, "#84603f", random.uniform(0.78, 1))
    bands = {0: "#22363f", 0.06: "#8a7a5e", 0.09: "#63382f", 0.3: "#8a7a5e", 0.33: "#2c4a56"}
    for inset, color in bands.items():
        floor.box(0, middle - 1.85 + inset, 2.9 - 2 * inset, 3.7 - 2 * inset, color)

    def diamond(x: float, y: float, radius: float, color: str) -> None:
        turns = [index * math.pi / 2 for index in range(4)]
        floor.polygon([(x + radius * math.cos(a), middle + y + radius * math.sin(a)) for a in turns], color)

    for x in np.linspace(-1.255, 1.255, 13).tolist():
        for y in np.linspace(-1.655, 1.655, 17).tolist():
            is_border = abs(x) > 1.2 or abs(y) > 1.6
            diamond(x, y, 0.07 if is_border else 0.06, "#85623f" if is_border else "#33535e")
            diamond(x, y, 0.03 if is_border else 0.02, "#3a3a3c" if is_border else "#4f6866")
    return floor.lit(0.4, (0, middle, 2.0))


def _panelled_wall() -> _Painter:
    wall = _Painter(_WALL, "#cdb995")
    wall.box(0, 0, _WIDTH, 0.95, "#49665f")
    for x in np.linspace(-2.275, 2.275, 8).tolist():
        wall.box(x, 0.24, 0.5, 0.58, "#49665f", 0.7)
        wall.box(x + 0.008, 0.24, 0.47, 0.555, "#49665f", 1.08)
    for y, height, shade in ((0, 0.13, 0.72), (0.13, 0.012, 1.2), (0.92, 0.02, 0.6), (0.94, 0.04, 1.25)):
        wall.box(0, y, _WIDTH, height, "#49665f", shade)
    return wall


def _wall_lamp(wall: _Painter, x: float) -> tuple[float, float, float]:
    wall.box(x, 1.3, 0.03, 0.16, "#6b5128")
    wall.polygon([(x - 0.12, 1.44), (x + 0.12, 1.44), (x + 0.07, 1.64), (x - 0.07, 1.64)], "#fffbe8")
    return x, 1.35, 0.95


def _wall_with_shelves(random: np.random.Generator) -> Image.Image:
    """Books and boxed games."""
    wall = _panelled_wall()
    wall.box(0, 0, 2.5, 1.96, "#6e4a2c")
    for middle in (-0.82, 0, 0.82):
        for y in (0.1, 0.47, 0.84, 1.21, 1.58):
            wall.box(middle, y, 0.77, 0.33, "#2a1c13")
            x = middle - 0.37
            while x < middle + 0.28:
                if x < middle and random.random() < 0.14:
                    for level in range(random.integers(2, 5)):
                        color = _SPINES[random.integers(len(_SPINES))]
                        wall.box(x + 0.17, y + 0.068 * level, random.uniform(0.26, 0.32), 0.055, color, 0.85)
                    x += 0.35
                else:
                    width, color = random.uniform(0.03, 0.06), _SPINES[random.integers(len(_SPINES))]
                    height, shade = random.uniform(0.19, 0.29), random.uniform(0.55, 0.9)
                    wall.box(x + width / 2, y, width - 0.012, height, color, shade)
                    x += width
    return wall.lit(0.42, _wall_lamp(wall, -1.75), _wall_lamp(wall, 1.75), (0, 0.6, 0.7))


def _wall_with_window() -> Image.Image:
    """Curtains, and hills at dusk."""
    wall = _panelled_wall()
    wall.box(0, 0.95, 1.6, 1.3, "#e6dcc6")
    for share in np.linspace(0, 1, 24).tolist():
        red, green, blue = (np.array([1, 0.8, 0.58]) + share * np.array([-0.6, -0.22, 0.4])).tolist()
        wall.box(0, 1.02 + 1.1 * share, 1.46, 0.05, palette.code((red, green, blue)))
    across = np.linspace(-0.73, 0.73, 24).tolist()
    hills = [(x, 1.18 + 0.06 * math.sin(4 * x) + 0.03 * math.sin(9 * x)) for x in across]
    wall.polygon([*hills, (0.73, 1.02), (-0.73, 1.02)], "#47566e")
    for x, y, width, height in ((-0.25, 1, 0.03, 1.2), (0.25, 1, 0.03, 1.2), (0, 1.62, 1.5, 0.03)):
        wall.box(x, y, width, height, "#e6dcc6")
    for side in (-1, 1):
        for fold in range(18):
            shade = 0.8 + 0.2 * math.sin(1.5 * fold)
            wall.box(side * (0.7 + 0.025 * fold), 0.06, 0.025, 2.3, "#9a4536", shade)
    wall.box(0, 2.35, 2.5, 0.03, "#4a3420")
    return wall.lit(0.42, _wall_lamp(wall, -1.8), _wall_lamp(wall, 1.8), (0, 1.5, 0.8))
