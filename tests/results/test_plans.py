"""Plans and charts say all that they should, inside their pictures."""

import io
import re

import numpy as np
import pytest
from PIL import Image

import dicesim
from benchmarks.scenes import part
from dicesim.board import read_board
from dicesim.reports.board_plans import Landings, heat_maps, plan
from dicesim.reports.charts import drawn


def test_every_part_of_the_dartboard_is_named_with_no_lines_across_it():
    board = dicesim.load_board("dartboard")
    figure = plan(board)
    key = dict(
        re.match(r"(\w+): ([a-z ]*[a-z])", text.get_text()).groups() for text in figure.legends[0].texts
    )
    marks = [text.get_text().split("\n") for text in figure.axes[0].texts]
    named = [(key[letter], points) for letter, points in marks]
    assert sorted([*named, (key["Hidden"], "")]) == sorted((each.name, each.scoring) for each in board.parts)


def test_a_gap_of_nothing_has_no_sign():
    assert plan(dicesim.load_board("cascade")).axes[0].get_xlabel().endswith("y = 0.")


@pytest.mark.parametrize("name", [3, "cascade"])
def test_no_label_runs_off_a_plan_or_a_heat_map(name):
    board = dicesim.load_board(name)
    [(heat, _)] = heat_maps([Landings(board, np.random.default_rng(1).normal(100, 90, (300, 2)), 300)])
    for figure in (plan(board), heat):
        pixels = np.asarray(Image.open(io.BytesIO(drawn(figure, "png"))).convert("L"))
        assert min(edge.min() for edge in (pixels[:3], pixels[-3:], pixels[:, :3], pixels[:, -3:])) == 255


def test_labels_of_small_parts_keep_apart_and_a_ramp_says_which_way_it_rises():
    pegs = "".join(part(f"peg {x}", radius=1, at=[3 * x, 50], thickness=9) for x in range(10))
    ramp = part("ramp", rect=[100, 150], at=[0, 300], rotate=90, thickness=[12, 3])
    figure = plan(read_board(f"format = 1\n{pegs}{ramp}"))
    drawn(figure, "png")
    texts = figure.axes[0].texts
    boxes = [text.get_window_extent().shrunk(0.9, 0.9) for text in texts]
    assert (len(texts), sum(box.count_overlaps(boxes) for box in boxes)) == (11, 11)
    assert texts[0].get_text() == "ramp\nrises \u2192 3 to 12 mm"
