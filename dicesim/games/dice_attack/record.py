"""What happened in a game, event by event. These are the loop's events, and the format of a saved game."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from dicesim.board import Board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.arrays import StatusWord, Touch, Track
from dicesim.core.stored import Stored, StoredPath, Word
from dicesim.games.dice_attack.rules import DieId, DieResult, Verdict
from dicesim.games.dice_attack.stored_setup import StoredSetup
from dicesim.games.saved_game import SavedGame
from dicesim.games.seats import Seat
from dicesim.physics import Engine
from dicesim.scoring.points import points_for
from dicesim.scoring.resting_dice import RestingDie

Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
BoardNumber = Annotated[int, Field(ge=1)]
_Text = Annotated[str, Field(pattern=r"^\P{Cc}*$")]
PickUpReason = Literal["reroll", "launch_zone", "off_table", "trap"]


class OfDie(Stored):
    seat: int
    die: Annotated[int, Field(ge=0)]

    @property
    def id(self) -> DieId:
        return DieId(self.seat, self.die)


class DiePath(OfDie, StoredPath):
    @classmethod
    def of(cls, die: DieId, track: Track) -> Self:
        return cls.along(track, seat=die.seat, die=die.die)


class StoredRest(OfDie):
    """Where a die is, and what it shows."""

    position_mm: Triple
    orientation: Quaternion
    status: StatusWord
    foul: bool
    face: Annotated[int, Field(ge=0)]
    cocked: bool
    zone: _Text
    multiplier: int
    on_launch_zone: bool
    face_value: int | None = None  # unless it is the face's own number
    bonus: int = 0

    @classmethod
    def of(cls, die: DieId, resting: RestingDie, fouls: bool = True) -> Self:
        position_mm, orientation, status, _, face, cocked, zone, multiplier, on_launch_zone, value, bonus = (
            resting
        )
        return cls(
            seat=die.seat,
            die=die.die,
            position_mm=position_mm,
            orientation=orientation,
            status=status,
            foul=fouls and resting.foul,
            face=face,
            cocked=cocked,
            zone=zone,
            multiplier=multiplier,
            on_launch_zone=on_launch_zone,
            face_value=None if value == face else value,
            bonus=bonus,
        )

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

    @property
    def result(self) -> DieResult:
        return DieResult(self.value, self.multiplier if self.zone else None, self.foul, self.bonus)


class Release(Stored):
    """How a die was meant to leave the hand, and how it did."""

    style: Literal["flick", "roll"]
    aim_mm: tuple[float, float]
    speed_m_s: float
    push_mm: float
    position_mm: Triple
    orientation: Quaternion
    velocity_m_s: Triple
    spin_rad_s: Triple


class RoundBegun(Stored):
    event: Literal["round"] = "round"
    round: int
    board: BoardNumber
    extra: bool


class RolledOff(Stored):
    """A die that left the table shows no face, and is rolled again."""

    event: Literal["roll_off"] = "roll_off"
    rest: StoredRest
    paths: list[DiePath]


def roll_off_value(board: Board, rest: StoredRest) -> int:
    """If every face is worth the same, their numbers draw the lots."""
    return rest.value if len(set(board.die.values)) > 1 else rest.face


class OrderSet(Stored):
    event: Literal["order"] = "order"
    order: list[int]


class Thrown(Stored):
    event: Literal["throw"] = "throw"
    is_reroll: bool
    release: Release
    rest: StoredRest
    verdict: Verdict
    may_reroll: bool
    moved: list[StoredRest]  # the other dice that it disturbed
    paths: list[DiePath]  # of every die on the table
    intent: _Text = ""  # what a bot with tactics was trying


class RerollDeclined(OfDie):
    event: Literal["declined"] = "declined"


class PickedUp(OfDie):
    event: Literal["pick_up"] = "pick_up"
    reason: PickUpReason
    moved: list[StoredRest]  # dice that had leant on it
    paths: list[DiePath]


class Tallied(Stored):
    event: Literal["tally"] = "tally"
    round: int
    board: BoardNumber
    dice: list[StoredRest]  # those still on the table
    scores: list[int]
    totals: list[int]


class GameOver(Stored):
    event: Literal["over"] = "over"
    winners: Annotated[list[int], Field(min_length=1)]


Event = RoundBegun | RolledOff | OrderSet | Thrown | RerollDeclined | PickedUp | Tallied | GameOver


class GameRecord(StoredSetup, SavedGame):
    """A game of Dice Attack! or of a game file, or as much of one as was played."""

    KIND = "Dice Attack! game"
    FORMAT = 3

    seed: int
    accuracy: Word
    engine: Engine
    seats: list[Seat]
    boards: list[EmbeddedBoard]
    events: list[Annotated[Event, Field(discriminator="event")]]

    @property
    def rounds(self) -> list[Tallied]:
        return [event for event in self.events if isinstance(event, Tallied)]

    @property
    def totals(self) -> list[int]:
        """By seat."""
        return self.rounds[-1].totals if self.rounds else [0] * len(self.seats)

    @property
    def winners(self) -> list[int]:
        """Seats, from 0: several after a tie, and none if the game was left unfinished."""
        return next((event.winners for event in self.events if isinstance(event, GameOver)), [])

    @property
    def is_finished(self) -> bool:
        return bool(self.winners)

    def json_summary(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "engine": self.engine,
            "players": [seat.model_dump() for seat in self.seats],
            "boards": [board.name for board in self.boards],
            "game": self.game,
            "rules": self.rules_json(),
            "totals": self.totals,
            "winners": self.winners,
            "rounds": [
                each.model_dump(include={"round", "board", "scores", "totals"}) for each in self.rounds
            ],
        }

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        count = len(self.seats)
        if not all(0 <= seat < count for event in self.events for seat in _seats_in(event)):
            raise ValueError("an event names a seat that nobody has")
        if any(die.die >= self.rules.dice for event in self.events for die in _dice_in(event)):
            raise ValueError("an event names a die that the rules do not give")
        if any(
            isinstance(each, RoundBegun | Tallied) and each.board > len(self.boards) for each in self.events
        ):
            raise ValueError("a round is on a board that the game does not have")
        if not all(len(tally.totals) == len(tally.scores) == count for tally in self.rounds):
            raise ValueError("a tally does not have one score for each seat")
        for event in self.events:
            if isinstance(event, Thrown | RolledOff) and event.rest.id not in {
                path.id for path in event.paths
            }:
                raise ValueError("a thrown die has no path")
        return self


def _seats_in(event: Event) -> list[int]:
    if isinstance(event, OrderSet | GameOver):
        return event.order if isinstance(event, OrderSet) else event.winners
    return [die.seat for die in _dice_in(event)]


def _dice_in(event: Event) -> list[OfDie]:
    fields = [item for _, field in event for item in (field if isinstance(field, list) else [field])]
    return [item for item in (event, *fields) if isinstance(item, OfDie)]
