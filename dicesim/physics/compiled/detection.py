"""Finding all of one moment's contacts, and how long the dice are safe from anything else."""

from dicesim.core.arrays import Status
from dicesim.physics.compiled.board_contacts import find_board_contacts
from dicesim.physics.compiled.dice_contacts import find_dice_contacts
from dicesim.physics.compiled.gaps import NEVER, TINY
from dicesim.physics.compiled.jit import compiled
from dicesim.physics.compiled.state import Body, Simulation
from dicesim.physics.compiled.vectors import MOST_TURN, level_length

# Even a die that falls straight down is looked at this often, in seconds.
_LONGEST_FLIGHT = 0.1
# A step takes a die no further than this many of `Limits.travel`. A long step damps the rocking of a fast
# slide, which decides whether the die will tumble.
_STEP_TRAVELS = 3


@compiled
def find_contacts(sim: Simulation) -> None:
    """A resting die is a fixed obstacle, and costs nearly nothing, until one that is awake touches it."""
    fastest = speed = TINY
    sim.awake.count = 0
    for body in sim.bodies:
        body.is_searched = body.status == Status.OFF_TABLE
        if not body.at_rest:
            sim.awake[sim.awake.count] = body.index
            sim.awake.count += 1
            fastest, speed = max(fastest, body.turning), max(speed, level_length(body.velocity))
    limits = sim.limits
    sim.step = min(limits.step_time, limits.step_turn / fastest, _STEP_TRAVELS * limits.travel / speed)
    # An uneven die's flight has no closed form, so it too is taken a small turn at a time.
    turn = 2 * limits.step_turn if sim.shape.unevenness else MOST_TURN
    sim.clear_time, sim.contact_time = min(_LONGEST_FLIGHT, turn / fastest), NEVER
    sim.contacts.count = 0
    for index in sim.awake:
        body = sim.bodies[index]
        body.is_searched = True
        find_board_contacts(sim, body)
        for other in sim.bodies:
            if not other.is_searched:
                before = sim.contacts.count
                find_dice_contacts(sim, body, other)
                if sim.contacts.count > before and other.at_rest:
                    _wake(sim, other)


@compiled
def _wake(sim: Simulation, body: Body) -> None:
    for index in sim.awake:
        if index == body.index:
            return
    sim.awake[sim.awake.count] = body.index
    sim.awake.count += 1
