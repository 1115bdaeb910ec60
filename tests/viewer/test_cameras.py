"""What each camera keeps in view."""

from dataclasses import replace

import numpy as np
import pytest

from dicesim import load_board
from dicesim.model import read_board
from dicesim.model.dice import d6
from dicesim.viewer.cameras import CAMERAS, aiming_shot, fixed_shot, shot
from tests.core.units import MM
from tests.scenes import table
from tests.viewer.overhangs import mesh_board, tower


@pytest.mark.parametrize("die", [(0.3, 0.8, 0.009), (0.1, 1.1, -0.03)], ids=["overshot", "off the table"])
def test_after_a_miss_the_following_camera_shows_the_board_again(die):
    camera = shot("follow", load_board(1), 16 / 9, np.array(die), has_stopped=True)
    places = camera.project(np.array([(-0.17, 0, 0), (0.17, 0.32, 0), (die[0], min(die[1], 0.99), 0)]))
    assert ((places > 0) & (places < 1)).all()


@pytest.mark.parametrize("name", CAMERAS)
def test_every_camera_shows_the_launch_zone_to_one_who_aims(name):
    corners = np.array([(x, y, 0) for x in (-0.1, 0.1) for y in (-0.504, -0.305)])
    places = aiming_shot(name, load_board(1), 16 / 9).project(corners)
    assert ((places > 0) & (places < 1)).all()


@pytest.mark.parametrize("name", CAMERAS)
def test_a_launch_zone_high_above_the_board_is_in_view_too(name):
    board = read_board(
        'format = 1\nname = "Cliff"\n[launch]\nthickness = 300\ngap = 0\n'
        '[[parts]]\nname = "mat"\nrect = [200, 200]\nat = [0, 100]\nthickness = 2\nmultiplier = 1\n'
    )
    camera = aiming_shot(name, board, 16 / 9)
    places = camera.project(np.array([(x, y, 0.3) for x in (-0.1, 0.1) for y in (-0.2, 0)]))
    assert ((places > 0) & (places < 1)).all()
    far_end, edge = camera.project(np.array([(0, 0.2, 0.002), (0, 0, 0.3)]))
    assert far_end[1] > edge[1]


@pytest.mark.parametrize("name", CAMERAS)
@pytest.mark.parametrize("aspect", [0.6, 16 / 9, 3])
def test_every_camera_has_the_whole_board_in_view_and_picks_what_it_projects(name, aspect):
    board = load_board(3)
    camera = fixed_shot(name, board, aspect)
    corners = np.array([(x, y, 2 * MM) for x in (-0.17, 0.17) for y in (0.07, 0.39)])
    places = camera.project(corners)
    assert ((places > 0) & (places < 1)).all()
    assert np.array([camera.pick(place, 2 * MM) for place in places]) == pytest.approx(corners[:, :2])


@pytest.mark.parametrize("size", [5 * MM, 100 * MM])
def test_cameras_keep_a_die_of_any_size_in_view(size):
    board = replace(table(), die=d6(size, 0))
    left, back, _, front = board.launch_zone.outline.bounds
    for name in CAMERAS:
        places = fixed_shot(name, board, 16 / 9).project(np.array([(left, front, size), (left, back, size)]))
        assert ((places > 0) & (places < 1)).all()
    camera = shot("follow", board, 16 / 9, np.array([0, back, size / 2]))
    [(left, _), (right, _)] = camera.project(np.array([(x, back, size / 2) for x in (-size / 2, size / 2)]))
    assert 0.015 < right - left < 0.2


def test_the_cameras_frame_a_whole_tower_and_follow_a_die_down_it(tmp_path):
    board, ends = mesh_board(tmp_path, tower() * (1, 1, 3)), np.array([(0, 0.11, 0), (0, 0.19, 0.6)])
    for name in CAMERAS:
        assert np.abs(fixed_shot(name, board, 16 / 9).project(ends) - 0.5).max() < 0.5
    for die in np.array([(0, 0.15, 0.6), (0, 0.15, 0.1)]):
        assert np.abs(shot("follow", board, 16 / 9, die).project(die[None]) - 0.5).max() < 0.1
