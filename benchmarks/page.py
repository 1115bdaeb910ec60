"""The stored results, and docs/results.md, which is built from them and from the benchmarks' docstrings.

A benchmark is a module that lists its functions in `CHECKS`, and those that read a clock in `TIMED` too.
Each prints its figures, and returns whether they met its bound, or None if it is only a report. Its
parameters are any of `scale`, `physics`, `data` and `draw`, which is true if it should rewrite its picture.
"""

import importlib
import inspect
import itertools
import os
import platform
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

HERE = Path(__file__).parent
RESULTS, PAGE = HERE / "results", HERE.parent / "docs" / "results.md"
NAMES = sorted(path.stem for path in HERE.glob("*.py") if "\nCHECKS = " in path.read_text("utf-8"))
MET, MISSED, REPORT = "met", "MISSED", "a report"

OPENING = """\
# Results

The benchmarks write this page. Each has one or more *checks*, whose result is **met** or **MISSED**. One
that has no bound is **a report**.

- A ± or a range in brackets is a 95% confidence interval. *Sampling error* is the margin of that interval.
- A *point* of a share is a percentage point. A die's *travel* is the distance from its start to its rest.
- The counts in a description are for scale 1. A result at scale 0.5 is from half as many throws or games.
- Meadow, Terraces and Keep are boards 1, 2 and 3 of Dice Attack!
- The engine is numba, and the accuracy is `normal`, unless the text says otherwise.

Times were measured on {machines}.
They vary by about 10% between runs, so most bounds are on ratios, with both sides measured in one run.

Run a benchmark from the repository's root, on an idle machine if it measures time. The command exits with 1
if a check misses its bound.

```sh
python -m benchmarks pitfalls                           # all of its checks
python -m benchmarks pitfalls --only bias --scale 0.1   # one check, with a tenth of the throws
python -m benchmarks pitfalls --engine pybullet         # the other engine, where a check uses just one
python -m benchmarks pitfalls --write                   # store the results, and rewrite this page
python -m benchmarks --write                            # only rewrite this page
```

The figures are stored in `benchmarks/results/`, and the words are the benchmarks' docstrings. To change the
wording, edit a docstring and use the last command.

## Checks that miss their bounds

{misses}

## The benchmarks

| Benchmark | Subject |
|---|---|
{contents}"""

Check = Callable[..., bool | None]


class Result(NamedTuple):
    verdict: str
    scale: float
    machine: str  # empty unless the check reads a clock
    figures: str


def benchmark(name: str) -> ModuleType:
    return importlib.import_module(f"benchmarks.{name}")


def this_machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text("utf-8")) if info.exists() else None
    processor = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, {platform.system()}, Python {platform.python_version()}"


def stored(name: str) -> dict[str, Result]:
    path = RESULTS / f"{name}.toml"
    tables = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    return {check: Result(**{"machine": ""} | each) for check, each in tables.items()}


def store(name: str, check: str, result: Result) -> None:
    text = "# Written by `python -m benchmarks --write`. Do not edit.\n"
    for key, each in sorted((stored(name) | {check: result}).items()):
        text += f'\n[{key}]\nverdict = "{each.verdict}"\nscale = {each.scale:g}\n'
        text += f'machine = "{each.machine}"\n' if each.machine else ""
        text += f"figures = '''\n{each.figures}'''\n"
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.toml").write_text(text, "utf-8")


def text() -> str:
    results = {name: stored(name) for name in NAMES}
    every = [(name, check, each) for name in NAMES for check, each in results[name].items()]
    machines = sorted({each.machine for *_, each in every} - {""})
    misses = [f"- {_link(name, check)}" for name, check, each in every if each.verdict == MISSED]
    contents = [f"| [{name}](#{name}) | {_prose(benchmark(name)).splitlines()[0]} |" for name in NAMES]
    opening = OPENING.format(
        machines=" and on ".join(machines) or "no machine yet",
        misses="\n".join(misses) or "None.",
        contents="\n".join(contents),
    )
    blocks = [opening]
    for name in NAMES:
        blocks += [f"## {name}", _prose(benchmark(name))]
        for check in benchmark(name).CHECKS:
            blocks += [f"### {name}: {check.__name__}", _prose(check)]
            blocks += _measured(results[name].get(check.__name__), names_machine=len(machines) > 1)
    return "\n\n".join(filter(None, blocks)) + "\n"


def write() -> None:
    PAGE.write_text(text(), "utf-8")


def _prose(described: object) -> str:
    return inspect.getdoc(described) or ""


def _link(name: str, check: str) -> str:
    return f"[{name}: {check}](#{name}-{check})"


def _measured(result: Result | None, names_machine: bool) -> list[str]:
    """The figures as Markdown's tables and paragraphs, and then the verdict."""
    if not result:
        return ["This has not been measured."]
    blocks = []
    for is_table, group in itertools.groupby(result.figures.splitlines(), lambda line: line.startswith("|")):
        first, *others = group
        rule = ["|" + "---|" * (first.count("|") - 1)] if is_table else []
        blocks.append("\n".join([first, *rule, *others]).strip())
    verdict = f"Result: **{result.verdict}**"
    verdict += f", at scale {result.scale:g}" if result.scale != 1 else ""
    verdict += f", on {result.machine}" if result.machine and names_machine else ""
    return [*blocks, f"{verdict}."]
