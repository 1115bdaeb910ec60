"""Opening a saved game or a stored match, whichever game it is of."""

from pathlib import Path
from typing import Any

from dicesim.batch.result import table_kind
from dicesim.core.documents import parse_document
from dicesim.core.files import PathLike, read_text
from dicesim.games.registry import folder_of, game_in

MAX_BYTES = 200_000_000


def load_game(path: PathLike) -> Any:
    """Open a saved game: a `GameRecord` for Dice Attack!, or a `DicelandGame`."""
    document = parse_document(read_text(Path(path), MAX_BYTES), path, "saved game")
    return game_in(folder_of(document.get("kind"))).saved_game.from_document(document, path)


def load_match(path: PathLike) -> Any:
    """Open a stored match: a `Match` for Dice Attack!, or a `DicelandMatch`."""
    return game_in(folder_of(table_kind(path))).match.load(path)
