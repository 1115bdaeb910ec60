"""Tuning a board from start to finish: the search, a check of its winner, and the new file."""

import math
import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.toml.rewriting import with_params
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.files import PathLike, check_output, write_text
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, generator
from dicesim.execution import Workers
from dicesim.games.dice_attack.loop import Setup
from dicesim.games.dice_attack.match import play_games
from dicesim.games.dice_attack.match_summary import MatchCounts
from dicesim.games.dice_attack.players import Bot
from dicesim.physics import Engine, Physics
from dicesim.results.comparison import Change, Measures, changes
from dicesim.tables.columns import Table
from dicesim.throwing.aim_search import ENGINE
from dicesim.tuning.evaluator import CandidateEvaluator, check_throws, plans_or_raise
from dicesim.tuning.goals import Goal, GoalVerdict, goals_of, hands_for, samples
from dicesim.tuning.search import Search
from dicesim.tuning.space import Space
from dicesim.tuning.study import Candidate, Study

_PLAYERS = ("expert", "novice")


@dataclass(frozen=True, eq=False)
class Tuning:
    """`changes` and `match` compare the given board with the tuned one, on fresh throws."""

    board: Board
    params: dict[str, float]
    verdicts: dict[str, GoalVerdict]  # for each goal's measure
    changes: list[Change]
    match: list[Change]  # an expert against a novice; empty if no games were asked for
    seed: int
    stopped: str  # why the search did
    candidates: list[Candidate] = field(repr=False)
    goals: list[Goal] = field(repr=False)
    original: Board = field(repr=False)
    throws: tuple[Table, Table] = field(repr=False)  # of the check, before and after
    engine: Engine  # of the search
    checked_by: Engine  # which gave `verdicts`, `changes` and `match`
    search_changes: list[Change] = field(repr=False)  # `changes`, on the engine of the search

    @property
    def reached(self) -> bool:
        return all(verdict == "reached" for verdict in self.verdicts.values())


def study_path(out: Path) -> Path:
    return out.with_suffix(".sqlite")


def tune(
    board: BoardLike,
    out: PathLike,
    *,
    seconds: float = 600,
    candidates: int = 400,
    throws: int = 2000,
    games: int = 20,
    seed: int | None = None,
    accuracy: str = "normal",
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Tuning:
    """Search a board's [params] toward its [goals], and write the best board to `out`.

    The search ends after `seconds`, or after that many `candidates`, each judged by up to `throws` throws.
    It uses the numba engine unless `engine` says, and its winner is checked in PyBullet if that is installed.
    """
    out, space = Path(out), Space(load_board(board))
    original, goals = space.board, goals_of(space.board)
    checking_physics = Physics.of(None, accuracy)
    check_throws(throws)
    if not (0 < seconds < math.inf and candidates >= 1 and 0 <= games <= 10_000):
        raise InputError(
            "the budget is out of range. Give a time and candidates above 0, and up to 10,000 games."
        )
    _check(space, goals, out, resume, overwrite)

    with (
        Workers(workers, scheduler) as pool,
        closing(Study(study_path(out), space, seed, accuracy, engine, throws, resume, overwrite)) as study,
    ):
        search = Search(space, goals, study, pool, throws)
        stopped = search.run(seconds, candidates, progress)
        params = search.best.values
        boards = original, space.build(params)
        fresh = int(generator(study.seed, Stream.CHECK, 0).integers(2**62))
        checks = {
            physics: _check_throws(pool, boards, throws, fresh, physics, progress)
            for physics in dict.fromkeys((study.physics, checking_physics))
        }
        played = _match(pool, boards, games, fresh, checking_physics, progress)
        write_text(out, with_params(original, {**original.params, **params}))

    checked, tables = checks[checking_physics]
    found = {change.measure: change.second for change in checked}
    verdicts = {goal.measure: goal.verdict(found[goal.measure]) for goal in goals}
    return Tuning(
        board=boards[1],
        params=params,
        verdicts=verdicts,
        changes=checked,
        match=played,
        seed=study.seed,
        stopped=stopped,
        candidates=study.candidates,
        goals=goals,
        original=original,
        throws=tables,
        engine=study.physics.engine,
        checked_by=checking_physics.engine,
        search_changes=checks[study.physics][0],
    )


def _check(space: Space, goals: list[Goal], out: Path, resume: bool, overwrite: bool) -> None:
    board = space.board
    if not space.tunables:
        fix = "Under [params], give one a range, as in: size = { value = 30, min = 15, max = 60, step = 1 }"
        raise InputError(f"{board.name} has no param to tune. {fix}")
    if not goals:
        raise InputError(f"{board.name} has no goals. Under [goals], give one such as: mean_points = [9, 11]")
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: the tuned board is a board file. End its name in .toml.")
    if board.path and out.exists() and board.path.exists() and out.samefile(board.path):
        raise InputError(f"{out}: is the board being tuned, which is never replaced. Choose another name.")
    if resume and out.is_file() and not overwrite:
        raise InputError(
            f"{out}: already exists. To search on and replace it, give --force as well as --resume."
        )
    check_output(out, overwrite)
    for fault in space.faults:
        warnings.warn(fault.describe(board.name), DicesimWarning, stacklevel=3)


def _check_throws(
    pool: Workers, boards: Sequence[Board], throws: int, seed: int, physics: Physics, progress: Progress
) -> tuple[list[Change], tuple[Table, Table]]:
    """What changed from the first board to the second, with the throws at each."""
    evaluator = CandidateEvaluator(
        pool, seed, physics, lambda task, *count: progress(f"Checking: {task.lower()}", *count)
    )
    before, after = evaluator.tables([plans_or_raise(plans) for plans in evaluator.plans(boards)], throws)
    hand = hands_for(boards[0])[0]
    return changes(samples(boards[0], before), samples(boards[1], after), paired=True), (
        before[hand],
        after[hand],
    )


def _match(
    pool: Workers, boards: Sequence[Board], games: int, seed: int, physics: Physics, progress: Progress
) -> list[Change]:
    """The same games on each board alone."""
    if not games:
        return []
    task, distinct = "Checking: playing", list(dict.fromkeys(boards))
    progress(task, 0, games * len(distinct))
    try:
        setups = [
            Setup.of(_PLAYERS, [board], seed, physics.accuracy.name, physics.engine) for board in distinct
        ]
        Physics(ENGINE).prepare()
        bots = list(pool.map(_bot_for, setups))
        jobs = [
            (*pair, range(game, game + 1)) for pair in zip(setups, bots, strict=True) for game in range(games)
        ]
        all_counts = [MatchCounts(setup.seats) for setup in setups]
        for number, table in enumerate(pool.map(_play, jobs)):
            all_counts[number // games].add(table)
            progress(task, number + 1, len(jobs))
    except InputError as error:  # on a board that nobody can score on, a game never ends
        warnings.warn(f"no match was played, as {error}", DicesimWarning, stacklevel=3)
        return []
    return changes(_game_measures(all_counts[0]), _game_measures(all_counts[-1]), paired=True)


def _bot_for(setup: Setup) -> Bot:
    return Bot.prepared(setup.seats, setup.boards, silent)


def _play(job: tuple[Any, ...]) -> Table:
    return play_games(*job)


def _game_measures(counts: MatchCounts) -> Measures:
    return {
        "rounds a game": counts.samples("rounds"),
        "rerolls a game": counts.samples("rerolls"),
        "won by the expert": counts.samples("winner") == 0,
    }
