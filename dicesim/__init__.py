"""A physics-based tabletop simulator for dice games.

The names in `__all__` are the public library, described in docs/library.md. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dicesim.core.errors import DicesimError, DicesimWarning, InputError
from dicesim.core.version import VERSION

if TYPE_CHECKING:
    from dicesim.attack.loop import play
    from dicesim.attack.record import GameRecord
    from dicesim.board import Board, check_board, load_board
    from dicesim.diceland.games import play_diceland
    from dicesim.diceland.record import DicelandGame
    from dicesim.exchange.exports import export_board
    from dicesim.exchange.svg_import import import_board
    from dicesim.reports.plans import draw_board
    from dicesim.reports.report import report
    from dicesim.studies.campaigns import DicelandMatch, match_diceland
    from dicesim.studies.comparison import compare
    from dicesim.studies.matches import Match, load_match, match
    from dicesim.studies.runs import Run, load_run
    from dicesim.studies.saved_games import load_game
    from dicesim.studies.throws import score, throw, throw_from
    from dicesim.tuning.sweeps import Sweep, sweep
    from dicesim.tuning.tuner import Tuning, tune

__version__ = VERSION
__all__ = [
    "Board",
    "DicelandGame",
    "DicelandMatch",
    "DicesimError",
    "DicesimWarning",
    "GameRecord",
    "InputError",
    "Match",
    "Run",
    "Sweep",
    "Tuning",
    "check_board",
    "compare",
    "draw_board",
    "export_board",
    "import_board",
    "load_board",
    "load_game",
    "load_match",
    "load_run",
    "match",
    "match_diceland",
    "play",
    "play_diceland",
    "report",
    "score",
    "sweep",
    "throw",
    "throw_from",
    "tune",
]

# Imported on first use, so that `dicesim --help` does not wait for numpy.
_HOMES = {
    "attack.loop": ("play",),
    "attack.record": ("GameRecord",),
    "diceland.games": ("play_diceland",),
    "diceland.record": ("DicelandGame",),
    "studies.campaigns": ("DicelandMatch", "match_diceland"),
    "studies.saved_games": ("load_game",),
    "board": ("Board", "check_board", "load_board"),
    "tuning.sweeps": ("Sweep", "sweep"),
    "tuning.tuner": ("Tuning", "tune"),
    "exchange.exports": ("export_board",),
    "exchange.svg_import": ("import_board",),
    "reports.plans": ("draw_board",),
    "reports.report": ("report",),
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
