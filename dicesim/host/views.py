"""How a game is shown and how a person is asked, in the terminal and in the window."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from dicesim.board import Board, load_board, shipped_boards
from dicesim.core.units import MM
from dicesim.host.clips import ClipBuilder
from dicesim.host.commentary import Commentator
from dicesim.host.driver import events_of
from dicesim.host.events import Event
from dicesim.host.game import Game
from dicesim.host.game_file import GameFile, game_on
from dicesim.host.match import Match
from dicesim.host.record import GameRecord, view_of
from dicesim.host.rules import Turn
from dicesim.host.setup import Setup
from dicesim.host.terminal import Terminal
from dicesim.playback import clips
from dicesim.playback.clips import AimQuestion, ButtonQuestion, Clip, ClipSink, LikelyStops, Played, TrialAim
from dicesim.playback.likely_stops import likely_stops
from dicesim.throwing import Aim
from dicesim.throwing.aim import NoAimError
from dicesim.throwing.launches import held_pose

Flags = Mapping[str, Any]  # of a command, by their names
_PLAIN_FLICK = Aim("flick", (0, 0.15), 1.5)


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
        self._commentator = Commentator(record.seats, self.boards)
        self._builder = ClipBuilder(record.seats, self.boards, is_live)
        self._last_aims: dict[tuple[int, Board], Aim] = {}

    @cached_property
    def boards(self) -> tuple[Board, ...]:
        return tuple(each.board for each in self.record.boards)

    def lines(self, event: Event) -> list[str]:
        return self._commentator.lines(event)

    def clips(self, event: Event) -> list[Clip]:
        return self._builder.clips(event)

    def ask_by_typing(self, terminal: Terminal, game: Game, turn: Turn) -> Any:
        """It offers each person their last throw, or at first the one that a bot would make."""
        name, key = self.record.seats[turn.player].name, (turn.player, game.board)
        if turn.options:
            return turn.options[terminal.ask_option(*self._question(game, turn))]
        if not any(board == game.board for _, board in self._last_aims):
            terminal.explain(game.board)
        offered = self._last_aims.get(key) or _advice(turn)
        self._last_aims[key] = terminal.ask_aim(f"{name}, die {game.players.held + 1}", game.board, offered)
        return self._last_aims[key]

    def ask_in_window(self, sink: ClipSink, game: Game, turn: Turn) -> Any:
        seat, board, hand = self.record.seats[turn.player], game.board, game.players.hand_of(turn.player)
        if turn.options:
            sink.add_clip(self._builder.waiting_for(turn.player, is_throw=False))
            return turn.options[sink.ask(ButtonQuestion(*self._question(game, turn)))]
        assert game.setup.physics
        advice, lying = _advice(turn), [die.rest for die in game.lying]
        # Both engines are made ready now, so that neither holds up the die once it is let go.
        game.setup.physics.world(board)
        likely_stops(board, advice, hand, lying)
        sink.add_clip(self._builder.waiting_for(turn.player, is_throw=True))
        poses = {style: held_pose(board, hand, game.randoms, style) for style in board.launch_zone.styles}
        places = tuple((die.x_mm * MM, die.y_mm * MM) for die in game.lying)
        reply: Aim | TrialAim = sink.ask(AimQuestion(seat.name, seat.color, advice, poses, places))
        while isinstance(reply, TrialAim):
            reply = sink.ask(LikelyStops(likely_stops(board, reply.aim, hand, lying)))
        return reply

    def _question(self, game: Game, turn: Turn) -> tuple[str, tuple[str, ...]]:
        question = f"{self.record.seats[turn.player].name}: {turn.question}".strip()
        return question, tuple(game.players.option_texts(turn.options))


def _advice(turn: Turn) -> Aim:
    """A person may try where no bot could score."""
    try:
        return turn.usual_aim
    except NoAimError:
        return _PLAIN_FLICK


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
