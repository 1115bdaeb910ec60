"""Dice Attack!, as the registry sees it."""

from typing import Any

from dicesim.core.parsing import parse_params
from dicesim.games.dice_attack.clips import LiveGameClips, SavedGameClips
from dicesim.games.dice_attack.commentary import Commentator
from dicesim.games.dice_attack.game_file import game_on
from dicesim.games.dice_attack.match import Match
from dicesim.games.dice_attack.record import GameRecord
from dicesim.games.dice_attack.setup import Setup
from dicesim.games.dice_attack.terminal_player import TerminalPlayer
from dicesim.games.dice_attack.window_menu import menu_choices, rules_of
from dicesim.games.interface import Game


def _setup(game: str, boards: str | None, **flags: Any) -> Setup:
    given = None if boards is None else [name.strip() for name in boards.split(",")]
    return Setup.of(game=game_on(given, game, parse_params(flags.pop("set"))), **flags)


GAME = Game(
    setup=_setup,
    saved_game=GameRecord,
    match=Match,
    commentator=lambda setup: Commentator(setup.names, setup.boards, setup.rules).tell,
    terminal_player=lambda _, terminal: TerminalPlayer(terminal),
    live_clips=LiveGameClips,
    saved_clips=SavedGameClips,
    setup_after=Setup.after,
    rules_of=rules_of,
    menu_choices=menu_choices,
)
