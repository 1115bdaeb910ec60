"""Matches on the two engines: their speed side by side, their memory, and whether they agree.

    python benchmarks/matches.py [--scale 1] [--only NAME]

A check: exits with 1 if a figure is outside its bound. Run it on an idle machine.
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

import scenes

import dicesim

Play = Callable[..., object]
_TURNS = 3
# Bots that look would try their throws on numba, whichever engine referees.
_BLIND = "steady+blind,steady+blind,steady+blind"


def _speed(name: str, play: Play, games: dict[str, int], scale: float) -> float:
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
    print(
        f"{name}: {theirs / ours:.1f}x ({ours * 1000:.1f} ms a game against {theirs * 1000:.0f})", flush=True
    )
    return theirs / ours


def dice_attack(scale: float) -> bool:
    return (
        _speed("Dice Attack!", partial(dicesim.match, players=_BLIND), {"pybullet": 15, "numba": 750}, scale)
        >= 20
    )


def diceland(scale: float) -> bool:
    """The strong bot is left out: its search takes as long on either engine."""
    ratios = [
        _speed(
            f"Diceland, {players}",
            partial(dicesim.match_diceland, players=players, dice="physics"),
            {"pybullet": 10, "numba": 500},
            scale,
        )
        for players in ("random,random", "greedy,greedy")
    ]
    return min(ratios) >= 10


def own_game(scale: float) -> bool:
    """Dice Attack! as ours, and as a user's copy of its Python, whose answers are all checked."""
    seconds = {False: 0.0, True: 0.0}
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(inspect.getfile(dicesim.DiceAttack), Path(folder) / "mine.py")
        for turn, is_own in product(range(_TURNS + 1), seconds):
            began = time.process_time()
            dicesim.match(
                math.ceil(500 * scale), _BLIND, rules=copy if is_own else None, seed=turn, workers=1
            )
            seconds[is_own] += (time.process_time() - began) * bool(turn)  # the first only warms up
    print(f"A user's copy of Dice Attack!: {seconds[True] / seconds[False]:.2f}x the time of ours")
    return seconds[True] / seconds[False] <= 1.1


def memory(scale: float) -> bool:
    passed, thrown = True, ("--players", "greedy,greedy", "--dice", "physics")
    dicesim.match(1, engine="numba")  # so that the engine and the aims are in the cache
    for name, command in (
        ("Dice Attack!", ("match", "--players", _BLIND)),
        ("Diceland", ("diceland", "match", *thrown)),
    ):
        common = (*command, "--engine", "numba", "--seed", 1, "--out", "match.parquet")
        (_, few), (seconds, many) = (
            scenes.run_command(*common, "-n", int(n * scale)) for n in (2000, 20_000)
        )
        print(
            f"{name} at 10x the games: {many / few:.2f}x ({many:.0f} MB against {few:.0f}; {seconds:.0f} s)"
        )
        passed &= many / few <= 1.3
    return passed


def agreement(scale: float) -> bool:
    """The 95% interval of each difference must hold zero."""
    attack = partial(dicesim.match, players="expert+blind,steady+blind,novice+blind", keep_rows=False)
    land = partial(dicesim.match_diceland, players="greedy,random", dice="physics")
    passed = True
    for play in (attack, land):
        both = [
            play(int(2400 * scale), engine="pybullet", seed=600),
            play(int(24_000 * scale), engine="numba", seed=6000),
        ]
        print(both[0].description()[0])
        for change in dicesim.compare(*both).changes:
            if change.measure.startswith(("rounds", "attacks", "won by", "knock-offs")):
                cells = [
                    each.formatted(change.form) for each in (change.first, change.second, change.difference)
                ]
                print(
                    f"| {change.measure} | {' | '.join(cells)} |{' OUTSIDE' if change.is_clear else ''}",
                    flush=True,
                )
                passed &= not change.is_clear
    return passed


if __name__ == "__main__":
    scenes.run_checks(__doc__, [dice_attack, diceland, own_game, memory, agreement])
