"""Evaluating candidate boards on common random numbers, and never making one throw twice."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence

from dicesim.board import Board
from dicesim.board.solids import mats_of, solids_digest
from dicesim.core.arrays import Rests
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress, silent
from dicesim.execution import Workers
from dicesim.physics import Physics
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.throws import score_columns
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.throwing.aim_search import ENGINE, FULL, Effort
from dicesim.tuning.goals import hands_for

Plans = dict[str, LaunchPlan]  # by hand

LEAST_THROWS = 100
_MOST_IN_A_CHUNK = 1000
_THROWS_KEPT = 500_000


def check_throws(throws: int) -> None:
    if not LEAST_THROWS <= throws <= 100_000:
        raise InputError(f"cannot judge a board by {throws} throws. Ask for {LEAST_THROWS} to 100,000.")


def has_fixed_aim(board: Board) -> bool:
    return bool(board.goals.aim and board.goals.speed)


def plans_or_raise(plans: Plans | InputError) -> Plans:
    if isinstance(plans, InputError):
        raise plans
    return plans


class CandidateEvaluator:
    """`progress` hears of every chunk, and may raise to break the work off."""

    def __init__(self, workers: Workers, seed: int, physics: Physics, progress: Progress = silent) -> None:
        self._workers, self._seed, self._physics, self._progress = workers, seed, physics, progress
        self._chunk = min(physics.throws_a_second, _MOST_IN_A_CHUNK)
        self._rests: OrderedDict[tuple[Hashable, int], Rests] = OrderedDict()

    def plans(self, boards: Sequence[Board], effort: Effort = FULL) -> list[Plans | InputError]:
        """The aim that each hand finds on each board, or why it cannot."""
        jobs = [(board, self._seed, self._physics, effort) for board in boards]
        if len(jobs) == 1 or all(map(has_fixed_aim, boards)):
            return list(map(_plans, jobs))  # a search made here has every core
        Physics(ENGINE).prepare()
        found: list[Plans | InputError] = []
        self._progress("Finding the aims", 0, len(jobs))
        for plans in self._workers.map(_plans, jobs):
            found.append(plans)
            self._progress("Finding the aims", len(found), len(jobs))
        return found

    def tables(self, candidates: Sequence[Plans], count: int) -> list[dict[str, Table]]:
        """The first `count` throws of each hand, scored."""
        self._physics.prepare()
        size, starts = self._chunk, range(0, count, self._chunk)
        keys = {id(plan): throw_cache_key(plan) for plans in candidates for plan in plans.values()}
        wanted = {
            (keys[id(plan)], start): (plan, range(start, start + size))
            for plans in candidates
            for plan in plans.values()
            for start in starts
        }
        rests = {key: self._rests.pop(key) for key in wanted if key in self._rests}
        missing = [item for item in wanted.items() if item[0] not in rests]
        for done, (key, found) in enumerate(self._workers.each(_throw, missing), start=1):
            rests[key] = found
            self._progress("Throwing", done * size, len(missing) * size)
        self._rests.update(rests)
        while len(self._rests) * size > _THROWS_KEPT:
            self._rests.popitem(last=False)

        def table(plan: LaunchPlan) -> Table:
            thrown = Rests.join([rests[keys[id(plan)], start] for start in starts]).take(slice(count))
            return columns.rest_columns(thrown) | score_columns(plan.options.board, thrown)

        return [{hand: table(plan) for hand, plan in plans.items()} for plans in candidates]


def _plans(job: tuple[Board, int, Physics, Effort]) -> Plans | InputError:
    board, seed, physics, effort = job
    goals = board.goals
    constraints = (goals.style, goals.aim, goals.speed, goals.push)
    try:
        return {
            hand: ThrowOptions.of(
                board, hand, *constraints, 1.0, seed, physics.accuracy.name, physics.engine, goals.start
            ).plan(silent, effort)
            for hand in hands_for(board)
        }
    except InputError as error:
        return error


def throw_cache_key(plan: LaunchPlan) -> Hashable:
    """All that decides where a plan's dice stop. Print does not, but a mat can make a roll a foul."""
    board = plan.options.board
    mats = mats_of(board).wkb if plan.aim.style == "roll" else None
    return solids_digest(board), mats, plan.aim, plan.speeds, plan.options.hand


def _throw(job: tuple[LaunchPlan, range]) -> Rests:
    plan, indices = job
    return plan.options.physics.world(plan.options.board).throw_each(plan.launches(indices))
