"""Picking rows of a run by conditions such as zone=bull or points>=20."""

import operator
import re
from collections.abc import Sequence

import numpy as np

from dicesim.core.arrays import Bools
from dicesim.core.errors import InputError, as_typed, folded_key, quoted, suggestion
from dicesim.runs.run import Run
from dicesim.tables.columns import Table, rows_of

_COMPARISONS = {
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}


def select(run: Run, conditions: Sequence[str]) -> Run:
    """The rows that meet every condition. A run without a `throw` column is numbered from 0."""
    table: Table = {"throw": np.arange(len(run))} | run.columns
    chosen = np.ones(len(run), dtype=bool)
    for condition in conditions:
        chosen &= _meets(table, as_typed(condition))
    if not chosen.any():
        numbers = f"They are numbered from {table['throw'].min()} to {table['throw'].max()}."
        raise InputError(f"none of the {len(run)} throws has {' and '.join(conditions)}. {numbers}")
    return Run.of(rows_of(table, chosen), run.settings)


def _meets(table: Table, condition: str) -> Bools:
    found = re.fullmatch(rf"(.+?)({'|'.join(_COMPARISONS)})(.*)", condition.replace("==", "=", 1))
    if not found:
        raise InputError(f"{quoted(condition)} is not a condition. Write one like zone=bull or points>=20.")
    name, compare, value = found[1].strip(), _COMPARISONS[found[2]], found[3].strip()
    column = table.get(name, table.get(folded_key(name)))
    if column is None:
        raise InputError(f"the run has no column {quoted(name)}. {suggestion(name, table)}")
    if column.dtype.kind in "iuf":
        try:
            return np.asarray(compare(column, float(value)))
        except ValueError:
            raise InputError(
                f"{name} holds numbers, and {quoted(value)} is not one. Give a number."
            ) from None
    words = [str(cell).casefold() for cell in column.tolist()]
    if value.casefold() not in words and compare is operator.eq:
        raise InputError(f"no throw has {name} {quoted(value)}. {suggestion(value, filter(None, words))}")
    return np.array([compare(word, value.casefold()) for word in words])
