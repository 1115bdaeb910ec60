import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# One wide zone just past the launch zone: aims are found, and games are over, in a few seconds.
EASY = """\
format = 1
name = "Easy"

[params]
times = 3

[launch]
size = [100, 100]
gap = 30

[[parts]]
name = "lawn"
rect = [400, 140]
at = [0, 70]
thickness = 0
multiplier = "times"
"""


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Away from the user's own, and shared by all the test workers."""
    base = tmp_path_factory.getbasetemp()
    os.environ["DICESIM_CACHE"] = str(
        (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    )


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def easy(tmp_path_factory):
    path = tmp_path_factory.mktemp("boards") / "easy.toml"
    path.write_text(EASY)
    return path


@pytest.fixture
def dicesim_cli(tmp_path):
    """Runs the real command in a scratch folder."""

    def run(*arguments, typed="", **environment):
        command = [sys.executable, "-m", "dicesim", *map(str, arguments)]
        env = {**os.environ, **environment}
        return subprocess.run(
            command, input=typed, capture_output=True, encoding="utf-8", cwd=tmp_path, env=env, timeout=200
        )

    return run
