"""Taking up a saved game: its rules are run again, with every answer and every rest read from the file.

Nothing is simulated, so the game goes on from the saved table whatever the engine now does.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from dicesim.core.errors import InputError
from dicesim.host.events import Answered, Event, Rolled, RolledOff, Thrown

Kind = TypeVar("Kind", bound=Event)

# The rules cannot go on without these. Any other event may be reworded or left out.
_ANSWERS = (Thrown, RolledOff, Rolled, Answered)


class StrayedError(InputError):
    """The rules do not lead where the saved game went."""


class Past:
    def __init__(self, events: Sequence[Event]) -> None:
        self.left, self._count = deque(events), len(events)
        self.answers = sum(isinstance(event, _ANSWERS) for event in events)

    def recall(self, kind: type[Kind], fits: Callable[[Kind], bool]) -> Kind | None:
        """The first such event before the next answer, if there is one."""
        for index, event in enumerate(self.left):
            if isinstance(event, kind) and fits(event):
                for _ in range(index + 1):
                    self.left.popleft()
                return event
            if isinstance(event, _ANSWERS):
                break
        return None

    def answer(self, kind: type[Kind], fits: Callable[[Kind], bool]) -> Kind | None:
        """None once the saved game is over, and it is for the players and the dice again."""
        if not self.answers:
            self.left.clear()
            return None
        if (event := self.recall(kind, fits)) is None:
            raise self.strayed()
        self.answers -= 1
        return event

    def strayed(self) -> StrayedError:
        fault = (
            f"the game cannot be taken up, as its event {self._count - len(self.left) + 1} does not follow"
        )
        return StrayedError(f"{fault} from the rules. They may have changed, or may not replay the same.")
