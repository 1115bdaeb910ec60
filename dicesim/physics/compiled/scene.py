"""What never changes during a throw: the dice's shapes, the board's solids, and the accuracy.

All is for each kilogram of a die: an impulse is a speed, and a moment of inertia is an area.
"""

from dicesim.physics.compiled.lanes import Lanes
from dicesim.physics.compiled.structs import List, Struct
from dicesim.physics.compiled.vectors import Matrix, Vector, Vectors


class Edge(Struct):
    start: Vector
    along: Vector  # to its end
    start_corner: int
    end_corner: int


class Face(Struct):
    normal: Vector
    depth: float  # of the core, from its centre
    tipping_height: float  # how far the centre must rise to tip the die off this face


class CornerBlock(Struct):
    """In every kind of block, lanes past the last item repeat it, and are left out of `used`."""

    points: Vectors
    used: int
    first: int  # the index of the item in the first lane


class EdgeBlock(Struct):
    starts: Vectors
    alongs: Vectors
    squared_lengths: Lanes
    used: int
    first: int


class FaceBlock(Struct):
    normals: Vectors
    depths: Lanes
    used: int
    first: int


class Shape(Struct):
    """A kind of die in its own frame: every point within `padding` of a convex core."""

    corners: List[Vector]
    edges: List[Edge]
    faces: List[Face]
    corner_blocks: List[CornerBlock]
    edge_blocks: List[EdgeBlock]
    face_blocks: List[FaceBlock]
    padding: float
    least_depth: float  # of a face of the core
    core_radius: float
    radius: float
    mass: float
    inertia: Vector
    inverse_inertia: Vector
    unevenness: float  # the most that free flight changes the spin, over its square; 0 for a regular die
    has_acute_edges: bool  # as a d4 has
    friction: float  # on another die
    restitution: float
    thing: int  # what another die has met when it touches this


class Box(Struct):
    """Bounds as seen from above."""

    left: float
    near: float
    right: float
    far: float


class Side(Struct):
    """A straight stretch of a solid's rim, which has the solid on its left.

    Where the ground drops away beyond it, it is the top of a wall. Elsewhere it is flush, or buried.
    """

    index: int  # among the terrain's sides
    solid: int
    start: Vector
    end: Vector
    inverse_squared_length: float  # as seen from above
    is_wall: bool
    ends_walls: bool  # no wall follows, to look after the corner at its end
    outward: Vector  # level, and square to it
    # Unit vectors that lead away from the rim over the surface. A push from it leans toward none of them.
    across_top: Vector
    across_wall: Vector  # straight down, or down the slope that meets it
    before: Vector  # back along the side before
    after: Vector  # on along the next


class SideGroup(Struct):
    """Sides that follow one another, so that a search can pass over them all at once."""

    box: Box
    first_side: int
    end_side: int


class Solid(Struct):
    box: Box
    first_group: int
    end_group: int
    normal: Vector  # of its top...
    offset: float  # ...which is where dot(normal, point) is this
    highest: float
    friction: float
    restitution: float
    thing: int


class Facet(Struct):
    """A triangle of a mesh, or of a raised part. It has two sides."""

    normal: Vector
    offset: float
    inward: Matrix  # unit vectors from each side, over it...
    sides: Vector  # ...and how far along its own each side is
    solid: int


class Ridge(Struct):
    """An edge at which such a surface folds, or ends."""

    start: Vector
    along: Vector
    start_tip: int  # a vertex
    end_tip: int
    one_across: Vector  # as a side's
    other_across: Vector
    one_normal: Vector  # of each facet, on the side where the ridge stands out
    other_normal: Vector
    solid: int


class Branch(Struct):
    """A box in each lane. It holds another branch, or else one facet or ridge."""

    x: Vectors  # its own axes, of which x is across what it holds
    y: Vectors
    z: Vectors
    centre: Vectors  # along those
    half: Vectors
    cosine: Lanes  # of the widest angle from x at which its ridges can push, or of a right angle
    sine: Lanes
    used: int
    first: int
    is_last: bool


class Terrain(Struct):
    """The table and everything on it."""

    solids: List[Solid]  # the prisms. Past its count are the others, with only a material and a thing
    groups: List[SideGroup]
    sides: List[Side]
    table: int  # which thing it is
    regions: List[Solid]  # only outlines: if there is print on the table, the things that its top is made of
    facets: List[Facet]
    facet_tree: List[Branch]  # the root first
    ridges: List[Ridge]
    ridge_tree: List[Branch]
    spokes: List[Vector]  # the way along each edge from each vertex...
    first_spokes: List[int]  # ...and where those of each begin


class Limits(Struct):
    """What an accuracy means to this engine, for one kind of die."""

    step_time: float  # the longest step
    step_turn: float  # the most that a die turns in one, in radians
    travel: float  # the most that any point of a die moves at a time, when close to a wall or a die
    spent_height: float  # a die whose energy could lift it less than this is laid flat...
    lone_height: float  # ...or this, if nothing is near it
    tilted_time: float  # how long a tilted die must be still
    impact_tolerance: float  # the solver's
    step_tolerance: float
    iterations: int
    flies: bool
