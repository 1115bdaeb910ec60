"""What a browser draws. Any warning that is not expected fails, and so the second renderer must agree too."""

import math
import re
import tomllib

import numpy as np
import pytest
import shapely

from dicesim import DicesimWarning, InputError
from dicesim.fabrication.svg.reading import read_shapes
from dicesim.model.board_file.writing import toml_table
from dicesim.model.board_file.written_part import shape_keys
from tests.core.units import MM
from tests.model.loading import board_from

PEN = 'fill="none" stroke="red" stroke-width="10"'
FIELD = '<rect id="field_x1_2mm" width="200" height="100"/>'
BOX, BOX_BOUNDS = '<rect x="20" y="30" width="80" height="50" {}/>'.format, [20, 30, 100, 80]
OTHER = '<rect x="120" y="120" width="50" height="50" {}/>'.format
LEFT_HALF = '<clipPath id="k"><rect width="60" height="200"/></clipPath>'


@pytest.fixture
def area_of(tmp_path):
    """All that a layer of walls covers, in millimetres on the page."""

    def read(body):
        page = 'xmlns="http://www.w3.org/2000/svg" width="200mm" height="200mm" viewBox="0 0 200 200"'
        (tmp_path / "in.svg").write_text(f'<svg {page}><g id="wall_9mm">{body}</g></svg>', encoding="utf-8")
        whole = shapely.union_all([shape.outline for shape in read_shapes(tmp_path / "in.svg")[0]])
        return shapely.transform(whole, lambda points: points * (1, -1) / MM)

    return read


@pytest.mark.parametrize(
    "hidden",
    [
        OTHER('style="DISPLAY: None"'),
        f'<g visibility="hidden">{OTHER("")}</g>',
        f'<g opacity="0%">{OTHER("")}</g>',
        OTHER('transform="scale(1 0)"'),
        "<style>.a{display:none!important} #b{display:inline}</style>"
        + OTHER('class="a" id="b" style="display:inline"'),
        "<style>g .a{display:none} .a{display:inline}</style>" + OTHER('class="a" display="inline"'),
        "<style>@media screen{.a{display:none}} @media print{rect{display:none}}</style>"
        + OTHER('class="a"'),
        "<style>g > :nth-last-child(1){display:none}</style>" + OTHER(""),
        OTHER('systemLanguage="de"') + OTHER('requiredExtensions="urn:x"'),
        f'<x:g xmlns:x="urn:x">{OTHER("")}</x:g><unknown>{OTHER("")}</unknown><g xmlns="">{OTHER("")}</g>',
        f"<marker>{OTHER('')}</marker><pattern>{OTHER('')}</pattern><mask>{OTHER('')}</mask>",
        '<circle r="0"/><rect height="9"/><polygon/>',
    ],
    ids=range(12),
)
def test_what_is_not_drawn_is_left_out(area_of, hidden):
    assert area_of(BOX("") + hidden).bounds == pytest.approx(BOX_BOUNDS)


@pytest.mark.parametrize(
    "fill",
    [
        'fill="transparent"',
        'fill="rgba(9,9,9,0)"',
        'fill="#f000"',
        'color="transparent" fill="currentColor"',
        'fill="url(#clear)"',
        'fill="url(#missing)"',
        'style="fill: var(--unset, none)"',
    ],
)
def test_a_fill_that_cannot_be_seen_is_no_fill(area_of, fill):
    clear = '<linearGradient id="clear"><stop stop-opacity="0"/></linearGradient>'
    assert area_of(clear + BOX(f'{fill} stroke="red" stroke-width="4"')).area == pytest.approx(260 * 4)


@pytest.mark.parametrize(
    ("body", "bounds"),
    [
        (BOX('transform="scale(2)" style="transform: matrix(1, 0, 0, 1, 20, 24)"'), [40, 54, 120, 104]),
        (BOX('transform="rotate(90 60 55)" style="rotate: none"'), [35, 15, 85, 95]),
        (BOX('style="-webkit-transform: scale(2, 1)"'), [40, 30, 200, 80]),
        (BOX('transform-origin="bottom right" transform="scale(.5)"'), [110, 115, 150, 140]),
        ("<style>rect{x: 25%; width: 9px; height: 9}</style>" + BOX(""), [50, 30, 59, 80]),
        ('<rect x="6pc" y="101.6Q" width="2em" height="2rem" font-size="150%"/>', [96, 96, 144, 128]),
        ('<ellipse cx="50%" cy="100" rx="30"/>', [70, 70, 130, 130]),
        (f'<svg x="10" width="50" height="25%">{BOX("")}</svg>', [30, 30, 60, 50]),
        (f'<svg x="10" width="50" height="50" overflow="visible">{BOX("")}</svg>', [30, 30, 110, 80]),
        (
            f'<symbol id="s" viewBox="0 0 100 100" preserveAspectRatio="xMaxYMax meet">{BOX("")}</symbol>'
            '<use href="#s" width="100" height="50"/>',
            [60, 15, 100, 40],
        ),
        (
            f'<symbol id="s" viewBox="0 0 100 100" preserveAspectRatio="xMinYMin slice">{BOX("")}</symbol>'
            '<use href="#s" width="200" height="100"/>',
            [40, 60, 200, 100],
        ),
        (f'<defs><g id="a">{BOX("")}</g></defs><use href="#a" x="5" {PEN}/>', [20, 25, 110, 85]),
        ('<g visibility="hidden">' + BOX('visibility="visible"') + "</g>", BOX_BOUNDS),
        (LEFT_HALF + BOX('clip-path="url(#k)" transform="translate(9)"'), [29, 30, 69, 80]),
        (
            LEFT_HALF + '<clipPath id="j" clipPathUnits="objectBoundingBox" clip-path="url(#k)">'
            f'<rect width="1" height=".5"/></clipPath><g clip-path="url(#j)">{BOX("")}</g>',
            [20, 30, 60, 55],
        ),
        (
            '<mask id="m"><rect width="60" height="200" fill="#fff"/><rect width="200" height="40"/></mask>'
            + BOX('mask="url(#m)"'),
            [20, 40, 60, 80],
        ),
        (BOX(f'{PEN} transform="scale(1 2)"'), [15, 50, 105, 170]),
        (BOX('stroke="red" stroke-width="1"'), BOX_BOUNDS),
        (BOX('stroke="red" stroke-width="4"'), [18, 28, 102, 82]),
        (
            BOX(f'{PEN} transform="scale(1 2)" vector-effect="non-scaling-stroke"'),
            np.add([20, 60, 100, 160], np.array([-5, -5, 5, 5]) * 25.4 / 96),
        ),
    ],
    ids=range(20),
)
def test_where_a_shape_is(area_of, body, bounds):
    assert area_of(body).bounds == pytest.approx(bounds, abs=0.03)


@pytest.mark.parametrize(
    ("body", "area"),
    [
        (BOX('rx="10"'), 4000 - (4 - math.pi) * 100),
        (BOX('rx="99"'), math.pi * 40 * 25),
        ('<path d="M50 100a1 1 0 00100 0z"/>', math.pi * 50**2 / 2),
        ('<polygon points="0,0 90,0 90,90 7"/>', 4050),
        (
            '<clipPath id="k" clip-rule="evenodd"><path d="M0 0H200V200H0zM30 40h20v20H30z"/></clipPath>'
            + BOX('clip-path="url(#k)"'),
            3600,
        ),
        (f'<path {PEN} d="M20 20h100v50"/>', 1500),
        (f'<path {PEN} d="M20 20h100v50" stroke-miterlimit="1.4"/>', 1500 - 12.5),
        (f'<path {PEN} d="M20 20h100v50" stroke-linejoin="round"/>', 1475 + 25 * math.pi / 4),
        (f'<path {PEN} d="M20 20h100" stroke-linecap="square"/>', 1100),
        (f'<path {PEN} d="M20 20h100" stroke-linecap="round"/>', 1000 + 25 * math.pi),
        (f'<path {PEN} d="M20 20h100" stroke-dasharray="30 10" stroke-dashoffset="5"/>', 800),
        (f'<path {PEN} d="M20 20h50v50h-50v-50"/>', 2000 - 25),
        (f'<path {PEN} d="M20 20h50v50h-50z" stroke-dasharray="40 10" stroke-dashoffset="20"/>', 1600),
        ('<line x2="100" y1="9" y2="9" stroke="red" stroke-width=".5"/>', 50),
        ('<path fill-rule="evenodd" d="M0 0h90v90H0zM9 9h.3v.3H9zM20 20h50v.05H20z"/>', 8100),
    ],
    ids=range(15),
)
def test_how_much_a_shape_covers(area_of, body, area):
    assert area_of(body).area == pytest.approx(area, rel=0.002)


@pytest.mark.parametrize(
    ("body", "warning", "area"),
    [
        ('<path id="p" d="M0 0h90v90L7 oops 0 90"/>', "has a fault in its path", 4050),
        (BOX('id="p" transform="rotate(9deg)"'), r'has transform = "rotate\(9deg\)"', 4000),
        (BOX('id="p" style="clip-path: inset(9px)"'), "has clip-path = ", 4000),
        (BOX('id="p" clip-path="url(other.svg#k)"'), "has a clip-path that is not in this file", 4000),
        (BOX('id="p" filter="url(#f)"'), "has a filter", 4000),
        (f'<path id="p" {PEN} d="M9 9h50" style="marker: url(#m)"/>', "has markers", 500),
        (f'<pattern id="t">{OTHER("")}</pattern>' + BOX('id="p" fill="url(#t)"'), "has a pattern", 4000),
        (
            "<style>@media (min-width: 9px){rect{fill:none}}</style>" + BOX('id="p"'),
            "has a style under",
            4000,
        ),
        ('<rect id="p" width="9" height="9"><set attributeName="x" to="9"/></rect>', "is animated", 81),
        (BOX("") + '<use id="p" href="other.svg#a"/>', "is a clone of something that is not in", 4000),
        (BOX("") + OTHER('id="p" fill="none"'), "has no fill and no line", 4000),
        (BOX("") + LEFT_HALF + OTHER('id="p" clip-path="url(#k)"'), "is clipped to nothing", 4000),
        (BOX("") + '<circle id="p" cx="9" cy="9" r=".2"/>', "is too small", 4000),
        (BOX("") + OTHER('id="p" transform="translate(200)"'), "is off the page", 4000),
        (BOX('id="p" transform="translate(-40)"'), "is cut at the edge of the page", 3000),
    ],
    ids=range(15),
)
def test_what_is_not_followed_is_told_by_name(area_of, body, warning, area):
    with pytest.warns(DicesimWarning, match=f'the shape "p" {warning}'):
        assert area_of(body).area == pytest.approx(area)


@pytest.mark.parametrize(
    ("sheet", "named"),
    [
        (":root{--a:none} rect{display:var(--a)}", 'display = "var(--a)"'),
        (":root{--a:none} rect{fill:var(--a, red)}", 'fill = "var(--a, red)"'),
        ("g{ :nth-last-child(1){display:none} }", 'a nested rule = ":nth-last-child(1)"'),
        ("g{transform: translate(10%, 0.25in)}", 'transform = "translate(10%, 0.25in)"'),
        ("rect{transform-box: fill-box}", 'transform-box = "fill-box"'),
        ("rect{rotate: .25turn}", 'rotate = ".25turn"'),
        ("rect{offset-path: ray(9deg)}", 'offset-path = "ray(9deg)"'),
    ],
)
def test_css_that_only_a_browser_draws_is_refused_by_name(area_of, sheet, named):
    with pytest.raises(InputError, match=re.escape(f'"p" has {named}, which is CSS that only a browser')):
        area_of(f"<style>{sheet}</style>" + BOX('id="p"'))


def test_such_css_does_no_harm_to_what_is_no_part(area_of):
    others = '<text style="rotate: 9deg">A</text>' + OTHER('id="ignore" style="rotate: 9deg"')
    assert area_of(BOX("") + others).bounds == pytest.approx(BOX_BOUNDS)


def test_a_clip_made_of_text_is_told_and_the_second_renderer_sees_the_difference(area_of):
    with pytest.warns(DicesimWarning) as told:
        area = area_of('<clipPath id="k"><text>A</text></clipPath>' + BOX('id="p" clip-path="url(#k)"'))
    ignored, doubted = (str(each.message) for each in told)
    assert '"p" has a clip-path with text' in ignored
    assert '"p" may be misread' in doubted
    assert area.area == pytest.approx(4000)


def test_thin_lines_that_nearly_meet_enclose_a_part_with_its_hole(imported):
    runs = [
        "M0 0H90",
        "M90 90V0.04",
        "M90.03 90H0V0",
        "M0 0H90",
        "M30 45a15 15 0 0 1 30 0",
        "M30 45a15 15 0 0 0 30 0",
    ]
    lines = "".join(f'<g><path id="edge{n}" d="{run}"/></g>' for n, run in enumerate(runs))
    with pytest.warns(DicesimWarning, match="is taken as solid"):
        [plate] = imported(f'<g id="x1_3mm" fill="none" stroke="red" stroke-width=".1">{lines}</g>').parts
    assert plate.outline.area / MM**2 == pytest.approx(8100 - math.pi * 15**2, rel=0.002)


def test_wide_lines_that_meet_are_one_wall_on_the_field(imported):
    lines = '<line x1="20" y1="20" x2="90" y2="20"/><line x1="90" y1="20" x2="90" y2="70"/>'
    _, wall = imported(f'{FIELD}<g id="wall_9mm" {PEN}>{lines}</g>').parts
    assert (wall.outline.area / MM**2, wall.top.height / MM) == pytest.approx((1175, 11))
    assert wall.color == "#ff0000"


def test_a_drawing_with_no_names_is_one_plain_field(imported):
    with pytest.warns(DicesimWarning, match='plain x1 board. Name a shape or its layer like "field x1 2mm"'):
        [field] = imported(
            '<rect width="90" height="90"/><rect x="60" width="90" height="50" fill="red"/>'
        ).parts
    assert (field.zone, field.multiplier, field.top.height) == ("field", 1, 2 * MM)
    assert field.outline.area / MM**2 == pytest.approx(8100 + 3000)


def test_lines_and_curves_are_judged_at_the_size_that_is_asked_for(imported):
    icon = '<circle id="rim_9mm_x1" cx="12" cy="12" r="9" fill="none" stroke="red" stroke-width="2"/>'
    [rim] = tomllib.loads(imported(icon, 'viewBox="0 0 24 24"', width=0.3).source)["parts"]
    assert (rim["radius"], rim["inner_radius"]) == pytest.approx((150, 120), abs=0.002)


def test_a_style_that_fits_the_page_to_a_window_leaves_its_real_size(imported):
    page = 'width="400 mm" height="200mm" viewBox="0 0 200 100" style="width: 100%; height: auto"'
    assert imported(FIELD, page).parts[0].outline.area / MM**2 == pytest.approx(80_000)


def test_a_shape_on_a_mat_is_printed_and_print_that_is_cut_off_is_told(imported):
    spot = '<rect id="spot_x2" x="170" width="40" height="40"/>'
    page = 'width="300mm" height="300mm" viewBox="0 0 300 300"'
    assert all(part.printed for part in imported(FIELD.replace("2mm", "printed") + spot, page).parts)
    with pytest.warns(DicesimWarning, match='"spot" is printed on "field", and is cut off'):
        imported(FIELD + spot, page)


def test_an_outline_that_rounding_would_cross_is_repaired():
    spiked = shapely.Polygon(
        np.multiply([(0, 0), (200, 0), (200, 200), (0, 200), (0, 3e-4), (-0.05, -1e-4)], MM)
    )
    text = "format = 1\n" + toml_table("[parts]", {"name": "a", "thickness": 2, **shape_keys(spiked)})
    assert board_from(text).parts[0].outline.area / MM**2 == pytest.approx(40_000, abs=1)
