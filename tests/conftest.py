import compileall
import ctypes.util
import gc
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

# numpy reads this as it is imported. Its idle threads would spin, and take the cores from the tests.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

import dicesim
from dicesim.host import setup
from dicesim.physics import Physics
from tests import commands
from tests.aims import search_quickly
from tests.boards import EASY
from tests.screens import missing, virtual_screen

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_configure(config):
    """Before the test workers start, so that they share all this."""
    if "PYTEST_XDIST_WORKER" in os.environ:
        return
    # Where Python is told to write no bytecode, each command that a test runs would compile it again.
    compileall.compile_dir(Path(dicesim.__file__).parent, quiet=2)
    cache = tempfile.TemporaryDirectory(prefix="dicesim-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(cache.cleanup)
    kept = os.environ.get("DICESIM_TEST_CACHE")  # saves compiling the engine for each run of the tests
    os.environ.update(DICESIM_CACHE=kept or cache.name, DICESIM_SAVES=f"{cache.name}/saves")
    # The test workers have the cores, so a test that is about parallel work asks for it.
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"


def needs_no_compiled_engine(test):
    engine = test.callspec.params.get("engine") if hasattr(test, "callspec") else None
    return test.path.parent.name == "fabrication" or (test.path.parent.name, engine) == (
        "physics",
        "pybullet",
    )


def pytest_collection_modifyitems(items):
    """The first worker compiles the engine, while the others begin with tests that need none."""
    first = next((test for test in items if not needs_no_compiled_engine(test)), None)
    items.sort(key=lambda test: (test is not first, not needs_no_compiled_engine(test)))


def pytest_collection_finish():
    """Looking for garbage among so many modules, again and again, would take seconds."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Looking takes ten times as long, so bots are blind in this process unless the test is marked."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)  # waiting for the disk matters only in a power cut
        for name in () if item.get_closest_marker("looking") else ("of", "after"):
            patch.setattr(setup.Setup, name, staticmethod(_blinded(getattr(setup.Setup, name))))
        return (yield)


def _blinded(make):
    return lambda *arguments, **named: replace(make(*arguments, **named), looks=False)


@pytest.fixture(autouse=True)
def compiled_engine(request):
    """First, so that no test's output has the notice of compiling in it."""
    if not needs_no_compiled_engine(request.node):
        Physics("numba").prepare()


@pytest.fixture(scope="module")
def quick_aims():
    """For games and runs in this process, which need not make the very best throws."""
    with pytest.MonkeyPatch.context() as patch:
        search_quickly(patch)
        yield


@pytest.fixture
def cache_without_aims(tmp_path):
    shutil.copytree(Path(os.environ["DICESIM_CACHE"]) / "engine", tmp_path / "cache" / "engine")
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def easy(tmp_path_factory):
    path = tmp_path_factory.mktemp("boards") / "easy.toml"
    path.write_text(EASY)
    return path


@pytest.fixture
def throws_in_a_chunk(monkeypatch):
    """Sets it, so that no test depends on the size that dicesim chooses."""
    return lambda count: monkeypatch.setattr(Physics, "throws_a_second", count)


@pytest.fixture
def dicesim_cli(tmp_path):
    """Runs the real command in a scratch folder, with no display.

    It has a process of its own if it is asked to, is given an environment, or draws: pyglet chooses once in
    a process whether to use a display. `new_process=False` is for one that only seems to draw.
    """

    def run(*arguments, typed="", new_process=None, **environment):
        words = [str(each) for each in arguments]
        may_draw = {"--screenshot", "--record"} & set(words)
        is_apart = (environment or may_draw) if new_process is None else new_process
        start = commands.in_new_process if is_apart else commands.in_this_process
        return start(words, typed, tmp_path, {"DISPLAY": "", **environment})

    return run


@pytest.fixture
def watch(dicesim_cli, monkeypatch):
    """Runs a command as far as opening the window, and gives what it would have shown there."""

    def run(*words):
        shown = SimpleNamespace()

        def show(view, source, camera, game=None, library=None, to_edit=None):
            shown.source, shown.game, shown.games = source, game, library

        monkeypatch.setattr("dicesim.cli.watch._show", show)
        ended = dicesim_cli(*words)
        assert ended.returncode == 0, ended.stderr
        shown.said = ended.stderr
        return shown

    return run


@pytest.fixture
def plain_screen():
    with virtual_screen("96.0") as display:
        yield display


@pytest.fixture(scope="session")
def dense_screen():
    """Two pixels to a point, for windows opened in this process. pyglet keeps one display for good."""
    with virtual_screen(191.8) as display, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", display)
        yield display


@pytest.fixture(scope="session")
def egl():
    if not ctypes.util.find_library("EGL"):
        missing("needs EGL, such as Mesa's")
