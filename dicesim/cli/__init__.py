"""The `dicesim` command. Commands import the library only when they run, which keeps `--help` quick."""

import atexit
import gc
import logging
import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from dicesim.cli import boards, design, diceland, edit, games, options, report, throw, watch
from dicesim.cli.output import discard_output, prepare_streams
from dicesim.core.errors import DicesimError, DicesimWarning, InputError, os_reason, printable, with_flags
from dicesim.core.version import VERSION

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(edit.edit)
app.command()(watch.watch)
app.command()(games.play)
app.command()(throw.throw)
app.command()(throw.score)
app.command()(games.match)
app.command()(report.report)
app.add_typer(boards.app, name="board")
app.command()(design.tune)
app.command()(design.robustness)
app.command()(design.calibrate)
app.add_typer(diceland.app, name="diceland")


@app.callback(invoke_without_command=True)
def dicesim(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A physics-based tabletop simulator for dice games. With no command, offers boards and games.

    Example: dicesim play --seed 1
    """
    if version:
        print(f"dicesim {VERSION}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        _show_a_game()


def _show_a_game() -> None:
    from dicesim.core.seeds import choose_seed
    from dicesim.physics import Physics
    from dicesim.viewer.gl.surfaces import NoGraphicsError

    seed, engine = games.FreshSeed(choose_seed(None)), Physics.of().for_watching().engine
    options.announce_seed(None, seed, engine)
    try:
        watch.show_the_start(seed, engine)
    except NoGraphicsError as error:
        print(f"Playing in the terminal, as {error}", file=sys.stderr)
        games.play(seed=seed, engine=engine)


def main() -> None:
    prepare_streams()
    # pyarrow's own allocator reserves 1 GB to read Parquet, which counts against `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    atexit.register(gc.freeze)  # collecting garbage on the way out takes a quarter of a short command
    logging.disable()  # dask logs a traceback for each fault that we then report in one line
    warnings.simplefilter("always", DicesimWarning)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {with_flags(message)}\n"
    try:
        app(prog_name="dicesim")
    except DicesimError as error:
        _fail(with_flags(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        place = f"{printable(str(error.filename))}: " if error.filename else ""
        _fail(f"{place}{os_reason(error)}. Check the disk, and where the output goes.", 1)
    except MemoryError:
        _fail("there is not enough memory. Close other programs, or ask for less.", 1)


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        discard_output(sys.stdout)
    sys.exit(status)
