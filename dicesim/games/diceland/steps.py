"""From the events of a game back to its steps, for whatever shows it."""

from typing import NamedTuple

from dicesim.core.arrays import Track
from dicesim.core.errors import IllegalMoveError
from dicesim.games.diceland import rules
from dicesim.games.diceland.actions import Action, Armies, Roll, from_words
from dicesim.games.diceland.battlefield import Battlefield
from dicesim.games.diceland.rules import GameState, Phase
from dicesim.host.events import Answered, Event, Rolled


class Handful(NamedTuple):
    """Dice that were thrown together. A face of 0 is a die that was cocked, and so is thrown again."""

    seat: int
    faces: tuple[int, ...]
    tracks: tuple[Track, ...]


class Step(NamedTuple):
    before: GameState
    action: Action
    after: GameState
    handfuls: tuple[Handful, ...] = ()


class StepReader:
    def __init__(self, field: Battlefield) -> None:
        self.state, self._handfuls = rules.new_game(field), list[Handful]()

    def add(self, event: Event) -> Step | None:
        """The step that it completes, if any."""
        before = self.state
        action = self._rolled(event) if isinstance(event, Rolled) else None
        if isinstance(event, Answered):
            action = from_words(before.field, event.answer)
        if action is None:
            return None
        self.state, handfuls, self._handfuls = rules.apply(before, action), self._handfuls, []
        return Step(before, action, self.state, tuple(handfuls))

    def _rolled(self, event: Rolled) -> Action | None:
        if not all(0 <= face <= rules.TOP for face in event.faces):
            raise IllegalMoveError(f"no die has the faces {event.faces}.")
        tracks, attack = tuple(path.track for path in event.paths), self.state.turn_state.attack
        self._handfuls.append(Handful(event.seat or 0, tuple(event.faces), tracks))
        faces = tuple(face for each in self._handfuls for face in each.faces if face)
        if self.state.phase == Phase.ARMIES:
            size = rules.army_size(self.state.field)
            return Armies((faces[:size], faces[size:])) if len(faces) >= 2 * size else None
        return None if attack and len(faces) < len(attack.attackers) else Roll(faces)
