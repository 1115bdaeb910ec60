"""Drawings that were once misread, each standing for a kind. Any warning that is not expected fails."""

import gzip
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.model.solids import solids_of
from tests.core.units import MM

DRAWINGS = Path(__file__).with_name("drawings")
SQUARE_200, SQUARE_300 = [-100, 0, 100, 200], [-150, 0, 150, 300]


@pytest.fixture
def drawn(tmp_path):
    return lambda name: dicesim.import_board(DRAWINGS / f"{name}.svg", tmp_path / "out.toml")


@pytest.mark.parametrize(
    ("name", "count", "bounds", "area"),
    [
        ("flowed-text", 1, SQUARE_200, 40_000),
        ("symbol-scale", 2, [-30, 120, 30, 180], 2827),
        ("symbol-ghost", 3, [40, 190, 50, 200], 77.65),  # a circle of radius 5 has 24 sides
        ("invisible", 1, SQUARE_200, 31_416),
        ("invisible-fill", 2, [-101.5, 48.5, 101.5, 251.5], 2400),
        ("clip-in-css", 2, [-80, 150, 80, 230], 10_053),
        ("illustrator-then-inkscape", 1, SQUARE_200, 40_000),
        ("old-inkscape", 1, SQUARE_200, 40_000),
        ("percent", 1, SQUARE_300, 90_000),
        ("nested-svg", 2, [-30, 120, 30, 180], 2827),
        ("transform-origin", 2, [-42.43, 107.57, 42.43, 192.43], 3600),
        ("css-late", 1, SQUARE_300, 90_000),
        ("css-important", 1, SQUARE_300, 90_000),
        ("switch", 1, SQUARE_200, 40_000),
        ("page-size", 1, [-100, 0, 100, 300], 60_000),
        ("corner-loops", 1, SQUARE_200, 40_000),
        ("rounding", 1, SQUARE_200, 40_000),
        ("root-name", 1, SQUARE_200, 40_000),
        ("latin1", 1, SQUARE_200, 40_000),
        ("empty-path", 1, SQUARE_300, 90_000),
    ],
)
def test_the_parts_and_the_last_ones_place(drawn, name, count, bounds, area):
    parts = drawn(name).parts
    assert len(parts) == count
    assert np.divide(parts[-1].outline.bounds, MM) == pytest.approx(bounds, abs=0.01)
    assert parts[-1].outline.area / MM**2 == pytest.approx(area, rel=0.003)


@pytest.mark.parametrize(
    ("name", "area", "warning"),
    [("open-segments", 40_000, "is taken as solid"), ("units-crash", 90_000, '"rect" on line 3')],
)
def test_one_part_and_a_warning(drawn, name, area, warning):
    with pytest.warns(DicesimWarning, match=warning):
        [part] = drawn(name).parts
    assert part.outline.area / MM**2 == pytest.approx(area)


def test_figmas_numbered_ids_make_one_zone(drawn):
    assert [part.zone for part in drawn("duplicate-ids").parts] == ["field", "cup", "cup", "cup"]


def test_curves_that_cross_without_end_are_refused_by_name(drawn):
    with pytest.raises(InputError, match='the shape "a" crosses itself over 10000 times'):
        drawn("crossing-curves")


def test_print_over_felt_names_no_material_of_its_own(drawn):
    board = drawn("felt-under-print")
    assert [(part.name, part.printed, part.base / MM) for part in board.parts] == [
        ("field", False, 0),
        ("mat", True, 2),
        ("ring", True, 2),
    ]
    assert board.source.count("material =") == 1
    assert "felt" in {solid.part.material.name for solid in solids_of(board)}


@pytest.mark.parametrize(
    ("declared", "save"),
    [
        ("Shift_JIS", lambda text: text.encode("shift_jis")),
        ("UTF-16", lambda text: text.encode("utf-16")),
        ("UTF-16", lambda text: text.encode()),
        ("UTF-8", lambda text: gzip.compress(text.encode())),
    ],
)
def test_encodings_and_compression(tmp_path, declared, save):
    text = f'<?xml version="1.0" encoding="{declared}"?><svg><rect id="的 x1" width="99" height="99"/></svg>'
    (tmp_path / "in.svgz").write_bytes(save(text))
    assert dicesim.import_board(tmp_path / "in.svgz", tmp_path / "out.toml").parts[0].name == "的"


def test_a_file_that_unpacks_to_too_much_is_refused(tmp_path):
    (tmp_path / "in.svgz").write_bytes(gzip.compress(bytes(21_000_000), 1))
    with pytest.raises(InputError, match="unpacks to over the limit of 20 MB"):
        dicesim.import_board(tmp_path / "in.svgz", tmp_path / "out.toml")
