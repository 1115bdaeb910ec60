"""From a drawing to a board file."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic import ValidationError

from dicesim.board import Board
from dicesim.board.checks import faults_of
from dicesim.board.outlines import ARC_TOLERANCE
from dicesim.board.toml.assembly import assemble
from dicesim.board.toml.fields import MAX_LENGTH, BoardError
from dicesim.board.toml.reading import MAX_BYTES, located
from dicesim.board.toml.schema import FORMAT, BoardSpec
from dicesim.board.toml.writing import shape_keys, toml_table
from dicesim.core.documents import check_format
from dicesim.core.errors import DicesimWarning, InputError, printable, quoted
from dicesim.core.files import PathLike, is_file, parse_toml
from dicesim.core.output_files import atomic, check_output, write_text
from dicesim.core.units import MM
from dicesim.fabrication.imported_pictures import picture_files, with_pictures
from dicesim.fabrication.kit.sheet_import import import_kit
from dicesim.fabrication.sheet_details import SHEET_FORMAT, SheetDetails
from dicesim.fabrication.stacking import PRINTED, Stacked, name_of, places_on_the_board, stacked
from dicesim.fabrication.svg.document import DETAILS, Document, read_document
from dicesim.fabrication.svg.problems import Problems
from dicesim.fabrication.svg.shapes import details_of, read_shapes
from dicesim.fabrication.unique_names import LONGEST_NAME
from dicesim.fabrication.updating import updated

_LEAST_WIDTH = 1 * MM


def import_board(
    drawing: PathLike,
    out: PathLike,
    *,
    width: float | None = None,
    overwrite: bool = False,
    board: int | None = None,
    update: bool = False,
) -> Board:
    """Write the board that an SVG draws. With a `width` in metres, the drawing is scaled to that.

    If it has text or other artwork, pictures go beside `out`. `board` chooses one from the kit of a game.
    With `update`, a board file at `out` gets the drawing's parts, and keeps its params, rules and goals.
    """
    path, out = Path(drawing), Path(out)
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: a board is a TOML file. End its name in .toml.")
    is_updated = update and is_file(out)
    flags = "`update=True` to keep its rules and goals, or `overwrite=True` to lose them"
    check_output(out, overwrite or is_updated, or_else=f"give {flags}")
    if width is not None and not _LEAST_WIDTH <= width <= MAX_LENGTH:
        span = f"from {_LEAST_WIDTH / MM:g} mm to {MAX_LENGTH:g} m"
        raise InputError(f"the width must be {span}. Give that of the board, or leave it out.")
    document = read_document(path)
    sheet = _sheet_details(path, document)
    if board is not None and not 1 <= board <= max(1, len(sheet.boards)):
        raise InputError(f"{path}: it has no board {board}. Give its number on the sheet, or leave it out.")
    if sheet.boards:
        if width is not None:
            raise InputError(f"{path}: an exported sheet cannot be scaled. Leave out the width.")
        if is_updated:
            raise InputError(
                f"{path}: a kit's sheet carries a whole file, so it cannot update one. Use `overwrite=True`."
            )
        return import_kit(path, sheet, document.root, board, out, overwrite)
    shapes, look = read_shapes(path, width, document)
    stack = stacked(path, shapes)
    places = places_on_the_board(stack)

    title = sheet.name or printable(path.stem)[:LONGEST_NAME].strip() or None
    blocks = [toml_table(None, {"format": FORMAT, "name": title})]
    parts = [_keys(each, outline) for each, outline in places.items()]
    files = picture_files(look, out, overwrite) if look else {}
    if look:
        parts = with_pictures(parts, look, files, shapely.total_bounds(list(places.values())))
    blocks += [toml_table("[parts]", keys) for keys in parts]
    zones = {
        keys["zone"] or each.name
        for each, keys in zip(places, parts, strict=True)
        if each.shape.naming.is_zone
    }
    tables = _for_zones(sheet.tables, zones)
    blocks += [toml_table(name, table) for name, table in tables.items() if name.isidentifier()]
    text = "\n".join(blocks)
    imported, problems = located(_board_of(path, text, stack), out), Problems()
    if is_updated:
        imported = updated(out, parts)
    for file, contents in files.values():
        with atomic(file, overwrite=True) as scratch:
            scratch.write_bytes(contents)
    write_text(out, imported.source, overwrite=overwrite or is_updated)
    for name in () if is_updated else sheet.left_out:
        problems.add_general(f"it does not carry its board's [{name}] table. Copy that from the board file.")
    if sheet.had_images:
        problems.add_general("it does not carry its parts' images. Copy each `image` from the board file.")
    _tell_of_places(problems, places)
    _tell_of_faults(problems, imported, stack)
    for line in problems.lines():
        warnings.warn(f"{path}: {line}", DicesimWarning, stacklevel=2)
    return imported


def _sheet_details(path: Path, document: Document) -> SheetDetails:
    try:
        details = details_of(document.root)
        check_format(details.get("format", 1), SHEET_FORMAT)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return SheetDetails.from_document(details, path)


def _for_zones(tables: dict[str, dict[str, Any]], zones: set[str]) -> dict[str, dict[str, Any]]:
    """Without the goals of zones that were renamed or removed in the drawing."""
    shares = tables.get("goals", {}).get("share")
    if not isinstance(shares, dict) or not (gone := [zone for zone in shares if zone not in zones]):
        return tables
    warnings.warn(f"the zone {quoted(gone[0])} has gone, and its goal with it.", DicesimWarning, stacklevel=3)
    return tables | {"goals": tables["goals"] | {"share": {z: shares[z] for z in shares if z in zones}}}


def _board_of(path: Path, text: str, stack: list[Stacked]) -> Board:
    """A fault is told by the shape that it comes from, as the file with its lines will not be written."""
    if len(text.encode()) > MAX_BYTES:
        raise InputError(f"{path}: its board file would be over {MAX_BYTES / 10**6:g} MB. Simplify it.")
    try:
        return assemble(BoardSpec.model_validate(parse_toml(text, str(path))), "Board", text, {}, {})
    except ValidationError as error:
        detail = error.errors()[0]
        place, fault = detail["loc"], detail.get("ctx", {}).get("error", f"{detail['msg']}.")
    except BoardError as error:
        place, fault = error.place, error
    match place:
        case "parts", int(index), *keys:
            key = f" (its {keys[0]})" if keys else ""
            raise InputError(f"{path}: the shape {stack[index].shape.title} cannot be a part{key}: {fault}")
    raise InputError(
        f"{path}: its {DETAILS} attribute is damaged at {quoted('.'.join(map(str, place)))}: {fault}"
    )


def _tell_of_places(problems: Problems, places: dict[Stacked, shapely.Polygon]) -> None:
    is_a_sheet = any(each.sheet_to_board is not None for each in places)
    for each, outline in places.items():
        if is_a_sheet and each.sheet_to_board is None and not each.on:
            fault = "is not drawn on an exported piece, so it is put at the front of the board"
            problems.add(each.shape.title, f"{fault}. Move it in the board file")
        if each.on and each.thickness == PRINTED:
            card = places[each.on]
            if not card.covers(outline) and not (outline - card).buffer(-ARC_TOLERANCE).is_empty:
                fault = f"is printed on {each.on.shape.title}, and is cut off at the edge of that"
                problems.add(each.shape.title, f"{fault}. To keep it all, split it there")


def _tell_of_faults(problems: Problems, board: Board, stack: list[Stacked]) -> None:
    """Those of `board check`, without its advice, which is for a board file."""
    titles = {each.name: each.shape.title for each in stack}
    for fault in faults_of(board):
        if fault.part:
            problems.add(titles[fault.part], fault.problem)
        else:
            problems.add_general(fault.message)


def _keys(part: Stacked, outline: shapely.Polygon) -> dict[str, Any]:
    naming, details, color = part.shape.naming, part.details, part.shape.color
    near, far = np.round(np.array(part.thickness) / MM, 6).tolist()
    zone = name_of(part.shape, details)
    if details and details.zone and zone == details.name:  # it has not been renamed
        zone = details.zone
    return {
        "name": part.name,
        **shape_keys(outline, details.rotate if details else 0),
        "on": part.on and part.on.name,
        "thickness": near if near == far else [near, far],
        "multiplier": naming.multiplier,
        "bonus": naming.bonus,
        "zone": zone if naming.is_zone and zone != part.name else None,
        "material": naming.material or (details and details.material),
        "color": details.color if details and color in (None, details.fill) else color,
        "label": details and details.label,
    }
