"""What a run says of a tower: the dice that stick or escape, and how well it mixes their faces."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table, row_count
from dicesim.core import stats
from dicesim.core.arrays import Bools, Floats
from dicesim.core.stats import GameSums, Share
from dicesim.model.dice import Die

# Dice that stick in one part are told apart by height, in bands of this many millimetres.
_BAND_MM = 20


@dataclass(frozen=True)
class StuckPlace:
    """The mean place of their centres."""

    part: str
    share: Share
    x_mm: float
    y_mm: float
    z_mm: float


@dataclass(frozen=True)
class Mixing:
    """Of the dice that began with one face up, and neither stuck nor fell off the table."""

    face_up: int
    dice: int
    same_face: Share
    fair_share: float
    memory: Share  # the least share of their results that would have to change to give equal odds
    fairness_p: float | None  # of the chi-square test of that. None with too few to tell


@dataclass(frozen=True)
class TowerSummary:
    """The shares are None unless the board has a mesh or a raised part."""

    stuck: Share | None
    escaped: Share | None
    stuck_places: list[StuckPlace]  # from the commonest
    mixing: Mixing | None  # None unless every die began with the same face up


def tower_endings(table: Table) -> dict[str, Bools]:
    if not table.keys() >= set(columns.OF_A_TOWER):
        return {}
    return {"stuck": table["stuck_in"] != "", "escaped": table["has_escaped"]}


def tower_measures(table: Table) -> dict[str, Bools]:
    """For comparing runs."""
    same = {"same face up": table["face"] == table["start_face"]} if "start_face" in table else {}
    return tower_endings(table) | same


def can_be_read(table: Table) -> Bools:
    return np.asarray((table["face"] > 0) & (table.get("stuck_in", "") == ""))


class TowerCounts:
    def __init__(self) -> None:
        self._counts, self._start_faces, self._dice = Counter[Hashable](), set[int](), 0
        self._places: dict[Any, Floats] = defaultdict(lambda: np.zeros(3))
        self._by_handful, self._faces_by_handful = GameSums(), GameSums()

    def add(self, table: Table, handful: stats.Groups) -> None:
        self._dice += row_count(table)
        ended = tower_endings(table)
        measures: dict[Any, Bools] = {**ended, **dict(_by_place(table) if ended else ())}
        for key in measures.keys() - ended.keys():
            self._places[key] += columns.stacked(table, columns.POSITION)[measures[key]].sum(axis=0)
        self._counts.update({key: int(rows.sum()) for key, rows in measures.items()})
        if handful is not None and measures:
            self._by_handful.add(handful, measures.items())
        if "start_face" in table:
            self._start_faces.update(table["start_face"].tolist())
            faces = table["face"][is_read := can_be_read(table)]
            self._counts.update(faces.tolist())
            if handful is not None:
                self._faces_by_handful.add(handful[is_read], ((f, faces == f) for f in set(faces.tolist())))

    def summary(self, die: Die) -> TowerSummary:
        def share(key: Hashable) -> Share:
            return self._by_handful.share(key, self._counts[key], self._dice)

        places = [
            StuckPlace(key[0], share(key), *(total / self._counts[key]).round(1).tolist())
            for key, total in sorted(self._places.items(), key=lambda each: (-self._counts[each[0]], each[0]))
        ]
        stuck, escaped = (share(key) if key in self._counts else None for key in ("stuck", "escaped"))
        return TowerSummary(stuck, escaped, places, self._mixing(die))

    def _mixing(self, die: Die) -> Mixing | None:
        faces, sums = range(1, die.sides + 1), self._faces_by_handful
        counts = np.array([self._counts[face] for face in faces])
        if len(self._start_faces) != 1 or (start := min(self._start_faces)) not in faces or not counts.any():
            return None
        total = int(counts.sum())
        weight = min(sums.weight(f, count * (total - count) / total) for f, count in enumerate(counts, 1))
        same = sums.share(start, self._counts[start], total)
        p = stats.fairness(counts, 1 / weight) if weight * total >= stats.LEAST_PER_CELL * die.sides else None
        return Mixing(start, total, same, 1 / die.sides, stats.unevenness(counts, weight), p)


def _by_place(table: Table) -> Iterator[tuple[tuple[str, float], Bools]]:
    parts, bands = table["stuck_in"], table["z_mm"] // _BAND_MM
    for part, band in set(zip(parts[parts != ""].tolist(), bands[parts != ""].tolist(), strict=True)):
        yield (part, band), (parts == part) & (bands == band)
