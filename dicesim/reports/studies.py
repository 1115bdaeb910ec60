"""The report of a run or a match, and of two side by side."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Status
from dicesim.core.units import MM
from dicesim.exchange import columns
from dicesim.exchange.columns import Table
from dicesim.reports import charts, plans
from dicesim.reports.pages import Headline, Page, Picture, Section, Stack
from dicesim.studies import grids
from dicesim.studies.comparison import compare
from dicesim.studies.matches import Match
from dicesim.studies.runs import Run
from dicesim.studies.summary import Summary

_INTENTS = {"speed_m_s": "Speed, m/s", "aim_x_mm": "Aim across, mm", "aim_y_mm": "Aim along, mm"}
_SIDES = ("First", "Second")


def landings(
    board: Board, table: Table, title: str = "Where dice stopped", bounds: Floats | None = None
) -> Picture:
    rests = columns.rests_in(table)
    stopped = rests.position[rests.status != Status.OFF_TABLE, :2] / MM
    figure, shown = plans.heat_map(board, stopped, len(rests), bounds)
    return Picture.of(figure, f"{title}. {shown:.1%} of {len(rests):,} throws ended within the picture.")


def shared_bounds(boards: Sequence[Board]) -> Floats:
    """One frame for heat maps that stand side by side."""
    each = np.array([plans.bounds_of(board, plans.MARGIN) for board in boards])
    return np.concatenate([each[:, :2].min(axis=0), each[:, 2:].max(axis=0)])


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
        Section("Zones", [landings(run.board, table), _zones(summary)]),
        Section("Points", [Picture.of(points, "Points for one throw."), grids.endings_grid(summary)]),
    ]
    if by_intent := list(_points_by_intent(run)):
        sections.append(Section("Points by aim and strength", by_intent))
    faces = charts.share_bars(
        list(map(str, summary.faces)), {"": list(summary.faces.values())}, "dice on the table"
    )
    exhibits: list[Picture | grids.Grid] = [Picture.of(faces, "The face on top."), grids.faces_grid(summary)]
    sections.append(Section("Faces", exhibits, f"{grids.fairness_line(summary)}."))
    return Page(run.board.name, run.description(), headlines, sections)


def _zones(summary: Summary) -> Stack:
    names, shares = zip(*grids.zone_shares(summary), strict=True)
    bars = Picture.of(charts.share_bars(names, {"": shares}, "throws"), "The zone that each die sat on.")
    return Stack([bars, grids.zones_grid(summary)])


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
    names, shares = zip(*grids.seat_wins(summary, seats), strict=True)
    wins = Picture.of(charts.share_bars(names, {"": shares}, "games"), "Who won.")
    rounds = charts.histogram({"": match.tally.samples("rounds")}, "Rounds", "games")
    sections = [
        Section("Wins", [wins, Stack(grids.wins_grids(summary, seats))]),
        Section(
            "Throwing first or last",
            [grids.places_grid(summary)],
            "From first rounds alone, since later the leader throws first.",
        ),
        Section(
            "The course of a game",
            [
                Picture.of(rounds, "How long games lasted."),
                Stack([grids.games_grid(summary), grids.boards_grid(summary)]),
            ],
        ),
    ]
    for number, use in enumerate(summary.boards, start=1):
        if use.throws:
            note = "Every throw, rerolls too, as it first came to rest."
            title = f"Board {number}: {use.name}"
            sections.append(Section(title, [_landings_on(match, number), _zones(use.throws)], note))
    return Page("Dice Attack!", match.description(), headlines, sections)


def _landings_on(match: Match, number: int, title: str = "Where dice stopped") -> Picture:
    table = columns.rows_of(match.columns, match.columns["board"] == number)
    return landings(match.boards[number - 1], table, title)


def comparison_page(first: Run | Match, second: Run | Match) -> Page:
    comparison, pair = compare(first, second), dict(zip(_SIDES, (first, second), strict=True))
    lead = comparison.changes[0]
    headlines = [
        Headline.of(f"First: {lead.measure}", lead.first, lead.form),
        Headline.of(f"Second: {lead.measure}", lead.second, lead.form),
        Headline.of("Second less first", lead.difference, f"+{lead.form}"),
    ]
    grid = grids.changes_grid(comparison.changes, _SIDES)
    sections = [Section("Differences", [grid], grids.pairing_line(comparison.paired))]
    if runs := {side: run for side, run in pair.items() if isinstance(run, Run)}:
        bounds = shared_bounds([run.board for run in runs.values()])
        maps = [landings(run.board, run.columns, side, bounds) for side, run in runs.items()]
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
                Section(f"Board {number}", [_landings_on(m, number, side) for side, m in played.items()])
            )
    lines = [f"{side}: {'. '.join(study.description())}" for side, study in pair.items()]
    return Page("A comparison", lines, headlines, sections)
