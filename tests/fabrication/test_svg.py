"""Drawings in the forms that Inkscape and Illustrator save, and our own cutting sheets."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import shapely
import tomlkit
from hypothesis import example, given, settings
from hypothesis import strategies as st

import dicesim
from benchmarks.scenes import part
from dicesim import DicesimWarning, InputError
from dicesim.board import read_board, shipped_boards
from dicesim.board.solids import solids_of
from dicesim.board.zones import zones_of
from dicesim.core.units import MM
from dicesim.fabrication.svg.names import Naming, name_in_id, parse_name
from dicesim.fabrication.svg.shapes import read_shapes

FIELD = '<rect width="200" height="100" id="field_x1_2mm"/>'


def bounds(part):
    return (np.array(part.outline.bounds) / MM).round(2).tolist()


@pytest.mark.parametrize(
    ("text", "naming"),
    [
        ("bull x3 2mm", Naming("bull", 3, (0.002, 0.002))),
        ("Outer_ring_X12_printed", Naming("Outer ring", 12, (0, 0))),
        ("ramp 0-1,5 cm felt", Naming("ramp", None, (0, 0.015), "felt")),
        ("(\u00d70) 0.5in", Naming(None, 0, (0.0127, 0.0127))),
        ("box 3 fox2", Naming("box 3 fox2")),
        ("cup (x3, .5in)", Naming("cup", 3, (0.0127, 0.0127))),
        ("x2 1/2 inches step", Naming("step", 2, (0.0127, 0.0127))),
        ('post 1 1/2"', Naming("post", None, (1.5 * 0.0254, 1.5 * 0.0254))),
        ("ramp 0\u201312mm", Naming("ramp", None, (0, 0.012))),
        ("Layer 1", Naming()),
        ("path1234-5", Naming()),
        ("Frame 12", Naming()),
        ("frame 9mm", Naming("frame", None, (9 * MM, 9 * MM))),
        (name_in_id("cup x3_2", {"cup x3"}), Naming("cup", 3)),
        (name_in_id("x3_cup_2", {"x3"}), Naming("cup 2", 3)),
        (name_in_id("Fl\xc3\xa4che x1"), Naming("Fl\xe4che", 1)),
        (name_in_id("_x32_mm_cup_x5_1_"), Naming("cup", 5, (0.002, 0.002))),
        (name_in_id("cup_x10_00000123456_"), Naming("cup", 10)),
        (name_in_id("cup_x10_1_"), Naming("cup", 10)),
        (name_in_id("cup_x10_2mm"), Naming("cup", 10, (0.002, 0.002))),
    ],
)
def test_names(text, naming):
    assert parse_name(text) == naming


@pytest.mark.parametrize(
    "text", ["cup x1.5 4mm", "pit x-2", "cup 60mm x3 4mm", "x2 x3", "cup-x3-4mm", "x3/4mm"]
)
def test_a_name_that_cannot_be_read_is_never_taken_for_another(text):
    with pytest.raises(InputError, match=re.escape(text)):
        parse_name(text)


@pytest.mark.parametrize(
    ("page", "head", "width"),
    [
        ('width="20cm" height="10cm" viewBox="0 0 200 100"', "", 200),
        ('width="4in" height="2in" viewBox="-50,-50,400,200"', "", 50.8),
        ('width="400mm" height="100mm" viewBox="0 0 200 100"', "", 200),
        ('width="384" height="192" viewBox="0 0 200 100"', "", 101.6),
        ('width="100%" viewBox="0 0 200 100"', "", 52.92),
        ('width="210mm" height="297mm"', "", 52.92),
        ('viewBox="0 0 200 100"', "<!-- Generator: Adobe Illustrator 27.0.0, SVG Export Plug-In -->", 70.56),
    ],
)
def test_a_drawing_has_its_real_size(imported, page, head, width):
    left, near, right, _ = bounds(imported(FIELD, page, head).parts[0])
    assert (right - left, left + right, near) == pytest.approx((width, 0, 0), abs=0.011)


def test_layers_groups_transforms_clones_and_stacking(imported):
    board = imported(f"""{FIELD}
        <g inkscape:groupmode="layer" inkscape:label="pegs 12mm" transform="translate(50,10)">
          <g transform="scale(2)"><circle id="p7" r="2" cx="0" cy="5"/></g>
          <rect inkscape:label="gate 20mm" width="30" height="4" transform="rotate(90 60 0) translate(60)"/>
        </g>
        <g inkscape:label="guides" style="display:none"><rect id="x9" width="9" height="9"/></g>
        <g inkscape:label="ignore"><rect id="x8" width="9" height="9"/></g>
        <circle id="c" inkscape:label="cup x3" cx="150" cy="70" r="20" style="fill:#ff8000"/>
        <use xlink:href="#c" inkscape:label="x5" transform="translate(-100)"/>
        <text>x7</text><image xlink:href="photo.png" width="9" height="9"/>""")
    assert [(p.name, p.zone, p.multiplier, round(p.top.height / MM), bounds(p)) for p in board.parts] == [
        ("field", "field", 1, 2, [-100, 0, 100, 100]),
        ("pegs", "", None, 14, [-54, 76, -46, 84]),
        ("gate", "", None, 22, [6, 60, 10, 90]),
        ("cup", "cup", 3, 2, [30, 10, 70, 50]),
        ("cup 2", "cup", 5, 2, [-70, 10, -30, 50]),
    ]
    assert (board.parts[3].color, "radius = 20\n" in board.source) == ("#ff8000", True)


def test_illustrators_classes_entities_and_compound_paths(imported):
    head = """<?xml version="1.0" encoding="utf-8"?><!-- Generator: Adobe Illustrator 24.1.2 -->
        <!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY ns_ai "ai">]>"""
    body = """<style type="text/css">.st0{fill:#29ABE2;fill-rule:evenodd;}.st1{display:none;}</style>
        <switch><foreignObject requiredExtensions="&ns_ai;"/><g id="Layer_1">
        <path id="_x33_mm_ring_x2" class="st0" d="M72,0C32.2,0,0,32.2,0,72s32.2,72,72,72
          s72-32.2,72-72S111.8,0,72,0z M36,36v36h36V36z"/>
        <rect id="x4" class="st1" width="9" height="9"/></g></switch>"""
    [ring] = imported(body, 'x="0px" y="0px" viewBox="0 0 144 144"', head).parts
    assert (ring.name, ring.multiplier, ring.top.height, ring.color) == ("ring", 2, 3 * MM, "#29abe2")
    assert ring.outline.area / MM**2 == pytest.approx(math.pi * 25.4**2 - 12.7**2, rel=0.005)


@pytest.mark.parametrize(
    ("path", "area"),
    [
        ('d="M0,0h90v90h-90z M30,30h30v30h-30z"', 8100),
        ('d="M0,0h90v90h-90z M30,30v30h30v-30z"', 7200),
        ('d="M0,0h90v90h-90z M30,30h30v30h-30z" fill-rule="evenodd"', 7200),
        ('d="M0,0L90,90V0L0,90z"', 4050),
        ('d="M0,0Q45,90 90,0z"', 2700),
        ('d="M0,0a40,20 0 0 0 80,0z" transform="skewX(30)"', 400 * math.pi),
    ],
)
def test_curves_and_fill_rules(imported, path, area):
    parts = imported(f'<path id="x1" {path}/>').parts
    assert sum(part.outline.area for part in parts) / MM**2 == pytest.approx(area, rel=0.002)


def test_a_drawing_can_be_scaled_and_what_is_left_out_is_told(imported):
    with pytest.warns(DicesimWarning, match="left out 1 of its shapes"):
        board = imported(f'{FIELD}<circle r="5"/>', width=0.3)
    assert (bounds(board.parts[0]), board.parts[0].top.height) == ([-150, 0, 150, 150], 2 * MM)
    with pytest.warns(DicesimWarning, match="encloses nothing"):
        imported(f'{FIELD}<path id="wall_9mm" d="M0,0h50"/>')
    with pytest.warns(DicesimWarning, match='"rim" has no fill, and is taken as solid'):
        imported(f'{FIELD}<circle id="rim_9mm" fill="none" stroke="red" cx="50" cy="50" r="20"/>')


CLONES = '<g id="g0"/>' + "".join(
    f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9)
)

NESTED_CLIPS = "".join(
    f'<clipPath id="k{n}" clipPathUnits="objectBoundingBox">'
    + "".join(f'<rect width=".9{m}" height=".9" clip-path="url(#k{n + 1})"/>' for m in range(9))
    + "</clipPath>"
    for n in range(9)
)


@pytest.mark.parametrize(
    ("body", "head", "message"),
    [
        ("<text>x1</text>", "", "no shape that can be a part"),
        ("<g>", "", "line 1: is not well-formed"),
        (
            "<desc>&secret;</desc>",
            '<!DOCTYPE svg [<!ENTITY secret SYSTEM "out.toml">]>',
            "entities that stand",
        ),
        (CLONES, "", "Simplify it"),
        ('<g id="a"><use href="#a"/></g>', "", '"use" in "a" is a clone of itself'),
        (
            '<rect id="x2_0-5mm" width="9" height="9"/>',
            "",
            'in.svg: the shape "x2_0-5mm" cannot be a part: a ramp is never a zone',
        ),
        (
            '<rect id="x1" width="200e999" height="100"/>',
            "",
            '"x1" has width = "200e999", which cannot be read',
        ),
        ('<rect id="x1" width="1e30" height="100"/>', "", '"x1" is far too large'),
        ('<path id="x1" stroke="red" stroke-dasharray="1e-9" d="M0 0H99"/>', "", '"x1" has over 2000 dashes'),
        (f"{FIELD}<defs>{CLONES}</defs>", "", "Simplify it"),
        (
            NESTED_CLIPS + '<rect id="x1" width="9" height="9" clip-path="url(#k0)"/>',
            "",
            "clips come to over",
        ),
        (
            f"<style>a{' g' * 12} rect{{fill:red}}</style>{'<g>' * 60}{FIELD}{'</g>' * 60}",
            "",
            "too many rules",
        ),
    ],
    ids=range(12),
)
def test_a_drawing_that_cannot_be_used_is_refused(imported, tmp_path, body, head, message):
    with pytest.raises(InputError, match=message):
        imported(body, head=head)
    assert not (tmp_path / "out.toml").exists()


@pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")
@settings(max_examples=120)
@given(data=st.data())
def test_a_mangled_drawing_gives_a_board_or_our_own_error(tmp_path_factory, data):
    text = f"""<svg width="20cm" height="10cm" viewBox="0 0 200 100">{FIELD}
        <g transform="rotate(9 1 2)"><path id="x2" fill="#123" d="M9,9c9,0 20,5 20,20a9,9 0 0 1 -9,9z"/>
        <circle id="a_3mm" cx="99" cy="50" r="9"/>
        <polygon id="x3" points="120,20 150,20 150,60"/></g></svg>"""
    start = data.draw(st.integers(5, len(text)))
    slip = data.draw(
        st.sampled_from(["", "-", "0", "e999", "nan", " ", ",", "%", "z", "a", "1e30", "mm", "."])
    )
    folder = tmp_path_factory.mktemp("mangled")
    (folder / "in.svg").write_text(text[:start] + slip + text[start + data.draw(st.integers(0, 3)) :])
    try:
        assert dicesim.import_board(folder / "in.svg", folder / "out.toml").parts
    except InputError:
        assert not (folder / "out.toml").exists()


ODD = (
    'format = 1\nname = "x2 <&> 5mm"\n[launch]\ngap = 250\n[die]\nsize = 16\n[table]\nmaterial = "felt"\n'
    "[materials.cork]\nfriction = 0.7\nrestitution = 0.2\n[goals]\naim = [0, 99]\nshare.mat = 0.1\n"
    + part("mat", rect=[300, 300], at=[0, 150], thickness=0, multiplier=1, material="cork")
    + part("x2 ignore", rect=[40, 60], at=[-90, 50], rotate=25, thickness=[7, 1], color="red")
    + part("slab", rect=[40, 80], at=[0, 200], thickness=1.5, multiplier=[2, 3], on="mat", label="Go")
    + "repeat = { count = 2, step = [40, 0] }\n"
    + part(
        "slab 2", radius=25, at=[20, 200], on="slab", thickness=0, multiplier=5, zone="Zoë", material="felt"
    )
    + part(
        "halves", rect=[60, 30], at=[100, 60], thickness=3, holes=[[[-5, -20], [5, -20], [5, 20], [-5, 20]]]
    )
)


def areas(board):
    """What can be hit and what can be scored, however it is divided into parts."""
    found = {}
    for zone in zones_of(board):
        found.setdefault((zone.name, zone.multiplier, round(zone.height, 7)), []).append(zone.outline)
    for solid in solids_of(board):
        found.setdefault((*np.round(solid.part.top, 5), solid.part.material), []).append(solid.outline)
    return {key: shapely.union_all(outlines) for key, outlines in found.items()}


@pytest.mark.parametrize("name", [*shipped_boards(), "odd"])
def test_an_exported_sheet_imports_to_the_same_board(name, tmp_path):
    board = read_board(ODD) if name == "odd" else dicesim.load_board(name)
    dicesim.export_board(board, tmp_path / "sheet.svg")
    assert_same(board, dicesim.import_board(tmp_path / "sheet.svg", tmp_path / "again.toml"))


def test_a_sheet_of_format_1_imports_to_its_board(tmp_path):
    sheet = Path(__file__).parents[1] / "stored" / "sheet-1.svg"
    assert_same(
        dicesim.load_board(sheet.with_suffix(".toml")), dicesim.import_board(sheet, tmp_path / "b.toml")
    )


WORDS = [
    "left_cup",
    "circle",
    "Layer 1",
    "pieces",
    "x2",
    "5mm",
    "felt",
    "ignore",
    "printed",
    "in",
    "1/2",
    "2",
    "a",
]
NAMES = st.one_of(
    st.lists(st.sampled_from([*WORDS, " ", " ", "_", "-", "(", ",", '"', "\xa0", "n" * 45]), min_size=1).map(
        "".join
    ),
    st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1),
).map(lambda name: name[:100].strip() or "blank")


@settings(max_examples=40)
@given(names=st.lists(NAMES, min_size=5, max_size=5, unique=True))
@example(names=["left_cup", "right_cup", "circle", "pieces", "Layer 1"])
@example(names=["n" * 100, "n" * 99 + "m", "n" * 90 + " 2", "n" * 98, "x2 5mm"])
def test_a_sheet_imports_to_the_same_board_whatever_its_names(tmp_path_factory, names):
    base, cup, spot, zone, title = names
    tables = [
        {"name": base, "rect": [200, 100], "at": [0, 50], "thickness": 2, "multiplier": 1},
        {"name": cup, "rect": [30, 30], "at": [-70, 50], "on": base, "thickness": 1, "multiplier": 2},
        {"name": spot, "rect": [40, 40], "at": [60, 50], "on": base, "thickness": 0, "multiplier": 3},
    ]
    tables[1]["repeat"] = {"count": 2, "step": [60, 0]}
    tables[2] |= {"zone": zone, "label": title}
    goals = {"share": {zone: 0.1, cup: 0.2}}
    board = read_board(tomlkit.dumps({"format": 1, "name": title, "parts": tables, "goals": goals}))
    folder = tmp_path_factory.mktemp("names")
    dicesim.export_board(board, folder / "sheet.svg")
    again = dicesim.import_board(folder / "sheet.svg", folder / "again.toml")
    assert_same(board, again)
    assert {base, cup, spot} < {part.name for part in again.parts}


def test_a_sheet_that_has_lost_its_names_is_refused(tmp_path):
    dicesim.export_board("starter", tmp_path / "sheet.svg")
    text = re.sub(r'inkscape:label="[^"]*"', "", (tmp_path / "sheet.svg").read_text(encoding="utf-8"))
    (tmp_path / "sheet.svg").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="lost its names"):
        dicesim.import_board(tmp_path / "sheet.svg", tmp_path / "b.toml")


def assert_same(board, again):
    before, after = areas(board), areas(again)
    assert before.keys() == after.keys()
    assert all((before[key] ^ after[key]).buffer(-0.002 * MM).is_empty for key in before)
    assert (again.name, again.goals, again.die) == (board.name, board.goals, board.die)
    assert (again.table, again.launch_zone) == (board.table, board.launch_zone)
    assert {(p.color, p.label) for p in again.parts} == {(p.color, p.label) for p in board.parts}


def test_an_exported_sheet_has_its_pieces_apart_and_can_be_edited(tmp_path):
    dicesim.export_board(2, tmp_path / "sheet.svg")
    cut = [
        shape.outline for shape in read_shapes(tmp_path / "sheet.svg")[0] if shape.naming.thickness != (0, 0)
    ]
    assert (len(cut), shapely.union_all(cut).area) == (5, pytest.approx(sum(each.area for each in cut)))
    text = (tmp_path / "sheet.svg").read_text(encoding="utf-8").replace("x3 2mm summit", "x9 4mm summit")
    (tmp_path / "sheet.svg").write_text(text, encoding="utf-8")
    parts = {p.name: p for p in dicesim.import_board(tmp_path / "sheet.svg", tmp_path / "b.toml").parts}
    assert (parts["summit"].multiplier, parts["coin"].base) == (9, pytest.approx(8 * MM))


def test_print_that_is_moved_renamed_or_painted_on_a_sheet_follows_the_drawing(tmp_path):
    dicesim.export_board("starter", tmp_path / "sheet.svg")
    text = (tmp_path / "sheet.svg").read_text(encoding="utf-8")
    text = re.sub(
        r'fill="#\w+"([^>]*)x5 printed bull"',
        r'transform="translate(80,-60)" fill="#123456"\1x5 printed pot"',
        text,
    )
    (tmp_path / "sheet.svg").write_text(text, encoding="utf-8")
    with pytest.warns(DicesimWarning, match='"bull" has gone'):
        board = dicesim.import_board(tmp_path / "sheet.svg", tmp_path / "b.toml")
    [pot] = [part for part in board.parts if part.multiplier == 5]
    assert (pot.name, pot.zone, pot.color, bounds(pot)) == ("pot", "pot", "#123456", [65, 185, 95, 215])
