"""`dicesim play` and `dicesim match`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.output import (
    GroupZones,
    ProgressDisplay,
    batch_progress,
    print_json,
    print_summary,
    print_written,
)
from dicesim.cli.view_options import refuse
from dicesim.core import defaults
from dicesim.core.errors import InputError, RulesError
from dicesim.core.units import parse_params

if TYPE_CHECKING:
    from dicesim.host.game_file import GameFile
    from dicesim.host.matches.match import Match
    from dicesim.host.setup import Setup

# What follows a match's summary: as text, and as keys of its JSON.
_More = tuple[str, dict[str, Any]]
_NO_MORE: _More = "", {}

SavedGame = Annotated[
    Path | None, typer.Argument(metavar="[GAME]", help="A saved game, to play on from its end.")
]
Save = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the game here, even if you leave before the end.")
]
TakeUp = Annotated[bool, typer.Option("--resume", help="Play on from the end of the saved game.")]
Count = Annotated[int, typer.Option("-n", metavar="N", help="How many games to play.")]


def play(
    file: SavedGame = None,
    players: options.Players = None,
    game: options.GameOption = None,
    rules: options.RulesOption = None,
    boards: options.Boards = None,
    params: options.Params = None,
    accuracy: options.GameAccuracy = None,
    seed: options.Seed = None,
    engine: options.WatchedEngine = None,
    save: Save = None,
    resume: TakeUp = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Play one game in the terminal, with every die thrown in the physics.

    Example: dicesim play --players you:Ann,steady,expert
    """
    if file or resume:
        flags = {"players": players, "boards": boards, "set": params, "accuracy": accuracy}
        refuse(flags | {"seed": seed, "engine": engine}, "does not apply to a saved game")
        return take_up(file, python_in(game, rules), save, force, as_json)
    setup = to_watch(game_of(game, rules, boards, params), players, seed, accuracy, engine)
    return play_in_terminal(setup, seed, save, force, as_json)


def match(
    count: Count = defaults.GAMES,
    players: options.Players = None,
    game: options.GameOption = None,
    rules: options.RulesOption = None,
    boards: options.Boards = None,
    params: options.Params = None,
    accuracy: options.AccuracyOption = defaults.ACCURACY,
    seconds_per_throw: Annotated[
        float,
        typer.Option(metavar="S", help="What one throw takes at a real table, for the length of a game."),
    ] = defaults.SECONDS_PER_THROW,
    group_zones: GroupZones = False,
    seed: options.Seed = None,
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    resume: options.Resume = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
) -> None:
    """Play many games between bots, and print their statistics.

    Example: dicesim match -n 100 --players expert,novice --out games.parquet
    """
    from dicesim.design.goals import goals_shown
    from dicesim.host.setup import Setup

    read = cache(lambda: game_of(game, rules, boards, params))

    def setup(seed: int) -> "Setup":
        return Setup.of(read(), read().goal_players if players is None else players, seed, accuracy, engine)

    def goals(played: "Match") -> _More:
        return _NO_MORE if boards else goals_shown(read(), played)

    batch = options.BatchFlags(workers, scheduler, out, resume, force)
    run_match(setup, count, seed, batch, as_json, group_zones, seconds_per_throw, goals)


def game_of(game: str | None, rules: Any, boards: str | None, params: list[str] | None) -> "GameFile":
    from dicesim.host.game_file import game_on

    given = None if boards is None else [name.strip() for name in boards.split(",")]
    return game_on(given, game, parse_params(params), rules)


def python_in(game: str | None, rules: str | None) -> Any:
    """The `Code` that is named for something stored, which has its own boards and rules."""
    from dicesim.host.code import Code
    from dicesim.host.game_file import is_python

    refuse({} if is_python(game) and not rules else {"game": game}, "does not apply to what is stored")
    return Code.of(rules or game)


class FreshSeed(int):
    """One that the user did not name."""


def to_watch(
    game: "GameFile", players: str | None, seed: int | None, accuracy: str | None, engine: str | None
) -> "Setup":
    """With a seed, it is the game that a match would play."""
    from dicesim.host.setup import Setup

    setup = Setup.of(
        game, players, None if seed is None else int(seed), accuracy or defaults.ACCURACY, engine
    )
    is_fresh = isinstance(seed, FreshSeed) or (seed is None and engine is None)
    return setup.for_watching() if is_fresh else setup


def take_up(file: Path | None, code: Any, save: Path | None, force: bool, as_json: bool) -> None:
    """It is saved in its own file again, unless another is given."""
    from dicesim.host.saved_games import load_game
    from dicesim.host.showing.window_games import setup_after

    if not (file := file or save):
        raise InputError("--resume needs a saved game's file, as in: dicesim play game.json --resume")
    if file.suffix.lower() in (".toml", ".py"):
        raise InputError(f"{file}: is not a saved game. To play it, use --game {file}.")
    if (saved := load_game(file)).is_finished:
        raise InputError(f"{file}: the game is finished. Replay it with `dicesim watch`.")
    setup = setup_after(saved, code, file)
    play_in_terminal(setup, setup.seed, save or file, force or save in (None, file), as_json)


def play_in_terminal(setup: "Setup", seed: int | None, save: Path | None, force: bool, as_json: bool) -> None:
    """A game that a person leaves is always saved. One with a file is saved before each of their turns."""
    from dicesim.core.files import check_output
    from dicesim.host.driver import events_of
    from dicesim.host.saved_games import SaveFile
    from dicesim.host.showing.terminal import Terminal
    from dicesim.host.showing.views import view_for
    from dicesim.physics import Physics

    if save:
        check_output(save, force)
    view, file = view_for(setup.saved_game(), is_live=True), SaveFile(setup.name, save, force)
    events, answers, is_shown = list[Any](), list[Any](), setup.has_people or not as_json
    options.announce_seed(seed, setup.seed, setup.engine)
    if setup.engine:
        Physics("numba").is_compiling()  # asking starts a compiler, but only if the cache has no engine

    def person(*asked: Any) -> Any:
        if save and events:
            with suppress(InputError):  # it is tried again at the end
                file.write(setup.saved_game(events))
        answers.append(view.ask_by_typing(terminal, *asked))
        return answers[-1]

    try:
        with ProgressDisplay() as progress:
            # With --json, standard output is for the JSON alone; a person still has to see the game.
            terminal = Terminal(sys.stderr if as_json else sys.stdout, progress)
            earlier = [line for event in setup.earlier for line in view.lines(event)]
            terminal.say(*[f"{view.title()}. {setup.seed_text}.", *earlier] * is_shown)
            for event in events_of(setup, person, progress):
                events.append(event)
                terminal.say(*view.lines(event) * is_shown)
        answers.clear()
    finally:
        if events and (save or answers):
            print_written(file.write(setup.saved_game(events)))
    if as_json:
        print_json(setup.saved_game(events).json_summary())


def run_match(
    setup_for: Callable[[int], "Setup"],
    count: int,
    seed: int | None,
    batch: options.BatchFlags,
    as_json: bool,
    group_zones: bool = False,
    seconds_per_throw: float = defaults.SECONDS_PER_THROW,
    more: Callable[["Match"], _More] = lambda _: _NO_MORE,
) -> None:
    from dicesim.batch.runner import BatchRunner
    from dicesim.host.matches.match import Match

    try:
        with batch_progress(batch.out) as progress, BatchRunner(*batch, progress) as runner:
            setup = setup_for(runner.seed(options.seed_for(seed, batch.resume, progress)))
            played = Match.play(runner, setup, count, False, seconds_per_throw)
    except RulesError as error:
        if error.finished:
            print_summary(error.finished, None, as_json, group_zones)
        raise
    print_summary(played, batch.out, as_json, group_zones, more(played))
