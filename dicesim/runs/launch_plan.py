"""From what a user asks of a hand to every launch that it will make."""

from collections.abc import Hashable, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.parts import STYLES
from dicesim.board.solids import mats_of, solids_digest
from dicesim.board.toml.hand_files import with_hand_files
from dicesim.board.towers import mouth_of
from dicesim.core import defaults
from dicesim.core.arrays import Launches, Rests, to_mm
from dicesim.core.errors import InputError, look_up, quoted
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress
from dicesim.core.seeds import Stream, choose_seed, uniform_rows
from dicesim.dice import Die
from dicesim.physics import Physics
from dicesim.runs.handfuls import throw_handfuls
from dicesim.runs.settings import HandSettings
from dicesim.throwing import Aim, AimConstraints, Aims, Hand, Style, check_aim, find_aim, launch_each
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.throwing.handfuls import check_count
from dicesim.throwing.hands import check_lengths, check_speed, hand_named
from dicesim.throwing.launches import check_push, with_face_up
from dicesim.throwing.starts import check_start

# A number, or a range from which each throw draws its own.
Span = float | tuple[float, float]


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
        cls,
        board: BoardLike,
        hand: PathLike = defaults.HAND,
        style: Style | None = None,
        aim: tuple[Span, Span] | None = None,
        speed: Span | None = None,
        push: float | None = None,
        scatter: float = defaults.SCATTER,
        seed: int | None = None,
        accuracy: str = defaults.ACCURACY,
        engine: str | None = None,
        start: tuple[float, float] | None = None,
        die: str | None = None,
        launch: str | None = None,
        count: int = 1,
        face_up: int | None = None,
    ) -> Self:
        [board], [hand] = with_hand_files([load_board(board).using(die, launch)], [hand])
        board.check_launch_zone()
        if face_up is not None:
            _check_face_up(board.die, face_up, style := style or "drop")
        speeds, middle = None, None
        if speed is not None:
            low, high = _ends(speed)
            speeds, middle = (check_speed(low), check_speed(high)), (low + high) / 2
        target, spread = None, (0.0, 0.0)
        if aim is not None:
            if isinstance(aim, str) or not isinstance(aim, Sized) or len(aim) != 2:
                raise InputError(f"the aim {quoted(aim)} is not a point. Give (x, y), in metres.")
            (left, right), (near, far) = map(_ends, aim)
            check_lengths(left, right, near, far)
            target, spread = ((left + right) / 2, (near + far) / 2), ((right - left) / 2, (far - near) / 2)
        constraints = AimConstraints(style, target, middle, push, None if start is None else _point(start))
        styles = constraints.styles(board)
        check_count(count, styles == ("flick",))
        if constraints.start:
            check_start(board, constraints.start, "toss" if "toss" in styles else styles[0])
        check_push(board, push or 0)
        scaled_hand, seed = hand_named(hand, board).scaled(scatter), choose_seed(seed)
        physics = Physics.of(engine, accuracy)
        return cls(board, scaled_hand, scatter, constraints, speeds, seed, physics, spread, count, face_up)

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
    if not isinstance(face, int | np.integer) or not 1 <= face <= die.sides:
        raise InputError(f"the die has no face {quoted(face)}. Give `face_up=` from 1 to {die.sides}.")
    if look_up("style", style, STYLES) == "flick":
        raise InputError("a flicked die starts on a random face. Leave out `face_up=`, or use another style.")


def _point(start: tuple[float, float]) -> tuple[float, float]:
    try:
        x, y = np.array(start, dtype=float).reshape(2).tolist()
    except (ValueError, TypeError):
        raise InputError(f"the start {quoted(start)} is not a point. Give (x, y), in metres.") from None
    return x, y


def _ends(span: Span) -> list[float]:
    try:
        ends: list[float] = sorted(np.broadcast_to(np.array(span, dtype=float), 2).tolist())
    except (ValueError, TypeError):
        fix = "Give a number, or (low, high)."
        raise InputError(f"{quoted(span)} is not a number or a range. {fix}") from None
    return ends
