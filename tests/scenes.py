"""Tables and launches that the benchmarks and the tests share."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from dicesim.core import rotations
from dicesim.core.arrays import Floats, Launches, Rests
from dicesim.core.units import GRAVITY, MM
from dicesim.model import Board, Top, read_board
from dicesim.model.board_file.document import NamedFiles
from dicesim.model.dice import Die, d4, d6, d12, d20, face_up
from dicesim.model.dice.convex import convex_die, convex_shape
from dicesim.model.meshes import Mesh, footprint_of
from dicesim.model.solids import solids_of
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aims, launch_each
from dicesim.throwing.launches import usual_start

PYBULLET, NUMBA = Physics("pybullet"), Physics("numba")


def table(
    parts: str = "",
    *,
    friction: float | None = None,
    restitution: float | None = None,
    die: Die | None = None,
    meshes: Mapping[str, Floats] = {},
) -> Board:
    """A table too large to fall off. A given friction or restitution holds for every material.

    `meshes` has the triangles, in millimetres, of each part that is one.
    """
    values = {"friction": friction, "restitution": restitution}
    lines = "".join(f"{key} = {value}\n" for key, value in values.items() if value is not None)
    materials = "".join(f"[materials.{name}]\n{lines}" for name in ("wood", "card", "die"))
    files = NamedFiles(parts={name: Mesh.of(triangles) for name, triangles in meshes.items()})
    board = read_board(f'format = 1\n[table]\nsize = ["20 m", "20 m"]\n{materials}{parts}', known=files)
    return replace(board, die=die) if die else board


def part(name: str, **keys: object) -> str:
    """One [[parts]] entry. Python's lists and numbers read as TOML's, and so do its quoted strings."""
    entries = {"name": name, **keys}
    return "[[parts]]\n" + "".join(f"{key} = {value!r}\n" for key, value in entries.items())


def launches(
    position: ArrayLike,
    orientation: ArrayLike = (1, 0, 0, 0),
    velocity: ArrayLike = (0, 0, 0),
    spin: ArrayLike = (0, 0, 0),
    kind: ArrayLike = 0,
) -> Launches:
    """Any of the five may be one row, which then holds for every die."""
    columns = [
        np.atleast_2d(np.array(column, dtype=float)) for column in (position, orientation, velocity, spin)
    ]
    columns.append(np.atleast_1d(kind))
    count = max(map(len, columns))
    return Launches(*(np.broadcast_to(column, (count, *column.shape[1:])).copy() for column in columns))


def level(heading: Floats) -> Floats:
    """Unit vectors (n, 3) at each heading, clockwise from straight ahead."""
    return np.column_stack([np.sin(heading), np.cos(heading), np.zeros(len(heading))])


def any_orientation(random: np.random.Generator, count: int) -> Floats:
    return rotations.unit(random.standard_normal((count, 4)))


def any_face_up(die: Die, random: np.random.Generator, count: int) -> Floats:
    return face_up(die, random.integers(1, die.sides + 1, count), random.uniform(0, math.tau, count))


def tumbles(
    count: int, speed: float, seed: int, start: tuple[float, float] = (0, 5), spread: float = 0.0
) -> Launches:
    """Dice let go 20 to 40 mm up, in any orientation, with 15 rad/s of spin about each axis."""
    random = np.random.default_rng(seed)
    position = np.column_stack([np.tile(start, (count, 1)), random.uniform(0.02, 0.04, count)])
    velocity = speed * level(random.uniform(-spread, spread, count))
    return launches(position, any_orientation(random, count), velocity, random.normal(0, 15, (count, 3)))


def mirrored(thrown: Launches) -> Launches:
    """As seen in a mirror at x = 0. The d12 and every box are their own mirror images in that plane."""
    return Launches(
        thrown.position * (-1, 1, 1),
        thrown.orientation * (1, 1, -1, -1),
        thrown.velocity * (-1, 1, 1),
        thrown.spin * (1, -1, -1),
    )


def turned(thrown: Launches, angle: float) -> Launches:
    """Each die turned about the upright through its own start."""
    turn = rotations.about(np.array([0.0, 0.0, 1.0]), angle)
    matrix = rotations.matrices(turn)
    orientation = rotations.compose(turn, thrown.orientation)
    return Launches(thrown.position, orientation, thrown.velocity @ matrix.T, thrown.spin @ matrix.T)


def distances(thrown: Launches, rests: Rests) -> Floats:
    return np.linalg.norm((rests.position - thrown.position)[:, :2], axis=1)


def varied_throws(board: Board, count: int, seed: int, fastest: float = 3.0) -> Launches:
    """A novice's flicks and rolls from 0.5 m/s up, pushed anywhere."""
    random = np.random.default_rng(seed)
    is_roll = np.arange(count) % 2 == 0
    start = np.where(is_roll[:, None], usual_start(board, "roll"), usual_start(board, "flick"))
    speed, push = random.uniform(0.5, fastest, count), random.uniform(-0.55, 0.55, count) * board.die.inradius
    aims = Aims(np.where(is_roll, "roll", "flick"), np.full((count, 2), (0, 0.2)), speed, push, start)
    return launch_each(board, aims, HANDS["novice"], seed, range(count))


def angle_between(a: Floats, b: Floats) -> Floats:
    """The angle, in radians, of the least turn from one orientation to the other."""
    cosine = np.abs(np.sum(rotations.unit(a) * rotations.unit(b), axis=-1))
    angle: Floats = 2 * np.arccos(np.minimum(cosine, 1))
    return angle


NOTHING = launches((0, 0, 0)).take([])

# A walled pit 60 mm square, in which dice pile up and wedge.
PIT_CENTRE = (0.0, 1.0)
PIT = part("floor", rect=[200, 200], at=[0, 1000], thickness=2, multiplier=1) + part(
    "walls",
    rect=[80, 80],
    at=[0, 1000],
    on="floor",
    thickness=50,
    holes=[[[-30, -30], [30, -30], [30, 30], [-30, 30]]],
)


def drops(count: int, seed: int, centre: tuple[float, float], within: float, height: float) -> Launches:
    """Tumbling dice let fall from `height`, `within` that distance of `centre` along each axis."""
    random = np.random.default_rng(seed)
    position = np.column_stack([centre + random.uniform(-within, within, (count, 2)), np.full(count, height)])
    velocity = random.normal(0, 0.05, (count, 3))
    return launches(position, any_orientation(random, count), velocity, random.normal(0, 10, (count, 3)))


# A walled bowl 200 mm across, about the same centre.
BOWL = part("floor", radius=110, at=[0, 1000], thickness=2, multiplier=1) + part(
    "wall", radius=110, inner_radius=100, at=[0, 1000], on="floor", thickness=60
)
# The heaviest weighs 13 times as much as the lightest.
MIXED_DICE = (
    d12(),
    replace(d6(22 * MM), name="king"),
    replace(d4(), name="spike"),
    replace(d20(11 * MM), name="pebble"),
)


def with_dice(board: Board, first: Die, *others: Die) -> Board:
    return replace(board, die=first, other_dice=others)


def handful(
    board: Board, count: int, seed: int, centre: tuple[float, float], height: float, across: int = 3
) -> Launches:
    """Each of the board's kinds in turn, let fall together from layers that are `across` dice square."""
    dropped, rows = drops(count, seed, centre, 0.001, height), np.arange(count)
    cells = np.column_stack([rows % across, rows // across % across, rows // across**2])
    spacing = 2 * max(die.radius for die in board.dice) + 0.003
    offsets = (cells - np.array([1, 1, 0]) * (across - 1) / 2) * spacing
    return replace(dropped, position=dropped.position + offsets, kind=rows % len(board.dice))


# Places for one die to wedge in, each about the point (0, 1000 mm).
TRAPS = {
    "corner": part(
        "walls", polygon=[[0, 0], [-25, -100], [-60, 30], [60, 30], [25, -100]], at=[0, 1000], thickness=40
    ),
    "slot": part(
        "rails",
        rect=[100, 200],
        at=[0, 1000],
        thickness=20,
        holes=[[[-9.5, -90], [9.5, -90], [9.5, 90], [-9.5, 90]]],
    ),
    "tight hole": part("plate", radius=80, inner_radius=10.5, at=[0, 1000], thickness=20),
    "pegs": part("peg", radius=3, at=[-44, 956], thickness=15) + "repeat = {count=[5,5], step=[22,22]}\n",
}


def wedging(trap: str, count: int, seed: int) -> Launches:
    """Throws that end in one of `TRAPS`."""
    if trap == "corner":
        return tumbles(count, 1.0, seed, start=(0, 0.9), spread=0.1)
    return drops(count, seed, (0, 1), 0.003, 0.034)


def lopsided(side: int) -> str:
    """Parts that turn dice to the left; with a `side` of -1, their mirror image."""
    fence = part("fence", rect=[8, 400], at=[30 * side, 1100], rotate=30 * side, thickness=30)
    return fence + part("pad", radius=50, at=[-70 * side, 1120], thickness=2, multiplier=2)


def mesh_die(corners_mm: ArrayLike, edge_radius: float = 0.5 * MM) -> Die:
    return convex_die(convex_shape(np.array(corners_mm, dtype=float) * MM), edge_radius)


def prism(sides: int, radius: float, length: float) -> Floats:
    """Its corners, with its length along z."""
    ring = radius * level(np.arange(sides) * math.tau / sides)
    return np.vstack([ring, ring + np.array([0, 0, length])])


# Corners in millimetres, for `mesh_die`.
ODD_SHAPES = {
    # No two faces are alike, its edges are acute, and its principal axes are not x, y and z.
    "skew tetrahedron": np.array([(0, 0, 0), (40, 0, 0), (5, 22, 0), (30, 8, 14)]),
    # It falls off the face at its slanted end.
    "chisel": np.array([(x + 2 * z * (x > 0), y, z) for x in (0, 6) for y in (0, 14) for z in (0, 12)]),
    "rod": prism(3, 5, 43),
    "coin": prism(32, 14.7, 5),
    "cone": np.vstack([prism(40, 10, 0), (0, 0, 30)]),
}


def random_board(seed: int) -> Board:
    """A field with a ramp, plates, a ring, a concave wall, pegs and inlaid felt, each anywhere on it."""
    random = np.random.default_rng(seed)

    def between(low: float, high: float) -> float:
        return round(random.uniform(low, high), 1)

    def anywhere() -> dict[str, object]:
        return {"at": [between(-90, 90), between(70, 260)], "on": "field", "rotate": between(0, 360)}

    hole = [[-30, -20], [30, -20], [0, 30]]
    hook = [[0, 0], [70, 0], [70, 4], [4, 4], [4, 60], [0, 60]]
    radius = between(25, 45)
    parts = [
        part("field", rect=[340, 320], at=[0, 160], thickness=between(1, 3), multiplier=1),
        part("ramp", rect=[between(60, 140), 50], at=[between(-60, 60), -25], thickness=[0, between(2, 9)]),
        part("felt", radius=between(40, 70), thickness=0, material="felt", multiplier=2, **anywhere()),
        part("plate", rect=[110, 90], holes=[hole], thickness=between(0.5, 4), multiplier=3, **anywhere()),
        part("disc", radius=between(20, 50), thickness=between(1, 6), multiplier=4, **anywhere()),
        part("ring", radius=radius + 3, inner_radius=radius, thickness=between(2, 10), **anywhere()),
        part("hook", polygon=hook, thickness=between(5, 30), material="wood", **anywhere()),
        part("peg", radius=between(2, 5), thickness=between(5, 20), **anywhere())
        + f"repeat = {{count=3, step=[{between(20, 40)}, {between(-20, 20)}]}}\n",
        part("backstop", rect=[340, 4], at=[0, 318], on="field", thickness=between(10, 40)),
    ]
    return read_board(f'format = 1\nname = "Random {seed}"\n' + "".join(parts))


def grid_triangles(points: Floats) -> Floats:
    """Two (n, 3, 3) for each cell of a grid of points (rows, columns, 3)."""
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def turned_on_a_lathe(profile: ArrayLike, sides: int) -> Floats:
    """The triangles that a line of radii and heights (n, 2) sweeps out about the z axis."""
    (radius, height), turns = (
        np.transpose(profile)[..., None],
        np.arange(sides + 1) % sides * math.tau / sides,
    )
    return grid_triangles(np.dstack([radius * np.cos(turns), radius * np.sin(turns), height + 0 * turns]))


def round_bowl(triangles: int, wall: float = 3.0, sweep: float = 70) -> Floats:
    """About that many, in millimetres. Its inside is the lowest `sweep` degrees of a ball of radius 110.

    With no `wall`, it is an open sheet.
    """
    rings = round(math.sqrt(triangles / (16 if wall else 8)))
    angles = np.radians(np.linspace(0, sweep, rings + 1))
    inside = np.column_stack([np.sin(angles), -np.cos(angles)])
    profile = np.vstack([110 * inside, (110 + wall) * inside[::-1]]) if wall else 110 * inside
    return turned_on_a_lathe(profile, 4 * rings)


def with_mesh(triangles: Floats, die: Die | None = None, **keys: object) -> Board:
    """It is a zone, at (0, 1000) mm unless `keys` say."""
    entry = part("mesh", **{"mesh": "made.stl", "at": [0, 1000], "multiplier": 1} | keys)
    return table(entry, die=die, meshes={"mesh": triangles})


def as_one_mesh(board: Board, *kept: str) -> Board:
    """Its solid parts, but for those that are `kept`, are united as a slicer would have them."""
    from manifold3d import Manifold, Mesh64, OpType

    solids = [each for each in solids_of(board) if each.part in board.parts and each.part.name not in kept]
    bodies = [
        Manifold(Mesh64(each.mesh.vertices.round(9), each.mesh.faces.astype(np.uint64))) for each in solids
    ]
    united = Manifold.batch_boolean(bodies, OpType.Add).to_mesh64()
    mesh = Mesh.of(np.asarray(united.vert_properties)[np.asarray(united.tri_verts)])
    whole = replace(
        solids[0].part, name="mesh", outline=footprint_of(mesh), top=Top(mesh.bounds[1, 2]), mesh=mesh
    )
    return replace(board, parts=(*(each for each in board.parts if each.name in kept), whole))


def energy_gained(die: Die, states: Launches) -> float:
    """The most that a recorded die ever has over what it had earlier, as a height.

    A sample at either end of a step has the velocity of the step's middle. So the height that goes with it
    may be up to half way to that of the sample before, or after.
    """
    spin = np.einsum("ni,nij->nj", states.spin, rotations.matrices(states.orientation))
    moving = (np.sum(states.velocity**2, axis=1) + spin**2 @ die.inertia / die.mass) / (2 * GRAVITY)
    padded = np.pad(states.position[:, 2], 1, mode="edge")
    heights = (padded[1:-1] + np.array([padded[:-2], padded[1:-1], padded[2:]])) / 2
    return float(np.max(moving + heights.min(axis=0) - np.minimum.accumulate(moving + heights.max(axis=0))))
