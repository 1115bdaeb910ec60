"""Diceland's own scene, words and clicks, as the host asks for them."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from dicesim.board import Board
from dicesim.core import defaults
from dicesim.games.diceland import commentary
from dicesim.games.diceland.clips import ClipBuilder
from dicesim.games.diceland.legend import TERRAIN_RULES, legend_of
from dicesim.games.diceland.results import DicelandGame, DicelandMatch, diceland_file
from dicesim.games.diceland.scenarios import load_scenario, shipped_scenarios
from dicesim.games.diceland.scene import DicelandScene, scoreboard_for
from dicesim.games.diceland.steps import StepReader
from dicesim.games.diceland.terminal_player import ask_for_action
from dicesim.games.diceland.window_input import DicelandInput
from dicesim.host.events import Event
from dicesim.host.game import Game
from dicesim.host.game_file import GameFile
from dicesim.host.rules import Turn
from dicesim.host.terminal import Terminal
from dicesim.host.views import Flags, View
from dicesim.playback.clips import Annotations, BoardAnalysis, Clip, ClipSink, assembly


class DicelandView(View):
    RECORD, MATCH, CAMERA = DicelandGame, DicelandMatch, "map"
    COMMAND, PLACE = ("diceland", "watch"), "Map"

    def __init__(self, record: DicelandGame, is_live: bool = False) -> None:
        super().__init__(record, is_live)
        self._field, self._names = record.field, [seat.name for seat in record.seats]
        self._steps, self._scene = StepReader(record.field), DicelandScene(record.field)
        self._builder = ClipBuilder(self._scene, record.seats)

    @classmethod
    def places(cls, files: Iterable[tuple[str, Path, set[str]]]) -> dict[str, Flags]:
        sizes = (defaults.DICELAND_TILES, 8, 12, 24, 36)
        maps: dict[str, Flags] = {f"Random, {tiles} tiles": {"tiles": tiles} for tiles in sizes}
        maps |= {load_scenario(path).name: {"scenario": str(path)} for path in shipped_scenarios().values()}
        return maps | {name: {"scenario": str(path)} for name, path, keys in files if "map" in keys}

    @classmethod
    def game_for(cls, flags: Flags) -> GameFile:
        return diceland_file(flags.get("tiles"), flags.get("scenario"))

    @cached_property
    def boards(self) -> tuple[Board, ...]:
        return (self._scene.board,)

    def title(self) -> str:
        return (
            f"Diceland: {' against '.join(seat.label for seat in self.record.seats)}, on {self._field.name}"
        )

    def more_rules(self) -> list[tuple[str, str]]:
        return [
            (kind.name.capitalize(), TERRAIN_RULES[kind].whole)
            for kind in TERRAIN_RULES
            if kind in self._field.terrain
        ]

    def opening(self, sink: ClipSink) -> list[Clip]:
        sink.send_update(BoardAnalysis(legend=legend_of(self._field)))
        return [assembly(0, Annotations(scoreboard_for(self._steps.state, self.record.seats)))]

    def lines(self, event: Event) -> list[str]:
        return commentary.lines_for(self._names, step) if (step := self._steps.add(event)) else []

    def clips(self, event: Event) -> Iterable[Clip]:
        return self._builder.clips(step) if (step := self._steps.add(event)) else []

    def ask_by_typing(self, terminal: Terminal, game: Game, turn: Turn) -> Any:
        return ask_for_action(terminal, self._names, self._steps.state, turn.options)

    def ask_in_window(self, sink: ClipSink, game: Game, turn: Turn) -> Any:
        return sink.ask(DicelandInput(self._steps.state, self.record.seats))
