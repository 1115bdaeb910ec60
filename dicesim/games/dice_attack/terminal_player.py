"""A person who plays by typing."""

import re
from dataclasses import replace

from dicesim.board import Board
from dicesim.board.parts import scoring_text
from dicesim.board.zones import zones_of
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM
from dicesim.games.dice_attack.players import Bot
from dicesim.games.dice_attack.turns import Choice, Turn
from dicesim.games.terminal import Terminal
from dicesim.throwing import Aim
from dicesim.throwing.hands import STYLES

_HELP = """\
  Type X,Y to aim at, in mm from the middle of the front edge, then the strength in m/s: 0,150 1.6
  A strength alone keeps the aim, and "roll" or "flick" changes the style.
  Enter takes the throw shown; q quits."""


class TerminalPlayer:
    """Offers each person their last throw, or at first the one that a bot would make."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal, self._adviser = terminal, Bot(terminal.progress)
        self._last: dict[tuple[str, Board], Aim] = {}

    def choose_throw(self, turn: Turn) -> Choice:
        key = turn.seat.name, turn.board
        if key not in self._last:
            if not any(board == turn.board for _, board in self._last):
                self._terminal.say(*_zones(turn.board), _HELP)
            self._last[key] = self._adviser.advice(turn)
        offered = self._last[key]
        shown = f"{offered.style} {offered.target[0] / MM:.0f},{offered.target[1] / MM:.0f} {offered.speed:g}"
        while True:
            answer = self._terminal.ask(
                f"{turn.seat.name}, die {turn.game.turn.die + 1}: aim and strength [{shown}]"
            )
            if answer in ("?", "h", "help"):
                self._terminal.say(*_zones(turn.board), _HELP)
                continue
            try:
                self._last[key] = parse_throw(answer, offered)
                return Choice(self._last[key])
            except InputError as error:
                self._terminal.say(f"  Not thrown: {error}")

    def takes_reroll(self, turn: Turn) -> bool:
        while True:
            answer = self._terminal.ask(f"{turn.seat.name}, throw it again? [Y/n]")
            if answer in ("", "y", "yes", "n", "no"):
                return not answer.startswith("n")
            self._terminal.say("  Answer y or n.")


def parse_throw(text: str, offered: Aim) -> Aim:
    """`offered`, changed by any of a style, X,Y and a strength."""
    aim, numbers = offered, []
    for word in re.findall(r"[^\s,]+", text):
        if word in STYLES:
            aim = aim if word == aim.style else replace(aim, style=STYLES[word], push=0.0, start=None)
            continue
        try:
            numbers.append(float(word))
        except ValueError:
            raise InputError(f"{quoted(word)} is not a number, flick or roll.") from None
    match numbers:
        case []:
            return aim
        case [speed]:
            return replace(aim, speed=speed)
        case [x, y, speed]:
            return replace(aim, target=(x * MM, y * MM), speed=speed)
    raise InputError("give X,Y and a strength, such as 0,150 1.6, or a strength alone.")


def _zones(board: Board) -> list[str]:
    lines = []
    for zone in zones_of(board):
        left, near, right, far = (round(length / MM) for length in zone.outline.bounds)
        scoring = scoring_text(zone.multiplier, zone.bonus)
        lines.append(f"    {zone.name} {scoring}: X {left} to {right}, Y {near} to {far}")
    return [f"  The zones of {board.name}:", *lines]
