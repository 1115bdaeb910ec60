"""Taking up a saved game: its loop is run again, with every choice and every rest read from the file.

Nothing is simulated, so the game goes on from the saved table whatever the engine now does.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from dicesim.core.errors import InputError
from dicesim.games.dice_attack.players import Player
from dicesim.games.dice_attack.record import Event, PickedUp, RolledOff, Thrown
from dicesim.games.dice_attack.turns import Choice, Turn
from dicesim.games.driver import GameLoop
from dicesim.games.tosses import TossReply, TossRequest
from dicesim.tables import columns
from dicesim.throwing import Aim

# A past throw is not made again, so its aim and its launch do not matter.
_ANY_AIM, _ANY_LAUNCH = Aim("flick", (0, 1), 1), [0.0] * len(columns.LAUNCH)
_NOT_MADE_AGAIN = {"release", "intent", "paths", "moved"}


class PastEvents:
    def __init__(self, events: Iterable[Event]) -> None:
        self.left = deque(events)
        self._count = len(self.left)

    def skipped(self, loop: GameLoop) -> GameLoop:
        """What `loop` yields once it has been through all these events."""
        reply = None
        while self.left:
            try:
                item, reply = loop.send(reply), None
            except StopIteration:
                raise self._not_by_the_rules() from None
            if isinstance(item, TossRequest):
                reply = self._reply(item)
            elif item.model_dump(exclude=_NOT_MADE_AGAIN) == self.left[0].model_dump(exclude=_NOT_MADE_AGAIN):
                self.left.popleft()
            else:
                raise self._not_by_the_rules()
        yield from loop

    def _reply(self, request: TossRequest) -> TossReply:
        event = self.left[0]
        if not isinstance(event, Thrown | RolledOff | PickedUp):
            raise self._not_by_the_rules()
        moved = {} if isinstance(event, RolledOff) else {die.id: die.resting_die for die in event.moved}
        thrown = [] if isinstance(event, PickedUp) else [event.rest.resting_die]
        # An event has a path for each die, in the order in which the loop lists them.
        if len(event.paths) != len(request.lying) + len(thrown) or len(thrown) != bool(request.throw):
            raise self._not_by_the_rules()
        lying = [moved.get(path.id, die) for path, die in zip(event.paths, request.lying, strict=False)]
        return TossReply(lying + thrown, [_ANY_LAUNCH], [])

    def _not_by_the_rules(self) -> InputError:
        number = self._count - len(self.left) + 1
        return InputError(
            f"the game cannot be taken up, as its event {number} does not follow from the rules."
        )


class PastThenLivePlayer(NamedTuple):
    """Chooses as the saved game says, and once that is over leaves it to `player`."""

    past: PastEvents
    player: Player

    def choose_throw(self, turn: Turn) -> Choice:
        return Choice(_ANY_AIM) if self.past.left else self.player.choose_throw(turn)

    def takes_reroll(self, turn: Turn) -> bool:
        return isinstance(self.past.left[0], PickedUp) if self.past.left else self.player.takes_reroll(turn)
