"""The colour of a shape's fill or stroke, and whether it can be seen at all."""

from xml.etree.ElementTree import Element

from dicesim.fabrication.svg.document import MAX_DEPTH
from dicesim.fabrication.svg.styles import Styles
from dicesim.fabrication.svg.tree import Node
from dicesim.fabrication.svg.values import CURRENT_COLOR, Color, Link, Paint

# These stand for paint that has no one colour. Like black, they give a part none.
GRADIENT = Color(0, 0, 0, 0.999)
PATCHY = Color(0, 0, 0, 0.998)  # a pattern, or a gradient that fades to nothing


def color_of(node: Node, name: str, styles: Styles) -> Color | None:
    """`name` is "fill" or "stroke". None if it cannot be seen."""
    paint = resolved(node.style[name], styles)
    if paint == CURRENT_COLOR:
        paint = node.style["color"]
    elif isinstance(paint, str):  # context-fill or context-stroke: that of the clone which it is in
        clone = next((each for each in reversed(node.lineage[:-1]) if each.element.tag == "use"), None)
        paint = color_of(clone, paint.removeprefix("context-"), styles) if clone else None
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
