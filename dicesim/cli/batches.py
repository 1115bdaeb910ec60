"""`dicesim throw` and `dicesim score`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.progress import ProgressDisplay
from dicesim.core.errors import InputError

if TYPE_CHECKING:
    from dicesim.studies.runs import Run


def throw(
    board: options.BoardOption,
    count: Annotated[int | None, typer.Option("-n", metavar="N", help="How many dice to throw.")] = None,
    launches: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Throw the launches in this table instead.")
    ] = None,
    hand: options.HandOption = None,
    style: options.StyleOption = None,
    aim: options.AimOption = None,
    speed: options.Speed = None,
    push: options.Push = None,
    scatter: options.Scatter = None,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: options.AccuracyOption = "normal",
    workers: options.Workers = None,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Throw many dice, each alone, and print their statistics.

    The hand finds whichever of style, aim, speed and push you leave out.

    Example: dicesim throw --board 1 -n 1000 --seed 1 --out run.csv
    """
    from dicesim.board import load_board
    from dicesim.core.seeds import choose_seed
    from dicesim.studies import batches

    given = options.hand_arguments(hand, style, aim, speed, push, scatter)
    loaded = load_board(board, options.parse_params(params))
    _check_out(out, force)
    with ProgressDisplay() as progress:
        shared: dict[str, Any] = {"accuracy": accuracy, "workers": workers, "progress": progress}
        if count is not None and launches is None:
            chosen = choose_seed(seed)
            progress.on_start = partial(options.announce_seed, seed, chosen)
            run = batches.throw(loaded, count, seed=chosen, **given, **shared)
        elif launches is None or count is not None:
            raise InputError("say what to throw: either -n with a number of dice, or --from with a table.")
        elif given:
            raise InputError(f"--from throws its launches exactly. Leave out --{next(iter(given))}.")
        else:
            run = batches.throw_from(loaded, launches, **shared)
    _finish(run, out, force, as_json)


def score(
    rests: Annotated[
        Path, typer.Argument(metavar="RESTS", help="A table with x_mm, y_mm, z_mm, qw, qx, qy, qz.")
    ],
    board: options.BoardOption,
    params: options.Params = None,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Score resting dice on a board, without physics.

    Example: dicesim score run.csv --board 1 --set ring=70
    """
    from dicesim.board import load_board
    from dicesim.studies import batches

    _check_out(out, force)
    _finish(batches.score(load_board(board, options.parse_params(params)), rests), out, force, as_json)


def _check_out(out: Path | None, force: bool) -> None:
    from dicesim.exchange.tables import check_table_output

    if out:
        check_table_output(out, force)


def _finish(run: "Run", out: Path | None, force: bool, as_json: bool) -> None:
    from dicesim.cli.summaries import summary_json, summary_text

    # The statistics are printed even if the file cannot be written, so that the work is not all lost.
    try:
        if out:
            run.save(out, overwrite=force)
            print(f"Wrote {out}", file=sys.stderr)
    finally:
        print(summary_json(run) if as_json else summary_text(run))
