"""The defaults of Diceland, and the flags and help of its commands."""

from dicesim.games.commands import Commands, Flag

DEFAULT_PLAYERS = ("strong", "greedy")
DEFAULT_TILES = 18
DEFAULT_NODES, MAX_NODES = 300, 1_000_000
DICE_IN_A_GAME, DICE_IN_A_MATCH = "physics", "random"

_PLAYERS = "Two of random, greedy, strong and (except in a match) you, as KIND[:NAME[:COLOUR]]."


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


COMMANDS = Commands(
    flags=(
        Flag("players", str, ",".join(DEFAULT_PLAYERS), "P,P", _PLAYERS),
        Flag("tiles", int, None, "N", f"A random battlefield of 8 to 36 tiles.  [default: {DEFAULT_TILES}]"),
        Flag("scenario", str, None, "S", "A scenario's file, or a name from `diceland scenarios`."),
        Flag("no_terrain", bool, False, "", "The basic game, in which every tile is plains."),
        Flag("dice", str, DICE_IN_A_GAME, "KIND", "physics or random.", ("play",)),
        Flag("dice", str, DICE_IN_A_MATCH, "KIND", "physics or random.", ("match",)),
        Flag("nodes", int, DEFAULT_NODES, "N", "The positions that the strong bot judges for one decision."),
    ),
    help={
        "": "Diceland, a war game on a hex grid.\n\nExample: dicesim diceland watch --players you,greedy",
        "play": "Play one game in the terminal, with every die thrown in the physics.\n\n"
        "Example: dicesim diceland play --tiles 18 --players you,greedy",
        "watch": "Watch or play a game in 3D, or replay a saved one.\n\n"
        "Example: dicesim diceland watch --players you,greedy --scenario ford",
        "match": "Play many games between two bots, who change seats each game.\n\n"
        "Example: dicesim diceland match -n 200 --players greedy,random --tiles 36",
    },
    others=(scenarios,),
)
