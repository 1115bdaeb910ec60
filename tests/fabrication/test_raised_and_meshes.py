"""Raised parts and meshes in kits, models, sheets and plans."""

import numpy as np
import pypdfium2
import pytest
import trimesh

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.fabrication.mesh_pictures import picture_of
from dicesim.model.meshes import Mesh
from dicesim.reports.board_plans import Landings, heat_maps, plan
from tests.core.units import MM
from tests.fabrication import kits
from tests.scenes import part

FLOOR = part("floor", rect=[200, 200], at=[0, 100], thickness=2, multiplier=1)
BRIDGE = (
    FLOOR
    + part("pit", rect=[60, 40], at=[0, 60], on="floor", thickness=0, multiplier=-1)
    + part("pier", rect=[4, 60], at=[-58, 60], on="floor", thickness=38)
    + part("deck", rect=[120, 60], at=[0, 60], z=40, thickness=2, multiplier=5)
    + part("spot", radius=10, at=[40, 60], on="deck", thickness=0, multiplier=9)
    + part("slide", rect=[60, 40], at=[0, 110], z=20, thickness=[22, 2], multiplier=3)
)
BLOCK = part("block", mesh="block.stl", scale=10, at=[60, 160], rotate=30, on="floor")
CAP = part("cap", rect=[10, 10], at=[60, 160], on="block", thickness=2)


@pytest.fixture
def saved(tmp_path):
    """Beside a box of 4 by 3 by 2, which is inside out."""
    box = trimesh.creation.box((4, 3, 2))
    box.invert()
    box.export(tmp_path / "block.stl")

    def save(parts):
        (tmp_path / "board.toml").write_text(f"format = 1\n{parts}", encoding="utf-8")
        return dicesim.load_board(tmp_path / "board.toml")

    return save


def steps(board, stock=2 * MM):
    return {step.title: step for step in kits.kit(board, stock=stock).steps[0]}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_a_raised_part_is_fixed_at_its_height_once_something_holds_it(saved):
    found = steps(saved(BRIDGE))
    assert list(found).index("deck") < list(found).index("slide")
    assert 'to "deck"' in found["slide"].words
    assert "20 mm above the table, and its top slopes from 42 mm at the front" in found["slide"].words
    *props, slope = found["slide"].cuts
    assert ({prop.to_board[2, 3] for prop in props}, bool(slope.face.painted[0].caption)) == ({20 * MM}, True)
    assert (
        "supports of your own" in steps(saved(FLOOR + part("ufo", radius=20, z=50, thickness=2)))["ufo"].words
    )


def test_a_tower_is_closed_last_by_a_single_sheet():
    *_, front, _ = steps(dicesim.load_board("tower"), 3 * MM).values()
    assert (front.title, [cut.form for cut in front.cuts]) == ("front", ["wall"])


def test_a_mesh_is_listed_once_at_its_own_size_and_its_places_are_marked(saved):
    board = saved(FLOOR + BLOCK + "repeat = {count = 2, step = [-90, 0], rotate = 20}\n")
    kit = kits.kit(board, stock=None)
    floor, block, *_ = kit.pieces
    assert (block.name, "40 \xd7 30 \xd7 20", "block.stl", 2) in kits.listing(kit)
    assert block not in kit.to_cut
    assert [each.text for each in kit.marks[floor].words] == [block.label] * 2


def test_a_mesh_alone_makes_a_kit_but_no_sheet(saved, tmp_path):
    board = saved(
        "[launch]\nstyles = []\n" + part("bowl", mesh="block.stl", scale=10, at=[0, 15], multiplier=1)
    )
    dicesim.export_board(board, tmp_path / "kit.pdf")
    with pypdfium2.PdfDocument(tmp_path / "kit.pdf") as pages:
        assert "3D-print 1 of A from block.stl" in pages[0].get_textpage().get_text_range()
    for stock in (None, 2 * MM):
        with pytest.raises(InputError, match=r"Export a \.pdf"):
            dicesim.export_board(board, tmp_path / "sheet.svg", stock=stock)


def test_a_picture_has_the_nearest_triangle_at_each_pixel():
    ramp, flat = [(0, 0, 0), (40, 0, 40), (0, 40, 0)], [(0, 0, 10), (0, 40, 10), (40, 0, 10)]
    relief = picture_of(Mesh.of(np.array([ramp, flat], float)), 0.5).relief
    places = np.array([(5.25, 5.25), (30.25, 5.25), (30.25, 30.25)])
    assert relief.at(places) == pytest.approx([10, 30.25, -np.inf])


def test_a_wall_with_no_thickness_shows_from_above():
    wall = Mesh.of(np.array([[(0, 0, 0), (40, 10, 0), (0, 0, 30)]], float))
    assert picture_of(wall, 1).creases.sum() >= 40


def test_models_have_meshes_facing_out_and_raised_parts_in_the_air(saved, tmp_path):
    board = saved(BRIDGE + BLOCK)
    dicesim.export_board(board, tmp_path / "model.glb")
    shells = trimesh.load(tmp_path / "model.glb").geometry
    assert shells["block"].volume == pytest.approx(40 * 30 * 20 * MM**3, rel=1e-4)
    assert shells["block"].visual.material.doubleSided
    assert np.vstack([shells[name].bounds[:, 1] / MM for name in ("block", "deck")]) == pytest.approx(
        np.array([(2, 22), (40, 42)])
    )


def test_a_sheet_keeps_heights_and_says_that_it_lacks_a_mesh(saved, tmp_path):
    board = saved(BRIDGE + BLOCK + CAP)
    with pytest.warns(DicesimWarning, match='leaves out "block"'):
        dicesim.export_board(board, tmp_path / "sheet.svg")
    with pytest.warns(DicesimWarning) as told:
        again = dicesim.import_board(tmp_path / "sheet.svg", tmp_path / "again.toml")
    assert any('Copy the parts "block"' in str(each.message) for each in told)

    def heights(parts):
        return {p.name: (round(p.base, 9), round(p.highest, 9), p.is_raised, p.multiplier) for p in parts}

    assert heights(again.parts) == heights(each for each in board.parts if not each.mesh)


@pytest.mark.filterwarnings("ignore:.*leaves out")
def test_an_update_leaves_meshes_and_heights_alone(saved, tmp_path):
    sheet, file = tmp_path / "sheet.svg", tmp_path / "board.toml"
    dicesim.export_board(board := saved(BRIDGE + BLOCK + CAP), sheet)
    assert dicesim.import_board(sheet, file, update=True).source == board.source
    edit(sheet, "x1 2mm floor", "x1 2mm ground")
    edit(sheet, "x3 2-22mm", "x4 2-22mm")
    lines = dicesim.import_board(sheet, file, update=True).source.splitlines(keepends=True)
    wanted = board.source.replace("'floor'", '"ground"').replace("multiplier = 3", "multiplier = 4")
    assert "".join(line for line in lines if not line.startswith("#")) == wanted


def test_a_mesh_is_not_imported(saved, tmp_path):
    with pytest.raises(InputError, match=r'mesh = "block\.stl"'):
        dicesim.import_board(tmp_path / "block.stl", tmp_path / "out.toml")


def test_plans_name_zones_that_lie_one_above_another(saved):
    board = saved(BRIDGE + BLOCK)
    figure = plan(board)
    words = "|".join(each.get_text() for each in (*figure.axes[0].texts, *figure.legends[0].texts))
    assert all(each in words for each in ("Beneath: pit, \xd7-1", "2 mm, z = 40", "20 mm mesh"))
    assert len(figure.axes[0].images) == 1
    [(heat, _)] = heat_maps([Landings(board, np.zeros((9, 2)), 9)])
    assert {"\xd7-1 beneath", "\xd75 at z = 40"} <= {each.get_text() for each in heat.axes[0].texts}
