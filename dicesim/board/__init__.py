"""Boards: the file that describes one, the model read from it, and its zones and solids."""

from dicesim.board.model import Board
from dicesim.board.parts import LaunchZone, Material, Part, Top
from dicesim.board.toml.reading import BoardLike, load_board, read_board, shipped_boards

__all__ = [
    "Board",
    "BoardLike",
    "LaunchZone",
    "Material",
    "Part",
    "Top",
    "load_board",
    "read_board",
    "shipped_boards",
]
