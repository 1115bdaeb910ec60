"""A tuning or a sweep, as text for the terminal, as JSON and as a page."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dicesim.batch.result import engine_note
from dicesim.batch.runs.report import heat_map_pictures
from dicesim.core.errors import printable
from dicesim.core.stats import Change, Share, form_of
from dicesim.design.goals import goals_of
from dicesim.design.robustness_report import (
    narrow_goals_line,
    robustness_blocks,
    robustness_document,
    robustness_sections,
)
from dicesim.design.tuning.search import AT_THE_LIMIT, GOALS_MET, TIME_IS_UP
from dicesim.design.tuning.study import Candidate
from dicesim.design.tuning.sweeps import Sweep, Value
from dicesim.design.tuning.tuner import Tuning
from dicesim.reports import board_plans
from dicesim.reports.charts import (
    FAINT,
    INK,
    SERIES,
    error_bars,
    new_panels,
    percent,
    shade_goal,
    shortened,
    styled,
)
from dicesim.reports.pages import Page, Picture, Section, Stack
from dicesim.reports.text_tables import TextTable, table_text

_MOST_PANELS = 12
_SIDES = ("Before", "After")
# With fewer candidates than this for each term of the fit, it would only draw the noise.
_LEAST_PER_TERM = 2


def tuning_blocks(tuning: Tuning) -> list[str]:
    tables = [_params_table(tuning), *_goals_tables(tuning), _match_table(tuning)]
    blocks = [_search_line(tuning), *(table_text(table) for table in tables if table.rows)]
    if tuning.robustness:
        blocks += robustness_blocks(tuning.robustness)
    return [*blocks, f"Figures in brackets are 95% intervals.\n{verdict_line(tuning)}"]


def tuning_document(tuning: Tuning) -> dict[str, object]:
    names = ("seed", "engine", "params", "reached", "verdicts", "stopped", "warnings")
    document = {name: getattr(tuning, name) for name in (*names, "changes", "match", "game_changes")}
    if tuning.robustness:
        document["robustness"] = robustness_document(tuning.robustness)
    return document | {"candidates": len(tuning.candidates)}


def _search_line(tuning: Tuning) -> str:
    fates = Counter[str](candidate.fate for candidate in tuning.candidates)
    counts = "{judged} judged in full, {dropped} dropped early, {impossible} impossible".format_map(fates)
    seed = f"Seed {tuning.seed}{engine_note(tuning.engine)}."
    return f"Candidates: {counts}. The search stopped as {tuning.stopped}. {seed}"


def _params_table(tuning: Tuning) -> TextTable:
    given = tuning.original_game.ranges
    rows = [(name, f"{given[name].value:g}", f"{value:g}") for name, value in tuning.params.items()]
    return TextTable(("Param", "Before", "After"), rows)


def _goals_tables(tuning: Tuning) -> list[TextTable]:
    """One that does not apply is left out."""
    goals = {goal.measure: goal for goal in tuning.goals}
    header = ("Before", "After", "Goal", "In all conditions" if tuning.robustness else "Result")

    def row(change: Change) -> tuple[str, ...]:
        goal = goals[change.measure].text(change.form) if change.measure in goals else ""
        return *_before_and_after(change), goal, tuning.verdicts.get(change.measure, "")

    titled = {"In fresh games": tuning.game_changes, "On fresh throws": tuning.changes}
    return [TextTable((title, *header), list(map(row, each))) for title, each in titled.items() if each]


def _match_table(tuning: Tuning) -> TextTable:
    return TextTable(("Expert against novice", "Before", "After"), list(map(_before_and_after, tuning.match)))


def _before_and_after(change: Change) -> tuple[str, str, str]:
    return change.measure, change.first.formatted(change.form), change.second.formatted(change.form)


def verdict_line(tuning: Tuning) -> str:
    throughout, somewhere = (" in every condition", " in some conditions") if tuning.robustness else ("", "")
    if tuning.reached:
        return f"Every goal was reached{throughout}."
    missed = [measure for measure, verdict in tuning.verdicts.items() if verdict == "NOT reached"]
    if not missed:
        near = ", ".join(measure for measure, verdict in tuning.verdicts.items() if verdict != "reached")
        fix = _searching_on(tuning) or f"Try more {_sample_flag(tuning)}."
        return f"Not confirmed: {near}. Each is within sampling error of its goal's edge. {fix}"
    return f"NOT reached{somewhere}: {', '.join(missed)}. {_advice(tuning)}"


def _advice(tuning: Tuning) -> str:
    """Only a search that ran out of things to try says anything about the ranges."""
    if advice := (tuning.robustness and narrow_goals_line(tuning.robustness)) or _searching_on(tuning):
        return advice
    if tuning.stopped == GOALS_MET:
        return f"The search's own throws met every goal. Search again with more {_sample_flag(tuning)}."
    return "Widen the ranges, or ease the goals."


def _searching_on(tuning: Tuning) -> str | None:
    """Advice for a search that its budget ended."""
    more = {TIME_IS_UP: "--minutes", AT_THE_LIMIT: "--candidates"}.get(tuning.stopped)
    fix = f"Search on with --resume --force and more {more}."
    return more and f"The search stopped as {tuning.stopped}. {fix}"


def _sample_flag(tuning: Tuning) -> str:
    return "--search-games" if tuning.game_changes else "--throws"


def tuning_page(tuning: Tuning) -> Page:
    changed = [_params_table(tuning), _match_table(tuning)]
    sections = [
        Section("Goals", _goals_tables(tuning)),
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
        pictures = heat_map_pictures(dict(zip(_SIDES, thrown, strict=True)))
        sections.append(Section("Where dice stopped", pictures))
    sections.append(_effects_section(tuning))
    lines = [verdict_line(tuning), _search_line(tuning)]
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
    forms, rows = {each.measure: each.form for each in (*tuning.changes, *tuning.game_changes)}, []
    for name in sorted(weight, key=lambda name: -weight[name]):
        effects = (f"{each[name]:{forms[goal.measure]}}" for goal, each in moved.items())
        rows.append((name, f"{weight[name] / total:.0%}", *effects))
    table = TextTable(("Param", "Weight", *(goal.measure for goal in moved)), rows)
    note = (
        "How far each param moved each measure, over the values tried. It is a rough fit to the candidates."
    )
    return Section(title, [Stack([table, tried])], note)


def param_effects(candidates: Sequence[Candidate], measure: str) -> dict[str, float]:
    """How far each param moved a measure over the values tried. Empty if there are too few to tell.

    The measure is fitted as a sum of one parabola for each param, weighted by the count of throws or games.
    """
    tried = [each for each in candidates if each.samples]
    names = list(tried[0].values)
    if len(tried) < _LEAST_PER_TERM * (2 * len(names) + 1):
        return {}
    values = np.array([[each.values[name] for name in names] for each in tried])
    scaled = (values - values.mean(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-12)
    terms = np.column_stack([scaled, scaled**2, np.ones(len(tried))])
    weights = np.sqrt([each.samples for each in tried])
    found = np.array([each.measured[measure] for each in tried])
    fit = np.linalg.lstsq(terms * weights[:, None], found * weights)[0]
    slope, bend = fit[:-1].reshape(2, -1)
    return dict(zip(names, np.ptp(slope * scaled + bend * scaled**2, axis=0).tolist(), strict=True))


def _panels(count: int, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    columns = min(3, count)
    figure = Figure(figsize=(0.6 + 2.7 * columns, 0.3 + 2.2 * math.ceil(count / columns)))
    return figure, new_panels(figure, count, columns, sharey)


@styled()
def _candidates(tuning: Tuning) -> Figure:
    names, tried = list(tuning.params)[:_MOST_PANELS], [each for each in tuning.candidates if each.samples]
    figure, panels = _panels(len(names), sharey=True)
    winner = next(each for each in tried if each.values == tuning.params)
    costs = np.array([each.cost for each in tried])
    colors = [SERIES[0] if each.fate == "judged" else FAINT for each in tried]
    for name, axes in zip(names, panels, strict=True):
        axes.scatter([each.values[name] for each in tried], costs, 12, colors)
        axes.scatter([winner.values[name]], [winner.cost or 0], 130, SERIES[1], marker="*")
        axes.set(xlabel=shortened(name))
    figure.supylabel("Distance from the goals", fontsize=10)
    return figure


def sweep_text(sweep: Sweep) -> str:
    return "\n".join([table_text(_sweep_table(sweep)), *_impossible_lines(sweep)])


def sweep_document(sweep: Sweep) -> dict[str, object]:
    return {name: getattr(sweep, name) for name in ("param", "seed", "engine", "warnings")} | {
        "values": [{"value": value, "measures": measures} for value, measures in sweep.measured.items()],
        "impossible": [{"value": value, "reason": reason} for value, reason in sweep.impossible.items()],
    }


def _sweep_table(sweep: Sweep) -> TextTable:
    names, rows = _measure_names(sweep), []
    for value, found in sweep.measured.items():
        cells = (found[name].with_margin(form_of(found[name])) if name in found else "" for name in names)
        rows.append((_value_text(value), *cells))
    return TextTable((sweep.param, *names), rows)


def _value_text(value: Value) -> str:
    return printable(value) if isinstance(value, str) else f"{value:g}"


def _measure_names(sweep: Sweep) -> list[str]:
    return list(dict.fromkeys(name for found in sweep.measured.values() for name in found))


def _impossible_lines(sweep: Sweep) -> list[str]:
    return [f"Not tried at {_value_text(value)}: {reason}" for value, reason in sweep.impossible.items()]


def sweep_page(sweep: Sweep) -> Page:
    picture = Picture.of(sweep_chart(sweep), "A green band is a goal, and a dotted line is the file's value.")
    sections = [Section("Measures", [picture]), Section("Figures", [_sweep_table(sweep)])]
    lines = [f"Seed {sweep.seed}, with --engine {sweep.engine}.", *_impossible_lines(sweep)]
    return Page(f"{sweep.game.name}: {sweep.param}", lines, [], sections, sweep.warnings)


def _plot_measure(axes: Axes, sweep: Sweep, name: str) -> None:
    """Numbers are joined by a line. Words have no order, so they stand apart."""
    values = list(sweep.measured)
    estimates = {value: found[name] for value, found in sweep.measured.items() if name in found}
    bars = error_bars(list(estimates.values()))
    if any(isinstance(each, Share) for each in estimates.values()):
        axes.yaxis.set_major_formatter(percent)
    if any(isinstance(value, str) for value in values):
        axes.errorbar(list(map(values.index, estimates)), *bars, fmt="o", ms=3, color=SERIES[0])
        labels = [shortened(_value_text(value)) for value in values]
        axes.set_xticks(range(len(values)), labels, rotation=20)
        axes.set_xlim(-0.5, len(values) - 0.5)
    else:
        axes.errorbar(list(estimates), *bars, fmt="o-", ms=3, color=SERIES[0])
        axes.locator_params("x", integer=all(float(value).is_integer() for value in estimates))


@styled()
def sweep_chart(sweep: Sweep) -> Figure:
    goals = {goal.measure: goal for goal in goals_of(sweep.game)}
    names = sorted(_measure_names(sweep), key=lambda name: name not in goals)[:_MOST_PANELS]
    figure, panels = _panels(len(names))
    for name, axes in zip(names, panels, strict=True):
        _plot_measure(axes, sweep, name)
        if sweep.param in sweep.game.ranges:
            axes.axvline(sweep.game.ranges[sweep.param].value, color=INK, ls=":", lw=1)
        axes.set(title=shortened(name), xlabel=shortened(sweep.param))
        if name in goals:
            shade_goal(axes, "y", *goals[name].bounds)
    return figure
