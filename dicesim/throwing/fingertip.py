"""The blow of a flick: how a die leaves the fingertip that strikes it."""

import numpy as np

from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, cross, in_blocks
from dicesim.dice import Die

# Each halves the doubt about how fast a fingertip slips.
_HALVINGS = 30


def fingertip_blow(
    die: Die, orientation: Floats, stroke: Floats, offset: Floats, grip: Floats
) -> tuple[Floats, Floats]:
    """The velocity and spin (n, 3) with which each resting die leaves a soft fingertip, at a speed of 1.

    The fingertip is a point that does not slow down or bounce, and that grips a face or slips on it. It moves
    along the unit `stroke` (n, 3), on a line `offset` (n, 3) from the centre. `grip` (n,) is its friction.
    """
    turn = rotations.matrices(orientation)
    stroke, offset = (np.sum(turn * each[:, :, None], axis=1) for each in (stroke, offset))
    arm, inward = _struck_points(die, stroke, offset)
    inertia = np.array(die.inertia) / die.mass
    impulse = rotations.unit(_impulses(inertia, arm, inward, stroke, grip))
    spin = cross(arm, impulse) / inertia
    return _dot(turn, impulse[:, None]), _dot(turn, spin[:, None])


def _struck_points(die: Die, stroke: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """Where each line enters the die, and the inward normal there. All (n, 3) are in the die's frame."""

    def entered(lines: Floats) -> Floats:
        facing, across = (_dot(lines[:, None, at : at + 3], die.normals) for at in (0, 3))
        return np.asarray((facing / (die.depths - across)).argmin(axis=1))

    face = in_blocks(entered, np.hstack([stroke, offset])).astype(np.int64)
    normal = die.normals[face]
    along = (die.depths[face] - _dot(normal, offset)) / _dot(normal, stroke)
    return offset + along[:, None] * stroke, -normal


def _impulses(inertia: Floats, arm: Floats, inward: Floats, stroke: Floats, grip: Floats) -> Floats:
    """By Coulomb's law: the point leaves with the fingertip, or slips against all the friction there is."""
    first = rotations.unit(cross(inward, np.eye(3)[np.abs(inward).argmin(axis=1)]))
    axes = np.array([inward, first, cross(inward, first)])
    levers = cross(arm, axes)
    # How an impulse along one axis changes the point's velocity along another: (3, 3, n).
    response = _dot(levers[:, None], levers / inertia) + np.eye(3)[:, :, None]
    wanted = _dot(axes, stroke)
    # The push is whatever keeps the point ahead of the fingertip, which leaves two equations for friction.
    push, coupling = wanted[0] / response[0, 0], response[0, 1:] / response[0, 0]
    (xx, xy), (_, yy) = response[1:, 1:] - coupling[:, None] * response[0, 1:]
    x, y = wanted[1:] - coupling * wanted[0]
    terms = np.array([push, *coupling, xx, xy, yy, x, y, grip])

    slip = np.zeros(len(arm))
    if (slips := ~_parts(terms, slip)[1]).any():
        slipping, share = terms[:, slips], np.ones(slips.sum())
        for halving in range(1, _HALVINGS + 1):
            less = share - 0.5**halving
            share = np.where(_parts(slipping, less / (1 - less))[1], less, share)
        slip[slips] = share / np.maximum(1 - share, 0.5**_HALVINGS)
    impulses: Floats = np.sum(_parts(terms, slip)[0][:, :, None] * axes, axis=0)
    return impulses


def _parts(terms: Floats, slip: Floats) -> tuple[Floats, Bools]:
    """The push and friction (3, n) that leave `slip` times that friction as slip, and if the grip holds."""
    push, push_x, push_y, xx, xy, yy, x, y, grip = terms
    xx, yy = xx + slip, yy + slip
    along_x, along_y = np.array([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)
    push = push - push_x * along_x - push_y * along_y
    return np.array([push, along_x, along_y]), np.sqrt(along_x**2 + along_y**2) <= grip * push


def _dot(a: Floats, b: Floats) -> Floats:
    """Without BLAS, whose last bits depend on how many rows it is given."""
    products = a * b
    return products[..., 0] + products[..., 1] + products[..., 2]
