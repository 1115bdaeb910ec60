"""A PNG or a JPEG as a browser shows it: upright, and in the colours that its profile means."""

import io
import struct
import warnings
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from dicesim.core.errors import InputError

MAX_PIXELS = 120_000_000
# Of the longer side. Every graphics card takes it, and it is 300 to an inch across one of our boards.
LARGEST = 4096
_GREY = ("1", "L", "LA")


def decoded(data: bytes) -> Image.Image:
    """In sRGB with alpha, and with no metadata. An error is the end of a sentence about it."""
    too_large = InputError(f"is over {MAX_PIXELS // 10**6} million pixels. Save it smaller.")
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
        raise InputError("is damaged, or is not a PNG or JPEG picture. Save it again.") from None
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
