"""The pictures on a board's parts, from PNG, JPEG or SVG files. No result depends on them.

Every file that holds a picture gets it from `Artwork.within`, which leaves out whatever does not show.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageTransform

from dicesim.core.arguments import checked
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, warn
from dicesim.core.files import file_stamp, is_file, read_bytes
from dicesim.core.units import METRES_PER, MM, Settings
from dicesim.fabrication.pixels import LARGEST, decoded
from dicesim.fabrication.svg.document import read_document
from dicesim.fabrication.svg.renderer import RendererError, links_to_a_picture, pictures_of
from dicesim.fabrication.svg.styles import Styles, page_of
from dicesim.fabrication.svg.transforms import Box, apply, apply_to_area, inverse, matrix
from dicesim.model import Board, BoardLike, palette
from dicesim.model.board_file.document import line_of
from dicesim.model.board_file.reading import load_quietly
from dicesim.model.checks import Fault, faults_of, line_of_die
from dicesim.model.outlines import polygons, tidy
from dicesim.model.parts import SAME_LEVEL, Outline, Part, PartImage
from dicesim.model.zones import outline_on

# Of a pixel. A coarser picture is enlarged, so that it can be cut off cleanly at an outline.
_FINEST, _COARSEST = METRES_PER["in"] / 300, 0.3 * MM

MAX_BYTES = 100_000_000
_PIXELS_OF_A_DRAWING = 2400


@dataclass(frozen=True, eq=False)
class Artwork:
    """A picture in its place."""

    image: Image.Image
    to_board: Floats  # (3, 3), from shares of its width and its height, counted from its top left corner
    shown: Outline  # as much of its part as nothing lies on

    def places_of(self, points: Floats) -> Floats:
        """Where `points` (n, 2) of the board are in the picture, as those shares."""
        return apply(inverse(self.to_board), points)

    def within(self, outline: Outline, color: palette.Color, most: int = LARGEST) -> Image.Image:
        """What shows of it in an outline, in RGB across its bounds. The rest is `color`.

        A side has at `most` so many pixels.
        """
        left, near, right, far = outline.bounds
        own = float(np.min(np.linalg.norm(self.to_board[:2, :2], axis=0) / self.image.size))
        pixel = max(min(own, _COARSEST), _FINEST, max(right - left, far - near) / most)
        width, height = (max(2, round(side / pixel)) for side in (right - left, far - near))
        # A transform does not average the pixels that it skips.
        source = self.image.convert("RGBa").reduce(max(1, min(int(pixel / own), *self.image.size)))
        from_pixels = matrix((right - left) / width, 0, 0, (near - far) / height, left, far)
        to_source = np.diag([*source.size, 1]) @ inverse(self.to_board) @ from_pixels
        affine = ImageTransform.AffineTransform(to_source[:2].ravel().tolist())
        whole = source.transform((width, height), affine, resample=Image.Resampling.BILINEAR).convert("RGBA")
        plain = Image.new("RGB", whole.size, palette.code(color))
        flat = Image.composite(whole.convert("RGB"), plain, whole)
        area = apply_to_area(inverse(from_pixels), tidy(outline & self.shown))
        # Only pixels that show whole are kept. They are spread over the edge, or it would have a plain rim.
        mask = _mask(area.buffer(-1), whole.size)
        for shift in itertools.product((-2, 2, 0), (-2, 2, 0)):
            plain.paste(flat, shift, mask)
        return plain

    def color_in(self, outline: Outline, color: palette.Color) -> palette.Color:
        """Its mean over `color`, from a few of its pixels."""
        left, near, right, far = outline.bounds
        grid = np.meshgrid(np.linspace(left, right, 9)[1:-1], np.linspace(near, far, 9)[1:-1])
        places = self.places_of(np.stack(grid, axis=-1).reshape(-1, 2))
        inside = places[((places >= 0) & (places < 1)).all(axis=1)] * self.image.size
        pixels = np.array([self.image.getpixel((int(x), int(y))) for x, y in inside]).reshape(-1, 4) / 255
        mean = color + pixels[:, 3] @ (pixels[:, :3] - color) / len(places)
        red, green, blue = np.clip(mean, 0, 1).tolist()
        return red, green, blue


def artworks_of(board: Board) -> list[Artwork | None]:
    """One for each part. A part is plain if it is wholly covered, or, with a warning, its image is unread."""
    for fault in image_faults(board):
        warn(fault.describe(board.path or board.name))
    parts = [*board.parts, *board.launch_zones]
    nearby, found = shapely.STRtree([part.outline for part in parts]), list[Artwork | None]()
    for index, part in enumerate(board.parts):
        found.append(None)
        if part.image and isinstance(image := _image(part.image), Image.Image):
            others = (other for other in nearby.query(part.outline).tolist() if other != index)
            hidden = [_hidden_by(parts[other], part, is_later=other > index) for other in others]
            if shown := tidy(part.outline - shapely.union_all(hidden)):
                found[index] = Artwork(image, _to_board(part.image, image.size), shown)
    return found


def image_faults(board: Board) -> Iterator[Fault]:
    """One for each file."""
    for part in {part.image.path: part for part in reversed(board.parts) if part.image}.values():
        if isinstance(error := _image(part.image), InputError):
            problem, _, fix = str(error).rpartition(". ")
            line = line_of(board.source, ("parts", part.entry, "image"))
            yield Fault("image", part.name, line, f"is shown without its image: {problem}", fix, fatal=False)


def symbol_faults(board: Board) -> Iterator[Fault]:
    """One for each file."""
    dice = {path: die for die in reversed(board.dice) for path in die.images if path}
    for path, die in dice.items():
        try:
            read_image(path)
        except InputError as error:
            problem, _, fix = f"a die shows a name in place of its image: {error}".rpartition(". ")
            yield Fault("image", "", line_of_die(board, die, "symbols"), problem, fix, fatal=False)


@checked
def check_board(board: BoardLike, params: Settings | None = None) -> list[Fault]:
    """What would fail on a real table, each with its `line` and `message`, and whether it is `fatal`."""
    loaded = load_quietly(board, params or {})
    faults = [*faults_of(loaded), *image_faults(loaded), *symbol_faults(loaded)]
    return sorted(faults, key=lambda fault: fault.line or 0)


def _image(given: PartImage | None) -> Image.Image | InputError | None:
    try:
        return read_image(given.path) if given and given.path else None
    except InputError as error:
        return error


def _to_board(given: PartImage, size: tuple[int, int]) -> Floats:
    a, b, d, e, x, y = given.frame
    scales = np.array(size) / np.hypot((a, b), (d, e))
    width, height = (1, 1) if given.stretches else scales / scales.min()
    covering = matrix(width, 0, 0, -height, (1 - width) / 2, (1 + height) / 2)
    return matrix(a, d, b, e, x, y) @ covering


def _hidden_by(cover: Part, part: Part, is_later: bool) -> Outline:
    """Either may slope. Of two in one plane, print is over card, and otherwise the later is on top."""
    if cover.mesh:
        return shapely.Polygon()
    if np.abs(np.subtract(cover.top, part.top)).max() >= SAME_LEVEL:
        return outline_on(cover, part)
    return cover.outline if (cover.printed, is_later) > (part.printed, False) else shapely.Polygon()


def _mask(area: shapely.Geometry, size: tuple[int, int]) -> Image.Image:
    """`area` is in pixels. Larger rings are drawn first, as one may be inside another."""
    mask = Image.new("1", size)
    rings = shapely.get_rings(shapely.orient_polygons(polygons(area) or area))
    for ring in sorted(rings, key=lambda ring: -ring.envelope.area):
        ImageDraw.Draw(mask).polygon(list(ring.coords), fill=int(ring.is_ccw))
    return mask


def read_image(path: Path) -> Image.Image:
    """Upright, in sRGB with alpha, and with no metadata. It is shared, so nothing may change it."""
    if not is_file(path):
        raise InputError(f"{path}: there is no such file. Put it there, or correct its name.")
    if isinstance(found := _read(path, path.resolve(), file_stamp(path)), str):
        raise InputError(found)
    return found


@lru_cache(maxsize=16)
def _read(path: Path, *_stamp: object) -> Image.Image | str:
    """A fault is kept too, as hundreds of parts may name one file."""
    try:
        return _drawing(path) if path.suffix.lower() in (".svg", ".svgz") else _pixels(path)
    except InputError as error:
        return str(error)


def _pixels(path: Path) -> Image.Image:
    data = read_bytes(path, MAX_BYTES)
    try:
        return decoded(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _drawing(path: Path) -> Image.Image:
    document = read_document(path)
    try:
        if links_to_a_picture(document):
            raise InputError("it links to a picture in another file, which is not opened. Embed that.")
        page = page_of(Styles(document))
        view = Box(0, 0, page.width, page.height)
        return pictures_of(document, page, view, _PIXELS_OF_A_DRAWING, [lambda _: True])[0]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (RendererError, ArithmeticError, RecursionError):
        raise InputError(f"{path}: cannot be drawn. Save it again, or as a PNG.") from None
