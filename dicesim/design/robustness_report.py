"""How robust a board or a game is, as text for the terminal, as JSON and as a page."""

import math
import shlex

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dicesim.core.stats import Estimate, Share, form_of
from dicesim.design.goals import Goal, is_of_a_zone
from dicesim.design.robustness import AS_GIVEN, Robustness
from dicesim.reports.charts import INK, SERIES, error_bars, new_panels, percent, shade_goal, shortened, styled
from dicesim.reports.pages import Page, Picture, Section
from dicesim.reports.text_tables import TextTable, table_text

_MOST_ZONES = 8
_MOST_NAMED = 3
_HOLDS = {"reached": "yes", "within sampling error": "too close to tell", "NOT reached": "NO"}
_MOST_PANELS, _COLUMNS = 12, 4
_NOTE = (
    'Each changes one assumption, but for the last two. "All slick" has the least friction, the most '
    'restitution, the smaller errors and the thinner card, and "all rough" has the opposites.'
)
_CAPTION = "The dotted line is the file's own value."
_OF_GOALS = " A green band is a goal, and an orange diamond is clearly outside it."


def robustness_blocks(found: Robustness) -> list[str]:
    tables = _ranges_table(found), _goals_table(found)
    return [_sample_line(found), *(table_text(table) for table in tables if table.rows)]


def robustness_document(found: Robustness) -> dict[str, object]:
    conditions = [
        {"condition": str(condition), "assumption": condition.assumption or None, "measures": measures}
        for condition, measures in found.by_condition.items()
    ]
    return {
        "name": found.game.name,
        **found.size._asdict(),
        **{name: getattr(found, name) for name in ("seed", "engine", "verdicts", "warnings")},
        "holds": found.holds if found.goals else None,
        "goals": {goal.measure: goal.bounds for goal in found.goals},
        "ranges": found.ranges,
        "conditions": conditions,
        "impossible": found.impossible,
    }


def _shown_measures(found: Robustness) -> list[str]:
    """Those with goals come first. Of other zones, only the commonest are shown."""
    given, goals = found.by_condition[AS_GIVEN], [goal.measure for goal in found.goals]
    zones = sorted(filter(is_of_a_zone, given), key=lambda name: -given[name].value)
    return list(dict.fromkeys([*goals, *(name for name in given if name not in zones[_MOST_ZONES:])]))


def _sample_line(found: Robustness) -> str:
    counts = f"{found.size.games:,} games" if found.size.games else f"{found.size.throws:,} throws"
    return f"{found.game.name} in {len(found.by_condition)} conditions, with {counts} in each."


def seed_line(found: Robustness) -> str:
    return f"Seed {found.seed}, with --engine {found.engine}."


def _ranges_table(found: Robustness) -> TextTable:
    ranges, rows = found.ranges, []
    for name in _shown_measures(found):
        each, form = ranges[name], form_of(ranges[name].as_given)
        ends = f"{each.least.value:{form}}", f"{each.greatest.value:{form}}"
        rows.append((name, each.as_given.with_margin(form), *ends, each.moved_most_by or "nothing clearly"))
    return TextTable(("Measure", "As in the file", "Least", "Greatest", "Moved most by"), rows)


def _goals_table(found: Robustness) -> TextTable:
    def row(goal: Goal) -> tuple[str, ...]:
        estimates = {condition: each[goal.measure] for condition, each in found.by_condition.items()}
        worst = goal.worst(estimates.values())
        met = sum(goal.bounds[0] <= each.value <= goal.bounds[1] for each in estimates.values())
        return (
            goal.measure,
            goal.text(form_of(worst)),
            _HOLDS[found.verdicts[goal.measure]],
            f"{met} of {len(estimates) + len(found.impossible)}",
            f"{worst.value:{form_of(worst)}}",
            next(str(condition) for condition, each in estimates.items() if each is worst),
        )

    return TextTable(("Goal", "Wanted", "Holds", "Met in", "Worst", "Where"), list(map(row, found.goals)))


def _conditions_table(found: Robustness) -> TextTable:
    """A star marks a goal that is clearly missed."""
    names, goals = _shown_measures(found), {goal.measure: goal for goal in found.goals}

    def cell(name: str, estimate: Estimate) -> str:
        is_missed = name in goals and goals[name].verdict(estimate) == "NOT reached"
        return f"{estimate.value:{form_of(estimate)}}" + "*" * is_missed

    rows = [(at, *(cell(name, each[name]) for name in names)) for at, each in found.measured.items()]
    return TextTable(("Condition", *names), rows)


def verdict_lines(found: Robustness) -> list[str]:
    lines = [f"It cannot be played with {condition}: {why}" for condition, why in found.impossible.items()]
    if not found.goals:
        return [*lines, "It has no [goals] to check."]
    if found.holds:
        return ["Every goal holds in every condition."]
    if failed := [name for name, verdict in found.verdicts.items() if verdict == "NOT reached"]:
        named = ", ".join(failed[:_MOST_NAMED]) + (" and more" if len(failed) > _MOST_NAMED else "")
        advice = narrow_goals_line(found) or _tuning_advice(found)
        return [*lines, f"Not every goal holds throughout: {named}.", advice]
    flag = "--games" if found.size.games else "--throws"
    return [f"No goal clearly fails, but some are too close to tell. Try more {flag}."]


def _tuning_advice(found: Robustness) -> str:
    files = [str(found.game.path or "FILE"), *["--rules", found.game.code.file] * bool(found.game.code.file)]
    command = f"dicesim tune {shlex.join(files)} --robust --out robust.toml"
    if any(found.verdicts_of(goal)[AS_GIVEN] == "NOT reached" for goal in found.goals):
        fix = f"Widen its params' ranges if need be, and run `{command}`."
        return f"It misses a goal even as in the file. {fix}"
    return f"To search for values that hold, run `{command}`."


def narrow_goals_line(found: Robustness) -> str | None:
    """Advice on the measures that the conditions spread more widely than their goals allow."""
    failed = (goal for goal in found.goals if found.verdicts[goal.measure] == "NOT reached")
    narrow = ", ".join(goal.measure for goal in failed if found.swing(goal) > 1)
    return f"The conditions move {narrow} by more than the goal's width. Widen the goal." if narrow else None


def robustness_page(found: Robustness) -> Page:
    lines = [*verdict_lines(found), _sample_line(found), seed_line(found)]
    return Page(f"How robust {found.game.name} is", lines, [], robustness_sections(found), found.warnings)


def robustness_sections(found: Robustness) -> list[Section]:
    tables = [_goals_table(found), _ranges_table(found)]
    chart = Picture.of(_conditions_chart(found), _CAPTION + _OF_GOALS * bool(found.goals), is_wide=True)
    note = "A star marks a figure that is clearly outside its goal." * bool(found.goals)
    return [
        Section("Over all conditions", [table for table in tables if table.rows]),
        Section("In each condition", [chart], _NOTE),
        Section("The figures in each condition", [_conditions_table(found)], note),
    ]


@styled()
def _conditions_chart(found: Robustness) -> Figure:
    """A panel for each measure, with a row for each condition."""
    names, goals = _shown_measures(found)[:_MOST_PANELS], found.goals
    rows = math.ceil(len(names) / _COLUMNS)
    columns = math.ceil(len(names) / rows)
    figure = Figure(figsize=(2.6 + 2 * columns, rows * (0.7 + 0.19 * len(found.by_condition))))
    panels = new_panels(figure, len(names), columns, sharey=True)
    for name, axes in zip(names, panels, strict=True):
        _plot_measure(axes, found, name, next((goal for goal in goals if goal.measure == name), None))
    panels[0].set_yticks(range(len(found.measured)), [shortened(each, 36) for each in found.measured])
    panels[0].set_ylim(len(found.measured) - 0.5, -0.5)
    return figure


def _plot_measure(axes: Axes, found: Robustness, name: str, goal: Goal | None) -> None:
    assumptions = list(dict.fromkeys(condition.assumption for condition in found.by_condition))
    for row, (condition, measures) in enumerate(found.by_condition.items()):
        misses = goal is not None and goal.verdict(measures[name]) == "NOT reached"
        value, errors = error_bars([measures[name]])
        axes.errorbar(value, [row], xerr=errors, fmt="D" if misses else "o", ms=4, color=SERIES[misses])
        if assumptions.index(condition.assumption) % 2:
            axes.axhspan(row - 0.5, row + 0.5, color="black", alpha=0.045, lw=0)
    axes.axvline(found.by_condition[AS_GIVEN][name].value, color=INK, ls=":", lw=1)
    if goal:
        shade_goal(axes, "x", *goal.bounds)
    axes.set_title(shortened(name))
    axes.locator_params("x", nbins=4)
    axes.tick_params(labelsize=9, left=False)
    if isinstance(found.by_condition[AS_GIVEN][name], Share):
        axes.xaxis.set_major_formatter(percent)
