"""Where compiled code begins. This and what it imports are all that is compiled."""

from dicesim.physics.compiled.detection import find_contacts
from dicesim.physics.compiled.extensions import compiled, reader_of
from dicesim.physics.compiled.gaps import NEVER, TINY, extent
from dicesim.physics.compiled.neighbourhood import corners_buried
from dicesim.physics.compiled.state import Body, DieRow, Side, Simulation
from dicesim.physics.compiled.toss import place, run_toss
from dicesim.physics.compiled.vectors import UP, Vector, cross, dot, length, times, transposed_times

_simulation_at = reader_of(Simulation)


def run(address: int) -> None:
    """Measure overlaps if there is a list for them, and make every toss."""
    sim = _simulation_at(address)
    for index in range(sim.depths.count):
        sim.depths[index] = deepest_overlap(sim, sim.rows[index])
    for toss in sim.tosses:
        run_toss(sim, toss)


# --- How deep a die is inside the terrain. Contacts measure a slight overlap; these also measure a burial.


@compiled
def deepest_overlap(sim: Simulation, row: DieRow) -> float:
    sim.bodies.count = 1
    body, depth = sim.bodies[0], 0.0
    sim.limits = sim.kinds_limits[row.kind]
    place(sim, body, 0, row)
    find_contacts(sim)
    for contact in sim.contacts:
        depth = max(depth, -contact.gap)
    for near in body.neighbourhood.solids:
        burial = corners_buried(sim, body, near)
        for index in range(near.first_side, near.end_side):
            side = sim.terrain.sides[body.neighbourhood.sides[index]]
            if side.is_wall:
                burial = max(burial, _wall_buried(body, side))
        if burial > 0:
            depth = max(depth, burial + body.shape.padding)
    return depth


@compiled
def _wall_buried(body: Body, side: Side) -> float:
    """How far a wall cuts into the core: the least overlap along any axis that could separate them."""
    along = side.end - side.start
    overlap = min(_overlap(body, side, side.outward), _overlap(body, side, -side.outward))
    for face in body.shape.faces:
        overlap = min(overlap, _overlap(body, side, -times(body.rotation, face.normal)))
    for edge in body.shape.edges:
        if overlap <= 0:
            break
        for line in (along, UP):
            axis = cross(times(body.rotation, edge.along), line)
            overlap = min(overlap, _overlap(body, side, axis), _overlap(body, side, -axis))
    return overlap


@compiled
def _overlap(body: Body, side: Side, axis: Vector) -> float:
    """How far the core must move along `axis` to be clear of the wall, which has no bottom."""
    size = length(axis)
    if size < TINY * TINY or axis.z < -TINY * size:
        return NEVER
    axis *= 1 / size
    wall = max(dot(axis, side.start - body.position), dot(axis, side.end - body.position))
    return wall + extent(body.shape, transposed_times(body.rotation, -axis))
