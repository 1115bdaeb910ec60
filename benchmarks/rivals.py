"""Two plain ways to throw the same dice, for `speed.py` to race: a fixed-step PyBullet loop, and MuJoCo."""

import math
from functools import cache

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Launches
from dicesim.core.units import GRAVITY, MM
from dicesim.physics.pybullet.client import MOST_PUSH, Client, State

# Both look at the die 30 times a simulated second, and stop when two looks in a row find it this still.
_LOOKS, _STILL_SPEED, _STILL_SPIN, _TIME_LIMIT = 30, 2 * MM, 0.2, 20
# MuJoCo's contacts are springs. This many steps to a bounce is the stiffest that it integrates soundly.
_STEPS_PER_BOUNCE = 6


def _is_still(velocity: Floats, spin: Floats) -> bool:
    return math.hypot(*velocity) < _STILL_SPEED and math.hypot(*spin) < _STILL_SPIN


def plain_pybullet(board: Board, thrown: Launches, rate: int = 3840) -> Floats:
    """Where each die stops (n, 3). It has dicesim's bodies and contact settings, and watches for no fouls."""
    engine, ends = _engine(board), []
    for row in zip(thrown.position, thrown.orientation, thrown.velocity, thrown.spin, strict=True):
        engine.clear()
        state, still = State(*(column.tolist() for column in row)), 0
        body = engine.add_die(state)
        for _ in range(_TIME_LIMIT * _LOOKS):
            calm = math.hypot(*state.velocity) < 0.03
            engine.set_steps(1 / rate, rate // _LOOKS, MOST_PUSH if calm else 0.005, iterations=20)
            engine.advance()
            state = engine.state(body)
            still = still + 1 if _is_still(state.velocity, state.spin) else 0
            if still == 2 or state.position[2] < -0.02:
                break
        ends.append(state.position)
    return np.array(ends)


_engine = cache(Client)


def mujoco_on_a_bare_table(board: Board, rate: int, thrown: Launches) -> Floats:
    """Where each die stops (n, 3), on an endless plane of the table's material."""
    import mujoco

    model = _model(board, rate, _damping(board, rate))
    data, ends = mujoco.MjData(model), []
    for position, orientation, velocity, spin in zip(
        thrown.position, thrown.orientation, thrown.velocity, thrown.spin, strict=True
    ):
        mujoco.mj_resetData(model, data)
        data.qpos[:], data.qvel[:3], still = (*position, *orientation), velocity, 0
        mujoco.mju_rotVecQuat(data.qvel[3:], spin.copy(), orientation * (1, -1, -1, -1))  # in the die's frame
        for _ in range(_TIME_LIMIT * _LOOKS):
            mujoco.mj_step(model, data, rate // _LOOKS)
            still = still + 1 if _is_still(data.qvel[:3], data.qvel[3:]) else 0
            if still == 2:
                break
        ends.append(data.qpos[:3].copy())
    return np.array(ends)


@cache
def _model(board: Board, rate: int, damping_ratio: float) -> object:
    import mujoco

    die, frequency = board.die, math.pi * rate / _STEPS_PER_BOUNCE
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="{1 / rate}" gravity="0 0 {-GRAVITY}" cone="elliptic"/>
          <asset><mesh name="core" vertex="{" ".join(map(str, die.core.ravel()))}"/></asset>
          <worldbody>
            <geom name="table" type="plane" size="0 0 1" contype="0" conaffinity="0"/>
            <body>
              <freejoint/>
              <inertial pos="0 0 0" mass="{die.mass}" diaginertia="{" ".join(map(str, die.inertia))}"/>
              <geom name="die" type="mesh" mesh="core" contype="0" conaffinity="0"/>
            </body>
          </worldbody>
          <contact>
            <pair geom1="table" geom2="die" margin="{die.edge_radius}" solimp="0.99 0.99 0.001"
              friction="{board.table.material.friction} {board.table.material.friction} 0 0 0"
              solref="{-(frequency**2)} {-2 * damping_ratio * frequency}"/>
          </contact>
        </mujoco>""")


@cache
def _damping(board: Board, rate: int) -> float:
    """The damping at which a die dropped flat bounces with the table's restitution."""
    import mujoco
    from scipy.optimize import brentq

    def excess(damping_ratio: float) -> float:
        model, bounces = _model(board, rate, damping_ratio), []
        for phase in np.arange(8) / 8:  # of the step in which it lands
            data = mujoco.MjData(model)
            data.qpos[2], data.qvel[2] = board.die.depths.min() + phase / rate, -1
            mujoco.mj_step(model, data, 2 * _STEPS_PER_BOUNCE)
            bounces.append(data.qvel[2] + GRAVITY * _STEPS_PER_BOUNCE / rate)
        return float(np.mean(bounces)) - board.table.material.restitution

    return float(brentq(excess, 0.01, 0.9, xtol=1e-3))
