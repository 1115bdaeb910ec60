"""The loop of Dice Attack!: it asks the players, requests the throws, applies the rules and yields events."""

from collections.abc import Generator, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import to_mm
from dicesim.core.errors import EndlessGameError, GivenUpError
from dicesim.core.units import MM
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.players import Player
from dicesim.games.dice_attack.record import (
    Event,
    GameOver,
    OrderSet,
    PickedUp,
    PickUpReason,
    Release,
    RerollDeclined,
    RolledOff,
    RoundBegun,
    Tallied,
    Thrown,
    roll_off_value,
)
from dicesim.games.dice_attack.rules import DieId, GameState, Phase
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.dice_attack.tabletop import Tabletop
from dicesim.games.dice_attack.turns import Turn, hand_of
from dicesim.games.seats import Seat
from dicesim.games.tosses import TossRequest
from dicesim.throwing import Aim, Hand
from dicesim.throwing.launches import HandThrow, held_pose, throw_randoms

# Enough to tumble well, and to stop short of the board.
_ROLL_OFF_SPEED = 0.9
# A roll-off would go on for ever with a die that always shows the same.
_MOST_ROLLS = 2000


Returned = TypeVar("Returned")
_Steps = Generator[Event | TossRequest, Any, Returned]


class Loop:
    """One game, with a player for each seat."""

    def __init__(
        self,
        seats: Sequence[Seat],
        players: Sequence[Player],
        boards: Sequence[Board],
        seed: int,
        ruleset: Ruleset,
    ) -> None:
        self._seats, self._players, self._boards, self._seed = seats, players, boards, seed
        self._ruleset, self._randoms = ruleset, throw_randoms(seed)
        self._hands: list[Hand] = []  # for this round's board

    def run(self) -> _Steps[None]:
        states = [game := rules.new_game(len(self._seats), self._ruleset)]
        while game.phase != Phase.OVER:
            game = yield from self._round(game)
            states.append(game)
            if reason := rules.reason_to_give_up(states):
                fault, rounds, fix = reason
                where = f"on {self._boards[game.board - 1].name} in {rounds} rounds"
                raise GivenUpError(f"{fault} {where} of the game with seed {self._seed}. {fix}")
        yield GameOver(winners=list(game.winners))

    def _round(self, game: GameState) -> _Steps[GameState]:
        board, rolls = self._boards[game.board - 1], 0
        self._hands = [hand_of(seat, board) for seat in self._seats]
        yield RoundBegun(round=game.round, board=game.board, extra=game.extra_round)
        while game.phase == Phase.ROLL_OFF:
            if (rolls := rolls + 1) > _MOST_ROLLS:
                fault = f"a roll-off on {board.name} is tied every time"
                raise EndlessGameError(f"{fault}. Give the die other values.")
            game = rules.roll_off(game, (yield from self._roll_off(board, game.turn)))
        yield OrderSet(order=list(game.order))
        table = Tabletop(board, game.rules.fouls)
        while game.phase == Phase.THROW:
            game = yield from self._throw(game, board, table)
        after, scores = rules.tally(game, {die: rest.result for die, rest in table.dice.items()})
        dice = list(table.dice.values())
        yield Tallied(
            round=game.round, board=game.board, dice=dice, scores=list(scores), totals=list(after.totals)
        )
        return after

    def _roll_off(self, board: Board, die: DieId) -> _Steps[int]:
        speed, face = _ROLL_OFF_SPEED, 0
        while not face:
            table = Tabletop(board)
            aim = table.cleared(Aim("roll", (0, 1), speed))
            throw = HandThrow(aim, self._hands[die.seat], next(self._randoms))
            change = table.update((yield table.throw(throw)), die)
            yield RolledOff(rest=table.dice[die], paths=change.paths)
            speed, face = max(speed / 2, 0.05), table.dice[die].face
        return roll_off_value(board, table.dice[die])

    def _throw(self, game: GameState, board: Board, table: Tabletop) -> _Steps[GameState]:
        die, is_reroll = game.turn, game.rerolls_taken > 0
        player, hand = self._players[die.seat], self._hands[die.seat]
        randoms = next(self._randoms)
        pose = partial(held_pose, board, hand, randoms)
        choice = player.choose_throw(Turn(game, self._seats, board, hand, table.view(), pose))
        aim = table.cleared(choice.aim)
        reply = yield table.throw(HandThrow(aim, hand, randoms))
        change = table.update(reply, die)
        game, ruling = rules.throw(game, table.dice[die].result)
        yield Thrown(
            is_reroll=is_reroll,
            release=_release(aim, reply.launches[0]),
            rest=table.dice[die],
            verdict=ruling.verdict,
            may_reroll=ruling.may_reroll,
            moved=change.moved,
            paths=change.paths,
            intent=choice.intent,
        )
        if ruling.may_reroll:
            take = player.takes_reroll(Turn(game, self._seats, board, hand, table.view()))
            game = rules.choose_reroll(game, take)
            if take:
                yield from _pick_up(table, die, "reroll")
            else:
                yield RerollDeclined(seat=die.seat, die=die.die)
        while stray := table.stray(game):
            yield from _pick_up(table, *stray)
        return game


def _pick_up(table: Tabletop, die: DieId, reason: PickUpReason) -> _Steps[None]:
    change = table.update((yield table.pick_up(die)))
    yield PickedUp(seat=die.seat, die=die.die, reason=reason, moved=change.moved, paths=change.paths)


def _release(aim: Aim, launch: Any) -> Release:
    return Release(
        style=aim.style,
        aim_mm=_point_in_mm(aim.target),
        speed_m_s=aim.speed,
        push_mm=round(aim.push / MM, 6),
        position_mm=launch[:3],
        orientation=launch[3:7],
        velocity_m_s=launch[7:10],
        spin_rad_s=launch[10:],
    )


@lru_cache(maxsize=64)
def _point_in_mm(point: tuple[float, float]) -> Any:
    return tuple(to_mm(np.array(point)).tolist())
