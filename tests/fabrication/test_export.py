"""Pages and models, opened again by other libraries."""

import math
import re
import unicodedata
from collections import defaultdict
from contextlib import closing

import numpy as np
import pypdfium2
import pytest
import trimesh

import dicesim
from dicesim.fabrication.right_to_left import as_printed
from tests.model.loading import board_from
from tests.scenes import part

BOARD = board_from(
    "format = 1\n"
    + part("crown", radius=30, inner_radius=10, at=[0, 250], on="field", thickness=4, color="#0000ff")
    + part("field", rect=[340, 320], at=[0, 210], thickness=2, color="#ff0000")
    + part("spot", radius=20, at=[90, 250], on="field", thickness=0, color="#ff0000", multiplier=2, label="")
    + part("ramp", rect=[100, 50], at=[0, 25], thickness=[0, 12])
)


@pytest.mark.parametrize(("paper", "size"), [("a4", (210, 297)), ("Letter", (215.9, 279.4))])
def test_pages_are_at_full_size_and_leave_nothing_out(tmp_path, paper, size):
    dicesim.export_board(BOARD, tmp_path / "board.pdf", paper=paper)
    with closing(pypdfium2.PdfDocument(tmp_path / "board.pdf")) as pdf:
        words = pdf[0].get_textpage().get_text_range()
        assert np.array(pdf[0].get_size()) * 25.4 / 72 == pytest.approx(size, abs=0.1)
        pages = [np.array(page.render(scale=4 * 25.4 / 72).to_pil().convert("RGB"), int) for page in pdf]
    assert re.search(r"A field 1 2 mm card 340 \u00d7 320 4 to", words)
    pieces = pages[3:]
    for page in pieces:  # at four pixels to a millimetre
        bar = np.flatnonzero(page[round(-9.7 * 4), : 109 * 4].max(axis=1) < 200)
        assert np.ptp(bar) / 4 == pytest.approx(100, abs=0.5)

    def area(color):
        return sum(np.sum(np.abs(page - color).max(axis=2) < 100) for page in pieces) / 16

    assert area((0, 0, 255)) == pytest.approx(math.pi * (30**2 - 10**2), rel=0.03)
    # Its four tiles overlap by 10 mm.
    assert area((255, 0, 0)) == pytest.approx(350 * 330, rel=0.015)


def test_the_stl_is_closed_and_in_millimetres(tmp_path):
    dicesim.export_board(BOARD, tmp_path / "board.stl")
    mesh = trimesh.load(tmp_path / "board.stl")
    assert mesh.is_watertight
    assert mesh.bounds.ravel() == pytest.approx([-170, 0, 0, 170, 370, 12])
    assert mesh.volume == pytest.approx(340 * 320 * 2 + 100 * 50 * 6 + math.pi * 800 * 4, rel=1e-3)


def test_the_glb_is_in_metres_with_y_up_and_has_each_piece_by_name(tmp_path):
    dicesim.export_board(BOARD, tmp_path / "board.glb")
    scene = trimesh.load(tmp_path / "board.glb")
    assert scene.bounds.ravel() == pytest.approx([-0.17, 0, -0.37, 0.17, 0.012, 0], abs=1e-6)
    assert set(scene.geometry) == {"field", "crown", "ramp", "spot"}
    assert scene.geometry["crown"].visual.material.baseColorFactor.tolist() == [0, 0, 255, 255]


def test_a_letter_that_the_pdf_cannot_print_is_told(tmp_path):
    with pytest.warns(dicesim.DicesimWarning, match='font has no "的"'):
        dicesim.export_board(board_from(BOARD.source + 'label = "Zoë 的"'), tmp_path / "board.pdf")


def test_hebrew_and_arabic_are_printed_in_their_order_and_joined(tmp_path):
    hebrew, arabic = "\u05d0\u05d1\u05d2", "\u0647\u062f\u0641"
    text = f'format = 1\nname = "{hebrew} (2)"\n' + part(arabic, rect=[99, 99], at=[0, 50], thickness=2)
    dicesim.export_board(board_from(text), tmp_path / "board.pdf")
    lines = defaultdict(list)
    with closing(pypdfium2.PdfDocument(tmp_path / "board.pdf")) as pdf:
        page = pdf[0].get_textpage()
        for index in range(page.count_chars()):
            left, bottom, _, _ = page.get_charbox(index, loose=True)
            lines[round(bottom)].append((left, page.get_text_range(index, 1).strip()))
    from_the_left = ["".join(letter for _, letter in sorted(line)) for line in lines.values()]
    assert any(re.fullmatch(f"[()]2[()]{hebrew[::-1]}", line) for line in from_the_left)
    assert any(line.startswith(f"A{arabic[::-1]}12mmcard") for line in from_the_left)
    # A reader of PDFs gives back plain letters, so their joined forms are looked at before they go in.
    assert [unicodedata.name(letter).split()[-2] for letter in as_printed(arabic)] == [
        "ISOLATED",
        "FINAL",
        "INITIAL",
    ]
