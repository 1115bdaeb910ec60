"""How a board or a game fares over the materials and hands that a real table might have."""

import math
from dataclasses import dataclass, field

from dicesim.batch.runner import BatchRunner, never
from dicesim.core import defaults
from dicesim.core.errors import InputError, or_raise
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import choose_seed
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike
from dicesim.physics import Engine, Physics
from dicesim.stats import Estimate, warn_of
from dicesim.throwing.aim_search import ADAPTING, Effort
from dicesim.tuning.conditions import AS_GIVEN, SEVERAL, Condition, adapted, conditions_for
from dicesim.tuning.goals import (
    Goal,
    GoalVerdict,
    Measured,
    game_to_judge,
    goals_of,
    needs_games,
    tolerance,
    worst_verdict,
)
from dicesim.tuning.measuring import (
    Aimed,
    Measurer,
    SampleSize,
    check_size,
    has_fixed_aim,
    interval_warnings,
    usable,
)

# A change counts if it is this many times its 95% margin. Luck alone then fails about one measure in twenty.
_CLEAR = 1.5
_AIMING_THROWS_A_GAME = 60


@dataclass(frozen=True)
class MeasureRange:
    """One measure over all the conditions."""

    as_given: Estimate
    least: Estimate
    least_at: str  # the condition
    greatest: Estimate
    greatest_at: str
    moved_most_by: str | None  # an assumption, unless none moves it clearly


@dataclass(frozen=True, eq=False)
class Robustness:
    """Every measure of a board or a game under each condition, and whether its goals hold in all of them."""

    game: GameFile = field(repr=False)
    seed: int
    engine: Engine
    size: SampleSize = field(repr=False)
    by_condition: dict[Condition, Measured] = field(repr=False)
    impossible: dict[str, str]  # for each condition in which it cannot be played, why not
    warnings: list[str]

    @property
    def measured(self) -> dict[str, Measured]:
        return {str(condition): found for condition, found in self.by_condition.items()}

    @property
    def goals(self) -> list[Goal]:
        return goals_of(self.game)

    @property
    def ranges(self) -> dict[str, MeasureRange]:
        return {measure: self._range(measure) for measure in self.by_condition[AS_GIVEN]}

    @property
    def verdicts(self) -> dict[str, GoalVerdict]:
        """The worst that each goal gets in any condition."""
        return {
            goal.measure: "NOT reached" if self.impossible else worst_verdict(self.verdicts_of(goal).values())
            for goal in self.goals
        }

    @property
    def holds(self) -> bool:
        return all(verdict == "reached" for verdict in self.verdicts.values())

    def verdicts_of(self, goal: Goal) -> dict[Condition, GoalVerdict]:
        return {
            condition: goal.verdict(found[goal.measure]) for condition, found in self.by_condition.items()
        }

    def extremes(self, measure: str) -> tuple[Condition, Condition]:
        """Where it is least, and where it is greatest."""
        rising = sorted(self.by_condition, key=lambda at: self.by_condition[at][measure].value)
        return rising[0], rising[-1]

    def swing(self, goal: Goal) -> float:
        """How far the conditions move its measure, as a multiple of the goal's width."""
        values, (low, high) = [each[goal.measure].value for each in self.by_condition.values()], goal.bounds
        return (max(values) - min(values)) / (high - low)

    def _range(self, measure: str) -> MeasureRange:
        found = {condition: each[measure] for condition, each in self.by_condition.items()}
        given, (least, greatest) = found[AS_GIVEN], self.extremes(measure)
        changes = {
            condition: change
            for condition, each in found.items()
            if condition.assumption != SEVERAL
            and (change := abs(each.value - given.value)) > tolerance(measure, given.value)
            and change > _CLEAR * math.hypot(each.margin, given.margin)
        }
        most = max(changes, key=changes.__getitem__).assumption if changes else None
        return MeasureRange(given, found[least], str(least), found[greatest], str(greatest), most)


def robustness(
    board: GameLike,
    *,
    rules: RulesLike | None = None,
    hand: PathLike | None = None,
    throws: int = defaults.ROBUSTNESS_THROWS,
    games: int = defaults.ROBUSTNESS_GAMES,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Robustness:
    """Measure a board or a game with other materials, tables, hands and card, with aims adapted to each.

    Each condition gets `throws` throws at a board, and `games` games of a game.
    """
    game, seed = game_to_judge(board, rules, hand), choose_seed(seed)
    physics = Physics.of(engine, accuracy)
    check_size(throws, games, "games")
    size = SampleSize(throws if game.is_board else 0, games if needs_games(game) else 0)
    with BatchRunner(workers, scheduler, progress=progress) as runner:
        found = measure_robustness(Measurer(runner, seed, physics, size), game)
    warn_of(found.warnings)
    return found


def measure_robustness(measurer: Measurer, game: GameFile) -> Robustness:
    size, conditions, refusals = (
        measurer.size,
        conditions_for(game.some_boards()),
        dict[Condition, InputError](),
    )
    [as_given] = map(or_raise, measurer.aimed([game]))
    pairs, effort = [(as_given, each) for each in conditions], _adapting_effort(as_given, size)
    aimed = usable(conditions, adapted(measurer.runner, pairs, effort, never), refusals)
    samples = usable(aimed, measurer.sampled(list(aimed.values())), refusals)
    if AS_GIVEN in refusals:
        raise refusals[AS_GIVEN]
    doubts = interval_warnings([samples[AS_GIVEN]])
    if size.throws and has_fixed_aim(game.boards[0]):
        doubts.append("[goals] fix the aim and the speed, so the hand does not adapt its single throws.")
    found = {condition: sample.estimates() for condition, sample in samples.items()}
    shared = [name for name in found[AS_GIVEN] if all(name in each for each in found.values())]
    found = {condition: {name: each[name] for name in shared} for condition, each in found.items()}
    impossible = {str(each): str(refusals[each]) for each in conditions if each in refusals}
    return Robustness(game, measurer.seed, measurer.physics.engine, size, found, impossible, doubts)


def _adapting_effort(aimed: Aimed, size: SampleSize) -> Effort:
    """A board's one aim is worth more care than each of a game's many. Larger samples get more too."""
    aims = {key for series in aimed.series for key in series.setup.aims}
    aims |= {(plan.options.board, plan.options.hand) for plan in aimed.plans.values()}
    throws = max(2 * size.throws, _AIMING_THROWS_A_GAME * size.games) / max(len(aims), 1)
    return ADAPTING._replace(throws=max(10, round(throws / ADAPTING.rounds / ADAPTING.trials)))
