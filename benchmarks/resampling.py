"""Large batches that stand for the truth, and small ones drawn from their throws or games."""

from functools import cache

import numpy as np

import dicesim
from dicesim import Board, DicelandMatch, Match, Run
from dicesim.batch.result import BatchResult
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table
from dicesim.model import read_board
from dicesim.model.board_file.reading import EmbeddedBoard
from tests.scenes import part

THROWS, GAMES = 40_000, 1000  # in a batch that stands for the truth
NUMBA = {"engine": "numba", "seed": 1}
FIXED = {"aim": (0, 0.15), "speed": 1.55}

Random = np.random.Generator


@cache
def whole_run(board: int, hand: str = "steady") -> Run:
    return dicesim.throw(board, THROWS, hand=hand, **NUMBA)


@cache
def whole_match(players: str, boards: tuple[int | Board, ...]) -> Match:
    blind = [f"{hand}+blind" for hand in players.split(",")]
    return dicesim.match(GAMES, blind, boards, **NUMBA)


@cache
def whole_diceland(players: str) -> DicelandMatch:
    return dicesim.match_diceland(GAMES, players, seed=1)


def spot_board(multiplier: int, radius: float, more: str = "") -> Board:
    """A printed field, with a printed spot whose radius is a param."""
    return read_board(
        'format = 1\nname = "Spot"\n'
        + f"[params]\nradius = {{ value = {radius}, min = 0.5, max = 60, step = 0.5 }}\n"
        + part("field", rect=[340, 320], at=[0, 160], thickness=0, multiplier=1)
        + part("spot", radius="radius", at=[140, 290], on="field", thickness=0, multiplier=multiplier)
        + more
    )


@cache
def whole_spot_run() -> Run:
    return dicesim.throw(spot_board(1, 20), THROWS, **FIXED, **NUMBA)


@cache
def rare_run(multiplier: int, rate: float) -> Run:
    """Real throws at a field, of which exactly `rate` are scored as hits on the spot."""
    run, random = whole_spot_run(), np.random.default_rng(2)
    table = {name: column.copy() for name, column in run.columns.items()}
    scoring = np.flatnonzero(table["points"])
    hits = random.choice(scoring, round(rate * len(run)), replace=False)
    table["zone"][scoring] = "field"
    table["zone"][hits], table["multiplier"][hits] = "spot", multiplier
    table["points"][hits] *= multiplier
    return Run.of(
        table, run.settings.model_copy(update={"board": EmbeddedBoard.of(spot_board(multiplier, 20))})
    )


def scores_of(run: Run, rows: np.ndarray) -> Table:
    return {name: run.columns[name][rows] for name in (*columns.WHOLE_SCORE, "status", "foul")}


def drawn_run(run: Run, rows: np.ndarray, seed: int = 1) -> Run:
    table = {"throw": np.arange(len(rows))} | scores_of(run, rows)
    return Run.of(table, run.settings.model_copy(update={"seed": seed}))


@cache
def rows_by_game(match: BatchResult) -> list[np.ndarray]:
    return np.split(np.arange(len(match.columns["game"])), np.flatnonzero(np.diff(match.columns["game"])) + 1)


def drawn_match(match: Match | DicelandMatch, games: np.ndarray, seed: int = 1) -> Match | DicelandMatch:
    rows = [rows_by_game(match)[game] for game in games]
    unused = (*columns.INTENT, *columns.LAUNCH, *columns.POSE)
    kept = {name: column for name, column in match.columns.items() if name not in unused}
    table = columns.rows_of(kept, np.concatenate(rows))
    table["game"] = np.repeat(np.arange(len(rows)), [len(each) for each in rows])
    return match.of(table, match.settings.model_copy(update={"seed": seed}))


def draw_games(random: Random, count: int) -> np.ndarray:
    """Odd and even ones by turns, since Diceland's players change seats."""
    return 2 * random.integers(GAMES // 2, size=count) + np.arange(count) % 2
