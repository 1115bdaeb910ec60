"""The one loop of Dice Attack!: it asks the players, throws the dice, applies the rules and tells events."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.board.zones import scoring_zones
from dicesim.core.arrays import Launches, to_mm
from dicesim.core.errors import InputError
from dicesim.core.seeds import choose_seed
from dicesim.core.units import MM
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.players import BOTS_ONLY, KINDS, Bot, Player, Turn, hand_of
from dicesim.games.dice_attack.record import (
    Event,
    GameOver,
    GameRecord,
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
from dicesim.games.seats import PERSON, Seat, parse_seats
from dicesim.physics import Physics, World
from dicesim.throwing import Aim, launch

DEFAULT_PLAYERS = ("steady", "steady", "steady")
DEFAULT_BOARDS = (1, 2, 3)

# Enough to tumble well, and to stop short of the board.
_ROLL_OFF_SPEED = 0.9
# The rules would go on for ever on a board that nobody can score on.
_BARREN_ROUNDS = 20


@dataclass(frozen=True)
class Setup:
    """All that decides a game, but for what people choose."""

    seats: tuple[Seat, ...]
    boards: tuple[Board, ...]
    seed: int
    physics: Physics

    @classmethod
    def of(
        cls,
        players: str | Sequence[str] = DEFAULT_PLAYERS,
        boards: Sequence[BoardLike] = DEFAULT_BOARDS,
        seed: int | None = None,
        accuracy: str = "normal",
        engine: str | None = None,
    ) -> Self:
        seats = parse_seats(players, KINDS)
        rules.new_game(len(seats))
        if not 1 <= len(boards) <= rules.LAST_BOARD:
            raise InputError(f"a game cannot use {len(boards)} boards. Give one to three; the last repeats.")
        loaded = [load_board(board) for board in boards]
        for board in loaded:
            scoring_zones(board)
        loaded += loaded[-1:] * (rules.LAST_BOARD - len(loaded))
        return cls(seats, tuple(loaded), choose_seed(seed), Physics.of(engine, accuracy))

    def record(self, events: list[Event]) -> GameRecord:
        boards = [EmbeddedBoard.of(board) for board in self.boards]
        return GameRecord(
            seed=self.seed,
            accuracy=self.physics.accuracy.name,
            engine=self.physics.engine,
            seats=list(self.seats),
            boards=boards,
            events=events,
        )


class Loop:
    """One game. `person` answers for every seat of the kind "you"."""

    def __init__(self, setup: Setup, bot: Bot, person: Player | None = None, *, record: bool = False) -> None:
        players = [person if seat.kind == PERSON else bot for seat in setup.seats]
        self._players = [player for player in players if player]
        if len(self._players) < len(players):
            raise InputError(BOTS_ONLY)
        self._setup, self._record = setup, record
        self._throw_numbers = itertools.count()

    def __iter__(self) -> Iterator[Event]:
        game, barren = rules.new_game(len(self._players)), 0
        while game.phase != Phase.OVER:
            before = game
            game = yield from self._round(game)
            barren = barren + 1 if game.totals == before.totals else 0
            if barren == _BARREN_ROUNDS:
                name = self._setup.boards[game.board - 1].name
                raise InputError(
                    f"nobody has scored on {name} in {barren} rounds. Make its zones easier to reach."
                )
        yield GameOver(winners=list(game.winners))

    def _round(self, game: GameState) -> Generator[Event, None, GameState]:
        board = self._setup.boards[game.board - 1]
        world = self._setup.physics.world(board)
        yield RoundBegun(round=game.round, board=game.board, extra=game.extra_round)
        while game.phase == Phase.ROLL_OFF:
            game = rules.roll_off(game, (yield from self._roll_off(world, game.turn)))
        yield OrderSet(order=list(game.order))

        table = Tabletop(world, self._record)
        while game.phase == Phase.THROW:
            game = yield from self._throw(game, board, table)
        after, scores = rules.tally(game, {die: resting.result for die, resting in table.dice.items()})
        dice = list(table.dice.values())
        yield Tallied(
            round=game.round, board=game.board, dice=dice, scores=list(scores), totals=list(after.totals)
        )
        return after

    def _roll_off(self, world: World, die: DieId) -> Generator[Event, None, int]:
        speed, face = _ROLL_OFF_SPEED, 0
        while not face:
            table = Tabletop(world, self._record)
            upshot = table.throw(die, self._launch(world.board, die, Aim("roll", (0, 1), speed)))
            yield RolledOff(rest=table.dice[die], paths=upshot.paths)
            speed, face = max(speed / 2, 0.05), table.dice[die].face
        return face

    def _throw(self, game: GameState, board: Board, table: Tabletop) -> Generator[Event, None, GameState]:
        die, is_reroll = game.turn, game.reroll_taken
        player, seat = self._players[die.seat], self._setup.seats[die.seat]
        aim = player.aim(Turn(game, seat, board))
        launched = self._launch(board, die, aim)
        upshot = table.throw(die, launched)
        game, ruling = rules.throw(game, table.dice[die].result)
        yield Thrown(
            is_reroll=is_reroll,
            release=_release(aim, launched),
            rest=table.dice[die],
            verdict=ruling.verdict,
            may_reroll=ruling.may_reroll,
            moved=upshot.moved,
            paths=upshot.paths,
        )
        if ruling.may_reroll:
            take = player.takes_reroll(Turn(game, seat, board))
            game = rules.choose_reroll(game, take)
            yield _pick_up(table, die, "reroll") if take else RerollDeclined(seat=die.seat, die=die.die)
        while stray := next(
            (d for d in table.dice.values() if d.on_launch_zone or d.status == "off_table"), None
        ):
            yield _pick_up(table, stray.id, "launch_zone" if stray.on_launch_zone else "off_table")
        return game

    def _launch(self, board: Board, die: DieId, aim: Aim) -> Launches:
        hand = hand_of(self._setup.seats[die.seat])
        return launch(board, aim, hand, self._setup.seed, [next(self._throw_numbers)])


def _pick_up(table: Tabletop, die: DieId, reason: Literal["reroll", "launch_zone", "off_table"]) -> PickedUp:
    upshot = table.pick_up(die)
    return PickedUp(seat=die.seat, die=die.die, reason=reason, moved=upshot.moved, paths=upshot.paths)


def _release(aim: Aim, launched: Launches) -> Release:
    return Release(
        style=aim.style,
        aim_mm=to_mm(np.array(aim.target)).tolist(),
        speed_m_s=aim.speed,
        push_mm=round(aim.push / MM, 6),
        position_mm=to_mm(launched.position[0]).tolist(),
        orientation=launched.orientation[0].tolist(),
        velocity_m_s=launched.velocity[0].tolist(),
        spin_rad_s=launched.spin[0].tolist(),
    )


def play(
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    boards: Sequence[BoardLike] = DEFAULT_BOARDS,
    *,
    seed: int | None = None,
    accuracy: str = "normal",
    engine: str | None = None,
) -> GameRecord:
    """Play one game between bots. The same seed gives the same game."""
    setup = Setup.of(players, boards, seed, accuracy, engine)
    return setup.record(list(Loop(setup, Bot(), record=True)))
