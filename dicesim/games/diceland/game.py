"""Diceland, as the registry sees it."""

from functools import partial

from dicesim.games.diceland import commentary
from dicesim.games.diceland.clips import LiveDicelandClips, SavedDicelandClips
from dicesim.games.diceland.match import DicelandMatch
from dicesim.games.diceland.record import DicelandGame
from dicesim.games.diceland.setup import Setup
from dicesim.games.diceland.terminal_player import TerminalPlayer
from dicesim.games.diceland.window_menu import menu_choices, rules_of
from dicesim.games.interface import Game

GAME = Game(
    setup=lambda no_terrain, **flags: Setup.of(terrain=not no_terrain, **flags),
    saved_game=DicelandGame,
    match=DicelandMatch,
    commentator=lambda setup: partial(commentary.lines_for, setup.names),
    terminal_player=TerminalPlayer,
    live_clips=LiveDicelandClips,
    saved_clips=SavedDicelandClips,
    setup_after=Setup.after,
    rules_of=rules_of,
    menu_choices=menu_choices,
    camera="map",
)
