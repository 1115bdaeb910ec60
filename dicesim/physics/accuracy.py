"""How long a step may be. The measured error of each setting is in docs/physics.md."""

from dataclasses import dataclass

from dicesim.core.units import MM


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
