"""The options that several commands share, and the reading of their values."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from dicesim.cli.output import ProgressDisplay
from dicesim.core import defaults
from dicesim.core.errors import quoted
from dicesim.core.units import MM, parse_number

_BOARD = "A board file, or 1, 2, 3 or another that `board list` shows."
BoardOption = Annotated[str, typer.Option("--board", metavar="B", help=_BOARD)]
BoardArgument = Annotated[str, typer.Argument(metavar="B", help=_BOARD)]
Params = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Set a param, or a key such as die.sides or rules.target. May be repeated.",
    ),
]
_PLAYERS = (
    "Each is novice, steady, expert, a file from `calibrate` or (except in a match) you, as"
    " KIND[:NAME[:COLOUR]]. Add a bot as in expert+tactics, steady+blind or steady+MyBot."
    "  [default: a match's goals.players, or three steady if the game allows]"
)
Players = Annotated[str | None, typer.Option(metavar="P,P,...", help=_PLAYERS)]
_GAME = "A game's .toml, its .py with that beside it, or one that `board list` shows.  [default: dice-attack]"
GameOption = Annotated[str | None, typer.Option(metavar="FILE", help=_GAME)]
RulesOption = Annotated[
    str | None, typer.Option(metavar="FILE", help="Run this .py file, for its rules and bots.")
]
Boards = Annotated[
    str | None, typer.Option(metavar="B,B,B", help="Boards in place of the game's own; the last repeats.")
]
HandOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"novice, steady, expert or a hand file.  [default: {defaults.HAND}]"),
]
BoardOrGame = Annotated[
    str | None, typer.Argument(metavar="B", help="A board or a game: a file, or one of ours.")
]
GoalHand = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Judge by this hand, or file from `calibrate`, in place of the file's."
    ),
]
StyleOption = Annotated[str | None, typer.Option(metavar="NAME", help="flick, roll, toss or drop.")]
DieOption = Annotated[str | None, typer.Option(metavar="NAME", help="The kind of die, as in [dice.NAME].")]
LaunchOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The launch zone, as in [launches.NAME].")
]
Count = Annotated[int | None, typer.Option(metavar="N", help="Throw this many dice at once, as a handful.")]
AimOption = Annotated[
    str | None,
    typer.Option(
        metavar="X,Y", help="Where to aim, in mm from the middle of the front edge. Each may be a range."
    ),
]
Speed = Annotated[str | None, typer.Option(metavar="V[:V]", help="The speed in m/s, or a range of them.")]
Push = Annotated[
    float | None, typer.Option(metavar="MM", help="How far above its centre a flick strikes the die.")
]
Start = Annotated[
    str | None,
    typer.Option(metavar="X,Y", help="Where on the launch zone to throw from, in the mm of --aim."),
]
FaceUp = Annotated[
    int | None,
    typer.Option(metavar="FACE", help="Start every die with this face up, to test how well it is mixed."),
]
Scatter = Annotated[
    float | None, typer.Option(metavar="K", help="Multiply the hand's errors: 0 throws exactly as aimed.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same result.")]
_ACCURACY = "Of the physics: fast, normal or fine."
AccuracyOption = Annotated[str, typer.Option(metavar="NAME", help=_ACCURACY)]
GameAccuracy = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"{_ACCURACY}  [default: {defaults.ACCURACY}]")
]
EngineOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"numba, or the far slower pybullet.  [default: {defaults.ENGINE}]"),
]
WatchedEngine = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"pybullet or numba.  [default: pybullet, if installed; with --seed, {defaults.ENGINE}]",
    ),
]
WorkersOption = Annotated[
    int | None, typer.Option(metavar="W", help="Processes to use.  [default: all cores]")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this dask scheduler instead.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on from where the same command was stopped.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write every row to a .csv or .parquet file.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]


class BatchFlags(NamedTuple):
    """Where a batch runs and is written, under the library's names."""

    workers: int | None
    scheduler: str | None
    out: Path | None
    resume: bool
    overwrite: bool


def parse_point(text: str, name: str = "aim", example: str = "0,150") -> tuple[float, float]:
    """X,Y in millimetres, as metres."""
    fault = f"the {name} {quoted(text)} cannot be read. Write X,Y in mm, such as {example}."
    x, _, y = text.partition(",")
    return parse_number(x, fault) * MM, parse_number(y, fault) * MM


def parse_aim(text: str) -> tuple[tuple[float, float], tuple[float, float]]:
    """X,Y in millimetres, of which each may be a range, as two ranges in metres."""
    fault = f"the aim {quoted(text)} cannot be read. Write X,Y in mm, such as 0,150 or -50:50,150."
    x, _, y = text.partition(",")
    (left, right), (near, far) = _range(x, fault), _range(y, fault)
    return (left * MM, right * MM), (near * MM, far * MM)


def parse_speeds(text: str) -> tuple[float, float]:
    return _range(text, f"the speed {quoted(text)} cannot be read. Write 1.5, or a range such as 1.2:1.8.")


def _range(text: str, fault: str) -> tuple[float, float]:
    ends = re.split(r":|\.\.|(?<=\d)-", text, maxsplit=1)
    return parse_number(ends[0], fault), parse_number(ends[-1], fault)


def hand_arguments(
    hand: str | None,
    style: str | None,
    aim: str | None,
    speed: str | None,
    push: float | None,
    start: str | None,
    scatter: float | None,
    count: int | None,
    face_up: int | None,
) -> dict[str, Any]:
    """Those of the hand's options that were given, as the library takes them."""
    given = {
        "hand": hand,
        "style": style,
        "aim": None if aim is None else parse_aim(aim),
        "speed": None if speed is None else parse_speeds(speed),
        "push": None if push is None else push * MM,
        "start": None if start is None else parse_point(start, "start", "0,-330"),
        "scatter": scatter,
        "count": count,
        "face_up": face_up,
    }
    return {name: value for name, value in given.items() if value is not None}


def seed_for(given: int | None, resume: bool, progress: ProgressDisplay) -> int | None:
    """A seed that is announced as the work begins. Work that is resumed has its own already."""
    from dicesim.core.seeds import choose_seed

    if resume:
        return given
    chosen = choose_seed(given)
    progress.on_start = partial(announce_seed, given, chosen)
    return chosen


def announce_seed(given: int | None, chosen: int, engine: str | None = None) -> None:
    """Once the input is known to be good, and before the work, in case that does not finish."""
    if given is None:
        print(f"Using --seed {chosen}" + (f" --engine {engine}" if engine else ""), file=sys.stderr)
