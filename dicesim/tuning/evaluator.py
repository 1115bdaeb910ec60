"""Evaluating candidate boards on common random numbers, and never making one throw twice."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

from dicesim.batch.runner import BatchRunner, Job, Output
from dicesim.board import Board
from dicesim.board.solids import mats_of, solids_digest
from dicesim.core.arrays import Rests
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress, silent
from dicesim.physics import Physics
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.row_scores import score_columns
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.tuning.goals import hands_for

Plans = dict[str, LaunchPlan]  # by hand

LEAST_THROWS, MOST_THROWS = 100, 100_000
_MOST_IN_A_CHUNK = 1000
_THROWS_KEPT = 500_000


def check_throws(throws: int) -> None:
    if not LEAST_THROWS <= throws <= MOST_THROWS:
        fix = f"Give `throws=` from {LEAST_THROWS} to {MOST_THROWS:,}."
        raise InputError(f"cannot judge a board by {throws} throws. {fix}")


def has_fixed_aim(board: Board) -> bool:
    return bool(board.goals.aim and board.goals.speed)


def never() -> bool:
    return False


def outputs_until(runner: BatchRunner, job: Job[Output], must_stop: Callable[[], bool]) -> list[Output]:
    return runner.outputs(replace(job, needed=lambda: 0 if must_stop() else job.count))


class CandidateEvaluator:
    """After each chunk of work, a method asks its `must_stop` whether to leave the rest undone."""

    def __init__(self, runner: BatchRunner, seed: int, physics: Physics) -> None:
        self._runner, self._seed, self._physics = runner, seed, physics
        self._chunk = min(physics.throws_a_second, _MOST_IN_A_CHUNK)
        self._rests: OrderedDict[tuple[Hashable, int], Rests] = OrderedDict()

    def plans(
        self, boards: Sequence[Board], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Plans | InputError]:
        """The aim that each hand finds on each board, or why it cannot. If stopped, for the first boards."""
        work = partial(_plans, self._seed, self._physics, effort)
        if len(set(boards)) == 1 or all(map(has_fixed_aim, boards)):
            return [work(each, self._runner.progress) for each in boards]  # a search here has every core
        job = Job("Finding the aims", len(boards), 1, work, Physics.of(), lambda chunk: boards[chunk.start])
        return outputs_until(self._runner, job, must_stop)

    def tables(
        self, candidates: Sequence[Plans], count: int, must_stop: Callable[[], bool] = never
    ) -> list[dict[str, Table]]:
        """The first `count` throws of each hand, scored. If stopped, for no candidate."""
        size, starts = self._chunk, range(0, count, self._chunk)
        keys = {id(plan): throw_cache_key(plan) for plans in candidates for plan in plans.values()}
        wanted = {
            (keys[id(plan)], start): (plan, range(start, start + size))
            for plans in candidates
            for plan in plans.values()
            for start in starts
        }
        rests = {key: self._rests.pop(key) for key in wanted if key in self._rests}
        missing = [key for key in wanted if key not in rests]

        def given(chunk: range) -> tuple[LaunchPlan, range]:
            return wanted[missing[chunk.start // size]]

        job = Job("Throwing", len(missing) * size, size, _throw, self._physics, given)
        rests.update(zip(missing, outputs_until(self._runner, job, must_stop), strict=False))
        self._rests.update(rests)
        while len(self._rests) * size > _THROWS_KEPT:
            self._rests.popitem(last=False)
        if len(rests) < len(wanted):
            return []

        def table(plan: LaunchPlan) -> Table:
            thrown = Rests.join([rests[keys[id(plan)], start] for start in starts]).take(slice(count))
            return columns.rest_columns(thrown) | score_columns(plan.options.board, thrown)

        return [{hand: table(plan) for hand, plan in plans.items()} for plans in candidates]


def _plans(
    seed: int, physics: Physics, effort: Effort, board: Board, progress: Progress = silent
) -> Plans | InputError:
    goals = board.goals
    constraints = (goals.style, goals.aim, goals.speed, goals.push)
    try:
        return {
            hand: ThrowOptions.of(
                board, hand, *constraints, 1.0, seed, physics.accuracy.name, physics.engine, goals.start
            ).plan(progress, effort)
            for hand in hands_for(board)
        }
    except InputError as error:
        return error


def throw_cache_key(plan: LaunchPlan) -> Hashable:
    """All that decides where a plan's dice stop. Print does not, but a mat can make a roll a foul."""
    board = plan.options.board
    mats = mats_of(board).wkb if plan.aim.style == "roll" else None
    return solids_digest(board), mats, plan.aim, plan.speeds, plan.options.hand


def _throw(chunk: tuple[LaunchPlan, range]) -> Rests:
    plan, indices = chunk
    return plan.options.physics.world(plan.options.board).throw_each(plan.launches(indices))
