"""The engine's small functions, each compiled alone, against slow and obvious references."""

import numba
import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

from dicesim.model.dice import d4, d12, d20
from dicesim.model.solids import solids_of
from dicesim.physics.compiled.extensions import OPTIONS, WIDTH, allocate, in_lane, reader_of
from dicesim.physics.compiled.gaps import nearest_on_edge, nearest_on_face, squared_distances
from dicesim.physics.compiled.neighbourhood import outline_meets
from dicesim.physics.compiled.packing import fill_shape, fill_terrain
from dicesim.physics.compiled.state import Shape, Terrain
from dicesim.physics.compiled.vectors import MOST_TURN, Quaternion, Vector, turned
from dicesim.physics.world import Things
from tests import scenes
from tests.core.units import MM
from tests.scenes import part, table
from tests.scoring.reference import shortest_way

shape_at, terrain_at = reader_of(Shape), reader_of(Terrain)


@numba.njit(**OPTIONS)
def distance_to_segment(address, start, end):
    shape = shape_at(address)
    distance = min(nearest_on_face(shape, start).distance, nearest_on_face(shape, end).distance)
    for edge in range(shape.edges.count):
        _, shares, others = squared_distances(shape.edge_blocks[edge // WIDTH], start, end - start)
        share, other = in_lane(shares, edge % WIDTH), in_lane(others, edge % WIDTH)
        distance = min(distance, nearest_on_edge(shape, edge, start, end - start, share, other).distance)
    return distance


@numba.njit(**OPTIONS)
def is_over(address, solid, point):
    terrain = terrain_at(address)
    return outline_meets(terrain, terrain.solids[solid], point, point)


def sides_of(parts):
    """The board's own, without the table's and the launch zone's."""
    board = table(parts)
    _, _, sides, _ = fill_terrain(allocate(Terrain), board, Things(board))
    return sides[(np.abs(sides["start"][:, 0]) < 1) & (sides["start"][:, 1] > 0)]


def wall_length(parts):
    sides = sides_of(parts)
    return np.linalg.norm((sides["end"] - sides["start"])[sides["is_wall"], :2], axis=1).sum() / MM


def test_a_turn_matches_scipys():
    random, turn = np.random.default_rng(1), numba.njit(**OPTIONS)(lambda start, by: turned(start, by))
    for start, axis in zip(scenes.any_orientation(random, 20), random.normal(size=(20, 3)), strict=True):
        by = axis / np.linalg.norm(axis) * random.uniform(0, MOST_TURN)
        expected = Rotation.from_rotvec(by) * Rotation.from_quat(start, scalar_first=True)
        found = Rotation.from_quat(turn(Quaternion(*start), Vector(*by)), scalar_first=True)
        assert (found * expected.inv()).magnitude() < 1e-9


@pytest.mark.parametrize("die", [d12(), d20(), d4()], ids=["d12", "d20", "d4"])
def test_the_nearest_features_give_the_distance_to_a_segment(die):
    shape, random, tried = allocate(Shape), np.random.default_rng(2), 0
    kept = fill_shape(shape, die, table().die_material)
    for ends in random.normal(0, die.radius, (200, 2, 3)):
        expected = np.linalg.norm(shortest_way(die.core, ends))
        if expected > 0.01 * MM:
            tried += 1
            found = distance_to_segment(shape.ctypes.data, Vector(*ends[0]), Vector(*ends[1]))
            assert found == pytest.approx(expected, abs=1e-8)
    assert (tried > 50, len(kept)) == (True, 6)


def test_a_point_is_over_the_solids_that_shapely_says():
    board, terrain = scenes.random_board(1), allocate(Terrain)
    kept = fill_terrain(terrain, board, Things(board))
    solids = sorted(solids_of(board), key=lambda solid: -solid.part.highest)
    assert len(kept[0]) == len(solids)
    for x, y in np.random.default_rng(3).uniform((-0.2, -0.1), (0.2, 0.35), (300, 2)):
        found = [is_over(terrain.ctypes.data, index, Vector(x, y, 0.0)) for index in range(len(solids))]
        assert found == [shapely.contains_xy(solid.outline, x, y) for solid in solids]


@pytest.mark.parametrize(
    ("second", "length"),
    [
        ({"rect": [100, 100], "at": [100, 1000], "thickness": 2}, 600),
        ({"rect": [100, 40], "at": [100, 1000], "thickness": 2}, 600),
        ({"rect": [100, 40], "at": [100, 1000], "thickness": 3}, 360 + 280),
        ({"rect": [100, 40], "at": [50, 1000], "thickness": 1}, 400 + 140),
        ({"rect": [40, 40], "at": [0, 1000], "on": "slab", "thickness": 0, "material": "felt"}, 400),
        ({"rect": [40, 50], "at": [0, 925], "thickness": [0, 2]}, 400 + 140),
    ],
    ids=["flush", "partly flush", "higher", "partly buried", "inlaid", "a ramp up to it"],
)
def test_only_rims_where_the_ground_drops_away_are_walls(second, length):
    slab = part("slab", rect=[100, 100], at=[0, 1000], thickness=2)
    assert wall_length(slab + part("second", **second)) == pytest.approx(length, abs=0.05)
