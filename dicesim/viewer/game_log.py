"""The events of a live game as they reach the window, kept so that it can be saved at any moment."""


class GameLog:
    """The game runs ahead of the window. What nobody has seen yet is not saved, and is played again later."""

    def __init__(self) -> None:
        self._events: list[object] = []
        self._counts = [0]  # of the events up to each clip, from the window's own opening clip
        self._watched = 0  # the furthest clip that has begun
        self._after_answer = 0  # how many events there are once a person's latest answer has had its effect

    @property
    def has_answers(self) -> bool:
        return self._after_answer > 0

    @property
    def awaits_event(self) -> bool:
        return len(self._events) < self._after_answer

    def add_answer(self) -> None:
        self._after_answer = len(self._events) + 1

    def add_event(self, event: object) -> None:
        self._events.append(event)

    def add_clip(self) -> None:
        self._counts.append(len(self._events))

    def watch(self, clips_ahead: int) -> None:
        self._watched = max(self._watched, len(self._counts) - 1 - clips_ahead)

    def watched_events(self) -> list[object]:
        if self._watched == len(self._counts) - 1:
            return self._events.copy()
        return self._events[: max(self._counts[self._watched], self._after_answer)]
