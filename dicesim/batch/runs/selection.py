"""Picking rows of a run or a match by conditions such as zone=bull or points>=20."""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from dicesim.batch.runs.rows import Handfuls
from dicesim.batch.runs.run import Run
from dicesim.batch.runs.summary import ENDINGS, endings, face_shares, touches
from dicesim.batch.runs.towers import tower_endings
from dicesim.batch.tables.columns import Table, row_count, rows_of
from dicesim.core.arrays import Bools
from dicesim.core.errors import InputError, as_typed, folded_key, quoted, suggestion

Labels = dict[str, Callable[[], Bools]]

_COMPARISONS = {
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}


def select(run: Run, conditions: Sequence[str]) -> Run:
    """The rows that meet every condition, and the rest of their handfuls.

    A run without a `throw` column is numbered from 0.
    """
    table: Table = {"throw": np.arange(len(run))} | run.columns
    chosen, (rows, counts) = (
        chosen_rows(table, conditions, "run", partial(_summary_rows, run)),
        Handfuls.of(table),
    )
    chosen[rows] = np.logical_or.reduceat(chosen[rows], counts.cumsum() - counts).repeat(counts)
    return Run.of(rows_of(table, chosen), run.settings)


def chosen_rows(
    table: Table, conditions: Sequence[str], kind: str, labelled: Callable[[str], Labels] | None = None
) -> Bools:
    """Of a run or a match. `labelled` gives what may be asked of a column besides its cells."""
    chosen, parsed = np.ones(row_count(table), dtype=bool), list(map(parsed_condition, conditions))
    for name, sign, value in parsed:
        labels = (labelled or partial(_usual_labels, table))(folded_key(name))
        chosen &= _meets(kind, table, labels, name, sign, value)
    if not chosen.any():
        numbered = (table[key] for name, *_ in parsed if (key := folded_key(name)) in ("throw", "game"))
        fix = next(
            (f"They are numbered from {each.min()} to {each.max()}." for each in numbered), "Ask for others."
        )
        rows = "throws" if "throw" in table else "games"
        raise InputError(f"none of the {len(chosen)} {rows} has {' and '.join(conditions)}. {fix}")
    return chosen


def _usual_labels(table: Table, name: str) -> Labels:
    if name in ("zone", "final_zone") and name in table:
        return {"missed": partial(np.equal, table[name], "")}
    if name in ("ending", "also", "status") and "status" in table and "ending" not in table:
        return {
            ENDINGS.get(key, key): rows.copy for key, rows in (endings(table) | tower_endings(table)).items()
        }
    if name == "touched":
        return {thing: rows.copy for (how, thing), rows in touches(table) if how == "touched"}
    return {}


def _summary_rows(run: Run, name: str) -> Labels:
    """The labels in the summary's table of zones, faces or endings, each with a way to find its throws."""
    table, summary = run.columns, run.counts.summary(run.board)

    def on(zones: list[str], multiplier: int, bonus: int) -> Bools:
        is_alike: Bools = (table["multiplier"] == multiplier) & (table["bonus"] == bonus)
        return is_alike & np.isin(table["zone"], zones)

    if name == "zone":
        return {
            **{each.label: partial(on, [each.zone], each.multiplier, each.bonus) for each in summary.zones},
            **{
                each.label: partial(on, each.zones, each.multiplier, each.bonus)
                for each in summary.zone_groups
            },
            "missed": partial(on, [""], 0, 0),
        }
    if name == "face" and not summary.other_kinds:
        labels = zip(summary.faces, face_shares(summary), strict=True)
        return {label: partial(np.equal, table["face"], face) for face, (label, _) in labels}
    return _usual_labels(table, name)


def parsed_condition(condition: str) -> tuple[str, str, str]:
    condition = as_typed(condition)
    found = re.fullmatch(rf"(.+?)({'|'.join(_COMPARISONS)})(.*)", condition.replace("==", "=", 1))
    if not found:
        raise InputError(f"{quoted(condition)} is not a condition. Write one like zone=bull or points>=20.")
    return found[1].strip(), found[2], found[3].strip()


def _meets(kind: str, table: Table, labelled: Labels, name: str, sign: str, value: str) -> Bools:
    compare, column = _COMPARISONS[sign], table.get(name, table.get(folded_key(name)))
    labels = {label.casefold(): rows for label, rows in labelled.items()}
    if value.casefold() in labels and compare in (operator.eq, operator.ne):
        return np.asarray(compare(labels[value.casefold()](), True))
    if column is None and labels:
        raise InputError(f"there is no {name} {quoted(value)}. {suggestion(value, labels)}")
    if column is None:
        raise InputError(f"the {kind} has no column {quoted(name)}. {suggestion(name, table)}")
    if column.dtype.kind in "iuf":
        try:
            return np.asarray(compare(column, float(value)))
        except ValueError:
            raise InputError(
                f"{name} holds numbers, and {quoted(value)} is not one. Give a number."
            ) from None
    words = [str(cell).casefold() for cell in column.tolist()]
    if value.casefold() not in words and compare is operator.eq:
        known = labels if folded_key(name) == "touched" else filter(None, words)
        raise InputError(f"no throw has {name} {quoted(value)}. {suggestion(value, known)}")
    return np.array([compare(word, value.casefold()) for word in words])
