"""What a game's author writes: its `Rules`, and perhaps a `Bot`."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, ClassVar, NamedTuple, Protocol

from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.host.table import ONE_DIE, Die, Holding, Table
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
