"""Choosing one throw: the candidates, and successive halving, in which the better ones get more trials."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.zones import Zone, distinct_zones, scoring_zones
from dicesim.core.arrays import MAX_SPEED, Bools, Floats, Ints
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.games.tactics.chances import Chances, Position
from dicesim.games.tactics.trials import Lookahead, Outcomes, Practice, practise, trial_seed
from dicesim.scoring.scores import points_for
from dicesim.throwing import Aim, AimConstraints, Hand, check_aim, clear_aim, find_aim
from dicesim.throwing.aim import NoAimError
from dicesim.throwing.aim_search import QUICK
from dicesim.throwing.launches import usual_start
from dicesim.throwing.starts import Point, start_bounds

_ZONES = 3
# Multiples of the speed that would just reach a die.
_STRIKE_SPEEDS = (1.2, 3.2)
# That a strike has the usual throw's push; or none, and slides; or a low one, and has backspin.
_PUSH_ODDS = (0.45, 0.4, 0.15)
_LOW_PUSH = -0.4
_NUDGE_SPEED = 0.1


@lru_cache(maxsize=64)
def zone_aims(board: Board, hand: Hand) -> tuple[Aim, ...]:
    """Throws that stop on the zones where a die can score most, however seldom it does."""

    def most(zone: Zone) -> int:
        return max(points_for(value, zone.multiplier, False, zone.bonus) for value in board.die.values)

    zones = sorted(scoring_zones(board), key=lambda zone: (-most(zone), -zone.outline.area))[:_ZONES]
    aims = []
    for zone in zones:
        middle = _point(shapely.get_coordinates(zone.outline.point_on_surface())[0])
        with suppress(NoAimError):
            aims.append(find_aim(board, hand, AimConstraints(target=middle), effort=QUICK))
    return tuple(aims)


def strike(board: Board, usual: Practice, die: Floats, random: np.random.Generator) -> Aim:
    """A throw through the die that lies at `die` (2,): a flick, if the launch zone allows that."""
    if usual.aim.style == "drop":
        return Aim("drop", _point(die))
    start = _start(board, usual.aim, random)
    reaching = usual.aim.speed * math.sqrt(math.dist(start, die) / max(usual.distance, board.die.radius))
    speed = reaching * math.exp(random.uniform(*np.log(_STRIKE_SPEEDS)))
    push = random.choice([usual.aim.push, 0, _LOW_PUSH * board.die.inradius], p=_PUSH_ODDS)
    if "flick" not in board.launch_zone.styles:
        return _aim(usual.aim, die, speed, 0, start)
    return _aim(replace(usual.aim, style="flick"), die, speed, push, start)


def variation(board: Board, aim: Aim, random: np.random.Generator) -> Aim:
    """Much the same throw, a little to one side, or from another start."""
    if aim.style == "drop":
        return Aim("drop", _point(aim.target + random.normal(0, 1.5 * board.die.radius, 2)))
    start = _start(board, aim, random)
    target = aim.target + random.normal(0, 1.5 * board.die.radius) * board.launch_zone.on_board((1, 0))
    further = math.dist(start, target) / max(math.dist(start_of(board, aim), aim.target), board.die.radius)
    return _aim(
        aim, target, aim.speed * math.sqrt(further) * math.exp(random.normal(0, 0.06)), aim.push, start
    )


def nudge(aim: Aim) -> Aim:
    """The surest way to miss: the die hardly leaves its start."""
    return replace(aim, speed=_NUDGE_SPEED)


def is_clear(board: Board, aim: Aim, lying: Sequence[Point]) -> bool:
    """Whether the die can start where it is meant to."""
    try:
        check_aim(board, aim)
        return clear_aim(board, aim, 1, [(x, y, 0, board.die.radius) for x, y in lying]) == aim
    except InputError:
        return False


def start_of(board: Board, aim: Aim) -> Point:
    return aim.start or usual_start(board, aim.style)


def _start(board: Board, aim: Aim, random: np.random.Generator) -> Point:
    """That of `aim` half of the time, and otherwise anywhere to its left or right."""
    if random.random() < 0.5:
        return start_of(board, aim)
    zone, across = board.launch_zone, round(random.uniform(*start_bounds(board)[:, 0]), 3)
    x, y = zone.on_board((across, zone.in_own_axes(start_of(board, aim))[1])).tolist()
    return x, y


def _aim(like: Aim, target: Floats, speed: float, push: float, start: Point) -> Aim:
    """In numbers round enough to type."""
    speed = min(max(round(speed, 2), 0.01), MAX_SPEED)
    return Aim(like.style, _point(target), speed, round(float(push), 4) + 0.0, start)


def _point(place: Floats) -> Point:
    x, y = (np.round(place, 3) + 0.0).tolist()
    return x, y


# Points count too, this much beside the chance of winning, as it may take two dice at once to change that.
_WEIGHT_OF_POINTS = 0.2


def target_shares(board: Board, places: Floats, points: Ints, is_own: Bools, chances: Chances) -> Floats:
    """The share (n,) of the strikes that each die at `places` (n, 2) deserves. All are 0 if none does.

    It goes by the gain if the die came to score nothing, or what it might on the best or the worst zone.
    """
    means = [0, *(zone.mean_points(board.die) for zone in distinct_zones(board))]
    # Most dice that are struck do not reach the best zone.
    hoped = np.where(is_own, max(round(max(means) / 2), 1), round(min(means) / 2))
    tables = np.where(np.eye(len(points), dtype=bool), hoped, points)
    chance = chances.with_usual_throw(np.vstack([points, tables]))
    gains = np.array([chance[1:] - chance[0], np.where(is_own, hoped - points, points - hoped)]).clip(0)
    # A die is struck away from the thrower, so one beside or beyond the board cannot come back.
    corners = shapely.get_coordinates([part.outline for part in board.parts])
    corners, places = (board.launch_zone.in_own_axes(each) for each in (corners, places))
    left, (right, far) = corners[:, 0].min() - board.die.radius, corners.max(axis=0) + board.die.radius
    gains *= (left <= places[:, 0]) & (places[:, 0] <= right) & (places[:, 1] <= far)
    shares = (1, _WEIGHT_OF_POINTS) @ (gains / np.maximum(gains.sum(axis=1, keepdims=True), 1e-9))
    normalised: Floats = shares / (shares.sum() or 1)
    return normalised


# Counts, never times, bound a decision, so that every machine makes the same one. These are the share of the
# candidates that each stage keeps, and the trials that it gives each.
_STAGES = ((1, 6), (0.4, 14), (0.15, 28), (0.06, 56))
# The winner and the usual throw then have up to so many sets of so many new trials each.
_CHECKS, _CHECK_TRIALS = 4, 64
# In standard errors of the winner's gain: what is enough after the last set, and what ends the sets early.
_ENOUGH, _PLAINLY_BETTER, _PLAINLY_NO_BETTER = 1.0, 2.5, -0.5
# As a share of a win. Less is not worth a change of aim.
LEAST_GAIN = 0.002


class Finding(NamedTuple):
    """A throw that is clearly better than the usual one, and the trials of both that show it."""

    aim: Aim
    outcomes: Outcomes
    usual: Outcomes


def better_throw(lookahead: Lookahead, chances: Chances, usual: Aim, aims: Sequence[Aim]) -> Finding | None:
    entrants, sums, done = len(aims), np.zeros(len(aims)), 0
    if not entrants:
        return None
    for share, trials in _STAGES:
        kept = np.argsort(-sums, kind="stable")[: math.ceil(share * entrants)]
        aims = [aims[index] for index in kept.tolist()]
        after = chances.after(lookahead.throw(aims, range(done, done + trials)))
        if not done and np.ptp(after) < LEAST_GAIN:  # the game is decided, whatever the throw
            return None
        sums, done = sums[kept] + after.reshape(-1, trials).sum(axis=1), done + trials
    return _checked(lookahead, chances, usual, aims[int(sums.argmax())], done)


def _checked(lookahead: Lookahead, chances: Chances, usual: Aim, best: Aim, done: int) -> Finding | None:
    """The best of many was lucky, so only new trials are fair evidence for it."""
    sets: list[tuple[Outcomes, Outcomes]] = []
    gains = np.zeros(0)
    for first in range(done, done + _CHECKS * _CHECK_TRIALS, _CHECK_TRIALS):
        both = lookahead.throw([best, usual], range(first, first + _CHECK_TRIALS))
        sets.append((both.take(slice(_CHECK_TRIALS)), both.take(slice(_CHECK_TRIALS, None))))
        gains = np.append(gains, np.subtract(*np.split(chances.after(both), 2)))
        error = gains.std() / math.sqrt(len(gains))
        if not _PLAINLY_NO_BETTER * error <= gains.mean() <= _PLAINLY_BETTER * error:
            break
    if gains.mean() <= max(LEAST_GAIN, _ENOUGH * error):
        return None
    return Finding(best, *map(Outcomes.join, zip(*sets, strict=True)))


_STRIKES, _VARIATIONS = 36, 9
# A trial takes longer the more dice there are, so with more than this the candidates are fewer.
_MANY_DICE = 8
_REROLL_TRIALS = 100
_CERTAIN = 1 - 1e-6


class Decision:
    def __init__(self, game: Position, seed: int) -> None:
        board, self._hand = game.board, game.hands[game.seat][0]
        seed = trial_seed(seed, (game.round * 100 + game.dice_done) * 100 + game.rerolls_taken)
        self._game, self._random = game, np.random.default_rng(seed)
        practice = {seat: practise(board, *usual, game.rules.fouls) for seat, usual in game.hands.items()}
        self._practice, rests = practice[game.seat], [rest for _, rest in game.dice]
        self._owners = np.array([owner for owner, _ in game.dice], dtype=np.int64)
        self._places = [(rest.position_mm[0] * MM, rest.position_mm[1] * MM) for rest in rests]
        usual = replace(self._practice.aim, start=start_of(board, self._practice.aim))
        self._usual = clear_aim(board, usual, 1, [(x, y, 0, board.die.radius) for x, y in self._places])
        self.lookahead = Lookahead(board, self._hand, rests, game.rules.fouls, seed)
        self.chances = Chances(game, self._owners, practice, self._random)
        self._points = self.lookahead.untouched.points[0, :-1]

    def better_throw(self) -> Finding | None:
        return better_throw(self.lookahead, self.chances, self._usual, self._candidates())

    def is_worth_throwing(self) -> bool:
        """Rather than leaving the table as it is, and scoring nothing with this die."""
        game, standing = self._game, self.chances.without_throwing(self._points[None])[0]
        totals = game.totals + np.bincount(self._owners, self._points, len(game.totals))
        if standing > _CERTAIN and game.is_last_round(totals.tolist()):
            return False
        usual = self.lookahead.throw([self._usual], range(_REROLL_TRIALS))
        if self.chances.after(usual).mean() > standing - LEAST_GAIN:
            return True
        found = self.better_throw()
        return bool(found and self.chances.after(found.outcomes).mean() > standing)

    def _candidates(self) -> list[Aim]:
        board, random, places = self._game.board, self._random, np.reshape(self._places, (-1, 2))
        size = _MANY_DICE / max(len(places), _MANY_DICE)
        aims = [*zone_aims(board, self._hand), nudge(self._usual)]
        aims += [variation(board, self._usual, random) for _ in range(round(size * _VARIATIONS))]
        is_own = self._owners == self._game.seat
        if (shares := target_shares(board, places, self._points, is_own, self.chances)).any():
            targets = random.choice(len(shares), round(size * _STRIKES), p=shares)
            aims += [strike(board, self._practice, place, random) for place in places[targets]]
        return [aim for aim in aims if is_clear(board, aim, self._places)]
