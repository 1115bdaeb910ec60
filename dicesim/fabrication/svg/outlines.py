"""From paint to the outlines of parts: a thin line marks an edge, and a wide one is itself the part."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from dicesim.board.model import Outline
from dicesim.board.outlines import polygons, tidy
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.fabrication.svg import areas
from dicesim.fabrication.svg.names import Naming
from dicesim.fabrication.svg.painting import Painted
from dicesim.fabrication.svg.paths import Line

# The widest lines that only mark an edge. A zone often has a bold border, and is seldom a thin ring.
EDGE_LINE, ZONE_EDGE_LINE = 1 * MM, 2.5 * MM
# Programs round their widths, so that 1 mm comes out as 3.78 px.
_ROUNDING = 1.01


@dataclass(eq=False)
class Named:
    """A painted shape that is to be a part."""

    painted: Painted
    title: str
    naming: Naming
    family: Naming  # lines are joined only to others of their family
    details: dict[str, Any]
    outlines: list[tuple[Outline, str | None]] = field(default_factory=list)  # each with its colour's code

    @property
    def widest_edge(self) -> float:
        return EDGE_LINE if self.naming.multiplier is None else ZONE_EDGE_LINE

    @property
    def has_wide_line(self) -> bool:
        return not self.details and self.painted.stroke_width > self.widest_edge * _ROUNDING


@contextmanager
def blaming(title: str) -> Iterator[None]:
    try:
        yield
    except areas.TooIntricateError as error:
        raise InputError(f"the shape {title} {error}. Simplify it.") from None
    except shapely.errors.ShapelyError:
        raise InputError(f"the shape {title} cannot be read. Redraw it.") from None


def find_outlines(shapes: Sequence[Named]) -> None:
    """Fill in their `outlines`. What several lines make together goes to the hindmost of them."""
    families: dict[Naming, list[Named]] = {}
    for shape in shapes:
        painted = shape.painted
        with blaming(shape.title):
            is_closed = bool(painted.lines) and all(map(_is_a_loop, painted.lines))
            if painted.fill and not painted.inside.is_empty:
                area = painted.inside | painted.stroke_area if shape.has_wide_line else painted.inside
                shape.outlines.append((painted.clipped(area), painted.fill.code))
            elif not painted.stroke:
                _tell_why_it_is_blank(painted)
            elif is_closed and not shape.has_wide_line and not painted.inside.is_empty:
                _fill_in(shape, painted.inside)
            else:
                families.setdefault(shape.family, []).append(shape)
    for family in families.values():
        with blaming(family[0].title):
            _add_walls(_without_loops(family))


def _is_a_loop(line: Line) -> bool:
    return line.closed or bool(np.linalg.norm(line.points[0] - line.points[-1]) < areas.GAP)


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
    area, are_edges = areas.enclosed([line.points for _, line in thin])
    nearby = shapely.STRtree([shapely.LineString(line.points) for _, line in thin])
    for polygon in polygons(area):
        edges = nearby.query(polygon.exterior, "dwithin", 2 * areas.GAP)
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
