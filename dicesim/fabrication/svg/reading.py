"""The outlines in an SVG file, at their real size, each with what its names say, and warnings about them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely import affinity

from dicesim.core.errors import InputError, quoted, warn
from dicesim.fabrication.svg import transforms
from dicesim.fabrication.svg.cross_check import misread
from dicesim.fabrication.svg.document import DETAILS, Document, read_document
from dicesim.fabrication.svg.look import Look, look_of, may_have_a_look
from dicesim.fabrication.svg.names import Labels, Naming
from dicesim.fabrication.svg.paint_to_parts import (
    DrawnShape,
    Named,
    blaming,
    captions_among,
    find_outlines,
    merged,
    trimmed,
)
from dicesim.fabrication.svg.painting import GRADIENT, PATCHY, Painted, Painter, TreeBuilder
from dicesim.fabrication.svg.paths import SHAPES
from dicesim.fabrication.svg.properties import GEOMETRY
from dicesim.fabrication.svg.renderer import RendererError, links_to_a_picture
from dicesim.fabrication.svg.styles import BROWSER_ONLY, Styles, links_to_a_sheet, page_of
from dicesim.fabrication.svg.transforms import Box
from dicesim.model.board_file.fields import MAX_PARTS
from dicesim.model.outlines import polygons

_PLAIN_FIELD = Naming("field", multiplier=1)
_KEEPING_NAMES = "Inkscape's Plain SVG drops names, so save as Inkscape SVG."
_HOW_TO_NAME = 'Name a shape or its layer like "field x1 2mm" or "star +5", or with the word "ignore".'
_ARTWORK = "artwork"

_MOST_TITLES, _MOST_LINES = 5, 20


class Drawing(NamedTuple):
    shapes: list[DrawnShape]  # those that make parts, from the back to the front
    look: Look | None
    scale: float


def read_shapes(
    path: Path, width: float | None = None, document: Document | None = None, scale: float = 1
) -> Drawing:
    """They are scaled to `width`, or else by `scale`. Whatever is left out or may be misread is a warning."""
    document = document or read_document(path)
    try:
        # Absurd numbers give infinities, and the shapes that have them are refused by name.
        with np.errstate(all="ignore"):
            reader = _Reader(document)
            drawing = reader.drawing(width, scale)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ArithmeticError, np.linalg.LinAlgError, shapely.errors.ShapelyError):
        raise InputError(f"{path}: it has a number that is far too large or small. Save it again.") from None
    except RecursionError:
        raise InputError(f"{path}: its styles or clips are nested too deeply. Simplify it.") from None
    for line in reader.problems.lines():
        warn(f"{path}: {line}")
    return drawing


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document, self._labels, self.problems = document, Labels(document), Problems()
        self._styles = Styles(document)
        self._page = page_of(self._styles)

    def drawing(self, width: float | None, scale: float) -> Drawing:
        # Curves, thin lines and slivers are judged at the size that the board will have.
        scale = scale if width is None else self._rough_scale(width)
        painted = self._paint(scale)
        named, unnamed = self._named(painted)
        for shape in named:
            if problem := next((each for each in shape.painted.problems if each.endswith(BROWSER_ONLY)), ""):
                raise InputError(f"the shape {shape.title} {problem}. Use plain values and attributes.")
        is_plain = any(shape.naming is _PLAIN_FIELD for shape in named)
        if any(shape.details for shape in named):
            if width is not None:
                raise InputError("an exported sheet cannot be scaled. Leave out the width.")
            if is_plain:
                raise InputError(f"it is an exported sheet that has lost its names. {_KEEPING_NAMES}")
        find_outlines(named, will_stack=not is_plain)
        captions = set() if is_plain else captions_among(named, self._labels)
        named = [shape for shape in named if shape not in captions]
        page = self._page_area(scale)
        shapes = [each for shape in named for each in self._finished(shape, page)]
        if is_plain and shapes:
            areas = merged([shape.outline for shape in shapes])
            color = shapes[0].color if len({shape.color for shape in shapes}) == 1 else None
            shapes = [replace(shapes[first], outline=area, color=color) for first, area in areas]
        for shape in named:
            for problem in dict.fromkeys(shape.painted.problems):
                self.problems.add(shape.title, problem)
        if len(shapes) > MAX_PARTS:
            raise InputError(f"it has over {MAX_PARTS} parts. Simplify it.")
        if not shapes:
            reason = next(self.problems.lines(), "Text, images and hidden shapes do not count.")
            raise InputError(f"it has no shape that can be a part. {reason[0].upper()}{reason[1:]}")
        decoration = [each for each in unnamed if _shows(each.painted)]
        is_a_sheet = any(shape.details for shape in named)
        is_flat = not (is_plain or decoration or captions or may_have_a_look(self._document, named))
        look = None if is_a_sheet or is_flat else self._look(shapes, captions, scale)
        unexplained = [each.title for each in decoration if (each.naming.name or "").lower() != _ARTWORK]
        self._tell_of_the_whole(is_plain, unexplained, bool(look))
        if is_a_sheet and (len(decoration) > len(unexplained) or self._has_loose_artwork()):
            self.problems.add_general("text and artwork on a sheet are left out. Give the part an `image`.")
        self._cross_check(painted, named, scale)
        left, _, right, _ = shapely.total_bounds([shape.outline for shape in shapes])
        rest = 1.0 if width is None else width / (right - left)
        scaled = [replace(s, outline=affinity.scale(s.outline, rest, rest, origin=(0, 0))) for s in shapes]
        return Drawing(scaled, look, scale * rest)

    def _has_loose_artwork(self) -> bool:
        found = (each for each in self._document.lines if each.tag in ("text", "image"))
        return any(not self._labels.naming(self._document.lineage(each)).ignored for each in found)

    def _look(self, shapes: list[DrawnShape], captions: set[Named], scale: float) -> Look | None:
        if links_to_a_picture(self._document):
            self.problems.add_general("it links to a picture, which is not opened. To keep that, embed it.")
        numbers = {each.painted.node.element for each in captions}
        try:
            return look_of(self._labels, self._page, scale, shapes, numbers)
        except RendererError as error:
            self.problems.add_general(f"the renderer {error}, so its parts have only flat colours.")
            return None

    def _paint(self, scale: float) -> list[Painted]:
        tree = TreeBuilder(self._styles, self._page)
        painter = Painter(self._styles, tree, self._page.to_metres(scale))
        with blaming("in a clip or mask"):
            return painter.shapes(root) if (root := tree.root()) else []

    def _rough_scale(self, width: float) -> float:
        across: list[float] = []
        for shape in self._named(self._paint(1))[0]:
            with blaming(shape.title):
                reach = shape.painted.stroke_width / 2
                for points, _ in shape.painted.lines:
                    across += [points[:, 0].min() - reach, points[:, 0].max() + reach]
        span = np.ptp(across or [0])
        if self._page.has_size:
            span = min(span, self._page.width * self._page.pixel)
        return float(width / span) if span else 1.0

    def _named(self, painted: list[Painted]) -> tuple[list[Named], list[Named]]:
        """Those that make parts, and the rest that are not ignored. If none is named, all make a field."""
        shapes = []
        for each in painted:
            lineage = each.node.elements
            if not (naming := self._labels.naming(lineage)).ignored:
                family = self._labels.naming(lineage, with_bare_ids=False)
                title = self._labels.title(lineage)
                shapes.append(Named(each, title, naming, family, details_of(lineage[-1])))
        if not (named := [shape for shape in shapes if shape.naming.makes_a_part]):
            return [replace(shape, naming=_PLAIN_FIELD, family=_PLAIN_FIELD) for shape in shapes], []
        return named, [shape for shape in shapes if not shape.naming.makes_a_part]

    def _page_area(self, scale: float) -> shapely.Polygon | None:
        page = Box(0, 0, self._page.width, self._page.height).polygon
        return transforms.apply_to_area(self._page.to_metres(scale), page) if self._page.has_size else None

    def _finished(self, shape: Named, page: shapely.Polygon | None) -> list[DrawnShape]:
        """Each of its areas, cut to the page and without slivers. An exported piece is taken as it is."""
        matrix, element = shape.painted.matrix, shape.painted.node.element
        own_name = self._labels.own(element)[0].name
        finished = []
        for outline, color in shape.outlines:
            kept = polygons(outline) if shape.details else trimmed(outline, page, shape.painted.problems)
            color = None if color == "#000000" and not _is_painted_black(shape) else color
            finished += [
                DrawnShape(area, shape.title, naming, own_name, color, shape.details, matrix, element)
                for area, naming in zip(kept, _namings_of_pieces(shape.naming, kept), strict=True)
            ]
        return finished

    def _tell_of_the_whole(self, is_plain: bool, unnamed: list[str], has_a_look: bool) -> None:
        tell = self.problems.add_general
        if unnamed:
            which = f"{len(unnamed)} of its shapes ({listed(unnamed)})"
            fate = f"kept {which} only in the picture" if has_a_look else f"left out {which}"
            if_meant = f' If it is decoration, name it "{_ARTWORK}".' if has_a_look else ""
            tell(f"{fate}, with no multiplier or thickness. {_HOW_TO_NAME}{if_meant}")
        if is_plain:
            tell(
                "no shape has a multiplier or a thickness, so they all make one plain x1 board. "
                f"{_HOW_TO_NAME} {_KEEPING_NAMES}"
            )
        if links_to_a_sheet(self._document):
            tell("it links to a style sheet, which is not opened. Copy any styles that it needs into it.")
        if selectors := self._styles.unread_selectors:
            tell(f"its styles for {listed(list(map(quoted, selectors)))} cannot be read, and are ignored.")
        if not self._page.has_size and _uses_percentages(self._document):
            tell("its page has no size for percentages to refer to. Set the page's size, and save it again.")

    def _cross_check(self, painted: list[Painted], named: list[Named], scale: float) -> None:
        parts = [shape.painted for shape in named]
        try:
            doubted = misread(self._styles, self._page, scale, painted, parts)
        except RendererError as error:
            problem = f"a second renderer {error}, so nothing was checked"
            self.problems.add_general(f"{problem}. Look the board over.")
            return
        problem = "may be misread, as a second renderer draws it differently. Look it over"
        for lineage in doubted:
            self.problems.add(self._labels.title(lineage), problem)


def _namings_of_pieces(naming: Naming, pieces: list[shapely.Polygon]) -> list[Naming]:
    """The pieces of one ramp share its slope."""
    if naming.thickness is None or len(pieces) < 2:
        return [naming] * len(pieces)
    depths = shapely.bounds(pieces)[:, 1::2]
    heights = np.interp(depths, (depths.min(), depths.max()), naming.thickness).tolist()
    return [replace(naming, thickness=(near, far)) for near, far in heights]


def _is_painted_black(shape: Named) -> bool:
    """Black is the default, and stands for a gradient too. But an exported piece had another colour."""
    return bool(shape.details) and shape.painted.fill not in (GRADIENT, PATCHY)


def _uses_percentages(document: Document) -> bool:
    shapes = (element for element in document.lines if element.tag in SHAPES)
    return any("%" in text for shape in shapes for name, text in shape.items() if name in GEOMETRY)


def _shows(painted: Painted) -> bool:
    return bool(painted.problems or (painted.node.segments and (painted.fill or painted.stroke)))


def details_of(element: Element) -> dict[str, Any]:
    try:
        details = json.loads(element.get(DETAILS, "{}"))
    except (ValueError, RecursionError):
        details = None
    if not isinstance(details, dict):
        raise InputError(f"a {DETAILS} attribute is damaged. Remove it, or export the board again.")
    return details


class Problems:
    """Warnings, with one line for all the shapes that have the same problem."""

    def __init__(self) -> None:
        self._titles: dict[str, list[str]] = {}
        self._general: list[str] = []

    def add(self, title: str, problem: str) -> None:
        """`problem` is the end of a sentence that begins with the shape."""
        self._titles.setdefault(problem, []).append(title)

    def add_general(self, message: str) -> None:
        self._general.append(message)

    def lines(self) -> Iterator[str]:
        yield from self._general
        for problem, (first, *others) in list(self._titles.items())[:_MOST_LINES]:
            more = f" The same goes for {len(others)} more ({listed(others)})." if others else ""
            yield f"the shape {first} {problem}.{more}"
        if rest := list(self._titles.values())[_MOST_LINES:]:
            yield f"there are {len(rest)} more problems, with {listed([titles[0] for titles in rest])}."


def listed(titles: list[str]) -> str:
    distinct = list(dict.fromkeys(titles))
    return ", ".join(distinct[:_MOST_TITLES]) + ", ..." * (len(distinct) > _MOST_TITLES)
