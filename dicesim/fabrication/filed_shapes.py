"""A board file as the shapes that its drawing would have, with the records that it keeps of that drawing."""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np

from dicesim.board import Board, read_board
from dicesim.board.toml.document import Document
from dicesim.board.toml.editing import with_comments
from dicesim.board.toml.written_part import SHAPE_KEYS, WrittenPart
from dicesim.core.errors import InputError
from dicesim.core.files import is_file, read_bytes
from dicesim.fabrication.drawn import Shape, digest, shape_of_part, shapes_of_pieces
from dicesim.fabrication.imported_pictures import Picture
from dicesim.fabrication.pieces import pieces_of
from dicesim.fabrication.records import Drawn
from dicesim.fabrication.sheet_details import SheetDetails

_TRAIT_OF = {key: key for key in ("thickness", "multiplier", "bonus")} | {"at": "position"}
_TRAIT_OF |= dict.fromkeys((*SHAPE_KEYS, "rotate"), "outline")


class BoardFile:
    """A `sheet` has its pieces. A user's own drawing has each part before its `scale` and `repeat`."""

    def __init__(self, board: Board, sheet: SheetDetails | None) -> None:
        self.board, self.sheet, self.mark = board, sheet, sheet.mark if sheet else None
        self.document = document = Document(board.source, board.name, {})
        self.parts = [
            WrittenPart(each, document.context, bool(sheet)) for each in document.section("parts") or ()
        ]
        self.shapes = shapes_of_pieces(pieces_of(board)) if sheet and board.parts else []
        for part in () if sheet else board.parts:
            if not self.shapes or self.shapes[-1].entry != part.entry:
                written = self.parts[part.entry]
                traits = {"name": part.name, "on": written.spec.on, "thickness": written.spec.thickness}
                own = {trait for key, trait in _TRAIT_OF.items() if written.has_an_expression(key)}
                self.shapes.append(replace(shape_of_part(part, written.outline, **traits), by_expression=own))

    def with_text(self, text: str) -> "BoardFile":
        try:
            board = read_board(text, "new", {}, self.board.name, self.board.path, self.board.mesh_corners)
        except InputError as error:
            _, _, fault = str(error).partition(": ")  # its line is in a text that will not be written
            raise InputError(f"the new drawing does not fit it: {fault}") from None
        return BoardFile(board, self.sheet)

    def records(self) -> list[Drawn]:
        """Those in its comments are newer than those on the sheet."""
        noted = [each for each in Drawn.all_in(self.board.source).values() if each.sheet == self.mark]
        pieces = {each.piece for each in noted}
        return [
            each for each in (self.sheet.pieces if self.sheet else ()) if each.piece not in pieces
        ] + noted

    def picture_of(self, shape: Shape) -> Picture | None:
        """If its image is there, and is placed in the way of an import."""
        part, image = self.parts[shape.entry], shape.part and shape.part.image
        spec = part.spec.image
        if not (image and image.path and is_file(image.path) and spec and spec.size and spec.at):
            return None
        return Picture(image.path, read_bytes(image.path), np.array(spec.size), spec.at - part.own_middle)

    def digest_of(self, shape: Shape, picture: Picture | None) -> str | None:
        image = self.parts[shape.entry].spec.image
        return digest(picture.contents + repr((image.size, image.at)).encode()) if picture and image else None

    def record_of(self, drawn: Shape, filed: Shape) -> Drawn:
        """Of a shape that the file has just as it is drawn."""
        name, family = filed.record.name, drawn.record.family
        own = {"name": name, "called": None if family == name else family, "sheet": self.mark}
        digests = {"outline": filed.record.outline, "picture": self.digest_of(filed, drawn.picture)}
        return drawn.record.model_copy(update=own | digests)

    def with_records(self, new: Mapping[Shape, Drawn], stale: Container[Drawn | None] = ()) -> str:
        """Its text. What an earlier sheet left on those parts goes too."""
        lines: dict[int, list[str]] = {}
        for shape, record in new.items():
            lines.setdefault(shape.entry, []).append(record.line())
        text, names = with_comments(self.board.source, lines), {record.name for record in new.values()}
        for line, record in Drawn.all_in(self.board.source).items():
            if record in stale or (record.name in names and record.sheet not in (None, self.mark)):
                text = text.replace(line, "", 1)
        return text
