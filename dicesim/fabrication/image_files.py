"""Reading the PNG, JPEG or SVG file that a part names as its image."""

import io
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from dicesim.core.errors import InputError
from dicesim.core.files import check_file_size, is_file, reading
from dicesim.fabrication.svg.document import read_document
from dicesim.fabrication.svg.page import page_of, units_per_inch
from dicesim.fabrication.svg.pictures import links_to_a_picture, pictures_of
from dicesim.fabrication.svg.renderer import RendererError
from dicesim.fabrication.svg.styles import Styles
from dicesim.fabrication.svg.transforms import Box

MAX_BYTES, MAX_PIXELS = 100_000_000, 120_000_000
# Of the longer side. Every graphics card takes it, and it is 300 to an inch across one of our boards.
LARGEST = 4096
_OF_A_DRAWING = 2400


def read_image(path: Path) -> Image.Image:
    """In RGBA. It is shared, so nothing may change it."""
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
    check_file_size(path, MAX_BYTES)
    with reading(path):
        data = path.read_bytes()
    too_large = InputError(f"{path}: is over {MAX_PIXELS // 10**6} million pixels. Save it smaller.")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=("PNG", "JPEG")) as file,
        ):
            if file.width * file.height > MAX_PIXELS:
                raise too_large
            image = _in_rgba(ImageOps.exif_transpose(file) or file)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(f"{path}: is damaged, or is not a PNG or JPEG picture. Save it again.") from None
    image.thumbnail((LARGEST, LARGEST), Image.Resampling.LANCZOS)
    return image


def _in_rgba(image: Image.Image) -> Image.Image:
    """Pillow would clip 16 bits of grey to 8, and pay no heed to a printer's colour profile."""
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):
            screen = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
    return image.convert("RGBA")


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
