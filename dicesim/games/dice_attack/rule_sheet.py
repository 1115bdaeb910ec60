"""A game's rules in words for its players, written from its own settings."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from dicesim.board import Board
from dicesim.board.parts import TIMES_SIGN, scoring_text
from dicesim.board.zones import ZoneKey, distinct_zones
from dicesim.core.units import length_text
from dicesim.dice import Die
from dicesim.fabrication.kit.contents import RuleSheet
from dicesim.fabrication.kit.setting_out import gap_of
from dicesim.fabrication.right_to_left import set_apart
from dicesim.games.dice_attack.distinct_boards import distinct_boards, first_numbers
from dicesim.games.dice_attack.rules import MAX_PLAYERS, MIN_PLAYERS
from dicesim.games.dice_attack.ruleset import Ruleset

_ROLL_OFF = "each rolls a die, and the higher goes first"
_BY_TOTALS = "In each round, play in order of total points, {} first. Of players who are level, {}."
_ORDERS = {
    "leader_first": _BY_TOTALS.format("highest", _ROLL_OFF),
    "leader_last": _BY_TOTALS.format("lowest", _ROLL_OFF),
    "rotating": f"For the first round, {_ROLL_OFF}. After each round, the first player goes to the back.",
}
_TIMES = {1: "once more", 2: "up to twice more"}


class RulesAndBoards(Protocol):
    """A game's file, or its setup."""

    @property
    def rules(self) -> Ruleset: ...

    @property
    def boards(self) -> tuple[Board, ...]: ...


def kit_boards(game: RulesAndBoards) -> list[Board]:
    """A board that is listed twice is built once."""
    return [game.boards[number - 1] for number in distinct_boards(game.boards)]


def rule_sheet(game: RulesAndBoards) -> RuleSheet:
    rules, boards = game.rules, kit_boards(game)
    dice = _by_board([_dice_text(board.die, rules.dice) for board in boards])
    needs = f"Each player needs {dice}, in a colour of their own."
    sections = [
        ("Players", f"{MIN_PLAYERS} to {MAX_PLAYERS}. {needs} Keep the totals on paper."),
        ("The aim", _aim(rules)),
        ("Setting up", _setting_up(boards)),
        ("Order", _ORDERS[rules.order]),
        ("Throwing", " ".join(_throwing(rules))),
        ("Misses", " ".join(_misses(rules, boards))),
        ("Scoring", " ".join(_scoring(boards))),
        ("Close calls", " ".join(_close_calls(boards))),
        ("Boards", _changes(game, boards)),
        ("The end", _end(game, boards)),
    ]
    return RuleSheet(needs, [each for each in sections if each[1]], list(map(_zones, boards)))


def _dice_text(die: Die, count: int) -> str:
    size = f"{length_text(die.size)} {'high' if die.reads_down else 'between faces'}"
    return f"{count} {'die' if count == 1 else 'dice'} with {die.sides} sides, {size}"


def _aim(rules: Ruleset) -> str:
    when = (
        f"after {_count(rules.rounds, 'round')}" if rules.rounds else f"when someone reaches {rules.target:,}"
    )
    return f"Throw your dice onto the zones that score most. Whoever has the most points {when} wins."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _setting_up(boards: Sequence[Board]) -> str:
    gaps = (round(gap_of(board), 4) for board in boards)
    places = _by_board([f"{length_text(gap)} in front of it" if gap else "touching it" for gap in gaps])
    tables = _by_board([board.table.material.name for board in boards])
    return f"Put the board on a surface of {tables}. The launch zone goes {places}."


def _by_board(texts: Sequence[str]) -> str:
    """One for each board. If they differ, it says which is for which."""
    numbers = {text: [str(number) for number, each in enumerate(texts, 1) if each == text] for text in texts}
    if len(numbers) == 1:
        return texts[0]
    return " or ".join(
        f"{text} (board{'s' * (len(each) > 1)} {', '.join(each)})" for text, each in numbers.items()
    )


def _throwing(rules: Ruleset) -> Iterator[str]:
    if rules.dice == 1:
        yield "Take turns to throw your die."
    else:
        yield f"Take turns to throw one die each, until everyone has thrown {rules.dice}."
    yield "Flick the die from the launch zone, or roll it across that."
    yield "Dice stay where they stop, and later dice may knock them."
    if rules.fouls:
        yield "A die that touches the board before the launch zone is a foul, and scores nothing."


def _misses(rules: Ruleset, boards: Sequence[Board]) -> Iterator[str]:
    if rules.rerolls:
        times = _TIMES.get(rules.rerolls, f"up to {rules.rerolls} more times")
        yield f"If your die stops on no zone, you may throw it {times}, straight away."
        yield "A die that is knocked off later is not thrown again."
    else:
        yield "A die that stops on no zone is not thrown again."
    yield "Pick up a die that stops on the launch zone, or falls off the table."
    if any(zone.is_trap for board in boards for zone in distinct_zones(board)):
        fate = "Pick it up at once" if rules.clear_traps else "It stays there, and may be knocked out"
        again = ", and is not thrown again" * bool(rules.rerolls)
        yield f"A die on a {TIMES_SIGN}0 zone is trapped{again}. {fate}."


def _scoring(boards: Sequence[Board]) -> Iterator[str]:
    zones = [zone for board in boards for zone in distinct_zones(board)]
    faces = _by_board(["bottom face" if board.die.reads_down else "top face" for board in boards])
    bonus = ", plus any bonus there" * any(zone.bonus and zone.multiplier for zone in zones)
    yield "Score the dice as they lie after the round's last throw."
    yield f"Each scores its {faces} times the multiplier of its zone{bonus}."
    if flat := next((zone for zone in zones if zone.bonus and not zone.multiplier), None):
        example = f"no {TIMES_SIGN} sign, such as {flat.bonus:+}"
        yield f"On a zone with {example}, a die scores just that, whatever its face."
    for values in dict.fromkeys(board.die.values for board in boards):
        if values != tuple(range(1, len(values) + 1)):
            yield f"The faces 1 to {len(values)} are worth {', '.join(map(str, values))}."
    if any(
        min(zone.multiplier, zone.bonus, *board.die.values) < 0
        for board in boards
        for zone in distinct_zones(board)
    ):
        yield "Totals may go below 0."
    yield "Add the points to each total, and take back the dice."


def _close_calls(boards: Sequence[Board]) -> Iterator[str]:
    """As `scoring/contacts.py` and `dice/faces.py` decide them."""
    way = _by_board(["down" if board.die.reads_down else "up" for board in boards])
    yield "A die is on a zone if any of its bottom lies there, or if it leans on the zone's top edge."
    yield "It is not on a zone that it only overhangs, or whose side it only touches."
    yield "A die that is on several zones takes the one where it scores most."
    yield "A die that only other dice hold up is on no zone."
    yield f"A cocked die counts like any other: read the face that points most nearly straight {way}."


def _name(board: Board, boards: Sequence[Board]) -> str:
    return f"board {first_numbers([*boards, board])[-1]} ({set_apart(board.name)})"


def _changes(game: RulesAndBoards, boards: Sequence[Board]) -> str:
    later = zip(game.rules.board_changes, game.boards[1:], strict=False)
    changes = [f"to {_name(board, boards)} once any total is over {total:,}" for total, board in later]
    if len(boards) == 1:
        return ""
    first = _name(game.boards[0], boards)
    return f"Begin on {first}. Between rounds, change {', and '.join(changes)}. Never change back."


def _end(game: RulesAndBoards, boards: Sequence[Board]) -> str:
    rules = game.rules
    when = f"round {rules.rounds}" if rules.rounds else f"a round in which any total reaches {rules.target:,}"
    where = f" on {_name(game.boards[-1], boards)}" * (len(boards) > 1 and not rules.rounds)
    return (
        f"After {when}, the highest total wins. If leaders are level, they alone play one more round{where}. "
        "If they are still level, they share the win."
    )


def _zones(board: Board) -> list[tuple[str, str]]:
    """One line for each name."""
    by_name: dict[str, list[ZoneKey]] = {}
    for zone in distinct_zones(board):
        by_name.setdefault(zone.name, []).append(zone)

    def points(zones: list[ZoneKey]) -> str:
        least, *others = sorted(zones, key=lambda zone: zone.mean_points(board.die))
        ends = (scoring_text(each.multiplier, each.bonus, TIMES_SIGN) for each in (least, *others[-1:]))
        return (" or " if len(others) == 1 else " to ").join(ends) + ", a trap" * (
            least.is_trap and not others
        )

    return [(name, points(zones)) for name, zones in by_name.items()]
