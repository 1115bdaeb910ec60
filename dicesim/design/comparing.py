"""`report` and `compare`, for results of any kind: opening them, and setting two side by side."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dicesim.batch.result import BatchResult, Keep, is_match, kept_rows, table_kind
from dicesim.batch.runs.report import heat_map_pictures, run_page
from dicesim.batch.runs.run import Run
from dicesim.core.arguments import checked
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.core.stats import THROWS_A_GAME, Change, changes, warn_of
from dicesim.host.matches.match import Match, load_match
from dicesim.host.matches.report import match_page
from dicesim.reports import charts
from dicesim.reports.pages import Headline, Page, Picture, Section, check_page_output, write_page
from dicesim.reports.text_tables import changes_table, pairing_line

if TYPE_CHECKING:
    from dicesim.design.robustness import Robustness
    from dicesim.design.tuning.sweeps import Sweep
    from dicesim.design.tuning.tuner import Tuning


@checked
def report(
    study: "Run | Match | Tuning | Sweep | Robustness | PathLike",
    out: PathLike,
    *,
    against: Run | Match | PathLike | None = None,
    overwrite: bool = False,
    group_zones: bool = False,
) -> None:
    """Write one HTML page about a run, match, tuning, sweep or robustness; or how `against` differs.

    With `group_zones`, the zones of a run or a match that have the same multiplier and bonus share a row.
    """
    check_page_output(Path(out), overwrite)
    if group_zones and (against is not None or not isinstance(study, Run | Match | str | os.PathLike)):
        raise InputError(
            "zones are grouped only in the report of one run or match. Leave out `group_zones=`."
        )
    if isinstance(study, Run | Match | str | os.PathLike):
        study = as_result(study)
        kept_rows(study.columns)
        if against is not None:
            kept_rows((against := as_result(against)).columns)
            page = _comparison_page(study, against)
        elif isinstance(study, Match):
            page = match_page(study, group_zones)
        else:
            page = run_page(study, group_zones)
    elif against is not None:
        raise InputError("only runs and matches can be compared. Leave out `against`.")
    else:
        page = _design_page(study)
    write_page(Path(out), page, overwrite)


def _design_page(study: object) -> Page:
    """Only these wait for Optuna to load."""
    from dicesim.design.robustness import Robustness
    from dicesim.design.robustness_report import robustness_page
    from dicesim.design.tuning.report import sweep_page, tuning_page
    from dicesim.design.tuning.sweeps import Sweep
    from dicesim.design.tuning.tuner import Tuning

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


def _comparison_page(first: BatchResult, second: BatchResult) -> Page:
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


# --- Runs and matches, opened and compared.


def as_result(given: Run | Match | PathLike, keep: Keep = "charts") -> Run | Match:
    if isinstance(given, Run | Match):
        return given
    if os.fspath(given).lower().endswith(".json"):
        fix = "Give its .csv or .parquet file, or replay a saved game with `watch`."
        raise InputError(f"{given}: is not a run or a match. {fix}")
    return load_match(given) if is_match(table_kind(given)) else Run.load(given, keep)


_OTHER_PHYSICS = (
    "dicesim {} made the first and {} the second, so a change may be that of their physics."
    " Make both again with one version."
)
_TIMED_DIFFERENTLY = (
    "the two matches allow different times for a throw, so their minutes are left out."
    " `dicesim report --seconds-per-throw S` times both alike."
)


@dataclass(frozen=True)
class Comparison:
    paired: bool  # the two used the same random numbers, row by row, which narrows the intervals
    changes: list[Change]
    warnings: list[str]  # about the intervals


@checked
def compare(first: Run | Match | PathLike, second: Run | Match | PathLike) -> Comparison:
    """How the second differs from the first, by every measure that both have."""
    comparison = compared(as_result(first), as_result(second))
    warn_of(comparison.warnings)
    return comparison


def compared(first: BatchResult, second: BatchResult) -> Comparison:
    """Its warnings are left for the caller to give."""
    if type(first) is not type(second):
        raise InputError("these two cannot be compared. Give two runs, or two matches of one game.")
    if not first.shares_random_numbers(second):
        first, second = first.sorted_by_number(), second.sorted_by_number()
    paired, limits = first.shares_random_numbers(second), (first.measure_limits(), second.measure_limits())
    groups = first.related_samples(), second.related_samples()
    found = changes(first.measures(second), second.measures(first), paired, limits, groups)
    doubts = list(dict.fromkeys(_warnings(first) + _warnings(second)))
    if (releases := (first.settings.dicesim, second.settings.dicesim))[0] != releases[1]:
        doubts.append(_OTHER_PHYSICS.format(*releases))
    if first.seconds_per_throw != second.seconds_per_throw:
        doubts.append(_TIMED_DIFFERENTLY)
    elif first.seconds_per_throw:
        found += [
            _in_minutes(each, first.seconds_per_throw) for each in found if each.measure == THROWS_A_GAME
        ]
    return Comparison(paired, found, doubts)


def _in_minutes(throws: Change, seconds_per_throw: float) -> Change:
    minutes = (
        each.times(seconds_per_throw / 60) for each in (throws.first, throws.second, throws.difference)
    )
    return Change(f"minutes, at {seconds_per_throw:g} s a throw", *minutes)


def _warnings(result: BatchResult) -> list[str]:
    """A match needs none, as it is compared game by game, and not by points."""
    return result.counts.warnings(result.board) if isinstance(result, Run) else []
