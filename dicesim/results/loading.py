"""Opening a stored run or match, whichever it is."""

import os

from dicesim.batch.result import BatchResult, Keep, is_match, table_kind
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.host.match import load_match
from dicesim.runs.run import Run


def as_result(given: BatchResult | PathLike, keep: Keep = "charts") -> BatchResult:
    if isinstance(given, BatchResult):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"this {type(given).__name__} is not a run or a match. Give one, or its file.")
    if os.fspath(given).lower().endswith(".json"):
        fix = "Give its .csv or .parquet file, or replay a saved game with `watch`."
        raise InputError(f"{given}: is not a run or a match. {fix}")
    result: BatchResult = load_match(given) if is_match(table_kind(given)) else Run.load(given, keep)
    return result
