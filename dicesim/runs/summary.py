"""What a table of scored dice says about a board."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from dicesim import stats
from dicesim.board import Board
from dicesim.board.zones import zone_keys
from dicesim.core.arrays import Bools, Status
from dicesim.stats import Estimate, Share
from dicesim.tables.columns import Table, rests_in, row_count

# Pearson's test misleads with fewer expected in a cell.
_LEAST_PER_FACE = 5

# The fields of a summary that say how throws ended, each with its words for people.
ENDINGS = {
    "missed": "missed",
    "settled": "settled",
    "off_table": "off the table",
    "timed_out": "timed out",
    "fouls": "foul",
    "cocked": "cocked",
}


@dataclass(frozen=True)
class ZoneShare:
    zone: str
    multiplier: int
    share: Share

    @property
    def label(self) -> str:
        return f"{self.zone} x{self.multiplier}"


@dataclass(frozen=True)
class RunSummary:
    """Shares are of all throws, but those of faces, which are of the dice that stayed on the table."""

    throws: int
    mean_points: Estimate
    zones: list[ZoneShare]
    missed: Share
    faces: dict[int, Share]
    fairness_p: float | None  # None with too few throws to tell
    fouls: Share
    cocked: Share
    settled: Share
    off_table: Share
    timed_out: Share


class ThrowCounts:
    """Counts of scored dice, taken a table at a time, so that no row need be kept."""

    def __init__(self) -> None:
        self.throws = 0
        self._points: Counter[int] = Counter()
        self._faces: Counter[int] = Counter()
        self._zones: Counter[tuple[str, int]] = Counter()
        self._endings: Counter[str] = Counter()

    def add(self, table: Table) -> None:
        self.throws += row_count(table)
        self._points.update(table["points"].tolist())
        self._faces.update(table["face"].tolist())
        self._zones.update(zip(table["zone"].tolist(), table["multiplier"].tolist(), strict=True))
        self._endings.update({name: int(rows.sum()) for name, rows in endings(table).items()})

    @property
    def mean_points(self) -> Estimate:
        return stats.mean(*np.array(sorted(self._points.items())).T)

    def summary(self, board: Board) -> RunSummary:
        faces = np.array([self._faces[face] for face in range(1, len(board.die.normals) + 1)])
        return RunSummary(
            throws=self.throws,
            mean_points=self.mean_points,
            zones=[
                ZoneShare(*zone, stats.share(self._zones[zone], self.throws)) for zone in zone_keys(board)
            ],
            faces={
                face: stats.share(count, int(faces.sum())) for face, count in enumerate(faces.tolist(), 1)
            },
            fairness_p=stats.fairness(faces) if faces.mean() >= _LEAST_PER_FACE else None,
            **{name: stats.share(self._endings[name], self.throws) for name in ENDINGS},
        )


def endings(table: Table) -> dict[str, Bools]:
    """Which rows count toward each of `ENDINGS`."""
    rests = rests_in(table)
    ended: dict[str, Bools] = {status.word: rests.status == status for status in Status}
    return {"missed": table["zone"] == "", "fouls": rests.foul, "cocked": table["cocked"], **ended}
