"""What a game file may say besides what a board file may."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from dicesim.board.toml.fields import BoardError, FileSection, Switch, Whole, as_list
from dicesim.board.toml.schema import BoardSpec
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.games.dice_attack.ruleset import MAX_BOARDS, Ruleset


def _board_names(value: object) -> list[str]:
    names = value if isinstance(value, list) else []
    if not 1 <= len(names) <= MAX_BOARDS or not all(type(name) in (int, str) for name in names):
        raise InputError(
            f'{quoted(value)} is not a list of 1 to {MAX_BOARDS} boards. Write [1, "mine.toml"].'
        )
    return list(map(str, names))


class RulesSpec(FileSection):
    """What it leaves out is as in Dice Attack!"""

    dice: Whole | None = None
    rerolls: Whole | None = None
    target: Whole | None = None
    rounds: Whole | None = None
    board_changes: Annotated[tuple[Whole, ...], BeforeValidator(as_list)] | None = None
    order: Annotated[str, BeforeValidator(lambda order: folded_key(str(order)))] | None = None
    fouls: Switch | None = None
    clear_traps: Switch | None = None

    def ruleset(self) -> Ruleset:
        given: dict[str, Any] = {key: value for key, value in self if value is not None}
        if "rounds" in given:
            given.setdefault("target", None)
        return Ruleset(**given)


class GameSpec(BoardSpec):
    """Its own parts, if it has any, are read with its board."""

    parts: Any = None
    boards: Annotated[list[str], BeforeValidator(_board_names)] | None = None
    rules: RulesSpec = Field(default_factory=RulesSpec)

    @model_validator(mode="after")
    def _boards_or_parts(self) -> Self:
        if self.boards and self.parts is not None:
            raise BoardError("the file has parts of its own too. Move those to a board file.", "boards")
        if self.boards and (goals := self.goals.of_a_throw()):
            fix = "Move it to that board's file."
            raise BoardError(f"it is about a throw at one board. {fix}", "goals", goals[0])
        return self
