"""Showing a game in the terminal, and asking a person what to do."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TextIO

from dicesim.board import Board
from dicesim.board.parts import STYLES, scoring_text
from dicesim.board.zones import zones_of
from dicesim.core.errors import DicesimError, InputError, quoted
from dicesim.core.progress import Progress
from dicesim.core.units import MM
from dicesim.throwing import Aim
from dicesim.throwing.hands import USUAL_SPEED


class Terminal(NamedTuple):
    screen: TextIO
    progress: Progress

    def say(self, *lines: str) -> None:
        for line in lines:
            print(line, file=self.screen)

    def ask(self, question: str, options: Sequence[str] = ()) -> str:
        """The answer, in lower case. Quitting, or the end of the input, ends the game."""
        print(f"  {question}: ", end="", file=self.screen, flush=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):  # nothing has echoed the end of the line
            self.say("")
        answer = line.strip().lower()
        if not line:
            raise DicesimError("the input ended before the game did.")
        if answer in ("q", "quit") and answer not in options:
            raise DicesimError("the game was left unfinished.")
        return answer

    def ask_aim(self, question: str, board: Board, offered: Aim, check: Callable[[Aim], None]) -> Aim:
        shown = f"{offered.style} {offered.target[0] / MM:z.0f},{offered.target[1] / MM:z.0f}"
        shown += f" {offered.speed:.3g}" * (offered.style != "drop")
        wanted = "aim" if offered.style == "drop" else "aim and strength"
        while True:
            if (answer := self.ask(f"{question}: {wanted} [{shown}]")) in ("?", "h", "help"):
                self.explain(board)
                continue
            try:
                check(aim := parse_throw(answer, offered))
                return aim
            except InputError as error:
                self.say(f"  Not thrown: {error}")

    def explain(self, board: Board) -> None:
        self.say(f"  The zones of {board.name}:")
        for zone in zones_of(board):
            left, near, right, far = (round(length / MM) for length in zone.outline.bounds)
            scoring = scoring_text(zone.multiplier, zone.bonus)
            self.say(f"    {zone.name} {scoring}: X {left} to {right}, Y {near} to {far}")
        for part in board.launch_zones if board.other_launch_zones or board.launch_zone.angle else ():
            x, y = (round(length / MM) for length in part.outline.centroid.coords[0])
            self.say(f"    The launch zone {quoted(part.name)} is at {x},{y}")
        self.say("  Type X,Y to aim at, in the board's mm, then the strength in m/s: 0,150 1.6")
        styles = [quoted(style) for style in board.launch_zone.styles]
        self.say(
            "  A strength alone keeps the aim"
            + f", and {' or '.join(styles)} changes the style" * bool(styles[1:])
            + "."
        )
        self.say(*["  A drop has no strength."] * ("drop" in board.launch_zone.styles))
        self.say("  Enter takes the throw shown; q quits.")

    def ask_option(self, question: str, texts: Sequence[str]) -> int:
        """It is typed whole, by its first letters or by its key. Enter takes the first."""
        words = [text.lower() for text in texts]
        # Numbers as keys would be confused with options that are numbers.
        has_numbers = any(word[:1].isdigit() for word in words)
        is_brief = len(set(words)) == len(words) and len("".join(words)) < 40
        keys = [] if is_brief else [f"{'#' * has_numbers}{number}" for number in range(1, len(texts) + 1)]
        offered = f"{keys[0]} to {keys[-1]}" if keys else "/".join(texts)
        self.say(*(f"    {key:>3}. {text}" for key, text in zip(keys, texts, strict=False)))
        while True:
            answer = self.ask(f"{question} [{offered}]", words)
            begun = [index for index, word in enumerate(words) if word.startswith(answer)]
            if answer in keys or answer in words:
                return (keys if answer in keys else words).index(answer)
            if not answer or (len(begun) == 1 and not answer[0].isdigit()):
                return begun[0]
            self.say("  Type one of those. Enter takes the first, and q quits.")


def parse_throw(text: str, offered: Aim) -> Aim:
    """`offered`, changed by any of a style, X,Y and a strength."""
    aim, numbers = offered, []
    for word in re.findall(r"[^\s,]+", text):
        if word in STYLES:
            aim = aim if word == aim.style else Aim(STYLES[word], aim.target, aim.speed or USUAL_SPEED)
            continue
        try:
            numbers.append(float(word))
        except ValueError:
            raise InputError(f"{quoted(word)} is not a number, or a style such as {offered.style}.") from None
    match numbers:
        case []:
            return aim
        case [x, y] if aim.style == "drop":
            return replace(aim, target=(x * MM, y * MM))
        case _ if aim.style == "drop":
            raise InputError("a drop has no strength. Give only X,Y, such as 0,150.")
        case [speed]:
            return replace(aim, speed=speed)
        case [x, y, speed]:
            return replace(aim, target=(x * MM, y * MM), speed=speed)
    raise InputError("give X,Y and a strength, such as 0,150 1.6, or a strength alone.")
