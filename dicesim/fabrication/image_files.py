"""Reading the PNG, JPEG or SVG file that a part names as its image."""

import io
import struct
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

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
_GREY = ("1", "L", "LA")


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
            image, orientation = _in_srgb(file), _orientation(file)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(f"{path}: is damaged, or is not a PNG or JPEG picture. Save it again.") from None
    image.thumbnail((LARGEST, LARGEST), Image.Resampling.LANCZOS)
    # Pillow writes the other tags again as it turns a picture, and fails on one that is mistyped.
    image.info.clear()
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _orientation(file: Image.Image) -> int:
    """As EXIF numbers it, whichever type the camera gave the tag. One that cannot be read is upright."""
    with suppress(ArithmeticError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        tag = file.getexif().get(ExifTags.Base.Orientation, 1)
        return tag[0] % ord("0") if isinstance(tag, bytes) and tag else int(tag)
    return 1


def _in_srgb(file: Image.Image) -> Image.Image:
    """A colour profile that is damaged, or is for other channels, is passed over, as browsers do."""
    image = file
    if file.mode.startswith("I"):  # Pillow would clip 16 bits of grey to 8
        grey = np.asarray(file)
        alpha = 255 * (grey != file.info.get("transparency", -1))
        image = Image.fromarray(np.dstack([grey >> 8, alpha]).astype(np.uint8))
    plain = image.convert("RGBA")
    if profile := file.info.get("icc_profile"):
        channels = image if image.mode == "CMYK" else plain.convert("L" if image.mode in _GREY else "RGB")
        with suppress(ImageCms.PyCMSError):
            screen = ImageCms.createProfile("sRGB")
            if shown := ImageCms.profileToProfile(channels, io.BytesIO(profile), screen, outputMode="RGB"):
                return Image.merge("RGBA", [*shown.split(), plain.getchannel("A")])
    return plain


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
