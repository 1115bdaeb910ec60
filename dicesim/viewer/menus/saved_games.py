"""The saved games that can be taken up or replayed."""

import math
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from dicesim.core.errors import printable
from dicesim.playback.menu import Menu
from dicesim.viewer.menus.screen import Entry, MenuHost, Screen, button

_ON_A_PAGE = 9


class SavedGamesScreen(Screen):
    def __init__(self, host: MenuHost) -> None:
        super().__init__(host)
        self._games = [
            button(printable(path.stem), partial(self._open, path), _when_saved(path))
            for path in host.library.saved_games()
        ]

    def heading(self) -> Menu:
        some = "An unfinished game goes on. A finished one is replayed."
        return Menu("Saved games", some if self._games else "There are none yet.")

    def entries(self) -> list[Entry]:
        return [
            *self.page_turner(math.ceil(len(self._games) / _ON_A_PAGE)),
            *self._games[self.page * _ON_A_PAGE :][:_ON_A_PAGE],
            button("Back", self.host.go_back),
        ]

    def _open(self, path: Path) -> None:
        self.host.start(self.host.library.open_game(path))


def _when_saved(path: Path) -> str:
    with suppress(OSError, OverflowError):
        return time.strftime("%d %b %H:%M", time.localtime(path.stat().st_mtime))
    return ""
