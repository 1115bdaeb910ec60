"""Which shape of a drawing, which part of a board file and which record are one and the same."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.fabrication.drawn import Shape
from dicesim.fabrication.records import Drawn


@dataclass(eq=False)
class Match:
    """Any of them may be missing."""

    base: Drawn | None
    drawn: Shape | None
    filed: Shape | None

    @property
    def name(self) -> str:
        shape = self.filed or self.drawn
        return shape.record.name if shape else ""


# What two records must share, and a further test.
_Rule = tuple[Callable[[Drawn], Hashable], Callable[[Drawn, Drawn], bool]]


def _is_unchanged(first: Drawn, second: Drawn) -> bool:
    return first.is_placed_like(second) and first.measures_like(second)


def _always(*_: Drawn) -> bool:
    return True


_BY_NAME: _Rule = (lambda each: each.name, _always)
_BY_OUTLINE: _Rule = (_always, _is_unchanged)
# Shapes that are called the same are numbered afresh when one is deleted, so numbers are no guide.
_IN_A_DRAWING: list[_Rule] = [
    (lambda each: each.piece, _always),
    (lambda each: each.family, _is_unchanged),
    (lambda each: each.family, Drawn.measures_like),
    (lambda each: each.family, _always),
    _BY_OUTLINE,
    (lambda each: each.piece is None, Drawn.measures_like),
]


def matches_of(bases: Sequence[Drawn], drawn: Sequence[Shape], filed: Sequence[Shape]) -> list[Match]:
    in_drawing, in_file = _paired(bases, drawn, _IN_A_DRAWING), _paired(bases, filed, [_BY_NAME, _BY_OUTLINE])
    found = [Match(base, in_drawing.get(index), in_file.get(index)) for index, base in enumerate(bases)]
    taken = {*in_drawing.values(), *in_file.values()}
    drawn, filed = ([each for each in shapes if each not in taken] for shapes in (drawn, filed))
    rules = [(lambda each: each.piece, _always), _BY_NAME, _BY_OUTLINE]
    unrecorded = _paired([each.record for each in drawn], filed, rules)
    found += [Match(None, shape, unrecorded.get(index)) for index, shape in enumerate(drawn)]
    return found + [Match(None, None, shape) for shape in filed if shape not in unrecorded.values()]


def _paired(records: Sequence[Drawn], shapes: Sequence[Shape], rules: Sequence[_Rule]) -> dict[int, Shape]:
    """By the first rule that holds, and then the nearest."""
    pairs: dict[int, Shape] = {}
    for key, holds in rules:
        taken, groups = set(pairs.values()), defaultdict(list)
        for shape in shapes:
            if shape not in taken and key(shape.record):
                groups[key(shape.record)].append(shape)
        choices = [
            (math.dist(record.middle, shape.record.middle), index, shape)
            for index, record in enumerate(records)
            if index not in pairs
            for shape in groups[key(record)]
            if holds(record, shape.record)
        ]
        for _, index, shape in sorted(choices, key=lambda choice: choice[:2]):
            if index not in pairs and shape not in taken:
                pairs[index] = shape
                taken.add(shape)
    return pairs


def slip_between(drawn: Sequence[Drawn], bases: Sequence[Drawn]) -> Floats:
    """The shift back, in millimetres, if no shape is in its place and several have moved as one.

    That is so when the page has been resized.
    """
    named = {base.name: base for base in bases}
    slips = np.array(
        [np.subtract(named[each.name].middle, each.middle) for each in drawn if each.name in named]
    )
    most = max((slips[np.abs(slips - slip).max(axis=1) < 0.06] for slip in slips), key=len, default=slips)
    if len(most) < 2 or any(_is_unchanged(each, base) for each in drawn for base in bases):
        return np.zeros(2)
    return np.asarray(np.median(most, axis=0))
