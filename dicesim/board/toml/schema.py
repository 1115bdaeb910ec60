"""What a board file may say."""

import keyword
import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from dicesim.board.toml.die_schema import DieSpec
from dicesim.board.toml.fields import (
    Angle,
    BoardError,
    Depth,
    Extent,
    FileSection,
    GoalRange,
    Length,
    Name,
    Number,
    Point,
    ShareRange,
    between,
    folded,
)
from dicesim.board.toml.part_schema import PartSpec
from dicesim.core.errors import InputError, look_up, quoted, suggestion
from dicesim.core.units import METRES_PER, MM

FORMAT = 1
STOCK_HANDS = ("novice", "steady", "expert")
MAX_ERRORS = {"heading": math.radians(45), "speed": 1, "placing": 20 * MM, "spin": 200}
MAX_GRIP = 5
MATERIAL_LIMITS = {"friction": (0.01, 2), "restitution": (0, 0.95)}


def _param_name(value: str) -> str:
    if not value.isidentifier() or keyword.iskeyword(value):
        raise InputError(f"{quoted(value)} cannot be used in arithmetic. Rename it, with letters and _ only.")
    return value


def _hand_name(value: str) -> str:
    if not re.fullmatch(r"[\w -]{1,30}", name := value.strip().lower()) or name == "you":
        raise InputError(f'{quoted(value)} cannot name a hand. Use up to 30 letters, and not "you".')
    return name


def _comma_list(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


HandName = Annotated[str, AfterValidator(_hand_name)]


class Param(FileSection):
    value: Number
    min: Number | None = None
    max: Number | None = None
    step: Annotated[Number, between(1e-9, math.inf, "a step above 0")] | None = None
    choices: Annotated[list[Number], Field(min_length=1)] | None = None

    @classmethod
    def expand(cls, given: object) -> object:
        return given if isinstance(given, dict) else {"value": given}

    @model_validator(mode="after")
    def _one_range(self) -> Self:
        if (self.min is None) != (self.max is None) or (self.step and self.min is None):
            raise InputError("its range is incomplete. Give both min and max.")
        if self.min is not None and self.max is not None:
            if self.choices:
                raise InputError("it has both a range and choices. Keep one.")
            if not self.min <= self.value <= self.max:
                raise InputError(f"{self.value:g} is not from {self.min:g} to {self.max:g}. Widen the range.")
        if self.choices and self.value not in self.choices:
            raise InputError(f"{self.value:g} is not among its choices. Add it to them.")
        return self


class Goals(FileSection):
    """Targets for tuning, with the throw and the players to judge them by.

    In a file with [rules], any other key is a measure of its games.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, GoalRange] = Field(init=False)

    mean_points: GoalRange | None = None
    share: dict[str, ShareRange] = Field(default_factory=dict)
    miss_rate: ShareRange | None = None
    skill_gap: GoalRange | None = None
    hand: HandName | None = None
    style: Annotated[Literal["flick", "roll"], BeforeValidator(folded)] | None = None
    aim: Point | None = None
    speed: GoalRange | None = None
    push: Length | None = None
    start: Point | None = None

    rounds: GoalRange | None = None
    comebacks: ShareRange | None = None
    first_player_wins: ShareRange | None = None
    margin: GoalRange | None = None
    expert_wins: ShareRange | None = None
    knock_offs: GoalRange | None = None
    players: Annotated[list[Name], BeforeValidator(_comma_list), Field(min_length=1)] | None = None

    def of_games(self) -> dict[str, tuple[float, float]]:
        """Those that are given, and are about whole games."""
        keys = ("rounds", "comebacks", "first_player_wins", "margin", "knock_offs", "expert_wins")
        return {key: ends for key in keys if (ends := getattr(self, key))} | self.__pydantic_extra__

    def of_a_throw(self) -> list[str]:
        """The keys of those that are given, and are about one throw rather than a game."""
        return [key for key in ("mean_points", "share", "miss_rate", "skill_gap") if getattr(self, key)]


class HandSpec(FileSection):
    """Standard deviations of a player's errors, and the friction of their fingertip."""

    heading: Annotated[Angle, between(0, MAX_ERRORS["heading"], "a heading from 0 to 45 degrees")] | None = (
        None
    )
    speed: Annotated[Number, between(0, MAX_ERRORS["speed"], "a share of the speed, from 0 to 1")] | None = (
        None
    )
    placing: Annotated[Length, between(0, MAX_ERRORS["placing"], "a placing from 0 to 20 mm")] | None = None
    spin: (
        Annotated[Number, between(0, MAX_ERRORS["spin"], "a spin from 0 to 200 radians a second")] | None
    ) = None
    grip: Annotated[Number, between(0, MAX_GRIP, f"a grip from 0 to {MAX_GRIP}")] | None = None


class LaunchSpec(FileSection):
    size: Extent = (0.2, 0.2)
    thickness: Depth = 2 * MM
    gap: Depth = METRES_PER["ft"]
    material: Name = "card"


class TableSpec(FileSection):
    size: Extent = (0.9, 1.6)
    material: Name = "wood"


class MaterialSpec(FileSection):
    friction: Annotated[Number, between(*MATERIAL_LIMITS["friction"], "a friction from 0.01 to 2")] | None = (
        None
    )
    restitution: (
        Annotated[Number, between(*MATERIAL_LIMITS["restitution"], "a restitution from 0 to 0.95")] | None
    ) = None


class Header(FileSection):
    """The file's top level: enough to know how to read its numbers."""

    format: int
    name: Name | None = None
    units: Annotated[float, BeforeValidator(lambda unit: look_up("unit", str(unit), METRES_PER))] = MM
    params: dict[Annotated[str, AfterValidator(_param_name)], Param] = Field(default_factory=dict)
    parts: Any = None
    goals: Any = None
    launch: Any = None
    table: Any = None
    materials: Any = None
    die: Any = None
    hands: Any = None
    rules: Any = None
    boards: Any = None


class BoardSpec(Header):
    """The whole file."""

    params: Any = None
    parts: list[PartSpec] = Field(default_factory=list)
    goals: Goals = Field(default_factory=Goals)
    launch: LaunchSpec = Field(default_factory=LaunchSpec)
    table: TableSpec = Field(default_factory=TableSpec)
    materials: dict[str, MaterialSpec] = Field(default_factory=dict)
    die: DieSpec = Field(default_factory=DieSpec)
    hands: dict[HandName, HandSpec] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _goals_name_known_hands(self) -> Self:
        known = [*STOCK_HANDS, *self.hands]
        if self.goals.hand and self.goals.hand not in known:
            fix = suggestion(self.goals.hand, known)
            raise BoardError(f"there is no hand {quoted(self.goals.hand)}. {fix}", "goals", "hand")
        return self
