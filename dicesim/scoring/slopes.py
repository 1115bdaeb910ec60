"""Which ramps and meshes each die sits on. Like a level zone, they must touch it and hold it from below."""

import math
from collections.abc import Sequence

import numpy as np

from dicesim.board.box_trees import face_tree, ridge_tree
from dicesim.board.meshes import Mesh, inward_of, ridges_of
from dicesim.board.outlines import triangles
from dicesim.board.zones import Zone
from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints
from dicesim.dice import Die
from dicesim.scoring.contacts import ON_SOLE, TOUCH_TOLERANCE, WIDEST_CONE, separation, support_cone

# How far a ridge's push may lean over its own surface, in radians. Any more, and the die is only passing it.
_LEAN = 0.1


def _surface(zone: Zone) -> Mesh:
    if zone.mesh:
        return zone.mesh
    flat = triangles(zone.outline).reshape(-1, 2)
    return Mesh.of(np.column_stack([flat, zone.top.at(flat)]).reshape(-1, 3, 3))


class Slopes:
    """Zones that are not level, as triangles."""

    def __init__(self, die: Die, zones: Sequence[Zone]) -> None:
        surfaces = list(map(_surface, zones))
        self._die, self._cone, self._mesh = die, support_cone(die), Mesh.together(surfaces)
        self._zone_of = np.repeat(np.arange(len(zones)), [len(each.faces) for each in surfaces])
        self._normals, self._inward, self._count = self._mesh.normals, inward_of(self._mesh), len(zones)
        self._reach = die.edge_radius + TOUCH_TOLERANCE

    def find(self, position: Floats, orientation: Floats) -> tuple[Ints, Ints]:
        """(die, zone) pairs in which the die sits on the zone, as two arrays of indices, in their order."""
        low, high = self._mesh.bounds + np.array([[-1], [1]]) * (self._die.radius + TOUCH_TOLERANCE)
        near = np.flatnonzero(np.all((low < position) & (position < high), axis=1))
        position, turn = position[near], rotations.matrices(orientation[near])
        arms = self._die.core @ turn.transpose(0, 2, 1)
        in_sole = self._die.is_on_face.T[(turn[:, 2] @ self._die.normals.T).argmin(axis=1)]
        heights = arms[..., 2] - arms[..., 2].min(axis=1, keepdims=True)
        leans = (heights * in_sole).max(axis=1) > TOUCH_TOLERANCE
        held, rows = np.zeros((len(near), self._count), dtype=bool), np.arange(len(near))

        def by_corners(dice: Ints, corners: Ints) -> None:
            which, faces = self._under_corners(position[dice], arms[dice, corners], leans[dice])
            held[dice[which], self._zone_of[faces]] = True

        # The lowest corner settles most dice in a bowl.
        by_corners(rows, arms[..., 2].argmin(axis=1))
        rows = rows[~held.all(axis=1)]
        dice, corners = np.nonzero(arms[rows, :, 2] < self._die.radius / 2)
        by_corners(rows[dice], corners)
        rows = rows[~held[rows].all(axis=1)]
        which, faces = self._along_ridges(position[rows], turn[rows], leans[rows])
        held[rows[which], self._zone_of[faces]] = True
        dice, zones = np.nonzero(held)
        return near[dice], zones

    def _under_corners(self, centres: Floats, arms: Floats, leans: Bools) -> tuple[Ints, Ints]:
        """Pairs of a corner and a triangle that holds it. A steep one can hold only a die that leans."""
        rows, faces = face_tree(self._mesh).near(centres + arms, self._reach)
        offsets = (centres + arms)[rows, None] - self._mesh.vertices[self._mesh.faces[faces]]
        is_over = np.sum(offsets * self._inward[faces], axis=2).min(axis=1) > -self._reach / 4
        normals = self._normals[faces]
        upward = normals[:, 2] * np.sign(np.sum(normals * (offsets[:, 0] - arms[rows]), axis=1))
        holds = is_over & (upward >= np.cos(np.where(leans[rows], WIDEST_CONE, self._cone)))
        return rows[holds], faces[holds]

    def _along_ridges(self, position: Floats, turn: Floats, leans: Bools) -> tuple[Ints, Ints]:
        """Pairs of a die and a triangle whose edge holds it. One that lies flat is held only by its sole."""
        die, ridges = self._die, ridges_of(self._mesh)
        rows, found = ridge_tree(self._mesh).near(position, die.radius + TOUCH_TOLERANCE)
        ends = (self._mesh.vertices[ridges.ends[found]] - position[rows, None]) @ turn[rows]
        beyond = (ends @ die.normals.T).min(axis=1) - die.depths
        rows, found, ends = (each[beyond.max(axis=1) <= TOUCH_TOLERANCE] for each in (rows, found, ends))
        gap, outward = separation(die, ends)
        push = -np.einsum("nij,nj->ni", turn[rows], outward)
        holds = (gap <= TOUCH_TOLERANCE) & (push[:, 2] >= np.cos(np.where(leans[rows], self._cone, ON_SOLE)))
        holds &= np.einsum("nki,ni->nk", ridges.across[found], push).max(axis=1) < math.sin(_LEAN)
        return rows[holds], ridges.faces[found[holds], 0]
