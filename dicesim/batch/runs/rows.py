"""The rows of a run: their scores, their handfuls, and those that no real die could have."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from dicesim.batch.runs.settings import RunSettings
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import (
    GAME_TYPES,
    RowPlaces,
    Table,
    has_die_numbers,
    numbered,
    row_count,
    rows_of,
)
from dicesim.batch.tables.files import Block, whole
from dicesim.batch.tables.ruler_tables import NOT_A_DIE, sums_up
from dicesim.core import rotations
from dicesim.core.arrays import MAX_SPEED, MAX_SPIN, Bools, Floats, Ints, Launches, Rests, Status
from dicesim.core.errors import InputError, quoted, warn
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.dice import Die, read_faces
from dicesim.model.dice.shapes import COCKED_ANGLE
from dicesim.model.solids import solids_of
from dicesim.model.zones import distinct_zones
from dicesim.physics import DieStates, World
from dicesim.scoring.scores import points_for, score_rests
from dicesim.scoring.stuck import escaped, stuck_in

_FARTHEST_MM = 100_000
# Quaternions are normalised, so this need only stop those with no direction and those that would overflow.
_QUATERNION_LENGTHS = (1e-3, 1e3)

_ROWS_NAMED = 5


def score_columns(board: Board, rests: Rests) -> Table:
    """To lay over the rests' own columns, since no die is a foul on a board without that rule."""
    scores = score_rests(board, rests)
    table = {name: getattr(scores, name) for name in columns.WHOLE_SCORE}
    if not board.is_all_prisms:
        table["stuck_in"] = names = stuck_in(board, rests, scores.zone)
        table["has_escaped"] = escaped(board, rests) & (names == "")
    return table if board.fouls else table | {"foul": np.zeros(len(rests), bool)}


def with_scores(board: Board, table: Table) -> Table:
    """Each die is scored where it lies."""
    return completed(board, table | score_columns(board, columns.rests_in(table, board)))


def completed(board: Board, table: Table) -> Table:
    """Scored dice, with any symbols, with their kinds as the board spells them, and with columns in order."""
    kind, dice = columns.kinds_in(table, board), board.dice if "kind" in table else board.dice[:1]
    words: Table = {}
    if "kind" in table:
        words["kind"] = np.array([die.name for die in dice], object)[kind]
    if any(die.symbols for die in dice):
        words["symbol"] = _by_face(
            [("", *(die.symbols or [""] * die.sides)) for die in dice], kind, table["face"]
        )
    return columns.in_order(table | words)


def _by_face(of_kinds: Sequence[Sequence[object]], kind: Ints, face: Ints) -> NDArray[Any]:
    """Each kind has a cell for each of its faces, from face 0."""
    starts = np.cumsum([0, *map(len, of_kinds)])
    return np.asarray(np.array([cell for cells in of_kinds for cell in cells], object)[starts[kind] + face])


def impossible_scores(board: Board, table: Table) -> Bools:
    face, multiplier, bonus = table["face"], table["multiplier"], table["bonus"]
    zones = {*distinct_zones(board), ("", 0, 0)}
    keys = zip(table["zone"].tolist(), multiplier.tolist(), bonus.tolist(), strict=True)
    kind = columns.kinds_in(table, board)
    known = face.clip(0, np.array([die.sides for die in board.dice])[kind])
    value = _by_face([(0, *die.values) for die in board.dice], kind, known).astype(int)
    is_wrong: Bools = (face != known) | (table["value"] != value)
    is_wrong |= table["points"] != points_for(value, multiplier, table.get("foul", False), bonus)
    is_wrong |= np.array([key not in zones for key in keys], bool)
    return is_wrong


def check_poses(places: RowPlaces, table: Table, pose: tuple[str, ...] = columns.POSE) -> None:
    position, turn, (least, most) = pose[:3], pose[3:], _QUATERNION_LENGTHS
    places.refuse(lengths(table, position) > _FARTHEST_MM, "the die is over 100 m away. Check the units.")
    length, names = lengths(table, turn), ", ".join(turn)
    message = f"{names} are not an orientation. Give a unit quaternion, such as 1, 0, 0, 0."
    places.refuse((length < least) | (length > most), message)
    if (odd := np.abs(length - 1) > 0.02).any():
        places.refuse(odd & sums_up(columns.stacked(table, position + turn), 0.05), NOT_A_DIE)
        warning = f"{names} are not always of length 1, and were scaled to that. Is every row a die?"
        warn(f"{places.path}: {warning}")


class FitCheck:
    """Warns of dice that must have fallen on another board."""

    def __init__(self, board: Board) -> None:
        self._board, self._first, self._count = board, "", 0

    def add(self, places: RowPlaces, table: Table) -> None:
        if (odd := _from_another_board(self._board, columns.rests_in(table, self._board))).any():
            self._first = self._first or places.place(int(odd.argmax()))
            self._count += int(odd.sum())

    def finish(self) -> None:
        if self._count:
            warning = (
                f"this die, and {self._count - 1} more, hover over {self._board.name} or are sunk in it. "
                "Unless they lie on other dice, they fell on another board: "
                "throw them again with `throw --from`."
            )
            warn(f"{self._first}: {warning}")


def lengths(table: Table, names: tuple[str, ...]) -> Floats:
    found: Floats = np.linalg.norm(np.clip(columns.stacked(table, names), -1e100, 1e100), axis=1)
    return found


def as_in_run(
    board: Board, origin: Path, run: RunSettings | None, die: str | None, launch: str | None = None
) -> Board:
    """With the kind of die and the launch zone that are named, or else with those of the run."""
    if run is None:
        return board.using(die, launch)
    kind, zone = run.board.board.die.name, run.board.board.launch_zone.name
    zones = (board.launch_zone, *board.other_launch_zones)
    if die is None and kind not in (each.name for each in board.dice):
        fault = f"its dice are of the kind {quoted(kind)}, which {board.name} lacks"
        raise InputError(f"{origin}: {fault}. Add [dice.{kind}] to that board, or name a kind with `die=`.")
    if launch is None and zone not in (each.name for each in zones):
        fault = f"its dice were thrown from the launch zone {quoted(zone)}, which {board.name} lacks"
        raise InputError(f"{origin}: {fault}. Add [launches.{zone}] to that board, or throw at it afresh.")
    return board.using(die or kind, launch or zone)


def launches_fit(source: Board, board: Board, table: Table) -> bool:
    """Launches that were made for `source` start in the wrong place if its launch zone or die is another."""
    is_held_high = not {"toss", "drop"}.isdisjoint(table["style"].tolist() if "style" in table else ())

    def traits(each: Board) -> tuple[object, ...]:
        zone, die = each.launch_zone, each.die
        return zone.outline, zone.top, zone.height * is_held_high, die.normals.tolist(), die.depths.tolist()

    return traits(source) == traits(board)


def check_source(places: RowPlaces, table: Table, source: Board, board: Board) -> None:
    if not launches_fit(source, board, table):
        warning = f"its launches were made for {source.name}, which has another launch zone or die."
        warn(f"{places.path}: {warning}")


def check_launches(places: RowPlaces, table: Table, world: World) -> None:
    check_poses(places, table, columns.START + columns.START_ORIENTATION)
    for names, limit, unit in ((columns.VELOCITY, MAX_SPEED, "m/s"), (columns.SPIN, MAX_SPIN, "rad/s")):
        message = f"{', '.join(names)} come to more than the limit of {limit:g} {unit}. Check the units."
        places.refuse(lengths(table, names) > limit * (1 + 1e-6), message)
    launches = columns.launches_in(table, world.board)
    if buried := np.flatnonzero(world.buried(launches)).tolist():
        fault = f"the die starts inside or under the table or a part{_likewise(places, buried[1:])}"
        raise places.fault(buried[0], f"{fault}. Raise start_z_mm, which is its centre.")
    for rows in Handfuls.of(table).each() if has_handfuls(table) else ():
        if len(rows) > 1 and (pair := world.overlapping(DieStates.thrown(launches.take(rows)))):
            one, other = sorted(rows[list(pair)].tolist())
            fault = f"the die starts inside that on {places.unit} {places.numbers[one]}, of the same throw"
            raise places.fault(other, f"{fault}. Move them apart, or give each a throw of its own.")


def _likewise(places: RowPlaces, rows: list[int]) -> str:
    """A clause that names the other rows with the same fault."""
    named = [f"{places.unit} {places.numbers[row]}" for row in rows[:_ROWS_NAMED]]
    more = f" and {len(rows) - len(named):,} more" if len(rows) > len(named) else ""
    return f" (also on {', '.join(named)}{more})" if rows else ""


# --- Handfuls: dice that were thrown together. Their rows have the same `throw`, and each its own `die`.


def has_handfuls(table: Table) -> bool:
    return "throw" in table and has_die_numbers(table)


def has_games(table: Table) -> bool:
    return GAME_TYPES.keys() <= table.keys()


def related_dice(table: Table) -> Ints | None:
    """Each die's game, or else its handful, counted from 0. It is None if the dice are independent."""
    if has_games(table) or has_handfuls(table):
        return numbered(table["game" if has_games(table) else "throw"].tolist())[0]
    return None


def handful_columns(throws: range, count: int) -> Table:
    """Those that number the dice. Dice that are thrown alone need no `die`."""
    table = {"throw": np.arange(throws.start, throws.stop).repeat(count)}
    return table | {"die": np.tile(np.arange(count), len(throws))} if count > 1 else table


def throw_handfuls(world: World, launches: Launches, counts: Ints) -> Rests:
    """Each on an empty table, with the next `counts[i]` of the dice."""
    return world.simulate(DieStates.thrown(launches), counts).rests


class Handfuls(NamedTuple):
    """Those of a table, whatever the order of its rows. A die that was thrown alone is a handful of one."""

    rows: Ints  # (dice,), handful by handful
    counts: Ints  # (handfuls,)

    @classmethod
    def of(cls, table: Table) -> Self:
        if not has_handfuls(table):
            return cls(np.arange(row_count(table)), np.ones(row_count(table), np.int64))
        keys = (table[name].tolist() for name in ("game", "throw") if name in table)
        handful = numbered(list(zip(*keys, strict=True)))[0]
        return cls(np.lexsort([table["die"], handful]), np.bincount(handful))

    def each(self) -> list[Ints]:
        """The rows of each."""
        return np.split(self.rows, self.counts.cumsum()[:-1])

    def thrown(self, world: World, launches: Launches) -> Rests:
        """Both are in the order of the table."""
        return throw_handfuls(world, launches.take(self.rows), self.counts).take(np.argsort(self.rows))


def uncut(blocks: Iterable[Block], groups: Ints) -> Iterator[Block]:
    """The same rows, in blocks that part no group. `groups` has a number for that of every row."""
    _, from_the_end, group = np.unique(groups[::-1], return_index=True, return_inverse=True)
    last_row = (len(groups) - 1 - from_the_end[group])[::-1]
    may_end, held, done = np.maximum.accumulate(last_row) == np.arange(len(groups)), list[Block](), 0
    for places, table in blocks:
        ends = np.flatnonzero(may_end[done : (done := done + row_count(table))])
        cut = int(ends.max(initial=-1)) + 1
        head, tail = ((places.rows(rows), rows_of(table, rows)) for rows in (slice(cut), slice(cut, None)))
        if cut:
            yield whole([*held, head])
            held.clear()
        held.append(tail)


# --- Spotting rests that belong to another board, or another die.

# Under the thinnest card. It grows for a die so large that leaning short of cocked lifts its centre by more.
_HEIGHT_TOLERANCE = 0.4 * MM
_BLOCK = 4096


def _from_another_board(board: Board, rests: Rests) -> Bools:
    """Which dice lie flat, yet hover over what is beneath them or are sunk in it."""
    found = np.zeros(len(rests), dtype=bool)
    for kind in np.unique(rests.kind).tolist():
        found[rests.kind == kind] = _misplaced(board, board.dice[kind], rests.take(rests.kind == kind))
    return found


def _misplaced(board: Board, die: Die, rests: Rests) -> Bools:
    solids = solids_of(board)
    nearby = shapely.STRtree([solid.outline for solid in solids])
    # By a ramp, a mesh or a raised part, there is no one height to compare with.
    parts = (solid.part for solid in solids)
    heights = np.array([part.top.height if part.is_level and part.is_prism else np.inf for part in parts])
    flat = np.flatnonzero((rests.status == Status.SETTLED) & ~read_faces(die, rests.orientation)[1])
    tolerance = max(_HEIGHT_TOLERANCE, die.radius * math.sin(COCKED_ANGLE))
    found = np.zeros(len(rests), dtype=bool)
    for start in range(0, len(flat), _BLOCK):
        rows = flat[start : start + _BLOCK]
        turn = rotations.matrices(rests.orientation[rows])
        corners = rests.position[rows, None] + die.core @ turn.transpose(0, 2, 1)
        lowest_face = (turn[:, 2] @ die.normals.T).argmin(axis=1)
        dice, feet = np.nonzero(die.is_on_face.T[lowest_face])
        soles = shapely.convex_hull(shapely.linestrings(corners[dice, feet, :2], indices=dice))
        dice, beneath = nearby.query(soles, "intersects")
        floor = np.full(len(rows), -np.inf)
        np.maximum.at(floor, dice, heights[beneath])
        gaps = np.abs(rests.position[rows, 2] - die.depths[lowest_face] - floor)
        found[rows] = (floor < np.inf) & (gaps > tolerance)
    return found
