"""What would fail on a real table."""

import json

import pytest

import dicesim
from tests.model.loading import BUILT_IN, faults_in
from tests.scenes import part

FIELD = "format = 1\n" + part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)
ON = {"on": "field", "at": [0, 150]}
PRINT = {**ON, "thickness": 0}


def found(text):
    return [(fault.kind, fault.part, fault.fatal) for fault in faults_in(FIELD + text)]


@pytest.mark.parametrize("name", BUILT_IN)
def test_our_own_boards_are_sound_and_short(name):
    assert dicesim.check_board(name) == []
    assert len(dicesim.load_board(name).source.splitlines()) < 80


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (part("a", radius=20, at=[0, 150], thickness=4), "overlap"),
        (part("a", radius=5, thickness=9, **ON) + "repeat = {count=2, step=[9,0]}", "overlap"),
        (
            part("b", radius=20, thickness=9, **ON) + part("a", rect=[90, 9], thickness=[0, 9], **ON),
            "overlap",
        ),
        (part("a", radius=20, at=[170, 300], on="field", thickness=2), "float"),
        (part("a", radius=20, at=[155, 150], on="field", thickness=2), "float"),
        (part("a", radius=20, at=[0, 1200], thickness=2), "off table"),
        (part("a", radius=9, multiplier=5, **PRINT) + part("b", radius=20, thickness=2, **ON), "covered"),
        (
            part("c", radius=60, multiplier=4, **PRINT)
            + part("a", radius=40, multiplier=2, **PRINT)
            + part("b", radius=31, multiplier=3, **PRINT),
            "never scores",
        ),
        (
            part("a", radius=8, multiplier=9, **PRINT)
            + part("b", radius=30, inner_radius=8, thickness=9, **ON),
            "never scores",
        ),
    ],
)
def test_a_fault_is_found_and_blamed_on_its_part(text, kind):
    assert found(text) == [(kind, "a", True)]


@pytest.mark.parametrize(
    "text",
    [
        part("a", radius=40, inner_radius=30, thickness=5, **ON) + part("b", radius=30, thickness=2, **ON),
        part("a", rect=[50, 300], at=[175, 150], thickness=2)
        + part("b", radius=20, at=[150, 99], on="a", thickness=2),
        part("a", radius=1, multiplier=9, **PRINT),
        part("a", radius=3, multiplier=9, thickness=20, **ON),
        part("c", radius=60, multiplier=4, **PRINT)
        + part("a", radius=44, multiplier=2, **PRINT)
        + part("b", radius=31, multiplier=3, **PRINT),
    ],
    ids=["a plug in its hole", "a bridge", "a speck of print", "a post", "a ring that a die just fits in"],
)
def test_what_would_work_is_let_be(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("sides", "too_small", "enough"),
    [(4, 10.5, 12.5), (6, 10.5, 13), (8, 10, 12.5), (10, 8, 13.5), (20, 8, 11.5)],
)
def test_a_walled_zone_must_have_room_for_the_die_of_the_board(sides, too_small, enough):
    for radius, expected in ((too_small, [("never scores", "a", True)]), (enough, [])):
        wall = part("b", radius=radius + 3, inner_radius=radius, thickness=9, **ON)
        text = part("a", radius=radius, multiplier=9, **PRINT) + wall + f"[die]\nsides = {sides}\n"
        assert found(text) == expected


@pytest.mark.parametrize(
    ("keys", "die", "can_score"),
    [({}, "", False), ({"bonus": 3}, "", True), ({}, "[die]\nsides = 4\nfaces = [-1, 1, 2, 3]\n", True)],
)
def test_a_thin_zone_can_score_if_any_face_does_best_on_it(keys, die, can_score):
    text = part("c", radius=60, multiplier=4, **PRINT) + part("a", radius=35, multiplier=2, **keys, **PRINT)
    assert (found(text + part("b", radius=31, multiplier=3, **PRINT) + die) == []) == can_score


def faults(text):
    return [(fault.kind, text.splitlines()[fault.line - 1], fault.message) for fault in faults_in(text)]


BOWL = (
    "format = 1\n[rules]\n[table]\nat = [0, 0]\n[launch]\nat = [0, -250]\nstyles = ['toss']\n"
    + part("wall", radius=108, inner_radius=100, thickness=40)
    + "[launches.east]\nsize = [40, 40]\n"
)


@pytest.mark.parametrize(
    ("keys", "kind", "words"),
    [
        ("at = [250, 0]\nrotate = 90", None, ""),
        ("at = [250, 0]\nstyles = ['toss', 'drop']", None, ""),
        ("at = [250, 0]", "faces away", '"east" faces away from the board. Give it rotate = 90.'),
        ("at = [0, -160]", "overlap", '"east" overlaps the launch zone.'),
    ],
)
def test_each_launch_zone_is_checked_and_a_game_needs_no_scoring_zone(keys, kind, words):
    told = [(found, line, words in message) for found, line, message in faults(BOWL + keys)]
    assert told == [(kind, "[launches.east]", True)] * bool(kind)


def test_a_part_on_any_launch_zone_is_blamed():
    [(_, line, message)] = faults(BOWL + "at = [120, 0]\nrotate = 90")
    assert ("wall" in line, 'overlaps the launch zone "east"' in message) == (True, True)


@pytest.mark.parametrize(("style", "kinds"), [("flick", ["no room"]), ("toss", [])])
def test_a_launch_zone_between_walls_must_have_room_for_the_largest_kind(style, kinds):
    walls = part("a", rect=[4, 60], at=[-22, 0], thickness=30) + "repeat = { count = 2, step = [44, 0] }\n"
    text = f"{BOWL}at = [0, 0]\nstyles = ['{style}']\n{walls}"
    assert faults(text) == []
    assert [kind for kind, _, _ in faults(f"{text}[dice.spike]\nsides = 4\nsize = 30\n")] == kinds


def test_a_zone_is_sound_if_any_kind_of_die_fits_on_it():
    wall = part("b", radius=11, inner_radius=8, thickness=9, **ON)
    text = part("a", radius=8, multiplier=9, **PRINT) + wall + "[dice.other]\nsize = "
    assert (found(text + "20"), found(text + "10")) == ([("never scores", "a", True)], [])


def test_doubts_are_not_fatal():
    assert found(part("a", radius=20, at=[140, 150], on="field", thickness=2)) == [("overhang", "a", False)]
    assert found(part("a", rect=[50, 50], at=[0, -25], thickness=2)) == [("front edge", "a", False)]
    assert ("overlap", "a", True) in found(part("a", rect=[50, 50], at=[0, -320], thickness=2))


def test_a_new_board_is_checked_and_drawn_and_a_fault_names_its_line(dicesim_cli, tmp_path):
    assert dicesim_cli("board", "new", "mine.toml").returncode == 0
    path = tmp_path / "mine.toml"
    assert (dicesim.load_board(path).name, dicesim.check_board(path)) == ("mine", [])
    dicesim.draw_board(path, tmp_path / "plan.svg")
    assert "peg, 15 mm" in (tmp_path / "plan.svg").read_text(encoding="utf-8")
    path.write_text(path.read_text().replace('on = "field"\nthickness = 15', "thickness = 15"))
    result = dicesim_cli("board", "check", "mine.toml", "--json")
    [fault] = json.loads(result.stdout)["faults"]
    assert (result.returncode, 'on = "field"' in fault["message"]) == (2, True)
    assert path.read_text().splitlines()[fault["line"] - 1].startswith('name = "peg"')
