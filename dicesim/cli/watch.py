"""`dicesim watch`: the 3D window, or a picture or film of it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options, view_options
from dicesim.cli.games import default_flags
from dicesim.cli.view_options import ViewOptions, refuse
from dicesim.core import defaults
from dicesim.core.errors import InputError
from dicesim.core.parsing import parse_params
from dicesim.games.registry import folder_of, game_in

if TYPE_CHECKING:
    from dicesim.playback.clips import ClipSource


def watch(
    folder: str,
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
    start: options.Start = None,
    scatter: options.Scatter = None,
    heat: Annotated[
        int | None,
        typer.Option(
            metavar="N", help=f"Throws for the heat map.  [default: {defaults.HEAT_THROWS}; in a picture, 0]"
        ),
    ] = None,
    *,
    seed: options.Seed = None,
    engine: options.EngineOption = None,
    camera: view_options.CameraOption = None,
    size: view_options.SizeOption = None,
    screenshot: view_options.Screenshot = None,
    record: view_options.Record = None,
    at: view_options.At = None,
    seconds: view_options.Seconds = None,
    force: options.ForceOption = False,
    **flags: Any,
) -> None:
    """The top-level command, which shows runs and boards as well as games."""
    view = ViewOptions(camera, size, screenshot, record, at, seconds, force)
    of_runs = {"throw": throw, "where": where}
    of_boards = options.hand_arguments(hand, style, aim, speed, push, start, scatter)
    refuse({"heat": heat} if not board else {}, "needs --board")
    if file:
        live = {"board": board, **of_boards, **flags, "seed": seed, "engine": engine}
        refuse(live, "does not apply to a stored game or run")
        _show(view, *_stored(file, throw, where or []))
    elif board:
        params, accuracy = flags.pop("set"), flags.pop("accuracy") or defaults.ACCURACY
        refuse(of_runs | flags, "does not go with --board")
        arguments = of_boards | {"seed": seed, "accuracy": accuracy, "engine": engine}
        _show(view, *_endless(board, params, arguments, heat, view.is_live))
    else:
        refuse(of_runs, "needs a run's file")
        refuse(of_boards, "needs --board")
        _show(view, *_live_game(folder, flags, seed, engine, view.is_live))


def watch_game(
    folder: str,
    file: Annotated[Path | None, typer.Argument(metavar="[GAME]", help="A saved game.")] = None,
    *,
    seed: options.Seed = None,
    engine: options.EngineOption = None,
    camera: view_options.CameraOption = None,
    size: view_options.SizeOption = None,
    screenshot: view_options.Screenshot = None,
    record: view_options.Record = None,
    at: view_options.At = None,
    seconds: view_options.Seconds = None,
    force: options.ForceOption = False,
    **flags: Any,
) -> None:
    """The command of a game that has its own group."""
    view = ViewOptions(camera, size, screenshot, record, at, seconds, force)
    if file:
        refuse(flags | {"seed": seed, "engine": engine}, "does not apply to a saved game")
        _show(view, *_saved_game(file))
    else:
        _show(view, *_live_game(folder, flags, seed, engine, view.is_live))


def _show(view: ViewOptions, source: "ClipSource", usual_camera: str) -> None:
    from dicesim.viewer import controller

    if view.is_live:
        controller.watch(source, view.pixels(defaults.WINDOW_SIZE), view.camera_name(usual_camera))
    else:
        view.write_files(source, usual_camera)


def _live_game(
    folder: str, flags: dict[str, Any], seed: int | None, engine: str | None, is_live: bool
) -> tuple["ClipSource", str]:
    """This, and each function below, gives the clips with the camera that suits them."""
    from dicesim.viewer.offline import NO_PEOPLE

    game, given = game_in(folder), {name: value for name, value in flags.items() if value is not None}
    setup = game.setup(seed=seed, engine=engine, **default_flags(folder, "watch") | given)
    if setup.has_people and not is_live:
        raise InputError(NO_PEOPLE)
    options.announce_seed(seed, setup.seed)
    return game.live_clips(setup), game.camera


def _saved_game(file: Path) -> tuple["ClipSource", str]:
    from dicesim.games.loading import load_game

    saved = load_game(file)
    game = game_in(folder_of(saved.KIND))
    return game.saved_clips(saved), game.camera


def _endless(
    board: str, params: list[str] | None, arguments: dict[str, Any], heat: int | None, is_live: bool
) -> tuple["ClipSource", str]:
    from dicesim.board import load_board
    from dicesim.playback.live_board import LiveBoard
    from dicesim.runs.launch_plan import ThrowOptions

    heat = (defaults.HEAT_THROWS if is_live else 0) if heat is None else heat
    if not 0 <= heat <= 10 * defaults.HEAT_THROWS:
        raise InputError(f"--heat is out of range. Give from 0 to {10 * defaults.HEAT_THROWS} throws.")
    throw_options = ThrowOptions.of(load_board(board, parse_params(params)), **arguments)
    options.announce_seed(arguments["seed"], throw_options.seed)
    return LiveBoard(throw_options, heat, is_live), "above" if heat else "follow"


def _stored(file: Path, throw: int | None, where: list[str]) -> tuple["ClipSource", str]:
    from dicesim.playback.throw_clips import StoredThrows
    from dicesim.runs.run import load_run
    from dicesim.runs.selection import select

    if file.suffix.lower() == ".toml":
        raise InputError(f"{file}: is a board or a game. Use --board {file}, or --game {file}.")
    if file.suffix.lower() not in (".csv", ".parquet"):
        refuse({"throw": throw, "where": where or None}, "is for a run, not a saved game")
        return _saved_game(file)
    conditions = where if throw is None else [f"throw={throw}", *where]
    title = f"with {', '.join(where)}" if where else "throws"
    return StoredThrows(select(load_run(file), conditions), title), "follow"
