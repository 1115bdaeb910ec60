"""Matches on the two engines: their speed, their memory, and whether they agree.

Times are processor time on one core, after the engine has been compiled and the aims have been found. The two
sides take turns. The bots of Dice Attack! are blind, since those that look try their throws on numba
whichever engine plays the game. Diceland is played on 18 tiles, with thrown dice.
"""

import inspect
import math
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import dicesim
from benchmarks.tools import row, run_command

Play = Callable[..., object]
_TURNS = 3
# Bots that look would try their throws on numba, whichever engine referees.
_BLIND = "steady+blind,steady+blind,steady+blind"


def _speed(name: str, play: Play, games: dict[str, int], scale: float, least: float) -> bool:
    """The engines take turns on one core, so that a noisy machine slows them alike."""
    seconds = dict.fromkeys(games, 0.0)
    for engine in games:
        play(1, engine=engine, seed=0, workers=1)  # so that aims, worlds and imports are ready
    for turn in range(_TURNS):
        for engine, count in games.items():
            count, began = math.ceil(count * scale), time.process_time()
            play(count, engine=engine, seed=1 + turn, workers=1)
            seconds[engine] += (time.process_time() - began) / count / _TURNS
    theirs, ours = seconds["pybullet"], seconds["numba"]
    cells = f"{ours * 1000:.1f} ms", f"{theirs * 1000:.0f} ms", f"{theirs / ours:.0f}x"
    return row(name, *cells, met=theirs / ours >= least)


def dice_attack(scale: float) -> bool:
    """The time for a game of Dice Attack!

    Bound: a speed-up of at least 20x.
    """
    row("Bots", "A game with numba", "With PyBullet", "Speed-up")
    play = partial(dicesim.match, players=_BLIND)
    return _speed("Three `steady+blind`", play, {"pybullet": 15, "numba": 750}, scale, 20)


def diceland(scale: float) -> bool:
    """The time for a game of Diceland. The `strong` bot is left out, because its search takes as long on
    either engine.

    Bound: a speed-up of at least 10x.
    """
    passed = True
    row("Bots", "A game with numba", "With PyBullet", "Speed-up")
    for bot in ("random", "greedy"):
        play = partial(dicesim.match_diceland, players=[bot, bot], dice="physics")
        passed &= _speed(f"Two `{bot}`", play, {"pybullet": 10, "numba": 500}, scale, 10)
    return passed


def own_game(scale: float) -> bool:
    """A user's copy of the Python of Dice Attack!, whose answers are all checked, against our own.

    Bound: at most 1.1x the time.
    """
    seconds = {False: 0.0, True: 0.0}
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(inspect.getfile(dicesim.DiceAttack), Path(folder) / "mine.py")
        for turn, is_own in product(range(_TURNS + 1), seconds):
            began = time.process_time()
            dicesim.match(
                math.ceil(500 * scale), _BLIND, rules=copy if is_own else None, seed=turn, workers=1
            )
            seconds[is_own] += (time.process_time() - began) * bool(turn)  # the first only warms up
    print(f"The copy takes {seconds[True] / seconds[False]:.2f}x the time of ours.")
    return seconds[True] / seconds[False] <= 1.1


def memory(scale: float) -> bool:
    """The peak memory of a match's largest process, for 2,000 games and for 20,000.

    Bound: at most 1.3x.
    """
    passed, thrown = True, ("--players", "greedy,greedy", "--dice", "physics")
    dicesim.match(1, engine="numba")  # so that the engine and the aims are in the cache
    row("Game", "Fewer games", "Ten times as many", "Ratio")
    for name, command in (
        ("Dice Attack!", ("match", "--players", _BLIND)),
        ("Diceland", ("diceland", "match", *thrown)),
    ):
        common = (*command, "--engine", "numba", "--seed", 1, "--out", "match.parquet")
        (_, few), (_, many) = (run_command(*common, "-n", int(n * scale)) for n in (2000, 20_000))
        passed &= row(name, f"{few:.0f} MB", f"{many:.0f} MB", f"{many / few:.2f}x", met=many / few <= 1.3)
    return passed


def agreement(scale: float) -> bool:
    """`expert`, `steady` and `novice` play Dice Attack!, and `greedy` plays `random` at Diceland. Each match
    has 2,400 games on PyBullet and 24,000 on numba.

    Bound: the 95% interval of each difference holds zero.
    """
    attack = partial(dicesim.match, players="expert+blind,steady+blind,novice+blind", keep_rows=False)
    land = partial(dicesim.match_diceland, players="greedy,random", dice="physics")
    passed = True
    row("Game", "Measure", "PyBullet", "numba", "Difference")
    for name, play in (("Dice Attack!", attack), ("Diceland", land)):
        both = [
            play(int(2400 * scale), engine="pybullet", seed=600),
            play(int(24_000 * scale), engine="numba", seed=6000),
        ]
        for change in dicesim.compare(*both).changes:
            if change.measure.startswith(("rounds", "attacks", "won by", "knock-offs")):
                cells = [
                    each.formatted(change.form) for each in (change.first, change.second, change.difference)
                ]
                passed &= row(name, change.measure, *cells, met=not change.is_clear)
    return passed


TIMED = [dice_attack, diceland, own_game]
CHECKS = [*TIMED, memory, agreement]
