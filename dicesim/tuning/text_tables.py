"""A tuning or a sweep as tables of text, which the terminal and the reports both show."""

from collections import Counter
from collections.abc import Sequence

from dicesim.batch.comparison import Change
from dicesim.batch.result import engine_note
from dicesim.core.errors import printable
from dicesim.reports.text_tables import TextTable
from dicesim.tuning.goals import form_of
from dicesim.tuning.robustness_tables import narrow_goals_line
from dicesim.tuning.search import AT_THE_LIMIT, GOALS_MET, TIME_IS_UP
from dicesim.tuning.sweeps import Sweep, Value
from dicesim.tuning.tuner import Tuning


def search_line(tuning: Tuning) -> str:
    fates = Counter[str](candidate.fate for candidate in tuning.candidates)
    counts = "{judged} judged in full, {dropped} dropped early, {impossible} impossible".format_map(fates)
    seed = f"Seed {tuning.seed}{engine_note(tuning.engine)}."
    return f"Candidates: {counts}. The search stopped as {tuning.stopped}. {seed}"


def params_table(tuning: Tuning) -> TextTable:
    rows = [
        (name, f"{tuning.original_game.ranges[name].value:g}", f"{value:g}")
        for name, value in tuning.params.items()
    ]
    return TextTable(("Param", "Before", "After"), rows)


def goals_tables(tuning: Tuning) -> list[TextTable]:
    """One that does not apply is left out."""
    tables = [
        _goals_table(tuning, "In fresh games", tuning.game_changes),
        _goals_table(tuning, "On fresh throws", tuning.changes),
    ]
    return [table for table in tables if table.rows]


def _goals_table(tuning: Tuning, title: str, changes: Sequence[Change]) -> TextTable:
    goals = {goal.measure: str(goal) for goal in tuning.goals}
    rows = [
        (
            change.measure,
            change.first.formatted(change.form),
            change.second.formatted(change.form),
            goals.get(change.measure, ""),
            tuning.verdicts.get(change.measure, ""),
        )
        for change in changes
    ]
    result = "In all conditions" if tuning.robustness else "Result"
    return TextTable((title, "Before", "After", "Goal", result), rows)


def match_table(tuning: Tuning) -> TextTable:
    rows = [
        (each.measure, each.first.formatted(each.form), each.second.formatted(each.form))
        for each in tuning.match
    ]
    return TextTable(("Expert against novice", "Before", "After"), rows)


def verdict_line(tuning: Tuning) -> str:
    throughout, somewhere = (" in every condition", " in some conditions") if tuning.robustness else ("", "")
    if tuning.reached:
        return f"Every goal was reached{throughout}."
    missed = [measure for measure, verdict in tuning.verdicts.items() if verdict == "NOT reached"]
    if not missed:
        near = ", ".join(measure for measure, verdict in tuning.verdicts.items() if verdict != "reached")
        fix = _searching_on(tuning) or f"Try more {_sample_flags(tuning)}."
        return f"Not confirmed: {near}. Each is off its goal by less than the sampling error. {fix}"
    return f"NOT reached{somewhere}: {', '.join(missed)}. {_advice(tuning)}"


def _advice(tuning: Tuning) -> str:
    """Only a search that ran out of things to try says anything about the ranges."""
    if advice := (tuning.robustness and narrow_goals_line(tuning.robustness)) or _searching_on(tuning):
        return advice
    if tuning.stopped == GOALS_MET:
        return f"The search's own throws met every goal. Search again with more {_sample_flags(tuning)}."
    return "Widen the ranges, or ease the goals."


def _searching_on(tuning: Tuning) -> str | None:
    """Advice for a search that its budget ended."""
    more = {TIME_IS_UP: "--minutes", AT_THE_LIMIT: "--candidates"}.get(tuning.stopped)
    return (
        more and f"The search stopped as {tuning.stopped}. Search on with --resume --force and more {more}."
    )


def _sample_flags(tuning: Tuning) -> str:
    """Those that set the samples of the goals that are still open."""
    of_games = {change.measure for change in tuning.game_changes}
    still_open = (measure for measure, verdict in tuning.verdicts.items() if verdict != "reached")
    return " and ".join(
        dict.fromkeys("--search-games" if each in of_games else "--throws" for each in still_open)
    )


def sweep_table(sweep: Sweep) -> TextTable:
    names = measure_names(sweep)
    rows = [
        (
            value_text(value),
            *(found[name].with_margin(form_of(name)) if name in found else "" for name in names),
        )
        for value, found in sweep.measured.items()
    ]
    return TextTable((sweep.param, *names), rows)


def value_text(value: Value) -> str:
    return printable(value) if isinstance(value, str) else f"{value:g}"


def measure_names(sweep: Sweep) -> list[str]:
    return list(dict.fromkeys(name for found in sweep.measured.values() for name in found))


def impossible_lines(sweep: Sweep) -> list[str]:
    return [f"Not tried at {value_text(value)}: {reason}" for value, reason in sweep.impossible.items()]
