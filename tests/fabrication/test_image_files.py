"""Colour profiles and EXIF tags, written here byte by byte."""

import base64
import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from dicesim.fabrication import artwork
from dicesim.fabrication.artwork import read_image

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"TEMP").replace(b"bXYZ", b"rXYZ").replace(b"TEMP", b"bXYZ")


def profile(spaces, tag, content):
    """Of version 2, with one tag."""
    head = struct.pack(">I4xI12s", 144 + len(content), 0x02100000, spaces) + SRGB[24:128]
    return head + struct.pack(">I4sII", 1, tag, 144, len(content)) + content


LINEAR_GREY = profile(b"mntrGRAYXYZ ", b"kTRC", b"curv" + bytes(8))
# All four inks make black, and any fewer a grey of half lightness.
_STRAIGHT, _IDENTITY = bytes(range(256)), (np.eye(3) * 65536).astype(">i4").tobytes()
_TABLE = (
    b"mft1"
    + bytes([0, 0, 0, 0, 4, 3, 2, 0])
    + _IDENTITY
    + _STRAIGHT * 4
    + bytes([128] * 45 + [0, 128, 128])
    + _STRAIGHT * 3
)
ALL_GREY_INKS = profile(b"prtrCMYKLab ", b"A2B0", _TABLE)
BLUE = Image.new("RGB", (8, 8), "blue")


@pytest.mark.parametrize(
    ("name", "picture", "icc", "color"),
    [
        ("a.png", BLUE, SWAPPED, (255, 0, 0, 255)),
        ("a.jpg", BLUE, SWAPPED, (255, 0, 0, 255)),
        ("a.png", BLUE.convert("P"), SWAPPED, (255, 0, 0, 255)),
        ("a.png", Image.new("RGBA", (8, 8), (0, 0, 255, 99)), SWAPPED, (255, 0, 0, 99)),
        ("a.jpg", Image.new("L", (8, 8), 128), LINEAR_GREY, (188, 188, 188, 255)),
        ("a.png", Image.new("LA", (8, 8), (128, 99)), LINEAR_GREY, (188, 188, 188, 99)),
        ("a.png", Image.new("I;16", (8, 8), 32768), LINEAR_GREY, (188, 188, 188, 255)),
        ("a.jpg", BLUE.convert("CMYK"), ALL_GREY_INKS, (119, 119, 119, 255)),
        ("a.png", BLUE, SWAPPED[:200], (0, 0, 255, 255)),
        ("a.jpg", BLUE, b"not a profile", (0, 0, 255, 255)),
        ("a.jpg", BLUE, ALL_GREY_INKS, (0, 0, 255, 255)),
        ("a.png", BLUE, LINEAR_GREY, (0, 0, 255, 255)),
    ],
    ids=lambda value: getattr(value, "mode", ""),
)
def test_a_colour_profile_is_applied_unless_it_cannot_be(tmp_path, name, picture, icc, color):
    picture.save(tmp_path / name, icc_profile=icc)
    assert read_image(tmp_path / name).getpixel((4, 4)) == pytest.approx(color, abs=3)


def exif(*tags):
    """Each has its number, its type, its count and its value."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
@pytest.mark.parametrize(
    ("tags", "is_turned"),
    [
        (exif((274, 3, 1, b"\6"), (282, 2, 3, b"72")), True),  # a resolution as text
        (exif((274, 3, 1, b"\6"), (34665, 2, 2, b"x")), True),  # and a pointer
        (exif((274, 2, 2, b"6")), True),
        (exif((274, 1, 1, b"\6")), True),
        (exif((274, 7, 1, b"6")), True),
        (exif((274, 11, 1, struct.pack("<f", 6))), True),
        (exif((274, 2, 3, b"up")), False),
        (exif((274, 3, 1, b"\x63")), False),
        (b"Exif\0\0II*", False),
        (b"Exif\0\0not a table of tags", False),
    ],
    ids=lambda _: "",
)
def test_a_picture_is_upright_whatever_is_wrong_with_its_tags(tmp_path, name, tags, is_turned):
    picture = Image.new("L", (32, 16))
    picture.paste(255, (0, 0, 8, 8))
    picture.save(tmp_path / name, exif=tags)
    upright = np.rot90(picture, -1 if is_turned else 0)
    assert np.array_equal(np.asarray(read_image(tmp_path / name))[..., 0] > 127, upright > 127)


@pytest.mark.parametrize(
    ("mode", "icc", "color"), [("RGB", SWAPPED, (255, 0, 0)), ("CMYK", b"", (0, 0, 255))]
)
def test_a_picture_inside_a_drawing_is_shown_as_it_is_alone(tmp_path, monkeypatch, mode, icc, color):
    monkeypatch.setattr(artwork, "_PIXELS_OF_A_DRAWING", 240)
    BLUE.convert(mode).save(file := io.BytesIO(), "JPEG", icc_profile=icc)
    link = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    page = 'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"'
    (tmp_path / "a.svg").write_text(f'<svg {page}><image width="8" height="8" href="{link}"/></svg>')
    assert read_image(tmp_path / "a.svg").getpixel((200, 120))[:3] == pytest.approx(color, abs=4)
