"""One source in the window, with its process, its viewer, and the saving of its game."""

from pathlib import Path

from dicesim.playback.clips import ClipSource
from dicesim.playback.game_library import ShownGame
from dicesim.viewer.controller import Viewer
from dicesim.viewer.simulation_process import SimulationProcess

# Seconds between saves while a game is played. Saving takes a moment, so it waits until nothing is moving.
_SAVE_EVERY = 10.0


class Showing:
    """`game` is None for a run or a board."""

    def __init__(self, source: ClipSource, camera: str, game: ShownGame | None) -> None:
        self.game, self._simulation = game, SimulationProcess(source)
        self.viewer = Viewer(source.boards, self._simulation, camera)
        self.saved_in: Path | None = None
        self._saved_events, self._since_saved = 0, _SAVE_EVERY

    def save(self) -> Path:
        assert self.game
        self.viewer.wait_for_last_move()
        events = self.viewer.log.watched_events()
        self._since_saved = 0.0
        self.saved_in, self._saved_events = self.game.save(events), len(events)
        return self.saved_in

    def save_if_needed(self) -> None:
        """A game is kept once a person has made a choice in it, or if the user has named a file for it."""
        self.viewer.wait_for_last_move()
        game, log = self.game, self.viewer.log
        if (
            game
            and (log.has_answers or game.is_always_saved)
            and len(log.watched_events()) > self._saved_events
        ):
            self.save()

    def save_now_and_then(self, seconds: float) -> None:
        """So that even a window that is killed loses no more than the last turn or two."""
        self._since_saved += seconds
        if self._since_saved >= _SAVE_EVERY and (self.viewer.person.is_asked or self.viewer.is_over):
            self.save_if_needed()

    def close(self) -> None:
        self._simulation.close()
