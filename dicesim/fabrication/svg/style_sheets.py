"""The CSS rules of a drawing, from all its <style> elements, wherever they stand."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import tinycss2

from dicesim.core.errors import InputError
from dicesim.fabrication.svg.document import XHTML, Document
from dicesim.fabrication.svg.properties import PROPERTIES, SHORTHANDS

MAX_BYTES = 1_000_000
_MAX_NESTING = 10


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool = False


class Rule(NamedTuple):
    selector: str
    declarations: tuple[Declaration, ...]
    condition: str | None  # one that we cannot judge, such as the width of a window


def rules_of(document: Document) -> list[Rule]:
    """In the order of the file, with only the declarations that matter to us."""
    sheets = [(sheet, _text_of(sheet)) for sheet in _sheets(document)]
    if sum(len(text) for _, text in sheets) > MAX_BYTES:
        raise InputError(f"its style sheets are over {MAX_BYTES / 10**6:g} MB. Simplify them.")
    rules: list[Rule] = []
    for sheet, text in sheets:
        if (applies := _is_for_screens(media := sheet.get("media", ""))) is not False:
            parsed = tinycss2.parse_stylesheet(text, skip_comments=True)
            rules += _rules(parsed, None if applies else f"@media {media}", 0)
    return rules


def links_to_a_sheet(document: Document) -> bool:
    imports = ("@import" in _text_of(sheet).lower() for sheet in _sheets(document))
    return "<?xml-stylesheet" in document.prolog or any(imports)


def declarations_in(style: str) -> tuple[Declaration, ...]:
    """Those of a style attribute."""
    return _declarations(tinycss2.parse_blocks_contents(style, skip_comments=True))


def _sheets(document: Document) -> list[Element]:
    sheets = (each for each in document.root.iter() if each.tag in ("style", f"{{{XHTML}}}style"))
    return [sheet for sheet in sheets if sheet.get("type", "").lower() in ("", "text/css")]


def _text_of(sheet: Element) -> str:
    """Without embedded fonts, which can be most of a file."""
    return re.sub(r"base64,[\w+/=\s]*", "", sheet.text or "")


def _rules(parsed: list[Any], condition: str | None, depth: int, outer: str = "") -> Iterator[Rule]:
    for rule in parsed:
        if rule.type not in ("qualified-rule", "at-rule") or rule.content is None or depth > _MAX_NESTING:
            continue
        prelude = tinycss2.serialize(rule.prelude).strip()
        inside = tinycss2.parse_blocks_contents(rule.content, skip_comments=True)
        selector, inner_condition = outer, condition
        if rule.type == "qualified-rule":
            selector = _nested(prelude, outer)
        elif rule.lower_at_keyword == "media" and (applies := _is_for_screens(prelude)) is not None:
            if not applies:
                continue
        elif rule.lower_at_keyword in ("media", "supports", "layer", "container", "scope"):
            inner_condition = f"@{rule.lower_at_keyword} {prelude}"
        else:
            continue
        if selector and (declarations := tuple(filter(_has_its_unit, _declarations(inside)))):
            yield Rule(selector, declarations, inner_condition)
        yield from _rules(inside, inner_condition, depth + 1, selector)


def _has_its_unit(declaration: Declaration) -> bool:
    """Only these need one, and only in a sheet."""
    return declaration.name not in ("width", "height") or not re.fullmatch(
        r"[\d.]*[1-9][\d.]*", declaration.value
    )


def _nested(selector: str, outer: str) -> str:
    if not outer:
        return selector
    each_with_outer = (each if "&" in each else f"& {each}" for each in selector.split(","))
    return ",".join(each_with_outer).replace("&", f":is({outer})")[:10_000]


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
    found = []
    for each in (each for each in parsed if each.type == "declaration"):
        if each.lower_name == "font":  # the first length in it is the size
            sizes = (token for token in each.value if token.type in ("dimension", "percentage"))
            found += [Declaration("font-size", size.serialize(), each.important) for size in sizes][:1]
        is_variable = each.name.startswith("--")
        for name in SHORTHANDS.get(each.lower_name, [each.name if is_variable else each.lower_name]):
            if is_variable or name in PROPERTIES:
                found.append(Declaration(name, tinycss2.serialize(each.value).strip(), each.important))
    return tuple(found)
