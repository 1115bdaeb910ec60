"""`dicesim throw`, `score` and `match`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.hints import SlowBatchHint, uses_pybullet
from dicesim.cli.progress import ProgressDisplay
from dicesim.core.errors import DicesimError, InputError

if TYPE_CHECKING:
    from dicesim.games.dice_attack.match import Match
    from dicesim.games.diceland.match import DicelandMatch
    from dicesim.runs.run import Run


def throw(
    board: options.BoardOption,
    count: Annotated[int | None, typer.Option("-n", metavar="N", help="How many dice to throw.")] = None,
    until: Annotated[
        float | None,
        typer.Option(metavar="MARGIN", help="Throw until mean points are known to this; -n is then a limit."),
    ] = None,
    launches: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Throw the launches in this table instead.")
    ] = None,
    hand: options.HandOption = None,
    style: options.StyleOption = None,
    aim: options.AimOption = None,
    speed: options.Speed = None,
    push: options.Push = None,
    start: options.Start = None,
    scatter: options.Scatter = None,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: options.AccuracyOption = "normal",
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    resume: options.Resume = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Throw many dice, each alone, and print their statistics.

    The hand finds whichever of style, aim, speed, push and start you leave out.

    Example: dicesim throw --board 1 -n 1000 --seed 1 --out run.csv
    """
    from dicesim.board import load_board
    from dicesim.runs import throws

    given = options.hand_arguments(hand, style, aim, speed, push, start, scatter)
    loaded = load_board(board, options.parse_params(params))
    if (launches is None) == (count is None and until is None):
        raise InputError("say what to throw: either -n or --until, or else --from with a table.")
    if launches and given:
        raise InputError(f"--from throws its launches exactly. Leave out --{next(iter(given))}.")
    with running(workers, scheduler, out, resume, force, uses_pybullet(engine)) as how:
        if launches:
            run = throws.throw_from(loaded, launches, accuracy=accuracy, engine=engine, **how)
        else:
            how |= {"seed": options.seed_for(seed, resume, how["progress"]), "keep_rows": False}
            run = throws.throw(loaded, count, until=until, accuracy=accuracy, engine=engine, **given, **how)
    print_summary(run, out, as_json)


def score(
    rests: Annotated[
        Path, typer.Argument(metavar="RESTS", help="A table with x_mm, y_mm, z_mm, qw, qx, qy, qz.")
    ],
    board: options.BoardOption,
    params: options.Params = None,
    out: options.Out = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Score resting dice on a board, without physics.

    Example: dicesim score run.csv --board 1 --set ring=70
    """
    from dicesim.board import load_board
    from dicesim.runs import throws

    run = throws.score(load_board(board, options.parse_params(params)), rests)
    if out:
        run.save(out, overwrite=force)
    print_summary(run, out, as_json)


def match(
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many games to play.")],
    players: Annotated[str, options.PLAYERS] = options.DEFAULT_PLAYERS,
    boards: Annotated[str, options.BOARDS] = options.DEFAULT_BOARDS,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: options.AccuracyOption = "normal",
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    resume: options.Resume = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Play many games of Dice Attack! between bots, and print their statistics.

    Example: dicesim match -n 100 --players expert,novice --out games.parquet
    """
    from dicesim.games.dice_attack import match

    loaded = options.load_boards(boards, params)
    with running(workers, scheduler, out, resume, force, uses_pybullet(engine)) as how:
        how |= {"seed": options.seed_for(seed, resume, how["progress"]), "keep_rows": False}
        played = match.match(count, players, loaded, accuracy=accuracy, engine=engine, **how)
    print_summary(played, out, as_json)


@contextmanager
def running(
    workers: int | None, scheduler: str | None, out: Path | None, resume: bool, force: bool, is_pybullet: bool
) -> Iterator[dict[str, Any]]:
    """The library's arguments for where a batch runs. If it is broken off, says how to go on."""
    from dicesim.batch.checkpoints import checkpoint_folder

    progress = ProgressDisplay()
    progress.on_count = SlowBatchHint() if is_pybullet else None
    try:
        with progress:
            places = {"workers": workers, "scheduler": scheduler, "out": out}
            yield places | {"resume": resume, "overwrite": force, "progress": progress}
    except (KeyboardInterrupt, DicesimError):
        if out and progress.has_started and checkpoint_folder(out).is_dir():
            advice = "To go on, give the same command with --resume."
            print(
                f"Stopped. What was finished is kept in {checkpoint_folder(out)}. {advice}", file=sys.stderr
            )
        raise


def print_summary(study: "Run | Match | DicelandMatch", out: Path | None, as_json: bool) -> None:
    from dicesim.cli.summaries import summary_json, summary_text

    if out:
        print(f"Wrote {out}", file=sys.stderr)
    print(summary_json(study) if as_json else summary_text(study))
