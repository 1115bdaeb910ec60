"""Exporting a board or a whole game. It is here, above `fabrication`, because a printed kit has the rules."""

import warnings
from pathlib import Path

from dicesim.board import Board, load_board
from dicesim.core import defaults
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.files import PathLike
from dicesim.fabrication.export import Export
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike, is_python, lists_boards, load_game_file
from dicesim.host.rulebook import kit_boards, rule_sheet


def export_board(
    board: GameLike,
    out: PathLike,
    *,
    rules: RulesLike | None = None,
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
    if rules is not None or not isinstance(board, GameFile | Board):
        is_game = rules is not None or is_python(board) or lists_boards(board)  # type: ignore[arg-type]
        board = load_game_file(board, rules=rules) if is_game else load_board(board)  # type: ignore[arg-type]
    export, sheet = Export(Path(out), paper, stock, kerf, bed, overwrite), None
    boards = kit_boards(board.some_boards()) if isinstance(board, GameFile) else [board]
    if export.kind == ".pdf":
        try:
            sheet = rule_sheet(load_game_file(board))
        except InputError as error:
            doubt = f"the kit has no page of rules, as they cannot be read: {error}"
            warnings.warn(doubt, DicesimWarning, stacklevel=2)
    return export.write(board.name, boards, sheet)
