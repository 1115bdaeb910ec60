"""A board's file while it is edited: undo, saving, changes from outside, and a copy that outlives a crash."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

from dicesim.core.errors import InputError
from dicesim.core.files import (
    atomic,
    check_output,
    file_stamp,
    is_file,
    locked,
    numbered_names,
    read_bytes,
    read_text,
    text_in,
    write_text,
    writing,
)
from dicesim.core.stored import StoredDocument
from dicesim.editor.draft import Draft, Pick
from dicesim.host.code import Code
from dicesim.host.game_file import is_python
from dicesim.host.saved_games import saves_folder
from dicesim.model.board_file.reading import MAX_BYTES, board_path, is_shipped, shipped_boards, shipped_games
from dicesim.model.board_file.writing import files_to_copy, saved_like, write_copies
from dicesim.model.mesh_files import mesh_stamp

Edit = Callable[[Draft], Draft]

_NEW_BOARD = """\
format = 1
units = "mm"

[[parts]]
name = "field"
rect = [300, 300]
at = [0, 150]
thickness = 2
multiplier = 1
"""


class Unsaved(StoredDocument):
    """What is kept of each file that has been edited. Its two texts are empty once it is saved."""

    KIND = "dicesim edits"

    path: str
    saved: str = ""  # the file's text, from which the edits began
    text: str = ""


def _folder() -> Path:
    return saves_folder() / "edits"


def _kept_for(path: Path) -> Path:
    return _folder() / f"{hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:24]}.json"


def _unsaved_in(kept: Path) -> Unsaved | None:
    return Unsaved.from_text(read_text(kept), kept) if is_file(kept) else None


def recent_files() -> Iterator[tuple[Path, bool]]:
    """From the latest, each with whether it has edits that are not saved."""
    for kept in sorted(_folder().glob("*.json"), key=file_stamp, reverse=True):
        with suppress(InputError):
            if (found := _unsaved_in(kept)) and (found.text or is_file(Path(found.path))):
                yield Path(found.path), bool(found.text)


def unused_path(path: Path) -> Path:
    """With a number, if a file has that name, or a board that is yet to be saved."""
    taken = {each for each, _ in recent_files()}
    return next(
        each for each in numbered_names(path) if not (os.path.lexists(each) or each.absolute() in taken)
    )


class OpenFile:
    """`draft` is what is shown. It is `settled`, unless a drag or a slider is under way.

    One of ours is opened as a copy in the current folder, and a file that is not there as a new board.
    A game's Python stands for the TOML file of the same name.
    """

    def __init__(self, board: str | Path, code: Code | None = None) -> None:
        if is_python(board):
            code, board = Code.of(Path(board)), Path(board).with_suffix(".toml")
        path, first = Path(board), _NEW_BOARD
        if is_shipped(board) or Path(os.path.realpath(path)) in (
            *shipped_boards().values(),
            *shipped_games().values(),
        ):
            ours = board_path(board)
            first, path = read_text(ours), Path(ours.name.lstrip("0123456789-"))
            path = next(each for each in numbered_names(path) if not os.path.lexists(each))
            write_copies(files_to_copy(first, {}, (ours.parent, path.parent)))
        elif path.suffix.lower() != ".toml":
            board_path(board)
            raise InputError(f"{path}: is not a board. Give a .toml file, or use `dicesim board import`.")
        self._stamp = self._seen = file_stamp(path)
        self._was_there = bool(self._stamp)
        if not self._stamp:
            check_output(path, overwrite=False)
        # The bytes that were last read give the encoding and the ends of lines.
        self._read = read_bytes(path, MAX_BYTES) if self._stamp else first.encode()
        self._saved = _ended(text_in(self._read, path))
        self.draft = self.settled = Draft(self._saved, path, code or Code()).checked()
        is_unnamed = not self.draft.code.file and is_file(python := path.with_suffix(".py"))
        self.notice = (
            f"{python} is not run unless you name it. To play by it, open that." if is_unnamed else ""
        )
        self._undo: list[tuple[str, tuple[Pick, ...]]] = []
        self._redo: list[tuple[str, tuple[Pick, ...]]] = []
        self._is_unreadable, self._others = False, self._other_stamps()
        self._lock = self._locked(path)
        with ExitStack() as on_failure:
            on_failure.push(self._lock)
            self._recover()
            on_failure.pop_all()

    @property
    def path(self) -> Path:
        return self.draft.path

    @property
    def is_new(self) -> bool:
        return not self._stamp

    @property
    def has_edits(self) -> bool:
        return self.draft.text != self._saved or (self.is_new and self._was_there)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def preview(self, edit: Edit) -> None:
        """In place of any other edit since the draft was settled. One that is refused changes nothing."""
        draft = edit(self.settled)
        self.draft = self.draft.picking(draft.picks) if draft.text == self.draft.text else draft.checked()

    def settle(self) -> None:
        old, self.settled = self.settled, self.draft
        if self.draft.text != old.text:
            self._undo.append((old.text, old.picks))
            self._redo.clear()
            self._keep()

    def apply(self, edit: Edit) -> None:
        self.settle()
        self.preview(edit)
        self.settle()

    def undo(self) -> None:
        self._step(self._undo, self._redo)

    def redo(self) -> None:
        self._step(self._redo, self._undo)

    def data(self) -> bytes:
        """What saving would write."""
        is_as_read = self.draft.text == _ended(text_in(self._read, self.path))
        return self._read if is_as_read else saved_like(self._read, self.draft.text)

    def save(self, new_name: Path | None = None) -> None:
        """Only a file that is not there yet can be given a new name."""
        self.settle()
        if new_name and new_name != self.path:
            self._rename(new_name)
        self._reload()
        told = f"{self.notice} " * self.notice.startswith("The file and")
        if self._is_unreadable:
            kept = self._set_aside(read_bytes(self.path))
            told = f"What was in the file could not be read, and is kept as {kept}. "
        if self.is_new or self.has_edits or self._is_unreadable:
            if not (self.is_new or os.access(self.path, os.W_OK)):
                raise InputError(f"{self.path}: is read-only. Allow it to be written, and save again.")
            with atomic(Path(os.path.realpath(self.path)), overwrite=not self.is_new) as scratch:
                scratch.write_bytes(self.data())
        self._stamp = self._seen = file_stamp(self.path)
        self._saved, self._is_unreadable, self.notice = self.draft.text, False, f"{told}Saved {self.path}."
        self._keep()

    def follow_the_file(self) -> None:
        """Call it now and then. A file may be emptied before it is filled, so it must be seen alike twice."""
        seen, self._seen = self._seen, file_stamp(self.path)
        if self.draft is self.settled and seen == self._seen:
            self._reload()
            if (others := self._other_stamps()) != self._others:
                self._others, code = others, self.draft.code
                if code.file and read_text(Path(code.file)) != code.source:
                    code = Code.of(code.file)
                self.use(code)

    def use(self, code: Code) -> None:
        """The board is read afresh, with those rules."""
        self.draft = self.settled = replace(self.draft, code=code).checked()

    def close(self) -> None:
        with self._lock:
            self.settled, self._stamp = self.draft, self._stamp and file_stamp(self.path)
            self._keep()

    def _step(
        self, source: list[tuple[str, tuple[Pick, ...]]], other: list[tuple[str, tuple[Pick, ...]]]
    ) -> None:
        self.settle()
        if source:
            text, picks = source[-1]
            old, self.draft = self.draft, replace(self.draft, text=text, picks=picks).checked()
            self.settled = self.draft
            source.pop()
            other.append((old.text, old.picks))
            self._keep()

    def _reload(self) -> None:
        if (stamp := file_stamp(self.path)) == self._stamp:
            return
        self._stamp, self._is_unreadable = stamp, False
        if not stamp:
            self._was_there, self.notice = True, "The file has gone. Save to write it again."
            self._keep()
            return
        try:
            data = read_bytes(self.path, MAX_BYTES)
            theirs = self.draft.with_text(_ended(text_in(data, self.path))).checked().text
        except InputError as error:
            self._is_unreadable, self.notice = True, f"{error} Showing the last good board."
            return
        self.notice = "The file was changed outside, and has been read again."
        text = self._joined(self._saved, self.draft.text, theirs)
        self._read, self._saved = data, theirs
        self.apply(lambda draft: draft.with_text(text))
        self._keep()

    def _joined(self, base: str, mine: str, theirs: str) -> str:
        """Both sets of changes. If they clash, the file's are taken and the editor's are set aside."""
        if (text := merged(base, mine, theirs)) is not None:
            with suppress(InputError):
                return self.draft.with_text(text).checked().text
        kept = self._set_aside(saved_like(self._read, mine))
        self.notice = (
            f"The file and your edits here clash. This is the file's board, and yours is kept as {kept}."
        )
        return theirs

    def _set_aside(self, data: bytes) -> str:
        path = unused_path(self.path.with_stem(f"{self.path.stem}-clash"))
        with atomic(path, overwrite=False) as scratch:
            scratch.write_bytes(data)
        return path.name

    def _recover(self) -> None:
        if (found := _unsaved_in(_kept_for(self.path))) and found.text:
            self.notice = "Your unsaved edits are back. Undo to drop them."
            base = self._saved if self.is_new else found.saved
            text = self._joined(base, found.text, self._saved)
            self.apply(lambda draft: draft.with_text(text))
        self._keep()

    def _keep(self) -> None:
        texts = {"saved": self._saved, "text": self.settled.text} if self.has_edits else {}
        write_text(
            _kept_for(self.path), Unsaved(path=str(self.path.absolute()), **texts).document(), overwrite=True
        )

    def _rename(self, path: Path) -> None:
        check_output(path, overwrite=False, or_else="move that file")
        if unused_path(path) != path:
            raise InputError(f"{path}: another board, which is not saved yet, has that name. Choose another.")
        write_copies(files_to_copy(self.draft.text, {}, (self.path.parent, path.parent)))
        draft, old = replace(self.draft, path=path).checked(), self.path
        lock, self._lock = self._lock, self._locked(path)
        self.draft = self.settled = draft
        self._stamp = ()
        with lock:
            self._keep()
            _kept_for(old).unlink(missing_ok=True)

    def _locked(self, path: Path) -> ExitStack:
        with writing(_folder()):
            _folder().mkdir(parents=True, exist_ok=True)
        stack = ExitStack()
        stack.enter_context(locked(_kept_for(path), f"{path}: is open in another editor. Close that first."))
        return stack

    def _other_stamps(self) -> list[object]:
        """Of its images, its Python and its parts' meshes."""
        python = self.draft.code.file
        files = [*self.draft.board.images, *([Path(python)] if python else [])]
        return [*map(file_stamp, files), *map(mesh_stamp, self.draft.board.mesh_files)]


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n"


def merged(base: str, first: str, second: str) -> str | None:
    """With the lines that each has changed, or None if both have changed the same ones."""
    lines, changes = base.split("\n"), set[tuple[int, int, tuple[str, ...]]]()
    for new in (first.split("\n"), second.split("\n")):
        steps = SequenceMatcher(None, lines, new, autojunk=False).get_opcodes()
        for _, start, end, new_start, new_end in (each for each in steps if each[0] != "equal"):
            if end - start == new_end - new_start:
                changes |= {(start + n, start + n + 1, (new[new_start + n],)) for n in range(end - start)}
            else:
                changes.add((start, end, tuple(new[new_start:new_end])))
    ordered = sorted(changes)
    if any(after[0] < before[1] or after[:2] == before[:2] for before, after in pairwise(ordered)):
        return None
    for start, end, new_lines in reversed(ordered):
        lines[start:end] = new_lines
    return "\n".join(lines)
