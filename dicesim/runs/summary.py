"""What a table of scored dice says about a board, and what a zone that is seldom hit can do to that."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dicesim import stats
from dicesim.board import Board
from dicesim.board.parts import scoring_text
from dicesim.board.zones import ZoneKey, distinct_zones
from dicesim.core.arrays import Bools, Ints, Status
from dicesim.core.errors import quoted
from dicesim.dice import Die
from dicesim.dice.faces import has_alike_faces
from dicesim.scoring.scores import points_for
from dicesim.stats import Estimate, GameSums, Limits, Share
from dicesim.tables.columns import GAME_TYPES, Table, row_count
from dicesim.tables.ruler_tables import TOO_CLOSE

_Cell = TypeVar("_Cell", bound=Hashable)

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

# A zone is rare while it has fewer hits than this, and less than this share of the throws.
_FEW_HITS, _SMALL_SHARE = 10, 0.05
# It is high if its stake is more than this many times the mean of the lower zones that dice scored on.
_HIGH = 10


@dataclass(frozen=True)
class ZoneShare:
    zone: str
    multiplier: int
    share: Share
    bonus: int = 0

    @property
    def label(self) -> str:
        return f"{self.zone} {scoring_text(self.multiplier, self.bonus)}"


@dataclass(frozen=True)
class GroupShare:
    """All the zones that score alike, taken together."""

    multiplier: int
    bonus: int
    zones: list[str]
    share: Share

    @property
    def label(self) -> str:
        members = self.zones[0] if len(self.zones) == 1 else f"{len(self.zones)} zones"
        return f"{scoring_text(self.multiplier, self.bonus)} ({members})"


@dataclass(frozen=True)
class FaceSummary:
    """Shares are of the dice that stayed on the table."""

    throws: int
    faces: dict[int, Share]  # of real dice, the first face of each value stands for all that have it
    fairness_p: float | None  # None with too few throws to tell
    face_values: dict[int, int]
    faces_alike: bool  # whether the die's shape gives them equal odds


@dataclass(frozen=True)
class RunSummary(FaceSummary):
    """These shares are of all throws."""

    mean_points: Estimate
    zones: list[ZoneShare]
    missed: Share
    fouls: Share
    cocked: Share
    settled: Share
    off_table: Share
    timed_out: Share
    warnings: list[str]  # about the intervals
    zone_groups: list[GroupShare]  # from the most points to the fewest


def face_summary(
    die: Die, counted: Counter[int], throws: int, by_value: bool, sums: GameSums | None = None
) -> FaceSummary:
    """With `by_value`, faces that show the same could not be told apart. `sums` are those of any games."""
    values, sums, p = dict(enumerate(die.values, start=1)), sums or GameSums(), None
    alike = Counter(die.values.index(value) + 1 if by_value else face for face, value in values.items())
    counts, odds = np.array([counted[face] for face in alike]), np.array(list(alike.values())) / die.sides
    if (
        len(counts) > 1
        and (total := counts.sum()) * min(alike.values()) / die.sides >= _LEAST_PER_FACE
        and sums.games != 1
    ):
        inflation = sums.inflation(alike, total - counts.mean()) if sums.games else 1
        p = stats.fairness(counts, inflation, sums.games or None, odds)
    faces = {face: _share(sums, face, counted[face], int(counts.sum())) for face in alike}
    return FaceSummary(throws, faces, p, values, has_alike_faces(die))


class ThrowCounts:
    """Counts of scored dice, taken a table at a time, so that no row need be kept.

    Rows that have a match's `game` and `game_seed` are not taken to be independent within a game.
    """

    def __init__(self) -> None:
        self.throws, self._are_real = 0, False
        self._points: Counter[int] = Counter()
        self._faces: Counter[int] = Counter()
        self._zones: Counter[ZoneKey] = Counter()
        self._endings: Counter[str] = Counter()
        self._by_game, self._faces_by_game = GameSums(), GameSums()

    @property
    def games(self) -> int:
        """0 if each die was thrown alone."""
        return self._by_game.games

    @property
    def points_squares(self) -> float:
        """The sum of the points' squared deviations from their mean."""
        values, counts = self._points_histogram()
        return float(counts @ (values - np.average(values, weights=counts)) ** 2)

    def add(self, table: Table) -> None:
        self.throws += row_count(table)
        self._are_real = TOO_CLOSE in table
        self._points.update(table["points"].tolist())
        self._faces.update(table["face"].tolist())
        self._zones.update({ZoneKey(*key): count for key, count in Counter(_zone_keys(table)).items()})
        self._endings.update({name: int(rows.sum()) for name, rows in endings(table).items()})
        if GAME_TYPES.keys() <= table.keys() and row_count(table):
            game, on_table = _numbered(table["game"].tolist())[0], table["face"] > 0
            faces = table["face"][on_table]
            self._by_game.add(game, _measures(table))
            self._faces_by_game.add(game[on_table], ((face, faces == face) for face in set(faces.tolist())))

    def mean_points(self, board: Board) -> Estimate:
        weight = self._by_game.weight("points", self.points_squares)
        return stats.counted_mean(*self._points_histogram(), points_limits(board), weight)

    def warnings(self, board: Board) -> list[str]:
        return _rare_zone_warnings(board, self._zones, self.points_squares)

    def summary(self, board: Board) -> RunSummary:
        ended: dict[str, Any] = {
            name: _share(self._by_game, name, self._endings[name], self.throws) for name in ENDINGS
        }
        if not (board.fouls or self.games or self._endings["fouls"]):
            ended["fouls"] = Share(0.0, 0.0, 0.0, 0)
        return RunSummary(
            **vars(face_summary(board.die, self._faces, self.throws, self._are_real, self._faces_by_game)),
            mean_points=self.mean_points(board),
            zones=[
                ZoneShare(zone.name, zone.multiplier, self._zone_share(zone), zone.bonus)
                for zone in distinct_zones(board)
            ],
            **ended,
            warnings=self.warnings(board),
            zone_groups=self._zone_groups(board),
        )

    def _zone_share(self, zone: ZoneKey) -> Share:
        return _share(self._by_game, zone, self._zones[zone], self.throws)

    def _zone_groups(self, board: Board) -> list[GroupShare]:
        groups: dict[tuple[int, int], list[ZoneKey]] = {}
        for zone in sorted(distinct_zones(board), key=lambda each: -each.mean_points(board.die)):
            groups.setdefault((zone.multiplier, zone.bonus), []).append(zone)
        return [
            GroupShare(
                *scoring,
                [zone.name for zone in zones],
                _share(self._by_game, scoring, sum(self._zones[zone] for zone in zones), self.throws),
            )
            for scoring, zones in groups.items()
        ]

    def _points_histogram(self) -> tuple[NDArray[Any], NDArray[Any]]:
        values, counts = np.array(sorted(self._points.items())).T
        return values, counts


def _share(sums: GameSums, name: Hashable, count: int, trials: int) -> Share:
    return stats.share(count, trials, sums.weight(name, count * (trials - count) / max(trials, 1)))


def _measures(table: Table) -> Iterator[tuple[Hashable, NDArray[Any]]]:
    """Each that is of all throws, with its value in each row."""
    yield "points", table["points"]
    yield from endings(table).items()
    zone, keys = _numbered(list(_zone_keys(table)))
    for number, key in enumerate(keys):
        yield key, zone == number
    is_on_a_zone = table["zone"] != ""
    for multiplier, bonus in {(multiplier, bonus) for name, multiplier, bonus in keys if name}:
        yield (
            (multiplier, bonus),
            is_on_a_zone & (table["multiplier"] == multiplier) & (table["bonus"] == bonus),
        )


def _zone_keys(table: Table) -> Iterator[tuple[str, int, int]]:
    return zip(*(table[name].tolist() for name in ("zone", "multiplier", "bonus")), strict=True)


def _numbered(cells: list[_Cell]) -> tuple[NDArray[Any], list[_Cell]]:
    """Each cell's index among the distinct ones, and those. Unlike np.unique, it takes cells of any type."""
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
    return np.array([numbers[cell] for cell in cells]), list(numbers)


def has_status(table: Table, status: Status) -> Bools:
    """Without a `status` column, every die is taken as settled."""
    if "status" not in table:
        return np.full(row_count(table), status == Status.SETTLED)
    found: Bools = table["status"] == status.word
    return found


def endings(table: Table) -> dict[str, Bools]:
    """Which rows count toward each of `ENDINGS`."""
    fouls = table["foul"] if "foul" in table else np.zeros(row_count(table), bool)
    ended: dict[str, Bools] = {status.word: has_status(table, status) for status in Status}
    return {"missed": table["zone"] == "", "fouls": fouls, "cocked": table["cocked"], **ended}


def points_limits(board: Board) -> Limits:
    """Of one throw. What may not have come up yet is an average face on the best zone, or on the worst.

    The mean may be near either of those, so the other may be as far from it as the two are apart.
    """
    points = np.array([_points_by_face(board, zone) for zone in (*distinct_zones(board), ZoneKey("", 0))])
    gain, loss = (float(side.clip(min=0).mean(axis=1).max()) for side in (points, -points))
    return Limits(int(points.min()), int(points.max()), unseen=gain + loss)


def _rare_zone_warnings(board: Board, hits: Counter[ZoneKey], squares: float) -> list[str]:
    """Names the highest rare zone, if there is one, that leaves more doubt than all the throws' spread does.

    `hits` has every throw. `squares` is the points' sum of squared deviations.
    """
    few = min(_FEW_HITS, _SMALL_SHARE * hits.total())
    stakes = {zone: _stake(board, zone) for zone in (*distinct_zones(board), *hits)}
    for zone in sorted(distinct_zones(board), key=lambda each: -stakes[each]):
        most = int(np.abs(_points_by_face(board, zone)).max())
        if hits[zone] >= few or (hits[zone] + 1) * most**2 <= squares:
            continue
        lower = {each: count for each, count in hits.items() if 0 < stakes[each] < stakes[zone]}
        lower = lower or {ZoneKey("", 1): 1}
        usual = sum(_stake(board, each) * count for each, count in lower.items()) / sum(lower.values())
        if stakes[zone] > _HIGH * usual:
            fault = f"the rare zone {quoted(zone.name)} ({zone.scoring}) of {board.name} rules mean points"
            size = "is worth" if zone.mean_points(board.die) >= 0 else "costs"
            cause = f"it {size} a lot, and was hit fewer than {_FEW_HITS} times"
            return [f"{fault}: {cause}. The interval is wide to allow for that. More throws will narrow it."]
    return []


def _points_by_face(board: Board, zone: ZoneKey) -> Ints:
    return np.asarray(points_for(np.array(board.die.values), zone.multiplier, False, zone.bonus))


def _stake(board: Board, zone: ZoneKey) -> int:
    """How much is won or lost there, over all the faces."""
    return int(np.abs(_points_by_face(board, zone)).sum())
