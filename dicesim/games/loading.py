"""Opening a saved game, whichever game it is of."""

from pathlib import Path

from dicesim.core.files import PathLike, kind_of, load_document, read_text
from dicesim.games.dice_attack import record as attack
from dicesim.games.diceland import record as diceland

MAX_BYTES = 200_000_000


def load_game(path: PathLike) -> attack.GameRecord | diceland.DicelandGame:
    """Open a saved game of Dice Attack! or of Diceland."""
    text = read_text(Path(path), MAX_BYTES)
    if kind_of(text) == diceland.KIND:
        return diceland.DicelandGame.from_document(
            load_document(text, path, diceland.KIND, diceland.FORMAT), path
        )
    return attack.GameRecord.from_document(load_document(text, path, attack.KIND, attack.FORMAT), path)
