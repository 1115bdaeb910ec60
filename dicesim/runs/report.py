"""The report of a run or a match, and of two side by side."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Status
from dicesim.core.units import MM
from dicesim.games.dice_attack.match import Match
from dicesim.games.diceland.match import DicelandMatch
from dicesim.reports import board_plans, charts, text_tables
from dicesim.reports.pages import Headline, Page, Picture, Section, Stack
from dicesim.results.comparison import Result, compare
from dicesim.runs.run import Run
from dicesim.runs.summary import RunSummary
from dicesim.tables import columns
from dicesim.tables.columns import Table

_INTENTS = {"speed_m_s": "Speed, m/s", "aim_x_mm": "Aim across, mm", "aim_y_mm": "Aim along, mm"}
_STOPPED = "Where dice stopped"
_SIDES = ("First", "Second")


def landings(thrown: Mapping[str, tuple[Board, Table]]) -> list[Picture]:
    """A heat map under each title."""
    runs = []
    for board, table in thrown.values():
        rests = columns.rests_in(table)
        runs.append(
            board_plans.Landings(board, rests.position[rests.status != Status.OFF_TABLE, :2] / MM, len(rests))
        )
    return [
        Picture.of(figure, f"{title}. {shown:.1%} of {run.throws:,} throws ended within the picture.")
        for title, run, (figure, shown) in zip(thrown, runs, board_plans.heat_maps(runs), strict=True)
    ]


def run_page(run: Run) -> Page:
    summary, table = run.summary(), run.columns
    headlines = [
        Headline.of("Mean points", summary.mean_points, ".2f"),
        Headline.of("Missed", summary.missed, ".1%"),
        Headline.of("Fouls", summary.fouls, ".1%"),
        Headline.of("Cocked", summary.cocked, ".1%"),
    ]
    points = charts.histogram({"": table["points"]}, "Points", "throws")
    sections = [
        Section("Zones", [*landings({_STOPPED: (run.board, table)}), _zones(summary)]),
        Section("Points", [Picture.of(points, "Points for one throw."), text_tables.endings_table(summary)]),
    ]
    if by_intent := list(_points_by_intent(run)):
        sections.append(Section("Points by aim and strength", by_intent))
    faces = charts.share_bars(
        list(map(str, summary.faces)), {"": list(summary.faces.values())}, "dice on the table"
    )
    exhibits: list[Picture | text_tables.TextTable] = [
        Picture.of(faces, "The face on top."),
        text_tables.faces_table(summary),
    ]
    sections.append(Section("Faces", exhibits, f"{text_tables.fairness_line(summary)}."))
    return Page(run.board.name, run.description(), headlines, sections)


def _zones(summary: RunSummary) -> Stack:
    names, shares = zip(*text_tables.zone_shares(summary), strict=True)
    bars = Picture.of(charts.share_bars(names, {"": shares}, "throws"), "The zone that each die sat on.")
    return Stack([bars, text_tables.zones_table(summary)])


def _points_by_intent(run: Run) -> Iterator[Picture]:
    table = run.columns
    meant = {label: table[name] for name, label in _INTENTS.items() if name in table}
    if not meant and all(name in table for name in columns.VELOCITY):  # given launches were meant as they are
        x, y, z = columns.stacked(table, columns.VELOCITY).T
        meant = {"Speed, m/s": np.sqrt(x**2 + y**2 + z**2), "Heading, degrees": np.degrees(np.arctan2(x, y))}
    varied = {name: each for name, each in meant.items() if np.isfinite(each).all() and np.ptp(each) > 1e-6}
    for name, values in varied.items():
        yield Picture.of(
            charts.points_against(name, values, table["points"]),
            f"Mean points by {name.partition(',')[0].lower()}.",
        )
    for up, across in itertools.combinations(varied.items(), 2):
        figure = charts.points_over(across, up, table["points"])
        yield Picture.of(figure, "Mean points by both. A blank cell has too few throws.")


def match_page(match: Match) -> Page:
    summary, seats = match.summary(), match.settings.seats
    headlines = [
        Headline.of("Rounds a game", summary.rounds, ".2f"),
        Headline.of("Comebacks", summary.comebacks, ".1%"),
        Headline.of("Knock-offs a game", summary.knock_offs, ".2f"),
        Headline.of("Ties", summary.ties, ".1%"),
    ]
    names, shares = zip(*text_tables.seat_wins(summary, seats), strict=True)
    wins = Picture.of(charts.share_bars(names, {"": shares}, "games"), "Who won.")
    rounds = charts.histogram({"": match.counts.samples("rounds")}, "Rounds", "games")
    sections = [
        Section("Wins", [wins, Stack(text_tables.wins_tables(summary, seats))]),
        Section(
            "Throwing first or last",
            [text_tables.places_table(summary)],
            "From first rounds alone, since later the leader throws first.",
        ),
        Section(
            "The course of a game",
            [
                Picture.of(rounds, "How long games lasted."),
                Stack([text_tables.games_table(summary), text_tables.boards_table(summary)]),
            ],
        ),
    ]
    for number, use in enumerate(summary.boards, start=1):
        if use.throws:
            note = "Every throw, rerolls too, as it first came to rest."
            title = f"Board {number}: {use.name}"
            sections.append(
                Section(title, [*landings({_STOPPED: _on_board(match, number)}), _zones(use.throws)], note)
            )
    return Page("Dice Attack!", match.description(), headlines, sections)


def campaign_page(match: DicelandMatch) -> Page:
    (wins, endings), shares = text_tables.campaign_grids(match), dict(text_tables.campaign_wins(match))
    bars = charts.share_bars(list(shares), {"": list(shares.values())}, "games")
    lengths = charts.histogram({"": match.columns["attacks"]}, "Attacks", "games")
    sections = [
        Section("Wins", [Picture.of(bars, "Who won. The players changed seats each game."), wins]),
        Section("The course of a game", [Picture.of(lengths, "How long games lasted."), endings]),
    ]
    headlines = [Headline.of(f"Won by {name}", share, ".1%") for name, share in shares.items()]
    return Page("Diceland", match.description(), headlines, sections)


def _on_board(match: Match, number: int) -> tuple[Board, Table]:
    return match.boards[number - 1], columns.rows_of(match.columns, match.columns["board"] == number)


def comparison_page(first: Result, second: Result) -> Page:
    comparison, pair = compare(first, second), dict(zip(_SIDES, (first, second), strict=True))
    lead = comparison.changes[0]
    headlines = [
        Headline.of(f"First: {lead.measure}", lead.first, lead.form),
        Headline.of(f"Second: {lead.measure}", lead.second, lead.form),
        Headline.of("Second less first", lead.difference, f"+{lead.form}"),
    ]
    table = text_tables.changes_table(comparison.changes, _SIDES)
    sections = [Section("Differences", [table], text_tables.pairing_line(comparison.paired))]
    if runs := {side: run for side, run in pair.items() if isinstance(run, Run)}:
        maps = landings({side: (run.board, run.columns) for side, run in runs.items()})
        zones = [each for each in comparison.changes if each.measure.startswith(("on ", "missed"))]
        shares = {"First": [each.first for each in zones], "Second": [each.second for each in zones]}
        bars = charts.share_bars([each.measure for each in zones], shares, "throws")
        points = charts.histogram(
            {side: run.columns["points"] for side, run in runs.items()}, "Points", "throws"
        )
        sections += [
            Section("Where dice stopped", maps),
            Section(
                "Zones and points", [Picture.of(bars, "Zones."), Picture.of(points, "Points for one throw.")]
            ),
        ]
    elif matches := {side: match for side, match in pair.items() if isinstance(match, Match)}:
        for number in sorted({n for match in matches.values() for n in match.columns["board"].tolist()}):
            played = {side: match for side, match in matches.items() if number in match.columns["board"]}
            sections.append(
                Section(
                    f"Board {number}", landings({side: _on_board(m, number) for side, m in played.items()})
                )
            )
    lines = [f"{side}: {'. '.join(study.description())}" for side, study in pair.items()]
    return Page("A comparison", lines, headlines, sections)
