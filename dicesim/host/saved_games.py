"""A saved game and its file, and what it and a match both store of how the game was set up."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, TypeAdapter, model_validator

from dicesim.core.arguments import checked
from dicesim.core.errors import InputError, printable
from dicesim.core.files import (
    PathLike,
    check_output,
    file_stamp,
    is_file,
    numbered_names,
    read_text,
    write_text,
    writing,
)
from dicesim.core.stored import Stored, StoredDocument, Word, parse_document
from dicesim.host.code import SCENES, Code, RulesLike, named, plain_name
from dicesim.host.events import (
    NOBODY,
    Event,
    GameOver,
    Number,
    OfDie,
    RolledOff,
    RoundBegun,
    Score,
    StoredRest,
    Tallied,
    Text,
    Thrown,
)
from dicesim.host.old_files import OLD_GAME_KINDS, upgraded
from dicesim.host.rules import MAX_BOARDS, MAX_PLAYERS, RuleValues
from dicesim.host.seats import Seat
from dicesim.model import Board
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.physics import Engine

_MAX_BYTES = 200_000_000
_Lines = Annotated[str, AfterValidator(lambda text: "\n".join(map(printable, text.split("\n"))))]
_Plain = bool | int | float | _Lines | None


def _rule_values(given: object) -> RuleValues:
    if isinstance(given, RuleValues):
        return given
    return RuleValues(**TypeAdapter(dict[str, _Plain | list[_Plain]]).validate_python(given, strict=True))


StoredRules = Annotated[RuleValues, PlainValidator(_rule_values), PlainSerializer(RuleValues.as_json)]


class StoredCode(Stored):
    """Which Python played it. It is only ever compared with what the user gives."""

    name: Text  # of the class of the rules
    is_own: bool = False
    file: Text = ""  # without its folder
    digest: Text = ""
    # How to tell of its games, for whoever has not the code.
    uses_points: bool = True
    totals_are: tuple[Text, Text] = ("point", "points")

    @classmethod
    def of(cls, code: Code) -> Self:
        return cls(
            name=code.name,
            is_own=code.is_own,
            file=Path(code.file).name,
            digest=code.digest,
            uses_points=code.uses_points,
            totals_are=code.rules.totals_are,
        )

    def among(self, rules: RulesLike | Code | None) -> Code:
        code = Code.of(rules)
        if self.is_own and plain_name(self.name) not in code.own_rules:
            raise self.missing(f"the rules {self.name}")
        return code.chosen(self.name) if self.is_own else code.with_ours(self.name)

    def missing(self, what: str) -> InputError:
        file = self.file or "the Python file"
        return InputError(f"it needs {what}, and runs no Python that you do not name. Give `rules=` {file}.")


class StoredSetup(StoredDocument):
    game: Text
    code: StoredCode
    scene: Literal["", "Diceland"]  # a key of SCENES
    rules: StoredRules
    changed_rules: Text  # in words
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    accuracy: Word
    engine: Engine | None  # None if no die is thrown
    seats: Annotated[list[Seat], Field(min_length=1, max_length=MAX_PLAYERS)]
    boards: Annotated[list[EmbeddedBoard], Field(max_length=MAX_BOARDS)]

    @classmethod
    def from_document(cls, document: Mapping[str, Any], origin: object) -> Self:
        return super().from_document(upgraded(document, origin, cls.KIND), origin)

    @property
    def title(self) -> str:
        return self.game + (self.changed_rules and f" ({self.changed_rules})")

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if bool(self.boards) == bool(self.scene):
            raise ValueError("it needs either boards or a scene")
        return self


class GameRecord(StoredSetup):
    """A game, or as much of one as was played. With its captions and paths, it replays without its code."""

    KIND = "dicesim game"

    rulebook: list[tuple[Text, Text]]  # headings and paragraphs
    events: list[Annotated[Event, Field(discriminator="event")]]

    @classmethod
    def from_document(cls, document: Mapping[str, Any], origin: object) -> Self:
        record, board = super().from_document(document, origin), 0
        for event in record.events if record.boards else ():
            board = event.board - 1 if isinstance(event, RoundBegun) else board
            if not _fits(event, record.boards[board].board):
                fault = f"{origin}: is damaged (a die or a launch zone is not one of its board's)"
                raise InputError(f"{fault}. Restore it, or make it again.")
        return record

    @property
    def rounds(self) -> list[Tallied]:
        return [event for event in self.events if isinstance(event, Tallied)]

    @property
    def totals(self) -> list[Number]:
        """By seat."""
        told = (each.totals for each in self.events[::-1] if isinstance(each, Tallied | Score))
        return next(told, [0] * len(self.seats))

    @property
    def is_finished(self) -> bool:
        return self._end is not None

    @property
    def winners(self) -> list[int]:
        """Seats, from 0: several after a tie, and none if all lost or the game was left unfinished."""
        return self._end.winners if self._end else []

    @property
    def recorded(self) -> dict[str, Any]:
        return self._end.recorded if self._end else {}

    @property
    def _end(self) -> GameOver | None:
        return next((event for event in self.events if isinstance(event, GameOver)), None)

    def json_summary(self) -> dict[str, Any]:
        """What `play --json` prints."""
        return {
            "seed": self.seed,
            "engine": self.engine,
            "players": [seat.model_dump() for seat in self.seats],
            "boards": [board.name for board in self.boards],
            "game": self.game,
            "rules": self.rules.as_json(),
            "totals": self.totals,
            "winners": self.winners,
            "rounds": [each.model_dump(exclude={"event", "dice"}) for each in self.rounds],
            "recorded": self.recorded,
        }

    @checked
    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        check_output(Path(path), overwrite)
        write_text(Path(path), self.document(indent=None), overwrite=overwrite)

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        count = len(self.seats)
        for event in self.events:
            if not all(0 <= seat < count for seat in _seats_in(event)):
                raise ValueError("an event names a seat that nobody has")
            if getattr(event, "board", 1) > max(1, len(self.boards)):
                raise ValueError("a round is on a board that the game does not have")
            lists = (getattr(event, name, None) for name in ("totals", "scores", "dice_left"))
            if any(each is not None and len(each) != count for each in lists):
                raise ValueError("a score does not have one number for each seat")
            if isinstance(event, Thrown | RolledOff):
                thrown = event.thrown if isinstance(event, Thrown) else [event.rest]
                if {die.id for die in thrown} - {path.id for path in event.paths}:
                    raise ValueError("a thrown die has no path")
        return self


def _seats_in(event: Event) -> Iterator[int]:
    for name, field in event:
        for item in field if isinstance(field, list) else [field]:
            if isinstance(item, OfDie) and item.seat != NOBODY:
                yield item.seat
            elif name in ("order", "winners") and item is not None:
                yield item
    if (
        seat := event.rest.seat if isinstance(event, RolledOff) else getattr(event, "seat", None)
    ) is not None:
        yield seat


def _fits(event: Event, board: Board) -> bool:
    items = (item for _, field in event for item in (field if isinstance(field, list) else [field]))
    dice, zones = (
        (item for item in items if isinstance(item, StoredRest)),
        (board.launch_zone, *board.launch_zones),
    )
    has_its_zone = not isinstance(event, Thrown) or event.launch in (zone.name for zone in zones)
    return has_its_zone and all(
        die.kind < len(board.dice) and die.face <= board.dice[die.kind].sides for die in dice
    )


def view_of(scene: object) -> Any:
    """The class that shows a game, and names those of its saved games and its matches."""
    return named(SCENES[scene if isinstance(scene, str) and scene in SCENES else ""])


@checked
def load_game(path: PathLike) -> GameRecord:
    """Open a saved game. One of Diceland is a `DicelandGame`."""
    document = parse_document(read_text(Path(path), _MAX_BYTES), path, "saved game")
    document = upgraded(document, path, GameRecord.KIND)
    record: GameRecord = view_of(document.get("scene")).RECORD.from_document(document, path)
    return record


# Our files begin with their kind, so there is no need to read megabytes of each.
_KIND, _START = re.compile(rb'\s*\{\s*"kind"\s*:\s*"([^"]*)"'), 200


def saves_folder() -> Path:
    return Path(os.environ.get("DICESIM_SAVES") or platformdirs.user_data_path("dicesim") / "games")


class SaveFile:
    """Where one game is saved, again and again. It replaces no file that anything else has written since.

    With `replaces`, the file at `path` as it is now may be replaced. With no `path`, the game goes to the
    folder of saved games, under `title` and the time.
    """

    def __init__(self, title: str, path: Path | None = None, replaces: bool = False) -> None:
        self._title, self._path = title, path
        self._stamp = file_stamp(path) if path and replaces else ()

    def write(self, game: GameRecord) -> Path:
        """If its own file is taken or cannot be written, it goes to the folder of saved games."""
        if self._path:
            with suppress(InputError):
                is_ours = bool(self._stamp) and file_stamp(self._path) == self._stamp
                return self._write(game, self._path, is_ours)
        words = "-".join(re.findall(r"[^\W_]+", self._title.lower()))[:40]
        first = saves_folder() / f"{words or 'game'}-{time.strftime('%Y-%m-%d-%H%M')}.json"
        with writing(first):
            first.parent.mkdir(parents=True, exist_ok=True)
        return self._write(game, next(name for name in numbered_names(first) if not is_file(name)), False)

    def _write(self, game: GameRecord, path: Path, is_ours: bool) -> Path:
        game.save(path, overwrite=is_ours)
        self._path, self._stamp = path, file_stamp(path)
        return path


def saved_game_files() -> list[Path]:
    """In the folder of saved games and the current one, with the latest first."""
    changed: dict[Path, float] = {}
    for folder in (saves_folder(), Path()):
        with suppress(OSError):
            for path in folder.resolve().glob("*.json"):
                with suppress(OSError):
                    if path.is_file() and _kind_of(path) in (GameRecord.KIND, *OLD_GAME_KINDS):
                        changed[path] = path.stat().st_mtime
    return sorted(changed, key=lambda path: -changed[path])


def _kind_of(path: Path) -> str:
    with path.open("rb") as file:
        found = _KIND.match(file.read(_START))
    return found[1].decode(errors="replace") if found else ""
