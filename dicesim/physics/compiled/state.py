"""What changes during a toss. Each call has its own, so threads can share a scene."""

from dicesim.core.arrays import Status
from dicesim.physics.compiled.scene import Limits, Shape, Terrain
from dicesim.physics.compiled.structs import List, Struct
from dicesim.physics.compiled.vectors import Matrix, Quaternion, Vector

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
