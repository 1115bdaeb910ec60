"""Names for pieces and parts, of which no two may be the same."""

from collections import Counter
from collections.abc import Iterable

LONGEST_NAME = 100  # that a board file allows


class UniqueNames:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        """The `reserved` names will be asked for, and so are never made up for another."""
        self._reserved, self._taken, self._counts = set(reserved), set[str](), Counter[str]()

    def take(self, wanted: str) -> str:
        """The name itself the first time, and then with a number."""
        name = wanted
        while name in self._taken or (name != wanted and name in self._reserved):
            self._counts[wanted] += 1
            name = f"{wanted[: LONGEST_NAME - 10].rstrip()} {self._counts[wanted] + 1}"
        self._taken.add(name)
        return name
