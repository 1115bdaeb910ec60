import numpy as np
import pytest

from benchmarks.scenes import part, table
from dicesim.board import load_board, read_board
from dicesim.core.errors import InputError
from dicesim.physics import World
from dicesim.scoring import score_rests
from dicesim.throwing import HANDS, Wish, find_aim, launch

EXPERT = HANDS["expert"]
CLOSE = '[launch]\nsize = [100, 100]\ngap = 30\nmaterial = "felt"\n[materials.felt]\nrestitution = 0.1\n'


def test_the_aim_goes_for_the_richer_of_two_zones_wherever_it_is():
    zones = [
        part(name, radius=45, at=[x, 60], thickness=0, multiplier=m)
        for name, x, m in (("poor", 70, 1), ("rich", -70, 4))
    ]
    board = table("".join(zones) + CLOSE)
    rests = World(board).throw(launch(board, find_aim(board, EXPERT), EXPERT, 1, range(60)))
    assert np.mean(score_rests(board, rests).zone == "rich") > 0.8


def test_given_a_target_the_hand_finds_the_speed_that_stops_there():
    board = table(CLOSE)
    aim = find_aim(board, EXPERT, Wish("flick", (0.04, 0.1)))
    rests = World(board).throw(launch(board, aim, EXPERT, 1, range(60)))
    assert np.median(rests.position[:, :2], axis=0) == pytest.approx([0.04, 0.1], abs=0.02)


def test_the_cache_goes_by_content_and_is_rebuilt_when_damaged(easy, tmp_path, monkeypatch):
    def search(board):
        steps = []
        return find_aim(board, EXPERT, progress=lambda task, done, total: steps.append(done / total)), steps

    monkeypatch.setenv("DICESIM_CACHE", str(tmp_path))
    aim, steps = search(load_board(easy))
    assert (steps[0], steps[-1]) == (0, 1)
    assert search(read_board("# a comment\n" + easy.read_text().replace("Easy", "Renamed"))) == (aim, [])

    [entry] = tmp_path.rglob("*.json")
    entry.write_text(entry.read_text().replace("3.0]", "9.0]", 1))
    assert search(load_board(easy)) == (aim, steps)


def test_a_board_with_nothing_to_score_on_has_no_aim():
    with pytest.raises(InputError, match="no zone that scores"):
        find_aim(table(part("trap", radius=50, thickness=0, multiplier=0)), EXPERT)
