"""What an imported drawing shows besides its parts."""

import gzip

import numpy as np
import pytest
from matplotlib.textpath import TextPath
from PIL import Image

import dicesim
from dicesim import DicesimWarning, InputError

PAGE = 'width="60mm" height="40mm" viewBox="0 0 60 40"'
FIELD = '<rect id="field x1 2mm" width="60" height="40" fill="lime"/>'
BULL = '<circle id="bull x3" cx="20" cy="20" r="18" fill="red"/>'


def colors_of(part):
    """Those that cover over a hundredth of its picture."""
    with Image.open(part.image.path) as picture:
        counts = picture.getcolors(2**24)
        return {
            color[:3] for count, color in counts if count > picture.width * picture.height / 100 and color[3]
        }


@pytest.mark.parametrize(
    "over",
    [
        '<circle cx="30" cy="20" r="9" fill="blue"/>',
        '<path d="M5 20h50" stroke="blue"/>',
        '<circle cx="30" cy="20" r="15" fill="none" stroke="blue" stroke-width=".6"/>',
    ],
)
def test_a_drawing_with_no_names_is_its_own_picture(imported, over):
    with pytest.warns(DicesimWarning):
        [field] = imported(f'<rect width="60" height="40" fill="lime"/>{over}', PAGE).parts
    assert colors_of(field) == {(0, 255, 0), (0, 0, 255)}


def test_a_drawing_of_one_colour_with_no_names_keeps_that(imported):
    with pytest.warns(DicesimWarning, match="one plain x1 board"):
        [field] = imported('<rect width="60" height="40" fill="lime"/>', PAGE).parts
    assert (field.color, field.image) == ("#00ff00", None)


@pytest.mark.parametrize(
    ("style", "color"), [('stroke="blue" stroke-width="2"', (0, 0, 255)), ('opacity=".6"', (153, 102, 0))]
)
def test_a_bold_border_and_a_blend_are_kept(imported, style, color):
    bull = imported(FIELD + BULL.replace("/>", f" {style}/>"), PAGE).parts[1]
    assert color in colors_of(bull)


def test_the_picture_has_nothing_that_is_hidden_or_lies_between_the_parts(imported):
    ring = '<path id="ring x1" fill="lime" fill-rule="evenodd" d="M0 0h60v40H0zM20 10h20v20H20z"/>'
    art = (
        '<g id="artwork"><rect width="9" height="9" fill="red"/>'
        '<rect x="24" y="14" width="12" height="12" fill="blue"/>'
        '<rect x="45" width="9" height="9" fill="blue" display="none"/></g><desc>secret</desc>'
    )
    [part] = imported(ring + art, PAGE).parts
    with Image.open(part.image.path) as picture:
        assert (np.asarray(picture)[..., 2].max(), picture.info) == (0, {})


def outlined(words, name):
    path = TextPath((0, 0), words, size=9)
    loops = ("M" + " ".join(f"{14 + x},{24 - y}" for x, y in loop) + "Z" for loop in path.to_polygons())
    return f'<path inkscape:label="{name}" d="{"".join(loops)}"/>'


@pytest.mark.parametrize("words", ["x3", "\u00d73", "3x", "Bull x3"])
def test_a_caption_in_outlines_is_artwork_in_place_of_ours(imported, words):
    _, bull = imported(FIELD + BULL + outlined(words, words), PAGE).parts
    assert (bull.caption, bool(bull.image)) == ("", True)


@pytest.mark.parametrize("words", ["x10", "+5", "25mm"])
def test_outlined_words_that_no_zone_explains_are_asked_about(imported, words):
    with pytest.raises(InputError, match=r'looks like text.*name it "artwork"'):
        imported(FIELD + BULL + outlined(words, words), PAGE)


@pytest.mark.filterwarnings("ignore:.*(too small|never|cannot)")
@pytest.mark.parametrize(
    "zone",
    [
        outlined("x3", "x3 printed"),
        '<path id="x3" d="M5 5h20v20H5zM27 5h20v20H27z"/>',
        '<path id="x3" d="M5 5h3v30H5zM12 5h3v30h-3z"/>',
        '<path id="x3" fill-rule="evenodd" d="M2 2h36v36H2zM5 5h30v30H5zM8 8h24v24H8zM11 11h18v18H11z"/>',
    ],
)
def test_a_zone_in_two_pieces_is_no_caption(imported, zone):
    assert [each.multiplier for each in imported(FIELD + zone, PAGE).parts] == [1, 3, 3]


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.dxf", b"0\nSECTION\n2\nENTITIES\n0\nEOF\n"),
        ("a.ai", b"%PDF-1.6\r%\xe2\xe3\xcf\xd3\r<svg"),
        ("a.eps", b"\xc5\xd0\xd3\xc6 \0\0\0%!PS-Adobe-3.1"),
        ("a.lbrn2", b"<?xml version='1.0'?><LightBurnProject/>"),
        ("a.html", b"<!DOCTYPE html><p><svg></svg>"),
        ("a.svgz", gzip.compress(b"%PDF", mtime=0)),
        ("a.svg", b""),
        ("a.png", b"\x89PNG\r\n\x1a\n"),
    ],
)
def test_any_other_file_is_told_to_be_no_svg(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(
        InputError, match=r"is not an SVG drawing\. (Export it as SVG|A picture has no shapes)"
    ):
        dicesim.import_board(tmp_path / name, tmp_path / "b.toml")


@pytest.mark.filterwarnings("ignore:.*only in the picture")
def test_a_caption_that_inkscape_turned_to_outlines_is_in_place_of_ours(imported):
    letters = outlined("x3", "").replace(' inkscape:label=""', "")
    _, bull = imported(f'{FIELD}{BULL}<g id="text10" aria-label="x3">{letters}</g>', PAGE).parts
    assert (bull.caption, bool(bull.image)) == ("", True)
