"""The screens of the window's menus. `gl/cards.py` draws them."""

import math
import textwrap
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol

from dicesim.core.errors import printable
from dicesim.viewer.person_input import ENTER_KEYS
from dicesim.viewer.playback.camera import ScreenPoint
from dicesim.viewer.playback.clips import GameLibrary, GameOption, GameResult, RuleSection, ShownGame
from dicesim.viewer.playback.layout import (
    COLUMNS_ON_A_PAGE,
    LETTERS_IN_A_LINE,
    LINES_ON_A_PAGE,
    Menu,
    MenuItem,
    ScoreTable,
    TextLine,
)

_ON_A_PAGE = 9


class MenuHost(Protocol):
    """The application, as its menus see it."""

    library: GameLibrary
    chosen: dict[str, str]  # for a new game, kept from one visit to its screen to the next

    @property
    def game(self) -> ShownGame | None:
        """None while the window shows a run or a board."""

    def open_screen(self, screen: "Screen") -> None: ...

    def go_back(self) -> None: ...

    def start(self, game: ShownGame) -> None: ...

    def open_game(self, path: Path) -> None: ...

    def save(self) -> Path: ...

    def quit(self) -> None: ...


class Entry(NamedTuple):
    item: MenuItem
    act: Callable[[int], object]  # given which way to turn its value, if it has one


def button(text: str, act: Callable[[], object], note: str = "") -> Entry:
    return Entry(MenuItem(text, note=note), lambda _: act())


class Screen(ABC):
    def __init__(self, host: MenuHost) -> None:
        self.host = host
        self.selected = self.page = 0

    @abstractmethod
    def heading(self) -> Menu:
        """All but its entries."""

    @abstractmethod
    def entries(self) -> Sequence[Entry]: ...

    def menu(self) -> Menu:
        items = tuple(entry.item for entry in self.entries())
        self.selected = min(self.selected, len(items) - 1)
        return self.heading()._replace(items=items, selected=self.selected)

    def page_turner(self, pages: int, text: str = "Page", value: str = "") -> list[Entry]:
        """An entry that turns `page`, if there are several."""

        def turn(way: int) -> None:
            self.page = (self.page + way) % pages

        return [Entry(MenuItem(text, value or f"{self.page + 1} of {pages}"), turn)] * (pages > 1)

    def key_down(self, name: str, shift: bool) -> None:
        entries = self.entries()
        item, act = entries[min(self.selected, len(entries) - 1)]
        if name in ("UP", "DOWN", "TAB"):
            is_back = name == "UP" or (name == "TAB" and shift)
            self.selected = (self.selected + (-1 if is_back else 1)) % len(entries)
        elif name in ("LEFT", "RIGHT") and item.value is not None:
            act(-1 if name == "LEFT" else 1)
        elif name in (*ENTER_KEYS, "SPACE"):
            act(1)

    def hover(self, place: ScreenPoint, aspect: float) -> None:
        if found := self.menu().item_at(place, aspect):
            self.selected, _ = found

    def click(self, place: ScreenPoint, aspect: float) -> None:
        if found := self.menu().item_at(place, aspect):
            self.selected, way = found
            self.entries()[self.selected].act(way)


class _NewGameScreen(Screen):
    def __init__(self, host: MenuHost) -> None:
        super().__init__(host)
        self._chosen = host.chosen
        self._options = host.library.options(self._chosen)
        game = self._options[0]
        self._most_options = max(len(host.library.options({game.name: value})) for value in game.values)

    def heading(self) -> Menu:
        advice = "Click the arrows, or use the arrow keys."
        return Menu("New game", advice, least_items=self._most_options + 2)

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


class _RulesScreen(Screen):
    def __init__(self, host: MenuHost, sections: Sequence[RuleSection]) -> None:
        super().__init__(host)
        self._pages = _pages_of(sections)

    def heading(self) -> Menu:
        return Menu("Rules", "", lines=self._pages[self.page])

    def entries(self) -> list[Entry]:
        return [*self.page_turner(len(self._pages)), button("Back", self.host.go_back)]


def _pages_of(sections: Sequence[RuleSection]) -> list[tuple[TextLine, ...]]:
    """All of one length, so that the entries stay under the pointer. A section is kept whole if it fits."""
    pages: list[list[TextLine]] = [[]]
    for heading, text in sections:
        lines = [TextLine(heading, is_heading=True), *map(TextLine, textwrap.wrap(text, LETTERS_IN_A_LINE))]
        if pages[-1] and len(pages[-1]) + len(lines) < LINES_ON_A_PAGE:
            pages[-1].append(TextLine(""))
        elif pages[-1]:
            pages.append([])
        for line in lines:
            if len(pages[-1]) == LINES_ON_A_PAGE:
                pages.append([])
            pages[-1].append(line)
    longest = max(map(len, pages))
    return [(*page, *[TextLine("")] * (longest - len(page))) for page in pages]


class _SavedGamesScreen(Screen):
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


class _GameScreen(Screen):
    def __init__(self, host: MenuHost) -> None:
        super().__init__(host)
        self._saved_as = ""

    def shared_entries(self) -> list[Entry]:
        host, game, entries = self.host, self.host.game, []
        if game and not game.has_people:
            entries.append(button("Play it yourself", lambda: host.start(game.with_a_person())))
        if game:
            entries.append(button("Rules", lambda: host.open_screen(_RulesScreen(host, game.rules()))))
        if game and not game.is_replay:
            entries.append(button("Save", self._save, self._saved_as))
        return [
            *entries,
            button("New game", lambda: host.open_screen(_NewGameScreen(host))),
            button("Saved games", lambda: host.open_screen(_SavedGamesScreen(host))),
            button("Quit", host.quit),
        ]

    def _save(self) -> None:
        self._saved_as = f"Saved as {self.host.save().name}"


class PauseScreen(_GameScreen):
    def heading(self) -> Menu:
        return Menu("Paused", self.host.game.title if self.host.game else "")

    def entries(self) -> list[Entry]:
        host, game = self.host, self.host.game
        entries = [button("Continue", host.go_back)]
        if game and game.is_unfinished_replay:
            entries.append(button("Take up this game", lambda: host.start(game.taken_up())))
        return [*entries, *self.shared_entries()]


class GameOverScreen(_GameScreen):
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
        shown = [row._replace(rounds=row.rounds[start:][:COLUMNS_ON_A_PAGE]) for row in (heading, *rows)]
        return ScoreTable(shown[0], tuple(shown[1:]))
