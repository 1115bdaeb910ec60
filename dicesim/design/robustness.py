"""The materials, hands and card that a real table might have, and how a board or a game fares with each."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from dicesim.batch.runner import BatchRunner, never
from dicesim.batch.runs.throws import LaunchPlan
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.errors import InputError, or_raise
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import choose_seed
from dicesim.core.stats import Estimate, warn_of
from dicesim.core.units import MM, Setting
from dicesim.design.goals import (
    NOMINAL,
    Goal,
    GoalVerdict,
    Measured,
    game_to_judge,
    goals_of,
    tolerance,
    worst_verdict,
)
from dicesim.design.measuring import (
    Aimed,
    Measurer,
    SampleSize,
    Series,
    check_size,
    has_fixed_aim,
    interval_warnings,
    usable,
)
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike
from dicesim.host.setup import Thrower, usual_aim
from dicesim.model import Board
from dicesim.model.board_file.document import Document
from dicesim.model.board_file.reading import with_params
from dicesim.model.board_file.schema import MATERIAL_LIMITS, MAX_ERRORS, MAX_GRIP, BoardSpec
from dicesim.model.materials import MATERIALS, USUAL_RANGES, Material
from dicesim.physics import Engine, Physics
from dicesim.throwing import Aim, find_aim
from dicesim.throwing.aim_search import ADAPTING, FULL, Effort
from dicesim.throwing.hands import HANDS, hand_named

_SEVERAL = "several at once"
_SCATTERS = {"a quarter smaller": 3 / 4, "a third larger": 4 / 3}
_GRIPS = {"halved": 0.5, "doubled": 2.0}
_THICKNESSES = {"a tenth thinner": 0.9, "a tenth thicker": 1.1}
_QUANTITIES = ("friction", "restitution")
# Either side of its own value, for a material that is not one of ours.
_OTHER_RANGE = 0.1
_LOW, _HIGH = 0, 1
_ROUGH = ADAPTING._replace(rounds=3, throws=15)
# A change counts if it is this many times its 95% margin. Luck alone then fails about one measure in twenty.
_CLEAR = 1.5
_AIMING_THROWS_A_GAME = 60


@dataclass(frozen=True)
class Condition:
    """One way in which a real table may differ from the file."""

    assumption: str  # such as "wood's friction"
    change: str  # such as "0.2"
    # Which end of its range, by material and quantity.
    ends: Mapping[tuple[str, str], int] = field(default_factory=dict, compare=False, repr=False)
    table: str | None = field(default=None, repr=False)
    scatter: float = field(default=1, repr=False)
    grip: float = field(default=1, repr=False)
    thickness: float = field(default=1, repr=False)

    def __str__(self) -> str:
        return self.change if self.assumption in ("", _SEVERAL) else f"{self.assumption}: {self.change}"

    def applied_to(self, board: Board) -> Board:
        settings: dict[str, Setting] = {"table.material": self.table} if self.table else {}
        used = _materials_of([board])
        for (name, quantity), end in self.ends.items():
            if name in used:
                settings[f"materials.{name}.{quantity}"] = _range(used[name], quantity)[end]
        if (self.scatter, self.grip) != (1, 1):
            settings |= _hand_settings(board, self.scatter, self.grip)
        if self.thickness != 1:
            settings |= _thickness_settings(board, self.thickness)
        return with_params(board, settings)


AS_GIVEN = Condition("", "as in the file")


def conditions_for(boards: Sequence[Board]) -> list[Condition]:
    """`AS_GIVEN` comes first."""
    used, found = _materials_of(boards), [AS_GIVEN]
    for name, material in used.items():
        for quantity in _QUANTITIES:
            for end, value in enumerate(_range(material, quantity)):
                found.append(Condition(f"{name}'s {quantity}", f"{value:g}", {(name, quantity): end}))
    tables = {board.table.material.name for board in boards}
    found += [Condition("table's surface", name, table=name) for name in USUAL_RANGES if {name} != tables]
    found += [Condition("hands' errors", words, scatter=scatter) for words, scatter in _SCATTERS.items()]
    found += [Condition("fingertip's grip", words, grip=grip) for words, grip in _GRIPS.items()]
    if "card" in used:
        for words, factor in _THICKNESSES.items():
            found.append(Condition("card's thickness", words, thickness=factor))

    def together(words: str, friction: int, restitution: int, which: int) -> Condition:
        ends = {(name, "friction"): friction for name in used}
        ends |= {(name, "restitution"): restitution for name in used}
        scatter, thickness = (list(each.values())[which] for each in (_SCATTERS, _THICKNESSES))
        return Condition(_SEVERAL, words, ends, scatter=scatter, thickness=thickness)

    return [*found, together("all slick", _LOW, _HIGH, _LOW), together("all rough", _HIGH, _LOW, _HIGH)]


def _materials_of(boards: Sequence[Board]) -> dict[str, Material]:
    """Those that a die can touch, as the first board that has each gives it."""
    found: dict[str, Material] = {}
    for board in boards:
        for part in (board.table, *board.launch_zones, *board.parts):
            found.setdefault(part.material.name, part.material)
    return found


def _range(material: Material, quantity: str) -> list[float]:
    """The usual range. If the file gives its own value, the range moves with it."""
    steps = [-_OTHER_RANGE, _OTHER_RANGE]
    if usual := USUAL_RANGES.get(material.name):
        steps = [end - getattr(MATERIALS[material.name], quantity) for end in usual[quantity]]
    least, most = MATERIAL_LIMITS[quantity]
    return [round(min(max(getattr(material, quantity) + step, least), most), 6) for step in steps]


def _hand_settings(board: Board, scatter: float, grip: float) -> Iterator[tuple[str, Setting]]:
    for name in dict.fromkeys((*HANDS, *board.hands)):
        hand = hand_named(name, board).scaled(scatter)
        heading, speed, placing, spin = (min(getattr(hand, key), most) for key, most in MAX_ERRORS.items())
        yield f"hands.{name}.heading", round(math.degrees(heading), 6)
        yield f"hands.{name}.speed", speed
        yield f"hands.{name}.placing", _length(placing)
        yield f"hands.{name}.spin", spin
        yield f"hands.{name}.grip", min(grip * hand.grip, MAX_GRIP)


def _thickness_settings(board: Board, factor: float) -> Iterator[tuple[str, Setting]]:
    """Every height of card changes, so that a ramp still meets the step that it leads to."""
    document = Document(board.source, board.name, board.params)
    spec = BoardSpec.model_validate(document.tables, context=document.context)
    of_card = {part.name for part in board.parts if part.material.name == "card" and not part.printed}
    for part in spec.parts:
        if part.name in of_card:
            yield f"parts.{part.name}.thickness", [_length(factor * each) for each in part.thickness]
    # Each is set, or one of wood might inherit the thickness of one of card.
    for zone in board.launch_zones:
        place, own = spec.every_launch_zone[zone.name]
        yield (
            ".".join(map(str, (*place, "thickness"))),
            _length(own.thickness * (factor if zone.material.name == "card" else 1)),
        )


def _length(metres: float) -> str:
    return f"{metres / MM:.6f} mm"


def _adapted(
    runner: BatchRunner,
    pairs: Sequence[tuple[Aimed, Condition]],
    effort: Effort,
    must_stop: Callable[[], bool],
) -> list[Aimed | InputError]:
    """Each game under its condition, or why it cannot be played there. If stopped, for the first."""
    return runner.outputs("Adapting the aims", partial(_adapt, effort), pairs, Physics.of(), must_stop)


def _adapt(effort: Effort, pair: tuple[Aimed, Condition]) -> Aimed | InputError:
    (game, plans, played, _), condition = pair
    if condition == AS_GIVEN:
        return pair[0]
    varied = cache(condition.applied_to)

    def plan_for(plan: LaunchPlan) -> LaunchPlan:
        board = varied(plan.options.board)
        options = replace(plan.options, board=board, hand=hand_named(plan.options.hand.name, board))
        aim = find_aim(board, options.hand, options.constraints, effort=effort, near=plan.aim)
        return LaunchPlan(options, aim, options.speeds or (aim.speed, aim.speed))

    def series_for(series: Series) -> Series:
        setup, aims = series.setup, dict[Thrower, Aim]()
        for (board, hand, style), near in setup.aims.items():
            key = Thrower(changed := varied(board), hand_named(hand.name, changed), style)
            aims[key] = usual_aim(key, effort=effort, near=near)
        return Series(game, replace(setup, boards=tuple(map(varied, setup.boards)), aims=aims))

    try:
        game = replace(game, boards=tuple(map(varied, game.boards)))
        plans = {hand: plan_for(plan) for hand, plan in plans.items()}
        return Aimed(game, plans, {name: series_for(series) for name, series in played.items()})
    except InputError as error:
        return error


@dataclass
class WorstCaseMeasurer(Measurer):
    """Gives each goal's measure as it is in whichever of the `conditions` takes it furthest from the goal."""

    goals: Sequence[Goal]
    conditions: Sequence[Condition]

    def aimed(
        self, games: Sequence[GameFile], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Aimed | InputError]:
        as_given, found = super().aimed(games, effort, must_stop), list[Aimed | InputError]()
        pairs = [(each, other) for each in as_given if isinstance(each, Aimed) for other in self.conditions]
        varied = _adapted(self.runner, pairs, ADAPTING if effort == FULL else _ROUGH, must_stop)
        for each in as_given:
            if isinstance(each, Aimed):
                own, varied = varied[: len(self.conditions)], varied[len(self.conditions) :]
                if len(own) < len(self.conditions):
                    break
                playable = each._replace(varied=tuple(one for one in own if isinstance(one, Aimed)))
                each = next((one for one in own if isinstance(one, InputError)), playable)
            found.append(each)
        return found

    def measured(
        self, candidates: Sequence[Aimed], share: float = 1, must_stop: Callable[[], bool] = never
    ) -> list[Measured | InputError]:
        every = super().measured(
            [one for each in candidates for one in (each, *each.varied)], share, must_stop
        )
        count = 1 + len(self.conditions)
        return [self._worst(every[start : start + count]) for start in range(0, len(every), count)]

    def _worst(self, results: Sequence[Measured | InputError]) -> Measured | InputError:
        if refusal := next((each for each in results if isinstance(each, InputError)), None):
            return refusal
        found = list(map(or_raise, results))
        worst = {goal.measure: goal.worst(each[goal.measure] for each in found) for goal in self.goals}
        return worst | {NOMINAL + measure: found[0][measure] for measure in worst}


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
            if condition.assumption != _SEVERAL
            and (change := abs(each.value - given.value)) > tolerance(measure, given.value)
            and change > _CLEAR * math.hypot(each.margin, given.margin)
        }
        most = max(changes, key=changes.__getitem__).assumption if changes else None
        return MeasureRange(given, found[least], str(least), found[greatest], str(greatest), most)


@checked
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

    Each condition gets `throws` throws at a board, or `games` games of a game.
    """
    game, seed = game_to_judge(board, rules, hand), choose_seed(seed)
    physics = Physics.of(engine, accuracy)
    check_size(throws, games, "games")
    size = SampleSize.of(game.is_played, throws, games)
    with BatchRunner(workers, scheduler, progress=progress) as runner:
        found = measure_robustness(Measurer(runner, seed, physics, size), game)
    warn_of(found.warnings)
    return found


def measure_robustness(measurer: Measurer, game: GameFile) -> Robustness:
    size, conditions = measurer.size, conditions_for(game.some_boards())
    [as_given], refusals = map(or_raise, measurer.aimed([game])), dict[Condition, InputError]()
    or_raise(*measurer.sampled([as_given]))  # so that a mistake is told before the long work
    pairs, effort = [(as_given, each) for each in conditions], _adapting_effort(as_given, size)
    aimed = usable(conditions, _adapted(measurer.runner, pairs, effort, never), refusals)
    samples = usable(aimed, measurer.sampled(list(aimed.values())), refusals)
    if AS_GIVEN in refusals:
        raise refusals[AS_GIVEN]
    doubts = interval_warnings([samples[AS_GIVEN]])
    if size.throws and has_fixed_aim(game.boards[0]):
        fixed = "the aim and the speed" if game.goals.speed else "the aim"
        doubts.append(f"[goals] fix {fixed}, so the hand does not adapt its single throws.")
    found = {condition: sample.estimates() for condition, sample in samples.items()}
    shared = [name for name in found[AS_GIVEN] if all(name in each for each in found.values())]
    found = {condition: {name: each[name] for name in shared} for condition, each in found.items()}
    impossible = {str(each): str(refusals[each]) for each in conditions if each in refusals}
    return Robustness(game, measurer.seed, measurer.physics.engine, size, found, impossible, doubts)


def _adapting_effort(aimed: Aimed, size: SampleSize) -> Effort:
    """A board's one aim is worth more care than each of a game's many. Larger samples get more too."""
    aims = {key for series in aimed.series.values() for key in series.setup.aims}
    aims |= {Thrower(plan.options.board, plan.options.hand) for plan in aimed.plans.values()}
    throws = max(2 * size.throws, _AIMING_THROWS_A_GAME * size.games) / max(len(aims), 1)
    return ADAPTING._replace(throws=max(10, round(throws / ADAPTING.rounds / ADAPTING.trials)))
