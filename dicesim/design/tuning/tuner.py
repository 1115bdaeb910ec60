"""Tuning a board or a game from start to finish: the search, a check of its winner, and the new file."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from dicesim.batch.runner import BatchRunner
from dicesim.batch.tables.columns import Table
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.errors import InputError, RulesError, or_raise, quoted, warn
from dicesim.core.files import PathLike, check_output, is_file, locked, write_text
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, choose_seed, generator
from dicesim.core.stats import Change, warn_of
from dicesim.design.goals import (
    NOT_SAMPLED,
    Goal,
    GoalVerdict,
    Sampled,
    game_to_judge,
    goals_of,
    overall_verdict,
    worst_verdict,
)
from dicesim.design.measuring import (
    MOST_THROWS,
    Aimed,
    Measurer,
    Sample,
    SampleSize,
    check_size,
    interval_warnings,
    setup_for,
)
from dicesim.design.robustness import Condition, Robustness, measure_robustness
from dicesim.design.tuning.budget import Budget, OutOfTimeError
from dicesim.design.tuning.search import Search
from dicesim.design.tuning.space import Space
from dicesim.design.tuning.study import Candidate, Study, search_to_resume
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike, is_of_a_listed_board
from dicesim.host.matches.match import Match
from dicesim.host.matches.summary import check_games_end
from dicesim.model import Board
from dicesim.model.board_file.writing import files_to_copy, with_settings
from dicesim.physics import Engine, Physics

_MOST_CONDITIONS = 5
_MORE_THROWS = 5  # in each condition, as throws cost little beside the aims that they need
_SMALLER_SAMPLES = (1 / 8, 1 / 4, 1 / 2)
_LARGER_CHECKS = (2, 4, 8)  # times the sample, while a goal is neither confirmed nor ruled out


@dataclass(frozen=True, eq=False)
class Tuning:
    """`changes` and `match` compare a board with the tuned one. For a game, `game_changes` does."""

    params: dict[str, float]
    verdicts: dict[str, GoalVerdict]  # for each goal's measure
    changes: list[Change]
    match: list[Change]  # an expert against a novice
    seed: int
    stopped: str  # why the search did
    candidates: list[Candidate] = field(repr=False)
    goals: list[Goal] = field(repr=False)
    throws: tuple[Table, ...] = field(repr=False)  # of the check, before and after; none if boards are listed
    engine: Engine
    warnings: list[str]  # about the intervals
    game: GameFile = field(repr=False)
    original_game: GameFile = field(repr=False)
    game_changes: list[Change] = field(repr=False)
    robustness: Robustness | None = field(default=None, repr=False)  # of the tuned game, in a robust search

    @property
    def board(self) -> Board:
        """The first, if the game has several."""
        return self.game.some_boards()[0]

    @property
    def reached(self) -> bool:
        return all(verdict == "reached" for verdict in self.verdicts.values())


@checked
def tune(
    board: GameLike,
    out: PathLike,
    *,
    rules: RulesLike | None = None,
    seconds: float = defaults.TUNING_SECONDS,
    candidates: int = defaults.TUNING_CANDIDATES,
    throws: int = defaults.TUNING_THROWS,
    games: int = defaults.TUNING_GAMES,
    search_games: int | None = None,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
    robust: bool = False,
    hand: PathLike | None = None,
) -> Tuning:
    """Search the [params] of a board or a game toward its [goals], and write the best file to `out`.

    It all ends within `seconds`, or is refused. It tries at most that many `candidates`, each judged by up to
    `throws` throws or, if it is a game, `search_games` games: by default as many as the time allows.
    If it is `robust`, the goals are to hold in every condition that `robustness` tries.
    """
    budget = Budget(seconds)
    out, space = Path(out), Space(game_to_judge(board, rules, hand))
    original, goals = space.game, goals_of(space.game)
    most_games = search_games if (is_given := search_games is not None) else defaults.TUNING_SEARCH_GAMES
    check_size(throws, most_games)
    size = SampleSize.of(original.is_played, throws, most_games)
    if not (0 < seconds < math.inf and candidates >= 1 and 0 <= games <= 10_000):
        fix = "Give `seconds=` and `candidates=` above 0, and `games=` up to 10,000."
        raise InputError(f"the budget is out of range. {fix}")
    _check_arguments(space, goals, out, resume, overwrite)
    folders = original.path and original.path.parent, out.parent
    files_to_copy(original.source, original.params, folders)  # so that one in the way is told of now
    duels, study_file = 0 if size.games else games, out.with_suffix(".sqlite")
    if size.games and games not in (0, defaults.TUNING_GAMES):
        unused = "`games=` is not used, as the goals are for games. `search_games=` sets how many are played."
        warn(unused)

    with locked(out), BatchRunner(workers, scheduler) as runner, ExitStack() as stack:
        resumed = search_to_resume(study_file, resume, overwrite)
        if earlier := resumed and resumed.settings:  # it gives what the user has left out
            seed = earlier.seed if seed is None else seed
            engine = earlier.engine if engine is None else engine
            if size.games and not is_given:
                size = size._replace(games=earlier.search_games or size.games)
        seed, physics = choose_seed(seed), Physics.of(engine, accuracy)
        study = stack.enter_context(Study(study_file, space, seed, physics, size, robust, resumed))
        fresh = int(generator(study.seed, Stream.CHECK, 0).integers(2**62))
        watch = budget.watched(lambda task, *count: progress(f"Measuring: {_lowered(task)}", *count))
        check = Measurer(runner.reporting_to(watch), fresh, study.physics, study.size)
        study.physics.prepare()  # compiling is no part of what a check costs
        # The original's half of the check comes first, to show how much time to keep for the winner's.
        with budget.for_the_original():
            aimed = _aimed(check, original)
            if size.games and not (is_given or study.candidates):
                study.judge_by(_affordable(check, aimed, budget, _MOST_CONDITIONS if robust else 1))
            check.size = size = study.size
            wide = replace(check, size=size._replace(throws=min(_MORE_THROWS * size.throws, MOST_THROWS)))
            before, old_duels = _sample(check, aimed), _duels(check, original, duels)
            conditions = _hardest_conditions(replace(wide, seed=study.seed), original) if robust else ()
            budget.keep_as_long_for_the_check()
            search = Search(study, runner, budget, candidates, conditions)
            search.judge_the_original(before.estimates())
        stopped = search.run(progress)
        params = search.best.values
        tuned = space.build(params)
        try:
            after = _sample(check, winner := _aimed(check, tuned))
            in_conditions = measure_robustness(wide, tuned) if robust else None
        except OutOfTimeError:
            fix = "The search is saved. To check its winner, repeat it with `resume=True` and `candidates=1`."
            raise InputError(f"the winner took longer to check than the time that was left. {fix}") from None
        try:
            new_duels = _duels(check, tuned, duels if old_duels.measures else 0)
        except OutOfTimeError:
            warn("no match was played, as the time was up.")
            new_duels = NOT_SAMPLED
        with suppress(OutOfTimeError):
            for share in _LARGER_CHECKS:
                if overall_verdict(goals, after.estimates()) == "within sampling error":
                    after = _sample(check, winner, share)
        check_output(out, overwrite)  # something else may have written it meanwhile
        text = with_settings(original.source, {**original.params, **params}, folders)
        write_text(out, text, overwrite=True)

    warn_of(doubts := interval_warnings([before, after]))
    changes = before.sampled.changes_to(after.sampled)
    return Tuning(
        params=params,
        verdicts=_verdicts(goals, changes, in_conditions),
        changes=[] if size.games else changes,
        match=old_duels.changes_to(new_duels),
        seed=study.seed,
        stopped=stopped,
        candidates=study.candidates,
        goals=goals,
        throws=(before.stops, after.stops) if original.is_board else (),
        engine=study.physics.engine,
        warnings=doubts,
        game=tuned,
        original_game=original,
        game_changes=changes if size.games else [],
        robustness=in_conditions,
    )


def _aimed(measurer: Measurer, game: GameFile) -> Aimed:
    return or_raise(*measurer.aimed([game]))


def _sample(measurer: Measurer, aimed: Aimed, share: float = 1) -> Sample:
    return or_raise(*measurer.sampled([aimed], share))


def _affordable(measurer: Measurer, aimed: Aimed, budget: Budget, samples: int) -> SampleSize:
    """Some games cost a hundred times as much as others, and only playing them tells."""
    for share in _SMALLER_SAMPLES:
        _sample(measurer, aimed, share)
        if not budget.has_time_to_double(samples):
            return measurer.size.times(share)
    return measurer.size


def _duels(measurer: Measurer, game: GameFile, count: int) -> Sampled:
    """Games between an expert and a novice."""
    if not count:
        return NOT_SAMPLED
    try:
        setup = setup_for(game, game.duel, measurer.seed, measurer.physics, rotates=True)
        played = Match.play(measurer.runner, setup, count, keep_rows=False).counts
        check_games_end(played.games, played.reason)
    except RulesError:
        raise
    except InputError as error:  # on a board that nobody can score on, a game never ends
        warn(f"no match was played, as {error}")
        return NOT_SAMPLED
    keys = {"rounds a game": "rounds", "rerolls a game": "rerolls"}
    found = {name: played.games[key] for name, key in keys.items()}
    found["won by the expert"] = played.games["winner"] == 0
    return Sampled(found, {name: played.limits[key] for name, key in keys.items()})


def _hardest_conditions(measurer: Measurer, game: GameFile) -> Sequence[Condition]:
    """Those that a robust search judges by. All of them would leave time for few candidates.

    They take the goals' measures to their ends, from the goal whose measure moves most.
    """
    found = measure_robustness(measurer, game)
    goals = sorted(found.goals, key=found.swing, reverse=True)
    return list(dict.fromkeys(at for goal in goals for at in found.extremes(goal.measure)))[:_MOST_CONDITIONS]


def _verdicts(
    goals: list[Goal], changes: list[Change], robustness: Robustness | None
) -> dict[str, GoalVerdict]:
    found = {change.measure: change.second for change in changes}
    verdicts = {goal.measure: goal.verdict(found[goal.measure]) for goal in goals}
    throughout = robustness.verdicts if robustness else verdicts
    return {measure: worst_verdict([verdict, throughout[measure]]) for measure, verdict in verdicts.items()}


def _check_arguments(space: Space, goals: list[Goal], out: Path, resume: bool, overwrite: bool) -> None:
    board = space.game
    if not space.tunables:
        fix = "Under [params], give one a range, as in: size = { value = 30, min = 15, max = 60, step = 1 }"
        use = 'Then write its name in place of a number, as in: radius = "size"'
        raise InputError(f"{board.name} has no param to tune. {fix}. {use}")
    if not goals:
        example = "rounds = [5, 7]" if board.is_played else "mean_points = [9, 11]"
        raise InputError(f"{board.name} has no goals. Under [goals], give one such as: {example}")
    if loose := [name for name in board.params if is_of_a_listed_board(board, name)]:
        fix = "Change that board's file, or add it to the game's [params]."
        problem = f"{quoted(loose[0])} is set on a listed board, and the tuned file could not keep it"
        raise InputError(f"{problem}. {fix}")
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: the tuned board is a board file. End its name in .toml.")
    paths = filter(None, (board.path, *(each.path for each in board.boards)))
    if is_file(out) and any(is_file(path) and out.samefile(path) for path in paths):
        raise InputError(f"{out}: is the board being tuned, which is never replaced. Choose another name.")
    if resume and is_file(out) and not overwrite:
        fix = "To search on and replace it, give `overwrite=True` as well as `resume=True`."
        raise InputError(f"{out}: already exists. {fix}")
    check_output(out, overwrite)
    for index, fault in space.faults:
        warn(fault.describe(board.boards[index].name))


def _lowered(task: str) -> str:
    return task[:1].lower() + task[1:]
