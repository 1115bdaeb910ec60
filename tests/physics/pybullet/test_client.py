"""What only PyBullet has. All that both engines do is tested in the folder above."""

import numpy as np
import pytest

from dicesim import load_board
from dicesim.model.dice import box, d6, d12
from dicesim.physics.pybullet import client
from dicesim.physics.pybullet.client import SCALE, Client, State, pybullet
from dicesim.physics.pybullet.steps import flown, next_hop
from tests import scenes
from tests.core import rotations
from tests.core.units import MM
from tests.scenes import PYBULLET, table

BRICK = box((12 * MM, 18 * MM, 30 * MM), 0.5 * MM)


@pytest.mark.parametrize(
    "die", [d12(), d6(), BRICK, box((0.1, 0.1, 0.1), mass=0.37, inertia=(8e-4, 7e-4, 6e-4))]
)
def test_pybullet_holds_the_inertia_of_the_die(die):
    engine = Client(table(die=die))
    body = engine.add_die(State((0, 1, 1), (1, 0, 0, 0), (0, 0, 0), (0, 0, 0)))
    mass, _, moments, *_ = pybullet.getDynamicsInfo(body, -1, engine._client)
    assert [moment / mass / SCALE**2 * die.mass for moment in moments] == pytest.approx(die.inertia, rel=0.01)


def test_rebuilding_the_engine_to_free_memory_changes_nothing(monkeypatch):
    board = load_board(2)
    thrown = scenes.varied_throws(board, 10, seed=1)
    expected = PYBULLET.new_world(board).throw_each(thrown)
    monkeypatch.setattr(client, "_BODIES_PER_WORLD", 2)
    again = PYBULLET.new_world(board).throw_each(thrown)
    assert all(np.array_equal(getattr(again, name), column) for name, column in vars(expected).items())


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
