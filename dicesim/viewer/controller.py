"""The window at work: it plays a show's clips, and turns the mouse and the keys into playback and throws."""

import time
from contextlib import closing
from dataclasses import replace

from dicesim.board import Board
from dicesim.core.errors import DicesimError
from dicesim.games.diceland.actions import Action
from dicesim.games.diceland.window_input import Commander
from dicesim.playback import layout
from dicesim.playback.camera import Place
from dicesim.playback.clips import (
    AimQuestion,
    ChoiceQuestion,
    Clip,
    Findings,
    NewBoard,
    Notes,
    RerollQuestion,
    Show,
)
from dicesim.playback.frame import Frame, Panel
from dicesim.playback.timeline import Timeline
from dicesim.throwing import Aim
from dicesim.viewer.aiming import TAP, Aiming
from dicesim.viewer.capture import frame_of, mark_for
from dicesim.viewer.gl.surfaces import open_window
from dicesim.viewer.named_cameras import CAMERAS, Rig, aiming_shot
from dicesim.viewer.simulation_process import Backstage, Over, Working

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


class Theatre:
    """All the state of the window. It draws nothing itself."""

    def __init__(self, boards: tuple[Board, ...], backstage: Backstage, camera: str) -> None:
        self._boards, self._backstage, self._latest_board = boards, backstage, boards[0]
        bare = Notes(Panel("dicesim"))
        self.timeline = Timeline(Clip(0, (), bare, bare, assembles=True))
        self.rig = Rig(camera)
        self.wants_to_quit = False
        self.error: DicesimError | None = None
        self._question: AimQuestion | RerollQuestion | None = None
        self._aiming: Aiming | None = None
        self._commander: Commander | None = None
        self._last_aims: dict[tuple[str, Board], Aim] = {}
        self._working: Working | None = None
        self._show_waits = self._shows_keys = False
        self._findings, self._shows_heat = Findings(), True
        self._held: dict[str, float] = {}
        self._dragging: tuple[Place, bool] | None = None

    @property
    def aiming(self) -> Aiming | None:
        """The throw being lined up, once everything before it has been watched."""
        return self._aiming if self.timeline.at_end else None

    @property
    def commander(self) -> Commander | None:
        """The turn of Diceland being made, once everything before it has been watched."""
        return self._commander if self.timeline.at_end else None

    @property
    def asks_reroll(self) -> bool:
        line = self.timeline
        return (
            isinstance(self._question, RerollQuestion)
            and not line.clips_ahead
            and line.time >= line.clip.stops_at
        )

    def advance(self, seconds: float, aspect: float) -> Frame:
        self._hear_news()
        self._held = {name: held + seconds for name, held in self._held.items()}
        if not self._hold({name for name, held in self._held.items() if held > _HOLD_DELAY}, seconds):
            self.timeline.play(seconds)

        clip, moment, aiming = self.timeline.clip, self.timeline.time, self.aiming
        board = self._boards[clip.board]
        if aiming:
            mark = aiming_shot(self.rig.name, board, aspect)
        else:
            mark = mark_for(self.rig.name, board, aspect, clip, moment)
        findings = self._findings if self._shows_heat else Findings(notice=self._findings.notice)
        frame = frame_of(board, self.rig.glide(mark, seconds), clip, moment, findings)
        frame = replace(frame, status=self._status(), keys=KEYS if self._shows_keys else ())
        if aiming and self._question:
            prompt = f"{self._question.name}: drag back from the launch zone, or use the arrows and Enter"
            return replace(frame, dice=(*frame.dice, aiming.die()), gauge=aiming.gauge(), caption=prompt)
        if self.commander:
            return self.commander.dress(frame)
        if self.asks_reroll:
            return replace(frame, buttons=BUTTONS)
        if self.timeline.at_end and self.error:
            return replace(frame, caption=f"Stopped: {self.error}")
        if self.timeline.at_end and self._working:
            return replace(frame, caption=f"{self._working.task}: {self._working.share:.0%}")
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
            case "ENTER" | "RETURN" | "NUM_ENTER" if self.commander and (action := self.commander.default()):
                self._answer(action)
            case "T" if self.aiming:
                self.aiming.change_style()
            case "ESCAPE":
                self.wants_to_quit, self._shows_keys = shift, False
                if self._aiming:
                    self._aiming.let_go()
                if self._commander:
                    self._commander.cancel()
            case "H" | "F1" | "QUESTION" | "SLASH":
                self._shows_keys = not self._shows_keys
            case "M":
                self._shows_heat = not self._shows_heat
            case "_1" | "_2" | "_3" | "_4" | "_5":
                self.rig.choose(CAMERAS[int(name[1]) - 1])
            case _:
                self._playback_key(name)

    def key_up(self, name: str) -> None:
        self._held.pop(name, None)

    def press(self, place: Place, primary: bool) -> None:
        camera = self.rig.camera
        if camera and primary:
            if (
                self.asks_reroll
                and (button := layout.button_at(place, len(BUTTONS), camera.aspect)) is not None
            ):
                self._answer(button == 0)
                return
            if self.aiming and self.aiming.grip(camera, place):
                return
            if self.commander and (clicked := self.commander.click(camera, place)):
                if not isinstance(clicked, bool):
                    self._answer(clicked)
                return
        self._dragging = place, primary

    def drag(self, place: Place) -> None:
        if self._dragging:
            (x, y), primary = self._dragging
            (self.rig.orbit if primary else self.rig.pan)(place[0] - x, place[1] - y)
            self._dragging = place, primary
        elif self.aiming and self.rig.camera:
            self.aiming.pull(self.rig.camera, place)

    def release(self, place: Place) -> None:
        self._dragging = None
        if aiming := self.aiming:
            if self.rig.camera and aiming.pull(self.rig.camera, place):
                self._answer(aiming.aim)
            aiming.let_go()

    def scroll(self, notches: float) -> None:
        self.rig.zoom(notches)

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

    def _hear_news(self) -> None:
        for news in self._backstage.news():
            self._working = news if isinstance(news, Working) else None
            if isinstance(news, Clip):
                self.timeline.append(news)
                self._show_waits, self._latest_board = True, self._boards[news.board]
            elif isinstance(news, NewBoard):
                self._boards = (news.board,)
                self.timeline.restart(news.opening)
            elif isinstance(news, Findings):
                self._findings = news
            elif isinstance(news, ChoiceQuestion):
                self._commander = Commander(news)
            elif isinstance(news, Over):
                self.error = news.error
            elif isinstance(news, AimQuestion | RerollQuestion):
                self._question = news
                if isinstance(news, AimQuestion):
                    last = self._last_aims.get((news.name, self._latest_board))
                    self._aiming = Aiming(self._latest_board, news, last)
        if self._show_waits and self.timeline.clips_ahead < _CLIPS_AHEAD:
            self._show_waits = False
            self._backstage.answer()

    def _answer(self, reply: Aim | Action | bool) -> None:
        if isinstance(reply, Aim) and self._question:
            self._last_aims[self._question.name, self._latest_board] = reply
        self._question = self._aiming = self._commander = None
        self._held.clear()  # or an arrow that was aiming would start to scrub
        self.timeline.paused = False
        self._backstage.answer(reply)

    def _status(self) -> str:
        speed = self.timeline.speed
        pace = f"1/{1 / speed:g} speed" if speed < 1 else f"{speed:g}x speed"
        words = ["Paused"] * self.timeline.paused + [pace] * (speed != 1)
        return "  ·  ".join([*words, f"Camera: {self.rig.name}", "H for keys"])


def watch(show: Show, size: tuple[int, int], camera: str) -> None:
    """Open the window, and return when it is closed."""
    with closing(Backstage(show)) as backstage:
        theatre = Theatre(show.boards, backstage, camera)
        with closing(open_window(size, theatre)) as window:
            before = time.monotonic()
            while window.is_open and not theatre.wants_to_quit:
                now = time.monotonic()
                # After a stall, the show goes on from where it was rather than leaping ahead.
                window.show(theatre.advance(min(now - before, 0.1), window.aspect))
                window.listen()
                before = now
                time.sleep(max(0, now + _FRAME_TIME - time.monotonic()))
    if theatre.error:
        raise theatre.error
