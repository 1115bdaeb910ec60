"""The intervals of runs whose dice are made up, so that the truth is known."""

import json
import re
from functools import cache

import numpy as np
import pytest

import dicesim
from dicesim import DicesimWarning
from dicesim.batch.runs import throws
from dicesim.batch.runs.report import heat_map_pictures
from dicesim.batch.runs.summary import ThrowCounts
from dicesim.batch.runs.throws import throws_needed
from dicesim.core import stats
from dicesim.model.dice import face_up
from tests.model.loading import board_from
from tests.scenes import part
from tests.scoring.rests import Poses, score

FIXED = {"aim": (0, 0.15), "speed": 1.5, "engine": "numba", "workers": 1}
NAMED = r'rare zone "spot" \(x100\)'


@cache
def spot_board(multiplier):
    return board_from(
        'format = 1\nname = "Spot"\n[params]\nradius = { value = 2, choices = [2, 3] }\n'
        + part("field", rect=[340, 320], at=[0, 160], thickness=0, multiplier=1)
        + part("spot", radius="radius", at=[160, 310], on="field", thickness=0, multiplier=multiplier)
        + "[goals]\naim = [0, 150]\nspeed = 1.5\nmean_points = [0, 100]"
    )


def dice(face, on_spot, multiplier):
    times = np.where(on_spot, multiplier, 1)
    zone = np.array(["field", "spot"], dtype=object)[on_spot.astype(int)]
    score = {"value": face, "multiplier": times, "bonus": 0 * face, "points": face * times}
    return {"face": face, "cocked": face < 0, "zone": zone, **score}


def drawn(random, count, multiplier, rate):
    return dice(random.integers(1, 13, count), random.random(count) < rate, multiplier)


def counted(table):
    counts = ThrowCounts()
    counts.add(table)
    return counts


def as_run(table, multiplier):
    """Those dice are laid on the board, and scored."""
    board, games = (
        spot_board(multiplier),
        {name: table[name] for name in ("game", "game_seed", "throw", "die") if name in table},
    )
    places = np.where((table["zone"] == "spot")[:, None], (0.16, 0.31, 0.009), (0, 0.16, 0.009))
    run = score(board, Poses(places, face_up(board.die, table["face"], np.zeros(len(places)))), **games)
    assert run.columns["points"].tolist() == table["points"].tolist()
    return run


def coverage(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


@pytest.mark.parametrize(
    ("multiplier", "rate", "count"), [(50, 0.002, 1000), (100, 0.001, 1000), (10, 0.02, 100)]
)
def test_mean_points_allow_for_a_rare_high_zone(multiplier, rate, count):
    random, truth = np.random.default_rng(1), 6.5 * (1 + rate * (multiplier - 1))
    tables = [drawn(random, count, multiplier, rate) for _ in range(300)]
    assert coverage((counted(each).mean_points(spot_board(multiplier)) for each in tables), truth) >= 0.95
    assert coverage((stats.mean(each["points"]) for each in tables), truth) < 0.92


def test_an_ordinary_run_has_nearly_students_interval_and_no_warning():
    table = drawn(np.random.default_rng(1), 1000, 3, 0.2)
    summary = as_run(table, 3).summary()
    assert (summary.mean_points.margin / stats.mean(table["points"]).margin, summary.warnings) == (
        pytest.approx(1, abs=0.12),
        [],
    )


def test_until_throws_on_while_a_zone_that_was_never_hit_could_move_the_mean(monkeypatch):
    random = np.random.default_rng(1)
    monkeypatch.setattr(throws, "_throw_planned", lambda _, rows: drawn(random, len(rows), 100, 0))
    run = dicesim.throw(spot_board(100), until=0.5, **FIXED)
    # No hit in n throws leaves a share of up to 3.7 / n, and a hit scores 650 on average.
    assert len(run) == 5000 > 3.7 * 650 / 0.5
    with pytest.warns(DicesimWarning, match=NAMED):
        assert run.summary().mean_points.margin <= 0.5
    first = counted({name: column[:1000] for name, column in run.columns.items()})
    assert throws_needed(first, run.board, 0.5) == pytest.approx(5000, rel=0.25)


def test_a_zone_is_no_longer_warned_of_once_it_is_well_known():
    random = np.random.default_rng(1)
    cases = ((1000, 0.001), (20_000, 0.001), (200_000, 0), (20, 0.3))
    warned = [bool(counted(drawn(random, n, 100, rate)).warnings(spot_board(100))) for n, rate in cases]
    assert warned == [True, False, False, False]


def test_the_warning_reaches_the_terminal_the_page_and_json(tmp_path, dicesim_cli):
    run = dicesim.throw(spot_board(100), 40, seed=1, out=tmp_path / "run.parquet", **FIXED)
    result = dicesim_cli("report", "run.parquet", "--out", "run.html", "--json")
    [warning] = json.loads(result.stdout)["warnings"]
    assert result.stderr.count(f"Warning: {warning}") == 1
    assert "rare zone &#34;spot&#34; (x100)" in (tmp_path / "run.html").read_text(encoding="utf-8")
    with pytest.warns(DicesimWarning, match=NAMED):
        comparison = dicesim.compare(run, run)
    assert comparison.warnings == [warning]
    assert comparison.changes[0].difference.high > 650 / 40


def test_a_sweep_warns_once_and_allows_for_the_zone():
    with pytest.warns(DicesimWarning) as caught:
        swept = dicesim.sweep(spot_board(100), "radius", throws=100, seed=1, workers=1)
    rare, same = swept.warnings
    assert [str(each.message) for each in caught] == [rare, same]
    assert re.search(NAMED, rare)
    assert "gave the same figures" in same
    assert swept.measured[2]["mean points"].margin > 650 / 100


def whole_games(random, games, copies):
    """In each game, every die is repeated. So the games tell no more than if it were not."""
    table = drawn(random, games * 10, 3, 0.3)
    game = np.repeat(np.arange(games), 10)
    return {
        name: np.repeat(column, copies)
        for name, column in (table | {"game": game, "game_seed": game}).items()
    }


def test_related_dice_of_one_game_count_for_less():
    random, board = np.random.default_rng(1), spot_board(3)
    found = [counted(whole_games(random, 15, copies=3)).summary(board) for _ in range(200)]
    for estimates, truth in (
        ([each.zones[1].share for each in found], 0.3),
        ([each.faces[12] for each in found], 1 / 12),
        ([each.mean_points for each in found], 6.5 * 1.6),
    ):
        assert 0.93 <= coverage(estimates, truth) < 1
    assert 0.01 <= np.mean([each.fairness_p < 0.05 for each in found]) <= 0.07


def test_games_give_the_same_summary_in_any_blocks_and_one_game_gives_no_interval():
    table, counts = whole_games(np.random.default_rng(1), 9, copies=7), ThrowCounts()
    for games in ([0], [], range(1, 9)):
        counts.add({name: column[np.isin(table["game"], games)] for name, column in table.items()})
        if games == [0]:
            one = counts.summary(spot_board(3))
    assert counts.summary(spot_board(3)) == counted(table).summary(spot_board(3))
    assert (one.mean_points.low, one.fairness_p, one.zones[0].share.ends()) == (None, None, "0.00 to 1.00")


@pytest.mark.parametrize("of_games", [True, False], ids=["games", "handfuls"])
def test_comparisons_and_summaries_allow_alike_for_related_dice(of_games):
    def run_of(copies):
        table = whole_games(np.random.default_rng(1), 40, copies)
        if not of_games:
            table |= {"throw": table.pop("game"), "die": np.tile(np.arange(10 * copies), 40)}
        return as_run(table, 3)

    few, copied = run_of(1), run_of(9)
    points, *_ = dicesim.compare(few, copied).changes
    assert points.second.margin == pytest.approx(copied.summary().mean_points.margin)
    assert points.second.margin == pytest.approx(points.first.margin, rel=0.15)  # and not a third of it
    assert points.difference.margin > points.first.margin


def test_a_heat_map_needs_only_x_and_y():
    table = {"x_mm": np.zeros(4), "y_mm": np.full(4, 100.0)}
    status = np.array(["settled", "off_table", "settled", "timed_out"], dtype=object)
    pictures = heat_map_pictures(
        {"A": (spot_board(3), table), "B": (spot_board(3), table | {"status": status})}
    )
    assert [picture.caption.split()[1] for picture in pictures] == ["100.0%", "75.0%"]


def test_an_interval_allows_for_a_heavy_penalty_that_has_not_come_up():
    board = board_from(
        "format = 1\n"
        + part("lawn", rect=[300, 300], at=[0, 150], thickness=0, multiplier=1)
        + part("mine", radius=5, at=[0, 150], thickness=0, bonus=-5000)
    )
    face, counts = np.arange(1200) % 12 + 1, ThrowCounts()
    scores = {"face": face, "cocked": face < 0, "zone": np.full(1200, "lawn", object), "points": face}
    counts.add(scores | {"multiplier": face * 0 + 1, "value": face, "bonus": face * 0})
    # A zone that takes 1 throw in 500 is missed by 1,200 throws 9% of the time.
    assert counts.mean_points(board).low < 6.5 - 5000 / 500
    assert counts.mean_points(board).high < 7
    assert '"mine" (-5000)' in counts.warnings(board)[0]
