"""A saved game: its map, its actions in words, and its dice's paths, so that replaying needs no physics."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from dicesim.core.errors import IllegalMoveError, printable
from dicesim.core.stored import Stored, StoredPath
from dicesim.games.diceland import notation, rules
from dicesim.games.diceland.battlefield import Battlefield
from dicesim.games.diceland.commands import MAX_NODES
from dicesim.games.diceland.loop import Handful, Step
from dicesim.games.diceland.scenarios import map_of, read_map
from dicesim.games.saved_game import SavedGame
from dicesim.games.seats import Seat
from dicesim.physics import Engine


class StoredField(Stored):
    name: Annotated[str, AfterValidator(printable)]
    map: list[str]

    @classmethod
    def of(cls, field: Battlefield) -> Self:
        return cls(name=field.name, map=map_of(field))


class StoredHandful(Stored):
    seat: Annotated[int, Field(ge=0, le=1)]
    faces: list[Annotated[int, Field(ge=0, le=rules.TOP)]]
    paths: list[StoredPath]


class StoredStep(Stored):
    action: str
    handfuls: list[StoredHandful] = Field(default_factory=list)


class DicelandGame(SavedGame):
    """A game of Diceland, or as much of one as was played."""

    KIND = "Diceland game"

    seed: int
    seats: Annotated[list[Seat], Field(min_length=2, max_length=2)]
    battlefield: StoredField
    events: list[StoredStep]
    engine: Engine | None  # None for random dice
    nodes: Annotated[int, Field(ge=1, le=MAX_NODES)]

    @classmethod
    def of(
        cls,
        seed: int,
        seats: Sequence[Seat],
        field: Battlefield,
        played: Sequence[Step],
        engine: Engine | None,
        nodes: int,
    ) -> Self:
        events = [
            StoredStep(
                action=notation.write(field, step.action),
                handfuls=[
                    StoredHandful(
                        seat=seat, faces=list(faces), paths=[StoredPath.along(each) for each in tracks]
                    )
                    for seat, faces, tracks in step.handfuls
                ],
            )
            for step in played
        ]
        return cls(
            seed=seed,
            seats=list(seats),
            battlefield=StoredField.of(field),
            events=events,
            engine=engine,
            nodes=nodes,
        )

    @cached_property
    def field(self) -> Battlefield:
        return read_map(self.battlefield.name, self.battlefield.map, "its map")

    @cached_property
    def steps(self) -> list[Step]:
        game, played = rules.new_game(self.field), []
        for event in self.events:
            action = notation.read(self.field, event.action)
            handfuls = (
                Handful(h.seat, tuple(h.faces), tuple(p.track for p in h.paths)) for h in event.handfuls
            )
            played.append(Step(game, action, rules.apply(game, action), tuple(handfuls)))
            game = played[-1].after
        return played

    @property
    def actions(self) -> list[str]:
        return [event.action for event in self.events]

    @property
    def winner(self) -> int | None:
        """A seat, from 0; None if the game was left unfinished."""
        return rules.result(self._last)[0] if self._last.phase == rules.Phase.OVER else None

    @property
    def is_finished(self) -> bool:
        return self.winner is not None

    @property
    def ending(self) -> str | None:
        return None if self.winner is None else rules.result(self._last)[1].value

    @property
    def soldiers(self) -> list[int]:
        """That each seat has at the end."""
        return [self._last.strength(seat)[0] for seat in (0, 1)]

    @property
    def _last(self) -> rules.GameState:
        return self.steps[-1].after if self.steps else rules.new_game(self.field)

    def json_summary(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "players": [seat.model_dump() for seat in self.seats],
            **{name: getattr(self, name) for name in ("engine", "winner", "ending", "soldiers", "actions")},
            "map": self.battlefield.map,
        }

    @model_validator(mode="after")
    def _could_have_been_played(self) -> Self:
        try:
            _ = self.steps
        except IllegalMoveError as error:
            raise ValueError(f"it has an illegal action: {error}") from None
        return self
