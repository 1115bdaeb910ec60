"""A program that follows the manual works: its names, its flags and its examples. See .ci/examples.py too."""

import ast
import inspect
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest
import typer

import dicesim
from dicesim.cli import app
from dicesim.games.diceland.scenarios import shipped_scenarios
from dicesim.model import read_board

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
# The benchmarks write the page of results.
PAGES = [ROOT / "README.md", *sorted(set(DOCS.glob("*.md")) - {DOCS / "results.md"})]
MARKDOWN = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), ROOT / "assets/README.md"])
LIBRARY = (DOCS / "library.md").read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def commands(command, words):
    yield words, command
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from commands(inner, (*words, name))


def test_every_function_takes_the_arguments_that_the_manual_gives_it():
    batch = re.findall(r"`(\w+)`", re.search(r"`\.\.\.` stands for(.*?)\n\n", LIBRARY, re.S)[1])
    rows = " ".join(re.findall(r"(?m)^\| (`[a-z_]+\(.*?) \|", LIBRARY))
    documented = dict(re.findall(r"`(\w+)\((.*?)\)`", rows))
    assert set(documented) == {name for name in dicesim.__all__ if name.islower()}
    for name, text in documented.items():
        [stub] = ast.parse(f"def f({text.replace('...', ', '.join(batch))}): pass").body
        real = inspect.signature(getattr(dicesim, name)).parameters
        in_order = [each.name for each in real.values() if each.kind != each.KEYWORD_ONLY]
        assert [each.arg for each in stub.args.args] == in_order, name
        assert {each.arg for each in stub.args.kwonlyargs} <= set(real), name


def test_every_result_has_the_attributes_that_the_manual_gives_it():
    documented = re.findall(r"(?m)^\| `([A-Z]\w+)` \| (`.*) \|$", LIBRARY)
    for name, rows in re.findall(r"\| Attribute of a `(\w+)`(.*?)\n\n", LIBRARY, re.S):
        documented.append((name, " ".join(re.findall(r"(?m)^\| (.*?) \|", rows))))
    documented += re.findall(r"(?m)^A `(\w+)` has (.*?)\.", LIBRARY)
    assert {"Run", "DicelandMatch", "Tuning", "Robustness", "Sweep", "Calibration"} <= dict(documented).keys()
    for name, text in documented:
        kind = getattr(dicesim, name)
        has = {*dir(kind), *(field for base in kind.__mro__ for field in inspect.get_annotations(base))}
        assert set(re.findall(r"`(\w+)[`(]", text)) <= has, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_flag_that_the_manual_names_exists(page):
    flags = {
        " ".join(words): {flag for each in command.params for flag in each.opts} | {"--help"}
        for words, command in commands(typer.main.get_command(app), ())
    }
    scripts = " ".join(path.read_text(encoding="utf-8") for path in ROOT.glob("benchmarks/*.py"))
    of_any = set(re.findall(r'add_argument\(\s*"(--[\w-]+)', scripts)).union(*flags.values())
    for code in re.findall(r"`(?:dicesim )?([^`]+)`", prose_of(page)):
        command = max((name for name in flags if code.startswith(f"{name} ")), key=len, default=None)
        if command or code.startswith("--"):
            assert set(re.findall(r"--[a-z-]+", code)) <= (flags[command] if command else of_any), code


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
        assert typed or words == "play"  # each of its defaults is None
        assert typed.items() <= ours.items()


def test_the_library_is_documented_and_every_help_has_an_example():
    assert [name for name in dicesim.__all__ if not re.search(rf"`{name}\b", LIBRARY)] == []
    assert [name for name in dicesim.__all__ if not written_docstring(getattr(dicesim, name))] == []
    for words, command in commands(typer.main.get_command(app), ("dicesim",)):
        assert f"Example: {' '.join(words)}" in command.help


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda p: p.name)
def test_the_manuals_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(examples(page, "python")), names)
    if page.name == "library.md":
        assert names["wider"].summary().mean_points.value > names["run"].summary().mean_points.value


def test_the_manuals_scenario_is_the_one_that_we_ship():
    assert examples("games.md", "toml")[0].split("map =")[1] in shipped_scenarios()["ford"].read_text()


def test_the_manuals_board_loads_and_its_defaults_are_the_real_ones():
    board, bridge, kinds, _symbols, _mesh, defaults, seats, hands = examples("board-files.md", "toml")
    assert read_board(board + bridge).parts[-1].is_raised
    assert len(read_board(board).parts) == 10
    assert read_board(board + defaults) == read_board(board)
    assert len(read_board(board + seats).launch_zones) > 1
    assert len(read_board(board + kinds + hands).dice) == 2


def anchors(page):
    """As GitHub makes them: a heading that comes again gets a number."""
    prose = prose_of(page)
    headings = Counter(
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ (.*)", prose)
    )
    repeats = {f"{name}-{n}" for name, count in headings.items() for n in range(1, count)}
    return {*headings, *repeats, *re.findall(r'<a (?:id|name)="(.*?)"', prose)}


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_picture_leads_somewhere(page):
    def exists(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose_of(page))
    assert [link for link in links if "://" not in link and not exists(link)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", prose_of(ROOT / "README.md"))
    assert {page.name for page in DOCS.glob("*.md")} <= set(listed)


def test_the_first_hour_quotes_the_size_that_its_pond_was_tuned_to():
    """The editor prints that line, so .ci/examples.py cannot check it."""
    pond = tomllib.loads((ROOT / "assets/pond.toml").read_text(encoding="utf-8"))
    radius = pond["params"]["lily_radius"]["value"]
    assert f"lily_radius from 20 to {radius}." in prose_of(DOCS / "first-hour.md")


def test_the_guides_name_only_files_that_exist_and_every_layer():
    pages = [
        page.read_text(encoding="utf-8") for page in (DOCS / "architecture.md", ROOT / "CONTRIBUTING.md")
    ]
    package, named = ROOT / "dicesim", re.findall(r"`((?:\w+/)+(?:\w+\.py)?|\w+\.py)`", "".join(pages))
    assert [name for name in named if not ((ROOT / name).exists() or any(package.rglob(name)))] == []
    assert {f"{path.parent.name}/" for path in package.glob("*/__init__.py")} <= set(named)
