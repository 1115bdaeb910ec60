"""`dicesim report`."""

from pathlib import Path
from typing import Annotated

import typer

from dicesim.cli import options
from dicesim.cli.output import GroupZones, print_json, print_summary, print_written
from dicesim.core.errors import InputError


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="What `throw`, `score` or `match` wrote.")],
    other: Annotated[Path | None, typer.Argument(metavar="[OTHER]", help="A second, to compare.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the plots to a .html page.")] = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
    group_zones: GroupZones = False,
    seconds_per_throw: Annotated[
        float | None, typer.Option(metavar="S", help="For the length of a game.  [default: the match's own]")
    ] = None,
) -> None:
    """Print and plot the statistics of a stored run or match, or compare two.

    Example: dicesim report run.csv --out run.html
    """
    from dicesim.design.comparing import as_result, compare
    from dicesim.reports import text_tables

    if other and group_zones:
        raise InputError("a comparison takes zones by their names. Leave out --group-zones.")
    if out:
        from dicesim.reports.pages import check_page_output

        check_page_output(out, force)
    first = as_result(run, "charts" if out or other else "nothing")
    second = as_result(other) if other else None
    if seconds_per_throw is not None:
        first = first.timed(seconds_per_throw)
        second = None if second is None else second.timed(seconds_per_throw)
    if out:
        from dicesim.design.comparing import report as write_report

        write_report(first, out, against=second, overwrite=force, group_zones=group_zones)
        print_written(out)
    if second is None:
        print_summary(first, None, as_json, group_zones)
    elif as_json:
        print_json(compare(first, second))
    else:
        comparison = compare(first, second)
        for path, each in ((run, first), (other, second)):
            print(f"{path}: {'. '.join(each.description())}")
        print()
        print(text_tables.table_text(text_tables.changes_table(comparison.changes, [str(run), str(other)])))
        print(f"\nFigures in brackets are 95% intervals. {text_tables.pairing_line(comparison.paired)}")
