import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import dicesim
from dicesim import Aim, InputError, load_board
from dicesim.throwing import HANDS, AimConstraints, find_aim, launch
from dicesim.throwing import aim as finding
from dicesim.throwing.aim import shipped_aim
from dicesim.throwing.aim_search import ADAPTING, QUICK, Effort, adapt_aim, search_aim
from tests.model.loading import board_from
from tests.scenes import PYBULLET, part, table
from tests.throwing.outcomes import thrown

EXPERT = HANDS["expert"]
BRIEF = QUICK._replace(single_rounds=4, rounds=5, finalists=2)
CLOSE = '[launch]\nsize = [100, 100]\ngap = 30\nmaterial = "felt"\n[materials.felt]\nrestitution = 0.1\n'


def test_the_aim_goes_for_the_richer_of_two_zones_wherever_it_is():
    zones = [
        part(name, radius=45, at=[x, 60], thickness=0, multiplier=m)
        for name, x, m in (("poor", 70, 1), ("rich", -70, 4))
    ]
    board = table("".join(zones) + CLOSE)
    assert np.mean(thrown(board, find_aim(board, EXPERT, effort=BRIEF), 60)["zone"] == "rich") > 0.8


def test_given_a_target_the_hand_finds_the_speed_that_stops_there():
    board = table(CLOSE)
    aim = find_aim(board, EXPERT, AimConstraints("flick", (0.04, 0.1)), effort=BRIEF)
    stops = thrown(board, aim, 60)
    assert (np.median(stops["x_mm"]), np.median(stops["y_mm"])) == pytest.approx((40, 100), abs=20)


def test_a_change_to_any_source_file_however_deep_changes_the_caches_key(tmp_path, monkeypatch):
    (tmp_path / "physics" / "deep").mkdir(parents=True)
    monkeypatch.setattr(finding, "__file__", str(tmp_path / "throwing" / "aim.py"))
    monkeypatch.setattr(finding, "_SOURCES", ["physics"])
    digests = set()
    for text in ("a = 1", "a = 2"):
        (tmp_path / "physics" / "deep" / "code.py").write_text(text)
        digests.add(finding._code_digest.__wrapped__())
    assert len(digests) == 2
    monkeypatch.setattr(finding, "_SOURCES", ["moved"])
    with pytest.raises(FileNotFoundError):
        finding._code_digest.__wrapped__()


def test_the_cache_goes_by_content_and_is_rebuilt_when_damaged(easy, tmp_path, monkeypatch):
    def search(board):
        steps = []
        aim = find_aim(board, EXPERT, None, lambda task, done, total: steps.append(done / total), QUICK)
        return aim, steps

    monkeypatch.setenv("DICESIM_CACHE", str(tmp_path))
    aim, steps = search(load_board(easy))
    assert (steps[0], steps[-1]) == (0, 1)
    assert search(board_from("# a comment\n" + easy.read_text().replace("Easy", "Renamed"))) == (aim, [])

    [entry] = tmp_path.rglob("*.json")
    entry.write_text(entry.read_text()[:-5])
    assert search(load_board(easy)) == (aim, steps)


def test_a_board_with_nothing_to_score_on_has_no_aim():
    with pytest.raises(InputError, match="no zone that scores"):
        dicesim.throw(table(part("trap", radius=50, thickness=0, multiplier=0)), 1)


def test_the_start_is_searched_unless_it_is_given():
    # A wall hides the zone from all of the launch zone but its right-hand side.
    walls = part("wall", rect=[330, 6], at=[-115, -25], thickness=200)
    zone = part("goal", rect=[50, 90], at=[78, 45], thickness=0, multiplier=1)
    board = table(walls + zone + CLOSE.replace("[100, 100]", "[200, 100]"))
    assert find_aim(board, EXPERT, effort=BRIEF).start[0] > 0.055
    assert find_aim(board, EXPERT, AimConstraints(start=(0.0123, -0.1)), effort=QUICK).start == (0.0123, -0.1)


def test_the_search_never_starts_a_die_inside_a_part():
    lid = part("lid", rect=[200, 160], at=[0, 20], thickness=3, multiplier=1)
    board = table(lid + CLOSE)
    launches = launch(board, find_aim(board, EXPERT, effort=QUICK), EXPERT, 1, range(50))
    assert not PYBULLET.world(board).buried(launches).any()


def test_searches_with_other_seeds_find_aims_as_good_on_any_number_of_threads(monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    board = load_board(1)
    aims = [find_aim(board, EXPERT), search_aim(board, EXPERT, AimConstraints(), seed=1)]
    first, second = (thrown(board, aim, 12_000)["multiplier"].mean() for aim in aims)
    assert first == pytest.approx(second, rel=0.03)
    on_threads = search_aim(board, EXPERT, AimConstraints(), effort=BRIEF, seed=1)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert search_aim(board, EXPERT, AimConstraints(), effort=BRIEF, seed=1) == on_threads


def test_our_boards_and_games_need_no_search_and_no_compiled_engine(tmp_path):
    program = """
import sys
from dicesim.model.board_file.reading import shipped_boards, shipped_games
from dicesim import load_game_file
from dicesim.throwing import HANDS, aim

aim.search_aim = None
for name in shipped_boards() | shipped_games():
    for board in load_game_file(name).boards:
        for zone in board.launch_zones:
            for hand in HANDS.values():
                aim.find_aim(board.using(launch=zone.name), hand)
assert "numba" not in sys.modules
"""
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"DICESIM_CACHE": str(tmp_path)}, check=True
    )


def test_a_shipped_aim_serves_only_what_plays_alike():
    board = load_board(2)
    copy = board_from("# mine\n" + board.source.replace("Terraces", "Steps"))
    assert shipped_aim(copy, replace(EXPERT.scaled(1.0), name="me")) == shipped_aim(board, EXPERT) is not None
    assert shipped_aim(board, HANDS["novice"]) != shipped_aim(board, EXPERT)
    assert shipped_aim(board, replace(EXPERT, grip=0.5)) is None
    assert shipped_aim(load_board(2, {"die.size": 18.001}), EXPERT) is None
    assert shipped_aim(replace(board, parts=board.parts[:-1] + board.parts[:1]), EXPERT) is None


@pytest.fixture
def searches(cache_without_aims, monkeypatch):
    """The searches that are made, briefly. The engine stays in the cache, or `play` would compile it anew."""
    made = []

    def search(board, hand, constraints, effort, progress):
        made.append(hand.name)
        return search_aim(board, hand, constraints, QUICK)

    monkeypatch.setattr(finding, "search_aim", search)
    monkeypatch.setenv("DICESIM_CACHE", str(cache_without_aims))
    return made


@pytest.mark.parametrize(("fouls", "hand"), [("true", "expert"), ("false", "hand.toml")])
def test_throws_and_a_match_share_one_search(easy, tmp_path, monkeypatch, searches, fouls, hand):
    monkeypatch.chdir(tmp_path)
    rules = f"[rules]\nrounds = 1\nfouls = {fouls}\n"
    (tmp_path / "board.toml").write_text(easy.read_text() + rules)
    (tmp_path / "easy.toml").write_text(easy.read_text())
    (tmp_path / "game.toml").write_text(f'format = 1\nboards = ["easy.toml"]\n{rules}')
    (tmp_path / "hand.toml").write_text(
        "format = 1\n[hands.me]\nspin = 9\n[materials.wood]\nfriction = 0.4\n"
    )
    dicesim.throw("board.toml", 5, hand=hand, seed=1)
    for game in ("board.toml", "game.toml"):
        dicesim.match(1, [hand, hand], game=game, seed=1)
    assert len(searches) == 1


@pytest.mark.parametrize(
    ("target", "fault"), [(None, "scored. Bring a zone"), ((0, 0.2), "within 51 mm of 0,200. Aim at")]
)
def test_a_search_that_finds_nothing_says_so_each_time(searches, target, fault):
    board = table(part("tower", radius=70, at=[0, 200], thickness=900, multiplier=1) + CLOSE)
    for name in ("One", "Other"):
        with pytest.raises(InputError, match=f"^{name}: no throw .*{fault}"):
            find_aim(replace(board, name=name), EXPERT, AimConstraints(target=target))
    assert len(searches) == 1


def test_the_search_finds_a_bank_shot_that_sets_out_wide_of_every_zone():
    board = table(
        part("screen", rect=[260, 6], at=[-20, 60], thickness=80)
        + part("bank", rect=[6, 160], at=[170, 160], rotate=35, thickness=60, material="wood")
        + part("yard", rect=[120, 160], at=[40, 240], thickness=0, material="felt", multiplier=3)
        + part("porch", rect=[120, 40], at=[0, 35], thickness=0, multiplier=1)
    )
    aim = find_aim(board, EXPERT, effort=BRIEF)
    assert np.mean(thrown(board, aim, 200)["zone"] == "yard") > 0.5


def test_the_search_counts_a_foul_only_where_it_is_a_rule():
    # Any roll comes down on the lid before it has touched the launch zone.
    lid = part("lid", rect=[300, 300], at=[0, 0], thickness=2.1, multiplier=1)
    strict, rolls = table(lid + CLOSE), AimConstraints("roll")
    assert search_aim(strict, EXPERT, rolls, QUICK) is None
    assert search_aim(replace(strict, fouls=False), EXPERT, rolls, QUICK)


def test_a_die_that_flies_off_the_table_has_not_reached_an_aim_beyond_it():
    board = load_board(1)
    beyond = AimConstraints(target=(0, board.table.outline.bounds[3] + 0.15))
    assert search_aim(board, EXPERT, beyond, QUICK) is None


def test_the_aim_is_as_far_off_as_the_prize_and_adapts_along_the_same_line():
    lawn = part("lawn", rect=[300, 300], at=[0, 150], thickness=0, multiplier=0)
    board = table(lawn + part("spot", radius=30, at=[100, 40], thickness=0, multiplier=5) + CLOSE)
    assert (
        np.hypot(*np.subtract(search_aim(board, EXPERT, AimConstraints(), BRIEF).target, (0.1, 0.04))) < 0.03
    )
    known = Aim("flick", (0.1, 0.04), 1.0, start=(-0.03, -0.05))
    adapted = adapt_aim(board, EXPERT, AimConstraints(), known, ADAPTING._replace(throws=4))
    assert (adapted.target, adapted.start) == (known.target, known.start)


@pytest.mark.usefixtures("searches")
def test_people_may_play_where_no_bot_can_score(dicesim_cli, tmp_path):
    tower = part("tower", radius=70, at=[0, 200], thickness=900, multiplier=1)
    (tmp_path / "tower.toml").write_text(
        f"format = 1\n{tower}{CLOSE}[rules]\nrounds = 1\ndice = 1\nrerolls = 0"
    )
    done = dicesim_cli("play", "--game", "tower.toml", "--players", "you,you", "--seed", 1, typed="\n" * 9)
    assert done.returncode == 0, done.stderr


def test_the_aim_search_passes_over_a_high_zone_among_worse_penalties():
    board = board_from(
        "format = 1\n[launch]\nsize = [100, 100]\ngap = 30\n"
        + part("bog", rect=[200, 200], at=[-110, 100], thickness=0, multiplier=-9)
        + part("lure", radius=6, at=[-70, 50], thickness=0, multiplier=15)
        + part("safe", rect=[200, 200], at=[110, 100], thickness=0, bonus=3)
    )
    assert search_aim(board, HANDS["steady"], AimConstraints(), Effort(300, 2, 24, 10)).target[0] > 0
