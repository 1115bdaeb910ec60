"""Scoring the rows of a table, and finding rests and launches that no real die could have."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.board import Board
from dicesim.board.zones import distinct_zones
from dicesim.core.arrays import MAX_SPEED, MAX_SPIN, Bools, Floats, Ints, Rests
from dicesim.core.errors import DicesimWarning, InputError, quoted
from dicesim.physics import DieStates, World
from dicesim.runs.handfuls import Handfuls, has_handfuls
from dicesim.runs.settings import RunSettings
from dicesim.scoring.scores import points_for, score_rests
from dicesim.scoring.stuck import escaped, stuck_in
from dicesim.scoring.wrong_board import from_another_board
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces
from dicesim.tables.ruler_tables import NOT_A_DIE, sums_up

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
        warnings.warn(f"{places.path}: {warning}", DicesimWarning, stacklevel=2)


class FitCheck:
    """Warns of dice that must have fallen on another board."""

    def __init__(self, board: Board) -> None:
        self._board, self._first, self._count = board, "", 0

    def add(self, places: RowPlaces, table: Table) -> None:
        if (odd := from_another_board(self._board, columns.rests_in(table, self._board))).any():
            self._first = self._first or places.place(int(odd.argmax()))
            self._count += int(odd.sum())

    def finish(self) -> None:
        if self._count:
            warning = (
                f"this die, and {self._count - 1} more, hover over {self._board.name} or are sunk in it. "
                "Unless they lie on other dice, they fell on another board: "
                "throw them again with `throw --from`."
            )
            warnings.warn(f"{self._first}: {warning}", DicesimWarning, stacklevel=2)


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
        warnings.warn(f"{places.path}: {warning}", DicesimWarning, stacklevel=2)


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
