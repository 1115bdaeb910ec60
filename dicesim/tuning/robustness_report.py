"""The page about how robust a board or a game is."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dicesim.reports.charts import error_bars
from dicesim.reports.figures import INK, SERIES, percent, shade_goal, shortened, styled
from dicesim.reports.pages import Page, Picture, Section
from dicesim.tuning import robustness_tables
from dicesim.tuning.conditions import AS_GIVEN
from dicesim.tuning.goals import Goal, is_share
from dicesim.tuning.robustness import Robustness

_MOST_PANELS, _COLUMNS = 12, 4
_NOTE = (
    'Each changes one assumption, but for the last two. "All slick" has the least friction, the most '
    'restitution, the smaller errors and the thinner card, and "all rough" has the opposites.'
)
_CAPTION = "The dotted line is the file's own value."
_OF_GOALS = " A green band is a goal, and an orange diamond is clearly outside it."


def robustness_page(found: Robustness) -> Page:
    lines = [
        *robustness_tables.verdict_lines(found),
        robustness_tables.sample_line(found),
        robustness_tables.seed_line(found),
    ]
    return Page(f"How robust {found.game.name} is", lines, [], robustness_sections(found), found.warnings)


def robustness_sections(found: Robustness) -> list[Section]:
    tables = [robustness_tables.goals_table(found), robustness_tables.ranges_table(found)]
    chart = Picture.of(conditions_chart(found), _CAPTION + _OF_GOALS * bool(found.goals), is_wide=True)
    note = "A star marks a figure that is clearly outside its goal." * bool(found.goals)
    return [
        Section("Over all conditions", [table for table in tables if table.rows]),
        Section("In each condition", [chart], _NOTE),
        Section("The figures in each condition", [robustness_tables.conditions_table(found)], note),
    ]


@styled()
def conditions_chart(found: Robustness) -> Figure:
    """A panel for each measure, with a row for each condition."""
    names, goals = robustness_tables.shown_measures(found)[:_MOST_PANELS], found.goals
    rows = math.ceil(len(names) / _COLUMNS)
    columns = math.ceil(len(names) / rows)
    figure = Figure(figsize=(2.6 + 2 * columns, rows * (0.7 + 0.19 * len(found.by_condition))))
    panels = figure.subplots(rows, columns, squeeze=False, sharey=True).ravel().tolist()
    for spare in panels[len(names) :]:
        spare.remove()
    for name, axes in zip(names, panels, strict=False):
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
    if is_share(name):
        axes.xaxis.set_major_formatter(percent)
