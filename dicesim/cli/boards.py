"""`dicesim board`: making, checking, drawing, importing and exporting board files."""

import json
import re
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli import options
from dicesim.cli.output import ProgressDisplay, print_json, print_written
from dicesim.core import defaults
from dicesim.core.errors import DicesimWarning, InputError, as_typed, printable, quoted
from dicesim.core.units import METRES_PER, MM, parse_length, parse_params

if TYPE_CHECKING:
    from dicesim.host.game_file import GameFile
    from dicesim.model import Board
    from dicesim.model.checks import Fault

app = typer.Typer(
    help="Make, check, draw, import and export boards.\n\nExample: dicesim board new mine.toml",
    no_args_is_help=True,
)

_LENGTH = rf"([\d.,/]+)\s*({'|'.join(METRES_PER)})?\s*"

BoardNumber = Annotated[
    int | None, typer.Option("--board", metavar="N", help="Which board, if B is a game that lists several.")
]


@app.command("list")
def list_boards(as_json: options.Json = False) -> None:
    """List the boards and games that come with dicesim.

    Example: dicesim board list
    """
    from dicesim.host.game_file import load_game_file
    from dicesim.model import load_board, shipped_boards
    from dicesim.model.board_file.reading import shipped_games
    from dicesim.model.zones import zones_of

    rows = []
    for key, path in shipped_boards().items():
        board = load_board(path)
        zones = list(dict.fromkeys(zone.name for zone in zones_of(board)))
        rows.append({"board": key, "name": board.name, "zones": zones})
        if not as_json:
            print(f"{key:<12} {board.name:<14} {', '.join(zones)}")
    if as_json:
        print_json(rows)
        return
    print("\nGames, for --game:")
    for key, path in shipped_games().items():
        game = load_game_file(path)
        print(f"{key:<12} {game.name:<14} {game.changed_rules}".rstrip())


@app.command()
def new(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The .toml file to write.")],
    like: Annotated[
        str, typer.Option("--from", metavar="B", help="The board or game to start from.")
    ] = "starter",
    rules: options.RulesOption = None,
    force: options.ForceOption = False,
) -> None:
    """Write a board to start from, with comments that explain it.

    From a game, it also copies the Python of its rules, to a .py file beside it.

    Example: dicesim board new mine.toml --from dartboard
    """
    from dicesim.core.files import check_output, write_text
    from dicesim.host.game_file import load_game_file
    from dicesim.model.board_file.writing import with_settings

    file = file if file.suffix else file.with_name(f"{file.name}.toml")
    if file.suffix.lower() != ".toml":
        raise InputError(f"{file}: a board is a TOML file. End its name in .toml.")
    check_output(file, force)
    name = f"name = {json.dumps(printable(file.stem)[:100], ensure_ascii=False)}"
    game, python = load_game_file(like, rules=rules), file.with_suffix(".py")
    copy, settings = _python_of(game, file.stem) if game.has_rules else ("", {})
    if copy:
        check_output(python, force)
    folders = game.path.parent if game.path else Path(), file.parent
    head, bracket, rest = with_settings(game.source, settings, folders).partition("\n[")
    write_text(file, re.sub(r"(?m)^name = .*$", lambda _: name, head) + bracket + rest, overwrite=force)
    if copy:
        write_text(python, copy, overwrite=force)
    how = f"played with: dicesim watch --game {python if copy else file}"
    how = f"and change it with: dicesim edit {file}" if game.is_board and not copy else how
    print(f"Wrote {file}{f' and {python}' * bool(copy)}. See it {how}", file=sys.stderr)


def _python_of(game: "GameFile", stem: str) -> tuple[str, dict[str, str]]:
    """A copy of ours has its class named for the file, and the TOML file must then name that, if any."""
    import inspect

    if game.code.file:
        return game.code.source, {}
    name = "".join(map(str.capitalize, re.findall(r"[^\W_]+", stem)))
    name = name if name.isidentifier() and name not in ("None", "True", "False") else f"Game{name}"
    source = inspect.getsource(sys.modules[game.code.rules.__module__])
    settings = {} if game.boards else {"rules.name": name}
    return source.replace(f"class {game.code.name}(", f"class {name}("), settings


@app.command()
def check(
    board: options.BoardArgument,
    rules: options.RulesOption = None,
    params: options.Params = None,
    as_json: options.Json = False,
) -> None:
    """Find what would fail on a real table. Exits with 2 if anything would.

    With Python of your own, it also plays a few games more than once, to see that they repeat.

    Example: dicesim board check mine.toml
    """
    import warnings

    from dicesim.fabrication.artwork import check_board
    from dicesim.host.game_file import is_python, load_game_file

    with warnings.catch_warnings(action="ignore", category=DicesimWarning):  # they are told below
        game = load_game_file(board, parse_params(params), rules=rules)
    own = game.path if is_python(board) else board
    origins = {each: own if game.is_board else each.path for each in game.boards}
    faults: dict[Fault, object] = dict.fromkeys(game.faults, own)
    faults |= {fault: origin for each, origin in origins.items() for fault in check_board(each)}
    if game.code.classes and not any(fault.fatal for fault in faults):
        from dicesim.host.replay_check import rules_faults

        with ProgressDisplay() as progress:
            faults |= dict.fromkeys(rules_faults(game, progress), game.code.file)
    if as_json:
        keys = ("kind", "part", "line", "message", "fatal")
        print_json({"faults": [{key: getattr(fault, key) for key in keys} for fault in faults]})
    else:
        print("\n".join(_told(*each) for each in faults.items()) or f"{board}: nothing is wrong.")
        told = {each.die_description: each for each in game.boards if each.meshes or each.other_dice}
        for words, each in told.items():
            print(f"The dice:\n{textwrap.indent(words, '  ')}" if each.other_dice else f"The die: {words}")
        _print_meshes(game.boards)
    raise typer.Exit(2 if any(fault.fatal for fault in faults) else 0)


@app.command()
def show(
    board: options.BoardArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.  [default: B-plan.png]")
    ] = None,
    params: options.Params = None,
    force: options.ForceOption = False,
    number: BoardNumber = None,
    rules: options.RulesOption = None,
) -> None:
    """Draw a labelled plan of a board.

    Example: dicesim board show 2 --out terraces.png
    """
    from dicesim.reports.board_plans import draw_board

    out = out or Path(f"{Path(board).stem}{f'-{number}' if number else ''}-plan.png")
    draw_board(loaded := _board_of(board, rules, params, number), out, overwrite=force)
    _print_meshes([loaded])
    print_written(out)


@app.command()
def export(
    board: options.BoardArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .svg, .pdf, .stl or .glb.")],
    paper: Annotated[str, typer.Option(metavar="NAME", help="For a .pdf: a4 or letter.")] = defaults.PAPER,
    params: options.Params = None,
    force: options.ForceOption = False,
    number: BoardNumber = None,
    rules: options.RulesOption = None,
    stock: Annotated[
        str | None, typer.Option(metavar="MM", help="The thickness of your card, such as 2mm or 1/16in.")
    ] = None,
    kerf: Annotated[
        str | None, typer.Option(metavar="MM", help="For an .svg: the width that the cutter takes away.")
    ] = None,
    bed: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="For an .svg: split it into sheets of this size, such as 20x12in."),
    ] = None,
) -> None:
    """Write a kit to print (.pdf), a cutting sheet (.svg), or a model (.stl, .glb), all at full size.

    Example: dicesim board export 2 --stock 2mm --out terraces.pdf
    """
    from dicesim.host.export import export_board
    from dicesim.host.game_file import GameFile, load_game_file
    from dicesim.model import load_board

    lengths: dict[str, Any] = {
        name: None if text is None else parse_length(text, f"--{name}")
        for name, text in (("stock", stock), ("kerf", kerf))
    }
    sides = None if bed is None else _bed_sides(bed)
    if number is None and not _is_a_game(board, rules) and not any("rules." in each for each in params or ()):
        loaded: Board | GameFile = load_board(board, parse_params(params))
    else:
        loaded = game = load_game_file(board, parse_params(params), rules=rules)
        if number is not None:
            chosen = _chosen(board, game.some_boards(), number)
            loaded = replace(game, name=chosen.name, boards=(chosen,))
    print_written(*export_board(loaded, out, paper=paper, overwrite=force, bed=sides, **lengths))
    for each in loaded.boards if isinstance(loaded, GameFile) else [loaded]:
        _warn_of_faults(each, each.path if isinstance(loaded, GameFile) else board)


@app.command("import")
def import_drawing(
    drawing: Annotated[Path, typer.Argument(metavar="DRAWING", help="An .svg or .svgz file.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="[default: the drawing's name with .toml, in the current folder]"),
    ] = None,
    width: Annotated[
        float | None, typer.Option(metavar="MM", help="Scale the drawing so that the board is this wide.")
    ] = None,
    force: options.ForceOption = False,
    number: Annotated[
        int | None, typer.Option("--board", metavar="N", help="Which board, if it is the kit of a game.")
    ] = None,
    update: Annotated[
        bool,
        typer.Option("--update", help="Change in the file only what has changed in the drawing."),
    ] = False,
) -> None:
    """Make a board from an SVG drawing, whose shapes or layers have names like "bull x3 2mm".

    Example: dicesim board import sketch.svg --out mine.toml
    """
    import shapely

    from dicesim.core.files import file_stamp
    from dicesim.fabrication.drawings.importing import import_board

    out = out or Path(f"{drawing.stem}.toml")
    metres, before = None if width is None else width * MM, file_stamp(out)
    board = import_board(drawing, out, width=metres, overwrite=force, board=number, update=update)
    if file_stamp(out) == before:
        print(f"{out} is unchanged.", file=sys.stderr)
        return
    left, near, right, far = shapely.total_bounds([part.outline for part in board.parts]) / MM
    size = f"{right - left:.0f} by {far - near:.0f} mm"
    print(f"Wrote {out}: {len(board.parts)} parts, {size}", file=sys.stderr)
    if images := dict.fromkeys(str(part.image.path) for part in board.parts if part.image):
        print(f"Keep {' and '.join(images)} with it, for the artwork on its parts.", file=sys.stderr)


def _bed_sides(text: str) -> tuple[float, float]:
    """A unit on either side serves for both."""
    typed = re.sub(r'inch(es)?|["\u201d\u2033]', "in", as_typed(text).lower())
    if not (found := re.fullmatch(rf"\s*{_LENGTH}(?:[x*\u00d7]|by)\s*{_LENGTH}", typed)):
        fix = "Write WxH, such as 300x200 or 20x12in."
        raise InputError(f"--bed {quoted(as_typed(text))} cannot be read. {fix}")
    width, unit, depth, other = found.groups("")
    return parse_length(width + (unit or other), "--bed"), parse_length(depth + (other or unit), "--bed")


def _is_a_game(file: str, rules: str | None) -> bool:
    from dicesim.host.game_file import is_python, lists_boards

    return bool(rules) or is_python(file) or lists_boards(file)


def _board_of(file: str, rules: str | None, params: list[str] | None, number: int | None) -> "Board":
    """A board file's own, or one that a game lists, with the game's params and tables."""
    from dicesim.host.game_file import load_game_file
    from dicesim.model import load_board

    if number is None and not _is_a_game(file, rules):
        return load_board(file, parse_params(params))
    return _chosen(file, load_game_file(file, parse_params(params), rules=rules).some_boards(), number)


def _chosen(file: str, listed: Sequence["Board"], number: int | None) -> "Board":
    boards = dict(enumerate(listed, start=1))
    if number is None and len(boards) == 1:
        return boards[1]
    if number not in boards:
        choices = ", ".join(f"{each} for {board.name}" for each, board in boards.items())
        raise InputError(f"{file}: say which of its boards, with --board: {choices}.")
    return boards[number]


def _print_meshes(boards: Sequence["Board"]) -> None:
    """By these lines, wrong units or a wrong `up` are noticed."""
    from dicesim.model.board_file.part_shapes import size_text
    from dicesim.model.towers import mouth_of

    for name, each in dict.fromkeys(pair for board in boards for pair in board.mesh_sources.items()):
        size = f"{size_text(each.size)} high, {len(each.mesh.faces):,} triangles"
        print(f"The part {quoted(name)}: {each.file}, {size}.")
    for mouth in dict.fromkeys(filter(None, map(mouth_of, boards))):
        x, y, z = (round(1000 * each) for each in (*mouth.at, mouth.height))
        print(f"Its mouth, where dice are dropped in, is at {x},{y}, and {z} mm high.")


def _told(fault: "Fault", origin: object) -> str:
    return f"{'Error' if fault.fatal else 'Warning'}: {fault.describe(origin)}"


def _warn_of_faults(board: "Board", origin: object) -> None:
    from dicesim.model.checks import faults_of, plain_faults

    told = set(plain_faults(board))  # as it was loaded
    for fault in faults_of(board):
        if fault not in told:
            print(f"Warning: {fault.describe(origin)}", file=sys.stderr)
