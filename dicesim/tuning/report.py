"""The report of a tuning, and of a sweep."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dicesim.reports import board_plans
from dicesim.reports.charts import error_bars
from dicesim.reports.figures import FAINT, INK, SERIES, percent, shade_goal, shortened, styled
from dicesim.reports.pages import Page, Picture, Section, Stack
from dicesim.reports.text_tables import TextTable
from dicesim.runs.report import heat_map_pictures
from dicesim.tuning import text_tables
from dicesim.tuning.goals import form_of, goals_of, is_share
from dicesim.tuning.param_effects import param_effects
from dicesim.tuning.robustness_report import robustness_sections
from dicesim.tuning.sweeps import Sweep
from dicesim.tuning.tuner import Tuning

_MOST_PANELS = 12
_SIDES = ("Before", "After")


def tuning_page(tuning: Tuning) -> Page:
    changed = [text_tables.params_table(tuning), text_tables.match_table(tuning)]
    sections = [
        Section("Goals", text_tables.goals_tables(tuning)),
        Section("What changed", [table for table in changed if table.rows]),
    ]
    if tuning.robustness:
        sections += robustness_sections(tuning.robustness)
    for boards in dict.fromkeys(zip(tuning.original_game.boards, tuning.game.boards, strict=True)):
        title = "The two boards" if tuning.game.is_board else boards[1].name
        plans = [
            Picture.of(board_plans.plan(board), f"{side}.")
            for side, board in zip(_SIDES, boards, strict=True)
        ]
        sections.append(Section(title, plans))
    if tuning.throws:
        thrown = zip((tuning.original_game.boards[0], tuning.board), tuning.throws, strict=True)
        sections.append(
            Section("Where dice stopped", heat_map_pictures(dict(zip(_SIDES, thrown, strict=True))))
        )
    sections.append(_effects_section(tuning))
    lines = [text_tables.verdict_line(tuning), text_tables.search_line(tuning)]
    return Page(f"Tuning {tuning.game.name}", lines, [], sections, tuning.warnings)


def _effects_section(tuning: Tuning) -> Section:
    title = "Which params mattered"
    tried = Picture.of(_candidates(tuning), "Each candidate that could be built. The star is the winner.")
    moved = {goal: param_effects(tuning.candidates, goal.measure) for goal in tuning.goals}
    if not all(moved.values()):
        return Section(title, [tried], "Too few candidates were tried to weigh the params. Try --sweep.")
    weight = {
        name: math.hypot(*(each[name] / goal.tolerance(goal.low) for goal, each in moved.items()))
        for name in tuning.params
    }
    total = sum(weight.values()) or 1
    rows = [
        (
            name,
            f"{weight[name] / total:.0%}",
            *(f"{each[name]:{form_of(g.measure)}}" for g, each in moved.items()),
        )
        for name in sorted(weight, key=lambda name: -weight[name])
    ]
    table = TextTable(("Param", "Weight", *(goal.measure for goal in moved)), rows)
    note = (
        "How far each param moved each measure, over the values tried. It is a rough fit to the candidates."
    )
    return Section(title, [Stack([table, tried])], note)


def _panels(count: int, columns: int, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(0.6 + 2.7 * columns, 0.3 + 2.2 * rows))
    every = figure.subplots(rows, columns, squeeze=False, sharey=sharey).ravel().tolist()
    for spare in every[count:]:
        spare.remove()
    return figure, every[:count]


@styled()
def _candidates(tuning: Tuning) -> Figure:
    names, tried = list(tuning.params)[:_MOST_PANELS], [each for each in tuning.candidates if each.samples]
    figure, panels = _panels(len(names), 3, sharey=True)
    winner = next(each for each in tried if each.values == tuning.params)
    colors = [SERIES[0] if each.fate == "judged" else FAINT for each in tried]
    for name, axes in zip(names, panels, strict=True):
        axes.scatter(
            [each.values[name] for each in tried], np.array([each.cost for each in tried]), 12, colors
        )
        axes.scatter([winner.values[name]], [winner.cost or 0], 130, SERIES[1], marker="*")
        axes.set(xlabel=shortened(name))
    figure.supylabel("Distance from the goals", fontsize=10)
    return figure


def sweep_page(sweep: Sweep) -> Page:
    picture = Picture.of(sweep_chart(sweep), "A green band is a goal, and a dotted line is the file's value.")
    sections = [Section("Measures", [picture]), Section("Figures", [text_tables.sweep_table(sweep)])]
    lines = [f"Seed {sweep.seed}, with --engine {sweep.engine}.", *text_tables.impossible_lines(sweep)]
    return Page(f"{sweep.game.name}: {sweep.param}", lines, [], sections, sweep.warnings)


def _plot_measure(axes: Axes, sweep: Sweep, name: str) -> None:
    """Numbers are joined by a line. Words have no order, so they stand apart."""
    values = list(sweep.measured)
    estimates = {value: found[name] for value, found in sweep.measured.items() if name in found}
    bars = error_bars(list(estimates.values()))
    if any(isinstance(value, str) for value in values):
        axes.errorbar(list(map(values.index, estimates)), *bars, fmt="o", ms=3, color=SERIES[0])
        labels = [shortened(text_tables.value_text(value)) for value in values]
        axes.set_xticks(range(len(values)), labels, rotation=20)
        axes.set_xlim(-0.5, len(values) - 0.5)
    else:
        axes.errorbar(list(estimates), *bars, fmt="o-", ms=3, color=SERIES[0])
        axes.locator_params("x", integer=all(float(value).is_integer() for value in estimates))


@styled()
def sweep_chart(sweep: Sweep) -> Figure:
    goals = {goal.measure: goal for goal in goals_of(sweep.game)}
    names = sorted(text_tables.measure_names(sweep), key=lambda name: name not in goals)[:_MOST_PANELS]
    figure, panels = _panels(len(names), 3)
    for name, axes in zip(names, panels, strict=True):
        _plot_measure(axes, sweep, name)
        if sweep.param in sweep.game.ranges:
            axes.axvline(sweep.game.ranges[sweep.param].value, color=INK, ls=":", lw=1)
        axes.set(title=shortened(name), xlabel=shortened(sweep.param))
        if name in goals:
            shade_goal(axes, "y", *goals[name].bounds)
        if is_share(name):
            axes.yaxis.set_major_formatter(percent)
    return figure
