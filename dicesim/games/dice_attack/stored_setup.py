"""What a saved game and a match both say of the game that was played."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.errors import printable
from dicesim.core.stored import StoredDocument
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.seats import Seat


class StoredSetup(StoredDocument):
    game: Annotated[str, AfterValidator(printable)]
    rules: Ruleset
    if TYPE_CHECKING:  # each kind has these among its own fields, in the order of its file
        seats: list[Seat]
        boards: list[EmbeddedBoard]

    def rules_json(self) -> dict[str, Any]:
        return asdict(self.rules) | {"board_changes": list(self.rules.board_changes)}

    @model_validator(mode="after")
    def _has_every_board(self) -> Self:
        if len(self.boards) != self.rules.stages:
            raise ValueError(f"its rules need {self.rules.stages} boards, and it has {len(self.boards)}")
        return self
