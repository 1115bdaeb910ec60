"""Measuring candidates by single throws, by whole games, or by both."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dicesim.batch.runner import BatchRunner
from dicesim.core.errors import InputError
from dicesim.host.game_file import GameFile
from dicesim.physics import Physics
from dicesim.stats import Estimate
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.tuning.evaluator import CandidateEvaluator, Plans, never
from dicesim.tuning.game_evaluator import GameEvaluator, Matches
from dicesim.tuning.goals import estimates, interval_warnings, measured


class SampleSize(NamedTuple):
    """Either is 0 if nothing is measured by it."""

    throws: int  # by each hand
    games: int  # between each set of players

    def times(self, share: float) -> "SampleSize":
        return SampleSize(*(math.ceil(share * count) for count in self))


class Aimed(NamedTuple):
    """A candidate for which every aim has been found."""

    game: GameFile
    plans: Plans
    matches: Matches | None
    varied: tuple["Aimed", ...] = ()  # the same under other conditions, if it is judged by those


class Measurer:
    def __init__(self, runner: BatchRunner, seed: int, physics: Physics, size: SampleSize) -> None:
        self.size = size
        self._throws, self._games = (
            CandidateEvaluator(runner, seed, physics),
            GameEvaluator(runner, seed, physics),
        )

    def aimed(
        self, games: Sequence[GameFile], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Aimed | InputError]:
        """If stopped, for the first games."""
        plans: Sequence[Plans | InputError] = [{}] * len(games)
        if self.size.throws:
            plans = self._throws.plans([game.boards[0] for game in games], effort, must_stop)
        matches: Sequence[Matches | InputError | None] = [None] * len(plans)
        if self.size.games:
            matches = self._games.matches(games[: len(plans)], effort, must_stop)

        def joined(
            game: GameFile, plans: Plans | InputError, matches: Matches | InputError | None
        ) -> Aimed | InputError:
            if isinstance(plans, InputError):
                return plans
            return matches if isinstance(matches, InputError) else Aimed(game, plans, matches)

        return list(map(joined, games, plans, matches))

    def measured(
        self, candidates: Sequence[Aimed], share: float = 1, must_stop: Callable[[], bool] = never
    ) -> list[dict[str, Estimate] | InputError]:
        """By this share of the whole sample. If stopped, for no candidate."""
        throws, games = self.size.times(share)
        found: list[dict[str, Estimate]] = [{} for _ in candidates]
        if throws:
            tables = self._throws.tables([each.plans for each in candidates], throws, must_stop)
            found = [
                measured(each.game.boards[0], table) for each, table in zip(candidates, tables, strict=False)
            ]
        if not (games and found):
            return list(found)
        played = self._games.samples([each.matches for each in candidates if each.matches], games, must_stop)
        return [
            samples if isinstance(samples, InputError) else estimates(*samples) | of_throws
            for of_throws, samples in zip(found, played, strict=False)
        ]

    def warnings(self, candidates: Sequence[Aimed]) -> list[str]:
        """About the intervals of what has been measured in full."""
        if not self.size.throws:
            return []
        tables = self._throws.tables([each.plans for each in candidates], self.size.throws)
        return interval_warnings(zip((each.game.boards[0] for each in candidates), tables, strict=True))
