"""How long work reports its progress, without knowing who is watching."""

from collections.abc import Callable

# Called with what is being done, the count finished and the count in all.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """Show no progress."""
