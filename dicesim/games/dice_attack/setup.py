"""Setting up a game from what a user asks for, and playing it."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from dicesim.board import Board, BoardLike
from dicesim.board.embedded import EmbeddedBoard
from dicesim.board.toml.hand_files import with_hand_files
from dicesim.board.zones import scoring_zones
from dicesim.core import defaults
from dicesim.core.errors import DicesimWarning, InputError, quoted
from dicesim.core.progress import Progress
from dicesim.core.seeds import choose_seed
from dicesim.games.dice_attack.commands import DEFAULT_GAME, DEFAULT_PLAYERS, SECONDS_PER_THROW
from dicesim.games.dice_attack.game_file import GameLike, game_on
from dicesim.games.dice_attack.loop import Loop
from dicesim.games.dice_attack.past_events import PastEvents, PastThenLivePlayer
from dicesim.games.dice_attack.players import Bot, Player
from dicesim.games.dice_attack.record import Event, GameRecord
from dicesim.games.dice_attack.rules import new_game
from dicesim.games.dice_attack.ruleset import DICE_ATTACK, DICE_ATTACK_NAME, Ruleset
from dicesim.games.dice_attack.tactics import TacticalBot, prepare_tactics
from dicesim.games.dice_attack.turns import TACTICS, bot_kinds, hand_of
from dicesim.games.driver import GameLoop
from dicesim.games.seats import PERSON, parse_seats
from dicesim.games.setup import GameSetup
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aim, Hand, find_aim
from dicesim.throwing.aim_search import FULL, Effort

# At the start of a player, in place of a hand's name. Its only colon may be that of a drive.
_HAND_FILE = re.compile(r"\s*(?:\w:[/\\])?[^:]*\.toml(?=\s*(?:$|[:+]))", re.IGNORECASE)


@dataclass(frozen=True)
class Setup(GameSetup):
    BOTS = tuple(HANDS)

    physics: Physics
    boards: tuple[Board, ...]
    aims: Mapping[tuple[Board, Hand], Aim] = field(default_factory=dict)  # that the bots have found already
    name: str = DICE_ATTACK_NAME
    rules: Ruleset = DICE_ATTACK
    seconds_per_throw: float = SECONDS_PER_THROW

    @classmethod
    def of(
        cls,
        players: str | Sequence[str] = DEFAULT_PLAYERS,
        boards: BoardLike | Sequence[BoardLike] | None = None,
        seed: int | None = None,
        accuracy: str = defaults.ACCURACY,
        engine: str | None = None,
        game: GameLike = DEFAULT_GAME,
        seconds_per_throw: float = SECONDS_PER_THROW,
    ) -> Self:
        if isinstance(boards, str) or not isinstance(boards, Iterable | None):
            boards = [boards]
        if boards is not None and not len(boards):
            raise InputError("a game cannot use 0 boards. Give one or more; the last repeats.")
        played = game_on(boards, game, {})
        known, players = _with_hands_named(played.boards, players)
        seats = parse_seats(players, (PERSON, *bot_kinds(known)))
        for seat in seats:
            if seat.name.lower().endswith(TACTICS):
                doubt = f"{quoted(seat.name)} is taken as a name. For tactics, write KIND{TACTICS}:NAME."
                warnings.warn(doubt, DicesimWarning, stacklevel=3)
        new_game(len(seats))
        for board in known:
            scoring_zones(board)
        stages = (*known, *known[-1:] * (played.rules.stages - len(known)))
        return cls(
            seats,
            choose_seed(seed),
            Physics.of(engine, accuracy),
            stages,
            name=played.name,
            rules=played.rules,
            seconds_per_throw=check_seconds_per_throw(seconds_per_throw),
        )

    @classmethod
    def after(cls, saved: GameRecord) -> Self:
        """To play on from where a saved game ends."""
        new_game(len(saved.seats))
        return cls(
            tuple(saved.seats),
            saved.seed,
            Physics.nearest(saved.engine, saved.accuracy),
            tuple(embedded.board for embedded in saved.boards),
            name=saved.game,
            rules=saved.rules,
            earlier=tuple(saved.events),
        )

    @property
    def games_in_a_chunk(self) -> int:
        """A bot with tactics takes seconds over one game."""
        return 1 if any(seat.kind.endswith(TACTICS) for seat in self.seats) else super().games_in_a_chunk

    def game_name(self) -> str:
        return self.name

    def title(self) -> str:
        name = game_title(self.name, self.rules)
        return f"{name}{'' if name.endswith('!') else ':'} {', '.join(seat.label for seat in self.seats)}"

    def loop(self, person: Player, progress: Progress) -> GameLoop:
        bot = Bot(progress, self.aims)
        tactical = TacticalBot(bot.usual_aim, self.seed)
        players = [
            person if seat.kind == PERSON else tactical if seat.kind.endswith(TACTICS) else bot
            for seat in self.seats
        ]
        if not self.earlier:
            return Loop(self.seats, players, self.boards, self.seed, self.rules).run()
        past = PastEvents(self.earlier)
        players = [PastThenLivePlayer(past, player) for player in players]
        return past.skipped(Loop(self.seats, players, self.boards, self.seed, self.rules).run())

    def prepared(self, progress: Progress, effort: Effort = FULL) -> Self:
        for board in self.boards:
            for seat in self.seats:
                if seat.kind.endswith(TACTICS):
                    prepare_tactics(board, hand_of(seat, board))
        keys = dict.fromkeys((board, hand_of(seat, board)) for board in self.boards for seat in self.seats)
        return replace(self, aims={key: find_aim(*key, progress=progress, effort=effort) for key in keys})

    def stored_fields(self) -> dict[str, Any]:
        """Those that a saved game and a match both hold."""
        return {
            "game": self.name,
            "rules": self.rules,
            "seed": self.seed,
            "accuracy": self.physics.accuracy.name,
            "engine": self.physics.engine,
            "seats": list(self.seats),
            "boards": [EmbeddedBoard.of(board) for board in self.boards],
        }

    def saved_game(self, events: Sequence[Event]) -> GameRecord:
        return GameRecord(events=list(events), **self.stored_fields())


def _with_hands_named(boards: Sequence[Board], players: str | Sequence[str]) -> tuple[list[Board], list[str]]:
    """Boards that know the players' hand files, and the players with each file's hand in its place."""
    specs = players.split(",") if isinstance(players, str) else list(map(str, players))
    files = [found[0] if (found := _HAND_FILE.match(spec)) else "" for spec in specs]
    known, names = with_hand_files(boards, files)
    return known, [
        name + spec.removeprefix(file) for name, spec, file in zip(names, specs, files, strict=True)
    ]


def game_title(name: str, rules: Ruleset) -> str:
    return name if rules == DICE_ATTACK else f"{name} ({rules.differences()})"


def check_seconds_per_throw(seconds: float) -> float:
    if not 0 < seconds <= 600:
        raise InputError(f"{seconds:g} seconds for a throw is out of range. Give above 0, up to 600.")
    return seconds


def play(
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    boards: BoardLike | Sequence[BoardLike] | None = None,
    *,
    game: GameLike = DEFAULT_GAME,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
) -> GameRecord:
    """Play one game between bots. The same seed gives the same game. `boards` replace those of `game`."""
    setup = Setup.of(players, boards, seed, accuracy, engine, game)
    return setup.saved_game(list(setup.events(record=True)))
