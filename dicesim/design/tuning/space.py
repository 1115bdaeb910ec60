"""The params that may vary, and the games that their values make."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dicesim.core.errors import InputError
from dicesim.core.units import Settings
from dicesim.host.game_file import GameFile, GameLike, load_game_file
from dicesim.model.board_file.fields import NotWholeError
from dicesim.model.board_file.schema import Param
from dicesim.model.checks import Fault, faults_of

Values = Mapping[str, float]


@dataclass(frozen=True)
class Tunable:
    """Its values are numbered from 0 in rising order, so that a search sees neighbours as neighbours."""

    start: float
    count: int
    low: float = 0
    step: float = 1
    choices: tuple[float, ...] = ()

    def value(self, index: int) -> float:
        return self.choices[index] if self.choices else round(self.low + index * self.step, 9)

    def index(self, value: float) -> int:
        """Of the nearest."""
        if self.choices:
            return int(np.argmin(np.abs(np.subtract(self.choices, value))))
        return min(max(round((value - self.low) / self.step), 0), self.count - 1)

    def spread(self, most: int) -> list[float]:
        """Up to `most` values, from end to end."""
        indices = np.linspace(0, self.count - 1, min(most, self.count)).round()
        return [self.value(int(index)) for index in indices]

    @property
    def span(self) -> float:
        return self.value(self.count - 1) - self.value(0)


class Space:
    """A param that was set by hand is left as it was set."""

    def __init__(self, game: GameLike) -> None:
        self.game = game = load_game_file(game)
        self.faults = _fatal_faults(game)
        every = {name: self._tunable(name, param) for name, param in game.ranges.items()}
        self.tunables = {
            name: each for name, each in every.items() if each.count > 1 and name not in game.params
        }

    @property
    def start(self) -> dict[str, float]:
        return {name: tunable.start for name, tunable in self.tunables.items()}

    def distance(self, values: Values) -> float:
        """From the start."""
        return sum(abs(values[name] - each.start) / each.span for name, each in self.tunables.items())

    def build(self, values: Settings) -> GameFile:
        """Refuses a game that could not be read, or with a fatal fault which the first had not."""
        game = load_game_file(self.game, values)
        known = {(number, fault.kind, fault.part) for number, fault in self.faults}
        for number, fault in _fatal_faults(game):
            if (number, fault.kind, fault.part) not in known:
                raise InputError(fault.message)
        return game

    def _tunable(self, name: str, param: Param) -> Tunable:
        if param.min is None or param.max is None or param.min == param.max:
            choices = tuple(sorted(set(param.choices or [param.value])))
            return Tunable(param.value, len(choices), choices=choices)
        span = param.max - param.min
        # With no step, 100 to 1,000 round ones; or whole ones, if it is a count or a multiplier.
        step = param.step or 10 ** (math.floor(math.log10(span)) - 2)
        if not param.step and step < 1 and self._must_be_whole(name, param.value):
            step = 1
        return Tunable(param.value, math.floor(span / step + 1e-9) + 1, param.min, step)

    def _must_be_whole(self, name: str, value: float) -> bool:
        try:
            load_game_file(self.game, {name: value + 0.001})
        except InputError as error:
            return isinstance(error.__cause__, NotWholeError)
        return False


def _fatal_faults(game: GameFile) -> list[tuple[int, Fault]]:
    """Each with the index of its board."""
    return [
        (index, each) for index, board in enumerate(game.boards) for each in faults_of(board) if each.fatal
    ]
