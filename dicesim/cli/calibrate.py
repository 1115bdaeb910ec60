"""`dicesim calibrate`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.output import ProgressDisplay
from dicesim.core.parsing import parse_params
from dicesim.core.units import MM


def calibrate(
    stops: Annotated[
        Path, typer.Argument(metavar="STOPS", help="A table with x_mm and y_mm, or the same in cm or in.")
    ],
    board: options.BoardOption,
    aim: Annotated[
        str, typer.Option(metavar="X,Y", help="The mark, in mm from the middle of the board's front edge.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .toml hand file. A picture goes beside it.")],
    start: options.Start = None,
    speed: Annotated[float | None, typer.Option(metavar="V", help="The mean speed in m/s, if known.")] = None,
    push: options.Push = None,
    surface: Annotated[
        bool, typer.Option("--surface", help="Fit the table's friction and restitution too.")
    ] = False,
    params: options.Params = None,
    seed: options.Seed = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Fit a hand to where your own flicks stopped, for use as --hand or as a player.

    Example: dicesim calibrate stops.csv --board 1 --aim 0,125 --out me.toml
    """
    from dicesim.board import load_board
    from dicesim.reports.text_tables import table_text
    from dicesim.tuning.calibration.calibrate import calibrate, picture_path

    given: dict[str, Any] = {"speed": speed, "push": None if push is None else push * MM, "surface": surface}
    given["start"] = None if start is None else options.parse_point(start, "start", "0,-330")
    loaded, mark = load_board(board, parse_params(params)), options.parse_point(aim)
    with ProgressDisplay() as progress:
        given |= {"seed": options.seed_for(seed, False, progress), "workers": workers, "scheduler": scheduler}
        found = calibrate(stops, loaded, mark, out, overwrite=force, progress=progress, **given)
    print(f"Wrote {out}\nWrote {picture_path(out)}", file=sys.stderr)
    if as_json:
        document = {name: getattr(found, name) for name in ("name", "seed", "is_good", "warnings")}
        values = {name: asdict(each) for name, each in found.values.items()}
        print(json.dumps(document | {"flicks": len(found.stops), "values": values}, indent=2))
    else:
        print(found.description(), table_text(found.table()), found.verdict(), sep="\n\n")
