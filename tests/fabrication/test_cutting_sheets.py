"""A kit's sheets for a machine: their layers, the order of their cuts, and their beds."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from matplotlib.colors import to_rgb

import dicesim
from dicesim import DicesimWarning, InputError
from tests.core.units import MM
from tests.fabrication.kits import AWKWARD, FIELD, kit
from tests.model.loading import board_from
from tests.scenes import part

RING = part("ring", radius=30, inner_radius=10, at=[10, 260], on="field", thickness=2)


def layers_of(path):
    return {layer.get("id"): list(layer.iter()) for layer in ElementTree.parse(path).getroot()}


def rings_of(path):
    """In the order in which they are cut, in the millimetres of the page."""
    points = (re.findall(r"([-\d.]+),([-\d.]+)", each.get("d")) for each in layers_of(path)["cut"][1:])
    return [shapely.Polygon(np.array(each, float)) for each in points]


def pieces_on(path):
    """A ring that is cut after those inside it has them as its holes."""
    pieces = []
    for ring in rings_of(path):
        holes = [each for each in pieces if ring.contains(each)]
        pieces = [
            *(each for each in pieces if each not in holes),
            ring - shapely.union_all(holes or [ring.boundary]),
        ]
    return pieces


@pytest.mark.parametrize("kerf", [0, 0.3])
@pytest.mark.parametrize("bed", [None, (0.305, 0.305), (0.31, 0.6)])
def test_every_copy_is_cut_once_on_its_sheet_with_room_for_the_kerf(tmp_path, kerf, bed):
    board = board_from(AWKWARD + RING)
    files = dicesim.export_board(board, tmp_path / "kit.svg", stock=2 * MM, kerf=kerf * MM, bed=bed)
    assert sorted(tmp_path.iterdir()) == files
    left = []
    for file in files:
        pieces, page = pieces_on(file), ElementTree.parse(file).getroot()
        size = [float(page.get(side).removesuffix("mm")) for side in ("width", "height")]
        assert not bed or size == pytest.approx(np.array(bed) / MM)
        assert shapely.box(0, 0, *size).buffer(-1.999).contains(shapely.union_all(pieces))
        assert shapely.union_all(pieces).area == pytest.approx(sum(each.area for each in pieces))
        left += [each.buffer(-kerf / 2, join_style="mitre").area for each in pieces]
        assert dicesim.import_board(file, tmp_path / "again.toml", overwrite=True) == board
    wanted = [piece.shape.area / MM**2 for piece in kit(board).to_cut for _ in range(piece.count)]
    assert sorted(left) == pytest.approx(sorted(wanted), rel=1e-3)


def test_whatever_is_inside_a_cut_is_cut_before_it(tmp_path):
    """The stencil has a hole for the moat, and in the moat's own hole another for the isle."""
    moat = part(
        "moat",
        rect=[150, 150],
        at=[40, 120],
        rotate=30,
        thickness=2,
        holes=[[[-50, -50], [50, -50], [0, 60]]],
    )
    isle = part("isle", radius=10, inner_radius=4, at=[40, 120], thickness=2, multiplier=1)
    far = part("far", rect=[50, 30], at=[200, 50], rotate=40, thickness=2)
    dicesim.export_board(board_from(f"format = 1\n{moat}{isle}{far}"), tmp_path / "cut.svg", stock=2 * MM)
    rings = rings_of(tmp_path / "cut.svg")
    inside = [
        (n, m)
        for n, inner in enumerate(rings)
        for m, outer in enumerate(rings)
        if outer.contains_properly(inner)
    ]
    assert len(inside) == 2 + 11
    assert all(inner < outer for inner, outer in inside)


def test_cuts_scores_and_print_share_no_layer_and_no_colour(tmp_path):
    prints = (
        part(f"spot {x}", radius=9, at=[x, 20], on="field", thickness=0, multiplier=2, color=color)
        for x, color in ((-40, "red"), (0, "#f81008"), (40, "blue"))
    )
    dicesim.export_board(board_from(AWKWARD + "".join(prints)), tmp_path / "cut.svg", stock=2 * MM)
    layers = layers_of(tmp_path / "cut.svg")
    assert list(layers) == ["print", "score", "cut"]
    for name, color in (("score", "#0000ff"), ("cut", "#ff0000")):
        assert {(each.get("stroke"), each.get("fill")) for each in layers[name][1:]} == {(color, "none")}
        fills = {each.get("fill") for each in layers["print"]} - {None}
        assert min(math.dist(to_rgb(fill), to_rgb(color)) for fill in fills) > 0.35
    assert not any(each.get("stroke") for each in layers["print"])
    assert "\u00d72" in [each.text for each in layers["print"]]


@pytest.mark.parametrize(
    ("typed", "size"),
    [
        ("300x250", "300 250"),
        ("20x12in", "508 304.8"),
        ("495 x 279 mm", "495 279"),
        ("40\u00d730,5 CM", "400 305"),
        ('12" X 300mm', "304.8 300"),
        ("20 by 12 inches", "508 304.8"),
    ],
)
def test_a_bed_is_typed_in_any_unit_and_each_sheet_is_named_for_its_material(
    dicesim_cli, tmp_path, typed, size
):
    done = dicesim_cli("board", "export", "gold-rush", "--bed", typed, "--out", "cut.svg")
    assert done.stderr == "Wrote cut-1-of-2-1mm-felt.svg\nWrote cut-2-of-2-2mm-card.svg\n"
    assert ElementTree.parse(tmp_path / "cut-1-of-2-1mm-felt.svg").getroot().get("viewBox") == f"0 0 {size}"


def test_the_kerf_and_the_margin_count_against_the_bed(tmp_path):
    board, bed = board_from(f"format = 1\n{FIELD}"), (304 * MM, 304 * MM)
    with pytest.raises(
        InputError, match=r'304 by 304 mm: A "field" is 300 by 300 mm\. A piece needs 2\.1 mm'
    ):
        dicesim.export_board(board, tmp_path / "cut.svg", kerf=0.2 * MM, bed=bed)
    assert not list(tmp_path.iterdir())
    first, *_ = dicesim.export_board(board, tmp_path / "cut.svg", bed=bed)
    assert [each.bounds for each in rings_of(first)] == [(2, 2, 302, 302)]


def test_an_export_replaces_all_the_sheets_of_the_last_and_only_when_asked(tmp_path):
    def export(bed, **more):
        return dicesim.export_board("starter", tmp_path / "cut.svg", stock=2 * MM, bed=bed, **more)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.iterdir()}

    first, _ = export((0.31, 0.31))
    mine = {
        first.with_stem(f"{first.stem} copy"): first.read_bytes(),
        tmp_path / "cut-1-of-9-oak.svg": b"mine",
    }
    for path, content in mine.items():
        path.write_bytes(content)
    before = contents()
    for bed in ((0.6, 0.6), None):
        with pytest.raises(InputError, match=r"cut-1-of-2-2mm-card\.svg: already exists"):
            export(bed)
    assert contents() == before
    for bed in ((0.6, 0.6), None, (0.31, 0.31)):
        files = export(bed, overwrite=True)
        assert contents().keys() == {*files, *mine}
    files[1].unlink()
    files[1].mkdir()
    files[0].write_text("edited")
    with pytest.raises(InputError, match="is a folder"):
        export((0.31, 0.31), overwrite=True)
    assert files[0].read_text() == "edited"


def test_the_sheet_of_a_game_imports_to_each_board_and_tells_of_edits(tmp_path):
    game, sheet = dicesim.load_game_file(params={"table.material": "felt", "prize": 4}), tmp_path / "kit.svg"
    dicesim.export_board(game, sheet, stock=2 * MM)
    with pytest.raises(InputError, match="1 for Meadow, 2 for Terraces, 3 for Keep"):
        dicesim.import_board(sheet, tmp_path / "b.toml")
    dicesim.import_board(sheet, tmp_path / "b.toml", board=3)
    assert dicesim.load_board(tmp_path / "b.toml") == game.boards[2]
    sheet.write_text(
        sheet.read_text(encoding="utf-8").replace("340.0000,-30.0000", "340,-35"), encoding="utf-8"
    )
    with pytest.warns(DicesimWarning, match="it has been edited"):
        assert dicesim.import_board(sheet, tmp_path / "c.toml", board=2) == game.boards[1]
