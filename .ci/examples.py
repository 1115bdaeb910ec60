"""Runs the commands in the manual's `sh` blocks, each page in a scratch folder, with less work to do.

A command that would open a window takes a screenshot instead, and a bot takes the seat of a person.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dicesim.physics import Physics

ROOT = Path(__file__).parents[1]
_LESS = {
    "throw": "-n 100 --accuracy fast",
    "match": "-n 1",
    "robustness": "--throws 100 --games 20 --accuracy fast",
    "tune": "--candidates 1 --throws 100 --search-games 20 --games 0 --accuracy fast",
}


def commands(page: Path) -> list[str]:
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return [line for line in "".join(blocks).replace("\\\n", "").splitlines() if line.startswith("dicesim")]


def lightened(command: str) -> list[str]:
    words = shlex.split(
        re.sub(r"\byou\b", "greedy" if "diceland" in command else "steady", command), comments=True
    )
    verb = words[2] if words[1] == "diceland" else words[1]
    if verb == "watch":
        words += ["--seconds", "0.2"] if "--record" in words else ["--screenshot", "window.png", "--force"]
        words += ["--size", "160x90"]
    elif "--from" not in words:
        words += _LESS.get(verb, "").split()
    return [sys.executable, "-m", *words]


def faults(page: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "assets").mkdir()
        for command in commands(page):
            if ".toml --sweep" in command:  # or each of its values would have an aim found
                with (Path(folder) / command.split()[2]).open("a", encoding="utf-8") as board:
                    board.write("aim = [0, 140]\nspeed = 1.55\n")
            result = subprocess.run(
                lightened(command), cwd=folder, capture_output=True, text=True, timeout=300
            )
            if result.returncode:
                return [f"{page.name}: {command}\n{result.stderr}"]
    print(f"{page.name}: {len(commands(page))} commands ran", flush=True)
    return []


if __name__ == "__main__":
    pages = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if commands(page)]
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(2) as pool:
        os.environ["DICESIM_CACHE"] = cache
        Physics("numba").prepare()
        sys.exit("\n".join(fault for found in pool.map(faults, pages) for fault in found) or 0)
