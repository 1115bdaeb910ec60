"""Setting up a game from what a user asks for, and playing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Self

from dicesim.core.errors import InputError, look_up
from dicesim.core.files import PathLike
from dicesim.core.seeds import choose_seed
from dicesim.games.diceland.battlefield import Battlefield, check_size
from dicesim.games.diceland.loop import Dice, RandomDice, Step, steps
from dicesim.games.diceland.players import GreedyBot, Player, RandomBot
from dicesim.games.diceland.record import DicelandGame
from dicesim.games.diceland.scenarios import load_scenario
from dicesim.games.diceland.search import NODES, StrongBot
from dicesim.games.diceland.tray import ThrownDice
from dicesim.games.seats import PERSON, Seat, parse_seats
from dicesim.physics import Engine, Physics

KINDS = (PERSON, "random", "greedy", "strong")
DEFAULT_PLAYERS, DEFAULT_TILES = ("strong", "greedy"), 18
MAX_NODES = 1_000_000


@dataclass(frozen=True)
class Setup:
    """All that decides a game, but for what people choose. With no scenario, the seed lays the tiles."""

    seats: tuple[Seat, ...]
    tiles: int
    scenario: Battlefield | None
    terrain: bool
    dice: str
    nodes: int
    seed: int
    engine: Engine | None  # None for random dice

    @classmethod
    def of(
        cls,
        players: str | Sequence[str] = DEFAULT_PLAYERS,
        tiles: int | None = None,
        scenario: PathLike | None = None,
        terrain: bool = True,
        dice: str = "physics",
        nodes: int = NODES,
        seed: int | None = None,
        engine: str | None = None,
    ) -> Self:
        seats = parse_seats(players, KINDS)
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
            raise InputError("random dice need no engine. Leave it out, or throw them with --dice physics.")
        chosen = Physics.of(engine).engine if dice == "physics" else None
        return cls(seats, tiles, field, terrain, dice, nodes, choose_seed(seed), chosen)

    @property
    def names(self) -> list[str]:
        return [seat.name for seat in self.seats]

    def field(self) -> Battlefield:
        field = self.scenario or Battlefield.at_random(self.tiles, self._random(0))
        return field if self.terrain else field.as_plains()

    def steps(self, person: Player | None = None, *, record: bool = False) -> Iterator[Step]:
        """`person` answers for every seat of the kind "you"."""
        dice: Dice = (
            ThrownDice(self.seed, self.engine, record) if self.engine else RandomDice(self._random(1))
        )
        return steps(self.field(), [self._player(seat, person) for seat in (0, 1)], dice)

    def record(self, played: Sequence[Step]) -> DicelandGame:
        return DicelandGame.of(self.seed, self.seats, self.field(), played, self.engine)

    def check_bots_only(self) -> None:
        if any(seat.kind == PERSON for seat in self.seats):
            raise InputError(f'only bots can play here. Replace "{PERSON}" with random, greedy or strong.')

    def _player(self, seat: int, person: Player | None) -> Player:
        match self.seats[seat].kind:
            case "random":
                return RandomBot(self._random(2 + seat))
            case "greedy":
                return GreedyBot(self._random(2 + seat))
            case "strong":
                return StrongBot(self.nodes)
        if person is None:
            self.check_bots_only()
        assert person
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
    dice: str = "physics",
    nodes: int = NODES,
    seed: int | None = None,
    engine: str | None = None,
) -> DicelandGame:
    """Play one game of Diceland between bots. The same seed gives the same game."""
    setup = Setup.of(players, tiles, scenario, terrain, dice, nodes, seed, engine)
    return setup.record(list(setup.steps(record=True)))
