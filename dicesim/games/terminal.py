"""Showing a game in the terminal, and asking a person what to do."""

import sys
from typing import NamedTuple, TextIO

from dicesim.core.errors import DicesimError
from dicesim.core.progress import Progress


class Terminal(NamedTuple):
    screen: TextIO
    progress: Progress

    def say(self, *lines: str) -> None:
        for line in lines:
            print(line, file=self.screen)

    def ask(self, question: str) -> str:
        """The answer, in lower case. Quitting, or the end of the input, ends the game."""
        print(f"  {question}: ", end="", file=self.screen, flush=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):  # nothing has echoed the end of the line
            self.say("")
        answer = line.strip().lower()
        if not line:
            raise DicesimError("the input ended before the game did.")
        if answer in ("q", "quit"):
            raise DicesimError("the game was left unfinished.")
        return answer
