"""From a drawing to a board file. The sheet of a kit carries its boards whole, and gives one of those."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from pydantic import ValidationError

from dicesim.core.arguments import checked
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, printable, quoted, warn
from dicesim.core.files import (
    PathLike,
    atomic,
    check_output,
    is_file,
    parse_toml,
    read_bytes,
    read_text,
    write_text,
)
from dicesim.core.stored import check_format
from dicesim.core.units import MM
from dicesim.fabrication.drawings.drawn import (
    EXPLANATION,
    SHEET_FORMAT,
    BoardFile,
    Drawn,
    DrawnPage,
    PieceDetails,
    Shape,
    SheetDetails,
    sheet_digest,
)
from dicesim.fabrication.drawings.updating import Update, slip_between
from dicesim.fabrication.pieces import LONGEST_NAME, UniqueNames
from dicesim.fabrication.svg import transforms
from dicesim.fabrication.svg.document import DETAILS, Document, read_document
from dicesim.fabrication.svg.look import Picture, picture_files
from dicesim.fabrication.svg.paint_to_parts import DrawnShape
from dicesim.fabrication.svg.reading import Problems, details_of, listed, read_shapes
from dicesim.model import Board
from dicesim.model.board_file.assembly import assemble
from dicesim.model.board_file.document import NO_FILES, NamedFiles
from dicesim.model.board_file.fields import MAX_LENGTH, BoardError
from dicesim.model.board_file.reading import MAX_BYTES, read_board
from dicesim.model.board_file.schema import FORMAT, BoardSpec, Goals
from dicesim.model.board_file.writing import saved_like, toml_table, with_parts, with_settings
from dicesim.model.board_file.written_part import NOISE
from dicesim.model.checks import faults_of
from dicesim.model.mesh_files import MESH_SUFFIXES
from dicesim.model.outlines import ARC_TOLERANCE, extremes_of

# --- What each shape of a drawing lies on, and where that puts it on the board.

_CARD = 2 * MM
PRINTED = (0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Stacked:
    shape: DrawnShape
    name: str
    thickness: tuple[float, float]
    on: "Stacked | None"
    details: PieceDetails | None
    is_a_copy: bool  # of an exported piece

    @property
    def height(self) -> float:
        z = self.details and self.details.z_mm
        return self.thickness[0] + (z * MM if z else self.on.height if self.on else 0)

    @cached_property
    def sheet_to_board(self) -> Floats | None:
        """The transform, if it was exported or is drawn on a piece that was."""
        if self.details is None or self.details.middle_mm is None:
            return self.on.sheet_to_board if self.on else None
        matrix = _turning_back(self.shape.matrix)
        bounds = extremes_of(transforms.apply_to_area(matrix, self.shape.outline))
        middle = bounds.mean(axis=0)
        # An edge that has stayed on the sheet stays on the board, as another is dragged.
        if self.details.page_mm:
            exported = np.reshape(self.details.page_mm, (2, 2)) * MM
            has_one_edge_left = (np.abs(bounds - exported) < NOISE).sum(axis=0) == 1
            middle = np.where(has_one_edge_left, exported.mean(axis=0), middle)
        matrix[:2, 2] = np.multiply(self.details.middle_mm, MM) - middle
        return matrix

    @property
    def slide(self) -> Floats | None:
        """How far it has been moved on its sheet, if it is an exported piece that has been."""
        exported = self.details and self.details.middle_mm and self.details.page_mm
        shifts = np.reshape(self.shape.outline.bounds - np.multiply(exported or np.nan, MM), (2, 2))
        return shifts[0] if np.ptp(shifts, axis=0).max() < NOISE < np.abs(shifts).max() else None


def _turning_back(matrix: Floats) -> Floats:
    """Pieces are turned or flipped on a sheet to save card. Any other transform is an edit, and stays."""
    left, stretches, right = np.linalg.svd(matrix[:2, :2] * (1, -1))  # the page's y runs down
    back = np.eye(3)
    if stretches[1] > 0.9999 * stretches[0]:
        back[:2, :2] = (left @ right).T
    return back


def stacked(path: Path, shapes: list[DrawnShape]) -> list[Stacked]:
    """A shape is on the highest solid that is drawn behind it and lies under at least half of it."""
    described = _from_the_bottom_up(path, shapes)
    outlines = [shape.outline for shape, _ in described]
    shapely.prepare(outlines)
    nearby = shapely.STRtree(outlines)
    found: list[Stacked] = []
    exported: dict[str, Stacked] = {}  # by the names that they had
    names = UniqueNames()
    for index, (shape, details) in enumerate(described):
        behind = [found[each] for each in sorted(nearby.query(shape.outline), reverse=True) if each < index]
        if details and details.name not in exported:
            on = exported.get(details.on or "")
        else:
            # A copy that was made in the drawing is like its original in all but its place.
            details = details and details.model_copy(update={"middle_mm": None})
            solids = [each for each in behind if each.thickness[0] == each.thickness[1] > 0]
            on = _first_beneath(shape, sorted(solids, key=lambda each: -each.height))
        thickness = shape.naming.thickness
        if thickness is None:
            mats = [each for each in behind if each.thickness == PRINTED]
            thickness = PRINTED if on or _first_beneath(shape, mats) else (_CARD, _CARD)
        is_a_copy = bool(details and details.name in exported)
        found.append(Stacked(shape, names.take(name_of(shape, details)), thickness, on, details, is_a_copy))
        if details:
            exported.setdefault(details.name, found[-1])
    return found


def _from_the_bottom_up(path: Path, shapes: list[DrawnShape]) -> list[tuple[DrawnShape, PieceDetails | None]]:
    """In the order of the drawing, except that an exported piece comes after the one that it is on."""
    details = [PieceDetails.from_document(each.details, path) if each.details else None for each in shapes]
    originals = {each.name: index for index, each in reversed(list(enumerate(details))) if each}
    beneath = [originals.get(each.on or "") if each else None for each in details]
    ordered: dict[int, None] = {}
    for top in range(len(shapes)):
        downwards: dict[int, None] = {}
        index: int | None = top
        while index is not None and index not in ordered and index not in downwards:
            downwards[index], index = None, beneath[index]
        ordered |= dict.fromkeys(reversed(downwards))
    return [(shapes[index], details[index]) for index in ordered]


def _first_beneath(shape: DrawnShape, behind: list[Stacked]) -> Stacked | None:
    outline, half = shape.outline, shape.outline.area / 2

    def is_beneath(other: shapely.Polygon) -> bool:
        return bool(other.covers(outline) or (other.area >= half and (other & outline).area >= half))

    return next((each for each in behind if is_beneath(each.shape.outline)), None)


def name_of(shape: DrawnShape, details: PieceDetails | None) -> str:
    """An exported piece has its name in its label only if that can spell it, and never takes its layer's."""
    if details:
        return (shape.own_name or details.name)[:LONGEST_NAME].strip()
    numbers = {"times": shape.naming.multiplier, "bonus": shape.naming.bonus}
    scoring = (f"{word} {number}" for word, number in numbers.items() if number is not None)
    name = shape.naming.name or " ".join(scoring) or "part"
    return name[:LONGEST_NAME].strip()


def _centring(stack: list[Stacked]) -> Floats:
    """The shift that centres those with no place of their own, and puts their front edge at y = 0."""
    loose = [each.shape.outline for each in stack if each.sheet_to_board is None]
    left, near, right, _ = shapely.total_bounds(loose or [stack[0].shape.outline])
    return np.array([-(left + right) / 2, -near])


def _shapes_on_the_board(
    stack: list[Stacked], shift: Floats, pictures: Sequence[Picture | None]
) -> list[Shape]:
    """Those with no place of their own are moved by `shift`."""

    def placed(each: Stacked) -> shapely.Polygon:
        matrix = transforms.translation(*shift) if each.sheet_to_board is None else each.sheet_to_board
        return shapely.transform(each.shape.outline, lambda points: transforms.apply(matrix, points))

    places, shapes = {each: placed(each) for each in stack}, []
    is_a_sheet = any(each.details for each in stack)
    for rank, (each, picture) in enumerate(zip(stack, pictures, strict=True)):
        naming, details, color = each.shape.naming, each.details, each.shape.color
        traits = {
            "name": each.name,
            "called": name_of(each.shape, details),
            "piece": details.name if details and not each.is_a_copy else None,
            "rank": rank,
            "on": each.on and each.on.name,
            "thickness": each.thickness,
            "multiplier": (naming.multiplier or 0) if naming.is_zone else None,
            "bonus": naming.bonus or 0,
            "material": naming.material or (details and details.material),
            "color": details.color if details and color in (None, details.fill) else color,
        }
        card = places[each.on] if is_a_sheet and each.on and each.thickness == PRINTED else None
        has_a_place = not is_a_sheet or each.sheet_to_board is not None
        more = {"details": details, "has_a_place": has_a_place, "picture": picture}
        shapes.append(Shape.of(places[each], traits, card, **more))
    return shapes


# --- The library's `import_board`.

_LEAST_WIDTH = 1 * MM
_TOO_LARGE = f"over {MAX_BYTES / 10**6:g} MB. Simplify the drawing."


@checked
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
    With `update`, a board file at `out` gets what has changed in the drawing, and keeps all else. Where both
    have changed the same thing, it is refused, unless `overwrite` lets the drawing decide.
    """
    path, out = Path(drawing), Path(out)
    if path.suffix.lower() in MESH_SUFFIXES:
        fix = f"Name it in a part of a board file, as mesh = {quoted(path.name)}. See docs/board-files.md."
        raise InputError(f"{path}: is a mesh, and needs no importing. {fix}")
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: a board is a TOML file. End its name in .toml.")
    is_updated = update and is_file(out)
    flags = "`update=True` to take only what the drawing has changed, or `overwrite=True` to replace it"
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
            fix = "Export the board without `stock=`, `kerf=` and `bed=`, and edit that sheet."
            problem = "a kit's sheet has pieces to cut, and cannot update a board's parts"
            raise InputError(f"{path}: {problem}. {fix}")
        return _import_kit(path, sheet, document.root, board, out, overwrite)
    is_a_sheet = any(DETAILS in each.attrib for each in document.lines if each is not document.root)
    source = _Source(path, document, sheet if is_a_sheet else None, width)
    imported, doubts = _updated(source, out, overwrite) if is_updated else _written(source, out, overwrite)
    for doubt in doubts:
        warn(doubt)
    return imported


class _Source(NamedTuple):
    path: Path
    document: Document
    sheet: SheetDetails | None  # None for a user's own drawing
    width: float | None


def _written(source: _Source, out: Path, overwrite: bool) -> tuple[Board, list[str]]:
    path, sheet = source.path, source.sheet or SheetDetails()
    page, shapes = _read(source, out, overwrite)
    stack, drawn = list(shapes), list(shapes.values())
    parts = [shape.new_keys(shape.record.name) for shape in drawn]
    zones = {p["zone"] or p["name"] for p in parts if (p["multiplier"], p["bonus"]) != (None, None)}
    title = sheet.name or printable(path.stem)[:LONGEST_NAME].strip() or None
    blocks = [toml_table(None, {"format": FORMAT, "name": title})]
    blocks += [f"{EXPLANATION}\n" + ("" if source.sheet else f"{page.line()}\n")]
    blocks += [toml_table("[parts]", keys) for keys in parts]
    tables = _with_possible_goals(sheet.tables, zones)
    blocks += [toml_table(name, table) for name, table in tables.items() if name.isidentifier()]
    text = "\n".join(blocks)
    file = BoardFile(_board_of(path, text, stack), source.sheet)
    if images := {n: each.picture.keys_for(file.parts[n]) for n, each in enumerate(drawn) if each.picture}:
        file = BoardFile(_board_of(path, with_parts(text, images), stack), None)
    text = file.with_records({filed: file.record_of(drawn[filed.entry], filed) for filed in file.shapes})
    board = read_board(text, str(path), {}, file.board.name, out)
    _save(out, text.encode(), [each.picture for each in drawn], overwrite)

    problems = _problems_of_places(shapes)
    for name in sheet.left_out:
        problems.add_general(f"it does not carry its board's [{name}] table. Copy that from the board file.")
    if meshes := [quoted(name) for name in sheet.meshes or ()]:
        problems.add_general(
            f"it does not carry meshes. Copy the parts {listed(meshes)} from the board file."
        )
    if sheet.had_images:
        problems.add_general("it does not carry its parts' images. Copy each `image` from the board file.")
    if missing := _missing_images(board):
        problems.add_general(f"it does not carry {listed(missing)}. Copy that to where {out} names it.")
    titles = {each.name: each.shape.title for each in stack}
    for fault in faults_of(board):  # without its advice, which is for a board file
        if fault.part:
            problems.add(titles[fault.part], fault.problem)
        else:
            problems.add_general(fault.message)
    return board, [f"{path}: {line}" for line in problems.lines()]


def _updated(source: _Source, out: Path, prefers_drawing: bool) -> tuple[Board, list[str]]:
    text = read_text(out, MAX_BYTES).removesuffix("\n") + "\n"
    file = BoardFile(old := read_board(text, str(out), {}, printable(out.stem), out), source.sheet)
    line, was = next(iter(DrawnPage.all_in(text).items()), ("", None))
    known = file.records() or [shape.record for shape in file.shapes]
    page, shapes = _read(source, out, False, None if source.sheet else was, known)
    try:
        _check_print_went_along(source.sheet, shapes)
        update = Update(file, list(shapes.values()), prefers_drawing)
    except InputError as error:
        raise InputError(f"{out}: it is unchanged, as {error}") from None
    doubts = [f"{out}: {note}" for note in update.notes]
    if moved := [each.shape.title for each in shapes if each.slide is not None]:
        fault = f"moving a piece to cut ({listed(moved)}) on the sheet does not move it on the board"
        doubts.append(f"{source.path}: {fault}. For that, change its `at` in {out}.")
    if update.text == text:
        return old, doubts

    text = update.text
    if not source.sheet and page != was:
        text = text.replace(line, f"{page.line()}\n", 1) if was else f"{text}\n{EXPLANATION}\n{page.line()}\n"
    board = read_board(
        text, str(out), {}, printable(out.stem), out, NamedFiles(old.meshes, parts=old.part_meshes)
    )
    contents = saved_like(read_bytes(out), text)
    _save(out.resolve() if out.is_symlink() else out, contents, update.pictures.values(), overwrite=True)
    doubts += [f"{source.path}: {line}" for line in _problems_of_places(shapes).lines()]
    had = {(fault.part, fault.kind) for fault in faults_of(old)}
    doubts += [each.describe(out) for each in faults_of(board) if (each.part, each.kind) not in had]
    return board, doubts


def _check_print_went_along(sheet: SheetDetails | None, shapes: dict[Stacked, Shape]) -> None:
    """If a piece is moved from under its print, the print would seem to have moved the other way."""
    exported = {record.piece: record.middle for record in sheet.pieces} if sheet else {}
    for each, shape in shapes.items():
        was = exported.get(shape.record.piece)
        if not (was and shape.is_printed and each.on and each.on.slide is not None):
            continue
        if math.dist(shape.record.middle + each.on.slide / MM, was) < NOISE / MM:
            fix = "Move their whole group on the sheet. To move it on the board, change its `at` in the file."
            raise InputError(f"{each.on.shape.title} has been moved without {each.shape.title} on it. {fix}")


def _read(
    source: _Source, out: Path, overwrite: bool, was: DrawnPage | None = None, known: Sequence[Drawn] = ()
) -> tuple[DrawnPage, dict[Stacked, Shape]]:
    """A drawing that was imported before keeps the scale and the place that it had then."""
    width = source.width and round(source.width / MM, 3)
    if was and width in (None, was.width):
        drawn, look, scale = read_shapes(source.path, None, source.document, was.scale)
        stack, shift, width = stacked(source.path, drawn), np.multiply(was.shift, MM), was.width
    else:
        drawn, look, scale = read_shapes(source.path, source.width, source.document)
        shift = _centring(stack := stacked(source.path, drawn))
    outlines = [each.shape.outline for each in stack]
    pictures = picture_files(look, outlines, out, overwrite) if look else [None] * len(stack)
    shapes = _shapes_on_the_board(stack, shift, pictures)
    is_rescaled = bool(was and width != was.width)
    if not (source.sheet or is_rescaled) and (slip := slip_between([s.record for s in shapes], known)).any():
        shapes = _shapes_on_the_board(stack, shift := shift + slip * MM, pictures)
    x, y = np.round(shift / MM, 3) + 0.0
    return DrawnPage(shift=(x, y), scale=round(scale, 9), width=width), dict(zip(stack, shapes, strict=True))


def _save(out: Path, contents: bytes, pictures: Iterable[Picture | None], overwrite: bool) -> None:
    if len(contents) > MAX_BYTES:
        raise InputError(f"{out}: it would be {_TOO_LARGE}")
    files = {each.path: (each.contents, True) for each in pictures if each} | {out: (contents, overwrite)}
    for path, (data, may_replace) in files.items():
        with atomic(path, overwrite=may_replace) as scratch:
            scratch.write_bytes(data)


def _problems_of_places(shapes: dict[Stacked, Shape]) -> Problems:
    problems = Problems()
    for each, shape in shapes.items():
        if not shape.has_a_place and not each.on:
            fault = "is not drawn over an exported piece, so the sheet gives it no place on the board"
            problems.add(each.shape.title, f"{fault}. Place it in the board file")
        if each.on and shape.is_printed:
            card = shapes[each.on].outline
            if not card.covers(shape.outline) and not (shape.outline - card).buffer(-ARC_TOLERANCE).is_empty:
                fault = f"is printed on {each.on.shape.title}, and is cut off at the edge of that"
                problems.add(each.shape.title, f"{fault}. To keep it all, split it there")
    return problems


def _sheet_details(path: Path, document: Document) -> SheetDetails:
    try:
        details = details_of(document.root)
        check_format(details.get("format", 1), SHEET_FORMAT)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return SheetDetails.from_document(details, path)


def _with_possible_goals(tables: dict[str, dict[str, Any]], zones: set[str]) -> dict[str, dict[str, Any]]:
    """Not those that need the [rules] left behind, nor those of zones that were renamed or removed."""
    goals = {key: each for key, each in tables.get("goals", {}).items() if key in Goals.model_fields}
    if others := ", ".join(quoted(key) for key in tables.get("goals", {}) if key not in goals):
        warn(f"copy these goals with the [rules]: {others}.")
    if isinstance(shares := goals.get("share"), dict) and (gone := [z for z in shares if z not in zones]):
        doubt = f"the zone {quoted(gone[0])} has gone, and its goal with it."
        warn(doubt)
        goals["share"] = {zone: shares[zone] for zone in shares if zone in zones}
    return {name: table for name, table in (tables | {"goals": goals}).items() if table}


def _board_of(path: Path, text: str, stack: list[Stacked]) -> Board:
    """A fault is told by the shape that it comes from, as the file with its lines will not be written."""
    if len(text.encode()) > MAX_BYTES:
        raise InputError(f"{path}: its board file would be {_TOO_LARGE}")
    try:
        return assemble(
            BoardSpec.model_validate(parse_toml(text, str(path))), "Board", text, {}, {}, NO_FILES
        )
    except ValidationError as error:
        detail = error.errors()[0]
        place, fault = detail["loc"], detail.get("ctx", {}).get("error", f"{detail['msg']}.")
    except BoardError as error:
        place, fault = error.place, error
    match place:
        case "parts", int(index), *keys:
            key = f" (its {keys[0]})" if keys else ""
            raise InputError(f"{path}: the shape {stack[index].shape.title} cannot be a part{key}: {fault}")
    where = quoted(".".join(map(str, place)))
    raise InputError(f"{path}: its {DETAILS} attribute is damaged at {where}: {fault}")


def _missing_images(board: Board, *others: Path | None) -> list[str]:
    """The names of its symbols' images, and of the `others`, that are not there."""
    paths = dict.fromkeys([*others, *(path for die in board.dice for path in die.images)])
    return [quoted(printable(path.name)) for path in paths if path and not is_file(path)]


def _import_kit(
    path: Path, sheet: SheetDetails, root: Element, number: int | None, out: Path, overwrite: bool
) -> Board:
    if number is None and len(sheet.boards) > 1:
        choices = ", ".join(f"{each} for {board.name}" for each, board in enumerate(sheet.boards, start=1))
        raise InputError(f"{path}: say which of its boards, with `board=`: {choices}.")
    stored = sheet.boards[(number or 1) - 1]
    try:
        text = with_settings(stored.board.source, stored.params)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    board = read_board(text, str(path), {}, stored.name, out, stored.files, opens_files=False)
    write_text(out, text, overwrite=overwrite)

    doubts = []
    if sheet_digest(root) != sheet.drawn:
        doubts.append(
            "it has been edited, but a kit imports as it was exported. "
            "To edit a board as a drawing, export it without `stock=`."
        )
    if missing := _missing_images(board, *(part.image.path for part in board.parts if part.image)):
        doubts.append(f"it does not carry {listed(missing)}. Copy that to where {out} names it.")
    if files := [quoted(name) for name in dict.fromkeys(each.file for each in board.mesh_sources.values())]:
        doubts.append(f"it does not write {listed(files)}. Copy that to where {out} names it.")
    if board.meshes:
        doubts.append(f"it does not carry the file of its die's mesh. Copy that to where {out} names it.")
    for doubt in doubts:
        warn(f"{path}: {doubt}")
    return board
