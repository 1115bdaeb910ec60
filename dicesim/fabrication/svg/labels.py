"""Where drawing programs keep a shape's name, and how the names of the groups around it add to that."""

import functools
import json
from collections.abc import Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element

from dicesim.core.errors import InputError, printable, quoted
from dicesim.fabrication.svg.document import DETAILS, INKSCAPE, Document
from dicesim.fabrication.svg.names import Naming, is_a_sentence, name_in_id, parse_name

_LABELS = (f"{{{INKSCAPE}}}label", "data-name", "{http://www.serif.com/}id")


class Labels:
    """Each method takes a shape's lineage: the elements that it is drawn inside, from the root to itself."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.own = functools.cache(self._own)

    def naming(self, lineage: Sequence[Element], *, with_bare_ids: bool = True) -> Naming:
        """A clone's name goes before that of the shape that it copies."""
        naming, clone = Naming(), Naming()
        for element in lineage:
            own, is_bare_id = self.own(element)
            if is_bare_id and (naming.name or not with_bare_ids):  # it says less than a layer's name
                own = Naming()
            naming, clone = own.within(naming), clone.within(own) if element.tag == "use" else clone
            if naming.ignored:
                break
        return clone.within(naming)

    def title(self, lineage: Sequence[Element]) -> str:
        """By which a message points to it."""
        shape = lineage[-1]
        if name := self._own_name(shape):
            return quoted(name)
        around = map(self._own_name, reversed(lineage))
        place = next((f" in {quoted(name)}" for name in around if name), "")
        if label := _label(shape) or shape.get("id"):
            return quoted(label) + place
        return quoted(shape.tag) + (place or f" on line {self._document.lines[shape]}")

    def _own_name(self, element: Element) -> str | None:
        with suppress(InputError):  # a name that cannot be read matters only if its shape is to be a part
            return self.own(element)[0].name
        return None

    def words(self, element: Element) -> str:
        """Its own name, as it is written."""
        text = self._given(element) or name_in_id(element.get("id", ""), self._document.by_id)
        return printable(" ".join(text.split()))

    def _given(self, element: Element) -> str | None:
        return _label(element) or (None if element is self._document.root else _name_in_title(element))

    def _own(self, element: Element) -> tuple[Naming, bool]:
        """What its own name says, and whether that is just an id with no meaning."""
        label, text = self._given(element), self.words(element)
        if element is not self._document.root:
            own = parse_name(_without_old_name(element, text))
            return own, not label and own == Naming(own.name)
        # Illustrator gives the root the name of a drawing's only layer. Other programs give it the file's.
        with suppress(InputError):
            if (own := parse_name(text)).multiplier is not None or (label and own.makes_a_part):
                return own, False
        return Naming(), False


def _label(element: Element) -> str | None:
    return next(filter(None, map(element.get, _LABELS)), None)


def _without_old_name(element: Element, text: str) -> str:
    """In a sheet from before there were bonuses, a label may end in a mere name such as "ring -1"."""
    with suppress(ValueError, LookupError, TypeError, RecursionError, InputError):
        name = " ".join(str(json.loads(element.get(DETAILS, ""))["name"]).split())
        if (
            text.endswith(f" {name}")
            and (read := parse_name(name)).bonus is not None
            and read.thickness is None
        ):
            return text.removesuffix(name)
    return text


def _name_in_title(element: Element) -> str | None:
    """A title may be a name, or a note such as "Drill a 6 mm hole here"."""
    title = element.findtext("title", "")
    return None if is_a_sentence(title) else title
