"""The loop of Diceland: it asks the players and the dice, applies the rules and yields each step."""

from collections.abc import Generator, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

from dicesim.core.arrays import Track
from dicesim.games.diceland import rules
from dicesim.games.diceland.actions import Action, Armies, Roll
from dicesim.games.diceland.players import Player
from dicesim.games.diceland.rules import TOP, GameState, Phase
from dicesim.games.tosses import TossRequest


class Handful(NamedTuple):
    """Dice that were thrown together. A face of 0 is a die that was cocked, and so is thrown again."""

    seat: int
    faces: tuple[int, ...]
    tracks: tuple[Track, ...]


# A roll gives the faces, and the handfuls that were thrown for them.
Rolling = Generator[TossRequest, Any, tuple[tuple[int, ...], tuple[Handful, ...]]]


class Dice(Protocol):
    def roll(self, seat: int, count: int) -> Rolling: ...


class RandomDice:
    def __init__(self, random: Random) -> None:
        self._random = random.random

    def roll(self, seat: int, count: int) -> Rolling:
        yield from ()  # nothing is thrown
        return tuple([1 + int(TOP * self._random()) for _ in range(count)]), ()


class Step(NamedTuple):
    before: GameState
    action: Action
    after: GameState
    handfuls: tuple[Handful, ...] = ()


def steps(game: GameState, players: Sequence[Player], dice: Dice) -> Generator[Step | TossRequest, Any, None]:
    """A game from this state to its end. Nobody is asked which soldier to heal when only one can be."""
    action: Action
    while (phase := game.phase) != Phase.OVER:
        handfuls: tuple[Handful, ...] = ()
        if phase == Phase.ROLL and game.turn_state.attack:
            faces, handfuls = yield from dice.roll(game.turn, len(game.turn_state.attack.attackers))
            action = Roll(faces)
        elif phase == Phase.ARMIES:
            first, thrown = yield from dice.roll(0, rules.army_size(game.field))
            second, more = yield from dice.roll(1, rules.army_size(game.field))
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
