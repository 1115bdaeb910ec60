"""Finding a board and reading it, from its own file or from inside a stored run or game."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StrictBool

from dicesim.core.arguments import checked
from dicesim.core.errors import InputError, folded_key, printable, quoted, warn
from dicesim.core.files import PathLike, is_file, named_file, read_text, reading, shipped
from dicesim.core.stored import Stored
from dicesim.core.units import Settings
from dicesim.model.board import Board
from dicesim.model.board_file.assembly import assemble
from dicesim.model.board_file.document import (
    NO_FILES,
    Document,
    NamedFiles,
    is_set,
    key_in,
    merged,
    mesh_key,
    normalized,
)
from dicesim.model.board_file.fields import BoardError, as_switch, faults_at
from dicesim.model.board_file.schema import BoardSpec
from dicesim.model.checks import plain_faults
from dicesim.model.dice.meshes import DieMesh
from dicesim.model.dice.shapes import USUAL_KIND
from dicesim.model.launch_zones import USUAL_LAUNCH
from dicesim.model.meshes import Mesh
from dicesim.model.parts import Part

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


@checked
def load_board(board: BoardLike, params: Settings | None = None) -> Board:
    """The board in a file, or 1, 2, 3 or an example's name.

    `params` overrides values under its [params], and any other by its dotted key, such as "die.sides".
    """
    loaded = load_quietly(board, params or {})
    return loaded if isinstance(board, Board) else warn_of_faults(loaded)


def warn_of_faults(board: Board) -> Board:
    for fault in plain_faults(board):
        warn(fault.describe(board.path))
    return board


def load_quietly(board: BoardLike, params: Settings) -> Board:
    """With no warning of its faults."""
    if isinstance(board, Board):
        return with_params(board, params)
    path = board_path(board)
    return read_board(read_text(path, MAX_BYTES), str(path), params, printable(path.stem), path)


def with_params(board: Board, params: Settings, files: NamedFiles = NO_FILES) -> Board:
    """The board's text, read again. It keeps the files that it had, unless it is given others."""
    if not params:
        return board
    new = normalized(params)
    kept = files_kept(board, new)
    known = NamedFiles({**kept.meshes, **files.meshes}, {**kept.images, **files.images}, kept.parts)
    origin, settings = str(board.path or board.name), merged(board.params, params)
    read = read_board(board.source, origin, settings, board.name, board.path, known)
    # A stored board has no images, and the settings that were stored with it must bring none back.
    stored = board.params.keys() - new.keys() - {image_key(part.name) for part in board.parts if part.image}
    parts = (replace(part, image=None) if image_key(part.name) in stored else part for part in read.parts)
    # Settings may have taken the zone that was in use off the table.
    is_there = board.launch_zones and any(zone.name == board.launch_zone.name for zone in read.launch_zones)
    return replace(read, parts=tuple(parts)).using(
        board.die.name, board.launch_zone.name if is_there else None
    )


def files_kept(board: Board, new: Settings) -> NamedFiles:
    """Those that `new` settings leave as they are."""
    files = NamedFiles(board.meshes, {die.name: die.images for die in board.dice})
    parts = {name: mesh for name, mesh in board.part_meshes.items() if mesh_key(name) not in new}
    return files.where(lambda kind, key: not is_set(new, kind, key))._replace(parts=parts)


def read_board(
    text: str,
    origin: str = "board",
    params: Settings | None = None,
    name: str = "Board",
    path: Path | None = None,
    known: NamedFiles = NO_FILES,
    opens_files: bool = True,
) -> Board:
    """The board that `text` describes. `origin` is the file to blame, and `name` serves if it gives none.

    The files that it names for its dice and meshes are found beside `path`, unless they are `known`.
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
        files = document.named_files(spec, path, known, opens_files)
        board = assemble(spec, name, text, document.settings, document.header.params, files)
        return _located(replace(board, fouls=_has_fouls(document, board)), path)


def _has_fouls(document: Document, board: Board) -> bool:
    """They are a rule of Dice Attack!, which a file plays unless it names another game.

    A plain board does without them if its dice only fly, as each that landed on it would be one.
    """
    styles = {style for zone in board.launch_zones for style in zone.styles}
    if not board.has_rules and styles and styles <= {"toss", "drop"}:
        return False
    rules = rules if isinstance(rules := document.section("rules"), dict) else {}
    game = folded_key(str(rules.get(key_in(rules, "name"), _WITH_FOULS)))
    written = rules.get(key_in(rules, "fouls"), "".join(filter(str.isalpha, game)) == _WITH_FOULS)
    try:
        return as_switch(written, document.context.params)
    except InputError as error:
        raise BoardError(str(error), "rules", "fouls") from error


def image_key(part_name: str) -> str:
    return f"parts.{part_name}.image"


def _located(board: Board, path: Path | None) -> Board:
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

    return replace(board, path=path, parts=tuple(map(with_path, board.parts)))


# --- A board inside a stored run or game, which then outlives the board's own file.

StoredSettings = dict[str, StrictBool | float | str | list[float | str | list[float | str]]]


@lru_cache(maxsize=4)
def _mesh_in(text: str) -> Mesh:
    return Mesh.from_text(text)


StoredMesh = Annotated[str, AfterValidator(lambda text: _mesh_in(text) and text)]


class EmbeddedBoard(Stored):
    name: Annotated[str, AfterValidator(printable)]
    source: str
    params: StoredSettings
    mesh_corners_m: DieMesh = ()  # of a die that was read from a mesh
    other_meshes_m: dict[str, DieMesh] = Field(default_factory=dict)  # likewise, of its other kinds
    part_meshes: dict[str, StoredMesh] = Field(default_factory=dict)  # by part, in its file's own numbers
    die: str = USUAL_KIND  # the kind that is thrown
    launch: str = USUAL_LAUNCH  # and from where

    @classmethod
    def of(cls, board: Board) -> Self:
        meshes = dict(board.meshes)
        return cls(
            name=board.name,
            source=board.source,
            params=dict(board.params),
            mesh_corners_m=meshes.pop(USUAL_KIND, ()),
            other_meshes_m=meshes,
            part_meshes={name: mesh.text for name, mesh in board.part_meshes.items()},
            die=board.die.name,
            launch=board.launch_zone.name,
        )

    @property
    def files(self) -> NamedFiles:
        parts = {name: _mesh_in(text) for name, text in self.part_meshes.items()}
        return NamedFiles({USUAL_KIND: self.mesh_corners_m, **self.other_meshes_m}, parts=parts)

    @cached_property
    def board(self) -> Board:
        """It opens no other file, whatever its text names."""
        origin = f"the stored board {self.name}"
        board = read_board(self.source, origin, self.params, self.name, None, self.files, opens_files=False)
        parts = tuple(replace(part, image=None) for part in board.parts)
        return replace(board, parts=parts).using(self.die, self.launch)
