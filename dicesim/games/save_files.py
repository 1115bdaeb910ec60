"""The files that the window saves games in, and finding them again."""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import platformdirs

from dicesim.core.errors import InputError
from dicesim.core.files import file_stamp
from dicesim.core.output_files import NameTakenError, numbered_names, writing
from dicesim.games.saved_game import SavedGame

# Our files begin with their kind, so there is no need to read megabytes of each.
_KIND, _START = re.compile(rb'\s*\{\s*"kind"\s*:\s*"([^"]*)"'), 200


def saves_folder() -> Path:
    return Path(os.environ.get("DICESIM_SAVES") or platformdirs.user_data_path("dicesim") / "games")


class SaveFile:
    """Where one game is saved, again and again. It replaces no file that anything else has written since.

    With `replaces`, the file at `path` as it is now may be replaced. With no `path`, the game goes to the
    folder of saved games, under `title` and the time.
    """

    def __init__(self, title: str, path: Path | None = None, replaces: bool = False) -> None:
        self._title, self._path = title, path
        self._stamp = file_stamp(path) if path and replaces else ()

    def write(self, game: SavedGame) -> Path:
        """If its own file cannot be written, it goes to the folder of saved games or the current one."""
        words = "-".join(re.findall(r"[^\W_]+", self._title.lower()))[:40]
        name = f"{words or 'game'}-{time.strftime('%Y-%m-%d-%H%M')}.json"
        faults = []
        for path in filter(None, (self._path, saves_folder() / name, Path(name))):
            try:
                self._path = self._write(game, path)
            except InputError as fault:
                faults.append(fault)
            else:
                self._stamp = file_stamp(self._path)
                return self._path
        raise faults[0]

    def _write(self, game: SavedGame, path: Path) -> Path:
        is_ours = path == self._path and bool(self._stamp) and file_stamp(path) == self._stamp
        with writing(path):
            if path.parent == saves_folder():
                path.parent.mkdir(parents=True, exist_ok=True)
            if not is_ours:
                path = next(name for name in numbered_names(path) if not os.path.lexists(name))
        try:
            game.write(path, overwrite=is_ours)
        except NameTakenError as taken:
            return taken.instead
        return path


def saved_game_files(kinds: Collection[str]) -> list[Path]:
    """In the folder of saved games and the current one, with the latest first."""
    changed: dict[Path, float] = {}
    for folder in (saves_folder(), Path()):
        with suppress(OSError):
            for path in folder.resolve().glob("*.json"):
                with suppress(OSError):
                    if path.is_file() and _kind_of(path) in kinds:
                        changed[path] = path.stat().st_mtime
    return sorted(changed, key=lambda path: -changed[path])


def _kind_of(path: Path) -> str:
    with path.open("rb") as file:
        found = _KIND.match(file.read(_START))
    return found[1].decode(errors="replace") if found else ""
