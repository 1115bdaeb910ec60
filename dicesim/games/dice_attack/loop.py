"""The loop of Dice Attack!: it asks the players, requests the throws, applies the rules and yields events."""

from collections.abc import Generator, Sequence
from functools import lru_cache
from typing import Any, Literal, TypeVar

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import to_mm
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.players import Player, Turn, hand_of
from dicesim.games.dice_attack.record import (
    Event,
    GameOver,
    OrderSet,
    PickedUp,
    Release,
    RerollDeclined,
    RolledOff,
    RoundBegun,
    Tallied,
    Thrown,
)
from dicesim.games.dice_attack.rules import DieId, GameState, Phase
from dicesim.games.dice_attack.tabletop import Tabletop
from dicesim.games.seats import Seat
from dicesim.games.tosses import TossRequest
from dicesim.throwing import Aim
from dicesim.throwing.launches import HandThrow, throw_randoms

# Enough to tumble well, and to stop short of the board.
_ROLL_OFF_SPEED = 0.9
# The rules would go on for ever on a board that nobody can score on.
_BARREN_ROUNDS = 20


Returned = TypeVar("Returned")
_Steps = Generator[Event | TossRequest, Any, Returned]


class Loop:
    """One game, with a player for each seat."""

    def __init__(
        self, seats: Sequence[Seat], players: Sequence[Player], boards: Sequence[Board], seed: int
    ) -> None:
        self._seats, self._players, self._boards, self._seed = seats, players, boards, seed
        self._hands, self._randoms = list(map(hand_of, seats)), throw_randoms(seed)

    def run(self) -> _Steps[None]:
        game, barren = rules.new_game(len(self._seats)), 0
        while game.phase != Phase.OVER:
            before = game
            game = yield from self._round(game)
            barren = barren + 1 if game.totals == before.totals else 0
            if barren == _BARREN_ROUNDS:
                name = self._boards[game.board - 1].name
                fault = f"nobody has scored on {name} in {barren} rounds of the game with seed {self._seed}"
                raise InputError(f"{fault}. Make its zones easier to reach.")
        yield GameOver(winners=list(game.winners))

    def _round(self, game: GameState) -> _Steps[GameState]:
        board = self._boards[game.board - 1]
        yield RoundBegun(round=game.round, board=game.board, extra=game.extra_round)
        while game.phase == Phase.ROLL_OFF:
            game = rules.roll_off(game, (yield from self._roll_off(board, game.turn)))
        yield OrderSet(order=list(game.order))
        table = Tabletop(board)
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
            change = table.update((yield table.throw(self._by_hand(die, aim))), die)
            yield RolledOff(rest=table.dice[die], paths=change.paths)
            speed, face = max(speed / 2, 0.05), table.dice[die].face
        return face

    def _throw(self, game: GameState, board: Board, table: Tabletop) -> _Steps[GameState]:
        die, is_reroll = game.turn, game.reroll_taken
        player, seat = self._players[die.seat], self._seats[die.seat]
        aim = table.cleared(player.aim(Turn(game, seat, board)))
        reply = yield table.throw(self._by_hand(die, aim))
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
        )
        if ruling.may_reroll:
            take = player.takes_reroll(Turn(game, seat, board))
            game = rules.choose_reroll(game, take)
            if take:
                yield from _pick_up(table, die, "reroll")
            else:
                yield RerollDeclined(seat=die.seat, die=die.die)
        while stray := table.stray():
            yield from _pick_up(
                table, stray, "launch_zone" if table.dice[stray].on_launch_zone else "off_table"
            )
        return game

    def _by_hand(self, die: DieId, aim: Aim) -> HandThrow:
        return HandThrow(aim, self._hands[die.seat], next(self._randoms))


def _pick_up(
    table: Tabletop, die: DieId, reason: Literal["reroll", "launch_zone", "off_table"]
) -> _Steps[None]:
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
