"""The statistics of runs and matches, for people and for programs."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from rich.cells import cell_len

from dicesim.games.dice_attack.match import Match
from dicesim.games.diceland.match import DicelandMatch
from dicesim.reports import text_tables
from dicesim.reports.text_tables import TextTable
from dicesim.runs.run import Run


def summary_json(study: Run | Match | DicelandMatch) -> str:
    if isinstance(study, Run):
        head = {
            "board": study.board.name,
            **study.settings.model_dump(include={"seed", "accuracy", "engine", "thrower"}),
        }
    else:
        head = study.settings.model_dump(
            include={"seed", "accuracy", "engine", "tiles", "terrain", "dice", "nodes"}
        )
        head["players"] = [seat.model_dump() for seat in study.settings.seats]
    return json.dumps(head | asdict(study.summary()), indent=2)


def summary_text(study: Run | Match | DicelandMatch) -> str:
    if isinstance(study, DicelandMatch):
        blocks = [
            *map(table_text, text_tables.campaign_grids(study)),
            f"Attacks in a game: {study.summary().attacks.formatted('.1f')}",
        ]
    else:
        blocks = _run_blocks(study) if isinstance(study, Run) else _match_blocks(study)
    return "\n\n".join(["\n".join(study.description()), *blocks])


def table_text(table: TextTable) -> str:
    """Names are printed as they are: nothing in them is taken for markup."""
    rows: list[Sequence[str]] = [table.header, *table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        padded = (
            " " * (width - cell_len(cell)) + cell for cell, width in zip(cells, widths[1:], strict=True)
        )
        lines.append("   ".join([name + " " * (widths[0] - cell_len(name)), *padded]).rstrip())
    return "\n".join(lines)


def _run_blocks(run: Run) -> list[str]:
    summary = run.summary()
    points = summary.mean_points
    interval = "" if points.low is None else f"  (95% interval {points.low:.2f} to {points.high:.2f})"
    return [
        f"Mean points: {points.value:.2f}{interval}",
        table_text(text_tables.zones_table(summary)),
        f"{table_text(text_tables.faces_table(summary))}\n{text_tables.fairness_line(summary)}",
        table_text(text_tables.endings_table(summary)),
    ]


def _match_blocks(match: Match) -> list[str]:
    summary = match.summary()
    shown = [
        *text_tables.wins_tables(summary, match.settings.seats),
        text_tables.places_table(summary),
        text_tables.games_table(summary),
        text_tables.boards_table(summary),
        *(
            text_tables.shares_table(f"Zone of board {number}", text_tables.zone_shares(use.throws))
            for number, use in enumerate(summary.boards, start=1)
            if use.throws
        ),
    ]
    return [*map(table_text, shown), "Figures in brackets are 95% intervals."]
