"""The engine's cache, in a copy of dicesim whose engine compiles in a moment, as it only gives gravity."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import dicesim
from dicesim.core.files import shipped

# While it is compiled it notes that, and then waits for as long as there is a file named "hold".
ENGINE = """
import os, time
from numba.extending import overload
from dicesim.core.units import GRAVITY

def gravity(): ...

@overload(gravity)
def _():
    with open("compiles", "a") as file:
        print(os.getpid(), file=file)
    while os.path.exists("hold"):
        time.sleep(0.02)
    return lambda: GRAVITY

def run(address):
    return gravity()
"""
RUN = "print(kernel()(0))"
# Without this privilege, root too is bound by permissions.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


class Install:
    def __init__(self, folder):
        self.folder, self.package, self.cache = folder, folder / "site" / "dicesim", folder / "cache"
        shutil.copytree(Path(dicesim.__file__).parent, self.package)

    def edit(self, name, old, new):
        text = (self.package / name).read_text()
        assert old in text
        (self.package / name).write_text(text.replace(old, new, 1))

    def start(self, code, **environment):
        places = {"PYTHONPATH": str(self.package.parent), "DICESIM_CACHE": str(self.cache)}
        return subprocess.Popen(
            [*AS_A_USER, sys.executable, "-c", f"from dicesim.physics.compiled.kernels import *; {code}"],
            cwd=self.folder,
            env=os.environ | places | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, code=RUN, **environment):
        return self.start(code, **environment).communicate()[0].strip()

    def compilers(self):
        log = self.folder / "compiles"
        return {int(line) for line in log.read_text().split()} if log.exists() else set()

    def wait_for_a_compiler(self):
        deadline = time.monotonic() + 60
        while not self.compilers():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def install(tmp_path):
    install = Install(tmp_path)
    (install.package / "physics/compiled/entry.py").write_text(ENGINE)
    yield install
    (tmp_path / "hold").unlink(missing_ok=True)
    chmod("u+w", tmp_path)


def chmod(mode, *folders):
    subprocess.run(["chmod", "-R", mode, *folders], check=True)


def test_the_key_is_of_the_compiled_code_its_constants_and_the_processor_alone(tmp_path):
    from dicesim.physics.compiled.kernels import engine_file

    install, name = Install(tmp_path), "print(engine_file().name)"
    for other in ("core/files.py", "physics/pybullet/client.py", "physics/compiled/world.py"):
        install.edit(other, "\nfrom ", "\nUNREAD = 1\nfrom ")
    install.edit("physics/constants.py", "DEEPEST_START = ", "DEEPEST_START = 2 * ")
    keys = [install.run(name)]
    assert keys == [engine_file().name]
    keys.append(install.run(name, NUMBA_CPU_FEATURES="+sse2"))
    for edit in [
        ("model/dice/shapes.py", "COCKED_ANGLE = ", "COCKED_ANGLE = 2 * "),
        ("core/arrays.py", "TIMED_OUT = 2", "TIMED_OUT = 20"),
        ("physics/compiled/vectors.py", " + ", " - 1 - "),
    ]:
        install.edit(*edit)
        keys.append(install.run(name))
    assert len({key for key in keys if key.endswith(".bin")}) == 5


def test_a_read_only_cache_is_used_if_it_is_whole_and_never_if_it_is_stale_damaged_or_empty(install):
    chmod("a-w", install.package)
    assert install.run().endswith("is done only once.\n9.81")
    chmod("a-w", install.cache)
    assert install.run() == "9.81"

    [stored] = install.cache.rglob("*.bin")
    whole, not_kept = stored.read_bytes(), f"as {install.cache} cannot be written.\n"
    chmod("u+w", install.package, stored)
    stored.write_bytes(whole[:1000] + bytes(500) + whole[1500:])
    assert install.run().endswith(not_kept + "9.81")

    stored.write_bytes(whole)
    install.edit("core/units.py", "9.81", "1.625")
    assert install.run().endswith(not_kept + "1.625")

    chmod("u+w", install.cache)
    shutil.rmtree(stored.parent)
    chmod("a-w", install.cache, install.package)
    assert install.run().endswith(not_kept + "1.625")


def test_one_compile_mends_the_cache_outlives_the_command_that_began_it_and_serves_the_next(install):
    (install.folder / "hold").touch()
    # Tests that are run in the background inherit Ctrl-C as ignored.
    hears = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    first = install.start(f"{hears}; background.can_write(); engine_file().write_bytes(bytes(99)); {RUN}")
    install.wait_for_a_compiler()
    os.killpg(first.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in first.communicate()[0]
    second = install.start(f"print(is_compiling(), flush=True); {RUN}")
    assert second.stdout.readline() == "True\n"
    (install.folder / "hold").unlink()
    assert (second.communicate()[0].split()[-1], len(install.compilers())) == ("9.81", 1)


def test_a_command_compiles_for_itself_if_the_background_process_is_killed(install):
    (install.folder / "hold").touch()
    command = install.start(RUN)
    install.wait_for_a_compiler()
    os.kill(*install.compilers(), signal.SIGKILL)
    (install.folder / "hold").unlink()
    assert command.communicate()[0].split()[-1] == "9.81"
    assert install.run() == "9.81"


def test_a_compiler_that_finds_the_engine_in_the_cache_writes_nothing(install):
    install.run()
    [stored] = install.cache.rglob("*.bin")
    (stored.parent / "compiling.lock").unlink(missing_ok=True)
    assert install.run("background.start().join()") == ""
    assert list(stored.parent.iterdir()) == [stored]


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_game_in_the_terminal_starts_a_compiler_only_if_the_engine_is_not_in_the_cache(install, is_stored):
    (install.package.parent / "boards").symlink_to(shipped("boards"))
    if is_stored:
        install.run()
    game = "dicesim diceland play --engine pybullet --players random,random --tiles 8 --seed 1"
    listen = "sys.addaudithook(lambda event, given: event == 'subprocess.Popen' and print(given[1]))"
    said = install.run(
        f"import sys; from dicesim.cli import main; {listen}; sys.argv = {game.split()}; main()"
    )
    assert "wins" in said
    assert ("fill_cache" in said) != is_stored
    assert install.run().endswith("9.81")
