"""`dicesim watch`: the 3D window, or a picture or film of it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import games, options, view_options
from dicesim.cli.view_options import ViewOptions, refuse
from dicesim.core import defaults
from dicesim.core.errors import InputError
from dicesim.core.units import parse_params

if TYPE_CHECKING:
    from dicesim.host.code import Code
    from dicesim.host.game_file import GameFile
    from dicesim.host.showing.window_games import Games, LiveGame, Replay
    from dicesim.viewer.playback.clips import ClipSource


def watch(
    file: Annotated[
        Path | None, typer.Argument(metavar="[GAME|RUN|MATCH]", help="A saved game, or a table.")
    ] = None,
    throw: Annotated[int | None, typer.Option(metavar="I", help="Show this throw of the run.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="TEST", help="Show the throws with zone=bull, points>=20... or game=7."),
    ] = None,
    board: Annotated[
        str | None, typer.Option(metavar="B", help="Throw endlessly at this board, and reload it when saved.")
    ] = None,
    count: options.Count = None,
    die: options.DieOption = None,
    launch: options.LaunchOption = None,
    hand: options.HandOption = None,
    style: options.StyleOption = None,
    aim: options.AimOption = None,
    speed: options.Speed = None,
    push: options.Push = None,
    start: options.Start = None,
    face_up: options.FaceUp = None,
    scatter: options.Scatter = None,
    heat: Annotated[
        int | None,
        typer.Option(
            metavar="N", help=f"Throws for the heat map.  [default: {defaults.HEAT_THROWS}; in a picture, 0]"
        ),
    ] = None,
    players: options.Players = None,
    game: options.GameOption = None,
    rules: options.RulesOption = None,
    boards: options.Boards = None,
    params: options.Params = None,
    accuracy: options.GameAccuracy = None,
    seed: options.Seed = None,
    engine: options.WatchedEngine = None,
    save: games.Save = None,
    resume: games.TakeUp = False,
    camera: view_options.CameraOption = None,
    size: view_options.SizeOption = None,
    screenshot: view_options.Screenshot = None,
    record: view_options.Record = None,
    at: view_options.At = None,
    seconds: view_options.Seconds = None,
    force: options.ForceOption = False,
) -> None:
    """Watch or play a game in 3D, replay a game, a match or a run, or throw endlessly at one board.

    Example: dicesim watch --players you,expert
    """
    view = ViewOptions(camera, size, screenshot, record, at, seconds, force)
    of_runs, of_games = {"throw": throw, "where": where or None}, {"save": save, "resume": resume}
    of_boards = options.hand_arguments(hand, style, aim, speed, push, start, scatter, count, face_up)
    of_boards |= {"die": die, "launch": launch}
    named, of_both = {"game": game, "rules": rules}, {"set": params or None, "accuracy": accuracy}
    flags = {"players": players, "boards": boards}
    refuse({"heat": heat} if not board else {}, "needs --board")
    if file:
        live = {"board": board, **of_boards, **flags, **of_both, "seed": seed, "engine": engine}
        refuse(live, "does not apply to a stored game or run")
        if file.suffix.lower() in (".csv", ".parquet"):
            refuse(of_games, "is for a game, not a run or a match")
            _show_table(view, file, throw, where or [], games.python_in(game, rules))
        else:
            refuse(of_runs, "is for a run, not a saved game")
            show_saved_game(view, file, games.python_in(game, rules), save, resume)
    elif board:
        refuse(of_runs | of_games | flags | named, "does not go with --board")
        _show_board(view, board, params, of_boards, heat, seed, accuracy, engine)
    else:
        refuse(of_runs, "needs a run's file")
        refuse(of_boards, "needs --board")
        refuse({"resume": resume}, "needs a saved game's file")
        loaded = games.game_of(game, rules, boards, params)
        show_new_game(view, loaded, ("watch",), flags | named | of_both, seed, engine, save)


def _library(
    engine: str | None = None, code: "Code | None" = None, game: "GameFile | None" = None
) -> "Games":
    from dicesim.host.showing.window_games import Games

    return Games(engine, code, {"game": str(game.path)} if game and game.path else {})


def _show(
    view: ViewOptions,
    source: "ClipSource",
    usual_camera: str,
    game: "LiveGame | Replay | None" = None,
    library: "Games | None" = None,
    to_edit: str | None = None,
) -> None:
    """The window leads to the editor if there is a board `to_edit`. If that is "", it offers any."""
    if not view.is_live:
        return view.write_files(source, usual_camera)
    from dicesim.viewer.application import Application, run
    from dicesim.viewer.gl.surfaces import check_display
    from dicesim.viewer.showing import Showing

    check_display()
    showing, size = Showing(source, view.camera_name(usual_camera), game), view.pixels(defaults.WINDOW_SIZE)
    if to_edit is None:
        return run(Application(showing, library or _library()), size)
    from dicesim.editor.studio import TO_THE_BOARD, TO_THE_LIST, Studio

    application = Application(showing, library or _library(), TO_THE_BOARD if to_edit else TO_THE_LIST)
    return run(Studio(application, board=to_edit), size, has_widgets=True)


def show_the_start(seed: int, engine: str) -> None:
    """A game between bots, beside the boards and games that can be opened."""
    from dicesim.host.showing.window_games import LiveGame

    setup = games.to_watch(games.game_of(None, None, None, None), None, seed, None, engine)
    live = LiveGame(setup, command=("watch",), flags={})
    _show(ViewOptions(), live.source, live.camera, live, _library(engine), to_edit="")


def show_new_game(
    view: ViewOptions,
    game: "GameFile",
    command: tuple[str, ...],
    flags: dict[str, Any],
    seed: int | None,
    engine: str | None,
    save: Path | None,
) -> None:
    from dicesim.host.showing.window_games import LiveGame
    from dicesim.viewer.capture import NO_PEOPLE

    _check_saving(view, save)
    setup = games.to_watch(game, flags["players"], seed, flags.get("accuracy"), engine)
    if setup.has_people and not view.is_live:
        raise InputError(NO_PEOPLE)
    options.announce_seed(seed, setup.seed, setup.engine)
    live = LiveGame(setup, save, view.force, command, flags)
    _show(view, live.source, live.camera, live, _library(engine, game.code, game))


def show_saved_game(
    view: ViewOptions, file: Path, code: "Code | None", save: Path | None, resume: bool
) -> None:
    from dicesim.host.showing.window_games import Replay

    if file.suffix.lower() in (".toml", ".py"):
        board = f"--board {file}, or " * (file.suffix.lower() == ".toml")
        raise InputError(f"{file}: is a board or a game. Use {board}--game {file}.")
    refuse({} if resume else {"save": save}, "needs --resume, as a replay has nothing new to save")
    refuse({} if view.is_live else {"resume": resume}, "needs the window, or else the command `play`")
    _check_saving(view, save)
    replay = Replay(file, code)
    if resume and not replay.is_unfinished_replay:
        raise InputError(f"{file}: the game is finished. Leave out --resume to replay it.")
    shown = replay.taken_up(save, view.force) if resume else replay
    _show(view, shown.source, shown.camera, shown, _library(code=code))


def _check_saving(view: ViewOptions, save: Path | None) -> None:
    from dicesim.core.files import check_output

    refuse({} if view.is_live else {"save": save}, "needs the window, or else the command `play`")
    if save:
        check_output(save, view.force)


def _show_board(
    view: ViewOptions,
    board: str,
    params: list[str] | None,
    how: dict[str, Any],
    heat: int | None,
    seed: int | None,
    accuracy: str | None,
    engine: str | None,
) -> None:
    from dicesim.batch.runs.throws import AskedThrow, ThrowOptions
    from dicesim.model import load_board
    from dicesim.physics import Physics
    from dicesim.viewer.playback.throws import LiveBoard

    heat = (defaults.HEAT_THROWS if view.is_live else 0) if heat is None else heat
    if not 0 <= heat <= 10 * defaults.HEAT_THROWS:
        raise InputError(f"--heat is out of range. Give from 0 to {10 * defaults.HEAT_THROWS} throws.")
    physics = Physics.of(engine, accuracy or defaults.ACCURACY)
    if seed is None and engine is None:
        physics = physics.for_watching()
    throws = ThrowOptions.of(load_board(board, parse_params(params)), AskedThrow(**how), seed, physics)
    options.announce_seed(seed, throws.seed, physics.engine)
    source, camera = LiveBoard(throws, heat, view.is_live), "above" if heat else "follow"
    _show(view, source, camera, library=_library(engine), to_edit=board)


def _show_table(view: ViewOptions, file: Path, throw: int | None, where: list[str], code: "Code") -> None:
    from dicesim.batch.runs.run import Run
    from dicesim.batch.runs.selection import select
    from dicesim.design.comparing import as_result
    from dicesim.host.matches.match import Match
    from dicesim.host.matches.replays import MatchThrows, shown_in
    from dicesim.viewer.playback.throws import StoredThrows

    conditions, library = where if throw is None else [f"throw={throw}", *where], _library(code=code)
    if isinstance(result := as_result(file, "everything"), Run):
        title = f"with {', '.join(where)}" if where else "throws"
        return _show(view, StoredThrows(select(result, conditions), title), "follow", library=library)
    assert isinstance(result, Match)
    if isinstance(shown := shown_in(file, result, conditions, code), MatchThrows):
        return _show(view, shown, "follow", library=library)
    return _show(view, shown.source, shown.camera, shown, library)
