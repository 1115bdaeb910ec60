"""Whether `tune` finds its way back to a board whose answer is known.

    python benchmarks/recovery.py [--only printed|raised]

Each board's zone shares are measured at known params, and made its goals. The search starts far away, and the
board that it writes is measured again on fresh throws.

A check: exits with 1 if a share is out by more than a goal's own tolerance plus sampling error, or if the
tuning with its checks took too long.
"""

import tempfile
import time
from pathlib import Path

import scenes

import dicesim
from dicesim.core.stats import difference
from dicesim.design.goals import Goal, share_of
from dicesim.model import read_board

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
    print(f"Known {known}; found {tuning.params} in {seconds:.0f} s, of {len(tuning.candidates)} candidates")
    passed, before = seconds <= limit, {change.measure: change.first for change in tuning.changes}
    for zone, share in shares.items():
        error = difference(truth.columns["zone"] == zone, again.columns["zone"] == zone)
        start = before[share_of(zone)].value
        print(
            f"  {zone}: goal {share:.1%}, from {start:.1%} to {share + error.value:.1%} ±{error.margin:.1%}"
        )
        passed &= abs(error.value) <= Goal(share_of(zone), share, share).tolerance(share) + error.margin
    return passed


def printed(scale: float) -> bool:
    fixed, hand = (
        "aim = [0, 150]\nspeed = 1.55\npush = -3\n",
        {"aim": (0, 0.15), "speed": 1.55, "push": -0.003},
    )
    return recovers(PRINTED + FIELD, {"size": 70, "place": 120}, 60, scale, fixed, **hand)


def raised(scale: float) -> bool:
    """Each candidate has the aim that is found for it."""
    return recovers(RAISED + FIELD + WALL, {"rise": 3, "place": 225}, 120, scale)


if __name__ == "__main__":
    scenes.run_checks(__doc__, [printed, raised])
