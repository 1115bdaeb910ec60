"""Text that was turned to outlines. Programs name it after its words, so "x3" looks like a zone."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from dicesim.board.outlines import polygons
from dicesim.core.errors import InputError, quoted
from dicesim.fabrication.svg.labels import Labels
from dicesim.fabrication.svg.named import Named


def captions_among(shapes: Sequence[Named], labels: Labels) -> set[Named]:
    """Those that spell their own name, which is how another shape scores. If none scores so, it must ask."""
    groups: dict[Element, list[Named]] = {}
    for shape in (shape for shape in shapes if shape.painted.fill and not shape.details):
        lineage = (node.element for node in reversed(shape.painted.node.lineage))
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
    scorings = {
        (s.naming.multiplier, s.naming.bonus) for s in shapes if s not in captions and s.naming.is_zone
    }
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
