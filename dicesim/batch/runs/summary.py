"""What a run says about a board: its statistics, and their tables for the terminal and the report."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.batch.runs.rows import has_games, related_dice
from dicesim.batch.runs.towers import TowerCounts, TowerSummary
from dicesim.batch.tables.columns import Table, numbered, row_count, touched_names
from dicesim.batch.tables.ruler_tables import TOO_CLOSE
from dicesim.core import stats
from dicesim.core.arrays import Bools, Ints, Status
from dicesim.core.errors import printable, quoted
from dicesim.core.stats import Estimate, GameSums, Limits, Share
from dicesim.model import Board
from dicesim.model.dice import Die
from dicesim.model.dice.shapes import has_alike_faces
from dicesim.model.parts import scoring_text
from dicesim.model.zones import ZoneKey, distinct_zones
from dicesim.reports.text_tables import TextTable, shares_table, table_text
from dicesim.scoring.scores import points_for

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


# --- The summary of a run as tables of text, which the terminal and the report both show.

_MANY_ROWS = 20
_MOST_TOUCHED = 12
_CLEARLY_UNFAIR = 0.01


def zone_shares(summary: RunSummary, group_zones: bool = False) -> list[tuple[str, Share]]:
    zones = summary.zone_groups if group_zones else summary.zones
    return [*((zone.label, zone.share) for zone in zones), ("missed", summary.missed)]


def zones_table(summary: RunSummary, group_zones: bool = False, title: str = "Zone") -> TextTable:
    return shares_table(title, zone_shares(summary, group_zones))


def zones_text(summary: RunSummary, group_zones: bool = False, title: str = "Zone") -> str:
    """The table, with a hint if it is long and grouping would shorten it."""
    text = table_text(zones_table(summary, group_zones, title))
    zones, groups = len(summary.zones), len(summary.zone_groups)
    if group_zones or zones <= max(_MANY_ROWS, groups):
        return text
    return f"{text}\nAdd --group-zones to see these {zones} zones by multiplier and bonus, in {groups} rows."


def face_shares(summary: FaceSummary) -> list[tuple[str, Share]]:
    """Each is named by its number, with any symbol, and by its value too if any face's differs."""
    values, symbols, shares = summary.face_values, summary.face_symbols, summary.faces.items()

    def named(number: int, faces: list[int]) -> str:
        shown = ", ".join(dict.fromkeys(symbols[face] or "blank" for face in faces if symbols))
        return f"{number}: {shown}" if shown not in ("", str(number)) else str(number)

    if all(face == value for face, value in values.items()):
        return [(named(face, [face]), share) for face, share in shares]
    if len(shares) < len(values):  # real dice, whose faces are known by their values alone
        alike = {face: [each for each in values if values[each] == values[face]] for face in summary.faces}
        return [
            (f"{named(values[face], alike[face])} (on {len(alike[face])} of {len(values)})", share)
            for face, share in shares
        ]
    return [(f"{named(face, [face])} (worth {values[face]})", share) for face, share in shares]


def kinds_of(summary: RunSummary) -> dict[str, FaceSummary]:
    """Each kind of die that was thrown, by the words that follow "Face" in a title."""
    others = {f" of {kind}": faces for kind, faces in summary.other_kinds.items()}
    return (
        {"": summary, **others} if sum(each.throws for each in others.values()) < summary.throws else others
    )


def faces_table(summary: FaceSummary, of: str = "") -> TextTable:
    return shares_table(f"Face{of}", face_shares(summary))


def faces_text(summary: FaceSummary, of: str = "") -> str:
    return f"{table_text(faces_table(summary, of))}\n{fairness_line(summary)}"


def fairness_line(summary: FaceSummary) -> str:
    result = "too few to test" if summary.fairness_p is None else f"p = {summary.fairness_p:.3f}"
    uneven = "" if summary.faces_alike else ". The die's faces differ in shape or balance"
    return f"Chi-square test of equal odds: {result}{uneven}"


def may_foul(summary: RunSummary) -> bool:
    return bool(summary.fouls.high)


def endings_tables(summary: RunSummary) -> list[TextTable]:
    """Each die has one ending. A foul or a cocked die has one too, so those are counted apart."""
    tables = {
        "Ending": ["settled", "off_table", "timed_out"],
        "Also": [*["fouls"] * may_foul(summary), "cocked", *["stuck", "escaped"] * bool(summary.stuck)],
    }
    return [
        shares_table(title, ((ENDINGS.get(name, name), getattr(summary, name)) for name in names))
        for title, names in tables.items()
    ]


def touched_table(summary: RunSummary) -> TextTable | None:
    """Of the commonest things. It is None if all the dice met the same ones, and the same first."""
    if all(share.value in (0, 1) for each in summary.touched for share in (each.share, each.first)):
        return None
    shown, more = summary.touched[:_MOST_TOUCHED], len(summary.touched) > _MOST_TOUCHED
    title = f"Touched ({len(shown)} of {len(summary.touched)})" if more else "Touched"
    header, rows = shares_table(title, ((printable(each.name), each.share) for each in shown))
    firsts = (f"{each.first.value:.1%}" if each.first.count else "" for each in shown)
    return TextTable((*header, "First"), [(*row, first) for row, first in zip(rows, firsts, strict=True)])


def stuck_table(summary: RunSummary) -> TextTable | None:
    """Of the commonest places."""
    if not (shown := summary.stuck_places[:_MOST_TOUCHED]):
        return None
    header, rows = shares_table("Stuck in", ((printable(each.part), each.share) for each in shown))
    places = (f"{each.x_mm:z.0f},{each.y_mm:z.0f}, {each.z_mm:z.0f} high" for each in shown)
    return TextTable((*header, "Around, in mm"), [(*row, at) for row, at in zip(rows, places, strict=True)])


def mixing_lines(summary: RunSummary) -> list[str]:
    if not (mixing := summary.mixing):
        return []
    if not summary.faces_alike:
        verdict = "The die's faces differ in shape or balance, and this includes its own bias."
    elif mixing.fairness_p is None:
        verdict = "They are too few to tell whether the result depends on that face."
    elif mixing.fairness_p < _CLEARLY_UNFAIR:
        verdict = f"The result still depends on that face (p is under {_CLEARLY_UNFAIR})."
    else:
        verdict = f"No clear dependence on that face shows (p = {mixing.fairness_p:.3f})."
    same = f"{mixing.same_face.formatted('.1%')}, where a fair roll gives {mixing.fair_share:.1%}"
    return [
        f"Face {mixing.face_up} was up at the start. Dice that could be read: {mixing.dice}.",
        f"Same face up again: {same}",
        f"Face memory: {mixing.memory.formatted('.1%')} of results would have to change for equal odds",
        verdict,
    ]


def summary_blocks(summary: RunSummary, group_zones: bool = False) -> list[str]:
    points, touched = summary.mean_points, touched_table(summary)
    kind = "95% interval " if points.margin else ""
    interval = "" if points.low is None else f"  ({kind}{points.ends()})"
    return [
        f"Mean points{' of a die' * bool(summary.handfuls)}: {points.value:.2f}{interval}",
        zones_text(summary, group_zones),
        *(faces_text(faces, of) for of, faces in kinds_of(summary).items()),
        *map(table_text, filter(None, [*endings_tables(summary), stuck_table(summary), touched])),
        *filter(None, ["\n".join(mixing_lines(summary))]),
    ]
