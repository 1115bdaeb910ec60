"""All that decides a game, but for what people choose."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from dicesim.batch.result import engine_note
from dicesim.core import defaults
from dicesim.core.errors import InputError, quoted, warn
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import choose_seed, game_seed
from dicesim.host.code import Code, RulesLike
from dicesim.host.events import Event
from dicesim.host.game_file import GameFile, player_kinds
from dicesim.host.rulebook import rule_sections
from dicesim.host.rules import Blind, Bot, RuleValues, SceneRules, instance, read_stored, usual_values
from dicesim.host.saved_games import GameRecord, StoredCode, StoredSetup, view_of
from dicesim.host.seats import PERSON, Seat, parse_seats
from dicesim.host.tosses import TRIALS
from dicesim.model import Board
from dicesim.model.board_file.hand_files import with_hand_files
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.launch_zones import Style
from dicesim.model.zones import scoring_zones, zones_of
from dicesim.physics import Engine, Physics
from dicesim.throwing import Aim, AimConstraints, Hand, find_aim
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.throwing.hands import hand_named

# At the start of a player, in place of a hand's name. Its only colon may be that of a drive.
_HAND_FILE = re.compile(r"\s*(?:\w:[/\\])?[^:]*\.toml(?=\s*(?:$|[:+]))", re.IGNORECASE)


class Thrower(NamedTuple):
    """All that decides a usual aim."""

    board: Board  # with their launch zone and their die in use
    hand: Hand
    style: Style | None = None  # if it is not theirs to choose


@dataclass(frozen=True)
class Setup:
    """It must pickle, as it is sent to workers."""

    name: str
    code: Code
    rules: RuleValues
    boards: tuple[Board, ...]
    seats: tuple[Seat, ...]
    seed: int
    physics: Physics | None  # None if no die is thrown
    aims: Mapping[Thrower, Aim] = field(default_factory=dict)  # that were found beforehand
    effort: Effort = FULL  # of the search for any other, once a game shows that it is needed
    later_aims: dict[Thrower, Aim] = field(default_factory=dict, compare=False)  # those others, for all games
    rotates: bool = False  # the players move up a seat for each game of a match
    looks: bool = True  # or else every bot is blind
    is_hurried: bool = False  # bots are blind until the engine for their trials is compiled
    chances: dict[Any, Any] = field(default_factory=dict, compare=False)  # that looking bots have learnt
    # The events of a saved game that is taken up. The game goes on from them, and does not send them again.
    earlier: tuple[Event, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(
        cls,
        game: GameFile,
        players: str | Sequence[PathLike] | None = None,
        seed: int | None = None,
        accuracy: str = defaults.ACCURACY,
        engine: str | None = None,
    ) -> Self:
        boards, specs = _with_hands_named(game.boards, game.usual_players if players is None else players)
        seats, rules = parse_seats(specs, {PERSON: PERSON} | player_kinds(game.code, boards)), game.played()
        for seat in seats:
            if (bot := seat.name.rpartition("+")[2].lower()) in game.code.bots and "+" in seat.name:
                doubt = f"{quoted(seat.name)} is taken as a name. For {bot}, write KIND+{bot}:NAME."
                warn(doubt)
        game.check_seats(len(seats))
        if not game.has_rules:  # a plain board may have no zone yet, and is refused only when it is played
            for board in boards:
                scoring_zones(board)
        physics: Physics | None = None
        if not isinstance(rules, SceneRules) or rules.throws_dice():
            physics = Physics.of(engine, accuracy)
        elif engine is not None:
            raise InputError('random dice need no engine. Leave it out, or throw them with `dice="physics"`.')
        with game.code.blaming():
            boards += boards[-1:] * (rules.board_count() - len(boards))
        setup = cls(game.name, game.code, game.rules, tuple(boards), seats, choose_seed(seed), physics)
        return replace(setup, rotates=not boards)

    @classmethod
    def after(cls, saved: StoredSetup, rules: RulesLike | Code | None = None) -> Self:
        """That of a stored match, or of a saved game that is to be played on."""
        code, boards = saved.code.among(rules), tuple(each.board for each in saved.boards)
        for seat in saved.seats:
            if seat.kind != PERSON and seat.kind.lower() not in player_kinds(code, boards):
                raise saved.code.missing(f"the player {seat.kind}")
        if len(saved.seats) not in code.seats:
            raise InputError(f"it has {len(saved.seats)} players, which its rules do not allow.")
        physics = saved.engine and Physics.nearest(saved.engine, saved.accuracy)
        values = read_stored(code.rules, saved.rules)
        setup = cls(saved.game, code, values, boards, tuple(saved.seats), saved.seed, physics)
        earlier, looks = tuple(getattr(saved, "events", ())), getattr(saved, "looks", True)
        return replace(setup, rotates=not boards, earlier=earlier, looks=looks)

    @property
    def engine(self) -> Engine | None:
        return self.physics.engine if self.physics else None

    @property
    def has_people(self) -> bool:
        return any(seat.kind == PERSON for seat in self.seats)

    @property
    def seed_text(self) -> str:
        return f"Seed {self.seed}{engine_note(self.engine)}"

    @property
    def games_in_a_chunk(self) -> int:
        """A few seconds' worth. They are played together, which spreads the cost of each engine call."""
        if self.engine == "pybullet":
            return 1
        bots = set(filter(None, map(self.bot_of, self.seats)))
        if self.has_looking_bots:
            return 10 if any(bot._searches_hardest for bot in bots) else 50
        usual = 50 if self.physics and self.physics.accuracy.name == "fine" else 250
        # One that aims for itself may take seconds over a game.
        own = (usual if bot.aim in (Bot.aim, Blind.aim) else 25 for bot in bots)
        return min([usual, *own, *(getattr(bot, "_games_at_once", usual) for bot in bots)])

    @property
    def has_looking_bots(self) -> bool:
        bots = filter(None, map(self.bot_of, self.seats))
        return self.looks and bool(self.boards) and any(bot is not Blind for bot in bots)

    def bot_of(self, seat: Seat) -> type[Bot] | None:
        """None for a person."""
        name = seat.kind.partition("+")[2] if self.boards else seat.kind
        return None if seat.kind == PERSON else self.code.bots[name.lower()] if name else Bot

    def hand_of(self, seat: Seat, board: Board) -> Hand:
        """A person's aim is thrown by a steady hand, so that nobody can repeat a lucky throw exactly."""
        return hand_named(defaults.HAND if seat.kind == PERSON else seat.kind.partition("+")[0], board)

    def check_bots_only(self) -> None:
        if self.has_people:
            bots = [kind for kind in player_kinds(self.code, self.boards).values() if "+" not in kind]
            raise InputError(f'only bots can play here. Replace "{PERSON}" with one of {", ".join(bots)}.')

    def prepared(self, progress: Progress, effort: Effort = FULL) -> Self:
        """With whatever the games of a match share worked out, before it is sent to workers."""
        aims = dict[Thrower, Aim]()
        if self.has_looking_bots:
            TRIALS.prepare()
        for board in (each.using(launch=zone.name) for each in self.boards for zone in each.launch_zones):
            for seat in self.seats:
                key, bot = Thrower(board, self.hand_of(seat, board)), self.bot_of(seat)
                # A bot that aims for itself may need none, nor one that never throws from there.
                may_need_none = bool(board.other_launch_zones) or (
                    bot and bot.aim not in (Bot.aim, Blind.aim)
                )
                with suppress(*([InputError] if may_need_none else [])):
                    aims[key] = aims.get(key) or usual_aim(key, progress, effort)
        return replace(self, aims=aims, effort=effort, later_aims={})

    def for_watching(self) -> Self:
        """On the engine for a fresh game."""
        return replace(self, physics=self.physics and self.physics.for_watching(), is_hurried=True)

    def for_game(self, number: int) -> Self:
        """The setup of one game of a match, or of a rematch."""
        seats = self.seats[(shift := self.shift(number)) :] + self.seats[:shift]
        return replace(self, seed=game_seed(self.seed, number), seats=seats, earlier=())

    def shift(self, number: int) -> int:
        """Which of the players has the first seat in that game."""
        return number % len(self.seats) * self.rotates

    def stored_fields(self) -> dict[str, Any]:
        return {
            "game": self.name,
            "code": StoredCode.of(self.code),
            "scene": "" if self.boards else self.code.rules.scene,  # type: ignore[attr-defined]
            "rules": self.rules,
            "changed_rules": self.rules.differences(usual_values(self.code.rules)),
            "seed": self.seed,
            "accuracy": self.physics.accuracy.name if self.physics else defaults.ACCURACY,
            "engine": self.engine,
            "seats": list(self.seats),
            "boards": [EmbeddedBoard.of(board) for board in self.boards],
        }

    def saved_game(self, events: Sequence[Event] = ()) -> GameRecord:
        """With the `earlier` events, and then these."""
        fields = self.stored_fields()
        if issubclass(self.code.rules, SceneRules):
            laid_out = instance(self.code.rules, self.rules).laid_out(self.seed)
            fields["rules"] = RuleValues(**vars(self.rules) | laid_out)
        rulebook = rule_sections(self.code, self.rules, self.boards)
        kind: type[GameRecord] = view_of(fields["scene"]).RECORD
        return kind(events=[*self.earlier, *events], rulebook=rulebook, **fields)


def usual_aim(
    thrower: Thrower, progress: Progress = silent, effort: Effort = FULL, near: Aim | None = None
) -> Aim:
    """The one that scores most. Where no zone scores, it is the one that stops in the middle of the board."""
    board, hand, style = thrower
    constraints = AimConstraints(style)
    if not any(zone.key.scores_on_average(board.die) for zone in zones_of(board)):
        x, y = board.middle.tolist()
        constraints = AimConstraints(style, target=(round(x, 4), round(y, 4)))
    return find_aim(board, hand, constraints, progress, effort, near)


def _with_hands_named(
    boards: Sequence[Board], players: str | Sequence[PathLike]
) -> tuple[list[Board], list[str]]:
    """Boards that know the players' hand files, and the players with each file's hand in its place."""
    specs = players.split(",") if isinstance(players, str) else list(map(str, players))
    if not boards:
        return [], specs
    files = [found[0] if (found := _HAND_FILE.match(spec)) else "" for spec in specs]
    known, names = with_hand_files(boards, files)
    rests = map(str.removeprefix, specs, files)
    return known, [name + rest for name, rest in zip(names, rests, strict=True)]
