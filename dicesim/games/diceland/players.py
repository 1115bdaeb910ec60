"""The two simple bots."""

from typing import Any

from dicesim.games.diceland import rules
from dicesim.games.diceland.actions import Action, Attack, Place
from dicesim.games.diceland.battlefield import members
from dicesim.games.diceland.odds import SOLDIER_BONUS, expected_gain
from dicesim.games.diceland.rules import GameState, Phase
from dicesim.host.rules import Bot, Turn

WIN = 1000.0


class RandomBot(Bot):
    def choose(self, turn: Turn) -> Any:
        return turn.options[int(turn.random.random() * len(turn.options))]


class GreedyBot(Bot):
    """Takes the best expected result of this one turn. It puts its highest die where it attacks best."""

    def choose(self, turn: Turn) -> Any:
        game, choices, random = turn.rules.state, turn.options, turn.random.random
        if game.phase == Phase.MOVE:  # it stays, which is listed first, unless a move gains something
            return max(choices, key=lambda choice: _result(game, choice))
        drawn = [(choice, random()) for choice in choices]  # each with a number that breaks ties
        if game.phase == Phase.PLACE:  # no lower die can come out best, and judging them all is slow
            highest = max(game.opening.reserves[game.turn])
            drawn = [pair for pair in drawn if isinstance(pair[0], Place) and pair[0].value == highest]
        return max(drawn, key=lambda pair: (_result(game, pair[0]), pair[1]))[0]


def army_balance(game: GameState, seat: int) -> float:
    """The worth of a seat's soldiers less that of the other's, or the win."""
    if game.phase == Phase.OVER:
        return WIN if rules.result(game)[0] == seat else -WIN
    (soldiers, total), (enemies, enemy_total) = game.strength(seat), game.strength(1 - seat)
    return SOLDIER_BONUS * (soldiers - enemies) + total - enemy_total


def attack_gain(game: GameState, attack: Attack) -> float:
    values = game.values
    return expected_gain(tuple([values[tile] for tile in attack.attackers]), values[attack.target])


def _result(game: GameState, choice: Action) -> float:
    if isinstance(choice, Attack):
        return attack_gain(game, choice)
    if isinstance(choice, Place):
        enemies = members(game.field.around[choice.tile] & game.foe)
        gains = (expected_gain((choice.value,), game.values[tile]) for tile in enemies)
        return 100 * choice.value + max(gains, default=0)
    after = rules.apply(game, choice)
    return army_balance(after, game.turn) + (after.phase == Phase.HEAL and after.turn == game.turn)
