"""Standard streams that a command can use however it was started."""

import io
import os
import sys
from typing import Any, TextIO, cast


def prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, encoding="utf-8"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)  # names may be in any script
    sys.stderr = cast(TextIO, _OptionalStream(sys.stderr))


def discard_output(stream: TextIO) -> None:
    """After a failed write. Python would otherwise try again as it exits, and print that it had failed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _OptionalStream:
    """Progress that cannot be shown is no reason to stop the work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            discard_output(self._stream)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
