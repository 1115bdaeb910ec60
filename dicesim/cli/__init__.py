"""The `dicesim` command. Commands import the library only when they run, which keeps `--help` quick."""

import io
import logging
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from dicesim.cli import batches, boards, diceland, game, options, report, tune, watch
from dicesim.core.errors import DicesimError, DicesimWarning, InputError
from dicesim.core.version import VERSION

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(watch.watch)
app.command()(game.play)
app.command()(batches.throw)
app.command()(batches.score)
app.command()(batches.match)
app.command()(report.report)
app.add_typer(boards.app, name="board")
app.command()(tune.tune)
app.add_typer(diceland.app, name="diceland")


@app.callback(invoke_without_command=True)
def dicesim(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A physics-based tabletop simulator for dice games. With no command, shows bots playing a game.

    Example: dicesim play --seed 1
    """
    if version:
        print(f"dicesim {VERSION}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        _show_a_game()


def _show_a_game() -> None:
    from dicesim.core.seeds import choose_seed
    from dicesim.viewer.gl.surfaces import NoGraphicsError

    seed = choose_seed(None)
    options.announce_seed(None, seed)
    try:
        watch.watch(seed=seed)
    except NoGraphicsError as error:
        print(f"Playing in the terminal, as {error}", file=sys.stderr)
        game.play(seed=seed)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)  # names may be in any script
    logging.disable()  # dask logs a traceback for each fault that we then report in one line
    warnings.simplefilter("always", DicesimWarning)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="dicesim")
    except DicesimError as error:
        _fail(error)


def _fail(error: DicesimError) -> NoReturn:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2 if isinstance(error, InputError) else 1)
