"""Telling the user something that is neither a result nor a fault."""

import sys
import threading

_told: set[str] = set()
_ONE_AT_A_TIME = threading.Lock()


def notify(text: str) -> None:
    """On standard error, once in each process."""
    with _ONE_AT_A_TIME:
        if text not in _told and sys.stderr:
            _told.add(text)
            print(text, file=sys.stderr, flush=True)
