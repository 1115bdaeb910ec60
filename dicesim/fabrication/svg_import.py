"""From a drawing to a board file."""

import math
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
import shapely.affinity
from pydantic import Field

from dicesim.board import Board, load_board, read_board
from dicesim.board.outlines import polygons
from dicesim.board.toml.schema import FORMAT, MAX_PARTS
from dicesim.board.toml.writing import shape_keys, toml_table
from dicesim.core.errors import DicesimWarning, InputError, printable, quoted
from dicesim.core.files import PathLike, check_format, check_output, write_text
from dicesim.core.stored import Stored
from dicesim.core.units import MM
from dicesim.fabrication.svg_shapes import DrawnShape, read_shapes

_CARD = 2 * MM
_PLAIN = "Inkscape's Plain SVG drops names, so save as Inkscape SVG."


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
    """One area of a shape, and how it stacks."""

    shape: DrawnShape
    outline: shapely.Polygon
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
        left, near, right, far = self.outline.bounds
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
    shapes, whole = read_shapes(path)
    sheet = SheetDetails.from_document(whole, path)
    try:
        check_format(sheet.format, FORMAT)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    drawn = _stacked(path, _scaled(_named(path, shapes), width))

    loose = [each.outline for each in drawn if each.shift is None]
    left, near, right, _ = shapely.total_bounds(loose or [drawn[0].outline])
    blocks = [toml_table(None, {"format": FORMAT, "name": sheet.name or printable(path.stem)[:100]})]
    parts = [_keys(each, each.shift or (-(left + right) / 2, -near)) for each in drawn]
    blocks += [toml_table("[parts]", keys) for keys in parts]
    tables = _for_zones(sheet.tables, {p["zone"] or p["name"] for p in parts if p["multiplier"] is not None})
    blocks += [toml_table(name, table) for name, table in tables.items() if name.isidentifier()]
    text = "\n".join(blocks)
    read_board(text, f"the board drawn in {path}")
    write_text(out, text)
    return load_board(out)


def _for_zones(tables: dict[str, dict[str, Any]], zones: set[str]) -> dict[str, dict[str, Any]]:
    """Without the goals of zones that were renamed or removed in the drawing."""
    shares = tables.get("goals", {}).get("share")
    if not isinstance(shares, dict) or not (gone := [zone for zone in shares if zone not in zones]):
        return tables
    warnings.warn(f"the zone {quoted(gone[0])} has gone, and its goal with it.", DicesimWarning, stacklevel=3)
    return tables | {"goals": tables["goals"] | {"share": {z: shares[z] for z in shares if z in zones}}}


def _named(path: Path, shapes: list[DrawnShape]) -> list[DrawnShape]:
    named = [each for each in shapes if each.naming.makes_a_part]
    fix = 'Name a shape or its layer like "field x1 2mm", or with the word "ignore".'
    if not named:
        raise InputError(
            f"{path}: none of its {len(shapes)} shapes has a multiplier or a thickness. {fix} {_PLAIN}"
        )
    if sum(len(polygons(shape.outline)) for shape in named) > MAX_PARTS:
        raise InputError(f"{path}: it has over {MAX_PARTS} parts. Simplify it.")
    if unnamed := [each.title for each in shapes if not each.naming.makes_a_part]:
        some = ", ".join(unnamed[:5]) + ", ..." * (len(unnamed) > 5)
        warning = (
            f"{path}: left out {len(unnamed)} of its shapes ({some}), with no multiplier or thickness. {fix}"
        )
        warnings.warn(warning, DicesimWarning, stacklevel=3)
    return named


def _scaled(shapes: list[DrawnShape], width: float | None) -> list[DrawnShape]:
    if width is None:
        return shapes
    if not 0 < width < math.inf or any(shape.details for shape in shapes):
        raise InputError("the width must be above 0, and an exported sheet cannot be scaled. Leave it out.")
    left, _, right, _ = shapely.total_bounds([shape.outline for shape in shapes])
    scale = width / (right - left)
    return [
        replace(each, outline=shapely.affinity.scale(each.outline, scale, scale, origin=(0, 0)))
        for each in shapes
    ]


def _stacked(path: Path, shapes: list[DrawnShape]) -> list[_Drawn]:
    """A shape is on the highest solid that is drawn behind it and lies under at least half of it."""
    areas = [(shape, area) for shape in shapes for area in polygons(shape.outline)]
    nearby = shapely.STRtree([area for _, area in areas])
    drawn: list[_Drawn] = []
    taken: set[str] = set()
    exported: dict[str, _Drawn] = {}  # by the names that they had
    counts: Counter[str] = Counter()
    for index, (shape, area) in enumerate(areas):
        details = PieceDetails.from_document(shape.details, path) if shape.details else None
        if details and details.name in exported:  # a copy of an exported piece, made in the drawing
            details = None
        behind = (drawn[each] for each in sorted(nearby.query(area), reverse=True) if each < index)
        solids = (each for each in behind if each.thickness[0] == each.thickness[1] > 0)
        carriers = [each for each in solids if (each.outline & area).area >= area.area / 2]
        on = (
            exported.get(details.on or "") if details else max(carriers, key=lambda c: c.height, default=None)
        )
        base = name = (shape.naming.name or (details.name if details else _default_name(shape)))[:96]
        while name in taken:
            counts[base] += 1
            name = f"{base} {counts[base] + 1}"
        thickness = shape.naming.thickness or ((0.0, 0.0) if on else (_CARD, _CARD))
        drawn.append(_Drawn(shape, area, name, thickness, on, details))
        taken.add(name)
        if details:
            exported[details.name] = drawn[-1]
    return drawn


def _default_name(shape: DrawnShape) -> str:
    return "part" if shape.naming.multiplier is None else f"times {shape.naming.multiplier}"


def _keys(drawn: _Drawn, shift: tuple[float, float]) -> dict[str, Any]:
    naming, details = drawn.shape.naming, drawn.details
    near, far = np.round(np.array(drawn.thickness) / MM, 6).tolist()
    zone = (naming.name or _default_name(drawn.shape))[:96]
    if details and details.zone and naming.name in (None, details.name):  # it has not been renamed
        zone = details.zone
    color = drawn.shape.color
    return {
        "name": drawn.name,
        **shape_keys(shapely.affinity.translate(drawn.outline, *shift), details.rotate if details else 0),
        "on": drawn.on and drawn.on.name,
        "thickness": near if near == far else [near, far],
        "multiplier": naming.multiplier,
        "zone": zone if naming.multiplier is not None and zone != drawn.name else None,
        "material": naming.material or (details and details.material),
        "color": details.color if details and color in (None, details.fill) else color,
        "label": details and details.label,
    }
