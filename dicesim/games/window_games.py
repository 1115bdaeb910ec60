"""Games as the window's menus handle them: starting, saving, taking up and playing again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dicesim.board.palette import PLAYER_COLORS
from dicesim.core.errors import DicesimError
from dicesim.core.notices import notify
from dicesim.games.interface import Game
from dicesim.games.loading import load_game
from dicesim.games.menu_choices import Flags, MenuChoices
from dicesim.games.registry import GAME_FOLDERS, command_line, default_flags, folder_of, game_in
from dicesim.games.save_files import SaveFile, saved_game_files
from dicesim.games.seats import PERSON
from dicesim.games.setup import GameSetup
from dicesim.playback.captions import listed
from dicesim.playback.game_library import GameOption, RuleSection

_GAME, _NOBODY = "Game", "nobody"


class LiveGame:
    """`path` is the file that the user has named for it, which with `replaces` may exist.

    `flags` are those of `watch` that set it up, unless it comes from a saved game.
    """

    is_replay = is_unfinished_replay = False

    def __init__(
        self,
        game: Game,
        setup: GameSetup,
        path: Path | None = None,
        replaces: bool = False,
        flags: Flags | None = None,
    ) -> None:
        self._game, self._setup, self._flags = game, setup, flags
        self._file = SaveFile(setup.game_name(), path, replaces)
        self.source, self.camera = game.live_clips(setup), game.camera
        self.title = f"{setup.game_name()}  ·  {setup.seed_text}"
        self.has_people, self.is_always_saved = setup.has_people, path is not None
        self.chosen = {_GAME: setup.game_name()}

    def rules(self) -> list[RuleSection]:
        return self._game.rules_of(self._setup)

    def rematch(self) -> "LiveGame":
        return self._another(self._setup.for_game(1))

    def with_a_person(self) -> "LiveGame":
        first, *others = self._setup.seats
        seats = (first.model_copy(update={"kind": PERSON}), *others)
        return self._another(replace(self._setup.for_game(0), seats=seats))

    def taken_up(self) -> "LiveGame":
        return self

    def save(self, events: Sequence[object]) -> Path:
        return self._file.write(self._setup.saved_game([*self._setup.earlier, *events]))

    def announced(self) -> "LiveGame":
        """Print the command that repeats it, as no command line began it."""
        if self._flags:
            flags = {**self._flags, "seed": self._setup.seed, "engine": self._setup.engine}
            command = command_line(folder_of(self._game.saved_game.KIND), "watch", flags)
            notify(f"To repeat this game: {command}")
        return self

    def _another(self, setup: GameSetup) -> "LiveGame":
        """Its players may have changed seats, and a person may have replaced one."""
        if not self._flags:
            return LiveGame(self._game, setup)
        typed = dict(zip(self._setup.seats, self._flags["players"].split(","), strict=True))
        players = ",".join(typed.get(seat, PERSON) for seat in setup.seats)
        return LiveGame(self._game, setup, flags={**self._flags, "players": players}).announced()


class Replay:
    is_replay, has_people, is_always_saved = True, False, False

    def __init__(self, path: Path) -> None:
        self._path, self._saved = path, load_game(path)
        self._game = game_in(folder_of(self._saved.KIND))
        self.source, self.camera = self._game.saved_clips(self._saved), self._game.camera
        self.title, self.is_unfinished_replay = f"A replay of {path.name}", not self._saved.is_finished
        self.chosen: dict[str, str] = {}

    def rules(self) -> list[RuleSection]:
        return self.taken_up().rules()

    def rematch(self) -> LiveGame:
        return self.taken_up().rematch()

    def with_a_person(self) -> LiveGame:
        return self.taken_up().with_a_person()

    def taken_up(self, path: Path | None = None, replaces: bool = False) -> LiveGame:
        """It is saved in its own file again, unless another `path` is given."""
        setup = self._game.setup_after(self._saved)
        return LiveGame(self._game, setup, path or self._path, replaces or not path)

    def save(self, events: Sequence[object]) -> Path:
        return self._path


@dataclass(frozen=True)
class Games:
    """All that the menus can start or open. New games use `engine`, if the user has named one."""

    engine: str | None = None

    def options(self, chosen: Mapping[str, str]) -> list[GameOption]:
        def option(name: str, values: Sequence[str], color: str = "") -> GameOption:
            value = chosen.get(name, "")
            return GameOption(name, tuple(values), value if value in values else values[0], color)

        game = option(_GAME, list(self._folders))
        menu = self._menus[self._folders[game.value]]
        options = [game, option(menu.place_name, list(menu.places))]
        kinds = [
            (PERSON, *menu.bots),
            (*menu.bots, PERSON),
            *[(_NOBODY, *menu.bots, PERSON)] * menu.most_players,
        ]
        for (color, code), values in zip(PLAYER_COLORS.items(), kinds[: menu.most_players], strict=False):
            options.append(option(color.capitalize(), values, code))
        return options

    def new_game(self, chosen: Mapping[str, str]) -> LiveGame:
        title, place, *seats = self.options(chosen)
        folder = self._folders[title.value]
        game, menu = game_in(folder), self._menus[folder]
        players = ",".join(f"{seat.value}::{seat.color}" for seat in seats if seat.value != _NOBODY)
        flags = {**default_flags(folder, "watch"), **menu.games[title.value], **menu.places[place.value]}
        flags["players"] = players
        return LiveGame(game, game.setup_to_watch(None, self.engine, **flags), flags=flags).announced()

    def saved_games(self) -> list[Path]:
        return saved_game_files([game_in(folder).saved_game.KIND for folder in GAME_FOLDERS])

    def describe(self, path: Path) -> str:
        try:
            saved = load_game(path)
        except DicesimError:
            return "This file cannot be read."
        names = listed([player["name"] for player in saved.json_summary()["players"]])
        return f"{'A finished' if saved.is_finished else 'An unfinished'} game between {names}."

    def open_game(self, path: Path) -> LiveGame | Replay:
        replay = Replay(path)
        return replay.taken_up() if replay.is_unfinished_replay else replay

    @cached_property
    def _menus(self) -> dict[str, MenuChoices]:
        return {folder: game_in(folder).menu_choices() for folder in GAME_FOLDERS}

    @cached_property
    def _folders(self) -> dict[str, str]:
        """By each game's title."""
        return {title: folder for folder, menu in self._menus.items() for title in menu.games}
