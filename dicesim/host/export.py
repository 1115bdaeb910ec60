"""Exporting a board or a whole game. It is here, above `fabrication`, because a printed kit has the rules."""

from collections.abc import Sequence
from pathlib import Path

from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.errors import InputError, warn
from dicesim.core.files import PathLike
from dicesim.core.units import length_text
from dicesim.fabrication.export import Export
from dicesim.fabrication.kit.contents import RuleSheet
from dicesim.fabrication.kit.setting_out import gap_of
from dicesim.fabrication.pieces import zones_laid_out
from dicesim.fabrication.words import shape_text
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike, is_python, lists_boards, load_game_file
from dicesim.host.rulebook import by_board, kit_boards, of_the_boards, written_rules, zone_lines
from dicesim.model import Board, load_board


@checked
def export_board(
    board: GameLike,
    out: PathLike,
    *,
    rules: RulesLike | None = None,
    paper: str = defaults.PAPER,
    overwrite: bool = False,
    stock: float | None = None,
    kerf: float | None = None,
    bed: tuple[float, float] | None = None,
) -> list[Path]:
    """Write a kit as a .pdf on "a4" or "letter" `paper`, an .svg cutting sheet, or an .stl or .glb model.

    A kit is cut from sheets as thick as `stock`, and may be of a whole game. With a `stock`, a `kerf` or a
    `bed`, all in metres, the .svg has the kit's pieces too. A `bed` is a machine's width and depth, and
    splits the .svg into numbered sheets of that size. Returns the files that were written.
    """
    if rules is not None or not isinstance(board, GameFile | Board):
        is_game = rules is not None or is_python(board) or lists_boards(board)  # type: ignore[arg-type]
        board = load_game_file(board, rules=rules) if is_game else load_board(board)  # type: ignore[arg-type]
    export, sheet = Export(Path(out), paper, stock, kerf, bed, overwrite), None
    boards = kit_boards(board.some_boards()) if isinstance(board, GameFile) else [board]
    if export.kind == ".pdf":
        try:
            sheet = rule_sheet(load_game_file(board))
        except InputError as error:
            doubt = f"the kit has no page of rules, as they cannot be read: {error}"
            warn(doubt)
    return export.write(board.name, boards, sheet)


def rule_sheet(game: GameFile) -> RuleSheet:
    """For a real table."""
    boards, count = kit_boards(game.boards), getattr(game.rules, "dice", None)
    dice = by_board([_dice_text(board, count if type(count) is int else None) for board in boards])
    needs = f"Each player needs {dice}, in a colour of their own."
    if any(board.other_dice for board in boards):  # who has how many of which is for the rules to say
        needs = (
            "The game has several kinds of dice, which are listed. Give each player's a colour of its own."
        )
    written = list(written_rules(game.code, game.rules, game.boards))
    sections = [
        ("Players", f"For {game.code.seats_text}. {needs} Keep the totals on paper."),
        ("The table" if "Setting up" in dict(written) else "Setting up", _setting_up(boards)),
        *written,
        *of_the_boards(game.code, boards),
    ]
    return RuleSheet(needs, sections, list(map(zone_lines, boards)))


def _dice_text(board: Board, count: int | None) -> str:
    return f"{count or ''} {'die' if count == 1 else 'dice'} with {shape_text(board.die)}".lstrip()


def _setting_up(boards: Sequence[Board]) -> str:
    def place(board: Board) -> str:
        if zones_laid_out(board) or not board.launch_zones:
            return "as the plan shows"
        gap = round(gap_of(board, board.launch_zone), 4)
        return f"{length_text(gap)} in front of it" if gap else "touching it"

    words = f"Put the board on a surface of {by_board([board.table.material.name for board in boards])}."
    if not (most := max(len(board.launch_zones) for board in boards)):
        return words
    return (
        f"{words} The launch {'zones go' if most > 1 else 'zone goes'} {by_board(list(map(place, boards)))}."
    )
