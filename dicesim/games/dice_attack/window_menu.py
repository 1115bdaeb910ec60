"""What the window's menus offer and say of Dice Attack! and of game files."""

from dicesim.board import load_board, shipped_boards
from dicesim.board.toml.reading import shipped_games
from dicesim.games.dice_attack.commands import DEFAULT_GAME
from dicesim.games.dice_attack.game_file import load_game_file
from dicesim.games.dice_attack.rule_sheet import kit_boards, rule_sheet
from dicesim.games.dice_attack.rules import MAX_PLAYERS
from dicesim.games.dice_attack.setup import Setup
from dicesim.games.dice_attack.turns import TACTICS
from dicesim.games.menu_choices import Flags, MenuChoices, own_files
from dicesim.playback.game_library import RuleSection

# The window does these for the players.
_FOR_A_REAL_TABLE = ("Players", "Setting up")


def menu_choices() -> MenuChoices:
    ours = dict.fromkeys([DEFAULT_GAME, *shipped_games()])
    games: dict[str, Flags] = {load_game_file(shipped_games()[key]).name: {"game": key} for key in ours}
    boards: dict[str, Flags] = {"The game's own": {}}
    boards |= {load_board(path).name: {"boards": str(path)} for path in shipped_boards().values()}
    for name, path, keys in own_files():
        if keys & {"rules", "boards"}:
            games[name] = {"game": str(path)}
        elif "parts" in keys:
            boards[name] = {"boards": str(path)}
    bots = ("steady", "expert", "steady" + TACTICS, "expert" + TACTICS, "novice")
    return MenuChoices(games, "Boards", boards, bots, MAX_PLAYERS)


def rules_of(setup: Setup) -> list[RuleSection]:
    sheet = rule_sheet(setup)
    zones = (
        RuleSection(
            f"The zones of {board.name}", "; ".join(f"{name} {points}" for name, points in each) + "."
        )
        for board, each in zip(kit_boards(setup), sheet.zones, strict=True)
    )
    return [*(RuleSection(*each) for each in sheet.sections if each[0] not in _FOR_A_REAL_TABLE), *zones]
