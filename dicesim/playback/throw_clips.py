"""Single throws as clips: those of a stored run, or an endless stream at one board by a bot or a person."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from dicesim.board import Board
from dicesim.board.palette import PLAYER_COLORS
from dicesim.core import defaults
from dicesim.core.arrays import Floats, Launches, Rests, Status, Touch, Track
from dicesim.core.errors import DicesimWarning
from dicesim.core.notices import notify
from dicesim.physics import ACCURACIES, NORMAL, DieStates, Physics, is_installed
from dicesim.physics.engines import ADD_PYBULLET
from dicesim.playback.captions import badge_for, handful_sentence, label_for, lit_by, rest_sentence
from dicesim.playback.clips import (
    HOLD,
    LEAD,
    AimQuestion,
    Annotations,
    Clip,
    ClipSink,
    ask_for_aim,
    assembly,
)
from dicesim.playback.frame import Scoreboard
from dicesim.runs.handfuls import Handfuls
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.run import Run
from dicesim.scoring.scores import RestingDie, Scores, resting_dice
from dicesim.tables import columns
from dicesim.throwing import Aim
from dicesim.throwing.aim import NoAimError
from dicesim.throwing.aim_search import QUICK
from dicesim.throwing.hands import USUAL_SPEED
from dicesim.throwing.launches import HandThrow, clear_aim, throw_randoms

_RED = PLAYER_COLORS["red"]


def opening(options: ThrowOptions, assembles: bool = True) -> Clip:
    notes = Annotations(_scoreboard(options))
    return assembly(0, notes) if assembles else Clip(0, (), notes, notes)


def endless_clips(plan: LaunchPlan) -> Iterator[Clip]:
    board, scoreboard = plan.options.board, _scoreboard(plan.options)
    for index in itertools.count():
        toss = plan.options.physics.world(board).throw_together(plan.launches([index]), record=True)
        dice = _resting(board, toss.rests)
        speed = f" at {plan.aims([index]).speed[0]:.2f} m/s" * (plan.aim.style != "drop")
        yield _clip(board, dice, toss.tracks, scoreboard, f"Throw {index}", f" is a {plan.aim.style}{speed}.")


@dataclass(frozen=True)
class HandThrows:
    """A person throws at a board, as often as they like. The errors of the hand are added."""

    options: ThrowOptions

    @property
    def boards(self) -> tuple[Board, ...]:
        return (self.options.board,)

    def produce_clips(self, sink: ClipSink) -> None:
        board, hand, physics = self.options.board, self.options.hand, self.options.physics
        points, zone = list[int](), board.launch_zone
        advice = Aim(zone.styles[0], tuple(board.middle.tolist()), USUAL_SPEED)
        with suppress(NoAimError):  # a person may try where no bot could score
            advice = advice if Physics.of().is_compiling() else self.options.plan(sink.progress, QUICK).aim
        physics.world(board)
        panel = _scoreboard(self.options)
        for randoms in throw_randoms(self.options.seed):
            sink.add_clip(Clip(0, (), Annotations(panel), Annotations(panel)))
            question = AimQuestion("You", _RED, advice, hand, randoms, zone.styles)
            aim = ask_for_aim(sink, question, self._likely_stops)
            toss = physics.world(board).throw_together(self._launches(aim, [randoms]), record=True)
            dice = _resting(board, toss.rests)
            points.append(dice[0].points)
            clip = _clip(board, dice, toss.tracks, panel, f"Throw {len(points)}")
            panel = Scoreboard(board.name, f"{np.mean(points):.1f} points a throw, in {len(points)}")
            sink.add_clip(
                replace(clip, after=clip.after._replace(scoreboard=panel), lead=0.0, is_by_person=True)
            )

    def _launches(self, aim: Aim, randoms: Iterable[Floats]) -> Launches:
        board, hand = self.options.board, self.options.hand
        aim = clear_aim(board, aim, 1, ())
        return HandThrow.launches(board, [HandThrow(aim, hand, each) for each in randoms])

    def _likely_stops(self, aim: Aim) -> Floats | None:
        if (physics := Physics.of()).is_compiling():
            return None
        board, randoms = self.options.board, itertools.islice(throw_randoms(0), defaults.LIKELY_STOPS)
        rests = physics.world(board).throw_each(self._launches(aim, randoms))
        return np.asarray(rests.position[rests.status != Status.OFF_TABLE] - (0, 0, board.die.inradius))


def _resting(board: Board, rests: Rests) -> list[RestingDie]:
    dice = resting_dice(board, rests)
    return dice if board.fouls else [die._replace(first_touch=Touch.LAUNCH_ZONE) for die in dice]


def _scoreboard(options: ThrowOptions) -> Scoreboard:
    return Scoreboard(options.board.name, f"Hand: {options.hand.name}")


@dataclass(frozen=True)
class StoredThrows:
    """Each throw is simulated again for its path, but always ends as its row says."""

    run: Run
    title: str

    @property
    def boards(self) -> tuple[Board, ...]:
        return (self.run.board,)

    def produce_clips(self, sink: ClipSink) -> None:
        board, handfuls = self.run.board, Handfuls.of(self.run.columns).each()
        for number, rows in enumerate(handfuls, start=1):
            table = columns.rows_of(self.run.columns, rows)
            name, (dice, stored) = f"Throw {table['throw'][0]}", _stored_in(board, table)
            subtitle = f"{number} of {len(handfuls)} {self.title}" if len(handfuls) > 1 else name
            tracks = self._paths(table, name, stored)
            sink.add_clip(_clip(board, dice, tracks, Scoreboard(board.name, subtitle), name))

    def _paths(self, rows: columns.Table, name: str, stored: list[Track]) -> list[Track]:
        settings = self.run.settings
        if not (settings.engine and all(np.isfinite(rows.get(n, np.nan)).all() for n in columns.LAUNCH)):
            return stored  # only its rest is known
        if not is_installed(settings.engine):
            reason = "The run was thrown in PyBullet, which is not installed"
            notify(f"{reason}, so only its rests are shown. {ADD_PYBULLET}")
            return stored
        physics = Physics(settings.engine, ACCURACIES.get(settings.accuracy or "", NORMAL))
        world = physics.world((settings.thrown_on or settings.board).board)
        launches = columns.launches_in(rows, world.board)
        if world.buried(launches).any() or world.overlapping(DieStates.thrown(launches)):
            warning = f"{name} starts inside the table, a part or a die, so only its rest is shown."
            warnings.warn(warning, DicesimWarning, stacklevel=1)
            return stored
        toss, rests = world.throw_together(launches, record=True), columns.rests_in(rows, world.board)
        ends = (toss.rests.position, rests.position), (toss.rests.orientation, rests.orientation)
        if not all(np.allclose(new, old, rtol=0, atol=1e-6) for new, old in ends):
            cause = "has been changed" if settings.change else "is from another version or machine"
            reason = f"as the run {cause}. It is shown jumping to its stored rest"
            warnings.warn(f"{name} now ends differently, {reason}.", DicesimWarning, stacklevel=1)
        return [
            Track(
                path.times,
                np.vstack([path.position[:-1], rest.position]),
                np.vstack([path.orientation[:-1], rest.orientation]),
            )
            for path, rest in zip(toss.tracks, stored, strict=True)
        ]


def stored_rest(board: Board, rows: columns.Table, name: str) -> Clip:
    """The dice of one throw, shown only where they stopped."""
    return _clip(board, *_stored_in(board, rows), Scoreboard(board.name, name), name)


def _stored_in(board: Board, rows: columns.Table) -> tuple[list[RestingDie], list[Track]]:
    rests = columns.rests_in(rows, board)
    dice = resting_dice(board, rests, Scores(*(rows[each] for each in columns.WHOLE_SCORE)))
    poses = zip(rests.position[:, None], rests.orientation[:, None], strict=True)
    return dice, [Track(np.zeros(1), *pose) for pose in poses]


def _clip(
    board: Board, dice: list[RestingDie], tracks: list[Track], panel: Scoreboard, name: str, told: str = ""
) -> Clip:
    """`told` follows the throw's `name` until the dice stop."""
    lit, is_alone = tuple(dict.fromkeys(zone for die in dice for zone in lit_by(die))), len(dice) == 1
    if is_alone:
        label = label_for(board, 0, dice[0], tracks[0])
        after = Annotations(panel, rest_sentence(name, board, dice[0]), label, lit)
    else:
        badges = tuple(badge_for(board, index, die) for index, die in enumerate(dice) if die.face)
        after = Annotations(panel, handful_sentence(f"{name}'s dice", board, dice, True), None, lit, badges)
    moving, kinds = tuple((_RED, track) for track in tracks), tuple(die.kind for die in dice)
    clip = Clip(0, moving, Annotations(panel, name + told), after, LEAD, HOLD, is_poster=True, kinds=kinds)
    return replace(clip, thrown=0, is_handful=not is_alone)
