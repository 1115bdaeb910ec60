"""The search: candidates come in generations, and each is given throws only while it could still win."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

from dicesim.batch.runner import BatchRunner
from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress
from dicesim.throwing.aim_search import FULL, QUICK
from dicesim.tuning.evaluator import CandidateEvaluator, Plans, has_fixed_aim, never, plans_or_raise
from dicesim.tuning.goals import Goal, Measured, cost, measured
from dicesim.tuning.space import Space, Values
from dicesim.tuning.study import Candidate, Fate, Study

# Fixed, and not the number of workers, so that every machine tries the same candidates.
_GENERATION = 8
# The shares of its throws after which a candidate may be dropped.
_STAGES = (0.1, 0.3, 1.0)
# Candidates are sifted with rough aims. Of each generation, this many at most then have theirs found in full.
_FINALISTS = 1
# Generations in a row with nothing new, after which there is taken to be nothing left to try.
_PATIENCE = 6

GOALS_MET = "its own throws met every goal"
AT_THE_LIMIT = "the limit of candidates was reached"
TIME_IS_UP = "the time was up"
NOTHING_NEW = "nothing new was left to try"


class Search:
    def __init__(
        self, space: Space, goals: Sequence[Goal], study: Study, runner: BatchRunner, throws: int
    ) -> None:
        self._space, self._goals, self._study, self._throws = space, goals, study, throws
        self._tell_time: Callable[[], None] = lambda: None
        timed = runner.reporting_to(lambda *_: self._tell_time())
        self._evaluator = CandidateEvaluator(timed, study.seed, study.physics)
        self._deadline = math.inf

    @property
    def best(self) -> Candidate:
        """Of equals, the one that changes the board least."""
        judged = (each for each in self._study.candidates if each.fate == "judged")
        return min(judged, key=lambda each: (each.cost, self._space.distance(each.values)))

    def run(self, seconds: float, most: int, progress: Progress) -> str:
        """Gives the reason why it stopped. The board as given is always judged, however long that takes."""
        began, study, stale = time.monotonic(), self._study, 0

        def tell_time() -> None:
            share = max((time.monotonic() - began) / seconds, len(study.candidates) / most)
            progress("Searching", min(99, int(100 * share)), 100)

        self._tell_time = tell_time
        tell_time()
        if not study.candidates:
            [(_, start)] = self._evaluate({0: self._space.start}, must_work=True)
            study.tell(None, start)
        self._deadline = began + seconds
        while not (reason := self._reason_to_stop(most, stale)):
            tell_time()
            before = len(study.candidates)
            self._generation(min(_GENERATION, most - before))
            stale = 0 if len(study.candidates) > before else stale + 1
        self._undo_needless_changes()
        progress("Searching", 100, 100)
        return reason

    def _undo_needless_changes(self) -> None:
        """Put back each param whose old value does as well. These tries are not stored."""
        for name, start in self._space.start.items():
            if (best := self.best).values[name] != start and not self._time_is_up():
                undone = best.values | {name: start}
                if all(each.values != undone for each in self._study.candidates):
                    tried = [each for _, each in self._evaluate({0: undone}) if each.fate == "judged"]
                    self._study.candidates += [each for each in tried if (each.cost or 0) <= (best.cost or 0)]

    def _reason_to_stop(self, most: int, stale: int) -> str:
        if not self.best.cost:
            return GOALS_MET
        if len(self._study.candidates) >= most:
            return AT_THE_LIMIT
        if self._time_is_up():
            return TIME_IS_UP
        return NOTHING_NEW if stale >= _PATIENCE else ""

    def _time_is_up(self) -> bool:
        return time.monotonic() > self._deadline

    def _generation(self, count: int) -> None:
        asked = self._study.ask(count)

        def earlier(values: Values) -> Candidate | None:
            return next((each for each in self._study.candidates if each.values == values), None)

        trials = {tuple(sorted(values.items())): trial for trial, values in reversed(asked.items())}
        fresh = {trial: asked[trial] for trial in sorted(trials.values()) if not earlier(asked[trial])}
        for trial, candidate in self._evaluate(fresh):
            self._study.tell(trial, candidate)
        for trial, values in asked.items():
            if trial not in fresh and (repeated := earlier(values)):
                self._study.tell(trial, repeated)
        self._study.put_back_unfinished()

    def _evaluate(
        self, asked: dict[int, dict[str, float]], must_work: bool = False
    ) -> Iterator[tuple[int, Candidate]]:
        """What became of each. If the time ends first, some are left out."""
        boards, refusals = {}, {}
        for trial, values in asked.items():
            try:
                boards[trial] = self._space.build(values)
            except InputError as error:
                refusals[trial] = error
        running: dict[int, Plans] = {}
        is_rough = not (must_work or has_fixed_aim(self._space.board))
        aimed = self._evaluator.plans(list(boards.values()), QUICK if is_rough else FULL, self._time_is_up)
        for trial, plans in zip(boards, aimed, strict=False):
            if isinstance(plans, InputError):
                refusals[trial] = plans
            else:
                running[trial] = plans
        for trial, refusal in refusals.items():
            if must_work:
                raise refusal
            yield trial, Candidate(values=asked[trial], fate="impossible", reason=str(refusal))

        to_beat = math.inf if must_work else self.best.cost or 0
        ranked: list[int] = []
        for share in _STAGES[-1:] if must_work else _STAGES:
            throws = math.ceil(share * self._throws)
            # The first stage is always finished: it is short, and it shows which candidate leads.
            tables = self._evaluator.tables(
                list(running.values()), throws, self._time_is_up if ranked else never
            )
            if len(tables) < len(running):
                leader = next(trial for trial in ranked if trial in running)
                yield leader, self._judged(asked[leader], boards[leader])
                return
            found = {
                trial: measured(boards[trial], each) for trial, each in zip(running, tables, strict=True)
            }
            to_beat = min([to_beat, *(cost(self._goals, each, optimism=-1) for each in found.values())])
            ranked = sorted(found, key=lambda trial: cost(self._goals, found[trial]))
            for trial, each in found.items():
                could_win = cost(self._goals, each, optimism=1) <= to_beat
                if share < 1 and could_win:
                    continue
                del running[trial]
                if share == 1 and not is_rough:
                    yield trial, self._candidate(asked[trial], "judged", each, throws)
                elif could_win and trial in ranked[:_FINALISTS]:
                    yield trial, self._judged(asked[trial], boards[trial])
                else:
                    yield trial, self._candidate(asked[trial], "dropped", each, throws)

    def _judged(self, values: dict[str, float], board: Board) -> Candidate:
        """With its aim found in full and all its throws, even if the time is up."""
        [plans] = self._evaluator.plans([board])
        [tables] = self._evaluator.tables([plans_or_raise(plans)], self._throws)
        return self._candidate(values, "judged", measured(board, tables), self._throws)

    def _candidate(self, values: dict[str, float], fate: Fate, found: Measured, throws: int) -> Candidate:
        measures = {goal.measure: found[goal.measure].value for goal in self._goals}
        return Candidate(
            values=values, fate=fate, cost=cost(self._goals, found), throws=throws, measured=measures
        )
