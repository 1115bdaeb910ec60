"""The editor at work on one file: what is done to it, what is said, and which odds are compared."""

import re
import shlex
import threading
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dicesim.core.errors import DicesimError, with_flags
from dicesim.editor.draft import Draft
from dicesim.editor.odds import LiveOdds, Subject
from dicesim.editor.open_file import Edit, OpenFile
from dicesim.editor.tasks import Task, Work
from dicesim.editor.values import with_params
from dicesim.model.board_file.schema import STOCK_HANDS
from dicesim.model.checks import Fault

_LOOK_AT_THE_FILE_EVERY = 0.15


class Editor:
    """It knows no widgets. What is refused changes nothing, and its reason becomes the `notice`."""

    def __init__(self, file: OpenFile) -> None:
        self.file, self.odds = file, LiveOdds(file.draft)
        self.task: Task | None = None
        self.written: list[Path] = []
        self.notice, self.is_fault = "", False
        self.choices: dict[str, str | None] = {"hand": None, "launch": None, "die": None}
        self.holds_before = False
        self._before: Draft | None = None
        self._settled, self._since_look = file.settled, 0.0

    @property
    def draft(self) -> Draft:
        return self.file.draft

    @property
    def subject(self) -> Subject:
        return Subject(self.draft.text, self.draft.gist, **self.choices)

    @property
    def before(self) -> Subject | None:
        return Subject(self._before.text, self._before.gist, **self.choices) if self._before else None

    @property
    def faults(self) -> Sequence[Fault]:
        """They come with the odds, and so may be a moment behind."""
        return self.odds.now.faults if self.odds.now else ()

    def apply(self, edit: Edit) -> None:
        self.do(lambda: self.file.apply(edit))

    def preview(self, edit: Edit) -> None:
        self.do(lambda: self.file.preview(edit))

    def do(self, action: Callable[[], object]) -> None:
        self.notice = ""
        with self._showing_faults():
            action()

    def save(self, new_name: Path | None = None) -> None:
        def write() -> None:
            self.file.save(new_name)
            self.written.append(self.file.path)

        self.do(write)

    def tell(self, text: str, is_fault: bool = False) -> None:
        self.notice, self.is_fault = text, is_fault

    def start(self, work: Work) -> None:
        self.notice, self.task = "", Task(work, self.draft, self.subject)

    def stop(self) -> None:
        if self.task:
            self.task.close()
        self.task = None

    def advance(self, seconds: float, is_dragging: bool = False, is_shown: bool = True) -> None:
        self._since_look += seconds
        with self._showing_faults():
            if not is_dragging:
                self.file.settle()
                self._finish_task()
            if self._since_look > _LOOK_AT_THE_FILE_EVERY:
                self._since_look = 0.0
                self.file.follow_the_file()
        if self.file.notice:
            self.tell(self.file.notice)
            self.file.notice = ""
        if self.draft.gist != self._settled.gist and not (self.holds_before and self._before):
            self._before = self._settled
        self._settled, board = self.file.settled, self.draft.board
        there = {
            "hand": self.hands,
            "launch": [z.name for z in board.launch_zones],
            "die": [d.name for d in board.dice],
        }
        self.choices = {key: each if each in there[key] else None for key, each in self.choices.items()}
        self.odds.follow(self.draft, self.subject, self.before, is_shown and not self.task)

    @property
    def hands(self) -> list[str]:
        return list(dict.fromkeys([*STOCK_HANDS, *self.draft.board.hands]))

    def close(self) -> None:
        with ExitStack() as stack:  # the edits are kept first, and the rest is closed whatever happens
            for close in (self.odds.close, self.stop, self.file.close):
                stack.callback(close)

    def last_words(self) -> list[str]:
        python = self.draft.code.file
        command = shlex.join(
            ["dicesim", "edit", str(self.file.path), *(["--rules", python] if python else [])]
        )
        kept = f"Your edits are kept, but are not in the file. To save them: {command}"
        return [*(f"Wrote {path}" for path in dict.fromkeys(self.written)), *[kept] * self.file.has_edits]

    def _finish_task(self) -> None:
        if not (self.task and (outcome := self.task.outcome())):
            return
        is_outdated = outcome.params and self.task.text != self.draft.text
        self.stop()
        params = {name: value for name, value in outcome.params.items() if name in self.draft.game.ranges}
        self.file.apply(lambda draft: with_params(draft, params))
        self.notice = outcome.told + " That was for the board before your latest edits." * bool(is_outdated)
        self.is_fault = outcome.has_failed
        if outcome.written:
            self.written.append(outcome.written)
            threading.Thread(
                target=webbrowser.open, args=[outcome.written.absolute().as_uri()], daemon=True
            ).start()

    @contextmanager
    def _showing_faults(self) -> Iterator[None]:
        try:
            yield
        except DicesimError as error:
            # A line's number says nothing to one who has no text before them.
            told = re.sub(
                rf"^{re.escape(str(self.file.path))}(, line \d+)?: (?=part |\w+[.:])", "", with_flags(error)
            )
            self.tell(re.sub(r"^[a-z](?=[a-z]*[ ,])", lambda first: first[0].upper(), told), is_fault=True)
