"""Setting up a game from what a user asks for, and playing it."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.board.zones import scoring_zones
from dicesim.core import defaults
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress
from dicesim.core.seeds import choose_seed
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.commands import DEFAULT_BOARDS, DEFAULT_PLAYERS
from dicesim.games.dice_attack.loop import Loop
from dicesim.games.dice_attack.players import Bot, Player, hand_of
from dicesim.games.dice_attack.record import Event, GameRecord
from dicesim.games.driver import GameLoop
from dicesim.games.seats import PERSON, parse_seats
from dicesim.games.setup import GameSetup
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aim, Hand, find_aim


@dataclass(frozen=True)
class Setup(GameSetup):
    BOTS = tuple(HANDS)

    physics: Physics
    boards: tuple[Board, ...]
    aims: Mapping[tuple[Board, Hand], Aim] = field(default_factory=dict)  # that the bots have found already

    @classmethod
    def of(
        cls,
        players: str | Sequence[str] = DEFAULT_PLAYERS,
        boards: BoardLike | Sequence[BoardLike] = DEFAULT_BOARDS,
        seed: int | None = None,
        accuracy: str = defaults.ACCURACY,
        engine: str | None = None,
    ) -> Self:
        seats = parse_seats(players, (PERSON, *cls.BOTS))
        rules.new_game(len(seats))
        if isinstance(boards, str) or not isinstance(boards, Iterable):
            boards = [boards]
        if not 1 <= len(boards) <= rules.LAST_BOARD:
            raise InputError(f"a game cannot use {len(boards)} boards. Give one to three; the last repeats.")
        loaded = [load_board(board) for board in boards]
        for board in loaded:
            scoring_zones(board)
        loaded += loaded[-1:] * (rules.LAST_BOARD - len(loaded))
        return cls(seats, choose_seed(seed), Physics.of(engine, accuracy), tuple(loaded))

    def title(self) -> str:
        return f"Dice Attack! {', '.join(seat.label for seat in self.seats)}"

    def loop(self, person: Player, progress: Progress) -> GameLoop:
        bot = Bot(progress, self.aims)
        players = [person if seat.kind == PERSON else bot for seat in self.seats]
        return Loop(self.seats, players, self.boards, self.seed).run()

    def prepared(self, progress: Progress) -> Self:
        keys = itertools.product(dict.fromkeys(self.boards), dict.fromkeys(map(hand_of, self.seats)))
        return replace(
            self, aims={(board, hand): find_aim(board, hand, progress=progress) for board, hand in keys}
        )

    def stored_fields(self) -> dict[str, Any]:
        """Those that a saved game and a match both hold."""
        return {
            "seed": self.seed,
            "accuracy": self.physics.accuracy.name,
            "engine": self.physics.engine,
            "seats": list(self.seats),
            "boards": [EmbeddedBoard.of(board) for board in self.boards],
        }

    def saved_game(self, events: Sequence[Event]) -> GameRecord:
        return GameRecord(events=list(events), **self.stored_fields())


def play(
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    boards: BoardLike | Sequence[BoardLike] = DEFAULT_BOARDS,
    *,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
) -> GameRecord:
    """Play one game between bots. The same seed gives the same game."""
    setup = Setup.of(players, boards, seed, accuracy, engine)
    return setup.saved_game(list(setup.events(record=True)))
