"""Which elements are drawn, what each paints and in which colour, and what clips and masks leave of that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np
import shapely
import svg.path

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.fabrication.svg import paths, transforms
from dicesim.fabrication.svg.document import MAX_DEPTH, MAX_ELEMENTS, TOO_MANY_ELEMENTS, XHTML, href_of
from dicesim.fabrication.svg.paths import Line
from dicesim.fabrication.svg.properties import CURRENT_COLOR, Color, Length, Link, Paint
from dicesim.fabrication.svg.styles import Page, Style, Styles
from dicesim.fabrication.svg.transforms import Box, translation
from dicesim.model.outlines import ARC_TOLERANCE, tidy
from dicesim.model.parts import Outline

# --- The elements that are drawn, with clones expanded, and each with its style and its own coordinates.

_MAX_SEGMENTS = 100_000

CONTAINERS = ("svg", "g", "a", "switch", "use")
# These are drawn too, and so a <switch> may choose one, but they make no parts.
NOT_SHAPES = ("text", "image", "foreignObject")

_ANIMATIONS = ("animate", "animateTransform", "animateMotion", "set")
_WHOLE, _HALF = Length(100, "%"), Length(50, "%")


@dataclass(eq=False)
class Node:
    element: Element
    style: Style
    parent: "Node | None"
    viewport: tuple[float, float]  # the width and height that its percentages refer to
    problems: list[str]  # its own, each as the end of a sentence about a shape
    original: Element | None = None  # the element that was cloned, if it is in a clone
    children: list["Node"] = field(default_factory=list)
    segments: list[paths.Segment] = field(default_factory=list)
    placement: Floats | None = None  # by its x, y and viewBox
    window: Box | None = None  # what its content is cut to, before its placement

    @cached_property
    def lineage(self) -> tuple["Node", ...]:
        """From the top of its tree down to itself."""
        return (*(self.parent.lineage if self.parent else ()), self)

    @property
    def elements(self) -> list[Element]:
        """Those of its lineage."""
        return [node.element for node in self.lineage]

    @cached_property
    def transform(self) -> Floats:
        """About its origin."""
        style, (width, height) = self.style, self.viewport
        if style["transform"] is None or style["display"] == "contents":
            return transforms.matrix()
        is_page = self.parent is None and self.element.tag == "svg"  # which turns about its middle
        across, down = style["transform-origin"] or ((_HALF, _HALF) if is_page else (Length(0), Length(0)))
        x, y = across.of(width), down.of(height)
        return np.asarray(translation(x, y) @ style["transform"] @ translation(-x, -y))

    @cached_property
    def matrix(self) -> Floats:
        """From the coordinates of its content to those of its parent's."""
        return self.transform if self.placement is None else self.transform @ self.placement

    @cached_property
    def box(self) -> Box:
        """The bounds of its content, without strokes."""
        if not len(self._points):
            return Box(0, 0, 0, 0)
        return Box(*self._points.min(axis=0).tolist(), *np.ptp(self._points, axis=0).tolist())

    @cached_property
    def _points(self) -> Floats:
        """(n, 2) whose bounds are the box. As in a browser, a child counts by the corners of its own box."""
        ends = [segment.end for segment in self.segments]
        span = max((abs(end - ends[0]) for end in ends), default=0) or paths.diagonal_of(self.viewport)
        points = [line.points for line in paths.flattened(self.segments, 1e-5 * span or 1)]
        for child in (child for child in self.children if len(child._points)):
            corners = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
            points.append(transforms.apply(child.matrix @ child.box.from_unit_square, corners))
        return np.vstack([np.empty((0, 2)), *points])


class TreeBuilder:
    """It counts all that it builds, as a clip is built again for each viewport that uses it."""

    def __init__(self, styles: Styles, page: Page) -> None:
        self._document, self._styles, self._page = styles.document, styles, page
        self._nodes = self._segments = 0

    def root(self) -> Node | None:
        return self._node(self._document.root, None, (self._page.width, self._page.height))

    def definition(self, element: Element, viewport: tuple[float, float]) -> Node:
        """A clipPath or a mask, for a shape in that viewport."""
        style = self._styles.in_place(element)
        node = Node(element, style, None, viewport, list(style.problems))
        self._add_children(node, list(element), viewport)
        return node

    def _node(self, element: Element, parent: Node | None, viewport: tuple[float, float]) -> Node | None:
        self._nodes += 1
        if self._nodes > MAX_ELEMENTS or (parent and len(parent.lineage) > MAX_DEPTH):
            raise InputError(TOO_MANY_ELEMENTS)
        original = element if parent and parent.element.tag == "use" else parent.original if parent else None
        style = self._styles.of(element, parent.style if parent else None, original)
        if style["display"] == "none":
            return None
        node = Node(element, style, parent, viewport, list(style.problems), original)
        if any(inner.tag in _ANIMATIONS for inner in element):
            node.problems.append("is animated, which is ignored")
        if element.tag in paths.SHAPES:
            self._add_segments(node)
        elif element.tag == "use":
            self._add_clone(node)
        elif element.tag in ("svg", "symbol"):
            self._add_viewport(node)
        elif element.tag == "switch":
            choices = (each for each in element if _is_drawable(each) and _meets_its_conditions(each))
            self._add_children(node, list(choices)[:1], viewport)
        elif element.tag in CONTAINERS:
            self._add_children(node, list(element), viewport)
        return node

    def _add_children(self, node: Node, elements: list[Element], viewport: tuple[float, float]) -> None:
        for element in elements:
            drawable = _is_drawable(element) or (element.tag, node.element.tag) == ("symbol", "use")
            if drawable and _meets_its_conditions(element) and (child := self._node(element, node, viewport)):
                node.children.append(child)

    def _add_segments(self, node: Node) -> None:
        data = paths.path_data(node.element, node.style, node.viewport)
        commands, is_whole = paths.read_commands(data, _MAX_SEGMENTS - self._segments + 1)
        self._segments += len(commands)
        if self._segments > _MAX_SEGMENTS:
            raise InputError(f"its paths have over {_MAX_SEGMENTS} segments. Simplify them.")
        try:
            node.segments = list(svg.path.parse_path("".join(commands)))
        except (ArithmeticError, ValueError):  # an arc of an absurd size
            is_whole = False
        if not is_whole:
            node.problems.append("has a fault in its path, and is drawn only up to that")

    def _add_clone(self, node: Node) -> None:
        across, down = node.viewport
        node.placement = translation(node.style["x"].of(across), node.style["y"].of(down))
        if (original := self._document.linked_from(node.element)) is None:
            if href_of(node.element):
                node.problems.append("is a clone of something that is not in this file, and is left out")
        elif original in (*self._document.lineage(node.element), *node.elements):
            node.problems.append("is a clone of itself, and is left out")
        else:
            self._add_children(node, [original], node.viewport)

    def _add_viewport(self, node: Node) -> None:
        style, (across, down) = node.style, node.viewport
        if node.parent is None:
            window = Box(0, 0, across, down)
        else:
            clone = node.parent.style if node.parent.element.tag == "use" else style
            width, height = (clone[side] or style[side] or _WHOLE for side in ("width", "height"))
            window = Box(style["x"].of(across), style["y"].of(down), width.of(across), height.of(down))
            node.window = None if style["overflow"] in ("visible", "auto") else window
        view_box = style["viewBox"] or Box(0, 0, window.width, window.height)
        if all((*window[2:], *view_box[2:])):
            node.placement = transforms.fitted(view_box, window, node.element.get("preserveAspectRatio", ""))
            self._add_children(node, list(node.element), view_box[2:])


def _is_drawable(element: Element) -> bool:
    """Anything else is never drawn where it stands, and nor is what is inside it."""
    return element.tag in paths.SHAPES or element.tag in CONTAINERS or element.tag in NOT_SHAPES


def _meets_its_conditions(element: Element) -> bool:
    """In a browser that is set to English."""
    given = element.get("systemLanguage", "en").split(",")
    languages = (each.strip().lower().partition("-")[0] for each in given)
    return "en" in languages and element.get("requiredExtensions", XHTML).strip() == XHTML


# --- What they paint.

_MAX_POINTS = 2_000_000
_TOLERANCE = ARC_TOLERANCE / 2
_FURTHEST = 1e6  # metres. Beyond that, sums lose the micrometres
_LUMINANCE = (0.2125, 0.7154, 0.0721)

# These stand for paint that has no one colour. Like black, they give a part none.
GRADIENT = Color(0, 0, 0, 0.999)
PATCHY = Color(0, 0, 0, 0.998)  # a pattern, or a gradient that fades to nothing


@dataclass(eq=False)
class Painted:
    """One shape on the page, in metres with y up. Its areas are worked out only if they are asked for."""

    node: Node
    matrix: Floats  # from its own coordinates
    fill: Color | None  # None if it cannot be seen
    stroke: Color | None
    clip: Outline | None
    problems: list[str]  # each as the end of a sentence about it
    page_matrix: Floats  # from the page's pixels, in which a non-scaling stroke is measured

    @cached_property
    def lines(self) -> list[Line]:
        """Curves are flattened before they are transformed, which is right even for a skewed arc."""
        own = paths.flattened(self.node.segments, _TOLERANCE / transforms.stretch_of(self.matrix))
        lines = [Line(transforms.apply(self.matrix, points), closed) for points, closed in own]
        if not all(np.abs(line.points).max() < _FURTHEST for line in lines):
            raise paths.TooIntricateError("is far too large")
        return lines

    @cached_property
    def stroke_width(self) -> float:
        """At its widest."""
        return self._pen.width * transforms.stretch_of(self._pen_matrix) if self.stroke else 0.0

    @cached_property
    def inside(self) -> Outline:
        """By its fill rule, whether or not it has a fill."""
        return self.inside_by("fill-rule")

    def inside_by(self, rule: str) -> Outline:
        return paths.filled([line.points for line in self.lines], self.node.style[rule] == "evenodd")

    @cached_property
    def stroke_area(self) -> Outline:
        return self.stroke_along(self.lines)

    def stroke_along(self, lines: Sequence[Line]) -> Outline:
        if not self.stroke:
            return shapely.MultiPolygon()
        if not self.stroke_width < _FURTHEST:
            raise paths.TooIntricateError("is far too large")
        # The pen is round in its own coordinates, and may be an ellipse on the page.
        back = transforms.inverse(self._pen_matrix)
        own = [Line(transforms.apply(back, points), closed) for points, closed in lines]
        area = paths.stroked(own, self._pen, _TOLERANCE / transforms.stretch_of(self._pen_matrix))
        return tidy(transforms.apply_to_area(self._pen_matrix, area))

    def clipped(self, area: Outline) -> Outline:
        return area if self.clip is None or self.clip.covers(area) else tidy(area & self.clip)

    @cached_property
    def _pen(self) -> paths.Pen:
        style, whole = self.node.style, paths.diagonal_of(self.node.viewport)
        dashes = [dash.of(whole) for dash in (style["stroke-dashoffset"], *style["stroke-dasharray"])]
        if style["pathLength"] and style["stroke-dasharray"]:  # dashes are then measured as shares of that
            own = [transforms.apply(transforms.inverse(self.matrix), line.points) for line in self.lines]
            length = sum(np.linalg.norm(np.diff(points, axis=0), axis=1).sum() for points in own)
            dashes = [dash * length / style["pathLength"] for dash in dashes]
        corners = style["stroke-linecap"], style["stroke-linejoin"], style["stroke-miterlimit"]
        return paths.Pen(style["stroke-width"].of(whole), *corners, tuple(dashes[1:]), dashes[0])

    @property
    def _pen_matrix(self) -> Floats:
        return self.matrix if self.node.style["vector-effect"] == "none" else self.page_matrix


class Painter:
    def __init__(self, styles: Styles, tree: TreeBuilder, page_matrix: Floats) -> None:
        self._styles, self._tree, self._page_matrix = styles, tree, page_matrix
        self._open: list[Element] = []  # the clips and masks being worked out, which may not use themselves
        self._definitions: dict[tuple[Element, tuple[float, float]], Node] = {}
        self._clips: dict[tuple[Node, bytes], tuple[Outline | None, list[str]]] = {}
        self._points = 0

    def shapes(self, root: Node) -> list[Painted]:
        """From the back to the front. A clone that has a problem and no content is among them."""
        return list(self._painted(root, self._page_matrix, None, []))

    def _painted(
        self, node: Node, outer: Floats, clip: Outline | None, problems: list[str], in_clip: bool = False
    ) -> Iterator[Painted]:
        style, matrix, problems = node.style, outer @ node.matrix, [*problems, *node.problems]
        if not transforms.stretch_of(matrix) > 0 or not (in_clip or style["opacity"]):
            return
        self._count(node, matrix)
        if node.window:
            clip = _both(clip, transforms.apply_to_area(outer @ node.transform, node.window.polygon))
        # The page's own clip is measured in its pixels, and all others in the coordinates of their content.
        frame = matrix if node.parent else outer @ node.transform
        clip = _both(clip, self._clip_of(node, node, frame, problems))
        if not in_clip:
            clip = _both(clip, self._mask_of(node, frame, problems))
            problems += ["has a filter, which is ignored"] * style["filter"]
        for child in node.children:
            yield from self._painted(child, matrix, clip, problems, in_clip)
        is_shape = node.element.tag in paths.SHAPES
        is_broken_clone = node.element.tag == "use" and node.problems and not node.children
        if style["visibility"] == "visible" and (is_shape or is_broken_clone):
            has_markers = any(style[f"marker-{place}"] for place in ("start", "mid", "end"))
            if has_markers and node.element.tag not in ("rect", "circle", "ellipse"):
                problems.append("has markers, such as arrowheads, which are left out")
            fill = _color_of(node, "fill", self._styles)
            stroke = _color_of(node, "stroke", self._styles) if style["stroke-width"].number else None
            if PATCHY in (fill, stroke) and not in_clip:
                problems.append("has a pattern, or a gradient that fades out, which is taken as solid")
            yield Painted(node, matrix, fill, stroke, clip, problems, self._page_matrix)

    def _count(self, node: Node, matrix: Floats) -> None:
        """A clip is painted again for each shape that it is fitted to, so each level of them weighs more."""
        points = paths.count_points(node.segments, _TOLERANCE / transforms.stretch_of(matrix))
        self._points += points + 20 * 4 ** len(self._open)
        if self._points > _MAX_POINTS:
            raise InputError(f"its curves and clips come to over {_MAX_POINTS} points. Simplify them.")

    def _definition(self, node: Node, name: str, tag: str, problems: list[str]) -> Node | None:
        if not (link := node.style[name]):
            return None
        if (element := self._styles.document.target(link.url, tag)) is None or element in self._open:
            problems.append(f"has a {name} that is not in this file or uses itself, which is ignored")
            return None
        if self._styles.in_place(element)["display"] == "none":
            return None
        if (key := (element, node.viewport)) not in self._definitions:
            self._definitions[key] = self._tree.definition(*key)
        definition = self._definitions[key]
        if _has_text_or_images(definition):
            problems.append(f"has a {name} with text or an image in it, which is ignored")
            return None
        return definition

    def _clip_of(self, node: Node, user: Node, matrix: Floats, problems: list[str]) -> Outline | None:
        """`node` is the `user` of the clip, or else a clipPath of its that is clipped in turn."""
        if not (definition := self._definition(node, "clip-path", "clipPath", problems)):
            return None
        inner = matrix @ definition.transform
        if definition.element.get("clipPathUnits") == "objectBoundingBox":
            inner = inner @ user.box.from_unit_square
        self._open.append(definition.element)
        if (key := (definition, inner.tobytes())) not in self._clips:
            shapes = [
                shape
                for child in definition.children
                for shape in self._painted(child, inner, None, definition.problems, in_clip=True)
                if all(each.element.tag == "use" for each in shape.node.lineage[1:-1])  # no groups count
            ]
            area = tidy(shapely.union_all([shape.clipped(shape.inside_by("clip-rule")) for shape in shapes]))
            shapely.prepare(area)
            self._clips[key] = area, [f"has a clip that {each}" for s in shapes for each in s.problems]
        area, found = self._clips[key]
        problems += found
        area = _both(area, self._clip_of(definition, user, matrix, problems))
        self._open.pop()
        return area

    def _mask_of(self, node: Node, matrix: Floats, problems: list[str]) -> Outline | None:
        """Wherever the mask lets anything show."""
        if not (mask := self._definition(node, "mask", "mask", problems)):
            return None
        inner = matrix
        if mask.element.get("maskContentUnits") == "objectBoundingBox":
            inner = matrix @ node.box.from_unit_square
        self._open.append(mask.element)
        shapes = [s for child in mask.children for s in self._painted(child, inner, None, mask.problems)]
        self._open.pop()
        area: shapely.Geometry = shapely.MultiPolygon()
        for shape in shapes:
            problems += [f"has a mask that {each}" for each in shape.problems]
            for color, painted in ((shape.fill, shape.inside), (shape.stroke, shape.stroke_area)):
                if color is None:
                    continue
                is_light = mask.style["mask-type"] == "alpha" or np.dot(color[:3], _LUMINANCE) > 0
                if is_mixed := color in (GRADIENT, PATCHY):
                    problems.append("has a mask with a gradient or a pattern, which is taken to hide nothing")
                if is_light or is_mixed:
                    area |= shape.clipped(painted)
                elif _is_opaque(shape, color):
                    area -= shape.clipped(painted)
        if mask.style["mask"]:
            problems.append("has a mask with a mask of its own, which is ignored")
        return _both(tidy(area), _mask_region(mask, node, matrix))


def _is_opaque(shape: Painted, color: Color) -> bool:
    own = shape.node.style["fill-opacity" if color is shape.fill else "stroke-opacity"]
    return color.alpha == own == 1 and all(each.style["opacity"] == 1 for each in shape.node.lineage[1:])


def _mask_region(mask: Node, user: Node, matrix: Floats) -> shapely.Geometry:
    across, down = user.viewport
    if mask.element.get("maskUnits") != "userSpaceOnUse":
        matrix, across, down = matrix @ user.box.from_unit_square, 1, 1
    x, y = (mask.style[name] if name in mask.element.attrib else Length(-10, "%") for name in "xy")
    width, height = (mask.style[name] or Length(120, "%") for name in ("width", "height"))
    region = Box(x.of(across), y.of(down), width.of(across), height.of(down))
    return transforms.apply_to_area(matrix, region.polygon)


def _has_text_or_images(node: Node) -> bool:
    return node.element.tag in NOT_SHAPES or any(map(_has_text_or_images, node.children))


def _both(first: Outline | None, second: Outline | None) -> Outline | None:
    """None stands for the whole plane."""
    if first is None or second is None:
        return second if first is None else first
    return tidy(first & second)


def _color_of(node: Node, name: str, styles: Styles) -> Color | None:
    """`name` is "fill" or "stroke". None if it cannot be seen."""
    paint = resolved(node.style[name], styles)
    if paint == CURRENT_COLOR:
        paint = node.style["color"]
    elif isinstance(paint, str):  # context-fill or context-stroke: that of the clone which it is in
        clone = next((each for each in reversed(node.lineage[:-1]) if each.element.tag == "use"), None)
        paint = _color_of(clone, paint.removeprefix("context-"), styles) if clone else None
    return paint if isinstance(paint, Color) and paint.alpha and node.style[f"{name}-opacity"] else None


def resolved(paint: Paint, styles: Styles) -> Color | str | None:
    """With a link followed."""
    if not isinstance(paint, Link):
        return paint
    server = styles.document.target(paint.url, "linearGradient", "radialGradient", "pattern")
    return paint.fallback if server is None else _painted_by(server, styles)


def _painted_by(server: Element, styles: Styles) -> Color | None:
    """A gradient or pattern that is empty takes its content from another."""
    for _ in range(MAX_DEPTH):
        if server.tag == "pattern" and len(server):
            return PATCHY
        if stops := [styles.in_place(stop) for stop in server.findall("stop")]:
            shows = [stop["stop-opacity"] and getattr(stop["stop-color"], "alpha", 1) for stop in stops]
            return GRADIENT if all(shows) else PATCHY if any(shows) else None
        if (template := styles.document.linked_from(server)) is None:
            break
        server = template
    return None
