"""Playing games to their end: hundreds together between bots, or one with its events and its people."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.errors import GivenUpError
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.host.code import RulesLike, Watchdog
from dicesim.host.events import Event
from dicesim.host.game import Game
from dicesim.host.game_file import GameLike, game_on
from dicesim.host.rules import Turn
from dicesim.host.saved_games import GameRecord
from dicesim.host.setup import Setup
from dicesim.host.tosses import TossRequest, make_tosses, make_trials
from dicesim.model import Board, BoardLike

# It answers for every seat of the kind "you", with an aim or with one of the turn's options.
Person = Callable[[Game, Turn], Any]


def play_together(setups: Sequence[Setup]) -> list[Game]:
    """They differ only in their seeds and seats. A game is the same whatever the others do."""
    physics, waiting = setups[0].physics, dict[tuple[Board, bool], dict[Game, Any]]()
    with Watchdog(setups[0].code.files) as watchdog:
        games = [Game(setup, watchdog) for setup in setups]
        replies: dict[Game, object] = dict.fromkeys(games)
        try:
            while True:
                for game, reply in replies.items():
                    if isinstance(request := game.resume(reply), TossRequest):
                        waiting.setdefault((request.board, False), {})[game] = request
                    elif isinstance(request, list):
                        waiting.setdefault((request[0].board, True), {})[game] = request
                    else:
                        game.close()
                # Each call has a fixed cost. So the board that was reached first is served until no game is
                # left on it, while the others gather at the next.
                if (board := next((each for (each, _), asked in waiting.items() if asked), None)) is None:
                    return games
                if requests := waiting.get((board, True)):
                    made = iter(make_trials(list(chain.from_iterable(requests.values()))))
                    replies = {game: list(islice(made, len(each))) for game, each in requests.items()}
                    waiting[board, True] = {}
                    continue
                assert physics, "a game that throws dice needs an engine"
                requests, waiting[board, False] = waiting[board, False], {}
                answers = make_tosses(physics.world(board), list(requests.values()), record=False)
                replies = dict(zip(requests, answers, strict=True))
        finally:
            for game in games:
                game.close()


def events_of(setup: Setup, person: Person | None = None, progress: Progress = silent) -> Iterator[Event]:
    """Play one game, with the paths of its dice."""
    if person is None:
        setup.check_bots_only()
    watchdog = Watchdog(setup.code.files)
    with watchdog, closing(Game(setup, watchdog, progress, records=True)) as game:
        answer: object = None
        while (waiting := game.resume(answer)) is not None:
            if isinstance(waiting, TossRequest):
                assert setup.physics, "a game that throws dice needs an engine"
                [answer] = make_tosses(setup.physics.world(waiting.board), [waiting], record=True)
            elif isinstance(waiting, list):
                answer = make_trials(waiting)
            elif isinstance(waiting, Turn):
                assert person
                answer = person(game, waiting)
            else:
                yield waiting
    if game.mistake:
        raise game.mistake
    if game.given_up:
        fault = f"the game with seed {setup.seed} was given up in round {game.round}"
        raise GivenUpError(f"{fault}: {game.given_up}.")


def played(setup: Setup) -> GameRecord:
    return setup.saved_game(list(events_of(setup)))


@checked
def play(
    players: str | Sequence[PathLike] | None = None,
    boards: BoardLike | Sequence[BoardLike] | None = None,
    *,
    game: GameLike | None = None,
    rules: RulesLike | None = None,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
) -> GameRecord:
    """Play one game between bots. The same seed gives the same game. `boards` replace those of `game`."""
    return played(Setup.of(game_on(boards, game, {}, rules), players, seed, accuracy, engine))
