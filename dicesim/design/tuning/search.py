"""The search: candidates come in generations, and each is sampled only while it could still win.

Optuna proposes them. Each gets a quick aim of its own, as players adapt to a board, and a full one if it may
be the best. All are measured on the same random numbers. A forecast from those so far then suggests the
values nearest the middle of the goals. At the end, each param whose change gained nothing is put back.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from scipy.interpolate import RBFInterpolator

from dicesim.batch.runner import BatchRunner, never
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, or_raise
from dicesim.core.progress import Progress
from dicesim.design.goals import Goal, Measured, cost, goals_of, is_share, overall_verdict
from dicesim.design.measuring import Aimed, Measurer, has_fixed_aim, usable
from dicesim.design.robustness import Condition, WorstCaseMeasurer
from dicesim.design.tuning.budget import Budget
from dicesim.design.tuning.space import Space, Values
from dicesim.design.tuning.study import Candidate, Fate, Study
from dicesim.host.game_file import GameFile
from dicesim.throwing.aim_search import FULL, QUICK

# Fixed, and not the number of workers, so that every machine tries the same candidates.
_GENERATION = 8
_STAGES = (0.1, 0.3, 1)  # shares of the whole sample
# Generations in a row with nothing new, after which there is taken to be nothing left to try.
_PATIENCE = 6
# Of many candidates, one soon meets the goals by luck. So its games are doubled, up to this multiple.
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
        self._latest: tuple[Values, Aimed | InputError] | None = None  # to be judged, with its games so far
        timed = runner.reporting_to(budget.watched(lambda *_: self._tell_time()))
        how = timed, study.seed, study.physics, study.size
        self._measurer = WorstCaseMeasurer(*how, self._goals, conditions) if conditions else Measurer(*how)

    @property
    def best(self) -> Candidate:
        """Of equals, the one that changes the board least."""
        judged = (each for each in self._study.candidates if each.fate == "judged")
        return min(judged, key=lambda each: (each.cost, self._space.distance(each.values)))

    def judge_the_original(self, checked: Measured) -> None:
        """Its games from the check will do, as two candidates' games soon part even on the same numbers."""
        start = self._space.start
        if self._study.candidates:
            return
        if not self._measurer.size.games or isinstance(self._measurer, WorstCaseMeasurer):
            checked = or_raise(self._measured(start))
        self._study.tell(self._candidate(start, "judged", checked, 1))

    def run(self, progress: Progress) -> str:
        """Gives the reason why it stopped."""
        self._progress, study, stale, reason = progress, self._study, 0, ""
        with self._budget.for_the_search():
            self._make_sure()
            while not (reason := self._reason_to_stop(stale)):
                self._tell_time()
                before = len(study.candidates)
                self._generation(min(_GENERATION, self._most - before))
                self._follow_the_forecast()
                stale = 0 if len(study.candidates) > before else stale + 1
            self._undo_needless_changes()
        progress("Searching", 100, 100)
        return reason or self._reason_to_stop(stale) or TIME_IS_UP

    def _tell_time(self) -> None:
        if self._progress:
            share = max(self._budget.share_searched, len(self._study.candidates) / self._most)
            self._progress("Searching", min(99, int(100 * share)), 100)

    def _follow_the_forecast(self) -> None:
        """Judge what looks best, for as long as that gains. Games have had no candidate judged without it."""
        study, is_owed = self._study, bool(self._measurer.size.games)
        for _ in range(_GENERATION):
            if not (best := self.best).cost or (self._time_is_up() and not is_owed):
                return
            forecast = Forecast(self._space, self._goals, study.candidates)
            if not (
                values := forecast.better_than(best, study.random(), len(study.candidates) >= self._most)
            ):
                return
            study.tell(judged := self._judged(values))
            self._make_sure()
            if judged.fate == "judged":
                if self.best.values != values:
                    return
                is_owed = False

    def _undo_needless_changes(self) -> None:
        """Put back each param whose old value does as well."""
        for name, start in self._space.start.items():
            undone = (best := self.best).values | {name: start}
            if not (self._study.earlier(undone) or self._time_is_up() or best.may_be_lucky):
                for _, tried in self._evaluate({0: undone}, _STAGES):
                    if tried.fate == "judged" and (tried.cost or 0) <= (best.cost or 0):
                        self._study.tell(tried)
                self._make_sure()

    def _make_sure(self) -> None:
        """Play on with a best candidate that seems to meet the goals, if as long is left for its check."""
        while (best := self.best).may_be_lucky and len(self._study.candidates) < self._most:
            share = 2 * best.games / self._measurer.size.games
            if not self._budget.has_time_for(2 * share) or (again := self._judged(best.values, share)).reason:
                return
            self._study.tell(again)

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
        """Games are dear, and a few rule out little. So they only show the forecast the lie of the land."""
        study, asked = self._study, self._study.ask(count)
        trials = {tuple(sorted(values.items())): trial for trial, values in reversed(asked.items())}
        fresh = {trial: asked[trial] for trial in sorted(trials.values()) if not study.earlier(asked[trial])}
        for trial, candidate in self._evaluate(fresh, _STAGES[:1] if self._measurer.size.games else _STAGES):
            study.tell(candidate, trial)
        for trial, values in asked.items():
            if trial not in fresh and (repeated := study.earlier(values)):
                study.tell(repeated, trial)
        study.put_back_unfinished()

    def _evaluate(
        self, asked: dict[int, dict[str, float]], stages: Sequence[float]
    ) -> Iterator[tuple[int, Candidate]]:
        """What became of each. If the time ends first, some are left out."""
        games: dict[int, GameFile] = {}
        refusals: dict[int, InputError] = {}
        for trial, values in asked.items():
            try:
                games[trial] = self._space.build(values)
            except InputError as error:
                refusals[trial] = error
        is_rough = self._needs_new_aims(games.values())
        with self._budget.timing(1):  # a generation's rough aims cost about as much as one's in full
            aimed = self._measurer.aimed(list(games.values()), QUICK if is_rough else FULL, self._time_is_up)
        running = usable(games, aimed, refusals)
        for trial, refusal in refusals.items():
            yield trial, _impossible(asked[trial], refusal)

        yield from self._sift(asked, running, is_rough, stages)

    def _sift(
        self,
        asked: dict[int, dict[str, float]],
        running: dict[int, Aimed],
        is_rough: bool,
        stages: Sequence[float],
    ) -> Iterator[tuple[int, Candidate]]:
        """Sample them stage by stage. Those with rough aims are measured afresh if they reach the end."""
        to_beat, ranked, sampled = self.best.cost or 0, list[int](), 0.0
        for share in stages:
            # The first stage is always finished: it is short, and it shows which candidate leads.
            with self._budget.timing(len(running) * (share - sampled)):
                results = self._measurer.measured(
                    list(running.values()), share, self._time_is_up if ranked else never
                )
            sampled = share
            if len(results) < len(running):
                leader = next(trial for trial in ranked if trial in running)
                yield leader, self._judged(asked[leader])
                return
            found = usable(running, results, refusals := dict[int, InputError]())
            for trial, refusal in refusals.items():
                del running[trial]
                yield trial, _impossible(asked[trial], refusal)
            to_beat = min([to_beat, *(cost(self._goals, each, optimism=-1) for each in found.values())])
            ranked = sorted(found, key=lambda trial: cost(self._goals, found[trial]))
            for trial, measures in found.items():
                goes_on = cost(self._goals, measures, optimism=1) <= to_beat
                if goes_on and share < stages[-1]:
                    continue
                del running[trial]
                if share == 1 and not is_rough:
                    yield trial, self._candidate(asked[trial], "judged", measures, share)
                elif share == 1 and goes_on:
                    yield trial, self._judged(asked[trial])
                else:
                    yield trial, self._candidate(asked[trial], "dropped", measures, share)

    def _needs_new_aims(self, games: Iterable[GameFile]) -> bool:
        given = self._space.game
        if not self._measurer.size.games and has_fixed_aim(given.boards[0]):
            return False
        hands = [board.hands for board in given.boards]
        return any(game.boards != given.boards or [b.hands for b in game.boards] != hands for game in games)

    def _judged(self, values: dict[str, float], share: float = 1) -> Candidate:
        if isinstance(found := self._measured(values, share), InputError):
            return _impossible(values, found)
        return self._candidate(values, "judged", found, share)

    def _measured(self, values: Values, share: float = 1) -> Measured | InputError:
        """With its aims found in full and its whole sample, in the time that is kept for that."""
        if not self._latest or self._latest[0] != values:
            try:
                game = self._space.build(values)
            except InputError as error:
                return error
            with self._budget.timing(1):
                self._latest = values, self._measurer.aimed([game])[0]
        if isinstance(aimed := self._latest[1], InputError):
            return aimed
        with self._budget.timing(share):
            return self._measurer.measured([aimed], share)[0]

    def _candidate(self, values: dict[str, float], fate: Fate, found: Measured, share: float) -> Candidate:
        measures = {goal.measure: found[goal.measure] for goal in self._goals}
        throws, games = self._measurer.size.times(share)
        miss = cost(self._goals, found)
        is_open = bool(games) and not miss and overall_verdict(self._goals, found) != "reached"
        if is_open and share >= _TO_MAKE_SURE:
            miss = _UNCONFIRMED * cost(self._goals, found, optimism=-1)
        return Candidate(
            values=values,
            fate=fate,
            cost=miss,
            throws=throws,
            games=games,
            measured={name: each.value for name, each in measures.items()},
            margins={name: each.margin for name, each in measures.items() if each.margin < math.inf},
            may_be_lucky=is_open and not miss,
        )


def _impossible(values: dict[str, float], refusal: InputError) -> Candidate:
    return Candidate(values=values, fate="impossible", reason=str(refusal))


# --- What the candidates so far suggest of the values that have not been judged.
# One candidate's few games say little, but together they show how each measure moves with the params.

# A surface is taken to be smooth over about this share of the params' ranges.
_SMOOTH_OVER = 0.3
# Values are drawn round the best so far, from ever less of each range.
_DRAWN, _REACHES = 200, (1, 0.3, 0.1)
# In tolerances. Changing a param must gain this much, and as much again for each whole range that it moves.
_FOR_A_CHANGE = 0.05


class Forecast:
    """A smooth surface for each goal's measure, which passes nearest to the candidates that are surest."""

    def __init__(self, space: Space, goals: Sequence[Goal], tried: Sequence[Candidate]) -> None:
        self._space, self._tried = space, tried
        self._surfaces = {goal: surface for goal in goals if (surface := self._surface(goal))}

    def better_than(
        self, best: Candidate, random: np.random.Generator, only_tried: bool
    ) -> dict[str, float] | None:
        """The values that look best of all that may yet be judged, if they look better than those."""
        settled = [each.values for each in self._tried if each.fate != "dropped"]
        dropped = [each for each in self._tried if each.fate == "dropped"]
        found = [each.values for each in dropped]
        costs = self._costs(found, best)
        for reach in () if only_tried else _REACHES:
            centre = found[int(np.argmin(costs))] if found else best.values
            drawn = [each for each in self._drawn(centre, reach, random) if each not in settled]
            found, costs = found + drawn, costs + self._costs(drawn, best)
        if found and min(costs) < self._costs([best.values], best)[0]:
            return found[int(np.argmin(costs))]
        # No smooth surface shows a narrow dip, but a candidate's own games may.
        leader = min([best, *dropped], key=lambda each: each.cost or 0)
        return leader.values if leader.games < best.games else None

    def _drawn(self, centre: Values, reach: float, random: np.random.Generator) -> list[dict[str, float]]:
        """Some params of each keep the value that they have at the `centre`, or had at the start."""
        columns = {}
        for name, each in self._space.tunables.items():
            steps = each.index(centre[name]) + random.normal(0, max(reach * each.count / 2, 0.7), _DRAWN)
            moved = [each.value(int(step)) for step in steps.round().clip(0, each.count - 1)]
            kinds = random.choice(3, _DRAWN, p=[0.6, 0.3, 0.1])
            columns[name] = np.choose(kinds, [moved, centre[name], each.start]).tolist()
        rows = dict.fromkeys(zip(*columns.values(), strict=True))
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _costs(self, values: Sequence[Values], judged: Candidate) -> list[float]:
        """At the worse end of intervals as wide as a `judged` candidate's, which favours the middle."""
        squares, start = np.zeros(len(values)), self._space.start
        for goal, surface in self._surfaces.items() if values else ():
            low, high = goal.bounds
            margin, share = min(judged.margins.get(goal.measure, 0), (high - low) / 2), is_share(goal.measure)
            ends = np.add.outer(surface(self._places(values)), (-margin, margin))
            ends = ends.clip(0, 1) if share else ends
            squares += [max(goal.miss(end, share) for end in pair) ** 2 for pair in ends.tolist()]
        changes = [
            sum(each[name] != start[name] for name in start) + self._space.distance(each) for each in values
        ]
        return list(np.sqrt(squares) + _FOR_A_CHANGE * np.array(changes))

    def _surface(self, goal: Goal) -> Callable[[Floats], Floats] | None:
        if not (known := [each for each in self._tried if goal.measure in each.margins]):
            return None
        found, margins = np.array([(it.measured[goal.measure], it.margins[goal.measure]) for it in known]).T
        least = goal.tolerance(goal.low) / 4  # no aim is quite the best, so even many throws leave this doubt
        noise = ((margins / 2) ** 2 + least**2) / (found.var() + least**2)
        places = self._places([each.values for each in known])
        surface: Callable[[Floats], Floats] = RBFInterpolator(
            places, found, smoothing=noise, kernel="multiquadric", epsilon=1 / _SMOOTH_OVER, degree=0
        )
        return surface

    def _places(self, values: Sequence[Values]) -> Floats:
        """In a cube whose diagonal is 1."""
        tunables = self._space.tunables
        places = [[it.index(each[name]) / (it.count - 1) for name, it in tunables.items()] for each in values]
        return np.array(np.divide(places, math.sqrt(len(tunables))))
