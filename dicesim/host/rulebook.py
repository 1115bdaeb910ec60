"""A game's rules in words: the docstring of its class, and what its boards and dice add to that."""

import inspect
import re
from collections.abc import Iterator, Sequence

from dicesim.core.errors import RulesError, printable
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.words import dice_lines, has_usual_throws, how_to_throw, zone_title
from dicesim.host.code import Code
from dicesim.host.rules import Rules, RuleValues, SceneRules
from dicesim.model import Board
from dicesim.model.parts import TIMES_SIGN, scoring_text
from dicesim.model.zones import ZoneKey, distinct_zones

Section = tuple[str, str]  # a heading, and a paragraph


def board_numbers(boards: Sequence[Board]) -> list[int]:
    """The number that each board goes by: that of the first which plays alike and has the same name."""
    named = [(board, board.name) for board in boards]
    return [named.index(each) + 1 for each in named]


def distinct_boards(boards: Sequence[Board]) -> dict[int, tuple[int, ...]]:
    """For the number that each goes by, all the numbers that the rules know it by."""
    firsts = board_numbers(boards)
    return {first: tuple(n for n, each in enumerate(firsts, start=1) if each == first) for first in firsts}


def kit_boards(boards: Sequence[Board]) -> list[Board]:
    """A board that is listed twice is built once."""
    return [boards[number - 1] for number in distinct_boards(boards)]


def rule_sections(code: Code, rules: RuleValues, boards: Sequence[Board]) -> list[Section]:
    """For the window, which sets the table up itself."""
    distinct = kit_boards(boards)
    zones = (
        (f"The zones of {board.name}", "; ".join(map(" ".join, each)) + ".")
        for board in distinct
        if (each := zone_lines(board))
    )
    return [*written_rules(code, rules, boards), *of_the_boards(code, distinct), *zones]


def written_rules(code: Code, rules: RuleValues, boards: Sequence[Board]) -> Iterator[Section]:
    """Each paragraph of the docstring, with its rules filled in. A few words and a colon head one."""
    import jinja2  # a match's workers never need it

    classes = (each for each in code.rules.__mro__[::-1] if each not in (object, Rules, SceneRules))
    template = "\n\n".join(inspect.cleandoc(each.__doc__ or "") for each in classes)
    distinct = kit_boards(boards)
    names = [f"board {board_numbers([*distinct, each])[-1]} ({set_apart(each.name)})" for each in boards]
    while names[1:] and names[-1] == names[-2]:
        names.pop()
    has_traps = any(zone.is_trap for each in boards for zone in distinct_zones(each))
    styles = sorted({style for each in boards for style in each.launch_zone.styles})
    known = {"boards": names, "has_traps": has_traps, "styles": styles}
    try:
        text = jinja2.Template(template, undefined=jinja2.StrictUndefined).render(known | vars(rules))
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
        fault = f"{code.file or code.name}: the docstring of {code.name} cannot be filled in: {error}"
        raise RulesError(printable(f"{fault}. Write a rule's name between double braces.")) from None
    for number, paragraph in enumerate(re.split(r"\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )", text.strip())):
        words = printable(" ".join(paragraph.split()))
        found = re.fullmatch(r"((?:\w+ ){0,2}\w+):(?: (.*))?", words)
        heading, words = (found[1], found[2]) if found else ("" if number else "The game", words)
        if words:
            yield heading, words


def of_the_boards(code: Code, boards: Sequence[Board]) -> Iterator[Section]:
    if dice := dice_lines(boards):
        yield "Dice", " ".join(dice)
    if not all(map(has_usual_throws, boards)):
        yield "Throws", " ".join(_throws(boards))
    if any(map(distinct_zones, boards)):
        if code.uses_points:
            yield "Points", " ".join(_scoring(boards))
        yield "Close calls", " ".join(_close_calls(boards))


def by_board(texts: Sequence[str]) -> str:
    """One for each board. If they differ, it says which is for which."""
    numbers = {text: [str(number) for number, each in enumerate(texts, 1) if each == text] for text in texts}
    if len(numbers) == 1:
        return texts[0]
    return " or ".join(
        f"{text} (board{'s' * (len(each) > 1)} {', '.join(each)})" for text, each in numbers.items()
    )


def _throws(boards: Sequence[Board]) -> Iterator[str]:
    """The zones are named only if they differ."""
    zones: dict[str, list[str]] = {}
    for board in boards:
        for zone in board.launch_zones:
            where = f"the {zone_title(zone)}" + f" of {set_apart(board.name)}" * (len(boards) > 1)
            zones.setdefault(how_to_throw(zone), []).append(where)
    for how, places in zones.items():
        yield f"From {' and '.join(places)}: {how[0].lower()}{how[1:]}" if len(zones) > 1 else how


def _scoring(boards: Sequence[Board]) -> Iterator[str]:
    zones = [zone for board in boards for zone in distinct_zones(board)]
    faces = _way_to_read(boards, "top face", "bottom face")
    bonus = ", plus any bonus there" * any(zone.bonus and zone.multiplier for zone in zones)
    yield f"A die is worth its {faces} times the multiplier of its zone{bonus}."
    if flat := next((zone for zone in zones if zone.bonus and not zone.multiplier), None):
        example = f"no {TIMES_SIGN} sign, such as {flat.bonus:+}"
        yield f"On a zone with {example}, a die is worth just that, whatever its face."
    for values in dict.fromkeys(board.die.values for board in boards):
        if values != tuple(range(1, len(values) + 1)) and not dice_lines(boards):
            yield f"The faces 1 to {len(values)} are worth {', '.join(map(str, values))}."
    lowest_face = min(min(die.values) for board in boards if distinct_zones(board) for die in board.dice)
    if any(min(zone.multiplier, zone.bonus, lowest_face) < 0 for zone in zones):
        yield "Totals may go below 0."


def _way_to_read(boards: Sequence[Board], up: str, down: str) -> str:
    def way(board: Board) -> str:
        kinds = [set_apart(die.name) for die in board.dice if die.reads_down]
        return (
            down if len(kinds) == len(board.dice) else up + f" ({down} for {', '.join(kinds)})" * bool(kinds)
        )

    return by_board(list(map(way, boards)))


def _close_calls(boards: Sequence[Board]) -> Iterator[str]:
    """As `scoring/contacts.py` and `model/dice/shapes.py` decide them."""
    way = _way_to_read(boards, "up", "down")
    yield "A die is on a zone if any of its bottom lies there, or if it leans on the zone's top edge."
    yield "It is not on a zone that it only overhangs, or whose side it only touches."
    yield "A die that is on several zones takes the one where it scores most."
    yield "A die that only other dice hold up is on no zone."
    yield f"A cocked die counts like any other: read the face that points most nearly straight {way}."


def zone_lines(board: Board) -> list[tuple[str, str]]:
    """One line for each name."""
    by_name: dict[str, list[ZoneKey]] = {}
    for zone in distinct_zones(board):
        by_name.setdefault(zone.name, []).append(zone)

    def points(zones: list[ZoneKey]) -> str:
        least, *others = sorted(zones, key=lambda zone: zone.mean_points(board.die))
        ends = (scoring_text(each.multiplier, each.bonus, TIMES_SIGN) for each in (least, *others[-1:]))
        trap = ", a trap" if least.is_trap and not others else ""
        return (" or " if len(others) == 1 else " to ").join(ends) + trap

    return [(name, points(zones)) for name, zones in by_name.items()]
