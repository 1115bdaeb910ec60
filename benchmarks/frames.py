"""The time to draw a frame with 18 dice, a scoreboard and a moving camera.

    python benchmarks/frames.py [--frames 120]

It draws in a real window if there is a display (try xvfb-run), and otherwise through EGL. The whole frame is
measured beside a bare one of the same size, and Python's share beside the whole, by stubbing the calls that
draw. The aims are under 4 ms of Python, and 20 frames a second at 1280x720 on software GL.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from unittest import mock

from dicesim.board import Board, load_board
from dicesim.board.palette import PLAYER_COLORS
from dicesim.core.arrays import Rests
from dicesim.physics import Physics
from dicesim.playback.clips import Annotations, Clip
from dicesim.playback.frame import Frame, Scoreboard, Standing
from dicesim.throwing import HANDS, Aim, launch
from dicesim.viewer.frames import camera_goal, frame_of
from dicesim.viewer.gl.surfaces import open_canvas, open_window
from dicesim.viewer.named_cameras import CameraController

SIZE = (1280, 720)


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


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--frames", type=int, default=120)
    count = parser.parse_args().frames
    board = load_board(2)
    clip, cameras = last_throw_of_six_players(board), CameraController("follow")
    windowed = bool(os.environ.get("DISPLAY"))
    draw: Callable[[Frame], object] = (
        open_window(SIZE, mock.Mock()).source if windowed else open_canvas(SIZE).paint
    )

    from pyglet import gl

    from dicesim.viewer.gl.gpu import Target
    from dicesim.viewer.gl.renderer import Renderer

    def milliseconds(index: int, *stubs: tuple[object, str]) -> float:
        with ExitStack() as stack:
            for owner, name in stubs:
                stack.enter_context(mock.patch.object(owner, name, _nothing))
            start, moment = time.perf_counter(), clip.duration * index / count
            camera = cameras.glide(
                camera_goal("follow", board, SIZE[0] / SIZE[1], clip, moment), clip.duration / count
            )
            draw(frame_of(board, camera, clip, moment))
            gl.glFinish()
            return (time.perf_counter() - start) * 1000

    pixels = [(gl, name) for name in ("glDrawArrays", "glClear", "glBlitFramebuffer")]
    pixels.append((type(gl.current_context), "flip") if windowed else (Target, "read"))
    milliseconds(0)
    rows = [
        (milliseconds(i), milliseconds(i, *pixels), milliseconds(i, (Renderer, "draw"))) for i in range(count)
    ]
    whole, python, bare = map(statistics.median, zip(*rows, strict=True))
    print(f"{gl.gl_info.get_renderer()}, {SIZE[0]}x{SIZE[1]}, {'in a window' if windowed else 'through EGL'}")
    print(
        f"Whole frame: {whole:.1f} ms, {1000 / whole:.0f} frames a second, {whole / bare:.1f}x a bare frame"
    )
    print(f"Python:      {python:.1f} ms, {python / whole:.0%} of the whole")


if __name__ == "__main__":
    main()
