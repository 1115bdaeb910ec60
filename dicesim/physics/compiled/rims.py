"""What the rim of a prism and the ridge of a mesh have in common, as a die meets them."""

import math

from dicesim.core.units import GRAVITY
from dicesim.physics.compiled.gaps import least_opening, time_to_close
from dicesim.physics.compiled.jit import compiled, inlined
from dicesim.physics.compiled.state import Body, Simulation
from dicesim.physics.compiled.vectors import Vector, clamped, dot, length, transposed_times

# How far a push may lean over the solid's own surface, in radians. Any more, and a die that slides over
# the top would trip on the rim. A die's corner needs none, as it meets the top or the face instead.
EDGE_SLACK, CORNER_SLACK = 0.02, 1e-6


@inlined
def stretch_beside(body: Body, start: Vector, along: Vector) -> tuple[Vector, Vector]:
    """As much of a segment as is beside the die, in its frame. Lanes would lose a long one to rounding."""
    squared = dot(along, along)
    middle, half = dot(body.position - start, along) / squared, 2 * body.shape.radius / math.sqrt(squared)
    low, high = clamped(middle - half, 0.0, max(1 - half, 0.0)), clamped(middle + half, min(half, 1.0), 1.0)
    start = transposed_times(body.rotation, start + along * low - body.position)
    return start, transposed_times(body.rotation, along * (high - low))


@compiled
def time_at_rim(sim: Simulation, body: Body, gap: float, opening: float) -> float:
    """The soonest that a gap could close. Sliding round a turning die bends its course too."""
    pull = GRAVITY + body.turning * (body.turning * body.shape.core_radius + 2 * length(body.velocity))
    return time_to_close(gap, least_opening(sim, opening), pull)
