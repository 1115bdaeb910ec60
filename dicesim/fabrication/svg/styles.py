"""CSS's cascade: from attributes, style sheets and inheritance to the values that a shape is drawn with.

Those of the root give the page, and the real size of its units.
"""

import functools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import METRES_PER
from dicesim.fabrication.svg import transforms
from dicesim.fabrication.svg.document import INKSCAPE, XHTML, Document
from dicesim.fabrication.svg.properties import (
    ATTRIBUTE_READERS,
    CURRENT_COLOR,
    GEOMETRY,
    NESTED_RULE,
    PER_INCH,
    PLAIN_GEOMETRY,
    PRESENTATION,
    PROPERTIES,
    SHORTHANDS,
    STYLED_GEOMETRY,
    BrowserOnlyError,
    Length,
    Units,
)
from dicesim.fabrication.svg.transforms import Box

# A part is refused if it has a problem that ends so.
BROWSER_ONLY = "which is CSS that only a browser draws"

_MAX_SHEET_BYTES = 1_000_000
_MAX_NESTING = 10

_INITIAL = {name: each.initial for name, each in PROPERTIES.items()}
_NOT_INHERITED = {name: each.initial for name, each in PROPERTIES.items() if not each.inherited}
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*,\s*(.+)\)", re.I | re.S)
_DESCENDANT = re.compile(r"(?<=[\w*\])])\s+(?=[\w*.#\[:])")
_MAX_TESTS = 5_000_000  # of a selector against an element

_CSS_PIXELS_PER_INCH = 96
# What a browser gives a picture that states no size.
_DEFAULT_SIZE = (300.0, 150.0)


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool = False


class _Rule(NamedTuple):
    selector: str
    declarations: tuple[Declaration, ...]
    condition: str | None  # one that we cannot judge, such as the width of a window


def _rules_of(document: Document) -> list[_Rule]:
    """In the order of the file, with only the declarations that matter to us."""
    sheets = [(sheet, _text_of(sheet)) for sheet in _sheets(document)]
    if sum(len(text) for _, text in sheets) > _MAX_SHEET_BYTES:
        raise InputError(f"its style sheets are over {_MAX_SHEET_BYTES / 10**6:g} MB. Simplify them.")
    rules: list[_Rule] = []
    for sheet, text in sheets:
        if (applies := _is_for_screens(media := sheet.get("media", ""))) is not False:
            parsed = tinycss2.parse_stylesheet(text, skip_comments=True)
            rules += _rules(parsed, None if applies else f"@media {media}", 0)
    return rules


def links_to_a_sheet(document: Document) -> bool:
    imports = ("@import" in _text_of(sheet).lower() for sheet in _sheets(document))
    return "<?xml-stylesheet" in document.prolog or any(imports)


def _declarations_in(style: str) -> tuple[Declaration, ...]:
    """Those of a style attribute."""
    return _declarations(tinycss2.parse_blocks_contents(style, skip_comments=True))


def _sheets(document: Document) -> list[Element]:
    sheets = (each for each in document.root.iter() if each.tag in ("style", f"{{{XHTML}}}style"))
    return [sheet for sheet in sheets if sheet.get("type", "").lower() in ("", "text/css")]


def _text_of(sheet: Element) -> str:
    """Without embedded fonts, which can be most of a file."""
    return re.sub(r"base64,[\w+/=\s]*", "", sheet.text or "")


def _rules(parsed: list[Any], condition: str | None, depth: int) -> Iterator[_Rule]:
    for rule in parsed:
        if rule.type not in ("qualified-rule", "at-rule") or rule.content is None or depth > _MAX_NESTING:
            continue
        prelude = tinycss2.serialize(rule.prelude).strip()
        inside = tinycss2.parse_blocks_contents(rule.content, skip_comments=True)
        if rule.type == "qualified-rule":
            if prelude and (declarations := tuple(filter(_has_its_unit, _declarations(inside)))):
                yield _Rule(prelude, declarations, condition)
        elif rule.lower_at_keyword == "media" and (applies := _is_for_screens(prelude)) is not None:
            yield from _rules(inside, condition, depth + 1) if applies else ()
        elif rule.lower_at_keyword in ("media", "supports", "layer", "container", "scope"):
            yield from _rules(inside, f"@{rule.lower_at_keyword} {prelude}", depth + 1)


def _has_its_unit(declaration: Declaration) -> bool:
    """Only these need one, and only in a sheet."""
    name, value, _ = declaration
    return name not in ("width", "height") or not re.fullmatch(r"[\d.]*[1-9][\d.]*", value)


def _is_for_screens(media: str) -> bool | None:
    """None if that depends on the screen."""
    answers = set()
    for query in media.lower().split(","):
        words = [word for word in query.split() if word != "only"] or ["all"]
        is_negated = words[0] == "not"
        kind, *features = words[is_negated:] or [""]
        is_screen = kind in ("all", "screen")
        answers.add(None if "(" in kind or (is_screen and features) else is_screen != is_negated)
    return True if True in answers else None if None in answers else False


def _declarations(parsed: list[Any]) -> tuple[Declaration, ...]:
    nested = (each for each in parsed if each.type in ("qualified-rule", "at-rule"))
    found = [Declaration(NESTED_RULE, tinycss2.serialize(each.prelude).strip()) for each in nested]
    for each in (each for each in parsed if each.type == "declaration"):
        if each.lower_name == "font":  # the first length in it is the size
            sizes = (token for token in each.value if token.type in ("dimension", "percentage"))
            found += [Declaration("font-size", size.serialize(), each.important) for size in sizes][:1]
        for name in SHORTHANDS.get(each.lower_name, [each.lower_name]):
            if name in PROPERTIES:
                found.append(Declaration(name, tinycss2.serialize(each.value).strip(), each.important))
    return tuple(found)


@dataclass(frozen=True)
class Style:
    """Lengths are in user units, or are percentages."""

    values: Mapping[str, Any]
    problems: tuple[str, ...] = ()  # the element's own, each as the end of a sentence about a shape

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


class Declared(NamedTuple):
    """What is said of one element."""

    attributes: list[Declaration]
    css: list[Declaration]  # from the weakest to the strongest
    rules: list[_Rule]  # all that select it, even under a condition


class Styles:
    def __init__(self, document: Document) -> None:
        self.document, self._inch = document, units_per_inch(document)
        self._in_place: dict[Element, Style] = {}
        self._declared: dict[tuple[Element, Element | None], Declared] = {}
        # Drawings repeat the same few values thousands of times.
        self._read = functools.cache(lambda read, text: read(text))
        self.declarations_in = functools.cache(_declarations_in)
        self.rules = _rules_of(document)
        css = [*map(_text_of, _sheets(document)), *(each.get("style", "") for each in document.lines)]
        self._variables = set(re.findall(r"(?<![\w-])(--[\w-]+)\s*:", ";".join(css)))
        self.unread_selectors: list[str] = []
        self._matcher = cssselect2.Matcher()
        self._add_rules()
        self._wrappers = functools.cache(self._wrapped)

    def in_place(self, element: Element) -> Style:
        """Its style where it stands in the file, rather than as part of a clone."""
        if element not in self._in_place:
            parent = self.document.parents.get(element)
            self._in_place[element] = self.of(element, None if parent is None else self.in_place(parent))
        return self._in_place[element]

    def of(self, element: Element, parent: Style | None, original: Element | None = None) -> Style:
        """In a clone, `original` is the element that was cloned. Selectors see nothing outside that."""
        declared, outer = self.declared(element, original), parent or Style(_INITIAL)
        values = {**outer.values, **_NOT_INHERITED}
        conditions = (rule.condition for rule in declared.rules if rule.condition)
        problems = [f"has a style under {quoted(each)}, which is ignored" for each in conditions]
        rem = (self.in_place(self.document.root) if parent else outer)["font-size"].number
        candidates = [(each, ATTRIBUTE_READERS.get(each.name)) for each in declared.attributes]
        candidates += [(each, None) for each in declared.css]
        settled = set()
        # The strongest that can be read wins. The font's size goes first, as other lengths depend on it.
        candidates.sort(key=lambda each: each[0].name == "font-size")
        for (name, text, _), read in reversed(candidates):
            if name in settled:
                continue
            try:
                value = self._value(name, text, read, outer)
            except BrowserOnlyError:
                problems.append(f"has {name} = {quoted(text)}, {BROWSER_ONLY}")
                continue
            except ValueError:
                if name != "font-size":
                    problems.append(f"has {name} = {quoted(text)}, which cannot be read and is ignored")
                continue
            values[name] = _in_user_units(value, Units(self._inch, values["font-size"].number, rem))
            settled.add(name)
        return Style(values, tuple(problems))

    def declared(self, element: Element, original: Element | None = None) -> Declared:
        if (element, original) not in self._declared:
            styled = STYLED_GEOMETRY.get(element.tag, ())
            geometry = (*styled, *PLAIN_GEOMETRY.get(element.tag, ()))
            matches = self._matcher.match(self._wrappers(original)[element]) if self.rules else []
            rules = [rule for _, _, pseudo_element, rule in matches if not pseudo_element]
            css = [each for rule in rules if not rule.condition for each in rule.declarations]
            css += self.declarations_in(element.get("style", ""))
            is_page = element is self.document.root
            kept = (c for c in css if c.name not in GEOMETRY or c.name in styled or (is_page and _is_size(c)))
            css = sorted(kept, key=lambda each: each.important)
            stated = (Declaration(name, text.strip()) for name, text in element.items() if text.strip())
            attributes = [each for each in stated if each.name in PRESENTATION or each.name in geometry]
            self._declared[element, original] = Declared(attributes, css, rules)
        return self._declared[element, original]

    def _add_rules(self) -> None:
        tests = 0
        depth = max(len(self.document.lineage(each)) for each in self.document.lines) if self.rules else 0
        for rule in self.rules:
            try:
                selectors = cssselect2.compile_selector_list(rule.selector)
            except (cssselect2.SelectorError, SyntaxError):
                self.unread_selectors.append(rule.selector)
                continue
            # Each "a b" is matched by trying every ancestor. Only a class or an id spares some elements.
            steps = max(len(_DESCENDANT.findall(each)) for each in rule.selector.split(","))
            ways = math.comb(depth, min(max(steps - 2, 0), depth // 2))
            for selector in selectors:
                tests += ways * (1 if selector.id or selector.class_name else len(self.document.lines))
                self._matcher.add_selector(selector, rule)
            if tests > _MAX_TESTS:
                raise InputError("its style sheets have too many rules for so many elements. Simplify them.")

    def _wrapped(self, original: Element | None) -> dict[Element, Any]:
        """The elements as selectors see them. A clone gets a parent, so as not to be the :root."""
        top = self.document.root
        if original is not None:
            top = Element("{}clone")
            top.append(original)
        wrappers = cssselect2.ElementWrapper.from_xml_root(top).iter_subtree()
        return {each.etree_element: each for each in wrappers}

    def _value(self, name: str, text: str, read: Callable[[str], Any] | None, parent: Style) -> Any:
        # Figma writes var(--fill-0, red), and never sets the variable.
        if (variable := _VARIABLE.fullmatch(text)) and variable[1] not in self._variables:
            text = variable[2].strip()
        word, known = text.lower(), PROPERTIES[name]
        if word.startswith("var("):
            raise BrowserOnlyError(text)
        if word in ("unset", "revert", "revert-layer"):
            word = "inherit" if known.inherited else "initial"
        if word == "inherit" or (name, word) == ("color", CURRENT_COLOR):
            return parent[name]
        return known.initial if word == "initial" else self._read(read or known.read, text)


def _is_size(declaration: Declaration) -> bool:
    """A page's "width: 100%" fits it to a window, and leaves its real size as the attributes give it."""
    is_fixed = declaration.value.lower().endswith(("px", *PER_INCH, *"0123456789"))
    return declaration.name in ("width", "height") and is_fixed


def _in_user_units(value: Any, units: Units) -> Any:
    if isinstance(value, Length):
        return value.in_user_units(units)
    return tuple(_in_user_units(each, units) for each in value) if type(value) is tuple else value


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


def page_of(styles: Styles) -> Page:
    document = styles.document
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
        fix = "Set the page's size, and save it again."
        raise InputError(f"its width, height or viewBox cannot be read. {fix}")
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
