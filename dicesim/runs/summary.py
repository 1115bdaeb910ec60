"""What a table of scored dice says about a board, and what a zone that is seldom hit can do to that."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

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
from dicesim.runs.handfuls import has_games, related_dice
from dicesim.runs.towers import TowerCounts, TowerSummary
from dicesim.scoring.scores import points_for
from dicesim.stats import Estimate, GameSums, Limits, Share
from dicesim.tables.columns import Table, numbered, row_count, touched_names
from dicesim.tables.ruler_tables import TOO_CLOSE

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
class TouchShare:
    """The dice that met one thing, and those that met it before anything else."""

    name: str
    share: Share
    first: Share


@dataclass(frozen=True)
class FaceSummary:
    """Shares are of the dice that stayed on the table."""

    throws: int
    faces: dict[int, Share]  # of real dice, the first face of each value stands for all that have it
    fairness_p: float | None  # None with too few throws to tell
    face_values: dict[int, int]
    faces_alike: bool  # whether the die's shape gives them equal odds
    face_symbols: dict[int, str]  # empty if the die has numerals


@dataclass(frozen=True)
class RunSummary(TowerSummary, FaceSummary):
    """These shares are of all the dice. Its own faces are those of the board's `die`."""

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
    handfuls: int  # 0 if each die was thrown alone
    touched: list[TouchShare]  # from the commonest; empty if the rows do not say
    other_kinds: dict[str, FaceSummary]


def face_summary(
    die: Die, counted: Counter[int], throws: int, by_value: bool, sums: GameSums | None = None
) -> FaceSummary:
    """With `by_value`, faces that show the same could not be told apart. `sums` are those of any games."""
    values, sums, p = dict(enumerate(die.values, start=1)), sums or GameSums(), None
    alike = Counter(die.values.index(value) + 1 if by_value else face for face, value in values.items())
    if by_value:
        counted = Counter(
            {face: sum(counted[f] for f in values if values[f] == values[face]) for face in alike}
        )
    counts, odds = np.array([counted[face] for face in alike]), np.array(list(alike.values())) / die.sides
    if (
        len(counts) > 1
        and (total := counts.sum()) * min(alike.values()) / die.sides >= stats.LEAST_PER_CELL
        and sums.games != 1
    ):
        inflation = sums.inflation(alike, total - counts.mean()) if sums.games else 1
        p = stats.fairness(counts, inflation, sums.games or None, odds)
    faces = {face: sums.share(face, counted[face], int(counts.sum())) for face in alike}
    return FaceSummary(throws, faces, p, values, has_alike_faces(die), dict(enumerate(die.symbols, start=1)))


class ThrowCounts:
    """Counts of scored dice, taken a table at a time, so that no row need be kept.

    The dice of a game, or of a handful, are not taken to be independent. They must come in one table.
    """

    def __init__(self) -> None:
        self.throws, self._are_real, self._are_of_games = 0, False, False
        self._points: Counter[int] = Counter()
        self._faces: dict[str, Counter[int]] = defaultdict(Counter)  # by kind, which is "" if unsaid
        self._zones: Counter[ZoneKey] = Counter()
        self._endings: Counter[str] = Counter()
        self._touches: Counter[tuple[str, str]] = Counter()
        self._by_game, self._of_a_tower = GameSums(), TowerCounts()
        self._faces_by_game: dict[str, GameSums] = defaultdict(GameSums)

    @property
    def handfuls(self) -> int:
        """0 if each die was thrown alone, or in a game."""
        return 0 if self._are_of_games else self._by_game.games

    @property
    def points_squares(self) -> float:
        """The sum of the points' squared deviations from their mean."""
        values, counts = self._points_histogram()
        return float(counts @ (values - np.average(values, weights=counts)) ** 2)

    def add(self, table: Table) -> None:
        self.throws += row_count(table)
        self._are_real, self._are_of_games = TOO_CLOSE in table, has_games(table)
        self._points.update(table["points"].tolist())
        self._zones.update({ZoneKey(*key): count for key, count in Counter(_zone_keys(table)).items()})
        self._endings.update({name: int(rows.sum()) for name, rows in endings(table).items()})
        self._touches.update({key: int(rows.sum()) for key, rows in touches(table)})
        if (game := related_dice(table)) is not None and row_count(table):
            self._by_game.add(game, _measures(table))
        self._of_a_tower.add(table, game)
        for kind, rows in _by_kind(table):
            self._faces[kind].update(table["face"][rows].tolist())
            if game is not None:
                faces = table["face"][on_table := rows & (table["face"] > 0)]
                shown = ((face, faces == face) for face in set(faces.tolist()))
                self._faces_by_game[kind].add(game[on_table], shown)

    def points_limits(self, board: Board) -> Limits:
        return points_limits(board, filter(None, self._faces))

    def mean_points(self, board: Board) -> Estimate:
        weight = self._by_game.weight("points", self.points_squares)
        return stats.counted_mean(*self._points_histogram(), self.points_limits(board), weight)

    def warnings(self, board: Board) -> list[str]:
        return _rare_zone_warnings(board, self._zones, self.points_squares)

    def summary(self, board: Board) -> RunSummary:
        ended: dict[str, Any] = {
            name: self._by_game.share(name, self._endings[name], self.throws) for name in ENDINGS
        }
        if not (board.fouls or self._endings["fouls"]):
            ended["fouls"] = Share(0.0, 0.0, 0.0, 0)
        own = board.die.name if board.die.name in self._faces else ""
        return RunSummary(
            **vars(replace(self._face_summary(board, own), throws=self.throws)),
            **vars(self._of_a_tower.summary(board.die)),
            mean_points=self.mean_points(board),
            zones=[
                ZoneShare(zone.name, zone.multiplier, self._zone_share(zone), zone.bonus)
                for zone in distinct_zones(board)
            ],
            **ended,
            warnings=self.warnings(board),
            zone_groups=self._zone_groups(board),
            handfuls=self.handfuls,
            touched=self._touch_shares(),
            other_kinds={
                kind: self._face_summary(board, kind) for kind in sorted(self._faces.keys() - {own, ""})
            },
        )

    def _face_summary(self, board: Board, kind: str) -> FaceSummary:
        counted, sums = self._faces.get(kind, Counter()), self._faces_by_game.get(kind)
        return face_summary(board.using(kind or None).die, counted, counted.total(), self._are_real, sums)

    def _touch_shares(self) -> list[TouchShare]:
        def share(*key: str) -> Share:
            return self._by_game.share(key, self._touches[key[0], key[1]], self.throws)

        names = {name for _, name in self._touches}
        found = (TouchShare(name, share("touched", name), share("first", name)) for name in names)
        return sorted(found, key=lambda each: (-each.share.count, -each.first.count, each.name))

    def _zone_share(self, zone: ZoneKey) -> Share:
        return self._by_game.share(zone, self._zones[zone], self.throws)

    def _zone_groups(self, board: Board) -> list[GroupShare]:
        groups: dict[tuple[int, int], list[ZoneKey]] = {}
        for zone in sorted(distinct_zones(board), key=lambda each: -each.mean_points(board.die)):
            groups.setdefault((zone.multiplier, zone.bonus), []).append(zone)
        return [
            GroupShare(
                *scoring,
                [zone.name for zone in zones],
                self._by_game.share(scoring, sum(self._zones[zone] for zone in zones), self.throws),
            )
            for scoring, zones in groups.items()
        ]

    def _points_histogram(self) -> tuple[NDArray[Any], NDArray[Any]]:
        values, counts = np.array(sorted(self._points.items())).T
        return values, counts


def _measures(table: Table) -> Iterator[tuple[Hashable, NDArray[Any]]]:
    """Each that is of all throws, with its value in each row."""
    yield "points", table["points"]
    yield from endings(table).items()
    yield from touches(table)
    zone, keys = numbered(list(_zone_keys(table)))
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


def _by_kind(table: Table) -> Iterator[tuple[str, Bools]]:
    if "kind" not in table:
        return iter([("", np.ones(row_count(table), bool))])
    kind, names = numbered(table["kind"].tolist())
    return ((name, kind == number) for number, name in enumerate(names))


def touches(table: Table) -> Iterator[tuple[tuple[str, str], Bools]]:
    """Which dice met each thing, as ("touched", name), and which met it first, as ("first", name)."""
    cell, cells = numbered(table["touched"].tolist() if "touched" in table else [])
    holders = defaultdict[tuple[str, str], list[int]](list)
    for number, names in enumerate(map(touched_names, cells)):
        for key in (*(("touched", name) for name in names), *(("first", name) for name in names[:1])):
            holders[key].append(number)
    for key, numbers in holders.items():
        yield key, np.bincount(numbers, minlength=len(cells)).astype(bool)[cell]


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


def points_limits(board: Board, kinds: Iterable[str] = ()) -> Limits:
    """Of one die, of any of `kinds` or else the one in use.

    What may not have come up yet is an average face on the best zone, or on the worst.
    The mean may be near either of those, so the other may be as far from it as the two are apart.
    """
    zones, boards = (*distinct_zones(board), ZoneKey("", 0)), [*map(board.using, kinds)] or [board]
    points = [_points_by_face(each, zone) for each in boards for zone in zones]
    gain, loss = (max(float((sign * each).clip(min=0).mean()) for each in points) for sign in (1, -1))
    every = np.concatenate(points)
    return Limits(int(every.min()), int(every.max()), unseen=gain + loss)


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
