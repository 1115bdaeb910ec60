"""The editor in the real window, with real mouse and key events."""

import signal
import time
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from imgui_bundle import imgui

import dicesim
from dicesim.editor.draft import Pick
from dicesim.editor.open_file import OpenFile, recent_files
from dicesim.editor.studio import TO_THE_BOARD, TO_THE_LIST, Studio
from dicesim.viewer.application import Application
from dicesim.viewer.showing import Showing
from tests.aims import shorten_full_searches
from tests.editor.designer import designing
from tests.editor.drafts import MM, PLAIN, settle_for_fewer_throws, write_box
from tests.viewer.user import PATIENCE, command_in_a_window, press_close_button, xdotool

SIZE = (880, 640)  # the screen has twice as many pixels
AIMED = PLAIN.replace("[goals]\n", "[goals]\naim = [0, 120]\nspeed = 1.55\n")

pytestmark = pytest.mark.usefixtures("dense_screen")


def at_the_editor(make_studio):
    return designing(make_studio, SIZE, [shorten_full_searches, settle_for_fewer_throws])


@pytest.fixture
def user():
    Path("mine.toml").write_text(AIMED)
    with at_the_editor(lambda: Studio(file=OpenFile("mine.toml"))) as user:
        yield user


@pytest.fixture
def throws_at(watch):
    def application(board, button=None):
        shown = watch("watch", "--board", board, "--aim", "0,150", "--speed", 1.5, "--seed", 1, "--heat", 0)
        return Application(Showing(shown.source, "above", None), shown.games, button)

    return application


def spec(user, name):
    return user.editor.draft.parts[name].spec


def near(*millimetres):
    return pytest.approx(np.multiply(millimetres, MM), abs=1.01 * MM)


def test_a_board_is_made_from_nothing_and_saved_and_played_and_printed(throws_at):
    with at_the_editor(lambda: Studio(throws_at(1))) as user:
        user.click("New board")
        assert user.frame.camera.pitch == pytest.approx(np.pi / 2)
        user.click("Round zone")
        user.drag_on_board((0, 150), (0, 190))
        user.type("Name", "lily ##1")
        user.type("Multiplier", "5")
        user.click("Wall")
        user.drag_on_board((-140, 280), (140, 280))
        user.click("Peg")
        user.click_at(-80, 60)
        user.key("shift+m")
        user.click("Ramp")
        user.click_at(-100, 200)
        user.click("Polygon")
        for corner in ((80, 180), (130, 180), (110, 240), (80, 180)):
            user.click_at(*corner)
        user.choose("material", "felt")
        user.type("color", "green")
        user.type("goal share of lily ##1", "0 to 100")
        user.until(lambda _: "\u2713" in user.said)
        user.type("file", "pond")
        user.key("ctrl+s")

        board = dicesim.load_board("pond.toml")
        assert (board, board.goals.share) == (user.board, {"lily ##1": (0, 1)})
        assert [(part.name, part.multiplier) for part in board.parts] == [
            *(("field", 1), ("lily ##1", 5), ("wall", None), ("peg", None), ("peg 2", None), ("ramp", None)),
            ("zone", 6),
        ]
        assert (spec(user, "lily ##1").radius, *spec(user, "peg 2").at) == near(40, 80, 60)
        assert (board.parts[-1].material.name, board.parts[-1].color) == ("felt", "#008000")

        user.key("p")
        user.ready_to_aim()
        user.key("Return")
        user.until(lambda frame: frame.scoreboard.subtitle.endswith("in 1"))
        user.key("p")
        user.click("Kit")
        assert user.finish_task() == "Wrote pond-kit.pdf."
        pages = pypdfium2.PdfDocument("pond-kit.pdf")
        assert "lily ##1" in "".join(page.get_textpage().get_text_range() for page in pages)


def test_the_handles_the_keys_and_the_sliders_and_then_undo(user):
    def drag_handle(index, by):
        canvas = user.studio.screen.canvas
        place = list(canvas.handles(canvas.view))[index].place / MM
        user.drag_on_board(place, place + by)

    user.drag_on_board((0, 120), (40, 60))
    user.key("ctrl+z")
    assert user.editor.draft.text == AIMED
    user.send("keydown", "ctrl")
    user.drag_on_board((0, 120), (40, 60))
    user.send("keyup", "ctrl")
    assert spec(user, "bull").at == near(40, 60)
    drag_handle(-2, (8, 0))
    assert user.editor.draft.game.ranges["r"].value == pytest.approx(38, abs=1)
    user.click("##r", across=0.01)
    assert spec(user, "bull").radius == 20 * MM
    user.click_at(-20, 120, times=2)
    assert user.editor.draft.picks == (Pick("peg", copy=2),)
    user.key("shift+Up", "Right")
    assert (spec(user, "peg").repeat.skip, spec(user, "peg 2").at) == ([3], near(-19, 130))
    user.key("ctrl+d", "Delete")
    user.click_at(-100, 120)
    drag_handle(0, (-80, -30))
    assert spec(user, "peg").rotate > 1
    user.move(user.at(100, 280), "mousedown", 1)
    user.move(user.at(60, 200))
    user.key("Escape")
    user.send("mouseup", 1)
    assert spec(user, "field").at == near(0, 152.4)
    user.drag_on_board((-170, 320), (170, -15))
    assert len(user.editor.draft.picks) == 4
    user.key(*["ctrl+z"] * 8)
    assert (user.editor.draft.text, user.editor.file.can_undo) == (AIMED, False)


def test_a_mesh_is_brought_in_at_the_suggested_scale_and_raised_and_a_click_reaches_under_it(user):
    path = write_box("in metres.stl", (0.08, 0.08, 0.01)).rename(Path.cwd().parent / f"{Path.cwd().name}.stl")
    user.click("Mesh")
    user.type("path", f"../{path.name}")
    assert ("scale = 1000" in user.said, list(Path().glob("*.stl"))) == (True, [])
    user.type("factor", "1000")
    user.type("z", "30")
    assert ("80 by 80 by 10 mm" in user.said, user.board.parts[-1].base) == (True, 30 * MM)
    user.click_at(10, 130)
    user.drag_on_board((10, 130), (40, 130))
    assert (spec(user, "bull").at, spec(user, "bull").on) == (near(30, 120), "field")


def test_what_is_typed_goes_to_the_part_that_it_was_typed_for(user):
    user.click_at(0, 120)
    user.click("##Multiplier")
    user.send("type", "7")
    user.click_at(100, 30)
    assert (spec(user, "bull").multiplier, spec(user, "field").multiplier) == ([7], [1])
    user.key("ctrl+a")
    user.type("Multiplier", "1")
    assert spec(user, "bull").multiplier == [1]
    user.click_at(100, 30)
    user.click("##Bonus")
    user.send("type", "pm")
    user.key("Escape")
    assert (user.application, spec(user, "field").bonus, user.editor.notice) == (None, None, "")
    user.type("Width", "wide")
    assert user.editor.notice.startswith('Part "field", rect: no param is named "wide"')


def test_the_quickest_shortcut_is_heard_and_an_unused_param_can_be_removed(user):
    user.click_at(0, 120)
    user.key("Delete")
    user.click("Remove##r")
    user.send("keydown", "ctrl")
    user.send("keydown", "s", "keyup", "ctrl", "keyup", "s")
    assert list(dicesim.load_board("mine.toml").ranges) == ["card", "R", "middle"]


def test_a_problem_is_marked_on_its_part_and_a_change_outside_is_shown(user):
    def redness():
        x, y = user.at(-20, 116) / imgui.get_io().display_size
        red, green, _ = user.seen((x, 1 - y))
        return red - green

    user.odds()
    assert redness() < 120
    Path("mine.toml").write_text(AIMED.replace('"middle + R"', '"middle"'))
    user.until(lambda _: 'overlaps "bull"' in user.said)
    assert redness() > 150


def test_tuning_meets_the_goals_and_is_one_step_to_undo_and_the_report_is_written(user):
    user.type("goal share of bull", "6 to 100")
    assert user.odds().measured["share of bull"].high < 0.06
    typed = user.editor.draft.text
    user.type("max r", "")
    user.click_at(0, 120)
    user.type("Height", "0")
    user.type("Radius", "25")
    user.click("~##Radius")
    user.click("Tune")
    assert user.finish_task().endswith("Every goal was reached.")
    assert user.odds().measured["share of bull"].low > 0.06
    user.click("Report")
    assert (user.finish_task(), "bull" in Path("mine-report.html").read_text()) == (
        "Wrote mine-report.html.",
        True,
    )
    user.key("ctrl+z")
    assert spec(user, "bull").radius == 25 * MM
    user.key(*["ctrl+z"] * 4)
    assert user.editor.draft.text == typed


def test_one_key_goes_to_a_game_and_back_with_its_edits():
    with at_the_editor(lambda: Studio(file=OpenFile("siege"))) as user:
        user.click("Game")
        user.type("Name", "Mine")
        user.key("p")
        assert user.until(lambda frame: frame.gauge, 1).scoreboard.subtitle == "Mine"
        user.key("p")
        assert (user.application, user.editor.draft.game.name) == (None, "Mine")


def test_the_list_comes_back_during_a_game_and_says_how_to_open_one_with_its_own_python(throws_at):
    Path("mine.toml").write_text(PLAIN + '[rules]\nname = "Mine"\n')
    with at_the_editor(lambda: Studio(throws_at(1, TO_THE_LIST))) as user:
        user.click("Play##diceland")
        assert (user.application.game.has_people, "New board" in user.boxes) == (True, False)
        user.key("l")
        user.click("mine.toml")
        assert "type the name of its .py file" in user.said


def test_watching_a_board_leads_to_its_editor(throws_at):
    with at_the_editor(lambda: Studio(throws_at(2, TO_THE_BOARD), board="2")) as user:
        user.press_corner_button("Edit the board")
        assert (user.board, user.editor.file.path) == (dicesim.load_board(2), Path("terraces.toml"))


@pytest.mark.parametrize(
    "ending", [None, signal.SIGTERM, signal.SIGKILL], ids=["closed", "signalled", "killed"]
)
def test_no_ending_loses_an_edit(plain_screen, ending):
    Path("mine.toml").write_text(AIMED)
    with command_in_a_window(plain_screen, "edit", "mine.toml", "--size", "640x400") as process:
        deadline = time.monotonic() + PATIENCE
        while not any(has_edits for _, has_edits in recent_files()):
            assert time.monotonic() < deadline
            xdotool("key", "ctrl+a", "Right", "sleep", 0.1, display=plain_screen)
        process.send_signal(ending) if ending else press_close_button(plain_screen)
        process.wait(PATIENCE)
        said = process.stderr.read()
    assert said.startswith("Your edits are kept") == (ending != signal.SIGKILL)
    file = OpenFile("mine.toml")
    file.close()
    assert (Path("mine.toml").read_text(), file.draft.parts["bull"].spec.at[0] > 0) == (AIMED, True)
