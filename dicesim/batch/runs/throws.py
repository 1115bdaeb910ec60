"""Many throws of a die or a handful: a number of them, or enough to know mean points to a given margin."""

import hashlib
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from dicesim.batch.result import BatchSize
from dicesim.batch.runner import BatchRunner, Job
from dicesim.batch.runs.rows import (
    Handfuls,
    as_in_run,
    check_launches,
    check_source,
    completed,
    handful_columns,
    score_columns,
    throw_handfuls,
)
from dicesim.batch.runs.run import Run, dice_table
from dicesim.batch.runs.settings import HandSettings, RunSettings
from dicesim.batch.runs.summary import ThrowCounts
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table
from dicesim.batch.tables.files import whole
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.arrays import Ints, Launches, Rests, to_mm
from dicesim.core.errors import InputError, look_up, quoted, warn
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, choose_seed, uniform_rows
from dicesim.model import Board, BoardLike, load_board
from dicesim.model.board_file.hand_files import with_hand_files
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.dice import Die
from dicesim.model.launch_zones import STYLES
from dicesim.model.solids import mats_of, solids_digest
from dicesim.model.towers import mouth_of
from dicesim.physics import Physics
from dicesim.throwing import Aim, AimConstraints, Aims, Hand, Style, check_aim, find_aim, launch_each
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.throwing.handfuls import check_count
from dicesim.throwing.hands import check_lengths, check_speed, hand_named
from dicesim.throwing.launches import check_push, with_face_up
from dicesim.throwing.starts import check_start

# --- From what a user asks of a hand to every launch that it will make.

# A number, or a range from which each throw draws its own.
Span = float | tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class AskedThrow:
    """The arguments of `throw` that say how the dice are thrown. They are not checked yet."""

    hand: PathLike = defaults.HAND
    die: str | None = None
    launch: str | None = None
    count: int = 1
    style: Style | None = None
    aim: tuple[Span, Span] | None = None
    speed: Span | None = None
    push: float | None = None
    start: tuple[float, float] | None = None
    face_up: int | None = None
    scatter: float = defaults.SCATTER


_USUAL, _NUMBA = AskedThrow(), Physics.of()


@dataclass(frozen=True)
class ThrowOptions:
    """Throws as they were asked for, checked. The aim may still have to be found."""

    board: Board
    hand: Hand
    scatter: float
    constraints: AimConstraints
    speeds: tuple[float, float] | None
    seed: int
    physics: Physics
    spread: tuple[float, float] = (0.0, 0.0)  # of the target, either side of that in `constraints`
    count: int = 1  # of the dice in each throw
    face_up: int | None = None  # on every die as it is let go

    @classmethod
    def of(
        cls, board: BoardLike, asked: AskedThrow = _USUAL, seed: int | None = None, physics: Physics = _NUMBA
    ) -> Self:
        [board], [name] = with_hand_files([load_board(board).using(asked.die, asked.launch)], [asked.hand])
        board.check_launch_zone()
        style, count, face_up = asked.style, asked.count, asked.face_up
        if face_up is not None:
            _check_face_up(board.die, face_up, style := style or "drop")
        speeds, middle = None, None
        if asked.speed is not None:
            low, high = _ends(asked.speed)
            speeds, middle = (check_speed(low), check_speed(high)), (low + high) / 2
        target, spread = None, (0.0, 0.0)
        if asked.aim is not None:
            (left, right), (near, far) = map(_ends, asked.aim)
            check_lengths(left, right, near, far)
            target, spread = ((left + right) / 2, (near + far) / 2), ((right - left) / 2, (far - near) / 2)
        start = asked.start and (float(asked.start[0]), float(asked.start[1]))
        constraints = AimConstraints(style, target, middle, asked.push, start)
        styles = constraints.styles(board)
        check_count(count, styles == ("flick",))
        if constraints.start:
            check_start(board, constraints.start, "toss" if "toss" in styles else styles[0])
        check_push(board, asked.push or 0)
        hand, seed = hand_named(name, board).scaled(asked.scatter), choose_seed(seed)
        return cls(board, hand, asked.scatter, constraints, speeds, seed, physics, spread, count, face_up)

    def plan(self, progress: Progress, effort: Effort = FULL) -> "LaunchPlan":
        """A handful is aimed as one die would be, but is never flicked."""
        board, constraints = self.board, self.constraints
        if self.count > 1 and "flick" in (styles := constraints.styles(board)):
            others = tuple(style for style in styles if style != "flick")
            board = replace(board, launch_zone=replace(board.launch_zone, styles=others))
        if self.face_up and constraints.style == "drop" and not (constraints.target or board.is_all_prisms):
            constraints = replace(constraints, target=_mouth_to_test(board))
        aim = find_aim(board, self.hand, constraints, progress, effort)
        check_aim(self.board, aim, self.count)
        return LaunchPlan(self, aim, self.speeds or (aim.speed, aim.speed))


@dataclass(frozen=True)
class LaunchPlan:
    """All that is needed to make any throw from its index."""

    options: ThrowOptions
    aim: Aim
    speeds: tuple[float, float]

    @property
    def key(self) -> Hashable:
        """All that decides where its dice stop, and which are fouls, for one seed.

        Print on the table decides fouls, but for a flick, which starts on the launch zone. It also names what
        dice touch, so rests that are shared by this key must not be asked that.
        """
        options, board = self.options, self.options.board
        mats = mats_of(board).wkb if board.fouls and self.aim.style != "flick" else None
        throw = self.aim, self.speeds, options.hand, options.spread, options.count, options.face_up
        return solids_digest(board), mats, throw

    def aims(self, indices: Sequence[int]) -> Aims:
        options, (low, high) = self.options, self.speeds
        aims = Aims.repeated(options.board, replace(self.aim, speed=low), len(indices))
        if any(options.spread):
            shares = 2 * uniform_rows(options.seed, Stream.TARGET, indices, 2) - 1
            aims = replace(aims, target=np.round(aims.target + shares * options.spread, 6))
        if low != high:
            shares = uniform_rows(options.seed, Stream.SPEED, indices, 1)[:, 0]
            aims = replace(aims, speed=np.maximum(low, np.round(low + shares * (high - low), 6)))
        return aims

    def launches(self, indices: Sequence[int]) -> Launches:
        """The dice of each throw follow each other."""
        options = self.options
        board, face, hand = options.board, options.face_up, options.hand
        mouth = mouth_of(board) if face else None
        dice = launch_each(board, self.aims(indices), hand, options.seed, indices, options.count, mouth)
        return with_face_up(board.die, dice, face, hand) if face else dice

    def rests(self, launches: Launches, physics: Physics | None = None) -> Rests:
        options = self.options
        counts = np.full(len(launches) // options.count, options.count)
        return throw_handfuls((physics or options.physics).world(options.board), launches, counts)

    def hand_settings(self) -> HandSettings:
        x, y, push = to_mm(np.array([*self.aim.target, self.aim.push])).tolist()
        hand, scatter = self.options.hand.name, self.options.scatter
        return HandSettings(
            hand=hand,
            scatter=scatter,
            style=self.aim.style,
            aim_mm=(x, y),
            speed_m_s=self.speeds,
            push_mm=push,
            start_mm=self.aim.start and to_mm(np.array(self.aim.start)).tolist(),
            aim_spread_mm=to_mm(np.array(self.options.spread)).tolist(),
            count=self.options.count,
            face_up=self.options.face_up,
        )


def _mouth_to_test(board: Board) -> tuple[float, float]:
    """A search would drop the dice straight into the tray."""
    if not (mouth := mouth_of(board)):
        problem = f"{board.name} has no mouth: no high opening with walls all round that a die can fall into"
        raise InputError(f"{problem}. If a mesh lies on its side, give it an `up`. Or else give `aim=`.")
    return mouth.at


def _check_face_up(die: Die, face: int, style: Style) -> None:
    if not 1 <= face <= die.sides:
        raise InputError(f"the die has no face {quoted(face)}. Give `face_up=` from 1 to {die.sides}.")
    if look_up("style", style, STYLES) == "flick":
        raise InputError("a flicked die starts on a random face. Leave out `face_up=`, or use another style.")


def _ends(span: Span) -> list[float]:
    return sorted(np.broadcast_to(np.array(span, dtype=float), 2).tolist())


# --- The library's `throw` and `throw_from`.

MAX_THROWS = 10_000_000

# With fewer, a run would too often stop just because its first throws happened to be alike.
_LEAST_FOR_UNTIL = 1000
# Standard errors, in the margin of a mean of very many throws.
_Z = 1.96


@checked
def throw(
    board: BoardLike,
    n: int | None = None,
    *,
    until: float | None = None,
    count: int = 1,
    die: str | None = None,
    launch: str | None = None,
    hand: PathLike = defaults.HAND,
    style: Style | None = None,
    aim: tuple[Span, Span] | None = None,
    speed: Span | None = None,
    push: float | None = None,
    start: tuple[float, float] | None = None,
    face_up: int | None = None,
    scatter: float = defaults.SCATTER,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    keep_rows: bool = True,
    progress: Progress = silent,
) -> Run:
    """Throw at an empty board: `n` times, or `until` a die's mean points are known to within that much.

    Each throw is of `count` dice of the kind `die`, from the zone `launch`.
    The hand finds whichever of style, aim, speed, push and start are left out. Lengths are in metres, and
    `speed` is in m/s. Where a number of `aim` or `speed` is a pair, each throw draws its own from that range.
    With `face_up`, every die starts with that face up, and the summary says how well the throw mixes them.
    """
    batch_size, physics = _batch_size(n, until, count), Physics.of(engine, accuracy)
    how = AskedThrow(
        hand=hand,
        die=die,
        launch=launch,
        count=count,
        style=style,
        face_up=face_up,
        aim=aim,
        speed=speed,
        push=push,
        start=start,
        scatter=scatter,
    )
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        options = ThrowOptions.of(board, how, runner.seed(seed), physics)
        plan = options.plan(progress)
        settings = RunSettings(
            board=EmbeddedBoard.of(options.board),
            accuracy=physics.accuracy.name,
            engine=physics.engine,
            seed=options.seed,
            thrower=plan.hand_settings(),
            asked=batch_size,
        )
        empty, size, needed = Run.empty(settings), max(physics.throws_a_second // count, 1), None
        if until is not None:
            size = min(size, _LEAST_FOR_UNTIL)
            needed = partial(throws_needed, empty.counts, options.board, until)
        job = Job("Throwing", batch_size.count, size, partial(_throw_planned, plan), physics, needed=needed)
        run = runner.run(job, empty, keep_rows)
    if until is not None:
        _warn_if_short(run.counts, run.board, until, MAX_THROWS // count)
    return run


def _batch_size(n: int | None, until: float | None, count: int) -> BatchSize:
    check_count(count, is_flick=False)
    most = MAX_THROWS // count
    if n is None and until is None:
        raise InputError("say how many dice to throw: give n, or until, or both.")
    if n is not None and not 1 <= n <= most:
        raise InputError(f"cannot make {n} throws. Ask for 1 to {most:,}.")
    if until is not None and not 1e-6 <= until < math.inf:
        raise InputError(f"mean points cannot be known to within {until:g}. Give a margin such as 0.1.")
    return BatchSize(count=n or most, until=until)


@checked
def throw_from(
    board: BoardLike,
    launches: Run | PathLike,
    *,
    die: str | None = None,
    launch: str | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Run:
    """Throw each launch in a run or a table, alone or with its handful. Its other columns are kept.

    The kind of die and the launch zone are the run's, unless `die` or `launch` names another.
    """
    board, physics = load_board(board), Physics.of(engine, accuracy)
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        source = dice_table(launches)
        board = as_in_run(board, source.path, source.settings, die, launch)
        replaced = (*columns.POSE, "status", "foul", "touched", *columns.READ_FROM_A_POSE)
        places, given = whole(source.blocks(columns.LAUNCH, replaced))
        if made_for := source.settings:
            check_source(places, given, (made_for.thrown_on or made_for.board).board, board)
        check_launches(places, given, physics.world(board))
        order, counts = Handfuls.of(given)
        every, starts = columns.launches_in(given, board).take(order), np.append(0, counts.cumsum())
        parts = columns.stacked(given, columns.LAUNCH), order, counts, every.kind
        digest = hashlib.sha256(b"".join(each.tobytes() for each in parts)).hexdigest()
        asked = BatchSize(count=len(every), launches=digest)
        settings = RunSettings(
            board=EmbeddedBoard.of(board), accuracy=physics.accuracy.name, engine=physics.engine, asked=asked
        )

        def handfuls(chunk: range) -> tuple[Launches, Ints]:
            return every.take(slice(starts[chunk.start], starts[chunk.stop])), counts[
                chunk.start : chunk.stop
            ]

        def as_given(rows: Table) -> Table:
            numbered = {"throw": np.arange(len(every))} | given
            return completed(board, numbered | columns.rows_of(rows, np.argsort(order)))

        size = max(physics.throws_a_second // int(counts.max()), 1)
        job = Job("Throwing", len(counts), size, partial(_throw_given, board, physics), physics, handfuls)
        run = runner.run(job, Run.empty(settings), complete=as_given)
        return Run.of(run.columns, run.settings)  # only the whole rows say which dice go together


def _throw_planned(plan: LaunchPlan, indices: range) -> Table:
    """The rows of some of a plan's throws."""
    board, count, launches = plan.options.board, plan.options.count, plan.launches(indices)
    aims = plan.aims(indices).take(np.arange(len(indices)).repeat(count))
    lengths = to_mm(np.column_stack([aims.target, aims.push]))
    intent: Table = {
        "style": aims.style.astype(object),
        **handful_columns(indices, count),
        "speed_m_s": aims.speed,
        **dict(zip(("aim_x_mm", "aim_y_mm", "push_mm"), lengths.T, strict=True)),
    }
    if face := plan.options.face_up:
        intent["start_face"] = np.full(len(launches), face)
    return completed(board, intent | _rows(board, launches, plan.rests(launches)))


def _throw_given(board: Board, physics: Physics, handfuls: tuple[Launches, Ints]) -> Table:
    return _rows(board, handfuls[0], throw_handfuls(physics.world(board), *handfuls))


def _rows(board: Board, launches: Launches, rests: Rests) -> Table:
    ends = columns.rest_columns(rests) | columns.touched_column(rests)
    return columns.launch_columns(launches) | ends | score_columns(board, rests)


def throws_needed(counts: ThrowCounts, board: Board, until: float) -> int:
    """No more than have been thrown, if both ends of the interval are within `until`. Otherwise a forecast.

    The part of the margin that comes from the points' spread shrinks with the root of the count. The rest
    allows for throws that have not come up, and shrinks with the count itself.
    """
    if (thrown := counts.handfuls or counts.throws) < 2:
        return _LEAST_FOR_UNTIL
    margin = counts.mean_points(board).margin
    spread = min(margin, _Z * math.sqrt(counts.points_squares) / counts.throws)
    root = (spread + math.sqrt(spread**2 + 4 * until * (margin - spread))) / (2 * until)
    return max(_LEAST_FOR_UNTIL, math.ceil(thrown * root**2))


def _warn_if_short(counts: ThrowCounts, board: Board, until: float, most: int) -> None:
    if (wanted := throws_needed(counts, board, until)) <= (thrown := counts.handfuls or counts.throws):
        return
    warning = f"mean points are not yet known to within {until:g} after {thrown} throws."
    if wanted == _LEAST_FOR_UNTIL:
        reason = f"It takes at least {wanted:,} to be sure."
    elif wanted > most:
        reason = f"That needs more than the limit of {most:,}. Give a wider margin."
    else:
        reason = f"That needs about {round(wanted, 2 - len(str(wanted))):,}."
    warn(f"{warning} {reason}")
