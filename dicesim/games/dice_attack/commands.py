"""The defaults of Dice Attack!, and the flags and help of its commands."""

from dicesim.games.commands import ACCURACY, GROUP_ZONES, SET, Commands, Flag

DEFAULT_PLAYERS = ("steady", "steady", "steady")
DEFAULT_GAME = "dice-attack"
SECONDS_PER_THROW = 10.0

_PLAYERS = (
    "Two to six of novice, steady, expert and (except in a match) you, as KIND[:NAME[:COLOUR]]."
    " A KIND may be a file from `calibrate`."
    " With +tactics, as in expert+tactics, a bot plays the dice on the table."
)
_BOARDS = "Boards in place of the game's own; the last repeats."
_SECONDS = "What one throw takes at a real table, for the length of a game."

GAME_FILE = Flag("game", str, DEFAULT_GAME, "FILE", "A game file, or one of ours that `board list` shows.")

COMMANDS = Commands(
    flags=(
        Flag("players", str, ",".join(DEFAULT_PLAYERS), "P,P,...", _PLAYERS),
        GAME_FILE,
        Flag("boards", str, None, "B,B,B", _BOARDS),
        SET,
        ACCURACY,
        Flag("seconds_per_throw", float, SECONDS_PER_THROW, "S", _SECONDS, ("match",)),
        GROUP_ZONES,
    ),
    help={
        "play": "Play one game, with every die thrown in the physics.\n\n"
        "Example: dicesim play --players you:Ann,steady,expert",
        "watch": "Watch or play a game in 3D, replay a game or a run, or throw endlessly at one board.\n\n"
        "Example: dicesim watch --players you,expert",
        "match": "Play many games between bots, and print their statistics.\n\n"
        "Example: dicesim match -n 100 --players expert,novice --out games.parquet",
    },
)
