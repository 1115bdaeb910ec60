"""One page about anything that dicesim measures."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from dicesim.batch.result import BatchResult, kept_rows
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.host.match import Match
from dicesim.host.match_report import match_page
from dicesim.reports.pages import Page, check_page_output, write_page
from dicesim.results.comparison_report import comparison_page
from dicesim.results.loading import as_result
from dicesim.runs.report import run_page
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
