"""What the names of a shape and its layers say, such as "bull x3 2mm", and where programs keep them."""

import functools
import json
import re
import unicodedata
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from xml.etree.ElementTree import Element

from dicesim.core.errors import InputError, printable, quoted
from dicesim.core.units import METRES_PER
from dicesim.fabrication.svg.document import DETAILS, INKSCAPE, Document

_FRACTION_SIGN = "[\u00bc-\u00be\u2150-\u215e]"
_NUMBER = rf"(?:\d+ ?)?{_FRACTION_SIGN}|(?:\d+ )?\d+/[1-9]\d*|\d*[.,]?\d+"
_UNITS = METRES_PER | dict.fromkeys(("inch", "inches", '"', "\u2033"), METRES_PER["in"])
_EDGE, _END, _TIMES = r"(?<![^\s(,;])", r"(?![^\s),;])", "[x\u00d7]"
_UNIT = "|".join(_UNITS)
_SIZE, _MULTIPLIER, _BONUS, _THICKNESS, _WORDS = (
    re.compile(f"{_EDGE}(?:{pattern}){_END}", re.I)
    for pattern in (
        rf"(?:[\d.,]+(?: ?(?:{_UNIT}))?(?:{_TIMES}| {_TIMES} ))+[\d.,]+ ?(?:{_UNIT})",
        rf"{_TIMES} ?([-+]?(?:{_NUMBER}))|([-+]?(?:{_NUMBER})){_TIMES}",
        rf"([-+](?:{_NUMBER}))",
        rf"(?:({_NUMBER}) ?(?:[-\u2013]|to) ?)?({_NUMBER}) ?({_UNIT})",
        "(?P<printed>print|printed)|(?P<ignored>ignore)|(?P<material>felt|wood)",
    )
)
_JOINED_BONUS = re.compile(rf"{_EDGE}({_TIMES}-?\d+)(?=\+\d)", re.I)
_WHOLE = re.compile(r"[-+]?\d+")
_MOST_WORDS = 3
# The names that drawing programs make up.
_AUTOMATIC = re.compile(
    r"(layer|ebene|calque|capa|group|g|path|compound path|rect|rectangle|circle|ellipse|polygon"
    r"|use|svg|xmlid)[\s\d-]*",
    re.I,
)
# These are names too for a part, so they are taken as made up only when they stand alone.
_AUTOMATIC_ALONE = re.compile(
    r"(frame|line|polyline|page|artboard|star|shape)[ -]?\d[\d -]*"
    r"|(vector|union|subtract|(mask|clip path) group)[\d ]*",
    re.I,
)

_LABELS = (f"{{{INKSCAPE}}}label", "data-name", "{http://www.serif.com/}id")


@dataclass(frozen=True)
class Naming:
    """Whatever is left out comes from the group or layer around it."""

    name: str | None = None
    multiplier: int | None = None
    thickness: tuple[float, float] | None = None  # near and far, in metres
    material: str | None = None
    ignored: bool | None = None
    bonus: int | None = None

    @property
    def is_zone(self) -> bool:
        return self.multiplier is not None or self.bonus is not None

    @property
    def makes_a_part(self) -> bool:
        return self.is_zone or self.thickness is not None

    def within(self, outer: "Naming") -> "Naming":
        pairs = zip(vars(self).values(), vars(outer).values(), strict=True)
        return Naming(*(outers if own is None else own for own, outers in pairs))


def parse_name(text: str) -> Naming:
    text = _JOINED_BONUS.sub(r"\1 ", text.replace("_", " ").replace("\u2212", "-")[:200])
    text = _SIZE.sub("", text)  # such as that of a page, in "Artboard 300x300mm"
    words = {str(found.lastgroup): found[0].lower() for found in _WORDS.finditer(text)}
    # Thicknesses go first, or "x2 1/2 in" would be two and a half times.
    multipliers = [found[1] or found[2] for found in _MULTIPLIER.finditer(_THICKNESS.sub("", text))]
    bonuses = _BONUS.findall(_MULTIPLIER.sub("", _THICKNESS.sub("", text)))
    thicknesses = [
        (_number(near or far) * _UNITS[unit.lower()], _number(far) * _UNITS[unit.lower()])
        for near, far, unit in _THICKNESS.findall(text)
    ]
    if "printed" in words:
        thicknesses.append((0.0, 0.0))
    if "ignored" not in words:
        if len(set(multipliers)) > 1 or len(set(thicknesses)) > 1:
            raise InputError(f"the name {quoted(text)} gives two thicknesses or two multipliers. Keep one.")
        if len(set(bonuses)) > 1:
            raise InputError(f"the name {quoted(text)} gives two bonuses. Keep one.")
        for kind, numbers in (("multiplier", multipliers), ("bonus", bonuses)):
            if numbers and not _WHOLE.fullmatch(numbers[0]):
                raise InputError(f"the {kind} in {quoted(text)} cannot be used. Give a whole one.")
        is_unclear = re.search(r"\d-\d+/\d", text) and thicknesses  # 1-1/2 in may be a ramp, or a sum
        if is_unclear or re.search(rf"\d ?(?:mm|cm)\b|{_EDGE}{_TIMES}-?\d", _bare_name(text), re.I):
            examples = '"cup x3 4mm", "post 1 1/2 in" or "ramp 2 to 10mm"'
            raise InputError(f"the name {quoted(text)} cannot be read. Write it like {examples}.")
    multiplier = next(map(int, filter(_WHOLE.fullmatch, multipliers)), None)
    bonus = next(map(int, filter(_WHOLE.fullmatch, bonuses)), None)
    thickness = next(iter(thicknesses), None)
    name = _bare_name(text)
    name = "" if _AUTOMATIC.fullmatch(name) or _AUTOMATIC_ALONE.fullmatch(text) else name
    is_ignored = "ignored" in words or None
    return Naming(name or None, multiplier, thickness, words.get("material"), is_ignored, bonus)


def _number(text: str) -> float:
    text = re.sub(_FRACTION_SIGN, lambda sign: f" {unicodedata.numeric(sign[0])}", text)
    return float(sum(map(Fraction, text.replace(",", ".").split())))


def _is_a_sentence(text: str) -> bool:
    """Whether it has more words than a name would, besides those that have a meaning."""
    return len(_bare_name(text[:200]).split()) > _MOST_WORDS


def _bare_name(text: str) -> str:
    """Without anything that has a meaning."""
    text = " ".join(text.replace("_", " ").split())
    for pattern in (_THICKNESS, _MULTIPLIER, _BONUS, _WORDS):
        text = pattern.sub("", text)
    return " ".join(re.sub(r"\([\s,;]*\)", "", text).split()).strip(" ,;")


def plain_name(name: str) -> str:
    """A part's name as it can stand in a label: nothing if it would be taken for more than a name."""
    with suppress(InputError):
        if parse_name(name) == Naming(name):
            return name
    return ""


def name_in_id(identifier: str, others: Container[str] = ()) -> str:
    """Illustrator spells odd letters as _xHH_. It and Figma end a name that is used twice with a number.

    "cup_x10_2mm" has a multiplier in it, so a code of two digits counts only if it is a bracket or leads.
    """
    if (first := re.sub(r"_\d+$", "", identifier)) in others:
        identifier = first
    with suppress(UnicodeError):  # Figma writes each byte of UTF-8 as a letter
        identifier = identifier.encode("latin-1").decode()
    # The number in "pit -5" or "pit x-1" is meant.
    if not re.search(rf"(?:[^\W_][\s_]+|(?:^|[\s_]){_TIMES})-\d+$", identifier, re.I):
        identifier = re.sub(r"(_\d+_|-\d+)$", "", identifier)
    codes = r"^_x(3\d)_|_x(\d[A-F]|[A-F][\dA-F]|28|29|[\dA-F]{4})_"
    return re.sub(codes, lambda code: chr(int(code[1] or code[2], 16)), identifier)


class Labels:
    """Each method takes a shape's lineage: the elements that it is drawn inside, from the root to itself."""

    def __init__(self, document: Document) -> None:
        self.document = document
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
        return quoted(shape.tag) + (place or f" on line {self.document.lines[shape]}")

    def _own_name(self, element: Element) -> str | None:
        with suppress(InputError):  # a name that cannot be read matters only if its shape is to be a part
            return self.own(element)[0].name
        return None

    def words(self, element: Element) -> str:
        """Its own name, as it is written."""
        text = self._given(element) or name_in_id(element.get("id", ""), self.document.by_id)
        return printable(" ".join(text.split()))

    def _given(self, element: Element) -> str | None:
        return _label(element) or (None if element is self.document.root else _name_in_title(element))

    def _own(self, element: Element) -> tuple[Naming, bool]:
        """What its own name says, and whether that is just an id with no meaning."""
        label, text = self._given(element), self.words(element)
        if element is not self.document.root:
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
        read = parse_name(name)
        if text.endswith(f" {name}") and read.bonus is not None and read.thickness is None:
            return text.removesuffix(name)
    return text


def _name_in_title(element: Element) -> str | None:
    """A title may be a name, or a note such as "Drill a 6 mm hole here"."""
    title = element.findtext("title", "")
    return None if _is_a_sentence(title) else title
