"""All that is in the editor's window: the editor or a game in its place, and the list of boards."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from dicesim.batch.runs.throws import AskedThrow, ThrowOptions
from dicesim.core.errors import DicesimError, InputError, printable, with_flags
from dicesim.design.goals import hands_for
from dicesim.editor import widgets
from dicesim.editor.editor import Editor
from dicesim.editor.odds import game_of
from dicesim.editor.open_file import OpenFile, recent_files, unused_path
from dicesim.editor.screen import Screen
from dicesim.host.code import Code
from dicesim.host.game_file import GameFile, load_game_file
from dicesim.host.seats import PERSON
from dicesim.host.setup import Setup
from dicesim.host.showing.window_games import Games, LiveGame, toml_files_here
from dicesim.model.board_file.reading import shipped_boards, shipped_games
from dicesim.physics import Physics
from dicesim.viewer.application import Application
from dicesim.viewer.playback.frame import Frame
from dicesim.viewer.playback.throws import HandThrows
from dicesim.viewer.showing import Showing
from dicesim.viewer.sound.clicks import Speaker

TO_THE_BOARD, TO_THE_LIST, _BACK = ("Edit the board", "E"), ("Boards", "L"), ("Back to editing", "P")
_BUSY = "A task is still under way. Wait for it, or press Stop."
_LIST_WIDTH, _MOST_RECENT = 250, 6


class Studio:
    """It begins with a `file` to edit, or else an `application` that may lead to the `board`.

    With neither a file nor a board, it offers boards to open, over the application.
    """

    def __init__(
        self, application: Application | None = None, file: OpenFile | None = None, board: str | None = None
    ) -> None:
        self.application, self._board, self._wants_to_quit = application, board, False
        self.error: DicesimError | None = None
        self.editor: Editor | None = None
        self.screen: Screen | None = None
        self._shows_list, self._fault, self._typed = not (file or board), "", ""
        self._game, self._words = application and application.game, list[str]()
        self._next: Callable[[], None] | None = None
        self._recent: list[tuple[str, Path]] | None = None
        if file:
            self._edit(file)

    @property
    def listener(self) -> Application | None:
        return self.application

    @property
    def wants_to_quit(self) -> bool:
        return self._wants_to_quit or bool(self.application and self.application.wants_to_quit)

    @property
    def is_opening(self) -> bool:
        return bool(self.application and self.application.is_opening)

    def advance(self, seconds: float, aspect: float) -> Frame:
        widgets.set_style()
        if self.application and self.application.wants_the_editor:
            self.application.wants_the_editor = False
            if self.editor:
                self._next = self._stop_playing
            elif self._board:
                self._then(self._open, self._board)
            else:
                self._toggle_list()
        if self._next:
            self._switch(self._next)
        if self.application:
            frame = self.application.advance(seconds, aspect)
            self._shows_list &= self.application.game is self._game  # or another has begun
            self._game = self.application.game
            frame = replace(frame, notice=self._fault) if self._fault and not self._shows_list else frame
            if self.editor:
                self.editor.advance(seconds, is_shown=False)
        else:
            assert self.screen
            frame = self.screen.advance(seconds)
        if self._shows_list and not (self.application and self.application.has_a_menu):
            self._list_of_boards()
        return frame

    def play_sound(self, speaker: Speaker) -> None:
        if self.application:
            self.application.play_sound(speaker)

    def drop(self, path: str) -> None:
        if self.screen and not self.application:
            self.screen.meshes.drop(path)

    def quit(self) -> None:
        if self.application:
            self.application.quit()
        else:
            self._wants_to_quit = True

    def close(self) -> None:
        self.error = self.application.error if self.application and not self.editor else None
        with ExitStack() as stack:
            stack.callback(self._stop_playing)
            stack.callback(self._stop_editing)

    def last_words(self) -> list[str]:
        return self._words

    def _switch(self, step: Callable[[], None]) -> None:
        """Between frames, when no widget of what is left is still being laid out."""
        self._next, self._fault = None, ""
        imgui.get_io().clear_input_keys()  # or the key that led to the editor would lead back out
        try:
            step()
        except DicesimError as error:
            if self.editor and not self._shows_list:
                self.editor.tell(with_flags(error), is_fault=True)
            else:
                self._fault = with_flags(error)

    def _open(self, board: str | Path) -> None:
        if self.editor and self.editor.task:
            raise InputError(_BUSY)
        if not (self.editor and self.editor.file.path.absolute() == Path(board).absolute()):
            if self.editor and Path(board).absolute() == self.editor.file.path.absolute().with_suffix(".py"):
                self.editor.file.use(Code.of(Path(board)))
            else:
                file = _opened(board)
                self._stop_editing()
                self._edit(file)
        self._stop_playing()
        self._shows_list = False

    def _edit(self, file: OpenFile) -> None:
        self.editor = Editor(file)
        self.screen = Screen(
            self.editor, lambda is_game: self._then(self._play, is_game), self._toggle_list, self.quit
        )

    def _then(self, step: Callable[[Any], None], argument: object) -> None:
        self._next = partial(step, argument)

    def _toggle_list(self) -> None:
        self._shows_list, self._recent, self._fault = not self._shows_list, None, ""

    def _play(self, is_game: bool) -> None:
        assert self.editor
        subject = self.editor.subject
        game = game_of(self.editor.draft, subject)
        if is_game:
            showing = _with_a_person(game, game.goal_players)
        else:
            asked = AskedThrow(hand=hands_for(game.goals)[0], die=subject.die, launch=subject.launch)
            options = ThrowOptions.of(game.boards[0], asked, physics=Physics.of().for_watching())
            showing = Showing(HandThrows(options), "follow", None)
        self.application, self._shows_list = Application(showing, Games(code=game.code), _BACK), False

    def _play_ours(self, name: str) -> None:
        game = load_game_file(name)
        showing, back = _with_a_person(game, game.usual_players), _BACK if self.editor else TO_THE_LIST
        self._stop_playing()
        self.application, self._shows_list = Application(showing, Games(), back), False

    def _stop_playing(self) -> None:
        if application := self.application:
            self.application = None
            try:
                application.close()
            finally:
                self._words += application.last_words()

    def _stop_editing(self) -> None:
        if (editor := self.editor) and (screen := self.screen):
            self.editor = self.screen = None
            screen.finish_typing()
            editor.close()
            self._words += editor.last_words()

    @cached_property
    def _ours(self) -> list[tuple[str, str, bool, bool]]:
        """The key and the title of each, whether it is a game, and whether it has parts to edit."""
        files = {key: load_game_file(path) for key, path in (shipped_boards() | shipped_games()).items()}
        return [(key, game.name, key in shipped_games(), game.is_board) for key, game in files.items()]

    def _list_of_boards(self) -> None:
        width, height = imgui.get_io().display_size
        left, top = (width - _LIST_WIDTH - 16, 0.14 * height) if self.application else (4, 40)
        imgui.set_next_window_pos((left, top))
        imgui.set_next_window_size_constraints((_LIST_WIDTH, 0), (_LIST_WIDTH, 0.76 * height))
        flags = (
            imgui.WindowFlags_.always_auto_resize
            | imgui.WindowFlags_.no_move
            | imgui.WindowFlags_.no_collapse
        )
        self._shows_list = bool(imgui.begin("Boards and games", True, flags)[1])
        if widgets.button("New board", is_lit=True, width=-1):
            self._then(self._open, unused_path(Path("board.toml")))
        imgui.set_next_item_width(-1)
        entering = imgui.InputTextFlags_.enter_returns_true
        is_entered, self._typed = imgui.input_text_with_hint(
            "##open", "or type a file to open", self._typed, entering
        )
        if is_entered and self._typed.strip():
            self._then(self._open, Path(self._typed.strip()).expanduser())
        if self._fault and (self._fault != _BUSY or (self.editor and self.editor.task)):
            widgets.say(self._fault, widgets.BAD)
        self._recent = _own_files() if self._recent is None else self._recent
        if self._recent:
            imgui.separator_text("Your files")
        for index, (title, path) in enumerate(self._recent):
            if imgui.selectable(f"{widgets.plain(title)}##{index}", False)[0]:
                self._then(self._open, path)
            widgets.tip(printable(str(path)))
        for heading, are_games in (("Our boards, to edit a copy", False), ("Our games", True)):
            imgui.separator_text(heading)
            for key, title, _, has_parts in (each for each in self._ours if each[2] == are_games):
                self._row(key, title, are_games, has_parts)
        imgui.end()

    def _row(self, key: str, title: str, is_game: bool, has_parts: bool) -> None:
        if not is_game:
            if imgui.selectable(title, False)[0]:
                self._then(self._open, key)
            return
        imgui.text(title)
        imgui.same_line(140)
        if imgui.small_button(f"Play##{key}"):
            self._then(self._play_ours, key)
        if has_parts:
            imgui.same_line()
            if imgui.small_button(f"Edit##{key}"):
                self._then(self._open, key)


def _with_a_person(game: GameFile, players: Sequence[str]) -> Showing:
    """In the first seat."""
    live = LiveGame(Setup.of(game, [PERSON, *players[1:]]).for_watching())
    return Showing(live.source, live.camera, live)


def _opened(board: str | Path) -> OpenFile:
    try:
        return OpenFile(board)
    except InputError as error:
        if "`rules=`" not in str(error):
            raise
        fix = "To run it, type the name of its .py file above."
        raise InputError(f"{Path(board).name} is played by Python that is not ours. {fix}") from error


def _own_files() -> list[tuple[str, Path]]:
    """Those last edited and all that are not saved, and then the boards in the current folder."""
    recent = (each for index, each in enumerate(recent_files()) if index < _MOST_RECENT or each[1])
    found = {path: printable(path.name) + " (unsaved)" * has_edits for path, has_edits in recent}
    here = ((path.absolute(), name) for name, path, keys in toml_files_here() if "parts" in keys)
    return [(title, path) for path, title in (found | {p: n for p, n in here if p not in found}).items()]
