"""Where a batch keeps its finished chunks until they become one file, and from where it resumes."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from dicesim.batch.tables.columns import Table, joined, row_count
from dicesim.batch.tables.files import DIGESTS_KEY, check_table_output, read_settings, write_table
from dicesim.core.errors import InputError, quoted
from dicesim.core.files import atomic, is_file, locked, numbered_names, read_text, write_text, writing
from dicesim.core.version import VERSION

_SETTINGS = "settings.json"
_ADDED_AT_THE_END = (DIGESTS_KEY, "recorded")


def checkpoint_folder(out: Path) -> Path:
    return out.parent / f"{out.name}.unfinished"


def check_finished(out: Path) -> None:
    if not is_file(out) and os.path.isdir(checkpoint_folder(out)):  # noqa: PTH112, which may raise
        raise InputError(f"{out}: is not finished. Repeat what began it, with `resume=True`.")


def unresumable(path: Path, reason: str, remedy: str = "") -> InputError:
    start = f"{remedy}, or start" if remedy else "Start"
    fix = f"{start} again with `overwrite=True` and without `resume=True`."
    return InputError(f"{path}: cannot be resumed, as {reason}. {fix}")


class CheckpointStore:
    """The folder beside `out`. Making one checks that `out` may be written, and locks it until `close`."""

    def __init__(self, out: Path, resume: bool, overwrite: bool) -> None:
        self.out, self._folder, self._tag = out, checkpoint_folder(out), ""
        self._overwrite = overwrite
        self._earlier: dict[str, Any] | None = None
        check_table_output(out, overwrite=True)
        with ExitStack() as lock, writing(out):
            lock.enter_context(locked(out))
            self._look_at_earlier_work(resume)
            self.close = lock.pop_all().close

    def _look_at_earlier_work(self, resume: bool) -> None:
        out, overwrite, begun = self.out, self._overwrite, (self._folder / _SETTINGS).is_file()
        # A run that finished after all is not an error to resume, so that a script can always say --resume.
        self.is_finished = resume and not begun and out.is_file()
        self._overwrite = overwrite or (resume and begun and self._wrote_out())
        if resume and begun and out.is_file() and not self._overwrite:
            fix = "To go on and replace it, give `overwrite=True` as well as `resume=True`."
            raise InputError(f"{out}: already exists. {fix}")
        check_table_output(out, self._overwrite or self.is_finished)
        if begun and not (resume or overwrite):
            fix = "Go on with it by `resume=True`, or start again with `overwrite=True`."
            raise InputError(f"{out}: was begun, and its chunks are in {self._folder.name}. {fix}")
        if self.is_finished:
            self._earlier = _parsed(read_settings(out), out)
        elif resume and begun:
            self._earlier = _parsed(read_text(self._folder / _SETTINGS), self._folder / _SETTINGS)

    @property
    def seed(self) -> int | None:
        """That of the batch being resumed."""
        seed = (self._earlier or {}).get("seed")
        return seed if type(seed) is int else None

    def open(self, settings: str) -> None:
        """Begin, or go on if the settings are those that it was begun with."""
        # Chunks are named for their settings, so that those of two batches can never be mixed.
        self._tag = hashlib.sha256(settings.encode()).hexdigest()[:8]
        if self._earlier is None:
            self.remove()
            with writing(self._folder):
                self._folder.mkdir(exist_ok=True)
            write_text(self._folder / _SETTINGS, settings, overwrite=True)
        elif (release := self._earlier.get("dicesim")) != VERSION:
            raise unresumable(self.out, f"dicesim {quoted(release)} began it", "Use that version")
        elif change := next(_changes(self._earlier, json.loads(settings)), None):
            raise unresumable(self.out, change, "Give the same settings")

    def saved_chunks(self) -> list[range]:
        """Files are named for their bounds, so a batch can be resumed with chunks of another size."""
        name = re.compile(rf"chunk-{self._tag}-(\d+)-(\d+)\.parquet")
        found = filter(None, (name.fullmatch(path.name) for path in self._folder.glob("chunk-*")))
        return [range(int(each[1]), int(each[2])) for each in found]

    def put(self, chunk: range, table: Table) -> None:
        from dicesim.batch.tables.formats import write_parquet  # only a batch with a file waits for pyarrow

        with atomic(self._path(chunk), overwrite=True) as scratch:
            write_parquet(scratch, [table])

    def get(self, chunk: range) -> Table | None:
        """None for a chunk that is missing or damaged, and so has to be made."""
        from dicesim.batch.tables.formats import ParquetFile, to_numpy

        with suppress(InputError):
            file = ParquetFile(self._path(chunk))
            blocks = (map(to_numpy, cells) for _, cells in file.raw_blocks())
            if tables := [dict(zip(file.header, cells, strict=True)) for cells in blocks]:
                return joined(tables)
        return None

    def tables(self, chunks: Iterable[range]) -> Iterator[Table]:
        for chunk in chunks:
            if (table := self.get(chunk)) is None:
                fix = "Make it again by `resume=True`."
                raise InputError(f"{self._path(chunk)}: has gone, or is damaged. {fix}")
            yield table

    def finish(
        self, tables: Iterable[Table], types: Mapping[str, type], settings: str, is_partial: bool
    ) -> Path:
        """If something else has written the output meanwhile, the chunks stay. A part gets another name."""
        out, overwrite = self.out, self._overwrite and not is_partial
        if is_partial:
            out = next(
                name for name in numbered_names(out.with_stem(f"{out.stem}-partial")) if not name.exists()
            )
        check_table_output(out, overwrite)
        write_table(
            out, (each for each in tables if row_count(each)), lambda: settings, types, True, self._folder
        )
        self.remove()
        return out

    def remove(self) -> None:
        """Only our own files. The settings go first, since chunks mean nothing without them."""
        for pattern in (_SETTINGS, "chunk-*.parquet", ".*.partial"):
            for path in self._folder.glob(pattern):
                path.unlink(missing_ok=True)
        with suppress(OSError):
            self._folder.rmdir()

    def _path(self, chunk: range) -> Path:
        return self._folder / f"chunk-{self._tag}-{chunk.start:08}-{chunk.stop:08}.parquet"

    def _wrote_out(self) -> bool:
        """Whether it was stopped between writing the output and clearing up."""
        with suppress(InputError):
            written = _parsed(read_settings(self.out), self.out)
            return not any(_changes(written, _parsed(read_text(self._folder / _SETTINGS), self.out)))
        return False


def _parsed(text: str | None, origin: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(text or ""), dict):
            return document
    raise unresumable(origin, "its settings are missing or damaged")


def _other_use(old: Any, new: Any) -> str:
    """How the kind of die or the launch zone of two stored boards differs, if it does."""
    used = [
        {key: each.get(key) for key in ("die", "launch")} for each in (old, new) if isinstance(each, dict)
    ]
    return next(_changes(*used), "") if len(used) == 2 else ""


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """Each setting that differs, in words."""
    for key in {**new, **old}:
        if (before := old.get(key)) == (value := new.get(key)) or key in _ADDED_AT_THE_END:
            continue
        if key in ("code", "changed_rules"):
            yield from ["its Python is not the same"] * (key == "code")
        elif key == "board" and (other := _other_use(before, value)):
            yield other
        elif key in ("board", "boards", "seats", "launches"):
            yield f"its {key} {'are' if key.endswith('s') else 'is'} not the same"
        elif isinstance(before, dict) and isinstance(value, dict):
            yield from _changes(before, value)
        else:
            was, now = ("not given" if each is None else json.dumps(each)[:60] for each in (before, value))
            yield f"its {key} was {was} and is now {now}"
