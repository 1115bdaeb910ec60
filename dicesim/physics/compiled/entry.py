"""Where compiled code begins. This and what it imports are all that is compiled."""

from dicesim.physics.compiled.overlaps import deepest_overlap
from dicesim.physics.compiled.state import Simulation
from dicesim.physics.compiled.structs import reader_of
from dicesim.physics.compiled.toss import run_toss

_simulation_at = reader_of(Simulation)


def run(address: int) -> None:
    """Measure overlaps if there is a list for them, and make every toss."""
    sim = _simulation_at(address)
    for index in range(sim.depths.count):
        sim.depths[index] = deepest_overlap(sim, sim.rows[index])
    for toss in sim.tosses:
        run_toss(sim, toss)
