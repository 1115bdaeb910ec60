"""The rules of the game that is on the table."""

import textwrap
from collections.abc import Sequence

from dicesim.playback.game_library import RuleSection
from dicesim.playback.menu import LETTERS_IN_A_LINE, LINES_ON_A_PAGE, Menu, TextLine
from dicesim.viewer.menus.screen import Entry, MenuHost, Screen, button


class RulesScreen(Screen):
    def __init__(self, host: MenuHost, sections: Sequence[RuleSection]) -> None:
        super().__init__(host)
        self._pages = pages_of(sections)

    def heading(self) -> Menu:
        return Menu("Rules", "", lines=self._pages[self.page])

    def entries(self) -> list[Entry]:
        return [*self.page_turner(len(self._pages)), button("Back", self.host.go_back)]


def pages_of(sections: Sequence[RuleSection]) -> list[tuple[TextLine, ...]]:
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
