"""Scoring a table of real dice, whose places were noted with a ruler."""

from typing import Any

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.zones import ZoneKey
from dicesim.core.arrays import Floats, Ints, Rests, Status, Touch
from dicesim.core.errors import InputError, folded_key
from dicesim.core.units import MM
from dicesim.dice import face_up
from dicesim.reports.text_tables import TextTable, table_text
from dicesim.runs.rolls import faces_showing, roll_column
from dicesim.scoring.ruler_stops import NO_ZONE, Call, call_zones, heights_under
from dicesim.scoring.scores import face_values, points_for
from dicesim.tables import columns
from dicesim.tables.columns import Table, cell_text, mapped
from dicesim.tables.reader import TableFile, check_columns
from dicesim.tables.ruler_tables import TOO_CLOSE, RulerTable, read_ruler_table

COULD_BE = "could_be"

# The middle of a die is judged by eye, however fine the ruler.
_LEAST_ERROR = 2 * MM
# Where a die that left the table is said to be, since every row needs a place.
_FLOOR = (0, 0, -0.75)
_MOST_LISTED = 100
_REPLACED = (*columns.POSE, "status", *columns.WHOLE_SCORE, TOO_CLOSE, COULD_BE)


def read_stops(file: TableFile, board: Board) -> RulerTable:
    table, top = read_ruler_table(file), board.table.outline
    left, near, right, far = (f"{length / MM:g}" for length in top.bounds)
    table.places.refuse(
        ~table.is_off & ~shapely.dwithin(top, shapely.points(np.nan_to_num(table.stops)), board.die.radius),
        f"the die is not on the table, where x is from {left} to {right} mm and y from {near} to {far}. "
        "Check the units, and measure from the middle of the board's front edge.",
    )
    return table


def score_stops(board: Board, stops: RulerTable) -> Table:
    """Each die is given the pose of one that lies flat there."""
    from dicesim.tables.cells import parsed, to_arrow  # only a command that reads a file waits for pyarrow

    faces, is_on, count = _faces(stops, board), ~stops.is_off, len(stops.stops)
    called = iter(call_zones(board, stops.stops[is_on], faces[is_on], max(stops.step / 2, _LEAST_ERROR)))
    calls = [next(called) if each else Call(NO_ZONE, ()) for each in is_on]
    kept = {
        folded_key(name) if folded_key(name) in columns.TYPES else name: cells
        for name, cells in stops.others.items()
        if folded_key(name) not in _REPLACED
    }
    check_columns(stops.places.path, kept, (), {"foul": bool})
    known = to_arrow({name: cells for name, cells in kept.items() if name in columns.TYPES})
    kept |= parsed({name: known[name] for name in known.column_names}, stops.places, columns.TYPES, ())
    foul, values = kept.pop("foul", np.zeros(count, bool)) & board.fouls, face_values(board, faces)
    multipliers, bonuses = np.array([call.zone[1:] for call in calls]).T
    scores: Table = {
        "face": faces,
        "cocked": np.zeros(count, bool),
        "zone": np.array([call.zone.name for call in calls], dtype=object),
        "multiplier": multipliers,
        "points": points_for(values, multipliers, foul, bonuses),
        "value": values,
        "bonus": bonuses,
        TOO_CLOSE: np.array([bool(call.others) for call in calls]),
        COULD_BE: np.array([" or ".join(map(_name, call.others)) for call in calls], dtype=object),
    }
    return columns.in_order(columns.rest_columns(_flat_rests(board, stops, faces, foul)) | scores | kept)


def _name(zone: ZoneKey) -> str:
    return zone.name or "no zone"


def _faces(stops: RulerTable, board: Board) -> Ints:
    """0 for a die that left the table."""
    if (name := roll_column(stops.others, ("face", "value"))) is None:
        fix = "Add one with the number that each die shows, or give z_mm, qw, qx, qy and qz."
        raise InputError(f'{stops.places.path}, header: there is no column "face". {fix}')
    values, is_on, faces = board.die.values, ~stops.is_off, np.zeros(len(stops.stops), dtype=np.int64)
    # A person writes down what is printed. Only dicesim's own tables number the faces.
    if {"face", "value", "multiplier"} <= set(map(folded_key, stops.others)):
        values = tuple(range(1, board.die.sides + 1))
    faces[is_on] = faces_showing(
        values, name, mapped(stops.others[name][is_on], cell_text), stops.places.rows(is_on)
    )
    return faces


def _flat_rests(board: Board, stops: RulerTable, faces: Ints, foul: np.ndarray) -> Rests:
    die, places, shown = board.die, np.nan_to_num(stops.stops), np.maximum(faces, 1)
    heights = heights_under(board, places) + die.depths[die.undersides[shown - 1]]
    position: Floats = np.where(stops.is_off[:, None], _FLOOR, np.column_stack([places, heights]))
    status = np.where(stops.is_off, Status.OFF_TABLE, Status.SETTLED)
    orientation = face_up(die, shown, np.zeros(len(faces))).round(9)
    return Rests(position, orientation, status, np.where(foul, Touch.BOARD, Touch.LAUNCH_ZONE))


def close_calls(table: Table) -> list[dict[str, Any]]:
    """Each die of a scored ruler table that is too near an edge to call. Dice count from 1."""
    return [
        {
            "die": row + 1,
            **{name: table[name][[row]].tolist()[0] for name in ("x_mm", "y_mm", "zone", COULD_BE)},
        }
        for row in np.flatnonzero(table[TOO_CLOSE]).tolist()
    ]


def close_calls_text(table: Table) -> str:
    if not (calls := close_calls(table)):
        return "No die is too near an edge to call."
    rows = [
        (str(each["die"]), f"{each['x_mm']:zg}, {each['y_mm']:zg}", each["zone"] or "no zone", each[COULD_BE])
        for each in calls[:_MOST_LISTED]
    ]
    more = "\nFor the rest, see the column too_close of --out." if len(calls) > _MOST_LISTED else ""
    listed = table_text(TextTable(("Row", "At, in mm", "Counted as", "Could be"), rows))
    return f"Too near an edge to call: {len(calls)} of {columns.row_count(table)}.\n{listed}{more}"
