"""`dicesim watch`: the 3D window, or a picture or film of it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options, view_options
from dicesim.cli.view_options import refuse
from dicesim.core.errors import InputError
from dicesim.playback.clips import ClipSource

if TYPE_CHECKING:
    pass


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
    start: options.Start = None,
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
    engine: options.EngineOption = None,
    camera: view_options.CameraOption = None,
    size: view_options.SizeOption = None,
    screenshot: view_options.Screenshot = None,
    record: view_options.Record = None,
    at: view_options.At = None,
    seconds: view_options.Seconds = None,
    force: options.ForceOption = False,
) -> None:
    """Watch or play a game in 3D, replay a game or a run, or throw endlessly at one board.

    Example: dicesim watch --players you,expert
    """
    screen = view_options.ViewOptions(camera, size, screenshot, record, at, seconds, force)
    of_runs = {"throw": throw, "where": where}
    of_boards = options.hand_arguments(hand, style, aim, speed, push, start, scatter)
    of_games = {"players": players, "boards": boards}
    refuse({"heat": heat} if not board else {}, "needs --board")
    if file:
        live = {"board": board, **of_boards, **of_games, "set": params, "seed": seed}
        refuse(live | {"accuracy": accuracy, "engine": engine}, "does not apply to a stored game or run")
        screen.show(*_stored(file, throw, where or []))
    elif board:
        refuse(of_runs | of_games, "does not go with --board")
        arguments = of_boards | {"seed": seed, "accuracy": accuracy or "normal", "engine": engine}
        screen.show(*_endless(board, params, arguments, heat, screen.is_live))
    else:
        from dicesim.games.dice_attack.clips import LiveGame
        from dicesim.games.dice_attack.loop import Setup

        refuse(of_runs, "needs a run's file")
        refuse(of_boards, "needs --board")
        loaded = options.load_boards(boards or options.DEFAULT_BOARDS, params)
        setup = Setup.of(players or options.DEFAULT_PLAYERS, loaded, seed, accuracy or "normal", engine)
        screen.check_seats(setup.seats)
        options.announce_seed(seed, setup.seed)
        screen.show(LiveGame(setup))


def _endless(
    board: str, params: list[str] | None, arguments: dict[str, Any], heat: int | None, is_live: bool
) -> tuple["ClipSource", str]:
    """With the camera that suits it."""
    from dicesim.board import load_board
    from dicesim.playback.live_board import HEAT_THROWS, LiveBoard
    from dicesim.runs.launch_plan import ThrowOptions

    heat = HEAT_THROWS * is_live if heat is None else heat
    if not 0 <= heat <= 10 * HEAT_THROWS:
        raise InputError(f"--heat is out of range. Give from 0 to {10 * HEAT_THROWS} throws.")
    request = ThrowOptions.of(load_board(board, options.parse_params(params)), **arguments)
    options.announce_seed(arguments["seed"], request.seed)
    return LiveBoard(request, heat, is_live), "above" if heat else "follow"


def _stored(file: Path, throw: int | None, where: list[str]) -> tuple["ClipSource", str]:
    from dicesim.games.dice_attack.clips import SavedGame
    from dicesim.games.dice_attack.record import GameRecord
    from dicesim.games.diceland.clips import SavedDiceland
    from dicesim.games.loading import load_game
    from dicesim.playback.throw_clips import StoredThrows
    from dicesim.runs.run import load_run
    from dicesim.runs.selection import select

    if file.suffix.lower() == ".toml":
        raise InputError(f"{file}: is a board. Use --board {file}.")
    if file.suffix.lower() not in (".csv", ".parquet"):
        refuse({"throw": throw, "where": where or None}, "is for a run, not a saved game")
        game = load_game(file)
        return (SavedGame(game), "follow") if isinstance(game, GameRecord) else (SavedDiceland(game), "map")
    conditions = where if throw is None else [f"throw={throw}", *where]
    title = f"with {', '.join(where)}" if where else "throws"
    return StoredThrows(select(load_run(file), conditions), title), "follow"
