"""`dicesim diceland`: `play`, `watch` and `match`, with flags for its rules."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dicesim.cli import games, options, view_options, watch
from dicesim.cli.view_options import ViewOptions, refuse
from dicesim.core import defaults

if TYPE_CHECKING:
    from dicesim.host.game_file import GameFile

app = typer.Typer(
    help="Diceland, a war game on a hex grid.\n\nExample: dicesim diceland watch --players you,greedy",
    no_args_is_help=True,
)

_PLAYERS = "Two of random, greedy, strong and (except in a match) you, as KIND[:NAME[:COLOUR]]."
_TILES = f"A random battlefield of 8 to 36 tiles.  [default: {defaults.DICELAND_TILES}]"
_NODES = f"The positions that the strong bot judges for one decision.  [default: {defaults.DICELAND_NODES}]"

Players = Annotated[
    str | None,
    typer.Option(metavar="P,P", help=f"{_PLAYERS}  [default: {','.join(defaults.DICELAND_PLAYERS)}]"),
]
Tiles = Annotated[int | None, typer.Option(metavar="N", help=_TILES)]
Scenario = Annotated[
    str | None, typer.Option(metavar="S", help="A scenario's file, or a name from `diceland scenarios`.")
]
NoTerrain = Annotated[
    bool, typer.Option("--no-terrain", help="The basic game, in which every tile is plains.")
]
Dice = Annotated[str, typer.Option(metavar="KIND", help="physics or random.")]
Nodes = Annotated[int | None, typer.Option(metavar="N", help=_NODES)]


@app.command()
def play(
    file: games.SavedGame = None,
    players: Players = None,
    tiles: Tiles = None,
    scenario: Scenario = None,
    no_terrain: NoTerrain = False,
    dice: Dice = "physics",
    nodes: Nodes = None,
    seed: options.Seed = None,
    engine: options.WatchedEngine = None,
    save: games.Save = None,
    resume: games.TakeUp = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Play one game in the terminal, with every die thrown in the physics.

    Example: dicesim diceland play --tiles 18 --players you,greedy
    """
    if file or resume:
        flags = {"players": players, "tiles": tiles, "scenario": scenario, "no_terrain": no_terrain}
        others = {"dice": dice != "physics", "nodes": nodes, "seed": seed, "engine": engine}
        refuse(flags | others, "does not apply to a saved game")
        return games.take_up(file, None, save, force, as_json)
    setup = games.to_watch(_game(tiles, scenario, no_terrain, dice, nodes), players, seed, None, engine)
    return games.play_in_terminal(setup, seed, save, force, as_json)


@app.command("watch")
def watch_game(
    file: Annotated[Path | None, typer.Argument(metavar="[GAME]", help="A saved game.")] = None,
    players: Players = None,
    tiles: Tiles = None,
    scenario: Scenario = None,
    no_terrain: NoTerrain = False,
    nodes: Nodes = None,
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
    """Watch or play a game in 3D, or replay a saved one.

    Example: dicesim diceland watch --players you,greedy --scenario ford
    """
    view = ViewOptions(camera, size, screenshot, record, at, seconds, force)
    flags = {"players": players, "tiles": tiles, "scenario": scenario, "no_terrain": no_terrain}
    flags |= {"nodes": nodes}
    if file:
        refuse(flags | {"seed": seed, "engine": engine}, "does not apply to a saved game")
        return watch.show_saved_game(view, file, None, save, resume)
    refuse({"resume": resume}, "needs a saved game's file")
    game = _game(tiles, scenario, no_terrain, "physics", nodes)
    return watch.show_new_game(view, game, ("diceland", "watch"), flags, seed, engine, save)


@app.command()
def match(
    count: games.Count = defaults.GAMES,
    players: Players = None,
    tiles: Tiles = None,
    scenario: Scenario = None,
    no_terrain: NoTerrain = False,
    dice: Dice = "random",
    nodes: Nodes = None,
    seed: options.Seed = None,
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    resume: options.Resume = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Play many games between two bots, who change seats each game.

    Example: dicesim diceland match -n 200 --players greedy,random --tiles 36
    """
    from dicesim.host.setup import Setup

    def setup(seed: int) -> Setup:
        return Setup.of(_game(tiles, scenario, no_terrain, dice, nodes), players, seed, engine=engine)

    games.run_match(setup, count, seed, options.BatchFlags(workers, scheduler, out, resume, force), as_json)


@app.command()
def scenarios() -> None:
    """List the scenarios that come with dicesim, with their maps.

    Example: dicesim diceland scenarios
    """
    from dicesim.games.diceland.scenarios import LEGEND, load_scenario, map_of, shipped_scenarios

    for name, path in shipped_scenarios().items():
        field = load_scenario(path)
        rows = (f"    {row}" for row in map_of(field))
        print(f"{name}: {field.name}, {len(field)} tiles", *rows, "", sep="\n")
    print(LEGEND)


def _game(
    tiles: int | None, scenario: str | None, no_terrain: bool, dice: str, nodes: int | None
) -> "GameFile":
    from dicesim.games.diceland.results import diceland_file

    nodes = defaults.DICELAND_NODES if nodes is None else nodes
    return diceland_file(tiles, scenario, not no_terrain, dice, nodes)
