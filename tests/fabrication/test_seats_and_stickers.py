"""Boards with launch zones all round and several kinds of dice, in each form that they are exported in."""

import re
from contextlib import closing

import numpy as np
import pypdfium2
import pytest
import shapely
import trimesh
from PIL import Image

import dicesim
from dicesim import DicesimWarning
from tests.core.units import MM
from tests.fabrication import kits
from tests.model.loading import board_from
from tests.scenes import part

FIELD = part("field", rect=[200, 200], thickness=2, multiplier=1)
SEATS = """format = 1
[table]
at = [20, 0]
[launch]
size = [100, 60]
at = [0, -200]
styles = ["toss"]
height = 80
label = "South"
[launches.east]
at = [200, 0]
rotate = 90
color = "#aaccff"
[launches.corner]
at = [-200, 150]
rotate = -120
styles = ["flick", "drop"]
"""
DICE = """[die]
sides = 6
size = 16
faces = [0, 1, 1, 1, 1, 2]
symbols = ["sun.png", "", "<b>", "4", "5", "6"]
[dice.spike]
sides = 4
density = 8
symbols = ["N", "E", "S", "W"]
[dice.plain]
faces = [1, 2, 3, 4, 5, 6]
symbols = []
"""


@pytest.fixture
def board(tmp_path):
    Image.new("RGB", (40, 30), "#ff0000").save(tmp_path / "sun.png")
    (tmp_path / "b.toml").write_text(SEATS + DICE + FIELD)
    return dicesim.load_board(tmp_path / "b.toml")


def test_the_steps_and_the_gauges_put_each_zone_in_its_place(board):
    kit = kits.kit(board, stock=None)
    [cut], steps = kit.boards, kit.steps[0][1:]
    assert [step.title for step in steps] == ["launch zone South", "launch zone east", "launch zone corner"]
    for zone, step, seat in zip(board.launch_zones, steps, cut.setting_out.seats, strict=True):
        own = step.cuts[0]
        placed = kits.moved(own.shape, own.to_board[np.ix_((0, 1, 3), (0, 1, 3))])
        assert (placed ^ zone.outline).area < 1e-12
        found = re.findall(r"([\d.]+) mm (left|right|before|beyond)", step.words)
        corners = [float(number) * (-1 if way in ("left", "before") else 1) for number, way in found]
        wanted = np.array(zone.outline.centroid.coords) / MM + zone.on_board([(-50, 30), (50, 30)])
        assert corners == pytest.approx(wanted.ravel(), abs=0.05)
        # Its own centre line is marked on the board, where its gauge ends.
        end = shapely.Point(zone.outline.centroid.coords[0] + zone.on_board((0, 30 * MM + seat.gap)))
        assert min(line.distance(end) for line in cut.cuts[0].face.lines) < 1e-9
    assert [piece.count for piece in kit.pieces if "gauge" in piece.name] == [1, 1]
    assert ("letting go 80 mm above" in steps[0].words, "drop a die from 80" in steps[2].words) == (
        True,
        True,
    )


def test_a_board_with_no_launch_zone_has_none_in_its_kit_or_its_rules(tmp_path):
    bare = board_from(f"format = 1\n[launch]\nstyles = []\n[table]\nat = [0, 0]\n{FIELD}")
    assert [piece.name for piece in kits.kit(bare, stock=None).pieces] == ["field"]
    dicesim.export_board(bare, tmp_path / "kit.pdf")
    with closing(pypdfium2.PdfDocument(tmp_path / "kit.pdf")) as pdf:
        text = " ".join(word for page in pdf for word in page.get_textpage().get_text_range().split())
    assert "launch" not in re.search("Setting up (.*?) The aim", text)[1]


def test_the_pdf_tells_of_each_kind_and_zone_and_has_stickers_at_true_size(board, tmp_path):
    dicesim.export_board(board, tmp_path / "kit.pdf")
    with closing(pypdfium2.PdfDocument(tmp_path / "kit.pdf")) as pdf:
        first, _, rules, *_, cubes, spikes = (
            " ".join(p.get_textpage().get_text_range().split()) for p in pdf
        )
        pixels = np.array(pdf[len(pdf) - 2].render(scale=8 * 25.4 / 72).to_pil().convert("RGB"), int)
    for page in (first, rules):
        assert "Spike: 4 sides, 16 mm high, about 8.4 g" in page
        assert 'show "sun", nothing, "<b>"' in page
    assert "From the launch zone corner: flick a die that rests on the zone, or drop" in rules
    assert "top face (bottom face for spike)" in rules
    dice = [int(re.search(r"For (\d+) dice", page)[1]) for page in (cubes, spikes)]
    assert (cubes.count("<b>"), spikes.count("W")) == (dice[0], 3 * dice[1])
    # Along a line through the first picture, at eight pixels to a millimetre.
    is_red = np.abs(pixels - (255, 0, 0)).max(axis=2) < 60
    line = pixels[np.flatnonzero(is_red.any(axis=1))[3]]
    left, right = np.flatnonzero(np.diff((line[:, 0] < 140).astype(int)) == 1)[:2]
    assert (right - left) / 8 == pytest.approx(16 - 2 * 0.5 - 2 * 0.25, abs=0.2)


def test_a_damaged_image_is_told_by_its_line_and_its_name_is_printed(board, tmp_path):
    (tmp_path / "sun.png").write_text("no picture")
    [fault] = dicesim.check_board(board)
    assert (board.source.splitlines()[fault.line - 1][:7], fault.fatal) == ("symbols", False)
    with pytest.warns(DicesimWarning, match=r"sun\.png: is damaged"):
        dicesim.export_board(board, tmp_path / "kit.pdf")
    with closing(pypdfium2.PdfDocument(tmp_path / "kit.pdf")) as pdf:
        assert "sun" in pdf[len(pdf) - 2].get_textpage().get_text_range()


def test_a_model_has_the_zones_in_their_places(board, tmp_path):
    dicesim.export_board(board, tmp_path / "b.stl")
    mesh = trimesh.load(tmp_path / "b.stl")
    assert (mesh.volume, *mesh.bounds[1]) == pytest.approx((2 * (200**2 + 3 * 6000), 230, 208.3, 2), abs=0.1)


@pytest.mark.parametrize("stock", [None, 2 * MM])
@pytest.mark.parametrize("settings", [{}, {"launch.styles": []}])
def test_a_sheet_shows_each_zone_and_imports_as_the_same_board(board, tmp_path, stock, settings):
    board = dicesim.load_board(board, settings)
    dicesim.export_board(board, sheet := tmp_path / "sheet.svg", stock=stock)
    assert (">EAST<" in sheet.read_text(), ">South<" in sheet.read_text()) == (True, not settings)
    again = dicesim.import_board(sheet, tmp_path / "again.toml")
    assert (again.launch_zones, again.table, again.dice) == (board.launch_zones, board.table, board.dice)
    assert again.die.images == board.die.images
    (tmp_path / "away").mkdir()
    with pytest.warns(DicesimWarning, match=r'does not carry "sun\.png"'):
        dicesim.import_board(sheet, tmp_path / "away" / "again.toml")


def test_an_update_leaves_the_zones_and_the_dice_as_they_were(board, tmp_path):
    dicesim.export_board(board, sheet := tmp_path / "sheet.svg")
    sheet.write_text(sheet.read_text().replace("x1 2mm field", "x3 2mm field"))
    updated = dicesim.import_board(sheet, board.path, update=True)
    assert (updated.source.startswith(SEATS + DICE), updated.parts[0].multiplier) == (True, 3)
