"""Games as the window's menus handle them: starting, saving, taking up and playing again."""

import re
import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dicesim.core.errors import DicesimError, InputError, RulesError, folded_key, printable
from dicesim.core.files import parse_toml, read_text
from dicesim.core.progress import notify
from dicesim.host.code import USUAL_GAME, USUAL_RULES, Code
from dicesim.host.game_file import GameFile, load_game_file, player_kinds
from dicesim.host.saved_games import GameRecord, SaveFile, load_game, saved_game_files, view_of
from dicesim.host.seats import PERSON
from dicesim.host.setup import Setup
from dicesim.host.showing.views import Flags, LiveClips, SavedClips, view_for
from dicesim.model.board_file.reading import shipped_games
from dicesim.model.palette import PLAYER_COLORS
from dicesim.viewer.playback.captions import listed
from dicesim.viewer.playback.clips import GameOption, RuleSection

_GAME, _NOBODY = "Game", "nobody"
_LARGEST_FILE, _MOST_FILES = 1_000_000, 50
_FIRST_BOTS = ("steady", "expert", "steady+tactics", "expert+tactics", "novice")


class LiveGame:
    """`path` is the file that the user has named for it, which with `replaces` may exist.

    The `command` and its `flags` set it up, unless it comes from a saved game.
    """

    is_replay = is_unfinished_replay = False

    def __init__(
        self,
        setup: Setup,
        path: Path | None = None,
        replaces: bool = False,
        command: Sequence[str] = (),
        flags: Flags | None = None,
    ) -> None:
        self._setup, self._command, self._flags = setup, command, flags
        self._file, self._record = SaveFile(setup.name, path, replaces), setup.saved_game()
        self.source, self.camera = LiveClips(setup), view_of(self._record.scene).CAMERA
        self.title = f"{setup.name}  ·  {setup.seed_text}"
        self.has_people, self.is_always_saved = setup.has_people, path is not None
        self.chosen = {_GAME: setup.name}

    def rules(self) -> list[RuleSection]:
        return _rules_of(self._record)

    def rematch(self) -> "LiveGame":
        return self._another(self._setup.for_game(1))

    def with_a_person(self) -> "LiveGame":
        first, *others = self._setup.seats
        seats = (first.model_copy(update={"kind": PERSON}), *others)
        return self._another(replace(self._setup.for_game(0), seats=seats))

    def taken_up(self) -> "LiveGame":
        return self

    def save(self, events: Sequence[Any]) -> Path:
        return self._file.write(self._setup.saved_game(events))

    def announced(self) -> "LiveGame":
        """Print the command that repeats it, as no command line began it."""
        if self._flags is not None:
            words = ["dicesim", *self._command]
            flags = {**self._flags, "seed": self._setup.seed, "engine": self._setup.engine}
            for name, value in flags.items():
                for each in value if isinstance(value, list) else [value]:
                    if each is not None and each is not False:
                        words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
            notify(f"To repeat this game: {shlex.join(words)}")
        return self

    def _another(self, setup: Setup) -> "LiveGame":
        """Its players may have changed seats, and a person may have replaced one."""
        if self._flags is None:
            return LiveGame(setup)
        seats = self._setup.seats
        given = self._flags.get("players") or ",".join(seat.kind for seat in seats)
        typed = dict(zip(seats, given.split(","), strict=True))
        players = ",".join(typed.get(seat, PERSON) for seat in setup.seats)
        return LiveGame(setup, command=self._command, flags={**self._flags, "players": players}).announced()


class Replay:
    """Of the game in `path`, unless the `record` is given. Only to play on from it takes its `rules`."""

    is_replay, has_people, is_always_saved = True, False, False

    def __init__(self, path: Path, rules: Code | None = None, record: GameRecord | None = None) -> None:
        self._path, self._code, self._saved = path, rules, record or load_game(path)
        self._file = record and SaveFile(record.game)
        self.source, self.camera = SavedClips(self._saved), view_of(self._saved.scene).CAMERA
        self.title = f"A replay of {path.name}"
        self.is_unfinished_replay = not (record or self._saved.is_finished)
        self.chosen: dict[str, str] = {}

    def rules(self) -> list[RuleSection]:
        """An old file has none of its own."""
        has_its_own = self._saved.rulebook or self._saved.code.is_own
        return _rules_of(self._saved) if has_its_own else self.taken_up().rules()

    def rematch(self) -> LiveGame:
        return self.taken_up().rematch()

    def with_a_person(self) -> LiveGame:
        return self.taken_up().with_a_person()

    def taken_up(self, path: Path | None = None, replaces: bool = False) -> LiveGame:
        """It is saved in its own file again, unless another `path` is given."""
        setup = setup_after(self._saved, self._code, self._path)
        return LiveGame(setup, path or self._path, replaces or not path)

    def save(self, events: Sequence[object]) -> Path:
        return self._file.write(self._saved) if self._file else self._path


def setup_after(saved: Any, rules: Code | None, path: Path) -> Setup:
    try:
        return Setup.after(saved, rules)
    except RulesError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _rules_of(record: GameRecord) -> list[RuleSection]:
    return [RuleSection(*each) for each in (*record.rulebook, *view_for(record).more_rules())]


@dataclass(frozen=True)
class Games:
    """All that the menus can start or open. They run no Python but the `code` that the user has named.

    `named` has the flags of the game that the user has named, if any. New games use `engine`, if it is given.
    """

    engine: str | None = None
    code: Code | None = None
    named: Flags = field(default_factory=dict)
    _places_by_view: dict[Any, dict[str, Flags]] = field(default_factory=dict, init=False)

    def options(self, chosen: Mapping[str, str]) -> list[GameOption]:
        def option(name: str, values: Sequence[str], color: str = "") -> GameOption:
            value = chosen.get(name, "")
            return GameOption(name, tuple(values), value if value in values else values[0], color)

        title = option(_GAME, list(self._games))
        game = self._games[title.value][1]
        view, seats, kinds = _view_of(game), game.code.seats, player_kinds(game.code, game.boards).values()
        own = (kind for kind in kinds if kind.startswith("steady+") and kind != "steady+blind")
        bots = [kind for kind in dict.fromkeys([*_FIRST_BOTS, *own]) if kind in kinds] or list(kinds)
        # Dice Attack! can be played on any board. Other rules are written for the one in their own file.
        is_tied = game.is_board and game.code.name != USUAL_RULES
        options = [title, option(view.PLACE, list(self._places(view))[: 1 if is_tied else None])]
        for seat, (color, code) in zip(range(seats[-1]), PLAYER_COLORS.items(), strict=False):
            values = [*bots, PERSON] if seat else [PERSON, *bots]
            if seat >= seats[0]:
                values.insert(len(values) if seat == 1 else 0, _NOBODY)
            options.append(option(color.capitalize(), values, code))
        return options

    def new_game(self, chosen: Mapping[str, str]) -> LiveGame:
        title, place, *seats = self.options(chosen)
        flags, game = self._games[title.value]
        view = _view_of(game)
        players = ",".join(f"{seat.value}::{seat.color}" for seat in seats if seat.value != _NOBODY)
        flags = {"players": players, **(flags if game.boards else {}), **self._places(view)[place.value]}
        game = view.game_for(flags | ({"rules": self.code} if flags.get("rules") else {}))
        setup = Setup.of(game, players, engine=self.engine)
        setup = setup if self.engine else setup.for_watching()
        return LiveGame(setup, command=view.COMMAND, flags=flags).announced()

    def saved_games(self) -> list[Path]:
        return saved_game_files()

    def describe(self, path: Path) -> str:
        try:
            saved = load_game(path)
        except DicesimError:
            return "This file cannot be read."
        names = listed([seat.name for seat in saved.seats])
        return f"{'A finished' if saved.is_finished else 'An unfinished'} game between {names}."

    def open_game(self, path: Path) -> LiveGame | Replay:
        """One whose rules were not named is replayed."""
        replay = Replay(path, self.code)
        with suppress(InputError):
            return replay.taken_up() if replay.is_unfinished_replay else replay
        return replay

    @cached_property
    def _games(self) -> dict[str, tuple[Flags, GameFile]]:
        """By their titles. A file of the user's is read only when it is started, which shows any error."""
        games: dict[str, tuple[Flags, GameFile]] = {}
        paths = shipped_games()
        ours = {key: load_game_file(paths[key]) for key in dict.fromkeys([USUAL_GAME, *paths])}
        for key, game in sorted(ours.items(), key=lambda each: not each[1].boards):
            games[game.name] = {} if key == USUAL_GAME else {"game": key}, game
        for name, path, keys in self._files:
            if keys & {"rules", "boards"}:
                games[name] = {"game": str(path)}, ours[USUAL_GAME]
                # It gets the Python that the user has named, if that is what it lacks.
                if (own := self._with_code(path)) and "rules.name" not in own.params:
                    games[name] = {"game": str(path), "rules": own.code.file}, own
        if own := self._with_code(self.named.get("game")):
            games[own.name] = {**self.named, "rules": own.code.file}, own
        return games

    def _with_code(self, file: Path | None) -> GameFile | None:
        if self.code and self.code.file:
            with suppress(InputError), warnings.catch_warnings(action="ignore"):
                game = load_game_file(file, rules=self.code)
                is_named = file is None or str(file) == self.named.get("game")
                return game if game.boards and (game.code.is_own or is_named) else None
        return None

    def _places(self, view: Any) -> dict[str, Flags]:
        if view not in self._places_by_view:
            self._places_by_view[view] = view.places(self._files)
        return self._places_by_view[view]

    @cached_property
    def _files(self) -> list[tuple[str, Path, set[str]]]:
        return toml_files_here()


def toml_files_here() -> list[tuple[str, Path, set[str]]]:
    """Those in the current folder, each with its name for a menu and its top keys."""
    found = []
    for path in sorted(Path().glob("*.toml"))[:_MOST_FILES]:
        with suppress(InputError):
            if path.is_file():
                found.append((printable(path.name), path, set(map(folded_key, _top_keys(path)))))
    return found


def _view_of(game: GameFile) -> Any:
    return view_of("" if game.boards else getattr(game.code.rules, "scene", ""))


def _top_keys(path: Path) -> Iterable[str]:
    """If it is not valid TOML they are guessed, so that it is offered, and starting it shows its error."""
    text = read_text(path, _LARGEST_FILE)
    try:
        return parse_toml(text, str(path))
    except InputError:
        return re.findall(r"(?m)^[ \t\[]*(\w+)", text)
