"""What the name of a shape or a layer says about it, such as "bull x3 2mm"."""

import re
from dataclasses import dataclass, fields

from dicesim.core.units import METRES_PER

_NUMBER = r"\d+(?:[.,]\d+)?"
_EDGE, _END = r"(?<![^\s(,;])", r"(?![^\s),;])"
_TIMES = "[x\u00d7]"
_MULTIPLIER, _THICKNESS, _WORDS = (
    re.compile(f"{_EDGE}(?:{pattern}){_END}", re.I)
    for pattern in (
        rf"{_TIMES} ?(\d+)|(\d+){_TIMES}",
        rf"(?:({_NUMBER}) ?(?:-|to) ?)?({_NUMBER}) ?({'|'.join(METRES_PER)})",
        "(?P<printed>print|printed)|(?P<ignored>ignore)|(?P<material>felt|wood)",
    )
)
# The names that drawing programs make up.
_AUTOMATIC = re.compile(
    r"(layer|ebene|calque|capa|group|g|path|compound path|rect|rectangle|circle|ellipse|polygon"
    r"|use|svg|xmlid)[\s\d-]*",
    re.I,
)


@dataclass(frozen=True)
class Naming:
    """Whatever is left out comes from the group or layer around it."""

    name: str | None = None
    multiplier: int | None = None
    thickness: tuple[float, float] | None = None  # near and far, in metres
    material: str | None = None
    ignored: bool | None = None

    def within(self, outer: "Naming") -> "Naming":
        pairs = ((getattr(self, field.name), getattr(outer, field.name)) for field in fields(self))
        return Naming(*(outers if own is None else own for own, outers in pairs))


def parse_name(text: str) -> Naming:
    text = text.replace("_", " ")[:200]
    words = {
        key: word.lower()
        for found in _WORDS.finditer(text)
        for key, word in found.groupdict().items()
        if word
    }
    multiplier = next((int(found[1] or found[2]) for found in _MULTIPLIER.finditer(text)), None)
    thickness = (0.0, 0.0) if "printed" in words else None
    if found := _THICKNESS.search(text):
        near, far = (float((end or found[2]).replace(",", ".")) for end in found.groups()[:2])
        thickness = near * METRES_PER[found[3].lower()], far * METRES_PER[found[3].lower()]
    name = bare_name(text)
    name = "" if _AUTOMATIC.fullmatch(name) else name
    return Naming(name or None, multiplier, thickness, words.get("material"), "ignored" in words or None)


def bare_name(text: str) -> str:
    """Without anything that has a meaning."""
    text = " ".join(text.replace("_", " ").split())
    for pattern in (_THICKNESS, _MULTIPLIER, _WORDS):
        text = pattern.sub("", text)
    return " ".join(text.replace("()", "").split()).strip(" ,;")


def name_in_id(identifier: str) -> str:
    """Illustrator spells odd letters as _xHH_, and ends a name that is used twice with a number.

    "cup_x10_2mm" has a multiplier in it, so a code of two digits counts only if it is a bracket or leads.
    """
    identifier = re.sub(r"(_\d+_|-\d+)$", "", identifier)
    codes = r"^_x(3\d)_|_x(\d[A-F]|[A-F][\dA-F]|28|29|[\dA-F]{4})_"
    return re.sub(codes, lambda code: chr(int(code[1] or code[2], 16)), identifier)
