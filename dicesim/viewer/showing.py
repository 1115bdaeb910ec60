"""One source in the window: playing its clips under the mouse and the keys, and saving its game."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from dicesim.core.errors import DicesimError, with_flags
from dicesim.model import Board
from dicesim.viewer.cameras import CAMERAS, CameraController, aiming_shot, camera_goal
from dicesim.viewer.frames import frame_of
from dicesim.viewer.person_input import TAP, Keys, PersonInput
from dicesim.viewer.playback.camera import Camera, ScreenPoint
from dicesim.viewer.playback.clips import (
    Annotations,
    BoardAnalysis,
    Clip,
    ClipSource,
    NewBoard,
    Played,
    ShownGame,
    Timeline,
)
from dicesim.viewer.playback.frame import Frame, Scoreboard, Tooltip
from dicesim.viewer.simulation_process import Finished, ProgressUpdate, SimulationProcess

STEP = 1 / 240
_SCRUB_SPEED = 2.0
# The first board is put together quickly, as the wait for the first throw has already begun.
_OPENING_SPEED = 4.0
# Enough to skip through quickly, and to hide the search for an aim on the next board.
_CLIPS_AHEAD = 6
# A key must be down this long before holding it counts, so that a tap is the same on any machine.
_HOLD_DELAY = 0.2
# The pointer must rest for this long, or a tooltip would always hide the next tile.
_TOOLTIP_DELAY = 0.5
_LONGEST_MOVE = 5.0

# Seconds between saves while a game is played. Saving takes a moment, so it waits until nothing is moving.
_SAVE_EVERY = 10.0


class GameLog:
    """The events of a live game as they reach the window, kept so that it can be saved at any moment.

    The game runs ahead of the window. What nobody has seen yet is not saved, and is played again later.
    """

    def __init__(self) -> None:
        self._events: list[object] = []
        self._counts = [0]  # of the events up to each clip, from the window's own opening clip
        self._watched = 0  # the furthest clip that has begun
        self._after_answer = 0  # how many events there are once a person's latest answer has had its effect

    @property
    def has_answers(self) -> bool:
        return self._after_answer > 0

    @property
    def awaits_event(self) -> bool:
        return len(self._events) < self._after_answer

    def add_answer(self) -> None:
        self._after_answer = len(self._events) + 1

    def add_event(self, event: object) -> None:
        self._events.append(event)

    def add_clip(self) -> None:
        self._counts.append(len(self._events))

    def watch(self, clips_ahead: int) -> None:
        self._watched = max(self._watched, len(self._counts) - 1 - clips_ahead)

    def watched_events(self) -> list[object]:
        if self._watched == len(self._counts) - 1:
            return self._events.copy()
        return self._events[: max(self._counts[self._watched], self._after_answer)]


class Viewer:
    """It draws nothing itself."""

    def __init__(self, boards: tuple[Board, ...], simulation: SimulationProcess, camera: str) -> None:
        self.boards, self._simulation, self._latest_board = boards, simulation, boards[0]
        bare = Annotations(Scoreboard("dicesim"))
        self.timeline = Timeline(Clip(0, (), bare, bare, assembles=True))
        self.cameras, self.log = CameraController(camera), GameLog()
        self.person = PersonInput(self.timeline, self._answer, simulation.answer)
        self.is_opening = True
        self.error: DicesimError | None = None
        self._progress_update: ProgressUpdate | None = None
        self._source_waits = self._source_is_over = False
        self._analysis, self._shows_stops, self._shows_badges = BoardAnalysis(), True, True
        self._sees_inside = True
        self._held: dict[str, float] = {}
        self._pointer: ScreenPoint | None = None
        self._pointer_seconds = 0.0
        self._dragging: tuple[ScreenPoint, bool] | None = None

    @property
    def is_over(self) -> bool:
        """Whether everything has been watched, and nothing more will come."""
        return self._source_is_over and self.timeline.at_end

    def advance(self, seconds: float, aspect: float, is_paused: bool = False) -> Frame:
        self._handle_messages()
        self._held = {name: held + seconds for name, held in self._held.items()}
        self._pointer_seconds += seconds
        holding = {name for name, held in self._held.items() if held > _HOLD_DELAY}
        if not (is_paused or self._hold(holding, seconds)):
            self.timeline.play(seconds * (_OPENING_SPEED if self.is_opening else 1))
        self.is_opening &= self.timeline.clip.assembles
        self.log.watch(self.timeline.clips_ahead)

        clip, moment = self.timeline.clip, self.timeline.time
        board = self.boards[clip.board]
        if self.person.holds_a_die and self.timeline.at_end:
            goal = aiming_shot(self.cameras.name, board, aspect, clip.viewpoint)
        else:
            goal = camera_goal(self.cameras.name, board, aspect, clip, moment)
        camera = self.cameras.glide(goal, seconds)
        analysis = self._analysis if self._shows_stops else self._analysis._replace(heat=None, shares=None)
        frame = frame_of(board, camera, clip, moment, analysis)
        badges = frame.badges if self._shows_badges else ()
        frame = replace(frame, status=self._status(), tooltip=self._tooltip(camera), badges=badges)
        frame = frame if self._sees_inside else replace(frame, sees_inside=False)
        if self.timeline.at_end and self.error:
            frame = replace(frame, notice=f"Stopped: {with_flags(self.error)}")
        elif self.timeline.at_end and self._progress_update:
            frame = replace(frame, caption=self._progress_update.text)
        return self.person.decorate(frame, self._shows_stops)

    def wait_for_last_move(self) -> None:
        """So that a move is saved even if the window is closed straight after it."""
        deadline = time.monotonic() + _LONGEST_MOVE
        while self.log.awaits_event and not self._source_is_over and time.monotonic() < deadline:
            time.sleep(0.01)
            self._handle_messages()

    def keys(self) -> dict[str, Keys]:
        """Those that apply now, under their headings."""
        watching = [
            ("Space", "Pause"),
            ("-  =", "Slower, faster"),
            (",  .", "One step back, forward"),
            # The arrows belong to one who is aiming, and there is nothing ahead of them to skip.
            *([] if self.person.aiming else [("Left  Right", "Rewind, advance"), ("F", "Skip ahead")]),
            ("R", "Replay the last throw"),
            *([("M", "Show or hide the heat map")] if self._analysis.heat else []),
            *([("B", "Show or hide the badges")] if self.timeline.clip.after.badges else []),
        ]
        camera = [
            ("1  2  3  4  5", "Follow, thrower, above, side, map"),
            ("Drag, right-drag, wheel", "Orbit, pan, zoom"),
            *[("X", "See inside, or not")] * (not self.boards[self.timeline.clip.board].is_all_prisms),
        ]
        return {"Your turn": self.person.keys(), "Watching": watching, "Camera": camera}

    def key_down(self, name: str) -> None:
        if name in self._held:
            return
        self._held[name] = 0.0
        if self._hold({name}, TAP) or self.person.key_down(name):
            return
        timeline = self.timeline
        match name:
            case "M":
                self._shows_stops = not self._shows_stops
            case "B":
                self._shows_badges = not self._shows_badges
            case "X":
                self._sees_inside = not self._sees_inside
            case "_1" | "_2" | "_3" | "_4" | "_5":
                self.cameras.choose(CAMERAS[int(name[1]) - 1])
            case "SPACE":
                timeline.paused = not timeline.paused
            case "MINUS" | "NUM_SUBTRACT":
                timeline.change_speed(-1)
            case "EQUAL" | "PLUS" | "NUM_ADD":
                timeline.change_speed(+1)
            case "COMMA" | "PERIOD":
                timeline.step(STEP if name == "PERIOD" else -STEP)
            case "R":
                timeline.replay()
            case "F":
                timeline.skip()

    def key_up(self, name: str) -> None:
        self._held.pop(name, None)

    def let_go(self) -> None:
        """Of every key and of the mouse, as something else now has them."""
        self._held.clear()
        self._dragging = self._pointer = None

    def hover(self, place: ScreenPoint | None) -> None:
        self._pointer, self._pointer_seconds = place, 0.0

    def press(self, place: ScreenPoint, primary: bool) -> None:
        self._pointer, camera = None, self.cameras.camera
        if not (camera and primary and self.person.press(camera, place)):
            self._dragging = place, primary

    def drag(self, place: ScreenPoint) -> None:
        if self._dragging:
            (x, y), primary = self._dragging
            (self.cameras.orbit if primary else self.cameras.pan)(place[0] - x, place[1] - y)
            self._dragging = place, primary
        elif self.cameras.camera:
            self.person.drag(self.cameras.camera, place)

    def release(self, place: ScreenPoint) -> None:
        self._dragging = None
        if self.cameras.camera:
            self.person.release(self.cameras.camera, place)

    def scroll(self, notches: float) -> None:
        self.cameras.zoom(notches)

    def _hold(self, keys: set[str], seconds: float) -> bool:
        """Act on keys that work for as long as they are down. Says whether they moved the timeline."""
        if self.person.hold(keys, seconds):
            return False
        if way := ("RIGHT" in keys) - ("LEFT" in keys):
            self.timeline.seek(way * seconds * _SCRUB_SPEED * min(1, self.timeline.speed))
        return bool(way)

    def _handle_messages(self) -> None:
        for message in self._simulation.messages():
            self._progress_update = message if isinstance(message, ProgressUpdate) else None
            match message:
                case Clip():
                    self.timeline.append(message)
                    self.log.add_clip()
                    self._source_waits, self._latest_board = True, self.boards[message.board]
                case Played():
                    self.log.add_event(message.event)
                case NewBoard():
                    self.boards = (message.board,)
                    self.timeline.restart(message.opening)
                case BoardAnalysis():
                    self._analysis = message
                case Finished():
                    self.error, self._source_is_over = message.error, True
                case ProgressUpdate():
                    pass
                case _:
                    self.person.ask(message, self._latest_board)
        if self._source_waits and self.timeline.clips_ahead < _CLIPS_AHEAD:
            self._source_waits = False
            self._simulation.answer()

    def _answer(self, reply: object) -> None:
        self._held.clear()  # or an arrow that was aiming would start to scrub
        self.timeline.paused = False
        self.log.add_answer()
        self._simulation.answer(reply)

    def _tooltip(self, camera: Camera) -> tuple[ScreenPoint, Tooltip] | None:
        legend, pointer = self._analysis.legend, self._pointer
        if not (legend and pointer) or self._pointer_seconds < _TOOLTIP_DELAY:
            return None
        places, tooltips = zip(*legend.tooltips, strict=True)
        nearest = camera.nearest(pointer, np.array(places)[:, :2], places[0][2], legend.reach)
        return None if nearest is None else (pointer, tooltips[nearest])

    def _status(self) -> str:
        speed = self.timeline.speed
        pace = f"1/{1 / speed:g} speed" if speed < 1 else f"{speed:g}x speed"
        words = ["Paused"] if self.timeline.paused else []
        if speed != 1:
            words.append(pace)
        return "  ·  ".join([*words, f"Camera: {self.cameras.name}", "H for keys"])


class Showing:
    """`game` is None for a run or a board."""

    def __init__(self, source: ClipSource, camera: str, game: ShownGame | None) -> None:
        self.game, self._simulation = game, SimulationProcess(source.produce_clips)
        self.viewer = Viewer(source.boards, self._simulation, camera)
        self.saved_in: Path | None = None
        self._saved_events, self._since_saved = 0, _SAVE_EVERY

    def save(self) -> Path:
        assert self.game
        self.viewer.wait_for_last_move()
        events = self.viewer.log.watched_events()
        self._since_saved = 0.0
        self.saved_in, self._saved_events = self.game.save(events), len(events)
        return self.saved_in

    def save_if_needed(self) -> None:
        """A game is kept once a person has made a choice in it, or if the user has named a file for it."""
        if not self.game:
            return
        self.viewer.wait_for_last_move()
        log = self.viewer.log
        is_kept = log.has_answers or self.game.is_always_saved
        if is_kept and len(log.watched_events()) > self._saved_events:
            self.save()

    def save_now_and_then(self, seconds: float) -> None:
        """So that even a window that is killed loses no more than the last turn or two."""
        self._since_saved += seconds
        if self._since_saved >= _SAVE_EVERY and (self.viewer.person.is_asked or self.viewer.is_over):
            self.save_if_needed()

    def close(self) -> None:
        self._simulation.close()
