"""A drawing's page, and the real size of its units."""

import re
from typing import NamedTuple

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.units import METRES_PER
from dicesim.fabrication.svg import transforms
from dicesim.fabrication.svg.document import INKSCAPE, Document
from dicesim.fabrication.svg.styles import Styles
from dicesim.fabrication.svg.transforms import Box
from dicesim.fabrication.svg.values import PER_INCH, Length

_CSS_PIXELS_PER_INCH = 96
# What a browser gives a picture that states no size.
_DEFAULT_SIZE = (300.0, 150.0)


class Page(NamedTuple):
    width: float  # in pixels
    height: float
    pixel: float  # in metres
    has_size: bool  # without one, it has no edges

    def to_metres(self, scale: float) -> Floats:
        """From pixels with y down, to metres with y up."""
        return transforms.matrix(scale * self.pixel, 0, 0, -scale * self.pixel)


def units_per_inch(document: Document) -> float:
    """For lengths inside the drawing. Under a viewBox, they are no real size in any program."""
    return _CSS_PIXELS_PER_INCH if "viewBox" in document.root.attrib else _pixels_per_inch(document)


def page_of(document: Document, styles: Styles) -> Page:
    root, per_inch = styles.in_place(document.root), _pixels_per_inch(document)
    box: Box | None = root["viewBox"]
    declared = styles.declared(document.root)
    stated = {each.name: each.value for each in (*declared.attributes, *declared.css)}

    def pixels(name: str) -> float | None:
        side: Length | None = root[name]
        if side is None or side.unit == "%":
            return None
        is_physical = stated[name].lower().endswith(tuple(PER_INCH))
        return side.number * (per_inch / units_per_inch(document) if is_physical else 1)

    width, height = pixels("width"), pixels("height")
    is_unread = any(re.match("has (width|height|viewBox) =", problem) for problem in root.problems)
    if is_unread or 0 in (width, height, *(box[2:] if box else ())):
        raise InputError(
            "its width, height or viewBox cannot be read. Set the page's size, and save it again."
        )
    if box:
        zoom = width / box.width if width else height / box.height if height else 1
        width, height = width or zoom * box.width, height or zoom * box.height
    has_size = width is not None and height is not None
    return Page(width or _DEFAULT_SIZE[0], height or _DEFAULT_SIZE[1], METRES_PER["in"] / per_inch, has_size)


def _pixels_per_inch(document: Document) -> float:
    """That of the program that saved it last."""
    if version := re.match(r"(\d{1,3})\.(\d{1,3})", document.root.get(f"{{{INKSCAPE}}}version", "")):
        return 90 if (int(version[1]), int(version[2])) < (0, 92) else _CSS_PIXELS_PER_INCH
    # Illustrator's "Export As" leaves out its comment, but names layers in its own way.
    has_its_layers = any("data-name" in element.attrib for element in document.root.iter())
    return 72 if has_its_layers or "Adobe Illustrator" in document.prolog else _CSS_PIXELS_PER_INCH
