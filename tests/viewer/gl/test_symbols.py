"""Text and pictures on a die's faces, in place of its numerals."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from dicesim import DicesimWarning
from dicesim.model.dice import d4, d6, d20, numerals_of
from dicesim.viewer.gl.textures import face_sheet, sheet_places


def first_face(text, image=None, layer="ink"):
    """Its cell of the sheet, on a d6 whose other faces are blank."""
    die = replace(d6(), symbols=(text, *[""] * 5), images=(image, *[None] * 5) if image else ())
    sheet = getattr(face_sheet(die), layer)
    return sheet and np.asarray(sheet.crop((0, 0, sheet.width // 3, sheet.width // 3)))


def ring(path, ground, color):
    image = Image.new("RGBA", (90, 60), ground)
    ImageDraw.Draw(image).circle((30, 30), 25, outline=color, width=10)
    image.convert("RGB" if path.suffix == ".jpg" else "RGBA").save(path)
    return path


@pytest.mark.parametrize("shape", [d4(), d6(), d20()], ids=["d4", "d6", "d20"])
@pytest.mark.parametrize("text", ["X", "\u265b", "Shield", "Take two cards"])
def test_a_symbol_fills_the_room_of_its_numeral_and_other_faces_are_blank(shape, text):
    die = replace(shape, symbols=("", text, *[""] * (shape.sides - 2)))
    ink = face_sheet(die).ink
    inked = np.argwhere(np.asarray(ink) > 128)[:, ::-1] / ink.width
    reaches = []
    for each in (each for each in numerals_of(die) if each.face == 2):
        centre, rim = sheet_places(
            die, each.on, np.array([each.centre, each.centre + each.size / 2 * each.up])
        )
        reaches.append(np.linalg.norm(inked - centre, axis=1) / np.linalg.norm(rim - centre))
    assert 0.85 < np.min(reaches, axis=0).max() < 1
    assert max(reach.min() for reach in reaches) < 0.5


def test_a_number_among_symbols_looks_like_any_numeral():
    values = (6, 9, 10, 2, 0, 7)
    as_symbols, as_values = replace(d6(), symbols=tuple(map(str, values))), replace(d6(), given_values=values)
    assert face_sheet(as_symbols).ink == face_sheet(as_values).ink


@pytest.mark.parametrize(
    ("name", "ground", "color"),
    [
        ("a.png", "#00000000", "black"),
        ("a.png", "#00000000", "white"),
        ("a.png", "black", "white"),
        ("a.jpg", "white", "#444444"),
    ],
)
def test_a_picture_with_no_colour_is_inked_whatever_its_ground(tmp_path, name, ground, color):
    path = ring(tmp_path / name, ground, color)
    is_ink = first_face("a", path) > 128
    assert first_face("a", path, "paint") is None
    assert is_ink.sum() / ndimage.binary_fill_holes(is_ink).sum() == pytest.approx(1 - 0.6**2, abs=0.04)


def test_a_picture_keeps_its_colours_within_a_rim_of_ink_and_follows_its_file(tmp_path):
    named = first_face("a")
    for color in ((255, 0, 0), (0, 90, 255)):
        path = ring(tmp_path / "a.png", "#00000000", color)
        ink, paint = first_face("a", path), first_face("a", path, "paint")
        is_painted = paint[..., 3] > 250
        assert tuple(np.median(paint[is_painted, :3], axis=0)) == color
        assert (ink[ndimage.binary_dilation(is_painted, iterations=6)] > 200).all()
    assert (first_face("a") == named).all()


@pytest.mark.parametrize("content", [None, b"no picture"], ids=["missing", "damaged"])
def test_an_unread_picture_shows_its_name_with_one_warning(tmp_path, content):
    if content:
        (tmp_path / "axe.png").write_bytes(content)
    with pytest.warns(DicesimWarning, match="axe.png") as given:
        shown = first_face("axe", tmp_path / "axe.png")
    with warnings.catch_warnings(action="error"):
        face_sheet(replace(d4(), symbols=("axe",) * 4, images=(tmp_path / "axe.png",) * 4))
    assert len(given) == 1
    assert (shown == first_face("axe")).all()


def test_a_character_that_the_font_lacks_is_never_a_box():
    with pytest.warns(DicesimWarning, match="shows DRAGON. Use an image"):
        assert (first_face("\U0001f409") == first_face("DRAGON")).all()
    with warnings.catch_warnings(action="error"):  # only the regular font has these two
        assert (first_face("\U0001d5a0") != first_face("\U0001d5a1")).any()
