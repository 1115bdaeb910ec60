"""`dicesim watch`: the 3D window, or a picture or film of it."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.progress import ProgressDisplay
from dicesim.core.errors import InputError, look_up, quoted

if TYPE_CHECKING:
    from dicesim.app.clips import Show

_SIZE, _GIF_SIZE = (1280, 720), (800, 450)
_LARGEST_SIDE = 4096
_LONGEST = 3600


def watch(
    file: Annotated[
        Path | None, typer.Argument(metavar="[GAME|RUN]", help="A saved game, or a run's table.")
    ] = None,
    throw: Annotated[int | None, typer.Option(metavar="I", help="Show this throw of the run.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="TEST", help="Show the run's throws with zone=bull, points>=20..."),
    ] = None,
    board: Annotated[
        str | None, typer.Option(metavar="B", help="Throw endlessly at this board, and reload it when saved.")
    ] = None,
    hand: options.HandOption = None,
    style: options.StyleOption = None,
    aim: options.AimOption = None,
    speed: options.Speed = None,
    push: options.Push = None,
    scatter: options.Scatter = None,
    heat: Annotated[
        int | None,
        typer.Option(metavar="N", help="Throws for the heat map.  [default: 10000; in a picture, 0]"),
    ] = None,
    players: Annotated[str | None, options.PLAYERS] = None,
    boards: Annotated[str | None, options.BOARDS] = None,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: Annotated[str | None, options.ACCURACY] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="follow, thrower, above or side.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="[default: 1280x720; 800x450 for a GIF]")
    ] = None,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .png, with no window.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .gif or .mp4, with no window.")
    ] = None,
    at: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds into the show, for a picture or film.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="A film's length.  [default: 10]")
    ] = None,
    force: options.Force = False,
) -> None:
    """Watch or play a game in 3D, replay a game or a run, or throw endlessly at one board.

    Example: dicesim watch --players you,expert
    """
    from dicesim.app import pictures, theatre
    from dicesim.app.cameras import CAMERAS
    from dicesim.core.seats import PERSON
    from dicesim.view import films

    has_heat = board and (heat if heat is not None else not (screenshot or record))
    camera = look_up(
        "camera", camera or ("above" if has_heat else "follow"), {name: name for name in CAMERAS}
    )
    pixels = _parse_size(size) if size else None
    _refuse({"at": at} if not (screenshot or record) else {}, "needs --screenshot or --record")
    _refuse({"seconds": seconds} if not record else {}, "needs --record")
    if not (0 <= (at or 0) <= _LONGEST and (seconds is None or 0 < seconds <= _LONGEST)):
        raise InputError(f"--at or --seconds is out of range. Give a time of up to {_LONGEST} s.")
    if screenshot:
        films.check_picture(screenshot, force)
    if record:
        films.check_film(record, force)

    of_runs = {"throw": throw, "where": where}
    of_boards = options.hand_arguments(hand, style, aim, speed, push, scatter)
    of_games = {"players": players, "boards": boards}
    _refuse({"heat": heat} if not board else {}, "needs --board")
    if file:
        live = {"board": board, **of_boards, **of_games, "set": params, "seed": seed, "accuracy": accuracy}
        _refuse(live, "does not apply to a stored game or run")
        show = _stored(file, throw, where or [])
    elif board:
        _refuse(of_runs | of_games, "does not go with --board")
        show = _endless(
            board, params, of_boards, seed, accuracy or "normal", heat, not (screenshot or record)
        )
    else:
        _refuse(of_runs, "needs a run's file")
        _refuse(of_boards, "needs --board")
        if (screenshot or record) and PERSON in [
            p.split(":")[0].strip().lower() for p in (players or "").split(",")
        ]:
            raise InputError(pictures.NO_PEOPLE)
        show = live_game(
            players or options.DEFAULT_PLAYERS, boards or options.DEFAULT_BOARDS, params, seed, accuracy
        )

    with ProgressDisplay() as progress:
        if screenshot:
            pictures.screenshot(show, screenshot, pixels or _SIZE, camera, at, progress)
            print(f"Wrote {screenshot}", file=sys.stderr)
        if record:
            pixels = pixels or (_GIF_SIZE if record.suffix.lower() == ".gif" else _SIZE)
            pictures.record(show, record, pixels, camera, at or 0, seconds or 10, progress)
            print(f"Wrote {record}", file=sys.stderr)
    if not (screenshot or record):
        theatre.watch(show, pixels or _SIZE, camera)


def live_game(
    players: str, boards: str, params: list[str] | None, seed: int | None, accuracy: str | None
) -> "Show":
    from dicesim.app.game_show import LiveGame
    from dicesim.attack.loop import Setup

    setup = Setup.of(players, options.load_boards(boards, params), seed, accuracy or "normal")
    options.announce_seed(seed, setup.seed)
    return LiveGame(setup)


def _endless(
    board: str,
    params: list[str] | None,
    hand: dict[str, Any],
    seed: int | None,
    accuracy: str,
    heat: int | None,
    is_live: bool,
) -> "Show":
    from dicesim.app.workshop import HEAT_THROWS, Workshop
    from dicesim.board import load_board
    from dicesim.studies.plans import Request

    if not 0 <= (heat or 0) <= 10 * HEAT_THROWS:
        raise InputError(f"--heat is out of range. Give from 0 to {10 * HEAT_THROWS} throws.")
    request = Request.of(
        load_board(board, options.parse_params(params)), **hand, seed=seed, accuracy=accuracy
    )
    options.announce_seed(seed, request.seed)
    return Workshop(request, HEAT_THROWS * is_live if heat is None else heat, is_live)


def _stored(file: Path, throw: int | None, where: list[str]) -> "Show":
    from dicesim.app.game_show import SavedGame
    from dicesim.app.throw_shows import StoredThrows
    from dicesim.attack.record import load_game
    from dicesim.studies.runs import load_run
    from dicesim.studies.selection import select

    if file.suffix.lower() == ".toml":
        raise InputError(f"{file}: is a board. Use --board {file}.")
    if file.suffix.lower() not in (".csv", ".parquet"):
        _refuse({"throw": throw, "where": where or None}, "is for a run, not a saved game")
        return SavedGame(load_game(file))
    conditions = where if throw is None else [f"throw={throw}", *where]
    return StoredThrows(select(load_run(file), conditions), f"with {', '.join(where)}" if where else "throws")


def _refuse(given: dict[str, Any], reason: str) -> None:
    for name, value in given.items():
        if value is not None:
            raise InputError(f"--{name} {reason}. Leave it out, or see `dicesim watch --help`.")


def _parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,5})[xX,](\d{1,5})", text.strip())
    if not found or not all(64 <= int(side) <= _LARGEST_SIDE for side in found.groups()):
        raise InputError(
            f"the size {quoted(text)} cannot be used. Write WxH, each from 64 to {_LARGEST_SIDE}."
        )
    return int(found[1]), int(found[2])
