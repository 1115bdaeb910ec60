"""The time and memory that large results files need.

The rows are 50,000 real throws, repeated under new numbers. It needs 6 GB of disk, in the temporary folder.
"""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import dicesim
from benchmarks.tools import row, run_command
from dicesim.batch.result import BatchSize
from dicesim.batch.runs.throws import MAX_THROWS
from dicesim.batch.tables.files import write_table

_THROWS, _TURNS = 50_000, 3
# Loading a small file first leaves out the time to import the libraries.
_LOAD = """
import re, sys, time, dicesim
dicesim.load_run(sys.argv[1])
start = time.process_time()
run = dicesim.load_run(sys.argv[2])
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time() - start, int(peak) / 1000)
"""


@cache
def _throws(seed: int) -> dicesim.Run:
    return dicesim.throw(1, _THROWS, aim=((-0.05, 0.05), 0.15), speed=(1.3, 1.8), seed=seed, engine="numba")


def write_run(path: Path, rows: float, seed: int = 1) -> Path:
    run, copies = _throws(seed), max(1, round(rows / _THROWS))
    tables = (run.columns | {"throw": run.columns["throw"] + copy * _THROWS} for copy in range(copies))
    settings = run.settings.model_copy(update={"asked": BatchSize(count=copies * _THROWS)})
    write_table(path, tables, settings.document, run.types, overwrite=True)
    return path


def loading(scale: float) -> bool:
    """`load_run` of a million rows, at the best of three tries.

    Bound: a CSV takes at most 5x the time of Parquet, and 2x the memory.
    """
    with tempfile.TemporaryDirectory() as folder:
        kinds = ("csv", "parquet")
        files = {
            kind: [write_run(Path(folder, f"{rows}.{kind}"), rows * scale) for rows in (1, 10**6)]
            for kind in kinds
        }
        found: dict[str, list[list[float]]] = {kind: [] for kind in kinds}
        for kind in kinds * _TURNS:
            printed = subprocess.check_output([sys.executable, "-c", _LOAD, *files[kind]])
            found[kind].append(list(map(float, printed.split())))
    (seconds, megabytes), (least_seconds, least_megabytes) = (min(found[kind]) for kind in kinds)
    row("File", "Time", "Peak memory")
    row("CSV", f"{seconds:.2f} s", f"{megabytes:.0f} MB")
    row("Parquet", f"{least_seconds:.2f} s", f"{least_megabytes:.0f} MB")
    row("CSV / Parquet", f"{seconds / least_seconds:.1f}x", f"{megabytes / least_megabytes:.2f}x")
    return seconds <= 5 * least_seconds and megabytes <= 2 * least_megabytes


def largest_run(scale: float) -> bool:
    """Commands on runs of ten million throws, which is the most that a run may have. The memory is resident
    memory. `ulimit -v` counts about 400 MB more, so a cap must allow for that.

    Bound: at most 2,000 MB.
    """
    with tempfile.TemporaryDirectory() as folder:
        csv = write_run(Path(folder, "run.csv"), MAX_THROWS * scale)
        parquet = write_run(Path(folder, "run.parquet"), MAX_THROWS * scale, seed=2)
        commands = {
            "`report` of a CSV": ("report", csv),
            "`report` of Parquet, with a page": ("report", parquet, "--out", "run.html"),
            "`report` of two runs, with a page": ("report", csv, parquet, "--out", "both.html"),
            "`score` of a CSV, to Parquet": ("score", csv, "--board", 1, "--out", "scored.parquet"),
        }
        passed = True
        row("Command", "Peak memory", "Time")
        for name, command in commands.items():
            seconds, megabytes = run_command(*command)
            passed &= row(name, f"{megabytes:,.0f} MB", f"{seconds:.0f} s", met=megabytes <= 2000)
    return passed


CHECKS = TIMED = [loading, largest_run]
