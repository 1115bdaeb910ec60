"""Running `dicesim`, in a process of its own or, which saves a second or two of imports, in this one."""

import contextlib
import io
import logging
import os
import subprocess
import sys
import tempfile
import warnings
from functools import cache
from unittest import mock

import pytest
import typer

from dicesim.cli import main
from dicesim.core import progress

# Typer would build every command afresh for each call.
_built_once = cache(typer.main.get_command)


def in_new_process(arguments, typed, folder, environment):
    command, env = [sys.executable, "-m", "dicesim", *arguments], {**os.environ, **environment}
    if "PYTHONPATH" in environment and "PYTHONPATH" in os.environ:  # which may say which dicesim is tested
        env["PYTHONPATH"] += os.pathsep + os.environ["PYTHONPATH"]
    return subprocess.run(
        command, input=typed, capture_output=True, encoding="utf-8", cwd=folder, env=env, timeout=200
    )


def in_this_process(arguments, typed, folder, environment):
    """Through the same entry point. All that it sets for the life of a process is put back."""
    with (
        pytest.MonkeyPatch.context() as patch,
        mock.patch.dict(os.environ, environment),
        warnings.catch_warnings(),
        captured(1) as stdout,
        captured(2) as stderr,
    ):
        patch.chdir(folder)
        patch.setattr(typer.main, "get_command", _built_once)
        patch.setattr(sys, "argv", ["dicesim", *arguments])
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode()), encoding="utf-8"))
        patch.setattr(sys, "stdout", stdout)
        patch.setattr(sys, "stderr", stderr)
        patch.setattr(progress, "_told", set())
        patch.setattr(warnings, "formatwarning", warnings.formatwarning)
        patch.setattr(warnings, "showwarning", print_warning)  # pytest would keep them to itself
        try:
            main()
            status = 0
        except SystemExit as ending:
            status = ending.code or 0
        finally:
            logging.disable(logging.NOTSET)
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, status, stdout.read(), stderr.read())


def print_warning(message, category, filename, lineno, *_):
    sys.stderr.write(warnings.formatwarning(message, category, filename, lineno))


@contextlib.contextmanager
def captured(descriptor):
    """A file that also gets what C libraries and worker processes write."""
    usual = os.dup(descriptor)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        os.dup2(file.fileno(), descriptor)
        try:
            yield file
        finally:
            os.dup2(usual, descriptor)
            os.close(usual)
