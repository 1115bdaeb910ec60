"""A board or a game may name only files in its own folder or below."""

import pytest
import trimesh

import dicesim
from dicesim import InputError, load_board, load_game_file
from dicesim.model.board_file.writing import with_settings
from tests.model.loading import stored_copy

FIELD = "[[parts]]\nname = 'field'\nrect = [200, 200]\nat = [0, 100]\nthickness = 1\nmultiplier = 1\n"
PLAIN = f"format = 1\n{FIELD}"
# For each kind of file, the text that names it, and on which line.
NAMING = {
    "art.png": (PLAIN + "image = '{}'", 8),
    "die.stl": (PLAIN + "[die]\nmesh = '{}'", 9),
    "board.toml": ("format = 1\nboards = ['{}']", 2),
}


@pytest.fixture
def inbox(tmp_path):
    """Beside a private folder. Each has a file of each kind."""
    for folder in (tmp_path / "private", tmp_path / "inbox" / "own"):
        folder.mkdir(parents=True)
        (folder / "art.png").write_text(folder.name)
        (folder / "board.toml").write_text(PLAIN + "image = 'art.png'")
        trimesh.creation.box((16, 16, 16)).export(folder / "die.stl")
    return tmp_path / "inbox"


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize("way", ["../private/", "own/../../private/", "absolute", "linked/", "link-"])
@pytest.mark.parametrize("file", NAMING)
def test_a_file_outside_is_refused_by_its_line(inbox, file, way):
    private, (text, line) = inbox.parent / "private", NAMING[file]
    (inbox / "linked").symlink_to(private)
    (inbox / f"link-{file}").symlink_to(private / file)
    name = private / file if way == "absolute" else way + file
    with pytest.raises(InputError, match=f"line {line}: .*leads outside.*Copy it"):
        load_game_file(written(inbox / "b.toml", text.format(name)))
    assert load_game_file(written(inbox / "b.toml", text.format(f"own/{file}"))).boards


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("boards = ['own/up.toml']", r"up.toml, line 9: .*leads outside"),
        ("boards = [1]\n[die]\nmesh = '../private/die.stl'", "line 4: .*leads outside"),
        ("boards = [1]\n[goals]\nhand = '../private/me.toml'", "cannot name a hand"),
        ("boards = [1]\n[goals]\nplayers = ['../private/me.toml', 'novice']", "kind of player"),
    ],
)
def test_a_game_is_no_way_out(inbox, text, words):
    trimesh.creation.box((16, 16, 16)).export(inbox / "die.stl")
    written(inbox / "own" / "up.toml", NAMING["die.stl"][0].format("../die.stl"))
    with pytest.raises(InputError, match=words):
        load_game_file(written(inbox / "game.toml", f"format = 1\n{text}"))


def test_a_setting_may_name_any_file_until_it_is_stored(inbox):
    art, mesh = inbox.parent / "private" / "art.png", inbox.parent / "private" / "die.stl"
    board = load_board(written(inbox / "b.toml", PLAIN), {"parts.field.image": art, "die.mesh": mesh})
    assert load_board(board, {"launch.gap": 90}).parts[0].image.path == art
    mesh.unlink()
    stored = stored_copy(board)
    again = load_board(stored, {"launch.gap": 90})
    assert (again.parts[0].image, again.die) == (None, board.die)
    assert load_board(stored, {"parts.field.image": art}).parts[0].image.path == art
    assert "private" not in with_settings(stored.source, stored.params)
    with pytest.raises(InputError, match="no such file"):
        with_settings(stored.source, stored.params, (None, inbox))


def test_a_game_that_is_written_elsewhere_takes_its_files_along(inbox, tmp_path, dicesim_cli):
    for name, data in trimesh.exchange.gltf.export_gltf(trimesh.creation.box((9, 9, 9))).items():
        (inbox / name).write_bytes(data)
    game = written(inbox / "g.toml", "format = 1\nboards = ['own/board.toml']\n[die]\nmesh = 'model.gltf'")
    (out := tmp_path / "out").mkdir()
    for name in ("first.toml", "second.toml"):
        dicesim_cli("board", "new", out / name, "--from", game)
        [board] = load_game_file(out / name).boards
        assert (board, board.parts[0].image.path) == (load_game_file(game).boards[0], out / "own" / "art.png")
        assert board.parts[0].image.path.read_text() == "own"


def test_tuning_is_refused_at_once_if_a_copy_would_replace_a_file(inbox, tmp_path):
    tunable = "image = 'art.png'\nscale = 'x'\n[params]\nx = { value = 1, min = 1, max = 2, step = 1 }\n"
    board = written(inbox / "own" / "b.toml", f"{PLAIN}{tunable}[goals]\nmean_points = [1, 2]")
    with pytest.raises(InputError, match=r"art.png: is in the way"):
        dicesim.tune(board, tmp_path / "private" / "t.toml")
    assert (tmp_path / "private" / "art.png").read_text() == "private"
    assert not list(tmp_path.glob("private/t.*"))
