"""A person's turn at Diceland: from clicks on tiles and buttons to an action."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dicesim.core.units import MM
from dicesim.dice import d6
from dicesim.games.diceland import commentary, rules
from dicesim.games.diceland.actions import Action, Attack, Choose, Heal, Move, Place
from dicesim.games.diceland.rules import GameState, Phase
from dicesim.games.diceland.scene import HEIGHT, WIDTH, DicelandScene, lit_tiles, pose, scoreboard_for
from dicesim.host.seats import Seat
from dicesim.playback import layout
from dicesim.playback.camera import Camera, ScreenPoint
from dicesim.playback.clips import ClickQuestion
from dicesim.playback.frame import Arrow, Frame, ShareList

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
