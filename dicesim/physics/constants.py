"""What both engines share: the figures of the physical model, and the accuracies. See docs/physics.md."""

import math
from dataclasses import dataclass

from dicesim.core.units import MM

# Simulated seconds. An ordinary throw is over in under two.
TIME_LIMIT = 20.0
# A recorded path has a sample at least this often.
SAMPLE_TIME = 1 / 240
# An accuracy's lengths suit the usual d12. A smaller die must move less in a step to turn as little.
USUAL_RADIUS = 11 * MM

# Slower impacts do not bounce. Without a floor, a die would take endless ever smaller hops.
BOUNCE_THRESHOLD = 0.05
# A point that closes faster makes an impact, even if too slow a one to bounce. Within a step it would change
# the die's course unforeseen, and so drive it into something else.
IMPACT_SPEED = 0.4 * BOUNCE_THRESHOLD
# The most that a solver may take. A blow moves only slowly from one point to another that is close beside it.
IMPACT_ITERATIONS = 200
# A wedged die could bounce between its contacts for ever in no time. After so many impacts, steps stop it.
MOST_IMPACTS = 25
# Every die stops for each impact, so the cost grows as the square of their number. Among more dice than this,
# an impact is placed only to within an accuracy's `travel`, and so many are resolved at once.
MOST_EXACT_DICE = 16

# A die is at rest once no point of it has strayed this far for long enough. Speed would be a worse test:
# a wedged die jitters without going anywhere.
STILL_DISTANCE = 0.02 * MM
# A tilted die may be balanced on an edge and about to fall, so it is watched for longer.
STILL_TIME_FLAT, STILL_TIME_TILTED = 0.06, 0.3
# Above any jitter. It marks a die that was hit too lately to have strayed yet.
STRUCK_SPEED = 0.03
# A flat die whose centre is this far inside a rim cannot tip over it without energy.
FOOTING = 1 * MM

# On a point of contact nothing slows a die that spins like a top. One still at it by this time is braked.
TOP_TIME, TOP_SPIN = 3.0, 20.0
# The drag grows with the square of the spin: this much takes any spin below 100 rad/s in a second.
TOP_DRAG = 0.01
# Nor does anything slow a die that rocks by a hair, or turns like a wheel between the two sides of a wedge.
# So after TOP_TIME, turning meets a friction that grows by this many rad/s² a second.
BRAKE_RATE = 10.0
# A die is wedged if two solids push on it from directions further apart than this: more than in a corner.
# The solvers' errors keep such a die creeping, so after TOP_TIME it need only be slow to be at rest.
WEDGE_COSINE = math.cos(math.radians(100))

# A die set down this close to something is on it, though no force has acted yet...
SET_DOWN = 0.02 * MM
# ...if at least this share of a push from it would be upward.
HOLDS_UP = 0.1
# A die placed by rounded figures may be this far into what it rests on.
DEEPEST_START = 0.2 * MM


@dataclass(frozen=True)
class Accuracy:
    """No die's centre or rim moves more than `travel` in a step, and steps come at `min_rate` Hz or more."""

    name: str
    travel: float
    min_rate: float
    iterations: int = 50  # of the contact solver, while dice move
    flies: bool = True  # whether free flight over open floor is crossed in closed form


FAST = Accuracy("fast", 0.5 * MM, 720, 10)
NORMAL = Accuracy("normal", 0.25 * MM, 960, 20)
FINE = Accuracy("fine", 0.08 * MM, 3840)

ACCURACIES = {accuracy.name: accuracy for accuracy in (FAST, NORMAL, FINE)}
