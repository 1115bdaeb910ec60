"""Towers and bridges, apart from how they are drawn."""

from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from dicesim import Aim, load_board
from dicesim.batch.runs.throws import ThrowOptions
from dicesim.core.arrays import Track
from dicesim.model import read_board
from dicesim.model.dice import d6
from dicesim.model.towers import towers_of
from dicesim.throwing import HANDS
from dicesim.throwing.launches import throw_randoms
from dicesim.viewer.cameras import aiming_shot
from dicesim.viewer.gltf import Document, Models
from dicesim.viewer.person_input import Aiming
from dicesim.viewer.playback.clips import AimQuestion, NewBoard
from dicesim.viewer.playback.throws import LiveBoard, _SavedError, _Session
from dicesim.viewer.sound.impacts import impacts_in
from tests.viewer.overhangs import BRIDGE, bowl, mesh_board, tower
from tests.viewer.sound.drops import clip_of, dropped


def test_only_what_is_tall_and_narrow_is_a_tower_and_its_tray_is_no_part_of_it(tmp_path):
    assert towers_of(read_board(BRIDGE)) == towers_of(mesh_board(tmp_path, bowl() * (1, 1, 2))) == ()
    board = load_board("tower")
    [found] = towers_of(board)
    assert {part.name for part in board.parts if not found.holds(part)} == {"tray", "rim"}


def test_a_drop_is_aimed_by_pointing_at_the_mouth_of_a_tower(tmp_path):
    board, mouth = mesh_board(tmp_path, tower()), np.array([(0.01, 0.16, 0.2)])
    question = AimQuestion(
        "You", "red", Aim("drop", (0, 0)), HANDS["steady"], next(throw_randoms(1)), ("drop",)
    )
    aiming, camera = Aiming(board, question, {}), aiming_shot("follow", board, 16 / 9)
    assert aiming.grip(camera, tuple(camera.project(mouth)[0]))
    assert aiming.aim.target == pytest.approx(mouth[0, :2], abs=1e-3)


def test_a_die_sounds_of_what_it_lands_on_and_not_of_what_is_overhead(tmp_path):
    def heard(board, x, floor):
        track = dropped(height=0.01, count=1)
        moved = Track(track.times, track.position + np.array([x, -4.85, floor]), track.orientation)
        return {impact.material.name for impact in impacts_in(clip_of([moved]), replace(board, die=d6()))}

    bridge, dish = read_board(BRIDGE), mesh_board(tmp_path, bowl())
    assert (heard(bridge, 0, 0.002), heard(bridge, 0, 0.042)) == ({"felt"}, {"wood"})
    assert (heard(dish, 0, 0.0005), heard(dish, 0.085, 0)) == ({"felt"}, {"wood"})


def test_a_gltf_has_every_triangle_of_a_mesh_and_shows_both_sides(tmp_path):
    board, document = mesh_board(tmp_path, bowl()), Document()
    Models(document).board(board)
    lists = document._lists
    counts = [
        lists["accessors"][each["indices"]]["count"]
        for each in lists["meshes"][0]["primitives"]
        if lists["materials"][each["material"]]["doubleSided"]
    ]
    assert board.parts[0].mesh.faces.size in counts


def test_a_board_is_reloaded_when_its_mesh_changes(tmp_path):
    options, heard = ThrowOptions.of(mesh_board(tmp_path, bowl()), seed=1), []
    session = _Session(LiveBoard(options), SimpleNamespace(send_update=heard.append))
    changed = mesh_board(tmp_path, tower())
    with suppress(_SavedError):
        session._check_file()
    assert [each.board for each in heard if isinstance(each, NewBoard)] == [changed]
