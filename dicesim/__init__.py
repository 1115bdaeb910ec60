"""A physics-based tabletop simulator for dice games.

The names in `__all__` are the public library, described in docs/library.md. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dicesim.core.errors import DicesimError, DicesimWarning, InputError
from dicesim.core.version import VERSION

if TYPE_CHECKING:
    from dicesim.attack.loop import play
    from dicesim.attack.record import GameRecord, load_game
    from dicesim.board import Board, load_board
    from dicesim.reports.studies import report
    from dicesim.studies.comparison import compare
    from dicesim.studies.matches import Match, load_match, match
    from dicesim.studies.runs import Run, load_run
    from dicesim.studies.throws import score, throw, throw_from

__version__ = VERSION
__all__ = [
    "Board",
    "DicesimError",
    "DicesimWarning",
    "GameRecord",
    "InputError",
    "Match",
    "Run",
    "compare",
    "load_board",
    "load_game",
    "load_match",
    "load_run",
    "match",
    "play",
    "report",
    "score",
    "throw",
    "throw_from",
]

# Imported on first use, so that `dicesim --help` does not wait for numpy.
_HOMES = {
    "attack.loop": ("play",),
    "attack.record": ("GameRecord", "load_game"),
    "board": ("Board", "load_board"),
    "reports.studies": ("report",),
    "studies.comparison": ("compare",),
    "studies.matches": ("Match", "load_match", "match"),
    "studies.throws": ("score", "throw", "throw_from"),
    "studies.runs": ("Run", "load_run"),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"dicesim.{home}"), name)
    raise AttributeError(f"module 'dicesim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
