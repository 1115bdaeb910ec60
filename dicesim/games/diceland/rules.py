"""Diceland's rules, actions and odds. `apply` takes a game and an action, and gives a new game."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from dicesim.core.errors import IllegalMoveError, InputError, quoted, suggestion
from dicesim.games.diceland.battlefield import MAX_TILES, Battlefield, few_members, members

# --- What players choose and dice show, and its words, such as "attack b3+b4 c2". Tiles go by their numbers.


@dataclass(frozen=True, slots=True)
class Armies:
    """The dice that each seat has rolled."""

    faces: tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True, slots=True)
class Place:
    value: int
    tile: int


@dataclass(frozen=True, slots=True)
class Attack:
    attackers: tuple[int, ...]  # two for a combined attack, in rising order
    target: int


@dataclass(frozen=True, slots=True)
class Roll:
    """One die for each attacker."""

    faces: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Choose:
    """The soldier and the roll that decide a combined attack."""

    attacker: int
    roll: int


@dataclass(frozen=True, slots=True)
class Move:
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Stay:
    """The move is declined."""


@dataclass(frozen=True, slots=True)
class Heal:
    tile: int


Action = Armies | Place | Attack | Roll | Choose | Move | Stay | Heal


EXAMPLES = {
    "place": "place 6 b2",
    "attack": "attack b2 c2, or attack b2+b3 c2",
    "choose": "choose b2 4",
    "move": "move b2 b3",
    "stay": "stay",
    "heal": "heal b2",
}


def as_words(field: Battlefield, action: Action) -> str:
    names = field.names
    match action:
        case Armies(faces):
            return f"armies {' '.join(''.join(map(str, each)) for each in faces)}"
        case Place(value, tile):
            return f"place {value} {names[tile]}"
        case Attack(attackers, target):
            return f"attack {'+'.join(names[tile] for tile in attackers)} {names[target]}"
        case Roll(faces):
            return f"roll {' '.join(map(str, faces))}"
        case Choose(attacker, roll):
            return f"choose {names[attacker]} {roll}"
        case Move(start, end):
            return f"move {names[start]} {names[end]}"
        case Heal(tile):
            return f"heal {names[tile]}"
    return "stay"


def from_words(field: Battlefield, text: str) -> Action:
    """It checks the words alone. Whether the action is legal is for the rules."""
    verb, *words = re.findall(r"[^\s+,]+", text.lower()) or [""]
    numbers = [word for word in words if re.fullmatch(r"[0-9]{1,20}", word)]
    tiles = [_tile(field, word) for word in words if word not in numbers]
    match verb, tiles, numbers:
        case "armies", [], [first, second]:
            return Armies((tuple(map(int, first)), tuple(map(int, second))))
        case "place", [tile], [value]:
            return Place(int(value), tile)
        case "attack", [*attackers, target], [] if attackers:
            return Attack(tuple(sorted(attackers)), target)
        case "roll", [], [_, *_]:
            return Roll(tuple(map(int, numbers)))
        case "choose", [tile], [roll]:
            return Choose(tile, int(roll))
        case "move", [start, end], []:
            return Move(start, end)
        case "stay", [], []:
            return Stay()
        case "heal", [tile], []:
            return Heal(tile)
    fix = f"Write it like: {EXAMPLES[verb]}." if verb in EXAMPLES else suggestion(verb, EXAMPLES)
    raise InputError(f"{quoted(text)} is not an action. {fix}")


def _tile(field: Battlefield, name: str) -> int:
    if name not in field.names:
        fix = f"They run from {field.names[0]} to {field.names[-1]}."
        raise InputError(f"there is no tile {quoted(name)}. {fix}")
    return field.names.index(name)


# --- A game, and what may be done in it.

FACES = (1, 2, 3, 4, 5, 6)
TOP = FACES[-1]
SPARE_DICE = 2
Values = tuple[int, ...]  # of the soldier on each tile; 0 for none


class Phase:
    """What a game is waiting for. These are plain strings, as an Enum's members are slow to look up."""

    ARMIES = "the armies to be rolled"
    PLACE = "a die to be placed"
    ATTACK = "an attack"
    ROLL = "the attack's roll"
    CHOICE = "a roll and a soldier to be chosen"
    MOVE = "a move, or none"
    HEAL = "a soldier in a town to be healed"
    OVER = "nothing, as it is over"


class CombatOutcome(Enum):
    REPELLED = "repelled"
    PERFECT = "perfect"
    CASUALTIES = "casualties"


class Ending(Enum):
    """Why the winner won."""

    WIPED_OUT = "wiped out"
    MORE_SOLDIERS = "more soldiers"
    HIGHER_TOTAL = "higher total"
    MOVED_SECOND = "moved second"


class Opening(NamedTuple):
    """What is settled before the first turn."""

    field: Battlefield
    reserves: tuple[tuple[int, ...], ...] = ((), ())  # each seat's dice that are not placed, highest first
    placed_first: int = 0
    moved_first: int = 0


class TurnState(NamedTuple):
    """What has been done in this turn."""

    attack: Attack | None = None
    rolls: tuple[int, ...] = ()
    busy: int = 0  # the tiles of soldiers who have attacked or moved
    advanced: int = 0


class GameState(NamedTuple):
    opening: Opening
    phase: str
    turn: int  # a seat, 0 or 1
    values: Values
    own: int = 0  # the tiles of the seat whose turn it is
    foe: int = 0
    quiet: int = 0  # turns in a row that had no attack
    turn_state: TurnState = TurnState()

    @property
    def field(self) -> Battlefield:
        return self.opening.field

    def tiles_of(self, seat: int) -> int:
        return self.own if seat == self.turn else self.foe

    def strength(self, seat: int) -> tuple[int, int]:
        """Its soldiers, and their total value."""
        tiles = members(self.tiles_of(seat))
        return len(tiles), sum([self.values[tile] for tile in tiles])


_NEW_TURN, STAY = TurnState(), Stay()
# There are few actions, and listing them is most of a game's work, so each is made once.
_TILES, _FACES = range(MAX_TILES), frozenset(FACES)
_ATTACKS = [[Attack((tile,), target) for tile in _TILES] for target in _TILES]
_MOVES = [[Move(start, end) for end in _TILES] for start in _TILES]
_PLACES = {value: [Place(value, tile) for tile in _TILES] for value in FACES}
_attack, _choose, _heal, roll_of = cache(Attack), cache(Choose), cache(Heal), cache(Roll)


def new_game(field: Battlefield) -> GameState:
    return GameState(Opening(field), Phase.ARMIES, 0, (0,) * len(field))


def army_size(field: Battlefield) -> int:
    return len(field) // 2 + SPARE_DICE


def combat(attacker: int, defender: int, roll: int) -> tuple[CombatOutcome, int, int]:
    """The outcome, and what is left of each soldier."""
    if roll > attacker:
        return CombatOutcome.REPELLED, attacker - 1, defender
    outcome = CombatOutcome.PERFECT if roll == attacker else CombatOutcome.CASUALTIES
    return outcome, roll, max(0, defender - roll)


def result(game: GameState) -> tuple[int, Ending]:
    """The seat that has won, or that would if the game ended now."""
    (soldiers, total), (other_soldiers, other_total) = game.strength(0), game.strength(1)
    if soldiers != other_soldiers:
        ending = Ending.MORE_SOLDIERS if soldiers and other_soldiers else Ending.WIPED_OUT
        return int(other_soldiers > soldiers), ending
    if total != other_total:
        return int(other_total > total), Ending.HIGHER_TOTAL
    return 1 - game.opening.moved_first, Ending.MOVED_SECOND


def choices(game: GameState) -> Sequence[Action]:
    """What the seat whose turn it is may do. Empty when it is for the dice to say, or the game is over."""
    phase, field = game.phase, game.opening.field
    if phase == Phase.ATTACK:
        return attacks(field, game.own, game.foe)
    if phase == Phase.MOVE:
        return [STAY, *_moves(field, game.own, game.foe, game.turn_state.advanced)]
    if phase == Phase.PLACE:
        empty = members(field.everywhere & ~(game.own | game.foe))
        rows = map(_PLACES.__getitem__, dict.fromkeys(game.opening.reserves[game.turn]))
        return [row[tile] for row in rows for tile in empty]
    if phase == Phase.HEAL:
        return [_heal(tile) for tile in _wounded(field, game.values, game.own, game.turn_state)]
    if phase == Phase.CHOICE and (attack := game.turn_state.attack):
        rolls = dict.fromkeys(game.turn_state.rolls)
        return [_choose(tile, roll) for tile in attack.attackers for roll in rolls]
    return []


def attacks(field: Battlefield, own: int, foe: int) -> list[Attack]:
    found, around = [], field.around
    for target in members(foe):
        if beside := around[target] & own:
            is_exposed = beside & (beside - 1) and not field.high_ground >> target & 1
            for first in few_members(beside):
                found.append(_ATTACKS[target][first])
                if is_exposed and (allies := (around[first] & beside) >> first << first):
                    found += [_attack((first, second), target) for second in few_members(allies)]
    return found


def apply(game: GameState, action: Action) -> GameState:
    phase, act = _ACTS[type(action)]
    if game.phase != phase:
        reason = " An attack is compulsory when any is possible." if game.phase == Phase.ATTACK else ""
        raise IllegalMoveError(f"the game is waiting for {game.phase}, not for {phase}.{reason}")
    return act(game, action)


def _armies(game: GameState, armies: Armies) -> GameState:
    """Whoever has more 6s places first, then more 5s, and so on. If all are equal, both roll again."""
    for faces in armies.faces:
        _check_dice(faces, army_size(game.field))
    first, second = (tuple(sorted(faces, reverse=True)) for faces in armies.faces)
    if first == second:
        return game
    placer = int(second > first)
    return GameState(Opening(game.field, (first, second), placer), Phase.PLACE, placer, game.values)


def _placed(game: GameState, place: Place) -> GameState:
    (field, reserves, placed_first, _), _, turn, values, own, foe, _, _ = game
    value, tile = place.value, place.tile
    if not 0 <= tile < len(values) or values[tile]:
        raise IllegalMoveError(f"{_name(game, tile)} is taken. Choose an empty tile.")
    if value not in (dice := reserves[turn]):
        raise IllegalMoveError(f"there is no {value} left to place. Choose from {' '.join(map(str, dice))}.")
    left = dice[: dice.index(value)] + dice[dice.index(value) + 1 :]
    reserves = (reserves[0], left) if turn else (left, reserves[1])
    values, own = (*values[:tile], value, *values[tile + 1 :]), own | 1 << tile
    if own | foe != field.everywhere:
        return GameState(Opening(field, reserves, placed_first), Phase.PLACE, 1 - turn, values, foe, own)
    sums = sum(reserves[0]), sum(reserves[1])
    first = 1 - placed_first if sums[0] == sums[1] else int(sums[1] > sums[0])
    own, foe = (own, foe) if first == turn else (foe, own)
    return _begin_turn(Opening(field, reserves, placed_first, first), first, values, own, foe, 0)


def _attacked(game: GameState, attack: Attack) -> GameState:
    opening, _, turn, values, own, foe, _, _ = game
    attackers, target, field = attack.attackers, attack.target, opening.field
    if target < 0 or not foe >> target & 1:
        raise IllegalMoveError(f"there is no enemy on {_name(game, target)}.")
    for tile in attackers:
        if tile < 0 or not own >> tile & 1:
            raise IllegalMoveError(f"you have no soldier on {_name(game, tile)}.")
        if not field.around[tile] >> target & 1:
            raise IllegalMoveError(f"{_name(game, tile)} is not next to {_name(game, target)}.")
    if len(attackers) != 1:
        if len(attackers) != 2 or not field.around[attackers[0]] >> attackers[1] & 1:
            raise IllegalMoveError("a combined attack takes two soldiers, who are next to each other.")
        if field.high_ground >> target & 1:
            where = field.terrain[target].name.lower()
            raise IllegalMoveError(f"{_name(game, target)} is in the {where}, safe from a combined attack.")
    return GameState(opening, Phase.ROLL, turn, values, own, foe, 0, TurnState(attack))


def _rolled(game: GameState, roll: Roll) -> GameState:
    opening, _, turn, values, own, foe, _, (attack, _, _, _) = game
    assert attack
    _check_dice(roll.faces, len(attack.attackers))
    if len(attack.attackers) == 1:
        return _fought(game, attack, attack.attackers[0], roll.faces[0])
    return GameState(opening, Phase.CHOICE, turn, values, own, foe, 0, TurnState(attack, roll.faces))


def _chosen(game: GameState, choice: Choose) -> GameState:
    attack, rolls, _, _ = game.turn_state
    assert attack
    if choice.attacker not in attack.attackers:
        raise IllegalMoveError(f"{_name(game, choice.attacker)} is not in this attack.")
    if choice.roll not in rolls:
        raise IllegalMoveError(f"neither die shows {choice.roll}. Choose {rolls[0]} or {rolls[1]}.")
    return _fought(game, attack, choice.attacker, choice.roll)


def _fought(game: GameState, attack: Attack, attacker: int, roll: int) -> GameState:
    opening, _, turn, before, own, foe, _, _ = game
    values, target, advanced = list(before), attack.target, 0
    _, values[attacker], values[target] = combat(values[attacker], values[target], roll)
    if not values[attacker]:
        own ^= 1 << attacker
    elif not values[target]:
        foe ^= 1 << target
        if not opening.field.mountains >> target & 1:
            values[target], values[attacker], advanced = values[attacker], 0, 1 << target
            own ^= 1 << attacker | advanced
    if not (own and foe):
        return GameState(opening, Phase.OVER, turn, tuple(values), own, foe)
    busy = (1 << attack.attackers[0] | 1 << attack.attackers[-1] | advanced) & own
    return _offer_move(opening, turn, tuple(values), own, foe, 0, TurnState(attack, (), busy, advanced))


def _moved(game: GameState, move: Move) -> GameState:
    opening, _, turn, before, own, foe, quiet, (attack, _, busy, advanced) = game
    start, end, field = move.start, move.end, opening.field
    if start < 0 or not own >> start & 1:
        raise IllegalMoveError(f"you have no soldier on {_name(game, start)}.")
    if advanced >> start & 1:
        raise IllegalMoveError(f"the soldier on {_name(game, start)} has just advanced, and may not move.")
    if field.around[start] & foe and not field.forests >> start & 1:
        soldier = f"the soldier on {_name(game, start)}"
        raise IllegalMoveError(f"{soldier} is next to an enemy, and not in a forest.")
    if end < 0 or not field.around[start] >> end & 1 or before[end]:
        raise IllegalMoveError(f"{_name(game, end)} is not an empty tile next to {_name(game, start)}.")
    if field.mountains >> end & 1:
        raise IllegalMoveError(f"{_name(game, end)} is in the mountains, which are closed once empty.")
    values = list(before)
    values[end], values[start] = values[start], 0
    turn_state = TurnState(attack, (), busy | 1 << end, advanced)
    return _offer_healing(opening, turn, tuple(values), own ^ (1 << start | 1 << end), foe, quiet, turn_state)


def _stayed(game: GameState, _stay: Stay) -> GameState:
    opening, _, turn, values, own, foe, quiet, turn_state = game
    return _offer_healing(opening, turn, values, own, foe, quiet, turn_state)


def _healed(game: GameState, heal: Heal) -> GameState:
    opening, _, turn, before, own, foe, quiet, turn_state = game
    if heal.tile not in _wounded(opening.field, before, own, turn_state):
        who = f"one of your soldiers in a town, below {TOP}, who has neither attacked nor moved"
        raise IllegalMoveError(f"{_name(game, heal.tile)} cannot heal. Choose {who}.")
    values = list(before)
    values[heal.tile] += 1
    return _end_turn(opening, turn, tuple(values), own, foe, quiet, turn_state)


def _begin_turn(opening: Opening, turn: int, values: Values, own: int, foe: int, quiet: int) -> GameState:
    if in_contact(opening.field, own, foe):
        return GameState(opening, Phase.ATTACK, turn, values, own, foe, quiet)
    if quiet >= 2:
        return GameState(opening, Phase.OVER, turn, values, own, foe, quiet)
    return _offer_move(opening, turn, values, own, foe, quiet, _NEW_TURN)


def _offer_move(
    opening: Opening, turn: int, values: Values, own: int, foe: int, quiet: int, turn_state: TurnState
) -> GameState:
    if _moves(opening.field, own, foe, turn_state.advanced, only_one=True):
        return GameState(opening, Phase.MOVE, turn, values, own, foe, quiet, turn_state)
    return _offer_healing(opening, turn, values, own, foe, quiet, turn_state)


def _offer_healing(
    opening: Opening, turn: int, values: Values, own: int, foe: int, quiet: int, turn_state: TurnState
) -> GameState:
    if own & opening.field.towns and _wounded(opening.field, values, own, turn_state):
        return GameState(opening, Phase.HEAL, turn, values, own, foe, quiet, turn_state)
    return _end_turn(opening, turn, values, own, foe, quiet, turn_state)


def _end_turn(
    opening: Opening, turn: int, values: Values, own: int, foe: int, quiet: int, turn_state: TurnState
) -> GameState:
    return _begin_turn(opening, 1 - turn, values, foe, own, 0 if turn_state.attack else quiet + 1)


def in_contact(field: Battlefield, own: int, foe: int) -> bool:
    around = field.around
    for tile in members(own):  # noqa: SIM110, as any() costs twice as much
        if around[tile] & foe:
            return True
    return False


def _moves(field: Battlefield, own: int, foe: int, advanced: int, only_one: bool = False) -> list[Move]:
    found, around, vacant = [], field.around, ~(own | foe | field.mountains)
    for start in members(own & ~advanced):
        if (ends := around[start] & vacant) and (not around[start] & foe or field.forests >> start & 1):
            for end in few_members(ends):
                found.append(_MOVES[start][end])
                if only_one:
                    return found
    return found


def _wounded(field: Battlefield, values: Values, own: int, turn_state: TurnState) -> list[int]:
    return [tile for tile in members(own & field.towns & ~turn_state.busy) if values[tile] < TOP]


def _check_dice(faces: Sequence[int], count: int) -> None:
    if len(faces) != count or not _FACES.issuperset(faces):
        raise IllegalMoveError(f"this takes {count} of the faces from 1 to {TOP}, not {list(faces)}.")


def _name(game: GameState, tile: int) -> str:
    if not 0 <= tile < len(game.values):
        raise IllegalMoveError(f"there is no tile {tile}. They run from 0 to {len(game.values) - 1}.")
    return game.field.names[tile]


_ACTS: dict[type, tuple[str, Callable[[GameState, Any], GameState]]] = {
    Armies: (Phase.ARMIES, _armies),
    Place: (Phase.PLACE, _placed),
    Attack: (Phase.ATTACK, _attacked),
    Roll: (Phase.ROLL, _rolled),
    Choose: (Phase.CHOICE, _chosen),
    Move: (Phase.MOVE, _moved),
    Stay: (Phase.MOVE, _stayed),
    Heal: (Phase.HEAL, _healed),
}


# --- The exact odds of an attack, and what it is worth.

# Soldiers decide the game, so each is worth this much besides its value.
SOLDIER_BONUS = 3
_SOLDIER_VALUES = (0, *(SOLDIER_BONUS + value for value in FACES))


class CombatResult(NamedTuple):
    """What is left of the soldier who fought, and of the defender."""

    outcome: CombatOutcome
    attacker_was: int
    attacker: int
    defender: int


def gain(attacker: int, defender: int, roll: int) -> int:
    _, left, defending = combat(attacker, defender, roll)
    return _net_loss(attacker, left, defender, defending)


def _net_loss(attacker: int, left: int, defender: int, defending: int) -> int:
    """The value that the defender loses, less that which the attacker does."""
    worth = _SOLDIER_VALUES
    return worth[defender] - worth[defending] - (worth[attacker] - worth[left])


@cache
def odds(attackers: tuple[int, ...], defender: int) -> dict[CombatResult, Fraction]:
    """By the soldiers' values. A combined attack takes whichever roll and soldier gain the most."""
    counts: Counter[CombatResult] = Counter()
    for rolls in itertools.product(FACES, repeat=len(attackers)):
        pairs = itertools.product(attackers, rolls)
        value, roll = max(pairs, key=lambda pair: gain(pair[0], defender, pair[1]))
        outcome, left, defending = combat(value, defender, roll)
        counts[CombatResult(outcome, value, left, defending)] += 1
    return {combat_result: Fraction(count, TOP ** len(attackers)) for combat_result, count in counts.items()}


@cache
def expected_gain(attackers: tuple[int, ...], defender: int) -> float:
    chances = odds(attackers, defender).items()
    return float(sum(p * _net_loss(was, left, defender, defends) for (_, was, left, defends), p in chances))
