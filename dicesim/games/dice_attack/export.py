"""Exporting a board or a whole game. It is here, above `fabrication`, because a printed kit has the rules."""

import warnings
from pathlib import Path

from dicesim.board import Board, load_board
from dicesim.core import defaults
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.files import PathLike
from dicesim.fabrication.export import Export
from dicesim.games.dice_attack.game_file import GameFile, GameLike, lists_boards, load_game_file
from dicesim.games.dice_attack.rule_sheet import kit_boards, rule_sheet


def export_board(
    board: GameLike,
    out: PathLike,
    *,
    paper: str = defaults.PAPER,
    overwrite: bool = False,
    stock: float | None = None,
    kerf: float | None = None,
    bed: tuple[float, float] | None = None,
) -> list[Path]:
    """Write a kit as a .pdf on "a4" or "letter" `paper`, an .svg cutting sheet, or an .stl or .glb model.

    A kit is cut from sheets as thick as `stock`, and may be of a whole game. With a `stock`, a `kerf` or a
    `bed`, all in metres, the .svg has the kit's pieces too. A `bed` is a machine's width and depth, and
    splits the .svg into numbered sheets of that size. Returns the files that were written.
    """
    if not isinstance(board, GameFile | Board):
        board = load_game_file(board) if lists_boards(board) else load_board(board)
    export = Export(Path(out), paper, stock, kerf, bed, overwrite)
    boards = kit_boards(board) if isinstance(board, GameFile) else [board]
    rules = None
    if export.kind == ".pdf":
        try:
            rules = rule_sheet(load_game_file(board))
        except InputError as error:
            warnings.warn(
                f"the kit has no page of rules, as they cannot be read: {error}", DicesimWarning, stacklevel=2
            )
    return export.write(board.name, boards, rules)
