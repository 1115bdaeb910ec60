"""Choosing the game, its boards or map, and its players."""

from functools import partial

from dicesim.playback.game_library import GameOption
from dicesim.playback.menu import Menu, MenuItem
from dicesim.viewer.menus.screen import Entry, MenuHost, Screen, button


class NewGameScreen(Screen):
    def __init__(self, host: MenuHost) -> None:
        super().__init__(host)
        self._chosen = host.chosen
        self._options = host.library.options(self._chosen)
        game = self._options[0]
        self._most_options = max(len(host.library.options({game.name: value})) for value in game.values)

    def heading(self) -> Menu:
        return Menu(
            "New game", "Click the arrows, or use the arrow keys.", least_items=self._most_options + 2
        )

    def entries(self) -> list[Entry]:
        host = self.host
        return [
            *(Entry(MenuItem(o.name, o.value, o.color), partial(self._turn, o)) for o in self._options),
            button("Start", lambda: host.start(host.library.new_game(self._chosen))),
            button("Back", host.go_back),
        ]

    def _turn(self, option: GameOption, way: int) -> None:
        index = (option.values.index(option.value) + way) % len(option.values)
        self._chosen[option.name] = option.values[index]
        self._options = self.host.library.options(self._chosen)
