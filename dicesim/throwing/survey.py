"""Trial throws at a board, and what they say about each aim.

One throw is a noisy sample, so an aim is judged by the trials around it, weighted by how likely a hand is
to stray that far. That lets one survey serve every hand.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.model import Outline
from dicesim.board.outlines import rect
from dicesim.board.zones import scoring_zones
from dicesim.core.arrays import MAX_SPEED, Floats, Rests, Rows
from dicesim.core.progress import Progress
from dicesim.core.seeds import Stream, generator
from dicesim.core.units import MM
from dicesim.physics import FAST, World
from dicesim.scoring import score_rests
from dicesim.throwing.hands import HANDS, STYLES, Aim, Hand, Style, Wish
from dicesim.throwing.launches import launch, launch_each, usual_start

# Counts, never times, bound the search, so that every machine finds the same aim.
TRIALS = 700
_BROAD_TRIALS = 200
_PILOT_THROWS = 10
_BATCH = 20
_SEED = 0
# Later batches keep closer to the best so far; earlier ones still give the runners-up a chance.
_GREED, _FINAL_GREED = 12, 10
# New trials stray this many blurs from old ones, which keeps the search from settling on a lesser peak.
_STRAY = 1.5
_LEAST_SHARE = (1.0, 0.15)  # of a flick, which has more to get right, and of a roll

# Trials keep the small errors of the fingers, but go exactly where and as fast as they are sent.
_SURVEYOR = replace(HANDS["expert"], heading=0, speed=0)
# Even a perfect hand is judged over this much heading, log speed and push, or luck would decide.
_LEAST_BLUR = np.array([math.radians(2.5), 0.06, 1.6 * MM])
# A few lucky trials must not make an aim look good. So each is also credited with this many trials' worth
# of the broad trend around it, and the trend with this many that scored nothing.
_DOUBT, _TREND_DOUBT = 40.0, 15.0
_BROAD = 2.0  # blurs
# As shares of the way to a face. A higher push sends the die anywhere.
_PUSHES = (-0.55, 0.45)
_ROLL, _HEADING, _LOG_SPEED, _PUSH = range(4)


@dataclass(frozen=True, eq=False)
class Trials(Rows):
    aims: Floats  # (n, 4): 1 for a roll or 0 for a flick, heading, log speed, push
    worth: Floats  # (n,)

    def best(self, hand: Hand) -> Floats:
        """The aim (4,) at the middle of the patch where `hand` does best."""
        expected, crowding, broadly = self._judge(hand)
        peak = expected.argmax()
        weights = broadly[peak] * _odds(expected, _FINAL_GREED) / crowding
        best: Floats = np.sum(weights[:, None] * self.aims, axis=0) / weights.sum()
        return best

    def promising(self, hand: Hand, greed: float, random: np.random.Generator) -> Floats:
        """A batch of aims (n, 4) to try again."""
        expected, crowding, _ = self._judge(hand)
        odds = np.zeros(len(self))
        for style in np.unique(self.aims[:, _ROLL]):
            rows = self.aims[:, _ROLL] == style
            within = _odds(expected[rows], greed) / crowding[rows]
            # A style that had bad luck at first must still get enough trials to recover.
            share = max(_LEAST_SHARE[int(style)], (expected[rows].max() / expected.max()) ** greed)
            odds[rows] = share * within / within.sum()
        return self.aims[random.choice(len(self), _BATCH, p=odds / odds.sum())]

    def _judge(self, hand: Hand) -> tuple[Floats, Floats, Floats]:
        """Each trial's worth (n,) in `hand`, how many trials that rests on (n,), and who is near (n, n)."""
        scaled = self.aims[:, 1:] / np.hypot(_LEAST_BLUR, (hand.heading, hand.speed, hand.placing))
        apart = sum((column[:, None] - column) ** 2 for column in scaled.T)
        same_style = self.aims[:, None, _ROLL] == self.aims[:, _ROLL]
        closely, broadly = (np.exp(-apart / (2 * width**2)) * same_style for width in (1, _BROAD))
        crowding = closely.sum(axis=1)
        trend = np.sum(broadly * self.worth, axis=1) / (broadly.sum(axis=1) + _TREND_DOUBT)
        return (
            (np.sum(closely * self.worth, axis=1) + _DOUBT * trend) / (crowding + _DOUBT),
            crowding,
            broadly,
        )


def _odds(expected: Floats, greed: float) -> Floats:
    return (expected / expected.max()) ** greed if expected.any() else np.ones(len(expected))


def survey(board: Board, wish: Wish, progress: Progress) -> Trials:
    """Try throws of every kind that the wish allows, then more and more of those that do well."""
    task = f"Finding the aim for {board.name}"
    progress(task, 0, TRIALS)
    world, random = World(board, FAST), generator(_SEED, Stream.SURVEY, 0)
    ranges = {style: _range(board, wish, style) for style in _styles(wish)}
    # A flick has the push to choose as well, so it gets twice the trials.
    shares = np.array([ranges[style] for style in ("flick", "flick", "roll") if style in ranges])
    trials = Trials(np.empty((0, 4)), np.empty(0))
    # On a symmetric board, each trial tells as much about its mirror image.
    sides = (1, -1) if wish.target is None and _is_symmetric(board) else (1,)
    hands = itertools.cycle(HANDS.values())
    for done in range(0, TRIALS, _BATCH):
        if done < _BROAD_TRIALS or not trials.worth.any():
            low, high = shares[np.arange(_BATCH) % len(shares)].transpose(1, 0, 2)
            # Boards tend to put their prizes near the middle, so the middle is tried most.
            share = random.random((_BATCH, 4))
            share[:, _HEADING] = random.triangular(0, 0.5, 1, _BATCH)
            aims = low + share * (high - low)
        else:
            centres = trials.promising(next(hands), _GREED * done / TRIALS, random)
            low, high = np.stack([ranges[_style_of(centre)] for centre in centres], axis=1)
            aims = np.clip(centres + random.normal(0, _STRAY, (_BATCH, 4)) * (0, *_LEAST_BLUR), low, high)
        meant = [aim_from(board, wish, row) for row in aims]
        rests = world.throw(launch_each(board, meant, _SURVEYOR, _SEED, range(done, done + _BATCH)))
        worth = _worth(board, wish, rests)
        trials = Trials.join([trials, *(Trials(aims * (1, side, 1, 1), worth) for side in sides)])
        progress(task, done + _BATCH, TRIALS)
    return trials


def aim_from(board: Board, wish: Wish, row: Floats) -> Aim:
    """A trial's aim, in numbers round enough to type."""
    style, target = _style_of(row), wish.target
    if target is None:
        start = np.array(usual_start(board, style))
        distance = np.linalg.norm(_marks(board, wish).mean(axis=0) - start)
        x, y = start + distance * np.array([math.sin(row[_HEADING]), math.cos(row[_HEADING])])
        target = round(x / MM) / 1000, round(y / MM) / 1000
    speed = wish.speed or max(0.01, round(math.exp(row[_LOG_SPEED]), 2))
    return Aim(
        style, target, speed, round(float(row[_PUSH]) / MM, 1) / 1000 if wish.push is None else wish.push
    )


def _style_of(row: Floats) -> Style:
    return "roll" if round(row[_ROLL]) else "flick"


def _is_symmetric(board: Board) -> bool:
    alike: dict[object, list[Outline]] = defaultdict(list)
    for part in board.parts:
        alike[part.top, part.material, part.multiplier].append(part.outline)
    shapes = [shapely.union_all(outlines) for outlines in alike.values()]
    level_across = all(abs(part.top.slope_x) < 1e-9 for part in board.parts)
    return level_across and all(
        (shape ^ shapely.transform(shape, lambda points: points * (-1, 1))).area < 1e-3 * shape.area
        for shape in shapes
    )


def _styles(wish: Wish) -> list[Style]:
    if wish.push is not None:
        return ["flick"]
    return [wish.style] if wish.style else list(STYLES.values())


def _marks(board: Board, wish: Wish) -> Floats:
    """Points (n, 2) that bound where the die should end."""
    if wish.target:
        return np.array([wish.target])
    left, near, right, far = shapely.total_bounds([zone.outline for zone in scoring_zones(board)])
    return np.array([(x, y) for x in (left, (left + right) / 2, right) for y in (near, far)])


def _range(board: Board, wish: Wish, style: Style) -> tuple[Floats, Floats]:
    """The least and greatest aim (4,) worth trying in one style."""
    offsets = _marks(board, wish) - usual_start(board, style)
    headings, distances = np.arctan2(offsets[:, 0], offsets[:, 1]), np.linalg.norm(offsets, axis=1)
    if wish.speed:
        speeds = np.array([wish.speed, wish.speed])
    else:
        # Steps, ramps and backstops can reward more speed than a bare table would need.
        reach = np.array([0.75 * distances.min(), 2 * distances.max()])
        speeds = np.clip(np.sqrt(reach / _carry(board, style)), 0.02, MAX_SPEED)
    pushes = np.array(_PUSHES) * board.die.inradius if wish.push is None else np.full(2, wish.push)
    roll = float(style == "roll")
    low, high = np.column_stack(
        [[roll, roll], [headings.min(), headings.max()], np.log(speeds), pushes * (1 - roll)]
    )
    return low, high


def _carry(board: Board, style: Style) -> float:
    """Distance over speed squared, measured on this table without the board or any edge."""
    bare = replace(board, parts=(), table=replace(board.table, outline=rect(100, 100)))
    launches = launch(bare, Aim(style, (0, 10), 1.2), _SURVEYOR, _SEED, range(_PILOT_THROWS))
    rests = World(bare, FAST).throw(launches)
    return float(np.median(np.linalg.norm(rests.position - launches.position, axis=1))) / 1.2**2


def _worth(board: Board, wish: Wish, rests: Rests) -> Floats:
    if wish.target:
        miss = np.linalg.norm(rests.position[:, :2] - wish.target, axis=1)
        nearness: Floats = 1 / (1 + (miss / (100 * MM)) ** 2)
        return nearness
    # The face is luck, so the multiplier alone says as much as the points, with less noise.
    return (score_rests(board, rests).multiplier * ~rests.foul).astype(np.float64)
