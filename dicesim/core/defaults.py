"""The library's defaults, which the commands read too."""

from typing import Final

# Every machine has this engine, so whatever is counted, searched or given a seed uses it.
ENGINE: Final = "numba"
ACCURACY = "normal"
HAND = "steady"
SCATTER = 1.0
GAMES = 100
PLAYERS = 3
SECONDS_PER_THROW = 10.0
PAPER, PAPERS = "a4", ("a4", "letter")

DICELAND_PLAYERS = ("strong", "greedy")
DICELAND_TILES, DICELAND_NODES = 18, 300

TUNING_SECONDS = 600
TUNING_CANDIDATES = 400
TUNING_THROWS = 2000
TUNING_SEARCH_GAMES = 400
TUNING_GAMES = 20

ROBUSTNESS_THROWS = 20_000
ROBUSTNESS_GAMES = 400

WINDOW_SIZE, GIF_SIZE = (1280, 720), (800, 450)
FILM_SECONDS = 10
# A GIF counts time in hundredths of a second.
FRAME_RATES = {".gif": 25, ".mp4": 30}
HEAT_THROWS = 10_000
LIKELY_STOPS = 80
