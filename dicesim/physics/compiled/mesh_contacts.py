"""Contacts with meshes and raised parts, which are all triangles to the engine.

A die's corners meet facets, from whichever side its centre is on. Its edges and faces meet the ridges that
stand out toward it, and their tips. A fold that is flat or hollow meets nothing, so nothing trips on it.
A rim that is flush with a face that the die is on counts as more of that face.

A finer mesh costs little more, except where it curves outward, and so has ridges all under a die.
"""

import math

from dicesim.core.units import GRAVITY, MM
from dicesim.physics.compiled.extensions import (
    Lanes,
    at_least,
    compiled,
    first_lane,
    in_lane,
    inlined,
    least,
    magnitude,
    spread,
    square_root,
    where,
)
from dicesim.physics.compiled.gaps import (
    CORNER_SLACK,
    EDGE_SLACK,
    FEATURE_BITS,
    NEVER,
    STEP_PULL,
    STEP_TRAVELS,
    TINY,
    TOUCHING,
    Nearest,
    add_contact,
    approach_to,
    corner_feature,
    corner_times,
    extent,
    feature_at,
    is_new,
    is_outermost,
    least_opening,
    limit_by_hidden_pair,
    limit_time,
    nearest_on_edge,
    nearest_on_face,
    needs_contact,
    point_velocity,
    search_distance,
    set_solid,
    squared_distances,
    stretch_beside,
    surface_speed,
    time_at_rim,
    time_for_ball,
    time_to_close,
    time_to_plane,
    time_to_travel,
)
from dicesim.physics.compiled.state import NONE, Body, Branch, Contact, Ridge, Simulation
from dicesim.physics.compiled.vectors import (
    Vector,
    Vectors,
    clamped,
    cross,
    dot,
    dots,
    length,
    times,
    transposed_times,
)
from dicesim.physics.constants import IMPACT_SPEED

# In radii of the die: how far around it boxes are opened, and how small or thin a box its corners take over.
_LOOK, _SMALL_BOX, _THIN_BOX = 0.3, 1.2, 0.45
# A facet is no support for a die whose centre is nearer to its plane than this share of the way to a face.
_LEAST_HEIGHT = 0.8
# A corner of the core that is further than this behind a facet has gone round it.
_DEEPEST = 0.3 * MM
# Contacts this alike, in the cosine of their normals and in their place, are one. So a fine mesh has no more.
_SAME_WAY, _SAME_PLACE = math.cos(math.radians(1)), 0.1 * MM
# A rim is flush with a face if it stands out by no more, and a die is level with one if it is no deeper.
_FLUSH = 2 * TOUCHING
# A die's face may lie on hundreds of a dome's tips. Only so many contacts are kept that push the same way.
_MOST_ALIKE = 24
# The keys of contacts with facets, ridges and tips begin at these. Those of prisms are all lower.
_FACET_KEYS, _RIDGE_KEYS, _TIP_KEYS = 1 << 60, 2 << 60, 3 << 60


@compiled
def find_mesh_contacts(sim: Simulation, body: Body) -> None:
    speed = length(body.velocity) + TINY
    ahead = min(sim.step, STEP_TRAVELS * sim.limits.travel / speed)
    _find_facet_contacts(sim, body, speed, ahead)
    if body.mesh_room < STEP_TRAVELS * sim.limits.travel:
        room = body.ridge_room - length(body.position - body.ridges_from)
        if room < STEP_TRAVELS * sim.limits.travel:
            room = _find_ridge_contacts(sim, body)
        limit_time(sim, time_to_travel(sim, room, speed))
    elif sim.clear_time > ahead:
        limit_time(sim, time_to_travel(sim, body.mesh_room, speed))
    for index in range(body.first_contact, sim.contacts.count):
        if not _is_on_a_face(sim.contacts[index]):
            _smooth_seam(sim, body, sim.contacts[index])


@compiled
def _is_on_a_face(contact: Contact) -> bool:
    """The top of a prism, or a facet."""
    return contact.key < 0 or _FACET_KEYS <= contact.key < _RIDGE_KEYS


@compiled
def _smooth_seam(sim: Simulation, body: Body, rim: Contact) -> None:
    """A rim that is flush with a face that the die is on is only more of that face.

    Parts meet meshes anywhere, and meshes have cracks. What counts as touching would make a step of each.
    """
    padding = body.shape.padding
    core, there = rim.arm + rim.normal * padding, rim.arm - rim.normal * rim.gap
    for index in range(body.first_contact, sim.contacts.count):
        face = sim.contacts[index]
        normal, level = face.normal, dot(face.normal, face.arm) - face.gap
        if not _is_on_a_face(face) or dot(normal, rim.normal) < 0.5 or dot(normal, there) > level + _FLUSH:
            continue
        opening = dot(normal, point_velocity(body, core))
        lowest = -extent(body.shape, transposed_times(body.rotation, -normal)) - padding
        if lowest > level - _FLUSH and (rim.gap < _FLUSH or rim.opening < opening):
            rim.normal, rim.arm, rim.opening = normal, core - normal * padding, opening
            rim.gap = dot(normal, rim.arm - there)
            return


@inlined
def _offsets(branch: Branch, point: Vector) -> Vectors:
    """From the middle of each box, along its own axes."""
    centre = branch.centre
    return Vectors(
        dots(branch.x, point) - centre.x, dots(branch.y, point) - centre.y, dots(branch.z, point) - centre.z
    )


@inlined
def _distances(branch: Branch, offsets: Vectors) -> Lanes:
    x = at_least(magnitude(offsets.x) - branch.half.x, 0.0)
    y = at_least(magnitude(offsets.y) - branch.half.y, 0.0)
    z = at_least(magnitude(offsets.z) - branch.half.z, 0.0)
    return square_root(x * x + y * y + z * z)


@inlined
def _vector_in(many: Vectors, lane: int) -> Vector:
    return Vector(in_lane(many.x, lane), in_lane(many.y, lane), in_lane(many.z, lane))


@inlined
def _open(sim: Simulation, branch: Branch, lanes: int) -> None:
    while lanes:
        sim.branches[sim.branches.count] = branch.first + first_lane(lanes)
        sim.branches.count, lanes = sim.branches.count + 1, lanes & (lanes - 1)


@compiled
def _find_facet_contacts(sim: Simulation, body: Body, speed: float, ahead: float) -> None:
    """The ball around the die goes down the tree to boxes that are small or thin, and its corners go on."""
    radius, nearest, left_out = body.shape.radius, NEVER, NEVER
    reach = radius + max(min(speed * sim.clear_time, _LOOK * radius), STEP_TRAVELS * sim.limits.travel)
    sim.branches[0], sim.branches.count = 0, 1
    while sim.branches.count:
        sim.branches.count -= 1
        branch = sim.terrain.facet_tree[sim.branches[sim.branches.count]]
        distances = _distances(branch, _offsets(branch, body.position))
        near = distances < reach
        large = 0 if branch.is_last else near & (branch.half.x > _THIN_BOX * radius)
        large &= at_least(branch.half.y, branch.half.z) > _SMALL_BOX * radius
        left_out = min(left_out, least(where(near, spread(NEVER), distances)))
        nearest = min(nearest, least(where(large, spread(NEVER), distances)))
        _open(sim, branch, large & branch.used)
        near &= branch.used & ~large
        while near:
            _meet_box(sim, body, branch, first_lane(near), min(ahead, sim.clear_time))
            near &= near - 1
    body.mesh_room = nearest - radius
    limit_time(sim, time_to_travel(sim, left_out - radius, speed))


@compiled
def _meet_box(sim: Simulation, body: Body, branch: Branch, box: int, ahead: float) -> None:
    """Those of the die's corners that could get into it within `ahead` seconds go on to its facets."""
    shape, centre, half = body.shape, _vector_in(branch.centre, box), _vector_in(branch.half, box)
    normal, offset = _vector_in(branch.x, box), centre.x
    if dot(normal, body.position) < offset:
        normal, offset = -normal, -offset
    by_ball = time_for_ball(sim, body, normal, offset + half.x)
    if by_ball >= sim.clear_time:
        return
    approach = approach_to(sim, body, normal, offset + half.x)
    along, beside = _vector_in(branch.y, box), _vector_in(branch.z, box)
    middle_along, middle_beside = dot(along, body.position) - centre.y, dot(beside, body.position) - centre.z
    along, beside = transposed_times(body.rotation, along), transposed_times(body.rotation, beside)
    slowness = 1 / (GRAVITY * sim.clear_time - least_opening(sim, -surface_speed(body)) + TINY)
    for block in shape.corner_blocks:
        gaps, openings, soonest = corner_times(approach, block)
        if not branch.is_last:  # one that is rising out of a box may yet meet something in it
            soonest = where(gaps < 0.0, spread(0.0), soonest)
        outside = at_least(
            magnitude(dots(block.points, along) + middle_along) - half.y,
            magnitude(dots(block.points, beside) + middle_beside) - half.z,
        )
        behind = gaps * -1.0 - (2 * half.x + shape.padding + _DEEPEST)
        arrives = (at_least(outside, behind) - (shape.padding + TOUCHING)) * slowness
        soon = (soonest < sim.step) | ((gaps < TOUCHING) & (openings < IMPACT_SPEED)) | (gaps < -TOUCHING)
        soon &= (arrives < ahead) & block.used
        clear = max(least(at_least(at_least(soonest, arrives), ahead)), by_ball)
        while soon:
            lane, soon = first_lane(soon), soon & (soon - 1)
            _follow_corner(sim, body, branch, box, block.first + lane, in_lane(soonest, lane), ahead)
        limit_time(sim, clear)


@compiled
def _follow_corner(
    sim: Simulation, body: Body, top: Branch, box: int, corner: int, clear: float, ahead: float
) -> None:
    """To each facet in a box that its path comes near. It cannot meet any within `clear` seconds."""
    shape = body.shape
    arm = times(body.rotation, shape.corners[corner])
    velocity = point_velocity(body, arm)
    pull = STEP_PULL + body.turning**2 * (1 + shape.unevenness) * shape.core_radius
    if top.is_last:
        _meet_facet(sim, body, top.first + box, corner, arm, velocity, pull, clear, ahead)
        return
    stray = (pull * ahead / 2 - least_opening(sim, 0.0)) * ahead + TOUCHING
    way = velocity * (ahead / 2)
    middle, bottom = body.position + arm + way, sim.branches.count
    _open(sim, top, 1 << box)
    while sim.branches.count > bottom:
        sim.branches.count -= 1
        branch = sim.terrain.facet_tree[sim.branches[sim.branches.count]]
        offsets, half = _offsets(branch, middle), branch.half
        aside = stray if branch.is_last else stray + shape.padding
        near = magnitude(offsets.x) - magnitude(dots(branch.x, way)) - half.x < stray + shape.padding
        near &= magnitude(offsets.y) - magnitude(dots(branch.y, way)) - half.y < aside
        near &= (magnitude(offsets.z) - magnitude(dots(branch.z, way)) - half.z < aside) & branch.used
        if not branch.is_last:
            _open(sim, branch, near)
            continue
        while near:
            _meet_facet(sim, body, branch.first + first_lane(near), corner, arm, velocity, pull, clear, ahead)
            near &= near - 1


@compiled
def _meet_facet(
    sim: Simulation,
    body: Body,
    index: int,
    corner: int,
    arm: Vector,
    velocity: Vector,
    pull: float,
    clear: float,
    ahead: float,
) -> None:
    """One that the corner is over, or that it is about to slide onto, up a hollow fold."""
    shape, facet = body.shape, sim.terrain.facets[index]
    normal, height = facet.normal, dot(facet.normal, body.position) - facet.offset
    if height < 0:
        normal, height = -normal, -height
    gap, opening = height + dot(normal, arm) - shape.padding, dot(normal, velocity)
    if height < _LEAST_HEIGHT * shape.least_depth or gap < -shape.padding - _DEEPEST:
        return
    within = times(facet.inward, body.position + arm) - facet.sides
    soonest = max(clear, time_to_close(gap, least_opening(sim, opening), pull))
    if min(within.x, within.y, within.z) < -TOUCHING:
        rates = times(facet.inward, velocity)
        enters = max(_time_to(within.x, rates.x), _time_to(within.y, rates.y), _time_to(within.z, rates.z))
        if enters > ahead or (opening >= 0 and gap < -TOUCHING):
            return
        if opening < -IMPACT_SPEED:  # an impact waits until the corner is there
            limit_time(sim, max(enters, soonest))
            return
    if needs_contact(sim, gap, opening, soonest):
        # It keeps its key from one facet to the next, while they face much the same way.
        facing = int(2 * normal.x + 2.3) + 5 * int(2 * normal.y + 2.3) + 25 * int(2 * normal.z + 2.3)
        key = _FACET_KEYS + (facing << FEATURE_BITS) + corner_feature(corner)
        _add_unless_held(sim, body, key, normal, arm - normal * shape.padding, gap, opening, facet.solid)


@inlined
def _time_to(within: float, rate: float) -> float:
    """Until a point is inside one side of a facet."""
    return 0.0 if within >= -TOUCHING else -within / max(rate, TINY)


@compiled
def _add_unless_held(
    sim: Simulation, body: Body, key: int, normal: Vector, arm: Vector, gap: float, opening: float, solid: int
) -> None:
    """Of two contacts that are alike, or of too many, that goes which would be the widest after a step."""
    rival, widest, alike = NONE, -NEVER, 0
    for index in range(body.end_contact, sim.contacts.count):
        held = sim.contacts[index]
        if dot(held.normal, normal) > _SAME_WAY:
            is_same, later = (
                dot(held.arm - arm, held.arm - arm) < _SAME_PLACE**2,
                held.gap + held.opening * sim.step,
            )
            alike += _MOST_ALIKE if is_same else 1
            if is_same or later > widest:
                rival, widest = index, later
            if is_same:
                break
    if alike < _MOST_ALIKE:
        set_solid(sim, add_contact(sim, body, key, normal, arm, gap, opening), solid)
    elif gap + opening * sim.step < widest:
        held = sim.contacts[rival]
        held.key, held.normal, held.arm, held.gap, held.opening = key, normal, arm, gap, opening
        set_solid(sim, held, solid)


@compiled
def _find_ridge_contacts(sim: Simulation, body: Body) -> float:
    """Gives how far the centre can go before the die could meet any ridge that was passed over.

    That is one beyond the ball around the die, or one that stands out only away from the centre.
    """
    reach, room, is_clear = STEP_TRAVELS * sim.limits.travel, NEVER, True
    sim.branches[0], sim.branches.count = 0, 1
    while sim.branches.count:
        sim.branches.count -= 1
        branch = sim.terrain.ridge_tree[sim.branches[sim.branches.count]]
        offsets, half = _offsets(branch, body.position), branch.half
        aside = magnitude(offsets.y) + magnitude(offsets.z) + half.y + half.z
        behind = (offsets.x + half.x) * branch.cosine * -1.0 - aside * branch.sine
        rooms = at_least(_distances(branch, offsets) - body.shape.radius, behind)
        near = rooms < reach
        room = min(room, least(where(near, spread(NEVER), rooms)))
        near &= branch.used
        if not branch.is_last:
            _open(sim, branch, near)
            continue
        while near:
            index, near = branch.first + first_lane(near), near & (near - 1)
            ridge = sim.terrain.ridges[index]
            apart = body.position - ridge.start
            depth = -max(dot(ridge.one_normal, apart), dot(ridge.other_normal, apart))
            if depth > reach:
                room = min(room, depth)
            else:
                is_clear = False
                _meet_ridge(sim, body, ridge, index)
    body.ridges_from, body.ridge_room = body.position, room if is_clear else 0.0
    return room


@compiled
def _meet_ridge(sim: Simulation, body: Body, ridge: Ridge, index: int) -> None:
    """Most often a plane square to the way from the ridge to the die's centre lies between the two."""
    shape, apart = body.shape, body.position - ridge.start
    apart -= ridge.along * clamped(dot(apart, ridge.along) / dot(ridge.along, ridge.along), 0.0, 1.0)
    normal = apart * (1 / (length(apart) + TINY))
    offset = dot(normal, body.position - apart)
    clear = time_for_ball(sim, body, normal, offset)
    if clear < sim.clear_time:
        clear = max(clear, time_to_plane(shape, approach_to(sim, body, normal, offset)))
        if clear < min(sim.step, sim.clear_time):
            speed = surface_speed(body)
            beyond = _search_ridge(sim, body, ridge, index, search_distance(sim, speed) + shape.padding)
            clear = max(clear, time_to_travel(sim, beyond - shape.padding, speed))
        limit_time(sim, clear)


@compiled
def _search_ridge(sim: Simulation, body: Body, ridge: Ridge, index: int, reach: float) -> float:
    """It against the die's edges, and its tips against the faces. Gives the least distance out of `reach`."""
    shape, beyond, sim.tried.count = body.shape, NEVER, 0
    start, along = stretch_beside(body, ridge.start, ridge.along)
    for block in shape.edge_blocks:
        distances, shares, others = squared_distances(block, start, along)
        beyond = min(beyond, least(distances))
        close = (distances < reach * reach) & block.used
        while close:
            lane, close = first_lane(close), close & (close - 1)
            edge, share, other = block.first + lane, in_lane(shares, lane), in_lane(others, lane)
            tip = -1 if 0 < other < 1 else ridge.end_tip if other else ridge.start_tip
            if is_new(sim, (tip << FEATURE_BITS) + feature_at(shape, edge, share)):
                _meet_ridge_at(
                    sim, body, ridge, index, tip, nearest_on_edge(shape, edge, start, along, share, other)
                )
    beyond = math.sqrt(beyond)
    for end in range(2):
        beyond = min(beyond, _meet_tip(sim, body, ridge, index, end, reach))
    return max(beyond, reach)


@compiled
def _meet_tip(sim: Simulation, body: Body, ridge: Ridge, index: int, end: int, reach: float) -> float:
    point = ridge.start + ridge.along * float(end) - body.position
    away = length(point) - body.shape.core_radius
    if away > reach:
        return away
    nearest = nearest_on_face(body.shape, transposed_times(body.rotation, point))
    if nearest.distance < reach:
        _meet_ridge_at(sim, body, ridge, index, ridge.end_tip if end else ridge.start_tip, nearest)
    return nearest.distance


@compiled
def _meet_ridge_at(sim: Simulation, body: Body, ridge: Ridge, index: int, tip: int, nearest: Nearest) -> None:
    """At one of its tips, or else, if `tip` is negative, between them."""
    shape, normal = body.shape, times(body.rotation, nearest.normal)
    lean = max(dot(normal, ridge.one_across), dot(normal, ridge.other_across))
    if tip >= 0:
        for spoke in range(sim.terrain.first_spokes[tip], sim.terrain.first_spokes[tip + 1]):
            lean = max(lean, dot(normal, sim.terrain.spokes[spoke]))
    point, gap = times(body.rotation, nearest.point), nearest.distance - shape.padding
    opening = dot(normal, body.velocity + cross(body.spin, point))
    slack = CORNER_SLACK if nearest.feature % 3 == 0 and tip < 0 else EDGE_SLACK
    if lean > slack or not is_outermost(shape, nearest.point, -nearest.normal):
        limit_by_hidden_pair(sim, body, gap, opening)
        return
    if needs_contact(sim, gap, opening, time_at_rim(sim, body, gap, opening)):
        key = _RIDGE_KEYS + (index << FEATURE_BITS) if tip < 0 else _TIP_KEYS + (tip << FEATURE_BITS)
        arm = point - normal * shape.padding
        _add_unless_held(sim, body, key + nearest.feature, normal, arm, gap, opening, ridge.solid)
