"""PyBullet, set up for dice. At so small a scale, its defaults give results that look right and are not."""

import math
import os
import re
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.core.units import GRAVITY, MM
from dicesim.model import Board, Material
from dicesim.model.solids import Solid, solids_of
from dicesim.physics.constants import BOUNCE_THRESHOLD, HOLDS_UP, SET_DOWN, TOP_DRAG
from dicesim.physics.pybullet.terrain import ROOT, MeshPieces, prisms
from dicesim.physics.world import with_padding

# --- Silencing the banner that PyBullet prints as it loads. It comes from C, straight to the file descriptor.

_STDERR = 2
_BANNER = re.compile(rb"pybullet build time: .*\n")


@contextmanager
def without_banner() -> Iterator[None]:
    """Hold back standard error, and then pass on all else that was written, as by another thread."""
    with ExitStack() as cleanup:
        with suppress(OSError):  # a windowed process has no standard error, and a disk may be full
            stderr = cleanup.enter_context(os.fdopen(os.dup(_STDERR), "wb", buffering=0))
            held = cleanup.enter_context(tempfile.TemporaryFile(buffering=0))
            cleanup.callback(_pass_on, held, stderr)
            os.dup2(held.fileno(), _STDERR)
        yield


def _pass_on(held: IO[bytes], stderr: IO[bytes]) -> None:
    os.dup2(stderr.fileno(), _STDERR)
    held.seek(0)
    with suppress(OSError):
        stderr.write(_BANNER.sub(b"", held.read()))


# --- The client.

with without_banner():
    import pybullet

Vector = Sequence[float]

# Bullet's built-in tolerances suit bodies about one unit across, so it works in centimetres.
SCALE = 100.0

# The strongest push-out, and how deep contacts then rest. At no depth they flicker, and piles never settle,
# so a die is made that much larger.
MOST_PUSH, SEATED = 0.2, 0.005 * MM
STILL = (0.0, 0.0, 0.0)

# PyBullet frees about 1 kB for each removed body only when the world is reset.
_BODIES_PER_WORLD = 5000
_OUT_OF_THE_WAY = 100.0
# The pieces of a mesh are brought in from this much further off than a die can reach, to last it a while.
_SPARE_REACH = 5 * MM

# Collision groups are bits. Each plane has one of its own, of those that are left.
_DICE, _SOLIDS = 1, 2
_PLANE_GROUPS = [1 << bit for bit in range(2, 30)]


class State(NamedTuple):
    """A die at one instant."""

    position: Vector
    orientation: Vector
    velocity: Vector
    spin: Vector


class Contact(NamedTuple):
    """A point at which a die is being pushed, or held up."""

    solid: Solid | None  # None for another die...
    kind: int  # ...which is of this kind
    point: Vector
    normal: Vector  # of the push on the die


class Client:
    """One PyBullet connection that holds a board's solids. It takes and gives SI."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.solids, self.shapes = solids_of(board), [with_padding(die) for die in board.dice]
        self._meshes = [(each, MeshPieces(each.mesh)) for each in self.solids if each.part.mesh]
        self._client = pybullet.connect(pybullet.DIRECT)
        self.close = weakref.finalize(self, pybullet.disconnect, self._client)
        # Bullet multiplies the two bodies' values, so a die carries the root of the die-on-die value.
        self._die_friction = math.sqrt(board.die_material.friction)
        self._die_restitution = math.sqrt(max(board.die_material.restitution, 1e-8))
        self._build()

    def _build(self) -> None:
        client = self._client
        pybullet.resetSimulation(pybullet.RESET_USE_DISCRETE_DYNAMICS_WORLD, client)
        pybullet.setGravity(0, 0, -GRAVITY * SCALE, client)
        pybullet.setPhysicsEngineParameter(
            solverResidualThreshold=1e-9,  # any looser, and a resting die creeps
            contactBreakingThreshold=0.005,  # a share of the die's radius; global to the process
            restitutionVelocityThreshold=BOUNCE_THRESHOLD * SCALE,
            deterministicOverlappingPairs=1,  # or the order of contacts would depend on earlier throws
            collisionFilterMode=0,  # two bodies collide only if each one's mask lets in the other
            physicsClientId=client,
        )
        self._solid_of = {
            self._add_fixed(self._hull(points), solid.part.material, _SOLIDS): solid
            for solid, points in prisms(self.solids, widest_seam=max(die.radius for die in self._board.dice))
        }
        levels = dict.fromkeys(
            _level(solid) for solid in self.solids if solid.part.top.is_level and solid.part.is_prism
        )
        self._plane_group = dict(zip(levels, _PLANE_GROUPS, strict=False))
        for (height, material), group in self._plane_group.items():
            plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client)
            self._add_fixed(plane, material, group, (0, 0, height))
        self._hulls = [self._hull(shape.core) for shape in self.shapes]
        self._kind_of: dict[int, int] = {}
        self._floor_of: dict[int, Solid | None] = {}  # has every die
        self._piece_hulls: dict[tuple[int, int], list[int]] = {}  # by the mesh and its face, as are...
        self._pieces: dict[tuple[int, int], list[int]] = {}  # ...the bodies that are in the world
        self._served: dict[int, tuple[Vector, float]] = {}  # for each die, the ball that has all its pieces
        self._bodies_made, self._anchored = 0, False
        self._steps: tuple[float, int, float, int] | None = None

    def _hull(self, points: Floats) -> int:
        mesh, vertices = pybullet.GEOM_MESH, (points * SCALE).tolist()
        return int(pybullet.createCollisionShape(mesh, vertices=vertices, physicsClientId=self._client))

    def _add_fixed(
        self, shape: int, material: Material, group: int, at: Vector = STILL, turn: Vector = (0, 0, 0, 1)
    ) -> int:
        body: int = pybullet.createMultiBody(
            0, shape, -1, _scaled(at), turn, useMaximalCoordinates=True, physicsClientId=self._client
        )
        pybullet.setCollisionFilterGroupMask(body, -1, group, _DICE, self._client)
        pybullet.changeDynamics(
            body,
            -1,
            lateralFriction=material.friction / self._die_friction,
            restitution=material.restitution / self._die_restitution,
            collisionMargin=0,
            activationState=pybullet.ACTIVATION_STATE_SLEEP,  # or its bounds are updated every step
            physicsClientId=self._client,
        )
        return body

    def bring_meshes(self, body: int, position: Vector, reach: float) -> None:
        """Put the pieces of meshes into the world that a die could meet within `reach` of `position`."""
        centre, served = self._served.get(body, (position, 0.0))
        if not self._meshes or math.dist(centre, position) + reach <= served:
            return
        self._served[body] = position, reach + _SPARE_REACH
        for number, (solid, mesh) in enumerate(self._meshes):
            for face in mesh.faces_near(np.array(position), reach + _SPARE_REACH):
                if (key := (number, face)) in self._pieces:
                    continue
                if key not in self._piece_hulls:
                    self._piece_hulls[key] = [self._hull(piece.points) for piece in mesh.pieces(face)]
                self._pieces[key] = []
                for hull, (_, origin, turn) in zip(self._piece_hulls[key], mesh.pieces(face), strict=True):
                    fixed = self._add_fixed(hull, solid.part.material, _SOLIDS, origin, turn)
                    self._pieces[key].append(fixed)
                    self._solid_of[fixed] = solid

    def clear(self) -> None:
        """Remove every die and piece of a mesh, and so all that could carry over into the next throw."""
        for body in list(self._floor_of):
            self.remove_die(body)
        while self._pieces:
            for body in self._pieces.popitem()[1]:
                del self._solid_of[body]
                pybullet.removeBody(body, self._client)
                self._bodies_made += 1
        self._anchored = False
        if self._bodies_made > _BODIES_PER_WORLD:
            self._build()

    def add_die(self, state: State, kind: int = 0, weight: float = 1.0) -> int:
        """`weight` is a share of the heaviest die's, so that the solver's tolerances need not scale."""
        die = self._board.dice[kind]
        # Only a multibody gets a round friction cone; a maximal-coordinate body gets a square one,
        # with which slides stop up to 5% short.
        body = int(pybullet.createMultiBody(1, self._hulls[kind], physicsClientId=self._client))
        # Bullet's own inertia, from a padded box, is three times too large. Ours must be set with the mass.
        # Its own margin is 1 mm on any shape, where a die's is its edge radius and a fixed solid has none.
        pybullet.changeDynamics(
            body,
            -1,
            mass=weight,
            localInertiaDiagonal=[moment / die.mass * SCALE**2 * weight for moment in die.inertia],
            collisionMargin=(self.shapes[kind].edge_radius + SEATED) * SCALE,
            lateralFriction=self._die_friction,
            restitution=self._die_restitution,
            linearDamping=0,
            angularDamping=0,
            frictionAnchor=self._anchored,
            maxJointVelocity=1e6,  # the default clamps each velocity and spin at 100
            contactProcessingThreshold=0,  # contacts that act before they touch swallow the bounce
            physicsClientId=self._client,
        )
        pybullet.setCollisionFilterGroupMask(body, -1, _DICE, _DICE | _SOLIDS, self._client)
        self._floor_of[body], self._kind_of[body] = None, kind
        self._bodies_made += 1
        self._served.pop(body, None)
        self.bring_meshes(body, state.position, die.radius + SET_DOWN)
        self.place(body, state)
        return body

    def remove_die(self, body: int) -> None:
        del self._floor_of[body], self._kind_of[body]
        pybullet.removeBody(body, self._client)

    def set_floor(self, body: int, floor: Solid | None) -> None:
        """Let a die meet only other dice and the plane of `floor`; with None, every solid again."""
        if floor is not self._floor_of[body]:
            self._floor_of[body] = floor
            group = self._plane_group.get(_level(floor), _SOLIDS) if floor else _SOLIDS
            pybullet.setCollisionFilterGroupMask(body, -1, _DICE, _DICE | group, self._client)

    def only_floor(self, body: int) -> Solid | None:
        """The floor that was set for a lone die, which can then touch nothing else."""
        return self._floor_of[body] if len(self._floor_of) == 1 else None

    def set_anchors(self, anchored: bool) -> None:
        """An anchored contact remembers where it stuck, so piles do not creep. One that moves can be lost."""
        if anchored != self._anchored:
            self._anchored = anchored
            for body in self._floor_of:
                pybullet.changeDynamics(body, -1, frictionAnchor=anchored, physicsClientId=self._client)

    def brake_spin(self, body: int) -> None:
        """From now on, let drag slow the die's spin."""
        pybullet.changeDynamics(body, -1, angularDamping=TOP_DRAG, physicsClientId=self._client)

    def _contact(self, body: int, other: int, point: Vector, normal: Vector) -> Contact:
        solid = None if other in self._floor_of else self._solid_of.get(other, self._floor_of[body])
        return Contact(solid, self._kind_of.get(other, 0), _unscaled(point), normal)

    def pose(self, body: int, state: State) -> None:
        """Like `place`, but it leaves the die still."""
        (w, x, y, z), norm = state.orientation, math.hypot(*state.orientation)
        turn = (x / norm, y / norm, z / norm, w / norm)
        pybullet.resetBasePositionAndOrientation(body, _scaled(state.position), turn, self._client)

    def place(self, body: int, state: State) -> None:
        self.pose(body, state)
        pybullet.resetBaseVelocity(body, _scaled(state.velocity), state.spin, self._client)

    def state(self, body: int) -> State:
        position, (i, j, k, w) = pybullet.getBasePositionAndOrientation(body, self._client)
        velocity, spin = pybullet.getBaseVelocity(body, self._client)
        return State(_unscaled(position), (w, i, j, k), _unscaled(velocity), spin)

    def set_steps(self, step: float, count: int, push_out: float, iterations: int) -> None:
        """Make `advance` take `count` steps, each of which undoes the share `push_out` of any overlap.

        `count` must be a power of two, or rounding can drop a step.
        """
        if (steps := (step, count, push_out, iterations)) == self._steps:
            return
        self._steps = steps
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=step * count,
            numSubSteps=count,
            contactERP=push_out,
            frictionERP=push_out,
            contactSlop=push_out / MOST_PUSH * SEATED * SCALE,
            numSolverIterations=iterations,
            physicsClientId=self._client,
        )

    def advance(self) -> None:
        pybullet.stepSimulation(self._client)

    def contacts(self, body: int) -> list[Contact]:
        """The contacts that pushed on a die in the last step."""
        return [
            self._contact(body, point[2], point[6], point[7])
            for point in pybullet.getContactPoints(body, physicsClientId=self._client)
            if point[9] > 0
        ]

    def supports(self, body: int) -> list[Contact]:
        """What a die rests on, when overlaps were last found."""
        return [
            self._contact(body, point[2], point[6], point[7])
            for point in pybullet.getContactPoints(body, physicsClientId=self._client)
            if point[8] / SCALE + SEATED <= SET_DOWN and point[7][2] > HOLDS_UP
        ]

    def is_against_die(self, body: int) -> bool:
        """Or within a hair of one, when overlaps were last found."""
        points = pybullet.getContactPoints(body, physicsClientId=self._client)
        return any(point[2] in self._floor_of for point in points)

    def forget_contacts(self) -> None:
        """Bullet keeps points of contact from step to step. This leaves the dice out of the way."""
        for number, body in enumerate(self._floor_of, start=1):
            self.pose(body, State((0, 0, _OUT_OF_THE_WAY * number), (1, 0, 0, 0), STILL, STILL))
        self.find_overlaps()

    def find_overlaps(self) -> None:
        """Bring `deepest_overlap` up to date."""
        pybullet.performCollisionDetection(self._client)

    def overlaps(self) -> list[tuple[int, int, Vector, Vector, float]]:
        """As they were last found. Each has two bodies, a point, the way out for the first, and a depth."""
        return [
            (point[1], point[2], _unscaled(point[6]), point[7], -point[8] / SCALE)
            for point in pybullet.getContactPoints(physicsClientId=self._client)
            if point[8] < 0
        ]

    def deepest_overlap(self, body: int) -> tuple[float, Vector]:
        """How far a die is sunk into any solid, and the way out."""
        depth, way_out = 0.0, (0.0, 0.0, 1.0)
        for point in pybullet.getContactPoints(body, physicsClientId=self._client):
            if -point[8] > depth and point[2] not in self._floor_of:
                depth, way_out = -point[8], point[7]
        return depth / SCALE, way_out

    def overlap_at(self, position: Vector, orientation: Vector, kind: int) -> float:
        """How far a lone die would be inside any solid. One below their roots is raised in among them."""
        x, y, z = position
        self.clear()
        body = self.add_die(State((x, y, max(z, -ROOT / 2)), orientation, STILL, STILL), kind)
        self.find_overlaps()
        return max(self.deepest_overlap(body)[0] - SEATED, 0.0)


def _scaled(vector: Vector) -> Vector:
    return vector[0] * SCALE, vector[1] * SCALE, vector[2] * SCALE


def _unscaled(vector: Vector) -> Vector:
    return vector[0] / SCALE, vector[1] / SCALE, vector[2] / SCALE


def _level(solid: Solid) -> tuple[float, Material]:
    return solid.part.top.height, solid.part.material
