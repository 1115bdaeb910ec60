import math

import numpy as np
import pytest
import shapely

from dicesim import load_board
from dicesim.model.outlines import convex_pieces
from dicesim.model.solids import solids_of
from dicesim.model.zones import zones_of
from tests.core.units import MM
from tests.model.loading import BUILT_IN, board_from
from tests.scenes import part

BASE = part("base", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)


def board(*text, **params):
    return board_from("format = 1\n" + "".join(text), params=params)


def bounds_mm(outline):
    return [length / MM for length in outline.bounds]


def areas_mm2(board):
    return {zone.name: zone.outline.area / MM**2 for zone in zones_of(board)}


def test_the_launch_zone_ends_one_foot_before_the_board_on_a_table_that_holds_both():
    plain = board(BASE)
    assert bounds_mm(plain.launch_zone.outline) == pytest.approx([-100, -504.8, 100, -304.8])
    assert plain.launch_zone.top.height == 2 * MM
    assert plain.table.outline.contains(plain.launch_zone.outline | plain.parts[0].outline)


@pytest.mark.parametrize("number", BUILT_IN)
def test_our_boards_begin_at_the_front_edge_and_lie_on_the_table(number):
    loaded = load_board(number)
    everything = shapely.union_all([each.outline for each in loaded.parts])
    assert everything.bounds[1] == pytest.approx(0)
    assert loaded.table.outline.contains(everything)
    assert len({zone.multiplier for zone in zones_of(loaded)}) >= 3 or number == "tower"


@pytest.mark.parametrize(
    ("units", "length"),
    [
        ("mm", 304.8),
        ("cm", 30.48),
        ("in", 12),
        ("cm", "1 ft"),
        ("mm", "12in"),
        ("in", "30,48 CM"),
        ("mm", "2 * 6 in"),
        ("mm", "(w + 4.8 mm)"),
    ],
)
def test_a_length_is_the_same_in_any_unit(units, length):
    typed = board(f'units = "{units}"\n[params]\nw = 300\n', part("a", rect=[length, length], thickness=0))
    assert typed == board(part("a", rect=[304.8, 304.8], thickness=0))


def test_params_drive_lengths_angles_and_multipliers_and_can_be_overridden():
    text = "[params]\nn = 2\nsize = { value = 30, min = 15, max = 60, step = 1 }\n" + part(
        "a", rect=["size * 2", "-(-size) / 3"], rotate="45 * n", thickness="n ** 2", multiplier="n + 1"
    )
    [usual], [changed] = board(text).parts, board(text, n=4).parts
    assert (bounds_mm(usual.outline), usual.top.height, usual.multiplier) == (
        pytest.approx([-5, -30, 5, 30]),
        4 * MM,
        3,
    )
    assert (bounds_mm(changed.outline), changed.multiplier) == (pytest.approx([-30, -5, 30, 5]), 5)
    assert load_board(board(text), {"n": 4}) == board(text, n=4)


def test_parts_stack_in_any_order():
    parts = board(
        part("top", radius=9, on="mid", thickness=1.5), part("mid", radius=20, on="base", thickness=3), BASE
    ).parts
    assert [(each.base / MM, each.top.height / MM) for each in parts] == [(5, 6.5), (2, 5), (0, 2)]


def test_a_sector_runs_anticlockwise_from_the_throwers_right():
    [sector] = board(part("a", radius=50, inner_radius=20, angles=[0, 90], thickness=1)).parts
    [wrapped] = board(part("a", radius=50, angles=[350, 10], thickness=1)).parts
    assert bounds_mm(sector.outline) == pytest.approx([0, 0, 50, 50], abs=1e-9)
    assert sector.outline.area / MM**2 == pytest.approx(math.pi / 4 * (50**2 - 20**2), rel=0.002)
    assert wrapped.outline.area / MM**2 == pytest.approx(math.pi * 50**2 / 18, rel=0.002)


def test_holes_move_with_their_part_and_show_what_is_beneath():
    holes = "holes = [[[0, 0], [20, 0], [20, 10], [0, 10]], { radius = 10, at = [-25, -25] }]\n"
    holed = board(
        BASE, part("plate", rect=[100, 100], at=[0, 150], on="base", thickness=2, multiplier=2), holes
    )
    cut = 200 + math.pi * 100
    assert areas_mm2(holed) == pytest.approx({"base": 80_000 + cut, "plate": 10_000 - cut}, abs=3)
    assert not holed.parts[1].outline.intersects(shapely.Point(10 * MM, 155 * MM))


def test_a_ramp_rises_along_its_own_depth():
    ramp = board(
        BASE, part("ramp", rect=[40, 100], at=[10, 150], rotate=90, on="base", thickness=[1, 11])
    ).parts[1]
    assert ramp.top.at(np.array([(60, 150), (-40, 140)]) * MM) == pytest.approx([3 * MM, 13 * MM])


def test_repeats_make_grids_and_wheels():
    pegs = board(
        part("peg", radius=4, at=[-60, 80], thickness=9), "repeat = { count = [3, 2], step = [40, 30] }\n"
    )
    centres = np.array([peg.outline.centroid.coords[0] for peg in pegs.parts]) / MM
    assert centres == pytest.approx(np.array([(x, y) for y in (80, 110) for x in (-60, -20, 20)]))
    sectors = part("slice", radius=50, angles=[0, 90], at=[0, 100], thickness=0, multiplier=[5, "x6", 7, 8])
    wheel = zones_of(board(sectors, "repeat = { count = 4, rotate = 90 }\n"))
    assert [zone.multiplier for zone in wheel] == [5, 6, 7, 8]
    assert bounds_mm(wheel[1].outline) == pytest.approx([-50, 100, 0, 150], abs=1e-6)


def test_print_is_clipped_and_covers_earlier_print_but_decoration_covers_nothing():
    printed = board(
        part("first", rect=[100, 100], at=[150, 100], on="base", thickness=0, multiplier=5),
        BASE,
        part("second", rect=[40, 40], at=[100, 100], on="base", thickness=0, multiplier=2),
        part("doodle", rect=[300, 300], at=[0, 150], on="base", thickness=0),
    )
    assert areas_mm2(printed) == pytest.approx({"first": 5000 - 800, "second": 1600, "base": 90_000 - 5800})


def test_walls_and_the_high_end_of_a_ramp_hide_a_zone():
    wall = part("wall", rect=[10, 100], at=[100, 150], on="base", thickness=20)
    ramp = part("ramp", rect=[50, 100], at=[0, 150], thickness=[0, 10])
    assert areas_mm2(board(BASE, wall, ramp)) == pytest.approx({"base": 90_000 - 1000 - 50 * 80})


def test_print_has_a_solid_only_where_its_material_differs():
    spot = part("spot", rect=[40, 40], at=[0, 100], on="base", thickness=0)
    assert [solid.part.name for solid in solids_of(board(BASE, spot))] == ["table", "base", "launch"]
    inlaid = {solid.part.name: solid for solid in solids_of(board(BASE, spot, 'material = "felt"\n'))}
    assert inlaid["spot"].part.material.name == "felt"
    assert inlaid["base"].outline.area + inlaid["spot"].outline.area == pytest.approx(0.09)


def test_materials_can_be_changed_and_added():
    text = '[table]\nmaterial = "Glass"\n[materials.glass]\nfriction = 0.1\nrestitution = 0.8\n'
    text += "[materials.card]\nfriction = 0.7\n"
    changed = board(BASE, text)
    assert (changed.table.material[1:], changed.parts[0].material[1:]) == ((0.1, 0.8), (0.7, 0.4))


def test_the_case_of_keys_comments_and_colours_do_not_make_another_board():
    retyped = (
        "# mine\n" + BASE.replace("[[parts]]", "[[Parts]]").replace("rect", "RECT") + 'colour = "teal"\n'
    )
    assert board(retyped) == board(BASE) != board(BASE.replace("= 2", "= 3"))
    assert board(retyped).parts[0].color == "#008080"


@pytest.mark.parametrize("seed", range(20))
def test_convex_pieces_tile_any_outline(seed):
    random = np.random.default_rng(seed)
    blobs = shapely.buffer(
        shapely.points(random.uniform(0, 1, (9, 2))), random.uniform(0.1, 0.3, 9), quad_segs=2
    )
    outline = shapely.union_all(blobs[:6]) - shapely.union_all(blobs[6:])
    pieces = [shapely.Polygon(corners) for corners in convex_pieces(outline)]
    assert sum(piece.convex_hull.area for piece in pieces) == pytest.approx(outline.area)
    assert (shapely.union_all(pieces) ^ outline).area < 1e-12


def test_convex_pieces_are_few():
    ell = shapely.Polygon([(0, 0), (9, 0), (9, 4), (4, 4), (4, 9), (0, 9)])
    assert (len(convex_pieces(ell)), len(convex_pieces(shapely.Point(0, 0).buffer(1)))) == (2, 1)
