"""What a release offered keeps working: its names, its stored files and the manual's examples."""

import inspect
import re
from pathlib import Path

import pytest

import dicesim
from dicesim.board import read_board

STORED = Path(__file__).parent / "stored"
DOCS = Path(__file__).parents[1] / "docs"

RUNNING = "workers scheduler out resume overwrite"
ARGUMENTS = {
    "load_board": "board params",
    "throw": f"board n until hand style aim speed push scatter seed accuracy {RUNNING} keep_rows progress",
    "throw_from": f"board launches accuracy {RUNNING} progress",
    "match": f"n players boards seed accuracy {RUNNING} keep_rows progress",
    "load_match": "path",
    "play_diceland": "players tiles scenario terrain dice nodes seed",
    "match_diceland": f"n players tiles scenario terrain dice nodes seed {RUNNING} progress",
    "check_board": "board params",
    "draw_board": "board out overwrite",
    "export_board": "board out paper overwrite",
    "import_board": "drawing out width overwrite",
    "tune": "board out seconds candidates throws games seed accuracy workers scheduler "
    "resume overwrite progress",
    "sweep": "board param throws seed accuracy workers scheduler progress",
    "compare": "first second",
    "report": "study out against overwrite",
    "score": "board rests",
    "load_run": "path",
    "play": "players boards seed accuracy",
    "load_game": "path",
}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def test_the_public_names_and_their_arguments():
    classes = {
        "Board",
        "Run",
        "Match",
        "Tuning",
        "DicelandGame",
        "DicelandMatch",
        "Sweep",
        "GameRecord",
        "DicesimError",
        "InputError",
        "DicesimWarning",
    }
    assert set(dicesim.__all__) == {*ARGUMENTS, *classes}
    assert all(inspect.isclass(getattr(dicesim, name)) for name in classes)
    assert {
        name: " ".join(inspect.signature(getattr(dicesim, name)).parameters) for name in ARGUMENTS
    } == ARGUMENTS


@pytest.mark.parametrize("name", ["run-1.csv", "run-1.parquet"])
def test_a_run_of_format_1_opens(name):
    run = dicesim.load_run(STORED / name)
    assert (run.seed, run.board.name, run.columns["points"].tolist()) == (1, "Meadow", [14, 8, 5, 6, 12])
    assert (
        dicesim.score(run.board, STORED / name).columns["points"].tolist() == run.columns["points"].tolist()
    )


def test_a_match_of_format_1_opens():
    match = dicesim.load_match(STORED / "match-1.parquet")
    assert (len(match), match.columns["tallied"].sum(), match.summary().rounds.value) == (2, 840, 1.5)


def test_a_game_of_format_1_opens():
    game = dicesim.load_game(STORED / "game-1.json")
    assert (game.totals, game.winners, game.boards[0].board.name) == ([380, 200], [0], "Easy")
    assert {event.event for event in game.events} == {
        "round",
        "roll_off",
        "order",
        "throw",
        "declined",
        "pick_up",
        "tally",
        "over",
    }


def test_the_librarys_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(examples("library.md", "python")[0], names)
    assert names["wider"].summary().mean_points.value > names["run"].summary().mean_points.value


def test_the_manuals_board_loads_and_its_defaults_are_the_real_ones():
    board, defaults = examples("boards.md", "toml")
    assert len(read_board(board).parts) == 10
    assert read_board(board + defaults) == read_board(board)
