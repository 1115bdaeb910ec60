"""Judging a board or a game by another hand than its [goals] name."""

from dicesim.board.toml.hand_files import hand_settings
from dicesim.core.files import PathLike
from dicesim.core.parsing import Setting
from dicesim.host.game_file import GameFile, load_game_file, player_kinds
from dicesim.host.seats import parse_seats
from dicesim.tuning.goals import needs_games


def with_hand(game: GameFile, hand: PathLike | None) -> GameFile:
    """`hand`, which may be a hand file, makes its single throws and takes every seat in its games."""
    if hand is None:
        return game
    game.some_boards()
    [name], of_file = hand_settings([hand], game.params)
    settings: dict[str, Setting] = {**of_file, "goals.hand": name}
    if needs_games(game):
        seats = parse_seats(game.goals.players or game.usual_players, player_kinds(game.code, game.boards))
        settings["goals.players"] = [name + "".join(seat.kind.partition("+")[1:]) for seat in seats]
    return load_game_file(game, settings)
