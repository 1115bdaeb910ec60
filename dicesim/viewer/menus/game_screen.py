"""What the screens of a paused game and of a finished one share."""

from dicesim.viewer.menus.new_game import NewGameScreen
from dicesim.viewer.menus.rules import RulesScreen
from dicesim.viewer.menus.saved_games import SavedGamesScreen
from dicesim.viewer.menus.screen import Entry, MenuHost, Screen, button


class GameScreen(Screen):
    def __init__(self, host: MenuHost) -> None:
        super().__init__(host)
        self._saved_as = ""

    def shared_entries(self) -> list[Entry]:
        host, game, entries = self.host, self.host.game, []
        if game and not game.has_people:
            entries.append(button("Play it yourself", lambda: host.start(game.with_a_person())))
        if game:
            entries.append(button("Rules", lambda: host.open_screen(RulesScreen(host, game.rules()))))
        if game and not game.is_replay:
            entries.append(button("Save", self._save, self._saved_as))
        return [
            *entries,
            button("New game", lambda: host.open_screen(NewGameScreen(host))),
            button("Saved games", lambda: host.open_screen(SavedGamesScreen(host))),
            button("Quit", host.quit),
        ]

    def _save(self) -> None:
        self._saved_as = f"Saved as {self.host.save().name}"
