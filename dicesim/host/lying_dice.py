"""Dice that no hand throws: putting one down, and a blind bot's flick of one where it lies."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.zones import Zone, zones_of
from dicesim.core.arrays import Launches
from dicesim.core.errors import quoted
from dicesim.core.units import MM
from dicesim.dice import face_up
from dicesim.host.table import Die, MisuseError, Table, as_ruled
from dicesim.host.tosses import TRIALS
from dicesim.physics import DieStates, World
from dicesim.scoring.scores import RestingDie, resting_dice, rests_of
from dicesim.throwing import Aim, flick_toward
from dicesim.throwing.beneath import part_beneath

Point = tuple[float, float]


class Placing(NamedTuple):
    """A die that is put down, and let go at rest."""

    launch: Launches

    @property
    def dice(self) -> int:
        return 1

    @classmethod
    def launches(cls, board: Board, throws: Sequence["Placing"]) -> Launches:
        return Launches.join([each.launch for each in throws])


def placing(world: World, board: Board, lying: Sequence[Die], kind: int, face: int, at: Point) -> Placing:
    """It refuses a place that is off the table, or that a part or one of the dice `lying` there has taken."""
    launch = _put_down(world, board, kind, face, at)
    radius = board.dice[kind].radius
    for die in lying:
        if math.dist(place_of(die.rest), at) >= radius + board.dice[die.rest.kind].radius:
            continue
        if world.overlapping(
            DieStates.join([DieStates.lying(rests_of([die.rest])), DieStates.thrown(launch)])
        ):
            where = f"{die}, which is at {die.x_mm:z.0f},{die.y_mm:z.0f}"
            raise MisuseError(f"{_a_die_at(at)} would be inside {where}. Place them further apart.")
    return Placing(launch)


@lru_cache(maxsize=1024)  # every game of a match is set up alike
def _put_down(world: World, board: Board, kind: int, face: int, at: Point) -> Launches:
    die, point, part = board.dice[kind], shapely.Point(at), part_beneath(board, at)
    if not board.table.outline.contains(point):
        left, near, right, far = (f"{length / MM:g}" for length in board.table.outline.bounds)
        table = f"x from {left} to {right} mm, and y from {near} to {far}"
        raise MisuseError(f"{_a_die_at(at)} would be off the table. Give {table}.")
    orientation, still = face_up(die, np.array([face]), np.zeros(1)), np.zeros((1, 3))
    level = float(part.top.at(np.array([at]))[0])
    height = level + die.depths[die.undersides[face - 1]]
    if not part.top.is_level:
        [height] = world.rest_heights(np.array([at]), orientation, kind)
    launch = Launches(np.array([[*at, height]]), orientation, still, still, np.array([kind]))
    # A wall or a peg is narrower than a die, and is not meant to carry one.
    is_narrow = not (part.printed or part.zone) and part.outline.buffer(-die.inradius).is_empty
    if is_narrow or world.buried(launch)[0]:
        higher = [each for each in (*board.parts, *board.launch_zones) if each.highest > level]
        name = (part if is_narrow else min(higher, key=lambda each: each.outline.distance(point))).name
        raise MisuseError(f"{_a_die_at(at)} would be inside part {quoted(name)}. Place it clear of that.")
    return launch.as_stored()


@lru_cache(maxsize=1024)
def placed(board: Board, kind: int, face: int, at: Point) -> RestingDie:
    """As it would lie, with no other die there."""
    world = TRIALS.world(board)
    [rest] = resting_dice(board, world.throw_each(_put_down(world, board, kind, face, at)))
    return as_ruled(board, rest, is_from_a_hand=False)


def _a_die_at(at: Point) -> str:
    return f"a die placed at {at[0] / MM:g},{at[1] / MM:g}"


def nearest_choice(choices: Sequence[Die], aim: Aim) -> Die:
    """The die that an aim is for: that nearest its start, or the first if it has none."""
    start = aim.start or place_of(choices[0].rest)
    return min(choices, key=lambda die: math.dist(place_of(die.rest), start))


def usual_flick(table: Table, seat: int, choices: Sequence[Die]) -> Aim:
    """A die toward the best zone. Once all are on that, the nearest pair of one of them and a rival's die."""
    board = table.board
    best, target = _best_place(board)
    astray = [die for die in choices if best and die.zone != best.name]
    rivals = [die for die in table.dice if die.owner != seat and die not in choices]
    rivals = [die for die in rivals if not best or die.zone]
    if rivals and len(astray) < len(choices):
        pairs = ((die, rival) for die in choices if die not in astray for rival in rivals)
        die, rival = min(pairs, key=lambda pair: math.dist(*(place_of(each.rest) for each in pair)))
        return flick_toward(board.using(die.kind), place_of(die.rest), place_of(rival.rest), stop=False)
    die = (astray or choices)[0]
    return flick_toward(board.using(die.kind), place_of(die.rest), target)


@lru_cache(maxsize=16)
def _best_place(board: Board) -> tuple[Zone | None, Point]:
    """The zone that scores most and a point well inside it, or else the middle of the board."""
    zones = [zone for zone in zones_of(board) if zone.key.scores_on_average(board.die)]
    if best := max(zones, key=lambda zone: zone.key.mean_points(board.die), default=None):
        x, y = shapely.maximum_inscribed_circle(best.outline, MM).coords[0]
    else:
        x, y = board.middle.tolist()
    return best, (x, y)


def place_of(rest: RestingDie) -> Point:
    return rest.position_mm[0] * MM, rest.position_mm[1] * MM


def room_taken(board: Board, dice: Sequence[RestingDie]) -> list[tuple[float, float, float, float]]:
    """The centre and the radius of each."""
    return [(*place_of(die), die.position_mm[2] * MM, board.dice[die.kind].radius) for die in dice]
