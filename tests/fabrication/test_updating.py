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
from benchmarks.scenes import part
from dicesim import DicesimWarning, InputError
from dicesim.board import shipped_boards
from dicesim.board.toml.reading import shipped_games
from dicesim.core.units import MM
from tests.fabrication.conftest import SPACES
from tests.fabrication.random_boards import random_board

LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
STORED = Path(__file__).parents[1] / "stored"
SHIPPED = shipped_boards() | {name: path for name, path in shipped_games().items() if name != "dice-attack"}


class Files:
    """A board file and its drawing."""

    def __init__(self, folder):
        self.board, self.drawing = folder / "b.toml", folder / "b.svg"

    def export(self, board):
        self.board.write_bytes(SHIPPED[board].read_bytes() if board in SHIPPED else board)
        with warnings.catch_warnings(action="ignore"):
            dicesim.export_board(self.board, self.drawing, overwrite=True)

    def draw(self, body):
        self.drawing.write_text(f'<svg {SPACES} width="300mm" height="200mm" viewBox="0 0 300 200">{body}</svg>')

    def start(self, body, **options):
        self.draw(body)
        dicesim.import_board(self.drawing, self.board, **options)

    def retype(self, old, new):
        assert old in (text := self.board.read_text(encoding="utf-8"))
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
        rings = [np.array(re.findall(r"([-\d.]+),([-\d.]+)", ring), float) for ring in path.get("d").split("Z")[:-1]]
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
    group.append(ElementTree.fromstring(f'<circle {SPACES} inkscape:label="spot x9" cx="{x}" cy="{y}" r="4"/>'))


@pytest.mark.parametrize("name", SHIPPED)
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
        ("starter", "bull", relabelled("x5", "x6 +2 felt"), ["-multiplier = 5", "+multiplier = 6", "+bonus = 2", '+material = "felt"']),
        ("starter", "peg.*", relabelled("15mm", "2cm"), ["-thickness = 15", "+thickness = 20"]),
        ("starter", "peg.*", resized(1.5, 1.5), ["-radius = 4", "+radius = 6"]),
        ("gold-rush", "nugget", moved(30, 0), ["+at = [30, 0]"]),
        ("gold-rush", "cave-in", moved(0, 10), ['-at = [0, "100 + seam / 2"]', '+at = [0, "100 + seam / 2 + 10"]']),
        ("2", "coin", relabelled("x6", "x5"), ['-multiplier = "prize"', '+multiplier = "prize - 1"']),
        ("2", "summit", turned(-30), ["+rotate = -30"]),
        ("cups", "ramp", relabelled("0-", "2-"), ['-thickness = [0, "jump"]', '+thickness = [2, "jump"]']),
    ],
)
@pytest.mark.filterwarnings("ignore:.*(overlaps|overhangs)")
def test_an_edit_on_a_sheet_changes_only_its_own_keys(files, board, pieces, change, lines):
    files.export(board)
    files.edit(pieces, change)
    assert files.update() == lines
    files.assert_kept()


def showing(board):
    found = {}
    for each in board.parts:
        key = (round(each.base, 6), round(each.highest, 6), each.multiplier, each.bonus, each.material.name, each.color)
        found.setdefault(key, []).append(each.outline)
    return {key: shapely.union_all(outlines) for key, outlines in found.items()}


EDITS = [
    *(moved(7, -3), resized(1.25, 1.25), resized(0.7, 1.1), turned(25), redrawn(pulled)),
    *(painted("#abcdef"), relabelled(r"x\d", "x11"), relabelled(r"\d+mm", "9mm"), relabelled(r"\S+$", "new")),
    *(deleted, with_a_spot),
]


@pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")
@pytest.mark.parametrize("seed", range(33))
def test_a_random_board_is_kept_and_then_takes_one_edit_as_a_plain_import_would(files, seed):
    files.export(written := random_board(seed))
    files.assert_kept()
    old = dicesim.load_board(files.board)
    name = random.Random(seed).choice([each.name for each in old.parts[1:]])
    files.edit(name, edit := EDITS[seed % len(EDITS)])
    try:
        files.update()
    except InputError as error:
        assert re.search("only one (copy|piece)|would drop|would not be as it is drawn|printed clear", str(error))
        assert files.board.read_bytes() == written
        return
    files.assert_kept()
    text = files.board.read_bytes()
    assert (text[:4], text[-1:] == b"\n", text.count(b"#") >= written.count(b"#") or edit is deleted) == (written[:4], written[-1:] == b"\n", True)
    assert text.count(b"\r\n") == (text.count(b"\n") if b"\r" in written else 0)
    before, after = (tomllib.loads(each.decode("utf-8-sig")) for each in (written, text))
    others = [each for each in before.pop("parts") if name not in each.values()]
    assert ([each for each in after.pop("parts") if each in others], after) == (others, before)
    if edit is not deleted or not any(each.name.startswith("top") for each in old.parts):
        ours = showing(dicesim.load_board(files.board))
        plain = showing(dicesim.import_board(files.drawing, files.board.with_name("plain.toml")))
        assert ours.keys() == plain.keys()
        assert all((ours[key] ^ plain[key]).buffer(-0.05 * MM).is_empty for key in ours)
