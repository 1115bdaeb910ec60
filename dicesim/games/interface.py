"""What each game provides, in the `GAME` of its `game.py`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dicesim.games.match import GameMatch
from dicesim.games.menu_choices import MenuChoices
from dicesim.games.saved_game import SavedGame
from dicesim.games.setup import GameSetup
from dicesim.games.terminal import Terminal
from dicesim.playback.clips import ClipSource
from dicesim.playback.game_library import RuleSection


class Game(NamedTuple):
    setup: Callable[..., GameSetup]  # from `seed`, `engine` and the values of its flags
    saved_game: type[SavedGame]
    match: type[GameMatch]
    # The rest are given the game's own kind of setup or saved game.
    commentator: Callable[[Any], Callable[[Any], list[str]]]  # for a setup: from each event to lines of text
    terminal_player: Callable[[Any, Terminal], object]  # for a setup: a person who plays by typing
    live_clips: Callable[[Any], ClipSource]
    saved_clips: Callable[[Any], ClipSource]
    setup_after: Callable[[Any], GameSetup]  # to play on from the end of a saved game
    rules_of: Callable[[Any], list[RuleSection]]  # for a setup, as the window shows them
    menu_choices: Callable[[], MenuChoices]
    camera: str = "follow"

    def setup_to_watch(self, seed: int | None, engine: str | None, **flags: Any) -> GameSetup:
        """With a seed, it is the game that a match would play."""
        setup = self.setup(seed=seed, engine=engine, **flags)
        return setup.for_watching() if seed is None and engine is None else setup
