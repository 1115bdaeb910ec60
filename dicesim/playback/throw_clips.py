"""Single throws as clips: those of a stored run, or an endless stream at one board."""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dicesim.board import Board
from dicesim.board.palette import PLAYER_COLORS
from dicesim.core.arrays import Touch, Track
from dicesim.core.errors import DicesimWarning
from dicesim.core.notices import notify
from dicesim.physics import ACCURACIES, NORMAL, DieStates, Physics, is_installed
from dicesim.physics.engines import ADD_PYBULLET
from dicesim.playback.captions import badge_for, handful_sentence, label_for, lit_by, rest_sentence
from dicesim.playback.clips import HOLD, LEAD, Annotations, Clip, ClipSink, assembly
from dicesim.playback.frame import Scoreboard
from dicesim.runs.handfuls import Handfuls
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.run import Run
from dicesim.scoring.scores import RestingDie, Scores, resting_dice
from dicesim.tables import columns


def opening(options: ThrowOptions, assembles: bool = True) -> Clip:
    notes = Annotations(_scoreboard(options))
    return assembly(0, notes) if assembles else Clip(0, (), notes, notes)


def endless_clips(plan: LaunchPlan) -> Iterator[Clip]:
    board, scoreboard = plan.options.board, _scoreboard(plan.options)
    for index in itertools.count():
        toss = plan.options.physics.world(board).throw_together(plan.launches([index]), record=True)
        dice = resting_dice(board, toss.rests)
        dice = dice if board.fouls else [die._replace(first_touch=Touch.LAUNCH_ZONE) for die in dice]
        speed = f" at {plan.aims([index]).speed[0]:.2f} m/s" * (plan.aim.style != "drop")
        yield _clip(board, dice, toss.tracks, scoreboard, f"Throw {index}", f" is a {plan.aim.style}{speed}.")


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
    moving, kinds = tuple((PLAYER_COLORS["red"], track) for track in tracks), tuple(die.kind for die in dice)
    clip = Clip(0, moving, Annotations(panel, name + told), after, LEAD, HOLD, is_poster=True, kinds=kinds)
    return replace(clip, thrown=0, is_handful=not is_alone)
