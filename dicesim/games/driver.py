"""The one driver of game loops, whether of one game with a person in it or of hundreds between bots."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any

from dicesim.board import Board
from dicesim.games.tosses import TossReply, TossRequest, make_tosses
from dicesim.physics import Physics

# It yields the game's events, and a `TossRequest` whenever dice must move, to which it is sent a `TossReply`.
GameLoop = Generator[Any, Any, None]


def play_together(
    loops: Sequence[GameLoop], physics: Physics | None, record: bool = False
) -> Iterator[tuple[int, Any]]:
    """Each event as it happens, with the index of its loop. A game is the same whatever the others do."""
    waiting: dict[Board, dict[int, TossRequest]] = {}
    replies: dict[int, TossReply | None] = dict.fromkeys(range(len(loops)))
    while True:
        for index, reply in replies.items():
            loop = loops[index]
            try:
                item = loop.send(reply)
                while not isinstance(item, TossRequest):
                    yield index, item
                    item = next(loop)
            except StopIteration:
                continue
            waiting.setdefault(item.board, {})[index] = item
        # Each call has a fixed cost. So the board that was reached first is served until no game is left on
        # it, while the others gather at the next.
        if (board := next((each for each in waiting if waiting[each]), None)) is None:
            return
        assert physics, "a game that throws dice needs an engine"
        requests, waiting[board] = waiting[board], {}
        answers = make_tosses(physics.world(board), list(requests.values()), record)
        replies = dict(zip(requests, answers, strict=True))
