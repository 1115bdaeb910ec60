"""The list of games. docs/architecture.md says what a game's folder must hold."""

import shlex
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dicesim.games.commands import Commands, Flag

if TYPE_CHECKING:
    from dicesim.games.interface import Game
    from dicesim.reports.pages import Page

# The first has its commands at the top level: `dicesim play`. The others are `dicesim diceland play`.
GAME_FOLDERS = ("dice_attack", "diceland")


def commands_of(folder: str) -> Commands:
    """These are all of a game that `--help` needs, so they are loaded without the rest."""
    commands: Commands = import_module(f"dicesim.games.{folder}.commands").COMMANDS
    return commands


def flags_of(folder: str, command: str) -> list[Flag]:
    return [flag for flag in commands_of(folder).flags if command in flag.commands]


def default_flags(folder: str, command: str) -> dict[str, Any]:
    return {flag.name: flag.default for flag in flags_of(folder, command)}


def command_line(folder: str, command: str, values: Mapping[str, Any]) -> str:
    """As a user would type it. Flags that have their default are left out."""
    words = ["dicesim", *([] if folder == GAME_FOLDERS[0] else [folder.replace("_", "-")]), command]
    usual = default_flags(folder, command)
    for name, value in values.items():
        if value != usual.get(name):
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
    return shlex.join(words)


def game_in(folder: str) -> "Game":
    game: Game = import_module(f"dicesim.games.{folder}.game").GAME
    return game


def folder_of(kind: object) -> str:
    """Of the game whose saved games or matches have this `KIND`. Failing that the first, which refuses it."""
    for folder in GAME_FOLDERS:
        if kind in (game_in(folder).saved_game.KIND, game_in(folder).match.SETTINGS.KIND):
            return folder
    return GAME_FOLDERS[0]


def match_page(match: Any, group_zones: bool = False) -> "Page":
    """A game's report is loaded apart from the rest of it, since matplotlib is slow to import."""
    report = import_module(f"dicesim.games.{folder_of(match.settings.KIND)}.report")
    page: Page = report.match_page(match, group_zones)
    return page
