"""One page about anything that dicesim measures, or about how two results differ."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from dicesim.batch.result import BatchResult, kept_rows
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.host.match import Match
from dicesim.host.match_report import match_page
from dicesim.reports import charts
from dicesim.reports.pages import Headline, Page, Picture, Section, check_page_output, write_page
from dicesim.reports.text_tables import changes_table, pairing_line
from dicesim.results.comparison import as_result, compared
from dicesim.runs.report import heat_map_pictures, run_page
from dicesim.runs.run import Run

if TYPE_CHECKING:
    from dicesim.tuning.robustness import Robustness
    from dicesim.tuning.sweeps import Sweep
    from dicesim.tuning.tuner import Tuning


def report(
    study: "BatchResult | Tuning | Sweep | Robustness | PathLike",
    out: PathLike,
    *,
    against: BatchResult | PathLike | None = None,
    overwrite: bool = False,
    group_zones: bool = False,
) -> None:
    """Write one HTML page about a run, match, tuning, sweep or robustness; or how `against` differs.

    With `group_zones`, the zones of a run or a match that have the same multiplier and bonus share a row.
    """
    check_page_output(Path(out), overwrite)
    if group_zones and (against is not None or not isinstance(study, BatchResult | str | os.PathLike)):
        raise InputError(
            "zones are grouped only in the report of one run or match. Leave out `group_zones=`."
        )
    if isinstance(study, BatchResult | str | os.PathLike):
        study = as_result(study)
        kept_rows(study.columns)
        if against is not None:
            kept_rows((against := as_result(against)).columns)
            page = comparison_page(study, against)
        elif isinstance(study, Match):
            page = match_page(study, group_zones)
        else:
            assert isinstance(study, Run)
            page = run_page(study, group_zones)
    elif against is not None:
        raise InputError("only runs and matches can be compared. Leave out `against`.")
    else:
        page = _design_page(study)
    write_page(Path(out), page, overwrite)


def _design_page(study: object) -> Page:
    """Only these wait for Optuna to load."""
    from dicesim.tuning.report import sweep_page, tuning_page
    from dicesim.tuning.robustness import Robustness
    from dicesim.tuning.robustness_report import robustness_page
    from dicesim.tuning.sweeps import Sweep
    from dicesim.tuning.tuner import Tuning

    match study:
        case Tuning():
            return tuning_page(study)
        case Sweep():
            return sweep_page(study)
        case Robustness():
            return robustness_page(study)
    fix = "Give a run, match, tuning, sweep or robustness."
    raise InputError(f"this {type(study).__name__} has no report. {fix}")


_SIDES = ("First", "Second")


def comparison_page(first: BatchResult, second: BatchResult) -> Page:
    comparison, pair = compared(first, second), dict(zip(_SIDES, (first, second), strict=True))
    lead = comparison.changes[0]
    headlines = [
        Headline.of(f"First: {lead.measure}", lead.first, lead.form),
        Headline.of(f"Second: {lead.measure}", lead.second, lead.form),
        Headline.of("Second less first", lead.difference, f"+{lead.form}"),
    ]
    differences = changes_table(comparison.changes, _SIDES)
    sections = [Section("Differences", [differences], pairing_line(comparison.paired))]
    landings = {side: result.landings() for side, result in pair.items()}
    for title in sorted({title for each in landings.values() for title in each}):
        thrown = {side: each[title] for side, each in landings.items() if title in each}
        sections.append(Section(title, heat_map_pictures(thrown)))
    if isinstance(first, Run):
        zones = [each for each in comparison.changes if each.measure.startswith(("on ", "missed"))]
        shares = {"First": [each.first for each in zones], "Second": [each.second for each in zones]}
        bars = charts.share_bars([each.measure for each in zones], shares, "dice")
        points = {side: run.columns["points"] for side, run in pair.items()}
        histogram = Picture.of(charts.histogram(points, "Points", "dice"), "Points for one die.")
        sections.append(Section("Zones and points", [Picture.of(bars, "Zones."), histogram]))
    lines = [f"{side}: {'. '.join(result.description())}" for side, result in pair.items()]
    return Page("A comparison", lines, headlines, sections, comparison.warnings)
