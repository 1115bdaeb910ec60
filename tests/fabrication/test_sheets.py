"""A cutting sheet imports to the board that it came from, and follows edits."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
import tomlkit
from hypothesis import example, given, settings
from hypothesis import strategies as st

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.fabrication.svg.reading import read_shapes
from dicesim.model.dice import box
from dicesim.model.solids import solids_of
from dicesim.model.zones import zones_of
from tests.core.units import MM
from tests.model.loading import BUILT_IN, board_from
from tests.scenes import part


def bounds(part):
    return (np.array(part.outline.bounds) / MM).round(2).tolist()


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


@pytest.mark.parametrize("name", [*BUILT_IN, "odd"])
def test_an_exported_sheet_imports_to_the_same_board(name, tmp_path):
    board = board_from(ODD) if name == "odd" else dicesim.load_board(name)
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
    board = board_from(tomlkit.dumps({"format": 1, "name": title, "parts": tables, "goals": goals}))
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


def edited(board, folder, pattern, replacement):
    sheet = folder / "sheet.svg"
    dicesim.export_board(board, sheet)
    text, count = re.subn(pattern, replacement, sheet.read_text(encoding="utf-8"), flags=re.S)
    assert count
    sheet.write_text(text, encoding="utf-8")
    return dicesim.import_board(sheet, folder / "again.toml")


@pytest.mark.parametrize("turn", ["rotate(90 200 200)", "rotate(33)", "matrix(-1 0 0 1 400 0)"])
def test_pieces_that_are_turned_or_flipped_on_the_sheet_go_back_as_they_were(tmp_path, turn):
    assert_same(board_from(ODD), edited(board_from(ODD), tmp_path, "<g>", f'<g transform="{turn}">'))


def test_a_piece_that_is_raised_over_those_on_it_still_carries_them(tmp_path):
    assert_same(dicesim.load_board(2), edited(2, tmp_path, "(<g>.*?</g>)(.*<g>.*?</g>)", r"\2\1"))


def test_a_copied_piece_keeps_its_material_and_is_told_to_have_no_place(tmp_path):
    deck = part("deck", rect=[60, 60], at=[100, 30], thickness=2, multiplier=1, material="felt")
    copied = r'\g<0><g transform="translate(200)">\1</g>'
    with pytest.warns(DicesimWarning, match='"deck" is not drawn over an exported piece'):
        board = edited(board_from(f"format = 1\n{deck}"), tmp_path, "<g>(.*?)</g>", copied)
    assert [(each.material.name, bounds(each)) for each in board.parts] == [
        ("felt", [70, 0, 130, 60]),
        ("felt", [-30, 0, 30, 60]),
    ]


@settings(max_examples=30)
@given(data=st.data())
def test_a_sheet_imports_with_the_same_surfaces_however_its_print_is_layered(tmp_path_factory, data):
    materials = st.sampled_from([{}, {"material": "card"}, {"material": "felt"}, {"material": "wood"}])
    thickness = data.draw(st.sampled_from([0, 2]))
    text = part("0", rect=[200, 200], at=[0, 100], thickness=thickness, multiplier=1, **data.draw(materials))
    for layer in range(1, 4):
        x, on = data.draw(st.sampled_from([-30, 30])), str(data.draw(st.integers(0, layer - 1)))
        text += part(
            str(layer), rect=[130, 40 * layer], at=[x, 100], on=on, thickness=0, **data.draw(materials)
        )
    board, folder = board_from(f"format = 1\n{text}"), tmp_path_factory.mktemp("layers")
    dicesim.export_board(board, folder / "sheet.svg")
    again = dicesim.import_board(folder / "sheet.svg", folder / "again.toml")
    assert [each.surface for each in again.parts] == [each.surface for each in board.parts]
    assert_same(board, again)


def test_a_sheet_carries_its_board_without_the_comments(tmp_path):
    part = (
        "[[parts]]  # it's secret\nname = 'no #1'\nrect = [90, 90]\nthickness = 2\ncolor = \"#336699\"#secret"
    )
    (tmp_path / "b.toml").write_text(f'# a "secret\nformat = 1\n{part}\nmultiplier = 1 # secret')
    dicesim.export_board(tmp_path / "b.toml", tmp_path / "cut.svg", stock=0.002)
    assert "secret" not in (tmp_path / "cut.svg").read_text()
    [part] = dicesim.import_board(tmp_path / "cut.svg", tmp_path / "back.toml").parts
    assert (part.name, part.color, part.multiplier) == ("no #1", "#336699", 1)


def scorings_of(board):
    return [(each.zone, each.multiplier, each.bonus) for each in board.parts]


def exported_and_imported(board, folder, edit=str):
    dicesim.export_board(board, sheet := folder / "sheet.svg")
    sheet.write_text(edit(sheet.read_text(encoding="utf-8")), encoding="utf-8")
    return dicesim.import_board(sheet, folder / "again.toml")


@pytest.mark.parametrize("die", ["sides = 4\nsize = 21\nfaces = [-1, 0, 5, 12]", "sides = 10\ndensity = 7.8"])
def test_zones_the_die_hands_and_goals_survive_a_sheet(die, tmp_path):
    scorings = {"pit": {"multiplier": -2}, "+5": {"bonus": 5}, "ring -1": {"multiplier": 3, "bonus": -7}}
    board = board_from(
        f"format = 1\n[die]\n{die}\n[goals]\nstart = [20, -400]\nhand = 'my own'\n"
        "[hands.'my own']\nheading = 4\nplacing = 1.5\n"
        + "".join(
            part(name, rect=[60, 60], at=[80 * index, 30], thickness=2, **scoring)
            for index, (name, scoring) in enumerate(scorings.items())
        )
    )
    again = exported_and_imported(board, tmp_path)
    assert (again.die, again.goals, again.hands) == (board.die, board.goals, board.hands)
    assert set(scorings_of(again)) == {("pit", -2, 0), ("+5", 0, 5), ("ring -1", 3, -7)}


def test_a_name_on_an_earlier_releases_sheet_is_not_taken_for_a_bonus(tmp_path):
    board = board_from("format = 1\n" + part("ring -1", rect=[60, 60], at=[0, 30], thickness=2, multiplier=3))

    def as_it_was_written(text):
        assert 'label="x3 2mm"' in text
        return text.replace('label="x3 2mm"', 'label="x3 2mm ring -1"')

    assert scorings_of(exported_and_imported(board, tmp_path, as_it_was_written)) == [("ring -1", 3, 0)]


def test_a_sheet_leaves_behind_only_the_goals_that_need_its_rules(tmp_path):
    lawn = part("a", rect=[60, 60], at=[0, 30], thickness=2, multiplier=1)
    goals = "[goals]\nrounds = [4, 6]\nties = 0.2\nending.bust = [0.1, 0.3]"
    with pytest.warns(DicesimWarning) as caught:
        board = exported_and_imported(board_from(f"format = 1\n[rules]\n{goals}\n{lawn}"), tmp_path)
    assert board.goals.of_games() == {"rounds": (4, 6)}
    assert 'copy these goals with the [rules]: "ties", "ending".' in [str(each.message) for each in caught]


def test_a_sheet_says_that_it_carries_neither_a_mesh_die_nor_rules(tmp_path):
    lawn = part("a", rect=[60, 60], at=[0, 30], thickness=2, multiplier=1)
    board = board_from(f"format = 1\n[rules]\ndice = 2\n{lawn}")
    with pytest.warns(DicesimWarning) as caught:
        exported_and_imported(replace(board, die=box((0.01, 0.015, 0.02))), tmp_path)
    assert re.findall(r"\[(\w+)\] table", " ".join(str(each.message) for each in caught)) == ["die", "rules"]
