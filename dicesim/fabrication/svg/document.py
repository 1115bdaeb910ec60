"""An SVG file as a tree of elements, of a size that is safe to work on. No other file is opened."""

import json
import math
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring
from xml.parsers import expat

from dicesim.core.errors import InputError
from dicesim.core.files import read_bytes

MAX_BYTES, MAX_ELEMENTS, MAX_DEPTH = 20_000_000, 20_000, 100
TOO_MANY_ELEMENTS = f"it has over {MAX_ELEMENTS} elements, or is over {MAX_DEPTH} deep. Simplify it."

SVG = "http://www.w3.org/2000/svg"
# Where an exported file keeps what a name cannot say, as JSON.
DETAILS = "data-dicesim"
# Laser cutters take a red hairline as the line to cut.
CUT_LINE = {"stroke": "#ff0000", "stroke-width": "0.1"}
INKSCAPE = "http://www.inkscape.org/namespaces/inkscape"
XHTML = "http://www.w3.org/1999/xhtml"

_GZIP = b"\x1f\x8b"
# After any byte-order mark, and without the zeros of UTF-16.
_SVG_START = re.compile(rb"[\s\xbb\xbf\xef\xfe\xff]*(?!<!doctype html|<html)(?=<).*?[<:]svg\b", re.I | re.S)
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic")
# An entity that names neither a file nor another entity. Illustrator's are all of this kind.
_PLAIN_ENTITY = re.compile(r"""<!ENTITY\s+([\w.:-]+)\s+("[^"&]*"|'[^'&]*')\s*>""")


@dataclass(frozen=True)
class Document:
    """SVG's own elements have plain tags, such as "rect". All others have a {namespace} in front."""

    root: Element
    by_id: dict[str, Element]
    parents: dict[Element, Element]
    lines: dict[Element, int]
    prolog: str  # the comments and instructions before the root

    def target(self, url: str, *tags: str) -> Element | None:
        """What a link points to, if that is in this file, and has one of the tags if any are given."""
        element = self.by_id.get(url[1:]) if url.startswith("#") else None
        return element if element is not None and (not tags or element.tag in tags) else None

    def linked_from(self, element: Element) -> Element | None:
        return self.target(href_of(element))

    def lineage(self, element: Element) -> list[Element]:
        """From the root down to the element."""
        parent = self.parents.get(element)
        return [element] if parent is None else [*self.lineage(parent), element]


def href_of(element: Element) -> str:
    return element.get("href", element.get("{http://www.w3.org/1999/xlink}href", "")).strip()


def new_sheet(*layers: str) -> list[Element]:
    """Its root, and then an Inkscape layer with each of these labels."""
    root = Element("svg", {"xmlns": SVG, "xmlns:inkscape": INKSCAPE})
    for label in layers:
        names = {"inkscape:label": label, "id": label.split()[0]}
        SubElement(root, "g", {"inkscape:groupmode": "layer"} | names)
    return [root, *root]


def sheet_text(root: Element, wide: str, deep: str, details: dict[str, str]) -> str:
    """Its size is in millimetres."""
    root.attrib |= {"width": f"{wide}mm", "height": f"{deep}mm", "viewBox": f"0 0 {wide} {deep}"} | details
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def read_document(path: Path) -> Document:
    data = _read_bytes(path)
    if not _SVG_START.match(data.replace(b"\0", b"")):
        raise _not_a_drawing(path)
    text = _decoded(path, data)
    if _expands_too_far(text):
        raise InputError(f"{path}: it has entities that stand for too much, or for other files. Simplify it.")
    try:
        root, lines = _parsed(text)
    except expat.ExpatError as error:
        raise InputError(f"{path}, line {error.lineno}: is not well-formed SVG. Save it again.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    namespace, _, tag = root.tag.rpartition("}")
    if tag != "svg":
        raise _not_a_drawing(path)
    for element in lines:
        element.tag = element.tag.removeprefix(namespace + "}")
    by_id = {element.attrib["id"]: element for element in reversed(lines) if "id" in element.attrib}
    parents = {inner: element for element in lines for inner in element}
    document = Document(root, by_id, parents, lines, text[:10_000].partition("<svg")[0] + text[:1000])
    if _count_with_clones(document, root, {}, 0) > MAX_ELEMENTS:
        raise InputError(f"{path}: {TOO_MANY_ELEMENTS}")
    return document


def _not_a_drawing(path: Path) -> InputError:
    fix = "Export it as SVG from the program that made it, or open it in Inkscape and save it as Inkscape SVG"
    if path.suffix.lower() in _PICTURES:
        fix = "A picture has no shapes. Embed it in an SVG and draw them over it, or make it a part's `image`"
    return InputError(f"{path}: is not an SVG drawing. {fix}.")


def _count_with_clones(
    document: Document, element: Element, counts: dict[Element, float], depth: int
) -> float:
    """A few lines of clones can stand for billions of elements, so each element is counted only once."""
    if element not in counts:
        counts[element] = 0  # which is what a clone of it from inside it comes to
        original = document.linked_from(element) if element.tag == "use" else None
        inside = [*element] if original is None else [original]
        each = (_count_with_clones(document, inner, counts, depth + 1) for inner in inside)
        counts[element] = 1 + sum(each) if depth <= MAX_DEPTH else math.inf
    return counts[element]


def _read_bytes(path: Path) -> bytes:
    """Unpacked, if it is an .svgz."""
    data = read_bytes(path, MAX_BYTES)
    try:
        if data.startswith(_GZIP):
            data = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16).decompress(data, MAX_BYTES + 1)
    except zlib.error:
        raise InputError(f"{path}: is compressed, but damaged. Save it again.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: unpacks to over the limit of {MAX_BYTES / 10**6:g} MB. Simplify it.")
    return data


def _decoded(path: Path, data: bytes) -> str:
    """Unicode is tried first, since programs that save a file again often leave its declaration as it was."""
    declared = re.findall(r"""^<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""", data[:200].decode("latin-1"))
    for encoding in (json.detect_encoding(data), *declared):
        try:
            return data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
    raise InputError(f"{path}: is not text in UTF-8, or in an encoding that it names. Save it as UTF-8 SVG.")


def _expands_too_far(text: str) -> bool:
    if not (declared := text.count("<!ENTITY")):
        return False
    plain = _PLAIN_ENTITY.findall(text)
    uses = Counter(found[1] for found in re.finditer(r"&([\w.:-]+);", text))
    return declared > len(plain) or sum(uses[name] * len(value) for name, value in plain) > MAX_BYTES


def _parsed(text: str) -> tuple[Element, dict[Element, int]]:
    """The root, and the line of each element. It stops as soon as a limit is passed."""
    parser, builder = expat.ParserCreate(namespace_separator="}"), TreeBuilder()
    lines: dict[Element, int] = {}
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(lines) >= MAX_ELEMENTS or len(open_tags) > MAX_DEPTH:
            raise InputError(TOO_MANY_ELEMENTS)
        open_tags.append("{" + tag if "}" in tag else "{}" + tag)
        named = {"{" + key if "}" in key else key: value for key, value in attributes.items()}
        lines[builder.start(open_tags[-1], named)] = parser.CurrentLineNumber

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_tags.pop())
    parser.CharacterDataHandler = builder.data
    parser.buffer_text = True
    parser.Parse(text, True)
    return builder.close(), lines
