"""Boards: the file that describes one, the model read from it, and its zones and solids."""

from dicesim.board.file import BoardLike, check_board, load_board, read_board, shipped_boards
from dicesim.board.model import Board, Material, Part, Top

__all__ = [
    "Board",
    "BoardLike",
    "Material",
    "Part",
    "Top",
    "check_board",
    "load_board",
    "read_board",
    "shipped_boards",
]
