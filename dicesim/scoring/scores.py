"""Face, zone and points: for many resting dice at once, and for one at a time in plain Python values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray

from dicesim.core.arrays import Bools, Floats, Ints, Rests, Rows, Status, StatusWord, Touch, to_mm
from dicesim.model import Board
from dicesim.model.dice import Die, read_faces
from dicesim.model.zones import Zone, ZoneKey, zones_of
from dicesim.scoring.contacts import TOUCH_TOLERANCE, Slopes, Supports

Points = TypeVar("Points")

# Dice are scored in blocks, which keeps the working arrays small however many there are.
_BLOCK = 16384

BLANK = "blank"  # what a face with no symbol is called
_STATUSES = {status.word: status.value for status in Status}


def points_for(value: Any, multiplier: Points, foul: Any, bonus: Any = 0) -> Points:
    """The face's value times the zone's multiplier, plus its bonus; or 0 for a foul. Arrays serve too."""
    points: Points = (value * multiplier + bonus) * (1 - foul)
    return points


@dataclass(frozen=True, eq=False)
class Scores(Rows):
    """What each die shows and is worth."""

    face: Ints  # (n,); 0 for a die that left the table
    cocked: Bools  # (n,)
    zone: NDArray[np.object_]  # (n,) of names; empty for a die on no zone
    multiplier: Ints  # (n,); 0 for a die on no zone
    points: Ints  # (n,); 0 for a foul, if the board has that rule
    value: Ints  # (n,), of the face; 0 for a die that left the table
    bonus: Ints  # (n,); 0 for a die on no zone


def score_rests(board: Board, rests: Rests) -> Scores:
    if not rests.kind.any():
        return _score_alike(board, rests)
    rows = [np.flatnonzero(rests.kind == kind) for kind in range(len(board.dice))]
    pairs = zip(board.dice, rows, strict=True)
    found = [_score_alike(board.using(die.name), rests.take(own)) for die, own in pairs if len(own)]
    return Scores.join(found).take(np.argsort(np.concatenate(rows)))


def _score_alike(board: Board, rests: Rests) -> Scores:
    if len(rests) <= _BLOCK:
        return _score_block(board, rests)
    starts = range(0, len(rests), _BLOCK)
    return Scores.join([_score_block(board, rests.take(slice(start, start + _BLOCK))) for start in starts])


def on_launch_zone(board: Board, rests: Rests) -> Bools:
    """Which dice sit on a launch zone, in the same sense as on a scoring zone."""
    found = np.zeros(len(rests), dtype=bool)
    for kind, die in enumerate(board.dice if board.launch_zones else ()):
        supports, boxes = _launch_supports(board.using(die.name))
        place = rests.position[:, None, :2]
        is_near = np.any(np.all((boxes[:, :2] <= place) & (place <= boxes[:, 2:]), axis=2), axis=1)
        if len(near := np.flatnonzero(is_near & (rests.kind == kind))):
            dice, _ = supports.find(rests.position[near], rests.orientation[near])
            found[near[dice]] = True
    return found


@lru_cache(maxsize=16)
def _launch_supports(board: Board) -> tuple[Supports, Floats]:
    """With the bounds (zones, 4) outside which no die can touch each."""
    zones = [
        Zone(part.name, 0, part.top, part.outline, len(board.parts) + index)
        for index, part in enumerate(board.launch_zones)
    ]
    reach = np.array([-1, -1, 1, 1]) * (board.die.radius + TOUCH_TOLERANCE)
    return Supports(board, zones, [0] * len(zones)), shapely.bounds([zone.outline for zone in zones]) + reach


@lru_cache(maxsize=16)
def has_one_ranking(board: Board) -> bool:
    """Whether the better of any two zones is the same whatever face a die shows."""
    return _ranks(board, min(board.die.values)) == _ranks(board, max(board.die.values))


def face_values(board: Board, face: Ints) -> Ints:
    """What each face (n,) is worth. Face 0 is that of a die that left the table."""
    values: Ints = np.array([0, *board.die.values])[face]
    return values


def _ranks(board: Board, value: int) -> list[int]:
    """Each zone's rank for a face of this value. The higher counts, and equals score alike."""
    merits = [(points_for(value, z.multiplier, False, z.bonus), z.multiplier) for z in zones_of(board)]
    rank_of = {merit: rank for rank, merit in enumerate(sorted(set(merits)))}
    return [rank_of[merit] for merit in merits]


@lru_cache(maxsize=16)
def _supports(board: Board) -> list[tuple[Supports | Slopes, Ints]]:
    """For level zones, and for the others. Each comes with the numbers of its zones."""
    zones, found = zones_of(board), list[tuple[Supports | Slopes, Ints]]()
    ranks = _ranks(board, board.die.values[0]) if has_one_ranking(board) else [0] * len(zones)
    if level := [number for number, zone in enumerate(zones) if zone.is_level]:
        found.append((Supports(board, [zones[n] for n in level], [ranks[n] for n in level]), np.array(level)))
    if others := [number for number, zone in enumerate(zones) if not zone.is_level]:
        found.append((Slopes(board.die, [zones[n] for n in others]), np.array(others)))
    return found


def _held(board: Board, rests: Rests) -> tuple[Ints, Ints]:
    """(die, zone) pairs in which the die sits on the zone, in the order of the dice."""
    pairs = []
    for supports, numbers in _supports(board):
        dice, zones = supports.find(rests.position, rests.orientation)
        pairs.append([dice, numbers[zones]])
    dice, zones = np.hstack(pairs)
    order = np.argsort(dice, kind="stable")
    return dice[order], zones[order]


def _score_block(board: Board, rests: Rests) -> Scores:
    zones = zones_of(board)
    on_table = rests.status != Status.OFF_TABLE
    face, cocked = read_faces(board.die, rests.orientation)
    face = face * on_table
    value = face_values(board, face)
    named = np.full(len(rests), len(zones))  # one past the end stands for no zone
    multipliers, bonuses = np.array([*((zone.multiplier, zone.bonus) for zone in zones), (0, 0)]).T
    if zones and len(rests):
        dice, held_by = _held(board, rests)
        if (dice[1:] == dice[:-1]).any():
            worth = points_for(value[dice], multipliers[held_by], 0, bonuses[held_by])
            dice, held_by = _highest(dice, held_by, worth)
            dice, held_by = _highest(dice, held_by, multipliers[held_by])
            dice, held_by = _nearest(zones, rests.position, dice, held_by, board.die.inradius)
        named[dice[on_table[dice]]] = held_by[on_table[dice]]
    name = np.array([*(zone.name for zone in zones), ""], dtype=object)[named]
    multiplier, bonus = multipliers[named], bonuses[named]
    points = points_for(value, multiplier, rests.foul & board.fouls, bonus)
    return Scores(face, cocked & on_table, name, multiplier, points, value, bonus)


def _highest(dice: Ints, held_by: Ints, merit: Ints) -> tuple[Ints, Ints]:
    """Of each die's pairs, those with the highest `merit`."""
    highest = np.full(dice.max(initial=0) + 1, merit.min(initial=0))
    np.maximum.at(highest, dice, merit)
    is_kept = merit == highest[dice]
    return dice[is_kept], held_by[is_kept]


def _nearest(
    zones: tuple[Zone, ...], position: Floats, dice: Ints, held_by: Ints, depth: float
) -> tuple[Ints, Ints]:
    """One pair for each die: that of the zone nearest its centre. A mesh counts as `depth` below it."""
    shared = np.bincount(dice)[dice] > 1
    if not shared.any():
        return dice, held_by
    distance = np.zeros(len(dice))
    rivals, centres = [zones[index] for index in held_by[shared]], position[dice[shared]]
    aside = shapely.distance([zone.outline for zone in rivals], shapely.points(centres[:, :2]))
    tops = np.array([zone.top for zone in rivals])
    above = centres[:, 2] - tops[:, 0] - np.sum(tops[:, 1:] * centres[:, :2], axis=1)
    distance[shared] = np.hypot(aside, np.where([bool(zone.mesh) for zone in rivals], depth, above))
    order = np.lexsort((distance, dice))
    chosen = order[np.unique(dice[order], return_index=True)[1]]
    return dice[chosen], held_by[chosen]


class RestingDie(NamedTuple):
    """Where a die is, and what it shows. Its numbers are rounded as files store them."""

    position_mm: tuple[float, float, float]
    orientation: tuple[float, float, float, float]
    status: StatusWord
    first_touch: int  # a Touch
    face: int
    cocked: bool
    zone: str
    multiplier: int
    on_launch_zone: bool
    value: int  # of its face
    bonus: int
    kind: int = 0  # an index into the board's dice
    touched: tuple[str, ...] = ()  # in its last toss

    @property
    def foul(self) -> bool:
        return self.first_touch == Touch.BOARD

    @property
    def zone_key(self) -> ZoneKey:
        return ZoneKey(self.zone, self.multiplier, self.bonus)

    @property
    def is_trapped(self) -> bool:
        return bool(self.zone) and self.zone_key.is_trap

    @property
    def points(self) -> int:
        return points_for(self.value, self.multiplier, self.foul, self.bonus)

    def points_text(self) -> str:
        """What it scores, or why it does not: "11 x 2 = 22", "3 x 2 + 5 = 11", "+5", "foul" or "missed"."""
        if self.foul or not self.zone:
            return "foul" if self.foul else "missed"
        if self.bonus and not self.multiplier:
            return f"{self.bonus:+}"
        bonus = f" {'+' if self.bonus > 0 else '-'} {abs(self.bonus)}" if self.bonus else ""
        return f"{self.value} x {self.multiplier}{bonus} = {self.points}"

    def describe(self, shown: str = "") -> str:
        """What it scores, or else what is `shown` on its face; where it is; and anything unusual."""
        if self.status == "off_table":
            place = "off the table"
        elif self.zone:
            place = f"{'trapped in' if self.is_trapped and not shown else 'on'} {self.zone}"
        else:
            x, y, _ = map(round, self.position_mm)
            place = "on the launch zone" if self.on_launch_zone else f"at ({x}, {y})"
        return ", ".join(
            filter(None, [shown * bool(self.face) if shown else self.points_text(), place, *self.oddities()])
        )

    def oddities(self) -> list[str]:
        holds = {"cocked": self.cocked, "still moving": self.status == "timed_out"}
        return [words for words in holds if holds[words]]


def face_text(die: Die, rest: RestingDie) -> str:
    """The symbol that it shows, or else its value."""
    return (die.symbol(rest.face) or BLANK) if die.symbols else str(rest.value)


def resting_dice(board: Board, rests: Rests, scores: Scores | None = None) -> list[RestingDie]:
    """They are scored on `board`, unless their `scores` are given."""
    scores = scores or score_rests(board, rests)
    words = np.array(list(_STATUSES), dtype=object)[rests.status]
    position = zip(*to_mm(rests.position).T.tolist(), strict=True)
    orientation = zip(*rests.orientation.T.tolist(), strict=True)
    shown = (scores.face, scores.cocked, scores.zone, scores.multiplier, on_launch_zone(board, rests))
    others = (words, rests.first_touch, *shown, scores.value, scores.bonus, rests.kind, rests.touched)
    return list(map(RestingDie, position, orientation, *(column.tolist() for column in others)))


def rests_of(dice: Sequence[RestingDie]) -> Rests:
    """The inverse of `resting_dice`."""
    if not dice:
        return Rests.none()
    position, orientation, words, first_touch, *_, kind, touched = zip(*dice, strict=True)
    status = np.array([_STATUSES[word] for word in words])
    known = np.array(first_touch), np.array(kind), np.fromiter(touched, object, len(dice))
    return Rests(np.array(position) / 1000, np.array(orientation), status, *known)
