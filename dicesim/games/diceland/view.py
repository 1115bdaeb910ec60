"""Diceland's own words, clips and clicks, as the host asks for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dicesim.core import defaults
from dicesim.core.arrays import Floats, Track
from dicesim.core.units import MM
from dicesim.games.diceland import commentary, rules, scene
from dicesim.games.diceland.battlefield import members
from dicesim.games.diceland.results import (
    DicelandGame,
    DicelandMatch,
    Handful,
    Step,
    StepReader,
    diceland_file,
)
from dicesim.games.diceland.rules import (
    Action,
    Armies,
    Attack,
    Choose,
    GameState,
    Heal,
    Move,
    Phase,
    Place,
    Roll,
    Stay,
)
from dicesim.games.diceland.scenarios import load_scenario, shipped_scenarios
from dicesim.games.diceland.scene import (
    HEIGHT,
    TERRAIN_RULES,
    WIDTH,
    DicelandScene,
    lit_tiles,
    pose,
    scoreboard_for,
)
from dicesim.host.events import Event
from dicesim.host.game import Game
from dicesim.host.game_file import GameFile
from dicesim.host.rules import Turn
from dicesim.host.seats import Seat
from dicesim.host.showing.terminal import Terminal
from dicesim.host.showing.views import Flags, View
from dicesim.model import Board
from dicesim.model.dice import d6
from dicesim.model.palette import PLAYER_COLORS
from dicesim.viewer.playback import layout
from dicesim.viewer.playback.camera import Camera, ScreenPoint
from dicesim.viewer.playback.clips import (
    Annotations,
    BoardAnalysis,
    ClickQuestion,
    Clip,
    ClipSink,
    GameResult,
    assembly,
)
from dicesim.viewer.playback.frame import Arrow, Frame, LitZones, ShareList
from dicesim.viewer.playback.layout import ScoreRow, ScoreTable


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


# --- A person's turn at Diceland: from clicks on tiles and buttons to an action.

_LIFT = np.array([0, 0, 7 * MM])
_CONFIRM, _CANCEL, _STAY = "Attack", "Cancel", "Do not move"


class DicelandInput(ClickQuestion):
    """Tiles that can be clicked are lit, and the dice that have been picked are lifted."""

    def __init__(self, game: GameState, seats: Sequence[Seat]) -> None:
        self.game, self._seats, self._scene = game, seats, DicelandScene(game.field)
        self._choices = rules.choices(game)
        self._picked: list[int] = []
        self._value = max(self.game.opening.reserves[self.game.turn])
        self._attack: Attack | None = None  # that waits to be confirmed

    def decorate(self, frame: Frame) -> Frame:
        game, raised = self.game, [self._scene.centres[tile] for tile in self._picked]
        if game.phase == Phase.PLACE:
            raised = [np.array(next(at for v, at in self._scene.spares(game, game.turn) if v == self._value))]
        standing = [pose(1, place)[0] for place in raised]
        dice = tuple(
            die._replace(position=die.position + _LIFT)
            if any(np.allclose(die.position, position, atol=1e-4) for position in standing)
            else die
            for die in frame.dice
        )
        return replace(
            frame,
            dice=dice,
            lit=lit_tiles(game, self._lit()),
            scoreboard=scoreboard_for(game, self._seats),
            caption=f"{self._seats[game.turn].name}, {self._prompt()}.",
            buttons=tuple(self._buttons()),
            shares=self._odds(),
            arrows=self._arrows(),
        )

    def click(self, camera: Camera, place: ScreenPoint) -> Action | bool:
        buttons = list(self._buttons().values())
        if (button := layout.button_at(place, len(buttons), camera.aspect)) is not None:
            self.cancel()
            return buttons[button] or True
        game = self.game
        if game.phase == Phase.PLACE:
            spares = self._scene.spares(game, game.turn)
            places = np.array([at for _, at in spares])
            if (index := camera.nearest(place, places, HEIGHT + d6().inradius, 11 * MM)) is not None:
                self._value = spares[index][0]
                return True
        # A soldier's top is nearer the camera than the ground, and may hide another tile.
        tile = camera.nearest(place, self._scene.centres, HEIGHT + 2 * d6().inradius, 10 * MM)
        if tile is None or not game.values[tile]:
            tile = camera.nearest(place, self._scene.centres, HEIGHT, 0.56 * WIDTH)
        return False if tile is None else self._take(tile)

    def default(self) -> Action | None:
        return self._attack or (rules.STAY if self.game.phase == Phase.MOVE else None)

    def cancel(self) -> bool:
        picked, self._picked, self._attack = self._picked, [], None
        return bool(picked)

    def keys(self) -> list[tuple[str, str]]:
        keys = {
            "Click a lit tile": "" if self.game.phase == Phase.CHOICE else "Choose it",
            "Enter": _CONFIRM if self._attack else _STAY if self.game.phase == Phase.MOVE else "",
            "Esc": "Choose again" if self._picked else "",
        }
        return [(key, does) for key, does in keys.items() if does]

    def _take(self, tile: int) -> Action | bool:
        game, picked = self.game, self._picked
        if tile in picked:
            picked.remove(tile)
            self._attack = None
        elif game.phase == Phase.PLACE or game.phase == Phase.HEAL:
            action = Place(self._value, tile) if game.phase == Phase.PLACE else Heal(tile)
            return action if action in self._choices else False
        elif picked and Move(picked[0], tile) in self._choices:
            return Move(picked[0], tile)
        elif (attack := Attack(tuple(sorted(picked)), tile)) in self._choices:
            self._attack = attack
        elif game.own >> tile & 1 and tile in self._next_tiles(picked):
            self._picked, self._attack = [*picked, tile], None
        elif tile in self._next_tiles([]):
            self._picked, self._attack = [tile], None
        else:
            return False
        return True

    def _next_tiles(self, picked: list[int]) -> set[int]:
        tiles: set[int] = set()
        for choice in self._choices:
            match choice:
                case Place(_, tile) | Heal(tile):
                    tiles.add(tile)
                case Move(start, end) if picked in ([], [start]):
                    tiles.add(end if picked else start)
                case Attack(attackers, target) if set(picked) <= set(attackers):
                    tiles |= set(attackers) - set(picked) or {target}
        return tiles

    def _shown_attack(self) -> Attack | None:
        return self._attack or (self.game.turn_state.attack if self.game.phase == Phase.CHOICE else None)

    def _arrows(self) -> tuple[Arrow, ...]:
        lift = float(_LIFT[2]) * bool(self._picked)
        if attack := self._shown_attack():
            return self._scene.arrows(attack.attackers, attack.target, lift)
        return self._scene.arrows(self._picked, None, lift)

    def _lit(self) -> list[int]:
        attack = self._shown_attack()
        return [*attack.attackers, attack.target] if attack else sorted(self._next_tiles(self._picked))

    def _prompt(self) -> str:
        if self._attack:
            return "these are the odds. Attack, or choose again"
        has_ally = any(self.game.own >> tile & 1 for tile in self._next_tiles(self._picked))
        first, second = {
            Phase.PLACE: (f"click a tile for the {self._value}, or pick another of your dice", ""),
            Phase.ATTACK: (
                "click a soldier to attack with",
                "click an enemy, or a lit ally to attack together" if has_ally else "click a lit enemy",
            ),
            Phase.CHOICE: ("choose the soldier and the roll", ""),
            Phase.MOVE: ("click a soldier to move", "click where it goes"),
            Phase.HEAL: ("click the soldier to heal", ""),
        }[self.game.phase]
        return second if self._picked else first

    def _buttons(self) -> dict[str, Action | None]:
        if self._attack:
            return {_CONFIRM: self._attack, _CANCEL: None}
        if self.game.phase == Phase.MOVE:
            return {_STAY: rules.STAY}
        return {self._button_for(choice): choice for choice in self._choices if isinstance(choice, Choose)}

    def _button_for(self, choice: Choose) -> str:
        return f"{self.game.field.names[choice.attacker]} takes {choice.roll}"

    def _odds(self) -> ShareList | None:
        game = self.game
        if self._attack:
            note = "Taking the best roll and soldier" if self._attack.attackers[1:] else "What would be left"
            return ShareList("The odds", note, tuple(commentary.odds_in_words(game, self._attack)))
        if game.phase == Phase.CHOICE and game.turn_state.attack:
            defender, rows = game.values[game.turn_state.attack.target], []
            for choice in (each for each in self._choices if isinstance(each, Choose)):
                left = rules.combat(game.values[choice.attacker], defender, choice.roll)
                rows.append((f"{self._button_for(choice)}, {commentary.describe_result(*left)}", None))
            return ShareList("Your choices", "What would be left", tuple(rows))
        return None
