"""Reading a game file: a board file with [rules], or one that lists `boards` in place of parts."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.errors import (
    InputError,
    RulesError,
    closest,
    folded_key,
    printable,
    quoted,
    suggestion,
    warn,
)
from dicesim.core.files import PathLike, is_file, named_file, read_text
from dicesim.core.progress import notify
from dicesim.core.units import Setting, Settings
from dicesim.host.code import USUAL_GAME, Code, RulesLike
from dicesim.host.matches.columns import MEASURES
from dicesim.host.rules import (
    MAX_BOARDS,
    NONE,
    RuleError,
    Rules,
    RuleValues,
    SceneRules,
    instance,
    read_values,
    usual_values,
)
from dicesim.host.seats import parse_seats
from dicesim.model import Board, BoardLike, load_board
from dicesim.model.board_file.document import (
    NO_FILES,
    Document,
    is_dotted,
    is_set,
    key_in,
    line_of,
    merged,
    normalized,
    shared_settings,
)
from dicesim.model.board_file.fields import BoardError, words_in, words_in_file
from dicesim.model.board_file.reading import (
    MAX_BYTES,
    board_path,
    files_kept,
    is_shipped,
    read_board,
    shipped_games,
    warn_of_faults,
    with_params,
)
from dicesim.model.board_file.schema import STOCK_HANDS, BoardSpec, Goals, Param
from dicesim.model.checks import Fault, unused_param

# For rules that come with no file of their own.
_ON_OUR_BOARDS = "format = 1\nboards = [1, 2, 3]\n"
_NAME = "rules.name"


@dataclass(frozen=True, eq=False)
class GameFile:
    """A game as its file describes it: its `name`, its `rules` and its `boards`."""

    name: str
    rules: RuleValues
    boards: tuple[Board, ...] = field(repr=False)  # none if it has a scene of its own
    code: Code = field(repr=False)
    goals: Goals = field(repr=False)
    source: str = field(repr=False)
    params: Settings = field(repr=False)  # the values set over those in `source`
    ranges: Mapping[str, Param] = field(repr=False)
    path: Path | None = field(repr=False)
    is_board: bool = field(repr=False)  # it has parts of its own, and lists no boards
    has_rules: bool = field(repr=False)  # or else it is a plain board, played by the usual rules
    is_played: bool = field(repr=False)  # its goals are measured in games, and not by single throws
    faults: tuple[Fault, ...] = field(repr=False)  # of the game's own file, if it lists its boards

    def played(self) -> Rules:
        """Its rules, as a game would begin with them."""
        with self.code.blaming():
            rules: Rules = instance(self.code.rules, self.rules)
        return rules

    @property
    def changed_rules(self) -> str:
        return self.rules.differences(usual_values(self.code.rules))

    @property
    def usual_players(self) -> tuple[str, ...]:
        if issubclass(self.code.rules, SceneRules):
            return self.code.rules.usual_players
        return (defaults.HAND,) * min(self.code.seats, key=lambda count: abs(count - defaults.PLAYERS))

    @property
    def goal_players(self) -> tuple[str, ...]:
        """Those by whose games it is judged. They play its matches, unless others are named."""
        hand = self.goals.hand if self.boards else None
        return tuple(self.goals.players or (hand or usual for usual in self.usual_players))

    @property
    def numbered_boards(self) -> dict[int, Board]:
        """One that is listed twice has its first number. No param changes these numbers."""
        files = [(board.name, board.source) for board in self.boards]
        return {first + 1: self.boards[first] for first in map(files.index, files)}

    @property
    def duel(self) -> tuple[str, ...]:
        """An expert, and as few novices as can play with one."""
        if issubclass(self.code.rules, SceneRules):
            return self.code.rules.duel
        return "expert", *("novice",) * (next((count for count in self.code.seats if count > 1), 1) - 1)

    def some_boards(self) -> tuple[Board, ...]:
        if not self.boards:
            raise InputError(f"{self.name} has no board to draw, build or vary. Give a game that has one.")
        return self.boards

    def check_seats(self, count: int) -> None:
        if count not in self.code.seats:
            raise InputError(f"{self.name} is for {self.code.seats_text}, not {count}. Change `players=`.")


GameLike = GameFile | Board | int | PathLike


@checked
def load_game_file(
    game: GameLike | None = None, params: Settings | None = None, *, rules: RulesLike | Code | None = None
) -> GameFile:
    """The game in a file, or one of ours by name. `params` sets its params, or keys like "rules.target".

    `rules` is the user's Python: a file, or classes. A `game` that ends in .py is that, with its .toml.
    """
    return game_on(None, game, params or {}, rules)


def game_on(
    boards: BoardLike | Sequence[BoardLike] | None,
    game: GameLike | None,
    params: Settings,
    rules: RulesLike | Code | None = None,
) -> GameFile:
    """The game, on `boards` in place of its own if they are given."""
    if isinstance(boards, str) or not isinstance(boards, Iterable | None):
        boards = [boards]
    if boards is not None and not 1 <= len(boards) <= MAX_BOARDS:
        raise InputError(f"a game cannot use {len(boards)} boards. Give 1 to {MAX_BOARDS}; the last repeats.")
    if is_python(game):
        if rules is not None:
            raise InputError(f"{game}: is the game's Python already. Leave out `rules=`, or give a .toml.")
        rules = Path(str(game))
        game = beside if is_file(beside := rules.with_suffix(".toml")) else None
    if isinstance(game, GameFile | Board):
        if isinstance(game, GameFile) and boards is None and not params and rules is None:
            return game
        code = Code.of(game.code if rules is None and isinstance(game, GameFile) else rules)
        return _GameReader(game.source, game.name, game.path, params, code, game).game(boards)
    if (code := Code.of(rules)).own_rules and game is None:
        return _GameReader(_ON_OUR_BOARDS, "", None, params, code).game(boards)
    path = _game_path(USUAL_GAME if game is None else game)
    read = _GameReader(read_text(path, MAX_BYTES), printable(path.stem), path, params, code).game(boards)
    for fault in read.faults:
        warn(fault.describe(path))
    if rules is None and is_file(python := path.with_suffix(".py")):
        fix = f"To play by it, give it in place of {path}."
        notify(printable(f"{python} is not run unless you name it. {fix}"))
    return read


def read_game(text: str, path: Path, code: Code) -> GameFile:
    """As if the file held that text."""
    return _GameReader(text, printable(path.stem), path, {}, code).game(None)


def is_python(game: object) -> bool:
    return isinstance(game, str | os.PathLike) and Path(game).suffix.lower() == ".py"


def player_kinds(code: Code, boards: Sequence[Board]) -> dict[str, str]:
    """The bots that can play, by what may be typed for each. A hand must be known to all the boards."""
    if not boards:
        return {name: name for name in code.bots}
    hands = [*STOCK_HANDS, *(name for name in boards[0].hands if all(name in each.hands for each in boards))]
    bots = {name: bot.__name__ if bot in code.classes else name for name, bot in code.bots.items()}
    kinds = {hand: hand for hand in hands}
    kinds |= {f"{hand}+{name}": f"{hand}+{bot}" for hand in hands for name, bot in bots.items()}
    return kinds | {name: f"{defaults.HAND}+{bot}" for name, bot in bots.items() if name not in kinds}


def lists_boards(file: int | PathLike) -> bool:
    """Or has rules and no parts. Either way it can only be read as a game."""
    path = board_path(file)
    section = Document(read_text(path, MAX_BYTES), str(path), {}).section
    return section("boards") is not None or (section("rules") is not None and section("parts") is None)


def _board_names(value: object) -> list[str]:
    names = value if isinstance(value, list) else []
    if not 1 <= len(names) <= MAX_BOARDS or not all(type(name) in (int, str) for name in names):
        fault = f"{quoted(value)} is not a list of 1 to {MAX_BOARDS} boards."
        raise InputError(f'{fault} Write [1, "mine.toml"].')
    return list(map(str, names))


class GameSpec(BoardSpec):
    """Its own parts, if it has any, are read with its board."""

    parts: Any = None
    boards: Annotated[list[str], BeforeValidator(_board_names)] | None = None
    rules: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _boards_or_parts(self) -> Self:
        if self.boards and self.parts is not None:
            raise BoardError("the file has parts of its own too. Move those to a board file.", "boards")
        return self


def _needs_games(spec: GameSpec) -> bool:
    """Single throws follow the rule of fouls, so that alone does not make a board a game."""
    has_rules = spec.rules is not None and [*map(folded_key, spec.rules)] != ["fouls"]
    return bool(has_rules or spec.goals.of_games() or spec.goals.board_played or spec.goals.rarest_zone)


def _game_path(game: int | PathLike) -> Path:
    if not is_shipped(game) and not is_file(Path(str(game))) and not Path(str(game)).suffix:
        fix = f"Give a file, or one of {', '.join(shipped_games())}."
        raise InputError(f"{game}: there is no such game or board. {fix}")
    return board_path(game)


_Read = GameFile | Board | None


class _GameReader:
    """`earlier` is the same file as it was read before. What it had read of other files is not read again."""

    def __init__(
        self, text: str, name: str, path: Path | None, new: Settings, code: Code, earlier: _Read = None
    ) -> None:
        self._text, self._name, self._path, self._code = text, name, path, code
        self._earlier = earlier.boards if isinstance(earlier, GameFile) else (earlier,) if earlier else ()
        self._folder = path.parent if path else Path()
        self._new = normalized(new)
        self._settings = merged(earlier.params if earlier else {}, new)
        ours = path and path in shipped_games().values() and path.name
        self._origin = str(ours or path or name or code.file or "the game")

    def game(self, given: Sequence[BoardLike] | None) -> GameFile:
        written = Document(self._text, self._origin, {})
        code = self._chosen_code(written)
        has_scene, is_board = issubclass(code.rules, SceneRules), written.section("boards") is None
        has_own_board = is_board and given is None and not has_scene
        own = {
            name: value
            for name, value in self._settings.items()
            if has_own_board or has_scene or _has_a_place(name, written.header.params)
        }
        document = Document(self._text, self._origin, own)
        with document.blaming():
            spec = GameSpec.model_validate(document.tables, context=document.context)
            if has_scene:
                if given or (self._path and (spec.boards or spec.parts or spec.goals.of_boards())):
                    raise BoardError(f"{code.name} has no boards, and no throws at any. Leave them out.")
                boards = []
            elif has_own_board:
                if not spec.parts and document.section("rules") is not None:
                    fix = "Add boards = [1, 2, 3] above its tables, or add [[parts]]."
                    raise BoardError(f"the game has no board. {fix}")
                boards = [self._own_board(document.settings, written)]
            else:
                listed = self._listed(spec) if given is None else _without_rules(given)
                boards = self._set_up(listed, document, spec)
            # A plain board whose dice only fly does without fouls, as every throw would be one.
            is_lenient = (
                has_own_board and hasattr(code.rules, "fouls") and not (code.is_own or boards[0].fouls)
            )
            written_rules = spec.rules or ({"fouls": False} if is_lenient else {})
            rules = read_values(code.rules, written_rules, document.context.params)
            game = GameFile(
                name=spec.name or self._name or code.name,
                rules=rules,
                boards=tuple(_with_fouls(board, getattr(rules, "fouls", False)) for board in boards),
                code=code,
                goals=spec.goals,
                source=self._text,
                params=self._settings | document.settings,
                ranges=document.header.params,
                path=self._path,
                is_board=has_own_board,
                has_rules=not is_board or spec.rules is not None,
                is_played=not is_board or _needs_games(spec),
                faults=tuple(_faults(document, boards)) if given is None and not is_board else (),
            )
            if game.has_rules or len(boards) > 1:
                _check_rules(game)
            if given is None:
                _check_goals(game)
        return game

    def _chosen_code(self, written: Document) -> Code:
        """It adds the settings that follow from the rules' class."""
        table = table if isinstance(table := written.section("rules"), dict) else {}
        name = self._settings.get(_NAME, table.get(key_in(table, "name")))
        try:
            code = self._code.chosen(None if name is None else str(name))
        except RulesError:
            raise
        except InputError as error:
            with written.blaming():
                raise BoardError(str(error), *(("rules", "name") if name else ())) from None
        if code.is_own and name is None:  # so that a tuned file says which rules it needs
            self._settings[_NAME] = self._new[_NAME] = code.name
        keys = {f"rules.{each}": key_in(table, each) in table for each in code.rules.one_of}
        if any(self._new.get(key, NONE) != NONE for key in keys):
            others = (key for key in keys if key not in self._new and (keys[key] or key in self._settings))
            self._settings |= dict.fromkeys(others, NONE)
        return code

    def _own_board(self, settings: Settings, written: Document) -> Board:
        of_board = {name: value for name, value in settings.items() if not name.startswith("rules.")}
        if _NAME in settings and written.section("rules") is None:  # or its goals could name no measure
            of_board[_NAME] = settings[_NAME]
        if self._earlier:
            new = {name: of_board[name] for name in of_board if name in self._new}
            return with_params(self._earlier[0], new)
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
                names = [*document.header.params, *(each for board in boards for each in board.ranges)]
                raise BoardError(f"it has no param {quoted(name)} to set. {suggestion(name, names)}")
        # What the game names is found from its own folder, though the boards get the names as settings.
        shared = shared_settings(document)
        known = files_kept(self._earlier[0], self._new) if self._earlier else NO_FILES
        files = document.named_files(spec, self._path, known).where(partial(is_set, shared))
        passed: dict[str, Setting] = {**document.context.params, **loose}
        return [
            with_params(board, shared | {name: passed[name] for name in passed if _has(board, name)}, files)
            for board in boards
        ]


def _with_fouls(board: Board, fouls: object) -> Board:
    """Its aims and its single throws follow the game's rule."""
    return board if board.fouls == bool(fouls) else with_params(board, {"rules.fouls": bool(fouls)})


def is_of_a_listed_board(game: GameFile, name: str) -> bool:
    """Whether a setting has no place in the game's own file."""
    return not game.is_board and not _has_a_place(name, game.ranges)


def _has_a_place(name: str, params: Mapping[str, Param]) -> bool:
    """In a game file that has these params, and no parts."""
    return name in params or (is_dotted(name) and not name.startswith("parts."))


def _has(board: Board, name: str) -> bool:
    if name.startswith("parts."):
        return any(part.name == name.partition(".")[2].rpartition(".")[0] for part in board.parts)
    return name in board.ranges


def _without_rules(given: Iterable[BoardLike]) -> list[Board]:
    boards = list(map(load_board, given))
    for board in boards:
        if board.has_rules:
            message = f"the [rules] of {board.name} are not used, as it was given as a board."
            warn(f"{message} To play by them, give it as `game=`.")
    return boards


def _check_rules(game: GameFile) -> None:
    try:
        game.played().check_rules(game.boards)
    except RuleError as error:
        raise BoardError(str(error), "rules", *filter(None, [error.rule])) from None
    except Exception as error:
        raise game.code.blamed(error) from None


def _check_goals(game: GameFile) -> None:
    """Only play shows what the user's rules record."""
    known = [*Goals.model_fields, *MEASURES]
    for key in () if game.code.is_own else game.goals.of_games():
        if key not in known and closest(key, known, cutoff=0.75):
            raise BoardError(f"there is no such key. {suggestion(key, known)}", "goals", key)
    for key in game.goals.of_a_tower():
        if game.is_played:
            raise BoardError(
                "it is measured by single throws. Give it to a board with no rules.", "goals", key
            )
        if key != "face_memory" and game.boards[0].is_all_prisms:
            raise BoardError("it is for a board with a mesh or a raised part. Remove it.", "goals", key)
    numbers = list(map(str, game.numbered_boards))
    zones = dict.fromkeys(part.zone for board in game.boards for part in board.parts if part.zone)
    for key, goal in game.goals.of_boards().items():
        names, what = (zones, "zone has that name") if key == "share" else (numbers, "board has that number")
        if isinstance(goal, dict):
            for name in (name for name in goal if name not in names):
                raise BoardError(f"no {what}. {suggestion(name, names)}", "goals", key, name)
        elif len(numbers) > 1 and key not in ("board_played", "rarest_zone"):
            fix = f"Give that board's number, as in {key}.{numbers[-1]} = [{goal[0]:g}, {goal[1]:g}]."
            raise BoardError(f"it is about a throw at one board. {fix}", "goals", key)
    try:
        if game.goals.players:
            game.check_seats(len(parse_seats(game.goals.players, player_kinds(game.code, game.boards))))
    except InputError as error:
        raise BoardError(str(error).replace("`players=`", "them"), "goals", "players") from None


def _faults(game: Document, boards: Sequence[Board]) -> Iterator[Fault]:
    """What can be played in a game that lists its boards, but is probably not what was meant."""
    if other := next((board for board in boards if board.dice != boards[0].dice), None):
        problem = f"the boards {boards[0].name} and {other.name} have different dice"
        fix = "Give them the same, or give the game a [die] with every key that differs."
        yield Fault("different dice", "", line_of(game.text, ("boards",)), problem, fix, fatal=False)
    words = {*words_in(game.tables), *words_in_file(game.text)}  # a setting may have replaced its only use
    users = [board for board in boards if board.ranges.keys() & game.header.params.keys()]
    unlike = [each for each in users if Document(each.source, "", {}).header.units != game.header.units]
    for name in game.header.params:
        if name not in words and not any(name in board.ranges for board in users):
            fix = "Use it in this file, or give it the name of a param of one of the boards."
            yield unused_param(game.text, name, fix)
        if other := next((board for board in unlike if name in board.ranges), None):
            line = line_of(game.text, ("params", name))
            problem = f"the param {quoted(name)} goes unconverted to {other.name}, which has other units"
            yield Fault("other units", "", line, problem, "Give the game that board's units.", fatal=False)
