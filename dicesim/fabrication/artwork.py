"""The pictures on a board's parts. They are read only to be shown, so no result depends on them."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dicesim.board import Board, BoardLike, palette
from dicesim.board.checks import Fault, faults_of
from dicesim.board.parts import Outline, PartImage
from dicesim.board.toml.line_numbers import line_of
from dicesim.board.toml.reading import load_quietly
from dicesim.core.arrays import Floats
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.parsing import Settings
from dicesim.core.units import METRES_PER
from dicesim.fabrication.image_files import LARGEST, read_image

_FINEST = METRES_PER["in"] / 300


@dataclass(frozen=True, eq=False)
class Artwork:
    """A picture in its place."""

    image: Image.Image
    to_board: Floats  # (3, 3), from shares of its width and its height, counted from its top left corner

    def places_of(self, points: Floats) -> Floats:
        """Where `points` (n, 2) of the board are in the picture, as those shares."""
        places: Floats = (np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(self.to_board).T)[
            :, :2
        ]
        return places

    def within(self, outline: Outline, color: palette.Color, most: int = LARGEST) -> Image.Image:
        """In RGB, over `color`, across the bounds of an outline. A side has at `most` so many pixels."""
        left, near, right, far = outline.bounds
        own = float(np.min(np.linalg.norm(self.to_board[:2, :2], axis=0) / self.image.size))
        pixel = max(own, _FINEST, max(right - left, far - near) / most)
        width, height = (max(2, round(side / pixel)) for side in (right - left, far - near))
        # A transform does not average the pixels that it skips.
        source = self.image.convert("RGBa").reduce(max(1, min(int(pixel / own), *self.image.size)))
        from_pixels = np.array(
            [[(right - left) / width, 0, left], [0, (near - far) / height, far], [0, 0, 1]]
        )
        matrix = np.diag([*source.size, 1]) @ np.linalg.inv(self.to_board) @ from_pixels
        shown = source.transform(
            (width, height), Image.Transform.AFFINE, matrix[:2].ravel().tolist(), Image.Resampling.BILINEAR
        )
        return Image.alpha_composite(
            Image.new("RGBA", shown.size, palette.code(color)), shown.convert("RGBA")
        ).convert("RGB")

    def color_in(self, outline: Outline, color: palette.Color) -> palette.Color:
        """Its mean over `color`, from a few of its pixels."""
        left, near, right, far = outline.bounds
        grid = np.stack(
            np.meshgrid(np.linspace(left, right, 9)[1:-1], np.linspace(near, far, 9)[1:-1]), axis=-1
        )
        places = self.places_of(grid.reshape(-1, 2))
        inside = places[((places >= 0) & (places < 1)).all(axis=1)] * self.image.size
        pixels = np.array([self.image.getpixel((int(x), int(y))) for x, y in inside]).reshape(-1, 4) / 255
        red, green, blue = np.clip(
            color + pixels[:, 3] @ (pixels[:, :3] - color) / len(places), 0, 1
        ).tolist()
        return red, green, blue


def artworks_of(board: Board) -> list[Artwork | None]:
    """One for each part. An image that cannot be read is a warning, and its part is left plain."""
    for fault in image_faults(board):
        warnings.warn(fault.describe(board.path or board.name), DicesimWarning, stacklevel=3)
    found = (_artwork(part.image) for part in board.parts)
    return [each if isinstance(each, Artwork) else None for each in found]


def image_faults(board: Board) -> Iterator[Fault]:
    """One for each file."""
    for part in {part.image.path: part for part in reversed(board.parts) if part.image}.values():
        if isinstance(error := _artwork(part.image), InputError):
            problem, _, fix = str(error).rpartition(". ")
            line = line_of(board.source, ("parts", part.entry, "image"))
            yield Fault("image", part.name, line, f"is shown without its image: {problem}", fix, fatal=False)


def check_board(board: BoardLike, params: Settings | None = None) -> list[Fault]:
    """What would fail on a real table, each with its `line` and `message`, and whether it is `fatal`."""
    loaded = load_quietly(board, params or {})
    return sorted([*faults_of(loaded), *image_faults(loaded)], key=lambda fault: fault.line or 0)


def _artwork(given: PartImage | None) -> Artwork | InputError | None:
    if not (given and given.path):
        return None
    try:
        image = read_image(given.path)
    except InputError as error:
        return error
    a, b, d, e, x, y = given.frame
    scales = np.array(image.size) / np.hypot((a, b), (d, e))
    width, height = (1, 1) if given.stretches else scales / scales.min()
    covering = np.array([[width, 0, (1 - width) / 2], [0, -height, (1 + height) / 2], [0, 0, 1]])
    return Artwork(image, np.array([[a, b, x], [d, e, y], [0, 0, 1]]) @ covering)
