"""The elements that are drawn, with clones expanded, and each with its style and its own coordinates."""

from dataclasses import dataclass, field
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np
import svg.path

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.fabrication.svg import paths, transforms
from dicesim.fabrication.svg.document import MAX_DEPTH, MAX_ELEMENTS, TOO_MANY_ELEMENTS, XHTML, href_of
from dicesim.fabrication.svg.properties import Length
from dicesim.fabrication.svg.styles import Page, Style, Styles
from dicesim.fabrication.svg.transforms import Box, translation

MAX_SEGMENTS = 100_000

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
            choices = (each for each in element if is_drawable(each) and _meets_its_conditions(each))
            self._add_children(node, list(choices)[:1], viewport)
        elif element.tag in CONTAINERS:
            self._add_children(node, list(element), viewport)
        return node

    def _add_children(self, node: Node, elements: list[Element], viewport: tuple[float, float]) -> None:
        for element in elements:
            drawable = is_drawable(element) or (element.tag, node.element.tag) == ("symbol", "use")
            if drawable and _meets_its_conditions(element) and (child := self._node(element, node, viewport)):
                node.children.append(child)

    def _add_segments(self, node: Node) -> None:
        data = paths.path_data(node.element, node.style, node.viewport)
        commands, is_whole = paths.read_commands(data, MAX_SEGMENTS - self._segments + 1)
        self._segments += len(commands)
        if self._segments > MAX_SEGMENTS:
            raise InputError(f"its paths have over {MAX_SEGMENTS} segments. Simplify them.")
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


def is_drawable(element: Element) -> bool:
    """Anything else is never drawn where it stands, and nor is what is inside it."""
    return element.tag in paths.SHAPES or element.tag in CONTAINERS or element.tag in NOT_SHAPES


def _meets_its_conditions(element: Element) -> bool:
    """In a browser that is set to English."""
    given = element.get("systemLanguage", "en").split(",")
    languages = (each.strip().lower().partition("-")[0] for each in given)
    return "en" in languages and element.get("requiredExtensions", XHTML).strip() == XHTML
