"""The real window under Xvfb, on a screen with two pixels to a point, with real mouse and key events."""

import shutil
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest

import dicesim
from dicesim.host.driver import events_of
from dicesim.physics.compiled import background
from tests.core.units import MM
from tests.viewer.user import PATIENCE, command_in_a_window, press_close_button, watching, xdotool


@pytest.fixture
def game(dense_screen, watch, easy):
    shown = watch("watch", "--boards", easy, "--players", "you:Ann:blue,you:Bo:green", "--seed", 1)
    with watching(shown.source) as user:
        yield user


@pytest.fixture
def throws(dense_screen, watch):
    shown = watch("watch", "--board", 1, "--aim", "0,150", "--speed", 1.5, "--seed", 1, "--heat", 0)
    with watching(shown.source) as user:
        user.until(lambda frame: frame.label and user.timeline.clips_ahead > 2)
        yield user


def place_of(frame, x, y):
    return frame.camera.project(np.array([[x, y, 11 * MM]]))[0]


def heading(gauge):
    return np.arctan2(*np.subtract(gauge.end, gauge.start)[:2])


def test_two_people_share_the_mouse_and_the_keys_through_whole_turns(game):
    frame = game.ready_to_aim()
    first, second = (standing.name for standing in frame.scoreboard.standings)
    assert frame.caption.startswith(f"{first}, drag back")

    # Too weak a flick, aimed to the left by pulling to the right. The reroll is taken by clicking.
    grip = place_of(frame, 0.02, -0.11)
    game.point_at(grip, "mousedown", 1)
    gauge = game.point_at(grip + np.array([0.005, -0.03])).gauge
    assert (0.1 < gauge.strength < 0.15, gauge.end[0] < gauge.start[0], gauge.end[1] > gauge.start[1]) == (
        True,
    ) * 3
    game.send("mouseup", 1)
    game.until(lambda _: game.timeline.clip.is_by_person)
    [(_, track)] = game.timeline.clip.dice
    frame = game.until(lambda frame: frame.buttons)
    assert track.position[0] == pytest.approx([0.02, -0.11, 11 * MM], abs=1 * MM)
    assert (frame.label.text, frame.label.note) == ("missed", "")
    assert (frame.caption, frame.buttons) == (f"{first}: Throw it again?", ("Yes", "No"))
    game.press_button(0)

    # The reroll, from the front of the launch zone at the advised strength.
    frame = game.ready_to_aim()
    assert (frame.caption.startswith(first), len(frame.dice)) == (True, 1)
    grip = place_of(frame, 0, -0.055)
    game.drag(grip, grip - (0, 0.24 * frame.gauge.advised))
    frame = game.until(lambda frame: frame.lit)
    face, _, points = frame.label.text.partition(" x 3 = ")
    assert (frame.lit, int(points)) == ((("lawn", 3, 0),), 3 * int(face))

    # The second person uses the keys, misses, and declines.
    game.ready_to_aim()
    before = game.key("d")  # the advised start may be at the left edge
    after = game.key("Right", "Right", "Up", "a")
    assert before.caption.startswith(second)
    assert after.gauge.strength > before.gauge.strength
    assert after.dice[-1].position[0] < before.dice[-1].position[0]
    assert heading(after.gauge) > heading(before.gauge)
    game.send("keydown", "Down")
    game.until(lambda frame: frame.gauge.strength < 0.1)
    game.send("keyup", "Down")
    game.key("Return")
    game.until(lambda frame: frame.buttons)
    game.key("n")
    frame = game.ready_to_aim()
    assert frame.caption.startswith(first)
    assert [standing.dice_left for standing in frame.scoreboard.standings] == [2, 2]


def test_a_die_leaves_at_once_from_the_pose_that_was_shown_and_stays_in_view(game):
    for keys in (["Up"] * 12 + ["Right"] * 20, ["t"]):
        game.ready_to_aim()
        game.key(*keys)
        aimed = game.tick(5)
        waiting = game.key("Return")
        assert (len(waiting.dice), waiting.camera) == (len(aimed.dice), aimed.camera)
        first = game.until(lambda frame: frame.caption.endswith("a die."), seconds=0)
        assert first.dice[-1].position == pytest.approx(aimed.dice[-1].position, abs=0.002 * MM)
        assert abs(first.dice[-1].orientation @ aimed.dice[-1].orientation) == pytest.approx(1, abs=1e-4)
        assert game.tick(0.02).dice[-1].position[1] > first.dice[-1].position[1] + 5 * MM
        while not (frame := game.tick(1 / 30)).label:
            place = frame.camera.project(frame.dice[-1].position[None])[0]
            assert ((place > 0) & (place < 1)).all()
            assert (frame.camera.pitch, frame.camera.yaw) == pytest.approx((aimed.camera.pitch, 0))
        if game.until(lambda frame: frame.gauge or frame.buttons).buttons:
            game.key("n")


def test_the_likely_stops_follow_the_aim_and_a_key_hides_them(game):
    game.ready_to_aim()
    before = game.until(lambda frame: frame.likely_stops is not None).likely_stops
    assert 0 < np.median(before[:, 1]) < 140 * MM, "the advice is for the lawn"
    game.key(*["Left"] * 30)
    game.until(lambda frame: np.median(frame.likely_stops[:, 0]) < np.median(before[:, 0]) - 10 * MM)
    assert game.key("m").likely_stops is None
    listed = dict(game.key("h").keys)
    assert {"T", "M", "Enter"} <= set(listed)
    assert set(listed).isdisjoint({"Left  Right", "N", "P", "V", "Click a lit tile"})


def test_a_person_aims_and_throws_while_the_engine_is_compiled_and_then_gets_the_likely_stops(
    dense_screen, watch, tmp_path, monkeypatch
):
    compiled = background.engine_folder()
    monkeypatch.setenv("DICESIM_CACHE", str(tmp_path))
    game = watch("watch", "--boards", 1, "--players", "you,you", "--seed", 1, "--engine", "pybullet").source
    with background.sole_compiler(patience=0), watching(game) as user:
        user.ready_to_aim()
        user.key("Return")
        user.until(lambda _: user.timeline.clip.is_by_person)
        if user.until(lambda frame: frame.gauge or frame.buttons).buttons:
            user.key("y")
        assert user.ready_to_aim().likely_stops is None
        for stored in compiled.glob("*.bin"):
            shutil.copy(stored, background.engine_folder())
        assert len(user.until(lambda frame: frame.likely_stops is not None).likely_stops) > 40


def test_picking_holds_at_twice_the_pixels_and_after_a_resize(game):
    assert game.pixels() == (960, 600)
    for size, spot in (((960, 600), (-0.03, -0.06)), ((700, 900), (0.03, -0.11))):
        game.send("windowsize", "--sync", game.id, *size)
        game.until(lambda frame, size=size: frame.camera.aspect == size[0] / size[1])
        place = place_of(game.ready_to_aim(), *spot)
        bare = game.seen(place)
        frame = game.point_at(place, "click", 1)
        assert frame.gauge, "a click alone must not throw"
        assert frame.dice[-1].position[:2] == pytest.approx(spot, abs=1 * MM)
        around = [game.seen(place + np.array([0, lift])) for lift in (-0.012, -0.006, 0.006)]
        assert np.abs(np.subtract(around, bare)).max() > 60, "the die is drawn where the click was"


def test_a_swipe_toward_the_board_throws_forward_and_about_as_far_as_the_pointer(game):
    frame = game.ready_to_aim()
    game.point_at(place_of(frame, 0, -0.1), "mousedown", 1)
    short, long = (game.point_at(place_of(frame, x, y)).gauge for x, y in ((0, -0.04), (0.017, 0.07)))
    assert heading(long) == pytest.approx(0.1, abs=0.03)
    assert short.strength < long.strength < 1
    game.send("mouseup", 1)
    game.until(lambda _: game.timeline.clip.is_by_person)
    assert game.timeline.clip.dice[0][1].position[-1, 1] == pytest.approx(0.07, abs=0.07)


def test_no_key_sticks_when_shift_is_let_go_first_or_the_focus_is_lost(throws):
    for _ in range(2):
        throws.send("keydown", "shift", "keydown", 20, "keyup", "shift", "keyup", 20)  # the code of minus
    assert "1/4 speed" in throws.frame.status
    throws.key("space")
    root = xdotool("search", "--maxdepth", 0, "").split()[0]
    for _ in range(2):
        throws.send("keydown", "Left")
        throws.send("windowfocus", "--sync", root, "keyup", "Left", "windowfocus", "--sync", throws.id)
        throws.timeline.time = 0.5
        throws.tick(0.3)
        assert throws.timeline.time == 0.5
    throws.key("Left")
    assert throws.timeline.time < 0.5


def test_the_keys_work_in_a_russian_layout(plain_screen, tmp_path):
    subprocess.run(["setxkbmap", "-display", plain_screen, "ru"], check=True)
    with command_in_a_window(plain_screen, "edit", tmp_path / "new.toml", "--size", "320x200") as process:
        deadline = time.monotonic() + PATIENCE
        while not (tmp_path / "new.toml").exists():
            assert time.monotonic() < deadline
            xdotool("keydown", 37, "key", 39, "keyup", 37, "sleep", 0.1, display=plain_screen)  # Ctrl and S
        press_close_button(plain_screen)
        assert process.wait(PATIENCE) == 0


def test_escape_backs_out_of_a_pull(game):
    grip = place_of(game.ready_to_aim(), 0, -0.06)
    game.point_at(grip, "mousedown", 1)
    game.point_at(grip - (0, 0.1))
    game.key("Escape")
    assert game.send("mouseup", 1).gauge
    assert not game.frame.menu


def test_the_playback_keys(throws):
    line, shown = throws.timeline, throws.timeline.clip
    assert throws.key("r").label is None
    assert (line.clip, line.time) == (shown, 0)
    throws.tick(shown.lead)
    assert "1/4 speed" in throws.key("minus", "minus").status
    throws.tick(0.4)
    assert line.time == pytest.approx(shown.lead + 0.1)
    assert "Paused" in throws.key("space").status
    before = throws.tick(1).dice[0].position
    after = throws.key("period").dice[0].position
    assert line.time == pytest.approx(shown.lead + 0.1 + 1 / 240)
    assert 2 * MM < after[1] - before[1] < 8 * MM
    throws.send("keydown", "Left")
    assert throws.tick(0.3).dice[0].position[1] < before[1]
    throws.send("keyup", "Left")
    assert throws.key("f").label
    number = int(shown.during.caption.split()[1])
    assert throws.key("f").caption.startswith(f"Throw {number + 1} ")
    assert [throws.key("x").sees_inside for _ in range(2)] == [False, True]
    listed = dict(throws.key("h").keys)
    assert ("Left  Right" in listed, set(listed) & {"T", "M", "Enter"}) == (True, set())
    throws.window.show(throws.frame)
    assert not throws.key("Escape").keys


def test_the_cameras_and_the_mouse(throws):
    throws.key("space", "3")
    above = throws.tick(5).camera
    assert above.pitch == pytest.approx(np.pi / 2)
    throws.drag((0.5, 0.5), (0.6, 0.7))
    assert (throws.tick(5).camera.yaw, throws.frame.camera.pitch) == pytest.approx(
        (0.2 * np.pi, 0.3 * np.pi), abs=0.02
    )
    throws.send("click", 4)
    assert throws.tick(5).camera.distance < above.distance
    throws.key("3")
    grabbed = throws.tick(5).camera.pick((0.5, 0.5), 0)
    throws.drag((0.5, 0.5), (0.7, 0.4), button=3)
    assert throws.tick(5).camera.pick((0.7, 0.4), 0) == pytest.approx(grabbed, abs=3 * MM)
    # Playback ran on while its clips were made, so it is wound back to a die that is about to be thrown.
    throws.key("1", "r", "space")
    assert throws.tick(5).camera.project(throws.frame.dice[0].position[None])[0] == pytest.approx(
        [0.5, 0.5], abs=0.06
    )


def test_a_board_is_reloaded_when_saved_and_a_faulty_save_keeps_the_last(dense_screen, watch, easy, tmp_path):
    path, text = tmp_path / "mine.toml", easy.read_text()
    path.write_text(text)
    shown = watch("watch", "--board", path, "--aim", "0,70", "--speed", 0.8, "--seed", 1, "--heat", 100)
    with watching(shown.source) as user:
        user.key("3")
        user.until(
            lambda frame: frame.shares and frame.shares.subtitle == "100 throws" and frame.assembled == 1
        )
        hottest = np.asarray(user.frame.heat.picture)[..., 3]
        row, column = np.unravel_index(hottest.argmax(), hottest.shape)
        left, near, right, far = user.frame.heat.bounds
        spot = left + (right - left) * column / len(hottest), near + (far - near) * row / len(hottest)
        place = user.tick(5).camera.project(np.array([[*spot, 0]]))[0]
        user.key("space")
        user.until(lambda frame: True)
        user.timeline.time = 0  # with no die or label in the way
        user.tick()
        hot = user.seen(place)
        assert user.key("m").heat is None
        assert hot[1] < user.seen(place)[1] - 80
        user.key("m")

        path.write_text(text.replace("thickness", "thicknes"))
        frame = user.until(lambda frame: frame.notice)
        assert frame.notice.startswith("mine.toml, line 15: ")
        assert (frame.board.source, frame.shares.rows[0][0]) == (text, "lawn x3")
        path.write_text(text.replace("times = 3", "times = 8"))
        frame = user.until(lambda frame: frame.shares.rows[0][0] == "lawn x8")
        assert (frame.board.parts[0].multiplier, frame.notice) == (8, "")


class Stuck:
    """A clip source that never gets its first clip done."""

    def __init__(self, boards):
        self.boards = boards

    def produce_clips(self, sink):
        sink.progress("Thinking", 1, 4)
        while True:
            pass


def test_the_window_answers_while_the_simulation_is_busy(dense_screen):
    with watching(Stuck((dicesim.load_board(1),))) as user:
        user.until(lambda frame: frame.caption == "Thinking: 25%")
        assert user.key("h").keys


def test_the_bare_command_opens_the_window_and_quits_cleanly(plain_screen):
    with command_in_a_window(plain_screen) as process:
        xdotool("key", "shift+Escape", display=plain_screen)
        assert process.wait(PATIENCE) == 0
        assert process.stderr.read().startswith("Using --seed")


def test_a_game_is_taken_up_by_the_command_and_closing_saves_a_last_throw(plain_screen, watch, tmp_path):
    setup = watch("watch", "--players", "you,you", "--seed", 1).source.setup
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    with closing(events_of(setup, person=object())) as events:
        setup.saved_game([next(events) for _ in range(4)]).save(old)
    arguments = ("watch", old, "--resume", "--save", new, "--size", "320x200")
    with command_in_a_window(plain_screen, *arguments) as process:
        deadline = time.monotonic() + PATIENCE
        while not new.exists():  # as it does once a person is asked to throw
            assert time.monotonic() < deadline
            xdotool("key", "f", "sleep", 0.05, display=plain_screen)
        xdotool("key", "Return", display=plain_screen)
        press_close_button(plain_screen)
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, f"Wrote {new}\n")
    kinds = [event.event for event in dicesim.load_game(new).events]
    assert kinds[:7] == ["round", "score", "roll_off", "roll_off", "score", "say", "throw"]
    assert len(dicesim.load_game(old).events) == 4
