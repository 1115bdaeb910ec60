"""A `View` is all that the terminal and the window ask of a game. Games on boards share one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from dicesim.core.units import MM
from dicesim.host.driver import events_of
from dicesim.host.events import Event
from dicesim.host.game import Game
from dicesim.host.game_file import GameFile, game_on
from dicesim.host.matches.match import Match
from dicesim.host.players import styles_for
from dicesim.host.rules import Turn
from dicesim.host.saved_games import GameRecord, view_of
from dicesim.host.setup import Setup
from dicesim.host.showing.clips import ClipBuilder
from dicesim.host.showing.terminal import Commentator, Terminal
from dicesim.host.tosses import nearest_choice, room_taken, usual_flick
from dicesim.model import Board, load_board, shipped_boards
from dicesim.throwing import Aim
from dicesim.throwing.aim import NoAimError
from dicesim.throwing.hands import USUAL_SPEED
from dicesim.viewer.playback import clips
from dicesim.viewer.playback.clips import AimQuestion, ButtonQuestion, Clip, ClipSink, Played
from dicesim.viewer.playback.frame import PosedDie

Flags = Mapping[str, Any]  # of a command, by their names


class View(ABC):
    """It follows one game, event by event, and needs none of the user's code. The record gives the setup."""

    RECORD: ClassVar[type[GameRecord]] = GameRecord
    MATCH: ClassVar[type[Match]] = Match
    CAMERA: ClassVar[str] = "follow"
    COMMAND: ClassVar[tuple[str, ...]] = ("watch",)  # whose flags `places` gives
    PLACE: ClassVar[str] = "Boards"

    def __init__(self, record: GameRecord, is_live: bool = False) -> None:
        self.record, self.is_live = record, is_live

    @classmethod
    def places(cls, files: Iterable[tuple[str, Path, set[str]]]) -> dict[str, Flags]:
        """Where a new game may be played, as the menu says. The user's `files` come with their keys."""
        boards: dict[str, Flags] = {"The game's own": {}}
        boards |= {load_board(path).name: {"boards": str(path)} for path in shipped_boards().values()}
        own = (each for each in files if "parts" in each[2] and not each[2] & {"rules", "boards"})
        return boards | {name: {"boards": str(path)} for name, path, _ in own}

    @classmethod
    def game_for(cls, flags: Flags) -> GameFile:
        return game_on(flags.get("boards"), flags.get("game"), {}, flags.get("rules"))

    @property
    @abstractmethod
    def boards(self) -> tuple[Board, ...]: ...

    def title(self) -> str:
        """As the terminal begins."""
        title = self.record.title
        return f"{title}{'' if title.endswith('!') else ':'} {', '.join(s.label for s in self.record.seats)}"

    def more_rules(self) -> list[tuple[str, str]]:
        """To follow the record's own."""
        return []

    def opening(self, sink: ClipSink) -> list[Clip]:
        """For a game with no events yet."""
        return []

    @abstractmethod
    def lines(self, event: Event) -> list[str]: ...

    @abstractmethod
    def clips(self, event: Event) -> Iterable[Clip]: ...

    @abstractmethod
    def ask_by_typing(self, terminal: Terminal, game: Game, turn: Turn) -> Any: ...

    @abstractmethod
    def ask_in_window(self, sink: ClipSink, game: Game, turn: Turn) -> Any: ...


def view_for(record: GameRecord, is_live: bool = False) -> View:
    view: View = view_of(record.scene)(record, is_live)
    return view


class TableView(View):
    """Of any game that is played on boards."""

    def __init__(self, record: GameRecord, is_live: bool = False) -> None:
        super().__init__(record, is_live)
        self._commentator = Commentator(record.seats, self.boards, record.code)
        self._builder = ClipBuilder(record.seats, self.boards, is_live, record.code)
        self._last_aims: dict[tuple[int, Board, bool], Aim] = {}
        self._explained: set[Board] = set()

    @cached_property
    def boards(self) -> tuple[Board, ...]:
        return tuple(each.board for each in self.record.boards)

    def lines(self, event: Event) -> list[str]:
        return self._commentator.lines(event)

    def clips(self, event: Event) -> list[Clip]:
        return self._builder.clips(event)

    def ask_by_typing(self, terminal: Terminal, game: Game, turn: Turn) -> Any:
        """It offers each person their last throw, or at first the one that a bot would make."""
        if turn.options:
            return turn.options[terminal.ask_option(*self._question(game, turn))]
        name, holding = self.record.seats[turn.player].name, turn._holding
        board, check = holding.on(game.board), partial(game.players.check, holding=holding)
        if game.board not in self._explained:
            self._explained.add(game.board)
            terminal.explain(board)
        if turn.choices:
            return self._flick_by_typing(terminal, name, turn, check)
        key, count = (turn.player, board, len(holding.kinds) > 1), len(holding.kinds)
        what = f"{count} dice" if count > 1 else f"{turn.kinds[0]} {game.players.held + 1}"
        what += f" from {turn.launch}" * (len(board.launch_zones) > 1)
        offered = self._last_aims.get(key) or _advice(turn)
        self._last_aims[key] = terminal.ask_aim(f"{name}, {what}", board, offered, check)
        return self._last_aims[key]

    def _flick_by_typing(
        self, terminal: Terminal, name: str, turn: Turn, check: Callable[[Aim], None]
    ) -> Aim:
        """The die that a bot would flick comes first."""
        advised = nearest_choice(turn.choices, turn.usual_aim)
        choices = sorted(turn.choices, key=lambda die: die is not advised)
        texts = {die: self._commentator.whereabouts(die.id) for die in turn.table.dice}
        terminal.say(*(f"         {text}" for die, text in texts.items() if die not in choices))
        if choices[1:]:
            advised = choices[terminal.ask_option(f"{name}: Which die?", [texts[die] for die in choices])]
        offered = usual_flick(turn.table, turn.player, [advised])
        aim = terminal.ask_aim(f"{name}, {texts[advised]}", turn.table.board, offered, check)
        return replace(aim, start=offered.start)

    def ask_in_window(self, sink: ClipSink, game: Game, turn: Turn) -> Any:
        seat, board, builder = self.record.seats[turn.player], game.board, self._builder
        if turn.options:
            sink.add_clip(builder.waiting_for(turn.player, is_throw=False))
            return turn.options[sink.ask(ButtonQuestion(*self._question(game, turn)))]
        assert game.setup.physics
        advice, holding = _advice(turn), turn._holding
        likely_stops = partial(game.players.likely_stops, turn.player, holding)
        # Both engines are made ready now, so that neither holds up the die once it is let go.
        game.setup.physics.world(board)
        likely_stops(advice)
        sink.add_clip(builder.waiting_for(turn.player, True, None if turn.choices else turn.launch))
        question = AimQuestion(
            seat.name,
            seat.color,
            advice,
            game.players.hand_of(turn.player),
            game.randoms,
            styles_for(board, holding),
            holding.kinds,
            builder.viewpoint,
            tuple(room_taken(board, [die.rest for die in game.lying])),
            tuple(
                PosedDie("", np.multiply(rest.position_mm, MM), np.array(rest.orientation), rest.kind)
                for rest in (die.rest for die in turn.choices)
            ),
        )
        return clips.ask_for_aim(sink, question, likely_stops)

    def _question(self, game: Game, turn: Turn) -> tuple[str, tuple[str, ...]]:
        question = f"{self.record.seats[turn.player].name}: {turn.question}".strip()
        return question, tuple(game.players.option_texts(turn.options))


def _advice(turn: Turn) -> Aim:
    """A person may try where no bot could score."""
    try:
        return turn.usual_aim
    except NoAimError:
        board, [style, *_] = turn._holding.on(turn.table.board), styles_for(turn.table.board, turn._holding)
        return Aim(style, tuple(board.middle.tolist()), USUAL_SPEED)


@dataclass(frozen=True)
class LiveClips:
    setup: Setup

    @property
    def boards(self) -> tuple[Board, ...]:
        """The setup's own have their artwork."""
        return self.setup.boards or view_for(self.setup.saved_game()).boards

    def produce_clips(self, sink: ClipSink) -> None:
        view = view_for(self.setup.saved_game(), is_live=True)
        opening = view.opening(sink)
        for clip in (
            clips.recap([clip for event in self.setup.earlier for clip in view.clips(event)]) or opening
        ):
            sink.add_clip(clip)
        for event in events_of(self.setup, lambda *asked: view.ask_in_window(sink, *asked), sink.progress):
            sink.send_update(Played(event))
            for clip in view.clips(event):
                sink.add_clip(clip)


@dataclass(frozen=True)
class SavedClips:
    record: GameRecord

    @property
    def boards(self) -> tuple[Board, ...]:
        return view_for(self.record).boards

    def produce_clips(self, sink: ClipSink) -> None:
        view = view_for(self.record)
        for clip in view.opening(sink):
            sink.add_clip(clip)
        for event in self.record.events:
            for clip in view.clips(event):
                sink.add_clip(clip)
