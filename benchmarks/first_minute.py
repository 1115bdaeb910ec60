"""A newcomer's first minute, with an empty cache.

It starts the real command and presses its keys. It needs Xvfb and xdotool, and the window is drawn by a
software renderer.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import dicesim
from benchmarks.tools import row

LONGEST_WAIT, LONGEST_RELEASE, PATIENCE = 5.0, 0.5, 180
# Processor seconds. Of all the processes, only one that compiles uses this much, besides the window.
COMPILING = 10

# The real command, which also prints what each frame shows.
WATCHED = """
from dicesim.cli import main
from dicesim.viewer.application import Application

def advance(self, *arguments, usual=Application.advance):
    frame, line = usual(self, *arguments), self.viewer.timeline
    moves = line.clip.is_throw and line.clip.lead < line.time < line.clip.stops_at
    shown = {"throw": moves, "gauge": frame.gauge, "question": frame.buttons}
    shown["dots"] = frame.likely_stops is not None
    print(*(name for name in shown if shown[name]), flush=True)
    return frame

Application.advance = advance
main()
"""


class Newcomer:
    """Has an empty cache, and keeps track of every process that their commands start."""

    def __init__(self, folder: Path, display: str) -> None:
        self.folder, self.display = folder, display
        self.commands: list[subprocess.Popen[str]] = []
        self.seconds: dict[psutil.Process, float] = {}  # of the processor
        self.environment = os.environ | {
            "DISPLAY": display,
            "DICESIM_CACHE": str(folder / "cache"),
            "MESA_SHADER_CACHE_DIR": str(folder / "shaders"),
            "DICESIM_SAVES": str(folder),
            "PYTHONPATH": os.pathsep.join([str(folder), str(Path(dicesim.__file__).parents[1])]),
        }

    def run(self, *words: str) -> subprocess.Popen[str]:
        program = ["-c", WATCHED] if self.display and not words else ["-m", "dicesim", *words]
        command = subprocess.Popen(
            [sys.executable, "-u", *program],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.commands.append(command)
        threading.Thread(target=self._follow, args=[command], daemon=True).start()
        return command

    def _follow(self, command: subprocess.Popen[str]) -> None:
        deadline = time.monotonic() + PATIENCE
        while command.poll() is None and time.monotonic() < deadline:
            with suppress(psutil.Error):
                for each in psutil.Process(command.pid).children(recursive=True):
                    self.seconds.setdefault(each, 0)
            for each in list(self.seconds):  # one may have outlived its parent
                with suppress(psutil.Error):
                    self.seconds[each] = each.cpu_times().user
            time.sleep(0.25)
        command.kill()

    def press(self, key: str) -> None:
        focus = ["search", "--onlyvisible", "--name", "^dicesim$", "windowfocus", "--sync"]
        for words in (focus, ["key", key]):
            subprocess.run(["xdotool", *words], env=self.environment, check=True)

    def running(self) -> list[psutil.Process]:
        alive = psutil.wait_procs(list(self.seconds), timeout=0)[1]
        return [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]

    @property
    def has_engine(self) -> bool:
        return any(self.folder.rglob("*.bin"))


@contextmanager
def newcomer(has_screen: bool) -> Iterator[Newcomer]:
    compileall.compile_dir(Path(dicesim.__file__).parent, quiet=2)  # as installing does
    xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(xvfb, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server,
    ):
        display = f":{server.stdout.readline().strip()}"
        user = Newcomer(Path(folder), display if has_screen else "")
        try:
            yield user
        finally:
            for each in [*user.running(), *user.commands, server]:
                with suppress(psutil.Error):
                    each.kill()


def seconds_until(command: subprocess.Popen[str], word: str) -> float:
    start = time.monotonic()
    if not any(word in line for line in command.stdout):
        sys.exit(f'The command ended without showing "{word}".')
    return time.monotonic() - start


def within(what: str, seconds: float, most: float) -> bool:
    return row(what, f"{seconds:.2f} s", f"{most:g} s", met=seconds <= most)


def window() -> bool:
    """The newcomer sees the first throw, presses P, throws by hand and starts a second command, all while the
    engine is being compiled.

    Besides the bounds on the waits, just one process may compile the engine, and none may be left running.
    """
    row("Wait", "Time", "Bound")
    with newcomer(has_screen=True) as user:
        start, game = time.monotonic(), user.run()
        passed = [within("The window's first throw", seconds_until(game, "throw"), LONGEST_WAIT)]
        user.press("p")
        passed.append(within("From P to the next throw", _next(game), LONGEST_WAIT))
        seconds_until(game, "gauge")
        when = "after" if user.has_engine else "before"
        user.press("Return")
        passed.append(within("From Enter to the die moving", seconds_until(game, "throw"), LONGEST_RELEASE))
        second = user.run("throw", "--board", "1", "-n", "100", "--workers", "1")
        while "dots" not in next(line for line in game.stdout if "dots" in line or "question" in line):
            user.press("y")
        row("From the start to the dots of likely stops", f"{time.monotonic() - start:.0f} s", "None")
        user.press("shift+Escape")
        for command in (game, second):
            command.communicate()
        time.sleep(2)
        compiles, left = sum(each > COMPILING for each in user.seconds.values()), len(user.running())
        print(f"Aiming by hand began {when} the engine was compiled.", end=" ")
        print(f"Processes that compiled it: {compiles}. Processes left running: {left}.")
        return all(passed) and (compiles, left, game.returncode, second.returncode) == (1, 0, 0, 0)


def _next(game: subprocess.Popen[str]) -> float:
    """Until a die moves that is not moving now."""
    start = time.monotonic()
    next(line for line in game.stdout if "throw" not in line)
    seconds_until(game, "throw")
    return time.monotonic() - start


def terminal() -> bool:
    """The same start, with no display."""
    passed = []
    row("Wait", "Time", "Bound")
    for words in ([], ["play"]):
        with newcomer(has_screen=False) as user:
            seconds = seconds_until(user.run(*words), "rolls")
            passed.append(
                within(f"The first throw of `{' '.join(['dicesim', *words])}`", seconds, LONGEST_WAIT)
            )
            time.sleep(0.3)
    return all(passed)


def without_pybullet() -> bool:
    """Without PyBullet the first throw has to wait for the compiler, so its time has no bound. P is pressed
    after 10 s.

    Bound: the engine is compiled only once.
    """
    with newcomer(has_screen=True) as user:
        (user.folder / "sitecustomize.py").write_text("import sys; sys.modules['pybullet'] = None")
        start, game = time.monotonic(), user.run()
        while time.monotonic() < start + 10:
            game.stdout.readline()
        user.press("p")
        seconds_until(game, "throw")
        compiles = sum(each > COMPILING / 2 for each in user.seconds.values())
        print(f"The first throw comes after {time.monotonic() - start:.0f} s. Compiles: {compiles}.")
        return compiles == 1


CHECKS = TIMED = [window, terminal, without_pybullet]
