"""The filled outlines in an SVG file, at their real size, each with what its names say."""

import io
import json
import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
import svgelements

from dicesim.board.model import Outline
from dicesim.board.outlines import ARC_TOLERANCE, tidy
from dicesim.core.arrays import Floats
from dicesim.core.errors import DicesimWarning, InputError, printable, quoted
from dicesim.core.files import read_text
from dicesim.core.units import METRES_PER, MM
from dicesim.fabrication.svg_names import Naming, name_in_id, parse_name

MAX_BYTES, MAX_ELEMENTS, MAX_DEPTH, MAX_SEGMENTS = 20_000_000, 20_000, 100, 100_000
# Where an exported file keeps what a name cannot say, as JSON.
DETAILS = "data-dicesim"
INKSCAPE = "http://www.inkscape.org/namespaces/inkscape"

_LABELS = (f"{{{INKSCAPE}}}label", "data-name", "{http://www.serif.com/}id")
_LINKS = ("href", "{http://www.w3.org/1999/xlink}href")
_NOT_DRAWN = {
    "image",
    "text",
    "metadata",
    "script",
    "foreignObject",
    "marker",
    "mask",
    "pattern",
    "namedview",
}
_INCH = METRES_PER["in"]
_UNITS = {"mm": MM, "cm": 10 * MM, "in": _INCH, "pt": _INCH / 72, "pc": _INCH / 6}
_CURVE = np.linspace(0, 1, 97)[1:]
# Each element is marked with its number. Unlike an id, such a mark is handed down to what is inside it.
_MARK = "data-element-"


@dataclass(frozen=True)
class DrawnShape:
    outline: Outline  # in metres, with y up
    title: str  # by which a message points to it
    naming: Naming
    color: str | None
    details: dict[str, Any]


def read_shapes(path: Path) -> tuple[list[DrawnShape], dict[str, Any]]:
    """The shapes from the back to the front, and the whole drawing's details."""
    text = read_text(path, MAX_BYTES)
    if _expands_too_far(text):
        raise InputError(
            f"{path}: it has over {MAX_ELEMENTS} elements, or entities that stand for too much. Simplify it."
        )
    try:
        root = ElementTree.fromstring(text)  # which opens no other file, whatever the text asks for
    except ElementTree.ParseError as error:
        raise InputError(
            f"{path}, line {error.position[0]}: is not well-formed SVG. Save it again."
        ) from None
    if _tag(root) != "svg":
        raise InputError(f"{path}: is not an SVG drawing. Check the path.")
    try:
        _check_size(root)
        unit = _user_unit(root, from_illustrator="Adobe Illustrator" in text[:1000] or _has_its_layers(root))
        elements = _marked(root)
        return list(_shapes(path, root, elements, unit)), _details(root)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _expands_too_far(text: str) -> bool:
    """Whether merely parsing it would cost too much. Illustrator's entities are few, short and plain."""
    if text.count("<") > 3 * MAX_ELEMENTS:
        return True
    plain = re.findall(r"""<!ENTITY\s+\w+\s+"[^"&%<]{0,500}"\s*>""", text)
    entities = text.count("<!ENTITY")
    return entities > len(plain) or bool(entities and text.count("&") > MAX_ELEMENTS)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _has_its_layers(root: ElementTree.Element) -> bool:
    """Illustrator's "Export As" leaves out its comment, but names layers in its own way."""
    return any("data-name" in element.attrib for element in root.iter())


def _check_size(root: ElementTree.Element) -> None:
    """Clones are counted as often as they are drawn, since a few lines of them can stand for billions."""
    by_id = {f"#{element.get('id')}": element for element in root.iter() if element.get("id")}
    waiting, count, segments = [(root, 0)], 0, 0.0
    while waiting:
        element, depth = waiting.pop()
        if (count := count + 1) > MAX_ELEMENTS or depth > MAX_DEPTH:
            raise InputError(
                f"it has over {MAX_ELEMENTS} elements, or is over {MAX_DEPTH} deep. Simplify it."
            )
        # A segment takes a letter, or else up to seven numbers. This is the least that it can come to.
        if segments <= MAX_SEGMENTS and (data := element.get("d") or element.get("points")):
            segments += max(sum(map(data.count, "LHVCSQTAlhvcsqta")), sum(map(data.count, " ,-")) / 14)
        links = (element.get(name, "") for name in _LINKS if _tag(element) == "use")
        waiting += [(inner, depth + 1) for inner in (*element, *(by_id[k] for k in links if k in by_id))]
    if segments > MAX_SEGMENTS:
        raise InputError(f"its paths have over {MAX_SEGMENTS} segments. Simplify them.")


def _user_unit(root: ElementTree.Element, from_illustrator: bool) -> float:
    """In metres. The page's size is taken out of the drawing, which is then in its own units."""
    pixel = _INCH / (72 if from_illustrator else 96)
    sides = [root.attrib.pop(name, "") for name in ("width", "height")]
    try:
        box = [float(number) for number in re.split(r"[\s,]+", root.attrib.pop("viewBox", "0 0 0 0").strip())]
        scales = [
            float(found[1]) * _UNITS.get(found[2], pixel) / span
            for side, span in zip(sides, box[2:], strict=True)
            if span and (found := re.fullmatch(r"\s*([-+.\deE]+)\s*(mm|cm|in|pt|pc|px|)\s*", side))
        ]
    except ValueError:
        scales = [0]
    if not all(0 < scale < math.inf for scale in scales):
        raise InputError(
            "its width, height or viewBox cannot be read. Set the page's size, and save it again."
        )
    return min(scales, default=pixel)


def _marked(root: ElementTree.Element) -> list[ElementTree.Element]:
    for element in list(root.iter()):
        element[:] = [inner for inner in element if _tag(inner) not in _NOT_DRAWN]
    elements = list(root.iter())
    for number, element in enumerate(elements):
        element.attrib = {key: value for key, value in element.items() if not key.startswith(_MARK)}
        element.set(f"{_MARK}{number}", "")
    return elements


def _shapes(
    path: Path, root: ElementTree.Element, elements: list[ElementTree.Element], unit: float
) -> Iterator[DrawnShape]:
    try:
        drawing = svgelements.SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False, on_error="raise")
        drawn = [each for each in drawing.elements() if isinstance(each, svgelements.Shape)]
    except Exception as error:  # its faults come in every kind
        raise InputError(f"it has a shape that cannot be read ({quoted(error)}). Redraw it.") from None
    segments, warnings_found = 0, dict[str, None]()
    for shape in drawn:
        around = [elements[int(key.removeprefix(_MARK))] for key in shape.values if key.startswith(_MARK)]
        naming = _naming(around)
        if naming.ignored or shape.values.get("visibility") in ("hidden", "collapse"):
            continue
        title = quoted(naming.name or shape.id or _tag(around[-1]))
        try:
            if (segments := segments + len(shape.segments(transformed=False))) > MAX_SEGMENTS:
                raise InputError(f"its paths have over {MAX_SEGMENTS} segments. Simplify them.")
            with np.errstate(invalid="raise", over="raise"):  # a size such as 1e999 is infinite
                rings = list(_rings(shape, unit))
            outline = _filled(rings, shape.values.get("fill-rule") == "evenodd")
        except (TypeError, ArithmeticError, AttributeError, shapely.errors.ShapelyError):
            raise InputError(f"a {_tag(around[-1])} cannot be read. Redraw it.") from None
        is_clipped = any(each.get(key, "none") != "none" for each in around for key in ("clip-path", "mask"))
        if naming.makes_a_part and (
            warning := _warning(outline, shape.values.get("fill") == "none", is_clipped)
        ):
            warnings_found[f"{path}: the shape {title} {warning}"] = None
        if not outline.is_empty:
            has_fill = shape.values.get("fill") not in (None, "none") and shape.fill.value is not None
            color = shape.fill.hexrgb if has_fill and shape.fill.hexrgb != "#000000" else None
            yield DrawnShape(outline, title, naming, color, _details(around[-1]))
    for warning in warnings_found:
        warnings.warn(warning, DicesimWarning, stacklevel=2)


def _warning(outline: Outline, is_unfilled: bool, is_clipped: bool) -> str:
    as_wall = "If its line is a wall, turn the stroke into a shape (Stroke to Path, or Outline Stroke)."
    if outline.is_empty:
        return f"encloses nothing, and is left out. {as_wall}"
    if is_unfilled:
        return f"has no fill, and is taken as solid inside its line. {as_wall}"
    return "is clipped, which is ignored. Cut it instead." if is_clipped else ""


def _naming(around: list[ElementTree.Element]) -> Naming:
    """From the outermost element in. A clone's name goes before that of the shape that it copies."""
    naming, clone = Naming(), Naming()
    for element in around[1:]:
        title = next((inner.text for inner in element if _tag(inner) == "title"), None)
        label = next(filter(None, map(element.get, _LABELS)), None) or title
        own = parse_name(printable(label or name_in_id(element.get("id", ""))))
        if not label and naming.name and own == Naming(own.name):  # a bare id says less than a layer's name
            own = Naming()
        naming, clone = own.within(naming), clone.within(own) if _tag(element) == "use" else clone
    return clone.within(naming)


def _details(element: ElementTree.Element) -> dict[str, Any]:
    try:
        details = json.loads(element.get(DETAILS, "{}"))
    except (ValueError, RecursionError):
        details = None
    if not isinstance(details, dict):
        raise InputError(f"a {DETAILS} attribute is damaged. Remove it, or export the board again.")
    return details


def _rings(shape: Any, unit: float) -> Iterator[Floats]:
    """Curves are flattened before they are transformed, which is exact even for a skewed arc."""
    matrix, is_filled = shape.transform, shape.values.get("fill") != "none"
    turn, shift = np.array([[matrix.a, matrix.b], [matrix.c, matrix.d]], dtype=float), (matrix.e, matrix.f)
    runs: list[list[Any]] = []
    for segment in shape.segments(transformed=False):
        if isinstance(segment, svgelements.Move) or not runs:
            runs.append([])
        is_straight = isinstance(segment, svgelements.Move | svgelements.Linear)
        runs[-1].append([tuple(segment.end)] if is_straight else segment.npoint(_CURVE))
    for run in runs:
        points = (np.vstack(run).astype(float) @ turn + np.array(shift, dtype=float)) * (unit, -unit)
        if not np.abs(points).max() < 1e6:
            raise ArithmeticError
        if len(points) > 2 and (is_filled or math.dist(points[0], points[-1]) < ARC_TOLERANCE):
            ring = shapely.LineString(np.vstack([points, points[:1]]))
            has_curves = len(points) > len(run)
            yield shapely.get_coordinates(ring.simplify(ARC_TOLERANCE / 2) if has_curves else ring)


def _filled(rings: list[Floats], even_odd: bool) -> Outline:
    """The rings cut the plane into faces, and how often they wind around a face says if it is filled."""
    lines = shapely.node(shapely.MultiLineString(rings))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
    sides = np.vstack([np.empty((0, 4)), *(np.hstack([ring[:-1], ring[1:]]) for ring in rings)])

    def is_filled(face: shapely.Polygon) -> bool:
        ax, ay, bx, by = (sides - np.tile(shapely.get_coordinates(face.point_on_surface())[0], 2)).T
        winding = round(np.arctan2(ax * by - ay * bx, ax * bx + ay * by).sum() / math.tau)
        return bool(winding % 2 if even_odd else winding)

    return tidy(shapely.union_all([face for face in faces if is_filled(face)]))
