"""The saved games that can be taken up or replayed."""

import math
import time
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from dicesim.core.errors import printable
from dicesim.playback.menu import Menu
from dicesim.viewer.menus.screen import Entry, MenuHost, Screen, button

_ON_A_PAGE = 9


class SavedGamesScreen(Screen):
    def __init__(self, host: MenuHost) -> None:
        super().__init__(host)
        self._paths, self._describe = host.library.saved_games(), cache(host.library.describe)
        self._games = [
            button(printable(path.stem), partial(host.open_game, path), _when_saved(path))
            for path in self._paths
        ]
        self._pages = math.ceil(len(self._paths) / _ON_A_PAGE)

    def heading(self) -> Menu:
        return Menu("Saved games", self._subtitle(), least_items=(_ON_A_PAGE + 2) * (self._pages > 1))

    def entries(self) -> list[Entry]:
        return [
            *self.page_turner(self._pages),
            *self._games[self.page * _ON_A_PAGE :][:_ON_A_PAGE],
            button("Back", self.host.go_back),
        ]

    def _subtitle(self) -> str:
        """Only the selected file is read, as reading them all would take seconds."""
        paths, row = self._paths[self.page * _ON_A_PAGE :][:_ON_A_PAGE], self.selected - (self._pages > 1)
        if 0 <= row < len(paths):
            return self._describe(paths[row])
        return "An unfinished game goes on. A finished one is replayed." if paths else "There are none yet."


def _when_saved(path: Path) -> str:
    with suppress(OSError, OverflowError):
        return time.strftime("%d %b %H:%M", time.localtime(path.stat().st_mtime))
    return ""
