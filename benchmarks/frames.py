"""The time to draw a frame.

There are 120 frames at 1280x720, of a throw among 18 dice with a scoreboard and a moving camera. The figures
are medians. We have not measured a graphics card.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np

from benchmarks.tools import row
from dicesim.core.arrays import Rests
from dicesim.core.units import MM
from dicesim.model import Board, load_board
from dicesim.model.dice import d6, d20, face_up
from dicesim.model.palette import PLAYER_COLORS
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aim, launch
from dicesim.viewer.cameras import CameraController, camera_goal
from dicesim.viewer.frames import frame_of
from dicesim.viewer.gl.quality import BEST, LEVELS
from dicesim.viewer.gl.surfaces import open_canvas, open_window
from dicesim.viewer.playback.clips import Annotations, Clip
from dicesim.viewer.playback.frame import Badge, Frame, PosedDie, Scoreboard, Standing

SIZE, FRAMES = (1280, 720), 120
LEAST_RATE, MOST_PYTHON_SECONDS = 20, 0.004
MOST_FOR_A_CROWD = 2.5
_DRAWING_CALLS = ("glDrawArrays", "glDrawElements", "glClear", "glBlitFramebuffer", "glCopyTexSubImage2D")

Draw = Callable[[Frame], object]


def last_throw_of_six_players(board: Board) -> Clip:
    world, rests, colors = Physics("pybullet").new_world(board), Rests.none(), list(PLAYER_COLORS.items())[:6]
    for index in range(18):
        thrown = launch(board, Aim("flick", (0, 0.2), 1.8, -0.003), HANDS["steady"], 1, [index])
        toss = world.throw_together(thrown, rests, record=True)
        rests = toss.rests
    notes = Annotations(
        Scoreboard("Round 1", board.name, tuple(Standing(*color, 0, 1, False) for color in colors)), "A throw"
    )
    dice = tuple((colors[index % 6][1], track) for index, track in enumerate(toss.tracks))
    return Clip(0, dice, notes, notes, thrown=17)


def _nothing(*_: object) -> None:
    """Far cheaper than a mock, which would be counted as Python's time."""


def _frames(count: int) -> Iterator[Frame]:
    board = load_board(2)
    clip, cameras = last_throw_of_six_players(board), CameraController("follow")
    for index in range(count):
        moment = clip.duration * index / count
        goal = camera_goal("follow", board, SIZE[0] / SIZE[1], clip, moment)
        yield frame_of(board, cameras.glide(goal, clip.duration / count), clip, moment)


def _crowded(frames: list[Frame]) -> list[Frame]:
    """With 40 dice in rows across the board, in place of their own."""
    kinds = replace(d6(), name="small", symbols=tuple("X23456")), replace(d20(24 * MM), name="large")
    board, colors, dice = replace(frames[0].board, other_dice=kinds), list(PLAYER_COLORS.values()), []
    for index in range(40):
        (row, column), die = divmod(index, 8), board.dice[index % 3]
        place = np.array([0.035 * (column - 3.5), 0.03 + 0.035 * row, 2 * MM + die.inradius])
        [turn] = face_up(die, np.array([1 + index % 6]), np.array([float(index)]))
        dice.append(PosedDie(colors[index % 6], place, turn, index % 3))
    badges = tuple(Badge(index, str(1 + index % 6), "") for index in range(40))
    return [replace(frame, board=board, dice=tuple(dice), badges=badges) for frame in frames]


def _seconds(draw: Draw, frame: Frame) -> tuple[float, float]:
    """By the clock, and of processor time in all threads."""
    from pyglet import gl

    clock, processor = time.perf_counter(), time.process_time()
    draw(frame)
    gl.glFinish()
    return time.perf_counter() - clock, time.process_time() - processor


def _python_seconds(draw: Draw, frame: Frame) -> float:
    from pyglet import gl

    with ExitStack() as stack:
        for name in _DRAWING_CALLS:
            stack.enter_context(mock.patch.object(gl, name, _nothing))
        # A copy, since a renderer that is given the very same frame again does not draw its scene.
        return _seconds(draw, replace(frame))[1]


def _print_renderer() -> None:
    from pyglet import gl

    print(f"Drawn by {gl.gl_info.get_renderer()}.")


def _compare_levels(frames: list[Frame]) -> bool:
    from dicesim.viewer.gl.gpu import SceneBuffer
    from dicesim.viewer.gl.renderer import Renderer

    _print_renderer()
    # A renderer each, or every change of level would make new buffers.
    draws = [
        partial(Renderer().draw, target=SceneBuffer(SIZE), quality=level) for level in (*LEVELS, LEVELS[-1])
    ]
    moments = zip(*[frames] * len(LEVELS), _crowded(frames), strict=True)
    times = np.array(
        [
            [(*_seconds(*each), _python_seconds(*each)) for each in zip(draws, moment, strict=True)]
            for moment in moments
        ]
    )
    row("Level", "Frames a second", f"Clock / {BEST.name}", f"Processor / {BEST.name}", "Python")
    for name, own in zip([*(level.name for level in LEVELS), "40 dice"], times.swapaxes(0, 1), strict=True):
        seconds, _, python = np.median(own, axis=0)
        clock, processor, _ = np.median(own / times[:, LEVELS.index(BEST)], axis=0)
        row(name, f"{1 / seconds:.0f}", f"{clock:.2f}x", f"{processor:.2f}x", f"{1000 * python:.1f} ms")
    seconds, _, python = np.median(times[:, :-1], axis=0).T
    crowd = float(np.median(times[:, -1, 0] / times[:, -2, 0]))
    print(f"The 40 dice take {crowd:.2f}x as long as the 18.")
    return (
        1 / seconds.min() >= LEAST_RATE and python.max() <= MOST_PYTHON_SECONDS and crowd <= MOST_FOR_A_CROWD
    )


def levels(scale: float) -> bool:
    """Each frame is drawn off the screen at every level in turn, so that the ratios hold on a busy machine.
    It is then drawn at the quickest level with 40 dice of three kinds, each with a badge. Their shadows are
    the largest part of the extra time. Python's time is measured by stubbing the calls that draw.

    Bound: the quickest level draws at least 20 frames a second, Python takes at most 4 ms of a frame of 18
    dice, and the 40 dice take at most 2.5x as long as the 18.
    """
    frames = list(_frames(math.ceil(FRAMES * scale)))
    with closing(open_canvas(SIZE)):  # for its OpenGL context
        return _compare_levels(frames)


def window(scale: float) -> bool:
    """A real window, at whatever level of quality it chooses. This needs a display, such as that of `xvfb-run
    -a`.

    Bound: at least 20 frames a second.
    """
    frames = list(_frames(math.ceil(FRAMES * scale)))
    with closing(open_window(SIZE, mock.Mock())) as shown:
        _print_renderer()
        seconds = np.median([_seconds(shown.show, frame)[0] for frame in frames][len(frames) // 2 :])
        print(f"The window ends at `{shown.quality.name}`, and draws {1 / seconds:.0f} frames a second.")
    return 1 / seconds >= LEAST_RATE


# The window is first, since a process that has drawn through EGL cannot open one.
CHECKS = TIMED = [window, levels]
