"""The list of games. docs/architecture.md says what a game's folder must hold."""

from importlib import import_module
from typing import TYPE_CHECKING

from dicesim.games.commands import Commands

if TYPE_CHECKING:
    from dicesim.games.interface import Game

# The first has its commands at the top level: `dicesim play`. The others are `dicesim diceland play`.
GAME_FOLDERS = ("dice_attack", "diceland")


def commands_of(folder: str) -> Commands:
    """These are all of a game that `--help` needs, so they are loaded without the rest."""
    commands: Commands = import_module(f"dicesim.games.{folder}.commands").COMMANDS
    return commands


def game_in(folder: str) -> "Game":
    game: Game = import_module(f"dicesim.games.{folder}.game").GAME
    return game


def game_of(kind: object) -> "Game":
    """The game whose saved games or matches are of this `KIND`. Failing that the first, which refuses it."""
    games = map(game_in, GAME_FOLDERS)
    found = (game for game in games if kind in (game.saved_game.KIND, game.match.SETTINGS.KIND))
    return next(found, None) or game_in(GAME_FOLDERS[0])
