"""`dicesim edit`."""

from typing import Annotated

import typer

from dicesim.cli import options, view_options
from dicesim.core import defaults


def edit(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="A board or a game, which need not exist yet; or one of ours."),
    ] = None,
    rules: options.RulesOption = None,
    size: view_options.SizeOption = None,
) -> None:
    """Draw a board with the mouse, and see its odds move. Tune it, play it and print it.

    Example: dicesim edit mine.toml
    """
    from pathlib import Path

    from dicesim.editor.open_file import OpenFile, unused_path
    from dicesim.host.code import Code
    from dicesim.host.game_file import is_python
    from dicesim.viewer import application
    from dicesim.viewer.gl.surfaces import check_display

    pixels = view_options.ViewOptions(size=size).pixels(defaults.WINDOW_SIZE)
    board = file or unused_path(Path("board.toml"))
    if is_python(board):
        view_options.refuse({"rules": rules}, "does not go with a game's Python")
    opened = OpenFile(board, Code.of(rules))
    check_display()
    from dicesim.editor.studio import Studio

    application.run(Studio(file=opened), pixels, has_widgets=True)
