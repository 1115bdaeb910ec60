"""Dice Attack! as clips, either as it is played or from a saved game."""

from dataclasses import dataclass

from dicesim.board import Board
from dicesim.core.units import MM
from dicesim.games.dice_attack.clip_builder import ClipBuilder
from dicesim.games.dice_attack.players import Bot
from dicesim.games.dice_attack.record import GameRecord
from dicesim.games.dice_attack.setup import Setup
from dicesim.games.dice_attack.turns import Choice, Turn
from dicesim.physics import Physics
from dicesim.playback.clips import AimQuestion, ClipSink, LikelyStops, Played, RerollQuestion, TrialAim, recap
from dicesim.playback.likely_stops import likely_stops
from dicesim.throwing import Aim
from dicesim.throwing.hands import STYLES


@dataclass(frozen=True)
class LiveGameClips:
    setup: Setup

    @property
    def boards(self) -> tuple[Board, ...]:
        return self.setup.boards

    def produce_clips(self, sink: ClipSink) -> None:
        setup = self.setup
        builder = ClipBuilder(setup.seats, self.boards, setup.rules, is_live=True)
        for clip in recap([clip for event in setup.earlier for clip in builder.clips(event)]):
            sink.add_clip(clip)
        for event in setup.events(_WindowPlayer(builder, sink, setup.physics), sink.progress, record=True):
            sink.send_update(Played(event))
            for clip in builder.clips(event):
                sink.add_clip(clip)


@dataclass(frozen=True)
class SavedGameClips:
    game: GameRecord

    @property
    def boards(self) -> tuple[Board, ...]:
        return tuple(embedded.board for embedded in self.game.boards)

    def produce_clips(self, sink: ClipSink) -> None:
        builder = ClipBuilder(tuple(self.game.seats), self.boards, self.game.rules)
        for event in self.game.events:
            for clip in builder.clips(event):
                sink.add_clip(clip)


class _WindowPlayer:
    """Passes the loop's questions to whoever has the mouse."""

    def __init__(self, builder: ClipBuilder, sink: ClipSink, physics: Physics) -> None:
        self._builder, self._adviser, self._sink, self._physics = builder, Bot(sink.progress), sink, physics

    def choose_throw(self, turn: Turn) -> Choice:
        assert turn.held_pose
        advice, lying = self._adviser.advice(turn), list(turn.dice.values())
        # Both engines are made ready now, so that neither holds up the die once it is let go.
        self._physics.world(turn.board)
        likely_stops(turn.board, advice, turn.hand, lying)
        self._sink.add_clip(self._builder.waiting_for(turn.game.turn.seat))
        poses = {style: turn.held_pose(style) for style in STYLES.values()}
        places = tuple((die.position_mm[0] * MM, die.position_mm[1] * MM) for die in lying)
        reply: Aim | TrialAim = self._sink.ask(
            AimQuestion(turn.seat.name, turn.seat.color, advice, poses, places)
        )
        while isinstance(reply, TrialAim):
            reply = self._sink.ask(LikelyStops(likely_stops(turn.board, reply.aim, turn.hand, lying)))
        return Choice(reply)

    def takes_reroll(self, turn: Turn) -> bool:
        return bool(self._sink.ask(RerollQuestion(turn.seat.name)))
