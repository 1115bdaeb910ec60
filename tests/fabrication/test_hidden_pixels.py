"""An output holds only what it shows. Magenta marks what is private, and green what is not."""

import base64
import io
import json
import re
import struct
from contextlib import closing

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw

import dicesim
from dicesim.reports.board_plans import plan
from dicesim.reports.pages import Picture
from dicesim.viewer.gltf import Document, Models
from tests.core.units import MM
from tests.scenes import part

PRIVATE, PUBLIC = (255, 0, 255), (0, 255, 0)
SQUARE = {"rect": [100, 100], "at": [0, 50]}


def in_svg(text):
    found = re.findall(r'base64,([^"]+)', text.replace("&#10;", ""))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


def in_pdf(path):
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        found = (each for page in pdf for each in page.get_objects() if isinstance(each, pypdfium2.PdfImage))
        return [each.get_bitmap().to_pil().copy() for each in found]


def in_glb(content):
    [length] = struct.unpack_from("<I", content, 12)
    tables, buffer = json.loads(content[20 : 20 + length]), content[28 + length :]
    views = (tables["bufferViews"][each["bufferView"]] for each in tables.get("images", ()))
    return [Image.open(io.BytesIO(buffer[view["byteOffset"] :][: view["byteLength"]])) for view in views]


def pictures_in_outputs(board, folder):
    for name in ("kit.pdf", "kit.svg", "model.glb"):
        dicesim.export_board(board, folder / name, stock=2 * MM if "kit" in name else None)
    dicesim.draw_board(board, folder / "plan.pdf")
    Models(recording := Document()).board(board)
    return {
        "kit.pdf": in_pdf(folder / "kit.pdf"),
        "kit.svg": in_svg((folder / "kit.svg").read_text(encoding="utf-8")),
        "model.glb": in_glb((folder / "model.glb").read_bytes()),
        "plan.pdf": in_pdf(folder / "plan.pdf"),
        "a report's plan": in_svg(base64.b64decode(Picture.of(plan(board), "").base64).decode()),
        "a recording": in_glb(recording.to_bytes()),
    }


def count(pictures, color):
    """Whatever their alpha."""
    return sum(
        np.sum(np.abs(np.asarray(each.convert("RGB"), int) - color).max(axis=2) < 90) for each in pictures
    )


def test_a_picture_that_is_covered_is_in_no_output(tmp_path):
    Image.new("RGB", (50, 50), PRIVATE).save(tmp_path / "art.png")
    field = part("field", **SQUARE, thickness=2, image="art.png")
    cover = part("cover", **SQUARE, on="field", thickness=0, multiplier=1, color="green")
    (tmp_path / "b.toml").write_text(f"format = 1\n{field}{cover}")
    found = pictures_in_outputs(dicesim.load_board(tmp_path / "b.toml"), tmp_path)
    assert count(found.pop("a recording"), PRIVATE) == 0  # which has its table and its letters too
    assert not any(found.values())


def test_only_the_pixels_that_show_are_in_an_output_with_no_metadata_and_no_path(tmp_path):
    # Four pixels to a millimetre, over a disc with a hole, a print, a block and a ramp.
    draw = ImageDraw.Draw(picture := Image.new("RGBA", (400, 400), PRIVATE))
    draw.ellipse((-2, -2, 401, 401), PUBLIC)
    for left, top in ((160, 160), (40, 160), (280, 160), (160, 40)):
        draw.rectangle((left, top, left + 79, top + 79), PRIVATE)
    draw.rectangle((160, 280, 239, 359), (*PRIVATE, 0))
    tags = Image.Exif()
    tags[0x013B] = "Ann Private"
    picture.save(tmp_path / "art.png", exif=tags)
    hole, on = [[-10, -10], [10, -10], [10, 10], [-10, 10]], {"rect": [20, 20], "on": "field"}
    (tmp_path / "b.toml").write_text(
        "format = 1\n"
        + part(
            "field", radius=50, at=[0, 50], holes=[hole], thickness=2, image=(tmp_path / "art.png").as_posix()
        )
        + part("print", **on, at=[-30, 50], thickness=0, multiplier=1)
        + part("block", **on, at=[30, 50], thickness=2)
        + part("ramp", **on, at=[0, 80], thickness=[0, 4])
    )
    board = dicesim.load_board(tmp_path / "b.toml", {"parts.field.image": str(tmp_path / "art.png")})
    for name, pictures in pictures_in_outputs(board, tmp_path).items():
        assert (name, count(pictures, PRIVATE), count(pictures, PUBLIC) > 10_000) == (name, 0, True)
        assert not any(each.getexif() for each in pictures)
    for name in ("kit.pdf", "kit.svg", "model.glb", "plan.pdf"):
        assert not re.search(f"{tmp_path.name}|Ann Private".encode(), (tmp_path / name).read_bytes())


def test_copies_that_are_covered_differently_do_not_share_a_print(tmp_path):
    Image.new("RGB", (8, 8), PUBLIC).save(tmp_path / "art.jpg", comment="Ann Private")
    mats = part("mat", rect=[40, 40], at=[-30, 20], thickness=0, image="art.jpg")
    block = part("block", rect=[20, 40], at=[-40, 20], thickness=2, multiplier=1)
    (tmp_path / "b.toml").write_text(f"format = 1\n{mats}repeat = {{ count = 2, step = [60, 0] }}\n{block}")
    dicesim.export_board(tmp_path / "b.toml", tmp_path / "kit.svg", stock=2 * MM)
    pictures = in_svg((tmp_path / "kit.svg").read_text(encoding="utf-8"))
    shares = sorted(count([each], PUBLIC) / each.width / each.height for each in pictures)
    assert shares == pytest.approx([0.5, 1], abs=0.02)
    assert not any("comment" in each.info for each in pictures)
