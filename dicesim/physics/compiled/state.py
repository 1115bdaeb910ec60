"""The engine's data: a scene that never changes during a throw, and the state that does.

All is for each kilogram of a die: an impulse is a speed, and a moment of inertia is an area.
"""

from dicesim.core.arrays import Status
from dicesim.physics.compiled.extensions import Lanes, List, Struct
from dicesim.physics.compiled.vectors import Matrix, Quaternion, Vector, Vectors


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


# --- What changes during a toss. Each call has its own, so threads can share a scene.

# In place of the other die of a contact, or of its solid.
NONE = -1
# A die in a pile has about ten. With this many, more would only repeat what the others already hold.
CONTACTS_PER_DIE = 96


class DieRow(Struct):
    """A die as Python hands it over, and as it gets it back."""

    position: Vector
    orientation: Quaternion
    velocity: Vector
    spin: Vector
    status: Status
    is_thrown: bool
    at_rest: bool
    kind: int
    has_moved: bool
    end_met: int  # in the simulation's list of things met, where the last row's end is this one's start


class TossRow(Struct):
    """Dice that are on the table together."""

    first_die: int
    end_die: int
    seconds: float


class Sample(Struct):
    """One moment of a recorded path."""

    die: int  # an index into all the rows
    time: float
    position: Vector
    orientation: Quaternion
    velocity: Vector
    spin: Vector


class NearSolid(Struct):
    solid: int
    holds_centre: bool  # of the neighbourhood
    distance: float  # from that centre to its nearest side, or less
    first_side: int  # in the neighbourhood's own list
    end_side: int


class Neighbourhood(Struct):
    """All of the terrain that a die can meet while it stays within `room` of `centre`, seen from above."""

    centre: Vector
    room: float
    solids: List[NearSolid]  # the highest first
    beneath: int  # the first of them that holds the centre
    sides: List[int]


class Body(Struct):
    """One die in motion."""

    index: int
    shape: Shape  # a copy, which is quicker to reach
    weight: float  # as a share of that of the heaviest die in the toss
    position: Vector
    orientation: Quaternion
    velocity: Vector
    spin: Vector
    rotation: Matrix  # of `orientation`
    turning: float  # the length of `spin`
    wobble: Vector  # how fast `spin` changes in free flight
    status: Status
    at_rest: bool
    is_awake: bool  # it is moving, or is touched by a die that is awake
    is_listed: bool  # among those to be searched for this moment's contacts
    is_searched: bool
    first_contact: int  # those with solids follow one another
    end_contact: int
    is_against_die: bool  # another die has just pushed on it
    leans_on: int  # a die that is not at rest, and may be holding this one up
    last_force: int  # the last of those in which it is `die`, if it has any
    is_spinning_top: bool
    braked_spin: Vector  # the solver's, as is...
    pushed_at: int  # ...the last turn that made a difference to it
    # Where it lay at first, and where it has been, within STILL_DISTANCE, since `anchored_at`.
    start_position: Vector
    start_orientation: Quaternion
    anchor_position: Vector
    anchor_orientation: Quaternion
    anchored_at: float
    balanced_steps: int  # in a row that have left it with no speed at all
    may_lie_flat_at: float
    sampled_at: float
    neighbourhood: Neighbourhood
    mesh_room: float  # from the ball around it to any facet, at least
    # It can meet no ridge within this room of here.
    ridges_from: Vector
    ridge_room: float
    is_stirred: bool  # it has been awake in this toss
    met: List[int]  # with room for every thing
    met_at: int  # the last instant that added to those...
    met_before: int  # ...and how many there were before it
    last_met: int  # a thing that need not be looked for among them
    # No region of the table that it has yet to meet is within this room of here.
    searched_from: Vector
    searched_room: float


class Contact(Struct):
    """A point of a die that touches something, or may do so within a step."""

    die: int
    other_die: int
    solid: int
    key: int  # names the two features that meet, so that the contact is known again in the next step
    normal: Vector  # of the push on `die`
    arm: Vector  # from the centre of `die`
    other_arm: Vector
    gap: float
    opening: float  # how fast the gap grows
    friction: float
    restitution: float
    is_touch: bool  # it counts as a meeting
    # The solver's.
    recoil: float  # the mass of `die` over that of the other
    solved_at: int  # the last turn that it had
    axes: Matrix  # its own, in which impulses and responses are given
    target: Vector  # the velocity that the point has if it sticks
    impulse: Vector
    response: Matrix  # the point's change in velocity for an impulse
    inverse_response: Matrix
    turn_response: Matrix  # the change in the spin of `die` for an impulse, transposed
    other_turn_response: Matrix


class Force(Struct):
    """What a contact bore in the last step, from which the solver starts."""

    die: int
    other_die: int
    key: int
    force: Vector
    earlier: int  # the one before it with the same `die`


class Simulation(Struct):
    """Tosses to make, one after another, and the working memory for them."""

    shapes: List[Shape]  # for each kind
    kinds_limits: List[Limits]
    terrain: Terrain
    tosses: List[TossRow]
    rows: List[DieRow]
    at_least: float
    at_most: float
    samples: List[Sample]  # with no capacity, nothing is recorded
    met: List[int]  # by each die that moved, row after row
    depths: List[float]  # for each row, when overlaps are asked for

    first_die: int  # of the toss that is being made
    limits: Limits  # for its smallest die
    largest: float  # the radius of its largest
    time: float
    instant: int  # counts the times that touches are noted
    bodies: List[Body]
    awake: List[int]
    contacts: List[Contact]
    tried: List[int]  # the keys of some pairs of features, in the search of one wall or of one pair of dice
    branches: List[int]  # that a search of a tree has yet to open
    forces: List[Force]
    unequal: float  # the greatest ratio of masses at a contact that is yet to be solved
    step: float  # the longest step that could be taken now
    haste: float  # in a crowd, an impact that is due this soon is made now
    clear_time: float  # nothing but the contacts can be hit sooner
    contact_time: float  # and none of those sooner than this, in free flight
    lag: float  # steps leave velocities this far behind the clock
