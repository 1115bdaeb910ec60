"""The four throws: from an aim and a hand, by a flick, roll, toss or drop, to the dice as they are let go.

They are worked out in the launch zone's own axes, so a seed's throws are alike from every side of a board.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from dicesim.core import rotations
from dicesim.core.arrays import (
    MAX_SPEED,
    MAX_SPIN,
    Bools,
    Floats,
    Ints,
    Launches,
    Rows,
    cross,
    distinct,
    in_blocks,
    members,
)
from dicesim.core.errors import InputError
from dicesim.core.seeds import Stream, as_normal, uniform_rows
from dicesim.core.units import GRAVITY, MM
from dicesim.model import Board
from dicesim.model.dice import Die, face_up
from dicesim.model.dice.shapes import UP
from dicesim.model.launch_zones import LaunchZone, Style
from dicesim.model.towers import Mouth, tower_mouth
from dicesim.throwing.handfuls import check_count, handful_radius, handfuls, poured
from dicesim.throwing.hands import Aim, Hand
from dicesim.throwing.starts import Point, Sphere, check_start, heights_beneath, moved_aside

# How far along the launch zone each throw starts. A roll needs room to come down on it.
_START = {"flick": 0.75, "roll": 0.1, "toss": 0.75, "drop": 0.5}
# A roll is let go with its corners this far clear of the launch zone...
_RELEASE_GAP = 10 * MM
# ...with this share of the forward spin that rolling without slipping would have...
_TOPSPIN = 0.3
# ...and, if it is fast, downward enough to land within this share of the zone that lies ahead of it.
_LANDING = 0.6
# A toss rises at this angle, and tumbles forward at so many radians a second.
_RISE, _TUMBLE = math.radians(40), 10.0
# A drop strays as far as the hand's error of heading would carry it in this distance.
DROP_REACH = 200 * MM
# However low a hand lets go, its dice are this far clear of what is beneath them.
_LEAST_GAP = 0.5 * MM
# A fingertip cannot strike further from the centre than this share of the way to a face.
MAX_PUSH = 0.7
# The random numbers that one throw takes, and the throws for which a game draws them at a time.
_RANDOMS, _DRAWN_AHEAD = 14, 128


def usual_start(board: Board, style: Style) -> Point:
    zone, margin = board.launch_zone, board.die.radius
    _, back, _, front = zone.bounds
    along = min(max(back + _START[style] * (front - back), back + margin), front - margin)
    x, y = zone.on_board((zone.centre_line, along)).tolist()
    return x, y


@dataclass(frozen=True, eq=False)
class Aims(Rows):
    """Many throws as they are meant. The fields are those of `Aim`."""

    style: NDArray[np.str_]  # (n,)
    target: Floats  # (n, 2)
    speed: Floats  # (n,)
    push: Floats  # (n,)
    start: Floats  # (n, 2)

    @classmethod
    def of(cls, board: Board, aims: Sequence[Aim]) -> Self:
        """It refuses a throw that the rules, the board or a finger would not allow."""
        aims, rows = distinct(aims)
        return cls.starting(aims, [_checked_start(board, aim) for aim in aims]).take(rows)

    @classmethod
    def starting(cls, aims: Sequence[Aim], starts: ArrayLike) -> Self:
        """From anywhere, unchecked."""
        return cls(
            np.array([aim.style for aim in aims], dtype=str),
            np.array([aim.target for aim in aims], dtype=float),
            np.array([aim.speed for aim in aims], dtype=float),
            np.array([aim.push for aim in aims], dtype=float),
            np.array(starts, dtype=float),
        )

    @classmethod
    def repeated(cls, board: Board, aim: Aim, count: int) -> Self:
        return cls.of(board, [aim]).take(np.zeros(count, dtype=int))


class HandThrow(NamedTuple):
    """One throw in a game, of a die or a handful. Many of them, by any hands, become launches together.

    Give it the aim from `clear_aim`, and the same `lying`: a toss, a drop or a handful is raised over those.
    """

    aim: Aim
    hand: Hand
    randoms: Floats  # from `throw_randoms`
    count: int = 1  # type: ignore[assignment]  # it hides a tuple's method
    lying: Sequence[Sphere] = ()

    @property
    def dice(self) -> int:
        return self.count

    @classmethod
    def launches(cls, board: Board, throws: Sequence["HandThrow"]) -> Launches:
        aims, hands, randoms, counts, lying = zip(*throws, strict=True)
        for count, style in {(throw.count, throw.aim.style) for throw in throws}:
            check_count(count, style == "flick")
        return _launch(board, Aims.of(board, aims), hands, np.array(randoms), np.array(counts), lying)


class LyingFlick(NamedTuple):
    """A flick of the board's die where it lies, flat or cocked. The aim's start is not used."""

    aim: Aim
    hand: Hand
    randoms: Floats  # from `throw_randoms`
    position: ArrayLike  # (3,)
    orientation: ArrayLike  # (4,)

    @property
    def dice(self) -> int:
        return 1

    @classmethod
    def launches(cls, board: Board, throws: Sequence["LyingFlick"]) -> Launches:
        aims, hands, *others = zip(*throws, strict=True)
        drawn, position, orientation = (np.array(each, dtype=float) for each in others)
        meant, rows = distinct(aims)
        for aim in meant:
            if aim.style != "flick":
                raise InputError(f'a die is flicked where it lies. Use the style "flick", not "{aim.style}".')
            check_push(board, aim.push)
        each = replace(Aims.starting(meant, np.zeros(len(meant))).take(rows), start=position[:, :2])
        strokes = _Strokes.of(each, hands, drawn)
        return _within_limits(Launches(position, orientation, *_blows(board.die, orientation, strokes)))


def throw_randoms(seed: int) -> Iterator[Floats]:
    """The random numbers of a seed's throws 0, 1, 2 and so on."""
    for start in itertools.count(0, _DRAWN_AHEAD):
        yield from uniform_rows(seed, Stream.THROW, range(start, start + _DRAWN_AHEAD), _RANDOMS)


def check_aim(board: Board, aim: Aim, count: int = 1) -> None:
    """It refuses what no hand could do. An aim with no start is left for `clear_aim` to place."""
    check_count(count, aim.style == "flick")
    _check(board, aim, aim.start)


@lru_cache(maxsize=1024)
def _checked_start(board: Board, aim: Aim) -> Point:
    start = aim.start or usual_start(board, aim.style)
    _check(board, aim, start)
    return start


def _check(board: Board, aim: Aim, start: Point | None) -> None:
    board.check_launch_zone()
    if aim.style == "drop":
        (x, y), (left, near, right, far) = aim.target, board.table.outline.bounds
        if not (left <= x <= right and near <= y <= far):
            raise InputError(
                f"a drop at {x / MM:g},{y / MM:g} mm would miss the table. Aim over it: x from "
                f"{left / MM:g} to {right / MM:g} mm, and y from {near / MM:g} to {far / MM:g}."
            )
    elif start:
        check_start(board, start, aim.style)
    check_push(board, aim.push)


def check_push(board: Board, push: float) -> None:
    if abs(push) > (limit := MAX_PUSH * board.die.inradius):
        raise InputError(f"a push {push / MM:g} mm off centre would miss. Keep within {limit / MM:.1f} mm.")


def clear_aim(board: Board, aim: Aim, count: int, lying: Sequence[Sphere]) -> Aim:
    """With the hand moved aside if a part, or one of the dice `lying` there, is in its way.

    `HandThrow` does the rest, if it is given the same `lying`. It raises a toss or a drop over them, and also
    a handful that has room for its middle alone. Where there is a tower, every drop goes into that.
    """
    check_count(count, aim.style == "flick")
    if aim.style == "drop":
        mouth = tower_mouth(board)
        return replace(aim, target=mouth.at) if mouth and not _room_in(mouth, np.array([aim.target])) else aim
    start, clear = aim.start or usual_start(board, aim.style), None
    in_the_way = () if aim.style == "toss" else lying
    if count > 1:
        with suppress(InputError):
            clear = moved_aside(board, start, in_the_way, aim.style, handful_radius(board.die, count))
    clear = clear or moved_aside(board, start, in_the_way, aim.style, board.die.radius)
    return aim if clear == start else replace(aim, start=clear)


def launch(board: Board, aim: Aim, hand: Hand, seed: int, indices: Sequence[int], count: int = 1) -> Launches:
    """Throws with one aim, each of `count` dice in a row. Each depends on the seed and its index alone."""
    return launch_each(board, Aims.repeated(board, aim, len(indices)), hand, seed, indices, count)


def with_face_up(die: Die, launches: Launches, face: int, hand: Hand) -> Launches:
    """For dice in the air. Their random turns give a yaw, and a tilt as large as the hand's error of aim."""
    w, x, y, z = launches.orientation.T
    level = face_up(die, np.full(len(launches), face), 2 * np.arctan2(z, w))
    tilt = np.column_stack([np.ones(len(w)), hand.heading * x, hand.heading * y, np.zeros(len(w))])
    return replace(launches, orientation=rotations.compose(rotations.unit(tilt), level)).as_stored()


def launch_each(
    board: Board,
    aims: Aims,
    hand: Hand,
    seed: int,
    indices: Sequence[int],
    count: int = 1,
    mouth: Mouth | None = None,
) -> Launches:
    """One throw for each aim. Those that drop into a tower's mouth, or the `mouth` given, do not miss it."""
    check_count(count, bool((aims.style == "flick").any()))
    drawn = uniform_rows(seed, Stream.THROW, indices, _RANDOMS)
    return _launch(board, aims, [hand], drawn, np.full(len(aims), count), mouth=mouth)


@dataclass(frozen=True, eq=False)
class _Strokes(Rows):
    """Aims as a hand carries them out, with its errors. Each style uses some of this."""

    start: Floats  # (n, 2)
    spot: Floats  # (n, 2), over which a drop is let go
    forward: Floats  # (n, 3), level and of length 1
    rise: Floats  # (n,), of a toss
    speed: Floats  # (n,)
    push: Floats  # (n, 2), above and left of the die's centre
    grip: Floats  # (n,)
    raised: Floats  # (n,): how much higher it lets go than it meant to
    twist: Floats  # (n, 3), added to the spin
    turn: Floats  # (n, 4): any orientation alike, though not of length 1
    uniform: Floats  # (n, 2)

    @classmethod
    def of(cls, aims: Aims, hands: Sequence[Hand], drawn: Floats) -> Self:
        """`hands` has one for each throw, or one for all. `drawn` (n, 14) are uniform numbers."""
        hands, rows = distinct(hands)
        traits = np.array([(*hand.errors, hand.grip) for hand in hands])[np.broadcast_to(rows, len(aims))]
        heading_error, speed_error, placing_error, spin_error, grip = traits.T
        normal, offset = as_normal(drawn[:, 2:]), aims.target - aims.start
        heading = np.arctan2(offset[:, 0], offset[:, 1]) + heading_error * normal[:, 0]
        placing = placing_error[:, None] * normal[:, 2:4]
        return cls(
            start=aims.start,
            spot=aims.target + DROP_REACH * heading_error[:, None] * normal[:, :2],
            forward=np.column_stack([np.sin(heading), np.cos(heading), np.zeros(len(aims))]),
            rise=_RISE + heading_error * normal[:, 11],
            speed=np.minimum(aims.speed * np.exp(speed_error * normal[:, 1]), MAX_SPEED),
            push=placing + aims.push[:, None] * (1, 0),
            grip=grip,
            raised=2 * placing[:, 0],
            twist=spin_error[:, None] * normal[:, 4:7],
            turn=normal[:, 7:11],
            uniform=drawn[:, :2],
        )


def _launch(
    board: Board,
    aims: Aims,
    hands: Sequence[Hand],
    drawn: Floats,
    counts: Ints,
    lying: Sequence[Sequence[Sphere]] = (),
    mouth: Mouth | None = None,
) -> Launches:
    if not len(aims):
        return Launches.none()
    zone = board.launch_zone
    own = replace(aims, target=zone.in_own_axes(aims.target), start=zone.in_own_axes(aims.start))
    strokes = _Strokes.of(own, hands, drawn)
    rows = {style: np.flatnonzero(aims.style == style) for style in _RELEASES}
    if len(rows[aims.style[0]]) == len(aims):
        singles = _RELEASES[aims.style[0]](board, strokes)
    else:
        parts = [_RELEASES[style](board, strokes.take(each)) for style, each in rows.items() if len(each)]
        singles = Launches.join(parts).take(np.argsort(np.concatenate(list(rows.values()))))
    dice = _on_board(zone, handfuls(board.die, singles, counts, drawn))

    rims = np.zeros(len(aims))
    if len(rows["drop"]) and (mouth := mouth or tower_mouth(board)):
        rooms = np.where(aims.style == "drop", _room_in(mouth, aims.target), 0)
        _pour(board.die, dice, counts, aims.target, zone.on_board(strokes.spot), rooms)
        rims[rooms > 0] = mouth.height

    # A flick or a single roll is clear wherever it may start. The others rise until they are.
    if len(rows["toss"]) or len(rows["drop"]) or len(dice) > len(aims):
        gaps = np.where((counts > 1) | (aims.style == "toss"), _LEAST_GAP, -np.inf)
        gaps[rows["drop"]] = np.maximum(zone.height + strokes.raised[rows["drop"]], _LEAST_GAP)
        lifts = np.maximum(gaps - _clearances(board, dice.position, counts, lying, rims), 0)
        dice.position[:, 2] += np.repeat(lifts, counts)
    return _within_limits(dice)


def _flicks(board: Board, strokes: _Strokes) -> Launches:
    """A level stroke at a die that rests on a random face."""
    die, uniform = board.die, strokes.uniform
    face = die.steady_faces[(uniform[:, 0] * len(die.steady_faces)).astype(np.int64)]
    orientation = face_up(die, face, math.tau * uniform[:, 1])
    height = board.launch_zone.top.height + die.depths[die.undersides[face - 1]]
    return Launches(np.column_stack([strokes.start, height]), orientation, *_blows(die, orientation, strokes))


def _blows(die: Die, orientation: Floats, strokes: _Strokes) -> tuple[Floats, Floats]:
    """The velocity and spin that each stroke gives a die which lies so."""
    limit, forward, speed = MAX_PUSH * die.inradius, strokes.forward, strokes.speed[:, None]
    up, left = np.clip(strokes.push, -limit, limit).T
    offset = up[:, None] * UP + left[:, None] * cross(UP, forward)
    velocity, spin = fingertip_blow(die, orientation, forward, offset, strokes.grip)
    return speed * velocity, speed * spin


def _rolls(board: Board, strokes: _Strokes) -> Launches:
    """A spinning die, in any orientation, let go low over the launch zone."""
    die, zone, velocity = board.die, board.launch_zone, strokes.speed[:, None] * strokes.forward
    gap = np.maximum(_RELEASE_GAP + strokes.raised, _LEAST_GAP)
    position = np.column_stack([strokes.start, zone.top.height + die.radius + gap])
    # The hand judges its dip for the height it meant, so one that lets go too high can clear the zone.
    ahead = np.maximum(zone.bounds[3] - strokes.start[:, 1], die.radius)
    flight = _LANDING * ahead / np.linalg.norm(velocity, axis=1)
    dip = np.maximum(0, _RELEASE_GAP / flight - GRAVITY * flight / 2)
    spin = _TOPSPIN * cross(UP, velocity) / die.radius + strokes.twist
    return Launches(position, rotations.unit(strokes.turn), velocity - dip[:, None] * UP, spin)


def _tosses(board: Board, strokes: _Strokes) -> Launches:
    """A tumbling die, in any orientation, sent on a rising arc from high over the launch zone."""
    zone, rise = board.launch_zone, strokes.rise[:, None]
    height = zone.top.height + board.die.radius + zone.height + strokes.raised
    velocity = strokes.speed[:, None] * (np.cos(rise) * strokes.forward + np.sin(rise) * UP)
    spin = _TUMBLE * cross(UP, strokes.forward) + strokes.twist
    return Launches(np.column_stack([strokes.start, height]), rotations.unit(strokes.turn), velocity, spin)


def _drops(board: Board, strokes: _Strokes) -> Launches:
    """A still die, in any orientation, that has yet to be raised over what is beneath it."""
    height, still = np.full(len(strokes), board.die.radius), np.zeros((len(strokes), 3))
    return Launches(np.column_stack([strokes.spot, height]), rotations.unit(strokes.turn), still, still)


def _room_in(mouth: Mouth, targets: Floats) -> Floats:
    """How far each target (n, 2) is inside it, or 0."""
    places, which = np.unique(targets, axis=0, return_inverse=True)
    points = shapely.points(places)
    rooms = shapely.distance(mouth.opening.boundary, points) * shapely.dwithin(points, mouth.opening, 0)
    return np.asarray(rooms[which.ravel()])


def _pour(die: Die, dice: Launches, counts: Ints, targets: Floats, spots: Floats, rooms: Floats) -> None:
    """Move the dice of each throw that has any room. A hand over a mouth strays only within it."""
    firsts = np.cumsum(counts) - counts
    for count, room in set(zip(counts[rooms > 0].tolist(), rooms[rooms > 0].tolist(), strict=True)):
        throws, free = np.flatnonzero((counts == count) & (rooms == room)), max(room - die.radius, 0)
        places, error = poured(die, count, free), spots[throws] - targets[throws]
        spare, far = free - np.hypot(*places.T[:2]).max(), np.hypot(*error.T)[:, None]
        hands = targets[throws] + error * spare / np.hypot(far, spare).clip(1e-12)
        rows = firsts[throws, None] + np.arange(count)
        dice.position[rows] = np.insert(hands, 2, die.radius, axis=1)[:, None] + places
        dice.velocity[rows] = 0


_RELEASES: dict[Style, Callable[[Board, _Strokes], Launches]] = {
    "flick": _flicks,
    "roll": _rolls,
    "toss": _tosses,
    "drop": _drops,
}


def _on_board(zone: LaunchZone, launches: Launches) -> Launches:
    """From the zone's own axes."""
    if not zone.angle:
        return launches
    position, velocity, spin = (
        np.column_stack([zone.on_board(each[:, :2]), each[:, 2]])
        for each in (launches.position, launches.velocity, launches.spin)
    )
    orientation = rotations.compose(rotations.about(UP, zone.angle), launches.orientation)
    return Launches(position, orientation, velocity, spin)


def _clearances(
    board: Board, position: Floats, counts: Ints, lying: Sequence[Sequence[Sphere]], rims: Floats
) -> Floats:
    """For each throw, the least gap from any of its dice, however turned, to its rim or what is beneath."""
    radius, firsts = board.die.radius, np.cumsum(counts) - counts
    floors = np.maximum(heights_beneath(board, position[:, :2]), rims.repeat(counts))
    if len(lying):
        lists, which = distinct(lying)
        dice, rows = members(np.cumsum([0, *map(len, lists)]), np.repeat(which, counts))
        x, y, z, size = np.reshape([sphere for each in lists for sphere in each], (-1, 4))[rows].T
        is_over = np.hypot(position[dice, 0] - x, position[dice, 1] - y) < radius + size
        np.maximum.at(floors, dice[is_over], (z + size)[is_over])
    return np.minimum.reduceat(position[:, 2] - radius - floors, firsts)


def _within_limits(launches: Launches) -> Launches:
    """No faster than the engines allow, and rounded as they are stored."""

    def capped(vectors: Floats, limit: float) -> Floats:
        length: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors * (limit / np.maximum(length, limit))

    velocity, spin = capped(launches.velocity, MAX_SPEED), capped(launches.spin, MAX_SPIN)
    return Launches(launches.position, launches.orientation, velocity, spin).as_stored()


# --- The blow of a flick: how a die leaves the fingertip that strikes it.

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
