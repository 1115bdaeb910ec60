"""The one loop of Diceland: it asks the players and the dice, and applies the rules."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple, Protocol

from dicesim.core.arrays import Track
from dicesim.games.diceland import rules
from dicesim.games.diceland.actions import Action, Armies, Roll
from dicesim.games.diceland.battlefield import Battlefield
from dicesim.games.diceland.players import Player
from dicesim.games.diceland.rules import TOP, GameState, Phase


class Handful(NamedTuple):
    """Dice that were thrown together. A face of 0 is a die that was cocked, and so is thrown again."""

    seat: int
    faces: tuple[int, ...]
    tracks: tuple[Track, ...]


class Dice(Protocol):
    def roll(self, seat: int, count: int) -> tuple[tuple[int, ...], tuple[Handful, ...]]:
        """The faces, and the throws that gave them if they were recorded."""


class RandomDice:
    def __init__(self, random: Random) -> None:
        self._random = random.random

    def roll(self, seat: int, count: int) -> tuple[tuple[int, ...], tuple[Handful, ...]]:
        return tuple([1 + int(TOP * self._random()) for _ in range(count)]), ()


class Step(NamedTuple):
    before: GameState
    action: Action
    after: GameState
    handfuls: tuple[Handful, ...] = ()


def steps(field: Battlefield, players: Sequence[Player], dice: Dice) -> Iterator[Step]:
    """A whole game. Nobody is asked which soldier to heal when only one can be."""
    game = rules.new_game(field)
    action: Action
    while (phase := game.phase) != Phase.OVER:
        handfuls: tuple[Handful, ...] = ()
        if phase == Phase.ROLL and game.turn_state.attack:
            faces, handfuls = dice.roll(game.turn, len(game.turn_state.attack.attackers))
            action = Roll(faces)
        elif phase == Phase.ARMIES:
            (first, thrown), (second, more) = (dice.roll(seat, rules.army_size(field)) for seat in (0, 1))
            action, handfuls = Armies((first, second)), thrown + more
        else:
            choices = rules.choices(game)
            action = (
                choices[0]
                if phase == Phase.HEAL and len(choices) == 1
                else players[game.turn].choose(game, choices)
            )
        after = rules.apply(game, action)
        yield Step(game, action, after, handfuls)
        game = after
