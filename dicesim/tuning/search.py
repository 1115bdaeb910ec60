"""The search: candidates come in generations, and each is sampled only while it could still win."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dicesim.batch.runner import BatchRunner, never
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress
from dicesim.host.game_file import GameFile
from dicesim.throwing.aim_search import FULL, QUICK
from dicesim.tuning.budget import Budget
from dicesim.tuning.goals import Measured, cost, goals_of, overall_verdict
from dicesim.tuning.measuring import Aimed, Measurer, has_fixed_aim, usable
from dicesim.tuning.robustness import Condition, WorstCaseMeasurer
from dicesim.tuning.space import Values
from dicesim.tuning.study import Candidate, Fate, Study


class _Stage(NamedTuple):
    share: float  # of the whole sample
    most: int  # candidates that go on from it


# Fixed, and not the number of workers, so that every machine tries the same candidates.
_GENERATION = 8
_THROW_STAGES = (_Stage(0.1, _GENERATION), _Stage(0.3, _GENERATION), _Stage(1, 1))
# Games are dear, and a few of them rule out little. So only the leading candidates play on.
_GAME_STAGES = (_Stage(0.1, 3), _Stage(0.3, 1), _Stage(1, 1))
# Generations in a row with nothing new, after which there is taken to be nothing left to try.
_PATIENCE = 6
# Of many candidates, one soon meets the goals by luck. So it must do so again in this many times the games.
_TO_MAKE_SURE = 4
# If even those leave a doubt, it keeps this much of its worst cost. It still leads, but the search goes on.
_UNCONFIRMED = 0.001

GOALS_MET = "its own throws met every goal"
AT_THE_LIMIT = "the limit of candidates was reached"
TIME_IS_UP = "the time was up"
NOTHING_NEW = "nothing new was left to try"


class Search:
    def __init__(
        self, study: Study, runner: BatchRunner, budget: Budget, most: int, conditions: Sequence[Condition]
    ) -> None:
        """It tries at `most` that many candidates. With `conditions`, each is judged by the worst of them."""
        self._study, self._budget, self._most = study, budget, most
        self._space, self._goals = study.space, goals_of(study.space.game)
        self._progress: Progress | None = None  # once it is searching
        timed = runner.reporting_to(budget.watched(lambda *_: self._tell_time()))
        how = timed, study.seed, study.physics, study.size
        self._measurer = WorstCaseMeasurer(*how, self._goals, conditions) if conditions else Measurer(*how)

    @property
    def best(self) -> Candidate:
        """Of equals, the one that changes the board least."""
        judged = (each for each in self._study.candidates if each.fate == "judged")
        return min(judged, key=lambda each: (each.cost, self._space.distance(each.values)))

    def judge_the_original(self) -> None:
        if not self._study.candidates:
            [(_, start)] = self._evaluate({0: self._space.start}, must_work=True)
            self._study.tell(None, start)

    def run(self, progress: Progress) -> str:
        """Gives the reason why it stopped."""
        self._progress, study, stale, reason = progress, self._study, 0, ""
        with self._budget.for_the_search():
            self._make_sure()
            while not (reason := self._reason_to_stop(stale)):
                self._tell_time()
                before = len(study.candidates)
                self._generation(min(_GENERATION, self._most - before))
                self._make_sure()
                stale = 0 if len(study.candidates) > before else stale + 1
            self._undo_needless_changes()
        progress("Searching", 100, 100)
        return reason or self._reason_to_stop(stale) or TIME_IS_UP

    def _tell_time(self) -> None:
        if self._progress:
            share = max(self._budget.share_searched, len(self._study.candidates) / self._most)
            self._progress("Searching", min(99, int(100 * share)), 100)

    def _undo_needless_changes(self) -> None:
        """Put back each param whose old value does as well. These tries are not stored."""
        for name, start in self._space.start.items():
            if (best := self.best).values[name] != start and not self._time_is_up():
                undone = best.values | {name: start}
                if all(each.values != undone for each in self._study.candidates):
                    tried = [each for _, each in self._evaluate({0: undone}) if each.fate == "judged"]
                    self._study.candidates += [each for each in tried if (each.cost or 0) <= (best.cost or 0)]
                    self._make_sure()

    def _make_sure(self) -> None:
        """Play on with a best candidate that seems to meet the goals, if others may be tried."""
        tried = self._study.candidates
        while (best := self.best).may_be_lucky and len(tried) < self._most and not self._time_is_up():
            again = self._judged(best.values, self._space.build(best.values), _TO_MAKE_SURE)
            if again.fate != "judged":
                return
            tried[tried.index(best)] = again

    def _reason_to_stop(self, stale: int) -> str:
        if not self.best.cost:
            return GOALS_MET
        if len(self._study.candidates) >= self._most:
            return AT_THE_LIMIT
        if self._time_is_up():
            return TIME_IS_UP
        return NOTHING_NEW if stale >= _PATIENCE else ""

    def _time_is_up(self) -> bool:
        return self._budget.share_searched >= 1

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
        games: dict[int, GameFile] = {}
        refusals: dict[int, InputError] = {}
        for trial, values in asked.items():
            try:
                games[trial] = self._space.build(values)
            except InputError as error:
                refusals[trial] = error
        is_rough = not must_work and self._needs_new_aims(games.values())
        with self._budget.timing(1):  # a generation's rough aims cost about as much as one's in full
            aimed = self._measurer.aimed(list(games.values()), QUICK if is_rough else FULL, self._time_is_up)
        running = usable(games, aimed, refusals)
        for trial, refusal in refusals.items():
            yield trial, _impossible(asked[trial], refusal, must_work)

        yield from self._sift(asked, running, is_rough, must_work)

    def _sift(
        self, asked: dict[int, dict[str, float]], running: dict[int, Aimed], is_rough: bool, must_work: bool
    ) -> Iterator[tuple[int, Candidate]]:
        """Sample them stage by stage. Those with rough aims are measured afresh if they reach the end."""
        to_beat = math.inf if must_work else self.best.cost or 0
        stages = _THROW_STAGES if not self._measurer.size.games else _GAME_STAGES[: 2 if is_rough else 3]
        ranked, sampled = list[int](), 0.0
        for share, most in stages[-1:] if must_work else stages:
            # The first stage is always finished: it is short, and it shows which candidate leads.
            with self._budget.timing(len(running) * (share - sampled)):
                results = self._measurer.measured(
                    list(running.values()), share, self._time_is_up if ranked else never
                )
            sampled = share
            if len(results) < len(running):
                leader = next(trial for trial in ranked if trial in running)
                yield leader, self._judged(asked[leader], running[leader].game)
                return
            found = usable(running, results, refusals := dict[int, InputError]())
            for trial, refusal in refusals.items():
                del running[trial]
                yield trial, _impossible(asked[trial], refusal, must_work)
            to_beat = min([to_beat, *(cost(self._goals, each, optimism=-1) for each in found.values())])
            ranked = sorted(found, key=lambda trial: cost(self._goals, found[trial]))
            for trial, measures in found.items():
                goes_on = cost(self._goals, measures, optimism=1) <= to_beat and trial in ranked[:most]
                if goes_on and share < stages[-1].share:
                    continue
                game = running.pop(trial).game
                if share == 1 and not is_rough:
                    yield trial, self._candidate(asked[trial], "judged", measures, share)
                elif goes_on:
                    yield trial, self._judged(asked[trial], game)
                else:
                    yield trial, self._candidate(asked[trial], "dropped", measures, share)

    def _needs_new_aims(self, games: Iterable[GameFile]) -> bool:
        given = self._space.game
        if not self._measurer.size.games and has_fixed_aim(given.boards[0]):
            return False
        hands = [board.hands for board in given.boards]
        return any(game.boards != given.boards or [b.hands for b in game.boards] != hands for game in games)

    def _judged(self, values: dict[str, float], game: GameFile, share: float = 1) -> Candidate:
        """With its aims found in full and its whole sample, in the time that is kept for that."""
        with self._budget.timing(1):
            [aimed] = self._measurer.aimed([game])
        with self._budget.timing(share):
            [found] = [aimed] if isinstance(aimed, InputError) else self._measurer.measured([aimed], share)
        if isinstance(found, InputError):
            return _impossible(values, found)
        return self._candidate(values, "judged", found, share)

    def _candidate(self, values: dict[str, float], fate: Fate, found: Measured, share: float) -> Candidate:
        measures = {goal.measure: found[goal.measure].value for goal in self._goals}
        throws, games = self._measurer.size.times(share)
        miss = cost(self._goals, found)
        is_open = bool(games) and not miss and overall_verdict(self._goals, found) != "reached"
        if is_open and share > 1:
            miss = _UNCONFIRMED * cost(self._goals, found, optimism=-1)
        return Candidate(
            values=values,
            fate=fate,
            cost=miss,
            throws=throws,
            games=games,
            measured=measures,
            may_be_lucky=is_open and not miss,
        )


def _impossible(values: dict[str, float], refusal: InputError, must_work: bool = False) -> Candidate:
    if must_work:
        raise refusal
    return Candidate(values=values, fate="impossible", reason=str(refusal))
