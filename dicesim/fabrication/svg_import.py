"""From a drawing to a board file."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from dicesim.board import Board
from dicesim.board.checks import faults_of
from dicesim.board.outlines import ARC_TOLERANCE
from dicesim.board.toml.assembly import assemble
from dicesim.board.toml.editing import saved_like, with_parts
from dicesim.board.toml.fields import MAX_LENGTH, BoardError
from dicesim.board.toml.reading import MAX_BYTES, located, read_board
from dicesim.board.toml.schema import FORMAT, BoardSpec
from dicesim.board.toml.writing import toml_table
from dicesim.core.documents import check_format
from dicesim.core.errors import DicesimWarning, InputError, printable, quoted
from dicesim.core.files import PathLike, is_file, parse_toml, read_text, reading
from dicesim.core.output_files import atomic, check_output
from dicesim.core.units import MM
from dicesim.fabrication.drawn import Shape
from dicesim.fabrication.filed_shapes import BoardFile
from dicesim.fabrication.imported_pictures import Picture, pictures_of
from dicesim.fabrication.kit.sheet_import import import_kit
from dicesim.fabrication.matching import slip_between
from dicesim.fabrication.records import EXPLANATION, Drawn, DrawnPage
from dicesim.fabrication.sheet_details import SHEET_FORMAT, SheetDetails
from dicesim.fabrication.stacking import Stacked, centring, shapes_on_the_board, stacked
from dicesim.fabrication.svg.document import DETAILS, Document, read_document
from dicesim.fabrication.svg.problems import Problems, listed
from dicesim.fabrication.svg.shapes import details_of, read_shapes
from dicesim.fabrication.unique_names import LONGEST_NAME
from dicesim.fabrication.updating import Update

_LEAST_WIDTH = 1 * MM
_TOO_LARGE = f"its board file would be over {MAX_BYTES / 10**6:g} MB. Simplify it."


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
            fix = "Export the board without `stock=` and `kerf=`, and edit that sheet."
            raise InputError(
                f"{path}: a kit's sheet has pieces to cut, and cannot update a board's parts. {fix}"
            )
        return import_kit(path, sheet, document.root, board, out, overwrite)
    is_a_sheet = any(DETAILS in element.attrib for element in document.lines if element is not document.root)
    importer = _Import(path, document, sheet if is_a_sheet else None, out, width)
    imported = importer.update(overwrite) if is_updated else importer.write(overwrite)
    for line in importer.doubts():
        warnings.warn(line, DicesimWarning, stacklevel=2)
    return imported


class _Import:
    def __init__(
        self, path: Path, document: Document, sheet: SheetDetails | None, out: Path, width: float | None
    ) -> None:
        self._path, self._document, self._sheet, self._out, self._width = path, document, sheet, out, width
        self._problems, self._notes = Problems(), list[str]()

    def write(self, overwrite: bool) -> Board:
        path, sheet = self._path, self._sheet or SheetDetails()
        page, shapes = self._read(None, [], overwrite)
        parts = [shape.new_keys(shape.record.name) for shape in shapes]
        zones = {
            keys["zone"] or keys["name"]
            for keys, shape in zip(parts, shapes, strict=True)
            if shape.record.multiplier is not None
        }
        title = sheet.name or printable(path.stem)[:LONGEST_NAME].strip() or None
        head = f"{EXPLANATION}\n" + ("" if self._sheet else f"{page.line()}\n")
        head += toml_table(None, {"format": FORMAT, "name": title})
        tables = [
            toml_table(name, table)
            for name, table in _for_zones(sheet.tables, zones).items()
            if name.isidentifier()
        ]
        text = "\n".join([head, *(toml_table("[parts]", keys) for keys in parts), *tables])
        file = BoardFile(_board_of(path, text, self._stack), self._sheet)
        if pictures := {i: s.picture.keys_for(file.parts[i]) for i, s in enumerate(shapes) if s.picture}:
            file = BoardFile(_board_of(path, with_parts(text, pictures), self._stack), self._sheet)
        text = file.with_records({filed: file.record_of(shapes[filed.entry], filed) for filed in file.shapes})
        board = self._save(file.board, text, text.encode(), [shape.picture for shape in shapes], overwrite)
        for name in sheet.left_out:
            self._problems.add_general(
                f"it does not carry its board's [{name}] table. Copy that from the board file."
            )
        if sheet.had_images:
            self._problems.add_general(
                "it does not carry its parts' images. Copy each `image` from the board file."
            )
        for fault in faults_of(board):  # without its advice, which is for a board file
            if fault.part:
                self._problems.add(
                    next(e.shape.title for e in self._stack if e.name == fault.part), fault.problem
                )
            else:
                self._problems.add_general(fault.message)
        return board

    def update(self, prefers_drawing: bool) -> Board:
        out = self._out
        old = read_board(
            read_text(out, MAX_BYTES).removesuffix("\n") + "\n", str(out), {}, printable(out.stem), out
        )
        file, pages = BoardFile(old, self._sheet), {} if self._sheet else DrawnPage.all_in(old.source)
        line, was = next(iter(pages.items()), ("", None))
        page, shapes = self._read(was, file.records() or [shape.record for shape in file.shapes], False)
        try:
            update = Update(file, shapes, prefers_drawing)
        except InputError as error:
            raise InputError(f"{out}: it is unchanged, as {error}") from None
        self._notes = [f"{out}: {note}" for note in update.notes]
        if (text := update.text) == old.source:
            if moved := [each.shape.title for each in self._stack if each.is_rearranged]:
                fault = f"moving a piece to cut ({listed(moved)}) on the sheet does not move it on the board"
                self._notes.append(f"{out}: it is unchanged, as {fault}. For that, change its `at`.")
            return old
        if not self._sheet and page != was:
            text = (
                text.replace(line, f"{page.line()}\n", 1) if was else f"{EXPLANATION}\n{page.line()}\n{text}"
            )
        board = read_board(text, str(out), {}, printable(out.stem), out, old.mesh_corners)
        known = {(fault.part, fault.kind) for fault in faults_of(old)}
        self._notes += [
            fault.describe(out) for fault in faults_of(board) if (fault.part, fault.kind) not in known
        ]
        with reading(out):
            contents = saved_like(out.read_bytes(), text)
        return self._save(board, text, contents, update.pictures, overwrite=True)

    def _read(
        self, was: DrawnPage | None, known: Sequence[Drawn], overwrite: bool
    ) -> tuple[DrawnPage, list[Shape]]:
        """A drawing that was imported before keeps the scale and the place that it had then."""
        width = self._width and round(self._width / MM, 3)
        if was and width not in (None, was.width):
            was = None
        drawn, look, scale = read_shapes(
            self._path, None if was else self._width, self._document, was.scale if was else 1
        )
        self._stack = stack = stacked(self._path, drawn)
        outlines = [each.shape.outline for each in stack]
        pictures = pictures_of(look, outlines, self._out, overwrite) if look else [None] * len(stack)
        shift = np.multiply(was.shift, MM) if was else centring(stack)
        self._shapes = shapes_on_the_board(stack, shift, pictures)
        if not self._sheet and (slip := slip_between([shape.record for shape in self._shapes], known)).any():
            shift += slip * MM
            self._shapes = shapes_on_the_board(stack, shift, pictures)
        x, y = np.round(shift / MM, 3) + 0.0
        return DrawnPage(shift=(x, y), scale=round(scale, 9), width=was.width if was else width), self._shapes

    def _save(
        self, board: Board, text: str, contents: bytes, pictures: Sequence[Picture | None], overwrite: bool
    ) -> Board:
        if len(contents) > MAX_BYTES:
            raise InputError(f"{self._path}: {_TOO_LARGE}")
        for file, picture in {each.path: each.contents for each in pictures if each}.items():
            with atomic(file, overwrite=True) as scratch:
                scratch.write_bytes(picture)
        with atomic(
            self._out.resolve() if self._out.is_symlink() else self._out, overwrite=overwrite
        ) as scratch:
            scratch.write_bytes(contents)
        return located(replace(board, source=text), self._out)

    def doubts(self) -> list[str]:
        problems, shapes = self._problems, dict(zip(self._stack, self._shapes, strict=True))
        for each, shape in shapes.items():
            if not shape.has_a_place and not each.on:
                fault = "is not drawn on an exported piece, so the sheet gives it no place on the board"
                problems.add(each.shape.title, f"{fault}. Place it in the board file")
            if each.on and shape.is_printed:
                card = shapes[each.on].outline
                if (
                    not card.covers(shape.outline)
                    and not (shape.outline - card).buffer(-ARC_TOLERANCE).is_empty
                ):
                    fault = f"is printed on {each.on.shape.title}, and is cut off at the edge of that"
                    problems.add(each.shape.title, f"{fault}. To keep it all, split it there")
        return [f"{self._path}: {line}" for line in problems.lines()] + self._notes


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
        raise InputError(f"{path}: {_TOO_LARGE}")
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
