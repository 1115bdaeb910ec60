"""`dicesim tune`."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.output import ProgressDisplay
from dicesim.cli.robustness import robustness_blocks, robustness_json
from dicesim.core import defaults
from dicesim.core.errors import InputError, quoted
from dicesim.core.files import is_file
from dicesim.core.parsing import parse_params

if TYPE_CHECKING:
    from dicesim.host.game_file import GameFile
    from dicesim.tuning.tuner import Tuning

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
        int, typer.Option(metavar="N", help="To judge one candidate by a game's goals.")
    ] = defaults.TUNING_SEARCH_GAMES,
    games: Annotated[
        int, typer.Option(metavar="N", help="Of an expert against a novice, if no goal is for games.")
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
        shared |= {"workers": workers, "scheduler": scheduler, "search_games": search_games}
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
    from dicesim.reports.pages import check_page_output, write_page
    from dicesim.tuning import report, tuner
    from dicesim.tuning.budget import TooLittleTimeError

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
        print(f"Wrote {page}", file=sys.stderr)
    finally:
        _print_tuning(tuning, as_json)


def _print_tuning(tuning: "Tuning", as_json: bool) -> None:
    from dicesim.reports.text_tables import table_text
    from dicesim.tuning import report

    if as_json:
        names = ("seed", "engine", "params", "reached", "verdicts", "stopped", "warnings")
        document = {name: getattr(tuning, name) for name in names}
        document |= {
            name: list(map(asdict, getattr(tuning, name))) for name in ("changes", "match", "game_changes")
        }
        if tuning.robustness:
            document["robustness"] = robustness_json(tuning.robustness)
        print(json.dumps(document | {"candidates": len(tuning.candidates)}, indent=2))
    else:
        shown = [
            report.params_table(tuning),
            *report.goals_tables(tuning),
            report.match_table(tuning),
        ]
        blocks = [report.search_line(tuning), *(table_text(table) for table in shown if table.rows)]
        if tuning.robustness:
            blocks += robustness_blocks(tuning.robustness)
        print(*blocks, f"Figures in brackets are 95% intervals.\n{report.verdict_line(tuning)}", sep="\n\n")


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _sweep(
    board: "GameFile", param: str, out: Path | None, force: bool, as_json: bool, arguments: dict[str, Any]
) -> None:
    from dicesim.reports import charts, pages
    from dicesim.reports.text_tables import table_text
    from dicesim.tuning import report, sweeps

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
    print(f"Wrote {out}", file=sys.stderr)
    if as_json:
        rows = [
            {"value": value, "measures": {name: asdict(each) for name, each in measures.items()}}
            for value, measures in found.measured.items()
        ]
        skipped = [{"value": value, "reason": reason} for value, reason in found.impossible.items()]
        document = {"param": param, "seed": found.seed, "engine": found.engine, "warnings": found.warnings}
        print(json.dumps(document | {"values": rows, "impossible": skipped}, indent=2))
    else:
        print(table_text(report.sweep_table(found)), *report.impossible_lines(found), sep="\n")
