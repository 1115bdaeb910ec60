"""What a release offered keeps working: its names, its stored files and the manual's examples."""

import ast
import inspect
import re
from pathlib import Path

import pytest
import typer

import dicesim
from dicesim.board import read_board
from dicesim.cli import app
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.diceland.scenarios import shipped_scenarios
from dicesim.games.registry import GAME_FOLDERS

STORED = Path(__file__).parent / "stored"
DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def signature(function):
    """Its parameters' names, kinds and defaults."""
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(bare))


def public_surface():
    for name in sorted(dicesim.__all__):
        thing = getattr(dicesim, name)
        yield name if inspect.isclass(thing) else name + signature(thing)
        if hasattr(thing, "save"):
            yield f"{name}.save{signature(thing.save)}"
    for words, command in commands(typer.main.get_command(app), ("dicesim",)):
        yield " ".join(
            [*words, *sorted(flag for each in command.params for flag in each.opts if flag[0] == "-")]
        )


def commands(command, words):
    yield words, command
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from commands(inner, (*words, name))


def test_the_public_names_signatures_and_flags():
    """A line of surface.txt may gain a flag, or a parameter with a default. Nothing may be taken from it."""
    promised = (STORED / "surface.txt").read_text().splitlines()
    # A game that is still being tried out promises nothing until it is listed.
    groups = {f"dicesim {folder.replace('_', '-')}" for folder in GAME_FOLDERS}
    unlisted = tuple(groups.difference(promised))
    assert [line for line in public_surface() if not line.startswith(unlisted)] == promised


def written_docstring(thing):
    """From the source, as a dataclass makes up a `__doc__` if it has none."""
    return ast.get_docstring(ast.parse(inspect.getsource(thing)).body[0])


def test_the_commands_have_the_librarys_defaults():
    functions = {
        "throw": dicesim.throw,
        "play": dicesim.play,
        "match": dicesim.match,
        "tune": dicesim.tune,
        "board export": dicesim.export_board,
        "diceland play": dicesim.play_diceland,
        "diceland match": dicesim.match_diceland,
    }
    found = {" ".join(words): command for words, command in commands(typer.main.get_command(app), ())}
    for words, function in functions.items():
        ours = {each.name: each.default for each in found[words].params if each.default not in (None, False)}
        theirs = {name: each.default for name, each in inspect.signature(function).parameters.items()}
        typed = {
            n: ",".join(map(str, v)) if isinstance(v, tuple) else v for n, v in theirs.items() if n in ours
        }
        assert typed
        assert typed.items() <= ours.items()


def test_the_library_is_documented_and_every_help_has_an_example():
    manual = (DOCS / "library.md").read_text(encoding="utf-8")
    assert [name for name in dicesim.__all__ if not re.search(rf"`{name}\b", manual)] == []
    assert [name for name in dicesim.__all__ if not written_docstring(getattr(dicesim, name))] == []
    for words, command in commands(typer.main.get_command(app), ("dicesim",)):
        assert f"Example: {' '.join(words)}" in command.help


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


def test_a_game_file_and_its_game_and_match_of_format_2_open():
    file = dicesim.load_game_file(STORED / "game-file-1.toml")
    game, match = dicesim.load_game(STORED / "game-2.json"), dicesim.load_match(STORED / "match-2.csv")
    rules = Ruleset(dice=1, rerolls=0, target=None, rounds=2, order="rotating", fouls=False, clear_traps=True)
    assert file.rules == game.rules == match.settings.rules == rules
    assert file.boards[0] == game.boards[0].board == match.settings.boards[0].board
    assert (game.totals, game.boards[0].board.die.values) == ([20, 3], (0, 1, 1, 2, 5, -1))
    assert [event.intent for event in game.events if event.event == "throw"][-1] == "to knock off Blue's 7"
    assert (len(match), match.summary().margin.value) == (2, 4)


def test_a_run_with_a_mesh_opens_without_the_mesh_file():
    run = dicesim.load_run(STORED / "run-1-mesh.csv")
    again = dicesim.score(run.board, STORED / "run-1-mesh.csv").columns
    assert (again["face"].tolist(), again["points"].tolist()) == ([2, 2, 3, 5, 5], [5, 5, 5, 13, 13])


def test_the_librarys_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(examples("library.md", "python")[0], names)
    assert names["wider"].summary().mean_points.value > names["run"].summary().mean_points.value


def test_the_manuals_scenario_is_the_one_that_we_ship():
    assert examples("diceland.md", "toml")[0].split("map =")[1] in shipped_scenarios()["ford"].read_text()


def test_the_manuals_board_loads_and_its_defaults_are_the_real_ones():
    board, defaults = examples("boards.md", "toml")
    assert len(read_board(board).parts) == 10
    assert read_board(board + defaults) == read_board(board)


def test_the_architecture_page_names_only_files_that_exist_and_every_layer():
    page, package = (DOCS / "architecture.md").read_text(encoding="utf-8"), DOCS.parent / "dicesim"
    named = re.findall(r"`((?:\w+/)+(?:\w+\.py)?)`", page)
    assert [
        name for name in named if not any((root / name).exists() for root in (package, DOCS.parent))
    ] == []
    assert {f"{path.parent.name}/" for path in package.glob("*/__init__.py")} <= set(named)


def test_a_hand_file_of_format_1_and_a_kits_sheet_of_format_2_open(tmp_path):
    run = dicesim.throw(1, 1, hand=STORED / "hand-1.toml", aim=(0, 0.1), speed=1.5, engine="numba")
    assert (run.board.hands["me"].speed, run.board.table.material.friction) == (0.12, 0.35)
    board = dicesim.import_board(STORED / "sheet-2-kit.svg", tmp_path / "board.toml")
    assert [(part.name, part.highest) for part in board.parts] == [("field", 0.002), ("wall", 0.022)]
