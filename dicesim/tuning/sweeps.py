"""Every measure of a board, against one of its params."""

from dataclasses import dataclass, field

from dicesim.batch.runner import BatchRunner
from dicesim.board import Board, BoardLike, load_board
from dicesim.core import defaults
from dicesim.core.errors import InputError, quoted, suggestion
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import choose_seed
from dicesim.physics import Engine, Physics
from dicesim.stats import Estimate, warn_of
from dicesim.tuning.evaluator import CandidateEvaluator, check_throws
from dicesim.tuning.goals import interval_warnings, measured
from dicesim.tuning.space import Space

_MOST_VALUES = 9


@dataclass(frozen=True, eq=False)
class Sweep:
    """Every measure of a board, at each value of one param."""

    board: Board = field(repr=False)
    param: str
    seed: int
    measured: dict[float, dict[str, Estimate]]  # for each value that could be tried
    impossible: dict[float, str]  # for each of the others, why not
    engine: Engine
    warnings: list[str]  # about the intervals


def sweep(
    board: BoardLike,
    param: str,
    *,
    throws: int = defaults.TUNING_THROWS,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Measure a board at up to nine values across a param's range, each with the aim found for it."""
    space, seed = Space(load_board(board)), choose_seed(seed)
    physics = Physics.of(defaults.SEARCH_ENGINE if engine is None else engine, accuracy)
    check_throws(throws)
    if param not in space.tunables:
        if param in space.board.ranges:
            raise InputError(
                f"the param {quoted(param)} is fixed. Give it a min and a max, and do not --set it."
            )
        raise InputError(
            f"{space.board.name} has no param {quoted(param)}. {suggestion(param, space.tunables)}"
        )
    boards, impossible = {}, {}
    for value in space.tunables[param].spread(_MOST_VALUES):
        try:
            boards[value] = space.build({param: value})
        except InputError as error:
            impossible[value] = str(error)
    with BatchRunner(workers, scheduler, progress=progress) as runner:
        evaluator = CandidateEvaluator(runner, seed, physics)
        aimed = dict(zip(boards, evaluator.plans(list(boards.values())), strict=True))
        impossible |= {value: str(plans) for value, plans in aimed.items() if isinstance(plans, InputError)}
        usable = {value: plans for value, plans in aimed.items() if not isinstance(plans, InputError)}
        if not usable:
            raise InputError(f"no value of {quoted(param)} can be tried: {next(iter(impossible.values()))}")
        tables = evaluator.tables(list(usable.values()), throws)
    found = {value: measured(boards[value], each) for value, each in zip(usable, tables, strict=True)}
    doubts = interval_warnings(zip((boards[value] for value in usable), tables, strict=True))
    warn_of(doubts)
    return Sweep(space.board, param, seed, found, impossible, physics.engine, doubts)
