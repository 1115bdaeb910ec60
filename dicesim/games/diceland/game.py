"""Diceland on the host. `rules.py` says what is legal, and this asks the players and throws the dice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from random import Random
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np

from dicesim.core import defaults, rotations
from dicesim.core.arrays import Floats, Launches
from dicesim.core.errors import InputError
from dicesim.core.seeds import Stream, generator
from dicesim.core.units import MM
from dicesim.games.diceland import rules
from dicesim.games.diceland.battlefield import Battlefield, check_size
from dicesim.games.diceland.players import GreedyBot, RandomBot, StrongBot
from dicesim.games.diceland.rules import TOP, Action, Armies, Attack, GameState, Phase, as_words
from dicesim.games.diceland.scenarios import as_rules, named_map
from dicesim.host.game import Game
from dicesim.host.rules import Bot, RuleError, SceneRules
from dicesim.host.table import Table
from dicesim.model import Board, LaunchZone, Part, Top, read_board
from dicesim.model.dice import d6
from dicesim.model.materials import MATERIALS
from dicesim.model.outlines import rect
from dicesim.model.palette import FELT


class Diceland(SceneRules):
    """The aim: Each soldier is a die, and its value is the face on top. Remove all the enemy's soldiers. If
    neither side can attack, the side with more soldiers wins, and then the one with the higher total.

    Setting up: Each player rolls an army, and you take turns to place one die until every tile is full.
    Whoever has the higher sum left over takes the first turn.

    A turn: First attack, which you must do if you can. Then you may move one soldier to an empty tile beside
    it, unless it has just advanced or is next to an enemy. Last, a soldier in a town may heal.

    An attack: A soldier attacks an enemy beside it, and you roll one die. A roll above your soldier's value
    is repelled, and your soldier loses 1. Otherwise the enemy loses the number rolled, and your soldier drops
    to that number. A soldier below 1 is removed. If the enemy is removed, yours advances.

    Attacking together: Two soldiers that are next to the target and to each other may attack together. Roll
    two dice, and choose one roll and one of the two soldiers.
    """

    seats, scene = 2, "Diceland"
    bots: ClassVar[dict[str, type[Bot]]] = {"greedy": GreedyBot, "strong": StrongBot, "random": RandomBot}
    usual_players, duel = defaults.DICELAND_PLAYERS, ("strong", "random")

    tiles: int = defaults.DICELAND_TILES  # of a battlefield that is laid at random, if there is no map
    map: str = ""  # typed as in a scenario, or the name of one of ours
    map_name: str = ""
    terrain: bool = True
    dice: Literal["random", "physics"] = "random"
    nodes: Annotated[int, range(1, 1_000_001)] = defaults.DICELAND_NODES

    def start(self, table: Table) -> None:
        assert isinstance(table._game, Game)
        self._game = table._game
        self.state = rules.new_game(self.field(self._game.setup.seed))
        self._attacks, self._handfuls, self._random = 0, count(), table.random.random
        while self.state.phase in (Phase.ARMIES, Phase.PLACE):
            self._step(self.state)
        self._game.first = self.state.opening.moved_first
        self._count_soldiers(table)

    def round(self, table: Table) -> None:
        """One turn of each player."""
        for turn in (first := self.state.turn, 1 - first):
            while (state := self.state).turn == turn and state.phase != Phase.OVER:
                self._step(state)
        self._count_soldiers(table)
        if self.state.phase == Phase.OVER:
            winner, ending = rules.result(self.state)
            table.record("ending", ending.value)
            table.record("attacks", self._attacks)
            table.record("soldiers", table.totals)
            table.end([winner])

    def _count_soldiers(self, table: Table) -> None:
        table.totals = [self.state.tiles_of(0).bit_count(), self.state.tiles_of(1).bit_count()]

    def _step(self, state: GameState) -> None:
        """Nobody is asked which soldier to heal when only one can be."""
        phase = state.phase
        action: Action
        if phase == Phase.ROLL and state.turn_state.attack:
            action = rules.roll_of(self._roll(state.turn, len(state.turn_state.attack.attackers)))
        elif phase == Phase.ARMIES:
            size = rules.army_size(state.field)
            action = Armies((self._roll(0, size), self._roll(1, size)))
        else:
            choices = rules.choices(state)
            action = self._game.ask(state.turn, phase, choices, phase == Phase.HEAL and len(choices) == 1)
            self._attacks += type(action) is Attack
        self.state = rules.apply(state, action)

    def _roll(self, seat: int, dice: int) -> tuple[int, ...]:
        """A die that is cocked is thrown again with the next handful."""
        if self.dice == "random":
            return tuple(self._game.handful(seat, [1 + int(TOP * self._random()) for _ in range(dice)]))
        faces: list[int] = []
        while left := min(dice - len(faces), _IN_A_HANDFUL):
            throw = TrayThrow.of(left, self._game.setup.seed, next(self._handfuls))
            faces += filter(None, self._game.handful(seat, (tray(), throw)))
        return tuple(faces)

    def field(self, seed: int) -> Battlefield:
        drawn = self.map and named_map(self.map, self.map_name)
        field = drawn or Battlefield.at_random(self.tiles, Random(4 * seed))
        return field if self.terrain else field.as_plains()

    def check_rules(self, boards: object) -> None:
        try:
            self.field(0) if self.map else check_size(self.tiles)
        except InputError as error:
            raise RuleError(str(error), "map" if self.map else "tiles") from None

    def option_text(self, option: Action) -> str:
        return as_words(self.state.field, option)

    def throws_dice(self) -> bool:
        return self.dice == "physics"

    def laid_out(self, seed: int) -> dict[str, Any]:
        return as_rules(self.field(seed))


# --- Real six-sided dice, thrown in a felt tray beside the map.

# The tray is in one place whatever the map, so a seed gives the same rolls on any.
_WIDTH, _LENGTH, _MIDDLE = 124 * MM, 170 * MM, (90 * MM, 0.0)
_WALL, _WALL_HEIGHT = 5 * MM, 20 * MM
# Where the dice of a handful are let go, far enough apart not to touch.
_HANDFUL = np.array([(x, y, 26) for y in (-38, -67) for x in (14.5, -14.5, 43.5, -43.5)]) * MM + (*_MIDDLE, 0)
_IN_A_HANDFUL = len(_HANDFUL)


@cache
def tray() -> Board:
    """The table with only the tray on it. Its floor is the launch zone."""
    floor = LaunchZone(
        "tray", rect(_WIDTH, _LENGTH, *_MIDDLE), 0, Top(2 * MM), MATERIALS["felt"], color=FELT, label=""
    )
    rim = rect(_WIDTH + 2 * _WALL, _LENGTH + 2 * _WALL, *_MIDDLE) - floor.outline
    walls = Part("tray", rim, 0, Top(_WALL_HEIGHT), MATERIALS["wood"], color="#6b4226")
    return replace(read_board("format = 1"), name="Diceland", parts=(walls,), launch_zone=floor, die=d6())


class TrayThrow(NamedTuple):
    """One handful. A die starts in any orientation alike, so it is fair however little it tumbles."""

    dice: int
    normals: Floats  # (10 * dice,): three for each die's velocity, then three for its spin, then four

    @classmethod
    def of(cls, dice: int, seed: int, number: int) -> "TrayThrow":
        return cls(dice, generator(seed, Stream.THROW, number).standard_normal(10 * dice))

    @classmethod
    def launches(cls, board: Board, throws: Sequence["TrayThrow"]) -> Launches:
        def drawn(start: int, end: int) -> Floats:
            parts = [normals[start * dice : end * dice] for dice, normals in throws]
            return np.concatenate(parts).reshape(-1, end - start)

        position = _HANDFUL[[place for throw in throws for place in range(throw.dice)]]
        velocity, spin = drawn(0, 3) * (0.08, 0.08, 0) + (0, 0.6, 0), drawn(3, 6) * 12 + (-25, 0, 0)
        return Launches(position, rotations.unit(drawn(6, 10)), velocity, spin)
