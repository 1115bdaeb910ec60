"""`dicesim report`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from dicesim.cli import options


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="What `throw`, `score` or `match` wrote.")],
    other: Annotated[Path | None, typer.Argument(metavar="[OTHER]", help="A second, to compare.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the plots to a .html page.")] = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Print and plot the statistics of a stored run or match, or compare two.

    Example: dicesim report run.csv --out run.html
    """
    from dataclasses import asdict

    from dicesim.cli.summaries import summary_json, summary_text, table_text
    from dicesim.reports import text_tables
    from dicesim.results.comparison import as_result, compare

    first, second = as_result(run), as_result(other) if other else None
    if out:
        from dicesim.results.report import report as write_report

        write_report(first, out, against=second, overwrite=force)
        print(f"Wrote {out}", file=sys.stderr)
    if second is None:
        print(summary_json(first) if as_json else summary_text(first))
    elif as_json:
        print(json.dumps(asdict(compare(first, second)), indent=2))
    else:
        comparison = compare(first, second)
        print(table_text(text_tables.changes_table(comparison.changes, [str(run), str(other)])))
        print(f"\nFigures in brackets are 95% intervals. {text_tables.pairing_line(comparison.paired)}")
