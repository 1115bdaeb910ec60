"""From a drawing to a board file."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
import shapely.affinity
from pydantic import Field, ValidationError

from dicesim.board import Board, load_board
from dicesim.board.outlines import ARC_TOLERANCE
from dicesim.board.toml.assembly import assemble
from dicesim.board.toml.reading import MAX_BYTES
from dicesim.board.toml.schema import FORMAT, BoardError, BoardSpec
from dicesim.board.toml.writing import shape_keys, toml_table
from dicesim.core.documents import check_format
from dicesim.core.errors import DicesimWarning, InputError, printable, quoted
from dicesim.core.files import PathLike, parse_toml
from dicesim.core.output_files import check_output, write_text
from dicesim.core.stored import Stored
from dicesim.core.units import MM
from dicesim.fabrication.svg.problems import Problems
from dicesim.fabrication.svg.shapes import DETAILS, DrawnShape, read_shapes
from dicesim.fabrication.unique_names import LONGEST_NAME, UniqueNames

_CARD = 2 * MM
_PRINTED = (0.0, 0.0)


class PieceDetails(Stored):
    """What an exported piece carries, but for the multiplier and thickness in its name."""

    name: str
    zone: str | None = None
    on: str | None = None
    middle_mm: tuple[float, float] | None = None  # of its bounds, on the board; print goes where it is drawn
    fill: str | None = None  # as exported, by which a new colour is noticed
    rotate: float = 0  # of a ramp
    material: str | None = None
    color: str | None = None
    label: str | None = None


class SheetDetails(Stored):
    """What an exported sheet carries: the board's name, and its tables other than [[parts]]."""

    format: int = FORMAT
    name: str | None = None
    tables: Annotated[dict[str, dict[str, Any]], Field(default_factory=dict)]


@dataclass(frozen=True, eq=False)
class _Drawn:
    """A shape, and how it stacks."""

    shape: DrawnShape
    name: str
    thickness: tuple[float, float]
    on: "_Drawn | None"
    details: PieceDetails | None

    @property
    def height(self) -> float:
        return self.thickness[0] + (self.on.height if self.on else 0)

    @property
    def shift(self) -> tuple[float, float] | None:
        """From the sheet to the board, if it was exported or is drawn on a piece that was."""
        if self.details is None or self.details.middle_mm is None:
            return self.on.shift if self.on else None
        left, near, right, far = self.shape.outline.bounds
        x, y = self.details.middle_mm
        return x * MM - (left + right) / 2, y * MM - (near + far) / 2


def import_board(
    drawing: PathLike, out: PathLike, *, width: float | None = None, overwrite: bool = False
) -> Board:
    """Write the board that an SVG draws. With a `width` in metres, the drawing is scaled to that."""
    path, out = Path(drawing), Path(out)
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: a board is a TOML file. End its name in .toml.")
    check_output(out, overwrite)
    if width is not None and not 0 < width < math.inf:
        raise InputError("the width must be above 0. Give that of the board, or leave it out.")
    shapes, whole = read_shapes(path, width)
    sheet = SheetDetails.from_document(whole, path)
    try:
        check_format(sheet.format, FORMAT)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    drawn = _stacked(path, shapes)

    loose = [each.shape.outline for each in drawn if each.shift is None]
    left, near, right, _ = shapely.total_bounds(loose or [drawn[0].shape.outline])
    title = sheet.name or printable(path.stem)[:LONGEST_NAME].strip() or None
    blocks = [toml_table(None, {"format": FORMAT, "name": title})]
    parts = [_keys(each, each.shift or (-(left + right) / 2, -near)) for each in drawn]
    blocks += [toml_table("[parts]", keys) for keys in parts]
    tables = _for_zones(sheet.tables, {p["zone"] or p["name"] for p in parts if p["multiplier"] is not None})
    blocks += [toml_table(name, table) for name, table in tables.items() if name.isidentifier()]
    text = "\n".join(blocks)
    _check_board(path, text, drawn)
    _warn_of_lost_print(path, drawn)
    write_text(out, text, overwrite=overwrite)
    return load_board(out)


def _for_zones(tables: dict[str, dict[str, Any]], zones: set[str]) -> dict[str, dict[str, Any]]:
    """Without the goals of zones that were renamed or removed in the drawing."""
    shares = tables.get("goals", {}).get("share")
    if not isinstance(shares, dict) or not (gone := [zone for zone in shares if zone not in zones]):
        return tables
    warnings.warn(f"the zone {quoted(gone[0])} has gone, and its goal with it.", DicesimWarning, stacklevel=3)
    return tables | {"goals": tables["goals"] | {"share": {z: shares[z] for z in shares if z in zones}}}


def _check_board(path: Path, text: str, drawn: list[_Drawn]) -> None:
    """A fault is told by the shape that it comes from, as the file with its lines will not be written."""
    if len(text.encode()) > MAX_BYTES:
        raise InputError(f"{path}: its board file would be over {MAX_BYTES / 10**6:g} MB. Simplify it.")
    try:
        assemble(BoardSpec.model_validate(parse_toml(text, str(path))), path.stem, text, {}, {})
    except ValidationError as error:
        detail = error.errors()[0]
        place, fault = detail["loc"], detail.get("ctx", {}).get("error", f"{detail['msg']}.")
    except BoardError as error:
        place, fault = error.place, error
    else:
        return
    match place:
        case "parts", int(index), *keys:
            key = f" (its {keys[0]})" if keys else ""
            raise InputError(f"{path}: the shape {drawn[index].shape.title} cannot be a part{key}: {fault}")
    raise InputError(
        f"{path}: its {DETAILS} attribute is damaged at {quoted('.'.join(map(str, place)))}: {fault}"
    )


def _warn_of_lost_print(path: Path, drawn: list[_Drawn]) -> None:
    problems = Problems()
    for each in drawn:
        if each.on and each.thickness == _PRINTED:
            outline, card = each.shape.outline, each.on.shape.outline
            if not card.covers(outline) and not (outline - card).buffer(-ARC_TOLERANCE).is_empty:
                fault = f"is printed on {each.on.shape.title}, and is cut off at the edge of that"
                problems.add(each.shape.title, f"{fault}. To keep it all, split it there")
    for line in problems.lines():
        warnings.warn(f"{path}: {line}", DicesimWarning, stacklevel=3)


def _stacked(path: Path, shapes: list[DrawnShape]) -> list[_Drawn]:
    """A shape is on the highest solid that is drawn behind it and lies under at least half of it."""
    outlines = [shape.outline for shape in shapes]
    shapely.prepare(outlines)
    nearby = shapely.STRtree(outlines)
    drawn: list[_Drawn] = []
    exported: dict[str, _Drawn] = {}  # by the names that they had
    names = UniqueNames()
    for index, shape in enumerate(shapes):
        details = PieceDetails.from_document(shape.details, path) if shape.details else None
        if details and details.name in exported:  # a copy of an exported piece, made in the drawing
            details = None
        behind = [drawn[each] for each in sorted(nearby.query(shape.outline), reverse=True) if each < index]
        solids = [each for each in behind if each.thickness[0] == each.thickness[1] > 0]
        solids.sort(key=lambda each: -each.height)
        on = exported.get(details.on or "") if details else _first_beneath(shape, solids)
        thickness = shape.naming.thickness
        if thickness is None:
            mats = [each for each in behind if each.thickness == _PRINTED]
            thickness = _PRINTED if on or _first_beneath(shape, mats) else (_CARD, _CARD)
        drawn.append(_Drawn(shape, names.take(_name_of(shape, details)), thickness, on, details))
        if details:
            exported[details.name] = drawn[-1]
    return drawn


def _first_beneath(shape: DrawnShape, behind: list[_Drawn]) -> _Drawn | None:
    def is_beneath(other: shapely.Polygon) -> bool:
        half = shape.outline.area / 2
        return bool(
            other.covers(shape.outline) or (other.area >= half and (other & shape.outline).area >= half)
        )

    return next((each for each in behind if is_beneath(each.shape.outline)), None)


def _name_of(shape: DrawnShape, details: PieceDetails | None) -> str:
    """An exported piece has its name in its label only if that can spell it, and never takes its layer's."""
    if details:
        return (shape.own_name or details.name)[:LONGEST_NAME].strip()
    multiplier = shape.naming.multiplier
    name = shape.naming.name or ("part" if multiplier is None else f"times {multiplier}")
    return name[:LONGEST_NAME].strip()


def _keys(drawn: _Drawn, shift: tuple[float, float]) -> dict[str, Any]:
    naming, details = drawn.shape.naming, drawn.details
    near, far = np.round(np.array(drawn.thickness) / MM, 6).tolist()
    zone = _name_of(drawn.shape, details)
    if details and details.zone and zone == details.name:  # it has not been renamed
        zone = details.zone
    color = drawn.shape.color
    return {
        "name": drawn.name,
        **shape_keys(
            shapely.affinity.translate(drawn.shape.outline, *shift), details.rotate if details else 0
        ),
        "on": drawn.on and drawn.on.name,
        "thickness": near if near == far else [near, far],
        "multiplier": naming.multiplier,
        "zone": zone if naming.multiplier is not None and zone != drawn.name else None,
        "material": naming.material or (details and details.material),
        "color": details.color if details and color in (None, details.fill) else color,
        "label": details and details.label,
    }
