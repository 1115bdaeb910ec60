"""[die] and [dice.NAME], with their symbols and the files that they name."""

import pytest
import trimesh

import dicesim
from dicesim import InputError, load_board, load_game_file
from tests.core.units import MM
from tests.model.loading import board_from, stored_copy
from tests.scenes import part

FIELD = part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)
MARKED = '[die]\nsides = 4\nsize = 16\nfaces = [0, 1, 2, 3]\nsymbols = ["art/sun.png", "", 7, "X"]\n'


def board(text, **params):
    return board_from(f"format = 1\n{text}{FIELD}", params)


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"format = 1\n{text}")
    return path


def test_a_kind_is_like_the_usual_one_but_for_the_faces_of_another_shape():
    kinds = "[dice.King]\nSize = '1 in'\n[dice.cube]\nsides = 6\n[dice.plain]\nsymbols = []\n"
    found = {die.name: (die.size / MM, die.values, die.symbols) for die in board(MARKED + kinds).dice}
    assert found == {
        "die": (pytest.approx(16), (0, 1, 2, 3), ("sun", "", "7", "X")),
        "cube": (pytest.approx(16), (1, 2, 3, 4, 5, 6), ()),
        "king": (pytest.approx(25.4), (0, 1, 2, 3), ("sun", "", "7", "X")),
        "plain": (pytest.approx(16), (0, 1, 2, 3), ()),
    }
    assert board(f"[die]\nfaces = {[5] * 12}\n[dice.a]\nsides = 12\n").dice[1].values == (5,) * 12


def test_each_kind_is_described():
    assert board("[die]\nsides = 6\n[dice.king]\ndensity = 8\n").die_description.splitlines() == [
        "die: 6 sides, 18 mm between faces, edge radius 0.5 mm, 6.93 g.",
        "king: 6 sides, 18 mm between faces, edge radius 0.5 mm, 46.6 g.",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[die]\nsize = 1\n[dice.king]\nsides = 6\n", "line 3: die.size: it is out of range"),
        ("[Dice.King]\nsides = 6\nsise = 9\n", 'line 4: dice.King.sise: .*Did you mean "size"'),
        ("[die]\nedge_radius = 3\n[dice.a]\nsize = 8\n", "line 4: dice.a.edge_radius: it rounds"),
        ("[dice.a]\nsides = 4\nsymbols = ['a']\n", "line 4: dice.a.symbols: the die has 4 faces"),
        ("[die]\nsides = 4\nfaces = ['X', 1, 2, 3]\n", "line 4: die.faces: .*symbols = "),
        ("[dice]\nsize = 9\n", r"line 3: dice.size: .*under \[die\]"),
        ("[dice.Die]\n", r"line 2: dice.Die: \[die\] has this name"),
        ("[dice.table]\n", "the table has this name"),
        ("[dice.a-b]\n[dice.A_b]\n", "another has this name"),
    ],
)
def test_a_mistake_is_told_by_its_line(text, words):
    with pytest.raises(InputError, match=words):
        board(text)


def test_images_are_in_their_files_folder_unless_a_setting_names_them(tmp_path):
    path = written(tmp_path / "b.toml", f"{MARKED}[dice.king]\nsize = 20\n{FIELD}")
    for loaded in (load_board(path), load_board(load_board(path), {"dice.king.size": 22})):
        assert {die.images for die in loaded.dice} == {(tmp_path / "art/sun.png", None, None, None)}
    own = load_board(path, {"dice.king.symbols": ["../moon.png", "", "", ""]})
    assert [str(die.images[0]) for die in own.dice] == [str(tmp_path / "art/sun.png"), "../moon.png"]
    with pytest.raises(InputError, match=r"line 6: die.symbols: .*leads outside"):
        load_board(written(path, MARKED.replace("art/", "../") + FIELD))


def test_a_stored_board_has_no_images_whatever_else_is_set(tmp_path):
    path = written(tmp_path / "b.toml", MARKED + FIELD)
    stored = stored_copy(load_board(path, {"dice.king.symbols": [tmp_path / "moon.png"] * 4}))
    others = (load_board(stored, {"die.symbols": list("abcd")}), dicesim.load_game_file(stored).boards[0])
    assert [die.images for each in (stored, *others) for die in each.dice] == [()] * 6
    assert stored.dice[1].symbols == ("moon",) * 4


def test_a_game_shares_its_dice_and_zones_and_its_files_are_found_from_its_own_folder(tmp_path):
    own = "[dice.heir]\nsize = 20\n[dice.own]\nsides = 4\nsymbols = ['moon.png', '', '', '']\n"
    written(tmp_path / "sub" / "b.toml", own + FIELD)
    shared = "[dice.own]\nsize = 2\n[launches.far]\nat = [0, 70]\nrotate = 180\nstyles = 'toss, drop'\n"
    text = f"units = 'cm'\nboards = ['sub/b.toml']\n{MARKED.replace('16', '1.6')}{shared}"
    game = load_game_file(written(tmp_path / "g.toml", text))
    for [found] in (game.boards, load_game_file(game, {"die.size": 1.5}).boards):
        names = [str(die.images[0].relative_to(tmp_path)) for die in found.dice]
        assert names == ["art/sun.png", "art/sun.png", "sub/moon.png"]
        far = found.launch_zones[1]
        assert (far.outline.centroid.y, far.styles) == (pytest.approx(0.7), ("toss", "drop"))
    with pytest.raises(InputError, match=r"line 3: dice.a: it is empty"):
        load_game_file(written(tmp_path / "g.toml", "boards = [1]\n[dice.a]\n"))


def test_a_copy_takes_every_kinds_files_along_and_a_stored_board_needs_none(tmp_path, dicesim_cli):
    kinds = "[dice.brick]\nmesh = 'art/brick.stl'\nsymbols = ['art/moon.svg', 2, 3, 4, 5, 6]\n"
    path = written(tmp_path / "old" / "b.toml", MARKED + kinds + FIELD)
    (art := path.parent / "art").mkdir()
    trimesh.creation.box((16, 18, 20)).export(art / "brick.stl")
    for name in ("sun.png", "moon.svg"):
        (art / name).write_text(name)
    assert dicesim_cli("board", "new", "copy.toml", "--from", path).returncode == 0
    copy = load_board(tmp_path / "copy.toml").using("brick")
    assert [die.images[0].read_text() for die in copy.dice] == ["moon.svg", "sun.png"]
    (tmp_path / "art" / "brick.stl").unlink()
    assert load_board(stored_copy(copy), {"die.size": 16}) == copy
