"""The file stays the user's, and no edit is lost."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from dicesim import InputError
from dicesim.editor.open_file import OpenFile, merged, recent_files, unused_path
from dicesim.editor.values import with_params
from dicesim.model.board_file.reading import board_path
from tests.editor.drafts import PLAIN

MINE = Path("mine.toml")
EDITED = PLAIN.replace("middle = 120", "middle = 130")


def edit(file):
    file.apply(lambda draft: with_params(draft, {"middle": 130}))


def change_outside(file, text):
    MINE.write_text(text)
    file.follow_the_file()
    file.follow_the_file()


@pytest.fixture
def file():
    MINE.write_text(PLAIN)
    with closing(OpenFile(MINE)) as file:
        yield file


def test_a_refused_edit_changes_nothing(file):
    with pytest.raises(InputError, match='part "bull", radius'):
        file.apply(lambda draft: with_params(draft, {"r": -1}))
    assert (file.draft.text, file.can_undo) == (PLAIN, False)


def test_a_drag_is_one_step_to_undo(file):
    for middle in (125, 128, 130):
        file.preview(lambda draft, middle=middle: with_params(draft, {"middle": middle}))
    file.undo()
    assert (file.draft.text, file.can_undo, file.has_edits) == (PLAIN, False, False)


def test_a_change_outside_joins_the_edits_here_even_on_the_next_line(file):
    edit(file)
    change_outside(file, PLAIN.replace("value = 60", "value = 70"))
    file.save()
    assert MINE.read_text() == EDITED.replace("value = 60", "value = 70")


@pytest.mark.parametrize("is_noticed", [True, False], ids=["noticed", "just before the save"])
def test_a_clash_loses_neither(file, is_noticed):
    edit(file)
    theirs = PLAIN.replace("middle = 120", "middle = 99")
    change_outside(file, theirs) if is_noticed else MINE.write_text(theirs)
    file.save()
    assert (MINE.read_text(), Path("mine-clash.toml").read_text()) == (theirs, EDITED)
    assert "yours is kept as mine-clash.toml" in file.notice
    file.undo()
    assert file.draft.text == EDITED


def test_changes_that_join_into_a_faulty_board_are_a_clash(file):
    file.apply(lambda draft: draft.with_value(("parts", 2, "on"), "bull"))
    change_outside(file, PLAIN.replace("bull", "eye"))
    assert (list(file.draft.parts)[1], 'on = "bull"' in Path("mine-clash.toml").read_text()) == ("eye", True)


def test_a_faulty_file_leaves_the_last_board_and_is_set_aside_by_a_save(file):
    edit(file)
    change_outside(file, PLAIN + "oops")
    assert (file.draft.text, "line 36" in file.notice) == (EDITED, True)
    file.save()
    assert (MINE.read_text(), Path("mine-clash.toml").read_text()) == (EDITED, PLAIN + "oops")


def test_a_file_that_goes_and_comes_back_keeps_the_edits(file):
    edit(file)
    MINE.unlink()
    file.follow_the_file()
    file.follow_the_file()
    change_outside(file, PLAIN)
    assert (file.draft.text, file.has_edits) == (EDITED, True)


def test_a_file_that_is_deleted_lives_on_in_the_editor():
    MINE.write_text(PLAIN)
    with closing(OpenFile(MINE)) as file:
        MINE.unlink()
    with closing(OpenFile(MINE)) as file:
        file.save()
    assert MINE.read_text() == PLAIN


def test_edits_come_back_after_closing_joined_to_what_has_changed_since():
    MINE.write_text(PLAIN)
    with closing(OpenFile(MINE)) as file:
        edit(file)
    assert (MINE.read_text(), list(recent_files())) == (PLAIN, [(MINE.absolute(), True)])
    MINE.write_text(f"# later\n{PLAIN}")
    with closing(OpenFile(MINE)) as file:
        assert (file.draft.text, "are back" in file.notice) == (f"# later\n{EDITED}", True)
        file.undo()
    assert list(recent_files()) == [(MINE.absolute(), False)]


def test_one_of_ours_is_saved_as_a_copy_that_replaces_nothing():
    ours = board_path(1).read_text()
    Path("meadow.toml").write_text("mine")
    with closing(OpenFile("1")) as file:
        edit(file)
        file.save()
    assert (board_path(1).read_text(), Path("meadow.toml").read_text()) == (ours, "mine")
    assert Path("meadow-2.toml").read_text() == ours.replace("value = 125", "value = 130")


def test_one_of_ours_is_a_copy_even_by_its_path():
    with closing(OpenFile(board_path("cups"))) as file:
        assert file.path == Path("cups.toml")


def test_a_new_board_keeps_its_name_until_it_is_saved_under_any_that_is_free():
    with closing(OpenFile("board.toml")) as file:
        file.apply(lambda draft: draft.with_value(("name",), "Pond"))
        assert unused_path(Path("board.toml")) == Path("board-2.toml")
        MINE.write_text(PLAIN)
        with pytest.raises(InputError, match="already exists"):
            file.save(MINE)
        file.save(Path("pond.toml"))
    assert (list(recent_files()), MINE.read_text()) == ([(Path("pond.toml").absolute(), False)], PLAIN)


def test_python_runs_only_if_it_is_named_and_is_then_followed():
    python = "import dicesim\nclass Mine(dicesim.Rules):\n  target: int = {}\n  def round(self, table): ..."
    MINE.write_text(PLAIN)
    Path("mine.py").write_text(python.format(5))
    with closing(OpenFile(MINE)) as file:
        assert (file.draft.game.rules.target, "mine.py is not run" in file.notice) == (150, True)
    with closing(OpenFile("mine.py")) as file:
        before = file.draft
        Path("mine.py").write_text(python.format(30))
        file.follow_the_file()
        assert (before.game.rules.target, file.draft.game.rules.target) == (5, 30)


def test_a_link_stays_a_link():
    MINE.write_text(PLAIN)
    Path("link.toml").symlink_to(MINE)
    with closing(OpenFile("link.toml")) as file:
        edit(file)
        file.save()
        with pytest.raises(InputError, match="is open in another editor"):
            OpenFile(MINE)
    assert (os.path.islink("link.toml"), MINE.read_text()) == (True, EDITED)  # noqa: PTH114


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("dice-attack", "Edit one of its boards: 1, 2, 3"),
        ("diceland", "has no board"),
        ("medow", "there is no such board"),
        ("nowhere/mine.toml", "there is no folder"),
        (str(Path(__file__).parents[2] / "README.md"), "is not a board"),
    ],
    ids=lambda each: each[-12:],
)
def test_what_cannot_be_edited_is_refused(name, reason):
    with pytest.raises(InputError, match=reason):
        OpenFile(name)


def test_lines_are_merged_unless_both_changed_one():
    assert merged("a\nb\nc\n", "a\nB\nc\nd\n", "z\na\nb\nC\n") == "z\na\nB\nC\nd\n"
    assert [merged("a\nb\n", "a\nx\nb\n", other) for other in ("a\ny\nb\n", "")] == [None, None]
