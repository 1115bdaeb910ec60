"""The files that games are saved in, and finding them again."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from dicesim.core.errors import InputError
from dicesim.core.files import file_stamp, is_file, numbered_names, writing
from dicesim.host.old_files import OLD_GAME_KINDS
from dicesim.host.record import GameRecord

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

    def write(self, game: GameRecord) -> Path:
        """If its own file is taken or cannot be written, it goes to the folder of saved games."""
        if self._path:
            with suppress(InputError):
                return self._write(
                    game, self._path, bool(self._stamp) and file_stamp(self._path) == self._stamp
                )
        words = "-".join(re.findall(r"[^\W_]+", self._title.lower()))[:40]
        first = saves_folder() / f"{words or 'game'}-{time.strftime('%Y-%m-%d-%H%M')}.json"
        with writing(first):
            first.parent.mkdir(parents=True, exist_ok=True)
        return self._write(game, next(name for name in numbered_names(first) if not is_file(name)), False)

    def _write(self, game: GameRecord, path: Path, is_ours: bool) -> Path:
        game.save(path, overwrite=is_ours)
        self._path, self._stamp = path, file_stamp(path)
        return path


def saved_game_files() -> list[Path]:
    """In the folder of saved games and the current one, with the latest first."""
    changed: dict[Path, float] = {}
    for folder in (saves_folder(), Path()):
        with suppress(OSError):
            for path in folder.resolve().glob("*.json"):
                with suppress(OSError):
                    if path.is_file() and _kind_of(path) in (GameRecord.KIND, *OLD_GAME_KINDS):
                        changed[path] = path.stat().st_mtime
    return sorted(changed, key=lambda path: -changed[path])


def _kind_of(path: Path) -> str:
    with path.open("rb") as file:
        found = _KIND.match(file.read(_START))
    return found[1].decode(errors="replace") if found else ""
