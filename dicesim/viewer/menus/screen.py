"""What all the menus' screens share: a list of entries, worked by the mouse or the keys."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from dicesim.playback.camera import ScreenPoint
from dicesim.playback.game_library import GameLibrary, ShownGame
from dicesim.playback.menu import Menu, MenuItem
from dicesim.viewer.person_input import ENTER_KEYS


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
