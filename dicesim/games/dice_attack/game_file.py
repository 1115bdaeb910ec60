"""Reading a game file: a board file with [rules], or one that lists `boards` in place of parts."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.checks import Fault
from dicesim.board.toml.document import Document
from dicesim.board.toml.fields import BoardError
from dicesim.board.toml.reading import (
    MAX_BYTES,
    board_path,
    is_shipped,
    read_board,
    shipped_games,
    warn_of_faults,
    with_params,
)
from dicesim.board.toml.schema import Goals, Param
from dicesim.board.toml.settings import is_dotted, merged, normalized
from dicesim.board.toml.shared_tables import shared_settings
from dicesim.core.errors import DicesimWarning, InputError, printable, quoted, suggestion
from dicesim.core.files import PathLike, is_file, read_text
from dicesim.core.named_files import named_file
from dicesim.core.parsing import Setting, Settings
from dicesim.dice.measuring import DieMesh
from dicesim.games.dice_attack.commands import DEFAULT_GAME
from dicesim.games.dice_attack.game_checks import game_faults
from dicesim.games.dice_attack.game_schema import GameSpec
from dicesim.games.dice_attack.rule_checks import (
    check_boards_can_be_reached,
    check_every_board_is_played,
    check_target_can_be_reached,
)
from dicesim.games.dice_attack.ruleset import RuleError, Ruleset
from dicesim.games.dice_attack.turns import bot_kinds
from dicesim.games.seats import parse_seats


@dataclass(frozen=True, eq=False)
class GameFile:
    """A game as its file describes it: its `name`, its `rules` and its `boards`."""

    name: str
    rules: Ruleset
    boards: tuple[Board, ...] = field(repr=False)
    goals: Goals = field(repr=False)
    source: str = field(repr=False)
    params: Settings = field(repr=False)  # the values set over those in `source`
    ranges: Mapping[str, Param] = field(repr=False)
    path: Path | None = field(repr=False)
    is_board: bool = field(repr=False)  # it has parts of its own, and lists no boards
    has_rules: bool = field(repr=False)  # or else it is a plain board, played by the rules of Dice Attack!
    faults: tuple[Fault, ...] = field(repr=False)  # of the game's own file, if it lists its boards


GameLike = GameFile | Board | int | PathLike


def load_game_file(game: GameLike = DEFAULT_GAME, params: Settings | None = None) -> GameFile:
    """The game in a file, or one of ours by name. `params` sets its params, or keys like "rules.target"."""
    return game_on(None, game, params or {})


def game_on(boards: Sequence[BoardLike] | None, game: GameLike, params: Settings) -> GameFile:
    """The game, on `boards` in place of its own if they are given."""
    if isinstance(game, GameFile | Board):
        if isinstance(game, GameFile) and boards is None and not params:
            return game
        return _GameReader(game.source, game.name, game.path, game.params, params, game).game(boards)
    path = _game_path(game)
    read = _GameReader(read_text(path, MAX_BYTES), printable(path.stem), path, {}, params, None).game(boards)
    for fault in read.faults:
        warnings.warn(fault.describe(path), DicesimWarning, stacklevel=3)
    return read


def lists_boards(file: int | PathLike) -> bool:
    path = board_path(file)
    return Document(read_text(path, MAX_BYTES), str(path), {}).section("boards") is not None


def _game_path(game: int | PathLike) -> Path:
    if not is_shipped(game) and not is_file(Path(str(game))) and not Path(str(game)).suffix:
        fix = f"Give a file, or one of {', '.join(shipped_games())}."
        raise InputError(f"{game}: there is no such game or board. {fix}")
    return board_path(game)


class _GameReader:
    """`earlier` is the same file as it was read before. What it had read of other files is not read again."""

    def __init__(
        self,
        text: str,
        name: str,
        path: Path | None,
        old: Settings,
        new: Settings,
        earlier: GameFile | Board | None,
    ) -> None:
        self._text, self._name, self._path = text, name, path
        self._earlier = earlier.boards if isinstance(earlier, GameFile) else (earlier,) if earlier else ()
        self._folder = path.parent if path else Path()
        self._new = normalized(new)
        self._settings = merged(old, new)
        self._origin = path.name if path and path in shipped_games().values() else str(path or name)

    def game(self, given: Sequence[BoardLike] | None) -> GameFile:
        written = Document(self._text, self._origin, {})
        is_board = written.section("boards") is None
        has_own_board = is_board and given is None
        own = {
            name: value
            for name, value in self._settings.items()
            if has_own_board or _has_a_place(name, written.header.params)
        }
        document = Document(self._text, self._origin, own)
        with document.blaming():
            spec = GameSpec.model_validate(document.tables, context=document.context)
            if has_own_board:
                _check_has_parts(spec, document)
                boards = [self._own_board(document.settings)]
            else:
                boards = self._set_up(
                    self._listed(spec) if given is None else _without_rules(given), document, spec
                )
            rules = _playable(spec, boards, document.section("rules") is not None)
            if given is None:
                _check_players(spec.goals, boards)
        return GameFile(
            name=spec.name or self._name,
            rules=rules,
            boards=tuple(_with_fouls(board, rules.fouls) for board in boards),
            goals=spec.goals,
            source=self._text,
            params=self._settings | document.settings,
            ranges=document.header.params,
            path=self._path,
            is_board=has_own_board,
            has_rules=not is_board or document.section("rules") is not None,
            faults=game_faults(document, boards) if given is None and not is_board else (),
        )

    def _own_board(self, settings: Settings) -> Board:
        of_board = {name: value for name, value in settings.items() if not name.startswith("rules.")}
        if self._earlier:
            return with_params(
                self._earlier[0], {name: of_board[name] for name in of_board if name in self._new}
            )
        return warn_of_faults(read_board(self._text, self._origin, of_board, self._name, self._path))

    def _listed(self, spec: GameSpec) -> list[Board]:
        if self._earlier:
            return list(self._earlier)
        boards = []
        for name in spec.boards or ():
            try:
                if not is_shipped(name, self._folder):
                    named_file(self._folder, str(name))
                boards.append(load_board(board_path(name, self._folder)))
            except InputError as error:
                raise BoardError(str(error), "boards") from None
        return boards

    def _set_up(self, boards: list[Board], document: Document, spec: GameSpec) -> list[Board]:
        """Each gets the game's tables, and those of its params and settings that the board has too."""
        loose = {name: value for name, value in self._settings.items() if name not in document.settings}
        for name, value in loose.items():
            if not any(_has(board, name) for board in boards):
                if is_dotted(name):
                    with_params(boards[0], {name: value})
                known = [*document.header.params, *(each for board in boards for each in board.ranges)]
                raise BoardError(f"it has no param {quoted(name)} to set. {suggestion(name, known)}")
        shared, mesh = shared_settings(document), self._die_mesh(document, spec)
        passed: dict[str, Setting] = {**document.context.params, **loose}
        return [
            with_params(board, shared | {name: passed[name] for name in passed if _has(board, name)}, mesh)
            for board in boards
        ]

    def _die_mesh(self, document: Document, spec: GameSpec) -> DieMesh | None:
        if not spec.die.mesh:
            return None
        if self._earlier and "die.mesh" not in self._new:
            return self._earlier[0].mesh_corners
        return document.die_mesh(spec.die.mesh, self._folder)


def _with_fouls(board: Board, fouls: bool) -> Board:
    """Its aims and its single throws follow the game's rule."""
    return board if board.fouls == fouls else with_params(board, {"rules.fouls": fouls})


def is_of_a_listed_board(game: GameFile, name: str) -> bool:
    """Whether a setting has no place in the game's own file."""
    return not game.is_board and not _has_a_place(name, game.ranges)


def _has_a_place(name: str, params: Mapping[str, Param]) -> bool:
    """In a game file that has these params, and no parts."""
    return name in params or (is_dotted(name) and not _is_of_a_part(name))


def _is_of_a_part(name: str) -> bool:
    return name.startswith("parts.")


def _has(board: Board, name: str) -> bool:
    if _is_of_a_part(name):
        return any(part.name == name.partition(".")[2].rpartition(".")[0] for part in board.parts)
    return name in board.ranges


def _without_rules(given: Iterable[BoardLike]) -> list[Board]:
    boards = list(map(load_board, given))
    for board in boards:
        if board.has_rules:
            message = f"the [rules] of {board.name} are not used, as it was given as a board."
            warnings.warn(f"{message} To play by them, give it as `game=`.", DicesimWarning, stacklevel=5)
    return boards


def _check_has_parts(spec: GameSpec, document: Document) -> None:
    if not spec.parts and document.section("rules") is not None:
        raise BoardError("the game has no board. Add boards = [1, 2, 3] above its tables, or add [[parts]].")


def _check_players(goals: Goals, boards: Sequence[Board]) -> None:
    try:
        parse_seats(goals.players or (), bot_kinds(boards))
    except InputError as error:
        raise BoardError(str(error), "goals", "players") from None


def _playable(spec: GameSpec, boards: Sequence[Board], has_rules: bool) -> Ruleset:
    try:
        rules = spec.rules.ruleset()
        check_every_board_is_played(rules, len(boards))
        if has_rules:  # a plain board may have no zone yet, and is refused only when it is played
            check_target_can_be_reached(rules, boards)
            check_boards_can_be_reached(rules, boards)
    except RuleError as error:
        raise BoardError(str(error), "rules", error.key) from None
    return rules
