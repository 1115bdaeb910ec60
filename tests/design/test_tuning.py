import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import dicesim
from dicesim import InputError
from dicesim.batch.runner import BatchRunner
from dicesim.design import measuring
from dicesim.design.tuning.report import param_effects
from dicesim.design.tuning.space import Space
from dicesim.design.tuning.study import Candidate
from dicesim.model import read_board
from dicesim.physics import Physics
from dicesim.throwing.aim_search import QUICK as QUICK_AIM
from tests.aims import shorten_full_searches

# Short throws, with a fixed aim, at print that is close by. The spot does not score, and so does not matter.
BOARD = """\
format = 1  # a comment to keep

[params]
depth = { value = 6, min = 4, max = 60, step = 1 }  # and another
times = { value = 1, min = 1, max = 4 }
spot = { value = 300, choices = [300, 310, 2000] }

[launch]
size = [40, 40]
gap = 5
thickness = 0

[[parts]]
name = "near"
rect = [200, "depth"]
at = [0, "depth / 2"]
thickness = 0
multiplier = "times"

[[parts]]
name = "spot"
radius = 5
at = [0, "spot"]
thickness = 0

[goals]
aim = [0, 50]
speed = 0.5
"""
# The command, which is killed with 11 candidates stored and others of their generation under way.
KILLED_IN_A_GENERATION = """
import os, signal
from dicesim.cli import main
from dicesim.design.tuning.study import Study

def tell(study, *told, tell=Study.tell):
    tell(study, *told)
    if len(study.candidates) == 11:
        os.kill(os.getpid(), signal.SIGKILL)

Study.tell = tell
main()
"""
QUICK = {"throws": 400, "games": 0, "seed": 1, "workers": 1}


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    shorten_full_searches(monkeypatch)


@pytest.fixture
def mine(tmp_path):
    def write(goals):
        (tmp_path / "mine.toml").write_text(BOARD + goals)
        return tmp_path / "mine.toml"

    return write


@pytest.fixture
def thrown(monkeypatch):
    """The chunks that were thrown."""
    chunks, throw = [], measuring._throw
    monkeypatch.setattr(measuring, "_throw", lambda job: chunks.append(job) or throw(job))
    return chunks


def measurer():
    return measuring.Measurer(BatchRunner(1), 1, Physics.of("numba", "fast"), measuring.SampleSize(100, 0))


def test_known_params_are_recovered_from_one_set_of_throws(mine, tmp_path, thrown):
    known = dicesim.throw(
        read_board(BOARD, params={"depth": 24, "times": 3}), 400, aim=(0, 0.05), speed=0.5, seed=9
    )
    share, points = known.summary().zones[0].share.value, known.summary().mean_points.value
    path = mine(
        f"share.near = [{share - 0.06}, {share + 0.06}]\nmean_points = [{points - 2}, {points + 2}]\n"
    )
    before = path.read_text()
    tuning = dicesim.tune(path, tmp_path / "tuned.toml", **QUICK)
    assert (tuning.params["depth"], tuning.params["times"]) == (pytest.approx(24, abs=4), 3)
    assert (tuning.reached, tuning.params["spot"]) == (True, 300)
    assert {candidate.fate for candidate in tuning.candidates} == {"judged", "dropped", "impossible"}
    # One set of throws with a fresh seed serves both boards' check, and another serves the whole search.
    firsts = [
        (plan.options.seed == 1, plan.options.physics.engine) for plan, rows in thrown if not rows.start
    ]
    assert (firsts, tuning.engine) == ([(False, "numba"), (True, "numba")], "numba")

    after = (tmp_path / "tuned.toml").read_text()
    assert (path.read_text(), dicesim.load_board(tmp_path / "tuned.toml")) == (before, tuning.board)
    assert (len(after.splitlines()), after.count("#")) == (len(before.splitlines()), 2)
    dicesim.report(tuning, tmp_path / "tuned.html")
    page = (tmp_path / "tuned.html").read_text(encoding="utf-8")
    assert "Which params mattered" in page
    with pytest.raises(InputError, match="its engine setting differs"):
        dicesim.tune(path, tmp_path / "tuned.toml", engine="pybullet", resume=True, overwrite=True, **QUICK)


def test_the_engine_that_is_given_does_all_the_throwing(mine, tmp_path, thrown):
    how = QUICK | {"throws": 100, "candidates": 1, "accuracy": "fast"}
    tuning = dicesim.tune(mine("miss_rate = 0"), tmp_path / "t.toml", engine="pybullet", **how)
    assert {plan.options.physics.engine for plan, _ in thrown} == {tuning.engine} == {"pybullet"}


def test_each_board_gets_its_own_aim_and_new_solids_are_thrown_at_again(easy, thrown):
    text = easy.read_text()
    boards = [
        read_board(text),
        read_board(text.replace("at = [0, 70]", "at = [260, 70]").replace("400", "140")),
    ]
    aimed = measurer().aimed(list(map(dicesim.load_game_file, boards)), QUICK_AIM)
    assert [each.plans["steady"].aim.target[0] > 0.15 for each in aimed] == [False, True]
    fixed = [read_board(BOARD), read_board(BOARD.replace("thickness = 0\nmult", "thickness = 1\nmult"))]
    measurer().sampled(measurer().aimed(list(map(dicesim.load_game_file, fixed))))
    assert [plan.options.board for plan, rows in thrown if not rows.start] == fixed


def test_a_killed_search_resumes_and_an_unreached_goal_is_said_plainly(mine, tmp_path, dicesim_cli):
    arguments = [
        "tune",
        mine("share.near = 1\nskill_gap = [50, 60]\n"),
        "--out",
        "tuned.toml",
        "--throws",
        "100",
    ]
    arguments += ["--games", "0", "--workers", "1"]
    command = [sys.executable, "-c", KILLED_IN_A_GENERATION, *arguments, "--seed", "5", "--candidates", "40"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == -signal.SIGKILL
    assert not (tmp_path / "tuned.toml").exists()
    out = tmp_path / "tuned.toml"
    with pytest.raises(InputError, match="holds an earlier search"):
        dicesim.tune(tmp_path / "mine.toml", out)
    with pytest.raises(InputError, match="its throws setting differs"):
        dicesim.tune(tmp_path / "mine.toml", out, resume=True)
    result = dicesim_cli(*arguments, "--resume", "--candidates", "1")
    counts = [int(word) for word in result.stdout.splitlines()[0].replace(".", "").split() if word.isdigit()]
    assert (sum(counts[:3]), counts[3]) == (11, 5)
    assert "NOT reached: " in result.stdout.splitlines()[-1]
    assert "skill gap" in result.stdout.splitlines()[-1]
    assert (tmp_path / "tuned.html").exists()


def test_a_match_checks_the_winner(easy, tmp_path):
    text = easy.read_text().replace("times = 3", "times = { value = 9, min = 1, max = 9 }")
    board = read_board(text + "[goals]\nmean_points = 1\naim = [0, 70]\nspeed = 0.8")
    tuning = dicesim.tune(board, tmp_path / "t.toml", **QUICK | {"candidates": 1, "games": 2, "throws": 100})
    assert (len(tuning.candidates), tuning.reached) == (1, False)
    assert 1 <= tuning.match[0].second.value <= 3


@pytest.mark.parametrize(
    ("goals", "out", "message"),
    [
        ("", "t.toml", "has no goals"),
        ("miss_rate = 0", "mine.toml", "never replaced"),
        ("miss_rate = 0", "t.csv", "toml"),
    ],
)
def test_what_cannot_be_tuned_is_refused(mine, tmp_path, goals, out, message):
    with pytest.raises(InputError, match=message):
        dicesim.tune(mine(goals), tmp_path / out, overwrite=True)


def test_another_file_is_not_taken_for_a_study(mine, tmp_path):
    (tmp_path / "t.sqlite").write_text("my notes, which are long enough to be read as a header" * 9)
    with pytest.raises(InputError, match="is not a study"):
        dicesim.tune(mine("miss_rate = 0"), tmp_path / "t.toml", resume=True)


@pytest.mark.filterwarnings("ignore:.*another version of dicesim began")
def test_a_study_of_format_1_resumes(tmp_path):
    stored = Path(__file__).parents[1] / "stored"
    shutil.copy(stored / "study-1.sqlite", tmp_path / "t.sqlite")
    tuning = dicesim.tune(
        stored / "board-1.toml", tmp_path / "t.toml", resume=True, candidates=12, throws=100, games=0
    )
    assert (tuning.seed, tuning.engine, tuning.candidates[0].values["depth"]) == (7, "pybullet", 6)
    assert len(tuning.candidates) >= 12


@pytest.mark.filterwarnings("ignore:.*another version of dicesim began")
def test_a_study_of_a_game_resumes(tmp_path):
    stored = Path(__file__).parents[1] / "stored"
    shutil.copy(stored / "study-1-game.sqlite", tmp_path / "t.sqlite")
    sizes = {"candidates": 2, "throws": 100, "search_games": 20, "games": 0}
    tuning = dicesim.tune(stored / "game-file-1.toml", tmp_path / "t.toml", resume=True, **sizes)
    assert (tuning.seed, [each.games for each in tuning.candidates]) == (1, [20, 20])


def test_a_sweep_shows_a_share_rising_and_skips_what_is_impossible(mine, dicesim_cli, tmp_path):
    result = dicesim_cli("tune", mine(""), "--sweep", "depth", "--throws", 100, "--json", "--seed", 1)
    shares = [row["measures"]["share of near"]["value"] for row in json.loads(result.stdout)["values"]]
    assert (len(shares), shares == sorted(shares), shares[-1] - shares[0] > 0.5) == (9, True, True)
    assert (tmp_path / "depth.html").exists()
    with pytest.warns(dicesim.DicesimWarning, match='every value of "spot" gave the same figures'):
        swept = dicesim.sweep(tmp_path / "mine.toml", "spot", throws=100)
    assert (list(swept.measured), 'clear of "table"' in swept.impossible[2000]) == ([300, 310], True)


def test_a_param_takes_whole_steps_where_it_must_and_is_fixed_once_set():
    assert Space(read_board(BOARD)).tunables["times"].spread(9) == [1, 2, 3, 4]
    smooth = read_board(BOARD.replace(", step = 1", ""), params={"times": 2})
    assert {name: each.count for name, each in Space(smooth).tunables.items()} == {"depth": 561, "spot": 3}


def test_the_param_that_moves_a_measure_is_the_one_that_mattered():
    values = [{"a": a, "b": b, "c": (a * b) % 3} for a in range(5) for b in range(5)]
    tried = [
        Candidate(values=v, fate="judged", throws=9, measured={"m": (v["a"] - 2) ** 2 + v["b"] / 4})
        for v in values
    ]
    assert param_effects(tried, "m") == pytest.approx({"a": 4, "b": 1, "c": 0}, abs=1e-9)
    assert param_effects(tried[:5], "m") == {}


def test_a_winner_is_judged_with_the_aim_that_throw_finds(easy, tmp_path):
    text = easy.read_text().replace("times = 3", "times = { value = 9, min = 1, max = 9 }")
    board = read_board(text + "[goals]\nmean_points = [10, 15]\n")
    tuning = dicesim.tune(board, tmp_path / "t.toml", **QUICK)
    [winner] = (each for each in tuning.candidates if each.values == tuning.params)
    run = dicesim.throw(tuning.board, 400, seed=1, engine="numba")
    assert (tuning.params, winner.measured) == (
        {"times": 2},
        {"mean points": run.summary().mean_points.value},
    )


def test_the_goals_may_fix_the_start_but_only_on_the_launch_zone():
    [aimed] = measurer().aimed([dicesim.load_game_file(read_board(BOARD + "start = [5, -20]"))])
    assert aimed.plans["steady"].aim.start == pytest.approx((0.005, -0.02))
    with pytest.raises(InputError, match=r"line 29: .*start.*off the launch zone"):
        read_board(BOARD + "start = [5, 0]")
