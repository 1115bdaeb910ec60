"""Flight in closed form, against the engine's own steps."""

import math

import numpy as np

from dicesim import Aim, load_board
from dicesim.model.dice import d12
from dicesim.physics import Accuracy
from dicesim.throwing import HANDS, launch
from tests import scenes
from tests.core.units import MM

STEPS_ALONE = Accuracy("steps alone", math.inf, 61440, flies=False)


def test_flight_and_its_first_bounce_match_very_short_steps(new_world):
    hops, steps = new_world(scenes.table()), new_world(scenes.table(), STEPS_ALONE)
    thrown, falling, bounced = scenes.tumbles(20, 1.0, seed=1), [], []
    for index in range(len(thrown)):
        a, b = (
            world.throw_together(thrown.take([index]), record=True, at_most=0.09) for world in (hops, steps)
        )
        (here, turn), (there, other_turn) = (toss.tracks[0].at(np.array([0.0375])) for toss in (a, b))
        falling.append((np.linalg.norm(here - there), scenes.angle_between(turn, other_turn)[0]))
        bounced.append(np.linalg.norm(a.samples[0][1].spin[-1] - b.samples[0][1].spin[-1]) * d12().radius)
    assert (np.max(falling, axis=0) < (0.05 * MM, 1e-3)).all()
    # Steps add up to half a percent to a bounce, in pushing the die back out.
    assert np.median(bounced) < 0.005


def test_flight_over_rims_and_ramps_passes_through_nothing(new_world):
    board = load_board(3)
    world = new_world(board)
    thrown = launch(board, Aim("flick", (0, 0.3), 2.3, -0.003), HANDS["steady"], 1, range(10))
    for index in range(len(thrown)):
        [track] = world.throw_together(thrown.take([index]), record=True).tracks
        assert world.overlaps(track.position, track.orientation).max() < 0.5 * MM
