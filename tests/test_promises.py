"""What a release offered keeps working: its names, its stored files and the manual's examples."""

import ast
import inspect
import re
from pathlib import Path

import typer

import dicesim
from dicesim.board import read_board
from dicesim.cli import app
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
