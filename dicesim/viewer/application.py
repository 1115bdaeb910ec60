"""The window: what is shown, the menus over it, which of them has the input, and the loop that runs it."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

from dicesim.core.errors import DicesimError, with_flags
from dicesim.physics import compile_in_background
from dicesim.viewer.gl.surfaces import open_window
from dicesim.viewer.menus import GameOverScreen, PauseScreen, Screen
from dicesim.viewer.playback import layout
from dicesim.viewer.playback.camera import ScreenPoint
from dicesim.viewer.playback.clips import GameLibrary, ShownGame
from dicesim.viewer.playback.frame import Frame
from dicesim.viewer.showing import Showing, Viewer
from dicesim.viewer.sound.clicks import Speaker

if TYPE_CHECKING:
    from dicesim.viewer.gl.windows import Listener


_MENU, _PLAY = ("Menu", "Esc"), ("Play it yourself", "P")
_FAULT_SECONDS = 10.0
_LEAVE_ANYWAY = "Ask again to leave the game without saving it."


class Application:
    """It draws nothing itself. Playback stands still while a menu is open.

    `to_editor` is a button and its key, which set `wants_the_editor`.
    """

    def __init__(
        self, showing: Showing, library: GameLibrary, to_editor: tuple[str, str] | None = None
    ) -> None:
        self._showing, self.library, self._to_editor = showing, library, to_editor
        self.wants_to_quit = self.wants_the_editor = self._is_muted = self._has_sound = False
        self.saved_files: list[Path] = []  # of the games that it has closed
        self.chosen = dict(showing.game.chosen if showing.game else {})
        self._screens: list[Screen] = []
        self._shows_keys = self._has_shown_result = self._may_lose_game = False
        self._fault, self._fault_seconds, self._aspect = "", 0.0, 1.0

    @property
    def viewer(self) -> Viewer:
        return self._showing.viewer

    @property
    def game(self) -> ShownGame | None:
        return self._showing.game

    @property
    def listener(self) -> Self:
        return self

    @property
    def is_opening(self) -> bool:
        return self.viewer.is_opening

    @property
    def error(self) -> DicesimError | None:
        return self.viewer.error

    @property
    def has_a_menu(self) -> bool:
        return bool(self._screens or self._shows_keys)

    def advance(self, seconds: float, aspect: float) -> Frame:
        self._aspect, self._fault_seconds = aspect, self._fault_seconds - seconds
        frame = self.viewer.advance(seconds, aspect, is_paused=bool(self._screens))
        with self._showing_faults():
            self._showing.save_now_and_then(seconds)
        self._open_menu_at_the_end()
        if self._fault_seconds > 0:
            frame = replace(frame, notice=self._fault)
        if self._screens:
            bare = Frame(frame.board, frame.camera, frame.dice, frame.assembled, notice=frame.notice)
            return replace(bare, sees_inside=frame.sees_inside, menu=self._screens[-1].menu())
        return replace(
            frame,
            status=f"Sound off  ·  {frame.status}" if self._is_muted else frame.status,
            corner_buttons=self._corner_buttons(),
            keys=self._keys() if self._shows_keys else (),
        )

    def play_sound(self, speaker: Speaker) -> None:
        """Of the impacts that the last frame passed."""
        speaker.is_muted, self._has_sound = self._is_muted, speaker.has_device
        speaker.follow(self.viewer.timeline, self.viewer.boards)

    def open_screen(self, screen: Screen) -> None:
        self.viewer.let_go()
        self._screens.append(screen)

    def go_back(self) -> None:
        self._screens.pop()

    def start(self, game: ShownGame) -> None:
        self._keep_game()
        self.close()
        self._showing = Showing(game.source, game.camera, game)
        self._screens, self._has_shown_result, self._may_lose_game = [], False, False
        self._fault_seconds = 0.0

    def open_game(self, path: Path) -> None:
        self._keep_game()  # before the file is read, since it may be this game's own
        self.start(self.library.open_game(path))

    def save(self) -> Path:
        return self._showing.save()

    def drop(self, path: str) -> None:
        """Only the editor has a use for a file."""

    def quit(self) -> None:
        with self._showing_faults():
            self._keep_game()
            self.wants_to_quit = True

    def close(self) -> None:
        try:
            if not self._may_lose_game:
                self._showing.save_if_needed()
        finally:
            self._showing.close()
        if (path := self._showing.saved_in) and path not in self.saved_files:
            self.saved_files.append(path)

    def last_words(self) -> list[str]:
        return [f"Wrote {path}" for path in self.saved_files]

    def leave(self) -> None:
        with self._showing_faults():
            self._keep_game()
            self.wants_the_editor = True

    def key_down(self, name: str, shift: bool) -> None:
        with self._showing_faults():
            if name == "ESCAPE":
                self.quit() if shift else self._escape()
            elif self._to_editor and name == self._to_editor[1] and not self._is_aiming_with(name):
                self.leave()
            elif self._screens:
                self._screens[-1].key_down(name, shift)
            elif name in ("H", "F1", "QUESTION", "SLASH"):
                self._shows_keys = not self._shows_keys
            elif name == "V" and self._has_sound:
                self._is_muted = not self._is_muted
            elif name == "P":
                self._play_it_yourself()
            else:
                self.viewer.key_down(name)

    def key_up(self, name: str) -> None:
        self.viewer.key_up(name)

    def let_go(self) -> None:
        self.viewer.let_go()
        if self.viewer.person.aiming:
            self.viewer.person.cancel()

    def hover(self, place: ScreenPoint | None) -> None:
        if not self._screens:
            self.viewer.hover(place)
        elif place:
            self._screens[-1].hover(place, self._aspect)

    def press(self, place: ScreenPoint, primary: bool) -> None:
        buttons = self._corner_buttons()
        index = layout.corner_button_at(place, len(buttons), self._aspect)
        with self._showing_faults():
            if self._screens:
                if primary:
                    self._screens[-1].click(place, self._aspect)
            elif primary and index is not None:
                {_MENU: self._open_menu, _PLAY: self._play_it_yourself}.get(buttons[index], self.leave)()
            else:
                self.viewer.press(place, primary)

    def drag(self, place: ScreenPoint) -> None:
        if not self._screens:
            self.viewer.drag(place)

    def release(self, place: ScreenPoint) -> None:
        if not self._screens:
            self.viewer.release(place)

    def scroll(self, notches: float) -> None:
        if not self._screens:
            self.viewer.scroll(notches)

    def _escape(self) -> None:
        """It undoes the latest thing, and with nothing to undo opens the menu."""
        if self._screens:
            self.go_back()
        elif self._shows_keys:
            self._shows_keys = False
        elif not self.viewer.person.cancel():
            self._open_menu()

    def _open_menu(self) -> None:
        game, result = self.game, self.viewer.timeline.clip.result
        self.open_screen(GameOverScreen(self, game, result) if game and result else PauseScreen(self))

    def _open_menu_at_the_end(self) -> None:
        """Once, and not for a run, whose last throw is there to be looked at."""
        has_ended = self.viewer.is_over and self.game and not self.viewer.error
        if has_ended and not (self._has_shown_result or self._screens):
            self._has_shown_result = True
            self._open_menu()

    def _can_play(self) -> bool:
        return bool(self.game and not self.game.has_people)

    def _play_it_yourself(self) -> None:
        if self.game and self._can_play():
            self.start(self.game.with_a_person())

    def _is_aiming_with(self, key: str) -> bool:
        return key == "E" and bool(self.viewer.person.aiming)

    def _corner_buttons(self) -> tuple[tuple[str, str], ...]:
        return tuple(filter(None, (_MENU, _PLAY if self._can_play() else None, self._to_editor)))

    def _keys(self) -> tuple[tuple[str, str], ...]:
        """A heading is an entry with no key."""
        own = [
            *((key, text) for text, key in self._corner_buttons()),
            *([("V", "Sound off or on")] if self._has_sound else []),
            ("H", "Show or hide this list"),
            ("Shift+Esc", "Quit"),
        ]
        groups = self.viewer.keys() | {"Window": own}
        return tuple(entry for heading, keys in groups.items() if keys for entry in (("", heading), *keys))

    def _keep_game(self) -> None:
        """A game that cannot be saved is left only at the second time of asking."""
        is_warning = self._fault_seconds > 0 and self._fault.endswith(_LEAVE_ANYWAY)
        was_warned = self._may_lose_game or is_warning
        try:
            self._showing.save_if_needed()
        except DicesimError as error:
            self._may_lose_game = was_warned
            if not was_warned:
                raise DicesimError(f"{error} {_LEAVE_ANYWAY}") from None

    @contextmanager
    def _showing_faults(self) -> Iterator[None]:
        try:
            yield
        except DicesimError as error:
            self._fault, self._fault_seconds = with_flags(error), _FAULT_SECONDS


# --- Running an application in a window.

_FRAME_TIME = 1 / 60
# After a stall, playback goes on from where it was rather than leaping ahead.
_LONGEST_FRAME = 0.1


class Contents(Protocol):
    """All that is in a window."""

    @property
    def wants_to_quit(self) -> bool: ...

    @property
    def listener(self) -> "Listener | None":
        """Of what no widget takes."""

    @property
    def is_opening(self) -> bool: ...

    @property
    def error(self) -> DicesimError | None: ...

    def advance(self, seconds: float, aspect: float) -> Frame: ...

    def play_sound(self, speaker: Speaker) -> None: ...

    def drop(self, path: str) -> None:
        """That file has been dropped on the window."""

    def quit(self) -> None:
        """It may refuse, if something would be lost."""

    def close(self) -> None: ...

    def last_words(self) -> list[str]:
        """For the terminal, once it is closed."""


def run(contents: Contents, size: tuple[int, int], has_widgets: bool = False) -> None:
    """Open the window, and return when it is closed."""
    _end_on_signals()
    try:
        with closing(contents):
            _loop(contents, size, has_widgets)
    finally:
        for line in contents.last_words():
            print(line, file=sys.stderr)
    if contents.error:
        raise contents.error


def _end_on_signals() -> None:
    """Logging out, or closing the terminal, must save as closing the window does."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def _loop(contents: Contents, size: tuple[int, int], has_widgets: bool) -> None:
    with closing(open_window(size, contents.listener, has_widgets)) as window, closing(Speaker()) as speaker:
        _end_on_signals()  # again, as on macOS pyglet has just replaced them
        before = time.perf_counter()  # on Windows, the monotonic clock ticks only once in a frame
        while not contents.wants_to_quit:
            now = time.perf_counter()
            window.listener = contents.listener
            window.listen()
            if window.dropped:
                contents.drop(window.dropped.pop())
            frame = contents.advance(min(now - before, _LONGEST_FRAME), window.aspect)
            if not contents.is_opening:  # any sooner, it would take a core from the first throw
                compile_in_background()
            contents.play_sound(speaker)
            window.show(frame)
            if not window.is_open:  # it stays open if its game could not be saved
                window.is_open = True
                contents.quit()
            before = now
            time.sleep(max(0, now + _FRAME_TIME - time.perf_counter()))
