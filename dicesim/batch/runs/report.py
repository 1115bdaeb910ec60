"""The report of a run, and the parts of it that other reports use too."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from dicesim.batch.runs.run import Run
from dicesim.batch.runs.summary import (
    FaceSummary,
    RunSummary,
    endings_tables,
    face_shares,
    faces_table,
    fairness_line,
    has_status,
    kinds_of,
    may_foul,
    mixing_lines,
    stuck_table,
    touched_table,
    zone_shares,
    zones_table,
)
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table
from dicesim.core.arrays import Status
from dicesim.model import Board
from dicesim.model.dice import Die
from dicesim.reports import board_plans, charts
from dicesim.reports.pages import Headline, Page, Picture, Section, Stack
from dicesim.reports.text_tables import TextTable

_INTENTS = {"speed_m_s": "Speed, m/s", "aim_x_mm": "Aim in x, mm", "aim_y_mm": "Aim in y, mm"}


def heat_map_pictures(thrown: Mapping[str, tuple[Board, Table]]) -> list[Picture]:
    """A heat map under each title."""
    runs = []
    for board, table in thrown.values():
        on_table = ~has_status(table, Status.OFF_TABLE)
        stopped = np.column_stack([table["x_mm"][on_table], table["y_mm"][on_table]])
        runs.append(board_plans.Landings(board, stopped, len(on_table)))
    return [
        Picture.of(figure, f"{title}. {shown:.1%} of {run.throws:,} dice ended within the picture.")
        for title, run, (figure, shown) in zip(thrown, runs, board_plans.heat_maps(runs), strict=True)
    ]


def run_page(run: Run, group_zones: bool = False) -> Page:
    summary, table = run.counts.summary(run.board), run.columns
    headlines = [
        Headline.of("Mean points", summary.mean_points, ".2f"),
        Headline.of("Missed", summary.missed, ".1%"),
        *[Headline.of("Fouls", summary.fouls, ".1%")] * may_foul(summary),
        Headline.of("Cocked", summary.cocked, ".1%"),
    ]
    of_a_tower = {
        "Stuck": summary.stuck,
        "Escaped": summary.escaped,
        "Face memory": summary.mixing and summary.mixing.memory,
    }
    headlines += [Headline.of(name, found, ".1%") for name, found in of_a_tower.items() if found]
    points = charts.histogram({"": table["points"]}, "Points", "dice")
    sections = [
        Section("Zones", [*heat_map_pictures(run.landings()), zone_exhibits(summary, group_zones)]),
        Section("Points", [Picture.of(points, "Points for one die."), *endings_tables(summary)]),
    ]
    if by_intent := list(_points_by_intent(run)):
        sections.append(Section("Points by aim and strength", by_intent))
    if stuck := stuck_table(summary):
        sections.append(Section("Where dice stuck", [stuck], "Each place is the mean of their centres."))
    if touched := touched_table(summary):
        note = "The share of dice that met each thing, and that met it before anything else."
        sections.append(Section("What the dice touched", [touched], note))
    dice = {f" of {die.name}": die for die in run.board.dice} | {"": run.board.die}
    sections += [_faces_section(faces, of, dice[of]) for of, faces in kinds_of(summary).items()]
    if lines := mixing_lines(summary):
        sections.append(Section("Mixing", [], " ".join([lines[0], f"{lines[1]}.", f"{lines[2]}.", lines[3]])))
    return Page(run.board.name, run.description(), headlines, sections, summary.warnings)


def _faces_section(summary: FaceSummary, of: str, die: Die) -> Section:
    names, shares = zip(*face_shares(summary), strict=True)
    bars = charts.share_bars(names, {"": shares}, "dice on the table")
    exhibits: list[Picture | TextTable] = [
        Picture.of(bars, "The face that is down." if die.reads_down else "The face on top."),
        faces_table(summary),
    ]
    return Section(f"Faces{of}", exhibits, f"{fairness_line(summary)}.")


def zone_exhibits(summary: RunSummary, group_zones: bool = False) -> Stack:
    names, shares = zip(*zone_shares(summary, group_zones), strict=True)
    bars = Picture.of(charts.share_bars(names, {"": shares}, "dice"), "The zone that each die sat on.")
    return Stack([bars, zones_table(summary, group_zones)])


def _points_by_intent(run: Run) -> Iterator[Picture]:
    table = run.columns
    meant = {label: table[name] for name, label in _INTENTS.items() if name in table}
    if not meant and all(name in table for name in columns.VELOCITY):  # given launches were meant as they are
        x, y, z = (table[name] for name in columns.VELOCITY)
        heading = np.degrees(np.arctan2(*run.board.launch_zone.in_own_axes(np.column_stack([x, y])).T))
        meant = {"Speed, m/s": np.sqrt(x**2 + y**2 + z**2), "Heading, degrees": heading}
    varied = {name: each for name, each in meant.items() if np.isfinite(each).all() and np.ptp(each) > 1e-6}
    limits, groups = run.counts.points_limits(run.board), run.related_samples()
    for name, values in varied.items():
        yield Picture.of(
            charts.points_against(name, values, table["points"], limits, groups),
            f"Mean points by {name.partition(',')[0].lower()}.",
        )
    for up, across in itertools.combinations(varied.items(), 2):
        figure = charts.points_over(across, up, table["points"])
        yield Picture.of(figure, "Mean points by both. A blank cell has too few throws.")
