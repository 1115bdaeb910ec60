"""The viewer's controller: it plays clips, and turns the mouse and the keys into playback and throws."""

import time
from contextlib import closing
from dataclasses import replace

from dicesim.board import Board
from dicesim.core.errors import DicesimError
from dicesim.playback import layout
from dicesim.playback.camera import ScreenPoint
from dicesim.playback.clips import (
    AimQuestion,
    Annotations,
    BoardAnalysis,
    ClickQuestion,
    Clip,
    ClipSource,
    NewBoard,
    RerollQuestion,
)
from dicesim.playback.frame import Frame, Scoreboard
from dicesim.playback.timeline import Timeline
from dicesim.throwing import Aim
from dicesim.viewer.aiming import TAP, Aiming
from dicesim.viewer.frames import camera_goal, frame_of
from dicesim.viewer.gl.surfaces import open_window
from dicesim.viewer.named_cameras import CAMERAS, CameraController, aiming_shot
from dicesim.viewer.simulation_process import Finished, ProgressUpdate, SimulationProcess

KEYS = (
    ("", "Watching"),
    ("Space", "Pause"),
    ("-  =", "Slower, faster"),
    (",  .", "One step back, forward"),
    ("Left  Right", "Scrub back, forward"),
    ("R", "Replay the last throw"),
    ("F", "Skip ahead"),
    ("1  2  3  4  5", "Camera: follow, thrower, above, side, map"),
    ("M", "Show or hide the heat map of a board"),
    ("Drag, right-drag, wheel", "Orbit, pan, zoom"),
    ("", "Your throw"),
    ("Drag on the launch zone", "Place the die, pull back, and let go"),
    ("Arrows", "Aim and strength"),
    ("W  A  S  D", "Move the die"),
    ("Q  E", "Strike lower, higher"),
    ("T", "Flick or roll"),
    ("Enter", "Throw"),
    ("Y  N", "Take or decline a reroll"),
    ("", "Diceland"),
    ("Click a lit tile", "Place, attack, move or heal"),
    ("Enter", "Attack, or do not move"),
    ("", "Window"),
    ("H", "Show or hide this list"),
    ("Esc", "Let go of a die, or close this list"),
    ("Shift+Esc", "Quit"),
)
BUTTONS = ("Reroll  (Y)", "Leave it  (N)")

STEP = 1 / 240
_SCRUB_SPEED = 2.0
# Enough to skip through quickly, and to hide the search for an aim on the next board.
_CLIPS_AHEAD = 6
_FRAME_TIME = 1 / 60
# A key must be down this long before holding it counts, so that a tap is the same on any machine.
_HOLD_DELAY = 0.2


class Viewer:
    """All the state of the window. It draws nothing itself."""

    def __init__(self, boards: tuple[Board, ...], simulation: SimulationProcess, camera: str) -> None:
        self._boards, self._simulation, self._latest_board = boards, simulation, boards[0]
        bare = Annotations(Scoreboard("dicesim"))
        self.timeline = Timeline(Clip(0, (), bare, bare, assembles=True))
        self.cameras = CameraController(camera)
        self.wants_to_quit = False
        self.error: DicesimError | None = None
        self._question: AimQuestion | RerollQuestion | None = None
        self._aiming: Aiming | None = None
        self._clicking: ClickQuestion | None = None
        self._last_aims: dict[tuple[str, Board], Aim] = {}
        self._progress_update: ProgressUpdate | None = None
        self._source_waits = self._shows_keys = False
        self._analysis, self._shows_heat = BoardAnalysis(), True
        self._pointer: ScreenPoint | None = None
        self._held: dict[str, float] = {}
        self._dragging: tuple[ScreenPoint, bool] | None = None

    @property
    def aiming(self) -> Aiming | None:
        """The throw being lined up, once everything before it has been watched."""
        return self._aiming if self.timeline.at_end else None

    @property
    def clicking(self) -> ClickQuestion | None:
        """The turn being made by clicks, once everything before it has been watched."""
        return self._clicking if self.timeline.at_end else None

    @property
    def asks_reroll(self) -> bool:
        line = self.timeline
        return (
            isinstance(self._question, RerollQuestion)
            and not line.clips_ahead
            and line.time >= line.clip.stops_at
        )

    def advance(self, seconds: float, aspect: float) -> Frame:
        self._handle_messages()
        self._held = {name: held + seconds for name, held in self._held.items()}
        if not self._hold({name for name, held in self._held.items() if held > _HOLD_DELAY}, seconds):
            self.timeline.play(seconds)

        clip, moment, aiming = self.timeline.clip, self.timeline.time, self.aiming
        board = self._boards[clip.board]
        if aiming:
            goal = aiming_shot(self.cameras.name, board, aspect)
        else:
            goal = camera_goal(self.cameras.name, board, aspect, clip, moment)
        analysis = self._analysis if self._shows_heat else BoardAnalysis(notice=self._analysis.notice)
        frame = frame_of(board, self.cameras.glide(goal, seconds), clip, moment, analysis)
        frame = replace(frame, status=self._status(), keys=KEYS if self._shows_keys else ())
        if aiming and self._question:
            prompt = f"{self._question.name}: drag back from the launch zone, or use the arrows and Enter"
            return replace(frame, dice=(*frame.dice, aiming.die()), gauge=aiming.gauge(), caption=prompt)
        if self.clicking:
            return self.clicking.decorate(frame)
        if self.asks_reroll:
            return replace(frame, buttons=BUTTONS)
        if self.timeline.at_end and self.error:
            return replace(frame, caption=f"Stopped: {self.error}")
        if self.timeline.at_end and self._progress_update:
            return replace(frame, caption=f"{self._progress_update.task}: {self._progress_update.share:.0%}")
        return frame

    def key_down(self, name: str, shift: bool) -> None:
        if name in self._held:
            return
        self._held[name] = 0.0
        if self._hold({name}, TAP):
            return
        match name:
            case "Y" | "N" | "ENTER" | "RETURN" if self.asks_reroll:
                self._answer(name != "N")
            case "ENTER" | "RETURN" | "NUM_ENTER" if self.aiming:
                self._answer(self.aiming.aim)
            case "ENTER" | "RETURN" | "NUM_ENTER" if self.clicking and (action := self.clicking.default()):
                self._answer(action)
            case "T" if self.aiming:
                self.aiming.change_style()
            case "ESCAPE":
                self.wants_to_quit, self._shows_keys = shift, False
                if self._aiming:
                    self._aiming.let_go()
                if self._clicking:
                    self._clicking.cancel()
            case "H" | "F1" | "QUESTION" | "SLASH":
                self._shows_keys = not self._shows_keys
            case "M":
                self._shows_heat = not self._shows_heat
            case "_1" | "_2" | "_3" | "_4" | "_5":
                self.cameras.choose(CAMERAS[int(name[1]) - 1])
            case _:
                self._playback_key(name)

    def key_up(self, name: str) -> None:
        self._held.pop(name, None)

    def hover(self, place: ScreenPoint | None) -> None:
        self._pointer = place

    def press(self, place: ScreenPoint, primary: bool) -> None:
        camera = self.cameras.camera
        if camera and primary:
            if (
                self.asks_reroll
                and (button := layout.button_at(place, len(BUTTONS), camera.aspect)) is not None
            ):
                self._answer(button == 0)
                return
            if self.aiming and self.aiming.grip(camera, place):
                return
            if self.clicking and (clicked := self.clicking.click(camera, place)):
                if not isinstance(clicked, bool):
                    self._answer(clicked)
                return
        self._dragging = place, primary

    def drag(self, place: ScreenPoint) -> None:
        if self._dragging:
            (x, y), primary = self._dragging
            (self.cameras.orbit if primary else self.cameras.pan)(place[0] - x, place[1] - y)
            self._dragging = place, primary
        elif self.aiming and self.cameras.camera:
            self.aiming.pull(self.cameras.camera, place)

    def release(self, place: ScreenPoint) -> None:
        self._dragging = None
        if aiming := self.aiming:
            if self.cameras.camera and aiming.pull(self.cameras.camera, place):
                self._answer(aiming.aim)
            aiming.let_go()

    def scroll(self, notches: float) -> None:
        self.cameras.zoom(notches)

    def _playback_key(self, name: str) -> None:
        timeline = self.timeline
        match name:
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

    def _hold(self, keys: set[str], seconds: float) -> bool:
        """Act on keys that work for as long as they are down. Says whether they moved the timeline."""
        if self.aiming:
            self.aiming.hold(keys, seconds)
            return False
        if way := ("RIGHT" in keys) - ("LEFT" in keys):
            self.timeline.seek(way * seconds * _SCRUB_SPEED * min(1, self.timeline.speed))
        return bool(way)

    def _handle_messages(self) -> None:
        for message in self._simulation.messages():
            self._progress_update = message if isinstance(message, ProgressUpdate) else None
            if isinstance(message, Clip):
                self.timeline.append(message)
                self._source_waits, self._latest_board = True, self._boards[message.board]
            elif isinstance(message, NewBoard):
                self._boards = (message.board,)
                self.timeline.restart(message.opening)
            elif isinstance(message, BoardAnalysis):
                self._analysis = message
            elif isinstance(message, ClickQuestion):
                self._clicking = message
            elif isinstance(message, Finished):
                self.error = message.error
            elif isinstance(message, AimQuestion | RerollQuestion):
                self._question = message
                if isinstance(message, AimQuestion):
                    last = self._last_aims.get((message.name, self._latest_board))
                    self._aiming = Aiming(self._latest_board, message, last)
        if self._source_waits and self.timeline.clips_ahead < _CLIPS_AHEAD:
            self._source_waits = False
            self._simulation.answer()

    def _answer(self, reply: object) -> None:
        if isinstance(reply, Aim) and self._question:
            self._last_aims[self._question.name, self._latest_board] = reply
        self._question = self._aiming = self._clicking = None
        self._held.clear()  # or an arrow that was aiming would start to scrub
        self.timeline.paused = False
        self._simulation.answer(reply)

    def _status(self) -> str:
        speed = self.timeline.speed
        pace = f"1/{1 / speed:g} speed" if speed < 1 else f"{speed:g}x speed"
        words = ["Paused"] if self.timeline.paused else []
        if speed != 1:
            words.append(pace)
        return "  ·  ".join([*words, f"Camera: {self.cameras.name}", "H for keys"])


def watch(source: ClipSource, size: tuple[int, int], camera: str) -> None:
    """Open the window, and return when it is closed."""
    with closing(SimulationProcess(source)) as simulation:
        viewer = Viewer(source.boards, simulation, camera)
        with closing(open_window(size, viewer)) as window:
            before = time.monotonic()
            while window.is_open and not viewer.wants_to_quit:
                now = time.monotonic()
                # After a stall, playback goes on from where it was rather than leaping ahead.
                window.show(viewer.advance(min(now - before, 0.1), window.aspect))
                window.listen()
                before = now
                time.sleep(max(0, now + _FRAME_TIME - time.monotonic()))
    if viewer.error:
        raise viewer.error
