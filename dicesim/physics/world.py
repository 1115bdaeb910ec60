"""What every engine offers: the table, the launch zones and one board, with dice to throw on them."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from dicesim.core.arrays import (
    Bools,
    Floats,
    Ints,
    Launches,
    Names,
    Rests,
    Rows,
    Status,
    Touch,
    Track,
    in_blocks,
    no_names,
)
from dicesim.core.rotations import matrices, unit
from dicesim.model import Board
from dicesim.model.dice import Die
from dicesim.model.meshes import Mesh, face_tree, is_inside
from dicesim.model.solids import Thing, solids_of, things_of
from dicesim.physics.constants import DEEPEST_START, TIME_LIMIT

# --- What dice touch. An engine reports things by number, and here they get their names and decide fouls.

# The things that a die has met, each once, in order of first meeting. Within an instant the numbers rise.
Met = tuple[int, ...]


class Things:
    """All that a die can meet on one board. Launch zones have the lowest numbers."""

    def __init__(self, board: Board) -> None:
        dice = [Thing(die.name, Touch.NEITHER) for die in board.dice]
        self._things = list(dict.fromkeys([*things_of(board), *sorted(dice)]))
        self.numbers = {thing: number for number, thing in enumerate(self._things)}
        self.kinds = [self.numbers[die] for die in dice]
        self.table = self.numbers[Thing(board.table.name, Touch.NEITHER)]
        # Most dice meet the same few things, so they share their tuples.
        self.read = lru_cache(maxsize=4096)(self._read)

    def __len__(self) -> int:
        return len(self._things)

    def first_touch(self, met: Iterable[int]) -> Touch:
        return next(filter(None, (self._things[number].touch for number in met)), Touch.NEITHER)

    def _read(self, met: Met) -> tuple[tuple[str, ...], int]:
        """Their names, and the first touch. A part may share its name with the table or a kind of die."""
        return tuple(dict.fromkeys(self._things[number].name for number in met)), int(self.first_touch(met))


# --- The world.

# Contacts are found between cores that do not meet, so even a sharp die is padded, by this share of its size.
_LEAST_PADDING = 0.01
# With less than this share of its radius, the tip of a d4 now and then goes through a wall.
_LEAST_ACUTE_PADDING = 0.02
_RIGHT_ANGLE = np.radians(90.1)
# A die is lowered until it is this far in, and then lifted out. Less may be only a wall that it slides down.
_LOWERED_IN = DEEPEST_START / 4


def has_acute_edges(die: Die) -> bool:
    return bool(die.edge_turns.max() > _RIGHT_ANGLE)


def with_padding(die: Die) -> Die:
    """The shape with which a die collides. Its mass and inertia are still the die's own."""
    least = _LEAST_ACUTE_PADDING * die.radius if has_acute_edges(die) else _LEAST_PADDING * die.inradius
    return replace(die, edge_radius=least) if die.edge_radius < least else die


@dataclass(frozen=True, eq=False)
class DieStates(Rows):
    """Dice as a toss begins, whether they are being thrown or already lie on the table."""

    position: Floats  # (n, 3)
    orientation: Floats  # (n, 4)
    velocity: Floats  # (n, 3)
    spin: Floats  # (n, 3)
    status: Ints  # (n,) of Status
    first_touch: Ints  # (n,) of Touch, since it was thrown
    is_thrown: Bools  # (n,)
    at_rest: Bools  # (n,); such a die is not simulated until something strikes it
    kind: Ints  # (n,), as indices into the board's dice
    touched: Names  # (n,), which it keeps unless it moves

    @classmethod
    def thrown(cls, launches: Launches) -> Self:
        zeros, every = np.zeros(len(launches), np.int64), np.ones(len(launches), bool)
        motion = launches.position, launches.orientation, launches.velocity, launches.spin
        return cls(*motion, zeros, zeros, every, ~every, launches.kind, no_names(len(launches)))

    @classmethod
    def lying(cls, rests: Rests) -> Self:
        still, every = np.zeros((len(rests), 3)), np.ones(len(rests), bool)
        motion = rests.position, rests.orientation, still, still
        return cls(*motion, rests.status, rests.first_touch, ~every, every, rests.kind, rests.touched)

    def woken_near(self, removed: Floats, die_radius: float) -> Self:
        """Any die that may have leant on one taken from `removed` (3,) or (n, 3) is left to fall."""
        is_clear = np.linalg.norm(self.position - removed, axis=1) >= 2 * die_radius
        return replace(self, at_rest=self.at_rest & is_clear)


@dataclass(frozen=True, eq=False)
class TossResult:
    """What became of some dice, in the order in which they were given."""

    rests: Rests
    seconds: float  # until the last had stopped
    samples: tuple[tuple[Floats, Launches], ...]  # for each die, times (t,) and its states, if recorded

    @property
    def tracks(self) -> list[Track]:
        return [Track(times, states.position, states.orientation) for times, states in self.samples]


class World(ABC):
    """A toss depends on its own dice alone: never on other tosses, in any call or on any thread."""

    def __init__(self, board: Board) -> None:
        self.board, self.things = board, Things(board)

    @abstractmethod
    def simulate(
        self,
        dice: DieStates,
        counts: Ints,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        """Make separate tosses, each with the next `counts[i]` of the dice on the table together.

        Every die is simulated for `at_least` seconds, even at rest. After `at_most`, it has timed out.
        """

    @abstractmethod
    def _overlaps(self, position: Floats, orientation: Floats, kind: Ints) -> Floats: ...

    def overlaps(self, position: Floats, orientation: Floats, kind: Ints | int = 0) -> Floats:
        """How deep (n,) a die at each pose would be inside the table or anything on it.

        A prism has no bottom, so a die that is under one is deep inside it.
        """
        kinds = self._checked(np.broadcast_to(kind, len(position)))
        depths = self._overlaps(position, orientation, kinds)
        for mesh, (number, die) in itertools.product(self._meshes, enumerate(self._shapes)):
            rows = kinds == number
            depths[rows] = np.maximum(depths[rows], _burials_in(mesh, die, position[rows], orientation[rows]))
        return depths

    def buried(self, dice: Launches | Rests | DieStates) -> Bools:
        """Which dice (n,) are inside or under a solid."""
        return self.overlaps(dice.position, dice.orientation, dice.kind) > DEEPEST_START

    def overlapping(self, dice: DieStates) -> tuple[int, int] | None:
        """The rows of the first two dice that are inside each other, if all of them share one table."""
        rows = np.flatnonzero(dice.status != Status.OFF_TABLE).tolist()
        shapes = [self._shapes[kind] for kind in self._checked(dice.kind[rows])]
        for one, other, _ in gaps_between(
            shapes, dice.position[rows], dice.orientation[rows], -DEEPEST_START
        ):
            return rows[one], rows[other]
        return None

    def rest_heights(self, places: Floats, orientation: Floats, kind: Ints | int = 0) -> Floats:
        """How high (n,) the centre of each die is when, lowered at `places` (n, 2), it meets a solid.

        It is NaN beside the table. Other dice do not count, and the die may yet topple.
        """

        def depths(heights: Floats) -> Floats:
            return self.overlaps(np.column_stack([places, heights]), orientation, kind)

        low, span = np.zeros(len(places)), self._ceiling
        if self._meshes:  # there may be room beneath the first thing that it meets
            span = min(die.inradius for die in self._shapes)
            for height in np.arange(0, self._ceiling, span):
                low[depths(np.full(len(places), height)) > _LOWERED_IN] = height
        while (span := span / 2) > _LOWERED_IN / 4:
            low += span * (depths(low + span) > _LOWERED_IN)
        depth = depths(low)
        return np.where(depth > _LOWERED_IN, low + np.minimum(depth, 2 * _LOWERED_IN), np.nan)

    @cached_property
    def _shapes(self) -> list[Die]:
        return [with_padding(die) for die in self.board.dice]

    @cached_property
    def _meshes(self) -> list[Mesh]:
        return [solid.mesh for solid in solids_of(self.board) if not solid.part.is_prism]

    @cached_property
    def _ceiling(self) -> float:
        """Any die is clear of everything at this height."""
        highest = max(part.highest for part in (*self.board.launch_zones, *self.board.parts))
        return highest + max(die.radius for die in self.board.dice)

    def throw_each(self, launches: Launches) -> Rests:
        """Throw each die alone on an empty table."""
        return self.simulate(DieStates.thrown(launches), np.ones(len(launches), np.int64)).rests

    def throw_together(
        self,
        launches: Launches,
        lying: Rests | None = None,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        """Throw dice all at once, among others `lying` on the table, which come first in the result."""
        dice = DieStates.thrown(launches)
        if lying:
            dice = DieStates.join([DieStates.lying(lying), dice])
        return self.simulate(dice, np.array([len(dice)]), record=record, at_least=at_least, at_most=at_most)

    def _checked(self, kind: Ints) -> Ints:
        """Compiled code would read any memory that an index led it to."""
        if len(kind) and not 0 <= kind.min() <= kind.max() < len(self.board.dice):
            raise IndexError(f"a kind of die is not one of the board's {len(self.board.dice)}")
        return kind

    def _rests(
        self,
        dice: DieStates,
        position: Floats,
        orientation: Floats,
        status: Ints,
        moved: Ints,
        met: Iterable[Met],
    ) -> Rests:
        """What became of `dice`, given what was `met` by each of the rows that `moved`."""
        first_touch, touched = dice.first_touch.copy(), dice.touched.copy()
        if len(moved):
            names, firsts = zip(*map(self.things.read, met), strict=True)
            touched[moved] = np.fromiter(names, object, len(moved))
            first_touch[moved] = np.where(first_touch[moved], first_touch[moved], firsts)
        return Rests(position, orientation, status, first_touch, dice.kind, touched).as_stored()


# --- How far dice are from each other, and how deep in a mesh. It is plain geometry, and needs no engine.


def gaps_between(
    dice: Sequence[Die], position: Floats, orientation: Floats, within: float
) -> Iterator[tuple[int, int, float]]:
    """Each pair of `dice` whose gap is under `within`, with that gap. It is negative if they overlap."""
    radii, turns = np.array([die.radius for die in dice]), matrices(unit(orientation))
    apart = np.linalg.norm(position[:, None] - position, axis=2) - radii[:, None] - radii
    for pair in np.argwhere(np.triu(apart < within, k=1)).tolist():
        one, other = (dice[row].core @ turns[row].T + position[row] for row in pair)
        size = radii[pair].sum()
        gap = size * _distance_to_hull((one[:, None] - other).reshape(-1, 3) / size)
        if (gap := gap - sum(dice[row].edge_radius for row in pair)) < within:
            yield pair[0], pair[1], float(gap)


def _burials_in(mesh: Mesh, die: Die, position: Floats, orientation: Floats) -> Floats:
    """How deep (n,) each die is in a mesh, if its core is in it at all. An engine measures any less."""
    rows, faces = face_tree(mesh).near(position, die.radius)
    corners = (mesh.vertices[mesh.faces[faces]] - position[rows, None]) @ matrices(unit(orientation))[rows]
    edges = np.subtract(*die.core[die.edges.T])

    def by_faces(some: Floats) -> Floats:
        normal = np.cross(some[:, 1] - some[:, 0], some[:, 2] - some[:, 0])[:, None]
        own = np.broadcast_to(die.normals, (len(some), *die.normals.shape))
        return _least_overlap(die, some, np.hstack([normal, own]))

    def by_edges(some: Floats) -> Floats:
        crossed = np.cross((some - np.roll(some, 1, axis=1))[:, :, None], edges)
        return _least_overlap(die, some, crossed.reshape(len(some), 3 * len(edges), 3))

    overlaps = in_blocks(by_faces, corners)
    is_in = overlaps > 0
    overlaps[is_in] = np.minimum(overlaps[is_in], in_blocks(by_edges, corners[is_in], 256))
    depths = np.where(is_inside(mesh, position), die.radius, 0.0)
    np.maximum.at(depths, rows[overlaps > 0], overlaps[overlaps > 0] + die.edge_radius)
    return depths


def _least_overlap(die: Die, triangles: Floats, axes: Floats) -> Floats:
    """Of the core with each triangle (n, 3, 3), along any of its `axes` (n, k, 3)."""
    lengths = np.linalg.norm(axes, axis=2)
    own, other = axes @ die.core.T, axes @ triangles.swapaxes(1, 2)
    overlaps = np.minimum(own.max(axis=2) - other.min(axis=2), other.max(axis=2) - own.min(axis=2))
    return np.asarray(np.where(lengths > 1e-15, overlaps / lengths.clip(1e-15), np.inf).min(axis=1))


def _distance_to_hull(points: Floats) -> float:
    """From the origin, and negative inside. Two convex bodies are as far apart as their differences are."""
    from scipy.optimize import nnls
    from scipy.spatial import ConvexHull

    # Lawson and Hanson's least distance: scaled to add up to 1, these weights give the nearest point.
    weights, _ = nnls(np.vstack([points.T, np.ones(len(points))]), np.array([0.0, 0.0, 0.0, 1.0]))
    distance = float(np.linalg.norm(weights @ points) / weights.sum())
    return distance if distance > 1e-9 else float(ConvexHull(points).equations[:, 3].max())
