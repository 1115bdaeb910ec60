"""Which print lies on which, and what a die slides on there."""

import itertools

import pytest
import shapely

import dicesim
from dicesim.model.solids import solids_digest, solids_of
from dicesim.model.zones import zones_of
from tests.core.units import MM
from tests.model.loading import board_from, faults_in
from tests.scenes import part

FIELD = part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)


def board(*parts):
    return board_from("format = 1\n" + "".join(parts))


def strip(name, left, right, **keys):
    return part(name, rect=[right - left, 100], at=[(left + right) / 2, 150], thickness=0, **keys)


def materials(board, *xs):
    """Of the uppermost solid at each x, half way along the strips."""
    solids = sorted(solids_of(board), key=lambda solid: -solid.part.top.height)
    points = [shapely.Point(x * MM, 150 * MM) for x in xs]
    return [next(s.part.material.name for s in solids if s.outline.contains(point)) for point in points]


@pytest.mark.parametrize("engine", ["pybullet", "numba"])
def test_a_die_slides_over_print_as_on_the_felt_beneath_it(cases, engine):
    run = dicesim.throw_from(
        cases / "physics/print-over-felt.toml", cases / "physics/slide.csv", engine=engine
    )
    assert run.columns["y_mm"] == pytest.approx([201.9], abs=0.5)


@pytest.mark.parametrize(("base", "on", "bare"), [(FIELD, {"on": "field"}, "card"), ("", {}, "wood")])
def test_print_that_names_no_material_changes_no_surface_in_any_order(base, on, bare):
    mat, ring = strip("mat", -100, 0, material="felt", **on), strip("ring", -50, 50, multiplier=2, **on)
    bull = strip("bull", -20, 20, multiplier=3, on="ring")
    for parts in itertools.permutations([base, mat, ring, bull]):
        assert materials(board(*parts), -70, -30, -10, 10, 30) == ["felt"] * 3 + [bare] * 2
        assert solids_digest(board(*parts)) == solids_digest(board(base, mat))


def test_print_on_a_mat_keeps_a_patch_that_is_inlaid_in_the_mat():
    mat, patch = strip("mat", -100, 100, material="felt"), strip("patch", 0, 100, material="card")
    assert materials(board(mat, patch, strip("ring", -50, 50, on="mat")), -10, 10) == ["felt", "card"]


def test_print_that_names_a_material_has_it_wherever_it_lies_on_top():
    mat = strip("mat", -100, 100, material="felt", on="field")
    sticker, stacked = (strip("sticker", -20, 20, material="card", on=on) for on in ("field", "mat"))
    assert materials(board(FIELD, mat, sticker), 0, 50) == ["card", "felt"]
    assert materials(board(FIELD, sticker, mat), 0, 50) == ["felt", "felt"]
    assert materials(board(FIELD, stacked, mat), 0, 50) == ["card", "felt"]


def test_print_lies_over_the_print_that_it_is_on_in_any_order():
    ring, bull = (
        strip("ring", -50, 50, multiplier=2, on="field"),
        strip("bull", -30, 30, multiplier=3, on="ring"),
    )
    eye = strip("eye", -10, 10, multiplier=4, on="bull")
    for parts in itertools.permutations([FIELD, ring, bull, eye]):
        areas = {zone.name: zone.outline.area / MM**2 for zone in zones_of(board(*parts))}
        assert areas == pytest.approx({"field": 80_000, "ring": 4000, "bull": 4000, "eye": 2000})
        assert dicesim.check_board(board(*parts)) == []


def test_a_fault_in_print_that_is_listed_early_names_its_own_line():
    lid = part("lid", rect=[80, 120], at=[0, 150], on="field", thickness=2)
    bull, ring = strip("bull", -30, 30, multiplier=3, on="ring"), strip("ring", -50, 50, on="field")
    [fault] = faults_in(hidden := f"format = 1\n{bull}{FIELD}{ring}{lid}")
    assert (fault.kind, hidden.splitlines()[fault.line - 1]) == ("covered", "name = 'bull'")
