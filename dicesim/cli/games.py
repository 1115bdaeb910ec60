"""`play` and `match`, for any game, and joining a game's own flags to a command."""

import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.batches import batch_progress, print_summary
from dicesim.cli.progress import ProgressDisplay
from dicesim.core import defaults
from dicesim.games.commands import GROUP_ZONES
from dicesim.games.registry import commands_of, flags_of, game_in


def play(
    folder: str,
    *,
    seed: options.Seed = None,
    engine: options.WatchedEngine = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the game, with every path.")] = None,
    force: options.ForceOption = False,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """The one loop of the terminal."""
    from dicesim.core.output_files import check_output
    from dicesim.games.save_files import SaveFile
    from dicesim.games.terminal import Terminal
    from dicesim.physics import compile_in_background

    if save:
        check_output(save, force)
    game, events = game_in(folder), []
    setup = game.setup_to_watch(seed, engine, **flags)
    options.announce_seed(seed, setup.seed, setup.engine)
    file = SaveFile(setup.game_name(), save, force)
    compile_in_background()
    try:
        with ProgressDisplay() as progress:
            # With --json, standard output is for the JSON alone; a person still has to see the game.
            terminal = Terminal(sys.stderr if as_json else sys.stdout, progress)
            is_shown, lines_for = setup.has_people or not as_json, game.commentator(setup)
            if is_shown:
                terminal.say(f"{setup.title()}. {setup.seed_text}.")
            for event in setup.events(game.terminal_player(setup, terminal), progress, bool(save or as_json)):
                events.append(event)
                if is_shown:
                    terminal.say(*lines_for(event))
    finally:
        if save and events:  # even a game that was broken off
            print(f"Wrote {file.write(setup.saved_game(events))}", file=sys.stderr)
    if as_json:
        print(json.dumps(setup.saved_game(events).json_summary(), indent=2))


def match(
    folder: str,
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many games to play.")] = defaults.GAMES,
    *,
    seed: options.Seed = None,
    engine: options.EngineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    resume: options.Resume = False,
    force: options.ForceOption = False,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    from dicesim.batch.runner import BatchRunner

    game, group_zones = game_in(folder), flags.pop(GROUP_ZONES.name, False)
    with (
        batch_progress(out) as progress,
        BatchRunner(workers, scheduler, out, resume, force, progress) as runner,
    ):
        setup = game.setup(seed=runner.seed(options.seed_for(seed, resume, progress)), engine=engine, **flags)
        played = game.match.play(runner, setup, count, keep_rows=False)
    print_summary(played, out, as_json, group_zones)


def add_command(app: typer.Typer, folder: str, name: str, function: Callable[..., None]) -> None:
    """The command's options are the parameters of `function`, with the game's flags in place of its `*`."""
    _, *own, _ = inspect.signature(function).parameters.values()
    split, added = sum(each.kind != each.KEYWORD_ONLY for each in own), []
    for flag in flags_of(folder, name):
        # `watch` has to tell which flags were given, so it fills in the defaults itself.
        default = None if name == "watch" and flag.kind is not bool else flag.default
        annotation = Annotated[flag.kind, options.option_for(flag)]  # type: ignore[name-defined]
        added.append(
            inspect.Parameter(
                flag.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
            )
        )

    def command(**given: Any) -> None:
        function(folder, **given)

    command.__signature__ = inspect.Signature([*own[:split], *added, *own[split:]])  # type: ignore[attr-defined]
    app.command(name, help=commands_of(folder).help[name])(command)
