"""The bots. The strong one is expectiminimax over exact odds, deepened until its nodes are spent."""

import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any

from dicesim.games.diceland import rules
from dicesim.games.diceland.battlefield import few_members, members
from dicesim.games.diceland.rules import (
    FACES,
    SOLDIER_BONUS,
    SPARE_DICE,
    TOP,
    Action,
    Attack,
    Choose,
    GameState,
    Heal,
    Move,
    Phase,
    Place,
    Roll,
    expected_gain,
    gain,
)
from dicesim.host.rules import Bot, Turn

WIN = 1000.0


class RandomBot(Bot):
    _random: Random | None = None  # kept, as fetching it takes longer than the choice

    def choose(self, turn: Turn) -> Any:
        self._random = self._random or turn.random
        return turn.options[int(self._random.random() * len(turn.options))]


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


# The choices followed from any position but the first, and the most that the first keeps after one look.
_BEAM, _FINALISTS = 2, 6
_DEEPEST = 12

# What a position is worth besides its soldiers, in points of value. These are judgements, and are not fitted.
_NEXT_ATTACK, _LATER_ATTACK, _ANY_ATTACK = 1.0, 0.6, 0.3  # shares of an attack's expected gain
_TOWN, _HIGH_GROUND, _LEAD = 0.3, 0.5, 3.0

_ROLLS = {
    1: [(Roll((face,)), 1 / TOP) for face in FACES],
    2: [
        (Roll(pair), (1 + (pair[0] != pair[1])) / TOP**2)
        for pair in itertools.combinations_with_replacement(FACES, 2)
    ],
}


class _OutOfNodesError(Exception):
    """The nodes have run out."""


class StrongBot(Bot):
    """A node is a position that it judges. With no randomness and no clock, its play can be repeated."""

    _games_at_once = 2  # it takes far longer than any dice

    def choose(self, turn: Turn) -> Action:
        return self.best(turn.rules.state, turn.options, turn.rules.nodes)

    def best(self, game: GameState, choices: Sequence[Action], nodes: int) -> Action:
        self._left, seat = nodes, game.turn
        # The first look must fit the budget, so of very many choices it takes only the likeliest.
        ranked = _best_guesses(game, choices, max(2, nodes // (20 if game.phase == Phase.ATTACK else 4)))
        with suppress(_OutOfNodesError):
            for depth in range(_DEEPEST if len(ranked) > 1 else 0):
                values = {choice: self._value(rules.apply(game, choice), seat, depth) for choice in ranked}
                ranked = sorted(ranked, key=lambda choice: -values[choice])[: max(2, _FINALISTS - 2 * depth)]
        return ranked[0]

    def _value(self, game: GameState, seat: int, depth: int) -> float:
        """For `seat`, with `depth` more attacks, moves or placings looked through."""
        if game.phase == Phase.ROLL:
            return sum([chance * self._value(after, seat, depth) for after, chance in _after_the_roll(game)])
        if game.phase == Phase.HEAL:
            return self._value(rules.apply(game, _best_guesses(game, rules.choices(game), 1)[0]), seat, depth)
        if not depth or game.phase == Phase.OVER:
            self._left -= 1
            if self._left < 0:
                raise _OutOfNodesError
            return evaluate(game) if game.turn == seat else -evaluate(game)
        followed = _best_guesses(game, rules.choices(game), _BEAM)
        values = [self._value(rules.apply(game, choice), seat, depth - 1) for choice in followed]
        return max(values) if game.turn == seat else min(values)


def _after_the_roll(game: GameState) -> list[tuple[GameState, float]]:
    """Each position that the dice can lead to, once, with its chance."""
    attack, values = game.turn_state.attack, game.values
    assert attack
    chances: dict[tuple[int, int], tuple[Roll, int, float]] = {}
    for roll, chance in _ROLLS[len(attack.attackers)]:
        pairs = itertools.product(attack.attackers, roll.faces)
        tile, face = max(pairs, key=lambda pair: gain(values[pair[0]], values[attack.target], pair[1]))
        key = tile, min(face, values[tile] + 1)  # every roll that repels does the same
        chances[key] = roll, face, chance + chances.get(key, (roll, face, 0))[2]
    found = []
    for (tile, _), (roll, face, chance) in chances.items():
        after = rules.apply(game, roll)
        after = rules.apply(after, Choose(tile, face)) if after.phase == Phase.CHOICE else after
        found.append((after, chance))
    return found


def evaluate(game: GameState) -> float:
    """For the seat whose turn it is: each side's soldiers, attacks and ground."""
    if game.phase == Phase.OVER:
        return army_balance(game, game.turn)
    # A seat that is moving has had its attack, so the next is the other's.
    strikes_next = game.phase != Phase.MOVE
    return _side_value(game, game.turn, strikes_next) - _side_value(game, 1 - game.turn, not strikes_next)


def _side_value(game: GameState, seat: int, strikes_next: bool) -> float:
    field, values, own = game.opening.field, game.values, game.tiles_of(seat)
    threats = _threats(game, own, game.tiles_of(1 - seat))
    soldiers = sum([SOLDIER_BONUS + values[tile] for tile in members(own)])
    value = soldiers + _ANY_ATTACK * sum([threat for threat in threats if threat > 0])
    if game.phase == Phase.PLACE:
        to_place = game.opening.reserves[seat][:-SPARE_DICE]
        towns, heights = (own & field.towns).bit_count(), (own & field.high_ground).bit_count()
        ground = _TOWN * towns + _HIGH_GROUND * heights
        return value + SOLDIER_BONUS * len(to_place) + sum(to_place) + ground
    for tile in members(own & field.towns):
        value += _TOWN * (1 + (TOP - values[tile]) / 2)
    if threats:
        return value + max(threats) * (_NEXT_ATTACK if strikes_next else _LATER_ATTACK)
    # With no contact, the game is close to ending as it stands.
    return value + 2 * _LEAD * (rules.result(game)[0] == seat)


def _threats(game: GameState, own: int, foe: int) -> list[float]:
    """The expected gain of the best attack on each enemy that can be attacked."""
    field, values, threats = game.opening.field, game.values, []
    for target in members(foe):
        if beside := field.around[target] & own:
            best, is_exposed = -math.inf, not field.high_ground >> target & 1
            for first in few_members(beside):
                gains = _GAINS[values[target]][values[first]]
                best = max(best, gains[0])
                if is_exposed and (allies := field.around[first] & beside):
                    best = max(best, *[gains[values[second]] for second in few_members(allies)])
            threats.append(best)
    return threats


def _best_guesses(game: GameState, choices: Sequence[Action], count: int) -> list[Action]:
    return sorted(choices, key=lambda choice: -_rough_value(game, choice))[:count]


def _rough_value(game: GameState, choice: Action) -> float:
    """A rough guess, by which choices are ordered and all but the first few are passed over."""
    values = game.values
    match choice:
        case Attack():
            return attack_gain(game, choice)
        case Place(value, tile):
            is_spare = value < game.opening.reserves[game.turn][-SPARE_DICE - 1]
            return _tile_value(game, tile, value) - TOP * is_spare
        case Move(start, end):
            return _tile_value(game, end, values[start]) - _tile_value(game, start, values[start]) - 0.1
        case Heal(tile):
            return bool(game.field.around[tile] & game.foe) - values[tile] / 10
    return 0


def _tile_value(game: GameState, tile: int, value: int) -> float:
    """How well a soldier would stand on a tile."""
    field, tile_value = game.opening.field, 0.0
    for enemy in members(field.around[tile] & game.foe):
        tile_value += _GAINS[game.values[enemy]][value][0] - _GAINS[value][game.values[enemy]][0]
        tile_value += bool(field.around[tile] & field.around[enemy] & game.own)
    return tile_value + (field.towns >> tile & 1) * (value < TOP) + (field.high_ground >> tile & 1) / 2


# By the defender's value, then the attacker's, then the ally's or 0.
_GAINS = [
    [
        [expected_gain((a, ally) if ally else (a,), d) if a and d else 0.0 for ally in range(TOP + 1)]
        for a in range(TOP + 1)
    ]
    for d in range(TOP + 1)
]
