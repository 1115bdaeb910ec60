"""A die's shape and faces. It is a convex core, padded all round by its edge radius.

The six standard dice have their usual numbering. Their `size` is from face to face, or a d4's height.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints, in_blocks
from dicesim.core.errors import InputError
from dicesim.core.rotations import unit
from dicesim.core.units import MM

if TYPE_CHECKING:
    import trimesh


ACRYLIC = 1190.0  # kg/m³
USUAL_KIND = "die"  # the one that a board file's [die] describes

# Each rounded edge is meshed in this many strips, which gives the mass to 0.01%.
_STRIPS = 5
# As a share of the die's size. A mesh file's rounding splits a corner of four faces into points this close.
_SAME_POINT = 1e-4
# Moments of inertia this close, as a share, differ only through the meshing.
_SAME_MOMENT = 1e-3

# Each of these runs clockwise, seen from above the unturned die.
_UPPER_D8 = (8, 2, 6, 4)
_ZIGZAG_D10 = (10, 3, 8, 5, 2, 9, 6, 1, 4, 7)
_AROUND_12 = (8, 7, 9, 11, 3)  # as on a Chessex die
_AROUND_20 = ((12, 2, 18), (4, 14, 6), (16, 8, 10))  # each neighbour of 20, between its own other two


@dataclass(frozen=True, eq=False)
class Die:
    """The shape of a die in its own frame, centred on its centre of mass."""

    normals: Floats  # (faces, 3); row i is the face numbered i + 1
    depths: Floats  # (faces,), from the centre to each face
    edge_radius: float
    given_mass: float | None = None
    given_inertia: tuple[float, float, float] | None = None
    given_values: tuple[int, ...] | None = None
    density: float = ACRYLIC
    reads_down: bool = False  # its result is the face that it lies on, as with a d4
    blank_faces: int = 0  # the last so many faces have no number: it falls off them, or is cocked on them
    name: str = USUAL_KIND  # of its kind
    symbols: tuple[str, ...] = ()  # for each face, in place of its numeral; "" is a blank face
    images: tuple[Path | None, ...] = ()  # for each symbol, the picture that is shown in its place, if any

    def __post_init__(self) -> None:
        if not 0 <= self.edge_radius < self.depths.min() < math.inf:
            raise InputError("a die needs a size above 0, and an edge radius under half of it.")

    @property
    def sides(self) -> int:
        """How many faces have a number."""
        return len(self.normals) - self.blank_faces

    @cached_property
    def undersides(self) -> Ints:
        """(sides,): for each result, the row of `normals` that the die then lies on."""
        if self.reads_down:
            return np.arange(self.sides)
        opposite: Ints = (self.normals[: self.sides] @ self.normals.T).argmin(axis=1)
        return opposite

    @cached_property
    def ups(self) -> Floats:
        """(sides, 3): for each result, the direction in the die's frame that is then straight up."""
        return -self.normals[self.undersides]

    @cached_property
    def values(self) -> tuple[int, ...]:
        """What each face is worth: its own number, unless the designer says."""
        return self.given_values or tuple(range(1, self.sides + 1))

    def symbol(self, face: int) -> str:
        """Of a face from 1. It is "" if the die has numerals, and for face 0, which is off the table."""
        return self.symbols[face - 1] if self.symbols and face else ""

    @cached_property
    def traits(self) -> str:
        """Every field but its images, exactly. Dice with the same traits are equal."""
        names = (field.name for field in fields(self) if field.name != "images")
        return repr([np.asarray(getattr(self, name)).tolist() for name in names])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Die) and self.traits == other.traits

    def __hash__(self) -> int:
        return hash(self.traits)

    @cached_property
    def _corners(self) -> tuple[Floats, Bools]:
        triples = np.array(list(itertools.combinations(range(len(self.normals)), 3)))
        triples = triples[np.abs(np.linalg.det(self.normals[triples])) > 1e-6]
        depths = self.depths - self.edge_radius
        points = np.linalg.solve(self.normals[triples], depths[triples][..., None])[..., 0]
        inside = in_blocks(lambda some: (some @ self.normals.T / depths).max(axis=1), points) <= 1 + 1e-9
        triples, points = triples[inside], points[inside]
        corners, is_on = [], []
        while len(points):
            # Where more than three faces meet, every three of them give the same point.
            is_same = np.linalg.norm(points - points[0], axis=1) < _SAME_POINT * self.inradius
            corners.append(points[0])
            is_on.append(np.isin(np.arange(len(self.normals)), triples[is_same]))
            triples, points = triples[~is_same], points[~is_same]
        return np.array(corners), np.array(is_on)

    @property
    def core(self) -> Floats:
        """(corners, 3): the die is every point within `edge_radius` of their hull."""
        return self._corners[0]

    @property
    def is_on_face(self) -> Bools:
        """(corners, faces): which faces meet at each corner of the core."""
        return self._corners[1]

    @cached_property
    def edges(self) -> Ints:
        """(edges, 2), as indices into `core`: the pairs of corners that share two faces."""
        is_on = self.is_on_face.astype(np.int64)
        return np.argwhere(np.triu(is_on @ is_on.T, k=1) >= 2)

    @cached_property
    def edge_turns(self) -> Floats:
        """(edges,): the angle that the die turns through as it tips over each. A cube's are 90°."""
        faces = np.argsort(~self.is_on_face[self.edges].all(axis=1), axis=1, kind="stable")[:, :2]
        turns: Floats = np.arccos(self.normals[faces].prod(axis=1).sum(axis=1).clip(-1, 1))
        return turns

    @cached_property
    def footing(self) -> Floats:
        """(faces,): lying on each face, how far the centre is inside its nearest edge, seen from above.

        It is negative for a face that the die would fall off.
        """
        depths = self.depths - self.edge_radius
        cosines = np.sum(self.normals[:, None] * self.normals, axis=2)
        sines = np.sqrt(np.maximum(1 - cosines**2, 1e-18))
        margins = np.where(cosines > 1 - 1e-9, np.inf, (depths - cosines * depths[:, None]) / sines)
        nearest: Floats = margins.min(axis=1)
        return nearest

    @cached_property
    def steady_faces(self) -> Ints:
        """From 1, those that it can show as it lies flat."""
        return 1 + np.flatnonzero(self.footing[self.undersides] > 0)

    @cached_property
    def radius(self) -> float:
        """From the centre to the farthest corner."""
        return float(np.linalg.norm(self.core, axis=1).max()) + self.edge_radius

    @cached_property
    def inradius(self) -> float:
        """From the centre to the nearest face."""
        return float(self.depths.min())

    @property
    def size(self) -> float:
        """From its first face to whatever is furthest from that: the opposite face, or a d4's corner."""
        return float(np.ptp(self.core @ self.normals[0])) + 2 * self.edge_radius

    @cached_property
    def surface(self) -> tuple[Floats, Floats]:
        """Points (n, 3) whose hull is the rounded die, and the outward normal (n, 3) at each."""
        steps = range(_STRIPS + 1)
        weights = np.array([(a, b, _STRIPS - a - b) for a in steps for b in steps if a + b <= _STRIPS])
        fans = [_fan(self.normals[is_on]) for is_on in self.is_on_face]
        outward = unit(weights @ np.concatenate(fans))
        points = self.core.repeat([len(fan) for fan in fans], axis=0)[:, None] + self.edge_radius * outward
        return points.reshape(-1, 3), outward.reshape(-1, 3)

    def reach(self, directions: Floats) -> Floats:
        """How far (n,) the core goes along each of `directions` (n, 3), times that one's length."""
        return in_blocks(lambda some: (self.core @ some.T).max(axis=0), directions)

    def mesh(self) -> "trimesh.Trimesh":
        import trimesh

        # Meshed in millimetres, since trimesh merges points by an absolute tolerance.
        hull = trimesh.convex.convex_hull(self.surface[0] / MM)
        return trimesh.Trimesh(hull.vertices * MM, hull.faces, process=False)

    @cached_property
    def mass(self) -> float:
        return self.given_mass or self.density * float(self.mesh().volume)

    @cached_property
    def inertia(self) -> tuple[float, float, float]:
        """About the die's own axes, which are its principal axes."""
        if self.given_inertia:
            return self.given_inertia
        mesh = self.mesh()
        return evened(np.diag(mesh.moment_inertia) * self.mass / mesh.volume)


def evened(moments: Floats) -> tuple[float, float, float]:
    """Three moments of inertia, made equal if they nearly are. A regular solid turns alike about any axis."""
    if np.ptp(moments) < _SAME_MOMENT * moments.mean():
        moments = np.full(3, moments.mean())
    x, y, z = moments.tolist()
    return x, y, z


def _fan(normals: Floats) -> Floats:
    """Triangles (n - 2, 3, 3) that cover the directions between the normals (n, 3) at one corner."""
    if len(normals) > 3:
        middle = unit(normals.mean(axis=0))
        across = np.cross(middle, normals[0])
        others = normals[1:]
        angles = np.arctan2(others @ across, others @ np.cross(across, middle)) % math.tau
        normals = np.vstack([normals[0], others[np.argsort(angles)]])
    return np.array([normals[[0, each, each + 1]] for each in range(1, len(normals) - 1)])


def box(
    size: tuple[float, float, float],
    edge_radius: float = 0.0,
    *,
    mass: float | None = None,
    inertia: tuple[float, float, float] | None = None,
) -> Die:
    """A cuboid numbered like the d6, of solid acrylic unless its mass or inertia is given."""
    if not all(0 < value < math.inf for value in (*size, *(inertia or ()), 1 if mass is None else mass)):
        raise InputError("a box needs a size, a mass and an inertia above 0.")
    normals = np.array([(0, 0, -1), (0, 1, 0), (1, 0, 0), (-1, 0, 0), (0, -1, 0), (0, 0, 1)], dtype=float)
    return Die(normals, np.abs(normals) @ np.array(size) / 2, edge_radius, mass, inertia)


@cache
def d4(size: float = 18 * MM, edge_radius: float = 0.5 * MM) -> Die:
    """A tetrahedron, read by the face that is down. Unturned, that is 4."""
    sloping = [_direction(-place / 3, 1 / 3) for place in range(3)]
    # The core is four times as high as its centre, and the padding adds to it above and below.
    depth = (size - 2 * edge_radius) / 4 + edge_radius
    return Die(np.array([*sloping, (0, 0, -1)]), np.full(4, depth), edge_radius, reads_down=True)


@cache
def d6(size: float = 16 * MM, edge_radius: float = 1 * MM) -> Die:
    """A cube. Unturned, 6 is up; 1, 2 and 3 run anticlockwise about their corner."""
    return box((size, size, size), edge_radius)


@cache
def d8(size: float = 18 * MM, edge_radius: float = 0.5 * MM) -> Die:
    """An octahedron. The even faces meet at one corner, which is up when it is unturned."""
    upper = {face: _direction(place / 4, 1 / math.sqrt(3)) for place, face in enumerate(_UPPER_D8)}
    return _with_opposites(upper, size, edge_radius)


@cache
def d10(size: float = 18 * MM, edge_radius: float = 0.5 * MM) -> Die:
    """Ten kites, with every corner on one sphere. The even faces meet at the tip that is up when unturned.

    Opposite faces add up to 9, with the 10 taken as the 0 that is usually printed on it.
    """
    rise = math.sin(math.atan(math.sqrt(math.cos(math.pi / 5))))
    normals = np.zeros((10, 3))
    for place, face in enumerate(_ZIGZAG_D10):
        normals[face - 1] = _direction(place / 10, -rise if face % 2 else rise)
    return Die(normals, np.full(10, size / 2), edge_radius)


@cache
def d12(size: float = 18 * MM, edge_radius: float = 0.5 * MM) -> Die:
    """A dodecahedron. Unturned, 12 is up and 8 faces away from the thrower."""
    upper = {12: np.array([0.0, 0.0, 1.0])}
    for place, face in enumerate(_AROUND_12):
        bearing = place * math.tau / 5
        upper[face] = np.array([2 * math.sin(bearing), 2 * math.cos(bearing), 1]) / math.sqrt(5)
    return _with_opposites(upper, size, edge_radius)


@cache
def d20(size: float = 18 * MM, edge_radius: float = 0.5 * MM) -> Die:
    """An icosahedron. Unturned, 20 is up, and the other even faces surround it."""
    upper, aside = {20: np.array([0.0, 0.0, 1.0])}, math.acos(math.sqrt(5 / 8)) / math.tau
    for place, (before, neighbour, after) in enumerate(_AROUND_20):
        upper[neighbour] = _direction(place / 3, math.sqrt(5) / 3)
        upper[before] = _direction(place / 3 - aside, 1 / 3)
        upper[after] = _direction(place / 3 + aside, 1 / 3)
    return _with_opposites(upper, size, edge_radius)


def _direction(turns: float, rise: float) -> Floats:
    """The unit vector whose z is `rise`, so many turns clockwise from y."""
    level = math.sqrt(1 - rise**2)
    return np.array([level * math.sin(turns * math.tau), level * math.cos(turns * math.tau), rise])


def _with_opposites(upper: Mapping[int, Floats], size: float, edge_radius: float) -> Die:
    """Opposite faces add up to one more than the number of sides."""
    sides = 2 * len(upper)
    normals = np.zeros((sides, 3))
    for face, normal in upper.items():
        normals[face - 1], normals[sides - face] = normal, -normal
    return Die(normals, np.full(sides, size / 2), edge_radius)


STANDARD_DICE: Mapping[int, Callable[[float, float], Die]] = {4: d4, 6: d6, 8: d8, 10: d10, 12: d12, 20: d20}


# --- A die's faces: which one counts in an orientation, and which numerals are printed where.
# A die that is read from above has a numeral on each face. One that is read by the face that is down has each
# result on the faces that then point most nearly up, where it stands upright. So a d4 has three on a face.

# A flat die settles within 0.2°; a d12 with one edge up on half a millimetre of card leans by 2.3° or more.
COCKED_ANGLE = math.radians(2)

UP = np.array([0.0, 0.0, 1.0])

# As a share of the die's radius. A mesh file's rounding is far less.
_ALIKE = 2e-4

# A face is passed over if its room is under this share of the most on any face that is seen from above.
_LEAST_ROOM = 0.4


def read_faces(die: Die, orientation: Floats) -> tuple[Ints, Bools]:
    """The face (n,) that counts for each orientation (n, 4), and whether the die is cocked (n,).

    That is the uppermost face, or the lowest of a die that is read by the face that is down.
    """
    w, x, y, z = orientation.T
    up = np.column_stack([2 * (x * z - w * y), 2 * (y * z + w * x), w * w + z * z - x * x - y * y])
    top = in_blocks(lambda some: (some @ die.ups.T).argmax(axis=1), up)
    upness = np.einsum("ni,ni->n", up, die.ups.take(top, axis=0)) / (w * w + x * x + y * y + z * z)
    return top + 1, upness < math.cos(COCKED_ANGLE)


def face_up(die: Die, face: Ints, yaw: Floats) -> Floats:
    """Orientations (n, 4) that lay the die flat to read `face` (n,), turned by `yaw` (n,) radians."""
    normal = die.ups[face - 1]
    axis = np.cross(normal, UP)
    axis[~axis.any(axis=1)] = (1, 0, 0)  # already up or down: any level axis serves
    tilt = rotations.about(rotations.unit(axis), np.arccos(normal[:, 2].clip(-1, 1)))
    return rotations.compose(rotations.about(UP, yaw), tilt)


def numeral_up(die: Die, face: int) -> Floats:
    """The way (3,) that the top of a face's numeral points, in the die's frame. Faces count from 0."""
    rim = _face_corners(die, face)
    distances = np.linalg.norm(rim, axis=1)
    is_farthest = distances > 0.999 * distances.max()
    if len(rim) == 4 and is_farthest.all():  # a square or a rectangle stands on a side
        return rotations.unit(rim[0] + rim[1 if rim[0] @ rim[1] > -0.999 * distances[0] ** 2 else 2])
    return rotations.unit(rim[is_farthest.argmax()])


def _face_corners(die: Die, face: int) -> Floats:
    """A face's corners, from its middle."""
    rim: Floats = die.core[die.is_on_face[:, face]]
    rim -= rim.mean(axis=0)
    return rim


@lru_cache(maxsize=16)
def has_alike_faces(die: Die) -> bool:
    """Whether its corners stand at the same heights, whichever numbered face it lies on."""
    heights = np.sort(die.core @ die.ups.T, axis=0)
    return bool(np.ptp(heights, axis=1).max() < _ALIKE * die.radius)


class Numeral(NamedTuple):
    """One printed numeral, in the die's frame. No two overlap."""

    face: int  # the result that it stands for, from 1. It shows `die.values[face - 1]`
    on: int  # the row of `die.normals` that it is printed on
    centre: Floats  # (3,), on the die's surface
    up: Floats  # (3,), the way that its top points
    size: float  # the diameter of the circle about `centre` that it may fill


class FlatFace(NamedTuple):
    axes: Floats  # (2, 3): right and up, seen from outside
    outline: shapely.Polygon  # along those axes


@lru_cache(maxsize=16)
def numerals_of(die: Die) -> tuple[Numeral, ...]:
    faces = [flat_face(die, row) for row in range(len(die.normals))]
    if die.reads_down:
        rooms = np.array([_roomiest(face.outline)[1] for face in faces])
        is_shown = np.array([_top_faces(die, up, rooms) for up in die.ups])
    else:
        is_shown = np.eye(die.sides, len(faces))
    return tuple(
        numeral
        for row, face in enumerate(faces)
        if is_shown[:, row].any()
        for numeral in _lay_out(die, row, face, np.flatnonzero(is_shown[:, row]))
    )


def flat_face(die: Die, row: int) -> FlatFace:
    up = numeral_up(die, row)
    axes = np.array([np.cross(up, die.normals[row]), up])
    return FlatFace(axes, shapely.multipoints(die.core[die.is_on_face[:, row]] @ axes.T).convex_hull)


def _top_faces(die: Die, up: Floats, rooms: Floats) -> Floats:
    """(faces,): 1 for each that is nearest to level, of those with room for a numeral, and otherwise 0."""
    tilts = np.arccos((die.normals @ up).clip(-1, 1))
    tilts[rooms < _LEAST_ROOM * rooms[tilts < math.pi / 2 - 1e-6].max()] = math.pi
    is_top: Floats = (tilts < tilts.min() + COCKED_ANGLE).astype(float)
    return is_top


def _lay_out(die: Die, row: int, face: FlatFace, results: Ints) -> Iterator[Numeral]:
    """Results that share a face get equal sectors of it, each as near its own uphill side as can be."""
    uphill = die.ups[results] @ face.axes.T
    uphill[np.linalg.norm(uphill, axis=1) < math.sin(COCKED_ANGLE)] = (0, 1)
    angles = np.arctan2(uphill[:, 1], uphill[:, 0])
    share = math.tau / len(results)
    middles = share * np.argsort(np.argsort(angles))
    middles += np.angle(np.exp(1j * (angles - middles)).sum())
    hub = _roomiest(face.outline)[0]
    for result, up, middle in zip(results.tolist(), unit(uphill), middles, strict=True):
        room = face.outline
        if len(results) > 1:
            arc = middle + share * np.linspace(-0.5, 0.5, 5)
            rim = hub + 4 * die.radius * np.column_stack([np.cos(arc), np.sin(arc)])
            room &= shapely.Polygon([hub, *rim])
        centre, radius = _roomiest(room)
        position = centre @ face.axes + die.depths[row] * die.normals[row]
        yield Numeral(result + 1, row, position, up @ face.axes, 2 * radius)


def _roomiest(outline: shapely.Polygon) -> tuple[Floats, float]:
    """The centre and radius of a circle inside it. The centroid is preferred, as a rectangle has many."""
    largest = shapely.maximum_inscribed_circle(outline, outline.length / 10_000)
    if (radius := outline.exterior.distance(outline.centroid)) > 0.99 * largest.length:
        return shapely.get_coordinates(outline.centroid)[0], radius
    return shapely.get_coordinates(largest)[0], largest.length
