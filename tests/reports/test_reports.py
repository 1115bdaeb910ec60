import base64
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import dicesim
from dicesim.batch.runs.summary import points_limits
from dicesim.reports import board_plans, charts
from tests import scenes
from tests.model.loading import board_from

pytestmark = pytest.mark.usefixtures("quick_aims")

HOSTILE = "<script>alert(1)</script> & $\\frac$ [red]x 的"
THROW = {"aim": ((-0.1, 0.1), 0.15), "speed": (1.3, 1.7), "workers": 1}


class Read(HTMLParser):
    """A page's tags, its words, and the words of each picture."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.words, self.pictures = set(), [], {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        given = dict(attributes)
        assert all(given.get(name, "data:").startswith("data:") for name in ("src", "href"))
        if tag == "img":
            drawing = ElementTree.fromstring(base64.b64decode(given["src"].split(",")[1]))
            self.pictures[given["alt"]] = list(drawing.itertext())

    def handle_data(self, data):
        self.words.append(data)


@pytest.fixture(scope="module")
def run():
    part = scenes.part("lawn", rect=[300, 300], at=[0, 150], thickness=0, multiplier=2)
    return dicesim.throw(
        board_from(f"format = 1\nname = '{HOSTILE}'\n{part}zone = '{HOSTILE}'"), 60, seed=1, **THROW
    )


def test_a_report_stands_alone_has_the_figures_and_keeps_names_as_text(run, tmp_path):
    dicesim.report(run, tmp_path / "run.html")
    page = Read(tmp_path / "run.html")
    assert "script" not in page.tags
    assert {HOSTILE, f"{HOSTILE} x2", f"{run.summary().mean_points.value:.2f}"} <= set(page.words)
    assert any(
        text.startswith("<script>alert(1)") for text in page.pictures["The zone that each die sat on."]
    )
    assert sum(caption.startswith("Mean points") for caption in page.pictures) == 3
    with pytest.raises(dicesim.InputError, match="already exists"):
        dicesim.report(run, tmp_path / "run.html")


def test_names_are_printed_as_they_are(run, tmp_path, dicesim_cli):
    run.save(tmp_path / "run.parquet")
    assert f"{HOSTILE} x2" in dicesim_cli("report", "run.parquet").stdout


def test_the_heat_map_puts_dice_where_they_stopped():
    stopped = np.array([(100, 40)] * 3 + [(-120, 300), (0, -900)])
    runs = [board_plans.Landings(dicesim.load_board(1), stopped, throws) for throws in (8, 80)]
    (figure, shown), (fainter, _) = board_plans.heat_maps(runs)
    [mesh] = figure.axes[0].collections
    assert fainter.axes[0].collections[0].get_clim() == mesh.get_clim()
    row, column = np.unravel_index(mesh.get_array().argmax(), mesh.get_array().shape)
    low, high = mesh.get_coordinates()[[row, row + 1], [column, column + 1]]
    assert ((low <= (100, 40)) & (high >= (100, 40))).all()
    assert (mesh.get_array().sum() * np.prod(high - low) / 100, shown) == pytest.approx((0.5, 0.5))


def test_points_are_plotted_against_what_was_varied():
    speeds = np.repeat([1.0, 2.0, 3.0], 4)
    line = charts.points_against("Speed", speeds, speeds**2).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[1, 1], [2, 4], [3, 9]]


def test_two_runs_are_compared_pair_by_pair_only_if_they_share_random_numbers(tmp_path, dicesim_cli):
    first, other = (dicesim.throw(1, 1000, seed=seed, **THROW) for seed in (1, 2))
    first.save(tmp_path / "a.csv")
    dicesim.score(dicesim.load_board(1, {"ring": 130}), tmp_path / "a.csv").save(tmp_path / "b.csv")
    assert not dicesim.compare(first, other).paired
    printed = json.loads(dicesim_cli("report", "a.csv", "b.csv", "--out", "both.html", "--json").stdout)
    changes = {change["measure"]: change["difference"] for change in printed["changes"]}
    assert printed["paired"]
    assert changes["mean points"]["low"] > 0
    assert changes["on ring"]["value"] == pytest.approx(-changes["on field"]["value"], abs=0.02)
    assert "mean points *" in Read(tmp_path / "both.html").words


def test_a_match_is_reported_with_its_throws_and_compared_only_with_a_match(easy, run, tmp_path):
    match = dicesim.match(1, "steady,steady", [dicesim.load_board(easy, {"times": 6})], seed=1)
    dicesim.report(match, tmp_path / "match.html")
    assert {"Wins by hand", "Board 1: Easy", "lawn x6"} <= set(Read(tmp_path / "match.html").words)
    dicesim.report(match, tmp_path / "two.html", against=match)
    assert "rounds a game" in Read(tmp_path / "two.html").words
    with pytest.raises(dicesim.InputError, match="two runs, or two matches"):
        dicesim.compare(run, match)


@pytest.mark.parametrize(
    ("name", "message"),
    [("game-1.json", "replay a saved game with `watch`"), ("diceland-match-1.csv", "that `match` wrote")],
)
def test_a_file_that_cannot_be_reported_is_recognised(name, message, tmp_path):
    alone = shutil.copy(Path(__file__).parents[1] / "stored" / name, tmp_path)
    with pytest.raises(dicesim.InputError, match=message):
        dicesim.report(alone, tmp_path / "report.html")


def test_cells_that_are_totalled_in_blocks_miss_no_sample(monkeypatch):
    monkeypatch.setattr(charts, "_BLOCK", 7)
    x, y, weights = np.random.default_rng(1).random((3, 100))
    expected, *edges = np.histogram2d(x, y, 4, weights=weights)
    assert charts.cell_totals(x, y, edges, weights) == pytest.approx(expected)


def test_charts_reach_down_to_negative_means():
    pit = scenes.part("pit", rect=[300, 300], at=[0, 150], thickness=0, multiplier=-1)
    limits, speed, points = (
        points_limits(board_from(f"format = 1\n{pit}")),
        np.linspace(0.5, 1.2, 300),
        np.full(300, -7),
    )
    assert charts.points_against("", speed, points, limits).axes[0].get_ylim()[0] < -7
    assert charts.points_over(("", speed), ("", speed), points).axes[0].collections[0].get_clim()[0] <= -7
