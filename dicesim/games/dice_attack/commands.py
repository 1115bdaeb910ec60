"""The defaults of Dice Attack!, and the flags and help of its commands."""

from dicesim.games.commands import ACCURACY, SET, Commands, Flag

DEFAULT_PLAYERS = ("steady", "steady", "steady")
DEFAULT_BOARDS = (1, 2, 3)

_PLAYERS = "Two to six of novice, steady, expert and (except in a match) you, as KIND[:NAME[:COLOUR]]."
_BOARDS = "One to three boards; the last repeats."

COMMANDS = Commands(
    flags=(
        Flag("players", str, ",".join(DEFAULT_PLAYERS), "P,P,...", _PLAYERS),
        Flag("boards", str, ",".join(map(str, DEFAULT_BOARDS)), "B,B,B", _BOARDS),
        SET,
        ACCURACY,
    ),
    help={
        "play": "Play one game of Dice Attack!, with every die thrown in the physics.\n\n"
        "Example: dicesim play --players you:Ann,steady,expert",
        "watch": "Watch or play a game in 3D, replay a game or a run, or throw endlessly at one board.\n\n"
        "Example: dicesim watch --players you,expert",
        "match": "Play many games of Dice Attack! between bots, and print their statistics.\n\n"
        "Example: dicesim match -n 100 --players expert,novice --out games.parquet",
    },
)
