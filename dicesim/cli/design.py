"""`dicesim tune`, `dicesim robustness` and `dicesim calibrate`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.output import ProgressDisplay, print_result, print_written
from dicesim.core import defaults
from dicesim.core.errors import InputError, quoted
from dicesim.core.files import is_file
from dicesim.core.units import MM, parse_params

if TYPE_CHECKING:
    from dicesim.host.game_file import GameFile

# For starting Python, stopping the workers and drawing the report.
_BESIDE_TUNING_SECONDS = 10


def tune(
    board: options.BoardOrGame = None,
    game: options.GameOption = None,
    rules: options.RulesOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The tuned .toml file; for --sweep, a .html, .png, .svg or .pdf plot."
        ),
    ] = None,
    sweep: Annotated[
        str | None,
        typer.Option(
            metavar="NAME[=V,V,...]",
            help="Only plot the measures against this param, or key such as rules.dice.",
        ),
    ] = None,
    robust: Annotated[
        bool, typer.Option("--robust", help="Meet the goals in every condition that `robustness` tries.")
    ] = False,
    hand: options.GoalHand = None,
    minutes: Annotated[
        float, typer.Option(metavar="M", help="End within this long, with the check and the report.")
    ] = defaults.TUNING_SECONDS / 60,
    candidates: Annotated[
        int, typer.Option(metavar="N", help="Stop searching after this many.")
    ] = defaults.TUNING_CANDIDATES,
    throws: Annotated[
        int, typer.Option(metavar="N", help="By each hand, to judge one board.")
    ] = defaults.TUNING_THROWS,
    search_games: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="To judge one candidate, if it is a game.",
            show_default=f"{defaults.TUNING_SEARCH_GAMES}, or fewer if time is short",
        ),
    ] = None,
    games: Annotated[
        int, typer.Option(metavar="N", help="Of an expert against a novice, if it is only a board.")
    ] = defaults.TUNING_GAMES,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: options.AccuracyOption = defaults.ACCURACY,
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    resume: options.Resume = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Search the [params] of a board or a game for values that meet its [goals].

    Beside the tuned file go a report, as .html, and the study to resume from, as .sqlite.

    Example: dicesim tune mine.toml --out tuned.toml --minutes 5
    """
    began = time.monotonic()
    from dicesim.host.game_file import load_game_file

    if board and game:
        raise InputError("one file is tuned at a time. Give either a board or --game.")
    if not (board or game or sweep):
        raise InputError("say what to tune: a board, or a game with --game.")
    if sweep and robust:
        raise InputError("--robust is for a search, and does not go with --sweep. Leave one out.")
    loaded = load_game_file(board or game, parse_params(params), rules=rules)
    with ProgressDisplay() as progress:
        shared: dict[str, Any] = {"throws": throws, "accuracy": accuracy, "engine": engine, "hand": hand}
        shared |= {"workers": workers, "scheduler": scheduler}
        shared |= {} if search_games is None else {"search_games": search_games}
        shared |= {"seed": options.seed_for(seed, resume, progress), "progress": progress}
        if sweep:
            _sweep(loaded, sweep, out, force, as_json, shared)
        elif out:
            shared |= {"candidates": candidates, "games": games, "resume": resume, "robust": robust}
            _tune(loaded, out, force, as_json, began + minutes * 60, shared)
        else:
            raise InputError("say where the tuned file goes, with --out; or give --sweep and a param's name.")


def _tune(
    board: "GameFile", out: Path, force: bool, as_json: bool, end: float, arguments: dict[str, Any]
) -> None:
    from dicesim.design.tuning import report, tuner
    from dicesim.design.tuning.budget import TooLittleTimeError
    from dicesim.reports.pages import check_page_output, write_page

    page = out.with_name(f"{out.stem}.html")
    if out.suffix.lower() == ".toml" and not is_file(out):  # or else the board's own error comes first
        check_page_output(page, force)
    if (seconds := end - time.monotonic() - _BESIDE_TUNING_SECONDS) <= 0:
        raise TooLittleTimeError(_BESIDE_TUNING_SECONDS)
    try:
        tuning = tuner.tune(board, out, seconds=seconds, overwrite=force, **arguments)
    except KeyboardInterrupt:
        print("Stopped. To go on, give the same command with --resume.", file=sys.stderr)
        raise
    how = f". Play it with --game {out} --rules {board.code.file}" * bool(board.code.file)
    print(f"Wrote {out}{how}", file=sys.stderr)
    try:
        write_page(page, report.tuning_page(tuning), force)
        print_written(page)
    finally:
        print_result(as_json, report.tuning_document(tuning), report.tuning_blocks(tuning))


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _sweep(
    board: "GameFile", param: str, out: Path | None, force: bool, as_json: bool, arguments: dict[str, Any]
) -> None:
    from dicesim.design.tuning import report, sweeps
    from dicesim.reports import charts, pages

    param, has_values, typed = (each.strip() for each in param.partition("="))
    words = [each.strip() for each in typed.split(",")]
    if has_values and (not all(words) or "[" in typed):
        raise InputError(f"the values {quoted(typed)} cannot be read. Write, say, --sweep {param}=2,3,4.")
    values = list(map(_number_or_word, words)) if has_values else None
    out = out or Path(f"{param}.html" if param.replace(".", "_").isidentifier() else "sweep.html")
    is_page = out.suffix.lower() in (".html", ".htm")
    (pages.check_page_output if is_page else charts.check_picture_output)(out, force)
    found = sweeps.sweep(board, param, values=values, **arguments)
    if is_page:
        pages.write_page(out, report.sweep_page(found), force)
    else:
        charts.write_picture(out, report.sweep_chart(found), force)
    print_written(out)
    print_result(as_json, report.sweep_document(found), [report.sweep_text(found)])


def robustness(
    board: options.BoardOrGame = None,
    game: options.GameOption = None,
    rules: options.RulesOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .html page, with a chart.")
    ] = None,
    hand: options.GoalHand = None,
    throws: Annotated[
        int, typer.Option(metavar="N", help="At a board, in each condition.")
    ] = defaults.ROBUSTNESS_THROWS,
    games: Annotated[
        int, typer.Option(metavar="N", help="Of a game, in each condition.")
    ] = defaults.ROBUSTNESS_GAMES,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: options.AccuracyOption = defaults.ACCURACY,
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """See how a board or a game fares with other materials, tables, hands and card.

    Example: dicesim robustness mine.toml --out robust.html
    """
    from dicesim.design import robustness_report as report
    from dicesim.design.robustness import robustness
    from dicesim.host.game_file import load_game_file
    from dicesim.reports.pages import check_page_output, write_page

    if (board and game) or not (board or game or rules):
        raise InputError("say what to try: either a board, or a game with --game.")
    loaded = load_game_file(board or game, parse_params(params), rules=rules)
    if out:
        check_page_output(out, force)
    with ProgressDisplay() as progress:
        how: dict[str, Any] = {"accuracy": accuracy, "engine": engine, "workers": workers}
        how |= {"scheduler": scheduler, "seed": options.seed_for(seed, False, progress), "progress": progress}
        found = robustness(loaded, hand=hand, throws=throws, games=games, **how)
    try:
        if out:
            write_page(out, report.robustness_page(found), force)
            print_written(out)
    finally:
        last = "\n".join([report.seed_line(found), *report.verdict_lines(found)])
        print_result(as_json, report.robustness_document(found), [*report.robustness_blocks(found), last])


def calibrate(
    stops: Annotated[
        Path, typer.Argument(metavar="STOPS", help="A table with x_mm and y_mm, or the same in cm or in.")
    ],
    board: options.BoardOption,
    aim: Annotated[
        str, typer.Option(metavar="X,Y", help="The mark, in mm from the middle of the board's front edge.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .toml hand file. A picture goes beside it.")],
    die: options.DieOption = None,
    launch: options.LaunchOption = None,
    style: Annotated[str, typer.Option(metavar="NAME", help="flick, roll, toss or drop.")] = "flick",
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
    """Fit a hand to where your own throws stopped, for use as --hand or as a player.

    Example: dicesim calibrate stops.csv --board 1 --aim 0,125 --out me.toml
    """
    from dicesim.design.calibration.calibrate import calibrate, picture_path
    from dicesim.model import load_board
    from dicesim.reports.text_tables import table_text

    given: dict[str, Any] = {"speed": speed, "push": None if push is None else push * MM, "surface": surface}
    given |= {"die": die, "launch": launch, "style": style}
    given["start"] = None if start is None else options.parse_point(start, "start", "0,-330")
    loaded, mark = load_board(board, parse_params(params)), options.parse_point(aim)
    with ProgressDisplay() as progress:
        given |= {"seed": options.seed_for(seed, False, progress), "workers": workers, "scheduler": scheduler}
        found = calibrate(stops, loaded, mark, out, overwrite=force, progress=progress, **given)
    print_written(out, picture_path(out))
    print_result(as_json, found.document(), [found.description(), table_text(found.table()), found.verdict()])
