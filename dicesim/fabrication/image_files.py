"""Reading the PNG, JPEG or SVG file that a part names as its image."""

from functools import lru_cache
from pathlib import Path

from PIL import Image

from dicesim.core.errors import InputError
from dicesim.core.files import is_file, read_bytes, reading
from dicesim.fabrication.pixels import decoded
from dicesim.fabrication.svg.document import read_document
from dicesim.fabrication.svg.page import page_of, units_per_inch
from dicesim.fabrication.svg.pictures import links_to_a_picture, pictures_of
from dicesim.fabrication.svg.renderer import RendererError
from dicesim.fabrication.svg.styles import Styles
from dicesim.fabrication.svg.transforms import Box

MAX_BYTES = 100_000_000
_OF_A_DRAWING = 2400


def read_image(path: Path) -> Image.Image:
    """Upright, in sRGB with alpha, and with no metadata. It is shared, so nothing may change it."""
    if not is_file(path):
        raise InputError(f"{path}: there is no such file. Put it there, or correct its name.")
    with reading(path):
        status = path.stat()
    if isinstance(found := _read(path, path.resolve(), status.st_mtime_ns, status.st_size), str):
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
        page = page_of(document, Styles(document, units_per_inch(document)))
        [image] = pictures_of(
            document, page, Box(0, 0, page.width, page.height), _OF_A_DRAWING, [lambda _: True]
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (RendererError, ArithmeticError, RecursionError):
        raise InputError(f"{path}: cannot be drawn. Save it again, or as a PNG.") from None
    return image
