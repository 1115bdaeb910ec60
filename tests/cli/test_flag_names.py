"""A message names the library's arguments in Python, and flags on the command line."""

import ast
import inspect
import re
from fnmatch import fnmatch
from pathlib import Path

import pytest
import typer

import dicesim
from dicesim.cli import app
from dicesim.core.errors import with_flags

PACKAGE = Path(dicesim.__file__).parent
# Only a command reaches these, or what they write is a command to type or a command's summary.
OF_COMMANDS = (
    *("cli/*", "viewer/*", "*/summary.py", "*_tables.py", "core/units.py", "core/errors.py"),
    *("batch/result.py", "batch/runs/run.py", "batch/runs/settings.py", "batch/runs/real_*.py"),
    "design/*report.py",
)


def texts():
    """Each string of the library that is not a docstring, with its file."""
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                yield path.relative_to(PACKAGE).as_posix(), node.value


def flags_of(command):
    own = {flag for each in command.params for flag in each.opts}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


def test_the_library_names_no_flag_and_every_argument_that_it_names_has_one():
    flags = flags_of(typer.main.get_command(app))
    functions = [getattr(dicesim, name) for name in dicesim.__all__ if name.islower()]
    arguments = {name for function in functions for name in inspect.signature(function).parameters}
    for file, text in texts():
        if not any(fnmatch(file, pattern) for pattern in OF_COMMANDS):
            assert not re.search(r" --[a-z]", re.sub(r"`.*?`", "", text)), (file, text)
        for named, name in re.findall(r"(`(\w+)=.*?`)", text) if file != "core/errors.py" else ():
            assert (name in arguments, with_flags(named).split()[0] in flags) == (True, True), (file, text)


def test_an_error_and_a_warning_suit_whoever_reads_them(easy, dicesim_cli, tmp_path):
    (tmp_path / "a.png").touch()
    with pytest.raises(dicesim.InputError, match=r"replace it with `overwrite=True`\.$"):
        dicesim.draw_board(1, tmp_path / "a.png")
    assert dicesim_cli("board", "show", 1, "--out", "a.png").stderr.endswith("replace it with --force.\n")
    (tmp_path / "game.toml").write_text(easy.read_text() + "[rules]\ndice = 1\n")
    assert "give it as --game.\n" in dicesim_cli("match", "-n", 0, "--boards", "game.toml").stderr
