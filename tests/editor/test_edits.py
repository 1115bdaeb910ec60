"""Edits as plain operations on a draft."""

import math
from itertools import pairwise

import numpy as np
import pytest
import shapely
from shapely import affinity

from dicesim import InputError, check_board
from dicesim.editor import edits, values
from dicesim.editor.draft import Pick
from dicesim.editor.plan import Snap, pick_at
from tests.editor.drafts import MM, ODD, PLAIN, added_lines, changes, draft_of, mm

LAUNCH = Pick("launch", True)


def is_at(outline, expected):
    return shapely.hausdorff_distance(outline, expected) < 0.06 * MM


def test_dragging_a_param_moves_the_param_and_an_expression_gets_a_term():
    old = draft_of(PLAIN, "bull")
    assert added_lines(old, edits.moved(old, mm(10, 5))) == ["middle = 125", 'at = [10, "middle"]']
    old = draft_of(PLAIN, "peg")
    once = edits.moved(old, mm(0, 5))
    assert added_lines(old, once) == ['at = [-100, "middle + R + 5"]']
    assert edits.moved(once, mm(0, -5)).text == PLAIN


def test_what_is_stacked_goes_along_and_nothing_moves_twice_for_sharing_a_param():
    old = draft_of(PLAIN, "field")
    new = edits.moved(old, mm(0, 25.4))
    assert added_lines(old, new) == ["middle = 145.4", 'at = [0, "7 in"]']
    for name, piece in old.parts.items():
        assert is_at(new.parts[name].outline, affinity.translate(piece.outline, 0, 25.4 * MM))


def test_a_param_dragged_past_its_range_widens_it_and_one_with_choices_takes_the_nearest():
    old = draft_of(PLAIN, "bull")
    grown = edits.resized(old, (1, 0), mm(45, 120))
    assert added_lines(old, grown) == ["r = { value = 45, min = 20, max = 45, step = 1 }"]
    assert added_lines(old, values.with_params(old, {"R": 67})) == [
        "R = { value = 70, choices = [50, 60, 70] }"
    ]


def test_a_rectangle_keeps_its_opposite_side_its_units_and_its_comment():
    old = draft_of(PLAIN, "field")
    new = edits.resized(old, (1, 1), mm(160, 457.2))
    assert added_lines(old, new) == ['rect = [310, "1.5 ft"]   # the whole card', 'at = [5, "9 in"]']


@pytest.mark.parametrize("name", ["deck ##1", "tooth", "slice", "ramp", "pin"])
def test_every_shape_mirrors_and_turns_as_its_outline_does(name):
    old = draft_of(ODD, name)
    outline = old.parts[name].outline
    assert is_at(
        edits.mirrored(old).checked().parts[name].outline, affinity.scale(outline, -1, 1, origin=(0, 0))
    )
    if name in ("pin", "deck ##1"):
        with pytest.raises(InputError, match='"pin" is a grid, which cannot turn'):
            edits.turned(old, 1)
    else:
        expected = affinity.rotate(outline, 30, tuple(edits.pivot_of(old)))
        assert is_at(edits.turned(old, math.radians(30)).checked().parts[name].outline, expected)


def test_a_polygon_is_resized_by_its_scale_and_a_corner_is_moved_alone():
    old = draft_of(ODD, "tooth")
    assert edits.resized(old, (0, 1), mm(0, 3.5 * 25.4)).game.ranges["wide"].value == 1.5
    new = edits.corner_moved(old, 2, mm(4 * 25.4, 3 * 25.4))
    assert new.written(("parts", 1, "polygon")) == [[1, 1], [2, 1], ["2 + wide + 1", 3]]


def test_one_copy_of_a_row_moves_alone_however_often_it_is_dragged():
    old = draft_of(PLAIN.replace('"middle + R"', '"middle"'), Pick("peg", copy=2))
    new = edits.moved(edits.moved(old, mm(3, 0)), mm(0, 70)).checked()
    centres = [tuple(np.round(part.outline.centroid.coords[0], 6) / MM) for part in new.board.parts[2:]]
    assert np.allclose(centres, [(-100, 120), (-60, 120), (20, 120), (60, 120), (100, 120), (-17, 190)])
    assert "repeat = { count = 6, step = [40, 0], skip = [3] }" in added_lines(old, new)
    assert new.picks == (Pick("peg 2"),)


def test_a_copy_that_is_set_apart_scores_as_it_did():
    def zones(draft):
        return sorted((p.zone, p.bonus, *np.round(p.outline.bounds, 5)) for p in draft.board.parts)

    old = draft_of(ODD, Pick("slice", copy=1), Pick("slice", copy=2), Pick("slice", copy=0))
    assert zones(edits.apart(old).checked()) == zones(old)


def test_a_part_is_put_on_whatever_it_is_dragged_on_to():
    draft = edits.added(draft_of(PLAIN), "Peg", [mm(100, 50)] * 2).checked()
    bases = [
        (draft := edits.moved(draft, by).checked()).parts["peg 2"].on
        for by in (mm(-100, 70), mm(200, 0), mm(-100, 0))
    ]
    assert bases == ["bull", None, "field"]


def test_print_may_hang_over_its_card_and_lies_on_the_table_once_it_is_clear():
    draft = edits.added(draft_of(PLAIN), "Zone", [mm(100, 50)] * 2).checked()
    assert [edits.moved(draft, mm(x, 0)).checked().parts["zone"].on for x in (70, 200)] == ["field", None]


def test_a_deleted_zone_takes_its_goal_and_lets_down_what_was_on_it():
    old = draft_of(PLAIN, "bull")
    assert not edits.deleted(old).checked().board.goals.share
    new = edits.deleted(draft_of(PLAIN, "field")).checked()
    assert [(each.pick.name, each.on) for each in new.parts.values()] == [("bull", None), ("peg", None)]
    assert "# The prize" in new.text


def test_a_new_name_is_followed_by_goals_and_by_what_is_on_the_part():
    new = edits.with_key(draft_of(ODD, "deck ##1"), ("name",), 'the "lawn"').checked()
    assert ({each.on for each in new.parts.values()}, [*new.board.goals.share]) == (
        {None, 'the "lawn"'},
        ['the "lawn"'],
    )
    with pytest.raises(InputError, match='another part is named "tooth"'):
        edits.with_key(draft_of(ODD, "ramp"), ("name",), "tooth")


@pytest.mark.parametrize("inset", [0, 20], ids=["along its edges", "on it"])
def test_walls_drawn_around_a_board_fit(inset):
    x, draft = 150 - inset, draft_of(PLAIN)
    for ends in pairwise([mm(-x, 0), mm(-x, 304.8 - inset), mm(x, 304.8 - inset), mm(x, 0)]):
        draft = edits.added(draft, "Wall", ends).checked()
    walls = [piece for name, piece in draft.parts.items() if name.startswith("wall")]
    assert (check_board(draft.board), {wall.on for wall in walls}) == ([], {"field" if inset else None})
    assert max(first.outline.distance(second.outline) for first, second in pairwise(walls)) < 0.01 * MM


def test_a_duplicate_stays_on_the_card():
    draft = edits.added(draft_of(PLAIN), "Round zone", [mm(115, 50)] * 2).checked()
    copy = edits.duplicated(draft).checked().parts["zone 2"]
    assert (copy.on, copy.spec.at) == ("field", (0.05, 0.05))
    assert not check_board(edits.duplicated(edits.duplicated(draft).checked()).checked().board)


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [("min", "50", (50, 50, 70)), ("max", "2 in", (30, 20, 50.8)), ("max", "", (30, None, None))],
)
def test_an_end_of_a_range_is_typed(key, typed, expected):
    param = values.with_range_end(draft_of(PLAIN), "r", key, typed).game.ranges["r"]
    assert (param.value, param.min, param.max) == expected


@pytest.mark.parametrize(("keys", "value"), [(("at", 0), 40), (("at", 1), "middle"), (("rotate",), 30)])
def test_a_typed_place_or_turn_takes_the_stack_along(keys, value):
    def on_the_field(draft):
        own = draft.parts["field"].poses[0].in_own_axes
        return np.vstack([own(shapely.get_coordinates(part.outline)) for part in draft.board.parts])

    old = draft_of(PLAIN, "field")
    new = edits.with_key(old, keys, value).checked()
    assert new.written(("parts", 0, *keys)) == value
    assert on_the_field(new) == pytest.approx(on_the_field(old), abs=0.01 * MM)


def test_a_stack_in_a_loop_is_refused():
    with pytest.raises(InputError, match="stacked in a loop"):
        edits.with_key(draft_of(PLAIN, "field"), ("on",), "bull").checked()


def test_a_duplicate_has_copies_of_what_is_on_it_and_moves_no_param():
    old = draft_of(PLAIN, "field")
    new = edits.moved(edits.duplicated(old).checked(), mm(320, 7)).checked()
    assert all(line[0] == "+" for line in changes(old, new))
    assert [each.on for each in new.parts.values()][3:] == [None, "field 2", "field 2"]


def test_a_launch_zone_keeps_its_gap_on_the_centre_line_and_its_param_off_it():
    old = draft_of(ODD, LAUNCH)
    assert edits.moved(old, mm(0, 25.4)).game.ranges["far"].value == 11
    aside = edits.moved(old, mm(25.4, 0)).checked()
    assert is_at(aside.piece(LAUNCH).outline, affinity.translate(old.piece(LAUNCH).outline, 25.4 * MM))
    assert aside.written(("launch",)) == {"at": [1, "-far - 3.93701"]}


@pytest.mark.parametrize("text", [PLAIN, ODD], ids=["plain", "odd"])
def test_a_new_launch_zone_faces_the_board_and_can_be_deleted(text):
    old = draft_of(text)
    new = edits.added(old, "Launch zone", [mm(-400, 100), mm(-300, 220)]).checked()
    zone = new.board.using(launch="side").launch_zone
    assert is_at(zone.outline, shapely.box(*mm(-400, 100, -300, 220)))
    assert zone.angle == pytest.approx(-math.pi / 2)
    assert edits.deleted(new).checked().board == old.board


def test_a_number_becomes_a_param_with_a_range_and_the_board_stays_the_same():
    old = draft_of(PLAIN)
    new = values.made_a_param(old, ("parts", 2, "radius"), "peg Radius")
    new = values.made_a_param(new, ("launch", "gap"), "launch Gap")
    new = values.made_a_param(new, ("rules", "dice"), "dice")
    assert new.board == old.board
    assert [line for line in added_lines(old, new) if "value" in line] == [
        "peg_radius = { value = 4, min = 2, max = 8, step = 0.1 }",
        "launch_gap = { value = 304.8, min = 160, max = 610, step = 10 }",
        "dice = { value = 3, min = 2, max = 6, step = 1 }",
    ]


@pytest.mark.parametrize(
    ("typed", "goal"),
    [("15 to 35%", (0.15, 0.35)), ("35-15", (0.15, 0.35)), (" 7,5 % ", (0.075, 0.075)), ("", None)],
)
@pytest.mark.parametrize(
    ("text", "zone"), [(PLAIN, "field"), (PLAIN, "bull"), (ODD, "slice")], ids=lambda each: each[:5]
)
def test_goals_are_typed_as_people_say_them(text, zone, typed, goal):
    assert (
        values.with_goal(draft_of(text), ("goals", "share", zone), typed, True).board.goals.share.get(zone)
        == goal
    )


@pytest.mark.parametrize(("typed", "reason"), [("lots", "is not a goal"), ("150%", "out of range")])
def test_a_bad_goal_is_refused(typed, reason):
    with pytest.raises(InputError, match=reason):
        values.with_goal(draft_of(PLAIN), ("goals", "miss_rate"), typed, True)


def test_the_topmost_piece_is_picked_and_a_thin_one_from_close_by():
    draft = draft_of(PLAIN)
    picks = [
        pick_at(draft, mm(*point), 3 * MM) for point in ((0, 120), (-54, 180), (0, 152), (0, -3), (0, -400))
    ]
    assert picks == [
        Pick("bull", copy=0),
        Pick("peg", copy=1),
        Pick("field", copy=0),
        None,
        LAUNCH._replace(copy=0),
    ]


def test_a_drag_snaps_to_other_pieces_before_the_grid_and_a_slip_is_no_move():
    snap = Snap(draft_of(PLAIN), (Pick("bull"),), 10 * MM, 2 * MM)
    assert snap.shift(mm((0, 120)), mm(71.3, 1.5)) == pytest.approx(mm(70, 0))
    assert snap.shift(mm((0, 120)), mm(0, 33.4)) == pytest.approx(mm(0, 32.4))
