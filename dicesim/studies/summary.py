"""What a table of scored dice says about a board."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from dicesim import stats
from dicesim.board import Board
from dicesim.board.zones import zones_of
from dicesim.core.arrays import Bools, Status
from dicesim.exchange.columns import Table, rests_in
from dicesim.stats import Estimate, Share

# Pearson's test misleads with fewer expected in a cell.
_LEAST_PER_FACE = 5


@dataclass(frozen=True)
class ZoneShare:
    zone: str
    multiplier: int
    share: Share


@dataclass(frozen=True)
class Summary:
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


def summarise(board: Board, table: Table) -> Summary:
    rests = rests_in(table)
    throws = len(rests)

    def share(chosen: Bools) -> Share:
        return stats.share(int(chosen.sum()), throws)

    landed = Counter(zip(table["zone"].tolist(), table["multiplier"].tolist(), strict=True))
    zones = dict.fromkeys((zone.name, zone.multiplier) for zone in zones_of(board))
    faces = np.array([np.sum(table["face"] == face) for face in range(1, len(board.die.normals) + 1)])
    return Summary(
        throws=throws,
        mean_points=stats.mean(table["points"]),
        zones=[ZoneShare(*zone, stats.share(landed[zone], throws)) for zone in zones],
        missed=share(table["zone"] == ""),
        faces={
            face: stats.share(count, int(faces.sum())) for face, count in enumerate(faces.tolist(), start=1)
        },
        fairness_p=stats.fairness(faces) if faces.mean() >= _LEAST_PER_FACE else None,
        fouls=share(rests.foul),
        cocked=share(table["cocked"]),
        settled=share(rests.status == Status.SETTLED),
        off_table=share(rests.status == Status.OFF_TABLE),
        timed_out=share(rests.status == Status.TIMED_OUT),
    )
