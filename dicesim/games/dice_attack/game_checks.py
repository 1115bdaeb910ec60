"""What can be played in a game that lists its boards, but is probably not what was meant."""

from collections.abc import Iterator, Sequence

from dicesim.board import Board
from dicesim.board.checks import Fault, unused_param
from dicesim.board.toml.document import Document
from dicesim.board.toml.line_numbers import line_of
from dicesim.board.toml.param_uses import words_in
from dicesim.core.errors import quoted


def game_faults(game: Document, boards: Sequence[Board]) -> tuple[Fault, ...]:
    """None is fatal."""
    return (*_different_dice(game, boards), *_doubtful_params(game, boards))


def _different_dice(game: Document, boards: Sequence[Board]) -> Iterator[Fault]:
    if other := next((board for board in boards if board.die != boards[0].die), None):
        problem = f"the boards {boards[0].name} and {other.name} have different dice"
        fix = "Give them the same, or give the game a [die] with every key that differs."
        yield Fault("different dice", "", line_of(game.text, ("boards",)), problem, fix, fatal=False)


def _doubtful_params(game: Document, boards: Sequence[Board]) -> Iterator[Fault]:
    words = set(words_in(game.tables))
    users = [board for board in boards if board.ranges.keys() & game.header.params.keys()]
    in_other_units = [board for board in users if _units(board) != game.header.units]
    for name in game.header.params:
        if name not in words and not any(name in board.ranges for board in users):
            fix = "Use it in this file, or give it the name of a param of one of the boards."
            yield unused_param(game.text, name, fix)
        if other := next((board for board in in_other_units if name in board.ranges), None):
            line = line_of(game.text, ("params", name))
            problem = f"the param {quoted(name)} goes unconverted to {other.name}, which has other units"
            yield Fault("other units", "", line, problem, "Give the game that board's units.", fatal=False)


def _units(board: Board) -> float:
    return Document(board.source, board.name, {}).header.units
