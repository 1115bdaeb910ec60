"""The end of a game: the winner, the scores by round, and a rematch."""

import math

from dicesim.playback.clips import GameResult
from dicesim.playback.game_library import ShownGame
from dicesim.playback.menu import COLUMNS_ON_A_PAGE, Menu, ScoreTable
from dicesim.viewer.menus.game_screen import GameScreen
from dicesim.viewer.menus.screen import Entry, MenuHost, button


class GameOverScreen(GameScreen):
    def __init__(self, host: MenuHost, game: ShownGame, result: GameResult) -> None:
        super().__init__(host)
        self._game, self._result = game, result
        self._pages = math.ceil(len(result.scores.heading.rounds) / COLUMNS_ON_A_PAGE)
        self.selected = int(self._pages > 1)  # the rematch

    def heading(self) -> Menu:
        return Menu(self._result.winner, self._result.reason, table=self._table())

    def entries(self) -> list[Entry]:
        host, game, rounds = self.host, self._game, self._table().heading.rounds
        return [
            *self.page_turner(self._pages, "Rounds", " to ".join(dict.fromkeys(rounds[:1] + rounds[-1:]))),
            button("Rematch", lambda: host.start(game.rematch())),
            button("Look at the table", host.go_back),
            *self.shared_entries(),
        ]

    def _table(self) -> ScoreTable:
        start, (heading, rows) = self.page * COLUMNS_ON_A_PAGE, self._result.scores
        heading, *shown = (
            row._replace(rounds=row.rounds[start:][:COLUMNS_ON_A_PAGE]) for row in (heading, *rows)
        )
        return ScoreTable(heading, tuple(shown))
