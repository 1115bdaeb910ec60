"""Run a benchmark's checks, and exit with 1 if one misses its bound."""

import argparse
import inspect
import io
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks import page
from benchmarks.page import Check, Result
from dicesim.core.errors import DicesimError
from dicesim.physics import ENGINES, Physics


class Echo(io.StringIO):
    """Keeps what is printed, and shows it too."""

    def __init__(self) -> None:
        super().__init__()
        self.screen = sys.stdout

    def write(self, text: str) -> int:
        print(text, end="", file=self.screen, flush=True)
        return super().write(text)


def measure(check: Check, is_timed: bool, **offered: object) -> Result:
    """The check is given those of `offered` that it has parameters for."""
    given = {name: offered[name] for name in inspect.signature(check).parameters}
    with redirect_stdout(Echo()) as printed:
        met = check(**given)
    return Result(
        verdict=page.REPORT if met is None else page.MET if met else page.MISSED,
        scale=given.get("scale", 1),
        machine=page.this_machine() if is_timed else "",
        figures=printed.getvalue().strip(),
    )


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("name", nargs="?", choices=page.NAMES, metavar="NAME", help=", ".join(page.NAMES))
    parser.add_argument("--only", metavar="CHECK", help="run just this check")
    parser.add_argument("--scale", type=float, default=1, metavar="K", help="multiply the throws or games")
    parser.add_argument("--engine", choices=ENGINES, default="numba", help="for checks of one engine")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="where measurements of real dice are")
    parser.add_argument("--write", action="store_true", help="store the results, and rewrite docs/results.md")
    given = parser.parse_args(words)
    if not given.name:
        if not given.write:
            parser.error("name a benchmark, or give --write alone to rewrite the page from stored results")
        page.write()
        return 0

    benchmark = page.benchmark(given.name)
    checks = {check.__name__: check for check in benchmark.CHECKS}
    if given.only not in (None, *checks):
        parser.error(f"{given.name} has no such check. Use one of: {', '.join(checks)}")
    if not given.scale > 0:
        parser.error("--scale must be more than 0")
    if given.write and given.engine != "numba":
        parser.error("the page has numba's figures, so --write cannot go with another --engine")
    if not given.data and any("data" in inspect.signature(each).parameters for each in checks.values()):
        parser.error(f"{given.name} needs --data FOLDER. See docs/results.md#{given.name}")

    offered = {
        "scale": given.scale,
        "physics": Physics(given.engine),
        "data": given.data,
        "draw": given.write,
    }
    verdicts = []
    for name in [given.only] if given.only else checks:
        try:
            result = measure(checks[name], checks[name] in getattr(benchmark, "TIMED", ()), **offered)
        except DicesimError as error:
            parser.error(str(error))
        print(f"{given.name} {name}: {result.verdict}\n", flush=True)
        verdicts.append(result.verdict)
        if given.write:
            page.store(given.name, name, result)
            page.write()
    return int(page.MISSED in verdicts)


if __name__ == "__main__":
    sys.exit(main())
