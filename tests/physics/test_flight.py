"""Flight in closed form, against the engine's own steps."""

import math

import numpy as np
import pytest

from benchmarks import scenes
from dicesim.board import load_board
from dicesim.core import rotations
from dicesim.core.units import MM
from dicesim.dice import d12
from dicesim.physics import Accuracy, World
from dicesim.physics.bullet import State
from dicesim.physics.flight import flown, next_hop
from dicesim.throwing import HANDS, Aim, launch

STEPS_ALONE = Accuracy("steps alone", math.inf, 61440, flies=False)


def lowest(state):
    return (
        state.position[2]
        + (d12().core @ rotations.matrices(np.array(state.orientation))[2]).min()
        - d12().edge_radius
    )


@pytest.mark.parametrize("spin", [0, 10, 100, 1000])
def test_a_hop_ends_at_the_first_touch(spin):
    random = np.random.default_rng(spin)
    for orientation in scenes.any_orientation(random, 20):
        state = State(
            (0, 0, 0.015),
            orientation.tolist(),
            (1, 0, random.uniform(-1, 0.3)),
            random.normal(0, spin, 3).tolist(),
        )
        while not (hop := next_hop(d12(), state, floor=0.002, at_most=1)).lands:
            state = flown(state, hop.seconds)
        heights = [lowest(flown(state, time)) - 0.002 for time in np.linspace(0, hop.seconds, 60)]
        assert -0.012 * MM < min(heights) <= heights[-1] < 0


def test_flight_and_its_first_bounce_match_very_short_steps():
    hops, steps = World(scenes.table()), World(scenes.table(), STEPS_ALONE)
    thrown, falling, bounced = scenes.tumbles(20, 1.0, seed=1), [], []
    for index in range(len(thrown)):
        a, b = (world.toss(thrown.take([index]), record=True, at_most=0.09) for world in (hops, steps))
        (here, turn), (there, other_turn) = (toss.tracks[0].at(np.array([0.0375])) for toss in (a, b))
        falling.append((np.linalg.norm(here - there), rotations.angle_between(turn, other_turn)[0]))
        bounced.append(np.linalg.norm(a.samples[0][1].spin[-1] - b.samples[0][1].spin[-1]) * d12().radius)
    assert (np.max(falling, axis=0) < (0.05 * MM, 1e-3)).all()
    # Steps add up to half a percent to a bounce, in pushing the die back out.
    assert np.median(bounced) < 0.005


def test_a_die_that_is_not_wholly_above_a_ceiling_does_not_fly():
    rising = State((0, 0, 0.0109), (1, 0, 0, 0), (1, 0, 1), (0, 0, 0))
    assert next_hop(d12(), rising, floor=0.002, at_most=1)
    assert next_hop(d12(), rising, floor=0.002, at_most=1, from_above=True) is None


def test_flight_over_rims_and_ramps_passes_through_nothing():
    board = load_board(3)
    world = World(board)
    thrown = launch(board, Aim("flick", (0, 0.3), 2.3, -0.003), HANDS["steady"], 1, range(10))
    for index in range(len(thrown)):
        [track] = world.toss(thrown.take([index]), record=True).tracks
        assert world.overlaps(track.position, track.orientation).max() < 0.5 * MM
