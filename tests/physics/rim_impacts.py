"""Single impacts on a rim, against a closed form that shares no code with either engine.

Two engines could be wrong alike, so this compares each with Newton's restitution and Coulomb's friction.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from dicesim.core.arrays import Floats, Launches
from dicesim.model.dice import Die
from dicesim.physics import Physics
from tests import scenes
from tests.core.units import GRAVITY

FRICTION, RESTITUTION = 0.4, 0.4
# A block's near rim runs along x through this point.
RIM = np.array([0, 1, 0.1])
BLOCK = scenes.part("block", rect=[400, 200], at=[0, 1100], thickness=100)
FALL = np.array([0, 0, -GRAVITY])
LEAD = 0.001


def impulse(die: Die, arm: Floats, normal: Floats, velocity: Floats, spin: Floats) -> Floats:
    """Per kilogram, by Newton's restitution and Coulomb's friction, for a die that turns alike every way."""
    response = np.eye(3) + (arm @ arm * np.eye(3) - np.outer(arm, arm)) * die.mass / die.inertia[0]
    point = velocity + np.cross(spin, arm)
    wanted = -RESTITUTION * (point @ normal) * normal - point

    def slipping(slip: float) -> Floats:
        """What leaves the point slipping against its friction, at `slip` times that friction."""
        return np.linalg.solve(response + slip * (np.eye(3) - np.outer(normal, normal)), wanted)

    def outside_cone(slip: float) -> float:
        return np.linalg.norm(np.cross(slipping(slip), normal)) - FRICTION * slipping(slip) @ normal

    return slipping(0 if outside_cone(0) <= 0 else brentq(outside_cone, 0, 1e6))


def impact(die: Die, random: np.random.Generator) -> tuple[Launches, Floats]:
    """A die just before one of its edges crosses the rim, and the change in its velocity."""
    ends = die.edges[random.integers(len(die.edges))]
    faces = die.normals[die.is_on_face[ends].all(axis=0)]
    start, end = die.core[ends]
    outward = faces.T @ (np.array([0, 1]) + random.uniform(0.2, 0.8) * np.array([1, -1]))
    slope, crossing = np.radians([random.uniform(25, 65), random.uniform(70, 110)])
    normal = np.array([0, -math.cos(slope), math.sin(slope)])
    along = Rotation.from_rotvec(crossing * normal).apply([1, 0, 0])
    turn, _ = Rotation.align_vectors([-normal, along], [outward / np.linalg.norm(outward), end - start])
    arm = turn.apply(start + random.uniform(0.3, 0.7) * (end - start)) - die.edge_radius * normal
    velocity, spin = np.array([0, 1, -0.5]) + random.normal(0, 0.2, 3), random.normal(0, 20, 3)
    if (velocity + np.cross(spin, arm)) @ normal > -0.3:
        return impact(die, random)
    earlier = (Rotation.from_rotvec(-LEAD * spin) * turn).as_quat(scalar_first=True)
    position = RIM - arm - LEAD * velocity + LEAD**2 / 2 * FALL
    launch = scenes.launches(position, earlier, velocity - LEAD * FALL, spin)
    return launch, impulse(die, arm, normal, velocity, spin)


def first_change(physics: Physics, die: Die, launch: Launches) -> Floats:
    """In the die's velocity, by its first impact on the block."""
    world = physics.world(scenes.table(BLOCK, friction=FRICTION, restitution=RESTITUTION, die=die))
    times, states = world.throw_together(launch, record=True, at_most=1.2 * LEAD).samples[0]
    changes = states.velocity - launch.velocity - times[:, None] * FALL
    return changes[(np.linalg.norm(changes, axis=1) > 0.05).argmax()]


def errors(physics: Physics, die: Die, count: int) -> Floats:
    """(count, 3), as shares of the true change in velocity."""
    random = np.random.default_rng(0)
    impacts = [impact(die, random) for _ in range(count)]
    return np.array(
        [(first_change(physics, die, each) - true) / np.linalg.norm(true) for each, true in impacts]
    )
