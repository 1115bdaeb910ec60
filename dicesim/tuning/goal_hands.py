"""Judging a board or a game by another hand than its [goals] name."""

from dicesim.board.toml.hand_files import hand_settings
from dicesim.core.files import PathLike
from dicesim.core.parsing import Setting
from dicesim.games.dice_attack.commands import DEFAULT_PLAYERS
from dicesim.games.dice_attack.game_file import GameFile, load_game_file
from dicesim.games.dice_attack.turns import TACTICS
from dicesim.tuning.goals import needs_games


def with_hand(game: GameFile, hand: PathLike | None) -> GameFile:
    """`hand`, which may be a hand file, makes its single throws and takes every seat in its games."""
    if hand is None:
        return game
    [name], of_file = hand_settings([hand], game.params)
    settings: dict[str, Setting] = {**of_file, "goals.hand": name}
    if needs_games(game):
        kinds = (player.partition(":")[0].strip().lower() for player in game.goals.players or DEFAULT_PLAYERS)
        settings["goals.players"] = [name + TACTICS if kind.endswith(TACTICS) else name for kind in kinds]
    return load_game_file(game, settings)
