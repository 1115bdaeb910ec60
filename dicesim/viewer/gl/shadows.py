"""Shadows: a board's, worked out once from its heights, and what a shader needs for each die's.

One picture from above holds the light on every part that is solid down to the table. Shells are not in it.
Their shadows come from the depths that are seen from the lamp.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.model import Board, Part
from dicesim.model.dice import Die
from dicesim.model.towers import towers_of
from dicesim.viewer.gl.textures import Singles
from dicesim.viewer.playback.camera import look

# The lamp is high on the thrower's left, and a little beyond the board. So the front of a step is in shade,
# and its shadow falls where the thrower can see it.
_LAMP_YAW, _LAMP_PITCH = math.radians(122), math.radians(49)
LAMP = look(_LAMP_YAW, _LAMP_PITCH)
_LAMP_RADIUS = 0.2  # in radians
_LOWEST_SKY, _HIGHEST_SKY = math.radians(30), math.radians(66)
_LAMP_RAYS, _SKY_RAYS = 10, 12
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
# A step of card is a pixel or two high from the thrower's seat, so it casts the shadow of a taller one.
# Heights gain up to `_EXAGGERATION`, most of it by the time that they reach `_LOW`.
_EXAGGERATION, _LOW = 11 * MM, 5 * MM
_SHADE_WIDTH, _SHADE_TOP = 6 * MM, 12 * MM  # of the soft shade beside a step
_FINEST_TEXEL = 0.4 * MM
# Heights are counted in this many steps, as 16-bit integers are several times quicker than floats.
_STEPS = 8000

_Shorts = NDArray[np.int16]

# These are as in die.glsl and die_shadow.frag.
_DIRECTIONS, _FACES = 24, 12
_CONTACT_REACH, _BLUR = 1.7, 0.2
_ANGLES = np.arange(_DIRECTIONS) * math.tau / _DIRECTIONS
_ACROSS_THE_LIGHT = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) @ LAMP[:2]


def _lit_parts(board: Board) -> tuple[Part, ...]:
    return (*board.launch_zones, *board.parts) or (board.table,)


def lamp_pool(board: Board) -> tuple[float, float, float]:
    """Its middle, which is a little toward where dice are thrown, and one over its radius squared."""
    low, high = shapely.total_bounds([part.outline for part in _lit_parts(board)]).reshape(2, 2)
    ahead = np.mean([zone.on_board((0, 1)) for zone in board.launch_zones] or [np.zeros(2)], axis=0)
    x, y = (low + (0.5 + 0.15 * ahead) * (high - low)).tolist()
    return x, y, 1 / (0.75 * float(max(high - low)) + 0.15) ** 2


@dataclass(frozen=True)
class Grid:
    """Square texels over a board and as far around it as its shadows reach. The first row is the nearest."""

    left: float
    near: float
    texel: float
    size: tuple[int, int]
    tallest: float
    has_every_part: bool  # or else a die may lie on a shell, above any of its heights

    @classmethod
    def over(cls, board: Board, texels: int) -> Self:
        parts, towers = _lit_parts(board), towers_of(board)
        casters = (part for part in parts if part.is_prism and not any(each.holds(part) for each in towers))
        tallest = max([1 * MM, *(part.top.height if part.top.is_level else part.highest for part in casters)])
        bounds = np.array([part.outline.bounds for part in parts])
        reach = (tallest + _EXAGGERATION) / math.tan(_LOWEST_SKY)
        low, high = bounds[:, :2].min(axis=0) - reach, bounds[:, 2:].max(axis=0) + reach
        texel = max(_FINEST_TEXEL, math.sqrt(np.prod(high - low) / texels), max(high - low) / 4000)
        # The outermost texels are drawn out over the rest of the table, so they must be clear of any shadow.
        left, near = (low - 4 * texel).tolist()
        columns, rows = ((high - low) // texel + 9).astype(int).tolist()
        return cls(left, near, texel, (columns, rows), tallest, board.is_all_prisms)

    @property
    def frame(self) -> tuple[float, float, float, float]:
        """Its left and near edges, and one over its width and its depth."""
        return self.left, self.near, 1 / (self.texel * self.size[0]), 1 / (self.texel * self.size[1])

    def places_of(self, points: Floats) -> NDArray[np.int_]:
        """The column and row (..., 2) that is nearest to each point (..., 2)."""
        places = (points - (self.left, self.near)) / self.texel
        return places.clip(0, np.array(self.size) - 1).astype(int)


def depth_view(points: Floats, axes: Floats, texels: int) -> tuple[Floats, float]:
    """A matrix (4, 4) to see all `points` (n, 3) along `axes` with no perspective, and its texel's width.

    The outermost texels are drawn out over the rest of the table, so they are left clear.
    """
    seen = axes @ points.T
    low, high = seen.min(axis=1), seen.max(axis=1)
    half = (0.51 * (high - low) + MM) * (1, 1, -1)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([axes, -(low + high) / 2]) / half[:, None]
    return matrix, 2 * float(half[:2].max()) / texels


def light_map(heights: Singles, grid: Grid) -> Image.Image:
    """Red is the share of the lamp that is seen, green that of the sky, and blue the root of the height.

    At a step these are of its foot, and alpha is the share of the lamp at its top. A shader tells the two
    apart by height, so a shadow does not creep onto the edge that casts it.
    """
    true_heights = np.linspace(0, grid.tallest, _STEPS + 1)
    raised = true_heights + _EXAGGERATION * (1 - np.exp(-true_heights / _LOW))
    steps = np.rint(heights * (_STEPS / grid.tallest)).astype(np.int16)
    casters = np.rint(raised * (_STEPS / raised[-1])).astype(np.int16).take(steps, mode="clip")
    run = grid.texel * _STEPS / raised[-1]
    lamp = _without_bands(_seen(casters, run, _lamp_rays()), _LAMP_RAYS, 1 * MM / grid.texel)
    sky = _without_bands(_seen(casters, run, _sky_rays()), _SKY_RAYS, 4 * MM / grid.texel)
    sky = (sky * _openness(heights, grid.texel)).astype(np.uint8)
    foot, top_lamp = steps.copy(), lamp.copy()

    rows, columns = np.nonzero(_is_uneven(steps))
    around = np.array([(rows + y) * steps.shape[1] + columns + x for y in (-1, 0, 1) for x in (-1, 0, 1)])
    near, own = steps.take(around), steps[rows, columns]
    # On an even slope the rise and the fall cancel, which leaves only steps.
    bend = near.max(axis=0) + near.min(axis=0) - 2 * own
    low, high = own + np.minimum(bend, 0), own + np.maximum(bend, 0)
    foot[rows, columns] = low
    for shares, level in ((top_lamp, high), (lamp, low), (sky, low)):
        weights = 1 / (np.abs(near - level).astype(np.float32) + 0.1 * run) ** 2
        shares[rows, columns] = (shares.take(around) * weights).sum(axis=0) / weights.sum(axis=0)
    root = np.ceil(255 * np.sqrt(np.arange(_STEPS + 1) / _STEPS)).astype(np.uint8).take(foot, mode="clip")
    return Image.merge("RGBA", [Image.fromarray(each) for each in (lamp, sky, root, top_lamp)])


def lamp_seen_from(points: Floats, radii: Singles, heights: Singles, grid: Grid) -> Floats:
    """The share (n,) of the lamp that reaches balls of `radii` (n,) at `points` (n, 3)."""
    ray = points[:, None] + np.linspace(0, grid.tallest / LAMP[2, 2], 48)[:, None] * LAMP[2]
    columns, rows = np.moveaxis(grid.places_of(ray[..., :2]), -1, 0)
    tops = heights[rows, columns]
    clearance = np.where(tops > points[:, 2:], ray[..., 2] - tops, np.inf).min(axis=1)
    seen: Floats = (0.5 + 0.5 * clearance / radii).clip(0, 1)
    return seen


def _lamp_rays() -> list[tuple[float, float]]:
    """The yaw and pitch of each, spread evenly over the lamp."""
    rays = []
    for index in range(_LAMP_RAYS):
        far, turn = _LAMP_RADIUS * math.sqrt((index + 0.5) / _LAMP_RAYS), index * _GOLDEN_ANGLE
        yaw = _LAMP_YAW + far * math.cos(turn) / math.cos(_LAMP_PITCH)
        rays.append((yaw, _LAMP_PITCH + far * math.sin(turn)))
    return rays


def _sky_rays() -> list[tuple[float, float]]:
    pitches = np.linspace(_LOWEST_SKY, _HIGHEST_SKY, _SKY_RAYS).tolist()
    return [(index * _GOLDEN_ANGLE, pitch) for index, pitch in enumerate(pitches)]


def _seen(steps: _Shorts, run: float, rays: list[tuple[float, float]]) -> NDArray[np.uint8]:
    """The share of the rays that reach each texel, out of 255. `run` is a texel's width in steps."""
    total = np.zeros(steps.shape, np.uint16)
    for yaw, pitch in rays:
        toward, drop = look(yaw, 0)[2, :2], run * math.tan(pitch)
        ceiling, first_drop = _shadow_ceiling(steps, toward, drop)
        # A texel at the end of a shadow is partly lit.
        clearance = np.subtract(steps, ceiling, out=ceiling)
        clearance.clip(np.int16(0), np.int16(first_drop), out=clearance)
        total += (clearance * np.float32(255.5 / first_drop)).astype(np.uint8)
    return (total // len(rays)).astype(np.uint8)


def _shadow_ceiling(steps: _Shorts, toward: Floats, drop: float) -> tuple[_Shorts, int]:
    """The height below which each texel is hidden from a ray, and how far the ray drops from one to the next.

    Each pass doubles the distance that has been searched.
    """
    width, flat = steps.shape[1], steps.ravel()

    def lowered(values: _Shorts, distance: int) -> tuple[_Shorts, int]:
        x, y = np.rint(toward / np.abs(toward).max() * distance).astype(int).tolist()
        fall, shift = min(max(round(drop * math.hypot(x, y)), 1), _STEPS), y * width + x
        # What wraps around to the next row is margin, and so level.
        moved = np.roll(values, -shift)
        moved -= fall
        return moved, fall

    ceiling, first_drop = lowered(flat, 1)
    distance = 1
    while distance * drop < _STEPS:
        np.maximum(ceiling, lowered(ceiling, distance)[0], out=ceiling)
        distance *= 2
    return ceiling.reshape(steps.shape), first_drop


def _without_bands(shares: NDArray[np.uint8], rays: int, radius: float) -> NDArray[np.uint8]:
    """Blurred, but by no more than hides the step from one ray to the next."""
    blurred = np.asarray(Image.fromarray(shares).filter(ImageFilter.BoxBlur(radius)), dtype=np.int16)
    most = np.int16(128 // rays)
    return np.asarray(shares + (blurred - shares).clip(-most, most), dtype=np.uint8)


def _openness(heights: Singles, texel: float) -> Singles:
    """Less than 1 beside a low step. It is a wider and fainter shade than the sky's rays give."""
    levels = (heights * (255 / _SHADE_TOP)).clip(0, 255).astype(np.uint8)
    around = np.asarray(Image.fromarray(levels).filter(ImageFilter.GaussianBlur(_SHADE_WIDTH / texel)))
    depth = (around.astype(np.float32) - levels).clip(0) * (_SHADE_TOP / 255)
    return np.asarray(1 - np.minimum(0.8 * depth / (depth + 0.7 * MM), 0.42))


def _is_uneven(steps: _Shorts) -> NDArray[np.bool_]:
    """Whether each texel has a neighbour of another height."""
    uneven = np.zeros(steps.shape, bool)
    rows, columns = steps.shape
    for y, x in np.ndindex(3, 3):
        uneven[1:-1, 1:-1] |= steps[y : rows - 2 + y, x : columns - 2 + x] != steps[1:-1, 1:-1]
    return uneven


def die_shadows(
    die: Die, positions: Floats, turns: Floats, heights: Singles, grid: Grid
) -> tuple[Floats, Floats, Floats]:
    """The outline, faces and box of die.glsl, for dice at `positions` (n, 3) with `turns` (n, 3, 3)."""
    directions, normals = _ACROSS_THE_LIGHT @ turns, die.normals @ turns.swapaxes(1, 2)
    lowest = np.argsort(normals[..., 2])[:, np.arange(_FACES) % len(die.normals)]
    faces = np.dstack([np.take_along_axis(normals, lowest[..., None], axis=1), die.depths[lowest]])
    outlines = (directions @ die.core.T).max(axis=2) + die.edge_radius
    fall = positions[:, 2:].clip(0) / LAMP[2, 2]
    middle, landing = positions[:, :2], positions[:, :2] - fall * LAMP[2, :2]
    contact, cast = _CONTACT_REACH * die.radius, (die.radius + _BLUR * fall) / LAMP[2, 2]
    lows, highs = np.minimum(middle - contact, landing - cast), np.maximum(middle + contact, landing + cast)
    boxes = np.zeros((len(positions), 2, 3))
    boxes[:, 0, :2], boxes[:, 1, :2] = lows, highs
    places = grid.places_of(boxes[..., :2]).tolist()
    tops = [heights[near : far + 1, left : right + 1].max() for (left, near), (right, far) in places]
    boxes[:, 1, 2] = (
        np.minimum(tops if grid.has_every_part else np.inf, positions[:, 2] + contact) + 0.05 * die.radius
    )
    return outlines, faces, boxes
