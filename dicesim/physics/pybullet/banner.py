"""Silencing the banner that PyBullet prints as it loads. It comes from C, straight to the file descriptor."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

_STDERR = 2
_BANNER = re.compile(rb"pybullet build time: .*\n")


@contextmanager
def without_banner() -> Iterator[None]:
    """Hold back standard error, and then pass on all else that was written, as by another thread."""
    with ExitStack() as cleanup:
        with suppress(OSError):  # a windowed process has no standard error, and a disk may be full
            stderr = cleanup.enter_context(os.fdopen(os.dup(_STDERR), "wb", buffering=0))
            held = cleanup.enter_context(tempfile.TemporaryFile(buffering=0))
            cleanup.callback(_pass_on, held, stderr)
            os.dup2(held.fileno(), _STDERR)
        yield


def _pass_on(held: IO[bytes], stderr: IO[bytes]) -> None:
    os.dup2(stderr.fileno(), _STDERR)
    held.seek(0)
    with suppress(OSError):
        stderr.write(_BANNER.sub(b"", held.read()))
