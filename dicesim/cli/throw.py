"""`dicesim throw` and `dicesim score`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.output import GroupZones, batch_progress, print_summary
from dicesim.core import defaults
from dicesim.core.errors import InputError, warn
from dicesim.core.units import parse_params


def throw(
    board: options.BoardOption,
    n: Annotated[int | None, typer.Option("-n", metavar="N", help="How many throws to make.")] = None,
    until: Annotated[
        float | None,
        typer.Option(metavar="MARGIN", help="Throw until mean points are known to this; -n is then a limit."),
    ] = None,
    launches: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Throw the launches in this table instead.")
    ] = None,
    count: options.Count = None,
    die: options.DieOption = None,
    launch: options.LaunchOption = None,
    hand: options.HandOption = None,
    style: options.StyleOption = None,
    aim: options.AimOption = None,
    speed: options.Speed = None,
    push: options.Push = None,
    start: options.Start = None,
    face_up: options.FaceUp = None,
    scatter: options.Scatter = None,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: options.AccuracyOption = defaults.ACCURACY,
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    resume: options.Resume = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
    group_zones: GroupZones = False,
) -> None:
    """Throw many dice, alone or in handfuls, and print their statistics.

    The hand finds whichever of style, aim, speed, push and start you leave out.

    Example: dicesim throw --board 1 -n 1000 --seed 1 --out run.csv
    """
    from dicesim.batch.runs import throws
    from dicesim.model import load_board

    given = options.hand_arguments(hand, style, aim, speed, push, start, scatter, count, face_up)
    loaded = load_board(board, parse_params(params))
    if (launches is None) == (n is None and until is None):
        raise InputError("say what to throw: either -n or --until, or else --from with a table.")
    if launches and given:
        raise InputError(
            f"--from throws its launches exactly. Leave out --{next(iter(given)).replace('_', '-')}."
        )
    if launches and seed is not None:
        unused = "--seed is not used, as --from throws its launches exactly."
        warn(unused)
    with batch_progress(out) as progress:
        how = options.BatchFlags(workers, scheduler, out, resume, force)._asdict()
        how |= {"progress": progress, "die": die, "launch": launch}
        if launches:
            run = throws.throw_from(loaded, launches, accuracy=accuracy, engine=engine, **how)
        else:
            how |= {"seed": options.seed_for(seed, resume, progress), "keep_rows": False}
            run = throws.throw(loaded, n, until=until, accuracy=accuracy, engine=engine, **given, **how)
    print_summary(run, out, as_json, group_zones)


def score(
    rests: Annotated[
        Path,
        typer.Argument(metavar="RESTS", help="A run, a table with x_mm, y_mm and face, or a list of rolls."),
    ],
    board: options.BoardOption,
    die: options.DieOption = None,
    params: options.Params = None,
    out: options.Out = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
    group_zones: GroupZones = False,
) -> None:
    """Score resting dice on a board, or test whether real rolls are fair.

    A run is thrown again, from the same launches, if the board's solids or materials have changed.

    Example: dicesim score run.csv --board 1 --set ring=70
    """
    from dicesim.batch.runs import rescoring
    from dicesim.batch.runs.real_stops import close_calls, close_calls_text
    from dicesim.batch.runs.run import Run
    from dicesim.batch.tables.ruler_tables import TOO_CLOSE
    from dicesim.model import load_board

    loaded, more = load_board(board, parse_params(params)), ("", dict[str, Any]())
    run = rescoring.score(loaded, rests, die=die, out=out, overwrite=force, keep_rows=False)
    if isinstance(run, Run) and TOO_CLOSE in run.columns:
        more = close_calls_text(run.columns), {TOO_CLOSE: close_calls(run.columns)}
    print_summary(run, out, as_json, group_zones, more)
