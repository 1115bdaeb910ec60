"""The commands, from their arguments to their output and exit status."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import dicesim
from dicesim.cli.output import ProgressDisplay
from dicesim.games.diceland.view import DicelandView

pytestmark = pytest.mark.usefixtures("quick_aims")

AIMED = ("--aim", "0,150", "--speed", "1.6")
# The command, for a new process, which the fixture does not reach.
WITH_QUICK_AIMS = """
from dicesim.cli import main
from dicesim.host import setup
from dicesim.throwing.aim_search import QUICK

find = setup.find_aim
setup.find_aim = lambda board, hand, given, progress, _, near: find(board, hand, given, progress, QUICK, near)
main()
"""


@pytest.mark.looking
def test_a_seed_gives_the_same_game_with_or_without_the_cache(
    dicesim_cli, easy, cache_without_aims, monkeypatch
):
    monkeypatch.setenv("DICESIM_CACHE", str(cache_without_aims))
    arguments = (
        "play",
        "--boards",
        easy,
        "--players",
        "steady,steady",
        "--set",
        "rules.rounds=1",
        "--seed",
        "1",
    )
    cold = dicesim_cli(*arguments)
    warm = subprocess.run([sys.executable, "-c", WITH_QUICK_AIMS, *arguments], capture_output=True, text=True)
    assert (cold.returncode, cold.stdout) == (0, warm.stdout)
    assert re.search(r"wins with \d+ points", cold.stdout)
    assert {line.split(":")[0] for line in cold.stderr.splitlines()} == {"Finding the aim for Easy"}
    assert warm.stderr == ""


def test_play_prints_only_json_and_saves_the_same_game(dicesim_cli, easy, tmp_path):
    result = dicesim_cli(
        "play",
        "--players",
        "expert,expert:Zoë",
        "--boards",
        easy,
        "--set",
        "times=5",
        "--json",
        "--save",
        "g.json",
    )
    printed, saved = json.loads(result.stdout), dicesim.load_game(tmp_path / "g.json")
    assert f"--seed {printed['seed']}" in result.stderr
    assert (printed["totals"], printed["winners"]) == (saved.totals, saved.winners)
    assert [(r["board"], r["totals"]) for r in printed["rounds"]] == [
        (r.board, r.totals) for r in saved.rounds
    ]
    assert all(total % 5 == 0 for total in saved.totals)


def test_a_person_plays_a_whole_game_by_typing(dicesim_cli, easy, tmp_path):
    typed = "what?\n99\nroll 5,70 0.05\nmaybe\nn\nflick 0.9\n" + "\n" * 200
    result = dicesim_cli(
        "play", "--players", "you:Ann,expert", "--boards", easy, "--seed", 2, "--save", "g.json", typed=typed
    )
    assert result.returncode == 0
    assert result.stdout.count("Not thrown") == 2
    assert "Throw it again? Ann: No" in result.stdout
    throws = [
        e.release
        for e in dicesim.load_game(tmp_path / "g.json").events
        if e.event == "throw" and e.rest.seat == 0
    ]
    assert [(t.style, t.aim_mm, t.speed_m_s) for t in throws[:2]] == [
        ("roll", (5, 70), 0.05),
        ("flick", (5, 70), 0.9),
    ]


def test_a_game_broken_off_is_still_saved(dicesim_cli, easy, tmp_path):
    result = dicesim_cli("play", "--players", "you,expert", "--boards", easy, "--seed", 2, "--save", "g.json")
    assert (result.returncode, result.stderr.splitlines()[-1]) == (
        1,
        "Error: the input ended before the game did.",
    )
    saved = dicesim.load_game(tmp_path / "g.json")
    assert (saved.winners, saved.events[0].event) == ([], "round")


def test_two_numbers_are_not_guessed_at(dicesim_cli):
    told = dicesim_cli("play", "--players", "you,you", "--seed", 1, typed="1,5\n").stdout
    assert re.search("Not thrown.*X,Y and a strength", told)


def test_score_and_throw_from_agree_with_throw(dicesim_cli, tmp_path):
    count = ("-n", 120, "--workers", 2)
    # PyBullet prints a banner as it is imported, which only a new process or a worker would show.
    results = [
        dicesim_cli("throw", "--board", 1, *count, *AIMED, "--seed", 1, "--out", "run.csv", "--json"),
        dicesim_cli("score", "run.csv", "--board", 1, "--out", "scored.csv", "--json"),
        dicesim_cli(
            "throw", "--board", 1, "--from", "run.csv", "--out", "again.csv", "--json", new_process=True
        ),
    ]
    thrown, scored, again = (json.loads(result.stdout) for result in results)
    assert thrown == scored == again | {"seed": 1, "thrower": thrown["thrower"]}
    assert len({(tmp_path / name).read_text() for name in ("run.csv", "scored.csv", "again.csv")}) == 1
    assert not any("pybullet" in result.stderr for result in results)


def test_throw_prints_intervals_and_the_flags_that_repeat_it(dicesim_cli, easy):
    command = ("throw", "--board", easy, "-n", 60, "--seed", 1)
    found = dicesim_cli(*command).stdout
    assert re.search(r"Mean points: [\d.]+  \(95% interval [\d.]+ to [\d.]+\)", found)
    assert len(re.findall(r"^(?:lawn x3|missed|\d+) +\d+ +[\d.]+% +[\d.]+% to [\d.]+%$", found, re.M)) == 14
    assert dicesim_cli(*command, *re.search("Thrown as with: (.*)", found)[1].split()).stdout == found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("play --boards bad.toml", 'bad.toml, line 2: nmae: there is no such key. Did you mean "name"?'),
        ("play --players steady", "2 to 6 players"),
        ("play --set rign=3", 'Did you mean "ring"?'),
        ("score bad.csv --board 1", 'bad.csv, line 2: qz is "x"'),
        ("score none.csv --board 1", "none.csv: cannot be read"),
        ("throw --board 1", "either -n"),
        ("throw --board 1 -n 0", "Ask for 1 to"),
        ("throw --board 1 --until 0", "such as 0.1"),
        ("throw --board 1 -n 5 --resume", "Give its --out"),
        ("match -n 2 --players you,steady", "only bots"),
        ("report bad.csv", "has no settings"),
        ("throw --board 1 -n 5 --engine bullet", 'Did you mean "pybullet"?'),
        ("throw --board 1 -n 5 --start 0,0", "y from -504.8 to -304.8"),
        ("throw --board 1 -n 5 --start 7", "such as 0,-330"),
        ("diceland match --engine numba", "--dice physics"),
        ("throw --board 1 -n 5 --speed 1,5", "Write 1.5"),
        ("throw --board 1 -n 5 --speed 2:12", "up to 10"),
        ("throw --board 1 -n 5 --out bad.csv", "--force"),
        ("throw --board 1 -n 5 --out run.xlsx", ".csv or .parquet"),
        ("throw --board 1 -n 5 --out no/run.csv", "there is no folder"),
        ("throw --board 1 --from bad.csv --hand expert", "Leave out --hand"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(dicesim_cli, tmp_path, arguments, message):
    (tmp_path / "bad.toml").write_text('format = 1\nnmae = "x"')
    (tmp_path / "bad.csv").write_text("x_mm,y_mm,z_mm,qw,qx,qy,qz\n0,0,9,1,0,0,x")
    result = dicesim_cli(*arguments.split(), "--json")
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert message in line


def test_help_loads_nothing_heavy(dicesim_cli):
    result = dicesim_cli("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "Example:" in result.stdout
    assert "typer" in result.stderr
    assert not re.search("numpy|pydantic|pybullet|shapely|numba", result.stderr)


def test_time_left_is_known_though_the_total_keeps_changing(monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with ProgressDisplay() as progress:
        for done in range(1, 5):
            progress("Throwing", done, 100 + done)
        assert progress._bar.tasks[0].time_remaining is not None


def test_output_that_cannot_be_written_ends_in_one_line():
    command = [sys.executable, "-m", "dicesim", "report", Path(__file__).parents[1] / "stored" / "run-1.csv"]
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    errors = [line for line in result.stderr.splitlines() if not line.startswith("Warning: ")]
    assert (result.returncode, len(errors), "No space left on device" in errors[0]) == (1, 1, True)


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_work_goes_on_when_its_progress_cannot_be_shown(tmp_path, redirection):
    command = f'"$0" -m dicesim diceland match -n 2 --players random,random --workers 1 {redirection}'
    result = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)
    assert (result.returncode, result.stdout[:7]) == (0, "2 games")


def test_closed_input_ends_a_game_in_one_line():
    command = '"$0" -m dicesim diceland play --players you,you --dice random --seed 1 <&-'
    result = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)
    assert result.stderr == "Error: the input ended before the game did.\n"


def test_a_game_is_saved_elsewhere_if_its_own_file_was_taken_meanwhile(dicesim_cli, tmp_path, monkeypatch):
    def title(self):
        (tmp_path / "game.json").write_text("theirs")
        return ""

    monkeypatch.setattr(DicelandView, "title", title)
    monkeypatch.setenv("DICESIM_SAVES", str(tmp_path / "saves"))
    arguments = ["diceland", "play", "--players", "random,random", "--dice", "random", "--seed", "1"]
    result = dicesim_cli(*arguments, "--save", "game.json")
    [saved] = (tmp_path / "saves").iterdir()
    assert f"Wrote {saved}" in result.stderr
    assert (tmp_path / "game.json").read_text() == "theirs"
    assert dicesim.load_game(saved).seed == 1


def test_a_seed_with_given_launches_gets_a_warning(dicesim_cli):
    launches = Path(__file__).parents[1] / "stored" / "run-1.csv"
    result = dicesim_cli("throw", "--board", 1, "--from", launches, "--seed", 1, "--workers", 1)
    assert (result.returncode, "Warning: --seed is not used" in result.stderr) == (0, True)
