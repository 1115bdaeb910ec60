"""Images on parts: where they land, where they show, and what happens without them."""

import warnings
from contextlib import closing

import numpy as np
import pypdfium2
import pytest
import trimesh
from PIL import Image

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.fabrication.artwork import artworks_of, read_image
from dicesim.model.board_file.writing import with_settings
from tests.core.units import MM
from tests.scenes import part

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
QUARTERS_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><path d="M0 0h2v2H0z" fill="red"/>'
    '<path d="M1 0h1v1H1z" fill="lime"/><path d="M0 1h1v1H0z" fill="blue"/>'
    '<path d="M1 1h1v1H1z" fill="#ff0"/></svg>'
)


def quarters(size=(64, 64)):
    """Red and green along its top, and blue and yellow along its bottom."""
    return Image.fromarray(np.array([[RED, GREEN], [BLUE, YELLOW]], np.uint8)).resize(
        size, Image.Resampling.NEAREST
    )


@pytest.fixture
def board(tmp_path):
    def write(image='"art.png"', more=""):
        field = part("field", rect=[100, 100], at=[0, 50], thickness=2, multiplier=1, color="white", label="")
        (tmp_path / "board.toml").write_text(f"format = 1\n{field}image = {image}\n{more}")
        return tmp_path / "board.toml"

    quarters().save(tmp_path / "art.png")
    return write


def color_at(path, x, y, index=0, params=None):
    board = dicesim.load_board(path, params)
    piece = board.parts[index]
    picture = artworks_of(board)[index].within(piece.outline, (1, 1, 1))
    left, near, right, far = np.array(piece.outline.bounds) / MM
    found = picture.getpixel(
        ((x - left) / (right - left) * picture.width, (far - y) / (far - near) * picture.height)
    )
    return tuple(255 * (channel > 127) for channel in found)


def corners(path):
    return [color_at(path, x, y) for y in (80, 20) for x in (-30, 30)]


def test_png_jpeg_and_svg_files_are_the_right_way_up(board, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # as a phone saves a picture that it took on its side
    quarters().rotate(90).save(tmp_path / "art.jpg", exif=exif)
    quarters().convert("CMYK").save(tmp_path / "print.JPEG")
    (tmp_path / "art.svg").write_text(QUARTERS_SVG)
    for name in ("art.png", "art.jpg", "print.JPEG", "art.svg"):
        assert corners(board(f'"{name}"')) == [RED, GREEN, BLUE, YELLOW]
    assert read_image(tmp_path / "art.svg").size == (2400, 2400)


def test_an_image_turns_with_its_part_and_keeps_its_shape_unless_it_has_a_size(board, tmp_path):
    assert corners(board(more="rotate = 90")) == [GREEN, YELLOW, RED, BLUE]
    wide = Image.new("RGB", (300, 100), RED)
    wide.paste(BLUE, (100, 0, 200, 100))
    wide.save(tmp_path / "wide.png")
    assert corners(board('"wide.png"')) == [BLUE] * 4
    assert corners(board('{ file = "wide.png", size = [100, 100] }')) == [RED] * 4
    placed = board('{ file = "art.png", size = [20, 20], at = [15, 0] }', "scale = 2")
    assert [color_at(placed, x, 60) for x in (0, 20, 40, 60)] == [(255,) * 3, RED, GREEN, (255,) * 3]


def test_clear_pixels_show_the_parts_colour_and_16_bits_of_grey_are_not_clipped(board, tmp_path):
    Image.new("RGBA", (4, 4)).save(tmp_path / "clear.png")
    Image.fromarray(np.full((4, 4), 10_000, np.uint16)).save(tmp_path / "deep.png")
    assert [color_at(board(f'"{name}.png"'), 0, 50) for name in ("clear", "deep")] == [(255,) * 3, (0,) * 3]


def shares_of_colors(picture):
    pixels = np.asarray(picture.convert("RGB"), int)
    return [np.mean(np.abs(pixels - color).max(axis=2) < 60) for color in (RED, GREEN, BLUE, YELLOW)]


def test_it_shows_in_the_plan_the_pdf_and_the_glb(board, tmp_path):
    dicesim.draw_board(board(), tmp_path / "plan.png")
    with Image.open(tmp_path / "plan.png") as plan:
        assert min(shares_of_colors(plan)) > 0.1
    dicesim.export_board(board(), tmp_path / "kit.pdf")
    with closing(pypdfium2.PdfDocument(tmp_path / "kit.pdf")) as pdf:
        areas = sum(np.array(shares_of_colors(page.render().to_pil())) for page in list(pdf)[3:]) * 210 * 297
    assert areas == pytest.approx([2500] * 4, rel=0.05)
    dicesim.export_board(board(), tmp_path / "board.glb")
    top = trimesh.load(tmp_path / "board.glb").geometry["field (image)"]
    far_right = top.visual.uv[(top.vertices[:, 0] - top.vertices[:, 2]).argmax()]
    texture = top.visual.material.baseColorTexture
    assert (
        texture.getpixel(
            ((0.25 + far_right[0] / 2) * texture.width, (0.75 - far_right[1] / 2) * texture.height)
        )[:3]
        == GREEN
    )


def test_it_shows_in_the_window_and_changes_no_result(board, tmp_path, dicesim_cli, egl):
    throw = ["--aim", "0,50", "--speed", "0.3", "--engine", "numba", "--seed", "1"]
    view = ["--camera", "above", "--size", "240x180", "--screenshot", "shot.png"]
    assert dicesim_cli("watch", "--board", board(), *throw, *view).returncode == 0
    with Image.open(tmp_path / "shot.png") as shot:
        red, green, blue = np.asarray(shot.convert("RGB"), int).transpose(2, 0, 1)
    (green_y, green_x), (blue_y, blue_x) = (
        np.argwhere(each - red > 120).mean(axis=0) for each in (green, blue)
    )
    assert (green_x > blue_x + 5, green_y < blue_y - 5) == (True, True)
    (tmp_path / "plain.toml").write_text(board().read_text().replace("image", "# image"))
    assert dicesim.load_board(board()) == dicesim.load_board(tmp_path / "plain.toml")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("gone.png", None, "there is no such file"),
        ("cut.png", lambda whole: whole[:60], "is damaged"),
        ("empty.jpg", lambda _: b"", "is damaged"),
        ("bad.svg", lambda _: b"<svg><g></svg>", "not well-formed"),
        ("linked.svg", lambda _: b'<svg><image href="art.png"/></svg>', "links to a picture"),
    ],
)
def test_a_missing_or_damaged_image_is_told_by_line_and_its_part_is_plain(
    board, tmp_path, name, content, words
):
    if content:
        (tmp_path / name).write_bytes(content((tmp_path / "art.png").read_bytes()))
    path = board(f'"{name}"')
    with pytest.warns(
        DicesimWarning, match=f'line 10: part "field" is shown without its image: .*{name}.*{words}'
    ):
        dicesim.export_board(path, tmp_path / "board.glb")
    assert [(each.kind, each.fatal) for each in dicesim.check_board(path)] == [("image", False)]


def test_a_stored_run_opens_and_is_reported_without_the_image(board, tmp_path):
    dicesim.throw(board(), 5, aim=(0, 0.05), speed=1.3, engine="numba", out=tmp_path / "run.csv")
    (tmp_path / "art.png").unlink()
    run = dicesim.load_run(tmp_path / "run.csv")
    assert (len(run), artworks_of(run.board)) == (5, [None])


def test_a_file_that_is_no_picture_is_refused_and_a_moved_board_still_finds_its_own(board, tmp_path):
    with pytest.raises(InputError, match=r"line 10: .*is not a picture's name"):
        dicesim.load_board(board('"notes.txt"'))
    for image in ('"art.png"', '{ file = "art.png", at = [0, 0] }'):
        (moved := tmp_path / "tuned" / "board.toml").parent.mkdir(exist_ok=True)
        moved.write_text(with_settings(board(image).read_text(), {}, (tmp_path, moved.parent)))
        assert corners(moved) == [RED, GREEN, BLUE, YELLOW]


GRADIENT = (
    '<linearGradient id="g"><stop stop-color="red"/><stop offset="1" stop-color="blue"/></linearGradient>'
    '<rect inkscape:label="sea x1" x="40" y="10" width="100" height="80" fill="url(#g)"/>'
    '<rect inkscape:label="isle x3 2mm" x="50" y="20" width="40" height="30" fill="lime"/>'
    '<text x="55" y="42" font-size="20" font-weight="bold" font-family="Nowhere" fill="#ff0">\u2588</text>'
    '<text x="100" y="20" font-size="6">Open sea</text>'
    '<rect inkscape:label="ignore" x="110" y="60" width="25" height="25" fill="lime"/>'
)


@pytest.mark.usefixtures("fine_pictures")
@pytest.mark.parametrize("scale", [1, 2])
def test_an_imported_drawing_keeps_its_gradient_and_its_text(imported, tmp_path, scale):
    sea, isle = imported(GRADIENT, width=scale * 100 * MM).parts
    assert (sea.caption, isle.caption) == ("\u00d71", "")
    places = [(-45, 10, 0), (35, 15, 0), (-29, 54, 1), (-5, 52, 1)]
    found = [color_at(tmp_path / "out.toml", scale * x, scale * y, index) for x, y, index in places]
    assert found == [RED, BLUE, YELLOW, GREEN]


def test_flat_colours_need_no_picture_and_another_picture_is_never_replaced_unasked(imported, tmp_path):
    imported('<rect id="x1" width="50" height="50" fill="red"/><text x="90" y="90">Notes</text>')
    assert not list(tmp_path.glob("*.png"))
    imported(GRADIENT)
    (tmp_path / "mine-image.png").write_text("mine")
    board = dicesim.import_board(tmp_path / "in.svg", tmp_path / "mine.toml")
    assert (board.parts[0].image.name, (tmp_path / "mine-image.png").read_text()) == (
        "mine-image-2.png",
        "mine",
    )


FLOWER = (
    '<rect inkscape:label="pond x1" width="100" height="80" fill="blue"/>'
    '<circle inkscape:label="flower x3" cx="50" cy="40" r="30" fill="red"/>'
    '<g inkscape:label="Artwork"><circle cx="50" cy="40" r="10" fill="#ff0"/></g>'
)


def test_a_plain_part_has_no_image_that_would_show_the_parts_on_it_at_their_drawn_size(imported, tmp_path):
    pond, flower = imported(FLOWER).parts
    assert (pond.image, flower.image.name) == (None, "out-image.png")
    # This one is of one colour too, but not of its own.
    covered = FLOWER.replace("<circle", '<rect id="artwork" width="100" height="80" fill="lime"/><circle', 1)
    imported(covered)
    assert color_at(tmp_path / "out.toml", -45, 5) == GREEN


def test_decoration_gives_a_warning_only_until_it_is_named_artwork(imported):
    with pytest.warns(DicesimWarning, match='only in the picture.*name it "artwork"'):
        imported(FLOWER.replace("Artwork", "petals"))
    with warnings.catch_warnings(action="error"):
        imported(FLOWER)


def test_a_part_that_has_shrunk_is_not_left_at_its_drawn_size_in_the_picture_beneath(imported, tmp_path):
    title = '<rect id="artwork" x="2" y="2" width="8" height="8" fill="lime"/>'
    pond, flower = imported(FLOWER + title).parts
    assert pond.image.name != flower.image.name
    places = [(-44, 74, 0), (25, 40, 0, {"parts.flower.scale": 0.5}), (25, 40, 1), (0, 40, 1)]
    assert [color_at(tmp_path / "out.toml", *place) for place in places] == [GREEN, BLUE, RED, YELLOW]
