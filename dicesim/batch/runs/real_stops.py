"""Scoring real dice, from their places as someone noted them with a ruler."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from dicesim.batch.runs.real_rolls import _roll_column, faces_showing
from dicesim.batch.runs.rows import completed
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table, cell_text, mapped
from dicesim.batch.tables.files import TableFile, check_columns
from dicesim.batch.tables.ruler_tables import TOO_CLOSE, RulerTable, read_ruler_table
from dicesim.core.arrays import Floats, Ints, Rests, Status, Touch
from dicesim.core.errors import InputError, folded_key
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.dice import face_up
from dicesim.model.outlines import soles_of
from dicesim.model.parts import SAME_LEVEL
from dicesim.model.solids import solids_of
from dicesim.model.zones import ZoneKey, zones_of
from dicesim.reports.text_tables import TextTable, table_text
from dicesim.scoring.scores import face_values, points_for

_COULD_BE = "could_be"

# The middle of a die is judged by eye, however fine the ruler.
_LEAST_ERROR = 2 * MM
# Where a die that left the table is said to be, since every row needs a place.
_FLOOR = (0, 0, -0.75)
_MOST_LISTED = 100
# People name their dice, so that column stays their own.
_TYPES = {name: kind for name, kind in columns.KNOWN_TYPES.items() if name != "die"}
_REPLACED = (*columns.POSE, "status", *columns.READ_FROM_A_POSE, TOO_CLOSE, _COULD_BE)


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
    from dicesim.batch.tables.formats import (  # only a command that reads a file waits for pyarrow
        parsed,
        to_arrow,
    )

    faces, is_on, count = _faces(stops, board), ~stops.is_off, len(stops.stops)
    called = iter(_call_zones(board, stops.stops[is_on], faces[is_on], max(stops.step / 2, _LEAST_ERROR)))
    calls = [next(called) if each else Call(_NO_ZONE, ()) for each in is_on]
    kept = {
        folded_key(name) if folded_key(name) in _TYPES else name: cells
        for name, cells in stops.others.items()
        if folded_key(name) not in _REPLACED
    }
    if "kind" in kept:
        fix = "Give each kind a table of its own, and name it with `die=`."
        stops.places.refuse(columns.kinds_in(kept, board) > 0, f"the die is not of the kind in use. {fix}")
    check_columns(stops.places.path, kept, (), {"foul": bool})
    known = to_arrow({name: cells for name, cells in kept.items() if name in _TYPES})
    kept |= parsed({name: known[name] for name in known.column_names}, stops.places, _TYPES, ())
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
        _COULD_BE: np.array([" or ".join(map(_name, call.others)) for call in calls], dtype=object),
    }
    return completed(board, columns.rest_columns(_flat_rests(board, stops, faces, foul)) | scores | kept)


def _name(zone: ZoneKey) -> str:
    return zone.name or "no zone"


def _faces(stops: RulerTable, board: Board) -> Ints:
    """0 for a die that left the table."""
    if (name := _roll_column(stops.others, ("face", "value"))) is None:
        fix = "Add one with the number that each die shows, or give z_mm, qw, qx, qy and qz."
        raise InputError(f'{stops.places.path}, header: there is no column "face". {fix}')
    values, symbols = board.die.values, board.die.symbols
    is_on, faces = ~stops.is_off, np.zeros(len(stops.stops), dtype=np.int64)
    # A person writes down what is printed. Only dicesim's own tables number the faces.
    if {"face", "value", "multiplier"} <= set(map(folded_key, stops.others)):
        values, symbols = tuple(range(1, board.die.sides + 1)), ()
    faces[is_on] = faces_showing(
        values, symbols, name, mapped(stops.others[name][is_on], cell_text), stops.places.rows(is_on)
    )
    return faces


def _flat_rests(board: Board, stops: RulerTable, faces: Ints, foul: np.ndarray) -> Rests:
    die, places, shown = board.die, np.nan_to_num(stops.stops), np.maximum(faces, 1)
    heights = _heights_under(board, places) + die.depths[die.undersides[shown - 1]]
    position: Floats = np.where(stops.is_off[:, None], _FLOOR, np.column_stack([places, heights]))
    status = np.where(stops.is_off, Status.OFF_TABLE, Status.SETTLED)
    orientation = face_up(die, shown, np.zeros(len(faces))).round(9)
    return Rests(position, orientation, status, np.where(foul, Touch.BOARD, Touch.LAUNCH_ZONE))


def close_calls(table: Table) -> list[dict[str, Any]]:
    """Each die of a scored ruler table that is too near an edge to call. Dice count from 1."""
    return [
        {
            "die": row + 1,
            **{name: table[name][[row]].tolist()[0] for name in ("x_mm", "y_mm", "zone", _COULD_BE)},
        }
        for row in np.flatnonzero(table[TOO_CLOSE]).tolist()
    ]


def close_calls_text(table: Table) -> str:
    if not (calls := close_calls(table)):
        return "No die is too near an edge to call."
    rows = [
        (
            str(each["die"]),
            f"{each['x_mm']:zg}, {each['y_mm']:zg}",
            each["zone"] or "no zone",
            each[_COULD_BE],
        )
        for each in calls[:_MOST_LISTED]
    ]
    more = "\nFor the rest, see the column too_close of --out." if len(calls) > _MOST_LISTED else ""
    listed = table_text(TextTable(("Row", "At, in mm", "Counted as", "Could be"), rows))
    return f"Too near an edge to call: {len(calls)} of {columns.row_count(table)}.\n{listed}{more}"


# --- Which zone a die is on, when all that is known is roughly where its centre is, and its face.
# It may be turned any way, and may lean on a rim. So each die is also tried with the least and the greatest
# reach that it could have, at each place that the ruler could have meant.

_NO_ZONE = ZoneKey("", 0)
_AROUND = np.array([(math.cos(turn), math.sin(turn)) for turn in np.arange(8) * math.tau / 8])


class Call(NamedTuple):
    zone: ZoneKey  # the likeliest
    others: tuple[ZoneKey, ...]  # that it could be on instead


def _heights_under(board: Board, places: Floats) -> Floats:
    """Of the highest top at each of `places` (n, 2). It is 0 beside the table."""
    if not board.is_all_prisms:
        problem = f"{board.name} has a mesh or a raised part, so x and y do not tell where a die lies"
        raise InputError(f"{problem}. Give whole poses, with z_mm and qw, qx, qy, qz.")
    solids, heights = solids_of(board), np.zeros(len(places))
    nearby = shapely.STRtree([each.outline for each in solids])
    under, found = nearby.query(shapely.points(places), "intersects")
    tops = np.array([solid.part.top for solid in solids])[found]
    np.maximum.at(heights, under, tops[:, 0] + np.sum(tops[:, 1:] * places[under], axis=1))
    return heights


def _call_zones(board: Board, stops: Floats, faces: Ints, error: float) -> list[Call]:
    """For each of `stops` (n, 2), which may be out by `error`."""
    values, soles = face_values(board, faces), soles_of(board.die)
    least, greatest = min(sole.inner for sole in soles), max(sole.outer for sole in soles)
    likeliest = _best_zones(board, stops, values, (least + greatest) / 2, leans=False)
    possible = [
        _best_zones(board, stops + error * offset, values, reach, leans)
        for offset in (np.zeros(2), *_AROUND)
        for reach, leans in ((least, False), (greatest, True))
    ]
    return [
        Call(zone, tuple(dict.fromkeys(other for other in others if other != zone)))
        for zone, *others in zip(likeliest, *possible, strict=True)
    ]


def _best_zones(board: Board, centres: Floats, values: Ints, reach: float, leans: bool) -> list[ZoneKey]:
    """Of those within `reach` of each centre, and not below what it is over."""
    zones, die, best = zones_of(board), board.die, [_NO_ZONE] * len(centres)
    points, floors = shapely.points(centres), _heights_under(board, centres)
    near = shapely.STRtree([zone.outline for zone in zones]).query(points, "dwithin", die.radius)
    merits: dict[int, tuple[int, int, float]] = {}
    for row, zone in ((row, zones[index]) for row, index in near.T.tolist()):
        rise, distance = zone.top.at(centres[[row]])[0] - floors[row], zone.outline.distance(points[row])
        # A die that leans on a step touches it further out than its sole reaches.
        is_held = distance <= reach + leans * min(max(rise, 0), die.radius - reach)
        merit = points_for(int(values[row]), zone.multiplier, False, zone.bonus), zone.multiplier, -distance
        if is_held and -SAME_LEVEL < rise < die.inradius and merit > merits.get(row, (-math.inf,)):
            merits[row], best[row] = merit, zone.key
    return best
