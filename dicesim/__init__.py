"""A physics-based tabletop simulator for dice games.

The names in `__all__` are the public library, described in docs/library.md. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dicesim.core.errors import DicesimError, DicesimWarning, InputError
from dicesim.core.version import VERSION

if TYPE_CHECKING:
    from dicesim.board import Board, check_board, load_board
    from dicesim.fabrication.export import export_board
    from dicesim.fabrication.svg_import import import_board
    from dicesim.games.dice_attack.match import Match, match
    from dicesim.games.dice_attack.record import GameRecord
    from dicesim.games.dice_attack.setup import play
    from dicesim.games.diceland.match import DicelandMatch, match_diceland
    from dicesim.games.diceland.record import DicelandGame
    from dicesim.games.diceland.setup import play_diceland
    from dicesim.games.loading import load_game, load_match
    from dicesim.reports.board_plans import draw_board
    from dicesim.results.comparison import compare
    from dicesim.results.report import report
    from dicesim.runs.run import Run, load_run
    from dicesim.runs.throws import score, throw, throw_from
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
    "board": ("Board", "check_board", "load_board"),
    "fabrication.export": ("export_board",),
    "fabrication.svg_import": ("import_board",),
    "games.dice_attack.match": ("Match", "match"),
    "games.dice_attack.record": ("GameRecord",),
    "games.dice_attack.setup": ("play",),
    "games.diceland.match": ("DicelandMatch", "match_diceland"),
    "games.diceland.record": ("DicelandGame",),
    "games.diceland.setup": ("play_diceland",),
    "games.loading": ("load_game", "load_match"),
    "reports.board_plans": ("draw_board",),
    "results.comparison": ("compare",),
    "results.report": ("report",),
    "runs.run": ("Run", "load_run"),
    "runs.throws": ("score", "throw", "throw_from"),
    "tuning.sweeps": ("Sweep", "sweep"),
    "tuning.tuner": ("Tuning", "tune"),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"dicesim.{home}"), name)
    raise AttributeError(f"module 'dicesim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
