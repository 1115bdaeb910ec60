"""Which parts the shapes of a drawing make. Any warning that is not expected fails."""

import math

import pytest

from dicesim import DicesimWarning, InputError
from tests.core.units import MM

FIELD = '<rect id="field_x1_2mm" width="200" height="100"/>'
SQUARE = '<path d="M20 20h20v20h-20z" {}/>'.format
THIN = 'fill="none" stroke="blue" stroke-width=".3"'


def sizes(board):
    """The area and the top of each part but the first."""
    return [(round(part.outline.area / MM**2), round(part.highest / MM, 3)) for part in board.parts[1:]]


@pytest.mark.parametrize(
    ("shapes", "area"),
    [
        (SQUARE("") + SQUARE(THIN), 400),
        (SQUARE(THIN) + SQUARE(""), 400),
        (SQUARE("") + f'<rect x="20.15" y="20.15" width="19.7" height="19.7" {THIN}/>', 400),
        (SQUARE("") + SQUARE(THIN.replace(".3", "2")), 484),
    ],
)
def test_a_border_that_is_saved_apart_from_its_fill_is_no_second_part(imported, shapes, area):
    assert sizes(imported(f'{FIELD}<g id="peg_10mm">{shapes}</g>')) == [(area, 12)]


def test_a_copy_on_its_original_counts_once_but_a_smaller_shape_stacks(imported):
    with pytest.warns(DicesimWarning, match='in "step" is drawn twice in the same place'):
        board = imported(f"""{FIELD}<g id="step_5mm">{SQUARE("") * 3}<path d="M20 20h20v10h-20z"/></g>""")
    assert sizes(board) == [(400, 7), (200, 12)]


@pytest.mark.parametrize("inner", ["M30 30h20v20h-20z", "M30 30v20h20v-20z"])
def test_a_loop_in_a_bare_path_is_a_hole_whichever_way_it_runs(imported, inner):
    with pytest.warns(DicesimWarning, match="is taken as solid"):
        board = imported(f'{FIELD}<path id="x3" {THIN} d="M20 20h40v40h-40z{inner}"/>')
    assert sizes(board) == [(1200, 2)]


def test_a_separate_loop_is_told_to_make_no_hole(imported):
    shapes = '<rect width="90" height="90"/><circle cx="50" cy="50" r="20"/>'
    with pytest.warns(DicesimWarning) as told:
        board = imported(f'<g id="deck_x1_3mm" {THIN}>{shapes}</g>')
    assert any('"circle" in "deck" is inside another outline' in str(each.message) for each in told)
    assert sizes(board) == [(pytest.approx(400 * math.pi, abs=4), 6)]


@pytest.mark.parametrize("name", ["cup_x3", "cup_5mm"])
def test_an_outline_that_just_fails_to_close_is_told(imported, name):
    with pytest.warns(DicesimWarning, match='"cup" is an outline with a gap in it'):
        imported(f'{FIELD}<path id="{name}" {THIN} d="M60 20H20V60H60V20.5"/>')


@pytest.mark.parametrize(("title", "top"), [("Drill a 6 mm hole here", 17), ("short peg 6mm", 8)])
def test_a_title_is_a_name_unless_it_is_a_sentence(imported, title, top):
    peg = f'<rect width="9" height="9"><title>{title}</title></rect>'
    assert sizes(imported(f'{FIELD}<g id="pegs_15mm">{peg}</g>')) == [(81, top)]


def test_the_pieces_of_a_ramp_share_its_slope(imported):
    board = imported(f'{FIELD}<path id="ramp_0-12mm" d="M0 0h50v20H0zM0 40h50v20H0z"/>')
    assert sorted(sizes(board)) == [(1000, 6), (1000, 14)]


def test_a_fault_of_the_board_is_told_by_its_shape(imported):
    with pytest.warns(DicesimWarning, match=r'in\.svg: the shape "spot" is wholly covered[^`]*$'):
        imported(FIELD + SQUARE('id="spot_x3"') + '<rect id="ramp_0-9mm" width="90" height="90"/>')


@pytest.mark.parametrize("width", [1e-6, 1e6, math.nan])
def test_an_absurd_width_is_blamed_rather_than_the_drawing(imported, width):
    with pytest.raises(InputError, match="the width must be from 1 mm to 20 m"):
        imported(FIELD, width=width)
