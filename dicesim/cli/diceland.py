"""`dicesim diceland`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from dicesim.cli import batches, options, view_options
from dicesim.cli.hints import uses_pybullet
from dicesim.core.errors import InputError

app = typer.Typer(
    help="Diceland, a war game on a hex grid.\n\nExample: dicesim diceland watch --players you,greedy",
    no_args_is_help=True,
)

_PLAYERS, _NODES = "strong,greedy", 300
PLAYERS = typer.Option(
    metavar="P,P", help="Two of you, random, greedy and strong, each as KIND[:NAME[:COLOUR]]."
)
NODES = typer.Option(metavar="N", help="The positions that the strong bot judges for one decision.")
Tiles = Annotated[
    int | None, typer.Option(metavar="N", help="A random battlefield of 8 to 36 tiles.  [default: 18]")
]
Scenario = Annotated[
    str | None, typer.Option(metavar="S", help="A scenario's file, or a name from `diceland scenarios`.")
]
Basic = Annotated[bool, typer.Option("--no-terrain", help="The basic game, in which every tile is plains.")]
Dice = Annotated[str, typer.Option(metavar="KIND", help="physics or random.")]


@app.command()
def play(
    players: Annotated[str, PLAYERS] = _PLAYERS,
    tiles: Tiles = None,
    scenario: Scenario = None,
    basic: Basic = False,
    dice: Dice = "physics",
    nodes: Annotated[int, NODES] = _NODES,
    seed: options.Seed = None,
    engine: options.EngineOption = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the game, with every path.")] = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Play one game in the terminal, with every die thrown in the physics.

    Example: dicesim diceland play --tiles 18 --players you,greedy
    """
    from dicesim.core.files import check_output
    from dicesim.games.diceland import commentary
    from dicesim.games.diceland.loop import Step
    from dicesim.games.diceland.setup import Setup
    from dicesim.games.diceland.terminal_player import TerminalPlayer
    from dicesim.games.seats import PERSON

    if save:
        check_output(save, force)
    setup = Setup.of(players, tiles, scenario, not basic, dice, nodes, seed, engine)
    options.announce_seed(seed, setup.seed)
    screen, names = sys.stderr if as_json else sys.stdout, setup.names
    watched = not as_json or any(seat.kind == PERSON for seat in setup.seats)

    def say(text: str) -> None:
        if watched:
            print(text, file=screen)

    seats = " against ".join(f"{seat.name} ({seat.kind})" for seat in setup.seats)
    say(f"Diceland: {seats}, on {setup.field().name}. Seed {setup.seed}.")
    played: list[Step] = []
    try:
        for step in setup.steps(TerminalPlayer(names, screen), record=bool(save)):
            played.append(step)
            if cocked := sum(handful.faces.count(0) for handful in step.handfuls):
                say(f"  Cocked, and thrown again: {cocked} {'die' if cocked == 1 else 'dice'}.")
            say(f"  {commentary.describe_step(step, names)}")
            if sequel := commentary.describe_phase_end(step, names):
                say(f"\n{commentary.draw(step.after, names)}\n\n{sequel}")
    finally:
        if save and played:  # even a game that was broken off
            setup.record(played).save(save, overwrite=force)
            print(f"Wrote {save}", file=sys.stderr)
    if as_json:
        game = setup.record(played)
        document = {"seed": game.seed, "players": [seat.model_dump() for seat in game.seats]}
        document |= {
            name: getattr(game, name) for name in ("engine", "winner", "ending", "soldiers", "actions")
        }
        print(json.dumps(document | game.battlefield.model_dump(include={"map"}), indent=2))


@app.command()
def watch(
    file: Annotated[Path | None, typer.Argument(metavar="[GAME]", help="A saved game.")] = None,
    players: Annotated[str | None, PLAYERS] = None,
    tiles: Tiles = None,
    scenario: Scenario = None,
    basic: Basic = False,
    nodes: Annotated[int | None, NODES] = None,
    seed: options.Seed = None,
    engine: options.EngineOption = None,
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
    from dicesim.games.diceland.clips import LiveDiceland, SavedDiceland
    from dicesim.games.diceland.record import DicelandGame
    from dicesim.games.diceland.setup import Setup
    from dicesim.games.loading import load_game

    screen = view_options.ViewOptions(camera, size, screenshot, record, at, seconds, force)
    if file:
        live = {"players": players, "tiles": tiles, "scenario": scenario, "nodes": nodes, "seed": seed}
        view_options.refuse(
            live | {"no-terrain": basic or None, "engine": engine}, "does not apply to a saved game"
        )
        if not isinstance(game := load_game(file), DicelandGame):
            raise InputError(f"{file}: is a game of Dice Attack! See it with: dicesim watch {file}")
        screen.show(SavedDiceland(game), "map")
        return
    setup = Setup.of(
        players or _PLAYERS,
        tiles,
        scenario,
        not basic,
        "physics",
        _NODES if nodes is None else nodes,
        seed,
        engine,
    )
    screen.check_seats(setup.seats)
    options.announce_seed(seed, setup.seed)
    screen.show(LiveDiceland(setup), "map")


@app.command()
def match(
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many games to play.")] = 100,
    players: Annotated[str, PLAYERS] = _PLAYERS,
    tiles: Tiles = None,
    scenario: Scenario = None,
    basic: Basic = False,
    dice: Dice = "random",
    nodes: Annotated[int, NODES] = _NODES,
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
    from dicesim.games.diceland.match import match_diceland

    is_pybullet = dice.strip().lower() == "physics" and uses_pybullet(engine)
    with batches.running(workers, scheduler, out, resume, force, is_pybullet) as running:
        running |= {"seed": options.seed_for(seed, resume, running["progress"]), "dice": dice, "nodes": nodes}
        played = match_diceland(
            count, players, tiles=tiles, scenario=scenario, terrain=not basic, engine=engine, **running
        )
    batches.print_summary(played, out, as_json)


@app.command()
def scenarios() -> None:
    """List the scenarios that come with dicesim, with their maps.

    Example: dicesim diceland scenarios
    """
    from dicesim.games.diceland.scenarios import LEGEND, load_scenario, map_of, shipped_scenarios

    for name, path in shipped_scenarios().items():
        field = load_scenario(path)
        print(
            f"{name}: {field.name}, {len(field)} tiles",
            *(f"    {row}" for row in map_of(field)),
            "",
            sep="\n",
        )
    print(LEGEND)
