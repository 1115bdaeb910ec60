"""What is on the table: boards with their parts, zones and solids, dice, and the file that describes them."""

from dicesim.model.board import Board
from dicesim.model.board_file.reading import BoardLike, load_board, read_board, shipped_boards
from dicesim.model.launch_zones import LaunchZone
from dicesim.model.materials import Material
from dicesim.model.parts import Part, Top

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
