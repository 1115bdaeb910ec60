"""What a board file may say: in a part, in its other tables, and then as a whole."""

import keyword
import math
import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationInfo,
    model_validator,
)

from dicesim.core.errors import InputError, folded_key, is_printable, look_up, quoted, suggestion
from dicesim.core.units import METRES_PER, MM
from dicesim.model.board_file.die_spec import DieSpec
from dicesim.model.board_file.fields import (
    MAX_PARTS,
    Angle,
    BoardError,
    Count,
    Depth,
    Extent,
    FileSection,
    GoalRange,
    KeyPath,
    Label,
    Length,
    Name,
    Number,
    Point,
    Polygon,
    ShareRange,
    Size,
    Whole,
    as_list,
    as_pair,
    between,
    context_of,
    is_image_name,
    pair,
)
from dicesim.model.dice.shapes import USUAL_KIND
from dicesim.model.launch_zones import STYLES, USUAL_LAUNCH, Style

MAX_MULTIPLIER = 1000
MAX_BONUS = 100_000
MAX_SCALE = 100
_MAX_MESH_SCALE = 10_000  # its file may be in any unit

_MOST_NAMED = 11  # kinds of dice, or launch zones, besides the usual one

FORMAT = 1
STOCK_HANDS = ("novice", "steady", "expert")
MAX_ERRORS = {"heading": math.radians(45), "speed": 1, "placing": 20 * MM, "spin": 200}
MAX_GRIP = 5
MATERIAL_LIMITS = {"friction": (0.01, 2), "restitution": (0, 0.95)}


def _without_times_sign(value: object, info: ValidationInfo) -> object:
    if isinstance(value, str) and value not in context_of(info).params:
        return re.sub(r"^\s*[xX\u00d7]\s*(-?\d+)\s*$", r"\1", value)
    return value


def _color(value: str) -> str:
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(value.strip())[:3]
    except ValueError:
        raise InputError(f'{quoted(value)} is not a colour. Use a name, or a code like "#e69f00".') from None
    return "#" + bytes(min(channel, 255) for channel in (red, green, blue)).hex()


def _image_name(value: str) -> str:
    if not is_image_name(value) or not is_printable(value):
        raise InputError(f"{quoted(value)} is not a picture's name. Give a .png, .jpg or .svg file.")
    return value.strip()


Color = Annotated[str, AfterValidator(_color)]
Multiplier = Annotated[
    Whole,
    BeforeValidator(_without_times_sign),
    between(-MAX_MULTIPLIER, MAX_MULTIPLIER, f"a multiplier from -{MAX_MULTIPLIER} to {MAX_MULTIPLIER}"),
]
Bonus = Annotated[Whole, between(-MAX_BONUS, MAX_BONUS, f"a bonus from -{MAX_BONUS} to {MAX_BONUS}")]


def _factors(scale: object, info: ValidationInfo) -> object:
    """Only a mesh has a third, for its height."""
    if not info.data.get("mesh"):
        return as_pair(scale, "a number or [x, y]", or_single=True)
    if isinstance(scale, list) and len(scale) not in (2, 3):
        raise InputError(f"{quoted(scale)} is not a scale. Write it as a number, [x, y] or [x, y, z].")
    return [*scale, 1][:3] if isinstance(scale, list) else [scale] * 3


def _factor(factor: float, info: ValidationInfo) -> float:
    most = _MAX_MESH_SCALE if info.data.get("mesh") else MAX_SCALE
    if not 1 / most <= factor <= most:
        raise InputError(f"it is out of range. Give a factor from {1 / most} to {most}; 1 is full size.")
    return factor


def _axis(axis: object) -> str:
    return look_up("axis", str(axis).removeprefix("+"), {each: each for each in UP_AXES})


Scale = Annotated[tuple[Annotated[Number, AfterValidator(_factor)], ...], BeforeValidator(_factors)]
UP_AXES = ("z", "y", "x", "-z", "-y", "-x")


class Hole(FileSection):
    polygon: Polygon | None = None
    radius: Size | None = None
    at: Point = (0, 0)

    @classmethod
    def expand(cls, given: object) -> object:
        return {"polygon": given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if (self.polygon is None) == (self.radius is None):
            raise InputError("a hole has one shape. Give a list of [x, y], or { radius, at }.")
        return self


class ImageSpec(FileSection):
    file: Annotated[str, AfterValidator(_image_name)]
    size: Extent | None = None
    at: Point | None = None

    @classmethod
    def expand(cls, given: object) -> object:
        return {"file": given} if isinstance(given, str) else given


class Repeat(FileSection):
    count: Annotated[list[Count], BeforeValidator(as_list), Field(min_length=1, max_length=2)]
    step: Point = (0, 0)
    rotate: Angle = 0
    skip: Annotated[list[Count], BeforeValidator(as_list)] = []  # noqa: RUF012

    @model_validator(mode="after")
    def _copies_differ(self) -> Self:
        if set(self.skip) >= set(range(1, math.prod(self.count) + 1)[: MAX_PARTS + 1]):
            raise BoardError("it leaves out every copy. Keep one, or remove the part.", "skip")
        if len(self.count) == 2 and self.rotate:
            raise BoardError("a grid cannot turn. Give one count, or leave out rotate.", "rotate")
        if len(self.count) == 2:
            apart = all(count == 1 or step for count, step in zip(self.count, self.step, strict=True))
        else:
            apart = self.count == [1] or any(self.step) or bool(self.rotate)
        if not apart:
            raise InputError("its copies would lie on each other. Give a step or a rotate.")
        return self


class PartSpec(FileSection):
    name: Name
    rect: Extent | None = None
    radius: Size | None = None
    inner_radius: Depth | None = None
    angles: Annotated[tuple[Angle, Angle], pair("[from, to]")] | None = None
    polygon: Polygon | None = None
    mesh: str | None = None
    up: Annotated[str, BeforeValidator(_axis)] | None = None
    holes: list[Hole] = Field(default_factory=list)
    scale: Scale = (1, 1)
    at: Point = (0, 0)
    rotate: Angle = 0
    on: Name | None = None
    z: Depth | None = None
    thickness: Annotated[tuple[Depth, Depth], pair("a number or [near, far]", or_single=True)] = (0, 0)
    multiplier: Annotated[list[Multiplier], BeforeValidator(as_list)] | None = None
    bonus: Annotated[list[Bonus], BeforeValidator(as_list)] | None = None
    zone: Name | None = None
    color: Color | None = None
    label: Label | None = None
    image: ImageSpec | None = None
    material: Name | None = None
    repeat: Repeat | None = None

    @property
    def is_printed(self) -> bool:
        return self.thickness == (0, 0) and self.mesh is None

    @property
    def is_ramp(self) -> bool:
        return self.thickness[0] != self.thickness[1]

    @property
    def is_zone(self) -> bool:
        return self.multiplier is not None or self.bonus is not None

    @property
    def copies(self) -> int:
        return math.prod(self.repeat.count) if self.repeat else 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        shapes = [key for key in ("rect", "radius", "polygon", "mesh") if getattr(self, key) is not None]
        if len(shapes) != 1:
            has = f"both {shapes[0]} and {shapes[1]}" if shapes else "no shape"
            raise BoardError(f"it has {has}. Give one of rect, radius, polygon and mesh.", *shapes[1:2])
        self._check_height()
        for key in ("inner_radius", "angles"):
            if getattr(self, key) is not None and self.radius is None:
                raise BoardError("only a round part has this. Give a radius, or remove it.", key)
        if self.inner_radius and self.radius and self.inner_radius >= self.radius:
            raise BoardError("it leaves nothing of the part. Make it less than the radius.", "inner_radius")
        if self.angles and self.angles[0] == self.angles[1]:
            raise BoardError("they leave nothing of the part. Give two different angles.", "angles")
        for key, numbers in (("multiplier", self.multiplier), ("bonus", self.bonus)):
            if numbers is not None and len(numbers) not in (1, self.copies):
                counts = f"there are {len(numbers)} for {self.copies} copies"
                raise BoardError(f"{counts}. Give one, or one for each copy.", key)
        if self.zone and not self.is_zone:
            problem = "a part without a multiplier is not a zone"
            raise BoardError(f"{problem}. Add a multiplier or a bonus.", "zone")
        return self

    def _check_height(self) -> None:
        if self.mesh is not None:
            for key in {"thickness", "holes", "image"} & self.model_fields_set:
                raise BoardError("a mesh has its own shape and surface. Remove this.", key)
        elif "thickness" not in self.model_fields_set:
            raise BoardError("it is missing. Add it.", "thickness")
        elif self.up:
            raise BoardError("only a mesh has this. Remove it.", "up")
        if self.z is not None and self.on:
            raise BoardError("`on` gives its height already. Keep either z or on.", "z")
        if self.z and self.is_printed:
            raise BoardError("print cannot hang in the air. Give it a thickness, or put it `on` a part.", "z")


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
NamedStyle = Annotated[Style, BeforeValidator(lambda style: look_up("style", style, STYLES))]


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


def _one_or_a_table(one: Any, each: Any) -> BeforeValidator:
    """A plain union would report a fault against both forms."""

    def read(value: object, info: ValidationInfo) -> object:
        form: Any = dict[Name, each] if isinstance(value, dict) else one
        return TypeAdapter(form).validate_python(value, context=info.context)

    return BeforeValidator(read)


# A range, or else one for each word of a measure, or each number of a board, that is named.
Ranges = tuple[float, float] | dict[str, tuple[float, float]]


class Goals(FileSection):
    """Targets for tuning, with the throw and the players to judge them by.

    In a file with [rules], any other key is a measure of its games.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[Ranges, _one_or_a_table(GoalRange, ShareRange)]] = Field(
        init=False
    )

    mean_points: Annotated[Ranges, _one_or_a_table(GoalRange, GoalRange)] | None = None
    share: dict[str, ShareRange] = Field(default_factory=dict)
    miss_rate: Annotated[Ranges, _one_or_a_table(ShareRange, ShareRange)] | None = None
    skill_gap: Annotated[Ranges, _one_or_a_table(GoalRange, GoalRange)] | None = None
    stuck_rate: ShareRange | None = None
    escape_rate: ShareRange | None = None
    face_memory: ShareRange | None = None
    face_up: Count | None = None
    hand: HandName | None = None
    style: NamedStyle | None = None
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
    board_played: Annotated[Ranges, _one_or_a_table(ShareRange, ShareRange)] | None = None
    rarest_zone: ShareRange | None = None
    players: Annotated[list[Name], BeforeValidator(_comma_list), Field(min_length=1)] | None = None

    @property
    def throw(self) -> dict[str, Any]:
        """What it fixes of a single throw."""
        return {key: getattr(self, key) for key in ("style", "aim", "speed", "push", "start", "face_up")}

    def of_games(self) -> dict[str, Ranges]:
        """Those that are given, and are about whole games."""
        keys = ("rounds", "comebacks", "first_player_wins", "margin", "knock_offs", "expert_wins")
        return {key: ends for key in keys if (ends := getattr(self, key))} | self.__pydantic_extra__

    def of_boards(self) -> dict[str, Ranges]:
        """Those that are given, and are about the boards and the throws at them."""
        keys = ("mean_points", "share", "miss_rate", "skill_gap", "board_played", "rarest_zone")
        return {key: ends for key in keys if (ends := getattr(self, key))} | self.of_a_tower()

    def of_a_tower(self) -> dict[str, tuple[float, float]]:
        """Those that are given. They are measured by single throws alone."""
        keys = ("stuck_rate", "escape_rate", "face_memory")
        return {key: ends for key in keys if (ends := getattr(self, key))}

    @model_validator(mode="after")
    def _memory_has_a_face(self) -> Self:
        if self.face_memory and not self.face_up:
            raise BoardError("it needs a face to start from. Add face_up = 1, or another.", "face_memory")
        return self


def _error(key: str, wanted: str) -> AfterValidator:
    return between(0, MAX_ERRORS[key], wanted)


class HandSpec(FileSection):
    """Standard deviations of a player's errors, and the friction of their fingertip."""

    heading: Annotated[Angle, _error("heading", "a heading from 0 to 45 degrees")] | None = None
    speed: Annotated[Number, _error("speed", "a share of the speed, from 0 to 1")] | None = None
    placing: Annotated[Length, _error("placing", "a placing from 0 to 20 mm")] | None = None
    spin: Annotated[Number, _error("spin", "a spin from 0 to 200 radians a second")] | None = None
    grip: Annotated[Number, between(0, MAX_GRIP, f"a grip from 0 to {MAX_GRIP}")] | None = None


class LaunchSpec(FileSection):
    size: Extent = (0.2, 0.2)
    thickness: Depth = 2 * MM
    gap: Depth = METRES_PER["ft"]
    material: Name = "card"
    at: Point | None = None
    rotate: Angle = 0
    styles: Annotated[list[NamedStyle], BeforeValidator(_comma_list)] = ["flick", "roll"]  # noqa: RUF012
    height: Annotated[Length, between(20 * MM, 1, "a height from 20 to 1000 mm", tell_mm=True)] = 100 * MM
    label: Label | None = None
    color: Color | None = None

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if self.at and "gap" in self.model_fields_set:
            raise BoardError("at gives its place already. Keep either at or gap.", "gap")
        return self


class TableSpec(FileSection):
    size: Extent = (0.9, 1.6)
    at: Point | None = None
    material: Name = "wood"


Friction = Annotated[Number, between(*MATERIAL_LIMITS["friction"], "a friction from 0.01 to 2")]
Restitution = Annotated[Number, between(*MATERIAL_LIMITS["restitution"], "a restitution from 0 to 0.95")]


class MaterialSpec(FileSection):
    friction: Friction | None = None
    restitution: Restitution | None = None


class Header(FileSection):
    """The file's top level: enough to know how to read its numbers."""

    format: int
    name: Name | None = None
    units: Annotated[float, BeforeValidator(lambda unit: look_up("unit", str(unit), METRES_PER))] = MM
    params: dict[Annotated[str, AfterValidator(_param_name)], Param] = Field(default_factory=dict)
    parts: Any = None
    goals: Any = None
    launch: Any = None
    launches: Any = None
    table: Any = None
    materials: Any = None
    die: Any = None
    dice: Any = None
    hands: Any = None
    rules: Any = None
    boards: Any = None


def _folded_keys(table: object) -> dict[str, Any]:
    return {folded_key(key): value for key, value in table.items()} if isinstance(table, dict) else {}


def _check_names(named: dict[str, Any], usual: str, section: str) -> None:
    if len(named) > _MOST_NAMED:
        raise BoardError(f"there are over {_MOST_NAMED}, besides [{usual}]. Use fewer.", section)
    taken = {usual: f"[{usual}]", "table": "the table"}
    for typed, table in named.items():
        if not isinstance(table, dict):
            fix = f"Put it under [{usual}], or under [{section}.NAME] for another."
            raise BoardError(f"it is not a table. {fix}", section, typed)
        if not re.fullmatch(r"[\w -]{1,30}", typed.strip()):
            raise BoardError("it cannot be a name. Use up to 30 letters and digits.", section, typed)
        if (name := folded_key(typed)) in taken:
            raise BoardError(f"{taken[name]} has this name. Rename it.", section, typed)
        taken[name] = "another"


def _not_for_a_die(usual: dict[str, Any], own: dict[str, Any]) -> tuple[str, ...]:
    """One of another shape has other faces."""
    shape = {"mesh": usual["mesh"]} if "mesh" in usual else {"sides": usual.get("sides", DieSpec().sides)}
    is_alike = all(own[key] == shape.get(key) for key in ("sides", "mesh") if key in own)
    return () if is_alike else ("sides", "mesh", "faces", "symbols")


def _not_for_a_launch_zone(usual: dict[str, Any], _: dict[str, Any]) -> tuple[str, ...]:
    """A [launch] with no styles takes only itself off the table."""
    return "at", "gap", "rotate", "label", *(() if usual.get("styles") else ("styles",))


class BoardSpec(Header):
    """The whole file."""

    params: Any = None
    parts: list[PartSpec] = Field(default_factory=list)
    goals: Goals = Field(default_factory=Goals)
    launch: LaunchSpec = Field(default_factory=LaunchSpec)
    launches: dict[str, LaunchSpec] = Field(default_factory=dict)
    table: TableSpec = Field(default_factory=TableSpec)
    materials: dict[str, MaterialSpec] = Field(default_factory=dict)
    die: DieSpec = Field(default_factory=DieSpec)
    dice: dict[str, DieSpec] = Field(default_factory=dict)
    hands: dict[HandName, HandSpec] = Field(default_factory=dict)

    @classmethod
    def expand(cls, given: object) -> object:
        """What another kind of die or another launch zone leaves out is as the usual one has it."""
        if not isinstance(given, dict):
            return given
        tables, keys = dict(given), {folded_key(key): key for key in given}
        for one, others, not_for in (
            (USUAL_KIND, "dice", _not_for_a_die),
            (USUAL_LAUNCH, "launches", _not_for_a_launch_zone),
        ):
            if isinstance(named := given.get(keys.get(others)), dict):
                _check_names(named, one, others)
                usual, tables[keys[others]] = _folded_keys(given.get(keys.get(one))), {}
                for name, table in named.items():
                    left_out = {*(own := _folded_keys(table)), *not_for(usual, own)}
                    tables[keys[others]][name] = {k: usual[k] for k in usual if k not in left_out} | table
        return tables

    @property
    def every_die(self) -> dict[str, tuple[KeyPath, DieSpec]]:
        """By its name, with its place in the file."""
        others = {name.strip().lower(): (("dice", name), each) for name, each in self.dice.items()}
        return {USUAL_KIND: (("die",), self.die), **dict(sorted(others.items()))}

    @property
    def every_launch_zone(self) -> dict[str, tuple[KeyPath, LaunchSpec]]:
        others = {name.strip().lower(): (("launches", name), each) for name, each in self.launches.items()}
        return {USUAL_LAUNCH: (("launch",), self.launch), **others}

    @model_validator(mode="after")
    def _goals_name_known_hands(self) -> Self:
        known = [*STOCK_HANDS, *self.hands]
        if self.goals.hand and self.goals.hand not in known:
            fix = suggestion(self.goals.hand, known)
            raise BoardError(f"there is no hand {quoted(self.goals.hand)}. {fix}", "goals", "hand")
        return self
