"""What a game's author writes: its `Rules`, with the values that a file may set, and perhaps a `Bot`."""

import copy
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from random import Random
from types import NoneType, SimpleNamespace, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Protocol,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from dicesim.core.errors import InputError, folded_key, printable, quoted, suggestion
from dicesim.host.table import ONE_DIE, Die, Holding, Table
from dicesim.model import Board
from dicesim.model.board_file.fields import (
    BoardError,
    NotWholeError,
    advice_for,
    as_list,
    as_switch,
    evaluate,
)
from dicesim.throwing import Aim, Hand

MAX_PLAYERS, MAX_BOARDS = 6, 10


class RuleError(InputError):
    """For `Rules.check_rules` to refuse the value of a `rule`."""

    def __init__(self, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.rule = rule


class Rules:
    """Subclass it, and write `round`. Its docstring is its page of rules.

    An annotated value, such as `dice: int = 3`, is a rule that files and flags can set. Each game gets an
    instance of its own, so the rules may keep anything else in `self`.
    """

    seats: ClassVar[Sequence[int] | int] = range(1, MAX_PLAYERS + 1)  # how many may play
    give_up_after: ClassVar[int] = 2000  # a game with more throws or more rounds than this is given up
    one_of: ClassVar[Sequence[str]] = ()  # rules of which giving one makes the others None
    totals_are: ClassVar[tuple[str, str]] = ("point", "points")  # as captions call one of them, and several
    uses_points: ClassVar[bool | None] = None  # whether to show a die's points; by default, if they are read

    def start(self, table: Table) -> None:
        """Set the game up."""

    def round(self, table: Table) -> None:
        """Play one round. It is called again and again, until `table.end()`."""
        raise NotImplementedError

    def scores(self, table: Table) -> Sequence[float]:
        """Each player's score as things stand, for the scoreboard and for bots. It must change nothing."""
        return table.totals

    def check_rules(self, boards: Sequence[Board]) -> None:
        """Raise a `RuleError` if these rules make no game on these boards."""

    def board_count(self) -> int:
        """How many boards the game goes through. If it is given fewer, the last repeats."""
        return 1

    def fixed_measures(self) -> Mapping[str, int]:
        """The measures that these rules fix. Their figures are then exact, and not estimates."""
        return {}


class Trial(NamedTuple):
    """How a throw might end."""

    die: Die  # that was thrown, or the first of a handful
    dice: list[Die]  # all that are then on the table
    thrown: list[Die]


class Adviser(Protocol):
    """What the game does for a player whose turn it is."""

    table: Table
    rules: Any

    def hand_of(self, seat: int) -> Hand: ...
    def random_of(self, seat: int) -> Random: ...
    def usual_aim(self, seat: int, holding: Holding) -> Aim: ...
    def best_aim(self, turn: "Turn", hardest: bool) -> Aim: ...
    def best_option(self, turn: "Turn", hardest: bool) -> Any: ...
    def trials(self, seat: int, holding: Holding, aims: Sequence[Aim], n: int) -> list[list[Trial]]: ...


class Turn:
    """A throw to aim, or a question to answer. Look at its `table` and its `rules`, but change neither."""

    def __init__(
        self,
        game: Adviser,
        player: int,
        question: str = "",
        options: Sequence[Any] = (),
        holding: Holding = ONE_DIE,
    ) -> None:
        self._game, self.player, self.table, self.rules = game, player, game.table, game.rules
        self._holding, self._options = holding, tuple(options)  # a bot may sort its own list
        self.question, self.options = question, options  # both are empty for a throw
        self.intent = ""  # for a bot to set: words to follow "trying", such as "to knock off Blue's 24"
        self._advised: tuple[Aim | None, str] = None, ""  # the usual bot's aim and words, if it was asked

    @property
    def kinds(self) -> list[str]:
        """Of each die in the hand. There are none if a die is to be flicked where it lies."""
        return [self.table.board.dice[kind].name for kind in self._holding.kinds]

    @property
    def launch(self) -> str:
        """The launch zone to throw from."""
        return self._holding.launch or self.table.board.launch_zone.name

    @property
    def choices(self) -> list[Die]:
        """The dice of which one is to be flicked where it lies: the nearest to the aim's `start`."""
        return list(self._holding.choices)

    @property
    def random(self) -> Random:
        """The player's own random numbers, which tell nothing of the throws to come."""
        return self._game.random_of(self.player)

    @property
    def usual_aim(self) -> Aim:
        """The one that scores most with this player's hand, on an empty board."""
        return self._game.usual_aim(self.player, self._holding)

    def trials(self, aims: Sequence[Aim], n: int) -> list[list[Trial]]:
        """For each aim, `n` simulated throws among the dice on the table, with the hand's errors."""
        return self._game.trials(self.player, self._holding, aims, n)


class Bot:
    """Subclass it. What you leave out is done as here. Each seat of each game gets an instance of its own."""

    _searches_hardest = False

    def choose(self, turn: Turn) -> Any:
        """One of `turn.options`."""
        return turn._game.best_option(turn, self._searches_hardest)

    def aim(self, turn: Turn) -> Aim:
        return turn._game.best_aim(turn, self._searches_hardest)


class Blind(Bot):
    """It throws as if the board were empty, and takes the first option."""

    def choose(self, turn: Turn) -> Any:
        return turn.options[0]

    def aim(self, turn: Turn) -> Aim:
        return turn.usual_aim


class Tactics(Bot):
    _searches_hardest = True


BOTS: Mapping[str, type[Bot]] = {"blind": Blind, "tactics": Tactics}


class SceneRules(Rules):
    """Of a game that has a scene of its own in place of boards, and whose dice only give numbers.

    Its players have no hands, and change seats from game to game. It may use the game behind the table.
    """

    scene: ClassVar[str]  # a key of `code.SCENES`
    bots: ClassVar[Mapping[str, type[Bot]]]  # the first is the usual opponent
    usual_players: ClassVar[tuple[str, ...]]
    duel: ClassVar[tuple[str, ...]]  # the better player first

    def option_text(self, option: Any) -> str:
        raise NotImplementedError

    def throws_dice(self) -> bool:
        raise NotImplementedError

    def laid_out(self, seed: int) -> dict[str, Any]:
        """Rules to store in place of its own, with whatever the seed decides written out."""
        raise NotImplementedError


# --- Finding the rules of a class by its annotations, and reading their values from a [rules] table.

NONE = "none"  # TOML has no such value
_MUTABLE = (list, dict, set, deque)


class RuleValues(SimpleNamespace):
    """An attribute for each rule. It needs none of the game's code."""

    def __init__(self, /, **values: Any) -> None:
        frozen = {name: tuple(each) for name, each in values.items() if isinstance(each, list)}
        super().__init__(**values | frozen)

    def as_json(self) -> dict[str, Any]:
        return {name: list(each) if isinstance(each, tuple) else each for name, each in vars(self).items()}

    def differences(self, usual: "RuleValues") -> str:
        """Such as "dice 4, target 120"."""
        changed = (
            f"{name} {str(value).lower() if isinstance(value, bool) else value}"
            for name, value in self.as_json().items()
            if (name, value) not in usual.as_json().items() and value is not None and "\n" not in str(value)
        )
        return printable(", ".join(changed))


def rule_types(rules: type[Rules]) -> dict[str, Any]:
    """Of its annotated values, those that a file can give."""
    return {
        name: hint
        for name, hint in get_type_hints(rules, include_extras=True).items()
        if hasattr(rules, name) and not hasattr(Rules, name) and name[0] != "_" and _can_be_read(hint)
    }


def usual_values(rules: type[Rules]) -> RuleValues:
    return RuleValues(**{name: getattr(rules, name) for name in rule_types(rules)})


def read_values(rules: type[Rules], table: Mapping[str, Any], params: Mapping[str, float]) -> RuleValues:
    types, given = rule_types(rules), dict[str, Any]()
    names = {folded_key(name): name for name in types}
    for typed, value in table.items():
        if (name := names.get(folded_key(typed))) is None:
            if folded_key(typed) == "name":
                continue
            annotate = f"Annotate it in {rules.__name__}, as in dice: int = 3."
            fix = advice_for(typed, types) if types else annotate
            raise BoardError(f"there is no such key. {fix}", "rules", typed)
        if name in given:
            raise BoardError("it is given twice. Remove one.", "rules", typed)
        try:
            given[name] = _read(types[name], value, params)
        except InputError as error:
            raise BoardError(str(error), "rules", typed) from error
    if len(chosen := [name for name in rules.one_of if given.get(name) is not None]) > 1:
        raise BoardError(f"a game has {chosen[0]} or {chosen[1]}, not both. Keep one.", "rules", chosen[1])
    left_out = dict.fromkeys(rules.one_of if chosen else ())
    return RuleValues(**vars(usual_values(rules)) | left_out | given)


def read_stored(rules: type[Rules], stored: RuleValues) -> RuleValues:
    """The file may have been edited, and the class may have gained or lost a rule since."""
    known = {name: value for name, value in stored.as_json().items() if name in rule_types(rules)}
    usual = usual_values(rules).as_json()
    changed = {name: NONE if each is None else each for name, each in known.items() if each != usual[name]}
    try:
        return read_values(rules, changed, {})
    except BoardError as error:
        raise InputError(f"its rule {quoted(error.place[-1])} cannot be used: {error}") from None


def instance(rules: type[Rules], values: RuleValues) -> Any:
    """For one game. Hundreds are played at once, so it shares no list, dict or set with its class."""
    made = rules.__new__(rules)
    shared = {name: value for base in rules.__mro__[-2::-1] for name, value in vars(base).items()}
    mutable = (name for name, each in shared.items() if isinstance(each, _MUTABLE) and name[:2] != "__")
    own = {name: copy.deepcopy(shared[name]) for name in mutable}
    given = {
        name: list(value) if isinstance(own.get(name), list) and value is not None else value
        for name, value in vars(values).items()
    }
    vars(made).update(own | given)
    made.__init__()  # type: ignore[misc]
    vars(made).update(given)  # a dataclass's own __init__ puts the defaults back
    return made


def _can_be_read(hint: Any) -> bool:
    origin, arguments = get_origin(hint), [each for each in get_args(hint) if each not in (..., NoneType)]
    if origin is Annotated:
        return _can_be_read(arguments[0])
    if origin in (Union, UnionType):
        return all(map(_can_be_read, arguments))
    if origin in (tuple, list):
        return all(_can_be_read(each) and get_origin(each) not in (tuple, list) for each in arguments)
    return origin is Literal or hint in (bool, int, float, str)


def _read(hint: Any, value: Any, params: Mapping[str, float]) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        found = _read(arguments[0], value, params)
        for allowed in arguments[1:]:
            if isinstance(allowed, range) and found is not None and found not in allowed:
                raise InputError(f"{found} is out of range. Give from {allowed[0]} to {allowed[-1]:,}.")
        return found
    if origin in (Union, UnionType):
        if NoneType in arguments and str(value).strip().lower() == NONE:
            return None
        *others, last = (each for each in arguments if each is not NoneType)
        for each in others:
            with suppress(InputError):
                return _read(each, value, params)
        return _read(last, value, params)
    if origin in (tuple, list):
        items = as_list(value)
        assert isinstance(items, list)
        kinds = arguments[:1] * len(items) if origin is list or ... in arguments else arguments
        if len(kinds) != len(items):
            raise InputError(f"it has {len(items)} values. Give {len(kinds)}.")
        return tuple(_read(kind, item, params) for kind, item in zip(kinds, items, strict=True))
    if origin is Literal:
        known = {folded_key(str(each)): each for each in arguments}
        word = str(value) if isinstance(arguments[0], str) else f"{evaluate(value, params):g}"
        if folded_key(word) not in known:
            raise InputError(f"there is no choice {quoted(word)}. {suggestion(word, map(str, arguments))}")
        return known[folded_key(word)]
    return _read_plain(hint, value, params)


def _read_plain(kind: type, value: Any, params: Mapping[str, float]) -> Any:
    if kind is str:
        if isinstance(value, list | dict):
            raise InputError("it is not text. Put it in quotes.")
        return f"{value:g}" if isinstance(value, float) else str(value)
    if kind is bool:
        return as_switch(value, params)
    number = evaluate(value, params)
    if kind is int and abs(number - round(number)) > 1e-9:
        raise NotWholeError(f"{number:g} is not a whole number. Round it.")
    return round(number) if kind is int else number
