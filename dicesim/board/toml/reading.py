"""Finding a board file, and reading it."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from dicesim.board.checks import plain_faults
from dicesim.board.model import Board
from dicesim.board.parts import Part
from dicesim.board.toml.assembly import assemble
from dicesim.board.toml.document import Document, die_key, key_in, merged, normalized
from dicesim.board.toml.fields import BoardError, as_switch, faults_at
from dicesim.board.toml.schema import BoardSpec
from dicesim.core.errors import DicesimWarning, InputError, folded_key, printable, quoted
from dicesim.core.files import PathLike, is_file, named_file, read_text, reading, shipped
from dicesim.core.parsing import Settings
from dicesim.dice import Die
from dicesim.dice.meshes import DieMesh
from dicesim.dice.shapes import USUAL_KIND

BoardLike = Board | int | PathLike

_RULES_OF_A_BOARD = ("rules.fouls", "rules.name")
_WITH_FOULS = "diceattack"
MAX_BYTES = 2_000_000


def shipped_boards() -> dict[str, Path]:
    """The boards of Dice Attack! by their number, and the examples by their name."""
    numbered = {path.name[0]: path for path in sorted(shipped("boards").glob("[1-9]-*.toml"))}
    return numbered | {path.stem: path for path in sorted(shipped("boards").glob("examples/*.toml"))}


def shipped_games() -> dict[str, Path]:
    """By their name. One that has parts of its own serves as a board too."""
    return {path.stem: path for path in sorted(shipped("boards").glob("games/*.toml"))}


def is_shipped(board: int | PathLike, folder: Path = Path()) -> bool:
    """A number is always one of ours. A name is, unless there is a file of that name."""
    name = str(board).strip()
    return name in shipped_boards() | shipped_games() and (name.isdigit() or not is_file(folder / name))


def board_path(board: int | PathLike, folder: Path = Path()) -> Path:
    ours = shipped_boards()
    path = (ours | shipped_games())[str(board).strip()] if is_shipped(board, folder) else folder / str(board)
    with reading(path):
        if path.exists():
            return path
    if path.suffix:
        raise InputError(f"{path}: there is no such board file. Check its name, and which folder you are in.")
    raise InputError(f"{path}: there is no such board. Give a file, or one of {', '.join(ours)}.")


def load_board(board: BoardLike, params: Settings | None = None) -> Board:
    """The board in a file, or 1, 2, 3 or an example's name.

    `params` overrides values under its [params], and any other by its dotted key, such as "die.sides".
    """
    loaded = load_quietly(board, params or {})
    return loaded if isinstance(board, Board) else warn_of_faults(loaded)


def warn_of_faults(board: Board) -> Board:
    for fault in plain_faults(board):
        warnings.warn(fault.describe(board.path), DicesimWarning, stacklevel=3)
    return board


def load_quietly(board: BoardLike, params: Settings) -> Board:
    """With no warning of its faults."""
    if isinstance(board, Board):
        return with_params(board, params)
    if hasattr(board, "boards"):
        raise InputError("a whole game was given in place of a board. Give one of its `boards`.")
    path = board_path(board)
    return read_board(read_text(path, MAX_BYTES), str(path), params, printable(path.stem), path)


def with_params(board: Board, params: Settings, meshes: Mapping[str, DieMesh] | None = None) -> Board:
    """The board's text, read again. Its dice keep the meshes that they had, unless they are given others."""
    if not params:
        return board
    new = normalized(params)
    kept = {kind: mesh for kind, mesh in board.meshes.items() if die_key(kind, "mesh") not in new}
    origin, settings = str(board.path or board.name), merged(board.params, params)
    read = read_board(board.source, origin, settings, board.name, board.path, {**kept, **(meshes or {})})
    images = {(die.name, die.symbols): die.images for die in board.dice}

    def with_old_images(die: Die) -> Die:
        if not die.images or {die_key(die.name, "symbols"), "die.symbols"} & new.keys():
            return die
        return replace(die, images=images.get((die.name, die.symbols), ()))

    # A stored board has no images, and the settings that were stored with it must bring none back.
    stored = board.params.keys() - new.keys() - {image_key(part.name) for part in board.parts if part.image}
    parts = (replace(part, image=None) if image_key(part.name) in stored else part for part in read.parts)
    read = with_dice(replace(read, parts=tuple(parts)), with_old_images)
    return read.using(board.die.name, board.launch_zone.name)


def read_board(
    text: str,
    origin: str = "board",
    params: Settings | None = None,
    name: str = "Board",
    path: Path | None = None,
    meshes: Mapping[str, DieMesh] | None = None,
    opens_files: bool = True,
) -> Board:
    """The board that `text` describes. `origin` is the file to blame, and `name` serves if it gives none.

    If it names a mesh for a die, that is read from beside `path`, unless it is among `meshes`.
    """
    document = Document(text, origin, params or {})
    with document.blaming():
        if document.section("boards") is not None:
            problem = "the file is a game, with no parts of its own"
            raise BoardError(f"{problem}. Give one of its boards.", "boards")
        rules = (key for key in document.settings if key.startswith("rules."))
        if rule := next((key for key in rules if key not in _RULES_OF_A_BOARD), None):
            raise BoardError(f"{quoted(rule)} is a rule, and no game is played here. Leave it out.")
        spec = BoardSpec.model_validate(document.tables, context=document.context)
        folder = (path.parent if path else Path()) if opens_files else None
        meshes = document.die_meshes(spec, folder, meshes or {})
        board = assemble(spec, name, text, document.settings, document.header.params, meshes)
        return located(replace(board, fouls=_has_fouls(document)), path)


def _has_fouls(document: Document) -> bool:
    """They are a rule of Dice Attack!, which a file plays unless it names another game."""
    rules = rules if isinstance(rules := document.section("rules"), dict) else {}
    game = folded_key(str(rules.get(key_in(rules, "name"), _WITH_FOULS)))
    written = rules.get(key_in(rules, "fouls"), "".join(filter(str.isalpha, game)) == _WITH_FOULS)
    try:
        return as_switch(written, document.context.params)
    except InputError as error:
        raise BoardError(str(error), "rules", "fouls") from error


def image_key(part_name: str) -> str:
    return f"parts.{part_name}.image"


def located(board: Board, path: Path | None) -> Board:
    """With its images in its file's folder. One that a setting names may be anywhere."""

    @cache  # a repeat has hundreds of parts
    def path_of(part_name: str, entry: int, name: str) -> Path | None:
        if image_key(part_name) in board.params:
            return Path(name)
        with faults_at("parts", entry, "image"):
            return path and named_file(path.parent, name)

    def with_path(part: Part) -> Part:
        if not part.image:
            return part
        return replace(part, image=part.image._replace(path=path_of(part.name, part.entry, part.image.name)))

    board = replace(board, path=path, parts=tuple(map(with_path, board.parts)))
    return with_symbols_in(board, path and path.parent, board.params)


def with_symbols_in(board: Board, folder: Path | None, settings: Settings) -> Board:
    """With the images of its dice's symbols in a folder, unless `settings` name them."""

    def with_paths(die: Die) -> Die:
        is_inherited = die.images == board.die.images and "die.symbols" in settings
        if not die.images or is_inherited or die_key(die.name, "symbols") in settings:
            return die
        if folder is None:
            return replace(die, images=())
        with faults_at(*(("die",) if die.name == USUAL_KIND else ("dice", die.name)), "symbols"):
            return replace(die, images=tuple(each and named_file(folder, str(each)) for each in die.images))

    return with_dice(board, with_paths)


def with_dice(board: Board, changed: Callable[[Die], Die]) -> Board:
    return replace(board, die=changed(board.die), other_dice=tuple(map(changed, board.other_dice)))


def without_images(board: Board) -> Board:
    board = replace(board, parts=tuple(replace(part, image=None) for part in board.parts))
    return with_dice(board, lambda die: replace(die, images=()) if die.images else die)
