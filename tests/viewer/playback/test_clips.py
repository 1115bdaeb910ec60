"""What clip sources put on the screen, without drawing it."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.batch.runs.selection import select
from dicesim.core.arrays import Rests, Touch, Track
from dicesim.scoring.scores import resting_dice
from dicesim.viewer.playback.captions import label_for
from dicesim.viewer.playback.throws import StoredThrows
from tests.core.units import MM
from tests.scenes import part, table
from tests.viewer.clips import clips_of, replayed

THROWS = {"aim": (0, 0.15), "speed": 1.55, "push": -0.004}


def places(run):
    return np.column_stack([run.columns[f"{axis}_mm"] for axis in "xyz"]) / 1000


def ends(clips):
    return np.array([clip.dice_at(clip.duration)[0].position for clip in clips])


@pytest.fixture(scope="module")
def run():
    return dicesim.throw(1, 40, seed=1, **THROWS)


def test_a_saved_game_is_replayed_from_its_paths_to_its_winner():
    game = dicesim.load_game(Path(__file__).parents[2] / "stored" / "game-1.json")
    clips = replayed(game)
    assert clips[0].assembles
    assert sum(clip.thrown is not None for clip in clips) == sum(
        e.event in ("throw", "roll_off") for e in game.events
    )
    winner = clips[-1].after.scoreboard.standings[0]
    assert (winner.name, winner.total, winner.to_play) == (
        game.seats[game.winners[0]].name,
        max(game.totals),
        True,
    )
    assert winner.tally.endswith(f"= {winner.total}")
    for before, clip in itertools.pairwise(
        clip for clip in clips if clip.dice and clip.during.scoreboard.title == "Round 1"
    ):
        if len(clip.dice) == len(before.dice) + 1:
            lying = [die.position for die in clip.dice_at(0)[:-1]]
            assert lying == pytest.approx(
                np.array([die.position for die in before.dice_at(before.duration)]), abs=1e-9
            )


def test_a_runs_throws_end_exactly_as_their_rows_say(run):
    on_ring = select(run, ["zone=ring", "face >= 4"])
    clips = clips_of(StoredThrows(on_ring, ""))
    assert len(clips) == np.sum((run.columns["zone"] == "ring") & (run.columns["face"] >= 4)) > 3
    assert np.array_equal(ends(clips), places(on_ring))
    assert [clip.after.label.text for clip in clips] == [
        f"{face} x 2 = {2 * face}" for face in on_ring.columns["face"]
    ]
    assert all(clip.after.lit == (("ring", 2, 0),) and clip.stops_at > 1 for clip in clips)


def test_a_throw_that_now_ends_differently_gets_a_warning_and_its_stored_rest(run):
    row = select(run, ["throw=7"])
    moved = replace(row, columns=row.columns | {"x_mm": row.columns["x_mm"] + 1})
    with pytest.warns(dicesim.DicesimWarning, match="Throw 7 now ends differently"):
        assert np.array_equal(ends(clips_of(StoredThrows(moved, ""))), places(moved))


def test_a_stored_throw_that_starts_under_the_table_is_not_thrown_again(run):
    row = select(run, ["throw=7"])
    buried = replace(row, columns=row.columns | {"start_z_mm": np.array([-100.0])})
    with pytest.warns(dicesim.DicesimWarning, match="Throw 7 starts inside the table"):
        [clip] = clips_of(StoredThrows(buried, ""))
    assert [len(track.times) for _, track in clip.dice] == [1]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("zone=rign", 'Did you mean "ring"'),
        ("zoen=ring", 'Did you mean "zone"'),
        ("face=x", "holds numbers"),
        ("throw=40", "none of the 40"),
        ("bull", "not a condition"),
    ],
)
def test_a_faulty_condition_is_refused(run, condition, message, dicesim_cli, tmp_path):
    run.save(tmp_path / "run.csv")
    refused = dicesim_cli("watch", "run.csv", "--where", condition)
    assert (refused.returncode, message in refused.stderr) == (2, True)


def test_endless_throws_are_those_of_the_run_with_the_same_seed(run, watch):
    shown = watch("watch", "--board", 1, "--aim", "0,150", "--speed", 1.55, "--push", -4, "--seed", 1)
    clips = clips_of(shown.source, most=6)
    assert ends(clips[1:]) == pytest.approx(places(run)[:5], abs=1e-9)


@pytest.mark.parametrize(
    ("y", "z", "touch", "text", "note"),
    [
        (530, 11, Touch.LAUNCH_ZONE, "12 x 2 = 24", ""),
        (530, 11, Touch.BOARD, "foul", ""),
        (470, 9, Touch.LAUNCH_ZONE, "missed", ""),
        (492, 9, Touch.LAUNCH_ZONE, "touching only", ""),
        (552, 11, Touch.LAUNCH_ZONE, "12 x 2 = 24", "touching only: x5"),
    ],
)
def test_a_label_gives_the_score_or_why_not(y, z, touch, text, note):
    low = part("low", rect=[99, 100], at=[0, 550], thickness=2, multiplier=2)
    board = table(low + part("high", rect=[99, 40], at=[0, 580], on="low", thickness=2, multiplier=5))
    rests = Rests(np.array([[0, y, z]]) * MM, np.array([[1.0, 0, 0, 0]]), np.array([0]), np.array([touch]))
    [rest] = resting_dice(board, rests)
    assert label_for(board, 0, rest, Track(np.zeros(1), rests.position, rests.orientation))[1:] == (
        text,
        note,
    )
