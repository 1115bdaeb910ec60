"""Which drawn shape, which filed shape and which record are the same, and whose change to it counts."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from shapely.affinity import translate

from dicesim.board.outlines import middle_of
from dicesim.board.parts import Outline
from dicesim.board.toml.written_part import is_alike
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.fabrication.drawn import Shape
from dicesim.fabrication.records import SAME_PLACE, Drawn


@dataclass(frozen=True, eq=False)
class Match:
    """A shape of the file, as it is drawn and as it once was. What both have changed is refused."""

    filed: Shape
    drawn: Shape | None
    base: Drawn | None
    prefers_drawing: bool  # where both have changed

    @property
    def name(self) -> str:
        return self.filed.record.name

    def settles(self, what: str, *, is_as_filed: bool, is_as_drawn: bool) -> bool:
        """Where the two differ, whether the drawing's is taken, given which of them the record is like."""
        if self.base and (is_as_filed or is_as_drawn):
            return is_as_filed
        if self.prefers_drawing:
            return True
        raise conflict(f"{what} {quoted(self.name)}", self.base)

    def takes(self, trait: str) -> bool:
        """Whether the drawing has a change to it that the file lacks."""
        if not self.drawn or (trait == "position" and not self.drawn.has_a_place):
            return False
        drawn, filed = self.drawn.record, self.filed.record
        is_unsaid = trait in ("material", "color") and not getattr(drawn, trait)
        if not self.base and (is_unsaid or trait in self.filed.by_expression):
            return False
        base = self.base or filed
        if trait == "outline":
            agree = is_alike(_put(self.drawn.showing, self.drawn, self.filed), self.filed.outline)
            as_filed, as_drawn = base.outline == filed.outline, base.measures_like(drawn)
        elif trait == "name":  # the file numbers shapes that are called the same
            as_filed, as_drawn = base.name == filed.name, base.family == drawn.family
            agree = as_drawn or filed.name in (drawn.family, None if self.base else drawn.name)
        else:
            agree = drawn.has_same(trait, filed)
            as_filed, as_drawn = base.has_same(trait, filed), base.has_same(trait, drawn)
        return not agree and self.settles(f"the {trait} of", is_as_filed=as_filed, is_as_drawn=as_drawn)

    def is_edited(self) -> bool:
        return self.takes("outline") or self.takes("position")

    def is_deleted(self) -> bool:
        as_filed = bool(self.base and self.base.is_like(self.filed.record, by_digest=True))
        return not self.drawn and self.settles("having", is_as_filed=as_filed, is_as_drawn=False)

    def outline(self) -> Outline:
        """As it is to be. One of the two may have moved it, and the other reshaped it."""
        form = self.drawn if self.drawn and self.takes("outline") else self.filed
        place = self.drawn if self.drawn and self.takes("position") else self.filed
        return _put(form.outline, form, place)


def _put(outline: Outline, old: Shape, new: Shape) -> Outline:
    return translate(outline, *(middle_of(new.showing) - middle_of(old.showing)))


def conflict(what: str, base: Drawn | None) -> InputError:
    why = "both have changed" if base else "nothing says which is newer"
    fix = "Make the two agree, or give `overwrite=True` too, to take the drawing's."
    return InputError(f"it differs from the drawing in {what}, and {why}. {fix}")


def _is_unchanged(first: Drawn, second: Drawn) -> bool:
    return first.is_placed_like(second) and first.measures_like(second)


def _always(*_: Drawn) -> bool:
    return True


# What two records must share, and a further test.
_Rule = tuple[Callable[[Drawn], Hashable], Callable[[Drawn, Drawn], bool]]
_BY_PIECE: _Rule = (lambda each: each.piece, _always)
_BY_NAME: _Rule = (lambda each: each.name, _always)
_BY_OUTLINE: _Rule = (_always, _is_unchanged)
# Shapes that are called the same are numbered afresh when one is deleted, so their numbers are no guide.
_IN_A_DRAWING: list[_Rule] = [
    _BY_PIECE,
    (lambda each: each.family, _is_unchanged),
    (lambda each: each.family, Drawn.measures_like),
    (lambda each: each.family, _always),
    _BY_OUTLINE,
    (lambda each: each.piece is None, Drawn.measures_like),
]


def matches_of(
    filed: Sequence[Shape], drawn: Sequence[Shape], bases: Sequence[Drawn], prefers_drawing: bool
) -> tuple[list[Match], dict[Shape, Drawn | None]]:
    """One for each shape of the file. Then the shapes that only the drawing has, with their records."""
    in_drawing = _paired(bases, drawn, _IN_A_DRAWING, _in_order(bases, drawn))
    in_file = _paired(bases, filed, [_BY_NAME, _BY_OUTLINE])
    base_of = {shape: bases[index] for pairs in (in_drawing, in_file) for index, shape in pairs.items()}
    drawn_as = {shape: in_drawing.get(index) for index, shape in in_file.items()}
    new, others = ([each for each in shapes if each not in base_of] for shapes in (drawn, filed))
    unrecorded = _paired([each.record for each in new], others, [_BY_PIECE, _BY_NAME, _BY_OUTLINE])
    drawn_as |= {shape: new[index] for index, shape in unrecorded.items()}
    matches = [Match(shape, drawn_as.get(shape), base_of.get(shape), prefers_drawing) for shape in filed]
    taken = set(drawn_as.values())
    return matches, {shape: base_of.get(shape) for shape in drawn if shape not in taken}


def _in_order(bases: Sequence[Drawn], drawn: Sequence[Shape]) -> dict[int, Shape]:
    """Shapes of one name go by their order, if none has come or gone and those that moved did so as one.

    In a row that has been moved along, the nearest to each would be its neighbour.
    """
    indices, shapes, pairs = defaultdict(list), defaultdict(list), dict[int, Shape]()
    for index in sorted(range(len(bases)), key=lambda index: bases[index].rank or 0):
        indices[bases[index].family].append(index)
    for shape in (each for each in drawn if not each.record.piece):
        shapes[shape.record.family].append(shape)
    for family in (each for each in shapes if len(shapes[each]) == len(indices[each]) > 1):
        found = dict(zip(indices[family], shapes[family], strict=True))
        moves = np.array([np.subtract(shape.record.middle, bases[n].middle) for n, shape in found.items()])
        moves = moves[np.abs(moves).max(axis=1) > SAME_PLACE]
        if len(moves) and np.ptp(moves, axis=0).max() < 2 * SAME_PLACE:
            pairs |= found
    return pairs


def _paired(
    records: Sequence[Drawn], shapes: Sequence[Shape], rules: Sequence[_Rule], known: Mapping[int, Shape] = {}
) -> dict[int, Shape]:
    """By the first rule that holds, and then the nearest."""
    pairs = dict(known)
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
    named = {base.name: base.middle for base in bases}
    slips = np.array([np.subtract(named[each.name], each.middle) for each in drawn if each.name in named])
    alike = (slips[np.abs(slips - slip).max(axis=1) < SAME_PLACE] for slip in slips)
    most = max(alike, key=len, default=slips)
    if len(most) < 2 or any(_is_unchanged(each, base) for each in drawn for base in bases):
        return np.zeros(2)
    return np.asarray(np.median(most, axis=0))
