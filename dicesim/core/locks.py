"""Keeping a second command away from a file that one is still working on."""

from contextlib import suppress
from pathlib import Path

from dicesim.core.errors import InputError
from dicesim.core.output_files import writing


class OutputLock:
    """Held from when it is made. The system lets go of it if the process dies, so none is ever stale."""

    def __init__(self, out: Path) -> None:
        from filelock import FileLock, Timeout  # only a command that has a file waits for it to load

        self._path = out.parent / f".{out.name}.lock"
        self._lock = FileLock(self._path, timeout=0)
        with writing(out):
            try:
                self._lock.acquire()
            except Timeout:
                fix = "Wait for it to finish, or choose another name."
                raise InputError(f"{out}: another dicesim command is still working on it. {fix}") from None

    def close(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):  # Windows removes it only on release
                self._path.unlink()
            self._lock.release()
