"""Follows each page of the manual in a scratch folder, with less work to do.

It runs the commands in the page's `sh` blocks, and makes the edits in its `toml` and `python` blocks. An edit
starts with `# Save as FILE`, `# Add to FILE, at the end:` or `# Add to FILE, below LINE:`. A command that
would open a window takes a screenshot instead, and a bot takes the seat of a person. In place of the
editor, `board new` writes the file: a copy of the one of that name in `assets/`, if there is one.

A `text` block quotes the output of the `sh` block before it. Those commands run with all their work, and must
print what is quoted. So give them a seed, keep them short, and bound a search by counts and not by time.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from dicesim.physics import Physics

ROOT = Path(__file__).parents[1]
_LESS = {
    "throw": "-n 100 --accuracy fast",
    "match": "-n 1",
    "robustness": "--throws 100 --games 20 --accuracy fast --set goals.players=steady+blind,steady+blind",
    "tune": "--candidates 1 --throws 100 --search-games 20 --games 0 --accuracy fast",
}
_COMMANDS = ("dicesim", "mkdir ", "cp ", "cd ")
_EDIT = re.compile(r"# Add to (\S+), (?:at the end|below (.+)):\n((?s:.*))")


class PageError(Exception):
    pass


class Step(NamedTuple):
    language: str  # of its block: `sh` for a command, `text` for quoted output, or that of an edit
    text: str
    is_quoted: bool  # whether the next block is of output


def steps(page: Path) -> list[Step]:
    found = []
    blocks = re.findall(r"```(sh|toml|python|text)\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    for (language, block), (following, _) in pairwise([*blocks, ("", "")]):
        if language == "sh":
            texts = [line for line in block.replace("\\\n", "").splitlines() if line.startswith(_COMMANDS)]
        elif language == "text":
            texts = [block]
        else:
            texts = re.split(r"(?m)^(?=# (?:Add to|Save as) )", block)[1:]
        found += [Step(language, text, following == "text") for text in texts]
    return found


def arguments(command: str, in_full: bool) -> list[str]:
    words = shlex.split(
        re.sub(r"\byou\b", "greedy" if "diceland" in command else "steady", command), comments=True
    )
    verb = words[2] if words[1] == "diceland" else words[1]
    if verb == "edit":
        drawn = ROOT / "assets" / words[2]
        words = ["dicesim", "board", "new", words[2], "--force", *["--from", str(drawn)] * drawn.exists()]
    elif verb == "watch":
        words += ["--seconds", "0.2"] if "--record" in words else ["--screenshot", "window.png", "--force"]
        words += ["--size", "160x90"]
    elif "--from" not in words and not in_full:
        words += _LESS.get(verb, "").split()
    return [sys.executable, "-m", *words]


def run(words: list[str], folder: Path, timeout: float | None = 300) -> str:
    result = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=timeout)
    if result.returncode:
        raise PageError(result.stderr or result.stdout)
    return result.stderr + result.stdout


def make_edit(edit: str, folder: Path) -> None:
    if new := re.match(r"# Save as (\S+)\n", edit):
        (folder / new[1]).write_text(edit, encoding="utf-8")
        return
    if not (found := _EDIT.fullmatch(edit)) or not (file := folder / found[1]).is_file():
        raise PageError("It must name a file that exists, and a place in it.")
    lines, below, added = file.read_text(encoding="utf-8").splitlines(), found[2], found[3]
    if below and lines.count(below) != 1:
        raise PageError(f"{file.name} has that line {lines.count(below)} times.")
    lines.insert(lines.index(below) + 1 if below else len(lines), added)
    file.write_text("\n".join(lines), encoding="utf-8")


def check_quoted(quoted: str, output: str) -> None:
    """A page may leave out lines, and narrow the columns."""
    printed = [line.split() for line in output.splitlines()]
    if missing := [line for line in quoted.splitlines() if line and line.split() not in printed]:
        raise PageError("\n".join(["These lines were not printed:", *missing, "This was:", output]))


def fault(page: Path, in_full: bool) -> str | None:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        # One level down, so that a page can send its reader to a folder beside the repository.
        folder, output = Path(scratch) / "dicesim", ""
        shutil.copytree(ROOT / "assets", folder / "assets")
        for language, text, is_quoted in steps(page):
            try:
                if language in ("toml", "python"):
                    make_edit(text, folder)
                elif language == "text":
                    check_quoted(text, output)
                    output = ""
                elif text.startswith("dicesim"):
                    if ".toml --sweep" in text:  # or each of its values would have an aim found
                        with (folder / text.split()[2]).open("a", encoding="utf-8") as board:
                            board.write("aim = [0, 140]\nspeed = 1.55\n")
                    printed = run(arguments(text, in_full or is_quoted), folder, None if in_full else 300)
                    output += printed if is_quoted else ""
                else:
                    folder = Path(run(["sh", "-c", f"{{ {text}\n}} && pwd"], folder).strip())
            except PageError as error:
                return f"{page.name}: {text.splitlines()[0]}\n{error}"
    print(f"{page.name}: followed to its end in {time.monotonic() - began:.0f} s", flush=True)
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="by default, every page that has commands")
    parser.add_argument("--full", action="store_true", help="do all the work of every command")
    options = parser.parse_args()
    manual = (ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/results.md"}))
    pages = options.pages or [page for page in manual if any(step.language == "sh" for step in steps(page))]
    pages.sort(key=lambda page: page.name != "tune.md")  # it takes as long as all the others
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(2) as pool:
        os.environ["DICESIM_CACHE"] = cache
        Physics("numba").prepare()
        sys.exit("\n".join(filter(None, pool.map(partial(fault, in_full=options.full), pages))) or 0)
