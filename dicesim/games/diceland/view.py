"""Diceland's own words, clips and clicks, as the host asks for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dicesim.board import Board
from dicesim.board.palette import PLAYER_COLORS
from dicesim.core import defaults
from dicesim.core.arrays import Floats, Track
from dicesim.core.units import MM
from dicesim.games.diceland import commentary, rules, scene
from dicesim.games.diceland.actions import Armies, Attack, Choose, Heal, Move, Place, Roll, Stay
from dicesim.games.diceland.battlefield import members
from dicesim.games.diceland.results import DicelandGame, DicelandMatch, diceland_file
from dicesim.games.diceland.rules import GameState, Phase
from dicesim.games.diceland.scenarios import load_scenario, shipped_scenarios
from dicesim.games.diceland.scene import TERRAIN_RULES, DicelandScene, lit_tiles, pose, scoreboard_for
from dicesim.games.diceland.steps import Handful, Step, StepReader
from dicesim.games.diceland.window_input import DicelandInput
from dicesim.host.events import Event
from dicesim.host.game import Game
from dicesim.host.game_file import GameFile
from dicesim.host.rules import Turn
from dicesim.host.seats import Seat
from dicesim.host.terminal import Terminal
from dicesim.host.views import Flags, View
from dicesim.playback.clips import Annotations, BoardAnalysis, Clip, ClipSink, GameResult, assembly
from dicesim.playback.frame import Arrow, LitZones
from dicesim.playback.layout import ScoreRow, ScoreTable


class DicelandView(View):
    RECORD, MATCH, CAMERA = DicelandGame, DicelandMatch, "map"
    COMMAND, PLACE = ("diceland", "watch"), "Map"

    def __init__(self, record: DicelandGame, is_live: bool = False) -> None:
        super().__init__(record, is_live)
        self._field, self._names = record.field, [seat.name for seat in record.seats]
        self._steps, self._scene = StepReader(record.field), DicelandScene(record.field)
        self._builder = ClipBuilder(self._scene, record.seats)

    @classmethod
    def places(cls, files: Iterable[tuple[str, Path, set[str]]]) -> dict[str, Flags]:
        sizes = (defaults.DICELAND_TILES, 8, 12, 24, 36)
        maps: dict[str, Flags] = {f"Random, {tiles} tiles": {"tiles": tiles} for tiles in sizes}
        maps |= {load_scenario(path).name: {"scenario": str(path)} for path in shipped_scenarios().values()}
        return maps | {name: {"scenario": str(path)} for name, path, keys in files if "map" in keys}

    @classmethod
    def game_for(cls, flags: Flags) -> GameFile:
        return diceland_file(flags.get("tiles"), flags.get("scenario"))

    @cached_property
    def boards(self) -> tuple[Board, ...]:
        return (self._scene.board,)

    def title(self) -> str:
        players = " against ".join(seat.label for seat in self.record.seats)
        return f"Diceland: {players}, on {self._field.name}"

    def more_rules(self) -> list[tuple[str, str]]:
        kinds = (kind for kind in TERRAIN_RULES if kind in self._field.terrain)
        return [(kind.name.capitalize(), TERRAIN_RULES[kind].whole) for kind in kinds]

    def opening(self, sink: ClipSink) -> list[Clip]:
        sink.send_update(BoardAnalysis(legend=scene.legend_of(self._field)))
        return [assembly(0, Annotations(scoreboard_for(self._steps.state, self.record.seats)))]

    def lines(self, event: Event) -> list[str]:
        return commentary.lines_for(self._names, step) if (step := self._steps.add(event)) else []

    def clips(self, event: Event) -> Iterable[Clip]:
        return self._builder.clips(step) if (step := self._steps.add(event)) else []

    def ask_by_typing(self, terminal: Terminal, game: Game, turn: Turn) -> Any:
        return commentary.ask_for_action(terminal, self._names, self._steps.state, turn.options)

    def ask_in_window(self, sink: ClipSink, game: Game, turn: Turn) -> Any:
        return sink.ask(DicelandInput(self._steps.state, self.record.seats))


_MOVES_LOGGED = 5
_MOVE_SECONDS, _ARC = 0.45, 16 * MM
# Seconds to read each kind of step.
_HOLDS = {Armies: 2.0, Place: 0.15, Attack: 0.9, Roll: 1.5, Choose: 1.5, Move: 0.5, Stay: 0.4, Heal: 0.8}

# A seat, and a tile's number; or for a spare die, -1 less its place in the reserve.
_Spot = tuple[int, int]
_Pose = tuple[Floats, Floats]
_Dice = tuple[tuple[str, Track], ...]


class ClipBuilder:
    def __init__(self, scene: DicelandScene, seats: Sequence[Seat]) -> None:
        self._scene, self._seats, self._names = scene, seats, [seat.name for seat in seats]
        self._in_tray: _Dice = ()
        self._after_rounds: list[GameState] = []
        self._log: tuple[str, ...] = ()

    def clips(self, step: Step) -> Iterator[Clip]:
        """A move joins the log once its dice have been rolled."""
        before, caption = self._log, commentary.describe_step(step, self._names)
        self._log = (*before, caption)[-_MOVES_LOGGED:]
        for clip in self._clips(step, caption):
            log = before if clip.can_replay else self._log
            yield replace(clip, during=clip.during._replace(log=log), after=clip.after._replace(log=log))

    def _clips(self, step: Step, caption: str) -> Iterator[Clip]:
        before, action, after, handfuls = step
        attack = action if isinstance(action, Attack) else before.turn_state.attack
        is_combat = isinstance(action, Attack | Roll | Choose)
        lit = lit_tiles(before, (*attack.attackers, attack.target)) if attack and is_combat else ()
        arrows = self._scene.arrows(attack.attackers, attack.target) if attack and is_combat else ()
        is_fighting = before.phase not in (Phase.ARMIES, Phase.PLACE)
        ends_a_round = after.phase == Phase.OVER or before.turn != after.turn == after.opening.moved_first
        if is_fighting and ends_a_round:
            self._after_rounds.append(after)
        if isinstance(action, Attack):
            self._in_tray = ()
        for handful in (each for each in handfuls if each.tracks):
            yield self._roll_clip(before, handful, lit, arrows)
        if isinstance(action, Armies):
            self._in_tray = ()

        told = Annotations(
            scoreboard_for(after, self._seats, before.turn),
            caption,
            lit=lit,
            arrows=arrows if after.phase in (Phase.ROLL, Phase.CHOICE) else (),
        )
        is_poster = isinstance(action, Roll | Choose) and after.phase != Phase.CHOICE
        dice = self._moving_dice(step) + self._in_tray
        yield Clip(0, dice, told, told, hold=_HOLDS[type(action)], is_poster=is_poster)
        if consequence := commentary.describe_phase_end(step, self._names):
            notes = Annotations(scoreboard_for(after, self._seats), consequence)
            result = self._result(after, consequence) if after.phase == Phase.OVER else None
            yield Clip(0, self._standing(after), notes, notes, hold=2.5, result=result)

    def _result(self, game: GameState, reason: str) -> GameResult:
        winner, _ = rules.result(game)
        rows = []
        for seat in (winner, 1 - winner):
            *counts, left = (str(each.strength(seat)[0]) for each in (*self._after_rounds, game))
            name, color = self._names[seat], self._seats[seat].color
            rows.append(ScoreRow(name, color, tuple(counts), left, seat == winner))
        numbers = tuple(map(str, range(1, len(self._after_rounds) + 1)))
        table = ScoreTable(ScoreRow("Soldiers after round", "", numbers, "Left"), tuple(rows))
        return GameResult(f"{self._seats[winner].name} wins", reason, table)

    def _roll_clip(self, game: GameState, handful: Handful, lit: LitZones, arrows: tuple[Arrow, ...]) -> Clip:
        seat, is_army = self._seats[handful.seat], game.phase == Phase.ARMIES
        thrown = tuple((seat.color if is_army else PLAYER_COLORS["white"], track) for track in handful.tracks)
        self._in_tray = tuple((color, track.lying()) for color, track in thrown)
        caption = f"{seat.name} rolls {'an army' if is_army else 'for the attack'}."
        during = Annotations(scoreboard_for(game, self._seats, handful.seat), caption, lit=lit, arrows=arrows)
        again = 0 in handful.faces
        after = during._replace(caption="A cocked die is thrown again.") if again else during
        dice = self._standing(game) + thrown
        return Clip(0, dice, during, after, hold=1.0 if again else 0.3, can_replay=True)

    def _poses(self, game: GameState) -> dict[_Spot, _Pose]:
        poses: dict[_Spot, _Pose] = {}
        for seat in (0, 1):
            for tile in members(game.tiles_of(seat)):
                poses[seat, tile] = pose(game.values[tile], self._scene.centres[tile])
            for index, (value, place) in enumerate(self._scene.spares(game, seat)):
                poses[seat, -1 - index] = pose(value, place)
        return poses

    def _standing(self, game: GameState) -> _Dice:
        poses = self._poses(game).items()
        return tuple((self._seats[seat].color, _move_track(each, each)) for (seat, _), each in poses)

    def _moving_dice(self, step: Step) -> _Dice:
        """Each die goes from where it was to where it is. A fallen soldier sinks into the table."""
        before, after, came_from = self._poses(step.before), self._poses(step.after), _came_from(step)
        starts = {key: came_from.get(key, key) for key in after}
        dice = [(key[0], _move_track(before.get(starts[key], end), end)) for key, end in after.items()]
        for key in before.keys() - starts.values():
            position, orientation = before[key]
            dice.append((key[0], _move_track(before[key], (position - (0, 0, 22 * MM), orientation))))
        return tuple((self._seats[seat].color, track) for seat, track in dice)


def _came_from(step: Step) -> dict[_Spot, _Spot]:
    """For each die that has changed its spot."""
    turn = step.before.turn
    if isinstance(step.action, Place):
        reserve = step.before.opening.reserves[turn]
        taken = reserve.index(step.action.value)
        closed_up = {(turn, -1 - index): (turn, -2 - index) for index in range(taken, len(reserve) - 1)}
        return closed_up | {(turn, step.action.tile): (turn, -1 - taken)}
    before, after = step.before.tiles_of(turn), step.after.tiles_of(turn)
    moved = zip(members(after & ~before), members(before & ~after), strict=False)
    return {(turn, end): (turn, start) for end, start in moved}


def _move_track(start: _Pose, end: _Pose) -> Track:
    if all(map(np.array_equal, start, end)):
        return Track(np.zeros(1), end[0][None], end[1][None])
    times = np.linspace(0, 1, 16)
    straight = Track(np.array([0.0, 1.0]), *map(np.array, zip(start, end, strict=True)))
    position, orientation = straight.at(times**2 * (3 - 2 * times))  # eased in and out
    # One that only closes up along the bench, or sinks, is not lifted.
    across, along, up = end[0] - start[0]
    is_lifted = up >= 0 and (along != 0 or not 0 < abs(across) < 25 * MM)
    position[:, 2] += is_lifted * _ARC * 4 * times * (1 - times)
    return Track(times * _MOVE_SECONDS, position, orientation)
