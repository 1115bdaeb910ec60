"""What it costs to refuse an input that is past a limit, and how costs grow below the limits."""

import gc
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import dicesim
from benchmarks.tools import row, run_command
from dicesim.model import read_board
from dicesim.model.zones import zones_of
from dicesim.physics import Physics
from dicesim.scoring.scores import score_rests
from tests import scenes

FIELD = "format = 1\n" + scenes.part("field", rect=[800, 800], at=[0, 400], thickness=2, multiplier=1)
SVG = '<svg xmlns="http://www.w3.org/2000/svg">{}</svg>'


def pegs(count: int) -> str:
    side = math.ceil(math.sqrt(count))
    places = (
        [round(-380 + 760 * (n % side) / side), round(20 + 760 * (n // side) / side)] for n in range(count)
    )
    keys = {"rect": [4, 4], "on": "field", "thickness": 2, "multiplier": 2}
    return FIELD + "".join(scenes.part(f"peg {n}", at=at, **keys) for n, at in enumerate(places))


def wavy(corners: int) -> str:
    """A plate with a rim of 40 waves."""
    angles = np.arange(corners) * math.tau / corners
    rim = (300 + 30 * np.sin(40 * angles)) * np.array([np.cos(angles), np.sin(angles)])
    keys = {"at": [0, 400], "on": "field", "thickness": 2, "multiplier": 2}
    return FIELD + scenes.part("plate", polygon=rim.T.round(3).tolist(), **keys)


def refusals() -> bool:
    """The whole command's time and peak memory, for 15 inputs that it must refuse.

    Bound: at most 2 s and 500 MB.
    """
    check, draw = ["board", "check", "{}"], ["board", "import", "{}"]
    clones = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(12))
    cases = {
        "a board of 50 MB": (".toml", check, "#" * 50_000_000),
        "2,500 parts": (".toml", check, pegs(2500)),
        "a repeat of 4 million": (".toml", check, pegs(1) + "repeat = {count=[2000,2000], step=[1,1]}"),
        "110,000 corners": (
            ".toml",
            check,
            FIELD + scenes.part("a", thickness=1, polygon=[[1, 2]] * 110_000),
        ),
        "lists 100,000 deep": (".toml", check, "a = " + "[" * 100_000),
        "arithmetic 10,000 deep": (".toml", check, FIELD + f'rotate = "{"(" * 10_000}"'),
        "a drawing of 50 MB": (".svg", draw, " " * 50_000_000),
        "groups 200,000 deep": (".svg", draw, SVG.format("<g>" * 200_000 + "</g>" * 200_000)),
        "a million elements": (".svg", draw, SVG.format("<g/>" * 1_000_000)),
        "entities that grow": (
            ".svg",
            draw,
            f'<!DOCTYPE svg [<!ENTITY a "{"a" * 400}">]>' + SVG.format("&a;" * 10**6),
        ),
        "a trillion clones": (".svg", draw, SVG.format(f'<g id="g0"/>{clones}')),
        "200,000 segments": (".svg", draw, SVG.format(f'<path id="x1" d="M0,0{"h1v1" * 100_000}"/>')),
        "a map of 40,000 tiles": (
            ".toml",
            ["diceland", "play", "--scenario", "{}"],
            f'format = 1\nmap = "{". " * 40_000}"',
        ),
        "a speed of 11 m/s": ("", ["throw", "--board", "1", "-n", "1", "--speed", "11"], ""),
        "7 players": ("", ["play", "--players", ",".join(["steady"] * 7)], ""),
    }
    passed = True
    row("Input", "Time", "Memory")
    with tempfile.TemporaryDirectory() as folder:
        for name, (suffix, command, text) in cases.items():
            path = Path(folder) / f"file{suffix}"
            path.write_text(text, encoding="utf-8")
            seconds, megabytes = run_command(*(word.format(path) for word in command), status=2)
            passed &= row(
                name, f"{seconds:.1f} s", f"{megabytes:.0f} MB", met=seconds <= 2 and megabytes <= 500
            )
    return passed


def costs(text: str) -> dict[str, float]:
    found = {}

    def timed(name: str, work: Callable[[], object]) -> object:
        gc.collect()  # or a step may pay for a collection of what earlier steps left, which outlasts scoring
        start = time.process_time()
        result = work()
        found[name] = time.process_time() - start
        return result

    board = timed("read", lambda: read_board(text))
    timed("check", lambda: (zones_of(board), dicesim.check_board(board)))
    world = timed("build", lambda: Physics("pybullet").new_world(board))
    rests = timed("throw", lambda: world.throw_each(scenes.tumbles(20, 1.0, 1, start=(0, 0), spread=0.5)))
    timed("score", lambda: score_rests(board, rests.join([rests] * 50)))
    with tempfile.TemporaryDirectory() as folder:
        timed("export", lambda: dicesim.export_board(board, Path(folder) / "a.svg"))
        timed("import", lambda: dicesim.import_board(Path(folder) / "a.svg", Path(folder) / "a.toml"))
    return found


def growth() -> bool:
    """How much longer each operation takes when a board is ten times as complex, with the larger board's time
    in brackets. Each time is the best of three. *Build* makes PyBullet's simulation, *Throw* is 20 throws in
    it, and *Score* is 1,000 dice.

    Bound: at most 15x.
    """
    steps = costs(pegs(4))  # so that nothing is still to be imported
    row("Change in the board", *map(str.capitalize, steps))
    passed = True
    for name, make, count in (("parts", pegs, 190), ("corners", wavy, 2000)):
        # The two sizes take turns, and each step's best time counts. No board repeats, as some steps cache.
        turns = [(costs(make(count + turn)), costs(make(10 * (count + turn)))) for turn in range(3)]
        few, many = (
            {step: min(each[step] for each in size) for step in size[0]} for size in zip(*turns, strict=True)
        )
        ratios = {step: many[step] / few[step] for step in few}
        cells = (f"{ratio:.1f}x ({many[step]:.2f} s)" for step, ratio in ratios.items())
        passed &= row(f"{count:,} to {10 * count:,} {name}", *cells, met=max(ratios.values()) <= 15)
    return passed


CHECKS = TIMED = [refusals, growth]
