"""The columns of a table of throws, and their conversion to and from the arrays that layers share."""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dicesim.core.arrays import Bools, Floats, Ints, Launches, Rests, Status, Touch, to_mm
from dicesim.core.errors import InputError, quoted, suggestion
from dicesim.model import Board

Table = dict[str, NDArray[Any]]
_Cell = TypeVar("_Cell", bound=Hashable)

INTENT = ("aim_x_mm", "aim_y_mm", "speed_m_s", "push_mm")
START = ("start_x_mm", "start_y_mm", "start_z_mm")
START_ORIENTATION = ("start_qw", "start_qx", "start_qy", "start_qz")
VELOCITY = ("vx_m_s", "vy_m_s", "vz_m_s")
SPIN = ("wx_rad_s", "wy_rad_s", "wz_rad_s")
LAUNCH = START + START_ORIENTATION + VELOCITY + SPIN

POSITION = ("x_mm", "y_mm", "z_mm")
ORIENTATION = ("qw", "qx", "qy", "qz")
POSE = POSITION + ORIENTATION
SCORE = ("face", "cocked", "zone", "multiplier", "points")
# Earlier releases did not write these. Their faces were worth their numbers, and their zones had no bonus.
LATER_SCORE = ("value", "bonus")
WHOLE_SCORE = SCORE + LATER_SCORE
OF_A_TOWER = ("stuck_in", "has_escaped")  # only on a board with a mesh or a raised part
READ_FROM_A_POSE = (*WHOLE_SCORE, "symbol", *OF_A_TOWER)

# The columns that every throw has, in the order in which dicesim writes them.
TYPES: dict[str, type] = {
    "throw": int,
    "style": str,
    **dict.fromkeys((*INTENT, *LAUNCH, *POSE), float),
    "status": Status,
    "foul": bool,
    **dict(zip(WHOLE_SCORE, (int, bool, str, int, int, int, int), strict=True)),
}
# Only some tables have these, or `die`, which numbers the dice of a handful.
NAME_TYPES: dict[str, type] = dict.fromkeys(("kind", "launch", "symbol", "touched"), str)
TOWER_TYPES: dict[str, type] = {"start_face": int, "stuck_in": str, "has_escaped": bool}
KNOWN_TYPES: dict[str, type] = {"throw": int, "die": int} | TYPES | NAME_TYPES | TOWER_TYPES

# Every match begins with these. In any other table, the names are the user's own.
GAME_TYPES: dict[str, type] = {"game": int, "game_seed": int}

# What people call the column of the numbers that real dice showed, with the likeliest first.
ROLL_NAMES = ("face", "value", "result", "roll", "rolls")


def ruler_column(name: str) -> tuple[str, str | None] | None:
    """The axis and the unit of a column such as x_mm or "Y (inches)". A plain x or y has no unit."""
    found = re.fullmatch(r"([xy])[\W_]*?(?:(?:in[\W_]+)?(mm|cm|in)(?:ch|ches)?\W*)?", name.strip().lower())
    return (found[1], found[2]) if found else None


def in_order(table: Table) -> Table:
    """Known columns in their usual order, then any others."""
    return {name: table[name] for name in KNOWN_TYPES if name in table} | table


def with_later_score(table: Table) -> Table:
    """Scored dice from an earlier release gain the columns that they lack. Any other table stays as it is."""
    if table.keys() >= set(WHOLE_SCORE) or not table.keys() >= set(SCORE):
        return table
    names = list(table)
    ours = {name: table[name] for name in names[: names.index("points") + 1]}
    return ours | {"value": table["face"].copy(), "bonus": np.zeros_like(table["face"])} | table


def from_rows(types: Mapping[str, type], rows: Sequence[Sequence[Any]]) -> Table:
    """Each row has a cell for each of `types`, in their order."""
    cells = zip(types.items(), zip(*rows, strict=True), strict=True)
    return {
        name: np.array(column, dtype=kind if kind in (int, float, bool) else object)
        for (name, kind), column in cells
    }


def row_count(table: Table) -> int:
    return len(next(iter(table.values())))


def joined(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


class GrowingTable:
    """Joins tables without holding their rows twice."""

    def __init__(self) -> None:
        self.columns: Table = {}  # not to be used until the last table is added

    def add(self, table: Table) -> None:
        """A column that only some tables have is NaN in the rows of the others."""
        before, count = row_count(self.columns) if self.columns else 0, row_count(table)
        for name in {**self.columns, **table}:
            new = table[name] if name in table else np.full(count, math.nan)
            if (column := self.columns.get(name)) is None:
                self.columns[name] = (
                    np.concatenate([np.full(before, math.nan), new]) if before else new.copy()
                )
                continue
            column = self.columns[name] = column.astype(np.result_type(column, new), copy=False)
            column.resize(len(column) + len(new), refcheck=False)
            column[len(column) - len(new) :] = new


def mapped(cells: NDArray[Any], function: Callable[[Any], Any], kind: type = object) -> NDArray[Any]:
    """`function` of each cell. It is called once for each distinct cell, in their order."""
    listed = cells.tolist()
    results = {cell: function(cell) for cell in dict.fromkeys(listed)}
    return np.fromiter(map(results.__getitem__, listed), kind, len(listed))


def numbered(cells: list[_Cell]) -> tuple[Ints, list[_Cell]]:
    """Each cell's index among the distinct ones, and those. Unlike np.unique, it takes cells of any type."""
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
    return np.array([numbers[cell] for cell in cells], np.int64), list(numbers)


def cell_text(cell: object) -> str:
    """Without the spaces round it, or the quotes that such a space has hidden from the reader."""
    if cell is None or (isinstance(cell, float | np.floating) and math.isnan(cell)):
        return ""
    return re.sub(r'^ +"(.*)" *$', r"\1", str(cell)).strip()


def touched_cell(names: Sequence[str]) -> str:
    """Such as "table > ramp". A > that stands alone in a name is doubled, so that it reads back whole."""
    return " > ".join(re.sub(r"(?<!\S)>+(?!\S)", r">\g<0>", name) for name in names)


def touched_names(cell: str) -> tuple[str, ...]:
    """The inverse of `touched_cell`."""
    return tuple(re.sub(r"(?<!\S)>(>+)(?!\S)", r"\1", name) for name in re.split(r"\s+>\s+", cell) if name)


def rows_of(table: Table, rows: slice | NDArray[Any]) -> Table:
    return {name: column[rows] for name, column in table.items()}


def stacked(table: Table, names: tuple[str, ...]) -> Floats:
    return np.column_stack([table[name] for name in names])


def has_die_numbers(table: Table) -> bool:
    """A `die` column that does not hold whole numbers is the user's own."""
    return "die" in table and table["die"].dtype.kind == "i"


def kinds_in(table: Table, board: Board) -> Ints:
    """As indices into the board's dice. Without a `kind`, a die is of the one in use."""
    if "kind" not in table:
        return np.zeros(row_count(table), np.int64)
    kinds = {die.name: index for index, die in enumerate(board.dice)}

    def index_of(cell: object) -> int:
        if (name := cell_text(cell).lower() or board.die.name) not in kinds:
            fault = f"the column kind has {quoted(cell)}, which is no kind of die on {board.name}"
            raise InputError(f"{fault}. {suggestion(name, kinds)} If the column is your own, rename it.")
        return kinds[name]

    return mapped(table["kind"], index_of, int)


def launch_values(launches: Launches) -> Floats:
    """(n, 13), in the order of `LAUNCH`."""
    return np.hstack([to_mm(launches.position), launches.orientation, launches.velocity, launches.spin])


def launch_columns(launches: Launches) -> Table:
    return dict(zip(LAUNCH, launch_values(launches).T, strict=True))


def launches_in(table: Table, board: Board) -> Launches:
    start, turn, velocity, spin = (
        stacked(table, names) for names in (START, START_ORIENTATION, VELOCITY, SPIN)
    )
    return Launches(start / 1000, turn, velocity, spin, kinds_in(table, board)).as_stored()


def rest_columns(rests: Rests) -> Table:
    pose = np.hstack([to_mm(rests.position), rests.orientation])
    words = np.array([status.word for status in Status], dtype=object)
    return dict(zip(POSE, pose.T, strict=True)) | {"status": words[rests.status], "foul": rests.foul}


def touched_column(rests: Rests) -> Table:
    return {"touched": mapped(rests.touched, touched_cell)}


def rests_in(table: Table, board: Board) -> Rests:
    """Without `status` and `foul` columns, every die is taken as settled and fair."""
    count = row_count(table)
    codes: dict[str, Status] = {status.word: status for status in Status}
    status = (
        mapped(table["status"], codes.__getitem__, int)
        if "status" in table
        else np.full(count, Status.SETTLED)
    )
    first_touch = np.where(table.get("foul", np.zeros(count, bool)), Touch.BOARD, Touch.LAUNCH_ZONE)
    pose = stacked(table, POSITION) / 1000, stacked(table, ORIENTATION)
    return Rests(*pose, status, first_touch, kinds_in(table, board))


# --- Where a table's rows are in its file, for messages.


@dataclass(frozen=True)
class RowPlaces:
    path: Path
    unit: str  # "line" in a text file, and otherwise "row"
    numbers: Ints  # of each row, from 1

    def rows(self, kept: Bools | Ints | slice) -> "RowPlaces":
        return replace(self, numbers=self.numbers[kept])

    def place(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[row]}"

    def fault(self, row: int, message: str) -> InputError:
        return InputError(f"{self.place(row)}: {message}")

    def refuse(self, faulty: Bools, message: str) -> None:
        """Raise the fault of the first row that is `faulty`, if any is."""
        if faulty.any():
            raise self.fault(int(faulty.argmax()), message)
