"""Live editing, with a clip sink that saves the file at chosen moments."""

import itertools
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

import dicesim
from dicesim.batch.runs.throws import AskedThrow, ThrowOptions
from dicesim.core.arrays import Status
from dicesim.physics import Physics
from dicesim.viewer.capture import OfflineSink
from dicesim.viewer.playback.clips import BoardAnalysis, NewBoard
from dicesim.viewer.playback.frame import heat_of
from dicesim.viewer.playback.throws import LiveBoard

pytestmark = pytest.mark.usefixtures("quick_aims")


class Editor:
    """Saves once the heat map is whole, and stops the source when `is_enough` of what it has heard since."""

    def __init__(self, path, text, is_enough):
        self.path, self.text, self.is_enough = path, text, is_enough
        self.before, self.heard = None, []

    def send_update(self, message):
        if self.before:
            self.hear(message)
        elif message.shares and message.shares.subtitle == "60 throws":
            self.before = message
            self.path.write_text(self.text)

    def progress(self, task, done, total):
        if self.before:
            self.hear(task)

    def hear(self, message):
        self.heard.append(message)
        if self.is_enough(message):
            raise EOFError

    def is_busy(self):
        return True

    def add_clip(self, clip):
        pass


def edit(easy, tmp_path, old, new, is_enough, **constraints):
    path = tmp_path / "mine.toml"
    path.write_text(easy.read_text())
    editor = Editor(path, easy.read_text().replace(old, new), is_enough)
    with suppress(EOFError):
        LiveBoard(ThrowOptions.of(path, AskedThrow(**constraints), seed=1), 60).produce_clips(editor)
    return editor


def is_whole(message):
    return isinstance(message, BoardAnalysis) and message.shares and message.shares.subtitle == "60 throws"


def test_new_print_is_rescored_at_once_and_the_aim_is_found_behind_it(easy, tmp_path):
    editor = edit(easy, tmp_path, "[400, 140]", "[400, 61]", lambda message: isinstance(message, str))
    board, analysis, task = editor.heard
    assert (type(board), board.opening.assembles, task) == (NewBoard, False, "Finding the aim for Easy")
    assert analysis.shares.subtitle == "60 throws, with the last aim"
    dicesim.throw(easy, 60, seed=1, engine="numba", out=tmp_path / "old.csv")
    rescored = dicesim.score(tmp_path / "mine.toml", tmp_path / "old.csv").summary()
    assert analysis.shares.rows[0][1] == rescored.zones[0].share.value < editor.before.shares.rows[0][1]


def test_new_solids_are_thrown_at_afresh(easy, tmp_path):
    constraints = {"aim": (0, 0.07), "speed": 0.8}
    board, emptied, *_, last = edit(
        easy, tmp_path, "thickness = 0", "thickness = 4", is_whole, **constraints
    ).heard
    assert (board.opening.assembles, emptied.heat) == (True, None)
    thrown = dicesim.throw(tmp_path / "mine.toml", 60, seed=1, engine="numba", **constraints).summary()
    assert last.shares.rows == (("lawn x3", thrown.zones[0].share.value), ("missed", thrown.missed.value))


def test_rolls_are_thrown_afresh_when_print_on_the_table_moves(easy, tmp_path):
    # From the launch zone's very front they come down on the table, which is a foul only on the print.
    constraints = {"style": "roll", "aim": (0, 0.07), "speed": 1.0, "start": (0, -0.03)}
    editor = edit(easy, tmp_path, "[400, 140]", "[400, 199]", is_whole, **constraints)
    thrown = dicesim.throw(tmp_path / "mine.toml", 60, seed=1, engine="numba", **constraints).summary()
    assert editor.heard[-1].shares.title.startswith(f"{thrown.mean_points.value:.1f} points")


@pytest.mark.parametrize(
    ("old", "new", "notice"),
    [("times = 3", "times = ", "last good board"), ('multiplier = "times"', "", "no zone that scores")],
)
def test_a_bad_save_is_told_and_does_not_end_the_show(easy, tmp_path, old, new, notice):
    editor = edit(
        easy, tmp_path, old, new, lambda message: isinstance(message, BoardAnalysis) and message.notice
    )
    assert notice in editor.heard[-1].notice


def test_a_saved_picture_of_a_symbol_is_taken_up(easy, tmp_path):
    path, star = tmp_path / "mine.toml", tmp_path / "star.png"
    path.write_text(easy.read_text() + '[die]\nsides = 4\nsymbols = ["star.png", "a", "b", "c"]\n')
    Image.new("L", (8, 8)).save(star)
    editor = Editor(star, "half written", lambda message: isinstance(message, NewBoard))
    editor.is_busy = itertools.repeat(True, 20).__next__  # or a save that is missed would hang the test
    with pytest.raises(EOFError):
        LiveBoard(ThrowOptions.of(path, AskedThrow(aim=(0, 0.07), speed=0.8), seed=1), 60).produce_clips(
            editor
        )


class Stops:
    def __init__(self, position):
        self.position, self.status = position, np.full(len(position), Status.SETTLED)

    def __len__(self):
        return len(self.position)


def test_the_heat_map_sharpens_as_throws_come_in():
    def hot_area(count):
        heat = heat_of(dicesim.load_board(1), Stops(np.tile([0, 0.16, 0], (count, 1))))
        return np.sum(np.asarray(heat.picture)[..., 3] > 100)

    assert hot_area(10_000) < hot_area(100) / 4


def test_the_heat_maps_legend_gives_the_share_in_a_square_centimetre():
    evenly = np.random.default_rng(1).uniform((-0.05, 0.1, 0), (0.05, 0.2, 0), (200_000, 3))
    assert heat_of(dicesim.load_board(1), Stops(evenly)).peak == pytest.approx(1 / 100, rel=0.15)


def test_dice_are_thrown_while_the_heat_maps_engine_is_compiled(monkeypatch):
    monkeypatch.setattr("dicesim.physics.compiled.kernels.is_compiling", lambda: True)
    monkeypatch.setattr("dicesim.physics.compiled.world.kernel", lambda: pytest.fail("it waited for numba"))
    sink, busy = OfflineSink(None, lambda *_: None), iter([True, False])
    sink.is_busy = lambda: next(busy)
    sink.collect(LiveBoard(ThrowOptions.of(1, seed=1, physics=Physics.of("pybullet", "fast"))))
    assert (sink.clips[-1].is_throw, sink.analysis.heat) == (True, None)
