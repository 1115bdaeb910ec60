"""An update carries into a board file what has changed in its drawing, and nothing else."""

import difflib
import json
import random
import re
import shutil
import tomllib
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from PIL import Image

import dicesim
from dicesim import DicesimWarning, InputError
from tests.core.units import MM
from tests.fabrication.namespaces import SPACES
from tests.fabrication.random_boards import random_board
from tests.model.loading import BUILT_IN
from tests.scenes import part

LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
STORED = Path(__file__).parents[1] / "stored"
GAMES = {path.stem for path in dicesim.load_board("cascade").path.parent.glob("*.toml")}
WITH_A_SHEET = [*BUILT_IN, *sorted(GAMES - {"dice-attack", "diceland", "arena"})]


class Files:
    """A board file and its drawing."""

    def __init__(self, folder):
        self.board, self.drawing = folder / "b.toml", folder / "b.svg"

    def export(self, board):
        self.board.write_bytes(
            board if isinstance(board, bytes) else dicesim.load_board(board).path.read_bytes()
        )
        with warnings.catch_warnings(action="ignore"):
            dicesim.export_board(self.board, self.drawing, overwrite=True)

    def draw(self, body):
        self.drawing.write_text(
            f'<svg {SPACES} width="300mm" height="200mm" viewBox="0 0 300 200">{body}</svg>'
        )

    def start(self, body, **options):
        self.draw(body)
        dicesim.import_board(self.drawing, self.board, **options)

    def retype(self, old, new):
        text = self.board.read_text(encoding="utf-8")
        assert old in text
        self.board.write_text(text.replace(old, new, 1), encoding="utf-8")

    def edit(self, pieces, change):
        """Gives `change` each of those pieces of the sheet, and its group."""
        tree = ElementTree.parse(self.drawing)
        for group in list(tree.iter()):
            for path in list(group):
                if re.fullmatch(pieces, json.loads(path.get("data-dicesim", "{}")).get("name", "")):
                    change(path, group)
        tree.write(self.drawing)

    def update(self, **options):
        """The lines that went and came, without the records."""
        before = self.board.read_bytes()
        board = dicesim.import_board(self.drawing, self.board, update=True, **options)
        with warnings.catch_warnings(action="ignore"):
            assert board == dicesim.load_board(self.board)
        old, new = (each.decode().splitlines() for each in (before, self.board.read_bytes()))
        lines = difflib.unified_diff(old, new, n=0)
        return [line for line in lines if re.match(r"[-+](?![-+]|# drawn |$)", line)]

    def contents(self):
        return {path.name: path.read_bytes() for path in self.board.parent.iterdir()}

    def assert_kept(self, **options):
        before = self.contents()
        self.update(**options)
        assert self.contents() == before

    def assert_refused(self, words):
        before = self.contents()
        with pytest.raises(InputError, match=words):
            self.update()
        assert self.contents() == before


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def redrawn(change):
    """An edit of a path's corners (n, 2), as an editor makes it."""

    def edit(path, _):
        rings = [
            np.array(re.findall(r"([-\d.]+),([-\d.]+)", ring), float)
            for ring in path.get("d").split("Z")[:-1]
        ]
        middle = (rings[0].min(axis=0) + rings[0].max(axis=0)) / 2
        rings = [change(ring - middle, number) + middle for number, ring in enumerate(rings)]
        path.set("d", " ".join("M" + " ".join(f"{x:.4f},{y:.4f}" for x, y in ring) + "Z" for ring in rings))

    return edit


def moved(x, y):
    return redrawn(lambda corners, _: np.add(corners, (x, -y)))


def resized(x, y):
    return redrawn(lambda corners, _: corners * (x, y))


def turned(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return redrawn(lambda corners, _: corners @ [[cos, -sin], [sin, cos]])


def relabelled(pattern, new):
    return lambda path, _: path.set(LABEL, re.sub(pattern, new, path.get(LABEL), count=1))


def painted(color):
    return lambda path, _: path.set("fill", color)


def deleted(path, group):
    group.remove(path)


def pulled(corners, ring):
    return np.vstack([corners[:1] * (1 if ring else 1.3), corners[1:]])


def with_a_spot(path, group):
    x, y = re.search(r"([-\d.]+),([-\d.]+)", path.get("d")).groups()
    group.append(
        ElementTree.fromstring(f'<circle {SPACES} inkscape:label="spot x9" cx="{x}" cy="{y}" r="4"/>')
    )


@pytest.mark.parametrize("name", WITH_A_SHEET)
def test_a_built_in_board_is_unchanged_by_its_own_sheet(files, name):
    files.export(name)
    files.assert_kept()


@pytest.mark.parametrize(
    ("board", "pieces", "change", "lines"),
    [
        ("starter", "bull", moved(20, -5), ["-at = [0, 140]", "+at = [20, 135]"]),
        ("starter", "bull", resized(2, 2), ['-radius = "bull"', '+radius = "bull + 15"']),
        ("starter", "bull", resized(2, 1), ["+scale = [2, 1]"]),
        ("starter", "bull", painted("black"), ['+color = "#000000"']),
        (
            "starter",
            "bull",
            relabelled("x5", "x6 +2 felt"),
            ["-multiplier = 5", "+multiplier = 6", "+bonus = 2", '+material = "felt"'],
        ),
        ("starter", "peg.*", relabelled("15mm", "2cm"), ["-thickness = 15", "+thickness = 20"]),
        ("starter", "peg.*", resized(1.5, 1.5), ["-radius = 4", "+radius = 6"]),
        ("gold-rush", "nugget", moved(30, 0), ["+at = [30, 0]"]),
        (
            "gold-rush",
            "cave-in",
            moved(0, 10),
            ['-at = [0, "100 + seam / 2"]', '+at = [0, "100 + seam / 2 + 10"]'],
        ),
        ("2", "coin", relabelled("x4", "x3"), ['-multiplier = "prize"', '+multiplier = "prize - 1"']),
        ("2", "summit", turned(-30), ["+rotate = -30"]),
        ("cups", "ramp", relabelled("0-", "2-"), ['-thickness = [0, "jump"]', '+thickness = [2, "jump"]']),
    ],
)
@pytest.mark.filterwarnings("ignore:.*(overlaps|juts out)")
def test_an_edit_on_a_sheet_changes_only_its_own_keys(files, board, pieces, change, lines):
    files.export(board)
    files.edit(pieces, change)
    assert files.update() == lines
    files.assert_kept()


def showing(board):
    found = {}
    for each in board.parts:
        key = (
            round(each.base, 6),
            round(each.highest, 6),
            each.multiplier,
            each.bonus,
            each.material.name,
            each.color,
        )
        found.setdefault(key, []).append(each.outline)
    return {key: shapely.union_all(outlines) for key, outlines in found.items()}


EDITS = [
    *(moved(7, -3), resized(1.25, 1.25), resized(0.7, 1.1), turned(25), redrawn(pulled)),
    *(painted("#abcdef"), relabelled(r"x\d", "x11"), relabelled(r"\d+mm", "9mm"), relabelled(r"\S+$", "new")),
    *(deleted, with_a_spot),
]


@pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")
@pytest.mark.parametrize("seed", [*range(11), 21, 32, 606])  # the last has print beside a hole that grows
def test_a_random_board_is_kept_and_then_takes_one_edit_as_a_plain_import_would(files, seed):
    files.export(written := random_board(seed))
    files.assert_kept()
    old = dicesim.load_board(files.board)
    name = random.Random(seed).choice([each.name for each in old.parts[1:]])
    files.edit(name, edit := EDITS[seed % len(EDITS)])
    try:
        files.update()
    except InputError as error:
        if not re.search("only one (copy|piece)|would drop|is cut off|has no place", str(error)):
            raise
        assert files.board.read_bytes() == written
        return
    files.assert_kept()
    text = files.board.read_bytes()
    assert (text[:4], text[-1:] == b"\n", text.count(b"#") >= written.count(b"#") or edit is deleted) == (
        written[:4],
        written[-1:] == b"\n",
        True,
    )
    assert text.count(b"\r\n") == (text.count(b"\n") if b"\r" in written else 0)
    before, after = (tomllib.loads(each.decode("utf-8-sig")) for each in (written, text))
    others = [each for each in before.pop("parts") if name not in each.values()]
    assert ([each for each in after.pop("parts") if each in others], after) == (others, before)
    if edit is not deleted or not any(each.name.startswith("top") for each in old.parts):
        ours = showing(dicesim.load_board(files.board))
        plain = showing(dicesim.import_board(files.drawing, files.board.with_name("plain.toml")))
        assert ours.keys() == plain.keys()
        assert all((ours[key] ^ plain[key]).buffer(-0.05 * MM).is_empty for key in ours)


@pytest.mark.parametrize(
    "change", [moved(0, 9), resized(2, 2), painted("red"), relabelled("x.*", "x7 printed"), deleted]
)
def test_an_edit_to_one_copy_of_a_repeat_is_refused(files, change):
    files.export("2")
    files.edit("ditch 2", change)
    files.assert_refused('the shape "ditch 2" .* only one copy of the part "ditch". Change every copy')


def test_what_would_lose_an_expression_or_cut_off_other_print_is_refused(files):
    files.export("starter")
    files.edit("bull", redrawn(pulled))
    files.assert_refused('the part "bull" .* would drop "bull" from its radius')
    files.export("gold-rush")
    files.edit("seam", moved(20, 0))
    files.assert_refused('the part "cave-in" would not be as it is drawn')


def test_a_corner_changes_alone_and_a_scale_stays(files):
    corners = '[["-w", 0], [20, 0], [20, 40], [5, 30], [0, 40]]'
    files.export(f"format = 1\nparams.w = 20\n{part('a', scale=2, thickness=2)}polygon = {corners}".encode())
    files.edit(
        "a",
        redrawn(lambda corners, _: np.where((corners == (10, -20)).all(axis=1)[:, None], (10, 0), corners)),
    )
    assert files.update()[1:] == [f"+polygon = {corners.replace('5, 30', '5, 20')}"]


def test_dragging_one_edge_of_a_piece_leaves_the_others_and_its_print_in_place(files):
    files.export("starter")
    files.edit("field", redrawn(lambda corners, _: corners + (corners > 0) * (40, 0)))
    assert [line.partition(" #")[0].strip() for line in files.update()[2:]] == [
        "+rect = [340, 300]",
        "+at = [20, 150]",
    ]


def test_a_new_name_is_followed_by_the_parts_on_it_and_by_its_goal(files):
    files.export("2")
    files.edit("summit", relabelled("summit", "high top"))
    assert files.update()[1::2] == [
        '+name = "high top"',
        '+on = "high top"',
        '+share."high top" = [0.1, 0.3]',
    ]
    files.assert_kept()


def test_what_stood_on_a_deleted_part_comes_down_unless_a_goal_needs_it(files):
    files.export("2")
    files.edit("summit", deleted)
    files.assert_refused("does not fit it: goals.share.summit")
    files.retype("share.summit", "# share.summit")
    with pytest.warns(DicesimWarning, match='are removed: "summit"'):
        assert files.update()[-2:] == ['-on = "summit"', '+on = "terrace"']


def test_edits_to_the_file_since_the_export_stay(files):
    files.export("starter")
    files.retype("value = 15", "value = 20")
    files.retype("multiplier = 2", "multiplier = 3")
    files.retype('name = "peg"', 'name = "post"')
    files.retype("# What", part("mine", radius=9, at=[90, 40], on="field", thickness=4) + "# What")
    files.assert_kept()
    files.edit("bull", moved(10, 0))
    assert files.update() == ["-at = [0, 140]", "+at = [10, 140]"]
    files.edit("ring", relabelled("x2", "x4"))
    files.assert_refused('the multiplier of "ring", and both have changed')
    assert files.update(overwrite=True) == ["-multiplier = 3", "+multiplier = 4"]


def test_one_sheet_can_be_edited_again_and_again_and_back(files):
    files.export("starter")
    for step, x in ((10, 10), (15, 25), (-25, 0)):
        files.edit("bull", moved(step, 0))
        assert files.update()[1] == f"+at = [{x}, 140]"
    assert files.board.read_text().count("# drawn") == 1


def test_a_part_that_was_taken_out_of_the_file_stays_out(files):
    files.export("starter")
    files.retype(re.search(r'(?s)\[\[parts]]\nname = "peg".*?\n\n', files.board.read_text())[0], "")
    with pytest.warns(DicesimWarning, match='no longer has "peg"'):
        files.assert_kept()


def test_a_piece_that_is_moved_on_the_sheet_is_told_to_keep_its_place(files):
    files.export("2")
    files.edit("coin", lambda _, group: group.set("transform", "translate(5 9)"))
    with pytest.warns(DicesimWarning, match='"coin".* does not move it on the board'):
        files.assert_kept()


@pytest.mark.parametrize(
    ("sheet", "board"), [("sheet-1.svg", "sheet-1.toml"), ("0.2.0/sheet.svg", "0.2.0/imported.toml")]
)
def test_an_earlier_releases_sheet_cannot_say_which_has_changed(files, sheet, board):
    shutil.copy(STORED / sheet, files.drawing)
    shutil.copy(STORED / board, files.board)
    files.assert_kept()
    files.edit("mat|lawn", relabelled(r"x\d", "x8"))
    files.assert_refused("the multiplier of .* nothing says which is newer")
    assert files.update(overwrite=True)[1:] == ["+multiplier = 8"]
    files.assert_kept()


def test_a_kits_sheet_updates_nothing(files):
    files.export("starter")
    dicesim.export_board(files.board, files.drawing, stock=2 * MM, overwrite=True)
    files.assert_refused("a kit's sheet .* Export the board without `stock=`")


def test_a_sheet_holds_no_comment_param_rule_or_file_name(files):
    field = part("a", rect=["secret", 60], at=[0, 30], thickness=2, multiplier=1, image="secret.png")
    files.export(f"format = 1  # secret\n[params]\nsecret = 60\n[rules]\ndice = 2\n{field}".encode())
    assert not re.search("secret|toml|dice =", files.drawing.read_text())


POND = '<rect inkscape:label="pond x1" x="20" y="10" width="200" height="150" fill="blue"/>'
LILY = '<circle inkscape:label="lily x5" cx="120" cy="80" r="10" fill="pink"/>'
PADS = [f'<rect inkscape:label="pad x2 3mm" x="{x}" y="20" width="30" height="20"/>' for x in (30, 70, 110)]
OWN = POND + LILY + "".join(PADS)
ADDED = """
# My own notes
[params]
lily = { value = 2, min = 1, max = 2 }
prize = 7

[goals]
share.lily = [0.1, 0.2]
"""


@pytest.fixture
def own(files):
    """A drawing that was imported, and whose file then got a scale, a param, a label, a part and a goal."""
    files.start(OWN)
    files.retype("multiplier = 5", 'multiplier = "prize"  # mine\nScale = "lily"')
    files.retype('name = "pad 3"', 'name = "pad 3"\nlabel = "Go"\nmaterial = "felt"')
    pegs = (
        part("peg", radius=3, at=[-50, 20], on="pond", thickness=9)
        + "repeat = { count = 3, step = [20, 0] }\n"
    )
    files.board.write_text(files.board.read_text() + pegs + ADDED)
    return files


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ('cx="120"', 'cx="150"', ["-at = [0, 80]", "+at = [30, 80]"]),
        ('r="10"', 'r="12"', ["-radius = 10", "+radius = 12"]),
        ('"pink"', '"red"', ['-color = "#ffc0cb"', '+color = "#ff0000"']),
        ("lily x5", "lily x5 1mm", ["-thickness = 0", "+thickness = 1"]),
        ('x="20" y="10"', 'x="10" y="10"', ["-at = [0, 75]", "+at = [-10, 75]"]),
        (
            'width="200"',
            'width="260"',
            ["-rect = [200, 150]", "-at = [0, 75]", "+rect = [260, 150]", "+at = [30, 75]"],
        ),
        ('x="110"', 'transform="rotate(-10 125 30)" x="110"', ["+rotate = 10"]),
        ('x="110"', 'x="240"', ["-at = [5, 130]", '-on = "pond"', "+at = [135, 130]"]),
    ],
)
def test_an_edit_to_a_users_own_drawing_changes_only_its_own_keys(own, old, new, lines):
    own.assert_kept()
    own.draw(OWN.replace(old, new))
    assert own.update() == lines
    own.assert_kept()


def test_a_drawing_that_is_saved_another_way_on_another_page_changes_nothing(own):
    k = 5.523
    curves = f"M130,80c0,{k} {k - 10},10 -10,10s-10,{k - 10} -10,-10 {10 - k},-10 10,-10 10,{10 - k} 10,10z"
    lily = f'<path style="fill:#ffc0cb" transform="scale(1.00003)" d="{curves}" inkscape:label="lily x5"/>'
    own.draw(f'<g transform="translate(31.7,12.3)">{OWN.replace(LILY, lily)}</g>')
    own.assert_kept()


def test_shapes_of_one_name_keep_their_parts_when_one_goes_and_another_comes(own):
    own.draw(OWN.replace(PADS[0], ""))
    with pytest.warns(DicesimWarning, match='are removed: "pad"'):
        assert {line[0] for line in own.update()} == {"-"}
    own.draw(OWN.replace(PADS[0], "") + PADS[0].replace('y="20"', 'y="90"'))
    assert {line[0] for line in own.update()} == {"+"}
    pads = {
        each.name: (each.zone, each.label)
        for each in dicesim.load_board(own.board).parts
        if each.multiplier == 2
    }
    assert pads == {"pad": ("pad", None), "pad 2": ("pad", None), "pad 3": ("pad", "Go")}


def test_new_print_goes_under_what_is_drawn_over_it_and_a_new_order_is_refused(own):
    halo = '<circle inkscape:label="halo x3" cx="120" cy="80" r="30"/>'
    own.draw(OWN.replace(LILY, halo + LILY))
    own.update()
    assert [each.name for each in dicesim.load_board(own.board).parts[:3]] == ["pond", "halo", "lily"]
    own.draw(OWN.replace(LILY, LILY + halo))
    own.assert_refused('"halo" is drawn over "lily"')


def test_the_width_of_the_first_import_holds(files):
    files.start(OWN, width=400 * MM)
    files.assert_kept()
    files.draw(OWN.replace('x="110"', 'x="200"'))
    with pytest.warns(DicesimWarning, match="juts out"):
        assert files.update(width=400 * MM) == ["-at = [10, 260]", "+at = [190, 260]"]


def test_a_file_with_no_records_keeps_its_expressions_and_needs_leave_for_the_rest(own):
    own.board.write_text(
        re.sub(r"(?m)^# drawn .*\n|\[\[parts]]\nname = .peg.(?:\n.+)*", "", own.board.read_text())
    )
    own.assert_kept()
    own.draw(OWN.replace('r="10"', 'r="12"'))
    own.assert_refused('the outline of "lily", and nothing says which is newer')
    assert own.update(overwrite=True)[:2] == ["-radius = 10", "+radius = 12"]
    own.draw(OWN.replace('r="10"', 'r="14"'))
    assert own.update() == ["-radius = 12", "+radius = 14"]


def test_without_leave_the_file_is_not_touched(own):
    with pytest.raises(InputError, match=r"already exists.*`update=True`"):
        dicesim.import_board(own.drawing, own.board)


DOT = '<circle inkscape:label="artwork" cx="{}" cy="{}" r="3" fill="{}"/>'.format
ART = OWN + DOT(120, 80, "red") + DOT(45, 30, "lime") + DOT(30, 150, "white")


def test_only_a_part_whose_artwork_has_changed_gets_a_new_picture(files):
    files.start(ART)
    files.assert_kept()
    old = files.contents()
    files.draw(art := ART.replace("lily x5", "lily x6").replace('cx="120"', 'cx="150.3"'))
    lines = files.update()
    assert lines[:2] == ["-at = [0, 80]", "+at = [30.3, 80]"]
    assert not any("130]" in line for line in lines)
    files.draw(art.replace("lime", "yellow"))
    [gone, come] = files.update()
    assert (gone[:6], come[:6]) == ("-image", "+image")
    assert all(files.contents()[name] == old[name] for name in old if name.endswith(".png"))
    files.assert_kept()


def test_a_users_own_image_stays_and_a_refusal_writes_no_picture(files):
    files.start(ART)
    Image.new("RGB", (2, 2)).save(files.board.with_name("mine.png"))
    files.board.write_text(re.sub(r"(?m)^image = .*", 'image = "mine.png"', files.board.read_text()))
    files.draw(ART.replace("lime", "yellow"))
    files.assert_kept()
    files.retype("multiplier = 5", "multiplier = 6")
    files.draw(ART.replace("x5", "x7") + DOT(125, 30, "red"))
    files.assert_refused("both have changed")


def test_a_piece_that_is_moved_from_under_its_print_does_not_move_that_print(tmp_path):
    out, sheet = Path(shutil.copy(dicesim.load_board("gold-rush").path, tmp_path)), tmp_path / "sheet.svg"
    dicesim.export_board(out, sheet)
    before, label = out.read_bytes(), 'inkscape:label="x1 1mm creek"'
    sheet.write_text(sheet.read_text("utf-8").replace(label, f'transform="translate(4,-3)" {label}'), "utf-8")
    with pytest.raises(dicesim.InputError, match=r'creek" has been moved without .*seam'):
        dicesim.import_board(sheet, out, update=True)
    assert out.read_bytes() == before


def test_a_row_that_is_moved_along_keeps_each_shapes_own_keys(files):
    def row(shift):
        cups = (f'<circle inkscape:label="cup x2" cx="{x + shift}" cy="60" r="15"/>' for x in (50, 110, 170))
        return '<rect inkscape:label="field x1" width="300" height="200"/>' + "".join(cups)

    files.start(row(0))
    files.retype("multiplier = 2", "multiplier = 9")
    for shift in (40, 100):
        files.draw(row(shift))
        files.update()
        cups = dicesim.load_board(files.board).parts[1:]
        assert [(round(each.outline.centroid.x / MM), each.multiplier) for each in cups] == [
            (shift - 100, 9),
            (shift - 40, 2),
            (shift + 20, 2),
        ]


def test_a_new_width_keeps_the_front_edge_and_the_file_keeps_its_permissions(files):
    files.start(OWN, width=0.45)
    files.board.chmod(0o600)
    files.update(width=0.3)
    assert dicesim.load_board(files.board).parts[0].outline.bounds[:3] == pytest.approx(
        (-0.15, 0, 0.15), abs=1e-6
    )
    assert files.board.stat().st_mode & 0o777 == 0o600


def test_what_is_added_to_a_sheet_is_never_put_in_the_wrong_place_or_dropped_in_silence(files):
    def with_added(shape):
        files.export(
            f"format = 1\n{part('mat', rect=[100, 100], at=[0, 50], thickness=2, multiplier=1)}".encode()
        )
        files.drawing.write_text(
            files.drawing.read_text("utf-8").replace("</svg>", f"{shape}</svg>"), "utf-8"
        )

    with_added('<circle inkscape:label="dot x9" cx="300" cy="60" r="9"/>')
    files.assert_refused("is not drawn over a piece")
    with_added('<circle inkscape:label="dot x9" cx="60" cy="60" r="9"/>')
    files.retype("at = [0, 50]", "at = [10, 50]")
    files.assert_refused('"mat", which has moved in the file')
    with_added('<text x="60" y="60">Go</text>')
    with pytest.warns(DicesimWarning, match="text and artwork on a sheet are left out"):
        files.assert_kept()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_keeps_its_encoding_and_takes_a_name_that_is_not_in_it(files, encoding):
    mat = part("mat", rect=[100, 100], at=[0, 50], thickness=2, multiplier=1)
    files.export(f"# Würfel\nformat = 1\n{mat}".encode(encoding))
    files.edit("mat", relabelled("mat$", "łąka"))
    dicesim.import_board(files.drawing, files.board, update=True)
    assert files.board.read_bytes().startswith("# Würfel\n".encode(encoding))
    assert [each.name for each in dicesim.load_board(files.board).parts] == ["łąka"]
