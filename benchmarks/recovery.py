"""Whether `tune` finds its way back to a board whose answer is known.

A board's zone shares are measured at known parameters, and made its goals. The search starts far from those
values, and the board that it writes is measured with 4,000 new throws. It may find other values than the
known ones, because different values can give the same shares.

Bound: each share is within its goal's own tolerance plus sampling error, and the tuning keeps to its time.
"""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import dicesim
from benchmarks.tools import row
from dicesim.core.stats import difference
from dicesim.design.goals import Goal, share_of
from dicesim.model import read_board
from tests import scenes

FIELD = scenes.part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)
PRINTED = """
[params]
size = { value = 15, min = 10, max = 120, step = 1 }
place = { value = 270, min = 40, max = 280, step = 2 }
""" + scenes.part("spot", radius="size", at=[0, "place"], on="field", thickness=0, multiplier=3)
RAISED = """
[params]
rise = { value = 9, min = 1, max = 10, step = 0.5 }
place = { value = 65, min = 60, max = 240, step = 5 }
""" + scenes.part("shelf", rect=[200, 120], at=[0, "place"], on="field", thickness="rise", multiplier=3)
WALL = scenes.part("wall", rect=[300, 6], at=[0, 303], thickness=30)
THROWS = 4000


def recovers(
    text: str, known: dict[str, float], limit: float, scale: float, goals: str = "", **hand: object
) -> bool:
    scenes.NUMBA.prepare()
    count, text = int(THROWS * scale), f"format = 1\n{text}"
    truth = dicesim.throw(read_board(text, params=known), count, seed=1, **hand)
    shares = {zone.zone: zone.share.value for zone in truth.summary().zones}
    goals += "".join(f"share.{zone} = {share}\n" for zone, share in shares.items())
    with tempfile.TemporaryDirectory() as folder:
        out, start = Path(folder) / "tuned.toml", time.perf_counter()
        tuning = dicesim.tune(read_board(f"{text}[goals]\n{goals}"), out, seed=2, seconds=limit)
        seconds = time.perf_counter() - start
        again = dicesim.throw(out, count, seed=3, **hand)
    print(f"The goals came from {_listed(known)}. The search found {_listed(tuning.params)}", end=", ")
    print(f"in {seconds:.0f} s and {len(tuning.candidates)} candidates.")
    row("Zone", "Goal", "At the start", "Tuned")
    passed, before = seconds <= limit, {change.measure: change.first for change in tuning.changes}
    for zone, share in shares.items():
        error = difference(truth.columns["zone"] == zone, again.columns["zone"] == zone)
        start = before[share_of(zone)].value
        met = abs(error.value) <= Goal(share_of(zone), share, share).tolerance(share) + error.margin
        tuned = f"{share + error.value:.1%} ± {error.margin:.1%}"
        passed &= row(zone, f"{share:.1%}", f"{start:.1%}", tuned, met=met)
    return passed


def _listed(params: Mapping[str, float]) -> str:
    return " and ".join(f"`{name}` = {value:g}" for name, value in params.items())


def printed(scale: float) -> bool:
    """The size and place of a printed zone are tuned, with a fixed aim, in at most 60 s."""
    fixed, hand = (
        "aim = [0, 150]\nspeed = 1.55\npush = -3\n",
        {"aim": (0, 0.15), "speed": 1.55, "push": -0.003},
    )
    return recovers(PRINTED + FIELD, {"size": 70, "place": 120}, 60, scale, fixed, **hand)


def raised(scale: float) -> bool:
    """The thickness and place of a raised zone are tuned, with a search for each candidate's aim, in at most
    120 s.
    """
    return recovers(RAISED + FIELD + WALL, {"rise": 3, "place": 225}, 120, scale)


CHECKS = TIMED = [printed, raised]
