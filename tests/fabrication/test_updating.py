"""Importing a changed drawing into a board file that its author has added to."""

import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.core.units import MM

POND = '<rect inkscape:label="pond x1" width="{width}" height="80"/>'
LILY = '<circle inkscape:label="lily x5" cx="50" cy="40" r="{radius}"/>'
FISH = '<circle inkscape:label="fish -5" cx="15" cy="15" r="10"/>'
ADDED = """
# My own notes
[params]
lily = { value = 2, min = 1, max = 2 }
prize = 7

[rules]
rounds = 3

[goals]
share.lily = [0.1, 0.2]
"""


@pytest.fixture
def redrawn(imported, tmp_path):
    """Imports a drawing over a file with a scale, a param's multiplier, rules and goals."""
    imported(POND.format(width=100) + LILY.format(radius=10) + FISH)
    out, drawing = tmp_path / "out.toml", tmp_path / "in.svg"
    out.write_text(out.read_text().replace("multiplier = 5", 'multiplier = "prize"\nScale = "lily"') + ADDED)
    start = drawing.read_text().partition("<rect")[0]

    def run(body, **options):
        drawing.write_text(f"{start}{body}</svg>")
        return dicesim.import_board(drawing, out, **options)

    return run


def test_an_update_takes_the_new_shapes_and_keeps_all_else(redrawn, tmp_path):
    with pytest.warns(DicesimWarning, match='are removed: "fish"'):
        board = redrawn(POND.format(width=120) + LILY.format(radius=12), update=True)
    game = dicesim.load_game_file(tmp_path / "out.toml")
    pond, lily = game.boards[0].parts
    widths = [(part.outline.bounds[2] - part.outline.bounds[0]) / MM for part in (pond, lily)]
    assert widths == pytest.approx([120, 48], abs=0.1)
    assert (board, lily.multiplier, game.rules.rounds) == (game.boards[0], 7, 3)
    assert ADDED in game.source


def test_the_file_is_unchanged_without_leave_or_if_a_goals_zone_has_gone(redrawn, tmp_path):
    before = (tmp_path / "out.toml").read_text()
    with pytest.raises(InputError, match=r"already exists.*`update=True`"):
        redrawn(POND.format(width=120))
    with pytest.raises(InputError, match=r"unchanged, as the new drawing does not fit it.*lily"):
        redrawn(POND.format(width=120), update=True)
    assert (tmp_path / "out.toml").read_text() == before
