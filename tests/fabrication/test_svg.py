"""Drawings in the forms that Inkscape and Illustrator save."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.fabrication.svg.names import Naming, name_in_id, parse_name
from tests.core.units import MM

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
        ("post 1\u00bd in", Naming("post", None, (1.5 * 0.0254, 1.5 * 0.0254))),
        ("x3 \u00bcin", Naming(None, 3, (0.0254 / 4, 0.0254 / 4))),
        ("deck 300 x 200 mm x2", Naming("deck", 2)),
        ("deck 30cmx20cm 2x 3mm", Naming("deck", 2, (0.003, 0.003))),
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
    "text", ["cup x1.5 4mm", "pit x-2.5", "cup 60mm x3 4mm", "x2 x3", "cup-x3-4mm", "x3/4mm", "post 1-1/2 in"]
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
        <text>x7</text><image width="9" height="9"/>""")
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
    ids=range(11),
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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pit x-1", ("pit", -1, None)),
        ("pit \u00d7\u22122 3mm", ("pit", -2, None)),
        ("pit x -3", ("pit", -3, None)),
        ("star +5", ("star", None, 5)),
        ("star x2+5", ("star", 2, 5)),
        ("(x2, -10) 0-4mm", (None, 2, -10)),
        ("lane 2-3 x1", ("lane 2-3", 1, None)),
        (name_in_id("pit_x-1"), ("pit", -1, None)),
        (name_in_id("fine_-5"), ("fine", None, -5)),
        (name_in_id("star__x2B_5"), ("star", None, 5)),
        (name_in_id("box-2"), ("box", None, None)),
    ],
)
def test_a_name_gives_its_multiplier_and_bonus(text, expected):
    naming = parse_name(text)
    assert (naming.name, naming.multiplier, naming.bonus) == expected


@pytest.mark.parametrize("text", ["star +1.5", "star +1 +2", "pit x-1.5", "pit x-2-3"])
def test_an_unclear_bonus_or_penalty_is_refused(text):
    with pytest.raises(InputError, match=r"name|whole"):
        parse_name(text)
