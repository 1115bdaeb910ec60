"""Each way to throw, by mouse in the real window, from a seat across the table."""

import math
from dataclasses import replace

import numpy as np
import pytest

import dicesim
from dicesim.host.setup import Setup, Thrower
from dicesim.host.showing.views import LiveClips
from dicesim.throwing import HANDS
from tests.boards import TWO_SEATS
from tests.core.units import MM
from tests.viewer.user import watching


class Everything(dicesim.Rules):
    def round(self, table):
        table.flick(0, [table.place(x, 100, 0, kind) for x, kind in ((-80, "die"), (80, "king"))])
        table.throw(0, 3, launch="far")
        table.throw(0, die="king", launch="far")
        table.end()


def test_a_person_flicks_in_place_tosses_a_handful_and_drops(dense_screen, tmp_path):
    def seen_at(x, y, z):
        return user.frame.camera.project(np.array([[x, y, z]]) * MM)[0]

    def thrown(count):
        """The first place and the first move of the last dice of the next throw, in millimetres."""
        last = user.timeline.clip
        user.until(lambda _: user.timeline.clip is not last and user.timeline.clip.is_by_person, 0)
        paths = np.array([track.at(np.array([0, 0.02]))[0] for _, track in user.timeline.clip.dice[-count:]])
        return paths[:, 0] / MM, (paths[:, 1] - paths[:, 0]) / MM

    (tmp_path / "table.toml").write_text(TWO_SEATS)
    setup = Setup.of(dicesim.load_game_file(tmp_path / "table.toml", rules=Everything), "you", seed=1)
    throwers = (Thrower(setup.boards[0].using(kind, "far"), HANDS["steady"]) for kind in ("die", "king"))
    advice = dict.fromkeys(throwers, dicesim.Aim("toss", (0, 0.15), 1.3))  # which saves searching for it
    with watching(LiveClips(replace(setup, aims=advice))) as user:
        user.ready_to_aim()
        user.drag(grip := seen_at(80, 100, 14), grip + np.array([0.02, 0]))
        [start], [move] = thrown(1)
        assert (tuple(start[:2]), move[0] < -abs(move[1])) == (pytest.approx((80, 100), abs=0.01), True)

        frame = user.ready_to_aim()
        assert (len(frame.dice), math.cos(frame.camera.yaw)) == (5, pytest.approx(-1))
        user.drag(grip := seen_at(30, 700, 8), grip - np.array([0, 0.1]))
        starts, moves = thrown(3)
        assert starts[:, :2].mean(axis=0) == pytest.approx((30, 700), abs=12)
        assert (starts[:, 2].min() > 80, moves[:, 1].max() < 0) == (True, True)

        user.ready_to_aim()
        assert user.key("t").gauge.end[:2] == pytest.approx((0, 0.15))
        user.drag(seen_at(0, 150, 12), seen_at(-120, 220, 12))
        [start], [move] = thrown(1)
        assert (tuple(start[:2]), move[2] < 0) == (pytest.approx((-120, 220), abs=20), True)
