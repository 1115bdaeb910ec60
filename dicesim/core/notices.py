"""Telling the user something that is neither a result nor a fault."""

import sys

_told: set[str] = set()


def notify(text: str) -> None:
    """On standard error, once in each process."""
    if text not in _told and sys.stderr:
        _told.add(text)
        print(text, file=sys.stderr, flush=True)
