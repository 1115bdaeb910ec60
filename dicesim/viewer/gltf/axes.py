"""From the board's frame, where z is up, to glTF's, where y is up and the thrower looks along -z."""

from dicesim.core.arrays import Floats


def vectors(given: Floats) -> Floats:
    """Positions or directions (..., 3)."""
    turned: Floats = given[..., [0, 2, 1]] * (1, 1, -1)
    return turned


def quaternions(given: Floats) -> Floats:
    """(..., 4), from the order w, x, y, z to glTF's x, y, z, w."""
    turned: Floats = given[..., [1, 3, 2, 0]] * (1, 1, -1, 1)
    return turned
