"""The first menu, which Esc opens."""

from dicesim.playback.menu import Menu
from dicesim.viewer.menus.game_screen import GameScreen
from dicesim.viewer.menus.screen import Entry, button


class PauseScreen(GameScreen):
    def heading(self) -> Menu:
        return Menu("Paused", self.host.game.title if self.host.game else "")

    def entries(self) -> list[Entry]:
        host, game = self.host, self.host.game
        entries = [button("Continue", host.go_back)]
        if game and game.is_unfinished_replay:
            entries.append(button("Take up this game", lambda: host.start(game.taken_up())))
        return [*entries, *self.shared_entries()]
