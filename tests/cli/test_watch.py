"""Pictures and films with no display, and what happens with no graphics at all."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.usefixtures("quick_aims")

STORED = Path(__file__).parents[1] / "stored"
ENDLESS = ("watch", "--board", 3, "--aim", "0,200", "--speed", 2.2, "--seed", 1, "--size", "320x180")
DRAWINGS = [
    ("watch", STORED / "game-1.json", "--screenshot", "game.png", "--size", "640x360"),
    ("watch", STORED / "run-1.csv", "--throw", 2, "--screenshot", "run.png", "--size", "640x360"),
    ("watch", STORED / "diceland-1.json", "--screenshot", "diceland.png", "--size", "480x270"),
    (*ENDLESS, "--record", "f.gif", "--at", 3, "--seconds", 0.6),
    (*ENDLESS, "--record", "f.mp4", "--at", 3, "--seconds", 0.5),
]
EACH_IN_TURN = """
import json, sys
from dicesim.cli import main

for arguments in json.loads(sys.argv[1]):
    sys.argv[1:] = map(str, arguments)
    try:
        main()
    except SystemExit as ending:
        assert not ending.code, arguments
"""
# Stands in for a machine with no OpenGL libraries, in the command and in any process that it starts.
NO_LIBRARIES = """
import ctypes, ctypes.util
find, load = ctypes.util.find_library, ctypes.CDLL.__init__
ctypes.util.find_library = lambda name: None if "GL" in name else find(name)
def refuse(self, name, *others, **keys):
    if "GL" in str(name):
        raise OSError(f"{name}: cannot open shared object file")
    load(self, name, *others, **keys)
ctypes.CDLL.__init__ = refuse
"""


@pytest.fixture(scope="module")
def drawn(egl, tmp_path_factory):
    """A folder with all of DRAWINGS, made by one process that has no display."""
    folder, commands = tmp_path_factory.mktemp("drawn"), json.dumps(DRAWINGS, default=str)
    command, env = [sys.executable, "-c", EACH_IN_TURN, commands], {**os.environ, "DISPLAY": ""}
    subprocess.run(command, cwd=folder, env=env, check=True, timeout=200)
    return folder


@pytest.mark.parametrize(("name", "most_green"), [("game.png", 110), ("run.png", 50)])
def test_a_screenshot_needs_no_display(drawn, name, most_green):
    """The stored game keeps its own, more orange, red."""
    with Image.open(drawn / name) as picture:
        red, green, blue = np.asarray(picture, dtype=int).transpose(2, 0, 1)
    assert red.shape == (360, 640)
    assert np.sum((red > 170) & (green < most_green) & (blue < 40)) > 30, "no red die"


def test_a_picture_of_diceland_needs_no_display(drawn):
    with Image.open(drawn / "diceland.png") as picture:
        red, green, blue = np.asarray(picture.convert("RGB"), dtype=int).transpose(2, 0, 1)
    assert np.mean((green > red + 30) & (green > blue)) > 0.05  # the tray's felt, and the woods
    assert np.sum(blue > red + 90) > 50  # the second army


def test_a_gif_moves_and_lasts_as_long_as_asked(drawn):
    with Image.open(drawn / "f.gif") as film:
        assert (film.size, film.n_frames, film.info["duration"]) == ((320, 180), 15, 40)


def test_an_mp4_has_every_frame(drawn):
    assert imageio_ffmpeg.count_frames_and_secs(drawn / "f.mp4")[0] == 15


def test_with_no_opengl_the_message_says_what_to_install_and_the_rest_works(dicesim_cli, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NO_LIBRARIES)
    result = dicesim_cli(*ENDLESS, "--screenshot", "s.png", PYTHONPATH=str(tmp_path))
    [line] = result.stderr.splitlines()
    assert (result.returncode, "apt install libegl1" in line) == (1, True)
    assert dicesim_cli("score", STORED / "run-1.csv", "--board", 1, PYTHONPATH=str(tmp_path)).returncode == 0


def test_with_no_display_the_bare_command_plays_in_the_terminal(dicesim_cli):
    result = dicesim_cli()
    assert re.search(r"(wins with|tie on) \d+ points", result.stdout)
    assert "Playing in the terminal, as there is no display" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--throw 3", "--throw needs a run's file"),
        ("--hand expert", "--hand needs --board"),
        ("game.json --seed 1", "--seed does not apply"),
        ("--resume", "--resume needs a saved game's file"),
        ("game.json --save g.json", "--save needs --resume"),
        ("--board 1 --save g.json", "--save does not go with --board"),
        ("--save nowhere/g.json", "there is no folder"),
        ("--save g.json --record f.gif", "--save needs the window"),
        ("--screenshot s.jpg", "End its name in .png"),
        ("--record f.gif --size 9x9", "from 64 to 4096"),
        ("--record f.gif --seconds 0", "Give a time above 0"),
        ("--camera abve", 'Did you mean "above"'),
        ("--players you,steady --screenshot s.png", "nobody can play in a picture"),
    ],
)
def test_options_that_do_not_go_together_are_refused(dicesim_cli, arguments, message):
    result = dicesim_cli("watch", *arguments.split(), new_process=False)
    [line] = result.stderr.splitlines()
    assert (result.returncode, message in line) == (2, True)
