"""`dicesim robustness`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.output import ProgressDisplay
from dicesim.core import defaults
from dicesim.core.errors import InputError
from dicesim.core.parsing import parse_params

if TYPE_CHECKING:
    from dicesim.tuning.robustness import Robustness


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
    from dicesim.host.game_file import load_game_file
    from dicesim.reports.pages import check_page_output, write_page
    from dicesim.tuning import robustness_report
    from dicesim.tuning.robustness import robustness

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
            write_page(out, robustness_report.robustness_page(found), force)
            print(f"Wrote {out}", file=sys.stderr)
    finally:
        if as_json:
            print(json.dumps(robustness_json(found), indent=2))
        else:
            last = [robustness_report.seed_line(found), *robustness_report.verdict_lines(found)]
            print(*robustness_blocks(found), "\n".join(last), sep="\n\n")


def robustness_blocks(found: "Robustness") -> list[str]:
    from dicesim.reports.text_tables import table_text
    from dicesim.tuning import robustness_report

    tables = (robustness_report.ranges_table(found), robustness_report.goals_table(found))
    return [robustness_report.sample_line(found), *(table_text(table) for table in tables if table.rows)]


def robustness_json(found: "Robustness") -> dict[str, Any]:
    conditions = [
        {
            "condition": str(condition),
            "assumption": condition.assumption or None,
            "measures": {name: asdict(each) for name, each in measures.items()},
        }
        for condition, measures in found.by_condition.items()
    ]
    return {
        "name": found.game.name,
        **found.size._asdict(),
        **{name: getattr(found, name) for name in ("seed", "engine", "verdicts", "warnings")},
        "holds": found.holds if found.goals else None,
        "goals": {goal.measure: goal.bounds for goal in found.goals},
        "ranges": {name: asdict(each) for name, each in found.ranges.items()},
        "conditions": conditions,
        "impossible": found.impossible,
    }
