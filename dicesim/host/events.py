"""What happens in a game, event by event. A saved game stores these."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from dicesim.core.arrays import StatusWord, Touch
from dicesim.core.errors import printable
from dicesim.core.stored import Stored, StoredPath
from dicesim.model.launch_zones import USUAL_LAUNCH, Style
from dicesim.scoring.scores import RestingDie, points_for

Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
BoardNumber = Annotated[int, Field(ge=1)]
Text = Annotated[str, AfterValidator(printable)]
Number = int | float
MOST_DOTS = 24  # for the dice that a player has left
DieId = tuple[int, int]  # a seat, and the die's number among that seat's
NOBODY = -1  # the seat of a die that has no owner


class OfDie(Stored):
    seat: int
    die: Annotated[int, Field(ge=0)]

    @property
    def id(self) -> DieId:
        return self.seat, self.die


class DiePath(OfDie, StoredPath):
    pass


class StoredRest(OfDie):
    """Where a die is, and what it shows."""

    position_mm: Triple
    orientation: Quaternion
    status: StatusWord
    foul: bool
    face: Annotated[int, Field(ge=0)]
    cocked: bool
    zone: Text
    multiplier: int
    on_launch_zone: bool
    face_value: int | None = None  # unless it is the face's own number
    bonus: int = 0
    kind: Annotated[int, Field(ge=0)] = 0  # an index into the board's dice
    touched: tuple[Text, ...] = ()

    @classmethod
    def of(cls, die: DieId, rest: RestingDie) -> Self:
        shared = {name: getattr(rest, name) for name in cls.model_fields if hasattr(rest, name)}
        face_value = None if rest.value == rest.face else rest.value
        return cls(seat=die[0], die=die[1], face_value=face_value, **shared)

    @property
    def value(self) -> int:
        return self.face if self.face_value is None else self.face_value

    @property
    def resting_die(self) -> RestingDie:
        shared = {name: getattr(self, name) for name in RestingDie._fields if name != "first_touch"}
        return RestingDie(first_touch=Touch.BOARD if self.foul else Touch.LAUNCH_ZONE, **shared)

    @property
    def points(self) -> int:
        return points_for(self.value, self.multiplier, self.foul, self.bonus)


class Release(Stored):
    """How a die was meant to leave the hand, and how it did."""

    style: Style
    aim_mm: tuple[float, float]
    speed_m_s: float
    push_mm: float
    position_mm: Triple
    orientation: Quaternion
    velocity_m_s: Triple
    spin_rad_s: Triple


class RoundBegun(Stored):
    """It comes again if the board changes within a round. Round 0 is the setting up."""

    event: Literal["round"] = "round"
    round: int
    board: BoardNumber


class Score(Stored):
    """The scoreboard from now on."""

    event: Literal["score"] = "score"
    totals: list[Number]
    scores: list[Number] | None  # as things stand, if the rules work that out
    order: list[int]
    dice_left: list[Annotated[int, Field(ge=0, le=MOST_DOTS)]]
    notes: list[Text]
    milestones: list[Number]


class RolledOff(Stored):
    """A die that left the table shows no face, and is rolled again."""

    event: Literal["roll_off"] = "roll_off"
    rest: StoredRest
    paths: list[DiePath]


class Rolled(Stored):
    """Dice that give only numbers. A face of 0 is a cocked die. Those that were not thrown have no paths."""

    event: Literal["roll"] = "roll"
    seat: int | None  # None in an old file
    faces: list[int]
    paths: list[StoredPath]


class Thrown(Stored):
    event: Literal["throw"] = "throw"
    is_reroll: bool
    release: Release
    rest: StoredRest
    others: list[StoredRest] = Field(default_factory=list)  # the rest of its handful
    moved: list[StoredRest]  # the dice that it disturbed
    paths: list[DiePath]  # of every die on the table
    intent: Text = ""  # what a bot was trying
    scores: list[Number] | None = None  # once it has stopped
    launch: Text = USUAL_LAUNCH
    flicked_by: int | None = None  # the seat, if the die was flicked where it lay

    @property
    def seat(self) -> int:
        return self.rest.seat if self.flicked_by is None else self.flicked_by

    @property
    def thrown(self) -> list[StoredRest]:
        return [self.rest, *self.others]


class Placed(Stored):
    event: Literal["place"] = "place"
    rest: StoredRest
    moved: list[StoredRest]  # dice that it nudged as it settled


class PickedUp(Stored):
    event: Literal["pick_up"] = "pick_up"
    dice: list[OfDie]
    moved: list[StoredRest]  # dice that had leant on them
    paths: list[DiePath]  # of every die that is left, if any could have moved


class Answered(Stored):
    event: Literal["answer"] = "answer"
    seat: int | None  # None in an old file
    question: Text
    answer: Text
    option: int | None = None  # its index, in case another reads the same


class Said(Stored):
    event: Literal["say"] = "say"
    text: Text


class Tallied(Stored):
    """The end of a round."""

    event: Literal["tally"] = "tally"
    round: int
    board: BoardNumber
    dice: list[StoredRest]  # on the table, or last on it if it has just been cleared
    scores: list[Number]  # what the round added to the totals
    totals: list[Number]


class GameOver(Stored):
    event: Literal["over"] = "over"
    winners: list[int]
    recorded: dict[Text, bool | Number | Text | list[bool | Number | Text]] = Field(default_factory=dict)


Event = (
    RoundBegun
    | Score
    | RolledOff
    | Rolled
    | Thrown
    | Placed
    | PickedUp
    | Answered
    | Said
    | Tallied
    | GameOver
)
