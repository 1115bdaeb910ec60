"""Plans and charts say all that they should, inside their pictures."""

import io
import re

import numpy as np
import pytest
from PIL import Image

import dicesim
from dicesim.reports.board_plans import Landings, heat_maps, plan
from dicesim.reports.charts import drawn
from tests.model.loading import board_from
from tests.scenes import part


def test_every_part_of_the_dartboard_is_named_with_no_lines_across_it():
    board = dicesim.load_board("dartboard")
    figure = plan(board)
    key = dict(
        re.match(r"(\w+): ([a-z ]*[a-z])", text.get_text()).groups() for text in figure.legends[0].texts
    )
    marks = [text.get_text().split() for text in figure.axes[0].texts[:-1]]
    assert ["d"] in marks  # too narrow for its points, which are in the key
    named = [(key[letter], points[0] if points else "\u00d725") for letter, *points in marks]
    assert sorted([*named, (key["Hidden"], "")]) == sorted((each.name, each.scoring) for each in board.parts)


def test_a_near_launch_zone_is_in_the_plan_and_a_far_one_is_marked_on_its_side():
    zones = "[launch]\ngap = 0\n[launches.east]\nat = [900, 50]\nrotate = 90\nlabel = 'Sun'\n"
    field = part("field", rect=[100, 100], at=[0, 50], thickness=2)
    [axes] = plan(board_from(f"format = 1\n{zones}{field}")).axes
    _, near, far = axes.texts
    assert (near.get_text(), near.get_position()) == ("\u2191 launch\nflick, roll", pytest.approx((0, -100)))
    assert (far.get_text(), axes.get_ylim()[0] < -200) == ("\u2190 east (Sun)\nat 900, 50", True)
    assert far.get_position() == pytest.approx((axes.get_xlim()[1], 50), abs=3)


def test_a_zones_label_keeps_off_decoration():
    mat = part("mat", rect=[280, 400], at=[0, 200], thickness=2, multiplier=1)
    river = part("river", rect=[280, 40], at=[0, 200], on="mat", thickness=0)
    on_mat, on_river, _ = plan(board_from(f"format = 1\n{mat}{river}")).axes[0].texts
    assert abs(on_mat.get_position()[1] - 200) > 20 > abs(on_river.get_position()[1] - 200)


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
    figure = plan(board_from(f"format = 1\n{pegs}{ramp}"))
    drawn(figure, "png")
    *texts, _ = figure.axes[0].texts
    boxes = [text.get_window_extent().shrunk(0.9, 0.9) for text in texts]
    assert (len(texts), sum(box.count_overlaps(boxes) for box in boxes)) == (11, 11)
    assert texts[0].get_text() == "ramp\nrises \u2192 3 to 12 mm"
