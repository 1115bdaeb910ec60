"""`dicesim play`: one game of Dice Attack! in the terminal."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dicesim.cli import options
from dicesim.cli.progress import ProgressDisplay

if TYPE_CHECKING:
    from dicesim.games.dice_attack.record import GameRecord


def play(
    players: Annotated[str, options.PLAYERS] = options.DEFAULT_PLAYERS,
    boards: Annotated[str, options.BOARDS] = options.DEFAULT_BOARDS,
    params: options.Params = None,
    seed: options.Seed = None,
    accuracy: options.AccuracyOption = "normal",
    engine: options.EngineOption = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the game, with every path.")] = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Play one game of Dice Attack!, with every die thrown in the physics.

    Example: dicesim play --players you:Ann,steady,expert
    """
    from dicesim.core.files import check_output
    from dicesim.games.dice_attack.commentary import Commentator
    from dicesim.games.dice_attack.loop import Loop, Setup
    from dicesim.games.dice_attack.players import Bot
    from dicesim.games.dice_attack.record import Event
    from dicesim.games.dice_attack.terminal_player import TerminalPlayer
    from dicesim.games.seats import PERSON

    if save:
        check_output(save, force)
    setup = Setup.of(players, options.load_boards(boards, params), seed, accuracy, engine)
    options.announce_seed(seed, setup.seed)
    # With --json, standard output is for the JSON alone; a person still has to see the game.
    screen = sys.stderr if as_json else sys.stdout
    watched = not as_json or any(seat.kind == PERSON for seat in setup.seats)
    commentator = Commentator([seat.name for seat in setup.seats], [board.name for board in setup.boards])
    if watched:
        seats = ", ".join(f"{seat.name} ({seat.kind})" for seat in setup.seats)
        print(f"Dice Attack! {seats}. Seed {setup.seed}.", file=screen)

    events: list[Event] = []
    try:
        with ProgressDisplay() as progress:
            bot = Bot(progress)
            for event in Loop(setup, bot, TerminalPlayer(bot, screen), record=True):
                events.append(event)
                for line in commentator.tell(event) if watched else []:
                    print(line, file=screen)
    finally:
        if save and events:  # even a game that was broken off
            setup.record(events).save(save, overwrite=force)
            print(f"Wrote {save}", file=sys.stderr)
    if as_json:
        print(_json(setup.record(events)))


def _json(game: "GameRecord") -> str:
    document = {
        "seed": game.seed,
        "engine": game.engine,
        "players": [seat.model_dump() for seat in game.seats],
        "boards": [board.name for board in game.boards],
        "totals": game.totals,
        "winners": game.winners,
        "rounds": [tally.model_dump(include={"round", "board", "scores", "totals"}) for tally in game.rounds],
    }
    return json.dumps(document, indent=2)
