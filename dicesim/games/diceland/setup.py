"""Setting up a game from what a user asks for, and playing it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Self

from dicesim.core.errors import InputError, look_up
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress
from dicesim.core.seeds import choose_seed
from dicesim.games.diceland.battlefield import Battlefield, check_size
from dicesim.games.diceland.commands import (
    DEFAULT_NODES,
    DEFAULT_PLAYERS,
    DEFAULT_TILES,
    DICE_IN_A_GAME,
    MAX_NODES,
)
from dicesim.games.diceland.loop import Dice, RandomDice, Step, steps
from dicesim.games.diceland.players import GreedyBot, Player, RandomBot
from dicesim.games.diceland.record import DicelandGame
from dicesim.games.diceland.rules import new_game
from dicesim.games.diceland.scenarios import load_scenario
from dicesim.games.diceland.search import StrongBot
from dicesim.games.diceland.tray import ThrownDice
from dicesim.games.driver import GameLoop
from dicesim.games.seats import PERSON, parse_seats
from dicesim.games.setup import GameSetup
from dicesim.physics import Physics


@dataclass(frozen=True)
class Setup(GameSetup):
    """With no scenario, the seed lays the tiles."""

    BOTS = ("random", "greedy", "strong")

    tiles: int
    scenario: Battlefield | None
    terrain: bool
    nodes: int

    @classmethod
    def of(
        cls,
        players: str | Sequence[str] = DEFAULT_PLAYERS,
        tiles: int | None = None,
        scenario: PathLike | None = None,
        terrain: bool = True,
        dice: str = DICE_IN_A_GAME,
        nodes: int = DEFAULT_NODES,
        seed: int | None = None,
        engine: str | None = None,
    ) -> Self:
        seats = parse_seats(players, (PERSON, *cls.BOTS))
        if len(seats) != 2:
            raise InputError(f"Diceland is for two players, not {len(seats)}.")
        if tiles is not None and scenario is not None:
            raise InputError("a scenario has its own tiles. Give a scenario or a number of tiles, not both.")
        if not 1 <= nodes <= MAX_NODES:
            raise InputError(f"cannot search {nodes} nodes. Ask for 1 to {MAX_NODES:,}.")
        field = None if scenario is None else load_scenario(scenario)
        tiles = len(field) if field else DEFAULT_TILES if tiles is None else tiles
        check_size(tiles)
        dice = look_up("kind of dice", dice, {"physics": "physics", "random": "random"})
        if engine is not None and dice == "random":
            raise InputError('random dice need no engine. Leave it out, or throw them with `dice="physics"`.')
        physics = Physics.of(engine) if dice == "physics" else None
        return cls(seats, choose_seed(seed), physics, tiles, field, terrain, nodes)

    @classmethod
    def after(cls, saved: DicelandGame) -> Self:
        """To play on from where a saved game ends, with simulated dice."""
        field, physics = saved.field, Physics.nearest(saved.engine)
        seats, earlier = tuple(saved.seats), tuple(saved.steps)
        for seat in seats:
            look_up("kind of player", seat.kind, dict.fromkeys((PERSON, *cls.BOTS)))
        return cls(seats, saved.seed, physics, len(field), field, True, saved.nodes, earlier=earlier)

    @property
    def games_in_a_chunk(self) -> int:
        """The strong bot takes far longer than any dice."""
        return 2 if any(seat.kind == "strong" for seat in self.seats) else super().games_in_a_chunk

    def game_name(self) -> str:
        return "Diceland"

    def title(self) -> str:
        return f"Diceland: {' against '.join(seat.label for seat in self.seats)}, on {self.field().name}"

    def for_game(self, number: int) -> Self:
        """The players change seats each game."""
        return replace(super().for_game(number), seats=self.seats[::-1] if number % 2 else self.seats)

    def field(self) -> Battlefield:
        field = self.scenario or Battlefield.at_random(self.tiles, self._random(0))
        return field if self.terrain else field.as_plains()

    def loop(self, person: Player, progress: Progress) -> GameLoop:
        thrown = sum(len(step.handfuls) for step in self.earlier)
        dice: Dice = ThrownDice(self.seed, thrown) if self.physics else RandomDice(self._random(1))
        game = self.earlier[-1].after if self.earlier else new_game(self.field())
        return steps(game, [self._player(seat, person) for seat in (0, 1)], dice)

    def saved_game(self, events: Sequence[Step]) -> DicelandGame:
        return DicelandGame.of(self.seed, self.seats, self.field(), events, self.engine, self.nodes)

    def _player(self, seat: int, person: Player) -> Player:
        match self.seats[seat].kind:
            case "random":
                return RandomBot(self._random(2 + seat))
            case "greedy":
                return GreedyBot(self._random(2 + seat))
            case "strong":
                return StrongBot(self.nodes)
        return person

    def _random(self, stream: int) -> Random:
        """Python's generator, as numpy's costs more for one number than a whole turn does."""
        return Random(4 * self.seed + stream)


def play_diceland(
    players: str | Sequence[str] = DEFAULT_PLAYERS,
    *,
    tiles: int | None = None,
    scenario: PathLike | None = None,
    terrain: bool = True,
    dice: str = DICE_IN_A_GAME,
    nodes: int = DEFAULT_NODES,
    seed: int | None = None,
    engine: str | None = None,
) -> DicelandGame:
    """Play one game of Diceland between bots. The same seed gives the same game."""
    setup = Setup.of(players, tiles, scenario, terrain, dice, nodes, seed, engine)
    return setup.saved_game(list(setup.events(record=True)))
