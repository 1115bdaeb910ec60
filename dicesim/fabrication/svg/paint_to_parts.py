"""From paint to the outlines of parts: a thin line marks an edge, and a wide one is itself the part.

An outline that is drawn again would stack on itself, so it counts once. Lettering and slivers make no parts.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM
from dicesim.fabrication.svg import paths
from dicesim.fabrication.svg.names import Labels, Naming
from dicesim.fabrication.svg.painting import Painted
from dicesim.fabrication.svg.paths import GAP, Line
from dicesim.model.board_file.written_part import GRID
from dicesim.model.outlines import polygons, tidy
from dicesim.model.parts import Outline

# The widest lines that only mark an edge. A zone often has a bold border, and is seldom a thin ring.
EDGE_LINE, ZONE_EDGE_LINE = 1 * MM, 2.5 * MM
# Programs round their widths, so that 1 mm comes out as 3.78 px.
_ROUNDING = 1.01

# An outline with a gap up to this wide was probably meant to be closed.
_NARROW_GAP = 2 * MM

# No part or hole is this small or this thin on purpose. Laser programs add loops of that size at corners.
SLIVER_AREA, SLIVER_WIDTH = 0.5 * MM**2, 0.1 * MM
# A page is often fitted to its drawing and then rounded, which is no reason to trim a part.
_PAGE_SLACK = 0.5 * MM


@dataclass(eq=False)
class Named:
    """A painted shape that its names make a part."""

    painted: Painted
    title: str
    naming: Naming
    family: Naming  # lines are joined only to others of their family
    details: dict[str, Any]
    outlines: list[tuple[Outline, str | None]] = field(default_factory=list)  # each with its colour's code

    @property
    def widest_edge(self) -> float:
        return ZONE_EDGE_LINE if self.naming.is_zone else EDGE_LINE

    @property
    def has_wide_line(self) -> bool:
        return not self.details and self.painted.stroke_width > self.widest_edge * _ROUNDING


@dataclass(frozen=True)
class DrawnShape:
    outline: shapely.Polygon  # in metres, with y up
    title: str  # by which a message points to it
    naming: Naming
    own_name: str | None  # without those of the groups around it
    color: str | None
    details: dict[str, Any]
    matrix: Floats  # from its own coordinates to the page
    element: Element


@contextmanager
def blaming(title: str) -> Iterator[None]:
    try:
        yield
    except paths.TooIntricateError as error:
        raise InputError(f"the shape {title} {error}. Simplify it.") from None
    except shapely.errors.ShapelyError:
        raise InputError(f"the shape {title} cannot be read. Redraw it.") from None


def find_outlines(shapes: Sequence[Named], will_stack: bool) -> None:
    """Fill in their `outlines`. What several lines make together goes to the hindmost of them."""
    filled, unfilled = [], []
    for shape in shapes:
        painted = shape.painted
        with blaming(shape.title):
            if painted.fill and not painted.inside.is_empty:
                area = painted.inside | painted.stroke_area if shape.has_wide_line else painted.inside
                shape.outlines.append((painted.clipped(area), painted.fill.code))
                filled.append(shape)
            elif painted.stroke and painted.lines:
                unfilled.append(shape)
            else:
                _tell_why_it_is_blank(painted)
    fills, borders = _by_naming(filled), set(unfilled)
    for naming, alike in _by_naming(unfilled).items():
        with blaming(alike[0].title):
            borders -= set(_take_borders(fills.get(naming, []), alike))
    lines = [shape for shape in unfilled if shape.details or shape not in borders]
    _outline_lines(lines)
    for alike in _by_naming(shapes).values():
        with blaming(alike[0].title):
            if will_stack:
                _drop_copies(alike)
            thin = [shape for shape in alike if not (shape.painted.fill or shape.has_wide_line)]
            _tell_of_inner_loops(thin)


def _by_naming(shapes: Sequence[Named]) -> dict[Naming, list[Named]]:
    """Without exported pieces, which are taken as they are."""
    found: dict[Naming, list[Named]] = {}
    for shape in (shape for shape in shapes if not shape.details):
        found.setdefault(shape.naming, []).append(shape)
    return found


def _outline_lines(shapes: Sequence[Named]) -> None:
    families: dict[Naming, list[Named]] = {}
    for shape in shapes:
        with blaming(shape.title):
            is_edge = not shape.has_wide_line and all(map(_is_a_loop, shape.painted.lines))
            if is_edge and not (area := _inside_loops(shape.painted)).is_empty:
                _fill_in(shape, area)
            else:
                families.setdefault(shape.family, []).append(shape)
    for family in families.values():
        with blaming(family[0].title):
            rest = _without_loops(family)
            _add_walls(rest)
            _tell_of_gaps({shape: lines for shape, lines in rest.items() if not shape.has_wide_line})


def _inside_loops(painted: Painted) -> Outline:
    """Nobody can see which way a bare line runs, so a loop inside another is a hole either way."""
    loops = [line.points for line in painted.lines if len(line.points) > 1]
    is_nested = len(loops) > 1 and shapely.MultiLineString(loops).is_simple
    return paths.filled(loops, even_odd=True) if is_nested else painted.inside


def _is_a_loop(line: Line) -> bool:
    return line.closed or bool(np.linalg.norm(line.points[0] - line.points[-1]) < paths.GAP)


def _tell_why_it_is_blank(painted: Painted) -> None:
    if painted.lines:
        fault = "encloses nothing and has no line" if painted.fill else "has no fill and no line"
        painted.problems.append(f"{fault}, and is left out")


def _fill_in(shape: Named, area: Outline) -> None:
    shape.outlines.append((shape.painted.clipped(area), None))
    if not shape.details:
        shape.painted.problems.append(
            "has no fill, and is taken as solid inside its line. "
            f"If that is a wall, make it over {shape.widest_edge / MM:g} mm wide"
        )


def _without_loops(family: list[Named]) -> dict[Named, list[Line]]:
    """Thin lines that meet in a loop are the edge of a part. This fills those in, and gives the rest."""
    others = {shape: shape.painted.lines if shape.has_wide_line else [] for shape in family}
    thin = [(shape, line) for shape in family if not shape.has_wide_line for line in shape.painted.lines]
    for shape, dot in (each for each in thin if len(each[1].points) == 1):
        others[shape].append(dot)
    if not (thin := [each for each in thin if len(each[1].points) > 1]):
        return others
    area, are_edges = paths.enclosed([line.points for _, line in thin])
    nearby = shapely.STRtree([shapely.LineString(line.points) for _, line in thin])
    for polygon in polygons(area):
        edges = nearby.query(polygon.exterior, "dwithin", 2 * paths.GAP)
        _fill_in(thin[min(edges, key=lambda index: (not are_edges[index], index))][0], polygon)
    for (shape, line), is_edge in zip(thin, are_edges, strict=True):
        if not is_edge:
            others[shape].append(line)
    return others


def _add_walls(lines_of: dict[Named, list[Line]]) -> None:
    """Walls that touch become one, as they would otherwise overlap at each corner."""
    shapes = [shape for shape, lines in lines_of.items() if lines]
    strokes = [shape.painted.clipped(shape.painted.stroke_along(lines_of[shape])) for shape in shapes]
    nearby = shapely.STRtree(strokes)
    for wall in polygons(tidy(shapely.union_all(strokes).simplify(1e-6 * MM))):
        shape = shapes[min(nearby.query(wall, "dwithin", 1e-3 * MM))]
        shape.outlines.append((wall, shape.painted.stroke and shape.painted.stroke.code))


def _tell_of_gaps(lines_of: dict[Named, list[Line]]) -> None:
    runs = [(shape, points) for shape, lines in lines_of.items() for points, _ in lines if len(points) > 1]
    lines = [shapely.LineString(points) for _, points in runs]
    nearby = shapely.STRtree(lines)
    for area in polygons(shapely.union_all(shapely.buffer(lines, _NARROW_GAP / 2, quad_segs=2))):
        for hole in area.interiors:
            runs[min(nearby.query(hole, "dwithin", _NARROW_GAP))][0].painted.problems.append(
                "is an outline with a gap in it, so only the line itself is taken. "
                "For the area inside it, join its ends"
            )


def _take_borders(filled: Sequence[Named], unfilled: Sequence[Named]) -> list[Named]:
    """Some programs save a border apart from its fill. This joins them, and gives the other lines."""
    edges = [shape.painted.inside.boundary for shape in filled]
    shapely.prepare(edges)
    nearby, others = shapely.STRtree(edges), []
    for shape in unfilled:
        runs = [line.points for line in shape.painted.lines]
        points = shapely.points(np.vstack([*runs, *((run[1:] + run[:-1]) / 2 for run in runs)]))
        reach = shape.painted.stroke_width / 2 + GAP  # a border may lie just inside or outside its fill
        near = sorted(nearby.query(points[0], "dwithin", reach), reverse=True)
        bordered = next((filled[i] for i in near if shapely.dwithin(edges[i], points, reach).all()), None)
        if bordered is None:
            others.append(shape)
        elif shape.has_wide_line:
            area, color = bordered.outlines[0]
            bordered.outlines[0] = tidy(area | shape.painted.clipped(shape.painted.stroke_area)), color
    return others


def _drop_copies(shapes: Sequence[Named]) -> None:
    """A copy that lies on its original is a second fill, or a slip, and cannot be seen in the drawing."""
    drawn = [(shape, each) for shape in shapes for each in shape.outlines if not each[0].is_empty]
    bounds = shapely.bounds([outline for _, (outline, _) in drawn]).reshape(-1, 4)
    corners = shapely.points(bounds[:, :2])
    nearby = shapely.STRtree(corners)
    for index, (shape, each) in enumerate(drawn):
        near = nearby.query(corners[index], "dwithin", GAP)
        alike = near[(near > index) & (np.abs(bounds[near] - bounds[index]) < GAP).all(axis=1)]
        if any(_coincide(each[0], drawn[other][1][0]) for other in alike):
            shape.outlines.remove(each)
            shape.painted.problems.append(
                "is drawn twice in the same place, and counts once. To stack the two, give one another name"
            )


def _coincide(first: Outline, second: Outline) -> bool:
    return bool((first ^ second).area < 1e-3 * first.area)


def _tell_of_inner_loops(shapes: Sequence[Named]) -> None:
    """Of shapes that are only thin lines. A laser cutter would make a hole of one that is inside another."""
    drawn = [(shape, outline) for shape in shapes for outline, _ in shape.outlines]
    outlines = np.array([outline for _, outline in drawn], dtype=object)
    outer, inner = shapely.STRtree(outlines).query(outlines, "contains_properly")
    for index in np.unique(inner[outer != inner]):
        drawn[index][0].painted.problems.append(
            "is inside another outline of the same name, and makes no hole in it. "
            "For a hole, combine the two into one path"
        )


def captions_among(shapes: Sequence[Named], labels: Labels) -> set[Named]:
    """Those that spell their own name, which is how another shape scores. If none scores so, it must ask.

    Programs name text that was turned to outlines after its words, so "x3" looks like a zone.
    """
    groups: dict[Element, list[Named]] = {}
    for shape in (shape for shape in shapes if shape.painted.fill and not shape.details):
        lineage = reversed(shape.painted.node.elements)
        if (named := next((each for each in lineage if labels.own(each)[0].makes_a_part), None)) is not None:
            groups.setdefault(named, []).append(shape)
    written = {}
    for element, group in groups.items():
        own = labels.own(element)[0]
        pieces = [area for shape in group for outline, _ in shape.outlines for area in polygons(outline)]
        is_surely_a_part = own.thickness is not None and (own.name or own.is_zone)
        if not is_surely_a_part and _could_spell(pieces, labels.words(element)):
            written[element] = group
    captions = {shape for group in written.values() for shape in group}
    zones = (shape.naming for shape in shapes if shape not in captions and shape.naming.is_zone)
    scorings = {(naming.multiplier, naming.bonus) for naming in zones}
    for element in written:
        if ((own := labels.own(element)[0]).multiplier, own.bonus) not in scorings:
            raise InputError(
                f"the shape {quoted(labels.words(element))} looks like text that was turned to outlines. "
                'If it is, name it "artwork". '
                'If it is a part, give it both a name and a thickness, as in "pad x3 printed".'
            )
    return captions


def _could_spell(pieces: list[shapely.Polygon], words: str) -> bool:
    """A close row of about as many thin, bent pieces as there are letters."""
    letters = len(words.replace(" ", "").replace("_", ""))
    if not max(2, letters / 2) <= len(pieces) <= letters + 2:
        return False
    hulls = shapely.convex_hull(pieces)
    row = shapely.oriented_envelope(covered := shapely.union_all(hulls))
    height, length = sorted(np.linalg.norm(np.diff(shapely.get_coordinates(row)[:3], axis=0), axis=1))
    widest = 2 * shapely.length(shapely.maximum_inscribed_circle(pieces)).max()
    return bool(
        length < 1.5 * letters * height
        and widest < 0.45 * height
        and max(row.area / 4, 0.9 * shapely.area(hulls).sum()) < covered.area
        and np.mean(shapely.area(pieces) < 0.85 * shapely.area(hulls)) >= 0.5
    )


def trimmed(outline: Outline, page: shapely.Polygon | None, problems: list[str]) -> list[shapely.Polygon]:
    """Its separate areas on the page, without slivers. What that costs is added to `problems`."""
    if outline.is_empty:
        problems.append("is clipped to nothing, and is left out")
        return []
    if page and not page.buffer(_PAGE_SLACK, join_style="mitre").covers(outline):
        outline = tidy(outline & page)
        fate = "is off the page, and is left out" if outline.is_empty else "is cut at the edge of the page"
        problems.append(f"{fate}. To keep it all, enlarge the page")
    kept = _without_slivers(outline)
    if not kept and not outline.is_empty:
        problems.append("is too small or too thin to be a part, and is left out")
    return kept


def merged(outlines: Sequence[shapely.Polygon]) -> list[tuple[int, shapely.Polygon]]:
    """The areas that they cover together, each with the index of the first outline in it."""
    nearby = shapely.STRtree(outlines)
    areas = _without_slivers(shapely.union_all(outlines).simplify(GRID))
    return [(min(nearby.query(area, "intersects")), area) for area in areas]


def _without_slivers(outline: Outline) -> list[shapely.Polygon]:
    if shapely.minimum_clearance(outline) < 2 * GRID:  # a spike or a neck that the board file cannot hold
        outline = shapely.set_precision(shapely.set_precision(outline, GRID), 0)
    return [
        shapely.Polygon(area.exterior, [hole for hole in area.interiors if _is_meant(shapely.Polygon(hole))])
        for area in filter(_is_meant, polygons(outline))
    ]


def _is_meant(area: shapely.Polygon) -> bool:
    return bool(area.area >= SLIVER_AREA and 2 * area.area / area.length >= SLIVER_WIDTH)
