"""Whether a die first touches the launch zone or the board, which decides fouls."""

from dicesim.core.arrays import Touch
from dicesim.physics.compiled.jit import compiled
from dicesim.physics.compiled.neighbourhood import outline_meets
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation
from dicesim.physics.compiled.vectors import dot, times
from dicesim.physics.constants import SET_DOWN


@compiled
def touch_at_release(sim: Simulation, body: Body) -> Touch:
    """A die that starts out resting on the launch zone has touched it."""
    for solid in sim.terrain.solids:
        if solid.touch == Touch.LAUNCH_ZONE:
            for corner in sim.shape.corners:
                point = body.position + times(body.rotation, corner)
                is_down = abs(point.z - sim.shape.padding - solid.offset) <= SET_DOWN
                if is_down and outline_meets(sim.terrain, solid, point, point):
                    return Touch.LAUNCH_ZONE
    return Touch.NEITHER


@compiled
def note_touches(sim: Simulation) -> None:
    """From the contacts just solved. A die that meets both at once has the benefit of the doubt."""
    for index in sim.awake:
        body = sim.bodies[index]
        if body.first_touch != Touch.NEITHER:
            continue
        for contact in sim.contacts:
            if _pushes(contact, body):
                touch = sim.terrain.solids[contact.solid].touch
                if touch == Touch.LAUNCH_ZONE:
                    body.first_touch = touch
                    break
                if touch == Touch.BOARD or _is_on_mat(sim, body, contact):
                    body.first_touch = Touch.BOARD


@compiled
def _pushes(contact: Contact, body: Body) -> bool:
    return contact.die == body.index and contact.solid != NONE and dot(contact.impulse, contact.normal) > 0


@compiled
def _is_on_mat(sim: Simulation, body: Body, contact: Contact) -> bool:
    """At a contact, or along the edge or the face between it and another."""
    start, terrain = body.position + contact.arm, sim.terrain
    for other in sim.contacts:
        if _pushes(other, body) and outline_meets(terrain, terrain.mats, start, body.position + other.arm):
            return True
    return False
