"""`dicesim watch`: the 3D window, or a picture or film of it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options, view_options
from dicesim.cli.view_options import ViewOptions, refuse
from dicesim.core import defaults
from dicesim.core.errors import InputError
from dicesim.core.parsing import parse_params
from dicesim.games.registry import default_flags, game_in

if TYPE_CHECKING:
    from dicesim.games.window_games import LiveGame, Replay
    from dicesim.playback.clips import ClipSource

Save = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the game here, even if you leave before the end.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Play on from the end of the saved game.")]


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
    engine: options.WatchedEngine = None,
    save: Save = None,
    resume: Resume = False,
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
    of_games = {"save": save, "resume": resume}
    if file:
        live = {"board": board, **of_boards, **flags, "seed": seed, "engine": engine}
        refuse(live, "does not apply to a stored game or run")
        if file.suffix.lower() in (".csv", ".parquet"):
            refuse(of_games, "is for a game, not a run")
            _show(view, _stored_throws(file, throw, where or []), "follow")
        else:
            refuse({"throw": throw, "where": where or None}, "is for a run, not a saved game")
            _show_game(view, _saved_game(view, file, save, resume))
    elif board:
        params, accuracy = flags.pop("set"), flags.pop("accuracy") or defaults.ACCURACY
        refuse(of_runs | of_games | flags, "does not go with --board")
        arguments = of_boards | {"seed": seed, "accuracy": accuracy, "engine": engine}
        _show(view, *_endless(board, params, arguments, heat, view.is_live), engine=engine)
    else:
        refuse(of_runs, "needs a run's file")
        refuse(of_boards, "needs --board")
        refuse({"resume": resume}, "needs a saved game's file")
        _show_game(view, _new_game(view, folder, flags, seed, engine, save), engine)


def watch_game(
    folder: str,
    file: Annotated[Path | None, typer.Argument(metavar="[GAME]", help="A saved game.")] = None,
    *,
    seed: options.Seed = None,
    engine: options.WatchedEngine = None,
    save: Save = None,
    resume: Resume = False,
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
        _show_game(view, _saved_game(view, file, save, resume))
    else:
        refuse({"resume": resume}, "needs a saved game's file")
        _show_game(view, _new_game(view, folder, flags, seed, engine, save), engine)


def _show_game(view: ViewOptions, game: "LiveGame | Replay", engine: str | None = None) -> None:
    _show(view, game.source, game.camera, game, engine)


def _show(
    view: ViewOptions,
    source: "ClipSource",
    usual_camera: str,
    game: "LiveGame | Replay | None" = None,
    engine: str | None = None,
) -> None:
    if not view.is_live:
        return view.write_files(source, usual_camera)
    from dicesim.games.window_games import Games
    from dicesim.viewer import window_loop
    from dicesim.viewer.showing import Showing

    showing = Showing(source, view.camera_name(usual_camera), game)
    return window_loop.watch(showing, Games(engine), view.pixels(defaults.WINDOW_SIZE))


def _new_game(
    view: ViewOptions,
    folder: str,
    flags: dict[str, Any],
    seed: int | None,
    engine: str | None,
    save: Path | None,
) -> "LiveGame":
    from dicesim.games.window_games import LiveGame
    from dicesim.viewer.offline import NO_PEOPLE

    _check_saving(view, save)
    game, given = game_in(folder), {name: value for name, value in flags.items() if value is not None}
    flags = default_flags(folder, "watch") | given
    setup = game.setup_to_watch(seed, engine, **flags)
    if setup.has_people and not view.is_live:
        raise InputError(NO_PEOPLE)
    options.announce_seed(seed, setup.seed, setup.engine)
    return LiveGame(game, setup, save, view.force, flags)


def _saved_game(view: ViewOptions, file: Path, save: Path | None, resume: bool) -> "LiveGame | Replay":
    from dicesim.games.window_games import Replay

    if file.suffix.lower() == ".toml":
        raise InputError(f"{file}: is a board or a game. Use --board {file}, or --game {file}.")
    refuse({} if resume else {"save": save}, "needs --resume, as a replay has nothing new to save")
    refuse({} if view.is_live else {"resume": resume}, "needs the window")
    _check_saving(view, save)
    replay = Replay(file)
    if resume and not replay.is_unfinished_replay:
        raise InputError(f"{file}: the game is finished. Leave out --resume to replay it.")
    return replay.taken_up(save, view.force) if resume else replay


def _check_saving(view: ViewOptions, save: Path | None) -> None:
    from dicesim.core.output_files import check_output

    refuse({} if view.is_live else {"save": save}, "needs the window, or else the command `play`")
    if save:
        check_output(save, view.force)


def _endless(
    board: str, params: list[str] | None, arguments: dict[str, Any], heat: int | None, is_live: bool
) -> tuple["ClipSource", str]:
    """With the camera that suits it."""
    from dicesim.board import load_board
    from dicesim.playback.live_board import LiveBoard
    from dicesim.runs.launch_plan import ThrowOptions

    heat = (defaults.HEAT_THROWS if is_live else 0) if heat is None else heat
    if not 0 <= heat <= 10 * defaults.HEAT_THROWS:
        raise InputError(f"--heat is out of range. Give from 0 to {10 * defaults.HEAT_THROWS} throws.")
    throw_options = ThrowOptions.of(load_board(board, parse_params(params)), **arguments)
    if arguments["seed"] is None and arguments["engine"] is None:
        throw_options = replace(throw_options, physics=throw_options.physics.for_watching())
    options.announce_seed(arguments["seed"], throw_options.seed, throw_options.physics.engine)
    return LiveBoard(throw_options, heat, is_live), "above" if heat else "follow"


def _stored_throws(file: Path, throw: int | None, where: list[str]) -> "ClipSource":
    from dicesim.playback.throw_clips import StoredThrows
    from dicesim.runs.run import load_run
    from dicesim.runs.selection import select

    conditions = where if throw is None else [f"throw={throw}", *where]
    title = f"with {', '.join(where)}" if where else "throws"
    return StoredThrows(select(load_run(file), conditions), title)
