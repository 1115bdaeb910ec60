"""Measuring a game under other conditions, after its players have adapted their aims to each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from dicesim.batch.runner import BatchRunner, Job
from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.host.game_file import GameFile
from dicesim.host.setup import usual_aim
from dicesim.physics import Physics
from dicesim.runs.launch_plan import LaunchPlan
from dicesim.stats import Estimate
from dicesim.throwing import Aim, Hand, find_aim
from dicesim.throwing.aim_search import ADAPTING, FULL, Effort
from dicesim.throwing.hands import hand_named
from dicesim.tuning.conditions import AS_GIVEN, Condition
from dicesim.tuning.evaluator import never, outputs_until
from dicesim.tuning.game_evaluator import Matches, Series
from dicesim.tuning.goals import Goal
from dicesim.tuning.measuring import Aimed, Measurer, SampleSize

_ROUGH = ADAPTING._replace(rounds=3, throws=15)


def adapted(
    runner: BatchRunner,
    pairs: Sequence[tuple[Aimed, Condition]],
    effort: Effort = ADAPTING,
    must_stop: Callable[[], bool] = never,
) -> list[Aimed | InputError]:
    """Each game under its condition, or why it cannot be played there. If stopped, for the first."""
    work = partial(_adapt, effort)
    job = Job("Adapting the aims", len(pairs), 1, work, Physics.of(), lambda chunk: pairs[chunk.start])
    return outputs_until(runner, job, must_stop)


def _adapt(effort: Effort, pair: tuple[Aimed, Condition]) -> Aimed | InputError:
    (game, plans, matches, _), condition = pair
    if condition == AS_GIVEN:
        return pair[0]
    varied = cache(condition.applied_to)

    def plan_for(plan: LaunchPlan) -> LaunchPlan:
        board = varied(plan.options.board)
        options = replace(plan.options, board=board, hand=hand_named(plan.options.hand.name, board))
        aim = find_aim(board, options.hand, options.constraints, effort=effort, near=plan.aim)
        return LaunchPlan(options, aim, options.speeds or (aim.speed, aim.speed))

    def series_for(series: Series) -> Series:
        setup, aims = series.setup, dict[tuple[Board, Hand], Aim]()
        for board in setup.boards:
            for seat in setup.seats:
                key = varied(board), setup.hand_of(seat, varied(board))
                if near := setup.aims.get((board, setup.hand_of(seat, board))):
                    aims[key] = aims.get(key) or usual_aim(*key, effort=effort, near=near)
        return Series(replace(setup, boards=tuple(map(varied, setup.boards)), aims=aims))

    try:
        return Aimed(
            replace(game, boards=tuple(map(varied, game.boards))),
            {hand: plan_for(plan) for hand, plan in plans.items()},
            matches and Matches(game, series_for(matches.usual), matches.duel and series_for(matches.duel)),
        )
    except InputError as error:
        return error


class WorstCaseMeasurer(Measurer):
    """Gives each goal's measure as it is in whichever of the `conditions` takes it furthest from the goal."""

    def __init__(
        self,
        runner: BatchRunner,
        seed: int,
        physics: Physics,
        size: SampleSize,
        goals: Sequence[Goal],
        conditions: Sequence[Condition],
    ) -> None:
        super().__init__(runner, seed, physics, size)
        self._runner, self._goals, self._conditions = runner, goals, conditions

    def aimed(
        self, games: Sequence[GameFile], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Aimed | InputError]:
        as_given, found = super().aimed(games, effort, must_stop), list[Aimed | InputError]()
        pairs = [(each, other) for each in as_given if isinstance(each, Aimed) for other in self._conditions]
        varied = adapted(self._runner, pairs, ADAPTING if effort == FULL else _ROUGH, must_stop)
        for each in as_given:
            if isinstance(each, Aimed):
                own, varied = varied[: len(self._conditions)], varied[len(self._conditions) :]
                if len(own) < len(self._conditions):
                    break
                playable = each._replace(varied=tuple(one for one in own if isinstance(one, Aimed)))
                each = next((one for one in own if isinstance(one, InputError)), playable)
            found.append(each)
        return found

    def measured(
        self, candidates: Sequence[Aimed], share: float = 1, must_stop: Callable[[], bool] = never
    ) -> list[dict[str, Estimate] | InputError]:
        every = super().measured([one for each in candidates for one in each.varied], share, must_stop)
        count = len(self._conditions)
        return [self._worst(every[start : start + count]) for start in range(0, len(every), count)]

    def _worst(self, results: Sequence[dict[str, Estimate] | InputError]) -> dict[str, Estimate] | InputError:
        found = []
        for result in results:
            if isinstance(result, InputError):
                return result
            found.append(result)
        return {goal.measure: goal.worst(each[goal.measure] for each in found) for goal in self._goals}
