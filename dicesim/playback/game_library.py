"""What the window's menus need of the games, which the viewer does not know."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from dicesim.playback.clips import ClipSource


class RuleSection(NamedTuple):
    heading: str
    text: str


class GameOption(NamedTuple):
    """One thing to choose for a new game."""

    name: str
    values: tuple[str, ...]
    value: str
    color: str = ""


class ShownGame(Protocol):
    """A game in the window, either as it is played or as a replay. Any method may raise a `DicesimError`."""

    @property
    def source(self) -> ClipSource: ...

    @property
    def camera(self) -> str:
        """The one that suits it."""

    @property
    def title(self) -> str: ...

    @property
    def chosen(self) -> Mapping[str, str]:
        """The options that a new game starts with, to be of the same kind."""

    @property
    def is_replay(self) -> bool: ...

    @property
    def is_unfinished_replay(self) -> bool: ...

    @property
    def has_people(self) -> bool: ...

    @property
    def is_always_saved(self) -> bool:
        """Whether the user has named a file for it, so that it is saved even if only bots play."""

    def rules(self) -> Sequence[RuleSection]: ...

    def rematch(self) -> "ShownGame": ...

    def with_a_person(self) -> "ShownGame":
        """A new game like this one, with a person in the first seat."""

    def taken_up(self) -> "ShownGame":
        """This replay, played on from its end."""

    def save(self, events: Sequence[object]) -> Path:
        """With the events that its source has sent so far. Gives the file that it went to."""


class GameLibrary(Protocol):
    def options(self, chosen: Mapping[str, str]) -> Sequence[GameOption]:
        """For a new game. The first is the game. The rest depend on what is `chosen` so far, by name."""

    def new_game(self, chosen: Mapping[str, str]) -> ShownGame: ...

    def saved_games(self) -> Sequence[Path]:
        """The latest first."""

    def describe(self, path: Path) -> str:
        """A line on a saved game, or on why it cannot be read."""

    def open_game(self, path: Path) -> ShownGame:
        """To be played on, or replayed if it is finished."""
