"""Editing raised parts and meshes."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from dicesim import InputError
from dicesim.editor import edits, values
from dicesim.editor.odds import Subject, game_of
from dicesim.editor.open_file import OpenFile
from dicesim.editor.plan import picks_at
from dicesim.model.board_file.writing import mesh_in
from tests.editor.drafts import MM, RAISED, draft_of, mm, write_box


@pytest.fixture(autouse=True)
def box():
    return write_box("box.stl")


def seat(draft, name):
    spec = draft.checked().parts[name].spec
    return spec.on, spec.z


def size(board):
    return pytest.approx(np.ptp(board.parts[-1].mesh.bounds, axis=0) / MM)


@pytest.mark.parametrize(
    ("name", "by", "expected"),
    [
        ("bridge", (400, 0), (None, 40 * MM)),
        ("peg", (-100, -90), ("floor", None)),  # into the mesh
        ("spot", (-50, 0), ("bridge", None)),
        ("spot", (0, 80), ("floor", None)),
        ("tower", (100, 90), ("floor", None)),  # under the bridge
    ],
)
def test_a_drag_never_lifts_a_part_on_to_a_bridge_or_a_mesh(name, by, expected):
    assert seat(edits.moved(draft_of(RAISED, name), mm(*by)), name) == expected


def test_a_raised_part_that_comes_over_another_is_not_put_on_it():
    away = edits.moved(draft_of(RAISED, "bridge"), mm(300, 0))
    assert edits.moved(away, mm(-300, 0)).text == RAISED


def test_a_new_part_goes_on_a_bridge_and_is_let_down_to_the_floor_with_it():
    new = edits.added(draft_of(RAISED), "Peg", [mm(-30, 150)])
    assert seat(new, "peg 2") == ("bridge", None)
    assert seat(edits.deleted(draft_of(new.text, "bridge")), "peg 2") == ("floor", None)
    assert seat(edits.added(new, "Peg", [mm(-100, 60)]), "peg 3") == ("floor", None)


def test_z_and_on_replace_each_other_and_z_is_a_length():
    raised = edits.with_key(old := draft_of(RAISED, "peg"), ("z",), "1 in")
    assert seat(raised, "peg") == (None, pytest.approx(25.4 * MM))
    assert seat(edits.with_key(raised, ("on",), "floor"), "peg") == ("floor", None)
    assert seat(edits.with_key(raised, ("z",), 0), "peg") == (None, None)
    assert edits.with_key(old, ("z",), 0).text == RAISED
    assert values.made_a_param(raised, ("parts", 3, "z"), "lift").game.ranges["lift"].value == 25.4


def test_the_goals_of_a_tower_go_with_what_they_need():
    draft = draft_of(RAISED + "[goals]\nstuck_rate = 0\nface_up = 6\nface_memory = 0\n", "bridge", "tower")
    assert list(edits.deleted(draft).game.goals.of_a_tower()) == ["face_memory"]
    assert list(values.with_face_up(draft, None).game.goals.of_a_tower()) == ["stuck_rate"]


def test_what_is_under_a_raised_part_can_be_picked_but_not_what_is_under_a_prism():
    def names(*point):
        return [pick.name for pick in picks_at(draft_of(RAISED), mm(*point), MM)]

    assert (names(0, 150), names(30, 150), names(-100, 60)) == (
        ["bridge", "peg"],
        ["spot", "floor"],
        ["tower"],
    )


@pytest.mark.parametrize(("scale", "expected"), [(None, (80, 120, 160)), ([1, 0.5], (80, 60, 160))])
def test_a_mesh_is_resized_evenly_and_is_not_mirrored(scale, expected):
    draft = edits.with_key(draft_of(RAISED, "tower"), ("scale",), scale)
    assert expected == size(edits.resized(draft, (1, 0), mm(-60, 60)).board)
    with pytest.raises(InputError, match="cannot be flipped"):
        edits.mirrored(draft)


def test_a_mesh_is_copied_in_once_and_never_over_another(box):
    other, before = write_box("downloads/box.stl", (50, 50, 50)), box.read_bytes()
    write_box("mine/box.stl")
    for original, expected in ((other, "box-2.stl"), (other, "box-2.stl"), (box, "box.stl")):
        with mesh_in(Path("mine"), original) as name:
            assert (name, Path("mine", name).read_bytes()) == (expected, original.read_bytes())
    with mesh_in(Path(), other) as name:
        assert (name, Path("mine/box.stl").read_bytes()) == ("downloads/box.stl", before)


def test_the_board_and_its_odds_follow_the_file_of_a_mesh(box):
    Path("mine.toml").write_text(RAISED)
    with closing(OpenFile("mine.toml")) as file:
        first = file.draft
        write_box(box, (50, 50, 50))
        file.follow_the_file()
        assert size(file.draft.board) == (50, 50, 50)
        assert game_of(first, Subject(RAISED, file.draft.gist)).boards[0] == file.draft.board


def test_a_new_board_takes_its_meshes_to_the_folder_that_it_is_saved_in():
    Path("other").mkdir()
    with closing(OpenFile("new.toml")) as file:
        file.apply(lambda draft: edits.mesh_added(draft, "box.stl", 2))
        file.save(Path("other/new.toml"))
        assert (seat(file.draft, "box"), (80, 120, 160)) == (("field", None), size(file.draft.board))
