"""The two throws: from an aim and a hand, by a flick or a roll, to the die as it is let go."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dicesim.board import Board
from dicesim.board.parts import Style
from dicesim.core import rotations
from dicesim.core.arrays import MAX_SPEED, MAX_SPIN, Bools, Floats, Launches, Rows, in_blocks
from dicesim.core.errors import InputError
from dicesim.core.seeds import Stream, as_normal, uniform_rows
from dicesim.core.units import GRAVITY, MM
from dicesim.dice import Die, face_up
from dicesim.dice.faces import UP
from dicesim.throwing.hands import Aim, Hand
from dicesim.throwing.starts import check_start, clear_start

# How far along the launch zone each throw starts. A roll needs room to come down on it.
_START = {"flick": 0.75, "roll": 0.1}
# A roll is let go with its corners this far clear of the launch zone...
_RELEASE_GAP = 10 * MM
# ...with this share of the forward spin that rolling without slipping would have...
_TOPSPIN = 0.3
# ...and, if it is fast, downward enough to land within this share of the zone that lies ahead of it.
_LANDING = 0.6
# A fingertip cannot strike further from the centre than this share of the way to a face.
MAX_PUSH = 0.7
# Each halves the doubt about how fast a fingertip slips.
_HALVINGS = 30
# The random numbers that one throw takes, and the throws for which a game draws them at a time.
_RANDOMS, _DRAWN_AHEAD = 14, 128


def usual_start(board: Board, style: Style) -> tuple[float, float]:
    _, back, _, front = board.launch_zone.outline.bounds
    margin = board.die.radius
    return 0.0, min(max(back + _START[style] * (front - back), back + margin), front - margin)


@dataclass(frozen=True, eq=False)
class Aims(Rows):
    """Many throws as they are meant. The fields are those of `Aim`."""

    is_roll: Bools  # (n,)
    target: Floats  # (n, 2)
    speed: Floats  # (n,)
    push: Floats  # (n,)
    start: Floats  # (n, 2)

    @classmethod
    def of(cls, board: Board, aims: Sequence[Aim]) -> Self:
        """It refuses a throw that the rules, the board or a finger would not allow."""
        numbers: dict[Aim, int] = {}
        rows = [numbers.setdefault(aim, len(numbers)) for aim in aims]
        starts = [aim.start or usual_start(board, aim.style) for aim in numbers]
        for aim, start in zip(numbers, starts, strict=True):
            check_start(board, start)
            check_push(board, aim.push)
        return cls(
            np.array([aim.style == "roll" for aim in numbers]),
            np.array([aim.target for aim in numbers], dtype=float),
            np.array([aim.speed for aim in numbers], dtype=float),
            np.array([aim.push for aim in numbers], dtype=float),
            np.array(starts, dtype=float),
        ).take(rows)

    @classmethod
    def repeated(cls, board: Board, aim: Aim, count: int) -> Self:
        return cls.of(board, [aim]).take(np.zeros(count, dtype=int))


class HandThrow(NamedTuple):
    """One throw in a game. Many of them, by any hands, are turned into launches together."""

    aim: Aim
    hand: Hand
    randoms: Floats  # from `throw_randoms`

    @property
    def dice(self) -> int:
        return 1

    @classmethod
    def launches(cls, board: Board, throws: Sequence["HandThrow"]) -> Launches:
        aims, hands, randoms = zip(*throws, strict=True)
        return _launch(board, Aims.of(board, aims), hands, np.array(randoms))


class HeldPose(NamedTuple):
    """How a die is placed or held, before it is thrown. It is the same for any aim."""

    height: float
    orientation: Floats  # (4,)


def held_pose(board: Board, hand: Hand, randoms: Floats, style: Style) -> HeldPose:
    aim = Aim(style, (0, 1), 1, start=clear_start(board, usual_start(board, style)))
    launches = HandThrow.launches(board, [HandThrow(aim, hand, randoms)])
    return HeldPose(float(launches.position[0, 2]), launches.orientation[0])


def throw_randoms(seed: int) -> Iterator[Floats]:
    """The random numbers of a seed's throws 0, 1, 2 and so on."""
    for start in itertools.count(0, _DRAWN_AHEAD):
        yield from uniform_rows(seed, Stream.THROW, range(start, start + _DRAWN_AHEAD), _RANDOMS)


def check_push(board: Board, push: float) -> None:
    if abs(push) > (limit := MAX_PUSH * board.die.inradius):
        raise InputError(f"a push {push / MM:g} mm off centre would miss. Keep within {limit / MM:.1f} mm.")


def launch(board: Board, aim: Aim, hand: Hand, seed: int, indices: Sequence[int]) -> Launches:
    """Throws with one aim. Each depends on the seed and its own index alone."""
    return launch_each(board, Aims.repeated(board, aim, len(indices)), hand, seed, indices)


def launch_each(board: Board, aims: Aims, hand: Hand, seed: int, indices: Sequence[int]) -> Launches:
    """One throw for each aim."""
    return _launch(board, aims, [hand], uniform_rows(seed, Stream.THROW, indices, _RANDOMS))


def _launch(board: Board, aims: Aims, hands: Sequence[Hand], drawn: Floats) -> Launches:
    """`hands` has one for each throw, or one for all. `drawn` (n, 14) are uniform numbers."""
    traits = np.broadcast_to([(*hand.errors, hand.grip) for hand in hands], (len(aims), 5))
    heading_error, speed_error, placing_error, spin_error, grip = traits.T
    uniform, normal = drawn[:, :2], as_normal(drawn[:, 2:])
    offset = aims.target - aims.start
    heading = np.arctan2(offset[:, 0], offset[:, 1]) + heading_error * normal[:, 0]
    forward = np.column_stack([np.sin(heading), np.cos(heading), np.zeros(len(aims))])
    speed = np.minimum(aims.speed * np.exp(speed_error * normal[:, 1]), MAX_SPEED)
    velocity = speed[:, None] * forward
    placing = placing_error[:, None] * normal[:, 2:4]
    push, twist = placing + aims.push[:, None] * (1, 0), spin_error[:, None] * normal[:, 4:7]

    flick, roll = np.flatnonzero(~aims.is_roll), np.flatnonzero(aims.is_roll)
    flicks = _flicks(board, *(each[flick] for each in (aims.start, forward, speed, push, grip, uniform)))
    raised, turn = placing[:, 0], normal[:, 7:11]
    rolls = _rolls(board, *(each[roll] for each in (aims.start, velocity, raised, twist, turn)))
    return _within_limits(Launches.join([flicks, rolls]).take(np.argsort(np.r_[flick, roll]))).as_stored()


def _flicks(
    board: Board, start: Floats, forward: Floats, speed: Floats, push: Floats, grip: Floats, uniform: Floats
) -> Launches:
    """A level stroke, `push` (n, 2) above and left of the centre of a die that rests on a random face."""
    die = board.die
    steady = np.flatnonzero(die.footing[die.undersides] > 0)
    face = 1 + steady[(uniform[:, 0] * len(steady)).astype(np.int64)]
    orientation = face_up(die, face, math.tau * uniform[:, 1])
    limit = MAX_PUSH * die.inradius
    up, left = np.clip(push, -limit, limit).T
    offset = up[:, None] * UP + left[:, None] * np.cross(UP, forward)
    velocity, spin = speed[:, None] * np.array(fingertip_blow(die, orientation, forward, offset, grip))
    height = board.launch_zone.top.height + die.depths[die.undersides[face - 1]]
    return Launches(np.column_stack([start, height]), orientation, velocity, spin)


def _rolls(
    board: Board, start: Floats, velocity: Floats, raised: Floats, twist: Floats, turn: Floats
) -> Launches:
    """A spinning die, in any orientation, let go low over the launch zone."""
    die, zone = board.die, board.launch_zone
    gap = np.maximum(_RELEASE_GAP + 2 * raised, 0.5 * MM)
    position = np.column_stack([start, zone.top.height + die.radius + gap])
    # The hand judges its dip for the height it meant, so one that lets go too high can clear the zone.
    ahead = np.maximum(zone.outline.bounds[3] - start[:, 1], die.radius)
    flight = _LANDING * ahead / np.linalg.norm(velocity, axis=1)
    dip = np.maximum(0, _RELEASE_GAP / flight - GRAVITY * flight / 2)
    spin = _TOPSPIN * np.cross(UP, velocity) / die.radius + twist
    return Launches(position, rotations.unit(turn), velocity - dip[:, None] * UP, spin)


def _within_limits(launches: Launches) -> Launches:
    def capped(vectors: Floats, limit: float) -> Floats:
        length: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors * (limit / np.maximum(length, limit))

    velocity, spin = capped(launches.velocity, MAX_SPEED), capped(launches.spin, MAX_SPIN)
    return Launches(launches.position, launches.orientation, velocity, spin)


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
    spin = np.cross(arm, impulse) / inertia
    return _dot(turn, impulse[:, None]), _dot(turn, spin[:, None])


def _struck_points(die: Die, stroke: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """Where each line enters the die, and the inward normal there. All (n, 3) are in the die's frame."""

    def entered(lines: Floats) -> Floats:
        facing, across = (
            sum(lines[:, [at + axis]] * die.normals[:, axis] for axis in range(3)) for at in (0, 3)
        )
        return np.asarray((facing / (die.depths - across)).argmin(axis=1))

    face = in_blocks(entered, np.hstack([stroke, offset])).astype(np.int64)
    normal = die.normals[face]
    along = (die.depths[face] - _dot(normal, offset)) / _dot(normal, stroke)
    return offset + along[:, None] * stroke, -normal


def _impulses(inertia: Floats, arm: Floats, inward: Floats, stroke: Floats, grip: Floats) -> Floats:
    """By Coulomb's law: the point leaves with the fingertip, or slips against all the friction there is."""
    first = rotations.unit(np.cross(inward, np.eye(3)[np.abs(inward).argmin(axis=1)]))
    axes = np.array([inward, first, np.cross(inward, first)])
    levers = np.cross(arm, axes)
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
