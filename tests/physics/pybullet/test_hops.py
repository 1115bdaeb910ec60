"""The closed form with which PyBullet skips free flight."""

import numpy as np
import pytest

from dicesim.core import rotations
from dicesim.core.units import MM
from dicesim.model.dice import d12
from dicesim.physics.pybullet.client import State
from dicesim.physics.pybullet.steps import flown, next_hop
from tests import scenes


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
